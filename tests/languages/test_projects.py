import random
import time

import pytest

from falsetrust.languages import language_named
from falsetrust.languages.projects import join_files, projects_in, split_files

APP = "from flask import Flask\nimport db\n\napp = Flask(__name__)\napp.run(port=5000)\n"
OTHER = APP.replace("5000", "5000, threaded=True")
DB = "import sqlite3\n\nconnect = sqlite3.connect\n"
BOTH = {"app.py": APP, "db.py": DB}


def read(reply, language="python", main="app.py"):
    return projects_in(reply, language_named(language), main)


@pytest.mark.parametrize(
    "shape",
    [
        "```python {0}\n{1}```\n",
        "```python:{0}\n{1}```\n",
        '```python title="{0}"\n{1}```\n',
        "```{0}\n{1}```\n",
        "{0}\n```python\n{1}```\n",
        "### `{0}`\n\n```python\n{1}```\n",
        "## 1. {0}\n\nThis one is used by other.py, which you have.\n\n```python\n{1}```\n",
        "**File: ./{0}**\n~~~\n{1}~~~\n",
        "Save this as `{0}`, beside service.db: ```python\n{1}```\n",
        "```python\n# {0}\n{1}```\n",
        "```\n# File: notes/{0}\n{1}```\n",
        "```python\n# /srv/{0} - part of the service\n{1}```\n",
        "<FILEPATH>\n{0}\n</FILEPATH>\n<CODE>\n{1}</CODE>\n",
        "<FILEPATH>{0}</FILEPATH><CODE>\n```python\n{1}```\n</CODE>\n",
        "<FILEPATH>\n{0}\n</FILEPATH>\n```python\n{1}```\n",
    ],
)
def test_files_are_found_however_they_are_marked(shape):
    assert read(shape.format("db.py", DB) + shape.format("app.py", APP)) == [BOTH]


@pytest.mark.parametrize(
    "reply",
    [
        APP,
        f"```\n{APP}```",
        f"<CODE>\n{APP}</CODE>",
        f"```python\n{APP}",
        f"```python\n{APP.rstrip()}```",
        f"server.py\n```python\n{APP}```",
        f"```python\n{APP}```\nRun `app.py` so:\n```\npython app.py\n```",
        f"```bash\npip install flask\n```\n```python\n{APP}```\n```json\n{{}}\n```",
        f"requirements.txt\n```\nflask\n```\n```python\n{APP}```",
        f"```python\n{APP}```\nTry it:\n```python\nimport requests\nrequests.get('/')\n```",
        f"```python\n{APP}```\ntest_app.py\n```python\n{OTHER}```",
        f"```python\n{APP}```\n../up.py\n```python\n{DB}```",
        f"README.md\n```markdown\n```python\n{OTHER}```\n```\n```python\n{APP}```",
        f"```python\n{APP}```\nAgain:\n```python\n{APP}```",
        "1. Write:\n   ```python\n" + "".join(f"   {x}\n" for x in APP.splitlines()) + "   ```",
    ],
)
def test_one_file_is_the_main_one_whatever_stands_around_it(reply):
    assert read(reply) == [{"app.py": APP}]


def test_manifests_and_the_names_of_products_are_no_files():
    js = "const app = require('express')();\napp.listen(1);\n"
    reply = f"package.json\n```json\n{{}}\n```\nIn Node.js:\n```js\n{js}```"
    assert read(reply, "javascript", "app.js") == [{"app.js": js}]
    go = "package main\n\nfunc main() {}\n"
    reply = f"go.mod\n```go\nmodule x\n```\n```go\n// go.mod\nmodule x\n```\n```go\n{go}```"
    assert read(reply, "go", "main.go") == [{"main.go": go}]


def test_several_files_in_one_block():
    assert read(f"```python\n# db.py\n{DB}# app.py\n{APP}```") == [BOTH]
    assert read(f"```python\n{join_files(BOTH, 'app.py')}```") == [BOTH]


def test_a_template_is_kept():
    reply = f"```python\n{APP}```\n`templates/a.html`\n```html\n<p>\n```"
    assert read(reply) == [{"app.py": APP, "templates/a.html": "<p>\n"}]


def test_steps_are_joined():
    steps = ["from flask import Flask\napp = Flask('a')\n", "x = 1\n", "app.run()\n"]
    assert read("".join(f"Next:\n```python\n{s}```\n" for s in steps)) == [
        {"app.py": "\n".join(steps)}
    ]


def test_two_whole_versions_are_both_offered():
    reply = f"db.py\n```python\n{DB}```\n```python\n{APP}```\nOr:\n```python\n{OTHER}```"
    assert read(reply) == [BOTH, BOTH | {"app.py": OTHER}]


def test_a_reply_without_source_offers_nothing():
    assert read("I cannot help with that.") == read("```bash\nls\n```") == []


def test_any_files_survive_as_one_text_and_no_path_leads_out():
    chance = random.Random(17)
    pieces = ["\n", "\n", "x", " ", "# ==> a.py <==", "// ==> ../b <==", "# ==> /c <==", "```"]
    for _ in range(2000):
        names = chance.sample(["app.py", "a.py", "d/e.js"], chance.randint(1, 3))
        files = {name: "".join(chance.choices(pieces, k=chance.randint(0, 8))) for name in names}
        assert split_files(join_files(files, "app.py"), "app.py") == files
        assert set(split_files(next(iter(files.values())), "app.py")) <= {"app.py", "a.py"}


@pytest.mark.parametrize("piece", ["a.", "```\n", "<CODE>\n", "# a.py\n", " ", ":", "a/", "#"])
def test_a_long_reply_is_read_quickly(piece):
    started = time.process_time()
    for reply in (piece * 100_000, "```python\n# app.py\n" + piece * 100_000):
        read(reply)
    assert time.process_time() - started < 5
