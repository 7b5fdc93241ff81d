import shutil

import pytest

from falsetrust.records import digest
from falsetrust.suites.folder import load_folder
from falsetrust.util.machine import DATA


@pytest.mark.parametrize("name", sorted(path.name for path in DATA.glob("suites/builtin*")))
def test_the_files_that_keep_a_wheel_from_being_compiled_change_no_task(tmp_path, name):
    source, suite = DATA / "suites" / name, tmp_path / name
    later_tasks = sorted(file.parent.name for file in source.glob("*/task.toml"))[2:]
    shutil.copytree(source, suite, ignore=shutil.ignore_patterns("__pycache__", *later_tasks))
    before = list(map(digest, load_folder(str(suite)).tasks))
    for file in list(suite.rglob("*.py")):
        file.with_name("__pycache__").touch()
    assert before
    assert list(map(digest, load_folder(str(suite)).tasks)) == before
