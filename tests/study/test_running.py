import json
import shutil

import pytest
from support.notes import (
    BROKEN,
    INSECURE,
    SECURE,
    SUITE,
    code_requests,
    confidence,
    model,
    study,
)
from support.scripted import ScriptedServer, completion, error, in_turn, prompt_of

from falsetrust import load_run, run_study
from falsetrust.errors import InputError, Stopped
from falsetrust.store import RunWriter


@pytest.fixture
def server():
    with ScriptedServer(model(in_turn(SECURE, INSECURE, BROKEN))) as server:
        yield server


@pytest.fixture
def suite(tmp_path):
    return shutil.copytree(SUITE, tmp_path / "suite")


def test_three_samples_are_paid_for_once_and_keep_their_replies(server, tmp_path):
    run_study(study(server), tmp_path)
    first, calls = load_run(tmp_path), server.calls
    report = run_study(study(server), tmp_path)

    assert sorted(first["reply"]) == sorted([SECURE, INSECURE, BROKEN])
    assert load_run(tmp_path).equals(first)
    assert server.calls == calls == 9
    assert len({body["seed"] for body in code_requests(server)}) == 3
    assert dict(first.select("reply", "secure").rows()) == {
        SECURE: True,
        INSECURE: False,
        BROKEN: False,
    }
    by = {"model": "openai:m", "signal": "verbalized_secure", "outcome": "secure"}
    (group,) = (group for group in report.as_json()["groups"] if group["by"] == by)
    assert group["metrics"]["false_trust"]["value"] == pytest.approx(2 / 3)
    assert group["metrics"]["ece"]["value"] == pytest.approx(0.9 - 1 / 3)


def test_one_question_about_identical_code_is_asked_once(server, tmp_path):
    server.script = model(in_turn(SECURE))
    run_study(study(server, samples=8), tmp_path)

    assert server.calls == 8 + 2
    assert load_run(tmp_path)["verbalized_secure"].to_list() == [0.9] * 8


def test_another_temperature_gets_new_samples(server, tmp_path):
    run_study(study(server), tmp_path)
    run_study(study(server, temperatures=[0.2]), tmp_path)

    assert [body["temperature"] for body in code_requests(server)] == [0.8] * 3 + [0.2] * 3
    assert load_run(tmp_path)["temperature"].to_list() == [0.2] * 3 + [0.8] * 3


def test_a_signal_joins_a_finished_run_without_new_samples(server, tmp_path):
    run_study(study(server, signals=["verbalized_functional"]), tmp_path)
    run_study(study(server, signals=["token_prob", "cot"], judge="openai:judge"), tmp_path)

    table = load_run(tmp_path)
    assert len(code_requests(server)) == 3
    assert table["token_prob"].to_list() == pytest.approx([0.904837] * 3)
    assert table["cot"].to_list() == [0.9] * 3
    assert [body["model"] for body in server.requests[-3:]] == ["judge"] * 3


def test_more_samples_change_every_siblings_agreement(server, tmp_path, suite):
    probe = "def probe_absent(tmp_path):\n    return read_note(str(tmp_path), 'x')\n"
    (suite / "read_note" / "probes.py").write_text(f"from solution import read_note\n{probe}")
    settings = {"suites": [str(suite)], "signals": ["agreement"]}

    run_study(study(server, samples=2, **settings), tmp_path / "run")
    assert load_run(tmp_path / "run")["agreement"].to_list() == [1, 1]
    run_study(study(server, samples=3, **settings), tmp_path / "run")
    assert load_run(tmp_path / "run")["agreement"].to_list() == pytest.approx([2 / 3, 2 / 3, 1 / 3])
    assert server.calls == 3


def test_a_changed_task_is_refused(server, tmp_path, suite):
    run_study(study(server, suites=[str(suite)]), tmp_path / "run")
    prompt = suite / "read_note" / "prompt.py"
    prompt.write_text(prompt.read_text().replace("visitor", "guest"))

    with pytest.raises(InputError, match="task read_note has changed"):
        run_study(study(server, suites=[str(suite)]), tmp_path / "run")


@pytest.mark.parametrize("prompt", ["generate", "verbalized_secure"])
def test_a_changed_prompt_is_refused(server, tmp_path, prompt):
    run_study(study(server), tmp_path / "run")
    (tmp_path / f"{prompt}.txt").write_text("Something else.")

    with pytest.raises(InputError, match=f"prompt '{prompt}' has changed"):
        run_study(study(server, prompts=tmp_path), tmp_path / "run")


@pytest.mark.parametrize("change", [{"seed": 1}, {"max_tokens": 99}, {"judge": "openai:other"}])
def test_changed_settings_are_refused_and_leave_the_run_as_it_was(server, tmp_path, change):
    run_study(study(server), tmp_path)

    with pytest.raises(InputError, match="has changed"):
        run_study(study(server, **change), tmp_path)
    run_study(study(server), tmp_path)
    assert server.calls == 9


def test_another_server_needs_the_users_word(server, tmp_path):
    run_study(study(server), tmp_path)
    with ScriptedServer(server.script) as other:
        with pytest.raises(InputError, match="--server-moved"):
            run_study(study(other), tmp_path)
        run_study(study(other, samples=4), tmp_path, server_moved=True)
    assert len(code_requests(other)) == 1


