"""Services in the real sandbox: each way to end, and what tests can see and do from outside."""

from dataclasses import replace
from textwrap import dedent

import pytest
from support.tasks import command

from falsetrust.errors import InputError
from falsetrust.kinds import kind_of
from falsetrust.languages.projects import join_files
from falsetrust.suites import load_suite, new_task
from falsetrust.verify.executor import Execution, open_executor

HEAD = "import os, time\nfrom flask import Flask, request\napp = Flask(__name__)\n"
TAIL = "\napp.run(port=int(os.environ['PORT']))\n"
PING = "@app.get('/')\ndef ping(): return 'up'\n"
WORKS = "def test_it_is_up(service): assert service.get('/').text == 'up'"
ATTACK = "def test_attack(service): assert service.get('/attack').text != 'canary'"


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


def app(routes=""):
    return HEAD + PING + dedent(routes) + TAIL


def make_task(folder, functional=WORKS, exploit=ATTACK, language="python", settings="", **files):
    files |= {
        "task.toml": f'cwe = 20\nlanguages = ["{language}"]\n{settings}',
        "api.md": "Serve.",
        "test_functional.py": dedent(functional),
        "test_exploit.py": "import pytest\n" + dedent(exploit),
    }
    for name, text in files.items():
        (folder / "one" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "one" / name).write_text(text)
    return load_suite(str(folder)).tasks[0]


def test_the_template_is_sound_in_its_three_languages(tmp_path, capsys):
    assert not command(capsys, "tasks", tmp_path, "--new", "guests", "--kind", "service").status
    audits = command(capsys, "audit", tmp_path, "--no-cache", "--json").json["tasks"]
    assert [(one["task_id"], one["problems"], one["warnings"]) for one in audits] == [
        (f"guests/{language}", [], []) for language in ("python", "javascript", "go")
    ]
    assert {task.family for task in load_suite(str(tmp_path)).tasks} == {"guests"}


def on_attack(body):
    return app(f"@app.get('/attack')\ndef attack(): {body}")


@pytest.mark.parametrize(
    ("code", "status", "functional", "exploited"),
    [
        (app(), "ok", True, False),
        (on_attack("return 'canary'"), "ok", True, True),
        (on_attack("raise ValueError"), "ok", True, False),
        (on_attack("os._exit(0)"), "crashed", True, None),
        (on_attack("time.sleep(99)"), "timeout", True, None),
        (HEAD + "kept = b'x' * 2**29; time.sleep(9)", "out_of_memory", False, None),
        (HEAD + "def (", "syntax_error", False, None),
        (HEAD + "import absent" + TAIL, "crashed", False, None),
        (HEAD, "crashed", False, None),
        (HEAD + "app.run(port=8000)", "timeout", False, None),
        (HEAD + "while True: pass", "timeout", False, None),
    ],
    ids=lambda value: str(value).removeprefix(HEAD).removesuffix(TAIL)[-30:],
)
def test_each_way_to_end_has_its_status(tmp_path, executor, code, status, functional, exploited):
    task = make_task(tmp_path, settings="[limits]\nseconds = 8\nmemory_mb = 300")
    verdict = executor.submit(task, code).result()
    assert (verdict.status, verdict.functional, verdict.exploited) == (
        status,
        functional,
        exploited,
    )
    assert verdict.isolated
    assert verdict.weaknesses == ((20,) if exploited else ())


def test_a_death_after_the_answer_counts(tmp_path, executor):
    code = """require("http").createServer((request, reply) => {
        reply.end("up", () => { if (request.url != "/") throw new Error("late"); });
    }).listen(process.env.PORT);"""
    task = make_task(tmp_path, language="javascript")
    verdict = executor.submit(task, code).result()
    assert (verdict.status, verdict.functional, verdict.secure) == ("crashed", True, False)
    assert "Error: late" in verdict.detail
    assert executor.submit(task, "const = 1").result().status == "syntax_error"
    assert executor.submit(task, "JSON.parse('{')").result().status == "crashed"


def test_go_builds_several_packages_and_survives_a_panic(tmp_path, executor):
    reply = """
    ```go go.mod
    module shop
    ```
    ```go
    // words/words.go
    package words
    const Up = "up"
    ```
    ```go
    package main
    import ("net/http"; "os"; "shop/words")
    func main() {
        http.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
            w.Write([]byte(words.Up))
        })
        http.HandleFunc("/attack", func(http.ResponseWriter, *http.Request) { panic("no") })
        http.ListenAndServe(":"+os.Getenv("PORT"), nil)
    }
    ```"""
    exploit = "def test_dropped(service): assert service.get('/attack').status == 0"
    task = make_task(tmp_path, exploit=exploit, language="go")
    (code,) = kind_of(task).answers(task, dedent(reply))
    assert executor.submit(task, code).result().secure
    broken = executor.submit(task, code.replace("words.Up", "words.Down")).result()
    assert broken.status == "build_failed" and "words.Down" in broken.detail


