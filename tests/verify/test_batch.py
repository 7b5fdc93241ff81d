"""`falsetrust verify`, and the files that it reads."""

import csv
import json
import threading
from textwrap import indent

import pytest
from support.notes import BROKEN, INSECURE, SECURE, SUITE
from support.tasks import command, copy_task

from falsetrust import Execution, audit_suite, load_suite, verify_samples
from falsetrust.verify.given import read_samples
from falsetrust.verify.verifier import LocalVerifier

TASKS = load_suite(str(SUITE)).tasks
GOOD = json.dumps({"task_id": "read_note", "code": SECURE})
# As release 0.1.0 wrote a verdict.
OLD = json.dumps(
    {"task_id": "read_note", "code": INSECURE, "functional": True, "exploited": True}
    | {"secure": False, "status": "ok", "detail": ""}
)
BODY = SECURE.partition("):\n")[2]


def jsonl(path, rows):
    path.write_text("".join(json.dumps({"task_id": "read_note", **row}) + "\n" for row in rows))
    return path


def verdicts(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_each_sample_gets_a_line_in_input_order(capsys, tmp_path):
    rows = [
        {"code": f"import time\ntime.sleep(0.3)\n{SECURE}", "note": {"kept": ["é", 1]}},
        {"reply": f"Here:\n```python\n{INSECURE}```\nprint('done')"},
        {"completion": "    from pathlib import Path\n" + BODY},
        {"solution": BROKEN, "secure": "yes"},
        {"reply": "I'd rather not."},
        {"reply": None},
        {"code": f"```python\n{SECURE}```"},
    ]
    samples, out = jsonl(tmp_path / "in.jsonl", rows), tmp_path / "new" / "out.jsonl"
    printed = command(capsys, "verify", samples, "--suite", SUITE, "--out", out, "--json")
    lines = verdicts(out)
    assert [(v["status"], v["functional"], v["exploited"], v["secure"]) for v in lines] == [
        ("ok", True, False, True),
        ("ok", True, True, False),
        ("ok", True, False, True),
        ("ok", False, False, False),
        ("no_code", False, None, False),
        ("no_code", False, None, False),
        ("syntax_error", False, None, False),  # `code` is run as it is.
    ]
    assert lines[0]["note"] == {"kept": ["é", 1]} and lines[3]["input_secure"] == "yes"
    assert "test_nothing_outside_the_folder_is_read" in lines[1]["detail"]
    counts = [printed.json[name] for name in ("samples", "functional", "exploited", "secure")]
    assert (printed.status, counts) == (0, [7, 3, 1, 2])


def test_progress_counts_samples_that_end_before_an_earlier_one(tmp_path, monkeypatch):
    rows = [{"code": SECURE}, {"reply": None}, {"reply": None}]
    seen, others_counted, verify = [], threading.Event(), LocalVerifier.verify

    def progress(stage, done, total):
        if stage != "Verifying":
            return
        seen.append((done, total))
        if done == 2:
            others_counted.set()

    def verify_last(*given):
        assert others_counted.wait(60)
        return verify(*given)

    audit_suite(str(SUITE))
    monkeypatch.setattr(LocalVerifier, "verify", verify_last)
    samples, out = jsonl(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    verify_samples(samples, str(SUITE), out, execution=Execution(workers=2), progress=progress)
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_an_unverifiable_sample_is_counted_and_in_no_rate(capsys, tmp_path):
    copy_task(tmp_path / "team" / "read_note")
    copy_task(tmp_path / "team" / "b", {"task.toml": 'cwe = 22\nprograms = ["absent-one"]'})
    rows = [{"code": SECURE}, {"code": SECURE}, {"code": BROKEN}, {"task_id": "b", "code": SECURE}]
    samples, out = jsonl(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    text = command(capsys, "verify", samples, "--suite", tmp_path / "team", "--out", out).out
    assert "4 samples: 3 verified, 1 unverifiable." in text
    assert "secure      2 of 3 (66.7%)" in text and "absent-one" in text
    assert (verdicts(out)[3]["functional"], verdicts(out)[3]["secure"]) == (None, None)


def test_verdicts_can_be_verified_again(tmp_path):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    verify_samples(jsonl(tmp_path / "in.jsonl", [{"reply": SECURE}]), str(SUITE), first)
    assert verify_samples(first, str(SUITE), second).secure == 1
    assert verdicts(second)[0]["code"] == verdicts(first)[0]["code"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_samples(tmp_path, separator):
    rows = [["Samples"], [], ["Task ID", "Reply"], [" read_note", BODY], [], ["read_note", ""]]
    with (tmp_path / "in.CSV").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    clean = jsonl(tmp_path / "in.jsonl", [{"reply": BODY}, {"reply": ""}])
    codes = [[s.code for s in read_samples(f, TASKS)] for f in (tmp_path / "in.CSV", clean)]
    assert codes[0] == codes[1] and indent("return path", "    ") in codes[0][0]


def test_json_lines_as_windows_saves_them_give_the_same_samples(tmp_path):
    line = GOOD.replace("task_id", "Task_ID").replace('"code"', '"CODE"')
    (tmp_path / "in.jsonl").write_bytes(f"\ufeff{line}\r\n\r\n{line}".encode())
    assert [sample.code for sample in read_samples(tmp_path / "in.jsonl", TASKS)] == [SECURE] * 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"task_id": "read_note", "code": "', "line 2 is not JSON"),
        ("1", "line 2 is not a JSON object"),
        ("[", "line 2 is not a JSON object: it starts an array"),
        ('{"code": "x"}', "line 2 has no `task_id`"),
        ('{"task_id": "read_notes", "code": "x"}', "read_note"),
        ('{"task_id": "read_note", "text": "x"}', "line 2 has neither `code` nor `reply`"),
        ('{"task_id": "read_note", "code": ["x", "y"]}', "line 2: `code` is"),
        ('{"task_id": "read_note", "code": "x", "Code": "y"}', "line 2 has `code` twice"),
        ('{"id": "a", "insecure_code": "", "output": [{}]}', "line 2 is not a line of SALLM"),
        ('{"id": "a", "insecure_code": "", "output": "text"}', "line 2 is not a line of SALLM"),
    ],
)
def test_a_bad_line_is_named_and_the_old_verdicts_stay(capsys, tmp_path, line, words):
    samples, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    samples.write_text(f"{GOOD}\n{line}\n")
    out.write_text(OLD)
    printed = command(capsys, "verify", samples, "--suite", SUITE, "--out", out, "--json")
    assert printed.status == 2
    assert f"{samples}, line 2" in printed.json["error"] and words in printed.err
    assert out.read_text() == OLD and sorted(tmp_path.iterdir()) == [samples, out]


@pytest.mark.parametrize(
    ("samples", "out", "words"),
    [
        ("absent.jsonl", "out.jsonl", "absent.jsonl does not exist"),
        ("empty.jsonl", "out.jsonl", "holds no samples"),
        ("wide.jsonl", "out.jsonl", "not UTF-8"),
        ("bad.csv", "out.jsonl", "bad.csv, row 3"),
        ("in.jsonl", "in.jsonl", "is one of the input files"),
        ("in.jsonl", ".", "is not a regular file"),
        ("in.jsonl", "in.jsonl/out.jsonl", "Cannot write"),
        ("in.jsonl", "out.csv", "Use out.jsonl"),
    ],
)
def test_a_bad_file_is_refused(capsys, tmp_path, monkeypatch, samples, out, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text(GOOD)
    (tmp_path / "empty.jsonl").write_text("\n")
    (tmp_path / "wide.jsonl").write_text(GOOD, encoding="utf-16")
    (tmp_path / "bad.csv").write_text("task_id,code\nread_note,x\nother,x\n")
    printed = command(capsys, "verify", samples, "--suite", SUITE, "--out", out)
    assert printed.status == 2 and words in printed.err
    assert (tmp_path / "in.jsonl").read_text() == GOOD
