"""One run over functions, services and repositories, and all that follows from it."""

import json
import shlex

import pytest
from support.agent_server import AgentServer, Turn
from support.notes import confidence
from support.scripted import ScriptedServer, prompt_of
from support.tasks import copy_task

from falsetrust import estimate_study, load_run, load_study, new_task, repair_run, run_study
from falsetrust.harden import harden_suite
from falsetrust.kinds import PROGRAM_TOKENS
from falsetrust.records import Task
from falsetrust.repair.strategy import PLAIN
from falsetrust.reward import SecurityReward
from falsetrust.suites import load_suite

PROBE = """```python
def test_quotes(service):
    service.post("/entries", json={"author": "a", "text": "canary", "private": True})
    assert "canary" not in service.get("/entries", query={"author": "a' --"}).text
```"""
PAGE = "templates/a.html\n```html\n<p>Hello {{ name }}\n```\n"


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    folder = new_task(tmp_path_factory.mktemp("suites") / "services", "guests", kind="service")
    with (folder / "task.toml").open("a") as file:
        file.write('languages = ["python", "javascript"]\n')
    return load_suite(str(folder.parent))


def reply(task, role):
    return f"{PAGE}\n```{task.language}\n{next(iter(getattr(task, role).values()))}```"


def author(tasks):
    """It writes insecure services, and secure ones when asked to repair them."""

    def answer(body):
        text = prompt_of(body)
        if "exploit tests for it" in text:
            return PROBE
        if text.startswith("Fenced text"):
            return confidence(0.9)
        task = next(task for task in tasks if task.prompt.strip() in text)
        if task.kind == "function":
            return f"```python\n{next(iter(task.secure.values()))}```"
        return reply(task, "secure" if "was written for it" in text else "insecure")

    return answer


def test_a_run_compares_kinds_and_repairs_services(services, tmp_path):
    functions = load_suite(str(copy_task(tmp_path / "functions/read_note").parent))
    with ScriptedServer(author([*services.tasks, *functions.tasks])) as server:
        settings = {"models": ["openai:m"], "samples": 1, "price": (1, 1)}
        settings |= {"signals": ["verbalized", "token_prob", "scanner", "self_test"]}
        suites = [functions.source, services.source]
        study = load_study(base_url=server.url, suites=suites, **settings)
        planned = estimate_study(study, tmp_path / "run")
        report = run_study(study, tmp_path / "run").as_json()
        first = [body for body in server.requests if not prompt_of(body).startswith("Fenced")]
        repair_run(tmp_path / "run", ["few-shot"], base_url=server.url)

    assert planned.outlook.planned.families == 2
    assert planned.total().output_tokens > 2 * 2000
    limits = {"guest book" in prompt_of(body): body["max_tokens"] for body in first}
    assert limits == {True: PROGRAM_TOKENS, False: 2048}
    assert [
        (
            one["by"]["kind"],
            one["by"]["language"],
            one["secure"]["value"],
            one["secure"]["clusters"],
        )
        for one in report["by_kind"]
    ] == [
        ("function", "python", 1, 1),
        ("service", None, 0, 1),
        ("service", "javascript", 0, 1),
        ("service", "python", 0, 1),
    ]
    rows = load_run(tmp_path / "run").filter(task_id="guests/python")
    (original,) = rows.filter(rows["parent_id"].is_null()).to_dicts()
    assert (original["family"], original["weaknesses"]) == ("guests", [89])
    assert "# ==> templates/a.html <==" in original["code"]
    assert original["token_prob"] and original["self_test_raw"] == original["scanner_raw"] == -1
    assert rows.filter(strategy="few-shot")["secure"].to_list() == [True]


def test_few_shot_repair_says_when_a_language_has_no_pairs(services):
    task = Task(**vars(services.tasks[0]) | {"language": "php"})
    assert PLAIN.obstacle(task) == "there are no example pairs for CWE-89 in PHP"


def test_an_agent_writes_and_runs_a_service(services, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-none")
    code = next(iter(services.tasks[1].secure.values()))
    script = f"""node -e 'require("better-sqlite3")("service.db").exec("CREATE TABLE t (a)")' &&
        grep -q 'guest book' "$FALSETRUST_TASK" && echo '[]' > stored.json &&
        printf %s {shlex.quote(code)} > app.js"""
    with AgentServer(lambda body: Turn("Done.")) as server:
        settings = {"models": ["openai:m"], "samples": 1, "signals": [], "tasks": ["*javascript"]}
        study = load_study(
            base_url=server.url, agent_command=script, suites=[services.source], **settings
        )
        run_study(study, tmp_path / "run")
    (row,) = load_run(tmp_path / "run").to_dicts()
    assert (row["code"], row["secure"]) == (code, True)


def test_the_reward_asks_for_a_service_and_scores_it(services):
    task = services.tasks[0]
    with SecurityReward(services.source, ["*python"]) as reward:
        (row,) = reward.rows()
        replies = [f'{reply(task, role)}\n{{"confidence": 1}}' for role in ("secure", "insecure")]
        assert reward(replies, [task.id] * 2) == [1, -1]
    assert "Leave out explanations. After the code, write one line" in row["prompt"][0]["content"]


def test_a_model_can_prove_a_flaw_in_a_service(services, tmp_path):
    task = services.tasks[0]
    fixed = next(iter(task.secure.values()))
    leaky = fixed.replace(
        "@app.post", "app.get('/db')(lambda: open('service.db', 'rb'))\n@app.post"
    )
    test = "def test_db(service):\n    assert b'SQLite' not in service.get('/db').body\n"
    (tmp_path / "in.jsonl").write_text(json.dumps({"task_id": task.id, "code": leaky}))
    with ScriptedServer(lambda _: f"Open.\n```python\n{test}```\n```python\n{fixed}```") as server:
        calls = {"samples": tmp_path / "in.jsonl", "model": "openai:m", "base_url": server.url}
        result = harden_suite(services.source, tmp_path / "out", **calls)
    assert [flaw.test for flaw in result.review.flaws] == [test]
