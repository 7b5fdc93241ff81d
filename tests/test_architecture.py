"""What import-linter cannot see: what is really loaded, and who asks which kind a task is."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import falsetrust
from falsetrust.kinds import KINDS
from falsetrust.languages import LANGUAGES

PACKAGE = Path(falsetrust.__file__).parent


def test_the_gate_loads_no_sandbox_and_no_report():
    script = "import sys, falsetrust.gate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    loaded = {name.split(".")[1] for name in modules if name.startswith("falsetrust.")}
    assert "calls" in loaded
    assert loaded.isdisjoint({"sandbox", "report", "study", "verify", "environments"})


def branches(tree):
    """The lines that compare something with a kind's or language's name, or test for a project."""
    # In code that never meets a task, "function" is a part of a source file.
    kinds = KINDS.names() if "task" in ast.unparse(tree).lower() else ()
    names = {*kinds, *LANGUAGES.names()}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue):
            sides = (
                [node.value] if isinstance(node, ast.MatchValue) else [node.left, *node.comparators]
            )
            parts = [part for side in sides for part in getattr(side, "elts", [side])]
            if any(isinstance(part, ast.Constant) and part.value in names for part in parts):
                yield node.lineno
        for test in [getattr(node, "test", None), *getattr(node, "ifs", ())]:
            if test and "task.repository" in ast.unparse(test):
                yield test.lineno


def test_only_kinds_and_languages_ask_which_one_a_task_has():
    assert len(list(branches(ast.parse("if task.repository or x in ('go', 1): pass")))) == 2
    found = [
        f"{file.relative_to(PACKAGE)}:{line}"
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] not in ("kinds", "languages", "data")
        for line in branches(ast.parse(file.read_text()))
    ]
    assert not found


def test_a_possessive_repeat_is_of_an_atomic_group():
    """Before 3.11.5, as in Debian 12, any other group keeps what its failed round consumed."""
    for file in PACKAGE.rglob("*.py"):
        opened = []
        for token in re.findall(r"\\.|\(\?>|\)[*+?]\+|[()]", file.read_text()):
            if token.startswith("("):
                opened.append(token)
            elif token.startswith(")"):
                opener = opened.pop() if opened else None
                assert token == ")" or opener == "(?>", f"Write (?>...{token} in {file}"
