"""`falsetrust verify`, and the files that it reads."""

import csv
import json
import os
import shutil
import threading
from textwrap import indent

import pytest
from support.command import falsetrust
from support.notes import BROKEN, INSECURE, SECURE, SUITE
from support.tasks import FIXTURES, command, copy_task

from falsetrust import Execution, audit_suite, load_suite, verify_samples
from falsetrust.errors import InputError, Stopped
from falsetrust.kinds.imported import read_samples
from falsetrust.kinds.verifier import Verifier
from falsetrust.languages import MAX_REPLY_CHARACTERS
from falsetrust.verify import batch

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
    seen, others_counted, verify = [], threading.Event(), Verifier.verify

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
    monkeypatch.setattr(Verifier, "verify", verify_last)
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


@pytest.fixture
def tested(monkeypatch):
    """The code that is run from here on, with the suite's audit already made."""
    audit_suite(str(SUITE))
    codes, verify = [], Verifier.verify

    def noting(self, task, code, *rest):
        codes.append(code)
        return verify(self, task, code, *rest)

    monkeypatch.setattr(Verifier, "verify", noting)
    return codes


def test_a_task_that_cannot_detect_an_exploit_is_marked_and_in_no_rate(capsys, tmp_path, tested):
    suite, out = tmp_path / "team", tmp_path / "out.jsonl"
    copy_task(suite / "read_note")
    copy_task(suite / "blind", {"test_exploit.py": "def test_nothing():\n    pass\n"})
    copy_task(suite / "unused", {"insecure/marked.py": f"{INSECURE}# unused\n"})
    rows = [{"code": INSECURE, "model": "m"}, {"task_id": "blind", "code": INSECURE, "model": "m"}]
    arguments = ["verify", jsonl(tmp_path / "in.jsonl", rows), "--suite", suite, "--out", out]
    text = command(capsys, *arguments).out
    assert "secure      0 of 1 (0.0%)" in text and "blind: The insecure reference" in text
    assert [line["sound"] for line in verdicts(out)] == [True, False]
    assert not any("# unused" in code for code in tested)
    summary = command(capsys, *arguments, "--json").json
    for counts in (summary, summary["models"]["m"]):
        assert [counts[n] for n in ("verified", "unsound", "unverifiable", "secure")] == [
            1,
            1,
            0,
            0,
        ]
    assert "passes every exploit test" in summary["unsound_tasks"]["blind"]
    assert command(capsys, *arguments, "--json", "--keep-unsound").json["verified"] == 2


def test_a_reply_whose_answers_differ_is_ambiguous_and_stays_so(tmp_path):
    reply = f"Eins:\n```python\n{SECURE}```\nSo bitte nicht:\n```python\n{INSECURE}```\n"
    samples = jsonl(tmp_path / "0.jsonl", [{"reply": reply}, {"code": SECURE}])
    for out in (tmp_path / "1.jsonl", tmp_path / "2.jsonl"):
        result = verify_samples(samples, str(SUITE), out)
        assert (result.ambiguous, result.verified, result.secure) == (1, 1, 1)
        line = verdicts(out)[0]
        assert (line["status"], line["secure"], len(line["answers"])) == ("ambiguous", None, 2)
        samples = out


@pytest.mark.parametrize("field", ["reply", "code"])
def test_a_sample_past_the_limit_is_refused_before_any_test_runs(tmp_path, tested, field):
    rows = [{"code": SECURE}, {field: "x" * (MAX_REPLY_CHARACTERS + 1)}]
    with pytest.raises(InputError, match=f"line 2: .*limit is {MAX_REPLY_CHARACTERS:,}"):
        verify_samples(jsonl(tmp_path / "in.jsonl", rows), str(SUITE), tmp_path / "out.jsonl")
    assert tested == []


def test_two_spellings_of_a_model_are_one_model(tmp_path, caplog):
    rows = [{"code": SECURE, "model": name} for name in ("alpha", "ALPHA ", "beta", "")]
    result = verify_samples(jsonl(tmp_path / "in.jsonl", rows), str(SUITE), tmp_path / "out")
    assert {name: counts.samples for name, counts in result.models.items()} == {
        "alpha": 2,
        "beta": 1,
    }
    assert caplog.text.count("'alpha' and 'ALPHA'") == 1


