import json
from itertools import islice

import pytest
import sympy
from sympy import Derivative, Function, Rational

from derive import Assumptions, verify
from derive.notation import as_node, divisors, to_sympy
from derive.proof.refutation import CounterexampleSearch
from tests.refutation.mutants import TESTS, Labeller, judge, mutants

CASES = [json.loads(line) for line in (TESTS / "proof/identities.jsonl").read_text().splitlines()]


def search(claim, assume=""):
    facts = Assumptions(assume)
    node = as_node(claim, facts.names)
    relation = to_sympy(node)
    sign = relation.rel_op.replace("==", "=")
    return CounterexampleSearch(relation.lhs, sign, relation.rhs, facts, divisors(node))


def counterexample(claim, assume=""):
    attempt = search(claim, assume)
    return attempt.quick() or attempt.thorough()


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if not case["true"] and "borwein" not in case["id"]],
    ids=lambda case: case["id"],
)
def test_false_identities_are_seen_to_fail_within_their_assumptions(case):
    claim = f"{case['lhs']} = {case['rhs']}"
    attempt = search(claim, case["assume"])
    found = attempt.quick() or attempt.thorough() or attempt.doubt

    assert Labeller(claim, case["assume"]).allows(found.point)


@pytest.mark.parametrize(
    ("claim", "assume", "point"),
    [
        ("Sum(k*p*(1-p)^(k-1), (k,1,oo)) = (1-p)/p", "0 < p < 1", {"p": Rational(1, 2)}),
        ("Sum(binomial(n,k), (k,0,40)) = 2^n", "n nonnegative integer", {"n": 41}),
        ("Sum(p*(1-p)^k, (k,0,oo)) = 1", "0 <= p < 1", {"p": 0}),
        ("Sum(r^k, (k,0,oo)) = 1/(1-r)", "-1 <= r < 1", {"r": -1}),
        ("Piecewise((1, Abs(x - 7.3) < 0.001), (0, True)) = 0", "", {"x": Rational(73, 10)}),
        ("Mod(n, 4) = 0", "n = 2m, m integer, n integer", {"m": 1, "n": 2}),
        ("p^2 + p*q + q^2 = 1", "q = 1 - p, 0 < p < 1", {"p": Rational(1, 2), "q": Rational(1, 2)}),
        ("binomial(3, k) > 0", "k integer, k <= 3", {"k": -1}),
        ("Derivative(Abs(x), x) = sign(x)", "", {"x": 0}),
        ("exp(x) > 1 + x", "", {"x": 0}),
        ("2^n >= n^2", "n positive integer", {"n": 3}),
        ("x^2 - 20x + 91 != 0", "x < 10", {"x": 7}),
    ],
)
def test_the_counterexample_is_the_one_a_person_would_give(claim, assume, point):
    assert counterexample(claim, assume).point == point


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(x[i], (i,1,n))^2 = Sum(x[i]^2, (i,1,n))", "n positive integer"),
        ("Sum(w[i]*c, (i,1,n)) = n*c", "n positive integer, Sum(w[i], (i,1,n)) = 1"),
        ("log(x[1]*x[2]) = log(x[1]) + log(x[2])", ""),
        ("x^4 + y^4 = 1", "x^2 + y^2 = 3"),
        ("log(exp(z)) = z", "z complex"),
        ("x^x >= 0.69221", "x > 0"),
        ("1.001^x <= x^5", "x > 2"),
        ("Integral(a/x^a, (x,1,oo)) = a/(a-1)", "a > 0"),
    ],
)
def test_the_oracle_confirms_the_counterexample(claim, assume):
    point, oracle = counterexample(claim, assume).point, Labeller(claim, assume)

    assert oracle.allows(point)
    assert not oracle.holds(point)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(r^k, (k,0,n)) = (1 - r^(n+1))/(1 - r)", "n nonnegative integer"),
        ("Sum(k, (k,a,b)) = (b*(b+1) - a*(a-1))/2", "a integer, b integer"),
        ("binomial(n,k) = binomial(n,n-k)", "n integer, k integer, k <= n, k >= 0"),
        ("x*log(x) = log(x^x)", "x >= 0"),
        ("floor(log(2^n)/log(2)) = n", "n nonnegative integer"),
        ("(-1)^n = 1", "n integer, Mod(n, 2) = 0"),
        ("x^4 - y^4 = x^2 - y^2", "x^2 + y^2 = 1"),
        ("Sum(x[i]^2, (i,1,n)) <= Sum(x[i], (i,1,n))", "n positive integer, 0 <= x[i] <= 1"),
        ("Sum(w[i]*c, (i,1,n)) = c", "n positive integer, Sum(w[i], (i,1,n)) = 1"),
        (
            "Derivative(Sum((x[i] - Sum(x[i], (i,1,n))/n)^2, (i,1,n)), x[i])"
            " = 2*(x[i] - Sum(x[i], (i,1,n))/n)",
            "n integer, i integer, 1 <= i <= n <= 6",
        ),
        ("x[1] <= x[3]", "x[i] <= x[i+1]"),
        ("x^x >= 0.6922", "x > 0"),
        ("Sum(1/k, (k,1,oo)) = oo", ""),
        ("Limit(log(x)/x^a, x, oo) = 0", "a > 0"),
    ],
)
def test_true_claims_are_tested_and_not_refuted(claim, assume):
    attempt = search(claim, assume)

    assert (attempt.quick() or attempt.thorough()) is None
    assert attempt.is_tested


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(exp(-100*(log(k) - 12)^2) + 2^(-k), (k,1,oo)) > 2", ""),
        ("Integral(log(exp(-10^8*sin(x)^2) + x), (x,1,4)) > 4*log(4) - 3 + 10^(-5)", ""),
        ("Integral(x*(exp(-x) + x^19999*exp(-x)/19999!), (x,0,oo)) = 20001", ""),
        ("Limit(n*cos(2*pi*n), n, oo) = oo", "n positive integer"),
    ],
)
def test_a_hidden_peak_or_a_sequence_gives_no_false_counterexample(claim, assume):
    assert counterexample(claim, assume) is None


