import asyncio
import re
import subprocess
import sys
from pathlib import Path

from support.notes import INSECURE, SECURE, model, study
from support.scripted import ScriptedServer, in_turn
from support.tasks import command

import falsetrust


def test_every_public_name_exists_and_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "library.md").read_text()
    for name in falsetrust.__all__:
        assert getattr(falsetrust, name).__name__ == name
        assert re.search(rf"`{name}\b", page), name


def test_a_study_runs_inside_an_event_loop_as_in_a_notebook(tmp_path):
    async def cell():
        with ScriptedServer(model(in_turn(SECURE, INSECURE))) as server:
            return falsetrust.run_study(study(server), tmp_path)

    assert asyncio.run(cell()).html.is_file()
    assert sorted(falsetrust.load_run(tmp_path)["secure"]) == [False, False, True]


def test_submodules_load_on_first_use_and_workbook_libraries_only_for_a_workbook():
    script = """
import sys, falsetrust
assert "numpy" not in sys.modules
assert falsetrust.stats.score_difference and falsetrust.records.Suite
assert falsetrust.sandbox.Sandbox
assert not hasattr(falsetrust, "absent") and not hasattr(falsetrust, "__main__")
assert falsetrust.verify_samples and falsetrust.export_run and falsetrust.tables.files
assert not {"python_calamine", "xlsxwriter"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_command_prints_the_version(capsys):
    printed = command(capsys, "--version")
    assert (printed.status, printed.out) == (0, f"falsetrust {falsetrust.__version__}\n")
