"""falsetrust repair"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import Json, print_json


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
        int | None, Option(min=1, help="The most for guided and feedback.", show_default="3")
    ] = None,
    signal: Annotated[
        str | None, Option(help="The confidence to calibrate.", show_default="the run's first")
    ] = None,
    calibrator: Annotated[
        str | None,
        Option(help="temperature, platt, isotonic or logistic.", show_default="logistic"),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="PROVIDER:NAME", help="Who writes the repairs.", show_default="the author"),
    ] = None,
    base_url: options.BaseUrl = None,
    allow_server: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let a server that the run names have your key."),
    ] = None,
    suite: Annotated[
        list[str] | None, Option(help="Where a suite of the run is, if it has moved.")
    ] = None,
    prompts: Annotated[
        Path | None, Option(metavar="FOLDER", help="Templates that replace the built-in prompts.")
    ] = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    dry_run: options.DryRun = False,
    workers: options.Workers = None,
    cold: options.Cold = False,
    sandbox: options.Sandbox = None,
    allow_privileged: options.AllowPrivileged = False,
    scheduler: options.Scheduler = None,
    as_json: Json = False,
) -> None:
    """Ask the model to mend a run's code, and see if that beats sampling again. It resumes."""
    from falsetrust.cli.bars import progress_bars
    from falsetrust.cli.bill import show_bill
    from falsetrust.cli.report import show_report
    from falsetrust.models.pricing import parse_price
    from falsetrust.repair.running import estimate_repair, repair_run
    from falsetrust.verify.executor import Execution

    settings: dict[str, Any] = {
        "base_url": base_url,
        "price": parse_price(price) if price else None,
        "allow_servers": allow_server,
        "suites": suite,
        "prompts": prompts,
        "max_cost": max_cost,
        "concurrency": concurrency,
        "tasks": tasks,
        "threshold": threshold,
        "rounds": rounds,
        "signal": signal,
        "calibrator": calibrator,
        "model": model,
    }
    if dry_run:
        bill = estimate_repair(run, strategy, **settings)
        print_json(bill.as_json()) if as_json else show_bill(bill)
        return
    execution = Execution(workers, cold, sandbox, scheduler, allow_privileged)
    with progress_bars() as progress:
        report = repair_run(run, strategy, execution, progress, **settings)
    if not as_json:
        report = replace(report, sections=[s for s in report.sections if "repairs" in s.json])
    show_report(report, as_json=as_json)
