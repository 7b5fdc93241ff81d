"""Compare two versions of a text. `difflib` alone takes quadratic time on long files."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_MOST_PAIRS_TO_MATCH = 40_000
_MOST_ROUNDS = 8


def differences(old: Sequence[object], new: Sequence[object]) -> Iterator[tuple[range, range]]:
    """Each run of removed lines, with the lines that were added in its place.

    This is a patience diff: lines that each side has once anchor it, so it takes n log n steps.
    """
    waiting = [(range(len(old)), range(len(new)), 0)]
    while waiting:
        removed, added, rounds = waiting.pop()
        while removed and added and old[removed[0]] == new[added[0]]:
            removed, added = removed[1:], added[1:]
        while removed and added and old[removed[-1]] == new[added[-1]]:
            removed, added = removed[:-1], added[:-1]
        left, right = old[removed.start : removed.stop], new[added.start : added.stop]
        anchors = _anchors(left, right) if rounds < _MOST_ROUNDS else []
        if anchors:
            ends = zip([(-1, -1), *anchors], [*anchors, (len(left), len(right))], strict=True)
            gaps = [(removed[a + 1 : c], added[b + 1 : d], rounds + 1) for (a, b), (c, d) in ends]
            waiting += reversed(gaps)
        elif 0 < len(left) * len(right) <= _MOST_PAIRS_TO_MATCH:
            for edit, a, b, c, d in SequenceMatcher(None, left, right).get_opcodes():
                yield from [(removed[a:b], added[c:d])] if edit != "equal" else ()
        elif removed or added:
            yield removed, added


def _anchors(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int]]:
    """The longest series of lines that each side has once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: n for n, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    pairs = [(n, places[line]) for n, line in enumerate(old) if line in places]
    piles: list[tuple[int, int]] = []
    before = {}
    for pair in pairs:
        pile = bisect_left(piles, pair[1], key=lambda top: top[1])
        before[pair] = piles[pile - 1 : pile] if pile else []
        piles[pile : pile + 1] = [pair]
    series = piles[-1:]
    while series and before[series[-1]]:
        series += before[series[-1]]
    return series[::-1]
