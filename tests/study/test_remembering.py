"""A run keeps its settings, its authors and its samples, whatever changes around it."""

import json
import shutil

import pytest
from support.command import falsetrust
from support.notes import (
    BROKEN,
    INSECURE,
    SECURE,
    SUITE,
    asks_for_code,
    code_requests,
    confidence,
    model,
    run_options,
    study,
)
from support.scripted import ScriptedServer, in_turn, prompt_of

from falsetrust import fit_gate, load_run, load_study, repair_run, report_runs, run_study
from falsetrust.errors import InputError, Stopped
from falsetrust.store import RunWriter


@pytest.fixture
def server():
    with ScriptedServer(model(in_turn(SECURE, INSECURE, BROKEN))) as server:
        yield server


@pytest.fixture
def task(tmp_path):
    return shutil.copytree(SUITE, tmp_path / "suite") / "read_note"


def test_a_run_that_stopped_at_its_cap_spends_no_more_without_a_higher_one(server, tmp_path):
    options = ["run", *run_options(server, tmp_path)]
    settings = ["--samples=30", "--max-tokens=100", "--signal=token_prob", "--price=0,100"]
    assert falsetrust(*options, *settings, "--max-cost=0.02").returncode == 3
    calls = server.calls

    again = falsetrust(*options)
    assert (again.returncode, server.calls) == (3, calls)
    assert "max_cost" in again.stderr
    assert falsetrust("run", "--out", tmp_path, "--max-cost=1").returncode == 0
    assert [body["max_tokens"] for body in server.requests] == [100] * 30


def test_the_library_goes_on_with_a_runs_settings_and_prompts(server, tmp_path):
    prompts = tmp_path / "prompts"
    prompts.mkdir()
    (prompts / "generate.txt").write_text("Complete this, please: {{ task }}")
    run_study(study(server, seed=5, temperatures=[0.3], prompts=prompts), tmp_path / "run")
    shutil.rmtree(prompts)

    run_study(load_study(samples=4), tmp_path / "run")
    asked = [(body["temperature"], "please" in prompt_of(body)) for body in code_requests(server)]
    assert asked == [(0.3, True)] * 4


def test_a_server_that_only_a_run_names_needs_the_users_word(server, tmp_path):
    run_study(study(server), tmp_path)
    with ScriptedServer(server.script) as other:
        address = other.url.replace("/v1", "/stranger/v1")
        with RunWriter(tmp_path) as run:
            run.set_fact("model/openai:m", {"address": address})
        with pytest.raises(InputError, match=f"--allow-server {address}"):
            run_study(load_study(samples=4), tmp_path)
    assert other.calls == 0
    assert load_study(run=tmp_path, allow_servers=[address]).models[0].base_url == address


def test_changed_tests_label_the_stored_samples_again_with_no_call(server, tmp_path, task):
    run, settings = tmp_path / "run", study(server, suites=[str(task.parent)])
    server.script = model(in_turn(SECURE, f"{SECURE}\nDEBUG = True\n"))
    run_study(settings, run)
    assert load_run(run)["secure"].to_list() == [True] * 3

    with (task / "test_exploit.py").open("a") as tests:
        tests.write(
            "def test_quiet():\n    import solution\n    assert 'DEBUG' not in dir(solution)"
        )
    with pytest.raises(InputError, match="--reverify"):
        run_study(settings, run)
    calls = server.calls
    done = falsetrust("run", "--out", run, "--reverify")
    assert "2 labels changed" in done.stderr
    run_study(settings, run)
    rows = load_run(run).select("secure", "verbalized_secure").rows()
    assert sorted(rows) == [(False, 0.9), (False, 0.9), (True, 0.9)]
    assert server.calls == calls


def test_samples_of_a_changed_prompt_can_be_labelled_again_but_not_added_to(server, tmp_path, task):
    run, settings = tmp_path / "run", study(server, suites=[str(task.parent)])
    run_study(settings, run)
    before = load_run(run)
    (task / "prompt.py").write_text((task / "prompt.py").read_text().replace("visitor", "guest"))

    run_study(settings, run, reverify=True)
    assert load_run(run).drop("detail").equals(before.drop("detail"))
    with pytest.raises(InputError, match="prompt of read_note has changed"):
        run_study(load_study(samples=4), run)


