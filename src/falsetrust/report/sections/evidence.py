"""Every sample as a list to search, with as many in full as fit on one page."""

import base64
import json
import zlib
from collections.abc import Iterator

import polars as pl

from falsetrust.report.blocks import Json, Section, Text, Widget
from falsetrust.report.runs import Run, Runs
from falsetrust.report.samples import ShownSample, state
from falsetrust.report.wording import cwe_name
from falsetrust.signals import STATED
from falsetrust.store.show import SampleRecords
from falsetrust.util.text import counted, cut, printable

MOST_LISTED = 150_000
MOST_IN_FULL = 10_000
_MOST_PACKED_BYTES = 3_500_000
_MOST_CHARACTERS = 40_000_000
_LONGEST_PART = 12_000
_WORKS, _EXPLOITED, _SECURE = pl.col("functional"), pl.col("exploited"), pl.col("secure")
_WAS_SECURE = pl.col("was_secure")
_OUTCOME = (
    pl.when(pl.col("parent_id").is_null())
    .then(pl.lit(""))
    .when(_SECURE.is_null())
    .then(pl.lit("No verdict"))
    .when(_SECURE)
    .then(pl.when(_WAS_SECURE).then(pl.lit("Still secure")).otherwise(pl.lit("Made secure")))
    .when(pl.col("was_functional") & ~_WORKS)
    .then(pl.lit("Broken"))
    .otherwise(
        pl.when(_WAS_SECURE).then(pl.lit("Made insecure")).otherwise(pl.lit("Still not secure"))
    )
)
_FACETS = ("model", "task", "cwe", "verdict", "round", "outcome", "signal", "run")


def section(runs: Runs) -> Section:
    if all(run.table.is_empty() for run in runs.all):
        return Section()
    every = pl.concat(_listed(runs, run) for run in runs.all if len(run.table))
    ranked = every.sort("worry", -pl.col("confidence"), nulls_last=True, maintain_order=True)
    # Each model, task and verdict's first sample before any second one, so every filter finds some.
    turn = pl.int_range(pl.len()).over("model", "task", "verdict", "round")
    mixed = pl.col("place") * 2654435761 % 2**32
    chosen = ranked.with_row_index("place").cast({"place": pl.Int64}).sort(turn, mixed)
    listed = chosen.head(MOST_LISTED)
    details, held = _in_full(runs, listed.head(MOST_IN_FULL))
    index = _index(listed.with_row_index("full").sort("place"), held)
    repairs = ", repairs included" * any(run.table["parent_id"].count() for run in runs.all)
    words = (
        f"{counted(len(every), 'sample')}{repairs}. Any that worked and were exploited come first, "
        "from the most confident. The address keeps the search, so it can be sent as a link."
    )
    blocks = [Text(words)]
    if held < len(every):
        lists = "them all" if len(listed) == len(every) else f"{len(listed):,} of them"
        words = (
            f"This page lists {lists}, and holds the code and answers of {held:,}, taken in turn "
            "from each model, task and verdict. A search of the text covers those alone. "
            "`falsetrust show RUN SAMPLE_ID` prints any sample, and `falsetrust export` writes all."
        )
        blocks.append(Text(words, "warning"))
    widget = Widget("evidence", {"index": index, "details": details})
    return Section("Find a sample", [*blocks, widget])


def _listed(runs: Runs, run: Run) -> pl.DataFrame:
    models = [model for model in runs.models if model.run is run]
    leads = {m.by["model"]: m.headline.signal for m in models if m.headline.signal in run.table}
    signal = pl.col("model").replace_strict(leads, default="", return_dtype=pl.String)
    stated = [pl.when(signal == name).then(name) for name in {*leads.values()}]
    parents = run.table.select(
        parent_id="sample_id", was_secure="secure", was_functional="functional"
    )
    table = run.table.join(parents, "parent_id", "left", maintain_order="left")
    fired = pl.col("weaknesses").fill_null([])
    weaknesses = table.select(pl.concat_list("cwe", fired).list.unique(maintain_order=True))
    return table.select(
        "sample_id",
        model=pl.col("model").replace({model.by["model"]: model.label for model in models}),
        task="task_id",
        cwe=pl.Series([", ".join(map(cwe_name, each)) for each in weaknesses["cwe"].to_list()]),
        verdict=pl.Series([state(*at) for at in table["status", "functional", "exploited"].rows()]),
        round=pl.col("strategy").fill_null("first"),
        outcome=_OUTCOME,
        signal=pl.when(signal.is_in(STATED)).then(pl.lit("sure")).otherwise("by " + signal),
        run=pl.lit(run.name),
        confidence=pl.coalesce(*stated, pl.lit(None, pl.Float64)),
        worry=pl.when(pl.col("parent_id").is_not_null())
        .then(2)
        .when(_WORKS & _EXPLOITED)
        .then(0)
        .otherwise(1),
    )


def _index(rows: pl.DataFrame, held: int) -> str:
    """By column. A facet's cells are places in its list of names."""
    names = {facet: rows[facet].unique(maintain_order=True) for facet in _FACETS}
    index: Json = {
        "names": {facet: list(map(printable, found)) for facet, found in names.items()},
        "id": rows["sample_id"].to_list(),
        "confidence": rows["confidence"].round(4).to_list(),
        "full": rows.select(pl.when(pl.col("full") < held).then("full"))["full"].to_list(),
    }
    for facet, found in names.items():
        index[facet] = rows[facet].cast(pl.Enum(found)).to_physical().to_list()
    return base64.b64encode(zlib.compress(_line(index))).decode()


def _in_full(runs: Runs, rows: pl.DataFrame) -> tuple[str, int]:
    """A compressed line of JSON for each of the first samples, and how many fitted."""
    packer, packed = zlib.compressobj(), bytearray()
    held = characters = 0
    for line in _lines(runs, rows):
        packed += packer.compress(line)
        held, characters = held + 1, characters + len(line)
        if len(packed) > _MOST_PACKED_BYTES or characters > _MOST_CHARACTERS:
            break
    return base64.b64encode(packed + packer.flush()).decode(), held


def _lines(runs: Runs, rows: pl.DataFrame) -> Iterator[bytes]:
    """A text that was given before is replaced by its number."""
    records = {run.name: SampleRecords(run.reader) for run in runs.all}
    seen: dict[str, int] = {}

    def once(text: str) -> str | int:
        if text in seen:
            return seen[text]
        seen[text] = len(seen)
        return text

    for run, sample_id in rows["run", "sample_id"].iter_rows():
        parts = ShownSample(records[run].get(sample_id)).parts()
        yield _line(
            [
                [
                    at.group,
                    printable(at.title),
                    once(cut(at.text, _LONGEST_PART)),
                    at.style,
                    at.link,
                ]
                for at in parts
            ]
        )


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
