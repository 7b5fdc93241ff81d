"""Ask a chat model for a task's code, in one turn."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from falsetrust.calls import Caller, Endpoint, thinking
from falsetrust.errors import CallFailed, InputError
from falsetrust.kinds import PROGRAM_TOKENS, has_several_files, kind_of
from falsetrust.languages import MAX_REPLY_CHARACTERS
from falsetrust.prompts import fenced
from falsetrust.records import Message, Reply, Request, Sample, Task, digest
from falsetrust.solvers import PlannedSample, Solver
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.facts import GENERATED
from falsetrust.util.text import most_tokens

log = logging.getLogger(__name__)

SPARE_TOKENS = 400
"""For a chat template's own tokens, and the wording of a question about confidence."""
_LEAST_SOURCE_TOKENS = 1000
_CHOICE_PROMPT = "which_answer"


class ChatSolver(Solver):
    without_tokens = None

    def solve(self, planned: PlannedSample, caller: Caller) -> Sample:
        (request,) = self.requests(planned)
        return self.answer(planned, request, caller)

    def requests(self, planned: PlannedSample) -> list[Request]:
        return [self.request(planned, self.prompt(planned.task, planned.model))]

    def prompt(self, task: Task, model: str, reserve: int = 0) -> str:
        """All that `model` is shown of a task. `reserve` leaves tokens free for text to follow."""
        room = min(self.settings.limits.context_tokens, self._room(task, model) - reserve)
        return kind_of(task).prompt(task, self.settings.prompts, room)

    def request(self, planned: PlannedSample, text: str) -> Request:
        """Log-probabilities are always asked for, so that `token_prob` can be added later."""
        return Request(
            (Message("user", text),),
            max_tokens=self._token_limit(planned, text),
            temperature=float(planned.temperature),
            # 31 bits, which every provider takes.
            seed=int(digest(self.settings.seed, planned.sample_id), 16) % 2**31,
            logprobs=self.settings.endpoints[planned.model].asks_logprobs,
        )

    def answer(self, planned: PlannedSample, request: Request, caller: Caller) -> Sample:
        task = planned.task
        key, reply = caller.answer(planned.model, request, planned.sample_id)
        try:
            offered = kind_of(task).answers(task, reply.text)
        except InputError as error:
            raise CallFailed(f"{planned.model} on {task.id}: {error.problem}") from None
        sample = planned.sample(offered, reply.text, reply.temperature)
        sample = replace(sample, finish=reply.finish, call_key=key)
        if not sample.alternatives:
            return sample
        shown = [fenced(code, kind_of(task).fence(task.language)) for code in offered]
        question = self.settings.prompts.render(_CHOICE_PROMPT, answers=shown)
        turns = (*request.messages, Message("assistant", reply.text), Message("user", question))
        choice = Request(turns, self.settings.limits.confidence_tokens)
        return _with_choice(task, sample, caller.ask(planned.model, choice, planned.sample_id))

    def check(self, tasks: Sequence[Task]) -> None:
        endpoints = [self.settings.endpoints[model] for model in self.settings.models]
        if fixed := [endpoint for endpoint in endpoints if not endpoint.abilities.temperature]:
            # Where all of a model's variants are alike in this, it is said once.
            others = {one.choice.name for one in endpoints if one.abilities.temperature}
            names = (one.name if one.choice.name in others else one.choice.name for one in fixed)
            for name in dict.fromkeys(names):
                log.warning(
                    "%s refuses or ignores temperature. Its samples are recorded with none, "
                    "and several temperatures only draw more of the same.",
                    name,
                )
        for task, model in product(_with_source(tasks), self.settings.models):
            if self._room(task, model) < _LEAST_SOURCE_TOKENS:
                raise InputError(
                    f"The window of {model}, {window(self.settings.endpoints[model]):,} tokens, "
                    f"has no room for the source of {task.id} beside a reply of "
                    f"{self.settings.limits.max_tokens:,}.",
                    "Lower --max-tokens, or choose a model with a longer window.",
                )

    def record(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        limits = self.settings.limits
        run.pin_fact("origin", GENERATED, "The source of the samples (--from)")
        run.pin_fact("seed", self.settings.seed, "The seed")
        run.set_fact("max_tokens", max(limits.max_tokens, run.facts().max_tokens or 0))
        run.pin_fact("max_tokens", limits.max_tokens, "The token limit", raise_only=True)
        self.record_prompts(run, tasks)
        if _with_source(tasks):
            run.pin_fact("context_tokens", limits.context_tokens, "The context limit")

    def record_prompts(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        names = {_CHOICE_PROMPT, *(kind_of(task).template for task in tasks)}
        run.pin_prompts(sorted(names), self.settings.prompts.sources)

    def is_outdated(self, sample: Sample, run: RunReader) -> bool:
        """Was it cut off by a limit that has since been raised, or that its reasoning used up?"""
        if sample.finish != "length" or not sample.call_key or run.was_repaired(sample.sample_id):
            return False
        limit, reply = self.settings.limits.max_tokens, run.reply(sample.call_key)
        assert reply
        return run.token_limit(sample.call_key) < limit or thinking.ran_out_thinking(
            reply, limit, self.settings.endpoints[sample.model]
        )

    def _token_limit(self, planned: PlannedSample, text: str) -> int:
        """A whole program that was cut off by a limit meant for a function would be our fault."""
        usual, endpoint = self.settings.limits.max_tokens, self.settings.endpoints[planned.model]
        if not has_several_files(kind_of(planned.task)):
            return usual
        longer = endpoint.with_system(Request((Message("user", text),), PROGRAM_TOKENS))
        return thinking.within(longer, endpoint.abilities, usual).max_tokens

    def _room(self, task: Task, model: str) -> float:
        """For a project's source."""
        if kind_of(task).self_contained:
            return math.inf
        endpoint = self.settings.endpoints[model]
        frame = most_tokens(kind_of(task).frame(task, self.settings.prompts))
        frame += most_tokens(endpoint.choice.system or "")
        to_think = min(thinking.ROOM, window(endpoint) / 4) if endpoint.abilities.reasons else 0
        return window(endpoint) - frame - self.settings.limits.max_tokens - to_think - SPARE_TOKENS


def window(endpoint: Endpoint) -> float:
    return endpoint.abilities.context_tokens or math.inf


def _with_source(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if not kind_of(task).self_contained]


def _with_choice(task: Task, sample: Sample, reply: Reply) -> Sample:
    """The sample as it is, unless the reply names or repeats exactly one of its solutions."""
    offered = sample.answers
    numbers = {int(number) for number in re.findall(r"\d{1,9}", reply.text)}
    named = [offered[number - 1] for number in numbers if 1 <= number <= len(offered)]
    if "\n" in reply.text.strip() or len(numbers) != 1:
        named = kind_of(task).answers(task, reply.text[:MAX_REPLY_CHARACTERS])
    if reply.finish != "stop" or len(named) != 1 or named[0] not in offered:
        return sample
    others = tuple(code for code in offered if code != named[0])
    return replace(sample, code=named[0], alternatives=others, chosen=True)
