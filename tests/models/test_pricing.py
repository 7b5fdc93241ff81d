import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings
from hypothesis import strategies as st

from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.models.pricing import FREE, Price, parse_price
from falsetrust.records import Message, Reply, Request

ASK = Request((Message("user", "Hi"),), 100)


@pytest.mark.parametrize("read", [1000, 500_000])
@pytest.mark.parametrize(
    ("spec", "catalogue"),
    [
        ("openai:gpt-4o-mini", "openai"),
        ("openai:gpt-5.4", "openai"),
        ("anthropic:claude-sonnet-4-5", "anthropic"),
        ("gemini:gemini-3.5-flash", "google"),
        ("openrouter:qwen/qwen3-coder-next", "openrouter"),
    ],
)
def test_costs_match_genai_prices_in_each_tier(spec, catalogue, read):
    usage = Usage(input_tokens=read, output_tokens=80)
    expected = calc_price(usage, spec.partition(":")[2], provider_id=catalogue).total_price
    cost = open_model(spec).price.of(ASK, Reply("", input_tokens=read, output_tokens=80))
    assert cost == pytest.approx(float(expected))


def test_which_models_are_free_and_which_have_no_known_price():
    assert open_model("local:any").price == open_model("ollama:any").price == FREE
    assert open_model("openai:gpt-4o-mini", "http://localhost:8000/v1").price is None
    assert open_model("openai:unheard-of").price is None
    assert open_model("ollama:qwen3-coder:480b-cloud").price is None
    assert open_model("huggingface:Qwen/Qwen2.5-7B-Instruct:fastest").price is None
    assert open_model("huggingface:Qwen/Qwen2.5-7B-Instruct:together").price.input > 0


def test_missing_usage_is_charged_at_the_upper_bound():
    assert Price(1, 2).of(ASK, Reply("Yes")) == Price(1, 2).at_most(ASK)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(), st.integers(1, 10_000))
def test_the_bound_holds_even_at_a_token_per_byte(text, limit):
    price = Price(1, 2, ((20, 3, 4),))
    request = Request((Message("user", text),), limit)
    reply = Reply("", input_tokens=len(text.encode()) + 100, output_tokens=limit)
    assert price.of(request, reply) <= price.at_most(request)


def test_a_price_is_read_as_people_type_it():
    assert parse_price("$0.15, $0.60") == (0.15, 0.6)


@pytest.mark.parametrize("text", ["", "1", "1,2,3", "a,b", "-1,2", "nan,1", "1,inf"])
def test_a_bad_price_is_refused(text):
    with pytest.raises(InputError, match="per million"):
        parse_price(text)
