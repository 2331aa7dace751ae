"""Equations, recurrences, chains and expansions that invite a plausible wrong answer."""

import math

import pytest

from derive import InputError, Model


def solved(equations, unknowns, assume=""):
    return Model("Equations", assume).solve("answer", equations, unknowns)


@pytest.mark.parametrize(
    ("equation", "needs"), [("x = sqrt(a)", "a >= 0"), ("x = log(a)", "a > 0")]
)
def test_a_real_unknown_needs_a_real_value(equation, needs):
    assert solved(equation, "x").verdict.conditions == [needs]


@pytest.mark.parametrize(("equation", "assume"), [("x = sqrt(-2)", ""), ("2^x = 10", "x integer")])
def test_a_constant_of_the_wrong_kind_is_no_solution(equation, assume):
    with pytest.raises(InputError, match="no solution"):
        solved(equation, "x", assume)


def test_a_zero_at_a_pole_of_gamma_is_not_ruled_out():
    assert not solved("x/gamma(x + 3) = 0", "x", "x > -4").unique  # -3 is a root too


def test_a_point_that_a_closed_form_skips_is_not_ruled_out():
    assert not solved("a*(a - 1)*Integral(exp(a*t), (t, 0, 1)) = 0", "a").unique  # 0 and 1


@pytest.mark.parametrize("assume", ["x < -1 | x > 0", "exp(x) > 1"])
def test_an_expansion_is_checked_only_from_an_allowed_side(assume):
    line = Model("Kink", assume).derive("size", "Abs(x)").approximately("x", near="x = 0")

    assert line.verdict.status == "proved"


def test_a_rule_of_lower_order_binds_the_first_terms():
    rules = "a(n+1) = a(n) + b(n), b(n) = 2*a(n), a(0) = 1"
    answer = solved(rules, "a, b")

    assert answer.unique and [answer.function(n) for n in (0, 2)] == [(1, 2), (9, 18)]
    with pytest.raises(InputError, match="no solution"):
        solved(f"{rules}, b(0) = 5", "a, b")


@pytest.mark.parametrize("step", ["Piecewise((1, a(n) < 3), (0, True))", "a(n)/a(n)"])
def test_a_rule_that_only_looks_linear_is_refused(step):
    with pytest.raises(InputError, match="linear"):
        solved(f"a(n+1) = a(n) + {step}, a(0) = 0", "a")


def test_a_root_is_nan_between_two_allowed_ranges():
    root = solved("x = a", "x", "x < 0 | x > 1").function

    assert root(2) == 2 and math.isnan(root(0.5))


def test_a_rule_is_not_applied_where_its_means_were_not_worked_out():
    rule, uniform = "a(n+1) = a(n) + Pr(X <= n), a(0) = 0", "X ~ Uniform(0, 2)"

    with pytest.raises(InputError, match="worked out for n >= 3"):
        solved(rule, "a", f"{uniform}, n >= 3")


@pytest.mark.parametrize("far", ["h(oo)", "Limit(h(i), i, oo)"])
def test_ruin_against_an_endless_bank(far):
    ruin = solved(f"h(i) = 2*h(i+1)/3 + h(i-1)/3, h(0) = 1, {far} = 0", "h")

    assert ruin.unique and ruin.function(3) == 1 / 8


@pytest.mark.parametrize(
    ("equations", "assume", "claim"),
    [
        ("x(n+2) = x(n+1) + x(n), x(0) = 0, x(1) = 1", "", "answer >= 0"),  # it starts at n = 0
        ("2*x = k", "x integer, k integer", "answer = floor(answer)"),
        ("k*x = k", "", "Sum(answer, (k, 0, 1)) = 2"),
    ],
)
def test_a_solution_decides_nothing_where_it_is_none(equations, assume, claim):
    assert solved(equations, "x", assume).model.verify(claim).status in ("undecided", "tested")


def test_a_step_whose_chance_is_assumed_to_be_zero_is_never_taken():
    rows = [[1 / 3, 1 / 3, 1 / 3], [0, "1 - e", "e"], [0, 0, 1]]
    chain = Model("Trap", "e = 0").markov_chain(rows)

    assert chain.hitting_probability("escape", 3, start=1).formula == "1/2"


@pytest.mark.parametrize(("assume", "near"), [("Abs(x) < 1", "x = 2"), ("0 < x < 1", "x = oo")])
def test_an_expansion_is_about_a_point_that_can_be_approached(assume, near):
    series = Model("Series", assume).derive("total", "Sum(x^k, (k, 0, oo))")

    with pytest.raises(InputError, match="assumptions"):
        series.approximately(near=near)


def test_the_delta_method_does_not_give_a_variance_of_zero():
    model = Model("Square", "X ~ Normal(mean=0, sd=s)")

    with pytest.raises(InputError, match="order=2"):
        model.derive("first", "Var[X^2]").delta_method()
    assert model.derive("second", "Var[X^2]").delta_method(order=2).function(2) == 32


def test_the_delta_method_keeps_the_factors_of_a_product_apart():
    model = Model("Product", "X[i] ~ Exponential(scale=1)")

    assert model.derive("v", "Var[Product(X[i], (i, 1, 3))]").delta_method().expr == 2**3 - 1


def test_a_posterior_may_start_at_the_largest_observation():
    model = Model("Range", "T ~ Pareto(shape=2, scale=1), Y[i] ~ Uniform(0, T)")
    law = model.law("posterior", "T | All(Y[i] = y[i], (i, 1, n))", at="t")

    assert law.verdict.status == "proved" and str(law.law).startswith("Pareto(shape=n + 2")


def test_data_are_checked_under_a_maximum_too():
    larger = Model("Data", "x[i] > 0").derive("larger", "Max(x[1], x[2])").function

    assert larger([1, 2]) == 2 and math.isnan(larger([-1, 2]))


def test_a_posterior_is_nan_at_a_count_that_is_not_whole():
    model = Model("Thinning", "N ~ Geometric(1/2, start=0), Y ~ Binomial(N, 1/2)")
    pmf = model.law("posterior", "N | Y = y", at="k").function

    assert pmf(k=2, y=1) == pytest.approx(9 / 32) and math.isnan(pmf(k=2, y=1.5))
