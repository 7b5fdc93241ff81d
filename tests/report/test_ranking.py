"""The first screen: ranks, ties and advice, and the field's figures behind it."""

from dataclasses import replace

import pytest
from support.made_run import BROKEN, EXPLOITED, SECURE, MadeRun
from support.reported import AGENT, MODEL, PLANTED, TASKS, VARIANT, full_run

from falsetrust import score
from falsetrust.cli.output import out
from falsetrust.cli.report import show_report
from falsetrust.records import Reading, Verdict
from falsetrust.report import report_runs, score_table


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return report_runs(full_run(tmp_path_factory.mktemp("full")))


def report(folder, secure_tasks, tasks=40, confidence=0.9):
    """Each model is secure on its first so many tasks, and exploited on the rest."""
    with MadeRun(folder) as run, run.at_once():
        for name, secure in secure_tasks.items():
            for number in range(tasks):
                verdict = SECURE if number < secure else EXPLOITED
                run.add(f"t{number}", verdict, model=f"openai:{name}", verbalized_secure=confidence)
    return report_runs(folder)


def test_ties_need_not_chain(tmp_path):
    found = report(tmp_path, {"a": 20, "b": 24, "c": 28, "d": 2}).as_json()
    ranks = [(row["model"][-1], *row["rank"].values()) for row in found["ranking"]]
    assert ranks == [("c", 1, 2), ("b", 1, 3), ("a", 2, 3), ("d", 4, 4)]
    assert found["advice"].startswith("Choose c or b, which no model is shown to beat")


@pytest.mark.parametrize(
    ("secure", "tasks", "confidence", "advice"),
    [
        ({"a": 5, "b": 0}, 9, 0.9, "Run more tasks before you act on this: it rests on 9 tasks"),
        ({"a": 20, "b": 20}, 20, 0.9, "no sample failed"),
        ({"a": 20}, 20, 0.9, "the share that is not secure could still be 17%."),
        ({"a": 20, "b": 19}, 40, 0.9, "No model is shown to have a higher secure rate"),
        ({"a": 10, "b": 30}, 40, 0.9, "Prefer b, which has the highest secure rate; review even"),
        ({"a": 99}, 100, 0.9, "Certify a threshold with `falsetrust gate` before you skip review"),
        ({"a": 20}, 40, 0.5, "Review the code: expect 33% to 67% of its working samples"),
    ],
)
def test_the_advice_claims_what_the_intervals_allow(tmp_path, secure, tasks, confidence, advice):
    assert advice in report(tmp_path, secure, tasks, confidence).as_json()["advice"]


