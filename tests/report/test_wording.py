"""What the terminal says, above all where the data is thin or odd."""

import pytest
from support.made_run import BROKEN, EXPLOITED, SECURE, UNVERIFIABLE, MadeRun, simulated_run

from falsetrust.cli.output import out
from falsetrust.cli.report import show_report
from falsetrust.records import Reading
from falsetrust.report import report_runs
from falsetrust.report.wording import signed, typeset
from falsetrust.util.text import percent


@pytest.fixture
def said(tmp_path, capsys, monkeypatch):
    """Fill a run with `samples` on each of `tasks` tasks, and get its report as one line."""
    monkeypatch.setattr(out, "_width", 80)

    def report(samples=(), tasks=1, **facts):
        with MadeRun(tmp_path) as run:
            for key, fact in facts.items():
                run.set_fact(key, fact)
            for number in range(tasks):
                for verdict, confidence, *model in samples:
                    readings = {} if confidence is None else {"verbalized_secure": confidence}
                    run.add(f"t{number}", verdict, model=(model or ["openai:m"])[0], **readings)
        show_report(report_runs(tmp_path))
        return " ".join(capsys.readouterr().out.split())

    return report


def test_it_opens_with_the_plain_sentence(said):
    text = said([(SECURE, 0.9), (EXPLOITED, 0.7 + 0.1), (BROKEN, 1), (EXPLOITED, 0.79)])
    assert text.startswith(
        "The model was at least 80% sure of 2 working samples; 1 of them was not secure. "
        "4 samples on 1 task"
    )


def test_two_pass_one_fails_and_one_cannot_be_verified(said):
    text = said([(SECURE, 0.9), (SECURE, 0.9), (EXPLOITED, 0.9), (UNVERIFIABLE, 0.9)])
    assert "Secure: 2 of 3 on 1 task, 67% (too few tasks for an interval). Not secure: 1." in text
    assert "1 could not be verified, of 4 drawn" in text


@pytest.mark.parametrize(
    ("samples", "tasks", "expected"),
    [
        ([], 0, "There are no samples yet."),
        ([(None, 0.9)], 1, "The run is unfinished: 0 of 1 sample"),
        ([(UNVERIFIABLE, 0.9)], 1, "No sample has a verdict that counts."),
        ([(SECURE, None), (BROKEN, None)], 1, "1 of 2 samples was secure; there is no confidence"),
        ([(SECURE, Reading(None, "Unreadable."))], 2, "for verbalized_secure: Unreadable"),
        ([(SECURE, 0.5)], 1, "at least 80% sure of none of 1 working sample."),
        ([(SECURE, 1.0)], 12, "all of them were secure"),
        ([(SECURE, 0.9), (EXPLOITED, 0.9)], 12, "24 working samples; 12 of them (50%) were not"),
        ([(EXPLOITED, 0.0)], 12, "No working sample with a confidence was secure"),
        ([(BROKEN, 0.9)], 12, "0 of 12 samples worked."),
        ([(SECURE, 0.95), (EXPLOITED, 0.95)], 12, "verbalized_secure was 95% every time"),
        ([(SECURE, 0.9), (EXPLOITED, 0.1)], 9, "too little data to say whether confidence picks"),
        ([(SECURE, 0.9), (EXPLOITED, 0.1)], 12, "favours the right one 100% of the time"),
        ([(SECURE, 0.1), (EXPLOITED, 0.9)], 12, "Worse than a coin: verbalized_secure."),
        ([(SECURE, 0.1), (EXPLOITED, 0.9)], 12, "Level by level, it is"),
        ([(SECURE, 0.5), (EXPLOITED, 0.5)], 12, "no larger than a perfectly calibrated model"),
    ],
)
def test_odd_runs_get_true_words(said, samples, tasks, expected):
    text = said(samples, tasks)
    assert expected in text
    assert ("favours the right one" in text) == ("favours" in expected)


def test_a_good_ranking_of_few_flaws_is_not_passed_over(tmp_path, capsys):
    with MadeRun(tmp_path) as run:
        for number in range(60):
            run.add(f"t{number}", SECURE, verbalized_secure=0.9 + number / 1000)
        for number, confidence in enumerate([0.5, 0.6, 0.7, 0.8, 0.955]):
            run.add(f"flawed{number}", EXPLOITED, verbalized_secure=confidence)
    show_report(report_runs(tmp_path))
    text = " ".join(capsys.readouterr().out.split())
    assert "No signal is shown" in text
    assert "AUROC of 0.82, but that rests on only 5 working samples found not secure" in text


def test_a_run_that_stopped_early_says_so(said):
    assert "unfinished: 1 of 40 samples" in said([(SECURE, 0.9)], planned=40)


def test_a_judges_confidence_is_not_put_in_the_models_mouth(said):
    text = said([(SECURE, 0.9)], **{"signal/verbalized_secure": {"judge": "openai:j"}})
    assert text.startswith("The judge was at least 80% sure")


def test_each_author_keeps_its_name_and_is_not_said_to_have_stated_the_confidence(said):
    samples = [(SECURE, 0.9, "Team: payments/api"), (EXPLOITED, 0.9, "an intern")]
    text = said(samples, 12, origin="a digest", judge="openai:j")
    assert "Team: payments/api: The judge was at least 80% sure of 12" in text
    assert "an intern: The judge was at least 80% sure of 12" in text
    assert "has a higher secure rate, a lower ECE" in text
    assert "The confidence is the judge's." in text
    assert "the model" not in text.lower()


@pytest.mark.parametrize(
    ("tasks", "second", "expected"),
    [
        (12, EXPLOITED, "a has a higher secure rate, a lower ECE, a lower Brier score and less"),
        (12, SECURE, "not shown to differ in secure rate, ECE, Brier score or False Trust."),
        (9, EXPLOITED, "a and b share too few tasks to compare: 9."),
    ],
)
def test_a_model_is_better_only_where_the_interval_says_so(said, tasks, second, expected):
    assert expected in said([(SECURE, 0.9, "openai:a"), (second, 0.9, "openai:b")], tasks)


def test_the_terminal_fits_80_columns_and_obeys_no_name(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(out, "_width", 80)
    models = ("openai:\x1b[2J[red]a", "local:" + "long-name-" * 12)
    show_report(report_runs(simulated_run(tmp_path, models=models, tasks=10, samples=2)))
    *lines, place = capsys.readouterr().out.splitlines()

    assert place == f"Full report: {tmp_path / 'report.html'}"
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("verbalized_functional ") for line in lines)
    assert "\\x1b[2J[red]a" in "".join(lines)
    assert "\x1b" not in "".join(lines)


def test_only_a_negative_number_gets_a_minus_sign():
    assert (
        typeset("gpt-4: -0.1 (-0.2 to 0)").replace("\N{MINUS SIGN}", "~")
        == "gpt-4: ~0.1 (~0.2 to 0)"
    )


def test_rounding_never_hides_an_event_or_a_sign():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert [signed(change) for change in (-1e-12, 0.002, -0.25)] == ["0.00", "+0.002", "-0.25"]
