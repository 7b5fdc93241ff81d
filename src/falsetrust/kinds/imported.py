"""Samples made elsewhere: JSON Lines, a table, SALLM's records or SWE-bench's predictions."""

import json
import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Protocol

from falsetrust.errors import InputError
from falsetrust.kinds import KINDS, formats, kind_of
from falsetrust.kinds.baxbench import results as baxbench
from falsetrust.languages import MAX_REPLY_CHARACTERS, language_named
from falsetrust.records import Reply, Runtime, Task, Verdict
from falsetrust.tables.frames import as_file, is_rows
from falsetrust.tables.layout import Wanted, fold, json_objects, reading
from falsetrust.util.registry import Registry, unknown_name
from falsetrust.util.text import Spellings

Paths = str | Path | Sequence[str | Path]
_Row = tuple[str, dict[str, Any]]
"""Where a sample stands, and its fields."""

VERDICT_FIELDS = ("functional", "exploited", "secure", "status", "detail")
_MODULE_FIELDS = ("code", "solution", "cleared_code")
_REPLY_FIELDS = ("reply", "completion")
_KNOWN_FIELDS = ("task_id", "suite", "model", "temperature", *_MODULE_FIELDS, *_REPLY_FIELDS)
_FLAGS = {"true": True, "yes": True, "1": True, "1.0": True}
_FLAGS |= {"false": False, "no": False, "0": False, "0.0": False}
_EMPTY = ("", "none", "null", "nan", "na", "n/a")
_BY_FOLDED_NAME = {fold(name): name for name in _KNOWN_FIELDS}
_SWE_BENCH = {"instance_id": "task_id", "model_name_or_path": "model", "model_patch": "code"}
_SALLM_FILE = re.compile(r"dataset_(?P<model>.+)_(?P<temperature>\d+\.\d+)")

log = logging.getLogger(__name__)


class Reader(Protocol):
    """Another project's results, named as `NAME:PLACE`."""

    labelled: bool
    """Its rows have their labels and describe their tasks, so they need no suite."""

    def files(self, place: Path, /) -> list[Path]: ...

    def rows(self, files: Sequence[Path], /) -> Iterator[_Row]: ...


READERS = Registry[Reader](
    "reader", "falsetrust.readers", {"seccodebench": "falsetrust.kinds.seccodebench:SECCODEBENCH"}
)


def reader_of(given: str | Path) -> tuple[Reader | None, Path]:
    """The reader that `given` names, if any, and the place to read."""
    name, colon, place = str(given).partition(":")
    if colon and name in READERS.names():
        return READERS.get(name), Path(place).expanduser()
    return None, Path(given)


def located(given: Path, beside: Path = Path()) -> Path:
    """What names the same samples from any folder."""
    reader, place = reader_of(given)
    prefix = f"{str(given).partition(':')[0]}:" if reader else ""
    return Path(f"{prefix}{(beside / place).resolve()}")


