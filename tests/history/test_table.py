import json

import pytest
from support.command import falsetrust

from falsetrust import trace_history
from falsetrust.errors import InputError
from falsetrust.tables.changes import load_changes


def routine(project, count):
    return [project.commit({f"m{project.day}.py": f"x = f{project.day}()\n"}) for _ in range(count)]


def save(project, rows):
    project.out.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_ordinary_changes_are_code_from_the_same_time(project):
    near = routine(project, 5)
    project.commit({"docs/a.md": "Text."})
    project.commit({"tests/test_a.py": "check()\n"})
    project.commit({"m.py": "# A comment.\n"})
    project.commit({"n.py": "escape(it)\n"}, "Fix CVE-2020-1")
    _, fix = project.flaw()
    near += routine(project, 29)
    routine(project, 3)
    draws = []
    for seed, count in [(1, 3), (1, 3), (2, 3), (1, 100)]:
        project.trace(fix, seed=seed, ordinary=count)
        draws.append(project.labelled(False))
        project.out.unlink()
    assert draws[0] == draws[1] != draws[2] and len(draws[0]) == 3
    assert set(draws[3]) == set(near)


def test_a_second_run_keeps_corrections_deletions_and_new_columns(project):
    routine(project, 4)
    flawed, fix = project.flaw()
    project.trace(fix)
    blamed, backwards, _, *others = project.rows()
    own = {"path": "a.py", "before": "", "after": "eval(x)", "vulnerable": "yes"}
    edited = [{**blamed, "vulnerable": False, "who": "Zoë"}, backwards, *others, own]
    save(project, edited)
    assert project.trace(fix).added == 0
    later, its_fix = project.flaw("later")
    project.trace(fix, its_fix, ordinary=0)
    assert project.rows()[: len(edited)] == edited
    assert {row.commit for row in load_changes(project.out) if row.vulnerable is False} > {flawed}
    assert project.rows()[len(edited)]["commit"] == later


@pytest.mark.parametrize(("label", "expected"), [(False, True), (None, None)])
def test_a_later_fix_relabels_an_ordinary_change_unless_a_person_did(project, label, expected):
    quiet = project.commit({"a.py": "def run(text):\n    eval(text)\n"})
    _, fix = project.flaw()
    project.trace(fix)
    save(
        project, [r | {"vulnerable": label} if r["commit"] == quiet else r for r in project.rows()]
    )
    project.trace(fix, project.edit("a.py", "eval(", "int("))
    assert project.labelled(expected).count(quiet) == 1


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_advisories_that_share_a_change_are_one_cluster(project, suffix):
    project.out = project.out.with_suffix(suffix)
    project.commit({f"{n}.py": f"def {n}(text):\n    eval(text)\n" for n in ("aa", "bb")})
    project.trace(project.edit("aa.py", "eval(", "int(") + " CVE-2024-2")
    result = project.trace(project.edit("bb.py", "eval(", "int(") + " CVE-2024-1")
    assert (result.vulnerable, result.reversed) == (1, 2)
    assert {row.cluster for row in load_changes(project.out)} == {"CVE-2024-1"}


def test_a_withdrawn_advisory_takes_its_label_back(project):
    flawed, fix = project.flaw()
    record = {
        "id": "OSV-1",
        "references": [{"type": "FIX", "url": f"https://a.invalid/commit/{fix}"}],
    }
    for more in ({}, {"withdrawn": "2024-01-01T00:00:00Z"}):
        (path := project.fixes.with_suffix(".json")).write_text(json.dumps(record | more))
        trace_history(project.path, path, project.out)
        assert project.labelled(None if more else True) == [flawed]


def test_the_command_pools_repositories(project, second):
    for own in (project, second):
        own.fixes.write_text(own.flaw()[1])
    arguments = ("history", project.path, "--fixes", project.fixes, "--out", project.out)
    assert "1 vulnerable change in 1 cluster" in falsetrust(*arguments).stdout
    done = falsetrust(
        "history", second.path, "--fixes", second.fixes, "--out", project.out, "--json"
    )
    assert (done.returncode, json.loads(done.stdout)["clusters"]) == (0, 2)
    assert {row.repo for row in load_changes(project.out)} == {project.path, second.path}


@pytest.mark.parametrize("text", ['{"task_id": "a"}\n', '{"vulnerable": true, "repo": \n'])
def test_another_file_or_a_broken_table_is_left_alone(project, text):
    project.out.write_text(text)
    with pytest.raises(InputError, match=r"changes\.jsonl"):
        project.trace(project.flaw()[1])
    assert project.out.read_text() == text


def test_a_doubtful_change_ties_two_flaws_only_once_a_person_confirms_it(project):
    shared = project.commit({f"{n}.py": f"def {n}(text):\n    pass\n" for n in ("aa", "bb")})
    for name in ("aa.py", "bb.py"):
        project.edit(name, "pass", "eval(text)")
    result = project.trace(*(project.edit(name, "eval(", "int(") for name in ("aa.py", "bb.py")))
    assert (result.clusters, project.labelled(None)) == (2, [shared])
    save(
        project, [r | {"vulnerable": True} if r["commit"] == shared else r for r in project.rows()]
    )
    assert len({row.cluster for row in load_changes(project.out) if row.vulnerable}) == 1
