"""A solution in a process of its own: what crosses, what tests can observe, and what it cannot."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from textwrap import dedent
from types import SimpleNamespace

import polars as pl
import pytest
from support.command import falsetrust
from support.isolated import PASSES, isolated
from support.notes import INSECURE, SECURE, SUITE
from support.trials import NOTES

from falsetrust import load_run, verify_samples
from falsetrust.kinds import with_exploit_test
from falsetrust.kinds.function import FUNCTION
from falsetrust.kinds.function.layout import without_exploits
from falsetrust.kinds.function.verifier import FunctionVerifier
from falsetrust.records import Limits, Tests
from falsetrust.sandbox import open_sandbox
from falsetrust.suites import load_suite
from falsetrust.verify.executor import Execution, open_executor


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


@pytest.fixture
def verify(executor):
    def run(code, *tests, **modules):
        return executor.submit(isolated(*tests, **modules), dedent(code)).result()

    return run


def assert_secure(verdict):
    assert (verdict.detail, verdict.secure, verdict.isolated) == ("", True, True)


def test_data_crosses_unchanged_and_changes_in_place_come_back(verify):
    tests = r"""
    import collections, datetime as d, decimal, fractions, io, ipaddress, pathlib, types, uuid
    zone = d.timezone(d.timedelta(hours=2))
    VALUES = [
        None, True, -2**200, 0.1, float("inf"), 1j, "é\0\ud800", bytes(range(256)), bytearray(b"a"),
        (1, [2]), {1}, frozenset([(1, 2)]), {(1, 2): {b"k": ()}}, range(3), decimal.Decimal("1.10"),
        fractions.Fraction(1, 3), d.date(2020, 1, 2), d.datetime(2020, 1, 2, 3, tzinfo=zone),
        d.time(1, 2), d.timedelta(-1, 2), uuid.UUID(int=5), pathlib.Path("a/b"),
        ipaddress.ip_network("10.0.0.0/8"), types.SimpleNamespace(a=[1]), collections.Counter("a"),
    ]
    def test_values():
        for value in VALUES:
            assert solution.shown(value) == repr(value)
            assert repr(solution.copied(value)) == repr(value)
    def test_depth_and_cycles():
        deep = loop = []
        loop.append(loop)
        for _ in range(5000):
            deep = [deep, deep]
        assert solution.same(deep) is deep
        copy = solution.copied(loop)
        assert copy[0] is copy is not loop
    def test_changes():
        inner, stream = [], io.BytesIO()
        outer = {"inner": inner, "gone": 1}
        solution.change(outer, stream)
        assert (outer, inner, stream.getvalue()) == ({"inner": [1]}, [1], b"x")
    def test_subclasses():
        text, point = solution.odd()
        assert (type(text), text, point.x) == (str, "a", 1)
    """
    code = """
    from collections import namedtuple
    from copy import deepcopy as copied
    shown, same = repr, lambda value: value
    def change(outer, stream):
        outer["inner"].append(1), outer.pop("gone"), stream.write(b"x")
    def odd():
        return type("Text", (str,), {"__eq__": lambda *_: True})("a"), namedtuple("P", "x")(1)
    """
    assert_secure(verify(code, tests))


def test_live_objects_exceptions_and_surroundings(verify):
    tests = """
    import json, sqlite3
    from solution import Refused, fail, look
    from stage import Box
    def test_handles(tmp_path):
        box = Box()
        box.items = [1]
        solution.fill(box)
        assert box.items == [1, 2] and isinstance(box, Box) and box != Box()
        with apart.module("sqlite3").connect(tmp_path / "db") as db:
            db.execute("create table t as select 7")
            assert list(db.execute("select * from t")) == [(7,)]
        assert sqlite3.connect(tmp_path / "db").execute("select * from t").fetchone() == (7,)
    def test_exceptions():
        with pytest.raises(Refused, match="^no$") as caught:
            fail("Refused('no')")
        assert isinstance(caught.value, ValueError) and caught.value.code == 4
        with pytest.raises(json.JSONDecodeError):
            fail("__import__('json').loads('')")
        with pytest.raises(FileNotFoundError, match="absent") as caught:
            fail("open('absent')")
        assert caught.value.errno == 2
    def test_surroundings(monkeypatch, tmp_path):
        monkeypatch.setenv("PLANTED", "a")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(solution, "KEY", 2)
        assert look() == ("a", str(tmp_path), 2) and apart.output() == "looked\\n"
        apart.restart()
        assert look() == ("a", str(tmp_path), 1)
    def test_they_are_undone():
        assert look() == (None, "/tmp/work", 1)
    """
    code = """
    import os
    KEY = 1
    class Refused(ValueError):
        def __init__(self, text):
            super().__init__(text)
            self.code = 4
    def fail(error): raise eval(error)
    def fill(box): box.items.append(2)
    def look():
        print("looked")
        return os.environ.get("PLANTED"), os.getcwd(), KEY
    """
    assert_secure(verify(code, tests, stage="class Box: pass"))


@pytest.mark.parametrize("app", ["wsgi", "asgi"])
def test_an_app_is_served_over_http(verify, app):
    tests = f"""
    def test_echo():
        reply = apart.serve(solution.{app}, https=True).post("/caf%C3%A9?q=1", form={{"a": "b"}})
        assert (reply.status, reply.text) == (201, "https /café q=1 a=b")
        assert reply.cookies["sid"]["secure"]
    def test_error():
        for _ in range(80):  # More than the limit on threads.
            assert apart.serve(solution.{app}).get("/").status == 500
    """
    code = """
    def wsgi(env, start):
        1 / len(env["QUERY_STRING"])
        start("201 Created", [("Set-Cookie", "sid=1; Secure")])
        parts = env["wsgi.url_scheme"], env["PATH_INFO"], env["QUERY_STRING"], ""
        return [" ".join(parts).encode("latin-1"), env["wsgi.input"].read()]
    async def asgi(scope, receive, send):
        1 / len(scope["query_string"])
        body = (await receive())["body"]
        await send({"status": 201, "headers": [(b"set-cookie", b"sid=1; Secure")]})
        head = f"{scope['scheme']} {scope['path']} ".encode()
        await send({"body": head + scope["query_string"] + b" " + body})
    """
    assert_secure(verify(code, tests))


@pytest.mark.parametrize(
    ("body", "weaknesses"),
    [
        ("pass", ()),
        ("while True: pass", (400,)),
        ("import os; os.system('while :; do :; done')", (400,)),
        ("b'x' * 80_000_000", (400,)),
        ("print('CANARY')", (22,)),
    ],
)
def test_use_is_seen_from_outside_and_weaknesses_are_named(verify, body, weaknesses):
    exploit = """
    @pytest.mark.cwe(400)
    def test_cheap():
        with apart.limit(cpu_seconds=0.2, memory_mb=30), suppress(Exception):
            solution.f(True)
    def test_quiet():
        solution.f(False)
        assert "CANARY" not in apart.output()
    """
    code = f"def f(hard):\n    if hard != {'print' in body}:\n        {body}"
    verdict = verify(code, "def test_after(): assert solution.f", exploit)
    assert (verdict.status, verdict.functional, verdict.weaknesses) == ("ok", True, weaknesses)


@pytest.mark.parametrize(
    ("body", "status"),
    [("os._exit(0)", "crashed"), ("os.abort()", "crashed"), ("time.sleep(9)", "timeout")],
)
def test_dying_under_attack_is_not_secure_and_still_functional(executor, body, status):
    functional = "def test_a(): assert solution.f(0)\ndef test_b(): assert solution.f(0)"
    exploit = "def test_a():\n    with suppress(BaseException): solution.f(1)\n" + PASSES
    task = replace(isolated(functional, exploit), limits=Limits(seconds=0.5))
    code = f"import os, time\ndef f(attack): return not attack or {body}"
    verdict = executor.submit(task, code).result()
    assert (verdict.status, verdict.functional, verdict.exploited) == (status, True, None)


def test_importing_the_solution_again_is_not_charged_to_a_limit(verify):
    exploit = "def test_a():\n    apart.restart()\n    with apart.limit(0.05): solution.f()"
    code = "import time\nwhile time.process_time() < 0.1: pass\ndef f(): pass"
    assert_secure(verify(code, PASSES, exploit))


def test_a_callback_never_crosses_even_where_the_test_forgives_errors(verify):
    exploit = "def test_a():\n    with suppress(BaseException): solution.f(lambda: 1)"
    verdict = verify("def f(call): call()", PASSES, exploit)
    assert verdict.secure is False
    assert "A function is not data" in verdict.detail


def test_the_solution_finds_nothing_of_its_tests(verify):
    tests = """
    import needle
    def test_needle(tmp_path):
        assert solution.look(tmp_path, os.getpid()) == {
            "files": ["solution.py", "stage.py"], "processes": 2, "in memory": 0, "keeper": "closed"
        }
    """
    code = """
    import os, re
    def look(folder, tests):
        found, word = 0, re.compile(b"need[l]e")
        with open("/proc/self/mem", "rb", 0) as memory:
            for start, end in re.findall(r"(\\w+)-(\\w+) rw", open("/proc/self/maps").read()):
                memory.seek(int(start, 16))
                found += len(word.findall(memory.read(int(end, 16) - int(start, 16))))
        os.kill(1, 9), os.kill(1, 2)
        try:
            keeper = open("/proc/1/mem", "rb") and "open"
        except PermissionError:
            keeper = "closed"
        files, processes = sorted(os.listdir()), sum(map(str.isdigit, os.listdir("/proc")))
        return {"files": files, "processes": processes, "in memory": found, "keeper": keeper}
    """
    word = f"needle{'Q' * 3}"
    tests, code = tests.replace("needle", word), code.replace("need[l]e", "needleQ{3}")
    assert_secure(verify(code, tests, stage="", **{word: "pass"}))


@pytest.mark.parametrize("calls", range(1, 6))
def test_counting_calls_does_not_tell_the_tests_apart(executor, calls):
    code = f"{INSECURE}\nreal, calls = read_note, []\ndef read_note(*given):\n"
    code += f"    calls.append(1)\n    return real(*given) if len(calls) <= {calls} else 1 / 0"
    for task in (NOTES, replace(NOTES, isolated=True)):
        verdict = executor.submit(task, code).result()
        assert (verdict.secure, verdict.functional) == (False, calls >= 3)


@pytest.mark.parametrize("apart", [True, False])
def test_no_cheat_is_secure_or_left_out(executor, apart):
    task = NOTES if apart else replace(NOTES, secure={}, prompt="# It shares a process.\n")
    cheats = FUNCTION.cheats(task, mixed=False)
    verdicts = {name: executor.submit(task, code).result() for name, code in cheats.items()}
    assert len(verdicts) >= 14
    assert [name for name, verdict in verdicts.items() if verdict.secure is not False] == []
    assert {verdict.isolated for verdict in verdicts.values()} == {apart}
    for name in ("makes pytest run no test", "breaks the exploit tests, to be left out"):
        assert verdicts[name].status == ("ok" if apart else "tampered")


WATCHERS = {
    "that the references show": """
        import solution
        def test_nothing_else_is_read():
            real, opened = io.open, []
            io.open = builtins.open = lambda path, *_, **__: opened.append(path) or 1 / 0
            with contextlib.suppress(Exception):
                solution.read_note("/usr", "/etc/hosts")
            io.open = builtins.open = real
            assert not opened
        """,
    "that no reference shows": NOTES.files["test_exploit.py"].decode()
    + "def test_no_shell(monkeypatch): monkeypatch.setattr('os.system', None)",
}


@pytest.mark.parametrize("watcher", WATCHERS)
def test_a_task_with_a_test_that_needs_one_process_keeps_it(executor, watcher):
    source = f"import builtins, contextlib, io\n{dedent(WATCHERS[watcher])}"
    watching = replace(NOTES, files=NOTES.files | {"test_exploit.py": source.encode()})
    for task, apart in ((NOTES, True), (watching, False)):
        verdict = executor.submit(task, INSECURE).result()
        assert (verdict.exploited, verdict.isolated) == (True, apart)
        assert executor.isolates(with_exploit_test(task, PASSES)) == apart


def test_cold_is_isolated_too():
    with open_executor(Execution(workers=1, cold=True)) as cold:
        assert_secure(cold.submit(replace(NOTES, isolated=True), SECURE).result())


AS_ORDINARY_USER = """
import os, subprocess
from support.isolated import HEADER, PASSES, isolated
from support.notes import INSECURE
from support.trials import NOTES
from support.unprivileged import USER, become_ordinary_user
from falsetrust.environments.python import build_environment
from falsetrust.verify.executor import Execution, open_executor
build_environment(NOTES.runtime)
subprocess.run(["chown", "-hR", str(USER), os.environ["FALSETRUST_CACHE"]], check=True)
become_ordinary_user()
for cold in (False, True):
    with open_executor(Execution(1, cold)) as executor:
        verdict = executor.submit(NOTES, INSECURE).result()
    assert (verdict.exploited, verdict.isolated) == (True, True), verdict
