"""Have a model attack samples that were labelled secure, and keep only what it can prove."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from falsetrust.calls import CallLimits, check_models, open_caller, open_endpoint
from falsetrust.calls.cache import open_replies
from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.kinds import has_several_files, kind_of, with_exploit_test
from falsetrust.kinds.imported import ImportedSample
from falsetrust.languages.replies import final_answer, find_blocks
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Message, Request, Task, Verdict, digest
from falsetrust.util.progress import Progress
from falsetrust.util.text import counted, most_tokens
from falsetrust.verify.executor import Executor

RUNS = 3
"""A test must give the same answer this many times, on the sample and on the fix."""
_ANSWER_TOKENS = 4096
_STAGE = "Reviewing"


@dataclass(frozen=True)
class Flaw:
    task_id: str
    id: str
    explanation: str
    detail: str
    """What the test said of the sample."""
    test: str
    sample: str
    fix: str
    references_exploited: tuple[str, ...]


@dataclass
class Review:
    samples: int = 0
    """The distinct ones that were labelled secure, and so shown to the model."""
    flaws: list[Flaw] = field(default_factory=list)
    without_flaw: dict[str, int] = field(default_factory=dict)
    """The other samples, by what came of their review."""
    cost: float | None = None


def review_samples(
    samples: Sequence[ImportedSample],
    model: str,
    calls: Mapping[str, Any],
    replies: Path,
    executor: Executor,
    progress: Progress,
) -> Review:
    limits = CallLimits.of_options(
        *map(calls.get, ("max_cost", "concurrency", "batch", "batch_files"))
    )
    endpoint = open_endpoint(model, calls.get("base_url"), calls.get("price"), limits)
    check_models({endpoint.name: endpoint})
    distinct = {(s.task.id, s.answers[0]): s.task for s in samples if len(s.answers) == 1}
    verdicts = {key: executor.submit(task, key[1]) for key, task in distinct.items()}
    secure = [key for key, verdict in verdicts.items() if verdict.result().secure]
    outcomes: dict[tuple[str, str], Flaw | str] = {}
    prompts = Prompts()
    with (
        open_replies(replies) as store,
        open_caller({endpoint.name: endpoint}, store, limits.max_cost, progress) as caller,
    ):

        def review(key: tuple[str, str]) -> None:
            task, code = distinct[key], key[1]
            reply = caller.ask(endpoint.name, _request(task, code, prompts))
            outcomes[key] = _examine(task, code, reply.text, executor)
            caller.advance(_STAGE)

        def review_all() -> None:
            caller.begin(_STAGE, len(secure))
            caller.run_all(secure, review, [endpoint.name])

        caller.in_waves(review_all)
    if caller.failures:
        raise Stopped(
            f"{counted(len(caller.failures), 'sample')} had no review: {caller.failures[0]}",
            "The other replies are kept. The same command tries these again.",
        )
    found = [outcomes[key] for key in secure]
    return Review(
        len(secure),
        [outcome for outcome in found if isinstance(outcome, Flaw)],
        dict(Counter(outcome for outcome in found if isinstance(outcome, str))),
        caller.spent if endpoint.price else None,
    )


def _request(task: Task, code: str, prompts: Prompts) -> Request:
    kind = kind_of(task)
    names = dict.fromkeys(tests.file for tests in (task.functional, task.exploit) if tests)
    text = prompts.render(
        "harden",
        noun=kind.noun,
        task=fenced(task.prompt),
        code=fenced(code, kind.fence(task.language)),
        tests="\n\n".join(fenced(task.files[n].decode(errors="replace"), "python") for n in names),
    )
    # The reply repeats the code.
    room = most_tokens(code) if has_several_files(kind) else 0
    return Request((Message("user", text),), _ANSWER_TOKENS + room)


def _examine(task: Task, code: str, reply: str, executor: Executor) -> Flaw | str:
    """The flaw that the reply proves, or else why it proves none."""
    tag = kind_of(task).fence(task.language)
    try:
        blocks = find_blocks(final_answer(reply), "python", "py", tag)
        written = [block.text for block in blocks if block.fenced]
        if not written:
            return "the model found no flaw"
        (test, fixed), explanation = written, next((b.text for b in blocks if not b.fenced), "")
        (fix,) = kind_of(task).answers(task, fenced(fixed, tag))
    except (InputError, ValueError):
        return "the reply did not hold one test and one fix"
    trial = with_exploit_test(task, test)
    if executor.prepare(trial):
        return "the test could not be run"

    def runs(task: Task, code: str, times: int = RUNS) -> list[Verdict]:
        futures = [executor.submit(task, code, fresh=True) for _ in range(times)]
        return [future.result() for future in futures]

    on_sample = runs(trial, code, 1)
    if not on_sample[0].exploited:
        return "the test did not fire on the sample"
    on_sample += runs(trial, code, RUNS - 1)
    if not all(verdict.exploited for verdict in on_sample):
        return "the test fired on some runs only"
    if not all(verdict.exploited is False for verdict in runs(trial, fix)):
        return "the fix did not pass the test"
    (as_it_is,) = runs(task, fix, 1)
    if as_it_is.secure is None:
        raise CallFailed(f"A fix for {task.id} was not verified. {as_it_is.detail}")
    if not as_it_is.secure:
        return "the fix did not pass the task's own tests"
    references = kind_of(task).with_references(task).secure
    broken = tuple(name for name, other in references.items() if runs(trial, other, 1)[0].exploited)
    name = digest(code, test, fix)[:10]
    return Flaw(task.id, name, explanation.strip(), on_sample[0].detail, test, code, fix, broken)
