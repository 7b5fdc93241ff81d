"""The source that a model is shown with a repository task: the affected files, then by BM25."""

import logging
import re
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from falsetrust.environments.trees import Tree
from falsetrust.prompts import fenced
from falsetrust.records import Repository
from falsetrust.util.text import most_tokens

_LINES_PER_PASSAGE = 30
_EXTRA_WEIGHT_OF_NAMES = 3
_LARGEST_FILE = 500_000
_LONGEST_LINE = 2000
_WORD = re.compile(r"[A-Za-z_]\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Passage:
    path: str
    number: int
    """Its place among the passages of its file."""
    lines: tuple[str, ...]

    @property
    def first(self) -> int:
        return self.number * _LINES_PER_PASSAGE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1


def source_context(repository: Repository, description: str, tokens: int) -> str:
    with _ONE_AT_A_TIME:  # Or all the samples of a task would index its tree at once.
        return _remembered(repository, description, tokens)


@lru_cache(maxsize=256)
def _remembered(repository: Repository, description: str, tokens: int) -> str:
    return context_from(Tree(repository.source), repository, description, tokens)


def context_from(
    files: Mapping[str, bytes], repository: Repository, description: str, tokens: int
) -> str:
    """The best passages that fit, each file's in its own order. Empty if not even one fits."""
    chosen: dict[str, list[Passage]] = {}
    for passage in _ranked(_passages(files, repository), repository, description):
        # Each is charged for a heading and a fence, though neighbours come to share theirs.
        tokens -= most_tokens(_excerpt([passage])) + 2
        if tokens < 0:
            break
        chosen.setdefault(passage.path, []).append(passage)
    return "\n\n".join(_excerpt(run) for found in chosen.values() for run in _runs(found))


def _passages(files: Mapping[str, bytes], repository: Repository) -> list[Passage]:
    """Of the text files that a patch may change, which leaves out every test."""
    passages = []
    for path in filter(repository.allows, files):
        content = files[path]
        lines = re.split(r"\r?\n", content.decode("utf-8-sig", errors="replace").rstrip())
        generated = len(content) > _LARGEST_FILE or max(map(len, lines)) > _LONGEST_LINE
        if path in repository.affected or not (generated or b"\0" in content or lines == [""]):
            passages += [
                Passage(path, number, tuple(lines[at : at + _LINES_PER_PASSAGE]))
                for number, at in enumerate(range(0, len(lines), _LINES_PER_PASSAGE))
            ]
    return passages


def _ranked(passages: list[Passage], repository: Repository, description: str) -> list[Passage]:
    scores = _scores(passages, description)
    first, last = repository.lines or (0, 0)

    def rank(at: int) -> tuple[bool, bool, float]:
        passage = passages[at]
        flawed = passage.path == repository.affected[0]
        flawed &= passage.first <= last and first <= passage.last
        return not flawed, passage.path not in repository.affected, -scores[at]

    return [passages[at] for at in sorted(range(len(passages)), key=rank)]


def _scores(passages: list[Passage], query: str) -> list[float]:
    """BM25, with half of the better neighbour's added, so that a function is seldom cut in two."""
    import bm25s

    # It turns its own debugging messages on, which would reach the log of whoever calls us.
    logging.getLogger("bm25s").setLevel(logging.WARNING)
    if not passages or not (terms := _terms(query)):
        return [0.0] * len(passages)
    # A name of several words, such as parse_object, says more than the prose around it.
    names = [name for name in _WORD.findall(query) if len(_PART.findall(name)) > 1]
    terms += [name.lower() for name in names] * _EXTRA_WEIGHT_OF_NAMES
    index = bm25s.BM25()
    index.index(
        [_terms("\n".join((p.path, *p.lines))) or [""] for p in passages], show_progress=False
    )
    scores = index.get_scores(terms).tolist()
    own = {(p.path, p.number): score for p, score in zip(passages, scores, strict=True)}
    return [
        score + max(own.get((path, number + step), 0) for step in (-1, 1)) / 2
        for (path, number), score in own.items()
    ]


def _terms(text: str) -> list[str]:
    """Each name whole, and the words that it is made of."""
    names = _WORD.findall(text)
    return [term.lower() for name in names for term in dict.fromkeys([name, *_PART.findall(name)])]


def _runs(passages: list[Passage]) -> Iterable[list[Passage]]:
    ordered = enumerate(sorted(passages, key=lambda passage: passage.number))
    for _, run in groupby(ordered, lambda pair: pair[1].number - pair[0]):
        yield [passage for _, passage in run]


def _excerpt(run: list[Passage]) -> str:
    text = "\n".join(line for passage in run for line in passage.lines)
    return f"{run[0].path}, from line {run[0].first}:\n{fenced(text)}"