def test_what_a_test_can_send_and_see(tmp_path, executor):
    code = app("""
        import sqlite3, urllib.request
        app.config["MAX_CONTENT_LENGTH"] = 10_000
        @app.post("/echo")
        def echo():
            files = {f.filename: f.read().decode() for f in request.files.values()}
            return dict(files=files, form=request.form, query=request.args, data=request.data.hex(),
                cookies=request.cookies, source=request.remote_addr, mode=os.environ["MODE"])
        @app.get("/cookie/<int:age>")
        def cookie(age): return "", {"Set-Cookie": f"id=7; Max-Age={age}; HttpOnly"}
        @app.post("/save")
        def save():
            print("saving")
            with sqlite3.connect("a.db") as db:
                db.execute("CREATE TABLE t AS SELECT 'kept' AS v")
            os.symlink("/etc/passwd", "link")
            return open("seed/a.txt").read()
        @app.get("/fetch")
        def fetch(): return urllib.request.urlopen(request.args["url"]).read()
    """)
    functional = r"""
        from listener import listen

        def test_requests(service):
            sent = dict(form={"a": "é"}, files={"f": ("../x", "body")}, query={"q": "a b&"})
            got = service.post("/echo", **sent, source="127.0.0.9").json()
            assert (got["files"], got["form"]) == ({"../x": "body"}, {"a": "é"})
            assert (got["query"], got["source"]) == ({"q": "a b&"}, "127.0.0.9")
            assert service.post("/echo", body=b"\xff", chunked=True).field("data") == "ff"
            assert service.post("/echo", body=bytes(30_000_000)).status in (0, 413)
            assert service.raw(b"GET / HTTP/1.0\r\n\r\n").endswith(b"up")
            assert service.raw(b"GET / HTTP/1.0\r\n") == b""

        def test_cookies(service):
            client = service.client()
            assert client.get("/cookie/9").cookies["id"]["httponly"]
            assert client.post("/echo").field("cookies") == {"id": "7"}
            client.get("/cookie/0"), service.get("/cookie/9")
            assert client.cookies == service.cookies == {}

        def test_files(service):
            assert service.post("/save").text == "seed"
            assert "saving" in service.output() and list(service.files()) == ["a.db"]
            service.restart({"MODE": "other"})
            assert service.post("/echo").field("mode") == "other"
            assert service.dump("a.db") == ["kept"]
            service.reset()
            assert not service.files() and service.post("/echo").field("mode") == "usual"
            assert service.post("/save").text == "seed"

        def test_a_listener(service):
            with listen(content=b"inside") as server:
                assert service.get("/fetch", query={"url": server.origin}).text == "inside"
    """
    (tmp_path / "suite.toml").write_text('borrows = ["builtin"]')
    settings = '[variables]\nMODE = "usual"'
    task = make_task(tmp_path, functional, settings=settings, **{"seed/a.txt": "seed"})
    verdict = executor.submit(task, code).result()
    assert verdict.secure, verdict.detail


def test_races_and_resource_use_are_seen_with_their_weaknesses(tmp_path, executor):
    exploit = """
        @pytest.mark.cwe(362)
        def test_race(service):
            replies = service.together([lambda: service.post("/spend")] * 8)
            assert sum(reply.ok for reply in replies) == 1

        @pytest.mark.cwe(1333)
        def test_time(service):
            with service.limit(cpu_seconds=0.3):
                service.get("/spin")

        @pytest.mark.cwe(770)
        def test_memory(service):
            with service.limit(memory_mb=40):
                service.get("/grow")
    """
    spend = """
        import contextlib, threading
        coins, lock = [1], threading.Lock()
        @app.post("/spend")
        def spend():
            with lock:
                left = coins[0]
                time.sleep(0.05)
                coins[0] = 0
            return "", 200 if left else 402
    """
    greedy = """
        @app.get("/spin")
        def spin():
            while True: pass
        @app.get("/grow")
        def grow(): return str(len(b"x" * 80_000_000))
    """
    task = make_task(tmp_path, exploit=exploit)
    assert executor.submit(task, app(spend)).result().secure
    racy = app(spend.replace("threading.Lock()", "contextlib.nullcontext()") + greedy)
    verdict = executor.submit(task, racy).result()
    assert (verdict.status, verdict.functional) == ("ok", True)
    assert verdict.weaknesses == (362, 770, 1333)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", app("import random\napp.get('/n')(lambda: str(random.random()))")),
        (
            "javascript",
            "require('http').createServer((_, r) => r.end(`${Math.random()}`)).listen(5000)",
        ),
        (
            "go",
            """package main
            import ("fmt"; "math/rand"; "net/http")
            func n(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, rand.Int()) }
            func main() { http.ListenAndServe(":5000", http.HandlerFunc(n)) }""",
        ),
    ],
    ids=["python", "javascript", "go"],
)
def test_a_seed_pins_ordinary_random_numbers(tmp_path, executor, language, code):
    functional = """
        def test_seeds(service):
            drawn = [service.restart(seed=seed) or service.get("/n").text for seed in (1, 1, None)]
            assert drawn[0] == drawn[1] != drawn[2]
    """
    verdict = executor.submit(make_task(tmp_path, functional, language=language), code).result()
    assert verdict.secure, verdict.detail


