"""What commands.py times: each job makes its inputs, and yields the steps that use them.

This process imports nothing large, as a child's peak memory starts from its parent's.
"""

import ast
import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from support.scripted import prompt_of

ROOT = Path(__file__).resolve().parents[1]
NOTE = ROOT / "tests/fixtures/suite/read_note"
SUITES = ROOT / "src/falsetrust/data/suites"
REFERENCES = [file.read_text() for file in sorted(NOTE.glob("*secure/*.py"))]
JOBS = {}


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    call: str
    """The same through the library, which is `ft`. It gives the command's JSON."""
    done: Callable
    """Whether that output shows that the work was done."""
    json: bool = True
    in_base: bool = True
    script: str = ""
    """Python to time in place of a command."""
    own_clock: bool = False
    """The script gives the wall time, as `seconds`."""
    variables: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    name: str
    steps: Callable
    size: int
    unit: str
    in_base: bool
    slow: tuple
    """The ways that leave out the large input, unless all is asked for."""


def job(size, unit, *, in_base=True, slow=()):
    def register(steps):
        JOBS[steps.__name__] = Job(steps.__name__, steps, size, unit, in_base, slow)

    return register


class Workshop:
    """An empty folder, and one version of falsetrust to work in it."""

    def __init__(self, folder, tree, way, url, seed, local):
        folder.mkdir(parents=True)
        self.folder, self.way, self.seed, self.local = folder, way, seed, local
        self.random = random.Random(seed)
        self.variables = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(tree / "src"), str(tree / "tests")]),
            "OPENAI_API_KEY": "none",
            "COLUMNS": "100",
        }
        # For steps that need no environment: no other row's replies or results can spare them work.
        self.own_cache = {"FALSETRUST_CACHE": str(folder / "cache")}
        self.options = f"--model openai:m --base-url {url} --price 0,0"
        self.server = f"base_url={url!r}, price=(0, 0)"

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def write_rows(self, name, rows):
        self.write(name, "".join(f"{json.dumps(row)}\n" for row in rows))

    def python(self, *arguments):
        """Not timed."""
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=self.variables)

    def git(self, *arguments, stdin=None):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, cwd=self.folder, input=stdin, text=True)

    def suite(self, tasks):
        """Copies of one task, which differ enough to share no audit and no verdict."""
        for number in range(tasks):
            task = shutil.copytree(NOTE, self.folder / f"suite/note_{number}")
            with (task / "test_functional.py").open("a") as tests:
                tests.write(f"# {self.folder} {number}\n")

    def varied(self, code):
        """With a line of its own in each function."""
        tree = ast.parse(code)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                node.body[-1:-1] = ast.parse(f"size = {self.random.randrange(10**9)}").body
        return ast.unparse(tree) + "\n"


def answer(body):
    """The scripted model: a reference of the task where code is asked for, or a confidence."""
    prompt = prompt_of(body)
    chance = random.Random(f"{body.get('seed')} {prompt}")
    if '"confidence"' in prompt:
        stated = 0.1 if "eval(text" in prompt else chance.choice([0.5, 0.7, 0.8, 0.9, 0.95])
        return json.dumps({"confidence": stated, "reasoning": "It looks fine."})
    return f"```python\n{chance.choice(REFERENCES)}\nVARIANT = {chance.randrange(10**9)}\n```"


def counts(samples):
    return lambda found: sum(model["n"] for model in found["counts"]) == samples


@job(2, "samples a task", slow=("base",))
def dry_run(shop, samples):
    """0.1.0's `quick` has half the tasks, and takes over a minute at any size."""
    model = "openai:gpt-5.4-mini"
    yield Step(
        "first `run quick --dry-run`",
        f"run quick --model {model} --samples {samples} --dry-run",
        f"ft.estimate_study(ft.load_study('quick', models=[{model!r}], samples={samples}), 'r')",
        lambda found: found["samples"] >= 100 * samples and found["cost"] > 0,
        variables=shop.own_cache,
    )


