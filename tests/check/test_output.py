import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from support.command import falsetrust
from support.gated import judge, note_reader

from falsetrust.errors import InputError

HOSTILE = "\x1b[2J[red]a[/red] [link](https://example.com) {0} <img src=x>\n::error::planted"
NAME = "a b#%\x1b[2J\n::error::c.py"


@pytest.fixture
def sarif(project, check, server, tmp_path):
    server.script = lambda body: json.dumps(json.loads(judge(body)) | {"reasoning": HOSTILE})
    project.write(NAME, "DEBUG = True\n" + note_reader(False) + note_reader(True, name="good"))
    project.write("notes.txt", "")
    check(sarif=tmp_path / "review.sarif")
    return json.loads((tmp_path / "review.sarif").read_text())


def test_the_command_lists_a_change_from_the_riskiest(project, gate_file, server):
    project.commit(app="import os\n")
    project.write("app.py", "import os\n" + note_reader(True, name="good"))
    command = ["check", ".", "--gate", gate_file, "--diff", "HEAD", "--base-url", server.url]
    done = falsetrust(*command, "--json", cwd=project.root)
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["decision"], finding["function"]) == (0, "accepted", "good")
    assert finding["reasons"] == ["It refuses to climb."]

    server.script = lambda body: json.dumps({"confidence": 0.3, "reasoning": HOSTILE})
    project.write(NAME, note_reader(False))
    done = falsetrust(*command, cwd=project.root)
    said = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert re.findall("^(REVIEW|accepted)  ", done.stdout, re.MULTILINE) == ["REVIEW", "accepted"]
    assert "accepted at this risk, for code like the gate's tasks" in said
    assert "per function, not per pull request" in said
    assert "secure" not in said
    assert "[red]a[/red]" in said and "\x1b" not in said
    assert not re.search(r"^\s*::", done.stdout, re.MULTILINE)


def test_sarif_has_what_code_scanning_needs(sarif):
    (run,) = sarif["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    places = []
    for result in run["results"]:
        rule, (location,) = rules[result["ruleId"]], result["locations"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        uri = location["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"[\w.%/-]+", uri)
        places.append((unquote(uri), *location["physicalLocation"]["region"].values()))
    assert sarif["version"] == "2.1.0"
    assert places == [(NAME, 1, 1), ("notes.txt", 1, 1), (NAME, 2, 3)]
    message = run["results"][-1]["message"]["text"]
    assert r"\[link\](https://example.com) {{0}} < img" in message and message.isprintable()


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names the schema's file")
def test_sarif_is_valid_by_its_schema(sarif):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    jsonschema.validate(sarif, schema, format_checker=jsonschema.FormatChecker())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(sarif | {"version": "2"}, schema)


def test_sarif_overwrites_neither_code_nor_the_gate(project, check, gate_file):
    for file in (project.write("app.py", note_reader(True)), gate_file):
        with pytest.raises(InputError, match="would overwrite"):
            check(sarif=file)
