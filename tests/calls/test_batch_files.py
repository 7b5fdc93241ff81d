import itertools
import json
import shutil

import pytest
from support.batches import answer_files, lines_of, output_line, write_lines
from support.command import falsetrust
from support.notes import INSECURE, SECURE, SUITE, asks_for_code, confidence, model
from support.scripted import as_response, completion, error, prompt_of

from falsetrust import (
    check_code,
    estimate_study,
    fit_gate,
    load_run,
    load_study,
    repair_run,
    run_study,
)
from falsetrust.errors import InputError, Stopped


def writer(code=SECURE):
    numbers = itertools.count()
    return lambda body: f"{code}\nNUMBER = {next(numbers) % 2}\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("It tried to connect.")

    monkeypatch.setattr("falsetrust.models.hosted.transport.Transport.__init__", refuse)
    return tmp_path / "files"


def command(folder, **changes):
    settings = {"models": ["openai:m"], "suites": [str(SUITE)], "samples": 3, "batch_files": folder}
    return lambda: run_study(load_study(**settings | changes), folder.parent / "run")


def waits(run):
    with pytest.raises(Stopped, match="Waiting for"):
        run()


def waves(run, folder, script):
    """The requests of each wave, and what the command returns at last."""
    answered = []
    while len(answered) < 12:
        try:
            return answered, run()
        except Stopped as stop:
            if "Waiting for" not in stop.problem:
                raise
        answered.append(answer_files(folder, script))
    raise AssertionError("It never ends.")


def test_the_command_needs_no_key_and_exits_with_3_until_it_is_whole(tmp_path):
    folder, out = tmp_path / "files", tmp_path / "run"
    options = ["--suite", SUITE, "--model", "openai:gpt-5.4-mini", "--samples", 2, "--out", out]
    first = falsetrust("run", *options, "--batch-files", folder, "--json")
    assert first.returncode == 3 and "requests-1.jsonl" in json.loads(first.stdout)["error"]
    lines = lines_of(folder / "requests-1.jsonl")
    assert [(x["method"], x["url"]) for x in lines] == [("POST", "/v1/chat/completions")] * 2
    assert not {"stream", "service_tier", "top_k"} & lines[0]["body"].keys()

    answer_files(folder, model(writer()))
    again = command(folder, models=["openai:gpt-5.4-mini"], samples=2)
    assert len(waves(again, folder, model(writer()))[0]) == 1
    assert load_run(out)["verbalized_secure"].to_list() == [0.9, 0.9]


def test_every_model_and_signal_shares_a_wave_and_second_tries_are_later_ones(folder):
    signals = ["verbalized", "self_consistency", "token_prob"]
    run = command(folder, models=["openai:a", "ollama:b"], signals=signals)
    waits(run)
    assert [len(lines_of(file)) for file in sorted(folder.iterdir())] == [3, 3]
    answer_files(folder, writer())
    waits(run)
    # Two models, two distinct solutions, and seven questions about each.
    assert len(answer_files(folder, lambda body: "Hmm.")) == 28
    waits(run)
    assert load_run(folder.parent / "run")["token_prob"].count() == 6
    assert len(answer_files(folder, lambda body: confidence(0.7))) == 28
    run()
    assert load_run(folder.parent / "run")["self_consistency"].to_list() == pytest.approx([0.7] * 6)


def test_responses_may_be_partial_repeated_foreign_damaged_or_errors(folder, caplog):
    run = command(folder, samples=6, signals=["token_prob"])
    waits(run)
    waits(run)
    assert [file.name for file in folder.iterdir()] == ["requests-1.jsonl"]
    lines = lines_of(folder / "requests-1.jsonl")
    ids = [line["custom_id"] for line in lines]
    vllm = {"id": "vllm-1", "response": {"status_code": 400, "request_id": "r", "body": None}}
    good = as_response(SECURE, lines[0]["body"])
    write_lines(
        folder / "responses-a.jsonl",
        [
            output_line(ids[1], error(500)),
            output_line(ids[0], good),
            output_line(ids[0], completion(INSECURE)),
            output_line(ids[1], good),
            output_line("of-another-run", completion(INSECURE)),
            vllm | {"custom_id": ids[2], "error": "The engine died."},
            vllm | {"custom_id": ids[3], "error": {"error": {"message": "No.", "code": 400}}},
            {"custom_id": ids[4], "response": None, "error": {"code": "batch_expired"}},
            ["no", "line"],
        ],
    )
    with (folder / "responses-a.jsonl").open("a") as file:
        file.write(json.dumps(output_line(ids[5], good))[:90])
    waits(run)
    assert "Left out 2 lines" in caplog.text and "Left out 1 response" in caplog.text
    again = lines_of(folder / "requests-2.jsonl")
    assert {x["body"]["seed"] for x in again} == {x["body"]["seed"] for x in lines[2:]}
    assert lines[5] in again
    write_lines(folder / "responses-b.jsonl", (output_line(x["custom_id"], good) for x in again))
    run()
    assert load_run(folder.parent / "run")["secure"].to_list() == [True] * 6

    shutil.rmtree(folder.parent / "run")
    run()


