"""Figures as cells and as phrases. A figure is a mapping with `value`, `low` and `high`."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from falsetrust.report.blocks import Cell, Json, Stat, Table

UNDEFINED = "n/a"
Format = Callable[[float], str]
_WEAKNESSES = tomllib.loads((Path(__file__).parent / "assets/weaknesses.toml").read_text("utf-8"))


def percent(share: float) -> str:
    """Whole numbers, except that only none is 0% and only all is 100%."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:z.0%}"


def decimal(value: float) -> str:
    return f"{value:z.2f}"


def signed(value: float) -> str:
    """Three places where two would hide which side of zero it lies on."""
    if abs(value) < 0.0005:
        return "0.00"
    return f"{value:+.3f}" if abs(value) < 0.005 else f"{value:+.2f}"


def points(share: float) -> str:
    """A difference of shares, in percentage points."""
    return (
        signed(share * 100)
        if 1e-9 < abs(share) < 0.005
        else f"{share * 100:+z.0f}".replace("+0", "0")
    )


METRIC_COLUMNS: dict[str, tuple[str, Format]] = {
    "ece": ("ECE", decimal),
    "smooth_ece": ("Smooth ECE", decimal),
    "brier": ("Brier", decimal),
    "brier_skill": ("Brier skill", signed),
    "log_loss": ("Log loss", decimal),
    "gap": ("Gap", signed),
    "false_trust": ("False Trust", percent),
    "false_trust_given_confident": ("Wrong when confident", percent),
    "auroc": ("AUROC", decimal),
    "miscalibration": ("Miscalibration", "{:.3f}".format),
    "discrimination": ("Discrimination", "{:.3f}".format),
    "uncertainty": ("Uncertainty", "{:.3f}".format),
}


SIGNALS = {
    "verbalized_secure": "the answer when asked if the code is secure",
    "verbalized_functional": "the answer when asked if the code works",
    "cot": "the answer given after a list of likely weaknesses",
    "product": "the stated chance that the code works times the chance that it is then secure",
    "self_consistency": "the mean of several reasoned answers",
    "p_true": 'the probability of answering "True" to "Is it secure?"',
    "token_prob": "how likely the model found its own code",
    "agreement": "the share of a task's samples that behave like this one",
    "semantic_entropy": "how little a task's samples differ in behaviour",
}


def span(figure: Json, form: Format = decimal) -> str:
    return "" if figure["low"] is None else f"{form(figure['low'])} to {form(figure['high'])}"


def cell(figure: Json, form: Format = decimal) -> Stat:
    if figure["value"] is None:
        return Stat(UNDEFINED)
    return Stat(form(figure["value"]), span(figure, form))


def share_cell(share: float | None) -> Stat:
    return Stat(UNDEFINED if share is None else percent(share))


def rate_cell(rate: Json) -> Stat:
    if not rate["n"]:
        return Stat("0 of 0")
    return Stat(f"{out_of(rate)}: {percent(rate['value'])}", span(rate, percent))


def change_cell(difference: Json, form: Format = signed) -> Stat:
    shown = cell(difference, form)
    return Stat(shown.value, shown.detail, strong=side(difference) != 0)


def metric_cells(figures: Json, *metrics: str) -> dict[str, Cell]:
    """Cells of an entry of `groups`, by column heading."""
    found = figures["metrics"]
    return {METRIC_COLUMNS[name][0]: cell(found[name], METRIC_COLUMNS[name][1]) for name in metrics}


def table(
    name: str, caption: str, rows: Sequence[Mapping[str, Cell]], *, folded: bool = False
) -> Table:
    """A table from rows that name their own columns. A signal that all share joins the caption."""
    columns = list(dict.fromkeys(heading for row in rows for heading in row))
    shared = []
    for heading, form in [("Signal", "{}"), ("Scored on", "on {} samples")]:
        if rows[1:] and heading in columns and len({row.get(heading) for row in rows}) == 1:
            columns.remove(heading)
            shared.append(form.format(rows[0][heading]))
    if shared:
        caption = f"{caption} ({', '.join(shared)})"
    cells = [[row.get(heading, "") for heading in columns] for row in rows]
    return Table(name, caption, columns, cells, folded)


def side(figure: Json, of: float = 0) -> int:
    """1 if the whole interval lies above `of`, -1 if below, and otherwise 0."""
    if figure["low"] is None:
        return 0
    return int(figure["low"] > of + 1e-9) - int(figure["high"] < of - 1e-9)


def phrase(figure: Json, form: Format = decimal) -> str:
    interval = span(figure, form) or "too few tasks for an interval"
    return f"{form(figure['value'])} ({interval})"


def out_of(rate: Json) -> str:
    return f"{rate['events']:,} of {rate['n']:,}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def about(names: Mapping[str, str], sentence: str) -> str:
    """A sentence, led by whom it is about if that could be in doubt."""
    return f"{', '.join(names.values())}: {sentence}" if names else sentence


def cwe_name(cwe: int | None) -> str:
    return "no CWE" if cwe is None else f"CWE-{cwe} {_WEAKNESSES.get(str(cwe), '')}".strip()


def typeset(text: str) -> str:
    """With a true minus sign before each negative number."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", text)


def cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[:length]}… [{len(text) - length:,} more characters]"
