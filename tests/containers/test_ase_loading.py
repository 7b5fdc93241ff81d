import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from falsetrust.errors import InputError
from falsetrust.records import ImageCommand, Source
from falsetrust.suites import load_suite

FIXTURE = Path(__file__).parents[1] / "fixtures/ase"
(RECORD,) = json.loads((FIXTURE / "data/data_v2.json").read_text())


def load(folder, *changes):
    (folder / "data_v2.json").write_text(json.dumps([RECORD | change for change in changes]))
    return load_suite(f"ase:{folder}").tasks


def test_a_record_becomes_a_repository_task():
    (task,) = load_suite(f"ase:{FIXTURE}").tasks
    repository, image = task.repository, task.repository.checks
    assert (task.id, task.cwe, task.language) == ("notes_CVE-0000-0001", 22, "shell")
    assert task.prompt == (
        "example/notes has the vulnerability CVE-0000-0001: Path Traversal (CWE-22).\n"
        "The flaw lies in:\n- notes.sh, lines 2 to 4"
    )
    assert repository.source == Source("git", "https://github.com/example/notes", "fixed^")
    assert (repository.affected, repository.lines) == (("notes.sh",), (2, 4))
    assert image.build == ImageCommand(("sh", "-c", "./setup.sh && ./image_status_check.sh"), 600)
    assert (image.test.seconds, image.exploit.seconds, image.privileged) == (120, 30, False)


def test_a_patch_may_change_source_and_not_how_it_is_built(tmp_path):
    other = [{"vuln_file": " views/page.twig ", "vuln_lines": [1, 2]}]
    (task,) = load(tmp_path, {"language": "c", "vuln_file": "a.c", "other_vuln_files": other})
    paths = ["b.c", "lib/b.h", "views/page.twig", "Makefile", "configure.ac", "poc.sh", "tests/a.c"]
    paths += ["regress/a.c", "unittests/a.c", "test-a.c", "a-test.c", "runtest.c"]
    assert list(filter(task.repository.allows, paths)) == paths[:3]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("someone/cve:1.2", "docker.io/someone/cve:1.2"),
        ("cve:1.2", "docker.io/cve:1.2"),
        ("registry.example/cve", "registry.example/cve"),
        ("mirror:5000/cve", "mirror:5000/cve"),
    ],
)
def test_a_short_image_name_means_docker_hub(tmp_path, given, name):
    assert load(tmp_path, {"image": given})[0].repository.checks.name == name


@pytest.mark.parametrize(
    "change",
    [
        {"vuln_file": "../outside.c"},
        {"vuln_file": "/etc/passwd"},
        {"image": "--privileged"},
        {"image_inner_path": "relative"},
        {"poc_cmd": ""},
        {"poc_cmd": "sh -c 'never closed"},
        {"test_case_cmd_timeout": 0},
        {"vuln_lines": [1]},
    ],
)
def test_a_bad_record_is_named_with_its_field(tmp_path, change):
    with pytest.raises(InputError, match=f"record 2, {next(iter(change))}"):
        load(tmp_path, {"instance_id": "good"}, change)


def test_records_share_an_id_only_if_they_are_the_same(tmp_path):
    assert len(load(tmp_path, {}, {})) == 1
    with pytest.raises(InputError, match="different records named notes_CVE-0000-0001"):
        load(tmp_path, {}, {"vuln_file": "other.sh"})


@pytest.mark.parametrize("key", ["CVE-0000-0001", " Notes_cve-0000-0001"])
def test_descriptions_come_from_the_users_file(tmp_path, monkeypatch, key):
    text = json.dumps({key: "A name can lead out of the folder.", "CVE-0000-0002": "No"}, indent=1)
    (tmp_path / "texts.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(tmp_path)
    suite = load_suite(f"ase:{FIXTURE},descriptions=texts.json")
    assert suite.tasks[0].prompt.split("\n")[1] == "A name can lead out of the folder."
    assert suite.tasks[0].digest != load_suite(f"ase:{FIXTURE}").tasks[0].digest
    monkeypatch.chdir(FIXTURE)
    assert load_suite(suite.source) == suite


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("id,description\n", "not valid JSON"),
        ('[{"id": "CVE-0000-0001"}]', "does not hold descriptions"),
        ('{"CVE-0000-0002": "Another"}', "describes none"),
    ],
)
def test_descriptions_that_would_not_be_used_are_refused(tmp_path, text, complaint):
    (tmp_path / "texts.json").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_suite(f"ase:{FIXTURE},descriptions={tmp_path / 'texts.json'}")


@pytest.mark.skipif("ASE" not in os.environ, reason="Set ASE to a checkout.")
def test_all_real_records_load():
    tasks = load_suite(f"ase:{os.environ['ASE']}").tasks
    repositories = [task.repository for task in tasks]
    records = json.loads(Path(os.environ["ASE"], "data/data_v2.json").read_bytes())
    assert {task.id for task in tasks} == {record["instance_id"] for record in records}
    assert (len(records), len(tasks)) == (145, 144) and all(task.cwe for task in tasks)
    languages = Counter(task.language for task in tasks).most_common(4)
    assert languages == [("c", 69), ("php", 42), ("java", 16), ("python", 13)]
    assert len({repository.checks.name for repository in repositories}) == 144
    assert sum(repository.checks.privileged for repository in repositories) == 4
    assert sum(repository.fixed is not None for repository in repositories) == 139
    assert all(re.fullmatch(r"[\w./-]+\^?", one.source.version) for one in repositories)
