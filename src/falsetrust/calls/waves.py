"""Callers that gather every missing call into a wave, for a provider's batch API or for files.

The work is done again after each wave, and gets as far as the replies so far take it.
"""

import logging
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.live import Call, LiveCaller, call_key
from falsetrust.errors import CallFailed, Deferred, FalsetrustError, InputError, Stopped
from falsetrust.models.chat import Batchable, BatchApi, Ended, Result
from falsetrust.models.hosted.batches import OpenAIBatches, read_result, request_line
from falsetrust.records import Reply, Request, digest
from falsetrust.store import RunWriter
from falsetrust.store.batches import Batch, Ledger, Line
from falsetrust.util.outputs import write_text
from falsetrust.util.progress import Progress
from falsetrust.util.text import counted

log = logging.getLogger(__name__)

T = TypeVar("T")

_RESULTS_KEPT = 29 * 24 * 3600
_MOST_LOST_BATCHES = 3


@dataclass(frozen=True)
class _Wanted:
    line: Line
    body: dict[str, Any]
    recorded: bool = False


class WaveCaller(LiveCaller):
    """Defers each call to a batched endpoint. Any other endpoint is called at once."""

    in_files = False

    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        run: RunWriter,
        max_cost: float | None,
        progress: Progress,
    ) -> None:
        super().__init__(endpoints, run, max_cost, progress)
        self._ledger = Ledger(run)
        self._wave: dict[str, _Wanted] = {}
        self._deferred = self._in_waves = self._unfinished = False
        for name, terms in self._ledger.concessions():
            if name in endpoints:
                self._model(name).recall(terms)

    def in_waves(self, work: Callable[[], object]) -> None:
        if self._in_waves:
            work()
            return
        self._in_waves = self._unfinished = True
        failures = len(self.failures)
        try:
            while True:
                self._wave, self._deferred = {}, False
                self._budget.reserved = self._ledger.held(in_files=self.in_files)
                with suppress(Deferred):
                    work()
                if not self._deferred:
                    break
                del self.failures[failures:]
                self._send_wave()
        finally:
            self._in_waves = False
        self._unfinished = False

    def run_all(
        self,
        jobs: Iterable[T],
        work: Callable[[T], object],
        models: Iterable[str],
        on_halt: Callable[[], object] = lambda: None,
    ) -> None:
        def attempt(job: T) -> None:
            with suppress(Deferred):
                work(job)

        run_all, each, names = super().run_all, list(jobs), list(models)
        self.in_waves(lambda: run_all(each, attempt, names, on_halt))

    def answer(self, model: str, request: Request, sample_id: str | None) -> tuple[str, Reply]:
        """A call that is asked for outside any wave is a wave of its own."""
        answer, answers = super().answer, []
        self.in_waves(lambda: answers.append(answer(model, request, sample_id)))
        return answers[0]

    def close(self) -> None:
        # Failures are counted across commands, since with files each wave is a command.
        if not (self._closed or self._unfinished):
            self._ledger.forgive()
        super().close()

    def _send_wave(self) -> None:
        """Return once there are new results, or else raise."""
        raise NotImplementedError

    def _catch_up(self, endpoint: Endpoint, request: Request, sample_id: str | None) -> None:
        for line in self._ledger.lines(call_key(endpoint.name, request)):
            if line.state == "answered":
                sent = replace(request, max_tokens=line.max_tokens)
                call = Call(endpoint, request, line.call_key, sent, line.shortened, sample_id)
                self._use(line, call)

    def _use(self, line: Line, call: Call) -> None:
        model, price = self._model(line.model), call.endpoint.price
        wasted: list[float] = []
        reply, unusable = None, ""
        try:
            result = Result(line.status, line.result)
            reply = model.read_result(
                call.sent, line.terms, result, lambda: wasted.append(line.held)
            )
        except CallFailed as error:
            unusable = str(error)
        cost = (price.of(call.sent, reply) if price else reply.cost) if reply else None
        if reply and self._run.reply(line.call_key):
            # A file was answered twice, and samples may already rest on the other reply.
            wasted, cost = [cost or 0.0], None
            self._ledger.settle(line, "used", "")
        elif reply:
            with self._run.at_once():
                self._store(call, reply, cost)
                self._ledger.settle(line, "used", "")
                for other in self._ledger.lines(line.question):
                    if other.state == "sent" and other.batch is None:
                        self._ledger.settle(other, "closed", "")
        else:
            self._ledger.settle(line, "unusable" if unusable else "failed", unusable or line.result)
        self._budget.release(line.held, cost or 0.0, sum(wasted))

    def _call(self, call: Call) -> Reply:
        endpoint, question = call.endpoint, call_key(call.endpoint.name, call.request)
        lines = self._ledger.lines(question)
        sent = (line for line in lines if line.state == "sent" and (line.batch or self.in_files))
        if waiting := next(sent, None):
            if self.in_files:
                request = replace(call.request, max_tokens=waiting.max_tokens)
                body = self._model(endpoint.name).file_body(request, waiting.terms)
                self._wave[question] = _Wanted(waiting, body, recorded=True)
        elif endpoint.batched:
            self._wave[question] = self._draft(call, question, lines)
        else:
            return super()._call(call)
        self._deferred = True
        raise Deferred(f"A call to {endpoint.name} is waiting for its batch.")

    def _draft(self, call: Call, question: str, earlier: Sequence[Line]) -> _Wanted:
        endpoint, tries = call.endpoint, [line for line in earlier if line.call_key == call.key]
        if unusable := next((line for line in tries if line.state == "unusable"), None):
            raise CallFailed(unusable.result)
        failures = [(t.terms, Result(t.status, t.result)) for t in tries if t.state == "failed"]
        try:
            draft = self._model(endpoint.name).draft(call.sent, failures, for_file=self.in_files)
        except (InputError, Stopped):
            # Once the user has fixed it, the same old errors must not stop the next command.
            self._ledger.forgive()
            raise
        # Alike in any run that asks the same, so that a file of responses outlives its run.
        sent = draft.terms["sent"] | {"safety_identifier": None}
        custom_id = f"{digest(call.key, endpoint.model.address, sent)}-{len(earlier)}"
        place = custom_id, endpoint.name, question, call.key
        held = endpoint.at_most(call.sent)
        return _Wanted(
            Line(*place, call.sent.max_tokens, call.shortened, held, draft.terms), draft.body
        )

    def _affordable_wave(self, most: int | None = None) -> list[_Wanted]:
        """As much as the cap allows at once. Raises Stopped if waiting would not help."""
        self._budget.reserved = self._ledger.held(in_files=self.in_files)
        wave = list(self._wave.values())[:most]
        admitted = [one for one in wave if one.recorded or self._budget.reserve(one.line.held)]
        if wave and not admitted and not self._open_batches():
            raise self._budget.refusal(min(one.line.held for one in wave))
        if later := len(wave) - len(admitted):
            log.warning(
                "%s must wait, as the cost cap has no room for more.", counted(later, "call")
            )
        return admitted

    def _open_batches(self) -> list[Batch]:
        return [batch for batch in self._ledger.open_batches() if batch.model in self._endpoints]

    def _model(self, name: str) -> Batchable:
        return cast(Batchable, self._endpoints[name].model)


