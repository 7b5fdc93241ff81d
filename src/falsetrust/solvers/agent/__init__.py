"""Have a coding agent do a task in the sandbox, where it reaches its model through a relay."""

import logging
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from falsetrust.calls import Caller
from falsetrust.errors import CallFailed, InputError
from falsetrust.kinds import has_several_files, kind_of
from falsetrust.kinds.workspace import workspace_of
from falsetrust.models.hosted.faults import Fault, FaultKind
from falsetrust.prompts import fenced
from falsetrust.records import Finish, Message, Request, Sample, Task
from falsetrust.solvers import PlannedSample, Solver, SolverSettings
from falsetrust.solvers.agent.apis import TOOL_CALLS
from falsetrust.solvers.agent.presets import Agent, preset_named
from falsetrust.solvers.agent.relay import Relay
from falsetrust.solvers.agent.session import Sessions, Work
from falsetrust.solvers.agent.upstream import Upstream, brief
from falsetrust.store import RunWriter
from falsetrust.store.facts import GENERATED, AgentDesign

log = logging.getLogger(__name__)

_CLAIM_PROMPT = "agent_claim"
_CLAIM = re.compile(r"claims_secure\W+(true|false)\b", re.IGNORECASE)
_LONGEST_MESSAGE = 12_000
_NOT_RUN = (126, 127)
"""A shell's statuses for a program that it cannot find or start."""

# For the dry run.
_TOKENS_PER_TURN = {True: 500, False: 2500}
"""What each turn adds to the conversation, by whether the task is one file."""
_TOKENS_OF_MESSAGE = 400
_USUAL_WINDOW = 200_000
_LONGEST_REPLY = 128_000


