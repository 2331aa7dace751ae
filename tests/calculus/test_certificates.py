"""The kernel alone, with no counterexample search or second opinion, against a lying search."""

from dataclasses import replace

import pytest
import sympy as sp
from sympy import Rational, S, exp, oo, pi, sqrt

from derive.proof import Assumptions
from derive.proof.kernel import prover
from derive.proof.kernel.calculus import certificates as moves
from derive.proof.kernel.calculus import convergence, piecewise, rules
from derive.proof.kernel.calculus.certificates import Certificate, Move
from derive.proof.kernel.calculus.checker import check, reduction
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.integrals import find_certificate
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange
from derive.proof.kernel.suggestions import INTEGRALS
from derive.proof.search.integrals import (
    antiderivatives,
    fractions,
    frullani,
    matching,
    strategy,
    substitutions,
    symmetry,
    tactics,
)
from derive.proof.steps import Evaluation
from numeric.held import Abs, Integral, Piecewise, Sum, cos, floor, log, sin

x, y, u, a, k = sp.symbols("x y u a k")
GAMMA = rules.COMMON[0]


def goal_of(f, lo, hi):
    return Goal(S(f), IntegrationRange(x, S(lo), S(hi), Assumptions()))


def gamma_at(shape, rate, *moments):
    return moves.ByRule(GAMMA, ((rules.a, S(shape)), (rules.z, S(rate))), moments)


def root(sign):
    return moves.Substitute(u, x**2, ((x, sign * sqrt(u)),))


def is_value(found, expected):
    facts = Assumptions()
    return prover.is_zero(found - expected, facts) and prover.is_defined(found, facts)


