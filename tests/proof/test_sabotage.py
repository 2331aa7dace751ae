"""A search that lies gets nothing false past the kernel, nor a wrong rule past `verify`."""

from contextlib import suppress
from dataclasses import replace

import pytest
import sympy

from derive import closed_form, verify
from derive.notation import read, to_sympy
from derive.proof import Assumptions, budget
from derive.proof.algebra.affine import variable
from derive.proof.claims.claim import claims_in
from derive.proof.kernel.calculus import rules as calculus
from derive.proof.kernel.calculus.special_rules import SPECIAL
from derive.proof.kernel.suggestions import SUMS, Question
from derive.proof.kernel.sums import questions, rules
from derive.proof.kernel.sums.algebra.terms import INDEX, HyperTerm
from derive.proof.kernel.theorem import Conjecture
from derive.proof.reading import read_sides
from numeric.exact import Evaluator

n, z = sympy.symbols("n z")
ASSUME = "n positive integer, 0 < z < 1"
POINT = 4, sympy.Rational(1, 3)
SUMS_AND_VALUES = [
    ("Sum(k*k!, (k, 1, n))", "(n + 1)! - 1"),
    ("Sum(binomial(n, k)^2, (k, 0, n))", "binomial(2n, n)"),
    ("Sum(k*binomial(n, k), (k, 0, n))", "n*2^(n - 1)"),
    ("Sum(fibonacci(k), (k, 1, n))", "fibonacci(n + 2) - 1"),
    ("Sum((-1)^k*binomial(n - k, k), (k, 0, floor(n/2)))", "2*sin((n + 1)*pi/3)/sqrt(3)"),
    ("Sum(k*z^k, (k, 0, oo))", "z/(1 - z)^2"),
    ("Sum(k^2*z^k/k!, (k, 0, oo))", "z*(1 + z)*exp(z)"),
    ("Sum(binomial(k + n, k)*z^k, (k, 0, oo))", "(1 - z)^(-n - 1)"),
    ("Sum(z^k/k^n, (k, 1, oo))", "polylog(n, z)"),
]


def kernel_proves(left, right, assume):
    """The kernel's own answer, with no counterexample search and no second opinion."""
    sides, facts = read_sides([left, right], assume)
    (claim,) = claims_in(sides)
    with suppress(budget.OutOfTime, budget.TooLarge), budget.time_limit(2):
        return Conjecture(claim, facts).by_any_method() is not None
    return False


def times_index(algebra, fraction):
    return fraction * (algebra.fraction(INDEX) + 1)


def other_rule(rule):
    table = rules.HYPERGEOMETRIC
    return table[1] if rule is table[0] else table[0]


# Each takes the right answer and the first argument of its question, and spoils the answer.
LIES = {
    "telescoper": [
        lambda x, _: x._replace(certificate=x.certificate * 2),
        lambda x, _: x._replace(weights=[w * 2 for w in x.weights]),
        lambda x, algebra: x._replace(weights=[times_index(algebra, w) for w in x.weights]),
    ],
    "recurrence": [
        lambda x, _: [2 * x[0], *x[1:]],
        lambda x, _: [0 * c for c in x],
        lambda x, algebra: [c * algebra.fraction(INDEX).numerator for c in x],
    ],
    "with_ratio": [
        lambda x, algebra: HyperTerm(times_index(algebra, x.coefficient), x.kernel),
        lambda x, _: HyperTerm(x.coefficient),
    ],
    "neighbours": [
        lambda found, _: [x._replace(rule=other_rule(x.rule)) for x in found],
        lambda found, _: [x._replace(z=x.z / 2) for x in found],
        lambda found, _: [
            x._replace(parameters={a: v + variable(n) for a, v in x.parameters.items()})
            for x in found
        ],
        lambda found, _: [x._replace(rule=replace(x.rule, right=2 * x.rule.right)) for x in found],
    ],
    "rule_values": [
        lambda found, _: [{a: v / 2 for a, v in values.items()} for values in found],
        lambda found, _: [dict(list(values.items())[1:]) for values in found],
    ],
    "closed_sum": [
        lambda x, _: x._replace(value=2 * x.value),
        lambda x, _: x._replace(value=sympy.Integer(42)),
    ],
    "recurrence_of_sum": [
        lambda x, _: x._replace(rest=x.rest + 1),
        lambda x, _: x._replace(weights=[0 * w for w in x.weights]),
    ],
}

FOR_FINITE_SUMS = ("recurrence", "closed_sum", "recurrence_of_sum")


def test_every_question_about_sums_has_its_lies():
    assert set(LIES) == {name for name, x in vars(questions).items() if isinstance(x, Question)}


@pytest.mark.parametrize(("binder", "value"), SUMS_AND_VALUES)
def test_with_an_honest_search_the_true_values_are_proved(binder, value):
    assert kernel_proves(binder, value, ASSUME)


@pytest.mark.parametrize(
    ("name", "number"),
    [
        pytest.param(name, i, marks=[pytest.mark.sweep] if i else [])
        for name, lies in LIES.items()
        for i in range(len(lies))
    ],
)
def test_a_lying_search_gets_nothing_false_past_the_kernel(monkeypatch, name, number):
    SUMS.load()
    question, told = getattr(questions, name), []
    honest = question.search

    def lying(*arguments):
        if not (answer := honest(*arguments)):
            return answer
        told.append(LIES[name][number](answer, arguments[0]))
        return told[-1]

    monkeypatch.setattr(question, "search", lying)
    monkeypatch.setattr("derive.proof.decide.second_opinion", lambda *_: None)
    for binder, value in SUMS_AND_VALUES[:5] if name in FOR_FINITE_SUMS else SUMS_AND_VALUES[2:]:
        told_before = len(told)
        found, verdict = closed_form(binder, ASSUME, timeout=2)
        if verdict.status == "proved":
            expected = complex(Evaluator(to_sympy(read(value)), [n, z]).value(*POINT))
            assert complex(Evaluator(found, [n, z]).value(*POINT)) == pytest.approx(expected)
        if len(told) > told_before or name == "recurrence_of_sum":
            assert not kernel_proves(binder, f"2*({value})", ASSUME), binder
    assert told


def doubling_is_caught(monkeypatch, rule):
    """Whether `verify` withholds "proved" from the rule's own statement, wrongly doubled."""
    symbols = rule.left.free_symbols | rule.requires.free_symbols
    facts = Assumptions().assuming(rule.requires, integers=symbols & set(rule.integers))
    monkeypatch.setitem(vars(rule), "right", 2 * rule.right)
    monkeypatch.setattr("derive.proof.refutation.CounterexampleSearch.quick", lambda self: None)
    return verify(rule.left, rule.right, facts, timeout=2).status != "proved"


def test_a_doubled_rule_fools_the_kernel_and_only_the_second_opinion_objects(monkeypatch):
    rule, wrong = rules.HYPERGEOMETRIC[1], ("Sum(z^k/k!, (k, 0, oo))", "2*exp(z)", ASSUME)
    monkeypatch.setitem(vars(rule), "right", 2 * rule.right)

    assert kernel_proves(*wrong)
    assert verify(*wrong).status != "proved"
    assert closed_form(wrong[0], ASSUME)[1].status != "proved"


@pytest.mark.sweep
@pytest.mark.parametrize("rule", [*rules.RULES, *calculus.RULES, *SPECIAL], ids=str)
def test_no_doubled_rule_gives_a_false_proof(monkeypatch, rule):
    assert rule.right == 0 or doubling_is_caught(monkeypatch, rule)
