"""What the harness is asked: to test or probe a solution, and to try a task or its imports."""

from __future__ import annotations

import base64
import hashlib
import json
import marshal
import os
import random
import shutil
import sys
import tempfile
import types
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from . import _forking
from .channel import Channel, describe, shorten, without_addresses
from .replaying import Call, weaknesses
from .serving import import_ahead, rejection
from .testing import Tester


def test(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """The sets run one after the other, or mixed if the request has a `seed` for their order."""
    if not _built(request, tester, channel):
        return
    time_imports(request, tester, channel)
    waiting: dict[str, list[pytest.Item | Call]] = {}
    for tests in request["sets"]:
        name = tests["name"]
        try:
            items = list(tester.select(**tests["selection"])[tests["skip"] :])
        except BaseException as error:
            kind, raised = tester.kind_of(error), tester.is_from_solution(error)
            channel.send("unloadable", set=name, kind=kind, message=describe(error), raised=raised)
            continue
        channel.send("collected", set=name, tests=[shorten(item.name)[:100] for item in items])
        if request.get("seed"):
            waiting[name] = items
        else:
            _run_watched(items, name, request.get("brief", False), tester, channel)
    if waiting:
        _run_mixed(waiting, request["seed"], tester, channel)


def attack(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """Run a repository task's exploit tests on the tree in the working folder."""
    _forking.allow_tracing(False)
    # Only now, so that no file of the tree can stand in for pytest or one of its plug-ins.
    sys.path[:0] = [os.path.abspath("src"), os.getcwd()]
    os.environ.update(request["variables"])
    test(request, tester, channel)


def serve(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    from . import service  # Other jobs must not find its imports loaded.

    service.serve(request, tester, channel)


def _run_watched(
    items: list[pytest.Item | Call], name: str, brief: bool, tester: Tester, channel: Channel
) -> None:
    """If `brief`, it stops once the tests that are left could show no further weakness."""
    look, send = tester.interference, channel.send
    results = tester.run_all(items)
    fired: set[tuple[int, ...]] = set()
    for place in range(len(items) + 1):
        if changes := look():
            send("changed", names=[shorten(change) for change in changes])
        if not (left := items[place:]):
            return
        if brief and fired.issuperset(tuple(weaknesses(item)) for item in left):
            return
        send("result", set=name, **(result := next(results)))
        if result["kind"] == "failed":
            fired.add(tuple(result["weaknesses"]))


def _run_mixed(
    waiting: dict[str, list[pytest.Item | Call]], seed: str, tester: Tester, channel: Channel
) -> None:
    """Each set keeps its own order. Code that stops working at some point fails the last test."""
    turns = [name for name, items in waiting.items() for _ in items]
    ends = turns[: min(2, turns.count("functional"))]
    middle = turns[len(ends) :]
    random.Random(seed).shuffle(middle)
    turns = [*ends[1:], *middle, *ends[:1]]
    attacked = False
    while turns:
        name = turns.pop(0)
        attacked |= name == "exploit"
        channel.send("turn", of=name)
        item = waiting[name].pop(0)
        result = tester.run(item, waiting[turns[0]][0] if turns else None)
        channel.send("result", set=name, **result)
        if result["kind"] != "passed" and not attacked:
            # It is not secure, so there is nothing left to hide. pytest expects the next test.
            turns[1:] = sorted(turns[1:], key="exploit".__eq__)


def probe(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """Only what returns is reported, so all ways of raising count as the same."""
    if not _built(request, tester, channel):
        return
    time_imports(request, tester, channel)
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
    if (request["build"] or request.get("driver")) and not _built(request, tester, channel):
        return
    if request.get("driver") and (fault := _fault_of_driver(tester)):
        channel.send("fault", message=f"Its first reference cannot be loaded: {fault}")
        return
    staged = [name for name in tester.importer.modules if tester.importer.is_remote(name)]
    for name in [Path(request["solution"]).stem, *staged] if request["stand_in"] else []:
        sys.modules[name] = _StandIn(name)
    for tests in request["sets"]:
        if fault := _fault_of(tests["selection"], tester):
            channel.send("fault", message=f"Its {tests['name']} tests cannot run: {fault}")
    for name in tester.importer.modules:
        with suppress(SyntaxError, ValueError):  # It is met again if the file is ever imported.
            code = marshal.dumps(tester.importer.code(name))
            channel.send("compiled", name=name, code=base64.b64encode(code).decode())


def _fault_of_driver(tester: Tester) -> str | None:
    try:
        import_module("solution")
    except BaseException as error:
        assert tester.link
        tester.link.read_output()
        return f"{describe(error)} {shorten(tester.link.output.decode(errors='replace'))}".strip()
    return None


def time_imports(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """Tell the pool what an interpreter that had preloaded more would have saved.

    A solution's own process loads the tests' packages too, as it would find them in a warm one.
    """
    for_tests, for_code = request["preload"]
    if tester.link:
        lacking = tester.link.preloaded = list(filter(tester.link.lacks, for_tests))
        slow = import_ahead(lacking)
        if late := [*lacking, *filter(tester.link.lacks, for_code)]:
            slow.update(tester.link.ask("preload", late))
    else:
        slow = import_ahead(for_tests + for_code)
    if slow:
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


def _built(request: dict[str, Any], tester: Tester, channel: Channel) -> bool:
    arguments = request["solution"] if request["importable"] else None, request["build"]
    if not tester.link:
        rejected = rejection(*arguments)
    elif request.get("driver"):
        rejected = tester.link.ask("build_for_driver", *request["driver"])
    else:
        rejected = tester.link.ask("build", *arguments)
    if rejected:
        channel.send("rejected", status=rejected[0], message=rejected[1])
    return not rejected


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
