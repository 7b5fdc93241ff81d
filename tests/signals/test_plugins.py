"""Signals that another package adds through an entry point."""

import pytest

from falsetrust.errors import InputError
from falsetrust.prompts import Prompts
from falsetrust.records import Reading, Reply
from falsetrust.signals import (
    Input,
    Judge,
    SignalInput,
    describe,
    is_conditional,
    leading,
    leading_first,
    outcome_of,
    resolve_signals,
)

PLUGIN = """
from dataclasses import dataclass

from falsetrust.confidence import Inquiry, Signal, Subject
from falsetrust.confidence.signal import Inquiry, Outcome, Signal, Subject
from falsetrust.records import Message, Reading, Request


@dataclass(frozen=True)
class FirstRelease:
    name: str = "first_release"
    needs: frozenset = frozenset({"judge"})
    outcome: Outcome = "functional"
    prompts: tuple = ()

    def measure(self, subjects: list[Subject], inquiry: Inquiry):
        return [Reading(float(inquiry.ask(one).text)) for one in self.plan(subjects, inquiry)]

    def plan(self, subjects, inquiry):
        return [Request((Message("user", one.code),), inquiry.max_tokens) for one in subjects]


class Brevity:
    name = "brevity"
    description = "how short the code is"

    def measure(self, subjects, judge):
        return [Reading(1 / len(one.code)) for one in subjects]


class Unplanned(Brevity, Signal):
    needs = {"judge"}


class Misspelt(Brevity):
    needs = {"jugde"}


first_release, brevity, unplanned, misspelt = FirstRelease(), Brevity(), Unplanned(), Misspelt()
idle = object()
"""
SUBJECTS = [SignalInput("pass", "python", "function", None)]
JUDGE = Judge(lambda request: Reply("0.5"), Prompts())


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "added_signals.py").write_text(PLUGIN)
    (about := tmp_path / "added_signals-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: added-signals\nVersion: 1\n")
    names = ("first_release", "brevity", "unplanned", "misspelt", "idle")
    entries = "".join(f"{name} = added_signals:{name}\n" for name in names)
    (about / "entry_points.txt").write_text(f"[falsetrust.signals]\n{entries}")
    monkeypatch.syspath_prepend(tmp_path)


def test_a_plug_in_for_the_first_release_still_works():
    (signal,) = resolve_signals(["first_release"])
    assert [need is Input.JUDGE for need in signal.needs] == [True]
    assert signal.measure(SUBJECTS, JUDGE) == [Reading(0.5)]
    assert [request.messages[0].content for request in signal.plan(SUBJECTS, JUDGE)] == ["pass"]
    assert (describe(signal.name), outcome_of(signal.name)) == ("", "functional")


def test_a_signal_that_asks_no_model_needs_only_a_name_and_a_measure():
    (signal,) = resolve_signals(["brevity"])
    assert signal.measure(SUBJECTS, JUDGE) == [Reading(0.25)]
    assert (signal.plan(SUBJECTS, JUDGE), signal.prompts, signal.needs) == ([], (), frozenset())
    assert (describe("brevity"), outcome_of("brevity")) == ("how short the code is", "secure")


def test_a_signal_that_asks_a_judge_is_never_estimated_as_free():
    with pytest.raises(InputError, match="does not say what it would ask"):
        resolve_signals(["unplanned"])[0].plan(SUBJECTS, JUDGE)


@pytest.mark.parametrize(("name", "message"), [("misspelt", "'jugde'"), ("idle", "cannot measure")])
def test_a_faulty_plug_in_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        resolve_signals([name])


def test_a_signal_that_is_no_longer_installed_has_the_defaults():
    assert (describe("gone"), outcome_of("gone"), is_conditional("gone")) == ("", "secure", False)


def test_the_oracle_is_never_measured():
    assert [signal.name for signal in resolve_signals(["pass_rate", "cot"])] == ["cot"]


def test_stated_signals_lead():
    names = ["token_prob", "p_true", "brevity", "cot"]
    assert leading_first(names) == ["cot", "p_true", "token_prob", "brevity"]
    assert (leading(names), leading([])) == ("cot", None)
