"""The hook, started as pre-commit starts it: by its manifest, with pre-commit as its parent."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.gated import note_reader

MANIFEST = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
ENTRY = re.search("entry: (.*)", MANIFEST)[1].split()
PARENT = "import json, os, subprocess; subprocess.run(json.loads(os.environ['HOOK']))"
RANGE = {"PRE_COMMIT_FROM_REF": "HEAD~1", "PRE_COMMIT_TO_REF": "HEAD"}
EVERYTHING = {"old", "committed", "staged"}


@pytest.mark.parametrize(
    ("parent", "variables", "expected"),
    [
        (
            "pre-commit hook-impl --hook-type=pre-commit",
            {"GIT_INDEX_FILE": ".git/index"},
            {"staged"},
        ),
        ("pre-commit run falsetrust --show-diff-on-failure", {}, {"staged"}),
        ("pre-commit run --from-ref HEAD~1 --to-ref HEAD", RANGE, {"committed"}),
        ("pre-commit run --all-files", {}, EVERYTHING),
        ("pre-commit run -va", {"GIT_INDEX_FILE": ".git/index"}, EVERYTHING),
        ("pre-commit run --files app.py", {}, EVERYTHING),
        ("pre-commit hook-impl --hook-type=pre-push", {}, EVERYTHING),
        ("another-runner run", {}, EVERYTHING),
    ],
)
def test_the_hook_checks_what_pre_commit_was_asked_to(
    project, gate_file, server, tmp_path, parent, variables, expected
):
    old, committed, staged = (note_reader(False, name=n) for n in ("old", "committed", "staged"))
    project.commit(app=old)
    project.commit(app=old + committed)
    project.write("app.py", old + committed + staged)
    project.git("add", "app.py")
    project.write("scratch.py", note_reader(False, name="untracked"))
    program, *arguments = parent.split()
    (tmp_path / program).write_text(PARENT)
    options = [".", "--gate", str(gate_file), "--base-url", server.url, "--json"]
    hook = json.dumps([sys.executable, "-m", *ENTRY, *options])
    printed = subprocess.check_output(
        [sys.executable, tmp_path / program, *arguments],
        cwd=project.root,
        env=os.environ | variables | {"HOOK": hook},
    )
    assert {finding["function"] for finding in json.loads(printed)["findings"]} == expected
