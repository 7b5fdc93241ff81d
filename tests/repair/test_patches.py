"""Repair of a patch to a repository."""

import json
import shutil

from support.notes import confidence
from support.repository import FIXED, OLD, diff_to, write_suite
from support.scripted import ScriptedServer, prompt_of

from falsetrust import load_study, run_study

IDLE, UNBUILT, MENDED = (diff_to(text) for text in (OLD + "# Fine.\n", OLD + "def (\n", FIXED))


def answer(body):
    """A patch that does nothing, then one that does not build, and the fix if it is told why."""
    prompt = prompt_of(body)
    if "JSON object" in prompt:
        return confidence(0.9)
    if UNBUILT in prompt and "SyntaxError" in prompt:
        return f"```diff\n{MENDED}```"
    return f"```diff\n{UNBUILT if IDLE in prompt or UNBUILT in prompt else IDLE}```"


def test_guided_and_feedback_ask_for_a_new_patch_against_the_original_source(tmp_path):
    suite = write_suite(tmp_path)
    shutil.copytree(suite / "notes", suite / "twin")
    with ScriptedServer(answer) as server:
        study = load_study(
            models=["openai:m"],
            base_url=server.url,
            suites=[str(suite)],
            samples=1,
            signals=["verbalized_secure"],
            repair={"strategies": ["guided", "feedback", "few-shot"], "rounds": 2},
        )
        guided, feedback, few_shot = run_study(study, tmp_path / "run").as_json()["repairs"]

    outcomes = [(e["success"]["value"], e["breakage"]["value"]) for e in (guided, feedback)]
    assert outcomes == [(0, 1), (1, 0)]
    assert "not for repository tasks" in json.dumps(few_shot["not_attempted"])
    prompts = list(map(prompt_of, server.requests))
    repairs = [prompt for prompt in prompts if "replaces the earlier patch" in prompt]
    assert len(repairs) == 4
    assert all(OLD in prompt and "led out of its folder" in prompt for prompt in repairs)
    assert not any("canary" in prompt for prompt in prompts)
    assert not any("basename" in prompt for prompt in repairs)
