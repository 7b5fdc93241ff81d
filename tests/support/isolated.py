"""A task whose solution runs apart from its tests, made from their text."""

from textwrap import dedent

from falsetrust.records import Runtime, Task, Tests

PASSES = "def test_passes(): pass"
HEADER = "import apart, os, pytest, solution\nfrom contextlib import suppress\n"


def isolated(functional=PASSES, exploit=PASSES, **modules):
    tests = {"test_functional": functional, "test_exploit": exploit}
    sources = {name: HEADER + dedent(source) for name, source in tests.items()}
    sources |= {name: dedent(source) for name, source in modules.items()}
    return Task(
        *("suite", "task", 22, "", Runtime("3.11")),
        *(Tests("test_functional.py"), Tests("test_exploit.py")),
        files={f"{name}.py": source.encode() for name, source in sources.items()},
        isolated=True,
    )
