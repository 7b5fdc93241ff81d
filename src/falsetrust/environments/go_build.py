"""`go-build`, a command in the sandbox: build the Go program in the working folder.

Whatever was compiled beforehand is read-only. The build gets a cache of its own, of links to that,
so it pays only for its own files and leaves nothing for the next.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_COMPILED = Path("/toolchain/compiled")
_MODULES = Path("/toolchain/modules")
_DRIVER = "falsetrust/driver"
_UNUSED = re.compile(r'(?m)^(\S+\.go):(\d+):\d+: "([^"]+)" imported (?:as \S+ )?and not used')
_UNDEFINED = re.compile(r"(?m)^(\S+\.go):\d+:\d+: undefined: (\w+)$")
_CLAUSE = re.compile(r"(?s)(?:\s|//[^\n]*\n|/\*.*?\*/)*package\s+\w+")
_MOST_ROUNDS = 5


def main() -> int:
    parser = argparse.ArgumentParser("go-build")
    parser.add_argument("output")
    parser.add_argument("--tidy", nargs="*", help="drop or add these imports, or any, as needed")
    parser.add_argument("--compile", nargs="+", help="fill OUTPUT with a cache of these packages")
    given = parser.parse_args()
    _write_module()
    with tempfile.TemporaryDirectory() as cache:
        _link_compiled(cache)
        os.environ["GOCACHE"] = cache
        if given.compile:
            return _compile(given.compile, Path(cache), Path(given.output))
        for _ in range(_MOST_ROUNDS):
            done = _go("build", "-gcflags=-e -dwarf=false", "-ldflags=-s -w", "-o", given.output)
            if not done.returncode or given.tidy is None or not _tidy(done.stderr, given.tidy):
                break
    sys.stderr.write(done.stderr)
    return 1 if done.returncode else 0


def _go(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["go", *arguments], capture_output=True, errors="replace")


def _write_module() -> None:
    """Every module is a folder here, so nothing is looked up or downloaded."""
    file = Path("go.mod")
    named = re.search(r"(?m)^module\s+(\S+)", _text(file))
    places = {path: _MODULES / path for path in _text(_MODULES / "modules.txt").split()}
    places[_DRIVER] = Path("/toolchain/drivers/go")
    lines = [f"module {named[1] if named else 'program'}", f"go {os.environ['GO_LANGUAGE']}"]
    for path, place in places.items():
        major = re.search(r"[/.](v\d+)$", path)
        lines += [f"require {path} {major[1] if major else 'v0'}.0.0", f"replace {path} => {place}"]
    file.write_text("\n".join([*lines, ""]))


def _link_compiled(cache: str) -> None:
    for layer in _COMPILED.glob("go-*"):
        for shelf in filter(os.DirEntry.is_dir, os.scandir(layer)):
            os.makedirs(f"{cache}/{shelf.name}", exist_ok=True)
            for entry in os.scandir(shelf.path):
                if not os.path.lexists(link := f"{cache}/{shelf.name}/{entry.name}"):
                    os.symlink(entry.path, link)
    Path(cache, "trim.txt").write_text(str(int(time.time())))  # Or Go looks for old entries.


def _compile(patterns: list[str], cache: Path, output: Path) -> int:
    """A module's package may need what the task lacks, so each module need only have one."""
    form = "{{if .Export}}{{.Name}} {{.ImportPath}} {{.Dir}}{{else if .Error}}{{.Error}}{{end}}"
    done = _go("list", "-e", "-export", "-f", form, *patterns)
    lines = list(filter(None, done.stdout.splitlines()))
    built = [line for line in lines if re.fullmatch(r"\w+ \S+ /\S+", line)]
    faults = [line for line in lines if line not in built]
    for pattern in patterns:
        is_there = any(f" {pattern.removesuffix('/...')}" in line for line in built)
        if (faults or not built) if pattern == "std" else not is_there:
            sys.stderr.write("\n".join([done.stderr, *faults]))
            return 1
    for entry in cache.glob("*/*"):
        if not entry.is_symlink():
            (output / entry.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.move(entry, output / entry.parent.name)
    public = [line for line in built if not re.search(r"\b(internal|vendor|main)\b", line)]
    output.mkdir(exist_ok=True)
    (output / "packages.txt").write_text("\n".join([*public, ""]))
    return 0


def _tidy(complaints: str, only: list[str]) -> bool:
    """As goimports would, going by the compiler's words. True if anything was changed."""
    changed = False
    for name, number, path in _UNUSED.findall(complaints):
        if (not only or path in only) and (lines := _text(Path(name)).split("\n"))[
            int(number) - 1 :
        ]:
            spec = rf'(?:(?<![\w.])(?!import\b)[\w.]+\s*)?(["`]{re.escape(path)}["`])'
            lines[int(number) - 1], count = re.subn(spec, r" _ \1", lines[int(number) - 1])
            Path(name).write_text("\n".join(lines), errors="surrogateescape")
            changed |= bool(count)
    for name, package in set(_UNDEFINED.findall(complaints)):
        source = _text(Path(name))
        members = set(re.findall(rf"\b{package}\.([A-Z]\w*)", source))
        path, clause = members and _package_with(package, members, only), _CLAUSE.match(source)
        if path and clause:
            source = f'{clause[0]}; import "{path}"{source[clause.end() :]}'
            Path(name).write_text(source, errors="surrogateescape")
            changed = True
    return changed


def _package_with(name: str, members: set[str], only: list[str]) -> str | None:
    """Of two that fit, the first by path, which is crypto/rand and html/template."""
    listed = [_text(file) for file in _COMPILED.glob("go-*/packages.txt")]
    rows = sorted(line.split() for line in "".join(listed).splitlines())
    places = {path: place for own, path, place in rows if own == name and path in (only or [path])}
    for path, place in places.items():
        source = "".join(map(_text, Path(place).glob("*.go")))
        declared = set(re.findall(r"(?m)^(?:func |type |var |const |\t)([A-Z]\w*)", source))
        if len(places) == 1 or members <= declared:
            return path
    return None


def _text(file: Path) -> str:
    return file.read_text(errors="surrogateescape") if file.is_file() else ""


if __name__ == "__main__":
    sys.exit(main())
