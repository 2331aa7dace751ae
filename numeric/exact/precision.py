"""FLINT's working precision is one variable for the whole process, so threads take turns at it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx


class _PrecisionLock:
    """A fair lock. A thread waits inside the turnstile, so the holder cannot overtake it."""

    def __init__(self) -> None:
        self.lock, self.turnstile = threading.Lock(), threading.Lock()
        self.holder: int | None = None
        self.outside = ctx.prec  # the precision that is in force while nobody holds it

    def acquire(self) -> None:
        with self.turnstile:
            self.lock.acquire()
            self.holder, self.outside = threading.get_ident(), ctx.prec

    def release(self) -> None:
        if self.holder == threading.get_ident():  # not so if Ctrl-C came while it waited
            self.holder, ctx.prec = None, self.outside
            self.lock.release()

    def after_fork(self) -> None:
        """Forget the parent's other threads, which do not exist in the child."""
        self.turnstile = threading.Lock()
        if self.holder != threading.get_ident():
            if self.holder is not None:
                ctx.prec = self.outside
            self.lock, self.holder = threading.Lock(), None


_LOCK = _PrecisionLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LOCK.after_fork)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Have Arb work with this many bits, while other threads that ask the same wait."""
    is_nested = _LOCK.holder == threading.get_ident()
    outer = ctx.prec
    try:
        if not is_nested:
            _LOCK.acquire()
        ctx.prec = bits
        yield
    finally:
        if not is_nested:
            _LOCK.release()
        elif _LOCK.holder == threading.get_ident():
            ctx.prec = outer


def give_way() -> None:
    """Let a waiting thread have a turn. A long evaluation calls this every so often."""
    if _LOCK.turnstile.locked() and _LOCK.holder == threading.get_ident():
        bits = ctx.prec
        _LOCK.release()
        _LOCK.acquire()
        ctx.prec = bits
