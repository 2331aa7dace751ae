"""Exponential, trigonometric and hyperbolic functions, and their inverses on principal branches."""

from collections.abc import Callable

import sympy
from sympy import Expr, I, S, exp, pi, sqrt

from derive.proof.algebra.sign_sets import (
    ANYTHING,
    NONNEGATIVE,
    POSITIVE,
    REAL,
    UNEQUAL,
    Possible,
    Signed,
)
from derive.proof.functions.record import (
    Facts,
    Function,
    always,
    between,
    even,
    odd,
    on_reals,
    positive,
    real,
    sign_of_argument,
    touching,
    where,
)
from numeric import held
from numeric.held import Piecewise, acos, asin, atan, cos, cosh, log, sin, sinh


def _cis(x: Expr) -> Expr:
    return exp(I * x, evaluate=False)


def _log_signs(facts: Facts, x: Expr) -> Possible:
    if facts.is_nonnegative(x):
        return facts.signs(x - 1)
    return ANYTHING if 0 in facts.signs(x - 1) else UNEQUAL


def _sine_signs(facts: Facts, angle: Expr) -> Possible:
    """The sine has one sign if the angle stays within a half turn near zero."""
    for turn in (0, -1, 1):
        ends = facts.signs(angle - turn * pi) | facts.signs((turn + 1) * pi - angle)
        if ends <= NONNEGATIVE:
            return frozenset(sign * (-1) ** abs(turn) for sign in ends | POSITIVE)
    return REAL


def _on_unit_interval(like: Callable[[Expr], Expr]) -> Callable[[Facts, Expr], Possible]:
    """The signs of a function that is real for -1 <= x <= 1, with the sign of `like(x)`."""
    return lambda facts, x: facts.signs(like(x)) if facts.is_nonnegative(1 - x**2) else ANYTHING


def _atan_bounds(facts: Facts, value: Expr, x: Expr) -> list[Signed]:
    quarters = (Signed(value - s * pi / 4, facts.signs(x - s)) for s in (1, -1))
    return [*between(-pi / 2, value, pi / 2, strictly=True), *quarters]


def _atan2(y: Expr, x: Expr) -> Expr:
    angle = atan(y / x) if x != 0 else S.Zero
    left = Piecewise((angle + pi, y >= 0), (angle - pi, True))
    return Piecewise((angle, x > 0), (left, x < 0), (pi / 2 * held.sign(y), True))


def _sinh(x: Expr) -> Expr:
    return (exp(x) - exp(-x)) / 2


def _cosh(x: Expr) -> Expr:
    return (exp(x) + exp(-x)) / 2


def _tanh(x: Expr) -> Expr:
    return (exp(2 * x) - 1) / (exp(2 * x) + 1)


def _asinh(x: Expr) -> Expr:
    return log(x + sqrt(x**2 + 1))


def _acosh(x: Expr) -> Expr:
    return log(x + sqrt(x + 1) * sqrt(x - 1))


def _atanh(x: Expr) -> Expr:
    return (log(1 + x) - log(1 - x)) / 2


