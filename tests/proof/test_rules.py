"""One test for every table of rules, against the reference evaluator."""

import cmath
import random
from itertools import islice

import pytest
import sympy

from derive.proof import Assumptions, budget
from derive.proof.kernel.calculus import rules as calculus
from derive.proof.kernel.calculus.special_rules import SPECIAL
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import rules as sums
from numeric.exact import Evaluator

RULES = [*sums.RULES, *calculus.RULES, *SPECIAL]
REALS = [sympy.Rational(v) for v in "1/8 1/3 1/2 2/3 5/4 3/2 2 5/2 3 -1/2 -1/3".split()]
EDGES = [sympy.Rational(v) for v in "0 1 -1 -2 1/4 -1/4 -3/2 9/10 -9/10 6".split()]
WHOLE = [sympy.Integer(v) for v in (1, 2, 3, 4, 0, -1)]


def symbols_of(rule):
    return sorted(
        rule.left.free_symbols | rule.right.free_symbols | rule.requires.free_symbols, key=str
    )


def allowed_points(rule, reals):
    rng, symbols, seen = random.Random(0), symbols_of(rule), set()
    condition = Evaluator(rule.requires, symbols)
    for _ in range(600):
        point = [rng.choice(WHOLE if s in rule.integers else reals) for s in symbols]
        lift = rng.choice((0, sympy.I / 4, -sympy.I / 4))
        point = tuple(v + lift if s in rule.complexes else v for s, v in zip(symbols, point))
        if point not in seen and condition.holds(*point):
            seen.add(point)
            yield point


def value_at(side, symbols, point):
    """A complex number, nan if there is surely no finite value, or None if that is not known."""
    value = Evaluator(side, symbols).value(*point, digits=10, work=110_000)
    if value.status != "unknown":
        return complex(value) if value.status == "number" else cmath.nan
    if (name := type(side).__name__) in ("legendre", "laguerre"):  # of a negative degree
        return complex(getattr(sympy, name)(*side.args).subs(dict(zip(symbols, point))))
    return None


def compare(rule, point):
    """True if the sides agree, False if they differ or one has no value, None if unknown."""
    left, right = (value_at(side, symbols_of(rule), point) for side in (rule.left, rule.right))
    if any(value is not None and cmath.isnan(value) for value in (left, right)):
        return False
    if left is None or right is None:
        return None
    return abs(left - right) <= 1e-8 * (1 + abs(right))


def answers(rule, count, reals=REALS):
    """The comparison at `count` allowed points, not counting those that cannot be computed."""
    tried = ((x, compare(rule, x)) for x in islice(allowed_points(rule, reals), count + 4))
    return dict(islice(((x, agrees) for x, agrees in tried if agrees is not None), count))


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_rule_holds_where_its_condition_does(rule):
    assert set(answers(rule, 2).values()) == {True}


@pytest.mark.sweep
@pytest.mark.parametrize("rule", RULES, ids=str)
def test_rule_holds_at_many_points_and_at_the_edges_of_its_condition(rule):
    found = answers(rule, 8, REALS + EDGES)

    assert found
    assert not [point for point, agrees in found.items() if not agrees], symbols_of(rule)


@pytest.mark.parametrize("rule", [r for r in RULES if r.requires is not sympy.true], ids=str)
def test_rule_fails_at_the_point_that_its_condition_excludes(rule):
    assert rule.fails_at
    point = [sympy.S(rule.fails_at.get(symbol, 1)) for symbol in symbols_of(rule)]
    whole = all(x.is_Integer for s, x in zip(symbols_of(rule), point) if s in rule.integers)

    assert not (whole and Evaluator(rule.requires, symbols_of(rule)).holds(*point))
    assert compare(rule, point) is False


k, r, p = sympy.symbols("k r p")
GEOMETRIC = Rule("geometric series", sympy.Sum(r**k, (k, 0, sympy.oo)), 1 / (1 - r), abs(r) < 1)


def test_a_wrong_rule_is_caught():
    wrong = Rule("slip", GEOMETRIC.left, r / (1 - r), GEOMETRIC.requires)

    assert list(answers(wrong, 2).values()) == [False, False]


def test_a_condition_that_is_too_weak_is_caught():
    weak = Rule("slip", GEOMETRIC.left, GEOMETRIC.right, r < 1)

    assert False in answers(weak, 12, REALS + EDGES).values()


def test_a_rule_applies_when_the_facts_give_its_condition():
    assert GEOMETRIC.apply({r: 1 - p}, Assumptions("0 < p < 1")).value == 1 / p


def test_a_rule_says_which_condition_is_missing():
    with budget.collecting_notes() as notes:
        assert GEOMETRIC.apply({r: 1 - p}, Assumptions("p > 0")) is None

    assert "< 1" in notes[0] and "geometric series" in notes[0]


def test_a_rule_does_not_capture_a_symbol_named_like_its_index():
    step = GEOMETRIC.apply({r: k}, Assumptions("0 < k < 1")).steps[0]

    assert step.left.free_symbols == {k}