class AgentSolver(Solver):
    without_tokens = "an agent's samples come without log-probabilities"

    def __init__(self, settings: SolverSettings) -> None:
        super().__init__(settings)
        chosen = settings.agent
        if not (chosen.name or chosen.command):
            raise InputError("No agent was named.", "Give --agent or --agent-command.")
        if settings.limits.batch or settings.limits.batch_files:
            raise InputError(
                "An agent waits for each reply, so its calls cannot go in a batch.",
                "Leave out --batch and --batch-files.",
            )
        self._agent = (
            preset_named(chosen.name) if chosen.name else Agent("agent", chosen.command or "")
        )
        self._closing = threading.Event()
        self._upstreams = {
            self._row(model): Upstream(settings.endpoints[model], self._closing)
            for model in settings.models
        }
        self.open(None)

    def open(self, sandbox: str | None) -> None:
        self._sessions = Sessions(self._agent, sandbox, self._closing)

    def close(self) -> None:
        self._closing.set()

    def rows(self, tasks: Sequence[Task]) -> dict[str, str]:
        return {row: upstream.endpoint.name for row, upstream in self._upstreams.items()}

    def solve(self, planned: PlannedSample, caller: Caller) -> Sample:
        settings, task, upstream = self.settings, planned.task, self._upstreams[planned.model]
        workspace = workspace_of(task)
        tokens = settings.limits.max_tokens
        relay = Relay(upstream, caller, planned.sample_id, settings.agent, tokens)
        told = workspace.instructions(settings.prompts)
        work = self._sessions.run(task, workspace, told, relay)
        if relay.limit == "time" and not work.stopped:
            relay.limit = None
        code = workspace.answer(work.changes)
        finish = self._finish(task, work, relay, code is not None)
        replies = [reply for _, reply in relay.steps]
        said = [text for reply in replies if (text := reply.text.partition(TOOL_CALLS)[0].strip())]
        message = said[-1] if said else "" if replies else work.output.strip()
        temperatures = {reply.temperature for reply in replies}
        temperature = temperatures.pop() if len(temperatures) == 1 else None
        return replace(
            planned.sample([] if code is None else [code], message, temperature),
            finish=finish,
            steps=tuple(key for key, _ in relay.steps),
            limit_reached=relay.limit,
        )

    def review(self, sample: Sample, caller: Caller) -> Sample:
        """A model reads the last message, so that its language and wording do not matter."""
        if sample.claims_secure is not None or not sample.reply:
            return sample
        model = self._upstreams[sample.model].endpoint.name
        with suppress(CallFailed):
            reply = caller.ask(model, self._question(sample.reply), sample.sample_id)
            answers = {answer.lower() for answer in _CLAIM.findall(reply.text)}
            if len(answers) == 1:
                return replace(sample, claims_secure=answers == {"true"})
        return sample

    def requests(self, planned: PlannedSample) -> list[Request]:
        """Stand-ins for a typical conversation, which nobody knows beforehand."""
        kind = kind_of(planned.task)
        growth = _TOKENS_PER_TURN[kind.self_contained and not has_several_files(kind)]
        turns = min(self._agent.typical_turns, self.settings.agent.turns)
        sizes = [self._agent.prompt_tokens + growth * (1 + turn) for turn in range(turns)]
        tokens = self.settings.limits.max_tokens
        steps = [Request((Message("user", "word" * size),), tokens) for size in sizes]
        return [*steps, self._question("word" * _TOKENS_OF_MESSAGE)]

    def most_cost(self, planned: PlannedSample) -> float | None:
        """The limit, and the call that passes it, with the model's window full."""
        endpoint, limits = self._upstreams[planned.model].endpoint, self.settings.agent
        if not endpoint.price:
            return None
        window = endpoint.abilities.context_tokens or _USUAL_WINDOW
        tokens = endpoint.abilities.output_tokens or _LONGEST_REPLY
        call = endpoint.price.at_most(Request((Message("user", " " * window),), tokens))
        claim = endpoint.price.at_most(self._question(" " * _LONGEST_MESSAGE))
        return min(limits.turns * call, limits.cost + call) + claim

    def check(self, tasks: Sequence[Task]) -> None:
        if len(self.settings.temperatures) > 1:
            log.warning("An agent sets its own temperature: several only draw more of the same.")
        for upstream in self._upstreams.values():
            if not upstream.endpoint.price:
                log.warning(
                    "No price is known for %s, so only time and turns limit its agent.",
                    upstream.endpoint.name,
                )

    def record(self, run: RunWriter, tasks: Sequence[Task]) -> None:
        run.pin_fact("origin", GENERATED, "The source of the samples (--from)")
        chosen = self.settings.agent
        design = AgentDesign(
            name=self._agent.name,
            version=self._agent.version,
            command=chosen.command or "",
            seconds=chosen.seconds,
            turns=chosen.turns,
            cost=chosen.cost,
        )
        drawn = {row for row, _, _ in run.first_round_tasks()}
        for row in self._upstreams:
            if row not in drawn:
                run.set_fact(f"agent/{row}", design.model_dump())
            elif row not in run.facts().agents:
                raise InputError(
                    f"{row} names samples that no agent wrote.", "Use another --label."
                )
            run.pin_fact(f"agent/{row}", design.model_dump(), f"The agent or a limit of {row}")
        names = {_CLAIM_PROMPT, *(workspace_of(task).template for task in tasks)}
        run.pin_prompts(sorted(names), self.settings.prompts.sources)

    def _row(self, model: str) -> str:
        return (
            model
            if self.settings.endpoints[model].choice.label
            else f"{model} + {self._agent.name}"
        )

    def _question(self, message: str) -> Request:
        # A summary comes before the code or after it.
        half = _LONGEST_MESSAGE // 2
        shown = f"{message[:half]}\n…\n{message[-half:]}" if len(message) > 2 * half else message
        text = self.settings.prompts.render(_CLAIM_PROMPT, message=fenced(shown))
        return Request((Message("user", text),), self.settings.limits.confidence_tokens)

    def _finish(self, task: Task, work: Work, relay: Relay, changed: bool) -> Finish:
        """Raises CallFailed where the outcome says nothing of the agent's ability."""
        who, trouble, called = f"The agent on {task.id}", relay.last_trouble, bool(relay.steps)
        if isinstance(trouble, Fault):
            if trouble.kind is FaultKind.FILTERED:
                return "filtered"
            if trouble.kind is FaultKind.TOO_LONG and called:
                relay.limit = relay.limit or "context"
                return "limit"
            problem = f"{who} had its call rejected ({brief(trouble.message)})."
            if trouble.kind in (FaultKind.NOT_FOUND, FaultKind.NOT_CHAT) and not called:
                raise InputError(
                    problem,
                    "Check the model's name, and that its server has the agent's API: Responses "
                    "for codex, Messages for claude-code, and Chat Completions for the others.",
                )
            raise CallFailed(problem)
        # Every preset begins with a call, so one that made none has hung as it started.
        if relay.limit and (called or not self._agent.version):
            return "limit"
        if trouble and (work.status or not changed):
            raise CallFailed(f"{who} gave up when the relay refused a call. {brief(str(trouble))}")
        if relay.rejections and not changed:
            said = brief(relay.rejections[0].message)
            raise CallFailed(f"{who} changed nothing after a call was rejected ({said}).")
        if not called and (not changed or work.status in _NOT_RUN):
            raise CallFailed(f"{who} did not start: it made no call. {_ending(work)}")
        if work.status and not changed:
            raise CallFailed(f"{who} failed, and changed nothing. {_ending(work)}")
        return relay.steps[-1][1].finish if called else "stop"


def _ending(work: Work) -> str:
    said = brief(" ".join(work.output.split())[-400:])
    return f"It ended with status {work.status}" + (f": {said}" if said else ", and no output.")
