"""Series, integrals, limits and derivatives against their closed forms."""

import math

import pytest
import sympy
from sympy import (
    Abs,
    Derivative,
    E,
    I,
    Integral,
    Limit,
    Min,
    Piecewise,
    Product,
    Rational,
    Subs,
    Sum,
    binomial,
    cos,
    erf,
    exp,
    factorial,
    harmonic,
    log,
    oo,
    pi,
    sin,
    sqrt,
    tan,
    zeta,
)

from numeric.exact import Evaluator, evaluate
from numeric.held import floor

x, y, k = sympy.symbols("x y k")

CLOSED_FORMS = [
    (Sum(k**3 * 2**k / factorial(k), (k, 0, oo)), 22 * exp(2)),
    (Sum(binomial(k, 16) * sympy.ff(16, k), (k, 0, oo)), factorial(16)),
    (Sum(binomial(k, 100) / 2**k, (k, 0, oo)), 2),
    (Sum(k ** Rational(-3, 2), (k, 1, oo)), zeta(Rational(3, 2))),
    (Sum(harmonic(k) / k**2, (k, 1, oo)), 2 * zeta(3)),
    (Sum(Rational(999_999, 10**6) ** k, (k, 0, oo)), 10**6),
    (Sum((-1) ** k / (2 * k + 1), (k, 0, oo)), pi / 4),
    (Sum(sin(k) / k, (k, 1, oo)), (pi - 1) / 2),
    (Sum(1 / (1 + k**2), (k, -oo, oo)), pi / sympy.tanh(pi)),
    (Product(1 - 1 / k**2, (k, 2, oo)), Rational(1, 2)),
    (Integral(sqrt(x), (x, 1, 4)), Rational(14, 3)),
    (Integral(1 / (2 + cos(x)), (x, 2 * pi, 0)), -2 * pi / sqrt(3)),
    (Integral(1 / sqrt(2 - x**2), (x, -sqrt(2), sqrt(2))), pi),
    (Integral(x ** Rational(-9, 10) * (1 - x) ** Rational(-1, 10), (x, 0, 1)), pi / sin(pi / 10)),
    (Integral(sqrt(tan(x)), (x, 0, pi / 2)), pi / sqrt(2)),
    (Integral(Abs(sin(x)), (x, 0, 10)), 7 + cos(10)),
    (Integral(floor(x), (x, 0, 5)), 10),
    (
        Integral(Piecewise((1, Abs(x - 5) < Rational(1, 1000)), (0, True)), (x, -oo, oo)),
        Rational(1, 500),
    ),
    (Integral(exp(-(x**2)) + 1000 * exp(-(10**6) * (x - 500) ** 2), (x, -oo, oo)), 2 * sqrt(pi)),
    (Integral(1 - erf(x), (x, 0, oo)), 1 / sqrt(pi)),
    (Integral(exp(-x) + 1 / sympy.Integer(10**40), (x, 0, 10**40)), 2),
    (Integral(exp(I * x - x**2 / 2), (x, -oo, oo)), sqrt(2 * pi / E)),
    (Integral(sin(x) / x, (x, 0, oo)), pi / 2),
    (Integral(x * y, (x, 0, y), (y, 0, 1)), Rational(1, 8)),
    (Integral(Min(x, 1) * exp(-x), (x, 0, oo)), 1 - 1 / E),
    (Limit((1 + 2 / x) ** x, x, oo), exp(2)),
    (Limit((3**x - 1) / x, x, 0, "+-"), log(3)),
    (Limit(Sum(k**2, (k, 1, x)) / x**3, x, oo), Rational(1, 3)),
    (Subs(Derivative(exp(exp(x) - 1), (x, 4)), x, 0), 15),
    (Subs(Derivative(Abs(x) ** 3, x), x, -2), -12),
    (Subs(Derivative(Integral(exp(-x * y), (y, 0, oo)), x), x, 2), Rational(-1, 4)),
]


@pytest.mark.parametrize(("expr", "closed"), CLOSED_FORMS, ids=str)
def test_the_ball_holds_the_closed_form(expr, closed):
    value = evaluate(expr, digits=12)

    assert complex(value) == pytest.approx(complex(sympy.N(closed, 20)), rel=1e-12)
    assert value.ball.overlaps(evaluate(closed, digits=60).ball)


def test_only_bounded_errors_are_called_rigorous():
    assert evaluate(Integral(exp(-(x**2)) * sqrt(x), (x, 1, 2))).rigorous
    assert not evaluate(Integral(exp(-(x**2)) * sqrt(x), (x, 0, 2))).rigorous
    assert not evaluate(Sum(1 / k**2, (k, 1, oo))).rigorous


@pytest.mark.parametrize(
    ("expr", "sign"),
    [
        (Sum(1 / k, (k, 1, oo)), 1),
        (Sum(-(2**k), (k, 1, oo)), -1),
        (Sum((-1) ** k, (k, 0, oo)), None),
        (Integral(1 / x**2, (x, -1, 1)), 1),
        (Integral(x / (1 + x**2), (x, -oo, oo)), None),
        (Integral(sin(x), (x, 0, oo)), None),
        (Integral(I * exp(x**2), (x, 0, oo)), None),
        (Limit(sin(1 / x), x, 0), None),
        (Limit(Abs(x) / x, x, 0, "+-"), None),
    ],
    ids=str,
)
def test_divergence_is_found_with_its_direction(expr, sign):
    value = evaluate(expr)

    assert (value.status, value.sign) == ("diverges", sign)


@pytest.mark.parametrize(
    "expr",
    [
        Sum(log(k) / k ** Rational(10001, 10000), (k, 1, oo)),
        Integral(-log(x) * x ** Rational(-99999, 100000), (x, 0, 1)),
        Limit(log(x) ** 30 / x ** Rational(1, 100), x, oo),
        Limit(x / (x + 10**200), x, oo),
        Subs(Derivative(Abs(x), x), x, 0),
    ],
    ids=str,
)
def test_what_only_looks_divergent_or_settled_is_left_unknown(expr):
    assert Evaluator(expr).enclose(bits=64).status == "unknown"


def test_an_infinite_limit_is_infinite():
    assert Evaluator(Limit(log(x), x, 0)).double() == -math.inf
