"""What a gate takes from its run where the user does not say: the model, and how to ask it."""

from collections.abc import Sequence

from falsetrust.check.gate_file import Questions
from falsetrust.check.judge import code_only_signals, prompts_of
from falsetrust.check.muting import PREPARATION
from falsetrust.check.servers import check_model_of_run, open_judge, server_for_run
from falsetrust.errors import InputError
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, sample_table
from falsetrust.study.endpoints import Endpoint
from falsetrust.study.settings import CallLimits, spelling


def judge_of_run(run: RunReader) -> str | None:
    """None where each model was asked about its own samples."""
    judge = run.facts().get("judge")
    return spelling(judge) if judge else None


def judge_for(run: RunReader, model: str | None) -> str:
    if chosen := model or judge_of_run(run):
        return spelling(chosen)
    authors = sorted(set(sample_table(run)["model"]))
    if not authors:
        raise InputError(f"{run.folder} has no samples yet.", "Finish it with `falsetrust run`.")
    if len(authors) > 1:
        raise InputError(
            f"{run.folder} has several models: {', '.join(authors)}.", "Choose one with --model."
        )
    return str(authors[0])


def endpoint_for(
    run: RunReader,
    judge: str,
    base_url: str | None,
    price: tuple[float, float] | None,
    limits: CallLimits,
    *,
    named: bool,
) -> Endpoint:
    if not named:
        check_model_of_run(judge, base_url, run.folder)
    recorded = run.facts("model/").get(judge, {}).get("address")
    base_url = base_url or server_for_run(judge, recorded, run.folder)
    settings = run.facts().get("settings", {})
    for choice in (*settings.get("models", ()), settings.get("judge")):
        if isinstance(choice, dict) and choice["name"] == judge:
            price = price or choice["price"]
    return open_judge(judge, base_url, price, limits)


def questions_for(
    run: RunReader, endpoint: Endpoint, names: Sequence[str], max_tokens: int | None
) -> Questions:
    asked = ["verbalized_secure"]
    if endpoint.model.abilities.logprobs and _has_p_true(run):
        asked.append("p_true")
    signals = code_only_signals(names or asked)
    for signal in signals:
        if "judge_logprobs" in signal.needs and not endpoint.model.abilities.logprobs:
            raise InputError(
                f"{endpoint.name} gives no log-probabilities, which {signal.name} needs.",
                "Choose another --signal.",
            )
    of_run = run.facts().get("settings", {}).get("limits", {}).get("confidence_tokens")
    limit = max_tokens or of_run or CallLimits().confidence_tokens
    return Questions(
        signals=tuple(signal.name for signal in signals),
        temperature=0,
        max_tokens=CallLimits.checked({"confidence_tokens": limit}).confidence_tokens,
        preparation=PREPARATION,
        prompts=prompts_of(signals),
    )


def _has_p_true(run: RunReader) -> bool:
    """A model that turns out to give no log-probabilities leaves only missing readings."""
    return "p_true" in measured_signals(run) and sample_table(run)["p_true"].count() > 0
