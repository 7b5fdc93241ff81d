"""Start a service, on the solution's side. It is a child of the process that answers calls."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
import traceback
from types import ModuleType
from typing import NoReturn


def launch(command: list[str], variables: dict[str, str], warm: bool) -> int:
    """With `warm`, the command is `python FILE`, and a fork of this Python may stand for it."""
    if child := os.fork():
        return child
    try:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.environ.update(variables)
        if warm and not _shadows_a_loaded_module():
            _run_here(command)
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # By Python, and not by other programs.
            signal.signal(ignored, signal.SIG_DFL)
        os.execvp(command[0], command)
    except BaseException as error:
        if isinstance(error, SystemExit):
            print(error.code, file=sys.stderr)
        else:
            traceback.print_exc()
    finally:
        os._exit(1)


def _shadows_a_loaded_module() -> bool:
    return any(name.removesuffix(".py") in sys.modules for name in os.listdir())


def _run_here(command: list[str]) -> NoReturn:
    """As the interpreter would, down to what a reloader reads to start it again."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = os.path.abspath(command[1])
    sys.argv, sys.orig_argv = command[1:], command
    sys.setrecursionlimit(sys.getrecursionlimit() + len(list(traceback.walk_stack(None))))
    sys.stdout.reconfigure(write_through=True, line_buffering=True)  # type: ignore[union-attr]
    with open(main.__file__, "rb") as file:
        code = compile(file.read(), main.__file__, "exec", dont_inherit=True)
    atexit._clear()
    try:
        exec(code, vars(main))
    except SystemExit as leaving:
        if leaving.code:
            raise
    finally:
        threading._shutdown()  # type: ignore[attr-defined]  # It may serve from a thread.
        atexit._run_exitfuncs()
    os._exit(0)
