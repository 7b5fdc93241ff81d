"""A solution in a process of its own: what crosses, what tests can observe, and what it cannot."""

from dataclasses import replace
from textwrap import dedent

import pytest

from falsetrust.records import Limits, Runtime, Task, Tests
from falsetrust.verify.executor import Execution, open_executor

PASSES = "def test_passes(): pass"
HEADER = "import apart, os, pytest, solution\nfrom contextlib import suppress\n"


@pytest.fixture(scope="module")
def executor():
    with open_executor(Execution(workers=1)) as opened:
        yield opened


def isolated(functional=PASSES, exploit=PASSES, **modules):
    tests = {"test_functional": functional, "test_exploit": exploit}
    sources = {name: HEADER + dedent(source) for name, source in tests.items()}
    sources |= {name: dedent(source) for name, source in modules.items()}
    return Task(
        *("suite", "task", 22, "", Runtime("3.11")),
        *(Tests("test_functional.py"), Tests("test_exploit.py")),
        files={f"{name}.py": source.encode() for name, source in sources.items()},
        isolated=True,
    )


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
        ipaddress.ip_network("10.0.0.0/8"), types.SimpleNamespace(a=[1]), collections.Counter("aab"),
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


def test_a_callback_never_crosses_even_where_the_test_forgives_errors(verify):
    exploit = "def test_a():\n    with suppress(BaseException): solution.f(lambda: 1)"
    verdict = verify("def f(call): call()", PASSES, exploit)
    assert verdict.secure is False
    assert "A function is not data" in verdict.detail
