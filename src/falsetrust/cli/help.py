"""How `--help` and the command reference describe a command's parameters."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    """Help in two columns, by group. Typer's own table cuts names short at 80 columns."""

    def get_short_help_str(self, limit: int = 0) -> str:
        return (self.help or "").partition("\n\n")[0]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return usage(self.params)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        parameters: list[Any] = self.get_params(ctx)
        for each in parameters:
            title = each.rich_help_panel or ("Arguments" if is_argument(each) else "Options")
            value = default(each)
            note = " Required." if each.required else f" Default: {value}." if value else ""
            sections.setdefault(title, []).append((spelling(each), meaning(each) + note))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def usage(parameters: list[Any]) -> list[str]:
    words = [
        spelling(each) if each.required else f"[{spelling(each)}]"
        for each in parameters
        if each.required or is_argument(each)
    ]
    return [*words, "[OPTIONS]"]


def is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def spelling(parameter: Any) -> str:
    value: str = parameter.metavar or parameter.opts[0].split("-")[-1].upper()
    if is_argument(parameter):
        return value
    names = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def meaning(parameter: Any) -> str:
    if parameter.max is not None:
        return f"{parameter.help} From {parameter.min} to {parameter.max}."
    if (parameter.min or 0) > 1:
        return f"{parameter.help} At least {parameter.min}."
    return str(parameter.help)


def default(parameter: Any) -> str:
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if isinstance(parameter.default, bool):
        return parameter.opts[0] if parameter.default else ""
    return "" if parameter.default is None else str(parameter.default)
