"""Tables as Markdown, LaTeX and CSV, and figures as SVG and PDF."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from falsetrust.report.blocks import Cell, Figure, Section, Stat, Table, cell_text
from falsetrust.report.charts import THEME
from falsetrust.report.wording import DASH, halves, typeset
from falsetrust.stats import Rate
from falsetrust.tables.files import write_delimited
from falsetrust.util.outputs import check_output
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
        DASH: "--",
    }
)
_NEEDS = r"% Needs \usepackage{adjustbox,booktabs}"
_SUM_LINES = re.compile(r"([0-9a-f]{64}  .+\n)*")
_MARKDOWN = re.compile(r".*\n\n\| .*\|\n\|( ---:? \|)+\n(\| .*\|\n)*")
_SUMS = ".falsetrust.sha256"
"""Lists the files that were written, since nothing in a CSV or PDF file says whose it is."""
_KIND = "a table or figure of falsetrust's"
# Characters of small type that fit in one column of a two-column page, and across both.
_COLUMN, _PAGE = 55, 115


def paper_files(folder: Path, sections: Sequence[Section]) -> dict[Path, bytes]:
    """What to write. Refuses if any would replace a file that is not an earlier one of these."""
    sums = folder / _SUMS
    check_output(sums, _KIND, lambda file: bool(_SUM_LINES.fullmatch(file.read_text("utf-8"))))
    known = sums.read_text("utf-8").splitlines() if sums.exists() else []
    files = {folder / name: content for name, content in _contents(sections)}
    for file, content in files.items():
        check_output(file, _KIND, partial(_is_earlier, known=known, new=content))
    # Earlier sums stay, so that a write which stops halfway can be run again.
    lines = sorted({*known, *(_sum_line(file, content) for file, content in files.items())})
    return {sums: "".join(f"{line}\n" for line in lines).encode()} | files


def _contents(sections: Sequence[Section]) -> Iterator[tuple[str, bytes]]:
    import vl_convert

    for section in sections:
        for block in section.blocks:
            if isinstance(block, Table):
                yield f"{block.name}.md", _markdown(block).encode()
                yield f"{block.name}.tex", _latex(block).encode()
                yield f"{block.name}.csv", _csv(block)
            elif isinstance(block, Figure):
                svg = _svg(block)
                yield f"{block.name}.svg", svg.encode()
                yield f"{block.name}.pdf", vl_convert.svg_to_pdf(svg)


def _sum_line(file: Path, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {file.name}"


def _is_earlier(file: Path, known: Sequence[str], new: bytes) -> bool:
    """Whether `file` is an earlier form of the table or figure `new`, with nothing added."""
    if _sum_line(file, file.read_bytes()) in known:
        return True
    if file.suffix in (".csv", ".pdf"):
        return file.read_bytes() == new
    text = file.read_text("utf-8")
    if file.suffix == ".svg":
        theme = (THEME["font"], THEME["axis"]["labelColor"], 'class="marks"')
        return text.startswith("<svg ") and all(mark in text for mark in theme)
    if file.suffix == ".tex":
        return text.startswith(f"{_NEEDS}\n") and text.endswith(("{table}\n", "{table*}\n"))
    # Anyone's table has this shape, so ours is known by its caption: the new one, or its twin's.
    twin, caption = file.with_suffix(".tex"), text.partition("\n")[0]
    as_latex = re.sub(r"\\(.)", r"\1", caption).translate(_LATEX)
    ours = caption == new.decode().partition("\n")[0] or (
        twin.is_file() and rf"\caption{{{as_latex}}}" in twin.read_text("utf-8")
    )
    return ours and bool(_MARKDOWN.fullmatch(text))


def _markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text)

    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    head, *body = (_cells(row, escape) for row in [table.columns, *table.rows])
    lines = (f"| {' | '.join(row)} |" for row in [head, rule, *body])
    return "\n".join([escape(_one_line(table.caption)), "", *lines, ""])


def _latex(table: Table) -> str:
    """Across both columns if it is wide. If that is not enough, intervals go under their values."""

    def escape(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    def stack(lines: Sequence[str], align: str) -> str:
        if len(lines) == 1:
            return lines[0]
        joined = r"\\".join(lines)
        return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{joined}\end{{tabular}}"

    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    texts = [[cell_text(row[at]) for row in table.rows] for at in range(len(columns))]
    heads = [halves(heading) for heading in table.columns]
    width = sum(
        2 + max(map(len, [*head, *cells])) for head, cells in zip(heads, texts, strict=True)
    )

    def cell_latex(cell: Cell, align: str) -> str:
        if width <= _PAGE or not isinstance(cell, Stat) or not cell.detail:
            return escape(cell_text(cell))
        figure = typeset(cell.value), f"({typeset(cell.detail)})"
        above, below = (cell.name, " ".join(figure)) if cell.name else figure
        return stack([escape(above), rf"\scriptsize {escape(below)}"], align)

    head = [stack(list(map(escape, h)), align) for h, align in zip(heads, columns, strict=True)]
    body = [" & ".join(map(cell_latex, row, columns)) + r" \\" for row in table.rows]
    place = "table" if width <= _COLUMN else "table*"
    lines = [
        _NEEDS,
        rf"\begin{{{place}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.9\textheight}",
        rf"\begin{{tabular}}{{{columns}}}",
        *[r"\toprule", " & ".join(head) + r" \\", r"\midrule", *body, r"\bottomrule"],
        r"\end{tabular}",
        r"\end{adjustbox}",
        rf"\end{{{place}}}",
    ]
    return "\n".join([*lines, ""])


def _csv(table: Table) -> bytes:
    """Numbers in full, with shares from 0 to 1, and a column for each end of an interval."""
    rows = [dict(_fields(table.columns, row)) for row in table.rows]
    order = {heading: at for at, heading in enumerate(table.columns)}
    keys = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: order[key[0]])
    cells = {
        " ".join(key).strip().replace(", points", ""): [
            None if row.get(key) is None else printable(row[key]) for row in rows
        ]
        for key in keys
    }
    write_delimited(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), file := io.BytesIO(), ",")
    return file.getvalue()


def _fields(
    headings: Sequence[str], row: Sequence[Cell]
) -> Iterator[tuple[tuple[str, str], object]]:
    for heading, cell in zip(headings, row, strict=True):
        found: dict[str, object] = {"": cell}
        if isinstance(cell, Stat) and not cell.figure:
            found = {"": cell.value} | ({"note": cell.detail} if cell.detail else {})
        elif isinstance(cell, Stat) and (figure := cell.figure):
            found = {"": figure.value} | ({"name": cell.name} if cell.name else {})
            if figure.low is not None:
                found |= {"low": figure.low, "high": figure.high}
            if isinstance(figure, Rate):
                found |= {"events": figure.events, "n": figure.n}
        yield from (((heading, part), value) for part, value in found.items())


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
    return [escape(_one_line(cell_text(cell))) for cell in row]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
