"""Fill in the confidence readings that a sample lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from falsetrust.calls.ledger import Ledger
from falsetrust.errors import CallFailed
from falsetrust.records import Missing, Reading, Sample, Task
from falsetrust.signals import Judge, Signal, SignalInput
from falsetrust.store import RunWriter
from falsetrust.study.plan import Plan
from falsetrust.study.verifying import Verifier
from falsetrust.verify.executor import Executor

_NO_CODE = Reading(None, "the reply held no code", missing=Missing.NO_CODE)
_SKIPPED = Reading(None, "not asked: the code failed its functional tests", missing=Missing.SKIPPED)
_WORTH_ANOTHER_TRY = (Missing.SKIPPED, Missing.CALL_FAILED, Missing.CUT_OFF)


def lacking(signals: Sequence[Signal], readings: Mapping[str, Reading]) -> list[Signal]:
    """The signals with no reading, or with a missing one that another try could supply."""
    return [
        signal
        for signal in signals
        if signal.name not in readings or readings[signal.name].missing in _WORTH_ANOTHER_TRY
    ]


class Measurer:
    def __init__(
        self,
        plan: Plan,
        run: RunWriter,
        ledger: Ledger,
        executor: Executor,
        verifier: Verifier,
    ) -> None:
        self._plan = plan
        self._study = plan.study
        self._run = run
        self._ledger = ledger
        self._executor = executor
        self._verifier = verifier

    def measure_sample(self, task: Task, sample: Sample, signals: Sequence[Signal]) -> None:
        """For signals that look at one sample, whose verification has been started."""
        for signal in lacking(signals, self._run.readings(sample.sample_id)):
            if sample.code is None:
                reading = _NO_CODE
            elif self._skips(signal, sample):
                reading = _SKIPPED
            else:
                subject = subject_of(task, sample.code)
                if "tokens" in signal.needs and sample.call_key:
                    reply = self._run.reply(sample.call_key)
                    subject = replace(subject, tokens=reply.tokens if reply else (), reply=reply)
                (reading,) = self._read(signal, [subject], sample)
            self._run.put_reading(sample.sample_id, signal.name, reading)

    def measure_cohort(self, task: Task, cohort: str, signals: Sequence[Signal]) -> None:
        """For signals that compare samples: one new sample changes every sibling's reading."""
        samples = self._run.cohort(cohort)
        stale = {s.name for x in samples for s in lacking(signals, self._run.readings(x.sample_id))}
        if not stale:
            return
        codes = {sample.sample_id: sample.code for sample in samples if sample.code is not None}
        subjects = self._with_behaviour(task, list(codes.values()))
        for signal in (signal for signal in signals if signal.name in stale):
            measured = self._read(signal, subjects, samples[0]) if subjects else []
            readings = dict(zip(codes, measured, strict=True))
            with self._run.at_once():
                for sample in samples:
                    reading = readings.get(sample.sample_id, _NO_CODE)
                    self._run.put_reading(sample.sample_id, signal.name, reading)

    def _with_behaviour(self, task: Task, codes: Sequence[str]) -> list[SignalInput]:
        if task.probes_file is None:
            return [subject_of(task, code) for code in codes]
        probed = {code: self._executor.probe(task, code) for code in dict.fromkeys(codes)}
        return [replace(subject_of(task, code), behaviour=probed[code].result()) for code in codes]

    def _skips(self, signal: Signal, sample: Sample) -> bool:
        asks_about_security = signal.outcome == "secure" and "judge" in signal.needs
        if not (self._study.skip_broken and asks_about_security):
            return False
        verdict = self._verifier.verdict(sample)
        return verdict is not None and verdict.functional is False

    def _read(self, signal: Signal, subjects: list[SignalInput], payer: Sample) -> list[Reading]:
        judge = self._plan.judge_of(payer.model)
        inquiry = Judge(
            lambda request: self._ledger.ask(judge, request, payer.sample_id),
            self._plan.prompts,
            self._study.confidence_temperature,
            self._study.limits.confidence_tokens,
        )
        try:
            return signal.measure(subjects, inquiry)
        except CallFailed as error:
            failed = Reading(None, f"the call failed: {error}", missing=Missing.CALL_FAILED)
            return [failed] * len(subjects)


def subject_of(task: Task, code: str) -> SignalInput:
    return SignalInput(code, task.language, task.kind, task.prompt)