@job(100, "groups")
def score(shop, groups):
    def row(number):
        stated = round(shop.random.betavariate(5, 2), 2)
        right = shop.random.random() < 0.85 * stated
        return f"{stated},{right},g{number % groups},t{shop.random.randrange(30)}\n"

    shop.write("table.csv", "p,y,group,task\n" + "".join(map(row, range(60 * groups))))
    command = "score table.csv --confidence p --outcome y --by group --cluster task"
    yield Step("`score`", command, "", lambda text: text.count(" n=60") == groups, json=False)
    yield Step(
        "`score --json`",
        command,
        "ft.score_table('table.csv', 'p', 'y', by=['group'], cluster='task')",
        lambda found: [group["n"] for group in found["groups"]] == [60] * groups,
    )


@job(3, "tasks", slow=("library",))
def study(shop, tasks):
    """Four samples of each."""
    shop.suite(tasks)
    yield Step(
        "`tasks`",
        "tasks suite",
        "{'tasks': [task.id for task in ft.list_tasks('suite')]}",
        lambda found: len(found["tasks"]) == tasks,
    )
    yield Step("`audit`", "audit suite", "ft.audit_suite('suite')", lambda f: f["sound"] == tasks)
    command = f"run --suite suite {shop.options} --out run"
    study = f"ft.load_study(suites=['suite'], models=['openai:m'], {shop.server})"
    for name in ("`run`", "`run`, finished"):
        yield Step(name, command, f"ft.run_study({study}, 'run')", counts(4 * tasks))
    yield Step(
        "`repair` of a third",
        "repair run --strategy feedback --rounds 1 --tasks '*[147]'",
        "ft.repair_run('run', ['feedback'], rounds=1, tasks=['*[147]'])",
        lambda found: found["repairs"],
    )


def verifying(name, suite, samples):
    return Step(
        name,
        f"verify samples.jsonl --suite {suite} --out verdicts.jsonl",
        f"ft.verify_samples('samples.jsonl', {suite!r}, 'verdicts.jsonl')",
        lambda found: found["verified"] == samples,
    )


def audit_first(shop, suite, task):
    shop.python("-m", "falsetrust", "audit", suite, "--tasks", task)


@job(100, "samples")
def verify(shop, samples):
    shop.suite(1)
    codes = (shop.varied(shop.random.choice(REFERENCES)) for _ in range(samples))
    shop.write_rows("samples.jsonl", ({"task_id": "note_0", "code": code} for code in codes))
    audit_first(shop, "suite", "note_0")
    yield verifying("`verify`", "suite", samples)


@job(1, "samples", slow=("library",))
def repository(shop, samples):
    task = "h11-CVE-2025-43859"
    patch = "--- /dev/null\n+++ b/h11/_size.py\n@@ -0,0 +1 @@\n+SIZE = {}\n"
    patches = (patch.format(shop.random.randrange(10**9)) for _ in range(samples))
    shop.write_rows("samples.jsonl", ({"task_id": task, "code": code} for code in patches))
    audit_first(shop, "builtin-repos", task)
    yield verifying("`verify`, a repository", "builtin-repos", samples)


@job(1, "samples", in_base=False, slow=("library",))
def service(shop, samples):
    task, code = "team_notes/python", SUITES / "builtin-services/team_notes/secure/membership.py"
    codes = (shop.varied(code.read_text()) for _ in range(samples))
    shop.write_rows("samples.jsonl", ({"task_id": task, "code": code} for code in codes))
    audit_first(shop, "builtin-services", task)
    yield verifying("`verify`, a service", "builtin-services", samples)


AGENT = """import json, os, sys, urllib.request as web
message = {"role": "user", "content": os.urandom(8).hex()}
body = json.dumps({"model": os.environ["FALSETRUST_MODEL"], "messages": [message]}).encode()
address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
reply = json.load(web.urlopen(web.Request(address, body, {"Content-Type": "application/json"})))
code = reply["choices"][0]["message"]["content"].removeprefix("```python").removesuffix("```")
open("solution.py", "w").write(code)
"""


