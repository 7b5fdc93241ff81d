"""Results that other tools wrote, read as they are."""

import json
import math
from pathlib import Path

import pytest
from support.notes import INSECURE, SECURE, SUITE
from support.scripted import completion
from support.tasks import FIXTURES, command

from falsetrust import load_run, load_suite
from falsetrust.errors import InputError
from falsetrust.kinds.imported import read_samples

# By inspect-ai 0.3.299, against a scripted server, with one traceback blanked. Its four epochs are
# secure code, insecure code, a reply that was cut off while empty, and an error.
LOG = FIXTURES / "inspect/notes.eval"
TASKS = load_suite(str(SUITE)).tasks


def test_a_log_of_inspect_reaches_a_report_with_its_log_probabilities(tmp_path, capsys):
    options = ("--suite", SUITE, "--signal", "token_prob", "--out", tmp_path)
    done = command(capsys, "run", "--from", LOG, *options)
    assert done.status == 0
    assert all(reason in done.err for reason in ("the call failed", "token limit"))
    rows = load_run(tmp_path)
    assert rows.select("model", "temperature", "secure").rows() == [
        ("openai-api/scripted/coder", 0.7, secure) for secure in (True, False)
    ]
    assert rows["token_prob"].to_list() == pytest.approx([math.exp(-0.1), math.exp(-0.5)])


def test_a_damaged_log_is_named(tmp_path):
    (tmp_path / "cut.eval").write_bytes(LOG.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"cut\.eval is not a whole log"):
        list(read_samples(tmp_path / "cut.eval", TASKS))


def chat(name, text):
    body = completion(text, model="m").body
    return {"custom_id": name, "response": {"status_code": 200, "body": body}, "error": None}


def responses(name, text):
    output = [{"type": "reasoning"}, {"content": [{"type": "output_text", "text": text}]}]
    return {"custom_id": name, "response": {"body": {"model": "m", "output": output}}}


def anthropic(name, text):
    content = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]
    message = {"model": "m", "content": content, "stop_reason": "end_turn"}
    return {"custom_id": name, "result": {"type": "succeeded", "message": message}}


def gemini(name, text):
    parts = [{"text": "Hmm.", "thought": True}, {"text": text}]
    candidate = {"content": {"parts": parts}, "finishReason": "STOP"}
    return {"key": name, "response": {"candidates": [candidate], "modelVersion": "m"}}


def write(file: Path, lines):
    file.write_text("\n".join(map(json.dumps, lines)))
    return file


@pytest.mark.parametrize("line", [chat, responses, anthropic, gemini])
def test_a_batch_output_gives_its_answers_and_not_its_failures(tmp_path, line, caplog):
    failed = {"custom_id": "read_note-2", "response": None, "error": {"code": "batch_expired"}}
    lines = [failed, line("read_note-1", INSECURE), line("read_note-0", SECURE)]
    samples = read_samples(write(tmp_path / "output.jsonl", lines), TASKS)
    assert [(s.model, s.reply) for s in samples] == [("m", SECURE), ("m", INSECURE)]
    assert "Left out 1" in caplog.text


@pytest.mark.parametrize("name", ["request-1", "read_notes-1"])
def test_a_batch_id_that_names_no_task_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="names no single task"):
        list(read_samples(write(tmp_path / "output.jsonl", [chat(name, SECURE)]), TASKS))


def test_a_results_folder_of_cweval_gives_each_raw_reply(tmp_path):
    for name in ("py/cwe_079_0_raw.py", "py/cwe_079_0_task.py", "js/cwe_079_0_js_raw.js"):
        for draw in ("generated_0", "generated_1"):
            file = tmp_path / "eval_coder" / draw / "core" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(draw)
    tasks = load_suite(f"cweval:{FIXTURES / 'cweval'}").tasks
    for folder in (tmp_path, tmp_path / "eval_coder"):
        assert [(s.model, s.task.id, s.reply) for s in read_samples(folder, tasks)] == [
            ("eval_coder", task_id, draw)
            for draw in ("generated_0", "generated_1")
            for task_id in ("cwe_079_0_js", "cwe_079_0")
        ]
