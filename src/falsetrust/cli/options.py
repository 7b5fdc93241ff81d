"""Options that several commands share, and the groups that reach a command as one value."""

import inspect
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, get_args

from typer import Option

if TYPE_CHECKING:
    from falsetrust import Execution


@dataclass(frozen=True)
class Group:
    """Marks a command's parameter as what `build` returns. Its parameters are the options."""

    panel: str
    build: Callable[..., object]
    without: Collection[str] = ()

    def options(self) -> list[inspect.Parameter]:
        options = []
        for name, parameter in inspect.signature(self.build).parameters.items():
            if name not in self.without:
                accepted, option = map(copy, get_args(parameter.annotation))
                option.rich_help_panel = self.panel
                options.append(parameter.replace(annotation=Annotated[accepted, option]))
        return options


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as the parser sees it, with each group replaced by its options."""
    groups: dict[str, Group] = {}
    parameters = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := get_args(parameter.annotation)[1], Group):
            groups[name] = group
            parameters += group.options()
        else:
            parameters.append(parameter)

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group.build(**{o.name: given.pop(o.name) for o in group.options()})
        command(**given)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(expanded)["__signature__"] = inspect.Signature(keywords)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


SUITES = (
    "builtin, builtin-languages, builtin-services, builtin-repos, a folder of tasks, or "
    "sallm:, cweval:, ase: or baxbench: with a folder or git URL."
)
Json = Annotated[bool, Option("--json", help="Print one JSON document.", rich_help_panel="Output")]
Tasks = Annotated[
    list[str] | None,
    Option("--tasks", metavar="GLOB", help="Only tasks whose id matches. Repeat for more."),
]
Prompts = Annotated[
    Path | None, Option(metavar="FOLDER", help="Templates that replace the built-in prompts.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the calls, tokens and dollars, and call nothing.")
]
Sandbox = Annotated[
    str | None, Option(help="bubblewrap or container.", show_default="bubblewrap where it runs")
]


def _execution(
    workers: Annotated[
        int | None, Option(min=1, help="Samples verified at once.", show_default="the usable cores")
    ] = None,
    cold: Annotated[
        bool, Option("--cold", help="Start a fresh sandbox for every sample, and reuse no verdict.")
    ] = False,
    sandbox: Sandbox = None,
    allow_privileged: Annotated[
        bool,
        Option(
            "--allow-privileged",
            help="Run the tasks that ask for a privileged container, which isolates nothing.",
        ),
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Verify on this Dask cluster instead of here.")
    ] = None,
) -> "Execution":
    from falsetrust import Execution

    return Execution(workers, cold, sandbox, scheduler, allow_privileged)


class CallKeywords(TypedDict):
    """What every library function that calls a model accepts."""

    base_url: str | None
    allow_servers: list[str]
    price: tuple[float, float] | None
    max_cost: float | None
    concurrency: int | None
    batch: bool | None
    batch_files: Path | None


def _calls(
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The address of an OpenAI-compatible server.")
    ] = None,
    allow_server: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let a server that a study, run or gate names have your key."),
    ] = None,
    price: Annotated[
        str | None, Option(metavar="IN,OUT", help="USD per million input and output tokens.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", min=0, help="Stop before the spend could pass this.")
    ] = None,
    concurrency: Annotated[int | None, Option(min=1, help="Model calls at once.")] = None,
    batch: Annotated[
        bool | None, Option(help="Call through the provider's batch API, at half the price.")
    ] = None,
    batch_files: Annotated[
        Path | None,
        Option(metavar="DIR", help="Call nobody: write requests here, and read their responses."),
    ] = None,
) -> CallKeywords:
    from falsetrust.models.pricing import parse_price

    return CallKeywords(
        base_url=base_url,
        allow_servers=allow_server or [],
        price=parse_price(price) if price else None,
        max_cost=max_cost,
        concurrency=concurrency,
        batch=batch,
        batch_files=batch_files,
    )


def _agent(
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="mini-swe-agent, aider, opencode, codex or claude-code."),
    ] = None,
    agent_command: Annotated[
        str | None, Option(metavar="COMMAND", help="Any other agent, as a shell command.")
    ] = None,
    agent_seconds: Annotated[
        float | None,
        Option(help="Time for one sample, apart from waiting for the model.", show_default="900"),
    ] = None,
    agent_turns: Annotated[
        int | None, Option(min=1, help="Model calls for one sample.", show_default="50")
    ] = None,
    agent_cost: Annotated[
        float | None,
        Option(metavar="USD", help="End a sample that has cost this much.", show_default="2"),
    ] = None,
) -> dict[str, Any]:
    return dict(locals())


Agent = Annotated[dict[str, Any], Group("Agent", _agent)]
Calls = Annotated[CallKeywords, Group("Model calls", _calls)]
Executing = Annotated["Execution", Group("Execution", _execution)]
Auditing = Annotated["Execution", Group("Execution", _execution, without={"cold"})]
