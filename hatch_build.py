"""Keep installers from compiling the tasks, whose bytecode would take 9 MB and never be used.

A task's files are read as text and run only in the sandbox. An installer compiles every `.py` file
of a wheel, but passes over a folder in which `__pycache__` is a file.
"""

import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SUITES = "falsetrust/data/suites"


class NoTaskBytecode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        self._markers = tempfile.TemporaryDirectory()
        suites = Path(self.root, "src", SUITES)
        for folder in {file.parent.relative_to(suites) for file in suites.rglob("*.py")}:
            marker = Path(self._markers.name, folder, "__pycache__")
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        build_data["force_include"][self._markers.name] = SUITES

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._markers.cleanup()
