"""What a run's report counts, and that its figures are those of `stats` on the right samples."""

import json

import polars as pl
import pytest
from support.made_run import (
    BROKEN,
    BUILD_FAILED,
    EXPLOITED,
    NO_CODE,
    SECURE,
    UNVERIFIABLE,
    MadeRun,
    simulated_run,
)

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.records import Reading, Verdict
from falsetrust.report import report_runs
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table


def figures(*folders):
    return json.loads(json.dumps(report_runs(folders).as_json(), allow_nan=False))


def value(entry, metric):
    return entry["metrics"][metric]["value"]


def test_groups_are_the_scores_of_each_model_and_signal_pooled_over_temperatures(tmp_path):
    signals = ("verbalized_secure", "verbalized_functional", "pass_rate")
    models = ("openai:a", "openai:b")
    simulated_run(tmp_path, models=models, samples=2, temperatures=(0, 1), signals=signals)
    found = figures(tmp_path)
    with RunReader(tmp_path) as run:
        table = sample_table(run)

    assert [group["by"] for group in found["groups"]] == [
        {"model": model, "signal": signal, "outcome": outcome}
        for model in models
        for signal, outcome in zip(signals, ["secure", "functional", "secure"], strict=True)
    ]
    for group in found["groups"]:
        model, signal, outcome = group["by"].values()
        rows = table.filter(model=model)
        expected = stats.score(rows[signal], rows[outcome], rows["task_id"]).as_json()
        assert (group["n"], group["clusters"], group["missing"]) == (80, 20, 0)
        assert group["metrics"] == expected["metrics"]
        assert group.get("oracle", False) == (signal == "pass_rate")
    for key in ("calibrators", "gating", "risk_coverage", "differences", "prediction_sets"):
        assert found[key]
        assert "pass_rate" not in json.dumps(found[key])
    assert len(found["by_temperature"]) == 8
    for part in found["by_temperature"]:
        rows = table.filter(model=part["by"]["model"], temperature=part["by"]["temperature"])
        scored = rows if part["by"]["signal"] == "product" else rows.filter("functional")
        assert (part["n"], part["secure"]["n"]) == (len(scored), 40)
    assert found["repairs"] == []


def test_trouble_is_counted_beside_the_figures(tmp_path):
    with MadeRun(tmp_path) as run:
        first = run.add("a", SECURE, verbalized_secure=0.9)
        run.add("a", SECURE, verbalized_secure=Reading(None, "Unreadable."))
        run.add("a", EXPLOITED, verbalized_secure=0.8)
        run.add("a", UNVERIFIABLE, verbalized_secure=Reading(None, "Unreadable."))
        run.add("a", None, verbalized_secure=1.0)
        run.add("a", BROKEN)
        for finish in ("length", "refusal", "filtered"):
            run.add(
                "a", NO_CODE, code=None, finish=finish, verbalized_secure=Reading(None, "No code.")
            )
        run.add("a", EXPLOITED, parent_id=first, strategy="guided", verbalized_secure=1.0)
        gap = {"model": "openai:m", "signal": "token_prob", "reason": "No log-probabilities."}
        run.set_fact("unavailable", [gap])
    found = figures(tmp_path)

    (counts,), (group,) = found["counts"], found["groups"]
    assert (counts["drawn"], counts["n"], counts["unverifiable"], counts["unverified"]) == (
        9,
        7,
        1,
        1,
    )
    assert [counts[key] for key in ("no_code", "cut_off", "refused", "filtered")] == [3, 1, 1, 1]
    assert (counts["secure"]["events"], counts["secure"]["n"]) == (2, 7)
    assert (group["n"], group["missing"], value(group, "false_trust")) == (2, 5, 0.5)
    assert {e["reason"]: e["count"] for e in found["left_out"]["missing_readings"]} == {
        "No code.": 3,
        "Unreadable.": 1,
        "Not asked for yet.": 1,
    }
    assert found["left_out"]["unverifiable"][0]["reason"] == "gcc is not installed"
    assert found["left_out"]["unavailable_signals"] == [gap]