# An integrand and range, a move that holds, and the value from a table of integrals.
HONEST = [
    (x**2 * exp(-x), 0, oo, gamma_at(3, 1), 2),
    (x**2, 0, 3, moves.Antiderivative(x**3 / 3), 9),
    (x * log(x), 0, 1, moves.Parts(log(x), x**2 / 2), Rational(-1, 4)),
    (x * exp(x), 0, 1, moves.RepeatedParts(x * exp(x), -exp(x)), 1),
    (x + x**2, 0, 1, moves.Linear((x, x**2)), Rational(5, 6)),
    (1 / (x**2 + x), 1, 2, moves.Rewrite("", 1 / x - 1 / (x + 1)), 2 * log(2) - log(3)),
    (Abs(x), -1, 2, moves.Split((S.Zero,)), Rational(5, 2)),
    (Abs(a) * x, 0, 1, moves.Cases(a > 0), Abs(a) / 2),
    (x, 0, 1, moves.Nonzero((a,)), S.Half),
    (x**2, -1, 0, root(-1), Rational(1, 3)),
    (1 / (1 + cos(x)), 0, pi / 2, moves.Tangent(2), 1),
    (sin(x) ** 2, 0, pi, moves.ProductToSum(), pi / 2),
    (x**2 + x**3, -1, 1, moves.Symmetry(), Rational(2, 3)),
    (sin(x) / (sin(x) + cos(x)), 0, pi / 2, moves.Reflection(S.Half), pi / 4),
    (cos(x + 1) ** 2, 0, 2 * pi, moves.Period(S.One), pi),
    (Integral(y, (y, 0, x)), 0, 1, moves.Inner(), Rational(1, 6)),
    (Integral(exp(-(y**2)), (y, x, oo)), 0, oo, moves.Swap(), S.Half),
    (Integral(x * exp(-x - y) / (x + y), (y, 0, oo)), 0, oo, moves.Swap(x), S.Half),
    (floor(x), 0, 3, moves.UnitRanges(), 3),
    (Sum(x**k / (k + 2), (k, 0, oo)), 0, 1, moves.UnderSum(), 1),
]
UNDEFINED = 1 / (Abs(x) - sqrt(x**2))
# Moves that would give a wrong value, or a value to an integral that has none.
FORGED = [
    (x**2 * exp(-x), 0, oo, gamma_at(4, 1)),
    (x**2 * exp(-x), 1, oo, gamma_at(3, 1)),
    (exp(x), 0, oo, gamma_at(1, -1)),
    (x**x * exp(-x), 0, oo, gamma_at(x + 1, 1)),
    (x**2 * exp(-x), 0, oo, gamma_at(3, 1, rules.a)),
    (x**2 * exp(-x), 0, oo, replace(gamma_at(3, 1), rule=replace(GAMMA, right=2 * GAMMA.right))),
    (x ** (a - 1) * exp(-x), 0, oo, moves.ByRule(GAMMA, ((rules.z, S.One),))),
    (
        sin(x),  # Frullani's integral, differentiated in a frequency
        0,
        oo,
        moves.ByRule(rules.FRULLANI_COSINE, ((rules.w, S.One),), (rules.w,)),
    ),
    (x**2, 0, 3, moves.Antiderivative(x**3 / 2)),
    (x**2, 0, 3, moves.Antiderivative(x**3 * sp.Float(1 / 3))),
    (1 / x**2, -1, 1, moves.Antiderivative(-1 / x)),
    (x * log(x), 0, 1, moves.Parts(log(x), x**2)),
    (log(x) / x, 0, 1, moves.Parts(log(x), log(x))),
    (x * exp(x), 0, 1, moves.RepeatedParts(x * exp(x), exp(x))),
    (x + x**2, 0, 1, moves.Linear((x,))),
    (x + x**2, 0, 1, moves.Linear((x, x, x**2))),
    (x, 0, 1, moves.Linear(())),
    (x, 0, 1, moves.Linear((x, UNDEFINED, -UNDEFINED))),
    (x / a, 0, 1, moves.Linear((x / a,))),
    (sqrt(x**2), -1, 1, moves.Rewrite("", x)),
    (Abs(x), 0, 1, moves.Split((S(2),))),
    (x, 0, 3, moves.Split((S(2), S.One))),
    (x, -oo, oo, moves.Split((x,))),
    (Abs(x), -1, 1, moves.Cases(x > 0)),
    (x, 0, 1, moves.Cases(sqrt(a) > 1)),
    (x, 0, 1, moves.Cases(1 / a > 0)),
    (x, 0, 1, moves.Nonzero((S.Zero,))),
    (1 / x, -1, 1, moves.Nonzero((x,))),
    (x**2, -1, 1, root(1)),
    (x**3, -1, 0, root(1)),
    (a * x, 0, 1, moves.Substitute(a, 2 * x, ((x, a / 2),))),
    (exp(-(x**2)), -oo, oo, moves.Substitute(u, x + sp.I, ((x, u - sp.I),))),
    (x, 0, 1, moves.Substitute(u, 2 * x, ())),
    (1 / (2 + cos(x)), 0, 2 * pi, moves.Tangent(2)),
    (1 / (2 + cos(x)), 0, pi, moves.Tangent(3)),
    (x, 0, 1, moves.ProductToSum()),
    (x**3, -1, 2, moves.Symmetry()),
    (exp(x), -1, 1, moves.Symmetry()),
    (x / (1 + x**2), -oo, oo, moves.Symmetry()),
    (x**2, 0, 1, moves.Reflection(S.Half)),
    (1 / x - 1 / (1 - x), 0, 1, moves.Reflection(S.Zero)),
    (x, 0, 2 * pi, moves.Period(S.Zero)),
    (sin(x), 0, pi, moves.Period(S.Zero)),
    (1 / (2 + cos(x)), 0, 2 * pi, moves.Period(x)),
    (Integral(1 / y, (y, 0, x)), 0, 1, moves.Inner()),
    (Integral((x - y) / (x + y) ** 3, (y, 0, 1)), 0, 1, moves.Swap()),
    (Integral(exp(-x - y**2), (y, -oo, oo)), 0, oo, moves.Swap(-x)),
    (floor(x), 0, Rational(5, 2), moves.UnitRanges()),
    ((-1) ** floor(x) * sin(2 * pi * x), 0, oo, moves.UnitRanges()),
    (Sum(k * x ** (k - 1) - (k + 1) * x**k, (k, 1, oo)), 0, 1, moves.UnderSum()),
    (x, 0, 1, Move()),
]


def opening_with(move, goal):
    """The move, and then whatever the true search finds for the integrals that it leaves."""
    reduced = reduction(move, goal)
    return Certificate(move, tuple(map(strategy.search, reduced.goals if reduced else ())))


def name(value):
    return type(value).__name__ if isinstance(value, Move) else ""


def test_every_kind_of_move_is_both_used_and_forged():
    kinds = set(Move.__subclasses__())

    assert kinds == {type(row[3]) for row in HONEST} == {type(row[3]) for row in FORGED} - {Move}


@pytest.mark.parametrize(("f", "lo", "hi", "move", "expected"), HONEST, ids=name)
def test_move_that_holds_gives_the_value(f, lo, hi, move, expected):
    certificate = opening_with(move, goal_of(f, lo, hi))

    found = check(certificate, goal_of(f, lo, hi))  # a new goal, which remembers nothing

    assert is_value(found.value, expected)
    assert all(step.right is not None for step in found.steps if step.left is not None)


@pytest.mark.parametrize(("f", "lo", "hi", "move"), FORGED, ids=name)
def test_forged_move_is_rejected(f, lo, hi, move):
    goal = goal_of(f, lo, hi)

    assert check(opening_with(move, goal), goal) is None


