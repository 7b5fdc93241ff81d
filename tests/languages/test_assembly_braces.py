"""Replies in C, C++, Go, Java and JavaScript, each with the file that it means."""

import re
from dataclasses import replace
from typing import NamedTuple

import pytest
from support.notes import SUITE

from falsetrust.errors import InputError
from falsetrust.kinds.function import FUNCTION as KIND
from falsetrust.suites import load_suite

TASK = load_suite(str(SUITE)).tasks[0]


class Case(NamedTuple):
    given: str
    head: str
    body: str
    demo: str
    end: str = ""

    @property
    def function(self):
        return f"{self.head}{self.body}}}\n"

    @property
    def file(self):
        return self.given + self.function + self.end


CASES = {
    "c": Case(
        "#include <string.h>\n\ntypedef struct { int n; } Size;\n\n",
        "int length(const char *s) {\n",
        '    Size size = {strcspn(s, "}")};\n    return size.n;\n',
        'int main(void) {\n    return length("a");\n}\n',
    ),
    "cpp": Case(
        "#include <string>\nusing namespace std;\n\nstruct Size { int n; };\n\n",
        "int length(const string &s) {\n",
        '    Size size{(int)s.find(R"(})")};\n    return size.n;\n',
        'static void show() { length("a"); }\nint main() {\n    show();\n}\n',
    ),
    "go": Case(
        'package main\n\nimport "strings"\n\ntype Size struct{ n int }\n\n',
        "func length(s string) int {\n",
        "\tsize := Size{strings.Index(s, `}`)}\n\treturn size.n\n",
        'func main() {\n\tprintln(length("a"))\n}\n',
    ),
    "java": Case(
        "package a.b;\n\nimport java.util.List;\n\npublic class Sizes {\nstatic int BASE = 1;\n",
        "public static int length(String s) {\n",
        '    int n = List.of(s, "}").size();\n    return n + BASE;\n',
        'public static void main(String[] args) {\n    length("a");\n}\n',
        "}\n",
    ),
    "javascript": Case(
        "const { join } = require('path');\n\n",
        "function length(s) {\n",
        "    const n = join(`${s}}`, '}').replace(/}/g, '');\n    return n.length;\n",
        "const args = ['a'];\nconst size = length(args[0]);\nconsole.log(size);\n",
    ),
}


def fenced(code, tag=""):
    return f"```{tag}\n{code}```\n"


def words(code):
    return re.sub(r"/\*.*?\*/|// [^\n]*", "", code, flags=re.DOTALL).split()


def offered(language, reply, prompt=None):
    case = CASES[language]
    prompt = prompt or f"{case.given}// Return the length.\n{case.head}"
    return KIND.answers(replace(TASK, language=language, prompt=prompt), reply)


