"""The gamma function, its ratios and its logarithmic derivatives. Sources: DLMF 5.5, 5.11, 5.15."""

from collections.abc import Callable
from dataclasses import replace
from math import factorial
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S, exp, pi

from derive.proof.algebra.sign_sets import (
    ANYTHING,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    REAL,
    UNEQUAL,
    Possible,
)
from derive.proof.functions.record import (
    Facts,
    Function,
    Truncation,
    is_natural,
    never,
    on_integers,
    on_positives,
    where,
)
from numeric import held
from numeric.held import gamma, log, polygamma

MAX_ORDER = 20  # of a polygamma function that is expanded at infinity

Ratio = tuple[list[Expr], list[Expr]]


def quotient(above: list[Expr], below: list[Expr]) -> Expr:
    """The product of the gamma functions of some arguments, over that of others."""
    return Mul(*map(gamma, above)) / Mul(*map(gamma, below))


def _ratio_signs(facts: Facts, above: list[Expr], below: list[Expr]) -> Possible:
    if all(map(facts.is_positive, above)):
        if all(map(facts.is_positive, below)):
            return POSITIVE
        if all(facts.is_positive(x) or facts.is_integer(x) for x in below):
            return NONNEGATIVE
    return NONZERO if not below or all(map(facts.avoids_poles, above + below)) else REAL


def _of_gammas(name: str, arity: int, ratio: Callable[..., Ratio], **fields: Any) -> Function:
    """The record of a ratio of gamma functions, whose signs follow from that."""
    record = Function(
        name,
        (arity,),
        gamma_ratio=ratio,
        signs=lambda facts, *args: _ratio_signs(facts, *ratio(*args)),
        is_eventually_monotone=lambda facts, *args: on_positives(facts, *sum(ratio(*args), [])),
    )
    return replace(record, **fields)


def _rising_signs(facts: Facts, a: Expr, k: Expr) -> Possible:
    signs = _ratio_signs(facts, [a + k], [a])
    has_negative_factors = signs == REAL and is_natural(facts, k) and facts.is_positive(1 - a - k)
    return NONZERO if has_negative_factors else signs


def _catalan(n: Expr) -> Ratio:
    return [2 * n + 1], [n + 1, n + 2]


def _stirling(n: int, x: Expr) -> Truncation:
    tail = (sympy.bernoulli(2 * k) / (2 * k * (2 * k - 1) * x ** (2 * k - 1)) for k in range(1, n))
    return (x - S.Half) * log(x) - x + log(2 * pi) / 2 + Add(*tail), x ** (1 - 2 * n)


def _is_order(m: Expr) -> bool:
    return bool(m.is_Integer and m >= 0)


def _polygamma_at_infinity(facts: Facts, n: int, order: Expr, x: Expr) -> Truncation | None:
    if not (_is_order(order) and order <= MAX_ORDER):
        return None
    formula, error = _stirling(n, x)
    return formula.diff(x, order + 1), error / x ** (order + 1)


def _polygamma_signs(facts: Facts, order: Expr, x: Expr) -> Possible:
    if _is_order(order) and order > 0 and facts.is_positive(x):
        return frozenset({(-1) ** int(order + 1)})
    return REAL if is_natural(facts, order) else ANYTHING


def _harmonic(x: Expr, order: Expr = S.One) -> Expr | None:
    if not _is_order(m := order - 1):
        return None
    return (-1) ** m * (polygamma(m, x + 1) - polygamma(m, 1)) / factorial(m)


def _harmonic_signs(facts: Facts, x: Expr, order: Expr = S.One) -> Possible:
    if order == 1 and facts.is_nonnegative(x):
        return facts.signs(x)
    return REAL if facts.is_positive(x + 1) else ANYTHING


def _zeta_signs(facts: Facts, s: Expr, a: Expr = S.One) -> Possible:
    if not facts.is_positive(a):
        return ANYTHING
    return POSITIVE if facts.is_positive(s - 1) else REAL


