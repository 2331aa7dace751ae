"""Means over a sample of symbolic size, against enumeration at one size."""

import math
from fractions import Fraction
from itertools import product

import pytest
import sympy

import derive
from derive.model.operators import from_laws
from derive.model.probability import joint
from derive.model.samples import members, products
from numeric.exact import evaluate

N, S = 4, "Sum(X[i], (i, 1, n))"
LAWS = (
    "K ~ DiscreteUniform(1, 2), X[i] ~ Binomial(2, K/3), n integer, n >= 3, 1 <= j <= n, j integer"
)


def outcomes():
    for k, xs in product((1, 2), product(range(3), repeat=N + 1)):
        p = Fraction(k, 3)
        yield (k, xs[:N], xs[N]), math.prod(math.comb(2, x) * p**x * (1 - p) ** (2 - x) for x in xs)


@pytest.mark.parametrize(
    ("formula", "g", "given"),
    [
        (f"E[X[1]*X[2]*{S}]", lambda k, x, y: x[0] * x[1] * sum(x), None),
        (f"E[X[j]*{S}^2]", lambda k, x, y: x[1] * sum(x) ** 2, None),
        (f"E[X[n + 1]*{S}]", lambda k, x, y: y * sum(x), None),
        (f"E[{S}*Sum(X[i], (i, 2, n + 1))]", lambda k, x, y: sum(x) * (sum(x[1:]) + y), None),
        (
            "E[X[1]*Sum(i*X[i], (i, 1, n))]",
            lambda k, x, y: x[0] * sum(i * v for i, v in enumerate(x, 1)),
            None,
        ),
        (
            "E[Sum(X[i]*X[i + 1], (i, 1, n - 1))]",
            lambda k, x, y: sum(a * b for a, b in zip(x, x[1:])),
            None,
        ),
        ("E[Sum(X[i]*X[m], (i, 1, n), (m, 1, n))]", lambda k, x, y: sum(x) ** 2, None),
        (
            f"E[2^{S}*Product(1 + X[i], (i, 1, n))]",
            lambda k, x, y: math.prod(2**v * (1 + v) for v in x),
            None,
        ),
        (
            "Pr(Max(X[i], (i, 1, n)) > 1 and Min(X[i], (i, 1, n)) >= 1)",
            lambda k, x, y: max(x) > 1 and min(x) >= 1,
            None,
        ),
        ("E[K | All(X[i] > 0, (i, 1, n))]", lambda k, x, y: k, lambda k, x, y: min(x) > 0),
        (
            f"E[{S}*X[n + 1] | All(X[i] = 1, (i, 1, n))]",
            lambda k, x, y: sum(x) * y,
            lambda k, x, y: set(x) == {1},
        ),
        ("E[X[1] | All(X[i] < 2, (i, 1, n))]", lambda k, x, y: x[0], lambda k, x, y: max(x) < 2),
        ("E[OrderStatistic(2, X[i], (i, 1, 3))]", lambda k, x, y: sorted(x[:3])[1], None),
        ("E[X[n + 1]*Sum(X[i + 1], (i, 1, n))]", lambda k, x, y: y * (sum(x[1:]) + y), None),
        ("E[X[4]*Product(X[2*i], (i, 1, 2))]", lambda k, x, y: x[3] * x[1] * x[3], None),
        (
            "E[Sum(X[i + 2], (i, 1, 2))*Sum(X[i], (i, 3, 4))]",
            lambda k, x, y: sum(x[2:]) ** 2,
            None,
        ),
        ("E[X[3]*Sum(X[m], (m, 3, 4), (i, 1, 2))]", lambda k, x, y: x[2] * 2 * sum(x[2:]), None),
        (
            "E[X[1]*Sum(X[i]*X[m], (i, 1, n), (m, 1, n))]",
            lambda k, x, y: x[0] * sum(x) ** 2,
            None,
        ),
        (
            "E[Sum(X[i]*X[m], (m, 1, n + 1), (i, 1, n))]",
            lambda k, x, y: sum(x) * (sum(x) + y),
            None,
        ),
        (
            "E[Sum(X[m], (m, 1, n + 1), (i, 1, n))*Sum(X[i], (i, 1, n))]",
            lambda k, x, y: N * (sum(x) + y) * sum(x),
            None,
        ),
        (
            "E[Sum(Abs(X[i] - X[m]), (i, 1, n), (m, 1, n))]",
            lambda k, x, y: sum(abs(a - b) for a in x for b in x),
            None,
        ),
    ],
)
def test_a_mean_agrees_with_enumeration(formula, g, given):
    seen = [(x, p) for x, p in outcomes() if given is None or given(*x)]
    expected = sum(g(*x) * p for x, p in seen) / sum(p for _, p in seen)

    written = derive.Model("Sample", LAWS).expr(formula)

    point = {x: sympy.Integer({"n": N, "j": 2}[x.name]) for x in written.free_symbols}
    assert Fraction(evaluate(written, point).text()) == expected


