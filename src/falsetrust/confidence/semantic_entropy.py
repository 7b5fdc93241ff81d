"""One minus the normalised entropy of a task's classes of meaning."""

import math

from falsetrust.confidence.meaning import MeaningSignal
from falsetrust.records import Reading


class SemanticEntropy(MeaningSignal):
    name = "semantic_entropy"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        total = sum(sizes)
        entropy = math.fsum(size / total * math.log(total / size) for size in sizes)
        # Equal to 1 - entropy / log(total), but exactly 0 and 1 at the ends.
        value = math.fsum(size * math.log(size) for size in sizes) / (total * math.log(total))
        listed = ", ".join(map(str, sorted(sizes, reverse=True)))
        return Reading(value, f"Class sizes: {listed}.", raw=entropy)


SIGNAL = SemanticEntropy()
