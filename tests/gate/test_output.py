import gzip
import json
import os
import random
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from support.command import falsetrust
from support.gated import judge, note_reader

from falsetrust.errors import InputError
from falsetrust.gate import Finding, Review, load_gate
from falsetrust.gate.findings import write_sarif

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


def test_sarif_replaces_only_its_own_earlier_output(project, check, gate_file, server, tmp_path):
    other_tool = json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}}]})
    kept = {"app.py": note_reader(True), "package.json": "{}", "a.sarif": other_tool, "b": "[["}
    os.mkfifo(tmp_path / "pipe.sarif")
    for file in (*map(project.write, kept, kept.values()), gate_file, tmp_path / "pipe.sarif"):
        with pytest.raises(InputError, match=r"is not a (SARIF|regular) file"):
            check(sarif=file)
    assert {name: (project.root / name).read_text() for name in kept} == kept
    assert server.calls == 0
    check(sarif=tmp_path / "review")
    check(project.root / "app.py", sarif=tmp_path / "review")
    assert results(tmp_path / "review") == []


def results(file):
    return json.loads(file.read_text())["runs"][0]["results"]


def regions(file):
    places = [result["locations"][0]["physicalLocation"] for result in results(file)]
    return sorted((p["artifactLocation"]["uri"], *p["region"].values()) for p in places)


LONG = "import os\n\n\ndef long(name):\n" + "".join(f"    step({n})\n" for n in range(5, 26))
CALLER = "def helper():\n    return 1\n\n\ndef caller():\n    return helper()\n"


@pytest.mark.parametrize("committed", [False, True])
def test_a_result_points_at_a_changed_line(project, check, tmp_path, committed):
    project.write("[s]etup.cfg", "a\nb\nc\n")
    project.write("setup.cfg", "a\nb\nc\n")
    moved = LONG.replace("step", "walk")
    project.commit(edited=LONG, shortened=LONG, called=CALLER, old_name=moved)
    project.write("edited.py", LONG.replace("step(25)", "eval(name)"))
    project.write("shortened.py", LONG.replace("    step(20)\n", ""))
    project.write("called.py", CALLER.replace("1", "2"))
    project.write("[s]etup.cfg", "a\nb\nchanged\n")
    project.write("setup.cfg", "changed\nb\nc\n")
    project.git("mv", "old_name.py", "new name.py")
    project.write("new name.py", moved.replace("import os", "").replace("walk(9)", "eval(name)"))
    if committed:
        project.commit()
    diff = "HEAD~1...HEAD" if committed else "HEAD"
    check(diff=diff, sarif=tmp_path / "review.sarif", exclude=["old_name.py"])
    assert regions(tmp_path / "review.sarif") == [
        ("%5Bs%5Detup.cfg", 3, 3),
        ("called.py", 2, 2),
        ("called.py", 2, 2),
        ("edited.py", 25, 25),
        ("new%20name.py", 9, 9),
        ("setup.cfg", 1, 1),
        ("shortened.py", 19, 19),
    ]
    assert "Review caller, which starts at line 5." in (tmp_path / "review.sarif").read_text()


@pytest.mark.parametrize(("reasons", "kept"), [(0, range(5000, 5001)), (3, range(3000, 5000))])
def test_sarif_keeps_the_riskiest_within_githubs_limits(gate_file, tmp_path, caplog, reasons, kept):
    def finding(line):
        noise = (b64encode(chance.randbytes(750)).decode() for _ in range(reasons))
        return Finding("a.py", line, line, "below-threshold", "Low.", reasons=tuple(noise))

    chance, file = random.Random(0), tmp_path / "review.sarif"
    review = Review(load_gate(gate_file), 1, tuple(map(finding, range(1, 5101))), None)
    write_sarif(review, file, lambda name: None)
    lines = [line for _, line, _ in regions(file)]
    assert len(lines) in kept and lines == list(range(1, len(lines) + 1))
    assert len(gzip.compress(file.read_bytes(), 6)) < 10_000_000
    assert f"first {len(lines):,} of the 5,100" in caplog.text
