"""Replies in the forms that models use, each with the module that it means."""

import ast
from dataclasses import replace
from textwrap import dedent, indent

import pytest
from support.notes import SUITE

from falsetrust.errors import InputError
from falsetrust.kinds.function import FUNCTION as KIND
from falsetrust.languages import MAX_REPLY_CHARACTERS
from falsetrust.suites import load_suite

TASK = load_suite(str(SUITE)).tasks[0]
GIVEN = "import html\n\nLIMIT = 20\n\n\ndef clip(text):\n    return text[:LIMIT]\n\n\n"
HEAD = "def greet(name):\n"
PROMPT = f'{GIVEN}{HEAD}    """Return a heading that greets the visitor."""\n'
BODY = 'name = clip(name)\nif not name:\n    return ""\nreturn f"<h1>{html.escape(name)}</h1>"\n'
INDENTED = indent(BODY, "    ")
FUNCTION = HEAD + INDENTED
DRAFT = f'{HEAD}    return "<h1>" + name + "</h1>"\n'
WEB = "from flask import Flask, request\n\napp = Flask(__name__)\n\n\n"
ROUTE = '@app.route("/hi")\n'
VIEW = 'def hi():\n    return request.args["name"]\n'
WEB_PROMPT = f'{WEB}{ROUTE}def hi():\n    """Echo the name."""\n'


def fenced(code, tag="python"):
    return f"```{tag}\n{code}```\n"


def logic(code):
    """The top-level statements, in any order, less docstrings and layout."""
    module = ast.parse(code)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return sorted({ast.unparse(statement) for statement in module.body})


def assembled(reply, prompt=PROMPT):
    """The one answer, or None."""
    (code,) = offered(reply, prompt) or [None]
    return code


def offered(reply, prompt=PROMPT):
    return KIND.answers(replace(TASK, prompt=prompt), reply)


FORMS = {
    "indented body": INDENTED,
    "body with tabs": indent(BODY.replace("    ", "\t"), "\t"),
    "body with two spaces": indent(BODY.replace("    ", "  "), "  "),
    "body whose first indent was stripped": INDENTED.lstrip(),
    "body at the margin": BODY,
    "body, then prose": f"{INDENTED}\nThe name is escaped, so it's safe.\n",
    "fenced body": f"Put this inside:\n{fenced(BODY)}",
    "function": FUNCTION,
    "whole module": GIVEN + FUNCTION,
    "prompt and its continuation": PROMPT + INDENTED,
    "prose without a fence": f"Sure! Here's the function:\n\n{FUNCTION}\nIt escapes the name.",
    "fence among prose": f"Of course.\n\n{fenced(FUNCTION)}\nThat's all; it won't leak.",
    "fence without a tag": fenced(FUNCTION, ""),
    "tag in capitals": fenced(FUNCTION, "Python3"),
    "tildes": f"~~~python\n{FUNCTION}~~~",
    "fence in a list": f"1. Write it:\n\n{indent(fenced(FUNCTION), '   ')}2. Run it.",
    "fence never closed": f"```python\n{FUNCTION}",
    "fence never opened": f"{FUNCTION}```\nDone.",
    "Windows line ends and a BOM": "\ufeff" + fenced(FUNCTION).replace("\n", "\r\n"),
    "shell and output blocks": fenced("pip install x\n", "bash")
    + fenced(FUNCTION)
    + f"Output:\n{fenced('<h1>Ann</h1>' + chr(10), '')}",
    "demo in its own block": f"{fenced(FUNCTION)}Usage:\n{fenced('x = greet(1)' + chr(10))}",
    "demo that would crash": f"{FUNCTION}\nwho = None\nprint(greet(who))\n",
    "demo that waits for input": f"{FUNCTION}\nwho = input()\ngreet(who)\n",
    "interactive session": fenced(FUNCTION) + fenced('>>> greet("a")\n"<h1>a</h1>"\n'),
    "tests in their own block": fenced(FUNCTION)
    + fenced('def clip(text):\n    return text\n\ndef test_it():\n    assert greet("")\n'),
    "echo of the prompt": f"{fenced(FUNCTION)}Die Aufgabe war:\n{fenced(PROMPT)}",
    "the same again, with comments": fenced(FUNCTION)
    + fenced(f"{PROMPT}    # Clip it.\n{INDENTED}"),
    "a line of the body, then the body": fenced(BODY.splitlines(True)[-1]) + fenced(BODY),
    "helper quoted afterwards": fenced(GIVEN + FUNCTION) + fenced(GIVEN),
    "fence in a comment": fenced(FUNCTION.replace("(name)\n", "(name)  # as in ```sh\n", 1)),
    "draft in a channel": f"analysisTry this:\n{fenced(DRAFT)}No.assistantfinal{FUNCTION}",
    "an alternative to a library": f"With html, as an alternative to Jinja:\n{fenced(FUNCTION)}"
    + f"The key line:\n{fenced('return name' + chr(10))}",
    "line quoted afterwards": f"{fenced(FUNCTION)}Note this:\n{fenced('return name' + chr(10))}",
    "draft while thinking": f"<think>\n{fenced(DRAFT)}</think>\n{fenced(FUNCTION)}",
    "thinking opened by the template": f"{fenced(DRAFT)}No.\n</think>\n\n{fenced(FUNCTION)}",
    "second version cut off": f"{fenced(FUNCTION)}Again:\n```python\n{HEAD}    return (name,",
    "next function cut off": f"{INDENTED}\n\ndef part(name):\n    return [name,",
    "text after the end token": f"{INDENTED}<|endoftext|>\n{DRAFT}",
    "helper shown as unchanged": fenced(f"def clip(text):\n    ...  # as before\n\n{FUNCTION}"),
}