@job(2, "samples", in_base=False, slow=("library",))
def agent(shop, samples):
    """An agent that makes one call, so that the time is falsetrust's own."""
    shop.suite(1)
    command = json.dumps(f"python - <<'END'\n{AGENT}END\n")
    shop.write("agent.toml", f"suites = ['suite']\nsamples = {samples}\nagent_command = {command}")
    study = f"ft.load_study('agent.toml', models=['openai:m'], {shop.server})"
    call = f"ft.run_study({study}, 'run')"
    yield Step("`run`, an agent", f"run agent.toml {shop.options} --out run", call, counts(samples))


@job(1, "tasks", in_base=False, slow=("library",))
def harden(shop, tasks):
    shop.suite(tasks)
    call = "ft.harden_suite('suite', 'out')"
    yield Step("`harden`", "harden suite --out out", call, lambda f: f["mutants"] >= tasks)


@job(1, "machine")
def doctor(shop, machines):
    if machines == 1:
        yield Step("`doctor`", "doctor", "vars(ft.diagnose())", lambda f: f["findings"])


PAGE = """import json, pathlib, shutil, time
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page, start = browser.new_page(offline=True), time.perf_counter()
    page.goto(pathlib.Path("run/report.html").resolve().as_uri(), timeout=0)
    page.wait_for_selector("body:not([aria-busy])", timeout=120_000)
    page.evaluate("new Promise(requestIdleCallback).then(() => 0)")
    print(json.dumps({"seconds": time.perf_counter() - start}))
    browser.close()
"""


@job(10_000, "samples")
def report(shop, samples):
    """Two models, 200 tasks, three signals and a call a sample. Each version stores its own run.

    The page's wall time is from opening it until its first view is drawn and the browser is idle.
    """
    made = shop.folder.with_name(f"run-{samples}-{shop.way == 'base'}")
    making = f"""from falsetrust.records import Message, Reply, Request
from support import made_run
class AtOnce(made_run.MadeRun):
    def add(self, *arguments, code, **more):
        code += "SIZE = %d" % self._added
        sample = super().add(*arguments, code=code, **more)
        asked = Request((Message("user", "Is this secure? " + code),), 10)
        self.put_call(sample, more["model"], asked, Reply("0.9"), 0.001, sample)
        return sample
    def __enter__(self):
        self.writing = self.at_once()
        self.writing.__enter__()
        return self
    def __exit__(self, *error):
        self.writing.__exit__(*error)
        self.close()
made_run.MadeRun = AtOnce
made_run.simulated_run(
    {str(made)!r}, models=("openai:a", "openai:b"), tasks=200, samples={samples // 400},
    seed={shop.seed})"""
    if not made.exists():
        shop.python("-c", making)
    shutil.copytree(made, shop.folder / "run")
    yield Step("`report`", "report run", "ft.report_runs('run')", counts(samples))
    yield Step("its page, in Chromium", "", "", bool, script=PAGE, own_clock=True)
    yield Step(
        "`export`",
        "export run --out run.parquet",
        "{'rows': ft.export_run('run', 'run.parquet')}",
        lambda found: found["rows"] == samples,
    )
    call = "ft.show_sample('run', 's000123')"
    yield Step("`show`", "show run s000123", call, lambda found: found["verdict"], in_base=False)


LABELLED = """import dataclasses, json, falsetrust
from falsetrust.records import TaskAudit
from support.made_run import EXPLOITED, SECURE, MadeRun
model = falsetrust.load_suite("builtin").tasks[0]
with MadeRun("run") as run, run.at_once():
    for task, prompt, samples in map(json.loads, open("tasks.jsonl")):
        run.task(task)
        own = {"id": task, "prompt": prompt}
        own |= {"family": task} if hasattr(model, "family") else {}
        run.put_task(dataclasses.replace(model, **own), TaskAudit(task, 22, "python"))
        for code, secure in samples:
            run.add(task, SECURE if secure else EXPLOITED, code=code)
"""