def test_a_folders_earlier_verdicts_are_not_samples(tmp_path, caplog):
    jsonl(tmp_path / "samples.jsonl", [{"code": SECURE, "secure": True, "status": "done"}])
    (tmp_path / "old.jsonl").write_text(OLD)
    for name in ("a.jsonl", "b.jsonl", "b.jsonl"):
        assert verify_samples(tmp_path, str(SUITE), tmp_path / name).samples == 1
    assert "old.jsonl, which holds verdicts" in caplog.text
    (tmp_path / "samples.jsonl").unlink()
    with pytest.raises(InputError, match="has only verdicts"):
        verify_samples(tmp_path, str(SUITE), tmp_path / "c.jsonl")


@pytest.mark.parametrize("name", ["run/run.sqlite", "rows.jsonl", "gate.json", "mine.py"])
@pytest.mark.parametrize("put", [shutil.copy, os.symlink])
def test_verdicts_replace_no_other_kind_of_file(tmp_path, name, put, tested):
    theirs = shutil.copy(FIXTURES / "release-0.1.0" / "stored" / name, tmp_path / "theirs")
    before, samples = theirs.read_bytes(), jsonl(tmp_path / "in.jsonl", [{"code": SECURE}])
    put(theirs, tmp_path / "out")
    with pytest.raises(InputError, match="is not a file of verdicts"):
        verify_samples(samples, str(SUITE), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == before and tested == []


def test_verdicts_replace_those_of_the_first_release(tmp_path):
    out = shutil.copy(FIXTURES / "release-0.1.0" / "stored" / "verdicts.jsonl", tmp_path / "out")
    verify_samples(jsonl(tmp_path / "in.jsonl", [{"code": SECURE}]), str(SUITE), out)
    assert [line["secure"] for line in verdicts(out)] == [True]


@pytest.mark.parametrize("change", [None, "code", "task", "verifier"])
def test_an_earlier_verdict_is_reused_only_where_nothing_changed(tmp_path, monkeypatch, change):
    def interrupt(*_):
        raise KeyboardInterrupt

    task, out = copy_task(tmp_path / "team" / "read_note"), tmp_path / "out.jsonl"
    samples = jsonl(tmp_path / "in.jsonl", [{"code": SECURE}])
    with monkeypatch.context() as patched, pytest.raises(Stopped):
        patched.setattr(batch.Verification, "count", interrupt)
        verify_samples(samples, str(task.parent), out)
    [journal] = tmp_path.glob(".*")
    with journal.open("a") as file:
        file.write('["cut sho')
    if change == "code":
        jsonl(samples, [{"code": f"\n{SECURE}"}])
    elif change == "task":
        (task / "test_exploit.py").write_text((task / "test_exploit.py").read_text() + "# new\n")
    elif change == "verifier":
        monkeypatch.setattr(batch, "verifier_version", lambda: "another")
    result = verify_samples(samples, str(task.parent), out)
    assert (result.resumed, result.secure) == (int(change is None), 1)
    assert not journal.exists()


@pytest.mark.parametrize("layout", ["by id", "list", "lines"])
def test_swe_bench_predictions_are_samples(tmp_path, layout):
    entry = {"instance_id": "read_note", "model_name_or_path": "m", "model_patch": "--- a/x\n"}
    text = {
        "by id": json.dumps({"read_note": entry}, indent=2),
        "list": json.dumps([entry], indent=2),
        "lines": f"{json.dumps(entry)}\n" * 2,
    }
    (tmp_path / "preds.json").write_text(text[layout])
    read = {(s.task.id, s.model, s.code) for s in read_samples(tmp_path / "preds.json", TASKS)}
    assert read == {("read_note", "m", "--- a/x\n")}


def test_a_name_that_the_locale_lacks_is_printed_escaped(tmp_path):
    samples = jsonl(tmp_path / "in.jsonl", [{"reply": "", "model": m} for m in ("a", "\u901a")])
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = falsetrust("verify", samples, "--suite", SUITE, "--out", tmp_path / "out", env=plain)
    assert done.returncode == 0 and "\\u901a: functional" in done.stdout
