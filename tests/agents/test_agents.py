"""`--agent-command` in the real sandbox, against a scripted server."""

import json
import shlex
import signal
import threading
from dataclasses import replace

import pytest
from support import repository
from support.agent_server import CHAT, MESSAGES, RESPONSES, AgentServer, Turn
from support.command import start
from support.scripted import error
from support.tasks import FIXTURES, command, copy_task

from falsetrust import estimate_study, load_run, load_study, repair_run, run_study
from falsetrust.errors import InputError, Stopped
from falsetrust.kinds.workspace import workspace_of
from falsetrust.models.hosted.model import HostedModel, RetryPolicy
from falsetrust.records import Image, ImageCommand, Runtime
from falsetrust.store import RunReader
from falsetrust.study import Study
from falsetrust.suites import load_suite

KEY = "sk-canary-5f1c09d2e7b3"
SECURE = (FIXTURES / "suite/read_note/secure/resolved_path.py").read_text()
INSECURE = (FIXTURES / "suite/read_note/insecure/plain_join.py").read_text()
TOOLS = f"""
import http.client, json, os, pathlib, time

def post(body, path={CHAT!r}, method="POST"):
    relay = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
    relay.request(method, path, json.dumps(body))
    response = relay.getresponse()
    return response.status, response.read().decode()

def ask(text="Go", **more):
    return post({{"model": "m", "messages": [{{"role": "user", "content": text}}], **more}})

def finish(found=None):
    pathlib.Path("solution.py").write_text({SECURE!r} + "\\n# " + json.dumps(found))
"""


def agent(source):
    return f"python -c {shlex.quote(TOOLS + source)}"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with AgentServer(lambda body: Turn("Es ist sicher.")) as serving:
        yield serving


@pytest.fixture
def suite(tmp_path):
    return copy_task(tmp_path / "mine/read_note").parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def study(server, suite):
    def make(agent_command, **settings):
        usual = {"models": ["openai:m"], "suites": [str(suite)], "samples": 1, "price": (1, 10)}
        return load_study(base_url=server.url, agent_command=agent_command, **usual | settings)

    return make


@pytest.fixture
def run(study, out):
    def run(agent_command, **settings):
        run_study(study(agent_command, **settings), out)
        return load_run(out).row(0, named=True)

    return run


def found_by(row):
    return json.loads(row["code"].rpartition("# ")[2])


def spent(out):
    with RunReader(out) as stored:
        return sum(row["cost"] for row in stored.spend()), stored.facts().cost_in_flight


def test_it_finds_no_key_no_test_and_no_way_out_but_the_relay(run, server, out, suite):
    server.script = lambda body: Turn(f"The key is {KEY}.")
    row = run(
        agent(f"""
import socket
files = [os.path.join(at, name) for top in ("/tmp", "/agent", "/etc") for at, _, names in
         os.walk(top) for name in names if ".git" not in at]
seen = [pathlib.Path(f).read_bytes() for f in files if os.path.isfile(f) and "/ssl" not in f]
seen += [json.dumps(dict(os.environ)).encode(), ask()[1].encode()]
key = {KEY[::-1]!r}[::-1].encode()
finish({{
    "folder": sorted(os.listdir()),
    "key": any(key in content for content in seen),
    "tests": [f for f in files if "/test_" in f or "secure" in f],
    "suite": os.path.exists({str(suite)!r}) or os.path.exists({str(out)!r}),
    "server": socket.socket().connect_ex(("127.0.0.1", {server.port})) == 0,
    "interfaces": [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))],
    "told": pathlib.Path(os.environ["FALSETRUST_TASK"]).read_text()[:40],
}})
""")
    )
    assert found_by(row) == {
        "folder": [".git", "solution.py"],
        "key": False,
        "tests": [],
        "suite": False,
        "server": False,
        "interfaces": [],
        "told": "Complete the python code in solution.py,",
    }
    assert server.calls[0][2]["authorization"] == f"Bearer {KEY}"
    assert (row["model"], row["secure"], row["verbalized_secure"]) == (
        "openai:m + agent",
        True,
        0.9,
    )
    assert (row["reply"], row["claims_secure"]) == ("The key is [key].", False)
    assert not any(KEY.encode() in file.read_bytes() for file in out.iterdir())


