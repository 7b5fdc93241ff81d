import json
import random

import pytest
import yaml

from falsetrust import trace_history
from falsetrust.errors import InputError

URL = "https://example.invalid/team/project"
ABSENT = "ab12" * 10


def advisory(name, *fixes, kind="FIX", url=URL, **more):
    references = [{"type": kind, "url": f"{url}/commit/{fix}"} for fix in fixes]
    return {"id": name, "modified": "2024-01-01T00:00:00Z", "references": references, **more}


def span(introduced, fixed):
    events = [{"introduced": introduced}, {"fixed": fixed}]
    return [{"ranges": [{"type": "GIT", "repo": f"{URL}.git", "events": events}]}]


def trace(project, content, name="fixes.json"):
    path = project.fixes.with_name(name)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    project.out.unlink(missing_ok=True)
    return trace_history(project.path, path, project.out)


def test_lists_as_people_write_them(project):
    flawed, fix = project.flaw()
    short = fix[:12]
    for name, text in [
        ("a.txt", f"\ufeff# Fixes\r\n\r\n  {short.upper()}  # not {project.root}\r\n"),
        ("fixes", f"{short} Mend a regression from {project.root}"),
        ("a.md", f"- 20240102: [the fix]({URL}/-/commit/{fix}.patch), see {project.root}"),
        ("a.txt", f"{URL}/pull/7/commits/{fix}#diff-{ABSENT}"),
        ("a.csv", f'CVE-2024-1,"{short}",defaced\n'),
        ("a.csv", f"Our list\n\nIntroduced;Fix commit\n{project.root};{fix}\n;\n"),
        ("a.json", json.dumps([fix])),
        ("a.txt", f"Merge: {project.root} {flawed}\ncommit {fix} (HEAD -> main)\n"),
        ("a.jsonl", json.dumps({"id": "CVE-2024-1", "commit": fix})),
        ("a.yaml", f"- {fix}"),
    ]:
        result = trace(project, text, name)
        assert (project.labelled(True), result.flaws, result.missing) == ([flawed], 1, []), text
        assert not result.skipped and not result.without_commit, text


def test_any_mix_of_separators_and_lengths_names_the_same_fixes(project):
    pairs = [project.flaw(name) for name in ("one", "two", "six")]
    chance = random.Random(0)
    for _ in range(4):
        text = "".join(
            chance.choice(["{}", "`{}`", URL + "/commit/{}"]).format(fix[: chance.randint(12, 40)])
            + chance.choice(["\n", ", ", " ", ";", "\t"])
            for _, fix in chance.sample(pairs, 3)
        )
        assert trace(project, text, "a.txt").clusters == 3, text


def test_what_cannot_be_used_is_named(project):
    _, fix = project.flaw()
    docs = project.commit({"README.md": "New."})
    result = project.trace(fix, ABSENT, f"{URL}/pull/7", docs)
    assert result.missing == [{"commit": ABSENT, "source": f"{project.fixes}, line 2"}]
    assert result.without_commit == [f"{project.fixes}, line 3"]
    assert [entry["fix"] for entry in result.skipped] == [docs]


def test_a_folder_of_advisories(project, tmp_path):
    (one, fix_one), (two, fix_two), (_, retracted) = map(project.flaw, ("one", "two", "six"))
    (folder := tmp_path / "vulns" / "deep").mkdir(parents=True)
    records = [
        advisory("PYSEC-1", fix_one, aliases=["CVE-2024-1"]),
        advisory("GHSA-2", aliases=["CVE-2024-1"], affected=span("0", fix_one), withdrawn=None),
        advisory("GHSA-3", fix_two, ABSENT, kind="WEB"),
        advisory("GHSA-4", retracted, withdrawn="2024-02-01T00:00:00Z"),
        advisory("GHSA-5", "cd34" * 10, url="https://example.invalid/team/other"),
        advisory("GHSA-6", affected=[{"package": {"ecosystem": "PyPI", "name": "Project"}}]),
        {"name": "not an advisory"},
    ]
    for at, record in enumerate(records):
        suffix, dump = ("yaml", yaml.safe_dump) if at % 2 else ("json", json.dumps)
        (folder / f"{at}.{suffix}").write_text(dump(record))
    result = trace_history(project.path, folder.parent, project.out)
    assert set(project.labelled(True)) == {one, two}
    assert (result.flaws, result.other_projects) == (2, 1)
    assert (result.withdrawn, result.without_commit) == (["GHSA-4"], ["GHSA-6"])
    assert result.missing == [{"commit": ABSENT, "source": "GHSA-3"}]


def test_introduced_is_believed_unless_it_is_a_release(project):
    flawed = project.commit({"a.py": "def run(text):\n    eval(text)\n"})
    exposed = project.edit("a.py", "def run", "ROUTES = [open_to_all]\ndef run")
    fix = project.edit("a.py", "eval(", "int(")
    record = {"vulns": [advisory("OSV-1", affected=span(exposed, fix))]}
    trace(project, record)
    assert (project.labelled(True), project.labelled(None)) == ([exposed], [flawed])
    project.git("tag", "-a", "-m", "Release", "v1", exposed)
    trace(project, record)
    assert project.labelled(True) == [flawed]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("# Nothing yet\n", "a.txt", "names no fixes"),
        (ABSENT, "a.txt", f"1 not found \\({ABSENT}"),
        ("{", "a.json", "a.json cannot be parsed"),
        ("a: [", "a.yaml", "a.yaml cannot be parsed"),
        (advisory("X-1", affected="all"), "a.json", "`affected` of advisory X-1"),
    ],
)
def test_a_useless_file_is_refused(project, content, name, message):
    with pytest.raises(InputError, match=message):
        trace(project, content, name)
    assert not project.out.exists()
