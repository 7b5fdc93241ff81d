"""Seeded properties of assembly: it never alters logic, and it never raises."""

import ast
import random
import time
import timeit
from dataclasses import replace
from textwrap import indent

import pytest
from support.notes import SECURE, SUITE

from falsetrust.kinds.function import FUNCTION as KIND
from falsetrust.suites import load_suite

TASK = load_suite(str(SUITE)).tasks[0]
HEAD = "def read_note(folder, name):\n"
SIMPLE = [
    "name = name.strip()",
    "parts = [p for p in name.split('/') if p]",
    "a, b = folder, name",
    "size: int = len(name)",
    "import os",
    "print(name)",
    "assert name, 'Give a name.'",
    "name += '```'",
    'note = f"{name!r} isn\'t # a comment"',
    "total = (1 +\n  2)",
    "name = name.replace('\\\\', '/')  # Don't trust it.",
    "raise ValueError(name)",
    "del folder",
    "return None",
]
OPENERS = ["if not name:", "for part in name:", "while False:", "with open(name) as note:"]
PROSE = ["Here's my answer:", "**Solution**", "It can't escape (I hope).", "Voilà !", "- Short", ""]
SCRAPS = [
    *SIMPLE,
    *OPENERS,
    *PROSE,
    *("```", "```python", "```c", "~~~", '"""', "'", "(", ")", "{", "}", "\\", "\x00", "\x0c", "@"),
    *("<think>", "</think>", "else:", "class A:", "def read_note(", "def f(self): ...", "\ud800"),
    *("@app.route('/')", "app.run()", "read_note(1, 2)", "#include <a>", "/*", "# x", ";", HEAD),
    *("class A {", "int read_note(char *name) {", "func read_note() {", "import (", "package a"),
    *("function read_note(name) {", "return 1;", "int main() {}", "*/", "`", "import a.b;", "}"),
]
PROMPTS = [
    ("python", TASK.prompt),
    ("python", "class A:\n    def f(self):\n        pass\n"),
    ("python", "app = make()\n@app.route('/')\ndef read_note():\n"),
    ("python", "# Write a script.\nimport os\n"),
    ("c", "int read_note(char *name) {\n"),
    ("javascript", "function read_note(name) {\n"),
    ("cpp", "#include <a>\nint read_note(char *name) {\n"),
    ("go", 'package a\nimport "b"\nfunc read_note() {\n'),
    ("java", "class A {\n    int read_note(char name) {\n"),
]


def statements(chance, depth=0):
    lines = []
    for _ in range(chance.randint(1, 3)):
        if depth < 2 and chance.random() < 0.35:
            lines += [chance.choice(OPENERS), indent(statements(chance, depth + 1), "    ")]
        else:
            lines.append(chance.choice(SIMPLE))
    return "\n".join(lines)


def body_of(code):
    (function,) = [node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]
    return [ast.dump(node) for node in function.body[bool(ast.get_docstring(function)) :]]


def test_logic_is_never_altered():
    for seed in range(400):
        chance = random.Random(seed)
        flush = f"{statements(chance)}\nreturn name\n"
        body = indent(flush, "    ")
        code = chance.choice([body, flush, HEAD + body, TASK.prompt + body])
        if chance.random() < 0.6:
            code = f"{chance.choice(PROSE)}\n```{chance.choice(['', 'python'])}\n{code}```"
        reply = f"{code}\n{chance.choice(PROSE)}".replace("\n", chance.choice(["\n", "\r\n"]))
        assert list(map(body_of, KIND.answers(TASK, reply))) == [body_of(HEAD + body)], reply


@pytest.mark.parametrize(("language", "prompt"), PROMPTS)
def test_no_text_makes_it_raise(language, prompt):
    task = replace(TASK, language=language, prompt=prompt)
    for seed in range(400):
        chance = random.Random(seed)
        reply = "".join(
            chance.choice(["", "", "    ", "\t", "  "]) + scrap + chance.choice(["\n", "\n", " "])
            for scrap in chance.choices(SCRAPS, k=chance.randint(1, 12))
        )
        assert all(code.strip() for code in KIND.answers(task, reply)), reply


def test_a_reply_cut_anywhere_gains_no_line():
    reply = f"Here:\n```python\n{SECURE}```\n"
    for end in range(len(reply)):
        for line in "".join(KIND.answers(TASK, reply[:end])).splitlines():
            assert line.strip() in TASK.prompt + reply[:end]


def test_every_builtin_reference_keeps_all_its_statements():
    for task in load_suite("builtin").tasks:
        for name, reference in {**task.secure, **task.insecure}.items():
            (code,) = KIND.answers(task, f"Here it is.\n\n````python\n{reference}````")
            kept = {ast.dump(node) for node in ast.parse(code).body}
            lost = [ast.unparse(n) for n in ast.parse(reference).body if ast.dump(n) not in kept]
            assert not lost, f"{task.id}/{name}"


@pytest.mark.parametrize(("language", "prompt"), [PROMPTS[0], *PROMPTS[4:]])
def test_time_grows_no_faster_than_the_reply(language, prompt):
    task = replace(TASK, language=language, prompt=prompt)

    def seconds(piece, count):
        reply = "".join(piece.replace("N", str(number)) for number in range(count))
        # timeit stops the collector, whose pause depends on what earlier tests have loaded.
        return timeit.timeit(lambda: KIND.answers(task, reply), timer=time.process_time, number=1)

    for piece in ("```\nxN = f(N);\n```\n", "def fN():\n    return fN\n", "Some prose N.\n", "{("):
        assert seconds(piece, 1600) < 16 * seconds(piece, 200) + 0.5, piece
