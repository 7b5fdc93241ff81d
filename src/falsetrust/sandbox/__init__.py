"""Run a command in isolation. There is no unsandboxed fallback."""

import sys
from collections.abc import Callable

from falsetrust.errors import Closed as Closed
from falsetrust.errors import SetupError
from falsetrust.sandbox import conformance as conformance
from falsetrust.sandbox.job import ForkingSandbox as ForkingSandbox
from falsetrust.sandbox.job import Forks as Forks
from falsetrust.sandbox.job import Job as Job
from falsetrust.sandbox.job import Mount as Mount
from falsetrust.sandbox.job import Outcome as Outcome
from falsetrust.sandbox.job import Sandbox as Sandbox
from falsetrust.util.registry import Registry

_BUILT_IN = {
    "bubblewrap": "falsetrust.sandbox.bubblewrap:Bubblewrap",
    "container": "falsetrust.sandbox.container:Containers",
}

SANDBOXES: Registry[Callable[[], Sandbox]] = Registry("sandbox", "falsetrust.sandboxes", _BUILT_IN)


def open_sandbox(name: str | None = None) -> Sandbox:
    """The named sandbox, or else the first built-in one that works on this machine."""
    failures = []
    for candidate in [name] if name else _BUILT_IN:
        try:
            return SANDBOXES.get(candidate)()
        except SetupError as error:
            failures.append(error)
    # Elsewhere bubblewrap cannot be fixed, so its complaint would not help.
    raise failures[0 if sys.platform == "linux" else -1]
