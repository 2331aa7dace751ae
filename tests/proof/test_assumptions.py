import pickle

import pytest
import sympy
from sympy import Rational, oo

from derive import Assumptions, InputError, verify
from derive.notation import read, to_sympy

a, b, k, n, p, q, x, N = sympy.symbols("a b k n p q x N")


def formula(text):
    return to_sympy(read(text))


@pytest.mark.parametrize(
    ("facts", "consequence"),
    [
        ("n positive integer", "n >= 1"),
        ("n nonnegative integer, n != 0", "n >= 1"),
        ("a, b positive", "a*b > 0"),
        ("k, N integer, k < N", "k + 1 <= N"),
        ("n non-negative even, n > 0", "n >= 2"),
        ("0 < p < 1, q = 1 - p", "p*q <= 1/4"),
        ("0 < a < 1/2, 2a + 4b = 1", "0 < b < 1/4"),
        ("Abs(r) < 1", "1 - r > 0"),
        ("x*y > 1, x > 0", "y > 0"),
        ("1/x > 2", "0 < x < 1/2"),
        ("(x < -1) | (x > 1)", "x^2 > 1"),
        ("x > 0", "(x < 2) | (x > 1)"),
        ("0 < x < pi", "sin(x) > 0"),
        ("0 < x < oo", "log(1 + x) > 0"),
        ("w[i] > 0", "w[j + 1] + w[1] > 0"),
        ("n positive integer, Sum(w[i], (i, 1, n)) > c, c > 0", "Sum(w[i], (i, 1, n)) > 0"),
    ],
)
def test_facts_imply_their_consequences(facts, consequence):
    assert Assumptions(facts).implies(formula(consequence))


@pytest.mark.parametrize(
    ("facts", "claim"),
    [
        ("n positive", "n >= 1"),
        ("x*y > 1", "y > 0"),
        ("z complex", "z^2 >= 0"),
        ("z complex", "(z >= 0) | (z < 1)"),
        ("w[1] > 0", "w[2] > 0"),
        ("i > 0, w[i] > 0", "w[0] > 0"),
        ("x >= 0", "x^2 > 0"),
    ],
)
def test_facts_do_not_imply_what_may_fail(facts, claim):
    assert not Assumptions(facts).implies(formula(claim))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x > 1, y > 0, x < 0", "no point has x > 1 and x < 0"),
        ("n integer, 0 < n < 1", "n an integer"),
        ("n integer, 2n = 1", "contradict"),
        ("x^2 + y^2 < 0", "contradict"),
        ("x = 1, x != 1", "contradict"),
        ("p positive, q positive, p + q = 0", "contradict"),
        ("n postive integer", "Did you mean positive"),
        ("n", "says nothing"),
        ("x + 1", "expected a relation"),
        ("x >", "In the assumption `x >`"),
    ],
)
def test_bad_assumptions_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        Assumptions(text)


def test_a_constant_becomes_a_symbol_only_when_it_is_the_subject():
    assert Assumptions("0 < pi < 1").names == {"pi"}
    assert Assumptions("E positive").names == {"E"}
    assert Assumptions("0 < x < pi").names == {"x"}


def test_an_equality_eliminates_the_symbol_that_it_names():
    assert Assumptions("q = 1 - p").solved == {q: 1 - p}
    assert Assumptions("q = 1 - p").solving_for(p).solved == {p: 1 - q}
    assert Assumptions("2a + 4b = 1").eliminate(b) == Rational(1, 4) - a / 2


def test_a_bound_variable_forgets_what_was_known_of_its_name():
    inside = Assumptions("k > 5, n > 0").within(k, 0, n)

    assert inside.bounds(k) == (0, oo)
    assert inside.is_integer(k) and inside.is_nonnegative(n - k)


def test_integer_valued_polynomials_are_recognised():
    facts = Assumptions("n integer")

    assert facts.is_integer(n * (n + 1) / 2)
    assert not facts.is_integer(n * (n + 1) / 4)
    assert not facts.is_integer(2**n)


def test_a_point_is_allowed_only_if_each_fact_holds():
    facts = Assumptions("k positive integer, k <= N, 0 < p < 1")

    assert facts.allows({"k": 2, "N": 2, p: 1 / sympy.sqrt(2)})
    assert not facts.allows({"k": 3, "N": 2})
    assert not facts.allows({"k": Rational(1, 2)})
    assert not facts.allows({"p": 1})


def test_assumptions_survive_pickling_after_use():
    facts = Assumptions("0 < p < 1")
    facts.sign(p)

    assert pickle.loads(pickle.dumps(facts)).sign(p * (p - 1)) == -1


def test_an_assumption_may_divide_by_the_variable_of_its_limit():
    verdict = verify("p + 1", "2", assume="Limit(1/(t + p), t, oo) = p", timeout=0.5)

    assert verdict.status not in ("proved", "tested")  # p is 0