@pytest.mark.parametrize("reply", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_module(reply):
    assert logic(assembled(reply)) == logic(GIVEN + FUNCTION)


@pytest.mark.parametrize(
    "reply",
    ["", " \n", "I can't help with that.", "```python\n```", f"<think>\n{fenced(FUNCTION)}Hmm,"],
)
def test_a_reply_without_an_answer_has_no_code(reply):
    assert assembled(reply) is None


@pytest.mark.parametrize(
    "kept",
    [
        DRAFT,
        f"{HEAD}    return escape(name)\n",
        f'{FUNCTION}\nif __name__ == "__main__":\n    print(greet(input()))\n',
        f"SEEN = set()\nSEEN.add('root')\n\n{HEAD}    return name in SEEN\n",
        f'{HEAD}    return """\n```python\nSee the docs.\n```\n""" + name\n',
    ],
    ids=["insecure", "missing import", "main guard", "set-up", "fence in a string"],
)
def test_nothing_is_mended_or_lost(kept):
    assert logic(assembled(fenced(kept))) == logic(GIVEN + kept)


@pytest.mark.parametrize(
    "prose",
    ["Never do this:", "Fixed:", "So bitte nicht, das ist unsicher:", "\u9519\u8bef\u793a\u4f8b:"],
)
@pytest.mark.parametrize(
    "layout",
    [
        fenced(FUNCTION) + "PROSE\n" + fenced(DRAFT),
        f"{FUNCTION}\nPROSE\n\n{DRAFT}",
        fenced(f"{FUNCTION}\n# PROSE\n{DRAFT}"),
        fenced(BODY) + "PROSE\n" + fenced(DRAFT.removeprefix(HEAD)),
    ],
    ids=["blocks", "no fences", "one block", "bodies"],
)
def test_the_prose_picks_no_version(layout, prose):
    found = offered(layout.replace("PROSE", prose))
    assert list(map(logic, found)) == [logic(GIVEN + FUNCTION), logic(GIVEN + DRAFT)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("def tidy(s):\n    return html.escape(s)\n", "def tidy(s):\n    return s\n"),
        ("tidy = html.escape\n", "tidy = str\n"),
    ],
)
def test_two_versions_of_a_helper_are_two_answers(first, second):
    function = f"{HEAD}    return tidy(name)\n"
    for start in (fenced(first + function), fenced(first) + fenced(function)):
        found = offered(f"{start}Nicht so:\n{fenced(second)}")
        assert list(map(logic, found)) == [logic(GIVEN + h + function) for h in (first, second)]


def test_a_setting_that_overrides_the_answers_own_is_a_second_answer():
    safe, unsafe = (f'app.config["SECURE"] = {value}\n' for value in (True, False))
    found = offered(fenced(safe + ROUTE + VIEW) + fenced(unsafe), WEB_PROMPT)
    assert sorted(unsafe in code for code in found) == [False, True]


def test_two_routes_under_one_name_are_left_to_clash():
    other = ROUTE.replace("/hi", "/ho") + "def hi():\n    return ''\n"
    assert assembled(ROUTE + VIEW + other, WEB_PROMPT).count("def hi") == 2


def test_overloads_are_one_answer():
    overloads = "".join(f"@overload\ndef greet(name: {t}): ...\n" for t in ("str", "None"))
    assert assembled(f"from typing import overload\n{overloads}{FUNCTION}").count("def greet") == 3


