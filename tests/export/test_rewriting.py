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
from numeric.rewriting.rules import COMPLEMENTS, DIFFERENCES, WHOLES, a, b, c

RULES = (*COMPLEMENTS, *DIFFERENCES, *WHOLES)


def gaps(rule):
    """How far the sides differ, at points where the condition holds and the left side is real."""
    parts = [to_expression(x) for x in (rule.first, rule.second, rule.right, rule.requires)]
    sides = sympy.lambdify([*map(to_expression, (a, b, c))], parts, "mpmath", dummify=True)
    chooser = random.Random(0)
    with mpmath.workdps(30):
        for _ in range(60):
            first, second, right, holds = sides(
                *(mpmath.mpf(chooser.uniform(-3, 3)) for _ in "abc")
            )
            if holds and not (mpmath.im(first) or mpmath.im(second)):
                yield abs(first - second - right) / (1 + abs(first))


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