@pytest.mark.parametrize("last", ["n - 1", "n + 1"])
def test_the_rest_of_one_sample_is_not_taken_for_the_range_of_another(last):
    total = f"X[1] + Y[1] + Sum(X[i], (i, 1, n)) + Sum(Y[i], (i, 1, {last}))"
    laws = "X[i] ~ Normal(0, 1), Y[i] ~ Normal(0, 1), n integer, n >= 4"

    # Two entries have the weight 2, and the others 1.
    claim = f"{total} ~ Normal(mean=0, variance=4 + 4 + (n - 1) + ({last} - 1))"

    assert derive.verify(claim, assume=laws).status == "proved"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("E[X[1]*sign(X[2])] = 0", "X[i] ~ Cauchy(location=0, scale=1)"),
        ("E[X[j]*X[k]] = m^2", "X[i] ~ Poisson(m), j, k positive integer"),
        ("Cov[X[j], Sum(X[i], (i, 1, n))] = m", "X[i] ~ Poisson(m), j positive integer"),
        ("E[X[2*n]*Sum(X[2*i], (i, 1, n))] = 0", "X[i] ~ Normal(0, 1)"),
        ("E[X[n + 1]*Sum(i*X[j], (j, 1, n + 1), (i, 1, n))] = 0", "X[i] ~ Normal(0, 1)"),
        ("E[X[0]] = 0", "X[i] ~ Gamma(shape=i, rate=1)"),
        ("KL[X, Y] = log(b/a)", "X ~ Uniform(0, a), Y ~ Uniform(0, b)"),
    ],
)
def test_a_claim_that_needs_more_than_is_assumed_is_undecided(claim, assume):
    assert derive.verify(claim, assume=assume).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume", "message"),
    [
        (
            "L | X = 1 ~ Gamma(shape=2, rate=1)",
            "L ~ Exponential(rate=1), X ~ Poisson(L*t), t = 0",
            "cannot happen",
        ),
        ("Limit(E[X], a, -1) = -1", "X ~ Poisson(a)", "a law needs"),
        ("Sum(E[X], (p, 0, 2)) = 3", "X ~ Bernoulli(p)", "a law needs"),
    ],
)
def test_a_claim_about_no_law_is_refused(claim, assume, message):
    with pytest.raises(derive.InputError, match=message):
        derive.verify(claim, assume=assume)


def test_a_claim_in_a_member_holds_at_each_of_its_values():
    laws = "T[i] ~ Gamma(shape=a, rate=b), Y[i] ~ Poisson(T[i])"

    assert derive.verify("E[Y[1] | T[1]] = T[1]", assume=laws).status == "proved"
    assert derive.verify("E[Y[2] | T[1]] = T[1]", assume=laws).status == "refuted"


def test_a_density_is_not_refuted_where_it_jumps():
    law = "B ~ Bernoulli(1/2), X ~ Exponential(rate=a)"
    closed = derive.verify("Density(X, x) = a*exp(-a*x)", assume=f"{law}, x >= 0")

    assert (closed.status, closed.conditions) == ("proved", ["x != 0"])
    assert derive.verify("Density(X, x) = a*exp(-a*x)", assume=law).counterexample["x"] < 0
    assert derive.verify("Density(X, 0) = a", assume=law).status == "undecided"
    signed = derive.verify("(2*B - 1)*X ~ Laplace(location=0, scale=1/a)", assume=law)
    assert signed.status != "refuted"


def test_what_is_taken_for_granted_is_listed():
    verdict = derive.verify(f"E[{S}] = n*m", assume="X[i] ~ Poisson(m)")

    assert (verdict.status, verdict.conditions) == ("proved", ["n >= 1"])


@pytest.mark.parametrize(
    ("claim", "law"),
    [
        (f"E[0^(n - {S})] = 2^(-n)", "Bernoulli(1/2)"),
        ("Pr(OrderStatistic(n, X[i], (i, 1, n)) = Max(X[j], (j, 1, n))) = 1", "Uniform(0, 1)"),
    ],
)
def test_a_true_claim_with_a_power_of_zero_or_tied_ranks_is_not_refused(claim, law):
    verdict = derive.verify(claim, assume=f"X[i] ~ {law}, n integer, n >= 3")

    assert verdict.status != "refuted"