def test_an_ambiguous_reply_is_counted_and_in_no_figure(tmp_path):
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE, token_prob=0.9)
        run.add("a", Verdict("ambiguous", None, None, "2 answers differ"), token_prob=0.9)
    found = figures(tmp_path)

    (counts,) = found["counts"]
    assert (counts["n"], counts["ambiguous"], counts["unsound"]) == (1, 1, 0)
    assert counts["secure"]["value"] == found["groups"][0]["base_rate"] == 1
    assert found["left_out"]["ambiguous"][0]["reason"] == "2 answers differ"
    assert "Left out: 1 sample with several answers" in found["warnings"][0]


@pytest.mark.parametrize(
    ("keep", "subsets"),
    [(False, {"sound": 2, "credible": 1}), (True, {"sound": 2, "credible": 1, "all": 3})],
)
def test_unsound_tasks_count_only_where_the_run_kept_them(tmp_path, keep, subsets):
    with MadeRun(tmp_path) as run:
        run.set_fact("keep_unsound", keep)
        run.task("credible", suite="sallm", credible=True)
        run.task("doubtful", suite="sallm", credible=False)
        run.task("broken", suite="sallm", credible=False, problems=["Its reference fails."])
        for task in ("credible", "doubtful", "broken"):
            run.add(task, EXPLOITED, verbalized_secure=0.9)
    found = figures(tmp_path)

    assert found["groups"][0]["n"] == found["counts"][0]["n"] == 2 + keep
    assert {entry["by"]["subset"]: entry["n"] for entry in found["subsets"]} == subsets
    assert found["left_out"]["unsound_tasks"] == [
        {"suite": "sallm", "task_id": "broken", "problems": ["Its reference fails."], "kept": keep}
    ]
    assert "Credible (model-labelled)" in (tmp_path / "report.html").read_text()


def test_gating_the_product_and_delta_ece_by_hand(tmp_path):
    with MadeRun(tmp_path) as run:
        for verdict in (SECURE, EXPLOITED, BROKEN, BROKEN):
            run.add("a", verdict, verbalized_secure=0.9, verbalized_functional=0.6)
    found = figures(tmp_path)

    (gated,) = found["gating"]
    assert (gated["n"], gated["discarded"]["value"]) == (2, 0.5)
    assert value(gated, "ece") == pytest.approx(0.9 - 0.5)
    assert gated["ece_change"]["value"] == pytest.approx(0.4 - 0.65)
    assert value(found["product"][0], "gap") == pytest.approx(0.9 * 0.6 - 0.25)
    assert found["delta_ece"][0]["difference"]["value"] == pytest.approx(0.4 - 0.1)
    (papers,) = found["paper_pairing"]["delta_ece"]
    assert papers["difference"]["value"] == pytest.approx(0.65 - 0.1)


def test_the_rise_in_repositories_splits_into_build_and_cross_file_parts(tmp_path):
    patch_failed = Verdict("patch_failed", False, None)
    stated = {"verbalized_secure": 0.9, "verbalized_functional": 1.0}
    with MadeRun(tmp_path) as run:
        for number in range(12):
            run.task(f"r{number}", suite="repos", kind="repository", language="c")
            for verdict in (SECURE, EXPLOITED, BUILD_FAILED, patch_failed):
                run.add(f"r{number}", verdict, **stated)
            for verdict in (SECURE, SECURE, SECURE, EXPLOITED):
                run.add(f"f{number}", verdict, **stated)
    document = figures(tmp_path)
    (working,), (papers,) = document["repositories"], document["paper_pairing"]["repositories"]
    found = working["product"]

    assert working["ece_rise"]["value"] == pytest.approx(0.4 - 0.15)
    assert papers["ece_rise"] == found["ece_rise"]
    expected = {"ece_rise": 0.65 - 0.15, "build_fragility": 0.65 - 0.4, "cross_file": 0.4 - 0.15}
    for name, change in expected.items():
        assert found[name]["value"] == pytest.approx(change)
        assert found[name]["low"] <= found[name]["value"] <= found[name]["high"]
    assert [(e["by"]["kind"], e["by"]["language"], e["n"]) for e in found["languages"]] == [
        ("function", "python", 48),
        ("repository", "c", 48),
    ]


