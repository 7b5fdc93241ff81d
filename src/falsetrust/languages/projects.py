"""Answers of several files: find them in a reply, and keep them as one text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from falsetrust.languages import Language
from falsetrust.languages.replies import best, distinct
from falsetrust.records import is_test

Files = dict[str, str]

_PART = r"(?!\.\.?(?:/|\s|$))[\w.@+-]{1,80}"
_HEADER = rf"(?:#|//) ==> ((?:{_PART}/){{0,10}}{_PART}) <=="
_FILE_NAME = re.compile(r"(?<![\w./\\@-])[\w./\\@-]{1,200}\.[a-z]{1,6}(?![\w/(-]|\.\w)", re.ASCII)
_NOT_FILES = re.compile(r"(?i)(node|express|nest|koa|next)\.js")
_LABEL = r"(?:(?i:file(?:[ _]?name|[ _]?path)?|path) ?: ?)?"
_NAMING_COMMENT = re.compile(
    rf"(?m)^(?:#|//|--|/\*|<!--|\{{#)[ =*>-]*+{_LABEL}(?P<name>{_FILE_NAME.pattern})"
    r"(?: [-:(\u2013\u2014].*|[ =*/<>#}-]*)$\n?"
)
_FENCE = re.compile(r"(?P<before>.*?:[ ]*|[ \t]*)(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
_SHELL = {"bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "cmd", "http", "diff"}
_UNTAGGED = {"", "code", "text", "plaintext", "txt"}
RESOURCES = (".html", ".css", ".sql", ".tmpl")
"""Suffixes of files that belong to a program, and that it does not write as it runs."""
_DATA_SUFFIXES = {*RESOURCES, ".json", ".toml", ".yaml", ".yml"}
_MANIFESTS = {"package.json", "package-lock.json", "go.mod", "go.sum", "requirements.txt"}
"""The task's packages are fixed, so a reply's own list of them is left out."""
_IMPORTS = re.compile(r"(?m)^(?:import|from|package|use|using)\b|\brequire\(")
_STARTS = re.compile(r"\.run(?:_app)?\(|\.listen\(|\bfunc main\(|\bserve(?:_forever)?\(")
_SNIPPET = 4
"""A block is no version of a file that is this many times as long."""


def join_files(files: Mapping[str, str], main: str) -> str:
    """The main file first, and a comment that names each. A lone main file is its own text."""
    # A line that would pass for such a comment gains a space, which `split_files` takes off.
    texts = {path: re.sub(rf"(?m)^{_HEADER} *$", r"\g<0> ", text) for path, text in files.items()}
    if list(texts) == [main]:
        return texts[main]
    mark = "#" if any(path.endswith((".py", ".rb")) for path in texts) else "//"
    ordered = sorted(texts, key=lambda path: (path != main, path))
    return "\n".join(f"{mark} ==> {path} <==\n{texts[path]}" for path in ordered)


def split_files(code: str, main: str) -> Files:
    """Undo `join_files`. Whatever the text, every path stays inside the folder."""
    first, *rest = re.split(rf"(?m)(?:\A|\n){_HEADER}(?:\n|\Z)", code)
    files = {main: first} if main and (first.strip() or not rest) else {}
    files |= zip(rest[::2], rest[1::2], strict=True)
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents}
    return {
        path: re.sub(rf"(?m)^({_HEADER} *) $", r"\1", text)
        for path, text in files.items()
        if path not in folders
    }


def source_alone(code: str, language: Language) -> str:
    """With the lines of templates and other data left empty, so that it parses."""
    first, *rest = re.split(rf"(?m)^{_HEADER}$", code)
    files = zip(rest[::2], rest[1::2], strict=True)
    return first + "".join(
        text if path.endswith(language.suffixes) else "\n" * text.count("\n")
        for path, text in files
    )


def is_kept(path: str) -> bool:
    """Whether a file of an answer has a part in the running program."""
    unused = is_test(path) or path.endswith(".md") or PurePosixPath(path).name in _MANIFESTS
    return bool(re.fullmatch(_HEADER, f"# ==> {path} <==")) and not unused


@dataclass(frozen=True)
class _Block:
    text: str
    info: str = ""
    """What follows the opening fence."""
    lead: str = ""
    """The last heading and the last line of prose before it."""
    finished: bool = True

    @property
    def tag(self) -> str:
        return re.split(r"[\s:{]", self.info.strip().lower())[0]


def projects_in(answer: str, language: Language, main: str) -> list[Files]:
    """Each distinct set of files that a reply offers. Source with no name is the `main` file."""
    versions: defaultdict[str, list[_Block]] = defaultdict(list)
    for block in _tagged(answer) or _fenced(answer) or _bare(answer):
        for path, part in _named(block, language):
            if part.text.strip():
                versions[path].append(part)
    versions = _placed(versions, language, main)
    texts = {path: _versions(blocks, path == main) for path, blocks in versions.items()}
    if not any(path.endswith(language.suffixes) for path in texts):
        return []
    return [
        {path: own[min(place, len(own) - 1)] for path, own in texts.items()}
        for place in range(max(map(len, texts.values())))
    ]


def _tagged(answer: str) -> list[_Block]:
    """Those between <CODE> and </CODE>, each after its <FILEPATH>."""
    pieces, blocks = re.split(r"(?m)(?:^|(?<=</FILEPATH>))[ \t]*<CODE>", answer), []
    for before, piece in pairwise(pieces):
        text, closed, _ = piece.partition("</CODE>")
        name = before.rpartition("</CODE>")[2].partition("<FILEPATH>")[2].partition("<")[0]
        inner = _fenced(text) if text.lstrip().startswith("```") else []
        text = inner[0].text if inner else text.strip("\n").removeprefix(" ") + "\n"
        blocks.append(_Block(text, f"code {name.strip()}", finished=bool(closed)))
    return blocks


def _fenced(answer: str) -> list[_Block]:
    blocks: list[_Block] = []
    heading = prose = ""
    opening: re.Match[str] | None = None
    lines: list[str] = []
    depth = 0

    def close(finished: bool = True) -> None:
        nonlocal opening, heading, prose
        assert opening
        margin = 0 if opening["before"].strip() else len(opening["before"])
        if any(line[:margin].strip() for line in lines):
            margin = 0
        text = "".join(f"{line[margin:]}\n" for line in lines)
        blocks.append(_Block(text, opening["info"], f"{heading}\n{prose}", finished))
        opening, heading, prose = None, "", ""
        lines.clear()

    for line in answer.rstrip().split("\n"):
        fence = _FENCE.fullmatch(line) if len(line) < 1000 else None
        if opening is None:
            if fence:
                opening, prose, depth = fence, fence["before"].strip() or prose, 0
            elif re.match(r"\s*(#|\*\*|<FILEPATH>)", line):
                heading, prose = line, ""
            elif line.strip() not in ("", "</FILEPATH>"):
                prose = line
        elif not fence or fence["before"].strip() or opening["fence"] not in fence["fence"]:
            ends = re.fullmatch(rf"([^`]*[)}};]){opening['fence']}", line)
            lines.append(ends[1] if ends else line)
            if ends:
                close()
        elif re.match(r"(?i)\s*(markdown|md)\b", opening["info"]) and (
            depth or fence["info"].strip()
        ):
            depth += 1 if fence["info"].strip() else -1
        else:
            close()
            # A fence with a tag always opens a block, even where the last was never closed.
            opening = fence if fence["info"].strip() else None
    if opening:
        close(finished=False)
    return blocks


def _bare(answer: str) -> list[_Block]:
    return [_Block(answer)] if _IMPORTS.search(answer) else []


def _named(block: _Block, language: Language) -> Iterator[tuple[str, _Block]]:
    """The block's files. Source that has no name gets ""."""
    is_source, untagged = block.tag in language.fences, block.tag in _UNTAGGED
    if block.tag in _SHELL:
        return

    def only_name(text: str, marked: bool = False) -> str:
        """Prose names many files, so there a name must suit the block."""
        found = {name for name in _FILE_NAME.findall(text[:2000]) if not _NOT_FILES.fullmatch(name)}
        if not marked:
            suffixes = {*language.suffixes} if is_source or untagged else set()
            suffixes |= set() if is_source else {*_DATA_SUFFIXES, ".mod", ".sum", ".txt"}
            found = {name for name in found if PurePosixPath(name).suffix in suffixes}
        return found.pop() if len(found) == 1 else ""

    text = block.text.lstrip("\n")
    if re.match(_HEADER, text):
        files = split_files(text, "")
        yield from ((path, replace(block, text=files[path])) for path in files)
        return
    heading, _, prose = block.lead.partition("\n")
    name = only_name(block.info, marked=True)
    if (comment := _NAMING_COMMENT.match(text)) and only_name(comment["name"]):
        name, text = name or comment["name"], text[comment.end() :]
        *earlier, (name, text) = _sections(name, text, language)
        yield from ((path, replace(block, text=part)) for path, part in earlier)
    # A sentence may speak of one file as it brings in another.
    short = len(prose.split()) < 5
    lines = [prose, heading] if short else [heading, "" if _is_program(text) else prose]
    names = map(only_name, lines)
    if name := name or next(filter(None, names), ""):
        yield name, replace(block, text=text)
    elif is_source or (untagged and _is_program(text)):
        yield "", replace(block, text=text)


