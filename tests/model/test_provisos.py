"""Conditions and undefined parts that solving, approximating or averaging could drop."""

import math

import pytest
import sympy

from derive import InputError, Model


@pytest.fixture(scope="module")
def stopped():
    laws = "K ~ Geometric(1/2, start=1), N ~ Binomial(3, 1/2), Z ~ Normal(mean=0, variance=1)"
    return Model("Stopped", f"{laws}, B ~ Bernoulli(1/2)")


@pytest.mark.parametrize(
    "claim",
    [
        "E[(2B - 1)*Sum(2^k, (k, 1, K))] = 0",
        "E[Sum((-2)^k/k, (k, K, K))] = -log(2)",
        "E[Sum(Z[i]*4^i, (i, 1, K))] = 0",
        "E[Z*Sum(Sum(4^j, (j, 1, k)), (k, 1, K))] = 0",
    ],
)
def test_a_sum_that_outgrows_its_random_limit_has_no_mean(stopped, claim):
    assert stopped.verify(claim, timeout=2).status == "undecided"


@pytest.mark.parametrize("total", ["Sum(Z[i]*i, (i, 1, K))", "Sum(Z[i]*4^i, (i, 1, N))"])
def test_a_polynomial_term_or_a_bounded_limit_leaves_a_mean(stopped, total):
    assert stopped.verify(f"E[{total}] = 0").status == "proved"


def test_a_solution_says_nothing_outside_its_conditions():
    model = Model("Absorption", "0 <= a <= 1")
    model.markov_chain([["1 - a", "a"], [0, 1]]).hitting_probability("h", 2, start=1)
    model.solve("t", "exp(y) = b", unknowns="y")
    for claim, assume in [("h = 1", "a = 0"), ("h = sign(a)", ""), ("exp(t) = b", "b < 0")]:
        assert model.verify(claim, assume=assume).status == "undecided"
    assert model.verify("exp(t) > 0").status != "refuted"
    assert model.verify("h = 1").conditions == ["a > 0"]
    assert model.verify("h = 1/2", assume="a > 0").status == "refuted"


def test_a_result_is_its_first_line_where_its_condition_fails():
    model = Model("Powers", "n nonnegative integer")
    model.derive("total", "Sum(r^k, (k, 0, n))").closed_form()
    assert model.verify("total = n + 1", assume="r = 1").status == "proved"


def test_what_cancels_from_an_equation_needs_a_value_at_the_root():
    assert Model("Roots").solve("s", "x + log(x) = log(x) + 2", unknowns="x").unique
    with pytest.raises(InputError, match="no solution"):
        Model("Roots").solve("s", "x + log(x) = log(x)", unknowns="x")


def test_the_steps_of_a_chain_are_not_counted_by_its_parameter():
    chain = Model("Urn", "n integer, n >= 2").markov_chain([["1 - 1/n", "1/n"], [0, 1]])
    with pytest.raises(InputError, match="another name"):
        chain.after("s", "n", start=1, end=1)


def test_an_approximation_is_not_refuted_outside_the_assumptions():
    line = Model("Wedge", "0 < x < y").derive("r", "Abs(y)*sin(x)")
    assert line.approximately("x*y", near="x = 0").verdict.status != "refuted"


def test_real_limits_do_not_prove_a_complex_approximation():
    with pytest.raises(InputError, match=r"test_provisos\.py:.*must be real"):
        Model("Essential", "z complex").derive("r", "exp(-1/z^2)").approximately("0", near="z = 0")


@pytest.mark.parametrize("function", [math.sqrt, math.log, lambda d: math.exp(10 * d)])
def test_a_rounded_float_is_not_read_as_its_digits(function):
    model = Model("Die")
    model.variable("D", weights={1: "1/2", 2: "1/2"})
    model.define("R", function, of="D")
    with pytest.raises(InputError, match="rounded float"):
        model.verify("E[R^2] = 3/2")


@pytest.mark.parametrize(("name", "key"), [("D", 2**0.5), ("C, D", (1, math.pi))])
def test_a_rounded_float_is_no_outcome(name, key):
    with pytest.raises(InputError, match="rounded float"):
        Model("Root").variable(name, weights={key: 1})


def test_an_outcome_may_be_an_exact_irrational_or_a_short_float():
    model = Model("Root")
    model.variable("D", weights={sympy.sqrt(2): "1/2", -sympy.sqrt(2): "1/2"})
    model.variable("F", weights={1 / 3: "1/2", 0.25: "1/2"})
    assert model.verify("Var[D] = 2").status == "proved"
    assert model.verify("E[F] = 7/24").status == "proved"


def test_a_python_function_may_return_an_exact_irrational():
    model = Model("Die")
    model.variable("D", weights={1: "1/2", 2: "1/2"})
    model.define("R", sympy.sqrt, of="D")
    assert model.verify("E[R^2] = 3/2").status == "proved"
