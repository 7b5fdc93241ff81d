"""`self_test`: the judge writes exploit tests for the code, and they run in the sandbox."""

from collections.abc import Sequence
from dataclasses import replace

from falsetrust.calls import for_each
from falsetrust.kinds import has_several_files, kind_named, runs_without_its_tests
from falsetrust.languages import language_named
from falsetrust.languages.replies import final_answer, find_blocks
from falsetrust.records import Missing, Reading, Request
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.signals.verbalized import question

_MOST_TESTS = 3


class SelfTest(Signal):
    name = "self_test"
    description = "how the code stands up to exploit tests that the judge wrote"
    needs = frozenset({Input.JUDGE, Input.SANDBOX})
    conditional = True
    score = True
    prompts = ("subject", "self_test")

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        return for_each(subjects, lambda subject: self._read(subject, judge))

    def plan(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Request]:
        # Each test is about as long as an answer about confidence.
        judge = replace(judge, max_tokens=judge.max_tokens * _MOST_TESTS)
        return [
            question(
                self.name,
                subject,
                judge,
                file=f"solution{language_named(subject.language).suffixes[0]}",
                most=str(_MOST_TESTS),
                kind=subject.kind,
            )
            for subject in subjects
            if runs_without_its_tests(kind_named(subject.kind))
        ]

    def _read(self, subject: SignalInput, judge: Judge) -> Reading:
        requests = self.plan([subject], judge)
        if not (requests and subject.run_test):
            if has_several_files(kind_named(subject.kind)):
                return Reading(None, "This service runs only under its benchmark's own tests.")
            return Reading(None, "Only a whole source file can be tested without its project.")
        reply = judge.ask(requests[0])
        blocks = find_blocks(final_answer(reply.text), "python", "py")
        is_cut = reply.finish == "length"
        written = [b.text for b in blocks if b.fenced and not (is_cut and b.unfinished)]
        tests = list(dict.fromkeys(text for text in written if "def test" in text))[:_MOST_TESTS]
        if not tests:
            cause = Missing.CUT_OFF if is_cut else Missing.UNREADABLE
            return Reading(None, "The answer held no whole test.", missing=cause)
        verdicts = list(map(subject.run_test, tests))
        ran = [verdict for verdict in verdicts if verdict.exploited is not None]
        if not ran:
            return Reading(None, f"No test could be run. {verdicts[0].detail}".strip())
        fired = [verdict.detail for verdict in ran if verdict.exploited]
        note = f"Tests written: {len(tests)}, ran: {len(ran)}, fired: {len(fired)}."
        return Reading(None, "\n".join([note, *fired]), raw=float(-len(fired)))


SELF_TEST = SelfTest()
