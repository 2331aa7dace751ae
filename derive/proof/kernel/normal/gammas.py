"""Gamma functions and their relatives.

Everything is written in R(x) = 1/gamma(x), which has no poles. So R(x) = x R(x + 1) holds
everywhere, and the zeros of binomial coefficients need no special care.
"""

from collections.abc import Callable
from functools import partial, reduce
from math import prod
from operator import mul
from typing import TYPE_CHECKING

import sympy
from flint import fmpq, fmpz
from sympy import Expr, pi

from derive.proof import budget
from derive.proof.algebra.rational import RationalFunction, to_rational
from derive.proof.algebra.sign_sets import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE
from derive.proof.functions import RECORDS
from derive.proof.functions.gamma import Ratio
from derive.proof.kernel.normal.powers import power
from derive.proof.kernel.normal.terms import offset, primitive
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm

MAX_SHIFT = 400
MAX_MULTIPLE = 12


def reciprocal_gamma(form: "NormalForm", x: RationalFunction) -> RationalFunction:
    """1/gamma(x), by the shift, multiplication and reflection formulas."""
    if (number := x.number()) is not None:
        return _at_number(form, number)
    if form.is_integer(x) and form.signs(x) <= NONPOSITIVE:
        return form.field.constant(0)
    if (m := multiple(form, "gamma", x)) > 1:
        scale = power(form, form(2 * pi), form.field.constant(fmpq(m - 1, 2)))
        scale *= power(form, form.field.constant(m), fmpq(1, 2) - x)
        return prod((reciprocal_gamma(form, (x + j) / m) for j in range(m)), start=scale)
    steps = steps_up(form, "gamma", x)
    top = x + steps
    if is_mirrored(form, "gamma", x) and form.avoids_poles(1 - top):
        value = form(held.sin(pi * top.expr()) / pi) / reciprocal_gamma(form, 1 - top)
    else:
        if form.is_integer(top) and not form.avoids_poles(top):
            form.ask(top, ">", "<=")
        value = form.field.generator(1 / held.gamma(top.expr()))
    return _rising(x, steps) * value


def _rising(x: RationalFunction, count: int) -> RationalFunction:
    if abs(count) > MAX_SHIFT:
        raise budget.TooLarge("Two arguments of a gamma function are too far apart.")
    if count < 0:
        return 1 / _rising(x + count, -count)
    return prod((x + j for j in range(count)), start=x.field.constant(1))


def steps_up(form: "NormalForm", function: object, x: RationalFunction) -> int:
    """The distance to the largest argument that exceeds this one by a moderate integer."""
    shift = int(offset(x).floor())
    seen = form.anchor((function, "shift", x - shift), frozenset({shift}), frozenset.union)
    return max(other for other in seen if other <= shift + MAX_SHIFT) - shift


def multiple(form: "NormalForm", function: object, x: RationalFunction) -> int:
    """The order m of the multiplication formula to apply: 2 for gamma(2n + 1) beside gamma(n)."""
    scale, direction = primitive(x - offset(x))
    unit = form.anchor((function, "scale", direction), abs(scale), fmpq.gcd)
    m = int((abs(scale) / unit).p)
    return m if m <= MAX_MULTIPLE and not form.readable else 1


def is_mirrored(form: "NormalForm", function: object, x: RationalFunction) -> bool:
    """Whether the reflection formula relates this argument to another, as 1 - x to x."""
    scale, direction = primitive(x - offset(x))
    family = (
        function,
        "mirror",
        direction * abs(scale),
        _fractional(offset(x) * (1 if scale > 0 else -1)),
    )
    return form.anchor(family, scale > 0, max) and scale < 0


def _fractional(number: fmpq) -> fmpq:
    return number - number.floor()


