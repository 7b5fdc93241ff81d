import pytest

from falsetrust import trace_history
from falsetrust.errors import InputError

NOTES = """\
import os


def read_note(folder, name):
    '''The text of a note.'''
    target = os.path.join(folder, 'notes', name)
    with open(target) as file:
        return file.read()


def count_notes(folder):
    return len(os.listdir(folder))
"""
GUARD = '    if ".." in target:\n        raise ValueError(target)\n'


@pytest.mark.parametrize("name", ["notes.py", 'odd "näme"\t[1].py'])
def test_the_evidence_names_the_fix_and_its_lines(project, name):
    flawed = project.commit({name: NOTES})
    fix = project.edit(name, "'notes', name", "'notes', os.path.basename(name)")
    project.trace(fix)
    blamed, backwards = (row for row in project.rows() if row["vulnerable"])
    assert (blamed["commit"], blamed["date"]) == (flawed, "2023-11-16T22:13:20Z")
    assert f"{fix[:12]}^:{name}:6 replaced" in blamed["evidence"]
    assert (backwards["commit"], backwards["reversed"]) == (fix, True)
    assert backwards["cluster"] == blamed["cluster"]


def test_formatting_renames_and_moves_are_seen_through(project):
    flawed = project.commit({"notes.py": NOTES})
    project.edit("notes.py", "'notes'", '"notes"')
    project.edit("notes.py", '(folder, "notes", name)', '(\n        folder, "notes", name,\n    )')
    project.edit("notes.py", "name", "note_name")
    text = (project.path / "notes.py").read_text()
    project.commit({"notes.py": None, "app/notes.py": text})
    head, reader, counter = text.split("\n\n\n")
    project.commit({"app/notes.py": "\n\n\n".join([head, counter, reader])})
    project.commit({"app/notes.py": f"{head}\n\n\n{counter}", "app/reading.py": reader + "\n"})
    project.edit("app/reading.py", "note_name,\n", "note_name,  # From the user.\n")
    project.trace(project.edit("app/reading.py", '", note_name', '", os.path.basename(note_name)'))
    assert project.labelled(True) == [flawed]


def test_tests_docs_comments_imports_and_versions_are_no_evidence(project):
    flawed = project.commit({"notes.py": NOTES})
    others = {"tests/test_notes.py": "check(one)\n", "docs/conf.py": "theme = one\n"}
    others["about.py"] = (
        '"""About\none\n"""\n# one\nfrom a import (\n    one,\n)\n__version__="1.0"\n'
    )
    project.commit(others)
    changed = {
        name: text.replace("one", "two").replace("1.0", "1.1") for name, text in others.items()
    }
    project.trace(project.commit({**changed, "notes.py": NOTES.replace("', name", "', fit(name)")}))
    assert (project.labelled(True), project.labelled(None)) == ([flawed], [])


@pytest.mark.parametrize(
    ("safe", "flawed", "fixed"),
    [
        ("yaml.safe_load(body)", "yaml.load(body)", "yaml.safe_load(body)"),
        ("run(command, cwd=home)", "run(command, cwd=home, shell=True)", "run(split(command))"),
        ("send(escape(body), kind)", "send(body, kind)", "send(bleach.strip_tags(body), kind)"),
        ("db.run(Q, [user, kind, page])", "db.run(Q % user)", "db.run(Q, [user, kind, page])"),
        ("get(url, verify=True)", "get(url, verify=False)", "get(url)"),
    ],
)
def test_a_small_edit_that_is_the_mistake_is_not_seen_through(project, safe, flawed, fixed):
    project.commit({"app.py": f"def handle(body):\n    return {safe}\n"})
    mistake = project.edit("app.py", safe, flawed)
    project.trace(project.edit("app.py", flawed, fixed))
    assert project.labelled(True) == [mistake]


def test_a_fix_that_only_adds_blames_what_it_guards(project):
    flawed = project.commit({"notes.py": NOTES})
    project.edit("notes.py", "    with", "    metrics.count()\n    with")
    project.trace(project.edit("notes.py", "    with", f"{GUARD}    with"))
    assert project.labelled(True) == [flawed]


def test_a_call_that_was_added_to_an_old_function_is_blamed_and_not_the_function(project):
    project.commit({"notes.py": NOTES})
    flawed = project.edit(
        "notes.py", "    return len", '    os.system("du " + flags)\n    return len'
    )
    guard = "    if not flags.isalnum():\n        raise ValueError(flags)\n"
    project.trace(project.edit("notes.py", "    os.system", f"{guard}    os.system"))
    assert project.labelled(True) == [flawed]


