"""One test for every table of rules, against the reference evaluator."""

import random

import pytest
import sympy

from derive.proof import Assumptions, budget
from derive.proof.kernel.calculus import rules as calculus
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import rules as sums
from numeric.exact import Evaluator

RULES = [*sums.RULES, *calculus.RULES]
REALS = [sympy.Rational(v) for v in "1/8 1/3 1/2 2/3 5/4 3/2 2 5/2 3 -1/2 -1/3".split()]
WHOLE = [sympy.Integer(v) for v in (1, 2, 3, 4, 0, -1)]


def symbols_of(rule):
    return sorted(
        rule.left.free_symbols | rule.right.free_symbols | rule.requires.free_symbols, key=str
    )


def allowed_points(rule):
    rng, symbols = random.Random(0), symbols_of(rule)
    condition = Evaluator(rule.requires, symbols)
    for _ in range(400):
        point = [rng.choice(WHOLE if s in rule.integers else REALS) for s in symbols]
        point = [v + sympy.I / 4 if s in rule.complexes else v for s, v in zip(symbols, point)]
        if condition.holds(*point):
            yield point


def compare(rule, point):
    """True if the sides agree, False if they do not, None if the evaluator cannot tell."""
    values = [
        Evaluator(side, symbols_of(rule)).value(*point, digits=10, work=200_000)
        for side in (rule.left, rule.right)
    ]
    if any(value.status == "unknown" for value in values):
        return None
    if any(value.status != "number" for value in values):
        return False
    left, right = map(complex, values)
    return abs(left - right) <= 1e-8 * (1 + abs(right))


def first_answers(rule, count):
    answers = (compare(rule, point) for point, _ in zip(allowed_points(rule), range(6)))
    return [answer for _, answer in zip(range(count), (a for a in answers if a is not None))]


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_rule_holds_where_its_condition_does(rule):
    assert set(first_answers(rule, 2)) == {True}


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.fails_at], ids=str)
def test_rule_fails_at_the_point_that_its_condition_excludes(rule):
    point = [sympy.S(rule.fails_at.get(symbol, 1)) for symbol in symbols_of(rule)]
    whole = all(x.is_Integer for s, x in zip(symbols_of(rule), point) if s in rule.integers)

    assert not (whole and Evaluator(rule.requires, symbols_of(rule)).holds(*point))
    assert not compare(rule, point)


k, r, p = sympy.symbols("k r p")
GEOMETRIC = Rule("geometric series", sympy.Sum(r**k, (k, 0, sympy.oo)), 1 / (1 - r), abs(r) < 1)


def test_a_wrong_rule_is_caught():
    wrong = Rule("slip", GEOMETRIC.left, r / (1 - r), GEOMETRIC.requires)

    assert first_answers(wrong, 2) == [False, False]


def test_a_rule_applies_when_the_facts_give_its_condition():
    assert GEOMETRIC.apply({r: 1 - p}, Assumptions("0 < p < 1")).value == 1 / p


def test_a_rule_says_which_condition_is_missing():
    with budget.collecting_notes() as notes:
        assert GEOMETRIC.apply({r: 1 - p}, Assumptions("p > 0")) is None

    assert "< 1" in notes[0] and "geometric series" in notes[0]


def test_a_rule_does_not_capture_a_symbol_named_like_its_index():
    step = GEOMETRIC.apply({r: k}, Assumptions("0 < k < 1")).steps[0]

    assert step.left.free_symbols == {k}
