"""Which blamed commit gets which label, and which ordinary commits stand beside it."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from falsetrust.history.blame import Clue, Edit, blame_fix, edits_of, fingerprint
from falsetrust.history.fixes import Flaw
from falsetrust.history.repository import Commit, GitFailed, Repository

_MOST_CANDIDATES = 3
# The first candidate needs this share of the evidence.
_CLEAR = 0.55
# Beyond these counts of files and lines of code, a commit is an import, and a fix does more.
_IMPORT = (50, 3000)
_BROAD_FIX = (12, 400)
# Ordinary commits are drawn from this many on each side of a vulnerable one.
_WINDOW = 30
_SECURITY = re.compile(
    r"\b(CVE-\d|GHSA-|security|vulnerab|harden|mitigat|prohibit|XSS|CSRF|SSRF|injection|traversal"
    r"|(fix|missing)\b.{0,30}\b(permission|access control|authori[sz]ation|overflow))",
    re.IGNORECASE,
)
_TIDYING = re.compile(
    r"\b(refactor|renam(e|ing)|typo|(re)?format(ting)? (code|with)|lint|clean ?up|move[ds]?\b"
    r"|overhaul|rewr[io]te|restructur|reorgani[sz]|decouple|split|revert|(port|migrate) .*to\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Label:
    commit: Commit
    vulnerable: bool | None
    note: str = ""
    evidence: str = ""
    reversed: bool = False


@dataclass
class Trace:
    flaw: Flaw
    labels: list[Label] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a fix led to no commit."""
    suspects: set[str] = field(default_factory=set)
    """Every commit that any line led to. None of them is ordinary."""


def trace_flaw(repository: Repository, flaw: Flaw, every_fix: Collection[str]) -> Trace:
    trace = Trace(flaw)
    clues: dict[str, list[Clue]] = defaultdict(list)
    seen: set[object] = set()
    broad = False
    # Of a fix and its backports, the one on this branch comes first.
    fixes = sorted(
        map(repository.commit, flaw.fixes), key=lambda c: (c.hash not in repository.commits, c.date)
    )
    for fix in fixes:
        if not fix.parents:
            trace.skipped[fix.hash] = "its parent is not in this clone"
            continue
        try:
            edits = edits_of(repository, fix)
            if not edits:
                trace.skipped[fix.hash] = "it changes no code, or only imports or a version"
            if not edits or fingerprint(edits) in seen:
                continue
            if fix.hash not in repository.commits and title(fix) in seen:
                continue
            seen |= {fingerprint(edits), title(fix)}
            blamed = blame_fix(repository, fix, edits)
        except GitFailed as error:
            trace.skipped[fix.hash] = error.problem
            continue
        broad |= (is_broad := _is_broad(edits))
        note = "a fix played backwards" + ", which changes much else" * is_broad
        trace.labels.append(Label(fix, None if is_broad else True, note, reversed=True))
        if not blamed:
            trace.skipped[fix.hash] = "it only adds files, functions or constants"
        for clue in blamed:
            if clue.commit not in flaw.fixes:
                clues[clue.commit].append(clue)
    trace.suspects = {*clues, *flaw.introduced}
    trace.labels[:0] = _ranked(repository, flaw, clues, broad, every_fix)
    return trace


