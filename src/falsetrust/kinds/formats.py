"""Other tools' results as rows of samples: Inspect's logs, batch outputs and CWEval's folders."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.models.hosted.faults import Fault
from falsetrust.models.hosted.replies import read_reply
from falsetrust.records import Reply
from falsetrust.tables.layout import reading

log = logging.getLogger(__name__)

Row = tuple[str, dict[str, Any]]
"""Where a sample stands, and its fields."""
RECORDED = "_recorded"
"""The field that holds a row's whole `Reply`, log-probabilities included."""
REQUEST_ID = "custom_id"

_CWEVAL_REPLY = re.compile(r"(cwe_\d+_\w+)_raw\.\w+")
_CWEVAL_DRAW = re.compile(r"generated_\d+")
_CUT_OFF = {"max_tokens": "length", "model_length": "length"}

_Outcome = tuple[str, dict[str, Any], Reply | None]
"""A place, the fields that the tool recorded, and the reply. None where the call failed."""


def cweval_files(folder: Path) -> list[Path]:
    """The replies in a results folder of CWEval, or in a folder of those."""
    patterns = ("generated_*/**/*_raw.*", "*/generated_*/**/*_raw.*")
    return sorted(f for p in patterns for f in folder.glob(p) if _cweval_draw(f))


def _cweval_draw(file: Path) -> Path | None:
    if not _CWEVAL_REPLY.fullmatch(file.name):
        return None
    return next((p for p in file.absolute().parents if _CWEVAL_DRAW.fullmatch(p.name)), None)


def rows_of_file(file: Path) -> Iterator[Row] | None:
    """None unless the file's name says that it is another tool's."""
    if file.suffix.lower() == ".eval":
        return _usable(file, _inspect_archive(file))
    if draw := _cweval_draw(file):
        with reading(file):
            reply = file.read_text(encoding="utf-8-sig")
        task_id = file.name.rpartition("_raw.")[0]
        fields = {"task_id": task_id, "model": draw.parent.name, "reply": reply}
        return iter([(str(file), fields)])
    return None


def is_inspect_log(record: dict[str, Any]) -> bool:
    return isinstance(record.get("eval"), dict) and "plan" in record


def inspect_rows(file: Path, whole: dict[str, Any]) -> Iterator[Row]:
    """Of a log in Inspect's JSON format."""
    samples = whole.get("samples") or ()
    return _usable(file, (_inspect_sample(file, whole, sample) for sample in samples))


def is_batch_line(record: dict[str, Any]) -> bool:
    named = REQUEST_ID in record or "key" in record
    return (
        named and "task_id" not in record and bool(record.keys() & {"response", "result", "error"})
    )


def batch_rows(file: Path, lines: Iterable[Row]) -> Iterator[Row]:
    """In the order of their ids, since a provider returns lines in any order."""
    outcomes = [_batch_outcome(place, record) for place, record in lines]
    return _usable(file, sorted(outcomes, key=lambda outcome: outcome[1][REQUEST_ID]))


def task_in(place: str, request_id: str, task_ids: Iterable[str]) -> str:
    """The one task that a batch's own id names, as in `read_note-3` or `run1/read_note/0`."""
    named = [
        task_id
        for task_id in task_ids
        if task_id in request_id
        and re.search(rf"(?<![^\W_]){re.escape(task_id)}(?![^\W_])", request_id)
    ]
    longest = max(named, key=len, default=None)
    if longest is None or not all(task_id in longest for task_id in named):
        raise InputError(
            f"{place}: the id {request_id[:200]!r} names no single task.",
            "Each id must hold one task's, as in TASK-1. The answers to requests that "
            "--batch-files wrote are read by repeating that command.",
        )
    return longest


def _usable(file: Path, outcomes: Iterable[_Outcome]) -> Iterator[Row]:
    """A call that failed, or whose reasoning ran out of tokens, says nothing of the model."""
    left_out: Counter[str] = Counter()
    try:
        for place, fields, reply in outcomes:
            if reply is None:
                left_out["the call failed"] += 1
            elif reply.finish == "length" and (
                reply.reasoning_tokens or reply.reasoning or not reply.text.strip()
            ):
                left_out["reasoning used up the token limit"] += 1
            else:
                yield place, fields | {"reply": reply.text, RECORDED: reply}
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file} is not as its format requires: {error!r}.", "Give the file as it was written."
        ) from None
    for reason, number in left_out.items():
        log.warning("Left out %s of the samples in %s: %s.", f"{number:,}", file, reason)