def _at_number(form: "NormalForm", x: fmpq) -> RationalFunction:
    constant, whole = form.field.constant, int(x.floor())
    if x.q == 1:
        if whole > 50_000:
            raise budget.TooLarge("A factorial is too large.")
        return constant(fmpq(1, fmpz.fac_ui(whole - 1)) if whole > 0 else 0)
    if whole:
        return _at_number(form, x - whole) / _rising(constant(x - whole), whole)
    if x == fmpq(1, 2):
        return form(1 / sympy.sqrt(pi))
    if x.q % 4 == 0 and x > fmpq(1, 2) and not form.readable:
        return _by_duplication(form, x, x - fmpq(1, 2))
    if x > fmpq(1, 4 if x.q % 4 == 0 else 2) and not form.readable:
        return form(held.sin(pi * to_rational(x)) / pi) / _at_number(form, 1 - x)
    if x.q % 4 == 2 and not form.readable:
        return _by_duplication(form, x, x + fmpq(1, 2))
    return form.field.generator(1 / held.gamma(to_rational(x)))


def _by_duplication(form: "NormalForm", x: fmpq, partner: fmpq) -> RationalFunction:
    double = 2 * min(x, partner)
    scale = form(2 ** to_rational(double - 1) / sympy.sqrt(pi))
    return scale * _at_number(form, double) / _at_number(form, partner)


def _gamma(form: "NormalForm", x: RationalFunction) -> RationalFunction:
    return 1 / reciprocal_gamma(form, x)


def _minus_one_to(form: "NormalForm", k: RationalFunction) -> RationalFunction:
    return power(form, form.field.constant(-1), k)


def _binomial(form: "NormalForm", top: Expr, bottom: Expr) -> RationalFunction | None:
    n, k = form.argument(top), form.argument(bottom)
    if (count := k.integer()) is not None and count <= MAX_SHIFT:
        return _rising(n - count + 1, max(count, 0)) * reciprocal_gamma(form, k + 1)
    whole = form.is_integer(k)
    if whole and form.signs(k) <= NEGATIVE:
        return form.field.constant(0)
    if whole and form.signs(k) <= NONNEGATIVE and form.signs(n) <= NEGATIVE:
        return (
            _minus_one_to(form, k)
            * _gamma(form, k - n)
            * reciprocal_gamma(form, -n)
            * reciprocal_gamma(form, k + 1)
        )
    if form.avoids_poles(n + 1):
        return (
            _gamma(form, n + 1) * reciprocal_gamma(form, k + 1) * reciprocal_gamma(form, n - k + 1)
        )
    form.ask(*((n + 1, ">", "<=") if 1 in form.signs(n + 1) else (k, ">=", "<")))
    return None


def _rising_factorial(form: "NormalForm", start: Expr, length: Expr) -> RationalFunction | None:
    a, k = form.argument(start), form.argument(length)
    if (count := k.integer()) is not None and abs(count) <= MAX_SHIFT:
        return _rising(a, count)
    falling = form.is_integer(k) and form.avoids_poles(1 - a)
    if form.avoids_poles(a + k) and not (
        falling and form.signs(a) <= NEGATIVE and a.number() is None
    ):
        return _gamma(form, a + k) * reciprocal_gamma(form, a)
    if falling:
        return _minus_one_to(form, k) * _gamma(form, 1 - a) * reciprocal_gamma(form, 1 - a - k)
    form.ask(a + k if form.signs(a) <= POSITIVE else a, ">", "<=")
    return None


def _ratio(ratio: Callable[..., Ratio], form: "NormalForm", *args: Expr) -> RationalFunction | None:
    """A function as the ratio of gammas in its record, if no two poles can cancel."""
    above, below = ([*map(form.argument, side)] for side in ratio(*args))
    if below and not all(map(form.avoids_poles, above)):
        return None
    factors = *(_gamma(form, x) for x in above), *(reciprocal_gamma(form, x) for x in below)
    return reduce(mul, factors)


HANDLERS: dict[str, Callable[..., RationalFunction | None]] = {
    **{r.name: partial(_ratio, r.gamma_ratio) for r in RECORDS if r.gamma_ratio},
    "binomial": _binomial,
    "RisingFactorial": _rising_factorial,
    "FallingFactorial": lambda form, a, k: _rising_factorial(form, a - k + 1, k),
}
