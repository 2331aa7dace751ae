import math
import random
import runpy
from dataclasses import replace

import mpmath
import pytest
import sympy

import derive
from numeric.export import Domain, Range, stable_form
from numeric.rewriting.expressions import to_expression
from numeric.rewriting.patterns import rewritten
from numeric.rewriting.rules import CENTRAL, COMPLEMENTS, DIFFERENCES, WHOLES, a, b, c

RULES = (*CENTRAL, *COMPLEMENTS, *DIFFERENCES, *WHOLES)


def gaps(rule):
    """How far the sides differ, at points where the condition holds and the left side is real."""
    symbols = [*map(to_expression, (a, b, c))]
    left = [to_expression(x) for x in (rule.first, rule.second, rule.requires)]
    sides, right = (
        sympy.lambdify(symbols, x, "mpmath", dummify=True)
        for x in (left, to_expression(rule.right))
    )
    chooser = random.Random(0)
    with mpmath.workdps(30):
        for _ in range(90):
            point = [mpmath.mpf(chooser.uniform(-3, 3)) for _ in "abc"]
            first, second, holds = sides(*point)
            if holds and not (mpmath.im(first) or mpmath.im(second)):
                yield abs(first - second - right(*point)) / (1 + abs(first))


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_rule_holds_inside_its_condition_and_matches_its_own_sides(rule):
    found = [*gaps(rule)]

    assert len(found) >= 5
    assert max(found) < 1e-24
    assert next(rewritten([rule], rule.first, rule.second))


def test_a_false_rule_would_be_seen():
    assert max(gaps(replace(DIFFERENCES[0], right=-DIFFERENCES[0].right))) > 0.01


def test_a_stable_form_keeps_its_digits():
    x = sympy.Symbol("x")
    domain = Domain({"x": Range(0, low_is_open=True)}).within(1e15, 1e-100)
    form = stable_form(1 / sympy.sqrt(x) - 1 / sympy.sqrt(x + 1), domain)

    assert sympy.lambdify(x, form, "math")(1e14) == pytest.approx(0.5e-21, rel=1e-12, abs=0)
    assert stable_form(2 * x, domain) is None


def test_a_weibull_tail_is_short_plain_code(tmp_path):
    derive.export("exp(-c^k/s^k)", path := tmp_path / "tail.py", "c, k, s positive")
    tail = runpy.run_path(str(path))["tail"]

    assert len(path.read_text().splitlines()) < 45
    assert tail(c=6000, k=2, s=3000) == pytest.approx(math.exp(-4), rel=1e-13)
    assert tail(c=3 + 3 * 2**-29, k=2**29, s=3) == pytest.approx(
        math.exp(-math.exp(1 - 2**-30)), rel=1e-12
    )
    assert tail(c=2, k=1e6, s=1) == 0


@pytest.mark.parametrize(
    ("formula", "assume", "points"),
    [
        ("(exp(x) - 1)/(exp(x) + 1)", "", [(1e-30,), (800,), (-800,)]),
        ("x*log(1 + 1/x) - 1", "x > 0", [(1e14,), (60,), (0.5,)]),
        ("p/(1 - s*(1 - p))", "0 < p < 1/2, 0 < s < 1", [(3e-16, 1 - 2**-53)]),
        ("p/(1 - s + p*s)", "0 < p < 1/2, 0 < s < 1", [(3e-16, 1 - 2**-53)]),
        ("-3*log(1 - 4*p/3)/4", "0 <= p < 3/4", [(1e-20,), (0.75 - 2**-53,)]),
        *(
            pytest.param(*case, marks=pytest.mark.sweep)
            for case in [
                ("(1 - exp(-x))/x - exp(-x)", "", [(1e-9,), (-709.7,)]),
                ("sinh(a*x)/sinh(a)", "a > 0, 0 <= x <= 1", [(1e6, 1 - 1e-5), (1e-9, 0.3)]),
                ("(1 + x)^n - 1 - n*x", "x > 0, n >= 2", [(5, 1e-20), (1e9, 1e-10), (3, 2)]),
                ("(a + b)/2 - sqrt(a*b)", "a > 0, b > 0", [(1, 1 + 1e-12)]),
                ("exp(-x^2)/erfc(x)", "", [(-5,), (15.9,), (16.1,), (1e6,)]),
                ("log(sinh(x)/x)", "", [(1e-40,), (-1e4,)]),
                ("-log(erfc(x)/2)", "", [(-5,), (15.9,), (16.1,), (1e6,)]),
            ]
        ),
    ],
)
def test_a_formula_that_cancels_or_overflows_is_short_plain_code(formula, assume, points, tmp_path):
    derive.export(formula, path := tmp_path / "f.py", assume)
    expr = sympy.sympify(formula)
    exact = sympy.lambdify(sorted(expr.free_symbols, key=str), expr, "mpmath")
    function = runpy.run_path(str(path))["f"]

    assert len(path.read_text().splitlines()) < 60
    with mpmath.workdps(100):
        for point in points:
            expected = float(exact(*map(mpmath.mpf, point)))
            assert function(*point) == pytest.approx(expected, rel=1e-11, abs=0)
