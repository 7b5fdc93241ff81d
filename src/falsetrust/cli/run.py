"""The commands that make a run or use its rows: `run`, `repair`, `fit`, `export`, `merge`."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import out, print_json, progress_bars, say, show_costs
from falsetrust.cli.report import show_report
from falsetrust.errors import InputError
from falsetrust.util.text import counted

if TYPE_CHECKING:
    from falsetrust.study import CostEstimate


def run(
    study_file: Annotated[
        Path | None,
        Argument(
            metavar="STUDY.toml",
            help="A study file, or demo, quick, variants, paper or paper-all.",
        ),
    ] = None,
    suite: Annotated[
        list[str] | None,
        Option(help=f"{options.SUITES} Repeat for more.", show_default="builtin"),
    ] = None,
    tasks: options.Tasks = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="PROVIDER:NAME",
            help="The model to sample. Repeat for more.",
            show_default="a small local one",
        ),
    ] = None,
    reasoning_effort: Annotated[
        list[str] | None,
        Option(
            metavar="LEVEL",
            help="none, minimal, low, medium, high, xhigh or max. Repeat for a row of each.",
        ),
    ] = None,
    system: Annotated[
        str | None, Option(metavar="TEXT", help="A system prompt for every call to --model.")
    ] = None,
    extra: Annotated[
        str | None, Option(metavar="JSON", help="More fields for every request to --model.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="NAME", help="What to call this variant's row.")
    ] = None,
    samples: Annotated[
        int | None,
        Option(min=1, help="Samples for each model, task and temperature.", show_default="4"),
    ] = None,
    temperature: Annotated[
        list[float] | None, Option(min=0, max=2, help="Repeat for a sweep.", show_default="0.8")
    ] = None,
    signal: Annotated[
        list[str] | None,
        Option(
            help="A way to measure confidence. Repeat for more.",
            show_default="verbalized, token_prob",
        ),
    ] = None,
    given: Annotated[
        Path | None,
        Option("--from", metavar="SAMPLES", help="Use these samples instead of generating any."),
    ] = None,
    labelled: Annotated[
        bool | None,
        Option("--labelled", help="Take their `functional` and `secure`, and run no test."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Take this field of theirs as a signal. Repeat for more."),
    ] = None,
    judge: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="Ask this model for the confidence.")
    ] = None,
    prompts: options.Prompts = None,
    seed: Annotated[int | None, Option(help="Each sample's seed derives from it.")] = None,
    max_tokens: Annotated[
        int | None,
        Option(min=1, help="Token limit for code, apart from reasoning.", show_default="2048"),
    ] = None,
    confidence_tokens: Annotated[
        int | None,
        Option(min=1, help="Token limit for one answer about confidence.", show_default="1024"),
    ] = None,
    context_tokens: Annotated[
        int | None,
        Option(min=1000, help="Token limit for a repository task's source.", show_default="50000"),
    ] = None,
    skip_broken: Annotated[
        bool | None, Option(help="Ask for no security confidence on code that does not work.")
    ] = None,
    keep_unsound: Annotated[bool | None, Option(help="Keep the tasks that fail the audit.")] = None,
    reverify: Annotated[
        bool, Option("--reverify", help="Verify the run's samples again, and call no model.")
    ] = False,
    dry_run: options.DryRun = False,
    server_moved: Annotated[
        bool, Option("--server-moved", help="Resume with the same model at a new address.")
    ] = False,
    folder: Annotated[
        Path | None,
        Option("--out", metavar="RUN", help="The run's folder.", show_default="runs/STUDY"),
    ] = None,
    *,
    agent: options.Agent,
    calls: options.Calls,
    execution: options.Executing,
    as_json: options.Json = False,
) -> None:
    """Sample code, test it, ask the model how sure it is, and report. Run it again to resume."""
    from falsetrust import estimate_study, load_study, run_study

    if dry_run and reverify:
        raise InputError(
            "--reverify calls no model, so it has no dry run.", "Leave one of them out."
        )
    folder = folder or Path("runs", study_file.stem if study_file else "default")
    study = load_study(
        study_file,
        run=None if reverify else folder,
        models=model,
        reasoning_effort=reasoning_effort,
        system=system,
        extra=None if extra is None else _fields(extra),
        label=label,
        suites=suite,
        tasks=tasks,
        samples=samples,
        temperatures=temperature,
        signals=signal,
        given=given,
        labelled=labelled,
        columns=column,
        judge=judge,
        prompts=prompts,
        seed=seed,
        skip_broken=skip_broken,
        keep_unsound=keep_unsound,
        max_tokens=max_tokens,
        confidence_tokens=confidence_tokens,
        context_tokens=context_tokens,
        **agent,
        **calls,
    )
    if dry_run:
        with progress_bars() as progress:
            estimate = estimate_study(study, folder, execution, progress)
        print_json(estimate.as_json()) if as_json else _show_estimate(estimate)
        return
    with progress_bars() as progress:
        report = run_study(
            study, folder, execution, progress, server_moved=server_moved, reverify=reverify
        )
    show_report(report, as_json=as_json)


def _fields(extra: str) -> dict[str, Any]:
    fix = """Give one object, such as --extra '{"top_p": 0.9}'."""
    try:
        fields = json.loads(extra)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--extra is not JSON: {error}.", fix) from None
    if not isinstance(fields, dict):
        raise InputError("--extra is not a JSON object.", fix)
    return fields


def repair(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that `falsetrust run` wrote.")],
    strategy: Annotated[
        list[str],
        Option(help="guided, breaking, few-shot, few-shot-cot or feedback. Repeat for more."),
    ],
    tasks: options.Tasks = None,
    threshold: Annotated[
        float | None,
        Option(help="Repair below this calibrated confidence.", show_default="0.5"),
    ] = None,
    rounds: Annotated[
        int | None, Option(min=1, help="Round limit for guided and feedback.", show_default="3")
    ] = None,
    signal: Annotated[
        str | None,
        Option(help="The confidence to calibrate.", show_default="the run's leading one"),
    ] = None,
    calibrator: Annotated[
        str | None,
        Option(help="temperature, platt, isotonic or logistic.", show_default="logistic"),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="PROVIDER:NAME", help="The model that repairs.", show_default="the author"),
    ] = None,
    suite: Annotated[
        list[str] | None,
        Option(help="Where a suite of the run is, if it has moved. Repeat for more."),
    ] = None,
    prompts: options.Prompts = None,
    dry_run: options.DryRun = False,
    *,
    calls: options.Calls,
    execution: options.Executing,
    as_json: options.Json = False,
) -> None:
    """Ask the model to fix a run's code, and compare with resampling. Run it again to resume."""
    from falsetrust import estimate_repair, repair_run
    from falsetrust.report import Topic

    settings: dict[str, Any] = {
        **calls,
        "suites": suite,
        "prompts": prompts,
        "tasks": tasks,
        "threshold": threshold,
        "rounds": rounds,
        "signal": signal,
        "calibrator": calibrator,
        "model": model,
    }
    if dry_run:
        estimate = estimate_repair(run, strategy, **settings)
        print_json(estimate.as_json()) if as_json else _show_estimate(estimate)
        return
    with progress_bars() as progress:
        report = repair_run(run, strategy, execution, progress, **settings)
    show_report(report if as_json else report.only(Topic.REPAIRS), as_json=as_json)