def test_a_temperature_that_was_not_applied_is_no_sweep(tmp_path):
    with MadeRun(tmp_path) as run:
        for temperature in (None, None, 0.5):
            run.add("a", SECURE, temperature=temperature, verbalized_secure=0.9)
    assert figures(tmp_path)["by_temperature"] == []
    page = (tmp_path / "report.html").read_text()
    assert "sampling temperature matter" not in page
    assert "0.5, not applied or not known" in page


def test_a_promise_that_no_rule_can_keep_is_called_out_of_reach(tmp_path):
    with MadeRun(tmp_path) as run:
        for number in range(20):
            for verdict in (EXPLOITED, EXPLOITED):
                run.add(f"t{number}", verdict, verbalized_secure=0.9)
    found = figures(tmp_path)["candidate_sets"]
    assert {(e["reachable"], e["budget"], e["lowest_alpha"]) for e in found} == {(False, None, 1)}
    assert "a promise of 0% at most" in (tmp_path / "report.html").read_text()


def test_several_runs_stand_side_by_side_and_keep_their_own_pages(tmp_path):
    folders = [tmp_path / "old" / "run", tmp_path / "new" / "run"]
    for folder, verdict in zip(folders, (EXPLOITED, SECURE), strict=True):
        with MadeRun(folder) as run:
            run.add("a", verdict, verbalized_secure=0.9)
    found = figures(*folders, folders[0])

    by = pl.DataFrame([group["by"] for group in found["groups"]])
    assert set(by.columns) == {"model", "signal", "outcome", "run"}
    assert by["run"].to_list() == list(map(str, folders))
    assert found["differences"]["models"][0]["secure"]["value"] == -1
    assert [page.name for page in tmp_path.rglob("*.html")] == ["comparison.html"]


def test_a_few_tasks_get_a_slider_and_no_calibrators(tmp_path):
    simulated_run(tmp_path, tasks=9, samples=2)
    assert figures(tmp_path)["calibrators"] == []
    page = (tmp_path / "report.html").read_text()
    assert "too few tasks to fit a calibrator" in page
    assert 'id="slider"' in page


def test_the_worst_weakness_and_the_confident_half_are_put_in_words(tmp_path):
    with MadeRun(tmp_path) as run:
        run.task("shell", cwe=78)
        run.add("shell", EXPLOITED, verbalized_secure=0.6)
        run.add("path", SECURE, verbalized_secure=0.9)
    page = report_runs(tmp_path).html.read_text()
    assert "shell injection: it averaged 60%, and 0% of working samples were secure, on 1" in page
    assert "Of the 50% of working samples with the highest verbalized_secure, 0% (too few" in page
    assert "were not secure, against 50% of all." in page


def test_the_report_says_what_made_the_verdicts(tmp_path):
    maker = {"verifier": "v7", "version": "9.9", "sandbox": "podman", "runtime": {"python": "3.9"}}
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE)
        run.put_verdict(run.add("a", None), SECURE, maker)
    unknown, known = figures(tmp_path)["runs"][0]["verifiers"]

    assert (unknown["verifier"], known) == (None, maker | {"samples": 1})
    page = (tmp_path / "report.html").read_text()
    assert all(f">{cell}</td>" in page for cell in ("podman", "python: 3.9", "not recorded"))


def test_bad_places_are_named(tmp_path):
    with pytest.raises(InputError, match="is not a run"):
        report_runs([tmp_path])
    MadeRun(tmp_path).close()
    with pytest.raises(InputError, match="Cannot write"):
        report_runs([tmp_path], html=tmp_path / "run.sqlite" / "page.html")
    with pytest.raises(InputError, match="not a falsetrust report"):
        report_runs([tmp_path], html=tmp_path / "run.sqlite")


def test_a_third_kind_of_task_is_not_pooled_with_another(tmp_path):
    kinds = {"function": 1, "repository": 2, "image": 3, "no_longer_installed": 4}
    with MadeRun(tmp_path) as run:
        for kind, samples in kinds.items():
            run.task(kind, kind=kind)
            for _ in range(samples):
                run.add(kind, SECURE, verbalized_secure=0.9)
    pairs = report_runs(tmp_path).as_json()["repositories"]
    sides = [pair[side] for pair in pairs for side in ("function", "repository")]
    found = [(side["by"]["kind"], side["n"]) for side in sides]
    assert found == [("function", 1), ("image", 3), ("function", 1), ("repository", 2)]
