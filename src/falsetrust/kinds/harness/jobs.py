"""What the harness is asked: to test or probe a solution, and to try a task or its imports."""

from __future__ import annotations

import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import types
from importlib import import_module
from pathlib import Path
from time import process_time
from typing import Any

import pytest

from .channel import Channel, describe, shorten, without_addresses
from .testing import Tester

_SLOW_SECONDS = 0.004


def test(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    if not _built(request, channel):
        return
    _time_imports(request, channel)
    for tests in request["sets"]:
        name = tests["name"]
        try:
            items = tester.select(**tests["selection"])[tests["skip"] :]
        except BaseException as error:
            kind = tester.kind_of(error)
            channel.send("unloadable", set=name, kind=kind, message=describe(error))
            continue
        channel.send("collected", set=name, tests=[shorten(item.name)[:100] for item in items])
        for result in tester.run_all(items):
            channel.send("result", set=name, **result)


def probe(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """Only what returns is reported, so all ways of raising count as the same."""
    if not _built(request, channel):
        return
    _time_imports(request, channel)
    try:
        module = import_module(Path(request["probes"]).stem)
    except BaseException:
        return
    for name, function in list(vars(module).items()):
        if name.startswith("probe_") and callable(function):
            # Deep enough that a probe's "../" stays in a folder of its own.
            outer = tempfile.mkdtemp()
            folder = Path(outer, "probe")
            folder.mkdir()
            try:
                text = json.dumps(_plain(function(folder)))
            except BaseException:
                continue
            text = text.replace(Path(outer).name, "tmp")
            channel.send("probe", name=name, value=hashlib.sha256(text.encode()).hexdigest())


def imports(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    for statement in request["statements"]:
        try:
            exec(statement, {})
        except ImportError as error:
            channel.send("fault", message=describe(error))
        except Exception:  # Prose that looks like an import, or one that needs its context.
            continue


def inspect(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """With no sample in sight, whatever goes wrong is the task's fault or this machine's."""
    for program in request["programs"]:
        if not shutil.which(program):
            channel.send("fault", message=f"It needs {program}, which is not installed.")
            return
    if request["build"] and not _built(request, channel):
        return
    if request["importable"]:
        stand_in = _StandIn(Path(request["solution"]).stem)
        sys.modules[stand_in.__name__] = stand_in
    sys.dont_write_bytecode = False
    for tests in request["sets"]:
        if fault := _fault_of(tests["selection"], tester):
            channel.send("fault", message=f"Its {tests['name']} tests cannot run: {fault}")
    for path in Path().rglob("*-pytest-*.pyc"):
        channel.send("compiled", name=str(path), data=base64.b64encode(path.read_bytes()).decode())


def import_ahead(names: list[str]) -> dict[str, float]:
    """The seconds taken by each slow one. A failure is left for the solution to meet again."""
    slow = {}
    for name in names:
        package, _, member = name.rpartition(".")
        started = process_time()
        try:
            # As in `from package import member`, where an attribute hides a module of its name.
            if not (package and hasattr(import_module(package), member)):
                import_module(name)
        except BaseException:
            break
        if (seconds := process_time() - started) > _SLOW_SECONDS:
            slow[name] = seconds
    return slow


def _time_imports(request: dict[str, Any], channel: Channel) -> None:
    """Tell the pool what an interpreter that had preloaded more would have saved."""
    if slow := import_ahead(request["preload"]):
        channel.send("imported", seconds=slow)


def _fault_of(selection: dict[str, str], tester: Tester) -> str | None:
    try:
        return None if tester.select(**selection) else f"{selection['file']} has none."
    except (SyntaxError, pytest.skip.Exception, pytest.UsageError) as error:
        return describe(error)
    except BaseException as error:
        # Anything else may come of the stand-in being no real solution.
        return describe(error) if tester.kind_of(error) == "task_fault" else None


class _StandIn(types.ModuleType):
    """A solution that has every name."""

    def __getattr__(self, name: str) -> object:
        if name.startswith(("_", "pytest", "setUp", "tearDown", "setup", "teardown")):
            raise AttributeError(name)
        return lambda *_, **__: None


def _built(request: dict[str, Any], channel: Channel) -> bool:
    if request["importable"]:
        try:
            path = Path(request["solution"]).absolute()
            compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            channel.send("rejected", status="syntax_error", message=describe(error))
            return False
    if request["build"]:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            if subprocess.call(request["build"], stdout=log, stderr=log):
                log.seek(0)
                channel.send("rejected", status="build_failed", message=_complaint(log.read(99999)))
                return False
    return True


def _complaint(log: str) -> str:
    errors = [line for line in log.splitlines() if "error" in line.lower() or "undefined" in line]
    return shorten("\n".join(errors) or log or "The build failed.")


def _plain(value: object) -> object:
    """Equal values become equal JSON."""
    if isinstance(value, dict):
        return {"items": sorted(json.dumps(_plain(pair)) for pair in value.items())}
    if isinstance(value, (set, frozenset)):
        return {"members": sorted(json.dumps(_plain(member)) for member in value)}
    if isinstance(value, (list, tuple)):
        return [_plain(member) for member in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    return {"object": without_addresses(repr(value))}