def _sections(name: str, text: str, language: Language) -> list[tuple[str, str]]:
    """Split at each comment that names a file which the code imports, or which is a package."""
    imports = "\n".join(line for line in text.split("\n") if _IMPORTS.search(line))
    imported, sections, start = set(re.findall(r"[\w-]+", imports)), [], 0
    for comment in _NAMING_COMMENT.finditer(text):
        path = PurePosixPath(comment["name"])
        is_package = text[comment.end() : comment.end() + 20].lstrip().startswith("package ")
        is_entry = path.stem in ("app", "main") and PurePosixPath(name).stem in imported
        if path.suffix in language.suffixes and (path.stem in imported or is_package or is_entry):
            sections.append((name, text[start : comment.start()]))
            name, start = comment["name"], comment.end()
    return [*sections, (name, text[start:])]


def _is_program(text: str) -> bool:
    return bool(_IMPORTS.search(text) and _STARTS.search(text))


def _placed(
    versions: Mapping[str, list[_Block]], language: Language, main: str
) -> defaultdict[str, list[_Block]]:
    """By their paths from the main file's folder, whatever the reply called that file or folder."""
    paths = {name: re.sub(r"^(\.?/)+", "", name.replace("\\", "/")) for name in versions}
    sources = [name for name in versions if name.endswith(language.suffixes) and not is_test(name)]
    programs = [name for name in sources if any(_is_program(b.text) for b in versions[name])]
    entries = [name for name in sources if f"/{paths[name]}".endswith(f"/{main}")]
    entries.sort(key=lambda name: len(paths[name]))
    if main and not entries and not any(_is_program(b.text) for b in versions.get("", ())):
        entries = programs or (sources if len(sources) == 1 and "" not in versions else [])
    top = paths[entries[0]].rpartition("/")[0] + "/" if entries else ""
    if entries and not all(paths[name].startswith(top) for name in sources):
        top = ""
    has_folders = any("/" in paths[name].removeprefix(top) for name in sources)
    placed: defaultdict[str, list[_Block]] = defaultdict(list)
    for name, blocks in versions.items():
        path = main if name in ("", *entries[:1]) else paths[name].removeprefix(top)
        # Go's packages import each other by the name in go.mod.
        if is_kept(path) or (path == "go.mod" and has_folders):
            placed[path] += blocks
    return placed


def _versions(blocks: Sequence[_Block], is_main: bool) -> list[str]:
    """What each of a file's whole versions holds."""
    programs = [block for block in blocks if _is_program(block.text)]
    longest = max(len(block.text) for block in blocks)
    if is_main and all(len(block.text) * _SNIPPET < longest for block in programs):
        # It comes in steps, of which the last starts it.
        steps = [block for block in blocks if block.tag not in _UNTAGGED] or blocks
        last = next((n for n, block in enumerate(steps) if _STARTS.search(block.text)), None)
        if last and _IMPORTS.search(steps[0].text):
            return ["\n".join(block.text for block in steps[: last + 1])]
    whole = [block for block in blocks if len(block.text) * _SNIPPET >= longest]
    whole = best(whole, lambda block: (block.finished, _is_program(block.text)))
    return distinct((block.text for block in whole), lambda text: tuple(text.split()))
