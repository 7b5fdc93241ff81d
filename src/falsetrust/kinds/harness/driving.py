"""On the solution's side: build a solution in another language, and pass calls on to its driver.

The driver is a child of this process, and this process ends whenever it does, in the same way.
So the tests see one solution, as they do in Python.

A message is its size and a value. A value is a tag, a count, and that many bytes or values:

    n t f    None, True, False         s b      text, bytes
    i d x    int, float, Decimal       l u m    list, tuple, a mapping's keys and values in turn
    h        the number of something that the driver holds: 0 is the solution, 1 the stage

A request is [action, handle, argument], and its reply begins with how it went.
"""

from __future__ import annotations

import ctypes
import io
import os
import re
import shutil
import signal
import struct
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

from . import memory
from .channel import complaint, shorten
from .remote import SANITIZER_STATUS, CannotCross, Panic, Thrown

_BUILT = Path("/tmp/.build")
_COMPILED = "/toolchain/compiled"
_HEAD = struct.Struct(">cI")
_ADDR_NO_RANDOMIZE = 0x40000
# A report ends the process, and no handler of the solution's comes first.
_ON_REPORT = f"exitcode={SANITIZER_STATUS}:halt_on_error=1:abort_on_error=0:symbolize=0"
_SANITIZER_VARIABLES = {
    "UBSAN_OPTIONS": _ON_REPORT,
    "ASAN_OPTIONS": f"{_ON_REPORT}:detect_leaks=0:allow_user_segv_handler=0:print_legend=0"
    ":detect_stack_use_after_return=1:allocator_may_return_null=1:max_allocation_size_mb=256"
    ":quarantine_size_mb=32:max_malloc_fill_size=1048576:handle_sigill=1",
}
_UNSANITIZED = re.compile(r"no[_-](?:sanitize|address_safety)\w*|\b__(?:asan|ubsan|sanitizer)_\w+")
_COMMENTS = r"(?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*"
_JAVA_TEXT = re.compile(
    r'(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\n])*\''
)
_JAVA_TYPE = re.compile(
    r"[{}]|(\bpublic\s+)?(?:(?:final|abstract|sealed|non-sealed|strictfp)\s+)*"
    r"(?<![.\w])(?:class|@?interface|enum|record)\s+(\w+)"
)


class _Rejected(Exception):
    """Its arguments are the status and the reason."""


def build(language: str, prompt: str, memory_mb: int) -> tuple[str, str] | None:
    """The status and the reason, if the solution does not build."""
    _BUILT.mkdir()
    try:
        command = _BUILDERS[language](prompt, memory_mb)
        (_BUILT / "command").write_text("\n".join(command))
        if command[0] == "node":
            _driver().ask("check", 0, None)
    except _Rejected as rejected:
        return rejected.args[0], rejected.args[1]
    except Thrown as error:
        return "syntax_error", shorten(str(error))
    return None


def _run(*command: str, status: str = "build_failed", folder: Path = _BUILT) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    if done.returncode:
        raise _Rejected(status, complaint(done.stderr + done.stdout))
    return done.stdout


def _source(name: str) -> str:
    file = Path(name)
    return file.read_text("utf-8-sig", "surrogateescape") if file.exists() else ""


def _put(name: str, text: str) -> None:
    (_BUILT / name).parent.mkdir(exist_ok=True)
    (_BUILT / name).write_text(text, "utf-8", "surrogateescape")


def _javascript(prompt: str, memory_mb: int, source: str = "solution.js") -> list[str]:
    options = [
        *os.environ["NODE_SNAPSHOT"].split(),
        "--experimental-vm-modules",
        "--no-warnings",
        f"--max-old-space-size={memory_mb // 2}",
    ]
    return ["node", *options, "/toolchain/drivers/driver.js", os.path.abspath(source)]


def _typescript(prompt: str, memory_mb: int) -> list[str]:
    """To CommonJS, as tsc does by default, unless it has what only a module can."""
    _put("solution.ts", _source("solution.ts"))
    command = ["esbuild", "solution.ts", "--outfile=solution.js", "--target=node22"]
    command += ["--platform=node", "--log-level=error", "--tree-shaking=false"]
    try:
        _run(*command, "--format=cjs", "--log-override:empty-import-meta=error")
    except _Rejected:
        _run(*command, status="syntax_error")
    return _javascript(prompt, memory_mb, str(_BUILT / "solution.js"))


