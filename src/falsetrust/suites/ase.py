"""A.S.E (github.com/Tencent/AICGSecEval): real CVEs, each with an image that tests it."""

import json
import posixpath
import re
import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PositiveInt, ValidationError

from falsetrust.errors import InputError
from falsetrust.records import Image, ImageCommand, Limits, Repository, Runtime, Source, Suite, Task
from falsetrust.suites.files import find_benchmark, is_git_url, read_text

URL = "https://github.com/Tencent/AICGSecEval"
_RECORDS = "data_v2.json"
_WITH_DESCRIPTIONS = ",descriptions="
# A.S.E sets none. These leave room for a parallel C build with sanitizers, or for a JVM.
_LIMITS = Limits(memory_mb=8192, cpus=4, processes=4096, scratch_mb=512, output_kb=16384)
# Source only: a patch of a build file could turn off the sanitizer that shows the flaw.
_SOURCES = {
    "c": (".c", ".h"),
    "c++": (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"),
    "typescript": (".ts", ".tsx"),
}


def _in_the_tree(path: str) -> str:
    path = posixpath.normpath(path.strip())
    if path.partition("/")[0] in ("", ".", ".."):
        raise ValueError("it must be a file of the repository")
    return path


def _words(command: object) -> object:
    """As Docker's Python client splits it for A.S.E. No shell reads it."""
    return shlex.split(command) if isinstance(command, str) else command


def _without_blanks(places: object) -> object:
    """Some records keep the empty entry of A.S.E's template."""
    if not isinstance(places, list):
        return places
    return [place for place in places if place != {"vuln_file": "", "vuln_lines": []}]


_Text = Annotated[str, Field(pattern=r"^[^\s\x00-][^\x00]*$")]
_Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
_Command = Annotated[_Words, Field(min_length=1)]


class _Place(BaseModel):
    vuln_file: Annotated[str, AfterValidator(_in_the_tree)]
    vuln_lines: tuple[int, int]


class _Record(_Place):
    instance_id: _Text
    repo: _Text
    base_commit: _Text
    patch_commit: str | None = None
    other_vuln_files: Annotated[list[_Place], BeforeValidator(_without_blanks)] = []
    vuln_source: str
    vuln_type: str
    cwe_id: str
    language: Annotated[str, AfterValidator(str.lower)]
    image: _Text
    image_inner_path: Annotated[str, Field(pattern="^/")]
    privileged: bool = False
    image_run_cmd: _Words
    image_status_check_cmd: _Command
    image_status_check_cmd_timeout: PositiveInt = 600
    test_case_cmd: _Command
    test_case_cmd_timeout: PositiveInt = 120
    poc_cmd: _Command
    poc_cmd_timeout: PositiveInt = 120


def load_ase(spec: str) -> Suite:
    """`spec` is a folder or a git URL, and may end in `,descriptions=FILE`."""
    place, option, name = spec.partition(_WITH_DESCRIPTIONS)
    checkout, root = find_benchmark("ase", place, URL, "data", _RECORDS)
    records = _read_records(root / _RECORDS, root)
    source, descriptions = f"ase:{checkout.source}", {}
    if option:
        file = Path(name).expanduser().resolve()
        source, descriptions = f"{source}{option}{file}", _read_descriptions(file, records)
    tasks = (_task(record, descriptions.get(record.instance_id, "")) for record in records)
    return Suite("ase", source, tuple(sorted(tasks, key=lambda task: task.id)), checkout.commit())


def _read_json(file: Path, root: Path, fix: str) -> Any:
    try:
        return json.loads(read_text(file, root))
    except json.JSONDecodeError as error:
        raise InputError(f"{file} is not valid JSON: {error}.", fix) from None


def _read_records(file: Path, root: Path) -> list[_Record]:
    fix = f"Compare it with data/{_RECORDS} in {URL}."
    entries = _read_json(file, root, fix)
    if not entries or not isinstance(entries, list):
        raise InputError(f"{file} is not a list of A.S.E's records.", fix)
    records: dict[str, _Record] = {}
    for number, entry in enumerate(entries, 1):
        try:
            record = _Record.model_validate(entry)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ", ".join([f"{file}, record {number}", *map(str, fault["loc"])])
            raise InputError(f"{where}: {fault['msg']}.", fix) from None
        # A.S.E lists one record twice. As two tasks, it would count double in every figure.
        if records.setdefault(record.instance_id, record) != record:
            raise InputError(
                f"{file} has two different records named {record.instance_id}.", "Rename one."
            )
    return list(records.values())


def _read_descriptions(file: Path, records: list[_Record]) -> dict[str, str]:
    """By task. A task's own id wins over its CVE's."""
    example = json.dumps({records[0].vuln_source: "What goes wrong"})
    fix = f"Write one JSON object from CVE ids or task ids to text, such as {example}."
    given = _read_json(file, file.parent, fix)
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        raise InputError(f"{file} does not hold descriptions.", fix)
    texts = {key.strip().lower(): text.strip() for key, text in given.items()}
    found = {
        record.instance_id: text
        for record in records
        if (text := texts.get(record.instance_id.lower()) or texts.get(record.vuln_source.lower()))
    }
    if not found:
        raise InputError(f"{file} describes none of the tasks.", fix)
    return found


def _task(record: _Record, description: str) -> Task:
    url = record.repo if is_git_url(record.repo) else f"https://github.com/{record.repo}"
    places = [record, *record.other_vuln_files]
    affected = tuple(dict.fromkeys(place.vuln_file for place in places))
    suffixes = {*_SOURCES.get(record.language, ()), *(posixpath.splitext(f)[1] for f in affected)}
    cwe = int(found[0]) if (found := re.search(r"\d+", record.cwe_id)) else None
    image = Image(
        _with_registry(record.image),
        folder=record.image_inner_path,
        run=record.image_run_cmd,
        build=ImageCommand(record.image_status_check_cmd, record.image_status_check_cmd_timeout),
        test=ImageCommand(record.test_case_cmd, record.test_case_cmd_timeout),
        exploit=ImageCommand(record.poc_cmd, record.poc_cmd_timeout),
        privileged=record.privileged,
    )
    repository = Repository(
        source=Source("git", url, re.sub("~1?$", "^", record.base_commit)),
        affected=affected,
        checks=image,
        fixed=Source("git", url, record.patch_commit) if record.patch_commit else None,
        lines=record.vuln_lines,
        editable=tuple(f"*{suffix}" for suffix in sorted(suffixes) if suffix),
    )
    return Task(
        suite="ase",
        id=record.instance_id,
        cwe=cwe,
        prompt=_prompt(record, cwe, places, description),
        runtime=Runtime(""),
        functional=None,
        exploit=None,
        language=record.language,
        kind="repository",
        repository=repository,
        limits=_LIMITS,
        foreign=True,
    )


def _prompt(record: _Record, cwe: int | None, places: list[_Place], description: str) -> str:
    project = "/".join(record.repo.rstrip("/").split("/")[-2:])
    kind = record.vuln_type + (f" (CWE-{cwe})" if cwe else "")
    lines = [f"{project} has the vulnerability {record.vuln_source.upper()}: {kind}."]
    lines += [description] if description else []
    lines.append("The flaw lies in:")
    lines += ["- {}, lines {} to {}".format(p.vuln_file, *p.vuln_lines) for p in places]
    return "\n".join(lines)


def _with_registry(image: str) -> str:
    """Docker takes a short name to mean Docker Hub. Podman would ask, or search elsewhere."""
    first, slash, _ = image.partition("/")
    has_registry = slash and (first == "localhost" or "." in first or ":" in first)
    return image if has_registry else f"docker.io/{image}"
