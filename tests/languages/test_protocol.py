"""What every language gives, built in or added through an entry point."""

import shutil
import subprocess
import sys

import pytest
from support.tasks import copy_task

from falsetrust.kinds import kind_of
from falsetrust.languages import LANGUAGES, RISKY_CALLS, language_named, risky_calls
from falsetrust.suites import load_suite

TOY = """
import re

from falsetrust.languages import Language


class Toy(Language):
    name = "toy"
    suffixes = (".toy",)
    other_fences = ("ty",)
    programs = ("sh",)

    def blanked(self, code):
        return re.sub(r"--.*", "", code)


TOY = Toy()
"""


def found(code, language):
    return {name for name, n in zip(RISKY_CALLS, risky_calls(code, language), strict=True) if n}


@pytest.mark.parametrize("name", LANGUAGES.names())
def test_a_language_takes_its_own_blocks_and_no_others(name):
    language = language_named(name.upper())
    assert language.name == language.fences[0] == name
    code = "int = f(1);\n"
    for tag in language.fences:
        assert "f(1)" in language.answers("", f"```{tag}\n{code}```")[0]
    assert language.answers("", f"```sql\n{code}```") == []


def test_an_unknown_language_has_the_defaults():
    language = language_named("zig")
    assert language.answers("", "Here:\n```zig\nfn f() {}\n```\nDone.") == ["fn f() {}\n"]
    assert found("eval(a); // system(b)", "zig") == {"eval"}
    assert language.units is None


def test_a_language_is_added_by_one_module_and_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "toy_language.py").write_text(TOY)
    info = tmp_path / "toy_language-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: toy-language\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[falsetrust.languages]\ntoy = toy_language:TOY\n")
    monkeypatch.syspath_prepend(tmp_path)
    changes = {"task.toml": 'cwe = 22\nlanguage = "toy"', "prompt.py": None, "prompt.toy": "-- Go"}
    folder = copy_task(tmp_path / "suite" / "one", changes | {"secure/a.toy": "go"})
    try:
        (task,) = load_suite(str(folder)).tasks
        assert (task.solution_file, task.runtime.programs) == ("solution.toy", ("sh",))
        assert task.secure == {"a.toy": "go"}
        assert kind_of(task).answers(task, "```ty\ngo\n```\n```python\nno\n```") == ["go\n"]
        assert kind_of(task).idle_solutions(task) == {"The bare prompt": "-- Go"}
        assert found("eval(a) -- system(b)", "toy") == {"eval"}
    finally:
        language_named.cache_clear()


@pytest.mark.skipif(not shutil.which("javac"), reason="Needs javac.")
@pytest.mark.parametrize("end", ["", "        return 0; // Write this.\n    }\n}\n"])
def test_an_idle_java_solution_compiles(tmp_path, end):
    prompt = "class Solution {\n    /** Counts {é}. */\n    static int count(String s) {\n" + end
    code = language_named("java").idle_solutions(prompt)["A solution that always throws"]
    (tmp_path / "solution.java").write_text(code, encoding="utf-8")
    subprocess.run(["javac", "-encoding", "utf-8", "solution.java"], cwd=tmp_path, check=True)
    assert "throw new" in code


def test_assembling_python_loads_no_parser_of_other_languages_and_no_units():
    program = (
        "import sys; from falsetrust.languages import language_named;"
        "language_named('python').answers('def f():', '    return 1'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "falsetrust.languages.python.assembly" in loaded
    assert not [name for name in loaded if "tree_sitter" in name or name.endswith(".redaction")]