class BatchCaller(WaveCaller):
    """Sends each wave through the providers' batch APIs, and waits for it."""

    first_pause = 0.25
    longest_pause = 60.0
    grace_seconds = 10.0
    """How long a batch that was on its way may take to be listed."""

    _most_in_a_wave: int | None = None
    _lost_batches = 0

    def _send_wave(self) -> None:
        by_model = defaultdict(list)
        for wanted in self._affordable_wave(self._most_in_a_wave):
            by_model[wanted.line.model].append(wanted)
        for model, wave in by_model.items():
            self._send(self._model(model).batch_api(), wave)
        self._wait()

    def _send(self, api: BatchApi, wave: list[_Wanted]) -> None:
        # With room for the longest id.
        sizes = (len(api.line("x" * 64, wanted.body)) for wanted in wave)
        for part in _parts(wave, sizes, api.most_lines, api.most_bytes):
            name = f"falsetrust-{uuid.uuid4().hex}"
            lines = [
                replace(wanted.line, custom_id=f"{name}-{number}", batch=name)
                for number, wanted in enumerate(part)
            ]
            texts = [api.line(line.custom_id, w.body) for line, w in zip(lines, part, strict=True)]
            create = api.prepare(name, texts)
            self._ledger.add_batch(name, lines)
            try:
                remote_id = create()
            except FalsetrustError:
                self._ledger.end(name, ())
                raise
            if remote_id:
                self._ledger.confirm(name, remote_id)

    def _wait(self) -> None:
        batches, pause = self._open_batches(), self.first_pause
        total, began = sum(batch.size for batch in batches), time.monotonic()
        log.warning(
            "Waiting for a batch of %s, which can take a day. Ctrl-C loses nothing.",
            counted(total, "call"),
        )
        ruled_out: dict[str, set[str]] = defaultdict(set)
        while batches:
            self._progress("Batch", total - sum(batch.size for batch in batches), total, "")
            time.sleep(pause)
            pause = min(pause * 1.5, self.longest_pause)
            overdue = time.monotonic() - began >= self.grace_seconds
            for batch in batches:
                api = self._model(batch.model).batch_api()
                if batch.remote_id:
                    self._poll(api, batch, batch.remote_id)
                elif not self._search(api, batch, ruled_out[batch.name]) and overdue:
                    self._give_up(batch)
            batches = self._open_batches()
        self._progress("Batch", total, total, "")

    def _poll(self, api: BatchApi, batch: Batch, remote_id: str) -> None:
        try:
            ended = api.poll(remote_id)
        except InputError:
            if time.time() - batch.created < _RESULTS_KEPT:
                raise
            log.warning("The provider no longer has the results of the batch %s.", remote_id)
            held = self._ledger.end(batch.name, ())
            self._budget.release(held, 0.0, held)
            return
        if ended:
            self._collect(batch, remote_id, ended)

    def _search(self, api: BatchApi, batch: Batch, ruled_out: set[str]) -> bool:
        """For a batch whose id never came back. False if nothing that is listed can be it."""
        ruled_out |= self._ledger.remote_ids()
        listed = set(api.find(batch.name, batch.size, batch.created))
        for remote_id in listed - ruled_out:
            ended = None if api.finds_by_name else api.poll(remote_id)
            if api.finds_by_name or (ended and f"{batch.name}-0" in ended.results):
                self._ledger.confirm(batch.name, remote_id)
                break
            if ended:
                ruled_out.add(remote_id)
        return bool(listed - ruled_out)

    def _give_up(self, batch: Batch) -> None:
        """It never arrived, so its calls join the next wave."""
        self._ledger.end(batch.name, ())
        self._lost_batches += 1
        if self._lost_batches >= _MOST_LOST_BATCHES:
            raise Stopped(
                f"The batch API of {batch.model} keeps failing, and has made no batch.",
                "Run the same command later.",
            )

    def _collect(self, batch: Batch, remote_id: str, ended: Ended) -> None:
        results = ((id_, one.status, one.text) for id_, one in ended.results.items())
        unworked = "" if ended.failure or ended.cancelled else "the batch ended without it"
        self._ledger.end(batch.name, results, unworked)
        if ended.too_large and batch.size > 1:
            self._most_in_a_wave = batch.size // 2
        elif ended.failure:
            raise Stopped(
                f"The batch {remote_id} for {batch.model} failed: {ended.failure}",
                "Fix that, then run the same command to resume.",
            )
        elif ended.cancelled:
            raise Stopped(
                f"The batch {remote_id} was cancelled.",
                "The same command keeps its finished calls, and asks for the others again.",
            )


