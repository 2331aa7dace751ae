"""Changed claims about laws get no verdict that a separate simulation contradicts."""

from collections import Counter
from itertools import islice

import pytest

import derive
from derive.proof.search.integrals.strategy import IntegralSearch
from tests.laws.judge import judge
from tests.laws.mutants import mutants


@pytest.mark.sweep
def test_no_mutant_gets_a_wrong_verdict():
    labels = Counter()
    for _, claim, assume in islice(mutants(seed=2), 40):
        try:
            verdict = derive.verify(claim, assume=assume, timeout=1.5)
        except derive.InputError:
            continue
        if verdict.status in ("proved", "refuted"):
            evidence = verdict.counterexample, verdict.conditions
            label, where = judge(claim, assume, verdict.status, *evidence)
            assert label != "objection", f"{claim}, for {assume}: {verdict} See {where}."
            labels[verdict.status, label] += 1

    assert labels["proved", "agreed"] >= 5
    assert labels["refuted", "agreed"] >= 10


@pytest.mark.parametrize(
    ("claim", "assume", "wrong", "point"),
    [
        ("X + Y ~ Poisson(a*b)", "X ~ Poisson(a), Y ~ Poisson(b)", "proved", None),
        ("Var[X] = 1/a^2", "X ~ Exponential(rate=a)", "refuted", {"a": 2}),
        ("E[X] = 2", "X ~ Exponential(rate=a), a < 1", "refuted", {"a": 2}),
        ("P | X = 1 ~ Beta(a, 2)", "P ~ Beta(a, 1), X ~ Bernoulli(P)", "proved", None),
        ("E[X] = a/(a - 1)", "X ~ Pareto(shape=a, scale=1), a < 1/2", "proved", None),
    ],
)
def test_the_simulation_objects_to_a_wrong_verdict(claim, assume, wrong, point):
    assert judge(claim, assume, wrong, point, size=2000)[0] == "objection"


def test_an_integral_is_not_split_at_the_index_of_an_inner_sum(monkeypatch):
    points, split = [], IntegralSearch._split

    def noted(search, goal, point):
        points.append(point)
        return split(search, goal, point)

    monkeypatch.setattr(IntegralSearch, "_split", noted)
    verdict = derive.verify(
        "Pr(Sum(X[i], (i, 1, n)) <= t) = t^n/factorial(n)",
        assume="X[i] ~ Uniform(0, 1), n positive integer, 0 < t <= n",
    )

    assert verdict.status == "refuted"
    assert {x.name for point in points for x in point.free_symbols} <= {"n", "t"}


@pytest.mark.parametrize(
    ("claim", "assume", "is_true"),
    [
        (
            "P | X = k ~ Beta(1 + k, 1 + n - k)",
            "P ~ Beta(1, 1), X ~ Binomial(n, P), k integer",
            True,
        ),
        ("X | X + Y = t ~ Uniform(0, t)", "X, Y ~ Exponential(rate=1), t real", True),
        (
            "P | X = k ~ Beta(1 + k, 1 - k)",
            "P ~ Beta(1, 1), X ~ Binomial(1, P), k integer, 0 <= k <= 1",
            False,
        ),
    ],
)
def test_a_condition_that_cannot_happen_is_no_counterexample(claim, assume, is_true):
    assert (derive.verify(claim, assume=assume, timeout=2).status == "refuted") != is_true
