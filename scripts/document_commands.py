"""Write docs/commands.md from the definitions of the commands. Run: make docs"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from typer.main import get_command

from falsetrust.cli import app
from falsetrust.cli.help import default, meaning, spelling, usage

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
        line = " ".join(["falsetrust", name, *usage(own)])
        parts += [f"## {name}", command.help, f"```\n{line}\n```"]
        parts += [table(own)] if own else []
        parts.append(shared(command.params, groups))
    parts.append("## Shared options")
    for title, options in groups.items():
        parts += [f"### {title}", table(options.values())]
    return "\n\n".join(parts) + "\n"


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
    return "\n".join(["| Option | Meaning | Default |", "|---|---|---|", *map(row, parameters)])


def row(parameter: Any) -> str:
    value = "required" if parameter.required else default(parameter)
    cells = f"`{spelling(parameter)}`", meaning(parameter), value
    # A bar ends a cell even inside backticks.
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    FILE.write_text(page())
