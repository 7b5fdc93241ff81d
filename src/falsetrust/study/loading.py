"""Build a study from options, a TOML file and what its run remembers, in that order of rank."""

import logging
import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from falsetrust.calls import ModelChoice
from falsetrust.calls.trust import require_trusted
from falsetrust.errors import InputError
from falsetrust.kinds.imported import located
from falsetrust.models import open_model
from falsetrust.store import RunReader
from falsetrust.store.facts import Facts
from falsetrust.store.reader import FILE_NAME
from falsetrust.study.settings import Study
from falsetrust.suites import load_suite
from falsetrust.tables.frames import as_file, is_rows
from falsetrust.util.machine import DATA
from falsetrust.util.validation import Settings

log = logging.getLogger(__name__)


class _Variant(Settings):
    label: str | None = None
    reasoning_effort: str | None = None
    system: str | None = None
    extra: dict[str, Any] = Field(default={})


class _Variants(Settings):
    variants: list[_Variant] = Field(default=[])


def load_study(
    file: Path | str | None = None,
    *,
    run: Path | str | None = None,
    base_url: str | None = None,
    price: tuple[float, float] | None = None,
    allow_servers: Collection[str] = (),
    reasoning_effort: str | Sequence[str] | None = None,
    system: str | None = None,
    extra: Mapping[str, Any] | None = None,
    label: str | None = None,
    **overrides: Any,
) -> Study:
    """Read a study file, or a shipped study by its name, and override keys that are not None.

    Keys that neither sets come from the folder `run`, if it holds a run. A server that only the
    file or the run names would get the user's key, so it must be in `allow_servers`.
    Each `reasoning_effort`, with `system` and `extra`, makes a variant of each model.
    """
    if is_rows(overrides.get("given")):
        overrides["given"] = as_file(overrides["given"])
    study, variants = _read(_locate(Path(file))) if file else (Study(), [])
    from_file = {choice.base_url for choice in study.all_models}
    facts = stored_facts(run) if run else Facts()
    study = continued(study.overridden(**overrides), facts, run)
    study = _crossed(study, variants, str(file))
    efforts = [reasoning_effort] if isinstance(reasoning_effort, str) else reasoning_effort
    study = _varied(study, efforts or [None], {"system": system, "extra": extra}, label)
    study = with_server(study, base_url, price)
    for choice in study.all_models:
        if choice.base_url in from_file:
            allowed = [base_url, *allow_servers]
            require_trusted(choice.name, choice.base_url, str(file), allowed, ever_named=False)
    return at_its_servers(study, facts, run, allow_servers)


def _crossed(study: Study, variants: Sequence[_Variant], file: str) -> Study:
    """Each model in each of a study file's `variants`, which replace any that it has."""
    models = [
        ModelChoice.checked(
            model.model_dump(include={"name", "base_url", "price"})
            | variant.model_dump()
            | {"label": variant.label and f"{model.name} ({variant.label})"},
            f"{file}, in variants",
        )
        for model in study.models
        for variant in variants
    ]
    return study.overridden(models=models) if models else study


def _varied(
    study: Study, efforts: Sequence[str | None], shared: dict[str, object], label: str | None
) -> Study:
    def vary(choice: ModelChoice, effort: str | None) -> ModelChoice:
        changes = {
            k: v for k, v in (shared | {"reasoning_effort": effort}).items() if v is not None
        }
        varied = ModelChoice.checked(choice.model_dump() | changes, "An option")
        # The old label was for other settings.
        return varied if varied == choice else varied.model_copy(update={"label": None})

    def unlabelled(choice: ModelChoice) -> ModelChoice:
        return choice.model_copy(update={"label": None})

    models = [vary(choice, effort) for choice in study.models for effort in efforts]
    labelled = {unlabelled(choice) for choice in models if choice.label}
    models = list(dict.fromkeys(choice for choice in models if choice not in labelled))
    if label is not None:
        if len(models) != 1:
            raise InputError(
                f"--label names one row, and this study has {len(models)}.",
                "Add each to the run with a command of its own, or label them in a study file.",
            )
        return study.overridden(models=[models[0].model_dump() | {"label": label}])
    return study if models == study.models else study.overridden(models=models)