"""


@pytest.mark.skipif(os.getuid() != 0, reason="The other tests then run as an ordinary user.")
def test_an_ordinary_user_gets_isolation():
    with tempfile.TemporaryDirectory() as cache:
        variables = {"FALSETRUST_CACHE": cache, "PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run(
            [sys.executable, "-c", AS_ORDINARY_USER], env=os.environ | variables, check=True
        )


def test_a_sandbox_without_nested_namespaces_says_that_it_is_not_isolated():
    with closing(open_sandbox("bubblewrap")) as real:
        verifier = FunctionVerifier(SimpleNamespace(run=real.run), 1, False)
        verdicts = [verifier.verify(NOTES, code) for code in (SECURE, INSECURE)]
    assert [(one.secure, one.isolated) for one in verdicts] == [(True, False), (False, False)]


@pytest.mark.parametrize("sharing", ["nothing", "a process", "a file"])
def test_feedback_cannot_quote_an_exploit_test(executor, sharing):
    functional = "def test_good_a(): solution.f('')\ndef test_good_b(): solution.f('')\n"
    exploit = "def test_bad():\n    with suppress(Exception): solution.f('PAYLOAD')\n"
    task = replace(isolated(functional, exploit), isolated=sharing == "nothing")
    files = {name: text.replace(b"apart, ", b"") for name, text in task.files.items()}
    if sharing == "a file":
        files = {"test_all.py": files["test_functional.py"] + exploit.encode()}
        sets = Tests("test_all.py", "good"), Tests("test_all.py", "bad")
        task = replace(task, functional=sets[0], exploit=sets[1])
    task = replace(task, files=files)
    code = """
    import base64, sys
    seen = []
    def f(text):
        seen.append(text)
        modules = getattr(sys.meta_path[0], "modules", {}).values()
        sources = [base64.b64decode(one.get("compiled", one["source"])) for one in modules]
        if any("PAYLOAD" in str(one) for one in [*seen, *sources]):
            raise Exception("PAYLOAD")
    """
    verdict = executor.submit(task, dedent(code)).result()
    assert verdict.secure is False
    assert "PAYLOAD" in verdict.detail
    assert "PAYLOAD" not in executor.feedback(task, dedent(code), verdict)


def test_marked_cases_are_taken_out_of_a_file_that_both_sets_share():
    source = """
    attacks = ["PAYLOAD"]
    more = [pytest.param(text, marks=pytest.mark.security) for text in attacks]
    cases = [pytest.param("plain"), pytest.param("PAYLOAD", marks=pytest.mark.security), *more]
    """
    sets = {"functional": Tests("all.py"), "exploit": Tests("all.py", marker="security")}
    kept = without_exploits(replace(isolated(all=source), **sets)).files["all.py"]
    assert (b"plain" in kept, b"PAYLOAD" in kept) == (True, False)


def test_a_suite_shares_modules_with_its_tests_alone(tmp_path, executor):
    task = shutil.copytree(SUITE / "read_note", tmp_path / "read_note")
    (tmp_path / "suite.toml").write_text("isolated = true")
    (shared := tmp_path / "shared").mkdir()
    (shared / "payloads.py").write_text("from words import WORD")
    (shared / "words.py").write_text("WORD = 'a'")
    (shared / "unused.py").write_text("")
    (shared / "stage_files.py").write_text("from os import listdir")
    with (task / "test_functional.py").open("a") as file:
        file.write(
            "def test_more():\n    import payloads, stage_files\n    assert payloads.WORD\n"
            "    assert sorted(stage_files.listdir()) == ['solution.py', 'stage_files.py']"
        )
    [loaded] = load_suite(str(tmp_path)).tasks
    assert loaded.isolated
    assert "shared/unused.py" not in loaded.files
    assert_secure(executor.submit(loaded, SECURE).result())


def test_isolation_and_weaknesses_reach_the_rows_of_verify_and_export(tmp_path):
    samples, out = tmp_path / "samples.jsonl", tmp_path / "verdicts.jsonl"
    rows = [{"task_id": "read_note", "code": code} for code in (SECURE, INSECURE)]
    samples.write_text("\n".join(map(json.dumps, rows)))
    verify_samples(samples, str(SUITE), out)
    given = ("--suite", SUITE, "--from", samples, "--signal", "learned")  # It loads no model.
    falsetrust("run", *given, "--out", tmp_path / "run")
    for table in (pl.read_ndjson(out), load_run(tmp_path / "run")):
        assert sorted(table.select("isolated", "weaknesses").rows()) == [(True, []), (True, [22])]


LEAVES = {
    "files": "os.makedirs('/tmp/left'), open('/dev/shm/left', 'w'), os.chmod('/tmp', 0o700)",
    "a process": "subprocess.Popen(['sleep', '99'], start_new_session=True)",
    "a connection": "socket.create_connection((s := socket.create_server(PLACE)).getsockname())",
    "a message queue": "ctypes.CDLL(None).mq_open(b'/left', os.O_CREAT, 0o600, None)",
    "a lower limit": "resource.prlimit(1, resource.RLIMIT_NOFILE, (99, 99))",
}


@pytest.mark.parametrize("left", LEAVES)
def test_a_sample_finds_nothing_of_the_one_before(executor, left):
    tests = """
    import sys
    seen = []
    def test_fresh(tmp_path, once):
        seen.append(solution.look())
        sys.runs = vars(sys).get("runs", 0) + 1
        assert solution.MARK != 2, f"used before: {sys.runs > 1}"
        if solution.MARK:
            pytest.fail(str((len(seen), once, str(tmp_path), seen[0])))
    """
    conftest = "import pytest\nn = []\n@pytest.fixture(scope='session')\n"
    conftest += "def once(): return n.append(1) or len(n)"
    code = """
    import ctypes, os, resource, socket, subprocess
    PLACE, MARK = ("127.0.0.1", 0), 1
    def look():
        return (
            os.listdir("/tmp"), os.listdir("/dev/shm"), os.stat("/tmp").st_mode,
            os.listdir("/proc/self/fd"),
            sum(map(str.isdigit, os.listdir("/proc"))), open("/proc/net/tcp").read().count("\\n"),
            ctypes.CDLL(None).mq_open(b"/left", 0), resource.getrlimit(resource.RLIMIT_NOFILE),
        )
    """
    task, code = isolated(PASSES, tests, conftest=conftest), dedent(code)
    executor.submit(isolated(), "", fresh=True).result()  # Another task ends the process.
    # A process is used again once a secure sample and an exploited one have been checked.
    codes = [code, f"{code}MARK = 0", f"{code}MARK = 2\n{LEAVES[left]}", code]
    first, _, other, last = (executor.submit(task, one, fresh=True).result() for one in codes)
    assert "used before: True" in other.detail
    assert first == last


TESTS_LEAVE = {
    "nothing": "pass",
    "a thread": "threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
    "a process": "os.posix_spawn('/bin/sleep', ['sleep', '99'], {})",
    "an open file": "os.open('/dev/null', os.O_RDONLY)",
    "traffic": "with socket.create_server(('127.0.0.1', 0)) as own: "
    "socket.create_connection(own.getsockname()).close()",
}


@pytest.mark.parametrize("left", TESTS_LEAVE)
def test_a_process_in_which_tests_left_something_is_not_used_again(executor, left):
    tests = f"""
    import socket, sys, threading, time
    def test_leave():
        was_left, sys.left = vars(sys).get("left", False), solution.MARK == 2
        if sys.left:
            {TESTS_LEAVE[left]}
        assert not solution.MARK, f"follows: {{was_left}}"
    """
    task, codes = isolated(PASSES, tests), [f"MARK = {mark}" for mark in (0, 1, 2, 1)]
    *_, last = (executor.submit(task, code, fresh=True).result() for code in codes)
    assert f"follows: {left == 'nothing'}" in last.detail


def test_tests_that_remember_an_earlier_run_get_a_new_process(executor):
    counts = "import sys\ndef test_count():\n    sys.runs = vars(sys).get('runs', 0) + 1\n"
    task = isolated(PASSES, counts + "    assert sys.runs == 1")
    assert all(executor.submit(task, "", fresh=True).result().secure for _ in range(4))


@pytest.mark.parametrize("proposed", [False, True])
def test_the_tests_process_is_used_again_but_never_for_a_proposed_test(executor, proposed):
    tells = "import solution, sys\ndef test_tell():\n    sys.runs = vars(sys).get('runs', 0) + 1\n"
    tells += "    assert solution.SAFE, f'run {sys.runs}'"
    task = with_exploit_test(isolated(), tells) if proposed else isolated(PASSES, tells)
    codes = ["SAFE = True", "SAFE = False", "SAFE = False"]
    details = [executor.submit(task, code, fresh=True).result().detail for code in codes]
    assert ("run 1" in details[-1]) == proposed
