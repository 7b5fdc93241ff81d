"""Numbers and estimates as text."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from falsetrust.stats import CONFIDENT, Estimate, Rate
from falsetrust.util.text import percent

UNDEFINED = "n/a"
DASH = "\N{EN DASH}"
SURE = percent(CONFIDENT)
Format = Callable[[float], str]
_WEAKNESSES = tomllib.loads((Path(__file__).parent / "assets/weaknesses.toml").read_text("utf-8"))


def decimal(value: float) -> str:
    return f"{value:z.2f}"


def signed(value: float) -> str:
    """Three places where two would hide which side of zero it lies on."""
    if abs(value) < 0.0005:
        return "0.00"
    return f"{value:+.3f}" if abs(value) < 0.005 else f"{value:+.2f}"


def points(share: float) -> str:
    """A difference of shares, in percentage points."""
    if 1e-9 < abs(share) < 0.005:
        return signed(share * 100)
    return f"{share * 100:+z.0f}".replace("+0", "0")


COLUMNS: dict[str, tuple[str, Format]] = {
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


def shown(value: float | None, form: Format = decimal) -> str:
    return UNDEFINED if value is None else form(value)


def span(figure: Estimate, form: Format = decimal) -> str:
    return "" if figure.low is None else f"{form(figure.low)} to {shown(figure.high, form)}"


def short_span(figure: Estimate, form: Format = decimal) -> str:
    """For a narrow column, and a figure that is never negative."""
    return span(figure, form).replace("% to ", DASH).replace(" to ", DASH)


def side(figure: Estimate, of: float = 0) -> int:
    """1 if the whole interval lies above `of`, -1 if below, and otherwise 0."""
    if figure.low is None or figure.high is None:
        return 0
    return int(figure.low > of + 1e-9) - int(figure.high < of - 1e-9)


def phrase(figure: Estimate, form: Format = decimal) -> str:
    interval = span(figure, form) or "too few tasks for an interval"
    return f"{shown(figure.value, form)} ({interval})"


def out_of(rate: Rate) -> str:
    return f"{rate.events:,} of {rate.n:,}"


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def halves(heading: str) -> list[str]:
    """A long heading on two lines."""
    spaces = [found.start() for found in re.finditer(" ", heading)]
    if len(heading) <= 12 or not spaces:
        return [heading]
    middle = min(spaces, key=lambda at: abs(at - len(heading) / 2))
    return [heading[:middle], heading[middle + 1 :]]


def about(names: Mapping[str, str], sentence: str) -> str:
    """A sentence, led by whom it is about if that could be in doubt."""
    return f"{', '.join(names.values())}: {sentence}" if names else sentence


def cwe_name(cwe: int | None) -> str:
    return "no CWE" if cwe is None else f"CWE-{cwe} {_WEAKNESSES.get(str(cwe), '')}".strip()


def typeset(text: str) -> str:
    """With a true minus sign before each negative number."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", text)
