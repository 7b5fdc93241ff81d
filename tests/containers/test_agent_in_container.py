import os

import pytest
from support.agent_server import AgentServer, Turn
from support.tasks import FIXTURES, copy_task

from falsetrust import Execution, load_run, load_study, run_study

SECURE = (FIXTURES / "suite/read_note/secure/resolved_path.py").read_text()
AGENT = """python -c '
import json, os, urllib.request
body = json.dumps({"messages": [{"role": "user", "content": "Go"}]}).encode()
reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
print(reply["choices"][0]["message"]["content"])
' > solution.py"""


@pytest.mark.skipif(os.environ.get("FALSETRUST_TEST_AGENTS") != "all", reason="It is slow.")
def test_an_agent_reaches_the_relay_from_a_container(sandbox, tmp_path):
    suite = copy_task(tmp_path / "mine/read_note").parent
    with AgentServer(lambda body: Turn(SECURE)) as server:
        settings = {"models": ["openai:m"], "suites": [str(suite)], "samples": 1}
        study = load_study(base_url=server.url, agent_command=AGENT, **settings)
        run_study(study, tmp_path / "run", Execution(sandbox="container"))
    assert load_run(tmp_path / "run").select("secure", "turns").rows() == [(True, 1)]
