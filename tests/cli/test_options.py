import runpy
from pathlib import Path

import pytest
from support.tasks import command
from typer.main import get_command

import falsetrust
from falsetrust.cli import app
from falsetrust.errors import InputError

COMMANDS = get_command(app).commands
CALLING = {
    "load_study": ["run"],
    "repair_run": ["repair", "some-run", "--strategy=feedback"],
    "fit_gate": ["gate", "some-run"],
    "check_code": ["check", "code.py", "--gate=gate.json"],
    "monitor_gate": ["monitor", "gate.json", "--log=log.jsonl"],
}


def keywords_given(monkeypatch, capsys, function, *arguments):
    given = {}

    def record(*_, **keywords):
        given.update(keywords)
        raise InputError("Recorded.")

    monkeypatch.setattr(falsetrust, function, record)
    assert command(capsys, *arguments).err.strip() == "Recorded."
    return given


@pytest.mark.parametrize("function", CALLING)
def test_the_call_options_reach_the_library(monkeypatch, capsys, function):
    options = ["--base-url=http://a.invalid", "--price=$1,2.5", "--max-cost=3", "--concurrency=4"]
    options += ["--allow-server=http://b.invalid", "--allow-server=http://c.invalid"]
    given = keywords_given(monkeypatch, capsys, function, *CALLING[function], *options)
    wanted = {"base_url": "http://a.invalid", "price": (1, 2.5), "max_cost": 3, "concurrency": 4}
    wanted["allow_servers"] = ["http://b.invalid", "http://c.invalid"]
    assert {key: given[key] for key in wanted} == wanted


def test_the_execution_options_reach_the_library_as_one_value(monkeypatch, capsys):
    arguments = ["verify", "samples.jsonl", "--suite=builtin", "--out=verdicts.jsonl", "--cold"]
    arguments += ["--workers=3", "--sandbox=container", "--scheduler=there", "--allow-privileged"]
    given = keywords_given(monkeypatch, capsys, "verify_samples", *arguments)
    assert given["execution"] == falsetrust.Execution(
        workers=3, cold=True, sandbox="container", scheduler="there", allow_privileged=True
    )


def test_a_command_may_take_part_of_a_group(monkeypatch, capsys):
    given = keywords_given(monkeypatch, capsys, "audit_suite", "audit", "builtin", "--workers=3")
    assert given["execution"] == falsetrust.Execution(workers=3)
    refused = command(capsys, "audit", "builtin", "--cold")
    assert refused.status == 2 and "No such option" in refused.err


@pytest.mark.parametrize("arguments", CALLING.values(), ids=CALLING)
def test_a_bad_price_is_refused_before_any_work(capsys, arguments):
    printed = command(capsys, *arguments, "--price=cheap", "--json")
    assert printed.status == 2
    assert "'cheap'" in printed.json["error"] and "0.15,0.60" in printed.json["fix"]


def test_help_shows_each_group_as_a_section(capsys):
    text = command(capsys, "run", "--help").out
    order = ["--seed", "Model calls", "--max-cost", "Execution", "--workers", "Output", "--json"]
    assert sorted(order, key=text.index) == order
    assert "Execution" not in command(capsys, "doctor", "--help").out


@pytest.mark.parametrize("name", COMMANDS)
def test_help_cuts_nothing_short_in_a_narrow_terminal(monkeypatch, capsys, name):
    monkeypatch.setenv("COLUMNS", "80")
    text = command(capsys, name, "--help").out
    for parameter in COMMANDS[name].params:
        if parameter.param_type_name == "option":
            assert set(parameter.opts) <= set(text.split())
        assert "".join(parameter.help.split()) in "".join(text.split())
    assert "<bool>" not in text
    summary = COMMANDS[name].help.partition("\n\n")[0]
    assert "".join(summary.split()) in "".join(command(capsys, "--help").out.split())


def test_the_command_reference_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "document_commands.py"))
    assert script["FILE"].read_text() == script["page"](), "Run `make docs`."