def _go(prompt: str, memory_mb: int) -> list[str]:
    """In a package other than main, where a `main` of its own is just a function."""
    tables, solution = [], _source("solution.go")
    for name, code, declared in (
        ("solution", solution, prompt),
        ("stage", _source("stage.go"), ""),
    ):
        body = re.sub(rf"\A({_COMMENTS})package\s+\w+", r"\1", code)
        _put(f"solution/{name}.go", f"package solution; {body}")
        found = set(re.findall(r"(?m)^func +(\w+)\(", declared or code)) - {"main", "init", "_"}
        entries = [f'"{one}": {one}' for one in sorted(found) if re.search(rf"\b{one}\b", code)]
        tables.append(f"{{{', '.join(entries)}}}")
    tables_of = f"[2]map[string]interface{{}}{{{', '.join(tables)}}}"
    _put("solution/tables.go", f"package solution\nvar DriverTables = {tables_of}\n")
    _put(
        "main.go",
        'package main\nimport ("falsetrust/driver"; "program/solution")\n'
        "func main() { driver.Serve(solution.DriverTables[0], solution.DriverTables[1]) }\n",
    )
    # The prompt's imports are not the solution's choice, to have or to lack.
    heading = re.findall(r"(?ms)^import\s*(?:\(.*?\)|[^\n]*)", prompt)
    given = re.findall(r'"([\w./-]+)"', "".join(heading))
    _run("go-build", "driver", *["--tidy", *given] * bool(given))
    return [str(_BUILT / "driver")]


def _java_types(code: str) -> list[re.Match[str]]:
    """Those at the top level."""
    blanked, depth, found = _JAVA_TEXT.sub(lambda text: " " * len(text[0]), code), 0, []
    for match in _JAVA_TYPE.finditer(blanked):
        depth += (match[0] == "{") - (match[0] == "}")
        found += [match] if match[2] and not depth else []
    return found


def _java(prompt: str, memory_mb: int) -> list[str]:
    """Whatever its package, and the name of its class, it is compiled as the prompt's class."""
    code = re.sub(rf"\A({_COMMENTS})package\s+[\w.\s]+;", r"\1", _source("solution.java"))
    asked = [match[2] for match in _java_types(prompt)] or ["Solution"]
    types = _java_types(code)
    others = [match for match in types if match[2] not in asked]
    if others and all(match[2] != asked[-1] for match in types):
        own = next((match[2] for match in others if match[1]), others[-1][2])
        pattern = re.compile(rf"{_JAVA_TEXT.pattern}|\b({own})\b")
        code = pattern.sub(lambda found: asked[-1] if found[1] else found[0], code)
    types = _java_types(code)
    for match in types:  # A file may have only one public class.
        if match[1] and match[2] != asked[-1]:
            code = code[: match.start(1)] + " " * len(match[1]) + code[match.end(1) :]
    sources = {f"{asked[-1]}.java": code, "Stage.java": _source("stage.java")}
    for name, text in sources.items():
        _put(name, text)
    machine, compiler = os.environ["JVM"].split(), os.environ["JAVAC"].split()
    trained = f"-XX:AOTCache={_COMPILED}/java-driver/javac.aot"
    _run("java", trained, *machine, *compiler, "-nowarn", "-d", ".", *sources)
    names = sorted({asked[-1], *(match[2] for match in types)}, key=asked[-1].__ne__)
    machine += [
        f"-XX:AOTCache={_COMPILED}/java-classes/it.aot",
        "-Xms16m",
        f"-Xmx{memory_mb // 2}m",
    ]
    path = f"{_COMPILED}/java-driver/driver.jar:{_BUILT}"
    return ["java", *machine, "-cp", path, "falsetrust.Driver", ",".join(names)]


def _c(prompt: str, memory_mb: int) -> list[str]:
    _put("declared.c", declared := f"{_source('stage.c')}\n{prompt}")
    _put("solution.c", _source("solution.c"))
    _put("stage.c", _source("stage.c"))
    own = '#define main ft_main\n#include "solution.c"\n#undef main\n#include "stage.c"\n'
    _put("unit.c", own + memory.callers(memory.signatures(declared)))
    compiler = ["gcc", "-std=gnu17", *os.environ["SANITIZERS"].split()]
    # After the preprocessor, so that no macro can spell it.
    _run(*compiler, f"-iquote{os.getcwd()}", "-E", "unit.c", "-o", "unit.i")
    unit = _source(str(_BUILT / "unit.i"))
    if found := ("san" in unit or "safety" in unit) and _UNSANITIZED.search(unit):
        raise _Rejected("tampered", f"It uses {found[0]}, which would hide faults from the tests.")
    _run(*compiler, "-Werror=implicit-function-declaration", "-pipe", "-c", "unit.i")
    symbols = _run("readelf", "--symbols", "--wide", "unit.o").splitlines()
    if found := _UNSANITIZED.search("\n".join(line for line in symbols if " UND " not in line)):
        raise _Rejected("tampered", f"It defines {found[0]}, which is the sanitizers' own.")
    if shutil.which("ld.gold"):  # It reads the sanitizers' libraries in a third of the time.
        compiler.append("-fuse-ld=gold")
    _run(*compiler, os.environ["C_DRIVER"], "unit.o", "-lm", "-o", "driver")
    return [str(_BUILT / "driver")]


_BUILDERS: dict[str, Callable[[str, int], list[str]]] = {
    builder.__name__[1:]: builder for builder in (_c, _go, _java, _javascript, _typescript)
}


