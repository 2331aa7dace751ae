"""The state of one evaluation: variables, precision, budget, and how far to trust the result."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numeric.exact.failures import Exhausted
from numeric.exact.precision import give_way, working_precision

CHECKPOINT = 200  # the work between two looks at the clock and at waiting threads


class Frame:
    """What closures read and write while they run.

    Variables are numbered by level. The arguments share level 0, and each bound variable has its
    own. A remembered result is filed under the deepest level that it depends on.
    """

    def __init__(self, work: float, deadline: float | None = None, room: int = 0) -> None:
        self.arguments: list[Any] = []
        self.bound: dict[int, Any] = {}
        self.memo: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
        self.bits = 64
        self.room = room  # a rational of more bits than this becomes a ball
        self.work = work  # what is left
        self.spent = 0.0
        self.deadline = deadline
        self.checkpoint = 0.0
        self.proves = False  # whether to bound series, integrals and limits, and not estimate them
        self.rigorous = True
        self.by_convention = False
        self.diverged = False

    def bind(self, level: int, value: Any) -> None:
        """Give a bound variable its next value."""
        self.bound[level] = value
        self.memo[level] = {}

    def price(self, operations: float) -> float:
        """The work that this many operations take at the present precision."""
        return operations * (1 + (self.bits / 400) ** 1.5)

    def spend(self, operations: float) -> None:
        """Count work, and stop when it or the time has run out."""
        price = self.price(operations)
        self.work -= price
        self.spent += price
        if self.work < 0:
            raise Exhausted("it takes too much work")
        if self.spent >= self.checkpoint:
            if self.deadline is not None and time.thread_time() > self.deadline:
                raise Exhausted("the time ran out")
            self.checkpoint = self.spent + CHECKPOINT
            give_way()

    @contextmanager
    def precision(self, bits: int) -> Iterator[None]:
        """Work with this many bits."""
        outer, self.bits = self.bits, bits
        try:
            with working_precision(bits):
                yield
        finally:
            self.bits = outer

    @contextmanager
    def allowance(self, work: float) -> Iterator[None]:
        """Spend no more than this on something optional."""
        reserve = max(self.work - work, 0)
        self.work -= reserve
        try:
            yield
        finally:
            self.work = max(self.work, 0) + reserve


Closure = Callable[[Frame], Any]
