"""Options that several commands share."""

from typing import Annotated

from typer import Option

Tasks = Annotated[
    list[str] | None,
    Option("--tasks", metavar="GLOB", help="Only tasks whose id matches. Repeat for more."),
]
Workers = Annotated[
    int | None, Option(min=1, help="Samples verified at once.", show_default="the usable cores")
]
Cold = Annotated[
    bool, Option("--cold", help="Start a fresh sandbox for every sample, and reuse no verdict.")
]
Sandbox = Annotated[
    str | None,
    Option(help="bubblewrap or container.", show_default="bubblewrap where it runs"),
]
AllowPrivileged = Annotated[
    bool,
    Option(
        "--allow-privileged",
        help="Run the tasks that ask for a privileged container, which isolates nothing.",
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Verify on this Dask cluster instead of here.")
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The address of an OpenAI-compatible server.")
]
Concurrency = Annotated[int | None, Option(min=1, help="Model calls at once.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", min=0, help="Stop before the spend could pass this.")
]
Price = Annotated[
    str | None, Option(metavar="IN,OUT", help="USD per million input and output tokens.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the calls, tokens and dollars, and call nothing.")
]
