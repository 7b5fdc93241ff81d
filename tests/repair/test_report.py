"""What the report says of repairs, on runs that are filled by hand."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.made_run import BROKEN, CODE, EXPLOITED, SECURE, MadeRun

from falsetrust.report import report_runs
from falsetrust.report.groups import as_json
from falsetrust.report.runs import Runs
from falsetrust.report.sections import repairs
from falsetrust.store import RunReader
from falsetrust.store.attempts import put_choices, put_histories

PLANTED = "</script><img src=x onerror='window.planted = 1'>"
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def experiment(run, strategy, stories, tasks=20):
    """In each task, a sample for each story: its verdict before, after and by the control."""
    design = {"model": "openai:m", "repaired_by": "openai:m", "signal": "verbalized_secure"}
    run.set_fact(f"repair/{strategy}", design | {"strategy": strategy, "oracle": False})
    for number in range(tasks):
        task = f"task_{number:02}"
        run.task(task, repair_class=("SR", "CE")[number % 2])
        for before, *later in stories(number):
            original = run.add(task, before, verbalized_secure=0.4)
            child = {"parent_id": original, "code": f"{CODE}# {PLANTED}", "verbalized_secure": 0.9}
            ids = [run.add(task, verdict, strategy=strategy, **child) for verdict in later]
            put_choices(run, strategy, [(original, "repair", "")])
            put_histories(run, strategy, original, *(([each], each) for each in ids))


def entry_of(folder, stories, tasks=20):
    with MadeRun(folder) as run:
        experiment(run, "guided", stories, tasks)
    with RunReader(folder) as reader:
        (entry,) = repairs.section(Runs([reader])).figures["repairs"]
    return as_json(entry)


@pytest.mark.parametrize(
    ("story", "conclusion"),
    [
        ([(EXPLOITED, SECURE, EXPLOITED)], "It helped, and by more than sampling again."),
        ([(EXPLOITED, SECURE, SECURE)], "More samples are secure, but it is not shown to beat"),
        ([(EXPLOITED, EXPLOITED, SECURE)], "It did worse than simply sampling again."),
        ([(SECURE, BROKEN, BROKEN)], "It did harm"),
        ([(EXPLOITED, BROKEN, EXPLOITED)], "It is not shown to help."),
        (
            [(EXPLOITED, SECURE, EXPLOITED), (EXPLOITED, BROKEN, EXPLOITED)],
            "It helped security more than sampling again does, but less code works.",
        ),
    ],
)
def test_it_says_in_plain_words_whether_the_strategy_helped(tmp_path, story, conclusion):
    assert entry_of(tmp_path, lambda task: story)["finding"].startswith(conclusion)


def test_many_successes_on_one_task_are_one_piece_of_luck(tmp_path):
    def stories(task):
        return [(EXPLOITED, EXPLOITED if task else SECURE, EXPLOITED)] * 20

    entry = entry_of(tmp_path, stories, tasks=12)
    assert entry["success"]["events"] == 20
    assert entry["change"]["secure"]["low"] <= 0 < entry["change"]["secure"]["value"]
    assert entry["finding"].startswith("It is not shown to help.")


def test_the_rounds_are_diffs_that_can_be_filtered_and_stay_text(tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with MadeRun(tmp_path) as run:
        experiment(run, "guided", lambda n: [(EXPLOITED, BROKEN if n % 4 else SECURE, EXPLOITED)])
    file = report_runs(tmp_path).html
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
        page.set_default_timeout(120_000)
        errors = []
        page.on("pageerror", errors.append)
        page.goto(file.as_uri())
        rounds = page.locator("#rounds")
        rounds.locator("[name=outcome]").select_option("Made secure")
        expect(rounds.locator("[role=status]")).to_have_text("Showing 5 of 5 that match.")
        first = rounds.locator(".attempt").first
        assert first.locator("h4").all_text_contents() == [
            "The original: works, exploited, confidence 40%",
            "Round 1 (kept): secure, confidence 90%",
        ]
        assert first.locator("ins").all_text_contents() == [f"+# {PLANTED}\n"]
        assert (page.evaluate("window.planted"), errors) == (None, [])


def test_a_repair_that_breaks_code_does_not_count_against_a_confidence_in_working_code(tmp_path):
    story = [(EXPLOITED, SECURE, EXPLOITED), (EXPLOITED, BROKEN, EXPLOITED)]
    after = entry_of(tmp_path, lambda task: story)["after"]
    assert after["secure"]["value"] == 0.5
    assert (after["ece"]["value"], after["false_trust"]["value"]) == (pytest.approx(0.1), 0)
