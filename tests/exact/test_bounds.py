"""Proved bounds hold the known values, and claim no divergence that there is not."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Integral, Limit, Rational, Sum, exp, log, oo, sin, sqrt

from numeric.exact import Evaluator, evaluate
from numeric.exact.arithmetic import ONE, ball, fmpq
from numeric.exact.body import Body
from numeric.exact.bounds.envelopes import LINEAR, Envelope
from numeric.exact.bounds.expansion import BodyEnvelopes
from numeric.exact.closures import _translate
from numeric.exact.failures import NoValue
from numeric.exact.frame import Frame
from numeric.exact.scope import VariableScope
from tests.exact.test_limiting import CLOSED_FORMS

x, k = sympy.symbols("x k")
SPARSE = sympy.KroneckerDelta(sympy.Mod(k, 97), 0) / 2 ** (k / 97)


def bound(expr, bits=64):
    return Evaluator(expr).bound(bits=bits, work=10**6)


@pytest.mark.parametrize(("expr", "closed"), CLOSED_FORMS, ids=str)
def test_a_bound_never_misses_the_closed_form(expr, closed):
    value = bound(expr)

    assert value.rigorous
    assert value.status == "unknown" or value.ball.overlaps(evaluate(closed, digits=40).ball)


@pytest.mark.parametrize(
    ("expr", "closed"),
    [
        (Sum(1 / k**2, (k, 1, oo)), sympy.pi**2 / 6),
        (Sum((-1) ** k / k, (k, 1, oo)), -log(2)),
        (Sum(k * 3**k / sympy.factorial(k), (k, 0, oo)), 3 * exp(3)),
        (Sum(sympy.binomial(k + 2, k) / 3**k, (k, 0, oo)), Rational(27, 8)),
        (Sum(SPARSE, (k, 1, oo)), 1),
        (Integral(exp(-x) / sqrt(x), (x, 0, oo)), sqrt(sympy.pi)),
        (Integral(abs(x - 1) * exp(-(x**2) / 2 + x), (x, -oo, oo)), 2 * sqrt(sympy.E)),
        (Integral(log(x) ** 2 / (1 + x**2), (x, 0, oo)), sympy.pi**3 / 8),
        (Integral(exp(-x - exp(-x)), (x, -oo, oo)), 1),
        (Integral(exp(-(log(x) ** 2) / 2), (x, 0, oo)), sqrt(2 * sympy.pi * sympy.E)),
        (Integral(exp(sympy.I * x - x**2 / 2), (x, -oo, oo)), sqrt(2 * sympy.pi / sympy.E)),
        (Integral(x * exp((2 * sympy.I - 1) * x), (x, 0, oo)), (1 - 2 * sympy.I) ** -2),
        (Limit((x - sin(x)) / x**3, x, 0), Rational(1, 6)),
        (Limit((1 + 2 / x) ** x, x, oo), exp(2)),
        (Limit(x / (x + 10**200), x, oo), 1),
        (Limit(sympy.harmonic(x) - log(x), x, oo), sympy.EulerGamma),
    ],
    ids=str,
)
def test_bounds_are_narrow_enough_to_refute_with(expr, closed):
    value = bound(expr, 96)

    assert value.ball.overlaps(evaluate(closed, digits=40).ball)
    assert value.ball.rad() < 1e-5


@pytest.mark.parametrize(
    ("expr", "sign"),
    [
        (Sum(1 / k, (k, 1, oo)), 1),
        (Sum(1 / (k * log(k)), (k, 2, oo)), 1),
        (Sum(-k * 2**k, (k, 1, oo)), -1),
        (Sum((-1) ** k, (k, 0, oo)), None),
        (Integral(1 / x**2, (x, -1, 1)), 1),
        (Integral(x / (1 + x**2), (x, -oo, oo)), None),
        (Limit(abs(x) / x, x, 0, "+-"), None),
    ],
    ids=str,
)
def test_divergence_is_proved(expr, sign):
    value = bound(expr)

    assert (value.status, value.sign, value.rigorous) == ("diverges", sign, True)


@pytest.mark.parametrize(
    "expr",
    [
        Sum((-1) ** sympy.floor(sqrt(k)) / k, (k, 1, oo)),
        Sum(log(k) / k ** Rational(10001, 10000), (k, 1, oo)),
        Sum(sin(k) / sqrt(k), (k, 1, oo)),
        Integral(exp(-x / 10**300), (x, 0, oo)),
    ],
    ids=str,
)
def test_slow_convergence_is_not_called_divergence(expr):
    assert bound(expr).status in ("number", "unknown")


def _formulas(parts):
    unary = [exp, log, sin, sympy.cos, sqrt, sympy.atan, sympy.erfc, sympy.gamma, sympy.tanh]
    unary += [sympy.Abs, sympy.floor, sympy.harmonic]
    binary = [sympy.Add, sympy.Mul, sympy.Pow, sympy.Max]
    return st.one_of(
        st.builds(lambda f, u: f(u, evaluate=False), st.sampled_from(unary), parts),
        st.builds(lambda f, u, v: f(u, v, evaluate=False), st.sampled_from(binary), parts, parts),
    )


LEAVES = st.sampled_from([x, -x, 1 / x, x - 20, -3 / x, x**2 / 7, Rational(-1), Rational(2, 3)])


@settings(max_examples=250, derandomize=True, deadline=None)
@given(st.recursive(LEAVES, _formulas, max_leaves=5), st.sampled_from([4, 16, 64]))
def test_an_envelope_holds_its_function_on_the_whole_half_line(expr, start):
    frame, body = Frame(10**6), Body(expr, x, VariableScope(_translate, []))
    with frame.precision(200):
        try:
            f = BodyEnvelopes(frame, body, Envelope(start, {LINEAR: ONE}))(expr)
            points = [start + fmpq(n, 3) for n in (0, 1, 5, 40, 3000)]
            values = [(ball(t), ball(body(frame, t))) for t in points]
        except NoValue:
            return
        for t, value in values:
            exponent, terms = (
                sum((c * t**p * t.log() ** q for (p, q), c in part.items()), 0 * t)
                for part in (f.exponent, f.terms)
            )
            assert value.overlaps(exponent.exp() * terms)
