"""Nothing that a repository holds or configures can hide a change, or run."""

import os

import pytest

from falsetrust.changes import prepare, read_commit, read_diff
from falsetrust.errors import InputError
from falsetrust.gate.selection import Selection

CODE = "".join(f"def f{number}():\n    return {number}\n" for number in range(5))


def both_ways(project):
    """The work tree's change, which must be prepared as its commit is."""
    result = prepare(read_diff(project.root, "HEAD"))
    project.commit()
    assert prepare(read_commit(project.root, "HEAD")) == result
    assert prepare(read_diff(project.root, "HEAD~1...HEAD")) == result
    return result


def headings(result):
    return [line for line in result.parts[0].views[0].split("\n") if line.startswith("##")]


def test_new_files_deletions_renames_and_modes(project):
    project.write("notes.txt", "run()\n")
    project.commit(gone="check()\n", moved=CODE, script="go()\n")
    (project.root / "gone.py").unlink()
    (project.root / "moved.py").unlink()
    project.write("there.py", CODE.replace("return 4", "return 5"))
    (project.root / "notes.txt").rename(project.root / "notes.py")
    (project.root / "script.py").chmod(0o755)
    project.write("empty.py", "")
    result = both_ways(project)
    assert headings(result) == [
        "## empty.py (new file)",
        "## gone.py (deleted)",
        "## notes.py (new file)",
        "## notes.txt (deleted)",
        "## script.py (same content, made executable)",
        "## there.py (renamed from moved.py, changed)",
    ]
    assert [edit.added for edit in result.parts[0].edits] == [
        *("", "", "run()", "", ""),
        "    return 5",
    ]


def test_a_file_moved_from_a_path_that_is_not_judged_is_shown_whole(project):
    project.commit(draft=CODE)
    (project.root / "draft.py").rename(project.root / "app.py")
    change = read_diff(project.root, "HEAD").only(lambda file: file.path != "draft.py")
    assert prepare(change).parts[0].edits[0].added == CODE.strip()


def test_attributes_hide_nothing_and_start_nothing(project, tmp_path):
    project.write(".gitattributes", "* -diff export-ignore\na.py diff=x filter=x\n")
    project.commit(a="DEBUG = False\n")
    project.commit(a="DEBUG = None\n")
    marker = tmp_path / "marker"
    for key in ("diff.x.command", "diff.x.textconv", "filter.x.clean", "core.fsmonitor"):
        project.git("config", key, f"touch {marker}; cat")
    project.write("a.py", "DEBUG = True\n")
    changes = read_diff(project.root, "HEAD"), read_commit(project.root, "HEAD")
    assert [prepare(one).parts[0].edits[0].added for one in changes] == [
        "DEBUG = True",
        "DEBUG = None",
    ]
    assert not marker.exists()


@pytest.mark.parametrize("name", ["-a.py", ":(glob)*.py", 'a "b".py', "é.py", b"\xff.py", "A.PY"])
def test_odd_names(project, name):
    project.write(os.fsdecode(name), "DEBUG = False\n")
    project.commit()
    project.write(os.fsdecode(name), "DEBUG = True\n")
    (part,) = both_ways(project).parts
    assert "+DEBUG = True" in part.views[0].encode().decode()


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        (b"a = 1\nb = 1\n", b"\xef\xbb\xbfa = 1\r\nb = 2\r\n", "b = 2"),
        (b"a = '\xe8'\n", b"a = '\xe9'\n", "a = '\\xe9'"),
        (b"# coding: latin-1\n", b"# coding: latin-1\na = '\xe9'\n", "a = 'é'"),
    ],
)
def test_encodings_and_line_ends(project, before, after, added):
    project.commit(a=before)
    project.write("a.py", after)
    assert both_ways(project).parts[0].edits[0].added == added


def test_links_submodules_and_binaries_are_objections(project, tmp_path):
    (secret := tmp_path / "secret.py").write_text("PLANTED = 1\n")
    project.commit(a="go()\n", wide="go()\n")
    (project.root / "a.py").unlink()
    (project.root / "a.py").symlink_to(secret)
    project.write("wide.py", "run()\n".encode("utf-16"))
    project.write("b.py", "from a import PLANTED\n")
    type(project)(project.root / "inner").commit(a="go()\n")
    result = both_ways(project)
    assert [(one.path, one.why) for one in result.objections] == [
        ("a.py", "It is a symbolic link."),
        ("inner", "It is a submodule."),
        ("wide.py", "It is a binary file."),
    ]
    assert "PLANTED = 1" not in result.parts[0].views[0]


def test_a_touched_file_and_a_checkout_with_other_line_ends_are_no_change(project):
    project.commit(a="go()\n", b="go()\n")
    os.utime(project.root / "a.py", (0, 0))
    project.write("b.py", "go()\r\n")
    assert read_diff(project.root, "HEAD").files == ()


def test_a_file_of_the_base_comes_from_the_branch_that_is_joined(project):
    project.commit(policy="old")
    project.git("branch", "work")
    project.commit(policy="new")
    project.git("tag", "target")
    project.git("checkout", "-q", "work")
    project.commit(policy="mine")
    change = read_diff(project.root, "target...work")
    assert (change.base_file("policy.py"), change.base_file("none")) == (b"new", None)


def test_a_bare_repository_is_read_and_a_missing_parent_is_refused(project, tmp_path):
    project.commit(a="one()\n")
    assert prepare(read_commit(project.root, "HEAD")).parts[0].edits[0].added == "one()"
    project.commit(a="two()\n")
    project.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    assert prepare(read_commit(tmp_path / "bare", "HEAD")).parts[0].edits[0].removed == "one()"
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "shallow")
    with pytest.raises(InputError, match="no revision"):
        read_commit(tmp_path / "shallow", "HEAD")


@pytest.mark.parametrize(("exclude", "is_shown"), [((), True), (("keys.*",), False)])
def test_an_excluded_file_is_not_shown_as_context(project, exclude, is_shown):
    project.commit(keys="KEY = 'planted'\n")
    project.write("a.py", "from keys import KEY\n")
    selection = Selection([project.root], "HEAD", tracked_only=False)
    (part,) = prepare(selection.change(selection.files(exclude, ()))).parts
    assert ("planted" in part.views[0]) == is_shown
