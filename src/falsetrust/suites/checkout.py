"""Find a suite on disk, cloning it first where it is a git URL."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from falsetrust.errors import InputError, SetupError
from falsetrust.machine import cache_folder
from falsetrust.records import digest

_GIT_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_WITH_SECRET = re.compile(r"https?://[^/]*@")


@dataclass(frozen=True)
class Checkout:
    folder: Path
    source: str
    """The URL, or the folder's absolute path."""

    @property
    def cloned(self) -> bool:
        return is_git_url(self.source)

    def commit(self) -> str:
        if not (self.folder / ".git").exists():
            return ""
        try:
            return _git("-C", str(self.folder), "rev-parse", "--short=12", "HEAD")
        except (InputError, SetupError):
            return ""


def is_git_url(place: str) -> bool:
    return bool(_GIT_URL.match(place))


def find_checkout(place: str) -> Checkout:
    """`place` is a folder, or a git URL with an optional `#REVISION`. A URL is cloned once."""
    if is_git_url(place):
        return Checkout(_clone(place), place)
    folder = Path(place).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Give the suite's folder or its git URL.")
    return Checkout(folder, str(folder))


def find_benchmark(
    name: str, place: str, url: str, subfolder: str, landmark: str
) -> tuple[Checkout, Path]:
    """A benchmark's checkout and the `subfolder` with its tasks. `place` may be either."""
    fix = f"Use {name}:{url}, or {name}: followed by the folder of a clone."
    if not place:
        raise InputError(f"`{name}` needs a folder or a git URL.", fix)
    checkout = find_checkout(place)
    for root in (checkout.folder / subfolder, checkout.folder):
        if (root / landmark).exists():
            return checkout, root
    raise InputError(f"{checkout.source} has no {subfolder}/{landmark}.", fix)


def _clone(place: str) -> Path:
    if _WITH_SECRET.match(place):
        raise InputError(
            "The suite's URL holds a user name or token, which would be saved with the results.",
            "Leave it out, and let a git credential helper supply it.",
        )
    url, _, revision = place.partition("#")
    if revision.startswith("-"):
        raise InputError(f"{revision!r} is not a revision.", "Give a commit, tag or branch.")
    folder = cache_folder() / "checkouts" / digest(place)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                clone = Path(scratch, "clone")
                _git("clone", "--quiet", *([] if revision else ["--depth=1"]), url, str(clone))
                if revision:
                    _git("-C", str(clone), "checkout", "--quiet", revision, "--")
                clone.rename(folder)
    return folder


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
        )
    except FileNotFoundError:
        raise SetupError("git is not installed.", "Install it, or give a folder.") from None
    if done.returncode:
        raise InputError(
            f"git could not fetch the suite: {done.stderr.strip()}",
            "Check the URL and revision, or clone it yourself and give the folder.",
        )
    return done.stdout.strip()
