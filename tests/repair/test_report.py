"""What the report says of repairs, on runs that are filled by hand."""

import pytest
from support.made_run import BROKEN, CODE, EXPLOITED, SECURE, MadeRun

from falsetrust.report.groups import as_json
from falsetrust.report.runs import Runs
from falsetrust.report.sections import repairs
from falsetrust.store import RunReader
from falsetrust.store.attempts import put_choices, put_histories

PLANTED = "</script><img src=x onerror='window.planted = 1'>"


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


def test_a_repair_that_breaks_code_does_not_count_against_a_confidence_in_working_code(tmp_path):
    story = [(EXPLOITED, SECURE, EXPLOITED), (EXPLOITED, BROKEN, EXPLOITED)]
    after = entry_of(tmp_path, lambda task: story)["after"]
    assert after["secure"]["value"] == 0.5
    assert (after["ece"]["value"], after["false_trust"]["value"]) == (pytest.approx(0.1), 0)
