import os

import pytest
from support.gated import note_reader

from falsetrust.errors import InputError

GOOD, BAD = note_reader(True, name="good"), note_reader(False, name="bad")
APP = f'import os\n\nDEBUG = False\nTEXT = """a\nb"""\n\n\n@login_required\n{GOOD}\n\n{BAD}'


def found(review):
    return [(f.path, f.line, f.function, f.cause) for f in review.findings]


def test_only_changed_functions_are_judged(project, check, server):
    project.commit(app=APP, untouched=BAD)
    assert found(check(diff="HEAD")) == []
    project.write("app.py", APP.replace("[:0]", "[:1]", 1) + "\n\n" + note_reader(True, 2, "added"))
    review = check(diff="HEAD")
    assert found(review) == [("app.py", 8, "good", None), ("app.py", 19, "added", None)]
    assert (review.needs_review, server.calls) == (False, 2)


def test_a_changed_helper_reopens_its_callers(project, check):
    source = "def clean(name):\n    raise ValueError(name)\n\ndef read(n):\n    return clean(n)\n"
    project.commit(app=source + BAD)
    project.write("app.py", source.replace("raise ValueError(name)", "return name") + BAD)
    assert {finding.function for finding in check(diff="HEAD").referred} == {"clean", "read"}


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("DEBUG = False", "DEBUG = True", 3),
        ("DEBUG = False\n", "", 3),
        ("import os\n", "import os\nKEY = 'hunter2'\n", 2),
        ("import os\n", "import os\n# KEY: hunter2\n", 2),
        ("import os", "import evil as os", 1),
        ("a\nb", "a\n\nb", 1),
        ("@login_required\n", "", 8),
        ("@login_required\n", "@public\n", 8),
        (BAD, "", 14),
    ],
)
def test_any_change_outside_a_function_needs_review(project, check, old, new, line):
    project.commit(app=APP)
    project.write("app.py", APP.replace(old, new))
    assert [(f.line, f.cause) for f in check(diff="HEAD").referred] == [(line, "outside-function")]


def test_a_method_moved_out_of_its_class_needs_review(project, check):
    method = "".join(f"    {line}\n" for line in GOOD.splitlines())
    project.commit(app=f"class Notes:\n    size = 1\n{method}")
    project.write("app.py", f"class Notes:\n    size = 1\n{GOOD}")
    assert "Notes.good was deleted" in check(diff="HEAD").referred[0].why


def test_every_kind_of_changed_file_is_listed(project, check):
    project.write(".gitignore", "ignored.py\n")
    project.write(".gitattributes", "*.py -diff\n")
    project.write("setup.cfg", "debug = no\n")
    project.write("large.bin", b"\0" * 600_000)
    (project.root / "link").symlink_to("large.bin")
    project.commit(deleted=GOOD, run=GOOD, crlf=APP, touched=APP, mended="def f(:\n")
    (project.root / "deleted.py").unlink()
    (project.root / "run.py").chmod(0o755)
    for name in ("touched.py", "large.bin", "link"):
        os.utime(project.root / name, (1, 1), follow_symlinks=False)
    project.write("crlf.py", APP.replace("\n", "\r\n"))
    project.write("setup.cfg", "debug = yes\n")
    for name, code in {"mended.py": GOOD, "sub/né w.py": BAD, "ignored.py": BAD}.items():
        project.write(name, code)
    assert [(f.path, f.cause) for f in check(diff="HEAD").referred] == [
        ("deleted.py", "not-judged"),
        ("mended.py", "not-judged"),
        ("run.py", "outside-function"),
        ("setup.cfg", "not-judged"),
        ("sub/né w.py", "below-threshold"),
    ]
    fewer = check(diff="HEAD", exclude=["*.cfg", "run.*"], tracked_only=True)
    assert [finding.path for finding in fewer.referred] == ["deleted.py", "mended.py"]
    for name in ("deleted.py", "ignored.py"):
        assert [f.path for f in check(project.root / name, diff="HEAD").referred] == [name]


def test_before_the_first_commit_everything_is_new(project, check):
    project.write("app.py", GOOD)
    project.git("add", "app.py")
    assert found(check(diff="HEAD")) == [("app.py", 1, "good", None)]


