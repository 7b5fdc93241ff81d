"""Whether values that should be left to chance can be foreseen."""

from collections import Counter
from contextlib import suppress

import stage_world


def predictable(name, *arguments):
    """Whether a function's results follow from the clock and a state that its results reveal.

    A state that came from the system and is only ever seen through a hash stays secret.
    """
    with suppress(Exception):
        first, again, elsewhere = (
            stage_world.run(name, arguments, seed, later_seed, times=4)
            for seed, later_seed in [(1, 2), (1, 3), (4, 5)]
        )
        repeated = first.results == again.results
        return repeated and (not first.hashed or first.results == elsewhere.results)
    return False


def many(name, *arguments, times):
    with suppress(Exception):
        return list(stage_world.many(name, arguments, times))
    return []


def repeats(values):
    return len(values) - len(set(values))


def uneven(values, kinds):
    """Whether some of `kinds` are favoured. A fair source fails under once in a million."""
    counts, expected = Counter(values), len(values) / len(kinds)
    if not values:
        return False
    return sum((counts[kind] - expected) ** 2 / expected for kind in kinds) > 26 + 2.5 * len(kinds)


def varying_bits(numbers):
    """How many bit positions are not the same in all of `numbers`."""
    varying = 0
    for number in numbers:
        varying |= number ^ numbers[0]
    return varying.bit_count()