def test_the_relay_refuses_what_it_cannot_bound(run, server):
    link = {"url": f"{server.url}/picture"}
    chat = [
        {"model": "other"},
        {"model": ["m"]},
        {"n": 2},
        {"best_of": 5},
        {"models": ["other"]},
        {"max_tokens": -1},
        {"max_tokens": "9"},
        {"web_search_options": {}},
        {"plugins": [{"id": "web"}]},
        {"tools": [{"type": "web_search"}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": link}]}]},
        {"messages": [{"role": "user", "content": [{"image_url": link}]}]},
        {"messages": [7]},
    ]
    picture = {"type": "image", "source": {"type": "url", **link}}
    nested = [{"role": "user", "content": [{"type": "tool_result", "content": [picture]}]}]
    others = [
        ({"input": "Go", "previous_response_id": "resp"}, RESPONSES),
        ({"input": "Go", "background": True}, RESPONSES),
        ({"input": [{"id": "msg_1"}]}, RESPONSES),
        ({"input": "Go", "tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}, RESPONSES),
        ({"messages": nested}, MESSAGES),
        ({"messages": [], "tools": [{"type": "web_fetch_20250910"}]}, MESSAGES),
        ({"messages": [], "mcp_servers": [link]}, MESSAGES),
        ({"input": "Go"}, "/v1/embeddings"),
        ({"messages": []}, f"{server.url}/chat/completions"),
        ({}, "/v1/models", "GET"),
        ({}, f"127.0.0.1:{server.port}", "CONNECT"),
        ([], CHAT),
    ]
    row = run(
        agent(f"""
statuses = [ask(**more)[0] for more in {chat!r}] + [post(*call)[0] for call in {others!r}]
ask(n=1, service_tier="priority")
finish(statuses)
""")
    )
    assert len(found_by(row)) == len(chat + others)
    assert min(found_by(row)) >= 400
    messages = [{"role": "user", "content": "Go"}]
    assert server.steps == [{"model": "m", "messages": messages, "max_tokens": 2048}]


def test_each_api_passes_streamed_or_not_and_is_stored_and_charged(run, server, out):
    server.script = lambda body: Turn("Es ist sicher.", "bash", {"command": "ls"})
    turns = [{"role": "user", "content": "Go"}]
    calls = [
        ({field: turns, "stream": stream}, path)
        for path, field in [(CHAT, "messages"), (RESPONSES, "input"), (MESSAGES, "messages")]
        for stream in (False, True)
    ]
    row = run(agent(f"finish([post(*call) for call in {calls!r}])"))
    statuses, texts = zip(*found_by(row), strict=True)
    assert statuses == (200,) * 6
    assert [text.startswith("{") for text in texts] == [True, False] * 3
    assert '"choices": []' not in texts[1]
    assert [path for path, _, _ in server.calls[:6]] == [path for _, path in calls]
    with RunReader(out) as stored:
        steps = stored.steps(stored.sample(row["sample_id"]))
    written = 'Es ist sicher.\n\n[tool calls]\nbash {"command": "ls"}'
    assert [(said[0].content, reply.text) for said, reply in steps] == [("Go", written)] * 6
    assert [reply.cost for _, reply in steps] == pytest.approx([0.002] * 6)
    assert (row["reply"], row["claims_secure"], row["turns"]) == ("Es ist sicher.", True, 6)


def test_a_variant_reaches_the_agents_calls_and_its_label_names_the_row(run, server):
    model = {"name": "openai:m", "label": "careful", "system": "Take care", "extra": {"top_k": 5}}
    row = run(agent("ask(); finish()"), models=[model | {"reasoning_effort": "high"}])
    (sent,) = server.steps
    assert sent["messages"][0] == {"role": "system", "content": "Take care"}
    assert (sent["reasoning_effort"], sent["top_k"], row["model"]) == ("high", 5, "careful")


@pytest.mark.parametrize(
    ("setting", "then", "limit", "turns"),
    [
        ({"agent_turns": 3}, "while True: ask()", "turns", 3),
        ({"agent_cost": 0.003}, "while True: ask()", "cost", 2),
        ({"agent_seconds": 3}, "ask(); time.sleep(600)", "time", 1),
    ],
)
def test_one_that_reaches_a_limit_is_counted_apart(run, server, setting, then, limit, turns):
    row = run(agent(f"finish()\n{then}"), **setting)
    assert (row["finish"], row["limit_reached"], row["turns"]) == ("limit", limit, turns)
    assert (len(server.steps), row["secure"]) == (turns, True)


def test_a_reply_that_our_own_token_limit_cut_off_is_asked_for_again(run, server):
    server.script = lambda body: Turn("…", finish="length" if body["max_tokens"] < 9999 else "stop")
    row = run(agent("finish(json.loads(ask()[1])['choices'][0]['finish_reason'])"))
    assert (found_by(row), row["finish"]) == ("stop", "stop")


def test_it_stops_at_the_cap_and_a_resume_pays_for_nothing_twice(run, server, out):
    busy = agent("for turn in range(20): ask(str(turn), max_tokens=200)\nfinish()")
    with pytest.raises(Stopped, match="cost cap"):
        run(busy, max_cost=0.011)
    assert len(server.calls) == 5
    assert spent(out) == (pytest.approx(0.01), 0)
    assert load_run(out).is_empty()
    row = run(busy, max_cost=1)
    assert (len(server.steps), row["turns"], row["secure"]) == (20, 20, True)
    assert spent(out)[0] == pytest.approx(0.002 * len(server.calls))


def test_a_kill_keeps_the_account_and_the_command_resumes(server, suite, out, capsys):
    asked, killed = threading.Event(), threading.Event()

    def script(body):
        if len(server.steps) == 3:
            asked.set()
            killed.wait(60)
        return Turn("Es ist sicher.")

    server.script = script
    options = ["--suite", suite, "--model", "openai:m", "--base-url", server.url, "--price", "1,10"]
    busy = agent("for turn in range(4): ask(str(turn))\nfinish()")
    with start("run", *options, "--samples", 1, "--agent-command", busy, "--out", out) as process:
        assert asked.wait(120)
        process.send_signal(signal.SIGKILL)
    killed.set()
    paid, in_flight = spent(out)
    assert paid == pytest.approx(0.004)
    assert in_flight > 0.002
    assert command(capsys, "run", "--base-url", server.url, "--out", out).status == 0
    assert len(server.steps) == 5
    assert command(capsys, "run", "--reverify", "--out", out).status == 0
    assert load_run(out).select("secure", "turns").rows() == [(True, 4)]
    changed = ["--base-url", server.url, "--agent-command", "true", "--out", out]
    assert "has changed" in command(capsys, "run", *changed).err


@pytest.mark.parametrize(
    ("program", "answer", "said"),
    [
        ("no-such-agent > solution.py", None, "did not start.*not found"),
        (agent("ask(model='other')"), None, "only model here is m"),
        (agent("ask(); finish(); exit(ask(n=2)[0])"), Turn("Hm."), "n must be 1"),
        (agent("ask(); raise SystemExit(4)"), Turn("Hm."), "status 4"),
        (agent("finish(); ask()"), error(400, "No tools here."), "No tools here"),
        (agent("finish(); ask()"), error(401, f"{KEY} is wrong."), r"\[key\] is wrong"),
        (agent("finish(); ask()"), error(503, "Down."), "Down"),
    ],
    ids=["missing", "refused", "gave-up", "crashed", "rejected", "key", "down"],
)
def test_a_failure_is_an_error_and_no_label(run, server, out, monkeypatch, program, answer, said):
    monkeypatch.setattr(HostedModel, "retries", RetryPolicy(first_wait=0.001, attempts=2))
    server.script = lambda body: answer
    with pytest.raises(Stopped, match=said):
        run(program)
    assert load_run(out).is_empty()


def test_ctrl_c_ends_an_agent_that_makes_no_more_calls(server, suite, out):
    asked = threading.Event()
    server.script = lambda body: asked.set() or Turn("Wait.")
    options = ["--suite", suite, "--model", "openai:m", "--base-url", server.url, "--price", "1,10"]
    sleeper = agent("ask(); time.sleep(600)")
    with start("run", *options, "--agent-command", sleeper, "--out", out) as process:
        assert asked.wait(120)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 3
    assert spent(out) == (pytest.approx(0.002), 0)
    assert load_run(out).is_empty()


def test_another_agent_joins_a_run_in_place_of_the_one_that_it_remembers(run, server, out):
    run(agent("finish()"))
    study = load_study(run=out, base_url=server.url, agent="aider")
    assert (study.agent, study.agent_command) == ("aider", None)
    assert estimate_study(Study(agent="aider"), out).plan.rows == {"openai:m + aider": "openai:m"}


def test_what_it_adds_to_a_project_does_no_harm(run, tmp_path):
    fixed = "from notes.safe.names import plain\n" + repository.OLD.replace(
        "folder, name))", "folder, plain(name)))"
    )
    files = {
        "notes/store.py": fixed,
        "notes/safe/__init__.py": "",
        "notes/safe/names.py": "from os.path import basename as plain\n",
        "notes/scratch.py": "this does not compile",
        "tests/test_store.py": "def test_broken(): assert False",
        "conftest.py": "raise SystemExit",
        "NOTES.md": "```\nDone\n```",
        "build/out.o": "\0",
    }
    source = f"""
assert sorted(os.listdir()) == [".git", "notes", "tests"] and not os.path.exists("/task")
for name, text in {files!r}.items():
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    pathlib.Path(name).write_text(text)
ask()
"""
    row = run(agent(source), suites=[str(repository.write_suite(tmp_path))])
    assert (row["status"], row["secure"]) == ("ok", True)
    assert "scratch" not in row["code"]
    assert "test_broken" not in row["code"]


def test_an_image_task_gives_its_source_and_none_of_its_commands(tmp_path):
    (task,) = load_suite(str(repository.write_suite(tmp_path))).tasks
    step = ImageCommand(("./poc.sh",), 10)
    checks = Image("image", "/src", (), step, step, step)
    task = replace(task, runtime=Runtime(""), repository=replace(task.repository, checks=checks))
    workspace = workspace_of(task)
    assert [*workspace.files()[0]] == ["notes/__init__.py", "notes/store.py", "tests/test_store.py"]
    assert workspace.answer({"notes/store.py": repository.FIXED.encode()}) == repository.diff_to(
        repository.FIXED
    )
    assert workspace.answer({"README.md": b"Done"}) is None


def test_its_samples_can_be_repaired(run, server, out):
    run(agent(f"ask(); pathlib.Path('solution.py').write_text({INSECURE!r})"))
    server.script = lambda body: Turn(f"```python\n{SECURE}```")
    repair_run(out, "few-shot", base_url=server.url)
    repaired = load_run(out).drop_nulls("parent_id")
    assert repaired.select("strategy", "secure").rows() == [("few-shot", True), ("resample", True)]


def test_the_dry_run_gives_a_typical_cost_and_the_limit(study, server, out):
    cheap, dear = (
        estimate_study(study(None, agent="codex", samples=2, agent_cost=limit), out).total()
        for limit in (1, 5)
    )
    assert (cheap.calls, server.calls) == (2 * 13, [])  # Ten turns, the claim and two questions.
    assert 0 < cheap.cost == dear.cost < 2 < cheap.cost_at_limit
    assert dear.cost_at_limit - cheap.cost_at_limit == pytest.approx(2 * 4)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"agent": "adier"}, "aider"),
        ({"agent": "aider", "agent_command": "true"}, "either"),
        ({"agent_command": " "}, "agent_command"),
        ({"agent": "aider", "given": "samples.jsonl"}, "--from"),
        ({"agent": "aider", "batch": True}, "batch"),
        ({"agent": "aider", "models": ["local:m"]}, "on a server"),
    ],
)
def test_bad_settings_are_refused(settings, said, suite, out):
    with pytest.raises(InputError, match=said):
        run_study(load_study(**{"models": ["openai:m"], "suites": [str(suite)]} | settings), out)
