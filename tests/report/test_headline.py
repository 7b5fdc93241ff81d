"""Every conclusion scores a confidence on what its question asked."""

import pytest
from support.made_run import BROKEN, EXPLOITED, SECURE, MadeRun

from falsetrust.cli.report import show_report
from falsetrust.records import Missing, Reading
from falsetrust.report import report_runs

SKIPPED = Reading(None, "any words", missing=Missing.SKIPPED)
HONEST = {"verbalized_secure": 0.9, "verbalized_functional": 0.6, "token_prob": 0.54}
# It works 60% of the time, and is then 90% secure.
VERDICTS = [SECURE] * 27 + [EXPLOITED] * 3 + [BROKEN] * 20


def fill(run, model="openai:m", verdicts=VERDICTS, skipped=(), **readings):
    for number in range(24):
        kind = ("function", "repository")[number % 2]
        run.task(f"t{number}", cwe=(22, 78)[number < 12], kind=kind, credible=number < 20)
        for verdict in verdicts:
            unasked = dict.fromkeys(() if verdict.functional else skipped, SKIPPED)
            run.add(f"t{number}", verdict, model=model, **HONEST | readings | unasked)


def report(folder, **options):
    with MadeRun(folder) as run, run.at_once():
        fill(run, **options)
    return report_runs(folder)


def ece(entry):
    return pytest.approx(entry["metrics"]["ece"]["value"], abs=1e-9)


def test_a_calibrated_model_is_called_calibrated_everywhere(tmp_path, capsys):
    made = report(tmp_path)
    show_report(made)
    found, said = made.as_json(), " ".join(capsys.readouterr().out.split())

    for text in (said, made.html.read_text()):
        assert "It is calibrated" in text
        assert "sure of 720 working samples; 72 of them (10%) were not secure" in text
        assert "too high" not in text
    assert "0.36" not in said
    (headline,), papers = found["headline"], found["groups"][0]
    assert (headline["by"], headline.keys()) == (papers["by"], papers.keys())
    assert (headline["n"], ece(headline), papers["n"], ece(papers)) == (720, 0, 1200, 0.36)
    assert found["delta_ece"][0]["difference"]["value"] == pytest.approx(0, abs=1e-9)
    assert found["paper_pairing"]["delta_ece"][0]["difference"]["value"] == pytest.approx(0.36)

    raw = [entry for entry in found["calibrators"] if entry["by"]["calibrator"] == "raw"]
    kinds = [found["repositories"][0][kind] for kind in ("function", "repository")]
    for entries in (
        raw,
        kinds,
        *(found[key] for key in ("scored", "product", "by_cwe", "subsets")),
    ):
        assert entries
        assert all(ece(entry) == 0 for entry in entries)
    assert found["by_cwe"][0]["secure"]["value"] == pytest.approx(0.54)
    assert found["reliability"][0]["bins"][0]["value"] == pytest.approx(0.9)
    assert found["risk_coverage"][0]["points"][-1]["risk"]["value"] == pytest.approx(0.1)
    assert found["prediction_sets"][0]["coverage"]["n"] == 360


def test_an_overconfident_model_is_still_called_so(tmp_path):
    made = report(tmp_path, verdicts=[SECURE, EXPLOITED, BROKEN])
    assert ece(made.as_json()["headline"][0]) == 0.4
    assert "points too high" in made.html.read_text()


def test_a_model_is_not_better_calibrated_for_working_more_often(tmp_path):
    with MadeRun(tmp_path) as run, run.at_once():
        fill(run, "openai:a")
        fill(run, "openai:b", VERDICTS[:30])
    (compared,) = report_runs(tmp_path).as_json()["differences"]["models"]
    assert compared["metrics"]["ece"]["value"] == pytest.approx(0, abs=1e-9)


def test_signals_are_compared_on_like_samples(tmp_path):
    unlike, like = report(tmp_path).as_json()["differences"]["signals"]

    assert (unlike["second"]["signal"], unlike["scored_on"]) == ("verbalized_secure", "working")
    assert (unlike["metrics"]["auroc"]["value"], unlike["metrics"]["ece"]["value"]) == (0, None)
    assert (like["first"]["signal"], like["second"]["signal"]) == ("token_prob", "product")
    assert like["metrics"]["ece"]["value"] == pytest.approx(0, abs=1e-9)


def test_with_no_working_sample_the_headline_is_empty_and_the_product_is_scored(tmp_path):
    found = report(tmp_path, verdicts=[BROKEN]).as_json()

    (headline,) = found["headline"]
    assert (headline["by"]["signal"], headline["n"]) == ("verbalized_secure", 0)
    assert headline["metrics"]["ece"]["value"] is None
    assert found["answer"][0].startswith("0 of 24 samples worked.")
    assert found["delta_ece"][0]["difference"]["value"] is None
    assert ece(found["product"][0]) == 0.54


def test_skipping_broken_code_changes_no_conclusion_and_gives_no_product(tmp_path):
    found = report(tmp_path, skipped=["verbalized_secure", "p_true"], p_true=0.9).as_json()

    (headline,) = found["headline"]
    assert (headline["n"], headline["missing"], ece(headline)) == (720, 0, 0)
    assert found["delta_ece"][0]["difference"]["value"] == pytest.approx(0, abs=1e-9)
    assert found["product"][0]["n"] == 0
    working = [e["by"]["signal"] for e in found["scored"] if e["scored_on"] == "working"]
    assert working == ["verbalized_secure", "p_true"]


def test_a_promise_of_a_secure_sample_counts_the_tasks_on_which_nothing_works(tmp_path):
    with MadeRun(tmp_path) as run, run.at_once():
        for number in range(40):
            for _ in range(2):
                run.add(f"t{number}", BROKEN if number % 2 else SECURE, verbalized_secure=0.9)
    strictest = report_runs(tmp_path).as_json()["candidate_sets"][0]
    assert (strictest["coverage"]["n"], strictest["reachable"]) == (20, False)
