"""Set up a stored gate's questions again, and tell whether its certificate still applies."""

import secrets
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path

from falsetrust import changes
from falsetrust.calls import ModelChoice, open_endpoint
from falsetrust.calls.trust import require_named_model
from falsetrust.errors import InputError
from falsetrust.gate.deciding import COUNTS, stored_units
from falsetrust.gate.file import AnyGate, ChangeGate, Gate
from falsetrust.gate.scoring import (
    ASKING,
    Access,
    Judging,
    Unit,
    UnitScore,
    asks_judge,
    code_only_signals,
    installed_prompts,
    prompts_of,
)
from falsetrust.languages import RISKY_CALLS, Units, language_named
from falsetrust.records import digest
from falsetrust.signals import resolve_signals, spec_of


def judging_with(
    gate: AnyGate, file: Path | None, access: Access, allowed: Collection[str], cache: Path | None
) -> Judging:
    """Code goes only to a model or server that the command names."""
    _require_allowed(gate, allowed)
    signals, for_changes = code_only_signals(gate.questions.signals), isinstance(gate, ChangeGate)
    if not {fit.checked(fit.signal).signal for fit in gate.fits} <= {s.name for s in signals}:
        raise InputError("The gate has a fit of a signal that it does not use.", refit(gate))
    endpoint, replies = None, None
    if asks_judge(gate.questions.signals):
        if access.model is None:
            named = access.base_url, file or "The gate", access.allow_servers
            require_named_model(gate.model, *named, own_code=True)
        variant = gate.variant.model_dump() if gate.variant else {}
        name = access.model or gate.model
        choice = ModelChoice.checked(variant | {"name": name}, "The gate's model")
        endpoint = open_endpoint(choice, access.base_url, access.price, access.limits)
        # A server may change what a name stands for, so replies are kept by version too.
        version = [gate.model_versions, *variant.values()]
        version += [gate.stored_answers] if isinstance(gate, ChangeGate) else []
        replies = cache and cache / digest(endpoint.name, endpoint.model.address, *version)
    own = [signal for signal in signals if signal.needs & ASKING or not for_changes]
    prompts = installed_prompts(for_changes=for_changes)
    return Judging(own, gate.questions, prompts, endpoint, replies, access)


def _require_allowed(gate: AnyGate, allowed: Collection[str]) -> None:
    """A gate may have come with the code, and must not choose what is downloaded or loaded."""
    named = {*allowed, *map(spec_of, resolve_signals(allowed))}
    for spec in (*gate.questions.signals, *(f"{fit.signal}:{fit.argument}" for fit in gate.fits)):
        if spec.partition(":")[2] and spec not in named:
            raise InputError(
                f"The gate asks for the signal {spec}, which you have not named.",
                f"If you trust what it names, add --allow-signal {shlex.quote(spec)}",
            )


def units_of(gate: Gate) -> dict[str, Units]:
    """By language."""
    found = {}
    for name in gate.preparations:
        if (units := language_named(name).units) is None:
            raise InputError(
                f"The gate is for {name}, whose files this falsetrust cannot judge.",
                "Install the plug-in that it was fitted with, or fit the gate again.",
            )
        found[name] = units
    return found


def mismatch_of(gate: AnyGate, judging: Judging) -> str | None:
    """Why the gate's promise cannot hold for any code, and what to do."""
    questions = gate.questions
    if judging.endpoint and (model := judging.endpoint.choice.name) != gate.model:
        return f"The gate was fitted with {gate.model}, not {model}."
    if questions.prompts != prompts_of(code_only_signals(questions.signals), judging.prompts):
        return f"The gate was fitted with other prompts than this falsetrust has. {refit(gate)}"
    if isinstance(gate, ChangeGate):
        is_alike = questions.preparation == changes.VERSION and gate.features in ((), COUNTS)
    else:
        versions = {name: units.version for name, units in units_of(gate).items()}
        is_alike = (gate.preparations, gate.features) == (versions, RISKY_CALLS)
    if not is_alike:
        why = "The gate was fitted by a falsetrust that prepares code or reads answers differently."
        return f"{why} {refit(gate)}"
    if gate.edited:
        return f"The gate was edited after it was fitted. {refit(gate)}"
    if gate.calibrator and gate.calibrator != gate.calibrator.monotone():
        return f"The gate trusts code more for a risky call or a lower confidence. {refit(gate)}"
    return None


def other_version(gate: AnyGate, scores: Iterable[UnitScore]) -> str | None:
    others = {version for score in scores for version in score.versions} - set(gate.model_versions)
    if not others:
        return None
    folder = "RUN/gate-replies" if isinstance(gate, Gate) else "gate-replies beside the table"
    return (
        f"The model's version is {min(others)}, and the gate's is "
        f"{', '.join(gate.model_versions)}. If the model has changed for good, delete {folder}, "
        f"which has the old replies. {refit(gate)}"
    )


def refit(gate: AnyGate) -> str:
    if isinstance(gate, ChangeGate):
        return "Refit it with the `falsetrust gate CHANGES` command that made it."
    options = [f"--risk {gate.risk:g}", f"--delta {gate.delta:g}"]
    options += ["--functional-only"] if gate.functional_only else []
    if gate.questions.signals != ("verbalized_secure",):
        options += [f"--signal {name}" for name in gate.questions.signals]
    return f"Refit it with `falsetrust gate RUN {' '.join(options)} --out GATE.json`."


def fresh_units(judging: Judging) -> list[Unit]:
    """The stored questions, with a seed that no cache has seen. None if no model is asked."""
    limits = judging.access.limits
    if limits.batch or limits.batch_files:
        raise InputError("--recheck asks the model now, and cannot use batches.", "Drop one.")
    return stored_units([100 + secrets.randbelow(2**30)]) if judging.endpoint else []
