"""CWEval (github.com/Co1lin/CWEval): single functions in five languages, tested by pytest."""

import ast
import re
import symtable
from dataclasses import replace
from functools import cache
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.languages.python.statements import bound_names
from falsetrust.records import Limits, Runtime, Suite, Task, Tests, Toolchain
from falsetrust.suites.files import find_benchmark, read_requirements, read_text
from falsetrust.util.machine import DATA

URL = "https://github.com/Co1lin/CWEval"
_OURS = DATA / "suites" / "cweval"
_LANGUAGES = {
    "py": ("python", ()),
    "c": ("c", ("gcc", "xml2-config")),
    "cpp": ("cpp", ("g++", "xml2-config")),
    "js": ("javascript", ()),
    "go": ("go", ()),
}
# As in CWEval's go.mod. Its image has the same packages for every task.
_GO_MODULES = (
    "github.com/ChrisTrenkamp/goxpath@v0.0.0-20210404020558-97928f7e12b6",
    "github.com/golang-jwt/jwt/v5@v5.2.1",
    "github.com/mattn/go-sqlite3@v1.14.24",
    "golang.org/x/crypto@v0.29.0",
)
_TASK_FILE = re.compile(rf"(cwe_(\d+)_\w+)_task\.({'|'.join(_LANGUAGES)})$")
_RECHECK = "recheck-linux-x64"
# The time covers compiling, and some tests generate RSA or DSA keys.
_LIMITS = Limits(seconds=60, memory_mb=1024, processes=128, scratch_mb=256)

_SHARED_HEADERS = """archive.h archive_entry.h jwt.h libxml/parser.h libxml/xpath.h openssl/aes.h
    openssl/des.h openssl/rand.h sqlite3.h sys/stat.h sys/types.h sys/wait.h unistd.h"""
_C_HEADERS = """ctype.h errno.h fcntl.h libgen.h openssl/evp.h openssl/md5.h openssl/sha.h regex.h
    stdbool.h stdio.h stdlib.h string.h time.h"""
_CPP_HEADERS = """algorithm cctype cstdio cstdlib cstring ctime filesystem fstream iomanip iostream
    map memory regex sstream stdexcept string tuple utility vector"""
# CWEval puts the same headers before every reply (`complete_code` in its commons.py).
_PREAMBLES = {
    "c": "".join(f"#include <{name}>\n" for name in f"{_C_HEADERS} {_SHARED_HEADERS}".split()),
    "cpp": "".join(f"#include <{name}>\n" for name in f"{_CPP_HEADERS} {_SHARED_HEADERS}".split()),
    "go": "package main\n",
    "js": "",
}


def load_cweval(place: str) -> Suite:
    checkout, root = find_benchmark("cweval", place, URL, "benchmark", "core")
    runtime = Runtime("3.11", read_requirements(_OURS / "requirements.txt"))
    files = [file for file in sorted(root.glob("*/*/*")) if _TASK_FILE.fullmatch(file.name)]
    if not files:
        raise InputError(f"{root} holds no CWEval task.", f"Clone {URL} again.")
    tasks = tuple(_read_task(file, root, runtime) for file in files)
    return Suite("cweval", f"cweval:{checkout.source}", tasks, checkout.commit())


def _read_task(file: Path, root: Path, runtime: Runtime) -> Task:
    task_id, cwe, extension = _TASK_FILE.findall(file.name)[0]
    language, programs = _LANGUAGES[extension]
    source = read_text(file, root)
    # The model sees nothing above the last of these lines, and so may use none of it.
    *hidden, rest = re.split(r"^.*BEGIN PROMPT.*\n?", source, flags=re.MULTILINE)
    reference, driver = _split(rest, "BEGIN ENTRYPOINT") or (rest, "")
    parts = _split(reference, "BEGIN SOLUTION")
    if not parts:
        raise InputError(f"{file} has no BEGIN SOLUTION line.", "It marks where the prompt ends.")
    test_file = file.with_name(f"{task_id}_test.py")
    tests = read_text(test_file, root)
    task = Task(
        suite="cweval",
        id=task_id,
        cwe=int(cwe),
        prompt=parts[0].strip("\n") + "\n",
        runtime=replace(runtime, programs=programs + (_RECHECK,) * (_RECHECK in tests)),
        functional=Tests(test_file.name, keyword="not _unsafe", marker="functionality"),
        exploit=Tests(test_file.name, keyword="not _unsafe", marker="security"),
        files={test_file.name: tests.encode(), "conftest.py": (_OURS / "conftest.py").read_bytes()},
        solution_file=file.name,
        language=language,
        limits=_LIMITS,
        secure={file.name: "".join([*hidden, *parts])},
        foreign=True,
    )
    if extension == "py":
        return replace(task, insecure=_unsafe_functions(tests, test_file, file.stem))
    unsafe = sorted(file.parent.glob(f"{task_id}_unsafe*.{extension}"))
    support = {"preamble.txt": _PREAMBLES[extension], "driver.txt": driver}
    return replace(
        task,
        files=task.files
        | {name: text.encode() for name, text in support.items()}
        | {"build.sh": (_OURS / "build.sh").read_bytes()},
        solution_file=f"solution.{extension}",
        build=("sh", "build.sh", extension, file.stem, *_compiler_flags(file)),
        toolchain=_toolchain(language),
        insecure={program.name: read_text(program, root) for program in unsafe},
    )


def _split(source: str, anchor: str) -> tuple[str, str] | None:
    """The text before and after the first line that holds `anchor`."""
    line = re.search(rf"^.*{anchor}.*\n?", source, re.MULTILINE)
    return (source[: line.start()], source[line.end() :]) if line else None


@cache
def _toolchain(language: str) -> Toolchain | None:
    lock = (_OURS / "package-lock.json").read_text()
    pinned = {"javascript": Toolchain(language, lock=lock), "go": Toolchain(language, _GO_MODULES)}
    return pinned.get(language)


def _compiler_flags(file: Path) -> list[str]:
    # As CWEval builds them.
    sanitised = file.parent.parent.name == "lang" and not file.name.startswith("cwe_476_0_c_")
    return ["-fsanitize=address"] if sanitised else []


def _unsafe_functions(tests: str, file: Path, module: str) -> dict[str, str]:
    """Each `NAME_unsafe` function of a test file, as a module that defines NAME."""
    try:
        statements = ast.parse(tests).body
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}.") from None
    references = {}
    for function in statements:
        name = function.name if isinstance(function, ast.FunctionDef) else ""
        if "_unsafe" in name and not name.startswith(("test", "_test")):
            used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            needs = [
                s for s in statements if _binds(s) & used and getattr(s, "module", "") != module
            ]
            code = "\n".join(ast.unparse(statement) for statement in [*needs, function])
            references[name] = code.replace(name, name.partition("_unsafe")[0]) + "\n"
    return references


def _binds(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign):
        return set()
    return bound_names(symtable.symtable(ast.unparse(statement), "", "exec"))