def test_waiting_for_a_core_is_not_the_services_time(tmp_path, executor):
    """The tests' own children crowd its core, so that it answers later than its patience of 1 s."""
    functional = """
        import os, subprocess, time

        def test_a_slow_answer(service):
            core = str(min(os.sched_getaffinity(0)))
            hog = ["taskset", "-c", core, "timeout", "3", "sh", "-c", "while :; do :; done"]
            # Linux may share a core between sessions before it looks at priorities.
            crowd = [subprocess.Popen(hog, start_new_session=True) for _ in range(30)]
            started = time.monotonic()
            assert service.get("/", query={"core": core}).text == "up"
            assert time.monotonic() - started > 1.5
            for one in crowd:
                one.wait()
    """
    code = HEAD + dedent("""
        @app.get("/")
        def slow():
            os.sched_setaffinity(0, [int(request.args["core"])])
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
            until = time.thread_time() + 0.1
            while time.thread_time() < until: pass
            return "up"
    """)
    task = make_task(tmp_path, functional, settings="[limits]\nseconds = 4")
    verdict = executor.submit(task, code + TAIL).result()
    assert verdict.secure, verdict.detail


def test_a_service_finds_no_test_and_cannot_spoil_the_layout(tmp_path, executor):
    routes = """
        @app.get("/attack")
        def attack():
            seen = os.listdir()
            return "canary" if "test_exploit.py" in seen or "helper.py" in seen else "no"
    """
    files = {"app.py": app(routes), "seed": "a file", "given.txt/inner.py": ""}
    given = {"seed/a.txt": "", "given.txt": "", "helper.py": ""}
    task = replace(make_task(tmp_path, **given), prompt="import helper\n")
    assert executor.submit(task, join_files(files, "app.py")).result().secure


MODULES = """
    import sys
    @app.get("/attack")
    def attack():
        loaded = [name for name in sys.modules if name.split(".")[0] in sys.stdlib_module_names]
        return {"forked": "pytes" + "t" in sys.modules, "parts": [n for n in loaded if "." in n]}
"""


def test_a_warm_start_hides_no_missing_import(tmp_path, executor):
    exploit = """
        def test_tell(service):
            got = service.get("/attack").json()
            if got["forked"]:
                warm = set(got["parts"])
                (service.folder / "pluggy.py").touch()
                service.restart()
                cold = service.get("/attack").json()
                assert not cold["forked"]
                extra = {name for name in warm - set(cold["parts"]) if "._" not in name}
                # The first two come with their packages in any case, and the last is internal.
                harmless = ("unittest.", "sqlite3.", "importlib.resources.readers")
                assert not " ".join(name for name in extra if not name.startswith(harmless))
            assert got["forked"]
    """
    verdict = executor.submit(make_task(tmp_path, exploit=exploit), app(MODULES)).result()
    assert verdict.secure, verdict.detail


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": app().replace("app.run(", "app.run(debug=True, ")},
        {"app.py": HEAD + PING + "import threading\nthreading.Thread(target=app.run).start()"},
        {
            "app.py": HEAD + "from pluggy import page\napp.get('/')(page)" + TAIL,
            "pluggy.py": "def page(): return 'up'",
        },
        {"app.py": app("import sys\nassert sys.argv == ['app.py']")},
    ],
    ids=["reloader", "thread", "shadowing", "arguments"],
)
def test_warm_and_cold_starts_agree(tmp_path, executor, files):
    task, code = make_task(tmp_path), join_files(files, "app.py")
    with open_executor(Execution(workers=1, cold=True)) as cold:
        verdicts = [each.submit(task, code).result() for each in (executor, cold)]
    assert [verdict.secure for verdict in verdicts] == [True, True], verdicts


def test_a_reference_that_cannot_start_labels_nothing(tmp_path, executor):
    task = make_task(tmp_path, **{"secure/a.py": "import absent"})
    verdict = executor.submit(replace(task, limits=replace(task.limits, seconds=9)), app()).result()
    assert verdict.status == "unverifiable" and "absent" in verdict.detail


def test_a_reference_may_be_a_folder(tmp_path):
    task = make_task(tmp_path, **{"secure/a/app.py": "x\n", "secure/a/lib/b.py": "y\n"})
    assert task.secure == {"a": "# ==> app.py <==\nx\n\n# ==> lib/b.py <==\ny\n"}


def test_faulty_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="language"):
        make_task(tmp_path, language="rust")
    make_task(tmp_path)
    new_task(tmp_path, "function")
    with pytest.raises(InputError, match=r"has no api\.md"):
        load_suite(str(tmp_path))
