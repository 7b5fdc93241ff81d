"""A run goes on with the settings that it was given, wherever a command sets no others."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

from falsetrust.calls.trust import is_trusted
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.store import RunReader
from falsetrust.store.reader import FILE_NAME
from falsetrust.study.settings import Study
from falsetrust.suites import load_suite

log = logging.getLogger(__name__)


def stored_facts(folder: Path | str) -> dict[str, Any]:
    """Empty where no run has begun in the folder."""
    file = Path(folder, FILE_NAME)
    if not (file.is_file() and file.stat().st_size):
        return {}
    with RunReader(folder) as run:
        return run.facts().as_json()


def topic(facts: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): facts[key] for key in facts if key.startswith(prefix)}


def continued(study: Study, folder: Path | str) -> Study:
    """`study`, with the run's value for each key that it does not set."""
    if not (settings := stored_facts(folder).get("settings")):
        return study
    stored = Study.checked(settings, f"The settings in {folder}")
    given = study.model_dump(exclude_unset=True)
    # The run holds the text of its prompts, and needs their folder no more.
    kept = stored.model_dump(exclude={"prompts", "limits", *given})
    kept |= stored.limits.model_dump(exclude={*given.get("limits", ())})
    moved = kept.get("tasks") and "suites" in given
    if moved and not {load_suite(spec).source for spec in study.suites} <= {*stored.suites}:
        del kept["tasks"]
    usual = study.model_dump() | study.limits.model_dump()
    if unusual := [key for key, value in kept.items() if value != usual[key]]:
        log.warning("Going on with the settings that %s has for: %s.", folder, ", ".join(unusual))
    for choice in (kept.get("judge"), kept.get("repair", {}).get("model"), *kept.get("models", ())):
        if choice:
            choice.update(base_url=None, price=None)  # `at_its_servers` checks these first.
    return study.overridden(**kept)


def at_its_servers(study: Study, folder: Path | str, allowed: Collection[str] = ()) -> Study:
    """`study`, with the server and price that the run used for each model that names none."""
    facts = stored_facts(folder)
    if "settings" not in facts:
        return study
    stored = Study.checked(facts["settings"], f"The settings in {folder}")
    before = {choice.name: choice for choice in stored.all_models}
    changes: dict[str, dict[str, object]] = {}
    for choice in study.all_models:
        was = before.get(choice.name)
        address = facts.get(f"model/{choice.name}", {}).get("address")
        if choice.base_url or address == open_model(choice.name).address:
            address = None
        if address and address not in allowed and not is_trusted(choice.name, address):
            raise InputError(
                f"{folder} would send {choice.name}'s requests and key to {address}, "
                "which you have not used on this machine.",
                f"If you trust that server, add --allow-server {address}",
            )
        changes[choice.name] = {
            "base_url": choice.base_url or address,
            "price": choice.price or (was and was.price),
        }
    return study.with_models(changes)
