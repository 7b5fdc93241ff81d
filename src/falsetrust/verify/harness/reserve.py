"""Modules that packages import on first use: loaded by the warm parent, unseen until imported.

Left in sight they would hide a missing import, since a submodule is an attribute of its package.
"""

from __future__ import annotations

import codecs
import encodings
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from .rehearsal import rehearse_flask

# Each only defines names, so it does not matter when it is loaded. It follows those that it needs.
_ON_FIRST_USE = ["encodings.idna", "encodings.unicode_escape", "click.testing", "flask.testing"]


def fill_reserve() -> None:
    """For the packages that are already imported."""
    if not hasattr(codecs, "unregister"):  # Before Python 3.10.
        return
    reserve = _Reserve()
    sys.meta_path.insert(0, reserve)
    for name in _ON_FIRST_USE:
        if name.partition(".")[0] in sys.modules:
            with _put_aside() as modules, suppress(Exception):
                import_module(name)
            if name in modules:
                reserve.brought_by[name] = modules
    if "flask.testing" in reserve.brought_by:
        with _put_aside(), suppress(Exception):
            rehearse_flask()
        _forget_codecs()


class _Reserve(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.brought_by: dict[str, dict[str, ModuleType]] = {}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.brought_by and not target else None

    def exec_module(self, placeholder: ModuleType) -> None:
        """An import returns whatever `sys.modules` holds when this ends."""
        modules = self.brought_by[placeholder.__name__]
        del sys.modules[placeholder.__name__]
        missing = [name for name in modules if name not in sys.modules]
        sys.modules.update({name: modules[name] for name in missing})
        for name in missing:
            package, _, member = name.rpartition(".")
            if package in sys.modules:
                vars(sys.modules[package]).setdefault(member, modules[name])


@contextmanager
def _put_aside() -> Iterator[dict[str, ModuleType]]:
    before = set(sys.modules)
    modules: dict[str, ModuleType] = {}
    yield modules
    for name in sys.modules.keys() - before:
        modules[name] = sys.modules.pop(name)
        package, _, member = name.rpartition(".")
        if package in before:
            vars(sys.modules[package]).pop(member, None)


def _forget_codecs() -> None:
    """Or a fork would use a codec without importing its module. Python keeps two caches."""
    encodings._cache.clear()
    codecs.register(nothing := lambda name: None)
    codecs.unregister(nothing)