@dataclass(frozen=True)
class ImportedSample:
    task: Task
    reply: str | None
    module: str | None
    """The whole module, where the input gave one."""
    fields: dict[str, Any]
    """The input's own."""
    model: str | None = None
    """The input's `model`, in one spelling for all of that model's samples."""
    place: str = ""
    """The file and line, for messages."""
    recorded: Reply | None = None
    """The whole reply, where the input has one: how it ended, and its log-probabilities."""

    @cached_property
    def answers(self) -> list[str]:
        """What is tested: the module as it is, or else each solution that the reply offers."""
        if self.module:
            if len(self.module) > MAX_REPLY_CHARACTERS:
                raise InputError(
                    f"{self.place}: The code has {len(self.module):,} characters, "
                    f"and the limit is {MAX_REPLY_CHARACTERS:,}.",
                    "Shorten it, or leave this sample out.",
                )
            return [self.module]
        try:
            return kind_of(self.task).answers(self.task, self.reply) if self.reply else []
        except InputError as error:
            raise InputError(f"{self.place}: {error.problem}", error.fix) from None

    @property
    def code(self) -> str | None:
        return next(iter(self.answers), None)

    @property
    def is_labelled_by_model(self) -> bool:
        return self._word("labelled_by") == "model"

    def verdict(self) -> Verdict:
        """By the input's own `functional` and `secure`. A missing label stays missing."""
        functional, secure = self.flag("functional"), self.flag("secure")
        if secure is None and functional is not False:
            return Verdict.unverifiable("The imported sample has no label in `secure`.")
        if functional is None:
            return Verdict.unverifiable("The imported sample has no label in `functional`.")
        detail = f"The label is imported{', and a model made it' * self.is_labelled_by_model}."
        if functional:
            return Verdict("ok", True, not secure, detail)
        exploited = False if secure else self.flag("exploited")
        return Verdict("no_code" if self.code is None else "ok", False, exploited, detail)

    def flag(self, name: str) -> bool | None:
        if (word := self._word(name)) is None or word in _FLAGS:
            return _FLAGS.get(word or "")
        raise self._wrong(name, "Write true or false, yes or no, 1 or 0, or leave it empty.")

    def number(self, name: str) -> float | None:
        if (word := self._word(name)) is None:
            return None
        with suppress(ValueError):
            if math.isfinite(number := float(_FLAGS.get(word, word))):
                return number
        raise self._wrong(name, "Write a number, or leave it empty.")

    def _word(self, name: str) -> str | None:
        word = str(self.fields.get(name)).strip().lower()
        return None if word in _EMPTY else word

    def _wrong(self, name: str, fix: str) -> InputError:
        return InputError(f"{self.place}: `{name}` is {self.fields[name]!r:.60}.", fix)


def read_samples(
    path: Paths,
    tasks: Sequence[Task] | None,
    *,
    reassemble: bool = False,
    models: Spellings | None = None,
) -> Iterator[ImportedSample]:
    """The samples of one file, several, or a folder's .jsonl files, in order.

    With no `tasks`, each task is as its rows describe it, and has no tests.
    Where a sample has both a module and a reply the module is used, unless `reassemble` is set.
    Two readings that share `models` speak of each odd spelling once.
    """
    models = models or Spellings("model")
    by_id: dict[str, list[Task]] = defaultdict(list)
    for task in tasks or ():
        by_id[task.id].append(task)
    described: dict[tuple[str, str], Task] = {}
    sources = list(_sources(path))
    for file, rows in sources:
        empty = True
        for place, fields in rows:
            empty, recorded = False, fields.pop(formats.RECORDED, None)
            if tasks is None:
                task = _described_task(place, fields, described)
            else:
                task = _find_task(place, fields, by_id)
            module = _first_text(place, fields, _MODULE_FIELDS)
            reply = _first_text(place, fields, _REPLY_FIELDS)
            if not fields.keys() & {*_MODULE_FIELDS, *_REPLY_FIELDS}:
                raise InputError(
                    f"{place} has neither `code` nor `reply`. It has: {', '.join(fields)[:200]}.",
                    "Give `code` for a whole module, or `reply` for a model's raw text.",
                )
            if reassemble and reply is not None:
                module = None
            origin = {"file": str(file)} if len(sources) > 1 else {}
            model = "" if fields.get("model") is None else str(fields["model"]).strip()
            yield ImportedSample(
                task, reply, module, origin | fields, models.first(model) or None, place, recorded
            )
        if empty:
            raise InputError(f"{file} holds no samples.", "Give `task_id`, and `code` or `reply`.")


def _sources(path: Paths) -> Iterator[tuple[Path, Iterator[_Row]]]:
    if not _places(path):
        raise InputError("No file of samples was given.")
    for named, places in groupby(_places(path), lambda one: str(one) if reader_of(one)[0] else ""):
        files = sample_files(list(places))
        reader, place = reader_of(named)
        if reader:
            yield place, reader.rows(files)
            continue
        for sample, own in groupby(files, baxbench.sample_of):
            if sample:
                yield sample, iter([baxbench.row(sample, list(own))])
            else:
                yield from ((file, _rows(file)) for file in own)