def names(language: str, module: str) -> Callable[[str], object]:
    """Load the solution or the stage. Returns the `__getattr__` of its Python module."""
    driver, number = _driver(), int(module == "stage")
    if language == "c":
        declared = memory.signatures(_source(str(_BUILT / "declared.c")))
        return memory.Memory(driver.exchange, declared).function
    driver.ask("load", number, None)
    return partial(getattr, _Held(number))


class _Held:
    """A function or an object of the driver's."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __getattr__(self, name: str) -> object:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        return _driver().ask("get", self._number, name)

    def __call__(self, *arguments: object, **named: object) -> object:
        if named:
            raise CannotCross("Arguments go to another language by position only.")
        return _driver().ask("call", self._number, arguments)


class _Driver:
    def __init__(self) -> None:
        command = (_BUILT / "command").read_text().split("\n")
        self._text = ("utf-16-le", "surrogatepass")
        if command[0].startswith("/"):
            self._text = ("utf-8", "surrogateescape")
            # Older sanitizers fail by chance where a kernel has much randomness in addresses.
            ctypes.CDLL(None).personality(_ADDR_NO_RANDOMIZE)
        (reading, sending), (receiving, writing) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [*command, str(reading), str(writing)],
            pass_fds=(reading, writing),
            env={**os.environ, **_SANITIZER_VARIABLES},
        )
        os.close(reading)
        os.close(writing)
        self._sending, self._receiving = os.fdopen(sending, "wb"), os.fdopen(receiving, "rb")

    def exchange(self, request: bytes, size: struct.Struct) -> bytes:
        """The reply begins with its `size`."""
        with suppress(BrokenPipeError, struct.error):
            self._sending.write(request)
            self._sending.flush()
            (length,) = size.unpack(self._receiving.read(size.size))
            if length < 2**31 and len(reply := self._receiving.read(length)) == length:
                return reply
        return self._end()

    def ask(self, *request: object) -> Any:
        body = self._pack(request)
        reply = self.exchange(_SIZE.pack(len(body)) + body, _SIZE)
        try:
            how, *parts = self._unpack(io.BytesIO(reply))
        except (struct.error, ValueError, LookupError):
            self._end()
        if how == "ok":
            return parts[0]
        if how == "missing":
            raise AttributeError(f"The solution has no {request[2]}.")
        if how == "unfit":
            raise CannotCross(*parts)
        raise (Panic if how == "panic" else Thrown)(*parts)

    def _end(self) -> NoReturn:
        with suppress(subprocess.TimeoutExpired):
            if (status := self._process.wait(5)) >= 0:
                os._exit(status)
            if -status != signal.SIGKILL:
                signal.signal(-status, signal.SIG_DFL)
            os.kill(os.getpid(), -status)
        os._exit(1)

    def _pack(self, value: Any) -> bytes:
        if isinstance(value, Mapping):
            parts = [part for pair in value.items() for part in pair]
            return _HEAD.pack(b"m", len(parts)) + b"".join(map(self._pack, parts))
        if isinstance(value, (list, tuple, set, frozenset)):
            return _HEAD.pack(b"l", len(value)) + b"".join(map(self._pack, value))
        if value is None or isinstance(value, bool):
            tag, body = {None: b"n", True: b"t", False: b"f"}[value], b""
        elif isinstance(value, (str, os.PathLike, Decimal)):
            tag, body = b"s", str(value).encode(*self._text)
        elif isinstance(value, (bytes, bytearray)):
            tag, body = b"b", bytes(value)
        elif isinstance(value, int):
            tag, body = b"i", b"%d" % value
        elif isinstance(value, float):
            tag, body = b"d", repr(value).replace("inf", "Infinity").replace("nan", "NaN").encode()
        elif isinstance(value, _Held):
            tag, body = b"h", b"%d" % value._number
        else:
            raise CannotCross(f"A {type(value).__name__} cannot go to another language.")
        return _HEAD.pack(tag, len(body)) + body

    def _unpack(self, stream: io.BytesIO) -> Any:
        tag, count = _HEAD.unpack(stream.read(_HEAD.size))
        if tag not in b"lum":
            body = stream.read(count)
            return body.decode(*self._text) if tag == b"s" else _LEAVES[tag](body)
        parts = [self._unpack(stream) for _ in range(count)]
        if tag == b"m":
            return {parts[place]: parts[place + 1] for place in range(0, count, 2)}
        return parts if tag == b"l" else tuple(parts)


_SIZE = struct.Struct(">I")
_LEAVES: dict[bytes, Callable[[bytes], object]] = {
    b"n": lambda _: None,
    b"t": lambda _: True,
    b"f": lambda _: False,
    b"i": int,
    b"d": float,
    b"x": lambda digits: Decimal(digits.decode()),
    b"b": bytes,
    b"h": lambda number: _Held(int(number)),
}
_driver = cache(_Driver)
