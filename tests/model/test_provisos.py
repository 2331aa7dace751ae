"""Conditions and undefined parts that solving, approximating or averaging could drop."""

import math

import pytest
import sympy

from derive import InputError, Model, simulate
from derive.model.values import point_of, value_of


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


def _at(result, **values):
    return result.function(*(values[x.name] for x in result.symbols))


@pytest.mark.parametrize(
    "assume, formula, inside, outside",
    [
        ("x[i] < t", "Sum(t - x[i], (i, 1, 2))", {"t": 3, "x": [2, 2]}, {"t": 1}),
        ("x[i] <= y[i]", "Sum(y[i] - x[i], (i, 1, 2))", {"x": [1, 1], "y": [1, 3]}, {"y": [0, 9]}),
        ("x[1] < x[2]", "x[2] - x[1]", {"x": [1, 3]}, {"x": [3, 1]}),
        ("Sum(w[i], (i, 1, 3)) = 1", "6*w[1] + 2*w[3]", {"w": [0.1, 0.2, 0.7]}, {"w": [1, 1, 1]}),
        ("a < b < c", "c - a", {"a": 1, "c": 3}, {"a": 4}),
    ],
)
def test_a_function_is_nan_where_its_arguments_together_break_an_assumption(
    assume, formula, inside, outside
):
    result = Model("Guards", assume).derive("r", formula)
    assert _at(result, **inside) == pytest.approx(2)
    assert math.isnan(_at(result, **inside | outside))


def test_a_point_is_outside_the_model_through_a_symbol_that_it_leaves_open():
    with pytest.raises(InputError, match="outside the model"):
        point_of(Model("Order", "a < b < c"), {"a": 2, "c": 1})


def test_an_integer_unknown_is_never_a_fraction():
    model = Model("Halves", "n integer")
    half = model.solve("half", "2*n = m", "n")
    assert half.function(4) == 2 and math.isnan(half.function(3))
    assert value_of(half["n"], point_of(model, {"m": 3})) is None
    assert model.verify("half = 1/2", assume="m = 1").status == "undecided"


def test_a_function_finds_the_order_statistics_of_its_data():
    formula = "OrderStatistic(2, Abs(y[i] - c), (i, 1, n)) - Min(y[i], (i, 1, n))"
    function = Model("Ranks").derive("r", formula).function
    assert function([0, 5], 3, [1, 5, 2]).tolist() == [1, 2]
    assert function(c=0, n=2, y=[1, 5, 2]) == 4
    assert all(math.isnan(function(0, n, [1, 5, 2])) for n in (1, 2.5, 4))


def test_no_value_is_taken_to_lie_in_two_supports_that_do_not_meet():
    model = Model("Dice", "Y[i] ~ DiscreteUniform(1, 2), Z[i] ~ DiscreteUniform(4, 5)")
    claim = "Pr(All(Y[i] = c, (i, 1, n))) + Pr(All(Z[i] = c, (i, 1, n))) > 0"
    assert model.verify(claim).status == "refuted"


@pytest.mark.parametrize("law", ["Binomial(d[i], 1/2)", "Normal(mean=0, sd=d[i] - 2)"])
def test_a_simulation_refuses_data_that_break_the_assumptions(law):
    model = Model("Rows", f"Y[i] ~ {law}")
    with pytest.raises(InputError, match="the data"):
        simulate(model, {"d": [1.5, 3]}, results="E[Y[1] + Y[2]]")


@pytest.mark.parametrize("claim", ["Cov[X/c, Y] = 0", "E[c*X/c] = 0"])
def test_a_constant_divisor_that_drops_out_of_a_mean_is_still_not_zero(claim):
    model = Model("Normals", "X, Y ~ Normal(0, 1)")
    assert model.verify(claim).conditions == ["c != 0"]
    assert model.verify(claim, assume="c = 0").status != "proved"


@pytest.fixture
def odds():
    model = Model("Odds", "0 < p < 1")
    model.solve("chance", "p/(1 - p) = a", "p")
    return model


def test_a_result_inherits_the_conditions_of_the_results_that_it_only_names(odds):
    odds.define("twice", "2*chance")
    function = odds.derive("r", "twice").function
    assert function(1) == 1 and math.isnan(function(-3))


def test_a_law_inherits_the_conditions_and_the_verdict_of_a_result(odds):
    odds.derive("size", "Abs(x)").cite("x", "a slip")
    odds.assume("X ~ Normal(mean=chance, sd=1), Y ~ Normal(mean=size, sd=1)")
    assert math.isnan(odds.derive("mean", "E[X]").closed_form().function(-3))
    assert odds.verify("E[Y] = x").status == "cited"


def test_an_integer_stays_one_in_later_equations_and_sums():
    model = Model("Halves", "n integer")
    assert math.isnan(model.derive("root", "2*n = m").solve_for("n").function(3))
    model.solve("half", "2*n = k", "n")
    assert model.verify("Sum(half, (k, 1, 3)) = 3").status == "undecided"
    with pytest.raises(InputError, match="no solution"):
        model.solve("odd", "half = 1/2", "k")


def test_summed_data_are_checked_under_a_maximum():
    function = Model("Total", "x[i] > 0").derive("r", "Max(Sum(x[i], (i, 1, 2)), 3)").function
    assert (function([1, 3]), function([1, 1])) == (4, 3) and math.isnan(function([-1, 5]))


def test_a_binder_does_not_move_a_solved_value_out_of_the_model():
    model = Model("Root", "0 < a < 1")
    model.solve("r", "x^2 = a^2", "x", assume="x > 0")
    model.define("f(a)", "r")
    for claim in ("f(-1) = -1", "Integral(r, (a, -1, 0)) = -1/2", "Limit(r, a, -1) = -1"):
        assert model.verify(claim).status == "undecided"
    assert model.verify("Integral(r, (a, 0, 1)) = 1/2").status == "proved"


def test_nor_does_it_through_a_definition_a_law_or_a_fraction():
    model = Model("Root", "0 < a < 1, k positive integer")
    model.solve("r", "x = Abs(a) + floor(k)", "x")
    model.define("twice", "2*r")
    model.assume("X ~ Normal(mean=r, sd=1)")
    for claim in ("Subs(twice, a, -1) = 2*k - 2", "Subs(r, k, 3/2) = a + 3/2"):
        assert model.verify(claim).status == "undecided"
    with pytest.raises(InputError, match="written out for"):
        model.verify("Subs(E[X], a, -1) = k - 1")