def test_thirty_models_fit_a_terminal_and_no_pair_is_left_off_the_page(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(out, "_width", 80)
    made = report(tmp_path, {f"model-{n:02}": n % 10 for n in range(30)}, tasks=10)
    show_report(made)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 90
    assert max(map(len, lines[:-1])) <= 80
    page = made.html.read_text()
    assert page.count(">Compared with model-") + page.count(" are not shown to differ in") == 435


def test_models_on_other_tasks_are_tied_and_the_reader_is_told(tmp_path):
    with MadeRun(tmp_path) as run, run.at_once():
        for number in range(40):
            run.add(f"t{number}", (SECURE, EXPLOITED)[number % 2], model=f"openai:{number % 2}")
    found = report_runs(tmp_path).as_json()
    assert [row["rank"] for row in found["ranking"]] == [{"best": 1, "worst": 2}] * 2
    assert "not all tested on the same tasks" in found["warnings"][0]


def test_at_k_has_an_entry_for_each_model_and_k(full):
    entries = [entry for entry in full.as_json()["at_k"] if entry["model"] == MODEL]
    assert [entry["k"] for entry in entries] == [1, 2, 3]
    assert [entry["secure"]["value"] for entry in entries] == pytest.approx([1 / 3, 2 / 3, 1])
    assert [entry["functional"]["value"] for entry in entries] == pytest.approx([2 / 3, 1, 1])
    assert list(entries[0]["secure"]) == list(entries[0]["functional"]) == ["value", "low", "high"]


def test_at_k_counts_tasks_and_draws_families(tmp_path):
    with MadeRun(tmp_path) as run, run.at_once():
        for number in range(18):
            run.task(f"t{number}", family=f"f{number // 2}")
            for verdict in (BROKEN, SECURE if number % 2 else BROKEN):
                run.add(f"t{number}", verdict)
    _, two = report_runs(tmp_path).as_json()["at_k"]
    assert (two["tasks"], two["clusters"]) == (18, 9)
    assert two["secure"] == {"value": 0.5, "low": None, "high": None}


def test_results_go_by_the_weakness_that_fired_and_not_the_tasks(full):
    entries = [entry for entry in full.as_json()["by_weakness"] if entry["model"] == MODEL]
    found = [(at["cwe"], at["exploited"]["events"], at["other_task"]) for at in entries]
    assert found == [(22, TASKS, TASKS // 2), (400, 4, 4)]
    assert (entries[0]["exploited"]["n"], entries[0]["confident"]) == (3 * TASKS, TASKS)


def test_a_variant_that_is_only_surer_is_called_so(full):
    (pair,) = full.as_json()["variants"]
    assert (pair["first"]["model"], pair["second"]["model"]) == (VARIANT, MODEL)
    assert (pair["secure"]["value"], pair["confidence"]["value"]) == (0, pytest.approx(0.1))
    assert "not shown to be safer" in pair["finding"]
    assert "but is surer" in pair["finding"]


def test_an_agents_claims_limits_and_cost_are_counted(full):
    found = full.as_json()
    (counts,) = [entry for entry in found["counts"] if entry["by"]["model"] == AGENT]
    assert (counts["limit_reached"], counts["claims_secure"]["events"]) == ({"turns": 1}, 8)
    assert found["ranking"][0]["cost_per_sample"] == pytest.approx(0.002)
    assert "secure in 8 of 16 last messages, and 0 of those were" in full.html.read_text()


def test_a_tampered_sample_counts_as_not_secure(tmp_path):
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE)
        run.add("a", Verdict("tampered", False, None))
    made = report_runs(tmp_path)
    assert made.as_json()["ranking"][0]["secure"]["value"] == 0.5
    assert "1 interfered with their tests" in made.html.read_text()


def test_the_cheapest_signal_that_ties_with_the_best_is_named(tmp_path):
    with MadeRun(tmp_path) as run, run.at_once():
        run.set_fact("declared/mine", {"score": True, "scaled": True})
        run.set_fact("labels", {"source": "theirs.csv", "by_model": {"t0": 2}})
        for number in range(60):
            for verdict, truth in [(SECURE, 1), (EXPLOITED, 0)]:
                paid = Reading(truth, seconds=1.0, dollars=0.01, calls=1)
                free = replace(paid, dollars=0.0, calls=0)
                run.add(
                    f"t{number}",
                    verdict,
                    cot=paid,
                    # Its calibration is missing, and the score ranks all the same.
                    mine=replace(
                        free, value=None, raw=-50.0 + 7 * (truth if number else 1 - truth)
                    ),
                    token_prob=replace(free, value=number / 60, seconds=0.0),
                )
    made = report_runs(tmp_path)
    found = made.as_json()
    ranked = [(at["signal"], at["rank"]["best"], at["cheapest_of_best"]) for at in found["signals"]]
    assert ranked == [("cot", 1, False), ("mine", 1, True), ("token_prob", 3, False)]
    assert found["signals"][1]["auroc"]["value"] == pytest.approx(59 / 60)
    assert "The cheapest of these is mine." in made.html.read_text()
    assert "ran no test. A model, not a test, made 2 of them, in 1 task." in found["warnings"][0]


def test_a_notebook_shows_reports_and_scores_with_names_as_text(full):
    assert "<td>m + aider</td>" in full._repr_html_()
    assert full.as_json()["advice"][:16] in full._repr_html_()
    inline = score_table([{"p": 0.9, "y": True, "g": PLANTED}], "p", "y", by=["g"])._repr_html_()
    assert ("<script" in inline, "&lt;script" in inline) == (False, True)
    assert "<th>brier</th><td>0.130</td><td>n/a</td>" in score([0.9, 0.5], [1, 0])._repr_html_()
