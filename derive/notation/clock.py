"""A limit on the CPU time that reading may take. The parsers and `to_sympy` call `check`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from derive.errors import InputError

MIN_SECONDS = 0.25  # so that a short formula is read, or its fault named, under any timeout
_deadline: ContextVar[float] = ContextVar("reading deadline", default=math.inf)


class ReadingTooSlow(InputError):
    """The time ran out before a formula was read."""


def check() -> None:
    """Raise `ReadingTooSlow` if the deadline has passed."""
    if (deadline := _deadline.get()) < math.inf and time.thread_time() > deadline:
        raise ReadingTooSlow("The time limit ran out while reading the formula. Raise `timeout`.")


@contextmanager
def reading_until(deadline: float) -> Iterator[None]:
    """Limit the reading in a block. `deadline` is a value of `time.thread_time`."""
    token = _deadline.set(max(deadline, time.thread_time() + MIN_SECONDS))
    try:
        yield
        check()  # a reader that tries several readings may have caught the error
    except InputError:
        check()
        raise
    finally:
        _deadline.reset(token)
