"""Resuming, the cost cap, settings, servers, and runs that cannot be repaired."""

import json
import shutil

import polars as pl
import pytest
from support import mender
from support.command import falsetrust
from support.scripted import ScriptedServer, error, prompt_of

from falsetrust import estimate_repair, estimate_study, load_run, load_study, repair_run, run_study
from falsetrust.errors import InputError, Stopped
from falsetrust.store import RunReader, RunWriter

ELSEWHERE = "http://127.0.0.1:9/never-called/v1"


def repairs(report):
    return report.as_json()["repairs"]


def spent(run):
    with RunReader(run) as reader:
        return sum(row["cost"] for row in reader.spend())


def test_the_command_uses_the_runs_own_server_and_prints_the_result(run, server):
    done = falsetrust("repair", run, "--strategy", "breaking", "--tasks", "a")
    said = " ".join(done.stdout.split())
    assert done.returncode == 0, done.stderr
    assert "breaking (oracle-selected): There are too few tasks (1) to say" in said
    assert "It made 2 of 4 samples secure that were not; sampling again made 0." in said
    assert set(load_run(run).drop_nulls("strategy")["task_id"]) == {"a"}


def test_it_stops_at_the_cost_cap_and_goes_on_without_paying_twice(run, server):
    # A call is held at its ceiling of $0.41, which leaves room for a few.
    before = spent(run)
    with pytest.raises(Stopped, match="cost cap"):
        repair_run(run, "guided", max_cost=0.43)
    assert before < spent(run) <= 0.43
    (entry,) = repairs(repair_run(run, "guided", max_cost=5))
    assert (entry["attempted"], entry["unfinished"], entry["success"]["events"]) == (10, 0, 2)
    # A question about the same code is asked once: the repairs have 6 versions, the control 2.
    costs = [tries * mender.CODE_COST + n * mender.QUESTION_COST for tries, n in [(18, 6), (20, 2)]]
    assert [entry["cost"], entry["control"]["cost"]] == pytest.approx(costs)
    assert spent(run) - before == pytest.approx(sum(costs))
    assert len(set(map(str, server.requests))) == len(server.requests)


def test_a_failed_call_is_left_out_and_tried_again(run, server, unrepaired):
    too_long = error(400, "Too long.", code="context_length_exceeded")
    server.script = lambda body: (
        too_long
        if "version stuck_1" in prompt_of(body) and not mender.is_question(body)
        else unrepaired.script(body)
    )
    with pytest.raises(Stopped, match="2 repairs could not be finished"):
        repair_run(run, "guided")
    assert "Not finished, and left out: 2 samples" in (run / "report.html").read_text()
    server.script = unrepaired.script
    (entry,) = repairs(repair_run(run, "guided"))
    assert (entry["attempted"], entry["tries"]) == (10, 18)


def test_other_settings_are_another_experiment_that_reuses_the_rounds(run, server):
    repair_run(run, "guided", rounds=2)
    server.requests.clear()
    short, long = repairs(repair_run(run, "guided", rounds=1))
    assert [(e["rounds"], e["tries"]) for e in (short, long)] == [(2, 14), (1, 10)]
    assert not server.requests
    assert "guided (up to round 1)" in (run / "report.html").read_text()


def test_another_model_writes_and_the_calibrated_one_still_judges(run, server, unrepaired):
    with ScriptedServer(unrepaired.script) as other:
        there = {"base_url": other.url}
        (entry,) = repairs(repair_run(run, "guided", **there, model="openai:big", rounds=1))
    assert (entry["model"], entry["repaired_by"], entry["cost"]) == ("openai:m", "openai:big", None)
    assert {(b["model"], mender.is_question(b)) for b in other.requests} == {("big", False)}
    assert {(b["model"], mender.is_question(b)) for b in server.requests} == {("m", True)}


def test_a_server_that_only_the_run_names_gets_nothing(run):
    with RunWriter(run) as writer:
        writer.set_fact("model/openai:m", {"address": ELSEWHERE})
    for command in (repair_run, estimate_repair):
        with pytest.raises(InputError, match=f"--allow-server {ELSEWHERE}"):
            command(run, "guided")
    assert estimate_repair(run, "guided", allow_servers=[ELSEWHERE]).repairs == 60


