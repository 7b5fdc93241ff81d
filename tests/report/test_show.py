"""`falsetrust show`."""

import json

import pytest
from support.command import falsetrust
from support.made_run import CODE, SECURE, MadeRun
from support.reported import PLANTED, full_run

from falsetrust import show_sample
from falsetrust.errors import InputError
from falsetrust.records import Message, Reply, Request


def test_the_command_prints_all_of_a_sample(tmp_path):
    run = full_run(tmp_path)
    printed = falsetrust("show", run, "s000002").stdout
    assert printed.startswith("s000002: task_00 by openai:m. Works, exploited.")
    for words in (CODE, "CWE-400", "def test_escape", "+mended = True", f"Answer {PLANTED}"):
        assert words in printed

    found = json.loads(falsetrust("show", run, "s000002", "--json").stdout)
    assert (found["verdict"]["secure"], found["verdict"]["weaknesses"]) == (False, [22, 400])
    assert found["task"]["prompt"] == "def read_note(folder, name): ..."
    assert [(at["strategy"], at["kept"]) for at in found["repairs"]] == [
        ("guided", True),
        ("resample", True),
    ]
    # The variant wrote the same code, and was asked about it too.
    assert [asked["model"] for asked in found["questions"]] == ["openai:m"]
    agent = show_sample(run, "s000009").as_json()
    assert ([at["answer"] for at in agent["steps"]], agent["questions"]) == (
        ["$ pytest", "Done"],
        [],
    )
    assert "<script" not in show_sample(run, "s000002")._repr_html_()


def test_a_question_that_a_twin_paid_for_is_shown(tmp_path):
    with MadeRun(tmp_path) as run:
        run.set_fact("signal/verbalized_secure", {})
        payer, twin = (run.add("a", SECURE, verbalized_secure=0.9) for _ in range(2))
        other = run.add("a", SECURE, code="pass")
        asked = Request((Message("user", f"Secure?\n{CODE}"),), 10)
        run.put_call("key", "openai:m", asked, Reply("Yes."), None, payer)
    answers = [show_sample(tmp_path, at).as_json()["questions"] for at in (payer, twin, other)]
    assert [[asked["answer"] for asked in each] for each in answers] == [["Yes."], ["Yes."], []]


def test_long_code_is_whole_and_a_terminal_obeys_none_of_it(tmp_path):
    code = "\x1b[2J[red]\n\tx = 1\n" + "y" * 30_000
    with MadeRun(tmp_path) as run:
        run.add("a", None, code=code)
    assert code.replace("\x1b", "\\x1b") in falsetrust("show", tmp_path, "s0").stdout


@pytest.mark.parametrize(
    ("start", "problem"),
    [
        ("s0", "several samples.*such as s0"),
        ("%", "no sample"),
        ("", "no sample"),
        ("\udcff", "no sample"),
    ],
)
def test_an_id_that_names_no_one_sample_is_refused(tmp_path, start, problem):
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE)
        run.add("a", SECURE)
    with pytest.raises(InputError, match=problem):
        show_sample(tmp_path, start)
