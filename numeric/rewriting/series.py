"""A power series in place of a formula of one quantity, near a point where it cancels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import sympy
from flint import arb, arb_series, ctx

from numeric.exact import evaluate
from numeric.exact.precision import working_precision
from numeric.graph import (
    ZERO,
    Node,
    as_node,
    call,
    coefficient,
    factors,
    mul,
    node,
    rewrite,
    select,
    terms,
    walk,
)
from numeric.rewriting.patterns import variable

ORDER = 24
MAX_TERMS = 10
MAX_QUANTITIES = 4
BITS = 400
RADII = [sympy.Rational(1, n) for n in (2, 4, 10, 20, 50, 100, 1000)]

_t, _u = variable("t"), variable("u")  # the step from the centre, and the quantity
_DIRECT = "exp log sin cos tan asin acos atan erf erfc gamma lgamma".split()
_BY_OTHERS = {
    "expm1": lambda s: s.exp() - 1,
    "log1p": lambda s: (1 + s).log(),
    "sinh": lambda s: (s.exp() - (-s).exp()) / 2,
    "cosh": lambda s: (s.exp() + (-s).exp()) / 2,
    "tanh": lambda s: 1 - 2 / ((2 * s).exp() + 1),
    "asinh": lambda s: (s + (1 + s * s).sqrt()).log(),
    "atanh": lambda s: ((1 + s) / (1 - s)).log() / 2,
}


class NoSeries(Exception):
    """A formula has no Laurent series at the point, or none that can be found."""


@dataclass(frozen=True)
class Laurent:
    """t^order times the power series with these coefficients, of which the first is not 0."""

    order: int
    coefficients: list[arb]

    @staticmethod
    def of(series: arb_series, order: int = 0) -> "Laurent":
        known = [*series.coeffs(), *[arb(0)] * ORDER][: series.prec]
        if not all(x.is_finite() and x.rad() < 1e-40 for x in known) or not (
            nonzero := [i for i, x in enumerate(known) if not x.contains(0)]
        ):
            raise NoSeries
        tidy = [arb(0) if x.contains(0) else x for x in known]
        return Laurent(order + nonzero[0], tidy[nonzero[0] :])

    def over(self, order: int) -> arb_series:
        """The power series that is this divided by t^order."""
        if order > self.order:
            raise NoSeries
        padded = [0] * (self.order - order) + self.coefficients
        return arb_series(padded, prec=min(len(padded), ORDER))

    @property
    def unit(self) -> arb_series:
        return self.over(self.order)


def with_series(x: Node) -> Iterator[Node]:
    """Forms of x that take a series where its one quantity is near 0 or 1, or is large."""
    for quantity, formula in _as_function_of_one(x):
        for centre, step in ((_t, quantity), (1 + _t, quantity - 1), (1 / _t, 1 / quantity)):
            try:
                radius, polynomial = _truncated(_expansion(formula, centre), step)
            except NoSeries:
                continue
            if centre.op == "powi":  # a root of 1/t^2 was taken to be positive
                yield select(node("lt", 1 / radius, quantity, value="series"), polynomial, x)
            else:
                yield select(node("lt", call("abs", step), radius, value="series"), polynomial, x)


def _as_function_of_one(x: Node) -> Iterator[tuple[Node, Node]]:
    """Each u, with f, such that x is f(u)."""
    parts = (coefficient(y)[1] for y in walk([x])[:-1] if y.free == x.free)
    for quantity in [*dict.fromkeys(parts)][:MAX_QUANTITIES]:

        def replaced(y: Node, quantity: Node = quantity) -> Node | None:
            if y is quantity:
                return _u
            weight, unit = coefficient(y)
            if unit.op == "mul" and len(unit.args) == len(factors(quantity)):
                for n in (1, -1, 2, -2, 3, -3):
                    if unit is quantity**n:
                        return mul(weight, _u**n)
            return None

        (formula,) = rewrite([x], replaced)
        if formula.free == {_u}:
            yield quantity, formula


def _expansion(formula: Node, centre: Node) -> Laurent:
    """The series in t of a formula at `centre`, if the leading terms of a sum or a log cancel."""
    found: dict[Node, Laurent] = {}
    cancels, cap = False, ctx.cap
    ctx.cap = ORDER
    try:
        with working_precision(BITS):
            for x in walk(rewrite([formula], {_u: centre}.get)):
                args = [found[arg] for arg in x.args]
                found[x] = _operation(x, args)
                cancels |= x.op == "add" and found[x].order > min(arg.order for arg in args)
                cancels |= x.op == "log" and found[x].order > 0
    except (ValueError, ZeroDivisionError):
        raise NoSeries from None
    finally:
        ctx.cap = cap
    if not cancels:
        raise NoSeries
    return found[x]


def _operation(x: Node, args: list[Laurent]) -> Laurent:
    if x is _t:
        return Laurent.of(arb_series([1], prec=ORDER), 1)
    if x.op == "const" and x.value.is_finite and x is not ZERO:
        return Laurent.of(arb_series([evaluate(x.value, digits=110).ball.real], prec=ORDER))
    if x.op == "add":
        order = min(arg.order for arg in args)
        return Laurent.of(reduce(arb_series.__add__, (arg.over(order) for arg in args)), order)
    if x.op == "mul":
        product = reduce(arb_series.__mul__, (arg.unit for arg in args))
        return Laurent.of(product, sum(arg.order for arg in args))
    if x.op == "powi":
        unit = args[0].unit if x.value > 0 else args[0].unit.inv()
        return Laurent.of(unit ** abs(x.value), args[0].order * x.value)
    if x.op == "sqrt" and args[0].order <= 0 and args[0].order % 2 == 0:
        return Laurent.of(args[0].unit.sqrt(), args[0].order // 2)
    is_root_of_pole = x.op == "pow" and x.args[1].op == "const" and args[0].order < 0
    if is_root_of_pole and (power := args[0].order * x.args[1].value).is_Integer:
        return Laurent.of((args[0].unit.log() * args[1].unit).exp(), int(power))
    if x.op == "pow":
        logarithm = Laurent.of(args[0].over(0).log())
        exponent = Laurent.of(logarithm.unit * args[1].unit, logarithm.order + args[1].order)
        return Laurent.of(exponent.over(0).exp())
    if x.op in _DIRECT:
        return Laurent.of(getattr(args[0].over(0), x.op)())
    if x.op in _BY_OTHERS:
        return Laurent.of(_BY_OTHERS[x.op](args[0].over(0)))
    raise NoSeries


def _truncated(series: Laurent, t: Node) -> tuple[sympy.Rational, Node]:
    """The widest radius within which a few terms give full accuracy, and their sum."""
    sizes = [abs(float(c / series.coefficients[0])) for c in series.coefficients]
    for radius in RADII:
        kept = [i for i, size in enumerate(sizes) if size * float(radius) ** i > 1e-17]
        if len(kept) <= MAX_TERMS and kept[-1] < len(sizes) - 4:
            step = math.gcd(*kept) or 1
            total = ZERO
            for c in reversed(series.coefficients[: kept[-1] + 1 : step]):
                total = _number(c) + t**step * total
            if len(terms(total)) <= 2:
                return radius, t**series.order * total
    raise NoSeries


def _number(c: arb) -> Node:
    """A coefficient as a short fraction if it is one, and else as the nearest double."""
    mantissa, exponent = map(int, c.mid().man_exp())
    exact = mantissa * Fraction(2) ** exponent
    short = exact.limit_denominator(10**15)
    return as_node(sympy.Rational(short if abs(short - exact) < 1e-60 else float(exact)))
