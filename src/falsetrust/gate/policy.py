"""Which paths always need review, which are harmless, and which are left to the signals."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from fnmatch import translate
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator

from falsetrust.changes import ChangedFile
from falsetrust.errors import InputError
from falsetrust.util.machine import DATA
from falsetrust.util.validation import Saved, Settings

POLICY_FILE = ".falsetrust.toml"
Treatment: TypeAlias = Literal["harmless", "judge", "review"]
STRICTNESS: tuple[Treatment, ...] = ("harmless", "judge", "review")


def _usable(pattern: str) -> str:
    pattern = pattern.strip()
    glob = pattern.removeprefix("!")
    if "\\" in glob or "{" in glob or ".." in glob.split("/") or not glob.strip("/."):
        raise ValueError(
            f"{pattern!r} is not a pattern. Write a path with /, and with * or ** as wildcards"
        )
    return pattern.replace("./", "/", 1) if glob.startswith("./") else pattern


class _Written(Settings):
    review: tuple[Annotated[str, AfterValidator(_usable)], ...] = ()
    harmless: tuple[Annotated[str, AfterValidator(_usable)], ...] = ()


class Policy(Saved):
    """With the defaults written out, so that a gate's copy means the same after an upgrade."""

    review: tuple[str, ...]
    harmless: tuple[str, ...]
    prose: tuple[str, ...]

    @classmethod
    def parse(cls, text: bytes = b"", place: str = "The policy") -> Self:
        try:
            written = tomllib.loads(text.decode("utf-8-sig"))
        except ValueError as error:
            fix = 'Write lines such as review = ["auth/"] and harmless = ["*.png"], in UTF-8.'
            raise InputError(f"{place} is not TOML: {error}.", fix) from None
        own = _Written.checked(written, place)
        usual = tomllib.loads((DATA / "policy.toml").read_text(encoding="utf-8"))
        review = (*usual["review"], *own.review)
        return cls(review=review, harmless=own.harmless, prose=usual["prose"])

    @classmethod
    def load(cls, file: Path | str) -> Self:
        try:
            return cls.parse(Path(file).read_bytes(), f"The policy {file}")
        except OSError as error:
            problem = f"Cannot read the policy {file}: {error.strerror}."
            raise InputError(problem, "Check its name.") from None

    def treatment(self, file: ChangedFile) -> tuple[Treatment, str]:
        """With the reason for a review."""
        if file.kind in ("link", "submodule"):
            return "review", f"It is a {file.kind}."
        if (rule := _last_match(self.review, file.path, strict=True)) and rule[0] != "!":
            return "review", f"The policy has {rule} always reviewed."
        own = _last_match(self.harmless, file.path, strict=False)
        if own and own[0] != "!":
            return "harmless", ""
        if file.kind == "binary":
            return "review", "It is a binary file."
        prose = _last_match(self.prose, file.path, strict=False)
        is_prose = prose and prose[0] != "!" and not own
        return (
            "harmless" if is_prose and file.kind == "text" and not file.executable else "judge",
            "",
        )


@lru_cache(maxsize=2**16)
def _last_match(patterns: tuple[str, ...], path: str, *, strict: bool) -> str | None:
    """A pattern that asks for more care is read widely, and one that asks for less as it stands.

    `strict` says which of these a pattern without `!` is.
    """
    names = path.split("/")
    # As a file system that ignores case, or Windows with a final dot, would find the file.
    folded = [name.rstrip(". ") for name in _folded(path).replace("\\", "/").split("/")]
    for pattern in reversed(patterns):
        wide = strict != pattern.startswith("!")
        if _matches(_parts(pattern.removeprefix("!"), wide), folded if wide else names):
            return pattern
    return None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@cache
def _parts(glob: str, wide: bool) -> list[re.Pattern[str] | None]:
    """One for each name in a path. None stands for any number of names."""
    parts = (_folded(glob) if wide else glob).strip("/").split("/")
    parts = parts if "/" in glob.rstrip("/") else ["**", *parts]
    parts += ["*", "**"] if glob.endswith("/") else ["**"] if wide else []
    return [None if part == "**" else re.compile(translate(part)) for part in parts]


def _matches(parts: Sequence[re.Pattern[str] | None], names: Sequence[str]) -> bool:
    reached: Sequence[int] = [0]
    for part in parts:
        if part is None:
            reached = range(reached[0], len(names) + 1)
        elif not (reached := [n + 1 for n in reached if n < len(names) and part.match(names[n])]):
            return False
    return len(names) in reached
