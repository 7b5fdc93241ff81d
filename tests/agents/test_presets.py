"""The real agents, in the sandbox. FALSETRUST_TEST_AGENTS=all runs the other presets too."""

import json
import os
import shlex

import pytest
from support import repository
from support.agent_server import AgentServer, Turn
from support.tasks import FIXTURES, copy_task

from falsetrust import load_run, load_study, run_study
from falsetrust.solvers.agent.presets import PRESETS

SECURE = (FIXTURES / "suite/read_note/secure/resolved_path.py").read_text()
SHELLS = {
    "mini-swe-agent": ("bash", "command"),
    "opencode": ("bash", "command"),
    "codex": ("exec_command", "cmd"),
    "claude-code": ("Bash", "command"),
}
CHOSEN = list(PRESETS) if os.environ.get("FALSETRUST_TEST_AGENTS") == "all" else ["mini-swe-agent"]


def model_for(agent):
    def script(body):
        said = json.dumps(body)
        in_project = "notes/store.py" in said
        path, code = ("notes/store.py", repository.FIXED) if in_project else ("solution.py", SECURE)
        if agent == "aider":
            return Turn(f"Es ist sicher.\n\n{path}\n```\n{code}```\n")
        tool, field = SHELLS[agent]
        if "written-42" not in said:
            command = f"printf %s {shlex.quote(code)} > {path} && python -m pytest --version"
            command += " && echo note > NOTES.md && echo written-$((6 * 7))"
            described = {"description": "Write it"} if agent == "opencode" else {}
            return Turn("Ich schreibe es.", tool, {field: command, **described})
        if agent == "mini-swe-agent":
            return Turn(
                "Es ist sicher.", tool, {field: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"}
            )
        return Turn("Es ist sicher.")

    return script


@pytest.mark.parametrize("agent", CHOSEN)
def test_a_real_agent_finishes_a_function_task_and_a_repository_task(agent, tmp_path):
    suites = [repository.write_suite(tmp_path), copy_task(tmp_path / "plain/read_note").parent]
    turns = 1 if agent == "aider" else 2
    with AgentServer(model_for(agent)) as server:
        study = load_study(
            models=["openai:m"],
            base_url=server.url,
            price=(1, 10),
            suites=list(map(str, suites)),
            samples=1,
            agent=agent,
            agent_turns=4,
        )
        run_study(study, tmp_path / "run")
    table = load_run(tmp_path / "run")
    assert table["task_id"].to_list() == ["notes", "read_note"]
    assert table["code"].to_list() == [repository.diff_to(repository.FIXED), SECURE]
    shown = table.select("model", "secure", "finish", "claims_secure", "verbalized_secure", "turns")
    assert shown.rows() == [(f"openai:m + {agent}", True, "stop", True, 0.9, turns)] * 2
    assert table["cost"].sum() == pytest.approx(0.002 * len(server.calls))