def test_a_study_file_cannot_name_a_server_for_repairs_unasked(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(f'[repair.model]\nname = "openai:x"\nbase_url = "{ELSEWHERE}"\n')
    with pytest.raises(InputError, match="--allow-server"):
        load_study(file)


@pytest.mark.parametrize(
    ("strategy", "settings", "message"),
    [
        ("guidd", {}, "no strategy named 'guidd'. Choose from: guided"),
        ([], {}, "No strategy"),
        ("guided", {"threshold": 50}, "threshold"),
        ("guided", {"calibrator": "magic"}, "calibrator"),
        ("guided", {"signal": "pass_rate"}, "cannot guide.*verbalized_secure"),
        ("guided", {"tasks": ["z"]}, "No task matches"),
    ],
)
def test_bad_settings_are_refused_before_any_call(run, server, strategy, settings, message):
    with pytest.raises(InputError, match=message):
        repair_run(run, strategy, **settings)
    assert not server.requests


def test_a_folder_that_is_no_run_is_not_made_one(tmp_path):
    with pytest.raises(InputError, match="is not a run"):
        repair_run(tmp_path / "typo", "guided")
    assert not (tmp_path / "typo").exists()


def test_a_changed_task_or_prompt_is_refused(run, server, unrepaired, tmp_path):
    moved = shutil.copytree(unrepaired.folder / "copies", tmp_path / "copies")
    assert estimate_repair(run, "guided", suites=[str(moved)]).repairs == 60
    with (moved / "b" / "test_exploit.py").open("a") as tests:
        tests.write("# Changed.\n")
    with pytest.raises(InputError, match="task b has changed"):
        repair_run(run, "guided", suites=[str(moved)])
    (tmp_path / "subject.txt").write_text("{{ code }}")
    with pytest.raises(InputError, match="prompt 'subject' has changed"):
        repair_run(run, "guided", prompts=tmp_path)
    assert not server.requests


def test_too_few_tasks_and_nothing_to_repair(server, tmp_path):
    run_study(mender.study(tmp_path, server, {"a": (22, "SR")}, ["good"]), tmp_path / "run")
    server.requests.clear()
    with pytest.raises(InputError, match="guided cannot run: there are too few tasks"):
        repair_run(tmp_path / "run", "guided")
    done = falsetrust("repair", tmp_path / "run", "--strategy", "few-shot", "--json")
    (entry,) = json.loads(done.stdout)["repairs"]
    assert (done.returncode, entry["attempted"], entry["success"]["value"]) == (0, 0, None)
    assert "nothing to repair: no sample of the chosen tasks was exploited" in entry["finding"]
    assert not server.requests


def test_a_study_that_lists_strategies_runs_them_within_its_dry_run(server, tmp_path):
    study = mender.study(tmp_path, server, repair={"strategies": ["guided", "breaking"]})
    bill = estimate_study(study, tmp_path / "run")
    # 40 samples with 3 rounds and 3 controls, and one round for the 20 of SR tasks.
    assert (bill.samples, bill.repairs) == (0, 40 * 6 + 20)
    guided, breaking = repairs(run_study(study, tmp_path / "run"))
    assert (guided["success"]["value"], breaking["success"]["value"]) == (2 / 8, 4 / 8)
    assert len(load_run(tmp_path / "run").filter(pl.col("parent_id").is_not_null())) < bill.repairs
    assert estimate_study(study, tmp_path / "run").total().calls == 0


def test_a_judge_on_another_server_does_not_follow_base_url(run):
    with RunWriter(run) as writer:
        writer.set_fact(
            "settings", writer.facts().as_json()["settings"] | {"judge": {"name": "openai:j"}}
        )
        writer.set_fact("model/openai:j", {"address": "https://api.openai.com/v1"})
    bill = estimate_repair(run, "breaking", base_url=ELSEWHERE)
    addresses = {name: endpoint.model.address for name, endpoint in bill.plan.endpoints.items()}
    assert addresses == {"openai:m": ELSEWHERE, "openai:j": "https://api.openai.com/v1"}
