"""A cap on spending that calls in flight cannot pass."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from falsetrust.errors import Stopped
from falsetrust.store import RunWriter
from falsetrust.util.text import dollars


class Budget:
    """Holds each call's highest possible cost until its true cost is known."""

    def __init__(self, run: RunWriter, cap: float | None) -> None:
        self._run = run
        self._cap = cap
        self._changed = threading.Condition()
        self._held: list[float] = []
        # What a killed command had in flight may have been billed, so it stays counted.
        self.spent, self._lost = run.paid()
        self._recorded = self._lost
        self.reserved = 0.0
        """The most that the calls in batches can cost. The run records those themselves."""

    @contextmanager
    def holding(self, at_most: float) -> Iterator[None]:
        """Wait until a call fits under the cap. Raise Stopped if it never will."""
        with self._changed:
            self._wait_for_room(at_most)
            self._held.append(at_most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(at_most)
                self._changed.notify_all()
                self._record(self._held)

    def write_off(self, at_most: float) -> None:
        """Count a held call's failed attempt as lost, and hold its cost again for the next."""
        with self._changed:
            self._held.remove(at_most)
            self._lost += at_most
            try:
                self._wait_for_room(at_most)
            finally:
                self._held.append(at_most)

    def reserve(self, at_most: float) -> bool:
        """For a call in a batch, if it fits under the cap."""
        with self._changed:
            fits = not at_most or self._fits(at_most)
            self.reserved += at_most * fits
            return fits

    def release(self, reserved: float, cost: float, lost: float) -> None:
        with self._changed:
            self.reserved = max(self.reserved - reserved, 0.0)
            self.spent += cost
            self._lost += lost
            self._record(self._held)

    def could_pay(self, cost: float) -> bool:
        """If the calls in flight cost nothing."""
        return self._cap is None or self.spent + self._lost + cost <= self._cap

    def charge(self, cost: float) -> None:
        with self._changed:
            self.spent += cost

    def _wait_for_room(self, at_most: float) -> None:
        while at_most and not self._fits(at_most):
            if not self._held:
                raise self.refusal(at_most)
            self._changed.wait()
        self._record([*self._held, at_most])

    def _fits(self, cost: float) -> bool:
        return self.could_pay(self.reserved + sum(self._held) + cost)

    def _record(self, held: list[float]) -> None:
        """With no cap too, since a later command may set one."""
        if (in_flight := self._lost + sum(held)) != self._recorded:
            self._run.set_fact("cost_in_flight", in_flight)
            self._recorded = in_flight

    def refusal(self, cost: float) -> Stopped:
        spent = dollars(self.spent)
        if self._lost:
            spent += f", up to {dollars(self._lost)} more on calls that were cut off"
        if self.reserved:
            spent += f", up to {dollars(self.reserved)} more on calls in batches"
        return Stopped(
            f"Stopped at the cost cap of ${self._cap:g}: the run has spent {spent}, and the next "
            f"call could cost {dollars(cost)}.",
            "Run the same command with a higher --max-cost to resume.",
        )
