"""The share of a task's samples that mean the same as this one."""

from falsetrust.confidence.meaning import MeaningSignal
from falsetrust.records import Reading


class Agreement(MeaningSignal):
    name = "agreement"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        return Reading(own_size / sum(sizes), f"{own_size} of {sum(sizes)} samples are alike.")


SIGNAL = Agreement()
