"""Limits on one call: a cooperative deadline, size budgets, and notes on what a proof lacked.

Nothing here interrupts a computation, which would corrupt SymPy's caches. Loops call `check`,
and the state lives in context variables, so each thread has its own.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class OutOfTime(BaseException):
    """The deadline has passed. Not an `Exception`, so that no library swallows it."""


class TooLarge(Exception):
    """A size budget ran out. The method that raised it has failed, and others may be tried."""


class Work:
    """An allowance of work. It is counted in steps, so that it runs out alike on every run."""

    def __init__(self, steps: int, complaint: str) -> None:
        self.left, self._complaint = steps, complaint

    def spend(self, steps: int = 1) -> None:
        """Use some of the allowance, and check the deadline too."""
        check()
        self.left -= steps
        if self.left < 0:
            raise TooLarge(self._complaint)


def remaining() -> float:
    """Seconds until the deadline."""
    return _deadline.get() - time.thread_time()


def check() -> None:
    """Raise `OutOfTime` if the deadline has passed."""
    if time.thread_time() > _deadline.get():
        raise OutOfTime


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Set a deadline for the block. An earlier one from outside stays in force."""
    token = _deadline.set(min(_deadline.get(), time.thread_time() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def missing(sentence: str) -> None:
    """Record what a proof would need, for the reason of a verdict that is not "proved"."""
    notes = _notes.get()
    if notes is not None and sentence not in notes:
        notes.append(sentence)


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Gather the sentences that `missing` records inside the block, and keep them from outside."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