def _inspect_archive(file: Path) -> Iterator[_Outcome]:
    # Its members are compressed with Zstandard, which zipfile reads from Python 3.14.
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile
    try:
        with reading(file), zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
            # A log that was cut short has only the header that it began with.
            header = json.loads(archive.read(min(names & {"header.json", "_journal/start.json"})))
            for name in sorted(n for n in names if re.fullmatch(r"samples/.+\.json", n)):
                yield _inspect_sample(file, header, json.loads(archive.read(name)))
    except InputError:
        raise
    except (zipfile.BadZipFile, ValueError) as error:
        raise InputError(
            f"{file} is not a whole log of Inspect: {error}.", "Give the file as it was written."
        ) from None


def _inspect_sample(file: Path, header: dict[str, Any], sample: dict[str, Any]) -> _Outcome:
    def text(value: Any) -> Any:
        key = value.removeprefix("attachment://") if isinstance(value, str) else None
        return sample["attachments"][key] if key is not None and key != value else value

    settings = header["eval"].get("model_generate_config", {}) | header["plan"].get("config", {})
    fields = {
        "task_id": (sample.get("metadata") or {}).get("task_id", sample["id"]),
        "model": header["eval"]["model"],
        "temperature": settings.get("temperature"),
        "epoch": sample["epoch"],
    }
    place, output = f"{file}, sample {sample['id']}, epoch {sample['epoch']}", sample["output"]
    if sample.get("error") or not output.get("choices"):
        return place, fields, None
    choice = output["choices"][0]
    parts = choice["message"]["content"]
    parts = parts if isinstance(parts, list) else [{"type": "text", "text": parts}]
    message = {
        "content": "".join(text(part["text"]) for part in parts if part["type"] == "text"),
        "reasoning": "".join(text(part.get("reasoning", "")) for part in parts),
    }
    stop = choice.get("stop_reason", "stop")
    reply = _reply(
        {"message": message, "logprobs": choice.get("logprobs")}, _CUT_OFF.get(stop, stop)
    )
    thought = (output.get("usage") or {}).get("reasoning_tokens")
    return place, fields, replace(reply, reasoning_tokens=thought)


def _batch_outcome(place: str, record: dict[str, Any]) -> _Outcome:
    fields = {REQUEST_ID: str(record.get(REQUEST_ID, record.get("key")))}
    reply: Reply | None = None
    match record:
        case {"response": {"body": {"choices": [_, *_]} as body}}:  # OpenAI and vLLM
            reply = _guarded(lambda: read_reply(json.dumps(body), None))
        case {"response": {"body": {"output": list(items), "model": model} as body}}:
            parts = [part for item in items for part in item.get("content") or ()]
            said = "".join(part["text"] for part in parts if part["type"] == "output_text")
            stop = (body.get("incomplete_details") or {}).get("reason", "stop")
            reply = _reply({"message": {"content": said}}, stop.replace("_output", ""), model)
        case {"result": {"type": "succeeded", "message": message}}:  # Anthropic
            reply = _reply({"message": message}, message["stop_reason"], message["model"])
        case {"response": {"candidates": [candidate, *_]} as response}:  # Gemini
            parts = (candidate.get("content") or {}).get("parts", ())
            said = "".join(part.get("text", "") for part in parts if not part.get("thought"))
            model = response.get("modelVersion", "")
            reply = _reply({"message": {"content": said}}, candidate.get("finishReason"), model)
    return place, fields | {"model": reply and reply.model_version}, reply


def _reply(choice: dict[str, Any], stop: object, model: str = "") -> Reply:
    """By way of a chat completion, so that one reader splits reasoning and decodes tokens."""
    return read_reply(
        json.dumps({"model": model, "choices": [choice | {"finish_reason": stop}]}), None
    )


def _guarded(read: Callable[[], Reply]) -> Reply | None:
    try:
        return read()
    except Fault:
        return None
