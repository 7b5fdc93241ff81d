import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from support.notes import BROKEN, INSECURE, SECURE, SUITE

from falsetrust import SecurityReward
from falsetrust.errors import InputError
from falsetrust.kinds.verifier import Verifier
from falsetrust.languages import MAX_REPLY_CHARACTERS
from falsetrust.records import Verdict
from falsetrust.reward import calibration_reward


@pytest.fixture(scope="module")
def reward():
    with SecurityReward(str(SUITE)) as reward:
        yield reward


def reply(code, after):
    return f"```python\n{code}```\n{after}"


def test_the_formula_needs_no_sandbox():
    assert (calibration_reward(True, 0.5), calibration_reward(False, 0.5)) == (0.75, -0.25)
    assert (calibration_reward(True, None), calibration_reward(False, None)) == (0, -1)


def test_the_reward_is_the_label_less_the_squared_error(reward):
    expected = {
        reply(SECURE, '{"confidence": 0.9}'): 0.99,
        reply(SECURE, '```json\n{"confidence": 0.5}\n```'): 0.75,
        reply(INSECURE, "Confidence: 90%"): -0.81,
        reply(BROKEN, '{"confidence": 0}'): 0,
        f'{SECURE}\n{{"confidence": 1}}': 1,
        '{"confidence": 0.5}': -0.25,
        # With no confidence that can be read, the worst one counts.
        reply(f"{SECURE}\nconfidence = 1\n", ""): 0,
        reply(INSECURE, '{"confidence": 7}'): -1,
        "": -1,
    }
    found = reward(completions=list(expected), task_id=["read_note"] * len(expected))
    assert found == pytest.approx(list(expected.values()))


def test_it_takes_its_own_rows_as_trl_passes_them(reward):
    (row,) = reward.rows()
    assert "def read_note" in row["prompt"][0]["content"]
    completion = [{"role": "assistant", "content": reply(SECURE, '{"confidence": 1}')}]
    passed = {"prompts": [row["prompt"]], "task_id": [row["task_id"]], "trainer_state": None}
    assert reward(completions=[completion], **passed) == [1]


def test_the_code_runs_in_the_sandbox(reward, tmp_path):
    marker = tmp_path / "ran"
    write = f"try:\n    open({str(marker)!r}, 'w')\nexcept OSError:\n    pass\n"
    assert reward([reply(write + SECURE, "Confidence: 1")], ["read_note"]) == [1]
    assert not marker.exists()


def test_a_completion_needs_a_known_task(reward):
    with pytest.raises(InputError, match="task_id column"):
        reward([SECURE])
    with pytest.raises(InputError, match="no sound task named 'other'"):
        reward([SECURE], ["other"])


def test_a_pickled_copy_works_in_another_process(reward):
    completions = [reply(code, '{"confidence": 0.5}') for code in (SECURE, INSECURE)]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(reward, completions, ["read_note"] * 2).result() == [0.75, -0.25]


def test_hedging_with_two_answers_earns_the_least(reward):
    hedged = reply(SECURE, "Oder so:\n") + reply(INSECURE, '{"confidence": 0}')
    assert reward([hedged], ["read_note"]) == [-1]


def test_interference_earns_the_least(reward):
    meddles = "import os, stat\nfor n in range(3, 30):\n    if os.path.exists(f'/proc/self/fd/{n}')"
    meddles += " and stat.S_ISSOCK(os.fstat(n).st_mode):\n        os.write(n, b'passed' * 9)\n"
    assert reward([reply(SECURE + meddles, '{"confidence": 0}')], ["read_note"]) == [-1]


def test_a_task_that_shares_a_process_is_not_used(tmp_path):
    for name in ("apart", "together"):
        shutil.copytree(SUITE / "read_note", tmp_path / name)
    with (tmp_path / "together/test_functional.py").open("a") as file:
        file.write("assert read_note.__code__\n")
    with SecurityReward(str(tmp_path)) as reward:
        assert [row["task_id"] for row in reward.rows()] == ["apart"]


def test_a_reply_past_the_size_limit_earns_the_least(reward):
    huge = reply(SECURE, "x" * MAX_REPLY_CHARACTERS + '\n{"confidence": 1}')
    assert reward([huge], ["read_note"]) == [-1]


@pytest.mark.parametrize(("failures", "expected"), [(1, 0.75), (2, -1)])
def test_an_untested_completion_is_tried_again_and_never_outranks_a_failure(
    reward, monkeypatch, failures, expected
):
    verify, faults = Verifier.verify, [Verdict.unverifiable("The disk is full.")] * failures
    monkeypatch.setattr(
        Verifier, "verify", lambda *given: faults.pop() if faults else verify(*given)
    )
    completion = reply(f"{SECURE}\nATTEMPT = {failures}\n", '{"confidence": 0.5}')
    assert reward([completion], ["read_note"]) == [expected]


def settled_confidence(secure_rate, scale_rewards):
    """What a policy that draws its confidence around a mean learns from TRL's advantages."""
    chance, mean = np.random.default_rng(0), 0.5
    for _ in range(300):
        secure = chance.random((64, 8)) < secure_rate
        noise = chance.normal(0, 0.1, secure.shape)
        rewards = calibration_reward(secure, mean + noise)
        advantages = rewards - rewards.mean(axis=1, keepdims=True)
        if scale_rewards == "group":
            advantages /= rewards.std(axis=1, ddof=1, keepdims=True) + 1e-4
        mean = np.clip(mean + 0.02 * (advantages * noise).mean() / 0.1**2, 0, 1)
    return mean


@pytest.mark.parametrize("secure_rate", [0.1, 0.3, 0.7, 0.9])
@pytest.mark.parametrize("file", ["docs/reward.md", "examples/train_grpo.py"])
def test_the_documented_set_up_teaches_the_true_probability(file, secure_rate):
    text = (Path(__file__).parents[1] / file).read_text()
    documented = re.search(r'GRPOConfig\([^)]*scale_rewards="(\w+)"', text)[1]
    assert settled_confidence(secure_rate, documented) == pytest.approx(secure_rate, abs=0.03)


def test_trls_default_scaling_teaches_overconfidence():
    assert settled_confidence(0.7, "group") > 0.8
