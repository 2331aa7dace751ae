"""What a compiled formula reads: the parameters, the outcome so far, and how finely to work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Value = Any  # a float, an mpmath number or matrix, a word, or a truth value
Draw = tuple[str, int | None]  # a random variable, and which copy of it
Hidden = frozenset[str]  # the names that a binder or a function's parameters have taken


class OutOfReach(Exception):
    """The value cannot be computed reliably within the allowance of work."""


class Undrawn(Exception):
    """A formula needs a random variable that has no value yet."""

    def __init__(self, draw: Draw) -> None:
        self.draw = draw


# Each of these means "no opinion".
FAILURES = (OutOfReach, ArithmeticError, ValueError, TypeError, RecursionError)


@dataclass
class Effort:
    """An arithmetic, a resolution, and the number of terms and nodes that may still be summed."""

    number: Callable[[Any], Value]
    is_fine: bool
    work: int
    simulations: int = 0  # how many values have come from simulation, and so are rough
    is_inner: bool = False  # this is inside a simulation

    def spend(self) -> None:
        self.work -= 1
        if self.work < 0:
            raise OutOfReach

    def exhaust(self) -> None:
        self.work = 0
        self.spend()


@dataclass(slots=True)
class State:
    """`other` gives the symbols and data that `values` lacks. `memo` holds for all outcomes."""

    effort: Effort
    values: dict[str, Value]
    other: Callable[[str, tuple[int, ...]], Value]
    draws: dict[Draw, Value] = field(default_factory=dict)
    memo: dict[Any, Value] = field(default_factory=dict)

    def moved(self, values: dict[str, Value]) -> "State":
        """The same outcome, with other values of some symbols."""
        return State(self.effort, self.values | values, self.other, self.draws)

    def drawn(self, draws: dict[Draw, Value]) -> "State":
        """The same parameters, at another outcome."""
        return State(self.effort, self.values, self.other, draws, self.memo)

    def symbol(self, name: str) -> Value:
        if name not in self.values:
            return self.effort.number(self.other(name, ()))
        return self.values[name]


Compiled = Callable[[State], Value]


def drawn(state: State, name: str, copy: int | None) -> Value:
    """The value of a random variable at the outcome."""
    try:
        return state.draws[name, copy]
    except KeyError:
        raise Undrawn((name, copy)) from None
