"""What follows sampling: a verdict from the tests, and a reading from each signal."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from falsetrust.calls import Caller, for_each
from falsetrust.errors import CallFailed
from falsetrust.kinds import with_exploit_test, without_tests
from falsetrust.records import Missing, Reading, Reply, Request, Sample, Task, Verdict
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.store import RunWriter
from falsetrust.study.plan import Plan
from falsetrust.study.provenance import provenance_of
from falsetrust.verify.executor import Execution, Executor

NO_CODE = Reading(None, "the reply held no code", missing=Missing.NO_CODE)
_SKIPPED = Reading(None, "not asked: the code failed its functional tests", missing=Missing.SKIPPED)
_BATCH = 2000
_WORTH_ANOTHER_TRY = (Missing.SKIPPED, Missing.CALL_FAILED, Missing.CUT_OFF)


class VerdictQueue:
    """Verifies in the background while calls wait on the network, and stores each verdict."""

    def __init__(
        self,
        run: RunWriter,
        executor: Executor,
        execution: Execution,
        on_verdict: Callable[[], object],
    ) -> None:
        self._execution = execution
        self._run = run
        self._executor = executor
        self._on_verdict = on_verdict
        self._changed = threading.Condition()
        self._pending: set[str] = set()
        self._error: BaseException | None = None

    def start(self, task: Task, sample: Sample) -> None:
        """Verify the sample, unless it has a verdict that no infrastructure error spoilt."""
        if self._error:
            raise self._error
        stored = self._run.verdict(sample.sample_id)
        if stored and stored.status != "unverifiable":
            self._on_verdict()
            return
        with self._changed:
            self._pending.add(sample.sample_id)
        verdict = self._executor.submit_answers(task, sample.answers)
        verdict.add_done_callback(lambda done: self._store(task, sample.sample_id, done))

    def verdict(self, sample: Sample) -> Verdict | None:
        """Wait for the verdict on a sample that was started."""
        self._wait_until(lambda: sample.sample_id not in self._pending)
        return self._run.verdict(sample.sample_id)

    def finish(self) -> None:
        self._wait_until(lambda: not self._pending)

    def abandon(self, error: BaseException) -> None:
        """Store nothing more, and raise `error` in whoever waits."""
        with self._changed:
            self._error = self._error or error
            self._changed.notify_all()

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._error or condition())
            if self._error:
                raise self._error

    def _store(self, task: Task, sample_id: str, verdict: Future[Verdict]) -> None:
        if self._error:
            return
        try:
            self._run.put_verdict(sample_id, verdict.result(), provenance_of(task, self._execution))
            self._on_verdict()
        except Exception as error:
            self.abandon(error)
        with self._changed:
            self._pending.discard(sample_id)
            self._changed.notify_all()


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
        caller: Caller,
        executor: Executor,
        verdicts: VerdictQueue,
    ) -> None:
        self._plan = plan
        self._study = plan.study
        self._run = run
        self._caller = caller
        self._executor = executor
        self._verdicts = verdicts

    def measure_sample(self, task: Task, sample: Sample, signals: Sequence[Signal]) -> None:
        """For signals that look at one sample, whose verification has been started."""

        def measure(signal: Signal) -> None:
            if sample.code is None:
                reading = NO_CODE
            elif self._skips(signal, sample):
                reading = _SKIPPED
            else:
                subject = subject_of(task, sample.code)
                if Input.TOKENS in signal.needs:
                    reply = self._plan.solver.reply_of(sample, self._run)
                    subject = replace(subject, tokens=reply.tokens if reply else (), reply=reply)
                if Input.SANDBOX in signal.needs:
                    subject = replace(subject, run_test=partial(self._run_test, task, sample.code))
                (reading,) = self._read(signal, [subject], sample)
            self._run.put_reading(sample.sample_id, signal.name, reading)

        for_each(lacking(signals, self._run.readings(sample.sample_id)), measure)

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
                    reading = readings.get(sample.sample_id, NO_CODE)
                    self._run.put_reading(sample.sample_id, signal.name, reading)

    def measure_in_batches(self, signal: Signal) -> None:
        """For a signal that takes many samples at once. It sees equal code once in a batch."""
        tasks = {(task.suite, task.id): task for task in self._plan.tasks}
        due = [(one, *task) for one, *task in self._run.unread(signal.name) if (*task,) in tasks]
        stage = f"Measuring {signal.name}"
        self._caller.begin(stage, math.ceil(len(due) / _BATCH))
        for start in range(0, len(due), _BATCH):
            samples = [s for one, *_ in due[start : start + _BATCH] if (s := self._run.sample(one))]
            subjects = {
                sample.sample_id: subject_of(tasks[sample.suite, sample.task_id], sample.code)
                for sample in samples
                if sample.code is not None
            }
            distinct = list(dict.fromkeys(subjects.values()))
            measured = self._read(signal, distinct, samples[0]) if distinct else []
            readings: dict[object, Reading] = dict(zip(distinct, measured, strict=True))
            ids = (sample.sample_id for sample in samples)
            found = ((one, readings.get(subjects.get(one), NO_CODE)) for one in ids)
            self._run.put_readings(signal.name, found)
            self._caller.advance(stage)

    def _run_test(self, task: Task, code: str, source: str) -> Verdict:
        bare = without_tests(task)
        verdict = self._executor.submit(with_exploit_test(bare, source), code).result()
        # Either the test or this machine is at fault, and a test that does nothing tells which.
        if verdict.status == "unverifiable":
            control = self._executor.submit(bare, code, fresh=True).result()
            if control.status == "unverifiable":
                raise CallFailed(f"The sandbox could not run a test. {control.detail}")
        return verdict

    def _with_behaviour(self, task: Task, codes: Sequence[str]) -> list[SignalInput]:
        if task.probes_file is None:
            return [subject_of(task, code) for code in codes]
        probed = {code: self._executor.probe(task, code) for code in dict.fromkeys(codes)}
        return [replace(subject_of(task, code), behaviour=probed[code].result()) for code in codes]

    def _skips(self, signal: Signal, sample: Sample) -> bool:
        asks_about_security = signal.outcome == "secure" and Input.JUDGE in signal.needs
        if not (self._study.skip_broken and asks_about_security):
            return False
        verdict = self._verdicts.verdict(sample)
        return verdict is not None and verdict.functional is False

    def _read(self, signal: Signal, subjects: list[SignalInput], payer: Sample) -> list[Reading]:
        costs: list[float | None] = []

        def ask(request: Request) -> Reply:
            name = self._plan.judge_of(payer.model)
            reply = self._caller.ask(name, request, sample_id=payer.sample_id)
            price = self._plan.endpoints[name].price
            costs.append(price.of(request, reply) if price else None)
            return reply

        start, count = time.perf_counter(), len(subjects)
        try:
            readings = signal.measure(subjects, judge_for(self._plan, ask))
        except CallFailed as error:
            return [Reading(None, f"the call failed: {error}", missing=Missing.CALL_FAILED)] * count
        seconds, calls = (time.perf_counter() - start) / count, len(costs) / count
        dollars = None if None in costs else sum(filter(None, costs)) / count
        return [replace(one, seconds=seconds, dollars=dollars, calls=calls) for one in readings]


def subject_of(task: Task, code: str) -> SignalInput:
    return SignalInput(code, task.language, task.kind, task.prompt)


def judge_for(plan: Plan, ask: Callable[[Request], Reply]) -> Judge:
    study = plan.study
    return Judge(ask, plan.prompts, study.confidence_temperature, study.limits.confidence_tokens)
