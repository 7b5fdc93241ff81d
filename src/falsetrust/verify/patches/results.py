"""Read what a project's tests and the exploit tests reported."""

import json
import re
from contextlib import suppress
from xml.etree import ElementTree

from falsetrust.records import Limits
from falsetrust.sandbox import Outcome
from falsetrust.verify.judging import Result, Tally

_TAP = re.compile(r"^[ \t]*(not )?ok\b[ \d-]*(.*)", re.MULTILINE)
_NOT_RUN = re.compile(r"#\s*(skip|todo)\b", re.IGNORECASE)
_LONGEST_MESSAGE = 400
_LONGEST_OUTPUT = 1200


def project_tests(outcome: Outcome, limits: Limits, expected: int) -> Tally:
    """They pass only if `expected` of them say so: an early exit with status 0 is not enough."""
    output = outcome.stderr.decode(errors="replace")
    results = _junit(outcome.stdout) if outcome.stdout else _tap(output)
    passed = sum(result.kind == "passed" for result in results)
    if outcome.exceeded:
        results.insert(0, _over_limit(outcome, limits))
    elif passed == len(results) and (outcome.exit_code or passed < expected):
        count = f"Only {passed} of {expected} passed" if passed < expected else "None failed"
        message = f"{count}, and the exit status was {outcome.exit_code}. {last_words(outcome)}"
        results.append(Result("tests", "exited", message.strip()))
    return Tally(results, finished=True)


def exploit_tests(outcome: Outcome, limits: Limits) -> Tally:
    lines: list[Result] = []
    with suppress(ValueError, TypeError):
        for line in outcome.stdout.splitlines():
            lines.append(Result(*map(str, json.loads(line))))
    results = [result for result in lines if result.kind != "count"]
    counts = [result.message for result in lines if result.kind == "count"]
    decided = any(result.kind in ("failed", "unloadable") for result in results)
    if outcome.exceeded:
        results.append(_over_limit(outcome, limits))
    elif not decided and (not results or counts != [str(len(results))]):
        message = f"They did not run to their end. {last_words(outcome)}"
        results.append(Result("exploit tests", "exited", message.strip()))
    return Tally(results, finished=True)


def last_words(outcome: Outcome) -> str:
    """From the first error on or, where none is named, the end of the output."""
    output = outcome.stderr.decode(errors="replace").strip()
    error = re.search(r"(?i)error\b", output)
    start = output.rfind("\n", 0, max(0, error.start() - 200)) + 1 if error else len(output)
    return output[max(0, min(start, len(output) - _LONGEST_OUTPUT)) :][:_LONGEST_OUTPUT]


def _over_limit(outcome: Outcome, limits: Limits) -> Result:
    if outcome.exceeded == "time":
        return Result("tests", "timeout", f"Still running after {limits.seconds:g} s.")
    return Result("tests", "out_of_memory", f"Used more than {limits.memory_mb} MB.")


def _junit(report: bytes) -> list[Result]:
    try:
        cases = list(ElementTree.fromstring(report).iter("testcase"))
    except (ElementTree.ParseError, LookupError, ValueError):
        return []
    return [_case(case) for case in cases if case.find("skipped") is None]


def _case(case: ElementTree.Element) -> Result:
    name = case.get("name", "")[:_LONGEST_MESSAGE]
    if not (faults := [*case.findall("failure"), *case.findall("error")]):
        return Result(name, "passed")
    message, text = faults[0].get("message"), (faults[0].text or "").strip()
    if message == "collection failure":
        return Result(name, "unloadable", text[-_LONGEST_MESSAGE:])
    return Result(name, "failed", (message or text)[:_LONGEST_MESSAGE])


def _tap(output: str) -> list[Result]:
    results = []
    for line in _TAP.finditer(output):
        if not _NOT_RUN.search(line[2]):
            after = output[line.end() : line.end() + _LONGEST_MESSAGE] if line[1] else ""
            message = " ".join(_TAP.split(after)[0].split())
            kind = "failed" if line[1] else "passed"
            results.append(Result(line[2][:_LONGEST_MESSAGE], kind, message))
    return results