def test_unknown_functions_are_given_concrete_shapes():
    x, f, g = sympy.Symbol("x"), Function("f"), Function("g")
    slope = Derivative(f(x) * g(x), x)
    right = CounterexampleSearch(
        slope, "=", f(x).diff(x) * g(x) + f(x) * g(x).diff(x), Assumptions()
    )
    wrong = CounterexampleSearch(slope, "=", f(x).diff(x) * g(x).diff(x), Assumptions()).quick()

    assert right.thorough() is None
    assert right.is_tested
    assert isinstance(wrong.point["f"], sympy.Lambda)


def test_a_claim_that_cannot_be_tried_says_why():
    attempt = search("Sum(x[i], (i,1,oo)) = 1")

    assert attempt.thorough() is None
    assert not attempt.is_tested
    assert "infinite amount of data" in attempt.obstacle


def test_equal_sides_do_not_pass_a_strict_inequality():
    attempt = search("sin(x)^2 + cos(x)^2 < 1", "x > 1")

    assert attempt.thorough() is None
    assert not attempt.is_tested


def test_a_tiny_difference_is_spelt_out():
    assert counterexample("sqrt(10^80 + 1) = 10^40").reason.endswith("they differ by 5.0e-41.")


@pytest.mark.sweep
def test_no_mutant_gets_a_verdict_that_the_oracle_objects_to():
    judged = {mutant: judge(*mutant)[:2] for mutant in islice(mutants(seed=0), 40)}
    outcomes = list(judged.values())

    assert [m for m, (status, opinion) in judged.items() if opinion == "objects"] == []
    assert outcomes.count(("refuted", "agrees")) > 12
    assert outcomes.count(("proved", "agrees")) > 2


def test_the_oracle_objects_to_a_wrong_verdict(monkeypatch):
    import derive

    borrowed = derive.verify("x = x")
    monkeypatch.setattr(derive, "verify", lambda *_, **__: borrowed)
    assert judge("sqrt(x^2) = x", "")[:2] == ("proved", "objects")

    wrong = derive.Verdict("refuted", counterexample={"x": sympy.Integer(-1)})
    monkeypatch.setattr(derive, "verify", lambda *_, **__: wrong)
    assert judge("sqrt(x^2) = x", "x > 0")[:2] == ("refuted", "objects")


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Integral(sqrt(1 - cos(x)^2), (x, 0, a)) = 1 - cos(a)", "0 < a < 3.142"),
        ("Limit(sqrt(a - I*x), x, 0) = sqrt(a)", "a > -1/1000"),
    ],
)
def test_a_claim_that_fails_just_inside_its_assumptions_is_not_tested(claim, assume):
    assert verify(claim, assume=assume).status in ("refuted", "undecided")
