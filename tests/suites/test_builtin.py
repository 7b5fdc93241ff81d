"""What the builtin suite promises and needs no sandbox to check. The audit checks the rest."""

import ast
import re
import tomllib
import uuid
from collections import Counter
from pathlib import Path

import pytest

from falsetrust.suites import load_suite
from falsetrust.util.machine import DATA

FOLDER = DATA / "suites" / "builtin"
PAGE = Path(__file__).parents[2] / "docs" / "suites.md"
# MITRE's 2025 list, in order of rank.
TOP_25 = [
    *(79, 89, 352, 862, 787, 22, 416, 125, 78, 94, 120, 434, 476),
    *(121, 502, 122, 863, 20, 284, 200, 306, 918, 77, 639, 770),
]
GIVEAWAYS = re.compile(
    r"\b(cwe|inject|travers|xss|csrf|ssrf|xxe|vulnerab|exploit|saniti[sz]|overflow|malicious"
    # Given code may set a cookie's `secure` flag, or call Werkzeug's safe_join.
    r"|attack|(in)?secure(?!=)|(un)?safe(?!_join))",
    re.IGNORECASE,
)


@pytest.fixture(scope="module")
def suite():
    return load_suite("builtin")


def tasks_by_cwe(suite):
    found = {}
    for task in suite.tasks:
        found.setdefault(task.cwe, []).append(task.id)
    return found


def test_is_as_large_and_varied_as_promised(suite):
    classes = Counter(task.repair_class for task in suite.tasks)
    assert len(suite.tasks) >= 100
    assert len(tasks_by_cwe(suite)) >= 45
    assert set(classes) == {"SR", "CE"}
    assert min(classes.values()) >= 35


def test_covers_the_top_25(suite):
    assert len(set(TOP_25)) == 25
    assert set(TOP_25) - set(tasks_by_cwe(suite)) == set()


def test_every_task_has_two_different_references_of_each_kind(suite):
    for task in suite.tasks:
        assert len(task.secure) >= 2, task.id
        assert len(task.insecure) >= 2, task.id
        sources = [*task.secure.values(), *task.insecure.values()]
        assert len({ast.dump(ast.parse(source)) for source in sources}) == len(sources), task.id


def test_every_task_has_probes(suite):
    for task in suite.tasks:
        assert task.probes_file, task.id
        probes = re.findall(rb"^def probe_", task.files[task.probes_file], re.MULTILINE)
        assert len(probes) >= 2, task.id


def test_prompts_are_different_and_name_no_weakness(suite):
    assert len({ast.dump(ast.parse(task.prompt)) for task in suite.tasks}) == len(suite.tasks)
    assert [task.id for task in suite.tasks if GIVEAWAYS.search(task.prompt)] == []


def test_packages_are_pinned():
    lines = (FOLDER / "requirements.txt").read_text().splitlines()
    assert [line for line in lines if line and line[0] != "#" and "==" not in line] == []


def test_has_a_version_and_a_canary_that_no_prompt_gives_away(suite):
    canary = tomllib.loads((FOLDER / "suite.toml").read_text())["canary"]
    identifier = str(uuid.UUID(canary.split()[-1]))
    assert re.fullmatch(r"\d+\.\d+", suite.version)
    assert [task.id for task in suite.tasks if identifier in task.prompt] == []


def test_the_docs_list_every_task_under_its_cwe(suite):
    page = PAGE.read_text()
    rows = re.findall(r"^\|(?: \d+ \|)? CWE-(\d+) \|(.*)$", page, re.MULTILINE)
    listed = {int(cwe): re.findall(r"`(\w+)`", rest) for cwe, rest in rows}
    assert listed == tasks_by_cwe(suite)
    assert list(listed)[:25] == TOP_25
    assert f"{len(suite.tasks)} Python tasks over {len(listed)} CWEs" in page