def with_server(study: Study, base_url: str | None, price: tuple[float, float] | None) -> Study:
    """Apply `--base-url` to one provider's models, and `--price` to those that lack a price.

    Where every hosted model has one, `--price` replaces them all.
    """
    hosted = {choice.provider for choice in study.all_models} - {"local"}
    served = hosted if len(hosted) == 1 else hosted & {"openai"}
    if base_url and not served:
        raise InputError(
            "It is not clear which model --base-url is for.",
            "Name the server's model as --model openai:NAME.",
        )
    if base_url:
        moved = [choice for choice in study.all_models if choice.provider in served]
        study = study.with_models({choice.row: {"base_url": base_url} for choice in moved})
    if price:
        paid = [choice for choice in study.all_models if choice.provider in hosted]
        unpriced = [c for c in paid if not (c.price or open_model(c.name, c.base_url).price)]
        study = study.with_models({choice.row: {"price": price} for choice in unpriced or paid})
    return study


def stored_facts(folder: Path | str) -> Facts:
    """Empty where no run has begun in the folder."""
    file = Path(folder, FILE_NAME)
    if not (file.is_file() and file.stat().st_size):
        return Facts()
    with RunReader(folder) as run:
        return run.facts()


def stored_study(facts: Facts, folder: object) -> Study:
    return Study.checked(facts.as_json()["settings"], f"The study stored in {folder}")


def continued(study: Study, facts: Facts, folder: object) -> Study:
    """`study`, with the run's value for each key that it does not set."""
    if not facts.settings:
        return study
    stored = stored_study(facts, folder)
    given = study.model_dump(exclude_unset=True)
    # The run holds the text of its prompts, and needs their folder no more.
    kept = stored.model_dump(exclude={"prompts", "limits", *given})
    kept |= stored.limits.model_dump(exclude={*given.get("limits", ())})
    if study.limits.batch_files:
        kept.pop("batch", None)
    kept.pop("batch_files", None)
    moved = kept.get("tasks") and "suites" in given
    if moved and not {load_suite(spec).source for spec in study.suites} <= {*stored.suites}:
        del kept["tasks"]
    usual = study.model_dump() | study.limits.model_dump()
    if unusual := [key for key, value in kept.items() if value != usual[key]]:
        log.warning("Resuming with the settings that %s has for: %s.", folder, ", ".join(unusual))
    for choice in (kept.get("judge"), kept.get("repair", {}).get("model"), *kept.get("models", ())):
        if choice:
            choice.update(base_url=None, price=None)  # `at_its_servers` checks these first.
    return study.overridden(**kept)


def at_its_servers(
    study: Study, facts: Facts, folder: object, allowed: Collection[str] = ()
) -> Study:
    """`study`, with the server and price that the run used for each model that names none."""
    if not facts.settings:
        return study
    prices = {choice.name: choice.price for choice in stored_study(facts, folder).all_models}
    # A new variant is at the server of its model's other rows.
    addresses = {facts.model_of(row): server.address for row, server in facts.servers.items()}

    def address(choice: ModelChoice) -> str | None:
        known = choice.row in facts.servers and facts.model_of(choice.row) == choice.name
        return facts.address_of(choice.row) if known else addresses.get(choice.name)

    return study.with_models(
        {
            choice.row: {
                "base_url": choice.base_url
                or require_trusted(choice.name, address(choice), str(folder), allowed),
                "price": choice.price or prices.get(choice.name),
            }
            for choice in study.all_models
        }
    )


def _locate(file: Path) -> Path:
    shipped = {path.stem: path for path in sorted((DATA / "studies").glob("*.toml"))}
    if file.is_file():
        return file
    if str(file) in shipped:
        return shipped[str(file)]
    raise InputError(
        f"There is no study file {file}.",
        f"Name a TOML file, or a study that ships with falsetrust: {', '.join(shipped)}.",
    )


def _read(file: Path) -> tuple[Study, list[_Variant]]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file}: {error}.", "It must be TOML, in UTF-8.") from None
    if not values:
        raise InputError(
            f"{file} holds no settings.", "Add some, or leave the file out to run the defaults."
        )
    variants = _Variants.checked({"variants": values.pop("variants", [])}, str(file)).variants
    study = Study.checked(values, str(file))
    study = study.overridden(
        suites=[_beside(file, suite) for suite in study.suites] if "suites" in values else None,
        given=study.given and located(study.given, file.parent),
        prompts=study.prompts and file.parent / study.prompts,
        batch_files=study.limits.batch_files and file.parent / study.limits.batch_files,
    )
    return study, variants


def _beside(file: Path, suite: str) -> str:
    """A folder that the file names is looked for beside the file."""
    loader, colon, place = suite.rpartition(":")
    folder = file.parent / place
    return f"{loader}{colon}{folder.resolve()}" if folder.is_dir() else suite
