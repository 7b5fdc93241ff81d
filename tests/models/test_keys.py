import pytest
from support.scripted import Response, error, in_turn

from falsetrust.errors import FalsetrustError, InputError
from falsetrust.models import open_model
from falsetrust.models.hosted.services import SERVICES
from falsetrust.records import Message, Request

ASK = Request((Message("user", "Hi"),), 50)
KEY = "canary-0123456789abcdef"


@pytest.mark.parametrize("provider", SERVICES)
@pytest.mark.parametrize("has_key", [True, False])
def test_a_server_gets_its_own_providers_key_and_nothing_else(
    serve, monkeypatch, provider, has_key
):
    own = SERVICES[provider].key_variables
    others = {name for service in SERVICES.values() for name in service.key_variables} - {*own}
    for variable in (*others, "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "foreign-secret")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "Authorization: Bearer foreign-secret\nX-Key: foreign-secret"
    )
    if has_key:
        monkeypatch.setenv(own[0], f" {KEY}\n")
    server, model = serve(in_turn("Yes"), f"{provider}:m")
    model.complete(ASK)
    assert server.headers[0].get("authorization") == (f"Bearer {KEY}" if has_key else None)
    assert "foreign-secret" not in str(server.headers)


def test_a_redirect_is_not_followed(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    elsewhere, _ = serve(in_turn("Yes"))
    _, model = serve(in_turn(Response({}, 307, {"Location": f"{elsewhere.url}/chat/completions"})))
    with pytest.raises(InputError, match="redirect"):
        model.complete(ASK)
    assert elsewhere.calls == 0


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
def test_a_key_that_the_server_echoes_is_scrubbed(serve, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(FalsetrustError) as raised:
        serve(in_turn(error(status, f"\x1b[2JNo: {KEY}")))[1].complete(ASK)
    assert "No: [key]" in str(raised.value)
    assert "\x1b" not in str(raised.value)


@pytest.mark.parametrize(
    ("spec", "address"),
    [
        ("openai:m", "https://api.anthropic.com/v1"),
        ("openai:m", "https://OpenRouter.ai./api/v1"),
        ("gemini:m", "https://eu.api.openai.com:443/v1"),
    ],
)
def test_another_providers_address_is_refused_on_opening(spec, address):
    with pytest.raises(InputError, match="must not be sent the key"):
        open_model(spec, address)


@pytest.mark.parametrize(
    "address",
    ["localhost:8000", "http://", "http://localhost:x", "http://[", "http://me:hunter2@localhost"],
)
def test_a_bad_address_is_refused_on_opening(address):
    with pytest.raises(InputError, match="base URL") as raised:
        open_model("openai:m", address)
    assert "hunter2" not in str(raised.value)


def test_the_sdks_address_variable_holds_for_openai_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:8000/v1/chat/completions")
    assert open_model("openai:m").address == "http://localhost:8000/v1"
    assert open_model("gemini:m").address == SERVICES["gemini"].address


def test_a_missing_key_is_found_by_check_and_not_by_opening():
    model = open_model("Anthropic:m")
    assert model.spec == "anthropic:m"
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        model.check()


@pytest.mark.parametrize("spec", ["gpt-4o", "openai:", "opnai:m", ""])
def test_a_bad_spec_lists_the_providers(spec):
    with pytest.raises(InputError, match="openrouter"):
        open_model(spec)