def _ranked(
    repository: Repository,
    flaw: Flaw,
    clues: dict[str, list[Clue]],
    broad: bool,
    every_fix: Collection[str],
) -> list[Label]:
    weights = {commit: sum(clue.weight for clue in own) for commit, own in clues.items()}
    paths = {clue.path for own in clues.values() for clue in own}
    labels = {}
    for name in flaw.introduced:
        # Databases that derive ranges from versions give the first affected release here.
        is_release = name in repository.tagged or paths.isdisjoint(repository.code_files(name))
        if name in clues or not is_release:
            commit = repository.commit(name)
            doubt = _unlike_a_change(repository, commit)
            note = doubt or "the advisory names it as `introduced`"
            labels[name] = Label(commit, None if doubt else True, note, _cited(clues.get(name, [])))
    named = bool(labels)
    for name in sorted(weights, key=lambda name: (-weights[name], name))[:_MOST_CANDIDATES]:
        commit, share = repository.commit(name), weights[name] / sum(weights.values())
        direct = [clue for clue in clues[name] if clue.kind != "function"]
        rewritten = sum(clue.weight for clue in direct if clue.rewrite)
        # What the fix puts back was a mistake, whatever the commit says of itself.
        sure = any(clue.kind == "restored" for clue in direct)
        repairs = name in every_fix or bool(_SECURITY.search(commit.subject))
        tidies = 2 * rewritten > weights[name] or bool(_TIDYING.search(commit.subject))
        doubts = [
            "it wrote the function but none of these lines" * (not direct),
            "it is a security fix itself, perhaps an incomplete one" * (repairs and not sure),
            "it may only rewrite older code" * (tidies and not sure),
            "the advisory names another commit" * named,
            "the evidence is divided" * (share < _CLEAR),
            "the fix changes much else" * broad,
            _unlike_a_change(repository, commit),
        ]
        note = "; ".join(filter(None, [f"{share:.0%} of the evidence", *doubts]))
        label = Label(commit, None if any(doubts) else True, note, _cited(clues[name]))
        labels.setdefault(name, label)
    return list(labels.values())


def _unlike_a_change(repository: Repository, commit: Commit) -> str:
    """Why the commit is not what a reviewer would have been shown, or nothing."""
    if not commit.parents:
        return "history begins here" + ", in this shallow clone" * repository.is_shallow
    if len(commit.parents) > 1:
        return "it is a merge"
    if len(repository.code_files(commit.hash)) > _IMPORT[0] or (
        sum(len(hunk.added) for hunk in repository.hunks(commit.hash)) > _IMPORT[1]
    ):
        return "it is so large that it may import older code"
    return ""


def _is_broad(edits: Sequence[Edit]) -> bool:
    files = {edit.hunk.old_path or edit.hunk.new_path for edit in edits}
    lines = sum(len(edit.removed) + len(edit.added) for edit in edits)
    return len(files) > _BROAD_FIX[0] or lines > _BROAD_FIX[1]


def _cited(clues: Iterable[Clue]) -> str:
    places = defaultdict(set)
    for clue in clues:
        places[clue.fix, clue.path, clue.kind].add(clue.number)
    return "; ".join(
        f"{fix[:12]}^:{path}:{','.join(map(str, sorted(numbers)))} {kind}"
        for (fix, path, kind), numbers in sorted(places.items())
    )


def title(commit: Commit) -> str:
    """The subject without the marks of a backport or a pull request."""
    return re.sub(r"^(\[[^\]]*\]\s*)+|\s*\(#\d+\)", "", commit.subject)


def ordinary(
    repository: Repository,
    anchors: Iterable[Commit],
    count: int,
    seed: int,
    fixes: Collection[str],
    taken: Collection[str],
) -> Iterator[Label]:
    """For each anchor, `count` commits from its time that could have been blamed and were not."""
    barred = {*taken, *fixes}
    titles = set()
    for fix in map(repository.commit, fixes):
        barred.update(repository.merged_by(fix))
        # A fix that is not on this branch has a copy here, which no list names.
        titles |= set() if fix.hash in repository.commits else {title(fix)}
    line = sorted(
        (commit for commit in repository.commits.values() if len(commit.parents) == 1),
        key=lambda commit: commit.date,
    )
    for anchor in anchors:
        middle = bisect_left(line, anchor.date, key=lambda commit: commit.date)
        near = line[max(middle - _WINDOW, 0) : middle + _WINDOW + 1]
        near.sort(key=lambda commit: hashlib.sha256(f"{seed} {commit.hash}".encode()).digest())
        wanted = count
        for commit in near:
            if not wanted:
                break
            if commit.hash in barred or title(commit) in titles or _SECURITY.search(commit.subject):
                continue
            barred.add(commit.hash)
            with suppress(GitFailed):
                if not _unlike_a_change(repository, commit) and edits_of(repository, commit):
                    wanted -= 1
                    yield Label(commit, False, f"drawn at random near {anchor.hash[:12]}")