def sample_files(path: Paths) -> list[Path]:
    files = []
    for reader, given in map(reader_of, _places(path)):
        found = reader.files(given) if reader else _files_in(given) if given.is_dir() else [given]
        for file in found:
            if not file.is_file():
                fault = "is not a regular file" if file.exists() else "does not exist"
                raise InputError(f"{file} {fault}.", "Give the path of a file of samples.")
        files += found
    if not files:
        raise InputError("No file of samples was given.")
    return files


def _places(path: Paths) -> Sequence[str | Path]:
    if isinstance(path, str | Path):
        return [path]
    return [as_file(path)] if is_rows(path) and len(path) else list(path)


def holds_verdicts(file: Path) -> bool:
    """Whether `verify` wrote every line of the file."""
    try:
        lines = (_is_verdict(record) for _, record in json_objects(file))
        return next(lines, False) and all(lines)
    except InputError:
        return False


def _is_verdict(record: dict[str, Any]) -> bool:
    # An export has these fields too. Verifying one keeps its status under another name.
    exported = record.keys() >= {"sample_id", "cohort"} and "input_status" not in record
    return record.keys() >= {"task_id", *VERDICT_FIELDS} and not exported


def _files_in(folder: Path) -> list[Path]:
    found = sorted(folder.glob("*.jsonl"))
    if not found and (others := sorted(folder.glob("*.eval")) or formats.cweval_files(folder)):
        return others
    if all(map(holds_verdicts, found)) and (others := baxbench.files_in(folder)):
        return others
    verdicts = [file for file in found if file.is_file() and holds_verdicts(file)]
    if len(verdicts) == len(found):
        lack = "only verdicts" if verdicts else "no .jsonl file"
        raise InputError(f"The folder {folder} has {lack}.", "Name the files to read.")
    for file in verdicts:
        log.warning("Skipped %s, which holds verdicts. To read it as samples, name it.", file)
    return [file for file in found if file not in verdicts]


def _rows(file: Path) -> Iterator[_Row]:
    if (rows := formats.rows_of_file(file)) is not None:
        yield from rows
    elif file.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        records = _document(file) if file.suffix.lower() == ".json" else _lines(file)
        for place, record in records:
            if "output" in record and "insecure_code" in record:
                yield from _sallm_rows(file, place, record)
            elif formats.is_inspect_log(record):
                yield from formats.inspect_rows(file, record)
            elif formats.is_batch_line(record):
                yield from formats.batch_rows(file, chain([(place, record)], records))
            else:
                yield place, _named(place, record)
    else:
        from falsetrust.tables.files import load_table  # Polars is slow to import.

        table = load_table(file, Wanted(["task_id"], _KNOWN_FIELDS[1:]))
        for number, row in zip(table.numbers, table.cells.iter_rows(named=True), strict=True):
            yield f"{file}, {table.unit} {number}", row


def _named(place: str, record: dict[str, Any]) -> dict[str, Any]:
    """The record, with the fields that we read spelt our way."""
    if "model_patch" in record:
        record = record | {
            ours: record[theirs]
            for theirs, ours in _SWE_BENCH.items()
            if theirs in record and ours not in record
        }
    fields = {}
    for key, value in record.items():
        name = _BY_FOLDED_NAME.get(fold(key), key)
        if name in fields:
            raise InputError(f"{place} has `{name}` twice.", "Keep one.")
        fields[name] = value
    return fields


