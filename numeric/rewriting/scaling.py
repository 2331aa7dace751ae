"""A formula scaled by its dominant exponential, in a branch where that would overflow.

(exp(x) - 1)/(exp(x) + 1) becomes (1 - exp(-x))/(1 + exp(-x)) for large x.
"""

from collections.abc import Iterator
from typing import NamedTuple

from numeric.graph import (
    HALF,
    ONE,
    ZERO,
    Node,
    add,
    call,
    coefficient,
    either,
    rebuilt,
    terms,
    walk,
)
from numeric.rewriting.expressions import bracketed, factored
from numeric.rewriting.stable import is_alternating

MAX_DIRECTIONS = 2


class Scaled(NamedTuple):
    """exp(exponent) times the rest."""

    exponent: Node
    rest: Node

    @property
    def whole(self) -> Node:
        return call("exp", self.exponent) * self.rest

    @property
    def by_halves(self) -> Node:
        """The same, but finite where only the exponential overflows."""
        half = call("exp", self.exponent / 2)
        return bracketed(bracketed(self.rest) * half) * half


def scaled_forms(x: Node) -> Iterator[Node]:
    """Forms of x with a branch for where one of its exponents is large."""
    exponentials = [y for y in walk([x]) if _is_exponential(y) and y.free <= x.free]
    is_even = all(y.op in ("sinh", "cosh") for y in exponentials)
    for y in [*dict.fromkeys(map(_exponent, exponentials))][:MAX_DIRECTIONS]:
        for large in (y, call("abs", y)) if is_even else (y, -y):
            far = _scaled(x, large)
            far = far._replace(exponent=_tidy(far.exponent))
            if far.whole is not x:
                yield either(large, 1, x, far.whole)
                if far.exponent is ZERO:
                    yield either(large, 700, x, far.whole)
                elif _growth(far.exponent, large) > 0:
                    yield either(far.exponent, 700, x, far.by_halves)


def _is_exponential(x: Node) -> bool:
    if x.op == "pow":
        return bool(x.args[1].free) and not is_alternating(x)
    return x.op in ("exp", "expm1", "sinh", "cosh") and bool(x.free)


def _exponent(x: Node) -> Node:
    return x.args[1] * call("log", x.args[0]) if x.op == "pow" else x.args[0]


def _tidy(exponent: Node) -> Node:
    """a x - b x as (a - b) x, which is exact where a is near b."""
    return (exponent.op == "add" and factored(exponent)) or exponent


def _growth(exponent: Node, large: Node) -> float:
    """A guess, from its weights, at how fast an exponent grows with `large`: it may be negative."""
    total = sum(float(coefficient(y)[0]) for y in terms(exponent) if y.free)
    return total * (-1 if coefficient(terms(large)[-1])[0].is_negative else 1)


def _scaled(x: Node, large: Node) -> Scaled:
    """x with the exponential that grows fastest with `large` taken out. It is an identity."""
    if _is_exponential(x) and x.free & large.free:
        return _exponential(x, large)
    if x.op in ("log", "log1p"):
        exponent, rest = _scaled(x.args[0] if x.op == "log" else 1 + x.args[0], large)
        return Scaled(ZERO, x if exponent is ZERO else exponent + call("log", rest))
    if x.op not in ("add", "mul", "powi", "sqrt"):
        return Scaled(ZERO, x)
    parts = [_scaled(arg, large) for arg in x.args]
    exponents, rests = zip(*parts)
    if x.op == "add":
        top = max(exponents, key=lambda y: _growth(y, large))
        return Scaled(top, add(*(Scaled(y - top, rest).whole for y, rest in parts)))
    power = {"mul": ONE, "sqrt": HALF}.get(x.op, x.value)
    return Scaled(add(*(power * y for y in exponents)), rebuilt(x, rests))


def _exponential(x: Node, large: Node) -> Scaled:
    y = _exponent(x)
    if x.op in ("exp", "pow"):
        return Scaled(y, ONE)
    is_growing = _growth(y, large) > 0
    if x.op == "expm1":
        return Scaled(y, -call("expm1", -y)) if is_growing else Scaled(ZERO, x)
    size, sign = (y, ONE) if is_growing else (-y, -ONE)
    if large.op == "abs":
        size, sign = call("abs", y), either(y, 0, -1, 1)
    if x.op == "cosh":
        return Scaled(size, (1 + call("exp", -2 * size)) / 2)
    return Scaled(size, -sign * call("expm1", -2 * size) / 2)