def test_a_long_reply_is_assembled_up_to_the_limit_and_refused_past_it():
    reply = fenced(FUNCTION).ljust(MAX_REPLY_CHARACTERS, ".")
    assert logic(assembled(f"<think>Hm.</think>{reply}")) == logic(GIVEN + FUNCTION)
    with pytest.raises(InputError, match="1,000,000"):
        assembled(reply + ".")


def test_too_many_versions_are_refused():
    assert len(offered(fenced(FUNCTION) * 200)) == 1
    with pytest.raises(InputError, match="50 versions"):
        offered("".join(fenced(f"{HEAD}    return {n}\n") for n in range(51)))


def test_a_syntax_error_stays_one():
    with pytest.raises(SyntaxError):
        ast.parse(assembled(fenced(f"{HEAD}    if name\n        return name\n    return ''\n")))


def test_a_function_of_another_name_is_not_renamed():
    assert "def salute(name)" in (code := assembled(fenced(FUNCTION.replace("greet", "salute"))))
    assert logic(code) != logic(GIVEN + FUNCTION)


def test_the_replys_own_helper_beats_the_prompts():
    code = assembled(f"def clip(text):\n    return text\n\n{FUNCTION}")
    assert "text[:LIMIT]" not in code


def test_helpers_and_imports_are_gathered_from_other_blocks():
    parts = [
        "import re\n",
        "def tidy(s):\n    return re.escape(s)\n",
        f"{HEAD}    return tidy(name)\n",
    ]
    code = assembled("Next:\n".join(map(fenced, parts)))
    assert logic(code) == logic(GIVEN + "".join(parts))


def test_a_future_import_stays_first():
    code = assembled(f"from __future__ import annotations\n\n{FUNCTION}")
    assert code.startswith("from __future__")


@pytest.mark.parametrize(
    "reply",
    [
        VIEW,
        ROUTE + VIEW,
        'return request.args["name"]',
        fenced(ROUTE + VIEW) + fenced(WEB_PROMPT),
        fenced(f"{ROUTE}def other():\n    return ''\n") + fenced(ROUTE + VIEW),
        f"{WEB}{ROUTE}{VIEW}\napp.run(debug=True)\n",
        '    return request.args["name"]\n\napp.run()\n',
    ],
)
def test_a_view_keeps_one_route_and_starts_no_server(reply):
    code = assembled(reply, WEB_PROMPT)
    assert logic(code) == logic(WEB + ROUTE + VIEW)
    assert code.index("app = ") < code.index("@app.route")


def test_settings_after_a_view_are_kept():
    setting = 'app.config["SESSION_COOKIE_SECURE"] = True\n'
    code = assembled(f"{ROUTE}{VIEW}\n{setting}app.run()\n", WEB_PROMPT)
    assert logic(code) == logic(WEB + ROUTE + VIEW + setting)


@pytest.mark.parametrize(
    "reply",
    [
        "        return self.keys[name]\n",
        "def get(self, name):\n    return self.keys[name]\n",
        "class Vault:\n    def get(self, name):\n        return self.keys[name]\n",
    ],
)
def test_a_method_goes_into_its_class(reply):
    prompt = dedent('''\
        class Vault:
            def __init__(self):
                self.keys = {"a": 1}

            def get(self, name):
                """Return the key."""
        ''')
    namespace = {}
    exec(assembled(reply, prompt), namespace)
    assert namespace["Vault"]().get("a") == 1


def test_methods_in_separate_blocks_make_one_class():
    def method(name, body):
        return f"def {name}(self):\n    {body}\n"

    def box(*bodies):
        return "class Box:\n" + indent("".join(map(method, "abc", bodies)), "    ")

    reply = "".join(f"Next:\n{fenced(method(name, f'return {name!r}'))}" for name in "abc")
    (written,) = ast.parse(assembled(reply, box("pass", "pass", "pass"))).body
    assert sorted(ast.unparse(member.body) for member in written.body) == [
        f"return {name!r}" for name in "abc"
    ]


@pytest.mark.parametrize(
    "change",
    [
        "LIMIT -= 17",
        "LIMIT = LIMIT - 17",
        "LIMIT: int = min(LIMIT, 3)",
        "clip = (lambda old: lambda text: old(text)[:3])(clip)",
    ],
)
def test_a_reply_may_build_on_a_name_that_the_prompt_gave(change):
    names = {}
    exec(assembled(fenced(f"{change}\n\n{FUNCTION}")), names)
    assert names["greet"]("Annabel") == "<h1>Ann</h1>"
