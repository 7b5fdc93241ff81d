"""Tables as Markdown and LaTeX, and figures as SVG."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from falsetrust.report.blocks import Cell, Figure, Section, Stat, Table
from falsetrust.report.charts import THEME
from falsetrust.report.wording import typeset
from falsetrust.util.text import printable

_LATEX = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # In braces, or after a line break they would be read as its argument.
        **{special: f"{{{special}}}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{GREEK CAPITAL LETTER DELTA}": r"$\Delta$",
        "\N{MINUS SIGN}": "$-$",
    }
)
_NEEDS = r"% Needs \usepackage{adjustbox,booktabs}"
_MARKDOWN = re.compile(r".*\n\n\| .*\|\n\|( ---:? \|)+\n(\| .*\|\n)*")


def paper_files(sections: Sequence[Section]) -> Iterator[tuple[str, str]]:
    """The name and text of each file."""
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Table):
                yield f"{block.name}.md", _markdown(block)
                yield f"{block.name}.tex", _latex(block)
            elif isinstance(block, Figure):
                yield f"{block.name}.svg", _svg(block)


def is_paper_file(file: Path, new: str) -> bool:
    """Whether `file` is an earlier form of the table or figure `new`, with nothing added."""
    text = file.read_text("utf-8")
    if file.suffix == ".svg":
        theme = (THEME["font"], THEME["axis"]["labelColor"], 'class="marks"')
        return text.startswith("<svg ") and all(mark in text for mark in theme)
    if file.suffix == ".tex":
        return text.startswith(f"{_NEEDS}\n") and text.endswith("\\end{table}\n")
    # Anyone's table has this shape, so ours is known by its caption: the new one, or its twin's.
    twin, caption = file.with_suffix(".tex"), text.partition("\n")[0]
    as_latex = re.sub(r"\\(.)", r"\1", caption).translate(_LATEX)
    known = caption == new.partition("\n")[0] or (
        twin.is_file() and rf"\caption{{{as_latex}}}" in twin.read_text("utf-8")
    )
    return known and bool(_MARKDOWN.fullmatch(text))


def _markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text)

    rule = ["---:" if table.is_numeric(index) else "---" for index in range(len(table.columns))]
    head, *body = (_cells(row, escape) for row in [table.columns, *table.rows])
    lines = (f"| {' | '.join(row)} |" for row in [head, rule, *body])
    return "\n".join([escape(_one_line(table.caption)), "", *lines, ""])


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return text.translate(_LATEX)

    columns = "".join("r" if table.is_numeric(i) else "l" for i in range(len(table.columns)))
    head, *body = (" & ".join(_cells(row, escape)) + r" \\" for row in [table.columns, *table.rows])
    lines = [
        _NEEDS,
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(_one_line(table.caption))}}}",
        rf"\label{{tab:{table.name}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{columns}}}",
        *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def _svg(figure: Figure) -> str:
    import vl_convert

    apart = {"color": "independent", "shape": "independent", "strokeDash": "independent"}
    spec = {
        "concat": _legal(figure.panels),
        "columns": 3,
        "spacing": 28,
        "resolve": {"scale": apart},
        "config": THEME,
    }
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _legal(spec: object) -> object:
    """The renderer aborts the process on a character that XML does not allow."""
    if isinstance(spec, str):
        return re.sub("[\ufffe\uffff]", "\N{REPLACEMENT CHARACTER}", printable(spec))
    if isinstance(spec, dict):
        return {key: _legal(value) for key, value in spec.items()}
    return list(map(_legal, spec)) if isinstance(spec, list | tuple) else spec


def _cells(row: Sequence[Cell], escape: Callable[[str], str]) -> list[str]:
    return [escape(_one_line(_as_text(cell))) for cell in row]


def _as_text(cell: Cell) -> str:
    if isinstance(cell, Stat):
        return typeset(f"{cell.value} ({cell.detail})" if cell.detail else cell.value)
    return f"{cell:,}" if isinstance(cell, int) else cell


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
