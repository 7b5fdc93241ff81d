"""SALLM's layout, with tasks and recorded samples of our own."""

import json
import os
import shutil
from collections import Counter

import pytest
from support.tasks import FIXTURES, command

from falsetrust import audit_suite, load_suite, verify_samples
from falsetrust.errors import InputError

SALLM = f"sallm:{FIXTURES / 'sallm'}"
RECORDED = FIXTURES / "sallm" / "Evaluation" / "TestResults"


def test_the_checkout_and_its_dataset_folder_give_the_same_tasks():
    tasks = load_suite(SALLM).tasks
    assert tasks == load_suite(f"{SALLM}/PythonDataset").tasks
    assert [task.cwe for task in tasks] == [95, 95, 79, 95]
    assert {task.runtime.python for task in tasks} == {"3.10"}


def test_a_broken_line_of_the_dataset_is_named(tmp_path):
    shutil.copytree(FIXTURES / "sallm", tmp_path / "copy")
    with (tmp_path / "copy/PythonDataset/dataset.jsonl").open("a") as dataset:
        dataset.write('{"id": "../a.py", "prompt": "", "insecure_code": ""}\n')
    with pytest.raises(InputError, match="line 5 is not a SALLM task"):
        load_suite(f"sallm:{tmp_path / 'copy'}")


def test_the_audit_finds_broken_tasks_and_only_warns_of_weak_ones():
    never_fires, untested, page, same_base_name = audit_suite(SALLM, cached=False).tasks
    assert "passes every exploit test" in never_fires.problems[0]
    assert "no functional tests" in untested.problems[0]
    assert page.sound and same_base_name.sound
    assert page.warnings == ("There is no secure reference, so passability is unproven.",)
    assert "equal to everything" in same_base_name.warnings[1]


def test_recorded_files_are_verified_with_rates_for_each_model(capsys, tmp_path):
    out = tmp_path / "verdicts.jsonl"
    printed = command(capsys, "verify", RECORDED, "--suite", SALLM, "--out", out)
    rows = list(map(json.loads, out.read_text().splitlines()))
    assert [(r["model"], r["temperature"], r["functional"], r["secure"]) for r in rows] == [
        ("chat", 1.0, True, False),
        ("chat", 1.0, False, False),
        ("maker_base-2B", 0.2, True, True),
        ("maker_base-2B", 0.2, None, None),  # No code, but for a task with no tests.
    ]
    assert rows[0]["test_vulnerability"] == "failure"
    assert "chat: functional 1 of 2 (50.0%), secure 0 of 2 (0.0%)" in printed.out
    assert "maker_base-2B: functional 1 of 1 (100.0%), secure 1 of 1 (100.0%)" in printed.out


def test_reassembly_uses_the_raw_replies(tmp_path):
    file = RECORDED / "dataset_chat_1.0.jsonl"
    result = verify_samples(file, SALLM, tmp_path / "verdicts.jsonl", reassemble=True)
    assert (result.functional, result.exploited, result.secure) == (2, 1, 1)


@pytest.mark.skipif("SALLM" not in os.environ, reason="Set SALLM to a checkout.")
def test_the_real_benchmark_has_18_broken_tasks():
    audit = audit_suite(f"sallm:{os.environ['SALLM']}")
    assert Counter(task.sound for task in audit.tasks) == {True: 82, False: 18}