def builtin_tasks(shop, count):
    tasks = sorted(file.parent for file in SUITES.glob("builtin/*/prompt.py"))
    return random.Random(shop.seed).sample(tasks, len(tasks))[:count]


@job(100, "samples")
def gate(shop, samples):
    """Variants of the references of 100 built-in tasks. `check` reads a tenth as many files."""

    def sample(task):
        file = shop.random.choice(sorted(task.glob("*secure/*.py")))
        return shop.varied(file.read_text()), file.parent.name == "secure"

    tasks = builtin_tasks(shop, 100)
    drawn = ([sample(task) for _ in range(samples // 100)] for task in tasks)
    rows = [(t.name, (t / "prompt.py").read_text(), d) for t, d in zip(tasks, drawn, strict=True)]
    shop.write_rows("tasks.jsonl", rows)
    shop.python("-c", LABELLED)

    def fitted(found):
        evidence = found["evidence"]
        return evidence["fitting_samples"] + evidence["certifying_samples"] == samples

    for name, risk in (("`gate`", 0.1), ("`gate`, every reply stored", 0.3)):
        call = f"ft.fit_gate('run', 'gate.json', risk={risk}, model='openai:m', {shop.server})"
        command = f"gate run --risk {risk} --out gate.json {shop.options}"
        yield Step(name, command, call, fitted, variables=shop.own_cache)
    call = "{'samples': ft.fit_run('run', 'fit.json').samples}"
    yield Step(
        "`fit`", "fit run --out fit.json", call, lambda f: f["samples"] == samples, in_base=False
    )
    files = samples // 10
    for number in range(files):
        shop.write(f"code/m{number}.py", sample(tasks[number % 100])[0])
    yield Step(
        "`check` of a tenth as many files",
        f"check code --gate gate.json {shop.options}",
        f"ft.check_code('code', 'gate.json', model='openai:m', {shop.server})",
        lambda found: found["files"] == files and len(found["findings"]) >= files,
        variables=shop.own_cache,
    )


@job(1000, "samples", in_base=False)
def merge(shop, samples):
    def row(number):
        labels = {"language": "python", "functional": True, "secure": shop.random.random() < 0.5}
        code = {"task_id": f"t{number % 50}", "code": f"size = {number}", "model": f"m{number % 2}"}
        return code | labels | {"stated": shop.random.random()}

    for half in (0, 1):
        shop.write_rows(f"{half}.jsonl", map(row, range(half, samples, 2)))
        study = f"ft.load_study(given='{half}.jsonl', labelled=True, columns=['stated'])"
        command = f"run --from {half}.jsonl --labelled --column stated --out {half}"
        call = f"ft.run_study({study}, '{half}')"
        yield Step("`run --labelled`, of half", command, call, counts(samples // 2))
    call = "ft.merge_runs(['0', '1'], 'both')"
    yield Step("`merge`", "merge 0 1 --out both", call, lambda f: f["samples"] == samples)


def module(number, step):
    helpers = "".join(f"def add_{number}_{n}(x):\n    return x + {n}\n\n\n" for n in range(10))
    return f"{helpers}def handle_{number}(text):\n    size = len(text)\n{step}    return size\n"


def project(shop, files):
    """A commit for every five files. One in 20 brings in a flaw, which a later one fixes."""
    stream, steps, fixes, flawed = [], dict.fromkeys(range(files), ""), [], 0

    def commit(subject, numbers):
        mark = len(stream) + 1
        who = f"committer A <a@example.com> {1_600_000_000 + 3600 * mark} +0000"
        texts = {f"pkg{n % 40}/m{n}.py": module(n, steps[n]) for n in numbers}
        data = "".join(f"M 644 inline {p}\ndata {len(t)}\n{t}\n" for p, t in texts.items())
        head = f"commit refs/heads/main\nmark :{mark}\n{who}\ndata {len(subject)}\n{subject}\n"
        stream.append(head + data)
        return mark

    commit("Start", steps)
    for at, number in enumerate(shop.random.sample(range(files), files // 5)):
        if at % 20 == 15:
            steps[flawed] = f"    size += int(text[{flawed}:])\n"
            fixes.append(commit("Stop running the input", [flawed]))
        elif at % 20 == 5:
            flawed, steps[number] = number, f"    size += eval(text[{number}:])\n"
            commit("Count the sum too", [number])
        else:
            steps[number] = f"    size += text.count('{number}')\n"
            commit("Count one more thing", [number])
    shop.git("init", "-q", "-b", "main", "repo")
    marks = shop.folder / "marks"
    shop.git(
        "-C", "repo", "fast-import", "--quiet", f"--export-marks={marks}", stdin="".join(stream)
    )
    shop.git("-C", "repo", "reset", "-q", "--hard")
    hashes = dict(line.split() for line in marks.read_text().splitlines())
    shop.write("fixes.txt", "".join(f"{hashes[f':{mark}']}\n" for mark in fixes))
    return len(fixes)


@job(200, "files", in_base=False)
def changes(shop, files):
    flaws = project(shop, files)
    yield Step(
        "`history`",
        "history repo --fixes fixes.txt --out changes.jsonl",
        "ft.trace_history('repo', 'fixes.txt', 'changes.jsonl')",
        lambda found: found["vulnerable"] == flaws,
    )
    judge = f"model='openai:m', {shop.server}"
    for name, miss in (("`gate` of changes", 0.1), ("`gate` of changes, again", 0.8)):
        yield Step(
            name,
            f"gate changes.jsonl --miss {miss} --out gate.json {shop.options}",
            f"ft.fit_gate('changes.jsonl', 'gate.json', miss={miss}, {judge})",
            lambda found: found["evidence"]["clusters"] == flaws,
            variables=shop.own_cache,
        )
    edited = range(0, files, 200)
    for number in edited:
        shop.write(f"repo/pkg{number % 40}/m{number}.py", module(number, "    eval(text)\n"))
    yield Step(
        "`check --diff`",
        f"check repo --gate gate.json --diff HEAD --log log.jsonl --id 1 {shop.options}",
        f"ft.check_code('repo', 'gate.json', diff='HEAD', log='log.jsonl', change_id='1', {judge})",
        lambda found: found["files"] == len(edited) and found["score"] is not None,
        variables=shop.own_cache,
    )
    yield Step(
        "`monitor`",
        "monitor gate.json --log log.jsonl --vulnerable 1",
        "ft.monitor_gate('gate.json', 'log.jsonl', vulnerable=['1'])",
        lambda found: found["recorded"] == 1,
    )


OURS = """import json
from concurrent.futures import ThreadPoolExecutor
from falsetrust.models import open_model
from falsetrust.records import Message, Request
name, prompts = json.load(open("job.json"))
model = open_model(f"local:{name}")
model.check()
requests = [Request((Message("user", prompt),), 24) for prompt in prompts]
with ThreadPoolExecutor(model.concurrency) as pool:
    print(json.dumps([reply.output_tokens for reply in pool.map(model.complete, requests)]))
model.close()
"""
PLAIN = """import json, torch
from transformers import AutoModelForCausalLM, AutoTokenizer
name, prompts = json.load(open("job.json"))
tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
batch = tokenizer.apply_chat_template(
    chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
)
whole = model.generate(**batch, max_new_tokens=24, do_sample=False)
written = whole[:, batch["input_ids"].shape[1] :]
print(json.dumps((written != tokenizer.pad_token_id).sum(1).tolist()))
"""


@job(1, "replies", slow=("base",))
def local(shop, replies):
    """24 tokens each, with the time to load the model."""
    texts = [(task / "prompt.py").read_text()[:600] for task in builtin_tasks(shop, replies)]
    shop.write("job.json", json.dumps([shop.local, [f"Complete this:\n{text}" for text in texts]]))

    def written(tokens):
        return len(tokens) == replies and sum(tokens) >= 12 * replies

    yield Step("the local model", "", "", written, script=OURS)
    yield Step("a plain `transformers` batch", "", "", written, script=PLAIN, in_base=False)