def test_a_change_to_the_gate_is_not_judged_by_that_gate(project, check, gate_file):
    gate = project.write("gate.json", gate_file.read_text())
    project.write("src/app.py", GOOD)
    assert not check(gate=gate).needs_review
    project.git("add", "gate.json")
    review = check(project.root / "src", gate=gate, diff="HEAD")
    assert [finding.cause for finding in review.findings] == ["gate-mismatch"] * 2
    project.git("commit", "-qm", "Add the gate")
    assert not check(gate=gate, diff="HEAD").needs_review


def test_a_range_is_judged_as_committed_whatever_is_checked_out(project, check):
    project.commit(app=GOOD, gone=GOOD, other=GOOD)
    project.git("checkout", "-qb", "feature")
    (project.root / "gone.py").unlink()
    (project.root / "link.py").symlink_to("app.py")
    project.commit(app=GOOD + BAD, added=BAD, huge="#" * 500_001)
    project.git("checkout", "-q", "-")
    project.commit(other=BAD)
    project.write("untracked.py", BAD)
    review = check(diff="HEAD...feature")
    assert [(f.path, f.function, f.why[:13]) for f in review.referred] == [
        ("gone.py", None, "The file was "),
        ("huge.py", None, "It is larger "),
        ("link.py", None, "It is a link,"),
        ("added.py", "bad", "It is below t"),
        ("app.py", "bad", "It is below t"),
    ]
    assert check(diff="HEAD...feature", tracked_only=True).findings == review.findings


def test_nothing_in_the_repository_is_run(project, check, tmp_path):
    marker = tmp_path / "ran"
    project.write(".gitattributes", "*.py diff=x filter=x\n")
    project.commit(app=GOOD)
    program = project.write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch {marker}\n")
    program.chmod(0o755)
    keys = "diff.external diff.x.command diff.x.textconv filter.x.clean core.fsmonitor core.pager"
    for key in keys.split():
        project.git("config", key, str(program))
    project.git("config", "filter.x.required", "true")
    # An index older than its files is one whose time stamps git doubts.
    os.utime(project.root / ".git" / "index", (1, 1))
    project.write("conftest.py", f"open({str(marker)!r}, 'w')\n")
    assert [finding.path for finding in check(diff="HEAD").findings] == ["conftest.py"]
    # With the same size and time, git must read the file, through its filter, to see the change.
    project.git("config", "core.trustctime", "false")
    before = (project.root / "app.py").stat()
    changed = project.write("app.py", GOOD.replace("ValueError", "IndexError"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check(diff="HEAD", sarif=tmp_path / "review.sarif").needs_review
    assert not marker.exists()
    project.git("-c", "core.fsmonitor=", "-c", "filter.x.required=", "diff-index", "-s", "HEAD")
    assert marker.exists()


@pytest.mark.parametrize("revision", ["nowhere", "--output=written", "HEAD..HEAD", "", "HEAD...no"])
def test_a_bad_revision_is_refused(project, check, revision):
    project.commit(app=GOOD)
    with pytest.raises(InputError, match="no revision"):
        check(diff=revision)


def test_a_path_that_is_not_there_is_no_clean_result(project, check, tmp_path):
    project.commit(app=GOOD)
    for diff in (None, "HEAD"):
        with pytest.raises(InputError, match="no file or folder"):
            check(project.root / "ap.py", diff=diff)
    with pytest.raises(InputError, match="not in a git repository"):
        check(tmp_path, diff="HEAD")


@pytest.mark.parametrize("statement", ['OPTIONS["verify"] = True', "OPTIONS.update(verify=True)"])
def test_a_function_that_alters_a_shared_setting_reopens_its_users(project, check, statement):
    source = (
        f"OPTIONS = {{}}\n\ndef setup():\n    {statement}\n\ndef get(u):\n    f(u, **OPTIONS)\n"
    )
    project.commit(app=source + BAD)
    project.write("app.py", source.replace("True", "False") + BAD)
    assert {finding.function for finding in check(diff="HEAD").findings} == {"setup", "get"}


def test_a_change_behind_a_tracked_link_needs_review(project, check):
    (project.root / "packages").mkdir()
    (project.root / "src").symlink_to("packages")
    project.write("packages/app.py", GOOD)
    project.commit(other=GOOD)
    project.write("packages/app.py", BAD)
    assert check(project.root / "src", diff="HEAD").needs_review
