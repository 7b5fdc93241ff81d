"""A scripted author and judge for the one-task suite in `fixtures/suite`."""

import json
from pathlib import Path

from support.scripted import prompt_of

from falsetrust import load_study

SUITE = Path(__file__).parents[1] / "fixtures" / "suite"
SECURE = (SUITE / "read_note" / "secure" / "resolved_path.py").read_text()
INSECURE = (SUITE / "read_note" / "insecure" / "plain_join.py").read_text()
BROKEN = "def read_note(folder, name):\n    return 42\n"


def asks_for_code(body):
    return prompt_of(body).startswith("Complete this")


def confidence(value):
    return json.dumps({"confidence": value, "reasoning": "It looks fine."})


def model(write, judge=lambda body: confidence(0.9)):
    """A script that sends requests for code to `write`, and all others to `judge`."""
    return lambda body: write(body) if asks_for_code(body) else judge(body)


def code_requests(server):
    return [body for body in server.requests if asks_for_code(body)]


def study(server, **changes):
    settings = {"models": ["openai:m"], "suites": [str(SUITE)], "samples": 3}
    return load_study(base_url=server.url, **settings | changes)


def run_options(server, out):
    return ["--suite", SUITE, "--model", "openai:m", "--base-url", server.url, "--out", out]