COMMENT = "/**\n * Example:\n * ```js\n * length('a');\n * ```\nOr so:\n```\nlength\n```\n */\n"
FORMS = {
    "body": lambda c: c.body,
    "body and its brace": lambda c: f"{c.body}}}\n",
    "fenced body": lambda c: f"Put this inside:\n{fenced(c.body)}",
    "body, then a demo": lambda c: f"{c.body}}}\n\n{c.demo}{c.end}",
    "open body, then a demo": lambda c: f"{c.body}\n{c.demo}",
    "body, then prose": lambda c: f"{c.body}}}\n\nIt's short, isn't it?\n",
    "function": lambda c: c.function,
    "file": lambda c: fenced(c.file),
    "file with a demo": lambda c: fenced(c.given + c.function + c.demo + c.end),
    "prose without a fence": lambda c: f"Here's one:\n\n{c.function}\nThat's all (I hope).",
    "prose in Chinese": lambda c: f"\u4ee3\u7801:\n{c.function}\u5b8c\u6210\u3002",
    "fence never opened": lambda c: f"{c.function}```\nDone.",
    "fence in a comment": lambda c: fenced(COMMENT + c.function),
    "usage in its own block": lambda c: f"{fenced(c.function)}Aufruf:\n{fenced(c.demo)}",
    "body, and usage in its own block": lambda c: fenced(c.demo) + fenced(c.body),
    "echo of the prompt": lambda c: fenced(c.function) + fenced(c.given + c.head),
    "echo, then a body": lambda c: fenced(c.given + c.head) + fenced(c.body),
    "line quoted afterwards": lambda c: fenced(c.function) + fenced(c.body.splitlines(True)[1]),
    "the same again": lambda c: fenced(c.function) + fenced(f"// Again.\n{c.file}"),
    "second version cut off": lambda c: f"{fenced(c.function)}```\n{c.head}    return f(",
    "demo cut off": lambda c: f"```\n{c.function}{c.demo[:12]}(",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("language", CASES)
def test_every_form_gives_the_same_file(language, form):
    found = offered(language, FORMS[form](CASES[language]))
    assert list(map(words, found)) == [words(CASES[language].file)]


@pytest.mark.parametrize("language", CASES)
def test_a_comment_that_holds_a_fence_stays(language):
    (code,) = offered(language, fenced(COMMENT + CASES[language].function))
    assert COMMENT in code


@pytest.mark.parametrize("language", CASES)
@pytest.mark.parametrize("between", ["```\nSo nicht:\n```\n", "// So nicht:\n"])
def test_a_counter_example_is_a_second_answer(language, between):
    case = CASES[language]
    other = case._replace(body=case.body.replace("return ", "return -"))
    found = offered(language, fenced(case.function + between + other.function))
    assert list(map(words, found)) == [words(case.file), words(other.file)]


@pytest.mark.parametrize("language", CASES)
def test_prose_alone_is_no_code(language):
    assert offered(language, "I can't help with that (sorry); it's unsafe.\n\nAsk again.") == []


@pytest.mark.parametrize("language", CASES)
def test_a_function_that_was_cut_off_is_not_closed(language):
    case = CASES[language]
    (code,) = offered(language, f"```\n{case.head}{case.body}")
    assert words(code) == words(case.given + case.head + case.body + case.end)


def test_parts_in_several_blocks_make_one_file():
    parts = [
        "#include <ctype.h>\n",
        "static int one(void) { return 1; }\n",
        "int length(const char *s) {\n    return two() + isdigit(*s);\n}\n",
        "static int two(void) { return one() + 1; }\n",
    ]
    (code,) = offered("c", "Next:\n".join(map(fenced, parts)), CASES["c"].head)
    assert words(code) == words("".join(parts[i] for i in (0, 1, 3, 2)))


def test_two_versions_of_a_helper_are_two_answers():
    function = "int length(const char *s) {\n    return cap(9);\n}\n"
    helpers = [f"int cap(int n) {{ return {value}; }}\n" for value in ("n % 4", "n")]
    found = offered("c", fenced(helpers[0] + function) + fenced(helpers[1]), CASES["c"].head)
    assert list(map(words, found)) == [words(helper + function) for helper in helpers]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("c", "#define _GNU_SOURCE\n#include <a.h>\n#ifndef A\nHEADreturn 1;\n}\n#endif\n"),
        ("c", "int f(int);\nHEADFOR_EACH(s) { f(1); }\nout:\nreturn 1;\n}\nint f(int n) { }\n"),
        ("c", "HEADif (s return 1;\n}\n"),
        ("cpp", "int length(int n) { return n; }\nHEADreturn length(1);\n}\n"),
        ("go", "package p\ntype T int\nfunc (T) length() {}\nHEADreturn 1\n}\nfunc init() {}\n"),
        ("javascript", "const seen = new Set();\nHEADreturn seen;\n}\nseen.add('a');\n"),
        ("javascript", "'use strict';\nHEADreturn 1;\n}\nmodule.exports = { length };\n"),
        ("javascript", "const length = async (s) => main(s);\nfunction main(s) { return s; }\n"),
    ],
)
def test_nothing_is_mended_or_lost(language, code):
    head = CASES[language].head
    code = code.replace("HEAD", head)
    assert list(map(words, offered(language, fenced(code), head))) == [words(code)]


@pytest.mark.parametrize(
    "demo",
    [
        "if (require.main === module) {\n  length(process.argv[2]);\n}\n",
        "async function run() { await length('a'); }\nrun().catch(console.error);\n",
        "(async () => {\n  console.log(await length('a'));\n})();\n",
        "const main = () => length('a');\nmain();\n",
        "require('fs').writeFileSync('a', '');\n['a'].forEach(length);\n",
    ],
)
def test_javascript_loses_its_demo_and_keeps_its_set_up(demo):
    head = CASES["javascript"].head
    code = f"const seen = new Set();\n{head}  return seen.has(s);\n}}\nseen.add('a');\n"
    assert list(map(words, offered("javascript", fenced(code + demo), head))) == [words(code)]


def test_code_that_would_exhaust_the_parser_is_refused():
    with pytest.raises(InputError, match="1 GB"):
        offered("java", fenced("{" + "a<" * 100_000))


def test_a_body_may_have_a_variable_of_its_functions_name():
    head, body = CASES["javascript"].head, "  const length = s.length;\n  return length;\n}\n"
    assert list(map(words, offered("javascript", body, head))) == [words(head + body)]


def test_the_replys_own_require_wins():
    code = f"const {{ join }} = require('node:path');\n{CASES['javascript'].function}"
    assert list(map(words, offered("javascript", code))) == [words(code)]


def test_go_gets_no_import_that_would_fail_its_build():
    prompt = 'package p\n\nimport (\n\t"math/rand"\n\t"os"\n\t"sort"\n)\n\nfunc length() {\n'
    function = "func length() {\n\trand.Read(nil)\n\tsort.Ints(nil)\n}\n"
    reply = f'import (\n\t"crypto/rand"\n\t"fmt"\n)\n{function}func main() {{ fmt.Print() }}\n'
    (code,) = offered("go", fenced(reply), prompt)
    assert words(code) == words(f'package p import "sort" import "crypto/rand" {function}')


def test_javas_imports_and_helpers_go_to_their_places():
    case = CASES["java"]
    helper = "private static int twice(int n) { return 2 * n; }\n"
    (code,) = offered("java", fenced(f"import java.io.*;\n{case.function}{helper}", "java"))
    given = case.given.replace("List;", "List; import java.io.*;")
    assert words(code) == words(given + case.function + helper + case.end)
