"""The command line: parse arguments, call the library, print.

A command imports the library inside its function, so that `--help` stays quick.
"""

import logging
import pkgutil
import signal
import sys

import typer

from falsetrust.cli.output import err, print_json
from falsetrust.errors import FalsetrustError
from falsetrust.text import printable

COMMANDS = [
    "run",
    "verify",
    "audit",
    "tasks",
    "score",
    "report",
    "export",
    "repair",
    "gate",
    "check",
    "doctor",
]

app = typer.Typer(
    help="When a model says its code is secure, can you believe it?",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can show local variables, and one of those may be an API key.
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command(name)(pkgutil.resolve_name(f"falsetrust.cli.{name}:{name}"))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(printable(record.getMessage()), style="yellow", soft_wrap=True)


def main() -> None:
    library_log = logging.getLogger("falsetrust")
    library_log.handlers, library_log.propagate = [_Notices()], False
    # A scheduler that ends the job stops us the way Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="falsetrust")
    except FalsetrustError as error:
        err.print(printable(error.problem), style="bold red", soft_wrap=True)
        if error.fix:
            err.print(printable(error.fix), soft_wrap=True)
        if "--json" in sys.argv:
            print_json({"error": error.problem, "fix": error.fix})
        sys.exit(error.exit_status)