_EXPONENTIAL = [
    Function("Exp1", (0,)),
    Function(
        "exp",
        signs=positive,
        complex_signs=lambda facts, x: UNEQUAL,
        bounds=lambda facts, y, x: [Signed(y - 1, facts.signs(x)), touching(facts, y - 1 - x, x)],
        derivative=exp,
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function(
        "log",
        singular=lambda x: [x],
        signs=_log_signs,
        bounds=lambda facts, y, x: [touching(facts, x - 1 - y, x - 1)],
        vanishes_with=lambda x: x - 1,
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function("log", (2,), divisors=lambda x, base: [log(base)], singular=lambda x, base: [x, base]),
]

_TRIGONOMETRIC = [
    Function(
        "sin",
        signs=_sine_signs,
        bounds=lambda facts, y, x: between(-1, y, 1, strictly=facts.is_nonzero(cos(x))),
        vanishes_with=lambda x: x,
        definition=lambda facts, x: (_cis(x) - _cis(-x)) / (2 * I),
        reflection=odd,
        derivative=cos,
        is_entire=True,
    ),
    Function(
        "cos",
        signs=lambda facts, x: _sine_signs(facts, x + pi / 2),
        bounds=lambda facts, y, x: between(-1, y, 1, strictly=facts.is_nonzero(sin(x))),
        definition=lambda facts, x: (_cis(x) + _cis(-x)) / 2,
        reflection=even,
        derivative=lambda x: -sin(x),
        is_entire=True,
    ),
    Function(
        "tan",
        divisors=lambda x: [cos(x)],
        signs=lambda facts, x: facts.signs(x) if facts.is_positive(pi**2 - 4 * x**2) else REAL,
        vanishes_with=lambda x: x,
        definition=lambda facts, x: I * (1 - _cis(2 * x)) / (1 + _cis(2 * x)),
        reflection=odd,
        formula=lambda x: sin(x) / cos(x),
        is_continuous=True,
    ),
    Function(
        "cot",
        divisors=lambda x: [sin(x)],
        signs=real,
        definition=lambda facts, x: I * (_cis(2 * x) + 1) / (_cis(2 * x) - 1),
        formula=lambda x: cos(x) / sin(x),
    ),
    Function(
        "sec",
        divisors=lambda x: [cos(x)],
        signs=real,
        definition=lambda facts, x: 2 / (_cis(x) + _cis(-x)),
        formula=lambda x: 1 / cos(x),
    ),
    Function(
        "csc",
        divisors=lambda x: [sin(x)],
        signs=real,
        definition=lambda facts, x: 2 * I / (_cis(x) - _cis(-x)),
        formula=lambda x: 1 / sin(x),
    ),
    Function(
        "sinc",
        signs=real,
        definition=lambda facts, x: Piecewise((1, sympy.Eq(x, 0)), (sin(x) / x, True)),
        formula=lambda x: sin(x) / x,
    ),
]

_HYPERBOLIC = [
    Function(
        "sinh",
        signs=sign_of_argument,
        vanishes_with=lambda x: x,
        definition=where(always, _sinh),
        reflection=odd,
        formula=_sinh,
        derivative=cosh,
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function(
        "cosh",
        signs=positive,
        bounds=lambda facts, y, x: [touching(facts, y - 1, x)],
        definition=where(always, _cosh),
        reflection=even,
        formula=_cosh,
        derivative=sinh,
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function(
        "tanh",
        divisors=lambda x: [cosh(x)],
        signs=sign_of_argument,
        bounds=lambda facts, y, x: between(-1, y, 1, strictly=True),
        vanishes_with=lambda x: x,
        definition=where(always, _tanh),
        reflection=odd,
        formula=_tanh,
        derivative=lambda x: 1 - held.tanh(x) ** 2,
        analytic=lambda x: [],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "coth",
        divisors=lambda x: [x, sinh(x)],
        signs=real,
        definition=lambda facts, x: 1 / _tanh(x),
        formula=lambda x: cosh(x) / sinh(x),
        is_eventually_monotone=always,
    ),
    Function(
        "sech",
        divisors=lambda x: [cosh(x)],
        signs=positive,
        definition=lambda facts, x: 2 / (exp(x) + exp(-x)),
        formula=lambda x: 1 / cosh(x),
        is_eventually_monotone=always,
    ),
    Function(
        "csch",
        divisors=lambda x: [x, sinh(x)],
        signs=real,
        definition=lambda facts, x: 2 / (exp(x) - exp(-x)),
        formula=lambda x: 1 / sinh(x),
        is_eventually_monotone=always,
    ),
]

_INVERSE = [
    Function(
        "asin",
        signs=_on_unit_interval(lambda x: x),
        bounds=lambda facts, y, x: between(-pi / 2, y, pi / 2, strictly=False),
        vanishes_with=lambda x: x,
        reflection=odd,
        limit_form=lambda x: 2 * atan(x / (1 + sqrt(1 - x**2))),
        derivative=lambda x: 1 / sqrt(1 - x**2),
        analytic=lambda x: [1 - x, 1 + x],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "acos",
        signs=_on_unit_interval(lambda x: 1 - x),
        bounds=lambda facts, y, x: between(0, y, pi, strictly=False),
        definition=lambda facts, x: pi / 2 - asin(x),
        limit_form=lambda x: pi / 2 - asin(x),
        derivative=lambda x: -1 / sqrt(1 - x**2),
        analytic=lambda x: [1 - x, 1 + x],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "atan",
        singular=lambda x: [1 + x**2],
        signs=sign_of_argument,
        bounds=_atan_bounds,
        vanishes_with=lambda x: x,
        reflection=odd,
        derivative=lambda x: 1 / (1 + x**2),
        analytic=lambda x: [],
        is_continuous=True,
        is_eventually_monotone=always,
        at_infinity=lambda facts, n, x: (pi / 2 - atan(1 / x), S.Zero),
    ),
    Function(
        "acot",
        singular=lambda x: [1 + x**2],
        signs=real,
        definition=where(
            on_reals, lambda x: Piecewise((pi / 2, sympy.Eq(x, 0)), (atan(1 / x), True))
        ),
        derivative=lambda x: -1 / (1 + x**2),
        analytic=lambda x: [x**2],
        is_eventually_monotone=always,
    ),
    Function(
        "asec",
        singular=lambda x: [x],
        definition=lambda facts, x: acos(1 / x),
        formula=lambda x: acos(1 / x),
    ),
    Function(
        "acsc",
        singular=lambda x: [x],
        definition=lambda facts, x: asin(1 / x),
        formula=lambda x: asin(1 / x),
    ),
    Function(
        "atan2",
        (2,),
        singular=lambda y, x: [x**2 + y**2],
        requires=on_reals,
        signs=real,
        definition=where(on_reals, _atan2),
    ),
    Function(
        "asinh",
        signs=sign_of_argument,
        vanishes_with=lambda x: x,
        definition=where(on_reals, _asinh),
        limit_form=_asinh,
        derivative=lambda x: 1 / sqrt(x**2 + 1),
        analytic=lambda x: [],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "acosh",
        signs=lambda facts, x: facts.signs(x - 1) if facts.is_nonnegative(x - 1) else ANYTHING,
        definition=where(on_reals, _acosh),
        limit_form=_acosh,
        derivative=lambda x: 1 / (sqrt(x - 1) * sqrt(x + 1)),
        analytic=lambda x: [x - 1],
        is_eventually_monotone=always,
    ),
    Function(
        "atanh",
        singular=lambda x: [1 - x**2],
        signs=_on_unit_interval(lambda x: x),
        definition=where(on_reals, _atanh),
        limit_form=_atanh,
        derivative=lambda x: 1 / (1 - x**2),
        analytic=lambda x: [1 - x, 1 + x],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "acoth",
        singular=lambda x: [1 - x**2],
        definition=lambda facts, x: held.atanh(1 / x) if facts.is_positive(x**2 - 1) else None,
        derivative=lambda x: 1 / (1 - x**2),
        analytic=lambda x: [x**2 - 1],
    ),
]

RECORDS = _EXPONENTIAL + _TRIGONOMETRIC + _HYPERBOLIC + _INVERSE
