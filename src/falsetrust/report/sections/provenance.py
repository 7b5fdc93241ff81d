"""How each run was made."""

import json

from falsetrust.report.blocks import Block, Cell, Json, Section, Stat, Text
from falsetrust.report.runs import Run, Runs
from falsetrust.report.sections.breakdowns import temperature_name
from falsetrust.report.wording import cut, table
from falsetrust.store.table import verifiers

_FACT_LENGTH = 8000


def section(runs: Runs) -> Section:
    blocks: list[Block] = []
    entries = []
    for number, run in enumerate(runs.all, 1):
        spend = run.reader.spend()
        makers = verifiers(run.reader)
        entries.append(
            {"run": run.name, "facts": run.facts.as_json(), "spend": spend, "verifiers": makers}
        )
        if runs.by(run):
            blocks.append(Text(run.name, "heading"))
        blocks.append(table(f"run-{number}", "The study", _overview(run)))
        calls: list[dict[str, Cell]] = [
            {
                "Model": used["model"],
                "Version": used["model_version"] or "not reported",
                "Calls": used["calls"],
                "Tokens in": used["input_tokens"] or Stat("not reported"),
                "Tokens out": used["output_tokens"] or Stat("not reported"),
                "Cost": Stat("no price" if used["cost"] is None else f"${used['cost']:,.4f}"),
            }
            for used in spend
        ]
        if calls:
            blocks.append(table(f"run-{number}-calls", "Model calls", calls))
        if made := list(map(_verifier_row, makers)):
            blocks.append(table(f"run-{number}-verifiers", "What made the verdicts", made))
        if facts := [{"Name": key, "Value": _shown(value)} for key, value in run.facts.items()]:
            caption = "Settings, prompts, environments and package versions"
            blocks.append(table(f"run-{number}-facts", caption, facts, folded=True))
    return Section("How the run was made", blocks, {"runs": entries})


def _overview(run: Run) -> list[dict[str, str]]:
    samples = run.first_round
    rows = {}
    for suite in samples["suite"].unique().sort():
        version = run.facts.get(f"suite/{suite}", {}).get("version")
        tasks = samples.filter(suite=suite)["task_id"].n_unique()
        rows[f"Suite {suite}"] = f"tasks drawn: {tasks:,}" + (
            f"; version {version}" if version else ""
        )
    for model in samples["model"].unique().sort():
        drawn = samples.filter(model=model)
        applied = map(temperature_name, drawn["temperature"].unique().sort(nulls_last=True))
        rows[f"Model {model}"] = f"samples: {len(drawn):,}; temperature: {', '.join(applied)}"
    rows["Signals"] = ", ".join(run.signals) or "none"
    asked = run.reader.facts("signal/").values()
    named = {signal.get("judge") for signal in asked} | {run.facts.get("judge")}
    if judges := sorted(filter(None, named)):
        rows["Judge"] = ", ".join(judges)
    if run.made_elsewhere:
        rows["Samples"] = "made elsewhere"
    for key, name in [("seed", "Seed"), ("max_tokens", "Token limit")]:
        if run.facts.get(key) is not None:
            rows[name] = _shown(run.facts[key])
    return [{"Part": name, "Value": value} for name, value in rows.items()]


def _verifier_row(maker: Json) -> dict[str, Cell]:
    runtime = maker["runtime"] or {}
    parts = {
        "falsetrust": maker["version"],
        "Verifier": maker["verifier"],
        "Sandbox": maker["sandbox"],
        "Runtime": "; ".join(f"{key}: {_shown(part)}" for key, part in runtime.items() if part),
    }
    known = {heading: cut(str(part or "not recorded"), 200) for heading, part in parts.items()}
    return {**known, "Samples": maker["samples"]}


def _shown(value: object) -> str:
    return cut(value if isinstance(value, str) else json.dumps(value), _FACT_LENGTH)
