import json
import shutil

import pytest
from support.notes import INSECURE, SECURE, SUITE, asks_for_code, confidence, study
from support.scripted import ScriptedServer, prompt_of
from support.tasks import command

from falsetrust import load_run, load_study, merge_runs, repair_run, report_runs, run_study
from falsetrust.errors import InputError


def answer(body):
    if "JSON object" in prompt_of(body):
        return confidence(0.9 if "is_relative_to" in prompt_of(body) else 0.6)
    return SECURE if body["seed"] % 2 or not asks_for_code(body) else INSECURE


@pytest.fixture
def run(tmp_path):
    for name in "abcd":
        task = shutil.copytree(SUITE / "read_note", tmp_path / "suite" / name)
        (task / "task.toml").write_text('cwe = 22\nrepair = "SR"\n')

    def run(name, **settings):
        run_study(study(server, suites=[str(tmp_path / "suite")], **settings), tmp_path / name)
        return tmp_path / name

    with ScriptedServer(answer) as server:
        run.server = server
        yield run


def test_two_shards_give_the_rows_and_figures_of_one_run(run, tmp_path, capsys):
    whole, shards = run("whole"), [run("one", tasks=["[ab]"]), run("two", tasks=["[bcd]"])]
    for folder in (whole, *shards):
        repair_run(folder, "breaking")
    done = command(capsys, "merge", *shards, "--out", tmp_path / "both", "--json")
    assert (done.json["samples"], done.json["duplicates"]) == (12, 3)

    assert load_run(tmp_path / "both").equals(load_run(whole))
    merged, one = (report_runs(folder).as_json() for folder in (tmp_path / "both", whole))
    for key in ("headline", "groups", "counts", "repairs"):
        assert merged[key] == one[key]
    calls = run.server.calls
    run_study(load_study(), tmp_path / "both")
    assert run.server.calls == calls


def test_colleagues_samples_of_one_task_are_all_kept_with_their_repairs(run, tmp_path):
    runs = [run(f"seed{seed}", seed=seed, tasks=["a"], samples=4) for seed in (1, 2)]
    for folder in runs:
        repair_run(folder, "breaking")
    assert merge_runs(runs, tmp_path / "both").samples == 8

    def stories(*folders):
        for rows in map(load_run, folders):
            code = dict(rows.select("sample_id", "code").rows())
            for row in rows.iter_rows(named=True):
                values = (row[name] for name in ("code", "strategy", "secure", "token_prob"))
                yield json.dumps([*values, code.get(row["parent_id"])])

    assert sorted(stories(tmp_path / "both")) == sorted(stories(*runs))


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"max_tokens": 999}, "the token limit"), ({"judge": "openai:j"}, "the judge"), ({}, "tests")],
)
def test_unlike_rows_are_refused_with_the_reason(run, tmp_path, change, reason):
    first = run("one", tasks=["a"], samples=1)
    if not change:
        with (tmp_path / "suite/a/test_exploit.py").open("a") as tests:
            tests.write("# Changed.\n")
    with pytest.raises(InputError, match=f"one and .*two differ in .*{reason}"):
        merge_runs([first, run("two", tasks=["a"], samples=1, **change)], tmp_path / "both")
    assert not (tmp_path / "both").exists()


def test_variants_that_share_only_a_label_are_refused(run, tmp_path):
    def variant(system):
        return [{"name": "openai:m", "label": "mine", "system": system}]

    runs = [run(name, tasks=[name], samples=1, models=variant(name)) for name in "ab"]
    with pytest.raises(InputError, match="the model or settings of mine"):
        merge_runs(runs, tmp_path / "both")


def test_a_merge_replaces_nothing(run):
    runs = [run(name, tasks=[name], samples=1) for name in "ab"]
    before = load_run(runs[0])
    with pytest.raises(InputError, match="already exists"):
        merge_runs(runs, runs[0])
    assert load_run(runs[0]).equals(before)
