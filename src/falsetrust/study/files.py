"""Build a study from a TOML file and the options that override it."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.machine import DATA
from falsetrust.models import open_model
from falsetrust.study.settings import CallLimits, ModelChoice, Study


def load_study(
    file: Path | str | None = None,
    *,
    base_url: str | None = None,
    price: tuple[float, float] | None = None,
    allow_servers: Collection[str] = (),
    **overrides: Any,
) -> Study:
    """Read a study file, or a shipped study by its name, and override keys that are not None.

    A server that only the file names would get the user's key, so it must be in `allow_servers`.
    """
    study = _read(_locate(Path(file))) if file else Study()
    untrusted = {choice.base_url for choice in study.all_models} - {None, base_url, *allow_servers}
    study = with_server(override(study, **overrides), base_url, price)
    for choice in study.all_models:
        if choice.base_url in untrusted:
            raise InputError(
                f"{file} would send {choice.name}'s requests and key to {choice.base_url}.",
                f"If you trust that server, add --allow-server {choice.base_url}",
            )
    return study


def override(study: Study, **overrides: Any) -> Study:
    """Replace the keys that are not None. Those of `[limits]` go by their own names."""
    values = study.model_dump()
    for key, value in overrides.items():
        if value is not None:
            (values["limits"] if key in CallLimits.model_fields else values)[key] = value
    return Study.checked(values, "The options")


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
        study = _changed(study, moved, base_url=base_url)
    if price:
        paid = [choice for choice in study.all_models if choice.provider in hosted]
        unpriced = [c for c in paid if not (c.price or open_model(c.name, c.base_url).price)]
        study = _changed(study, unpriced or paid, price=price)
    return study


def _changed(study: Study, chosen: list[ModelChoice], **values: object) -> Study:
    def changed(choice: ModelChoice) -> dict[str, object]:
        return choice.model_dump() | (values if choice in chosen else {})

    judge = study.judge and changed(study.judge)
    repair = study.repair.model_dump() | {
        "model": study.repair.model and changed(study.repair.model)
    }
    return override(study, models=list(map(changed, study.models)), judge=judge, repair=repair)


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


def _read(file: Path) -> Study:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file}: {error}.", "It must be TOML, in UTF-8.") from None
    study = Study.checked(values, str(file))
    return override(
        study,
        suites=[_beside(file, suite) for suite in study.suites],
        given=study.given and file.parent / study.given,
        prompts=study.prompts and file.parent / study.prompts,
    )


def _beside(file: Path, suite: str) -> str:
    """A folder that the file names is looked for beside the file."""
    loader, colon, place = suite.rpartition(":")
    folder = file.parent / place
    return f"{loader}{colon}{folder.resolve()}" if folder.is_dir() else suite