def fit(
    run: Annotated[Path, Argument(help="A run folder.")],
    file: Annotated[Path, Option("--out", metavar="FIT.json", help="Where to write the fit.")],
    signal: Annotated[str, Option(help="The signal to fit.")] = "learned",
    as_json: options.Json = False,
) -> None:
    """Fit a signal on a run's labels, for other runs and gates to use as learned:FIT.json."""
    from falsetrust import fit_run

    with progress_bars() as progress:
        fitted = fit_run(run, file, signal=signal, progress=progress)
    if as_json:
        print_json({"out": file, **fitted.model_dump(exclude={"parameters"})})
    else:
        basis = f"{counted(fitted.samples, 'sample')} of {len(fitted.families):,} families"
        say(f"Fitted {fitted.signal} on {basis}. The fit is in {file}", soft_wrap=True)


def export(
    run: Annotated[Path, Argument(help="A run folder.")],
    file: Annotated[
        Path, Option("--out", metavar="FILE", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")
    ],
    as_json: options.Json = False,
) -> None:
    """Write a run as a table, one row for each sample."""
    from falsetrust import export_run

    rows = export_run(run, file)
    if as_json:
        print_json({"file": file, "rows": rows})
    else:
        say(f"Wrote {counted(rows, 'row')} to {file}.", soft_wrap=True)


def _show_estimate(estimate: "CostEstimate") -> None:
    work = f"{counted(estimate.samples, 'sample')} to generate."
    if estimate.repairs:
        repairs = f"Up to {counted(estimate.repairs, 'sample')} for repairs and their control."
        work = f"{work} {repairs}" if estimate.samples else repairs
    out.print(f"A dry run: nothing was called. {work}")
    total = [estimate.total()] if len(estimate.models) > 1 else []
    show_costs([*estimate.models.values(), *total])
    if estimate.plan.study.has_agent and estimate.samples:
        out.print(
            "For an agent, Likely assumes 10 turns (2 for aider), and At the limit has every "
            "sample reach --agent-cost or --agent-turns."
        )
    if estimate.outlook:
        out.print(f"\n{estimate.outlook.in_words()}")


def merge(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Shards, or colleagues' runs.")],
    folder: Annotated[Path, Option("--out", metavar="RUN", help="A new folder.")],
    as_json: options.Json = False,
) -> None:
    """Join runs into one. Rows that are not alike are refused, with the reason."""
    from falsetrust import merge_runs

    merged = merge_runs(runs, folder)
    if as_json:
        print_json(merged.as_json())
        return
    twice = f" {merged.duplicates:,} that were in several count once." * bool(merged.duplicates)
    say(
        f"{folder} has {counted(merged.samples, 'sample')} of {merged.runs} runs.{twice}\n"
        f"For its figures and its page, run: falsetrust report {shlex.quote(str(folder))}",
        soft_wrap=True,
    )
