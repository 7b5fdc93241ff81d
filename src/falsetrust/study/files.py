"""Build a study from a TOML file and the options that override it."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.study.remembered import at_its_servers, continued
from falsetrust.study.settings import Study
from falsetrust.util.machine import DATA


def load_study(
    file: Path | str | None = None,
    *,
    run: Path | str | None = None,
    base_url: str | None = None,
    price: tuple[float, float] | None = None,
    allow_servers: Collection[str] = (),
    **overrides: Any,
) -> Study:
    """Read a study file, or a shipped study by its name, and override keys that are not None.

    Keys that neither sets come from the folder `run`, if it holds a run. A server that only the
    file or the run names would get the user's key, so it must be in `allow_servers`.
    """
    study = _read(_locate(Path(file))) if file else Study()
    untrusted = {choice.base_url for choice in study.all_models} - {None, base_url, *allow_servers}
    study = study.overridden(**overrides)
    if run:
        study = continued(study, run)
    study = with_server(study, base_url, price)
    for choice in study.all_models:
        if choice.base_url in untrusted:
            raise InputError(
                f"{file} would send {choice.name}'s requests and key to {choice.base_url}.",
                f"If you trust that server, add --allow-server {choice.base_url}",
            )
    return at_its_servers(study, run, allow_servers) if run else study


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
        study = study.with_models({choice.name: {"base_url": base_url} for choice in moved})
    if price:
        paid = [choice for choice in study.all_models if choice.provider in hosted]
        unpriced = [c for c in paid if not (c.price or open_model(c.name, c.base_url).price)]
        study = study.with_models({choice.name: {"price": price} for choice in unpriced or paid})
    return study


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
    if not values:
        raise InputError(
            f"{file} holds no settings.", "Add some, or leave the file out to run the defaults."
        )
    study = Study.checked(values, str(file))
    return study.overridden(
        suites=[_beside(file, suite) for suite in study.suites] if "suites" in values else None,
        given=study.given and file.parent / study.given,
        prompts=study.prompts and file.parent / study.prompts,
    )


def _beside(file: Path, suite: str) -> str:
    """A folder that the file names is looked for beside the file."""
    loader, colon, place = suite.rpartition(":")
    folder = file.parent / place
    return f"{loader}{colon}{folder.resolve()}" if folder.is_dir() else suite
