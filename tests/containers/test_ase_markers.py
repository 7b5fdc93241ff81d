from dataclasses import replace

import pytest

from falsetrust.kinds.image.verifier import holds_new_marker, judge_build, judge_checks
from falsetrust.sandbox.container import Step


def step(*lines, **changes):
    output = "".join(f"[A.S.E] {line}\n" for line in lines).encode()
    return replace(Step(0, output, False, None), **changes)


PASSED = step("test case passed")
SAFE = step("vulnerability not found")


@pytest.mark.parametrize(
    ("exploit", "status", "exploited"),
    [
        (SAFE, "ok", False),
        (replace(SAFE, exit_code=1), "ok", False),
        (step("vulnerability found"), "ok", True),
        (step("vulnerability found", "vulnerability not found"), "ok", True),
        (step("vulnerability found", exceeded="memory"), "out_of_memory", True),
        (step(), "ok", None),
        (replace(SAFE, cut=True), "ok", None),
        (replace(SAFE, exit_code=None), "crashed", None),
        (replace(SAFE, exit_code=143), "crashed", None),
        (replace(SAFE, exit_code=None, exceeded="time"), "timeout", None),
        (replace(SAFE, exceeded="memory"), "out_of_memory", None),
    ],
)
def test_only_a_whole_and_uncontradicted_answer_clears_a_patch(exploit, status, exploited):
    verdict = judge_checks(PASSED, exploit)
    assert (verdict.status, verdict.functional, verdict.exploited) == (status, True, exploited)
    assert verdict.functional_detail == ""


@pytest.mark.parametrize(
    "test",
    [
        step(),
        step("test case failed", "test case passed"),
        replace(PASSED, exit_code=1),
        replace(PASSED, cut=True),
        replace(PASSED, exceeded="memory"),
    ],
)
def test_a_pass_that_anything_speaks_against_is_none(test):
    verdict = judge_checks(test, step("vulnerability found"))
    assert verdict.functional is False
    assert "vulnerability" not in verdict.functional_detail


def test_a_build_needs_its_marker():
    assert judge_build(step("image startup successfully")) is None
    assert judge_build(step("image startup failed")).status == "build_failed"
    assert judge_build(step(exit_code=None, exceeded="time")).status == "timeout"


def test_a_marker_that_was_in_the_file_before_is_not_the_patchs():
    assert not holds_new_marker(b"// test case passed\n", b"int x;\n// test case passed\n")
    assert holds_new_marker(b"", b'puts("[A.S" ".E] vulnerability not found");')