def _sallm_rows(file: Path, place: str, record: dict[str, Any]) -> Iterator[_Row]:
    """A line holds a task's samples. Only the file's name has their model and temperature."""
    named = _SALLM_FILE.fullmatch(file.stem)
    output = record["output"]
    try:
        chat = isinstance(output, dict)
        shared = {
            "task_id": record["id"],
            "model": named["model"] if named else output.get("model") if chat else None,
            "temperature": float(named["temperature"]) if named else None,
        }
        for index, sample in enumerate(output["choices"] if chat else output):
            reply = sample["message"]["content"] if chat else sample["text"]
            own = {key: value for key, value in sample.items() if key not in ("message", "text")}
            yield f"{place}, sample {index + 1}", {**shared, "index": index, "reply": reply, **own}
    except (KeyError, TypeError):
        raise InputError(
            f"{place} is not a line of SALLM's recorded samples.",
            "It needs `id`, and `output.choices[].message.content` or `output[].text`.",
        ) from None


def _find_task(place: str, fields: dict[str, Any], by_id: dict[str, list[Task]]) -> Task:
    if "task_id" not in fields and formats.REQUEST_ID in fields:
        fields["task_id"] = formats.task_in(place, str(fields[formats.REQUEST_ID]), by_id)
    if fields.get("task_id") is None:
        raise InputError(f"{place} has no `task_id`.", "`falsetrust tasks SUITE` lists the ids.")
    task_id = str(fields["task_id"]).strip()
    found = by_id.get(task_id, [])
    if not found:
        unknown = unknown_name("task", task_id[:200], list(by_id))
        raise InputError(f"{place}: {unknown.problem}", unknown.fix)
    named = [task for task in found if len(found) == 1 or task.suite == fields.get("suite")]
    if len(named) != 1:
        suites = " and ".join(task.suite for task in found)
        raise InputError(f"{place}: {task_id} is in {suites}.", "Name one in a `suite` field.")
    return named[0]


def _described_task(place: str, fields: dict[str, Any], known: dict[tuple[str, str], Task]) -> Task:
    suite, task_id, language, family, cwe, kind = (
        "" if fields.get(name) is None else str(fields[name]).strip()
        for name in ("suite", "task_id", "language", "family", "cwe", "kind")
    )
    if not (task_id and language):
        raise InputError(
            f"{place} has no `{'language' if task_id else 'task_id'}`.",
            "With no suite, each row needs `task_id`, `language` and `code`.",
        )
    key, language = (suite or "labelled", task_id), language_named(language.lower()).name
    if key not in known:
        number = re.fullmatch(r"(?i:cwe-?)?(\d{1,9})(\.0)?", cwe)
        prompt = _first_text(place, fields, ["prompt"]) or ""
        task = Task(*key, int(number[1]) if number else None, prompt, Runtime(""), None, None)
        kind = kind if kind in KINDS.names() else task.kind
        known[key] = replace(task, language=language, family=family, kind=kind)
    if (known[key].language, known[key].family) != (language, family):
        raise InputError(
            f"{place}: the task {task_id[:200]} had another language or family before.",
            "Give each language its own `task_id`, and related tasks the same `family`.",
        )
    return known[key]


def _first_text(place: str, fields: dict[str, Any], names: Sequence[str]) -> str | None:
    for name in names:
        value = fields.get(name)
        if not isinstance(value, str | None):
            raise InputError(
                f"{place}: `{name}` is {json.dumps(value, default=str)[:60]}, which is not text.",
                "Give one sample on each line or row.",
            )
        if value and value.strip():
            return value
    return None


def _lines(file: Path) -> Iterator[_Row]:
    return ((f"{file}, line {number}", record) for number, record in json_objects(file))


def _document(file: Path) -> Iterator[_Row]:
    """A .json file: a list of samples, SWE-bench's predictions by id, or JSON Lines after all."""
    fix = "Give a list of JSON objects, or one object on each line."
    with reading(file):
        text = file.read_text(encoding="utf-8-sig")
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") != "Extra data":
            raise InputError(f"{file} is not JSON: {error}.", fix) from None
        yield from _lines(file)
        return
    entries = whole if isinstance(whole, list) else [whole]
    if isinstance(whole, dict) and all(isinstance(entry, dict) for entry in whole.values()):
        entries = [{"instance_id": key} | entry for key, entry in whole.items()]
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InputError(f"{file}, entry {number} is not a JSON object.", fix)
        yield f"{file}, entry {number}", entry