def test_certificate_for_another_integral_gives_the_right_value_or_none():
    certificates = [opening_with(move, goal_of(f, lo, hi)) for f, lo, hi, move, _ in HONEST]

    for f, lo, hi, _, expected in HONEST:
        goal = goal_of(f, lo, hi)
        found = [result for certificate in certificates if (result := check(certificate, goal))]

        assert found and all(is_value(result.value, expected) for result in found)


def test_certificate_needs_a_part_for_each_integral_that_is_left():
    goal, move = goal_of(x + x**2, 0, 1), moves.Linear((x, x**2))
    first, second = opening_with(move, goal).parts

    assert check(Certificate(move, (first, second)), goal)
    assert not any(check(Certificate(move, parts), goal) for parts in [(first,), (second, first)])


@pytest.mark.parametrize("answer", [S(42), Evaluation(S(42)), moves.Antiderivative(42 * x)])
def test_search_that_returns_a_value_proves_nothing(monkeypatch, answer):
    monkeypatch.setattr(find_certificate, "search", lambda goal: answer)

    assert not prover.is_zero(Integral(x, (x, 0, 1)) - 42, Assumptions())
    assert prover.evaluate(Integral(x, (x, 0, 1)), Assumptions()).value == Integral(x, (x, 0, 1))


def doubled(terms):
    return [IntegrandTerm(S(2)) * term for term in terms]


def shifted(move):
    return replace(move, values=tuple((symbol, value + 1) for symbol, value in move.values))


def misinverted(changes):
    return [replace(c, old={part: 2 * e for part, e in c.old.items()}) for c in changes]


FRULLANI = (exp(-x) - exp(-2 * x)) / x, 0, oo, log(2)
TWO_POLES = cos(x) / (x**2 + 1) / (x**2 + 4), 0, oo, pi * exp(-1) / 6 - pi * exp(-2) / 12
# A function of the search, how to spoil its answer, and an integral that needs it.
LIES = [
    (antiderivatives, "antiderivative", lambda found: 2 * found, x, 1, 3, 4),
    (antiderivatives, "choose_parts", lambda uv: (uv[0], 2 * uv[1]), log(x), 1, sp.E, 1),
    (antiderivatives, "partial_fractions", doubled, 1 / (x**2 + x), 1, oo, log(2)),
    (antiderivatives, "integrate_quadratic", lambda g: -g, 1 / (1 + x**2), 0, 1, pi / 4),
    (fractions, "partial_fractions", doubled, *TWO_POLES),
    (matching, "_guess", shifted, sqrt(x) * exp(-x), 0, oo, sqrt(pi) / 2),
    (substitutions, "_suggestions", misinverted, x**5 * exp(-(x**4)), 0, oo, sqrt(pi) / 8),
    (frullani, "_simple_pole", shifted, *FRULLANI),
    (frullani, "_lowered", lambda m: replace(m, rest=-m.rest), sin(x) ** 2 / x**2, 0, oo, pi / 2),
    (symmetry, "simplify", lambda g: 2 * g, sin(x) / (sin(x) + cos(x)), 0, pi / 2, pi / 4),
    (strategy, "_first_zero", lambda p: p + 5, Piecewise((1, x < 1), (0, True)), 0, 2, 1),
]


@pytest.mark.parametrize(("module", "function", "spoil", "f", "lo", "hi", "expected"), LIES)
def test_lying_search_function_gives_no_wrong_value(
    monkeypatch, module, function, spoil, f, lo, hi, expected
):
    integral, honest, lies = Integral(f, (x, lo, hi)), getattr(module, function), []
    assert is_value(prover.evaluate(integral, Assumptions()).value, expected)

    def lying(*arguments):
        if (answer := honest(*arguments)) is not None:
            lies.append(answer := spoil(answer))
        return answer

    monkeypatch.setattr(module, function, lying)
    monkeypatch.setattr(tactics, "check", lambda *pair: lies or check(*pair))  # lies go unnoticed
    found = prover.evaluate(integral, Assumptions()).value

    assert lies
    assert found == integral or is_value(found, expected)


@pytest.mark.parametrize("points", [[], [S.One / 3], [x]])
def test_false_breakpoints_do_not_hide_a_pole(monkeypatch, points):
    INTEGRALS.load()
    monkeypatch.setattr(piecewise.zeros, "search", lambda u, form: points)

    assert not convergence.exists(Integral(1 / (2 * x - 1), (x, 0, 1)), Assumptions())
    assert convergence.exists(Integral(1 / (2 * x + 1), (x, 0, 1)), Assumptions())
