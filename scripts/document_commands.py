"""Write docs/commands.md from the definitions of the commands. Run: make docs"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from typer.main import get_command

from falsetrust.cli import app

FILE = Path(__file__).parents[1] / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the definitions in src/falsetrust/cli. Edit those. -->

`falsetrust COMMAND --help` prints the same options, and `falsetrust --version` the version.
Results go to standard output, and progress and errors to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done. |
| 1 | The answer is no. Each command that can end so says when. |
| 2 | Bad input or setup. The message says how to fix it. |
| 3 | Stopped with work left. The same command resumes. |"""


def page() -> str:
    commands = get_command(app).commands
    parts = [INTRODUCTION]
    groups: dict[str, dict[str, Any]] = {}
    for command in commands.values():
        for option in filter(lambda each: each.rich_help_panel, command.params):
            groups.setdefault(option.rich_help_panel, {})[option.opts[0]] = option
    for name, command in commands.items():
        own = [each for each in command.params if not each.rich_help_panel]
        parts += [f"## {name}", command.help, f"```\n{usage(name, own)}\n```"]
        parts += [table(own)] if own else []
        parts.append(shared(command.params, groups))
    parts.append("## Shared options")
    for title, options in groups.items():
        parts += [f"### {title}", table(options.values())]
    return "\n\n".join(parts) + "\n"


def usage(name: str, parameters: list[Any]) -> str:
    words = [
        spelling(each) if each.required else f"[{spelling(each)}]"
        for each in parameters
        if each.required or is_argument(each)
    ]
    return " ".join(["falsetrust", name, *words, "[OPTIONS]"])


def shared(parameters: list[Any], groups: dict[str, dict[str, Any]]) -> str:
    taken = {each.opts[0] for each in parameters if each.rich_help_panel}
    links = []
    for title, options in groups.items():
        if taken & set(options):
            lacking = ", ".join(f"`{name}`" for name in options if name not in taken)
            link = f"[{title.lower()}](#{title.lower().replace(' ', '-')})"
            links.append(f"{link} (without {lacking})" if lacking else link)
    return f"Shared options: {', '.join(links)}."


def table(parameters: Iterable[Any]) -> str:
    rows = [f"| `{spelling(each)}` | {meaning(each)} | {default(each)} |" for each in parameters]
    return "\n".join(["| Option | Meaning | Default |", "|---|---|---|", *rows])


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.opts[0].split("-")[-1].upper()
    if is_argument(parameter):
        return value.strip("[]")
    names = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def meaning(parameter: Any) -> str:
    if parameter.max is not None:
        return f"{parameter.help} From {parameter.min} to {parameter.max}."
    if (parameter.min or 0) > 1:
        return f"{parameter.help} At least {parameter.min}."
    return parameter.help


def default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if isinstance(parameter.default, bool):
        return parameter.opts[0] if parameter.default else ""
    return "" if parameter.default is None else str(parameter.default)


if __name__ == "__main__":
    FILE.write_text(page())
