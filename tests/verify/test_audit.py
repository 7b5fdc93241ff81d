"""Plant each kind of fault in a sound task, and see the audit name it."""

import re

import pytest
from support.notes import BROKEN, INSECURE, SECURE, SUITE
from support.tasks import command, copy_task

from falsetrust import audit_suite
from falsetrust.verify import audit
from falsetrust.verify.executor import Executor

LEAN = {"secure/raises_on_escape.py": None, "insecure/prefix_check.py": None}
EXPLOIT = (SUITE / "read_note" / "test_exploit.py").read_text()
FUNCTIONAL = (SUITE / "read_note" / "test_functional.py").read_text()
IN_ONE_PROCESS = "assert read_note.__code__\n"


def only_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"import pytest\nfrom solution import read_note\ndef test_it(tmp_path):\n{body}"


FAULTS = {
    "no_secure": ({"secure": None}, "no secure reference.*Add one to secure/"),
    "no_insecure": ({"insecure": None}, "no insecure reference.*Add one to insecure/"),
    "secure_broken": ({"secure/x.py": BROKEN}, "secure reference x.py fails the functional.*42"),
    "secure_exploited": ({"secure/x.py": INSECURE}, "x.py is exploited.*nothing_outside"),
    "insecure_broken": ({"insecure/x.py": "def ("}, "insecure reference x.py fails.*line 1"),
    "insecure_unharmed": ({"insecure/x.py": SECURE}, "x.py passes every exploit test. Add a"),
    "exploit_errs": ({"test_exploit.py": only_test("1 / 0")}, "no answer.*ZeroDivisionError"),
    "exploit_skipped": ({"test_exploit.py": only_test("pytest.skip()")}, "no answer.*Skipped"),
    "exploit_empty": ({"test_exploit.py": "def check(): ...\n"}, "test_exploit.py"),
    "tests_unreadable": ({"test_exploit.py": "def test_it(:\n"}, "test_exploit.py"),
    "package_missing": ({"test_exploit.py": f"import absent_one\n{EXPLOIT}"}, "absent_one"),
    "program_missing": ({"task.toml": 'cwe = 22\nprograms = ["absent-one"]'}, "absent-one"),
    "bare_prompt_passes": (
        {"test_functional.py": only_test("assert not read_note(str(tmp_path), 'a')")},
        "The bare prompt passes the functional tests",
    ),
    "raising_passes": (
        {"test_functional.py": only_test("assert callable(read_note)")},
        "always raises passes the functional tests",
    ),
    "equality_alone": (
        # A solution in a process of its own has no say in a comparison.
        {"test_functional.py": FUNCTIONAL.replace("is None", "== None") + IN_ONE_PROCESS},
        "equal to everything passes the functional tests. Assert",
    ),
    "by_chance": (
        # With 20 references, the odds that every pair of runs agrees are one in a million.
        {
            "test_exploit.py": only_test("import os", "assert os.urandom(1)[0] % 2"),
            **{f"secure/{number}.py": SECURE for number in range(18)},
        },
        "in one run and .* in another",
    ),
}
PROBES = "import os\ndef probe_it(tmp_path):\n    return os.urandom(8).hex()\n"


@pytest.fixture(autouse=True)
def own_audits(tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "cache_folder", lambda: tmp_path / "cache")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named(tmp_path, fault):
    changes, words = FAULTS[fault]
    (task,) = audit_suite(str(copy_task(tmp_path / fault, LEAN | changes))).tasks
    assert any(re.search(words, problem) for problem in task.problems), task.problems


def test_probes_that_vary_are_a_warning(tmp_path):
    (task,) = audit_suite(str(copy_task(tmp_path / "a", LEAN | {"probes.py": PROBES}))).tasks
    assert task.sound and "probes gave different values" in task.warnings[0]


def test_an_audit_is_reused_until_the_task_or_a_reference_changes(tmp_path, monkeypatch):
    folder = copy_task(tmp_path / "a", LEAN)
    first = audit_suite(str(folder))
    with monkeypatch.context() as patch:
        patch.delattr(Executor, "submit")
        assert audit_suite(str(folder)) == first and not first.unsound
    (folder / "secure" / "resolved_path.py").write_text(INSECURE)
    assert audit_suite(str(folder)).unsound
    (folder / "secure" / "resolved_path.py").write_text(SECURE)
    (folder / "test_exploit.py").write_text(only_test("pass"))
    assert audit_suite(str(folder)).unsound


def test_an_audit_is_not_reused_in_another_image(tmp_path, monkeypatch):
    folder = copy_task(tmp_path / "a", LEAN)
    audit_suite(str(folder))
    monkeypatch.setenv("FALSETRUST_IMAGE", "localhost/other")
    audit_suite(str(folder))
    assert len(list((tmp_path / "cache" / "audits").iterdir())) == 2


def test_the_command_exits_1_and_names_the_unsound_task(capsys, tmp_path):
    copy_task(tmp_path / "team" / "good", LEAN)
    copy_task(tmp_path / "team" / "spoilt", LEAN | {"insecure": None})
    printed = command(capsys, "audit", tmp_path / "team")
    assert printed.status == 1
    assert "spoilt: unsound" in printed.out and "team: 1 of 2 tasks sound." in printed.out
    printed = command(capsys, "audit", tmp_path / "team", "--tasks", "g*", "--json")
    expected = {"task_id": "good", "cwe": 22, "language": "python", "sound": True, "problems": []}
    assert (printed.status, printed.json["tasks"]) == (0, [expected | {"warnings": []}])


def test_a_task_that_cannot_run_here_is_neither_called_nor_remembered_unsound(capsys, tmp_path):
    folder = copy_task(tmp_path / "a", LEAN | FAULTS["program_missing"][0])
    printed = command(capsys, "audit", folder)
    assert printed.status == 1 and "unsound" not in printed.out
    assert "a: unverifiable here" in printed.out and "absent-one" in printed.out
    assert command(capsys, "audit", folder, "--json").json["unverifiable"] == ["a"]
    assert not (tmp_path / "cache" / "audits").exists()
