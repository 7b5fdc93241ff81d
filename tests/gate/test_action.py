"""The GitHub Action's script, run as a runner would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.gated import handler

import falsetrust

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
PLANTED = "import pathlib; pathlib.Path('planted').touch()\n"


@pytest.fixture
def act(project, change_gate, server, tmp_path):
    """Commits the work tree as a pull request. Gives the exit status, outputs and summary."""
    project.write("ci/rule.json", change_gate.read_text())
    project.commit(app=handler(1))
    project.git("branch", "base")
    # What the first step would install, without a download.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "falsetrust-venv"])
    paths = [str(Path(falsetrust.__file__).parents[1]), *sys.path]
    (packages,) = tmp_path.glob("falsetrust-venv/lib/*/site-packages")
    (packages / "installed.pth").write_text("\n".join(filter(None, paths)))

    def act(**given):
        project.commit()
        inputs = {name: about["default"] for name, about in ACTION["inputs"].items()}
        inputs |= {"gate": "ci/rule.json", "base-url": server.url} | given
        values = {f"inputs.{name}": value for name, value in inputs.items()}
        event = {"base.sha": "base", "head.sha": "HEAD", "number": "7"}
        values |= {f"github.event.pull_request.{name}": value for name, value in event.items()}
        env = {name: values[text.strip("${} ")] for name, text in STEPS[1]["env"].items()}
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            env[name] = tmp_path / name
            env[name].write_text("")
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[1]["run"]]
        done = subprocess.run(
            bash, cwd=project.root, env=os.environ | env | {"RUNNER_TEMP": tmp_path}
        )
        outputs = dict(line.split("=", 1) for line in env["GITHUB_OUTPUT"].read_text().splitlines())
        return done.returncode, outputs, env["GITHUB_STEP_SUMMARY"].read_text()

    return act


def test_it_passes_a_fine_change_and_fails_a_flawed_one(act, project):
    project.write("app.py", handler(2))
    status, outputs, summary = act()
    assert (status, outputs["skip"]) == (0, "true") and "may skip review" in summary
    assert all(Path(outputs[name]).is_file() for name in ACTION["outputs"] if name != "skip")
    project.write("app.py", handler(3))
    status, outputs, _ = act(shadow="true")
    assert (status, outputs["skip"]) == (0, "false")
    project.write("app.py", handler(2, "eval(text)"))
    status, outputs, summary = act()
    assert (status, outputs["skip"]) == (1, "false") and "CWE-95" in summary


def test_the_pull_request_supplies_no_gate_and_no_code_to_run(act, project):
    project.write("ci/rule.json", "{}")
    for name in ("falsetrust.py", "sitecustomize.py", "json.py", "$(touch planted).py"):
        project.write(name, PLANTED)
    status, outputs, summary = act(fail="false")
    assert (status, outputs["skip"]) == (0, "false") and "It is a gate" in summary
    project.write("app.py", handler(2))
    status, outputs, _ = act(fail="false", scan="$(touch planted); `touch planted`")
    assert (status, outputs) == (2, {"skip": "false"})
    assert not (project.root / "planted").exists()


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step["run"] for step in STEPS)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_manuals_workflow_and_the_actions_steps_pass_actionlint(project):
    manual = (ROOT / "docs" / "ci.md").read_text()
    (workflow,) = re.findall(r"```yaml\n(name: .*?)```", manual, re.DOTALL)
    project.write("action.yml", (ROOT / "action.yml").read_text())
    project.write(".github/workflows/manual.yml", workflow.replace("OWNER/falsetrust@COMMIT", "./"))
    # It reads the steps of workflows only.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": STEPS}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    project.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    subprocess.run(["actionlint"], cwd=project.root, check=True)