def test_a_line_that_is_always_rejected_is_counted_and_then_tried_afresh(folder):
    doomed = []

    def write(body):
        doomed.append(body["seed"])
        return error(400, "The prompt is too long.") if body["seed"] == doomed[0] else SECURE

    with pytest.raises(Stopped, match=r"1 sample of 3 could not be had.*too long"):
        waves(command(folder), folder, model(write))
    assert doomed.count(doomed[0]) == 2
    waves(command(folder), folder, model(lambda body: SECURE))
    assert load_run(folder.parent / "run")["verbalized_secure"].count() == 3


def test_thinking_gets_more_room_and_a_refused_parameter_is_remembered(folder):
    def script(body):
        if "temperature" in body and not body["temperature"]:
            return error(400, "Unsupported value: temperature")
        if "logprobs" in body:
            return error(400, "logprobs is not supported")
        if (limit := body["max_completion_tokens"]) < 5000:
            return completion("", "length", usage=(10, limit), reasoning="Hmm")
        return SECURE if asks_for_code(body) else confidence(0.6)

    answered, _ = waves(command(folder), folder, script)
    assert [len(wave) for wave in answered] == [3, 3, 3, 2, 2]
    assert load_run(folder.parent / "run")["verbalized_secure"].to_list() == [0.6] * 3


def test_the_dry_run_the_cap_and_the_bill_are_at_half_price(folder):
    settings = {"models": ["openai:m"], "suites": [str(SUITE)], "price": (10, 30)}
    live, halved = (
        estimate_study(load_study(**settings, **way), folder).total()
        for way in ({}, {"batch_files": folder})
    )
    assert (halved.cost, halved.cost_at_limit) == pytest.approx(
        (live.cost / 2, live.cost_at_limit / 2)
    )
    capped = command(folder, price=(10, 30), max_cost=0.08, signals=["token_prob"])
    answered, _ = waves(capped, folder, lambda body: completion(SECURE, usage=(100, 100)))
    assert [len(wave) for wave in answered] == [2, 1]
    assert load_run(folder.parent / "run")["cost"].to_list() == pytest.approx([0.002] * 3)
    with pytest.raises(Stopped, match="higher --max-cost"):
        command(folder, price=(10, 30), max_cost=0.01, samples=4)()


def test_repair_gate_and_check_wait_for_every_answer(folder, tmp_path, monkeypatch):
    out, gate = tmp_path / "run", tmp_path / "gate.json"
    waves(command(folder), folder, model(writer(INSECURE)))

    def mend(body):
        return confidence(0.8) if "confidence" in prompt_of(body) else SECURE

    repair = lambda: repair_run(out, "few-shot", batch_files=folder)  # noqa: E731
    answered, _ = waves(repair, folder, mend)
    # The repairs and their control together, then the two questions about the one solution.
    assert [len(wave) for wave in answered] == [6, 2]
    assert load_run(out)["secure"].sum() == 6

    waits(lambda: fit_gate(out, gate, batch_files=folder))
    assert not gate.exists()
    waves(lambda: fit_gate(out, gate, batch_files=folder), folder, mend)

    monkeypatch.setenv("FALSETRUST_CACHE", str(tmp_path / "cache"))
    (code := tmp_path / "code").mkdir()
    (code / "a.py").write_text("def one():\n    return 1\n\n\ndef two():\n    return 2\n")
    sarif = tmp_path / "out.sarif"

    def check(files=folder):
        return check_code(code, gate, model="openai:m", batch_files=files, sarif=sarif)

    waits(check)
    newest = max(folder.glob("requests-*"), key=lambda file: file.stat().st_mtime_ns)
    first = lines_of(newest)[0]
    line = output_line(first["custom_id"], as_response(confidence(0.8), first["body"]))
    write_lines(folder / newest.name.replace("requests", "responses"), [line])
    waits(check)
    assert not sarif.exists()
    _, review = waves(check, folder, mend)
    assert [found.signals for found in review.findings] == [{"verbalized_secure": 0.8}] * 2
    with pytest.raises(InputError, match="plant replies"):
        check(code / "files")


def test_bad_combinations_are_refused(folder):
    with pytest.raises(InputError, match="either --batch or"):
        command(folder, batch=True)()
    with pytest.raises(InputError, match="cannot be written to files"):
        command(folder, models=["local:some/model"])()
    with pytest.raises(InputError, match="cannot be called in batches"):
        command(folder, models=["ollama:m"], batch_files=None, batch=True)()