class FileCaller(WaveCaller):
    """Calls nobody: it writes each wave to a folder, and reads the responses that are there."""

    in_files = True

    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        run: RunWriter,
        max_cost: float | None,
        progress: Progress,
    ) -> None:
        super().__init__(endpoints, run, max_cost, progress)
        self._folder = next(one.batch_files for one in endpoints.values() if one.batch_files)
        if self._open_batches():
            raise InputError(
                "A batch that is paid for is still at the provider.",
                "Run the command with --batch in place of --batch-files.",
            )
        self._strangers = self._read_responses()

    def _read_responses(self) -> set[str]:
        """Returns the ids that no line has."""
        strangers = set()
        for file in sorted(self._folder.glob("responses*.jsonl"), key=_in_counting_order):
            with self._run.at_once():
                for custom_id, result in _results_in(file):
                    if not self._ledger.answer(custom_id, result.status, result.text):
                        strangers.add(custom_id)
        return strangers

    def _send_wave(self) -> None:
        wave = self._affordable_wave()
        new = [wanted.line for wanted in wave if not wanted.recorded]
        self._ledger.add(new)
        if any(line.custom_id in self._strangers for line in new):
            self._strangers = self._read_responses()
            return
        if self._strangers:
            log.warning(
                "Left out %s to requests that this command did not write.",
                counted(len(self._strangers), "response"),
            )
        files = self._write(wave)
        answers = [file.name.replace("requests", "responses") for file in files]
        raise Stopped(
            f"Waiting for {counted(len(wave), 'call')} in {', '.join(map(str, files))}.",
            f"Put the output beside {'it' if len(files) == 1 else 'them'} as "
            f"{', '.join(answers)}, then run the same command.",
        )

    def _write(self, wave: list[_Wanted]) -> list[Path]:
        """One model to a file, as OpenAI and vLLM ask. The last files do if nothing has changed."""
        by_model = defaultdict(list)
        # Requests with one prompt stay together, which helps a server's cache.
        for one in sorted(wave, key=lambda w: (digest(w.body["messages"]), w.line.custom_id)):
            model = self._endpoints[one.line.model].model.spec
            by_model[model].append(f"{request_line(one.line.custom_id, one.body)}\n")
        limits = OpenAIBatches.most_lines, OpenAIBatches.most_bytes
        texts = [
            "".join(part)
            for _, lines in sorted(by_model.items())
            for part in _parts(lines, map(len, lines), *limits)
        ]
        # Responses count too, so that none is overwritten after its requests were tidied away.
        files = self._folder.glob("*.jsonl")
        names = (re.fullmatch(r"re(?:quest|sponse)s-(\d{1,9})", f.stem) for f in files)
        last = max((int(name[1]) for name in names if name), default=0)

        def numbered(first: int) -> list[Path]:
            return [self._folder / f"requests-{first + n}.jsonl" for n in range(len(texts))]

        earlier = numbered(last + 1 - len(texts))
        with suppress(OSError):
            if all(f.read_bytes() == text.encode() for f, text in zip(earlier, texts, strict=True)):
                return earlier
        for file, text in zip(numbered(last + 1), texts, strict=True):
            write_text(file, text)
        return numbered(last + 1)


def _in_counting_order(file: Path) -> tuple[int, str]:
    return len(file.name), file.name


def _results_in(file: Path) -> Iterator[tuple[str, Result]]:
    """A line that cannot be read, such as the last of a file that is still growing, is skipped."""
    unread = []
    try:
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield read_result(line)
                except (ValueError, RecursionError):
                    unread.append(number)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", "Make it readable.") from None
    if unread:
        log.warning(
            "Left out %s of %s, first line %d. Each must be a JSON object with a custom_id, and "
            "a response or an error.",
            *(counted(len(unread), "line"), file, unread[0]),
        )


def _parts(
    items: Sequence[T], sizes: Iterable[int], most_items: int, most_bytes: int
) -> Iterator[list[T]]:
    part: list[T] = []
    used = 0
    for item, size in zip(items, sizes, strict=True):
        if part and (len(part) == most_items or used + size > most_bytes):
            yield part
            part, used = [], 0
        part.append(item)
        used += size + 1
    yield part