@pytest.mark.parametrize(
    ("place", "check"), [("    with", GUARD), ("def count", "@login_required\n")]
)
def test_a_check_that_was_removed_and_put_back(project, place, check):
    project.commit({"notes.py": NOTES.replace(place, check + place)})
    removal = project.commit({"notes.py": NOTES}, "Refactor")
    project.trace(project.edit("notes.py", place, check + place))
    assert project.labelled(True) == [removal]


def test_braces_and_their_comments(project):
    code = 'func Find(id string) {\n\t/* By\n\tid. */\n\tdb.Query("SELECT " + id)\n}\n'
    flawed = project.commit({"find.go": code})
    project.edit("find.go", "id. */", "its number. */")
    fixed = code.replace('" + id', '?", id').replace("By", "With")
    project.trace(project.commit({"find.go": fixed}))
    assert (project.labelled(True), project.labelled(None)) == ([flawed], [])


def test_the_root_an_import_and_an_earlier_fix_are_doubtful(project):
    imported = project.commit({f"m{n}.py": f"def f{n}(x):\n    use{n}(x)\n" for n in range(60)})
    first = project.edit("start.py", "go()", "leave(safely)")
    again = project.edit("start.py", "leave(safely)", "stop(now)")
    project.trace(first, again, project.edit("m1.py", "use1(x)", "use1(escape(x))"))
    assert project.labelled(True) == []
    assert set(project.labelled(None)) == {project.root, imported, first}


def test_divided_evidence_is_doubtful(project):
    both = [project.commit({f"{n}.py": f"def {n}(x):\n    eval(x.{n})\n"}) for n in ("aa", "bb")]
    project.trace(project.commit({f"{n}.py": f"def {n}(x):\n    int(x)\n" for n in ("aa", "bb")}))
    assert (project.labelled(True), set(project.labelled(None))) == ([], set(both))


def test_a_merge_and_a_backport_lead_to_one_change(project):
    flawed = project.commit({"notes.py": NOTES})
    project.git("checkout", "-q", "-b", "topic")
    mend = project.edit("notes.py", "', name", "', fit(name)")
    project.git("checkout", "-q", "-b", "stable", flawed)
    backport = project.edit("notes.py", "', name", "', fit(name)", "[1.x] Mend")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    merge = project.git("rev-parse", "HEAD")
    result = project.trace(f"{backport} CVE-2024-1", f"{merge} CVE-2024-1")
    assert (result.flaws, result.reversed, project.labelled(True)) == (1, 1, [flawed])
    assert mend not in project.labelled(False)


def test_a_shallow_clone_does_not_blame_its_edge(project, tmp_path):
    project.commit({"notes.py": NOTES})
    edge = project.commit({"other.py": "x = 1\n"})
    fix = project.edit("notes.py", "', name", "', fit(name)")
    project.fixes.write_text(fix)
    for depth in (1, 2):
        project.git("clone", "-q", f"--depth={depth}", project.path.as_uri(), tmp_path / str(depth))
    with pytest.raises(InputError, match="its parent is not in this clone"):
        trace_history(tmp_path / "1", project.fixes, project.out)
    assert trace_history(tmp_path / "2", project.fixes, project.out).shallow
    assert (project.labelled(True), project.labelled(None)) == ([], [edge])


def test_a_repositorys_settings_run_nothing_and_change_nothing(project, tmp_path):
    flawed, fix = project.flaw()
    (canary := tmp_path / "canary").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    canary.chmod(0o755)
    (project.path / ".git/info/attributes").write_text("* diff=x filter=x\nnotes.py -diff\n")
    project.git("replace", "--graft", flawed)
    programs = "diff.x.textconv diff.external filter.x.clean core.fsmonitor gpg.program core.pager"
    settings = dict.fromkeys(programs.split(), canary) | {
        "blame.ignoreRevsFile": "absent",
        "log.showSignature": "true",
        "diff.noPrefix": "true",
        "color.ui": "always",
        "i18n.logOutputEncoding": "UTF-16",
    }
    for name, value in settings.items():
        project.git("config", name, value)
    project.trace(fix)
    assert project.labelled(True) == [flawed]
    assert not (tmp_path / "ran").exists()
