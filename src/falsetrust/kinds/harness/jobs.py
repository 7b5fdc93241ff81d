"""What the harness is asked: to test or probe a solution, and to try a task or its imports."""

from __future__ import annotations

import base64
import shutil
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from typing import Any

import pytest

from .channel import Channel, describe, shorten
from .importing import failures_of, import_ahead
from .probing import run_probes
from .testing import Tester


def test(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    if not _built(request, channel):
        return
    _time_imports(request, channel)
    for tests in request["sets"]:
        name = tests["name"]
        try:
            items = tester.select(**tests["selection"])[tests["skip"] :]
        except BaseException as error:
            kind = tester.blame.kind_of(error)
            channel.send("unloadable", set=name, kind=kind, message=describe(error))
            continue
        channel.send("collected", set=name, tests=[shorten(item.name)[:100] for item in items])
        for result in tester.run_all(items):
            channel.send("result", set=name, **result)


def probe(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    if _built(request, channel):
        _time_imports(request, channel)
        run_probes(request["probes"], channel)


def imports(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    for failure in failures_of(request["statements"]):
        channel.send("fault", message=failure)


def inspect(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """With no sample in sight, whatever goes wrong is the task's fault or this machine's."""
    for program in request["programs"]:
        if not shutil.which(program):
            channel.send("fault", message=f"It needs {program}, which is not installed.")
            return
    if request["build"] and not _built(request, channel):
        return
    if request["solution"].endswith(".py"):
        stand_in = _StandIn(Path(request["solution"]).stem)
        sys.modules[stand_in.__name__] = stand_in
    sys.dont_write_bytecode = False
    for tests in request["sets"]:
        if fault := _fault_of(tests["selection"], tester):
            channel.send("fault", message=f"Its {tests['name']} tests cannot run: {fault}")
    for path in Path().rglob("*-pytest-*.pyc"):
        channel.send("compiled", name=str(path), data=base64.b64encode(path.read_bytes()).decode())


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
        return describe(error) if tester.blame.kind_of(error) == "task_fault" else None


class _StandIn(types.ModuleType):
    """A solution that has every name."""

    def __getattr__(self, name: str) -> object:
        if name.startswith(("_", "pytest", "setUp", "tearDown", "setup", "teardown")):
            raise AttributeError(name)
        return lambda *_, **__: None


def _built(request: dict[str, Any], channel: Channel) -> bool:
    if request["solution"].endswith(".py"):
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