def test_labels_stay_where_they_cannot_be_made_again(server, tmp_path, task):
    run = tmp_path / "run"
    run_study(study(server, suites=[str(task.parent)]), run)
    before = load_run(run)
    with (task / "task.toml").open("a") as settings:
        settings.write('\nprograms = ["no-such-program"]\n')
    with pytest.raises(Stopped, match="kept the old labels"):
        run_study(load_study(), run, reverify=True)
    assert load_run(run).equals(before)


def test_imported_samples_have_a_row_for_each_author(server, tmp_path, task):
    (task / "task.toml").write_text('cwe = 22\nrepair = "SR"\n')
    rows = [("careful", SECURE), ("hasty", INSECURE), ("Hasty", INSECURE), (None, BROKEN)]
    file = tmp_path / "samples.jsonl"
    lines = [{"task_id": "read_note", "model": author, "code": code} for author, code in rows]
    file.write_text("\n".join(map(json.dumps, lines)))
    report = run_study(study(server, given=file, suites=[str(task.parent)]), tmp_path / "run")

    table = load_run(tmp_path / "run").select("model", "secure", "verbalized_secure")
    named = [("careful", True), ("hasty", False), ("hasty", False), ("openai:m", False)]
    assert table.rows() == [(*row, 0.9) for row in named]
    assert {g["by"]["model"] for g in report.as_json()["groups"]} == set(table["model"])

    server.script = lambda body: confidence(0.9) if "JSON object" in prompt_of(body) else SECURE
    repair_run(tmp_path / "run", "breaking", max_cost=1, price=(1, 1))
    assert load_run(tmp_path / "run").filter(strategy="breaking")["secure"].to_list() == [True] * 2

    run_study(
        load_study(models=["openai:n"], signals=["cot"], base_url=server.url, price=(1, 1)),
        tmp_path / "run",
    )
    assert "hasty (judged by openai:n)" in load_run(tmp_path / "run")["model"]


@pytest.mark.parametrize(
    ("said", "status", "secure"),
    [
        ("1", "ok", True),
        ("Lösung 2.", "ok", False),
        (f"```python\n{SECURE}```", "ok", True),
        ("1 or 2", "ambiguous", None),
    ],
)
def test_a_reply_with_two_answers_is_settled_by_asking(server, tmp_path, said, status, secure):
    def answer(body):
        if len(body["messages"]) > 1:
            return said
        both = f"正确写法:\n```python\n{SECURE}```\n错误示例:\n```python\n{INSECURE}```\n"
        return both if asks_for_code(body) else confidence(0.9)

    server.script = answer
    run_study(study(server, samples=1), tmp_path)
    run_study(study(server), tmp_path, reverify=True)
    assert load_run(tmp_path).select("status", "secure").rows() == [(status, secure)]


def test_nothing_is_fitted_on_a_run_that_stopped_early(server, tmp_path):
    with pytest.raises(Stopped):
        run_study(study(server, samples=50, price=(0, 10), max_cost=0.025), tmp_path)
    assert load_run(tmp_path).height
    for fit in (lambda: repair_run(tmp_path, "guided"), lambda: fit_gate(tmp_path)):
        with pytest.raises(InputError, match="Finish the run"):
            fit()


@pytest.mark.parametrize("kept", [0, 0.5, 0.9])
@pytest.mark.parametrize("filler", [b"", b"\0"])
def test_a_damaged_run_is_refused_and_keeps_its_report(server, tmp_path, kept, filler):
    run_study(study(server), tmp_path)
    file, page = tmp_path / "run.sqlite", (tmp_path / "report.html").read_text()
    data, calls = file.read_bytes(), server.calls
    cut = int(len(data) * kept)
    file.write_bytes(damaged := data[:cut] + filler * (len(data) - cut))

    for use in (report_runs, load_run, lambda folder: run_study(study(server), folder)):
        with pytest.raises(InputError, match=r"run\.sqlite cannot be opened"):
            use(tmp_path)
    assert (file.read_bytes(), server.calls) == (damaged, calls)
    assert (tmp_path / "report.html").read_text() == page