_RATIOS = [
    _of_gammas(
        "gamma",
        1,
        lambda x: ([x], []),
        poles=lambda x: [x],
        complex_signs=lambda facts, x: UNEQUAL,
        is_integer=on_integers,
        recurrence=lambda x: gamma(x + 1) / x,
        derivative=lambda x: gamma(x) * polygamma(0, x),
        analytic=lambda x: [x],
        at_infinity=lambda facts, n, x: (exp(held.loggamma(x)), S.Zero),
    ),
    _of_gammas(
        "factorial",
        1,
        lambda n: ([n + 1], []),
        poles=lambda n: [n + 1],
        complex_signs=lambda facts, n: UNEQUAL,
        is_integer=on_integers,
    ),
    _of_gammas(
        "binomial",
        2,
        lambda n, k: ([n + 1], [k + 1, n - k + 1]),
        requires=lambda facts, n, k: facts.is_integer(k) or facts.avoids_poles(n + 1),
        is_eventually_monotone=never,
        is_integer=on_integers,
    ),
    _of_gammas("beta", 2, lambda a, b: ([a, b], [a + b]), poles=lambda a, b: [a, b]),
    _of_gammas(
        "RisingFactorial",
        2,
        lambda a, k: ([a + k], [a]),
        requires=lambda facts, a, k: is_natural(facts, k) or facts.avoids_poles(a + k),
        signs=_rising_signs,
    ),
    _of_gammas(
        "FallingFactorial",
        2,
        lambda a, k: ([a + 1], [a - k + 1]),
        requires=lambda facts, a, k: is_natural(facts, k) or facts.avoids_poles(a + 1),
    ),
    _of_gammas(
        "catalan",
        1,
        _catalan,
        poles=lambda n: [2 * n + 1],
        definition=lambda facts, n: quotient(*_catalan(n)) if facts.is_nonnegative(n) else None,
    ),
]

_LOGARITHMIC = [
    Function(
        "loggamma",
        poles=lambda x: [x],
        signs=lambda facts, x: REAL if facts.is_positive(x) else ANYTHING,
        definition=where(on_positives, lambda x: log(gamma(x))),
        is_readable=True,
        recurrence=lambda x: held.loggamma(x + 1) - log(x),
        derivative=lambda x: polygamma(0, x),
        analytic=lambda x: [x],
        is_eventually_monotone=on_positives,
        at_infinity=lambda facts, n, x: _stirling(n, x),
    ),
    Function(
        "polygamma",
        (2,),
        poles=lambda order, x: [x],
        requires=is_natural,
        signs=_polygamma_signs,
        recurrence=lambda m, x: polygamma(m, x + 1) + held.factorial(m) / (-x) ** (m + 1),
        derivative=lambda order, x: polygamma(order + 1, x),
        analytic=lambda order, x: [x] if _is_order(order) else None,
        is_eventually_monotone=lambda facts, order, x: facts.is_positive(x),
        at_infinity=_polygamma_at_infinity,
    ),
    Function(
        "digamma",
        poles=lambda x: [x],
        definition=lambda facts, x: polygamma(0, x),
        is_readable=True,
        formula=lambda x: polygamma(0, x),
    ),
    Function(
        "trigamma",
        poles=lambda x: [x],
        definition=lambda facts, x: polygamma(1, x),
        is_readable=True,
        formula=lambda x: polygamma(1, x),
    ),
    Function(
        "harmonic",
        (1, 2),
        poles=lambda x, *order: [x + 1],
        signs=_harmonic_signs,
        formula=_harmonic,
        is_eventually_monotone=lambda facts, *args: all(map(facts.is_nonnegative, args)),
    ),
    Function(
        "zeta",
        (1, 2),
        singular=lambda s, *a: [s - 1],
        poles=lambda s, *a: list(a),
        signs=_zeta_signs,
    ),
]

RECORDS = _RATIOS + _LOGARITHMIC
