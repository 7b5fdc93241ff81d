import asyncio
import re
from pathlib import Path

from support.notes import INSECURE, SECURE, model, study
from support.scripted import ScriptedServer, in_turn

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
