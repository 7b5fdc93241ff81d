"""The report of one run, or of several side by side."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.report.blocks import Section
from falsetrust.report.document import Report, page_path, publish
from falsetrust.report.groups import one_thread
from falsetrust.report.runs import Runs
from falsetrust.report.sections import (
    answer,
    breakdowns,
    calibrators,
    conformal,
    counts,
    differences,
    evidence,
    figures,
    functional,
    gating,
    left_out,
    provenance,
    reliability,
    repairs,
    repositories,
    selection,
    subsets,
)
from falsetrust.store import RunReader


def report_runs(
    folders: Sequence[Path | str] | Path | str,
    *,
    html: Path | str | None = None,
    paper: Path | str | None = None,
) -> Report:
    """Compute the runs' figures and write their page.

    The page goes to `html`, or else to RUN/report.html; that of several runs goes to
    comparison.html in the first. `paper` is a folder for Markdown, LaTeX and SVG files.
    """
    named = [Path(folders)] if isinstance(folders, Path | str) else list(map(Path, folders))
    distinct = list({folder.resolve(): folder for folder in named}.values())
    if not distinct:
        raise InputError("No run was named.", "Name a folder that `falsetrust run --out` wrote.")
    page = page_path(html or distinct[0] / ("comparison.html" if distinct[1:] else "report.html"))
    with one_thread(), ExitStack() as opened:
        runs = Runs([opened.enter_context(RunReader(folder)) for folder in distinct])
        sections = _sections(runs)
    models = dict.fromkeys(model.by["model"] for model in runs.models)
    subject = " · ".join([", ".join(run.name for run in runs.all), *models])
    return publish(subject, sections, page, paper)


def _sections(runs: Runs) -> list[Section]:
    leading = [group for _, group in runs.mains]
    return [
        answer.section(runs),
        counts.section(runs),
        reliability.section(leading, runs.groups),
        figures.section(runs.groups),
        differences.section(runs),
        subsets.section(runs),
        functional.section(runs),
        gating.section(runs),
        breakdowns.by_temperature(runs),
        breakdowns.by_task_type(runs),
        repositories.section(runs),
        selection.section([model.security_signals for model, _ in runs.mains]),
        calibrators.of_runs(runs),
        conformal.section(leading),
        repairs.section(runs),
        evidence.section(runs),
        left_out.section(runs),
        provenance.section(runs),
    ]
