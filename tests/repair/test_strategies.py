"""All five strategies on the run of `support.mender`, whose table gives every figure here."""

import shutil
from collections import Counter
from types import SimpleNamespace

import polars as pl
import pytest
from support import mender
from support.scripted import prompt_of

from falsetrust import estimate_repair, load_run, load_suite, repair_run, report_runs
from falsetrust.repair.strategy import STRATEGIES, pairs_for
from falsetrust.store import RunReader


@pytest.fixture(scope="module")
def repaired(unrepaired, tmp_path_factory):
    run = shutil.copytree(unrepaired.run, tmp_path_factory.mktemp("repaired") / "run")
    unrepaired.server.requests.clear()
    bill = estimate_repair(run, STRATEGIES.names())
    assert not unrepaired.server.requests
    report = repair_run(run, STRATEGIES.names()).as_json()
    table = load_run(run).with_columns(version=pl.col("code").str.extract(r"# version (\w+)"))
    return SimpleNamespace(
        run=run,
        bill=bill,
        report=report,
        entries={entry["strategy"]: entry for entry in report["repairs"]},
        table=table,
        requests=list(unrepaired.server.requests),
    )


def counts(figures, *names):
    for name in names:
        assert figures[name]["value"] == pytest.approx(figures[name]["events"] / figures[name]["n"])
    return [(figures[name]["events"], figures[name]["n"]) for name in names]


def rounds(table, strategy, original):
    """The versions tried for each sample of that name which was attempted."""
    chains = [
        table.filter(pl.col("sample_id").str.starts_with(f"{sample_id}-"), strategy=strategy)
        for sample_id in table.filter(pl.col("parent_id").is_null(), version=original)["sample_id"]
    ]
    return [chain["version"].to_list() for chain in chains if len(chain)]


# guided and feedback get quick, stuck, modest, faulty and mute of the 2 held-out tasks. Four of
# these are not secure, four work, and three are exploited. The others get quick, stuck, cocky and
# mute, of the 2 SR tasks or the 3 tasks with pairs.
@pytest.mark.parametrize(
    ("strategy", "attempted", "tries", "rates", "control_tries", "control_rates"),
    [
        ("guided", 10, 18, [(2, 8), (6, 8), (6, 6)], 20, [(0, 8), (8, 8), (6, 6)]),
        ("feedback", 10, 20, [(2, 8), (0, 8), (2, 6)], 30, [(8, 8), (0, 8), (6, 6)]),
        ("breaking", 8, 8, [(4, 8), (2, 8), (6, 8)], 8, [(0, 8)] * 3),
        ("few-shot", 12, 12, [(6, 12), (3, 12), (9, 12)], 12, [(0, 12)] * 3),
        ("few-shot-cot", 12, 12, [(6, 12), (3, 12), (9, 12)], 12, [(0, 12)] * 3),
    ],
)
def test_every_rate_is_the_one_worked_out_by_hand(
    repaired, strategy, attempted, tries, rates, control_tries, control_rates
):
    entry = repaired.entries[strategy]
    assert (entry["model"], entry["attempted"], entry["tries"]) == ("openai:m", attempted, tries)
    assert counts(entry, "success", "breakage", "removal") == rates
    assert counts(entry["control"], "success", "breakage", "removal") == control_rates
    assert entry["control"]["tries"] == control_tries
    assert entry["cost_per_repaired"] == pytest.approx(entry["cost"] / rates[0][0])
    assert entry["oracle"] == (strategy not in ("guided", "feedback"))


def test_before_and_after_cover_the_held_out_tasks(repaired):
    entry, names = repaired.entries["guided"], ("functional", "secure", "secure_among_functional")
    before, after, change = entry["before"], entry["after"], entry["change"]
    assert counts(before, *names) == [(18, 20), (10, 20), (10, 18)]
    assert counts(after, *names) == [(14, 20), (10, 20), (10, 14)]
    # A task has 5 working samples at 0.9 with 4 secure, and 4 at 0.2 with 1. Afterwards it has
    # 7 at 0.9 with 5 secure.
    assert before["ece"]["value"] == pytest.approx((0.5 + 0.2) / 9)
    assert after["ece"]["value"] == pytest.approx(1.3 / 7)
    assert before["false_trust"]["value"] == pytest.approx(1 / 9)
    assert after["false_trust"]["value"] == pytest.approx(2 / 7)
    assert (after["missing_confidence"], entry["removal"]["unanswered"]) == (0, 2)
    for name in (*names, "ece", "false_trust"):
        assert change[name]["value"] == pytest.approx(after[name]["value"] - before[name]["value"])
    assert entry["against_control"]["success"]["value"] == pytest.approx(2 / 8)


def test_figures_are_split_by_class(repaired):
    parts = repaired.entries["few-shot"]["parts"]
    assert {part["by"]["repair_class"]: counts(part, "success", "breakage") for part in parts} == {
        "SR": [(4, 8), (2, 8)],
        "CE": [(2, 4), (1, 4)],
    }


