"""What the kernel asks of an arithmetic whose numbers carry their own error bound."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol

import sympy

from numeric.compiler.ir import Code, Value
from numeric.exact import evaluate

# The promise is 1e-12; the rest is room for second-order terms and the bound's own rounding.
TOLERANCE = 0.99e-12
LARGEST_COUNT = 2.0**44
LEAST_RADIUS = 2.0**-400  # its square is far from underflow

Number = Any


@dataclass(frozen=True)
class Truth:
    """A condition in each lane, which counts only where it is `sure`."""

    holds: Value
    sure: Value

    def __invert__(self) -> "Truth":
        return Truth(~self.holds, self.sure)

    def __and__(self, other: "Truth") -> "Truth":
        fails = (self.sure & ~self.holds) | (other.sure & ~other.holds)
        return Truth(self.holds & other.holds, (self.sure & other.sure) | fails)

    def __or__(self, other: "Truth") -> "Truth":
        return ~(~self & ~other)


class Cell(Protocol):
    """A number that changes in a loop."""

    def get(self) -> Number:
        """The present number."""

    def set(self, x: Number, mask: Value) -> None:
        """Replace the number in some lanes."""


class Arithmetic(Protocol):
    """Besides these, an arithmetic has a method for each function in its graphs."""

    code: Code
    width: int
    precision: int

    def constant(self, x: Fraction) -> Number:
        """A constant in every lane."""

    def exact(self, x: Value) -> Number:
        """A double, taken as exact."""

    def datum(self, x: Value) -> Number:
        """As `exact`, for a double that the user gave, so that a nan may be known as such."""

    def count(self, x: Value, least: float = -LARGEST_COUNT) -> Number:
        """A whole double, taken as exact, that is at most LARGEST_COUNT."""

    def positive(self, x: Number) -> Number:
        """x, which may be unknown where it is not positive."""

    def rough(self, x: Number) -> Value:
        """A double near x, with no promise."""

    def upper(self, x: Number) -> Value:
        """A bound on |x|."""

    def known(self, x: Number) -> Value:
        """The lanes in which x is real and its bound holds."""

    def provided(self, x: Number, mask: Value) -> Number:
        """x, unknown outside the mask."""

    def limited(self, x: Number, bound: float) -> Number:
        """x, which may be unknown where it is larger than the bound."""

    def widened(self, x: Number, error: Value) -> Number:
        """x, with a further absolute error."""

    def centred(self, x: Number) -> tuple[Number, Value]:
        """The centre of x, taken as exact, and a bound on its error: 0 or over LEAST_RADIUS."""

    def add(self, *terms: Number, tight: bool = False) -> Number:
        """The sum. If tight, a sum that needed no rounding is known to be exact."""

    def mul(self, x: Number, y: Number, tight: bool = False) -> Number:
        """The product."""

    def div(self, x: Number, y: Number) -> Number:
        """The quotient."""

    def ldexp(self, x: Number, k: Value) -> Number:
        """x * 2^k."""

    def compare(self, relation: str, x: Number, y: Number) -> Truth:
        """Whether x is lt, le or eq y."""

    def select(self, mask: Value, x: Number, y: Number) -> Number:
        """x where the mask is set, y elsewhere."""

    def if_needed(self, mask: Value, compute: Callable[[], Number]) -> Number:
        """A number that matters only where the mask is set."""

    def cell(self, x: Number) -> Cell:
        """A cell that starts as x."""

    def estimate(self, x: Number) -> tuple[Value, Value, Value]:
        """The double for x, a bound on its error, and the lanes in which that bound holds."""

    def result(self, x: Number, absolute: float) -> tuple[Value, Value]:
        """The double for x, and the lanes in which it is within TOLERANCE or `absolute`."""


@lru_cache(maxsize=4096)
def fraction(constant: sympy.Expr) -> Fraction | None:
    """A finite constant: exactly if rational, else to 50 digits."""
    if constant.is_Rational:
        return Fraction(constant.p, constant.q)
    value = evaluate(constant, digits=50)
    if value.status != "number" or value.sign is None:
        return None
    mantissa, exponent = map(int, value.ball.real.mid().man_exp())
    # The last term keeps a value just off a double, such as tanh(100), from passing as exact.
    nudge = 1 + Fraction(1, 3 << 160)
    return mantissa * Fraction(2) ** exponent * nudge if abs(exponent) < 2**20 else None


def split_exponent(x: Fraction) -> tuple[Fraction, int]:
    """The m in [1, 2) and the k in |x| = |m| 2^k."""
    k = x.numerator.bit_length() - x.denominator.bit_length()
    k -= abs(x) < Fraction(2) ** k
    return x / Fraction(2) ** k, k