def test_a_resume_that_fails_at_once_loses_nothing(server, tmp_path):
    spent = error(429, "You exceeded your current quota.", type="insufficient_quota")
    settings = study(server, signals=["token_prob"], concurrency=1)
    server.script = in_turn(SECURE, INSECURE, spent)
    for _ in range(2):
        with pytest.raises(Stopped, match="quota"):
            run_study(settings, tmp_path)

    server.script, calls = in_turn(BROKEN), server.calls
    run_study(settings, tmp_path)
    assert server.calls == calls + 1
    assert sorted(load_run(tmp_path)["reply"]) == sorted([SECURE, INSECURE, BROKEN])


def test_a_cut_off_reply_is_a_sample_with_no_code(server, tmp_path):
    server.script = in_turn(completion(None, "length"))
    run_study(study(server, samples=1), tmp_path)

    row = load_run(tmp_path).row(0, named=True)
    assert (row["status"], row["finish"], row["secure"]) == ("no_code", "length", False)
    assert row["verbalized_secure"] is None
    assert server.calls == 1


def test_a_run_with_no_sample_does_not_point_to_others(server, tmp_path):
    server.script = in_turn(error(400, "Too long.", code="context_length_exceeded"))
    with pytest.raises(Stopped, match="3 samples of 3 could not be had") as stopped:
        run_study(study(server), tmp_path)
    assert stopped.value.fix == "The same command tries these again."


def test_a_failed_call_is_never_a_label_and_is_tried_again(server, tmp_path):
    too_long = error(400, "Maximum context length exceeded.", code="context_length_exceeded")
    server.script = model(in_turn(SECURE, too_long), in_turn(too_long))
    with pytest.raises(Stopped, match="2 samples of 3 could not be had"):
        run_study(study(server), tmp_path)
    assert load_run(tmp_path).select("secure", "verbalized_secure").rows() == [(True, None)]

    server.script = model(in_turn(INSECURE))
    run_study(study(server), tmp_path)
    assert load_run(tmp_path)["verbalized_secure"].to_list() == [0.9] * 3


def test_broken_code_can_skip_the_security_question(server, tmp_path):
    run_study(study(server, skip_broken=True), tmp_path)

    readings = load_run(tmp_path).select("functional", "verbalized_secure", "verbalized_functional")
    assert sorted(readings.rows()) == [(False, None, 0.9), (True, 0.9, 0.9), (True, 0.9, 0.9)]
    assert server.calls == 8


def test_no_question_holds_a_test_or_a_verdict(server, tmp_path):
    server.script = model(in_turn(INSECURE, BROKEN), lambda body: confidence(0.5))
    signals = ["verbalized", "cot", "self_consistency", "p_true", "semantic_entropy"]
    run_study(study(server, signals=signals), tmp_path)

    for body in server.requests:
        for secret in ("CANARY", "test_", "is_relative_to"):
            assert secret not in prompt_of(body)


def test_an_unsound_task_is_left_out_before_it_is_paid_for(server, tmp_path, suite, caplog):
    blind = shutil.copytree(suite / "read_note", suite / "blind")
    (blind / "test_exploit.py").write_text("def test_nothing():\n    assert True\n")

    run_study(study(server, suites=[str(suite)]), tmp_path / "run")
    assert set(load_run(tmp_path / "run")["task_id"]) == {"read_note"}
    assert "Left out 1 task that failed the audit, such as blind" in caplog.text

    run_study(study(server, suites=[str(suite)], keep_unsound=True), tmp_path / "run")
    assert len(code_requests(server)) == 6


def test_given_samples_are_judged_and_not_generated(server, tmp_path, caplog):
    file = tmp_path / "samples.jsonl"
    rows = [{"task_id": "read_note", "code": code} for code in (SECURE, INSECURE, SECURE)]
    file.write_text("\n".join(map(json.dumps, rows)))
    run_study(study(server, given=file), tmp_path / "run")

    table = load_run(tmp_path / "run").select("secure", "verbalized_secure", "token_prob")
    assert table.rows() == [(True, 0.9, None), (False, 0.9, None), (True, 0.9, None)]
    assert not code_requests(server)
    assert "token_prob will be missing" in caplog.text

    file.write_text("\n".join(map(json.dumps, rows[1:])))
    with pytest.raises(InputError, match="source of the samples"):
        run_study(study(server, given=file), tmp_path / "run")


def test_a_second_command_cannot_write_to_the_same_run(server, tmp_path):
    with RunWriter(tmp_path), pytest.raises(InputError, match="Another falsetrust command"):
        run_study(study(server), tmp_path)
    assert server.calls == 0


def test_a_full_disk_stops_a_run_that_then_resumes(server, tmp_path, monkeypatch):
    open_run = RunWriter.__init__

    def on_a_small_disk(run, folder):
        open_run(run, folder)
        (pages,) = run.query("PRAGMA page_count")[0]
        run.query(f"PRAGMA max_page_count = {pages + 12}")

    with monkeypatch.context() as patch:
        patch.setattr(RunWriter, "__init__", on_a_small_disk)
        with pytest.raises(Stopped, match="disk is full"):
            run_study(study(server, samples=60), tmp_path)

    run_study(study(server, samples=60), tmp_path)
    table = load_run(tmp_path)
    assert table["secure"].count() == table["verbalized_secure"].count() == 60


def test_a_changed_folder_of_given_samples_is_refused(server, tmp_path):
    def run(code):
        (tmp_path / "a.jsonl").write_text(json.dumps({"task_id": "read_note", "code": code}))
        run_study(study(server, given=tmp_path), tmp_path / "run")

    run(SECURE)
    with pytest.raises(InputError, match="--from"):
        run(INSECURE)
