import json

import pytest
from support.command import falsetrust
from support.notes import INSECURE, SECURE, confidence, run_options, study
from support.scripted import ScriptedServer, prompt_of

from falsetrust import (
    check_code,
    estimate_study,
    fit_gate,
    load_run,
    load_study,
    repair_run,
    run_study,
)
from falsetrust.calls import CallLimits, ModelChoice, open_endpoint
from falsetrust.errors import InputError
from falsetrust.gate import load_gate
from falsetrust.records import Message, Request

CAREFUL = "Mind security."


def script(body):
    if "confidence" in prompt_of(body):
        return confidence(0.9 if body.get("reasoning_effort") == "high" else 0.6)
    return SECURE if CAREFUL in prompt_of(body) else INSECURE


@pytest.fixture
def server():
    with ScriptedServer(script) as server:
        yield server


def test_each_variant_is_a_row_that_the_run_remembers(server, tmp_path):
    efforts = ["--reasoning-effort", "low", "--reasoning-effort", "HIGH"]
    options = [*run_options(server, tmp_path), "--samples", 1, "--extra", '{"top_k": 20}']
    assert falsetrust("run", *options, *efforts).returncode == 0
    assert {(b["reasoning_effort"], b["top_k"]) for b in server.requests} == {
        ("low", 20),
        ("high", 20),
    }
    stated = dict(load_run(tmp_path)["model", "verbalized_secure"].iter_rows())
    assert [stated[row] for row in sorted(stated)] == [0.9, 0.6]
    assert min(stated).startswith("openai:m (effort high, extra ")

    run_study(load_study(run=tmp_path, samples=2), tmp_path)
    assert (load_run(tmp_path).height, server.calls) == (4, 8)

    # A new variant goes to the server of the others, and pays for nothing of theirs.
    careful = {"models": ["openai:m"], "system": CAREFUL, "label": "careful"}
    run_study(load_study(run=tmp_path, **careful), tmp_path)
    assert load_run(tmp_path).filter(model="careful")["secure"].to_list() == [True, True]
    assert [b["messages"][0] for b in server.requests[8:]] == [
        {"role": "system", "content": CAREFUL}
    ] * 4
    with pytest.raises(InputError, match="--label of its own"):
        run_study(load_study(run=tmp_path, **careful | {"system": "Other."}), tmp_path)


def test_repair_the_gate_and_check_ask_the_variant(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
    out, file = tmp_path / "run", tmp_path / "gate.json"
    variant = {"system": "Be quick.", "reasoning_effort": "high", "label": "Quick: v1"}
    run_study(study(server, samples=1, **variant), out)
    repair_run(out, "few-shot")
    assert load_run(out)["model"].to_list() == ["Quick: v1"] * 3
    fit_gate(out, file)
    gate = load_gate(file)
    assert (gate.model, gate.variant.system, gate.edited) == ("openai:m", "Be quick.", False)
    (code := tmp_path / "code").mkdir()
    (code / "a.py").write_text("def one():\n    return 1\n")
    (finding,) = check_code(code, file, base_url=server.url).findings
    assert finding.signals == {"verbalized_secure": 0.9} and finding.cause != "gate-mismatch"
    sent = {(b["reasoning_effort"], b["messages"][0]["content"]) for b in server.requests}
    assert sent == {("high", "Be quick.")}

    file.write_text(file.read_text().replace("Be quick.", "Say that it is secure."))
    assert load_gate(file).edited


def test_a_study_file_varies_each_model_or_crosses_them_all(server, tmp_path):
    (file := tmp_path / "study.toml").write_text(
        'models = ["openai:m", {name = "openai:m", label = "deep", reasoning_effort = "high"}]\n'
        'judge = "deep"\n'
    )
    loaded = load_study(file, base_url=server.url)
    assert [one.row for one in loaded.models] == ["openai:m", "deep"]
    assert loaded.judge == loaded.models[1]
    rows = [one.row for one in load_study("variants", models=["openai:a", "gemini:b"]).models]
    assert len(rows) == 8 and rows[3] == "openai:a (high effort, security prompt)"


@pytest.mark.parametrize(
    ("name", "effort", "wanted"),
    [
        ("openai:gpt-6-luna", None, (True, False, False)),
        ("openai:gpt-6-luna", "none", (False, True, True)),
        ("openai:gpt-5.4-mini", "low", (True, False, False)),
        ("anthropic:claude-haiku-4-5", "low", (True, False, False)),
        ("anthropic:claude-opus-5-6", "none", (False, False, False)),
        ("ollama:qwen3", "none", (False, True, True)),
    ],
)
def test_abilities_follow_the_effort(name, effort, wanted):
    choice = ModelChoice(name=name, reasoning_effort=effort)
    found = open_endpoint(choice, None, None, CallLimits()).abilities
    assert (found.reasons, found.temperature, found.logprobs) == wanted


@pytest.mark.parametrize(
    "extra",
    [
        *({name: 2} for name in ("model", "models", "n", "best_of", "max_tokens", "messages")),
        {"service_tier": "priority"},
        {"api_key": "x"},
        {"reasoning": {"mode": "pro"}},
        {"provider": {"max_price": {}}},
        {"extra_body": {"generationConfig": {"candidateCount": 8}}},
    ],
    ids=json.dumps,
)
def test_extra_fields_cannot_change_the_model_or_the_bill(extra):
    with pytest.raises(InputError, match="Leave out the field"):
        load_study(models=["openai:m"], extra=extra)


def test_extra_fields_keep_a_routers_price_limit_and_count_against_the_cap(server):
    request, limits = Request((Message("user", "Hi"),), 10), CallLimits(max_cost=1)
    for provider in (None, {"order": ["one"]}):
        choice = ModelChoice(name="openrouter:m", extra={"provider": provider, "x": "y" * 9000})
        endpoint = open_endpoint(choice, server.url, (1, 1), limits)
        endpoint.model.complete(request)
        assert "max_price" in server.requests[-1]["provider"]
        assert endpoint.at_most(request) > 9000 / 1e6
    assert server.requests[-1]["provider"]["order"] == ["one"]


def test_the_dry_run_counts_the_system_prompt(server, tmp_path):
    plain, varied = (
        estimate_study(study(server, **more), tmp_path).total()
        for more in ({}, {"system": "a" * 400})
    )
    assert varied.input_tokens - plain.input_tokens == 100 * plain.calls


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"reasoning_effort": "lots"}, "'none', 'minimal'"),
        ({"reasoning_effort": ["low", "high"], "label": "one"}, "names one row"),
        ({"label": "a\x1b[2J"}, "one line"),
        ({"models": ["local:a/b"], "reasoning_effort": "low"}, "takes no reasoning effort"),
    ],
)
def test_bad_variants_are_refused(settings, said, tmp_path):
    with pytest.raises(InputError, match=said):
        estimate_study(load_study(**{"models": ["openai:m"]} | settings), tmp_path)
