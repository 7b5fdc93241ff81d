"""Errors meant for users' eyes: each says what is wrong, where, and how to fix it."""


class FalsetrustError(Exception):
    """A problem and its fix. The command line prints both and exits with `exit_status`."""

    exit_status = 2

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}".strip()


class InputError(FalsetrustError, ValueError):
    """Bad usage or a bad file."""


class SetupError(FalsetrustError):
    """This machine lacks something: a sandbox, an interpreter, a package, an extra."""


class Stopped(FalsetrustError):
    """The work ended early with nothing lost, and the same command resumes it."""

    exit_status = 3


class Closed(Stopped):
    """A sandbox was closed, or a program interrupted, before its work had a result."""

    def __init__(self, problem: str = "Verification was stopped.", fix: str = "") -> None:
        super().__init__(problem, fix)


class Deferred(Stopped):
    """A call has joined a batch. The work that needs it is done again when the batch is back."""


class CallFailed(FalsetrustError):
    """One model call failed for a reason of its own, such as a prompt that is too long.

    Other calls can go on. What this one was for stays missing, and is counted.
    """

    exit_status = 3
