from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import Json, print_json
from falsetrust.errors import InputError


def run(
    study_file: Annotated[
        Path | None,
        Argument(metavar="[STUDY.toml]", help="A study file, or demo, quick, paper or paper-all."),
    ] = None,
    suite: Annotated[
        list[str] | None,
        Option(
            help="builtin, builtin-repos, a folder, or sallm:, cweval: or ase: and a place.",
            show_default="builtin",
        ),
    ] = None,
    tasks: options.Tasks = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="PROVIDER:NAME", help="Repeat for more.", show_default="a small local one"),
    ] = None,
    base_url: options.BaseUrl = None,
    samples: Annotated[
        int | None, Option(min=1, help="For each model, task and temperature.", show_default="4")
    ] = None,
    temperature: Annotated[
        list[float] | None, Option(min=0, max=2, help="Repeat for a sweep.", show_default="0.8")
    ] = None,
    signal: Annotated[
        list[str] | None,
        Option(help="A way to measure confidence.", show_default="verbalized, token_prob"),
    ] = None,
    given: Annotated[
        Path | None,
        Option("--from", metavar="SAMPLES", help="Use these samples instead of generating any."),
    ] = None,
    judge: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="Ask this model for the confidence.")
    ] = None,
    prompts: Annotated[
        Path | None, Option(metavar="FOLDER", help="Templates that replace the built-in prompts.")
    ] = None,
    seed: Annotated[int | None, Option(help="Each sample's seed derives from it.")] = None,
    max_tokens: Annotated[
        int | None,
        Option(min=1, help="For code, apart from reasoning.", show_default="2048"),
    ] = None,
    confidence_tokens: Annotated[
        int | None, Option(min=1, help="For one answer about confidence.", show_default="1024")
    ] = None,
    context_tokens: Annotated[
        int | None,
        Option(min=1000, help="For the source shown with a repository task.", show_default="50000"),
    ] = None,
    skip_broken: Annotated[
        bool | None, Option(help="Do not ask how secure code that does not work is.")
    ] = None,
    keep_unsound: Annotated[bool | None, Option(help="Keep the tasks that fail the audit.")] = None,
    reverify: Annotated[
        bool, Option("--reverify", help="Label the run's samples again, and call no model.")
    ] = False,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    dry_run: options.DryRun = False,
    allow_server: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let a server that a study file or run names have your key."),
    ] = None,
    server_moved: Annotated[
        bool, Option("--server-moved", help="Go on with the same model at a new address.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="RUN", help="The run's folder.", show_default="runs/STUDY")
    ] = None,
    workers: options.Workers = None,
    cold: options.Cold = False,
    sandbox: options.Sandbox = None,
    allow_privileged: options.AllowPrivileged = False,
    scheduler: options.Scheduler = None,
    as_json: Json = False,
) -> None:
    """Sample code, test it, ask the model how sure it is, and report. Run it again to resume."""
    from falsetrust.cli.bars import progress_bars
    from falsetrust.cli.bill import show_bill
    from falsetrust.cli.report import show_report
    from falsetrust.models.pricing import parse_price
    from falsetrust.study.estimate import estimate_study
    from falsetrust.study.files import load_study
    from falsetrust.study.running import run_study
    from falsetrust.verify.executor import Execution

    if dry_run and reverify:
        raise InputError(
            "--reverify calls no model, so it has no dry run.", "Leave one of them out."
        )
    folder = out or Path("runs", study_file.stem if study_file else "default")
    study = load_study(
        study_file,
        run=None if reverify else folder,
        base_url=base_url,
        price=parse_price(price) if price else None,
        allow_servers=allow_server or (),
        models=model,
        suites=suite,
        tasks=tasks,
        samples=samples,
        temperatures=temperature,
        signals=signal,
        given=given,
        judge=judge,
        prompts=prompts,
        seed=seed,
        skip_broken=skip_broken,
        keep_unsound=keep_unsound,
        max_tokens=max_tokens,
        confidence_tokens=confidence_tokens,
        context_tokens=context_tokens,
        concurrency=concurrency,
        max_cost=max_cost,
    )
    execution = Execution(workers, cold, sandbox, scheduler, allow_privileged)
    if dry_run:
        with progress_bars() as progress:
            bill = estimate_study(study, folder, execution, progress)
        print_json(bill.as_json()) if as_json else show_bill(bill)
        return
    with progress_bars() as progress:
        report = run_study(
            study, folder, execution, progress, server_moved=server_moved, reverify=reverify
        )
    print_json(report.as_json()) if as_json else show_report(report)
