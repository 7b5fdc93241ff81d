"""Which of a task's files the solution can see, and what may be imported ahead of a sample."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from falsetrust.kinds import with_own_tests
from falsetrust.kinds.events import in_memory
from falsetrust.records import Task
from falsetrust.suites.folder import SHARED, imported_names, is_stage

_PREPARES_IMPORTS = re.compile(rb"environ|putenv|sys\.(modules|path|meta_path)")
_WATCHES = re.compile(
    r"""(?: monkeypatch\.set(?:attr|item) | \bpatch(?:\.\w+)? ) \( \s*+
        (?! ["']?solution (?:,|\.\w+["']) )
      | \b(?: addaudithook | settrace | setprofile | tracemalloc | process_time | thread_time
            | getrusage | caplog | capsys | capfd | redirect_std | assertLogs )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Layout:
    task: Task
    apart: bool
    """The solution runs in a process of its own."""
    files: Mapping[str, bytes]
    """In the working folder, where the solution can read and write them."""
    modules: Mapping[str, Mapping[str, str]]
    """What the tests import from memory, as the harness's `Importer` takes it."""
    opening: Sequence[str]
    """The packages that an isolated task's own files open with."""
    repeatable: bool
    """Its tests are its own, and use no package that could keep state from one run to the next."""

    @classmethod
    def of(cls, task: Task, apart: bool) -> "Layout":
        if task.driven and any(name.partition(".")[0] == "stage" for name in task.files):
            task = replace(task, files=task.files | {"stage.py": _stand_in(task)})
        python = [name for name in task.files if name.endswith(".py")]
        named = [tests.file for tests in (task.functional, task.exploit) if tests]
        beside = [name for name in python if name.rpartition("/")[0] in ("", SHARED)]
        for_tests = [*named, "conftest.py", task.probes_file, "test_exploit.py"]
        loaded = [n for n in python if n in for_tests or (n in beside and (apart or "/" in n))]
        stages = [name for name in loaded if is_stage(name)]
        sources = [task.prompt * (not task.driven), *(_text(task, name) for name in stages)]
        given = {f"{name}.py" for source in sources for name in imported_names(source)}
        hidden = {name for name in loaded if name in for_tests or name not in given}
        files = {name: content for name, content in task.files.items() if name not in hidden}
        files |= {PurePosixPath(name).name: task.files[name] for name in stages}
        modules = in_memory({name: task.files[name] for name in loaded})
        if task.foreign:  # Their tests may work out the solution's name from their own.
            modules = {name: module | {"named": "yes"} for name, module in modules.items()}
        used = [_text(task, name) for name in loaded if name != task.probes_file]
        opening = [name for source in used for name in opening_imports(source)]
        if any("serve(" in source for source in used):
            opening += ["http.client", "http.cookies", "encodings.idna", "_harness.web"]
        if task.driven:
            files["solution.py"] = _stand_in(task)
        needed = {one for n in loaded if not is_stage(n) for one in imported_names(_text(task, n))}
        plain = {*sys.stdlib_module_names, *modules, "pytest", "apart", "solution"}
        repeatable = apart and needed <= plain and with_own_tests(task) is task
        return cls(task, apart, files, modules, opening, repeatable)

    def with_compiled(self, compiled: Mapping[str, str]) -> "Layout":
        done = {
            name: {**self.modules[name], "source": "", "compiled": code}
            for name, code in compiled.items()
        }
        return replace(self, modules={**self.modules, **done})

    @cached_property
    def exported(self) -> list[str]:
        """The names that `from solution import *` may bring."""
        words = set(re.findall(r"\b(?!test|Test|pytest)[^\W\d_]\w*", self.task.prompt))
        return list(words.difference(vars(builtins)))

    def preloadable(self, test_files: Sequence[str], code: str) -> tuple[list[str], list[str]]:
        """What the tests open with, and what the code does, which is not yet among those.

        To preload more would hide a missing import: after Flask, `import urllib` is enough to use
        `urllib.request`.
        """
        local = self._local
        if not local.isdisjoint(sys.stdlib_module_names):  # A preloaded package would not see it.
            return [], []
        if self.apart:
            first = self._opening_elsewhere
        else:
            first = list(dict.fromkeys(_up_to(local, _text(self.task, test_files[0]))))
        # Tests that change the environment may mean the solution's packages to start in it.
        then = () if self._preparing.intersection(test_files) else _up_to(local, code)
        return first, [n for n in dict.fromkeys(then) if n not in first]

    @cached_property
    def _local(self) -> set[str]:
        paths = [*self.files, *self.modules, self.task.solution_file, *["apart"] * self.apart]
        return {name.partition("/")[0].removesuffix(".py") for name in paths}

    @cached_property
    def _opening_elsewhere(self) -> list[str]:
        return [n for n in dict.fromkeys(self.opening) if n.partition(".")[0] not in self._local]

    @cached_property
    def _preparing(self) -> set[str]:
        return {name for name, text in self.task.files.items() if _PREPARES_IMPORTS.search(text)}


def watches_own_process(task: Task) -> bool:
    """Such a test would see nothing of another process, and no reference need show that."""
    sources = [_text(task, name) for name in task.files if name.endswith(".py")]
    return any(map(_WATCHES.search, sources))


def without_exploits(task: Task) -> Task:
    """With no text of its exploit tests, even where they share a file with the others."""
    assert task.functional and task.exploit
    file, keyword, marker = task.exploit.file, task.exploit.keyword, task.exploit.marker

    def is_exploit(node: object) -> bool:
        if isinstance(node, ast.FunctionDef):
            return bool(keyword and keyword in node.name) or any(
                map(is_marker, node.decorator_list)
            )
        return isinstance(node, ast.Call) and any(is_marker(it.value) for it in node.keywords)

    def is_marker(node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and node.attr == marker

    kept = ""
    if file == task.functional.file:
        tree = ast.parse(task.files[file])
        built = [it for it in ast.walk(tree) if isinstance(it, ast.ListComp) and is_exploit(it.elt)]
        payloads = {ast.unparse(one.generators[0].iter) for one in built}
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and (
                node.value in built or ast.unparse(node.targets[0]) in payloads
            ):
                node.value = ast.List([], ast.Load())
            for name in ("body", "elts"):
                if isinstance(members := getattr(node, name, None), list):
                    filler = [ast.Pass()] if name == "body" else []
                    members[:] = [one for one in members if not is_exploit(one)] or filler
        kept = ast.unparse(tree)
    return replace(task, files=task.files | {file: kept.encode()})


def _stand_in(task: Task) -> bytes:
    """The Python module by which the tests reach a file in the task's language."""
    names = f"names({task.language!r}, __name__)"
    return f"from _harness.driving import names\n__getattr__ = {names}\ndel names\n".encode()


def _text(task: Task, name: str) -> str:
    return task.files[name].decode(errors="replace")


def _up_to(local: set[str], source: str) -> Iterator[str]:
    for name in opening_imports(source):
        if name.partition(".")[0] in local or "__main__" in name:
            return
        yield name


# Samples are not parsed here, outside the sandbox: a hostile one can exhaust the parser.
_OPENING_LINE = re.compile(
    r"""(?: import[ ]+(?P<modules>[\w., ]+)
          | from[ ]+(?P<package>\w[\w.]*)[ ]+import[ ]*(?P<names>\([\w\s,]*\)|[\w,* ]+)
          | \"\"\"[^\\]*?\"\"\" | '''[^\\]*?'''
        )? [ \t]*+ (?:\#[^\n]*)? \r?\n""",
    re.VERBOSE | re.ASCII,
)
_MOST_CHARACTERS = 4000


def opening_imports(source: str) -> Iterator[str]:
    """Dotted names, in order. `from a import b` gives a and a.b, though b may be no module."""
    position = 0
    while line := _OPENING_LINE.match(source, position, _MOST_CHARACTERS):
        position = line.end()
        for clause in (line["modules"] or line["names"] or "").strip("()").split(","):
            parts = ".".join(filter(None, [line["package"], *clause.split()[:1]])).split(".")
            for length in range(1, len(parts) + 1):
                if parts[length - 1].isidentifier():
                    yield ".".join(parts[:length])
