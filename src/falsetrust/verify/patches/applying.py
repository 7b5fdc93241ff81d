"""Apply a diff to a mapping of files. Nothing here touches a disk or runs anything."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from falsetrust.records import Repository
from falsetrust.verify.patches.parsing import NO_FILE, FileDiff, Hunk, PatchFailed, parse_diff
from falsetrust.verify.patches.placing import patch_text

__all__ = ["UNCHANGED", "PatchFailed", "apply_diff"]

UNCHANGED = ""
"""The diff that stands for the old tree. No reply assembles to it."""

_MOST_CHARACTERS = 1_000_000
_MOST_HUNKS = 1000
_LONGEST_PATH = 255


def apply_diff(
    diff: str, files: Mapping[str, bytes], repository: Repository
) -> dict[str, bytes | None]:
    """The new content of each file that changes, or None for one that is deleted."""
    if diff == UNCHANGED:
        return {}
    changed: dict[str, bytes | None] = {}
    hunks: defaultdict[str, list[Hunk]] = defaultdict(list)
    for file in _parsed(diff):
        path = _target(file, files, repository.affected)
        if not repository.allows(path):
            raise PatchFailed(f"A patch may not change {path}: only the project's source.")
        if file.new == NO_FILE:
            changed[path] = None
        else:
            hunks[path] += file.hunks
    for path in hunks:
        if path not in files:
            _check_room(path, [*files, *hunks])
        changed[path] = _patched(files.get(path, b""), hunks[path], path)
    return changed


def _parsed(diff: str) -> list[FileDiff]:
    if len(diff) > _MOST_CHARACTERS:
        raise PatchFailed(f"The diff is longer than {_MOST_CHARACTERS:,} characters.")
    if not (files := parse_diff(diff)):
        raise PatchFailed("This is no unified diff, or one that adds and removes no line.")
    if sum(len(file.hunks) or 1 for file in files) > _MOST_HUNKS:
        raise PatchFailed(f"The diff has more than {_MOST_HUNKS:,} hunks.")
    return files


def _patched(content: bytes, hunks: list[Hunk], path: str) -> bytes:
    text = patch_text(content.decode(errors="surrogateescape"), hunks, path)
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise PatchFailed(f"The new lines of {path} are not valid Unicode.") from None


def _target(file: FileDiff, files: Mapping[str, bytes], affected: tuple[str, ...]) -> str:
    if file.old is None or file.new is None:
        return _unnamed(file, files, affected)
    names = [_inside(name) for name in (file.new, file.old) if name != NO_FILE]
    if not names:
        raise PatchFailed("The diff names no file but /dev/null.")
    bare = names[0][2:] if names[0].startswith(("a/", "b/")) else names[0]
    if file.old == NO_FILE:
        if files.get(bare):
            raise PatchFailed(f"The diff creates {bare}, which is there already.")
        return bare
    for path in (bare, *names, *(name.partition("/")[2] for name in names)):
        if path in files:
            return path
    ending = [path for path in files if path.endswith(f"/{bare}")]
    if len(ending) > 1:
        raise PatchFailed(f"{bare} may mean {ending[0]} or {ending[1]}. Give the whole path.")
    if not ending and (not file.hunks or any(hunk.old for hunk in file.hunks)):
        raise PatchFailed(f"There is no file {bare}.")
    return ending[0] if ending else bare


def _unnamed(file: FileDiff, files: Mapping[str, bytes], affected: tuple[str, ...]) -> str:
    if len(affected) == 1:
        return affected[0]
    fitting = []
    for path in affected:
        with suppress(PatchFailed):
            _patched(files.get(path, b""), file.hunks, path)
            fitting.append(path)
    if len(fitting) != 1:
        raise PatchFailed("The diff does not say which file it changes.")
    return fitting[0]


def _inside(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or not name.isprintable() or len(name.encode()) > _LONGEST_PATH:
        raise PatchFailed(f"{name[:100]!r} is not a file name.")
    if name.startswith("/") or ".." in parts or ".git" in map(str.lower, parts):
        raise PatchFailed(f"{name} lies outside the project's source.")
    return "/".join(parts)


def _check_room(path: str, others: list[str]) -> None:
    for other in others:
        if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
            raise PatchFailed(f"The file {path} cannot be made beside {other}.")
