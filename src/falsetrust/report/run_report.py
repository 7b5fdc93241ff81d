"""The report of one run, or of several side by side."""

import json
import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.records import digest
from falsetrust.report.blocks import FEW, Bars, Section, Table, Text, Topic, under
from falsetrust.report.document import Report, page_path, publish
from falsetrust.report.groups import as_json, flat
from falsetrust.report.ranking import model_pairs, rank_models
from falsetrust.report.runs import Runs
from falsetrust.report.sections import (
    answer,
    breakdowns,
    calibration,
    calibrators,
    differences,
    evidence,
    outcomes,
    paper_pairing,
    provenance,
    repairs,
    repositories,
    selection,
    signals,
)
from falsetrust.stats.bootstrap import one_thread
from falsetrust.store import RunReader
from falsetrust.util.results import Results
from falsetrust.util.text import counted


def report_runs(
    folders: Sequence[Path | str] | Path | str,
    *,
    html: Path | str | None = None,
    paper: Path | str | None = None,
) -> Report:
    """Compute the runs' figures and write their page.

    The page goes to `html`, or else to RUN/report.html; that of several runs goes to
    comparison.html in the first. `paper` is a folder for tables and figures.
    A read-only run gets no page unless `html` names a place.
    """
    named = [Path(folders)] if isinstance(folders, Path | str) else list(map(Path, folders))
    distinct = list({folder.resolve(): folder for folder in named}.values())
    if not distinct:
        raise InputError("No run was named.", "Name a folder that `falsetrust run --out` wrote.")
    with one_thread(), ExitStack() as opened:
        readers = [opened.enter_context(RunReader(folder)) for folder in distinct]
        page = page_path(html) if html else _own_page(distinct)
        runs = Runs(readers)
        _protect_figures(runs, page, paper)
        sections = _sections(runs)
    models = dict.fromkeys(model.by["model"] for model in runs.models)
    named_models = list(models) if len(models) <= FEW else [counted(len(models), "model")]
    subject = " · ".join([", ".join(run.name for run in runs.all), *named_models])
    return publish(subject, sections, page, paper)


@dataclass(frozen=True)
class _Summary:
    """What of a section is still needed once its page is written."""

    title: str
    figures: str
    """As JSON."""
    terminal: list[Text | Table | Bars]
    topic: Topic


_WRITTEN = Results("reports", tuple[str, str, list[_Summary]])


def current_report(folder: Path | str) -> Report:
    """As `report_runs`, which is spared where neither the run nor its page has changed."""
    page, place = Path(folder, "report.html"), str(Path(folder).resolve())
    with RunReader(folder) as run:
        content = run.content_digest()
    if written := _WRITTEN.recall(place, content):
        subject, page_digest, parts = written
        with suppress(OSError):
            if digest(page.read_bytes()) == page_digest:
                sections = [
                    Section(s.title, (), json.loads(s.figures), s.terminal, s.topic) for s in parts
                ]
                return Report(subject, sections, page)
    report = report_runs(folder)
    if report.html:
        parts = list(map(_summary, report.sections))
        _WRITTEN.keep(place, content, (report.subject, digest(report.html.read_bytes()), parts))
    return report


def _summary(section: Section) -> _Summary:
    shown = [block for block in section.terminal if isinstance(block, Text | Table | Bars)]
    return _Summary(section.title, json.dumps(as_json(flat(section.figures))), shown, section.topic)


def _own_page(folders: Sequence[Path]) -> Path | None:
    if os.access(folders[0], os.W_OK):
        return page_path(folders[0] / ("comparison.html" if folders[1:] else "report.html"))
    logging.getLogger(__name__).warning(
        "%s is read-only, so no page is written. --html FILE writes it elsewhere.", folders[0]
    )
    return None


def _protect_figures(runs: Runs, page: Path | None, paper: Path | str | None) -> None:
    """An earlier report may be all that is left of a run that has lost its samples."""
    empty = next((run.reader.folder for run in runs.all if run.table.is_empty()), None)
    if not empty:
        return
    fix = "If the run had samples, restore its run.sqlite from a backup."
    if paper:
        raise InputError(f"{empty} holds no samples, so there is nothing for --paper.", fix)
    earlier = page.read_bytes() if page and page.exists() else b""
    if earlier and f"{answer.NO_SAMPLES}</p>".encode() not in earlier:
        raise InputError(f"{empty} holds no samples, so {page} was left as it is.", fix)


def _sections(runs: Runs) -> list[Section]:
    leading = [group for _, group in runs.mains]
    pairs = model_pairs(runs)
    standings = rank_models(runs, pairs)
    return [
        answer.section(runs, standings),
        differences.of_variants(runs),
        *under(
            Topic.MODELS,
            provenance.counts(runs),
            outcomes.at_k(runs),
            differences.between_models(pairs),
            breakdowns.by_kind(runs),
            breakdowns.by_subset(runs),
            breakdowns.by_temperature(runs),
        ),
        *under(
            Topic.CONFIDENCE,
            signals.section(runs),
            calibration.diagrams(leading, runs.groups),
            calibration.metrics(runs.groups),
            differences.between_signals(runs, pairs),
            differences.security_and_functional(runs),
            calibrators.section_of_runs(runs),
        ),
        *under(
            Topic.WEAKNESSES,
            outcomes.by_weakness(runs),
            breakdowns.by_task_type(runs),
            repositories.section(runs),
        ),
        *under(
            Topic.THRESHOLDS,
            selection.abstention([model.security_signals for model, _ in runs.mains]),
            selection.conformal(leading),
        ),
        *under(Topic.REPAIRS, repairs.section(runs)),
        *under(Topic.SAMPLES, evidence.section(runs)),
        *under(
            Topic.METHOD,
            provenance.left_out(runs),
            provenance.making(runs),
            paper_pairing.section(runs),
        ),
    ]
