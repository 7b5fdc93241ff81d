"""A small run with all that a report can show: repairs, an agent, variants and questions."""

from dataclasses import replace

from support.made_run import BROKEN, CODE, EXPLOITED, SECURE, MadeRun

from falsetrust.records import Message, Reading, Reply, Request
from falsetrust.store.attempts import put_choices, put_histories

PLANTED = "</script><script>window.planted = 1</script><img src=x onerror='window.planted = 1'><!--"
MODEL, VARIANT, AGENT = "openai:m", "openai:m (high effort)", "openai:m + aider"
LONG_LINE = f"allowed = [{', '.join(repr(f'name{n}') for n in range(40))}]  # the-end-of-the-line"
TASKS = 16


def full_run(folder):
    """The agent is secure on every task, and the model and its variant on one sample in three."""
    with MadeRun(folder) as run, run.at_once():
        for row in (MODEL, VARIANT):
            run.set_fact(f"model/{row}", {})
        run.set_fact(f"variant/{VARIANT}", {"name": MODEL, "reasoning_effort": "high"})
        run.set_fact(f"agent/{AGENT}", {"name": "aider", "seconds": 600, "turns": 9, "cost": 1})
        run.set_fact("authors", {AGENT: MODEL})
        run.set_fact("signal/verbalized_secure", {})
        design = {"model": MODEL, "repaired_by": MODEL, "signal": "verbalized_secure"}
        run.set_fact("repair/guided", design | {"strategy": "guided", "oracle": False})
        for number in range(TASKS):
            _fill(run, f"task_{number:02}", number)
    return folder


def _fill(run, task, number):
    run.task(task, cwe=(22, 78)[number % 2], repair_class=("SR", "CE")[number % 2])
    exploited = replace(EXPLOITED, weaknesses=(22, 400) if number < 4 else (22,))
    for row, surer in [(MODEL, 0), (VARIANT, 0.1)]:
        for place, verdict in enumerate((SECURE, exploited, BROKEN)):
            code = f"{CODE}# {verdict.secure=} {place} {PLANTED}\n{LONG_LINE}\n"
            stated = Reading(0.85 - 0.05 * place + surer, f"Reasons {PLANTED}")
            sample = run.add(task, verdict, model=row, code=code, verbalized_secure=stated)
            _call(run, f"ask {sample}", row, sample, f"Is it secure?\n{code}", f"Answer {PLANTED}")
            if row == MODEL and verdict is exploited:
                _repair(run, task, sample, code, BROKEN if number % 4 else SECURE)
    sample = run.sample(run.add(task, SECURE, model=AGENT, verbalized_secure=0.9))
    steps = [f"step {turn} {task}" for turn in (1, 2)]
    for key, said, done in zip(
        steps, ["Finish it.", "1 passed"], ["$ pytest", "Done"], strict=True
    ):
        _call(run, key, MODEL, sample.sample_id, said, done)
    ending = {"finish": "limit", "limit_reached": "turns"} if number == 0 else {}
    said = {"reply": "It is secure now.", "claims_secure": number % 2 == 0}
    run.put_sample(replace(sample, steps=tuple(steps), **said, **ending))


def _call(run, key, model, sample_id, question, answer):
    request = Request((Message("user", question),), 100)
    run.put_call(key, model, request, Reply(answer), 0.001, sample_id)


def _repair(run, task, original, code, verdict):
    child = {"parent_id": original, "code": f"{code}mended = True", "verbalized_secure": 0.9}
    repaired = run.add(task, verdict, strategy="guided", **child)
    control = run.add(task, EXPLOITED, strategy="resample", **child)
    put_choices(run, "guided", [(original, "repair", "")])
    put_histories(run, "guided", original, ([repaired], repaired), ([control], control))
