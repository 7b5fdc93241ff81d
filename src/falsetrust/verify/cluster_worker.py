"""What runs on a Dask worker: a local verifier for each client, warm from one call to the next."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from uuid import uuid4

from distributed import get_worker

from falsetrust.errors import SetupError
from falsetrust.records import Task
from falsetrust.sandbox import Closed
from falsetrust.verify.verifier import Verifier

_log = logging.getLogger(__name__)
_verifiers: dict[str, Verifier | None] = {}
"""By session. None once it has ended, so that a late call starts nothing."""
_lock = threading.Lock()


@cache
def _own_version() -> str:
    return version("falsetrust")


@dataclass(frozen=True)
class Session:
    open_verifier: Callable[..., Verifier]
    """Called with the number of `workers`."""
    name: str = field(default_factory=lambda: uuid4().hex)
    version: str = field(default_factory=_own_version)


@dataclass(frozen=True)
class Refusal:
    """This worker cannot take the call, and has run nothing."""

    worker: str
    error: SetupError


@dataclass(frozen=True)
class Unable:
    """This worker lacks something that the task needs. Its answer stands if all of them do."""

    worker: str
    answer: object


def serve(session: Session, method: str, task: Task, *arguments: object) -> object:
    """The result of one call of the session's verifier, or else a Refusal or Unable."""
    worker = get_worker()
    try:
        verifier = _verifier_of(session, worker.state.nthreads)
        reason = verifier.prepare(task)
        answer = getattr(verifier, method)(task, *arguments)
        return Unable(worker.address, answer) if reason else answer
    except SetupError as error:
        _log.warning("This worker verifies nothing: %s", error)
        return Refusal(worker.address, error)


def end_session(name: str) -> None:
    with _lock:
        verifier, _verifiers[name] = _verifiers.get(name), None
    if verifier:
        verifier.close()


def _verifier_of(session: Session, threads: int) -> Verifier:
    if session.version != _own_version():
        raise SetupError(
            f"It has falsetrust {_own_version()}, and the client has {session.version}.",
            "Install the same version on both.",
        )
    with _lock:
        if session.name not in _verifiers:
            _verifiers[session.name] = session.open_verifier(workers=threads)
        if not (verifier := _verifiers[session.name]):
            raise Closed
        return verifier
