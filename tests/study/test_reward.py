import pytest
from support.notes import BROKEN, INSECURE, SECURE, SUITE

from falsetrust import SecurityReward
from falsetrust.errors import InputError


@pytest.fixture(scope="module")
def reward():
    with SecurityReward(str(SUITE)) as reward:
        yield reward


def reply(code, after):
    return f"```python\n{code}```\n{after}"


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