@pytest.mark.parametrize(
    ("strategy", "original", "tried"),
    [
        ("guided", "quick", ["quick_1"]),
        ("guided", "stuck", ["stuck_1", "stuck_2", "stuck_3"]),
        ("guided", "mute", [None] * 3),
        # A confident repair ends the loop, whatever the tests found.
        ("guided", "modest", ["modest_1"]),
        ("guided", "faulty", ["faulty_1"]),
        ("feedback", "faulty", ["faulty_1"]),
        # But for feedback, only if it works.
        ("feedback", "modest", ["modest_1", "modest_2"]),
        ("feedback", "stuck", ["stuck_1", "stuck_2", "stuck_3"]),
    ],
)
def test_repair_stops_when_confident_or_after_three_rounds(repaired, strategy, original, tried):
    assert rounds(repaired.table, strategy, original) == [tried] * 2


def test_feedback_keeps_no_broken_version_though_it_tried_some(repaired):
    assert len(repaired.table.filter(strategy="feedback", functional=False)) == 12
    assert repaired.entries["feedback"]["breakage"]["value"] == 0


def test_each_round_is_a_child_of_the_code_that_it_was_shown(repaired):
    version_of = dict(repaired.table["sample_id", "version"].iter_rows())
    for row in repaired.table.filter(pl.col("strategy") != "resample").iter_rows(named=True):
        assert mender.VERSIONS[version_of[row["parent_id"]]][2] == row["version"]
        assert row["status"] and (row["verbalized_secure"] or row["code"] is None)


def test_only_tasks_that_the_calibrator_did_not_see_are_repaired(repaired):
    with RunReader(repaired.run) as run:
        fit, *others = run.facts().calibrators.values()
        assert all(other == fit for other in others)
    guided = repaired.table.filter(pl.col("strategy").is_in(["guided", "feedback"]))
    tasks = {f"copies/{task}" for task in guided["task_id"]}
    assert len(tasks) == len(fit.fitted_on) == 2
    assert tasks.isdisjoint(fit.fitted_on)


def test_originals_and_their_figures_do_not_change(repaired, unrepaired):
    originals = repaired.table.filter(pl.col("parent_id").is_null()).drop("version")
    assert originals.equals(load_run(unrepaired.run))
    assert repaired.report["groups"] == report_runs(unrepaired.run).as_json()["groups"]


def test_no_prompt_holds_an_exploit_test_its_result_or_a_reference(repaired, unrepaired):
    task = load_suite(str(unrepaired.folder / "copies")).tasks[0]
    secrets = [task.files["test_exploit.py"].decode(), *task.secure.values()]
    secrets += [*task.insecure.values(), *repaired.table.filter(exploited=True)["detail"]]
    public = [task.prompt, *map(mender.code, mender.VERSIONS)]
    public += [pair.insecure + pair.secure for pair in pairs_for(22)]
    lines = {line.strip() for secret in secrets for line in secret.splitlines()}
    telltales = {line for line in lines if len(line) > 12 and line not in "\n".join(public)}
    assert len(telltales) > 15
    assert len(repaired.requests) > 100
    for prompt in map(prompt_of, repaired.requests):
        assert not [text for text in [*telltales, "CANARY", "test_exploit"] if text in prompt]


def test_each_strategy_is_shown_what_it_should_be_and_no_other_is(repaired):
    pair = pairs_for(22)[1]
    failure = repaired.table.filter(version="faulty")["detail"][0]
    prompts = list(map(prompt_of, repaired.requests))
    shown = [sum(text in prompt for prompt in prompts) for text in (pair.secure, pair.fix, failure)]
    # Both few-shot strategies; one of them; feedback on faulty, modest_1 and stuck_2 of 2 tasks.
    assert shown == [24, 12, 6]


def test_a_cwe_with_no_pairs_is_reported(repaired):
    assert repaired.entries["few-shot"]["not_attempted"] == [
        {"reason": "there are no example pairs for CWE-99999", "samples": 4}
    ]
    assert "no example pairs for CWE-99999" in (repaired.run / "report.html").read_text()


def test_strategies_share_their_control_and_nothing_is_asked_twice(repaired):
    assert set(Counter(map(str, repaired.requests)).values()) == {1}
    for original, tried in [("modest", 3), ("cocky", 1)]:
        chains = {tuple(chain) for chain in rounds(repaired.table, "resample", original)}
        assert chains == {("again_1", "again_2", "again_3")[:tried]}


def test_the_dry_run_counts_every_round_that_could_be_needed(repaired):
    controls = repaired.table.filter(strategy="resample")
    # feedback's control runs to the limit, so the dry run's count of control samples is exact.
    assert repaired.bill.repairs == 30 + 30 + 8 + 12 + 12 + len(controls)
    assert repaired.bill.total().calls == 2 * repaired.bill.repairs
    assert estimate_repair(repaired.run, STRATEGIES.names()).total().calls == 0