LARGEST, LEAST = "Max(j*X[i], (i, 1, 2))", "Min(j*X[j], (j, 1, 2))"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        (f"E[{LARGEST} - {LEAST}] = 3*j/2 - 2/3", "proved"),
        (f"Pr({LARGEST} < {LEAST}) = 0", "refuted"),
        ("E[Min(j*X[i], (i, 1, 2))*Sum(j*X[j], (j, 1, 2))] = 9*j/4", "proved"),
    ],
)
def test_a_parameter_is_not_taken_for_the_index_of_another_statistic(claim, status):
    assert derive.verify(claim, assume="X[i] ~ Exponential(rate=1), j positive").status == status


def test_an_observed_value_is_not_captured_by_an_index():
    claim = "E[Sum(X[j], (j, 1, n)) | All(X[k] = j, (k, 1, n))] = n*j"
    verdict = derive.verify(claim, assume="X[i] ~ Poisson(1), n, j positive integer")

    assert "both a parameter and an index" in verdict.reason


# A part of the machinery is broken on purpose, and the second opinion must notice.


def is_noticed(claim, assume):
    return "computed from the laws" in derive.verify(claim, assume=assume).reason


def test_a_likelihood_counted_twice_is_noticed(monkeypatch):
    summed = products.summed
    monkeypatch.setattr(products, "summed", lambda *arguments: 2 * summed(*arguments))

    assert is_noticed(
        "L | All(X[i] = 1, (i, 1, n)) ~ Gamma(shape=a + 2*n, rate=b + 2*n)",
        "L ~ Gamma(shape=a, rate=b), X[i] ~ Exponential(rate=L)",
    )


def test_an_entry_left_in_its_sum_is_noticed_by_simulation(monkeypatch):
    monkeypatch.setattr(members, "_without", lambda places, expr, *_: expr)

    assert is_noticed(f"Cov[X[1], {S}] = 0", "X[i] ~ Normal(mean=0, sd=2), n integer, n >= 3")


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (f"Cov[X[1], {S}] = 4", "X[i] ~ Normal(mean=0, sd=2)"),
        (f"Cov[X[1], {S}] = 5", "X[i] ~ Bernoulli(1/2)"),
        ("Cov[X[1], Sum(w[i]*X[i], (i, 1, n))] = w[1]/4", "X[i] ~ Bernoulli(1/2)"),
    ],
)
def test_a_counterexample_from_a_wrong_unfolding_is_withheld(claim, assume, monkeypatch):
    monkeypatch.setattr(members, "_without", lambda places, expr, *_: expr)
    verdict = derive.verify(claim, assume=f"{assume}, n integer, n >= 3")

    assert verdict.status == "undecided"
    assert "but by the laws" in verdict.reason


def test_simulation_withholds_a_counterexample_that_is_wrong_by_a_fifth(monkeypatch):
    monkeypatch.setattr("derive.model.transforms.order._is_same_sample", lambda *_: True)
    claim = f"E[{LARGEST} - {LEAST}] = 3*j/2 - 2/3"
    verdict = derive.verify(claim, assume="X[i] ~ Exponential(rate=1), j positive")

    assert "by the laws the claim appears to hold" in verdict.reason


def test_components_merged_wrongly_are_noticed(monkeypatch):
    monkeypatch.setattr(joint, "_only_added", lambda *_: True)

    assert is_noticed("E[A + 2*B] = (a + b)/(a + b + c)", "(A, B, C) ~ Dirichlet([a, b, c])")


@pytest.mark.parametrize(
    ("claim", "part", "wrong"),
    [
        (
            "Entropy[X] = -1/a",
            "_logarithm",
            lambda f, facts: -f.atoms(sympy.exp).pop().exp / sympy.Symbol("a"),
        ),
        (
            "Quantile(X, 1/2) = 1/a",
            "_quantile",
            lambda *_: (1 / sympy.Symbol("a"), derive.verify("1 = 1")),
        ),
    ],
)
def test_a_wrong_entropy_or_quantile_is_noticed(claim, part, wrong, monkeypatch):
    monkeypatch.setattr(from_laws, part, wrong)

    assert is_noticed(claim, "X ~ Exponential(rate=a)")
