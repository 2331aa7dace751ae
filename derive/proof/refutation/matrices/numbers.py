"""Arrays of exact rationals, of balls, and of dual numbers, which carry a derivative."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq

from derive.proof import budget

Number: TypeAlias = Any  # fmpq, arb or Dual
Array: TypeAlias = Any  # two axes of numbers; a scalar is 1 by 1
ZERO, UNIT = fmpq(0), fmpq(1)


class Undefined(Exception):
    """A formula has no real value at this instance, or none that is certain."""


class Unknown(Exception):
    """The evaluator does not know an operation."""


@dataclass(frozen=True, eq=False)
class Dual:
    """value + slope * h, with h^2 = 0. Each derivative has its own h, numbered by `level`."""

    level: int
    value: Number
    slope: Number

    def __add__(self, other: Number) -> "Dual":
        level = max(self.level, level_of(other))
        (a, da), (b, db) = split(self, level), split(other, level)
        return Dual(level, a + b, da + db)

    def __mul__(self, other: Number) -> "Dual":
        level = max(self.level, level_of(other))
        (a, da), (b, db) = split(self, level), split(other, level)
        return Dual(level, a * b, a * db + da * b)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Dual":
        return Dual(self.level, -self.value, -self.slope)

    def __sub__(self, other: Number) -> "Dual":
        return self + -other

    def __rsub__(self, other: Number) -> "Dual":
        return -self + other


def level_of(x: Number) -> int:
    return x.level if isinstance(x, Dual) else 0


def split(x: Number, level: int) -> tuple[Number, Number]:
    """The value and the slope at one level."""
    return (x.value, x.slope) if level_of(x) == level else (x, ZERO)


def sign(x: Number) -> int | None:
    """The sign of the value, or None for a ball that holds zero."""
    while isinstance(x, Dual):
        x = x.value
    return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None


def reciprocal(x: Number) -> Number:
    if not sign(x):
        raise Undefined
    if isinstance(x, Dual):
        inverse = reciprocal(x.value)
        return Dual(x.level, inverse, -x.slope * inverse * inverse)
    return 1 / x


def _ball(x: Number) -> arb:
    return x if isinstance(x, arb) else arb(x)


def _root(x: Number) -> Number:
    if isinstance(x, fmpq) and x >= 0 and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    return _ball(x).sqrt()


def _unit_sign(x: Number) -> Number:
    if not (found := sign(x)):
        raise Undefined
    return fmpq(found)


def _expit(x: Number) -> Number:
    return reciprocal(1 + apply("exp", -x))


def _bell(x: Number) -> Number:
    return apply("exp", x * x * fmpq(-1, 2)) * (1 / (2 * arb.pi()).sqrt())


# For each function: its value at a rational or a ball, and its derivative at any number.
_FUNCTIONS: dict[str, tuple[Callable[[Number], Number], Callable[[Number], Number]]] = {
    "exp": (lambda x: _ball(x).exp(), lambda x: apply("exp", x)),
    "log": (lambda x: _ball(x).log(), reciprocal),
    "sqrt": (_root, lambda x: reciprocal(2 * apply("sqrt", x))),
    "sin": (lambda x: _ball(x).sin(), lambda x: apply("cos", x)),
    "cos": (lambda x: _ball(x).cos(), lambda x: -apply("sin", x)),
    "sinh": (lambda x: _ball(x).sinh(), lambda x: apply("cosh", x)),
    "cosh": (lambda x: _ball(x).cosh(), lambda x: apply("sinh", x)),
    "atan": (lambda x: _ball(x).atan(), lambda x: reciprocal(1 + x * x)),
    "Phi": (lambda x: (-_ball(x) / arb(2).sqrt()).erfc() / 2, _bell),
    "Abs": (abs, _unit_sign),
}
_FORMULAS: dict[str, Callable[[Number], Number]] = {
    "expit": _expit,
    "logit": lambda x: apply("log", x * reciprocal(1 - x)),
    "phi": _bell,
    "tan": lambda x: apply("sin", x) * reciprocal(apply("cos", x)),
    "tanh": lambda x: 2 * _expit(2 * x) - 1,
}


def apply(name: str, x: Number) -> Number:
    """A real function of one number."""
    if name in _FORMULAS:
        return _FORMULAS[name](x)
    if name not in _FUNCTIONS:
        raise Unknown(name)
    value, slope = _FUNCTIONS[name]
    if isinstance(x, Dual):
        return Dual(x.level, apply(name, x.value), slope(x.value) * x.slope)
    if isinstance(found := value(x), arb) and not found.is_finite():
        raise Undefined
    return found


def array(rows: Any) -> Array:
    return np.array(rows, dtype=object)


def filled(rows: int, cols: int, value: Number = ZERO) -> Array:
    return array([[value] * cols for _ in range(rows)])


def diagonal(entries: list[Number]) -> Array:
    return array(
        [[x if i == j else ZERO for j in range(len(entries))] for i, x in enumerate(entries)]
    )


def eye(n: int) -> Array:
    return diagonal([UNIT] * n)


def each(function: Callable[[Number], Number], a: Array) -> Array:
    return array([[function(x) for x in row] for row in a])


def product(a: Array, b: Array) -> Array:
    """The matrix product, or a scalar times a matrix."""
    return a * b if a.size == 1 or b.size == 1 else a.dot(b)


def determinant(a: Array) -> Number:
    """By the Faddeev-LeVerrier recurrence, which divides only by integers."""
    return _adjugate(a)[1]


def inverse(a: Array) -> Array:
    adjugate, det = _adjugate(a)
    return adjugate * array([[reciprocal(det)]])


def _adjugate(a: Array) -> tuple[Array, Number]:
    n = len(a)
    m, c = eye(n), UNIT
    for k in range(1, n + 1):
        budget.check()
        step = a.dot(m)
        c = step.trace() * fmpq(-1, k)
        if k < n:
            m = step + diagonal([c] * n)
    return (m, -c) if n % 2 else (-m, c)


def is_zero(a: Array) -> bool:
    return all(sign(x) == 0 for x in a.flat)


def ldl(a: Array) -> tuple[Array, list[Number]]:
    """L and d with a = L diag(d) L', for a positive semidefinite matrix."""
    if any(sign(x) for x in (a - a.T).flat):
        raise Undefined
    lower, pivots = eye(len(a)), []
    for k in range(len(a)):
        pivots.append(pivot := a[k, k])
        column = a[:, k : k + 1]
        if sign(pivot) == 1:
            lower[:, k : k + 1] = scaled = column * array([[reciprocal(pivot)]])
            a = a - scaled.dot(column.T)
        elif isinstance(pivot, Dual) or not is_zero(column):
            raise Undefined
    return lower, pivots
