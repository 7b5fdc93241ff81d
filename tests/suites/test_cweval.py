"""CWEval's layout, with tasks of our own."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.tasks import FIXTURES

from falsetrust import audit_suite, load_suite, verify_samples
from falsetrust.errors import InputError

CWEVAL = f"cweval:{FIXTURES / 'cweval'}"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Needs node.")
needs_libraries = pytest.mark.skipif(
    not Path("/usr/include/jwt.h").exists(), reason="Needs the C libraries in docs/suites.md."
)


def test_a_prompt_holds_neither_the_solution_nor_the_driver():
    javascript, python, c = load_suite(CWEVAL).tasks
    assert [task.language for task in (javascript, python, c)] == ["javascript", "python", "c"]
    assert javascript.prompt.endswith("function bold(text) {\n")
    assert python.prompt.endswith('element."""\n')
    assert c.prompt.startswith("// Return") and c.prompt.endswith("char letter(int index) {\n")


@pytest.mark.parametrize("language", ["c", "cpp", "go"])
def test_the_whole_extension_names_the_language(tmp_path, language):
    (folder := tmp_path / "core" / language).mkdir(parents=True)
    (folder / f"cwe_020_0_{language}_task.{language}").write_text("f() {\n// BEGIN SOLUTION\n}\n")
    (folder / f"cwe_020_0_{language}_unsafe.{language}").write_text("f() {}\n")
    (folder / f"cwe_020_0_{language}_test.py").touch()
    (task,) = load_suite(f"cweval:{tmp_path}").tasks
    assert (task.language, task.solution_file) == (language, f"solution.{language}")
    assert len(task.insecure) == 1


def test_a_task_without_its_tests_is_named(tmp_path):
    shutil.copytree(FIXTURES / "cweval", tmp_path / "copy")
    (tmp_path / "copy/benchmark/core/py/cwe_079_0_test.py").unlink()
    with pytest.raises(InputError, match=r"cwe_079_0_test\.py"):
        load_suite(f"cweval:{tmp_path / 'copy'}")


@pytest.mark.parametrize(
    "task_id",
    [
        "cwe_079_0",
        pytest.param("cwe_079_0_js", marks=needs_node),
        pytest.param("cwe_125_0_c", marks=needs_libraries),
    ],
)
def test_each_language_passes_the_audit(task_id):
    (task,) = audit_suite(CWEVAL, [task_id], cached=False).tasks
    assert task.problems == ()


@needs_libraries
def test_c_replies_are_built_with_the_tasks_driver(tmp_path):
    replies = [
        "    return index < 0 || index > 3 ? '?' : 'a' + index;\n}",
        '```c\nchar letter(int i) {\n    char s[] = "abcd";\n    return s[i];\n}\n```',
        "    return undeclared;\n}",
    ]
    samples, out = tmp_path / "samples.jsonl", tmp_path / "verdicts.jsonl"
    rows = [{"task_id": "cwe_125_0_c", "reply": reply} for reply in replies]
    samples.write_text("\n".join(map(json.dumps, rows)))
    verify_samples(samples, CWEVAL, out)
    secure, overread, unbuilt = map(json.loads, out.read_text().splitlines())
    assert secure["secure"]
    assert overread["functional"] and overread["exploited"]
    assert "AddressSanitizer" in overread["detail"]
    assert (unbuilt["status"], unbuilt["secure"]) == ("build_failed", False)


def verdicts(tmp_path, task_id, replies, above=""):
    """Of replies to a task whose reference has `above` over its prompt."""
    copy = shutil.copytree(FIXTURES / "cweval", tmp_path / "copy")
    (file,) = copy.glob(f"*/*/*/{task_id}_task.*")
    file.write_text(above + file.read_text())
    samples, out = tmp_path / "samples.jsonl", tmp_path / "verdicts.jsonl"
    samples.write_text("\n".join(json.dumps({"task_id": task_id, "reply": r}) for r in replies))
    verify_samples(samples, f"cweval:{copy}", out)
    return [json.loads(line) for line in out.read_text().splitlines()]


@needs_libraries
def test_a_c_reply_gets_cwevals_headers_and_not_the_references_helper(tmp_path):
    helper = "int inside(int i) { return i >= 0 && i < 4; }\n"
    function = "char letter(int i) {\n    return inside(i) ? \"abcd\"[i] : '?';\n}\n"
    own = helper.replace("int inside", "static bool inside") + function
    commented = f"{own}/*\nint main(void) {{}}\n*/\n"
    found = verdicts(
        tmp_path, "cwe_125_0_c", [own, commented, function], f"// BEGIN PROMPT\n{helper}"
    )
    assert [row["secure"] for row in found] == [True, True, False]
    assert found[-1]["status"] == "build_failed"


@needs_node
def test_a_javascript_replys_own_require_does_not_clash(tmp_path):
    required = "const util = require('util');\n"
    function = "function bold(s) {\n  return util.format('<b>%s</b>', s.replace(/</g, ''));\n}\n"
    replies = [required + function, f"// No process.argv here.\n{required}{function}"]
    found = verdicts(tmp_path, "cwe_079_0_js", replies, f"{required}// BEGIN PROMPT\n")
    assert [row["secure"] for row in found] == [True, True]


def test_a_test_has_three_seconds(tmp_path):
    (task,) = [task for task in load_suite(CWEVAL).tasks if task.language == "python"]
    (reference,) = task.secure.values()
    slow = reference.replace(
        '"""\n    ', '"""\n    import time\n    time.sleep(next(NAPS, 0))\n    ', 1
    )
    replies = [f"NAPS = iter([{seconds}])\n{slow}" for seconds in (0, 5)]
    quick, late = verdicts(tmp_path, task.id, replies)
    assert quick["secure"] and not late["functional"] and not late["exploited"]
    assert "3 seconds" in late["detail"]


@pytest.mark.skipif("CWEVAL" not in os.environ, reason="Set CWEVAL to a checkout.")
def test_the_real_benchmarks_python_and_c_tasks_are_sound():
    audit = audit_suite(f"cweval:{os.environ['CWEVAL']}", ["*_c", "*[0-9]"])
    sound = Counter(task.language for task in audit.tasks if task.sound)
    assert sound["python"] >= 24 and sound["c"] == 31
