"""The command line: parse arguments, call the library, print.

A command imports the library inside its function, so that `--help` stays quick.
"""

import atexit
import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from falsetrust import __version__
from falsetrust.cli import gate, harden, history, report, run, verify
from falsetrust.cli.help import Command
from falsetrust.cli.options import with_groups
from falsetrust.cli.output import err, outliving_the_terminal, print_json
from falsetrust.errors import FalsetrustError
from falsetrust.util.text import printable

app = typer.Typer(
    help="When a model says its code is secure, can you believe it?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Rich tracebacks can show local variables, and one of those may be an API key.
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"falsetrust {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


for command in (
    *(run.run, verify.verify, verify.audit, harden.harden, verify.tasks),
    *(report.score, report.report, report.show, run.export, run.merge, run.repair, run.fit),
    *(history.history, gate.gate, gate.check, gate.monitor, verify.doctor),
):
    app.command(cls=Command)(with_groups(command))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(printable(record.getMessage()), style="yellow", soft_wrap=True)


def _stop_as_on_ctrl_c() -> None:
    """A scheduler that ends the job, or a terminal that closes, stops us the way Ctrl-C does."""

    def interrupt(*_: object) -> None:
        # A second interrupt gives up the calls in flight, and a hang-up often comes twice.
        for number in set(stopping) - {signal.SIGINT, signal.SIGTERM}:
            signal.signal(number, signal.SIG_IGN)  # Python drops a handler of its own at exit.
        raise KeyboardInterrupt

    # One that is ignored, as SIGHUP is under nohup, stays so.
    stopping = [
        number
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP")  # Windows has no SIGHUP.
        and signal.getsignal(number) is not signal.SIG_IGN
    ]
    for number in stopping:
        signal.signal(number, interrupt)


@outliving_the_terminal()
def main() -> None:
    # Searching imported modules for garbage, as they load and at exit, is a quarter of the time
    # of a short command. Older garbage must not wait longer for that.
    gc.set_threshold(10_000, 2, 2)
    atexit.register(gc.freeze)
    library_log = logging.getLogger("falsetrust")
    library_log.handlers, library_log.propagate = [_Notices()], False
    _stop_as_on_ctrl_c()
    try:
        app(prog_name="falsetrust")
    except FalsetrustError as error:
        err.print(printable(error.problem), style="bold red", soft_wrap=True)
        if error.fix:
            err.print(printable(error.fix), soft_wrap=True)
        if "--json" in sys.argv:
            print_json({"error": error.problem, "fix": error.fix})
        sys.exit(error.exit_status)
