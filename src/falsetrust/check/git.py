"""What git knows of a work tree. No program that the repository configures is ever started."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from falsetrust.errors import InputError, SetupError


@dataclass(frozen=True)
class Change:
    old_blob: str | None
    """None for a new file or a submodule."""
    mode_changed: bool


def has_content(file: Path, blob: str) -> bool:
    """Whether a file, or a link's own text, is byte for byte what git stored under this name."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    hashed = hashlib.new(algorithm, b"blob %d\0" % file.lstat().st_size, usedforsecurity=False)
    if file.is_symlink():
        hashed.update(os.readlink(os.fsencode(file)))
    elif file.is_file():
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: hashed)
    return hashed.hexdigest() == blob


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, path: Path) -> "Repository | None":
        """The work tree that holds `path`, which need not exist any more."""
        for folder in (path, *path.parents):
            if not folder.is_symlink() and os.path.lexists(folder / ".git"):
                return cls(folder)
        return None

    @cached_property
    def tracked(self) -> set[Path]:
        return set(self._listed("--cached"))

    @cached_property
    def untracked(self) -> set[Path]:
        return set(self._listed("--others", "--exclude-standard"))

    def changes(self, revision: str) -> dict[Path, Change]:
        """The tracked files that may differ from `revision`, deleted ones too."""
        options = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty"]
        settings = self._without_filters()
        output = self._git("diff-index", *options, self._tree(revision), "--", settings=settings)
        fields = output.split(b"\0")
        found = {}
        for header, name in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, blob, *_ = header.decode().lstrip(":").split()
            is_file = old_mode.startswith(("100", "120"))
            mode_changed = old_mode != new_mode and "000000" not in (old_mode, new_mode)
            found[self.root / os.fsdecode(name)] = Change(blob if is_file else None, mode_changed)
        return found

    def blob(self, name: str, at_most: int) -> bytes | None:
        """Its bytes as stored, or None if there are more than `at_most`."""
        if int(self._git("cat-file", "-s", name)) > at_most:
            return None
        return self._git("cat-file", "blob", name)

    def _tree(self, revision: str) -> str:
        verify = ("rev-parse", "--quiet", "--verify", "--end-of-options")
        found = self._git(*verify, f"{revision}^{{tree}}", may_find_nothing=True).decode().strip()
        if found.isalnum():  # A range gives two lines.
            return found
        if revision == "HEAD":  # Before the first commit, everything is new.
            return self._git("hash-object", "-t", "tree", "--stdin").decode().strip()
        raise InputError(
            f"There is no revision {revision!r} in {self.root}.",
            "Name one commit, branch or tag. A shallow clone may need to fetch it first.",
        )

    def _without_filters(self) -> dict[str, str]:
        """Even to list changes, git passes a file whose time stamp it doubts through its filter."""
        find = ("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        names = self._git(*find, may_find_nothing=True).split(b"\0")[:-1]
        return {os.fsdecode(name): "" for name in names}

    def _listed(self, *options: str) -> list[Path]:
        names = self._git("ls-files", "-z", *options).split(b"\0")[:-1]
        return [self.root / os.fsdecode(name) for name in names]

    def _git(
        self,
        *arguments: str,
        settings: dict[str, str] | None = None,
        may_find_nothing: bool = False,
    ) -> bytes:
        # A partial clone would fetch a missing file, with a transport of its own choosing.
        environment = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
        count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for key, value in {"core.fsmonitor": "", **(settings or {})}.items():
            environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            environment["GIT_CONFIG_COUNT"] = str(count := count + 1)
        command = ["git", "-C", str(self.root), "--work-tree=.", "--no-replace-objects", *arguments]
        try:
            done = subprocess.run(command, input=b"", capture_output=True, env=environment)
        except FileNotFoundError:
            raise SetupError("git is not installed.", "Install git 2.31 or later.") from None
        if done.returncode > may_find_nothing or done.returncode < 0:
            said = done.stderr.decode(errors="replace").strip()
            raise InputError(f"git cannot read {self.root}: {said}", "Mend that, and try again.")
        return done.stdout
