import importlib.util
import json
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive import FalseStep, InputError, Model
from derive.cli import main
from derive.model.solving import elimination, recurrences
from derive.notation import plain


def solved(equations, unknowns, assume=""):
    return Model("Equations", assume).solve("answer", equations, unknowns)


def value(result, **at):
    return result.function(*(at[x.name] for x in result.symbols))


def all_proved(model):
    return all(result.verdict.status == "proved" for result in model.results.values())


def test_the_log_odds_ratio_has_woolf_s_variance():
    model = Model("Odds ratio", "X ~ Binomial(n, p), Y ~ Binomial(m, q)")
    woolf = model.derive("woolf", "Var[log(X/(n - X)) - log(Y/(m - Y))]").delta_method()

    assert all_proved(model)
    assert value(woolf, n=50, m=60, p=0.3, q=0.2) == pytest.approx(
        1 / 15 + 1 / 35 + 1 / 12 + 1 / 48
    )
    assert math.isnan(value(woolf, n=50, m=60, p=0, q=0.2))


def test_gamblers_ruin():
    model = Model("Ruin", "0 < p < 1, p != 1/2")
    win = model.solve("win", "h(i) = p*h(i+1) + (1-p)*h(i-1), h(0) = 0, h(N) = 1", "h")
    time = model.solve("time", "D[i] = 1 + p*D[i+1] + (1-p)*D[i-1], D[0] = 0, D[N] = 0", "D[i]")

    assert all_proved(model) and win.unique and time.unique
    assert win.function(p=0.4, i=3, N=10) == pytest.approx(0.041912968548039636)
    assert time.function(p=0.4, i=3, N=10) == pytest.approx(12.904351572598019)
    assert math.isnan(win.function(p=0.4, i=11, N=10))


def test_a_chain_with_two_states():
    model = Model("Two states", "0 < a < 1, 0 < b < 1")
    chain = model.markov_chain([["1 - a", "a"], ["b", "1 - b"]])

    assert chain.stationary("pi_1", 1).function(a=0.3, b=0.1) == pytest.approx(0.25)
    assert chain.after("p11", "n", 1, 1).function(a=0.3, b=0.1, n=4) == pytest.approx(0.3472)
    assert chain.after("four", 4, 1, 1).function(a=0.3, b=0.1) == pytest.approx(0.3472)
    assert all_proved(model)


def test_the_power_and_the_sample_size_of_a_z_test():
    model = Model("Power", "delta > 0, sigma > 0, z_a > 0, n > 0")
    model.assume("Z ~ Normal(mean=delta/(sigma*sqrt(2/n)), variance=1)")
    power = model.derive("power", "Pr(Z > z_a) + Pr(Z < -z_a)").closed_form()
    size = model.solve("n_needed", "Pr(Z > z_a) = Phi(z_b)", unknowns="n")
    at = {"n": 30, "delta": 1, "sigma": 2, "z_a": 1.96, "z_b": 0.84}

    assert all_proved(model) and size.unique
    assert value(power, **at) == pytest.approx(0.4906711962901244)
    assert value(size, **at) == pytest.approx(62.72)


@pytest.mark.parametrize(
    ("equations", "unknowns", "assume", "roots"),
    [
        ("x^2 + y^2 = 25, (x - 1)^2 + y^2 = 20", "x, y", "", {(3, 4), (3, -4)}),
        ("x*y = 0, x + y = 2", "x, y", "", {(0, 2), (2, 0)}),
        ("x*y = x, y^2 + x = 4", "x, y", "", {(0, 2), (0, -2), (3, 1)}),
        ("x^2 = 4", "x", "x > 0", {(2,)}),
        ("x^4 - 3x^2 = 4", "x", "", {(2,), (-2,)}),
        ("sqrt(x + 1) = x - 1", "x", "", {(3,)}),
        ("(x^2 - 1)/(x - 1) = x^2 + 1", "x", "", {(0,)}),
        ("log(x) + log(x - 3) = log(4)", "x", "x > 3", {(4,)}),
        ("2x^2 - 7x + 3 = 0", "x", "x integer", {(3,)}),
        ("p = 2q", "p", "q = 1 - p", {(Fraction(2, 3),)}),
        ("Matrix([[1, 2], [3, 4]])*Matrix([x, y]) = Matrix([5, 11])", "x, y", "", {(1, 2)}),
    ],
)
def test_every_root_is_found_and_no_other(equations, unknowns, assume, roots):
    result = solved(equations, unknowns, assume)

    assert {tuple(root.values()) for root in result.solutions} == {
        tuple(map(sympy.S, r)) for r in roots
    }
    assert (result.verdict.status, result.sign, result.unique) == ("proved", "<=>", len(roots) == 1)


def test_a_root_is_nan_where_it_is_none():
    roots = solved("sqrt(x + a) = x", "x")

    np.testing.assert_array_equal(roots.function(2), [2, math.nan])
    np.testing.assert_array_equal(roots.function(0), [1, 0])


def test_a_root_says_where_it_is_real():
    assert solved("x^4 = a", "x").sign == "<=>"
    assert "a >= 0" in solved("x^5 = a", "x").verdict.conditions


def test_uniqueness_is_claimed_only_where_it_is_proved():
    assert not solved("x + y = 1", "x, y").unique
    assert not solved("a(n + 2) = a(n), a(0) = 1", "a").unique
    assert solved("x*exp(x) = c", "x", "c > 0").sign == "<=="
    assert solved("a*x = 1", "x").verdict.conditions == ["a != 0"]
    assert not Model("Apart").markov_chain([[1, 0], [0, 1]]).stationary("pi").unique


def test_a_wrong_suggestion_is_not_proved(monkeypatch):
    monkeypatch.setattr(elimination.sympy, "solve", lambda *_, **__: [sympy.Symbol("c")])
    monkeypatch.setattr(recurrences, "_tidied", lambda formula, n, facts: formula + n)

    assert solved("x*exp(x) = c", "x", "c > 0").verdict.status == "undecided"
    assert solved("a(n + 1) = 2*a(n), a(0) = 1", "a").verdict.status == "undecided"


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.lists(st.integers(-3, 3), min_size=5, max_size=5).filter(lambda cs: cs[1]))
def test_a_recurrence_agrees_with_running_it(cs):
    a, b, c, *terms = cs
    equations = (
        f"f(n+2) = ({a})*f(n+1) + ({b})*f(n) + ({c})*n, f(0) = {terms[0]}, f(1) = {terms[1]}"
    )
    result = solved(equations, "f")
    for n in range(6):
        terms.append(a * terms[-1] + b * terms[-2] + c * n)

    assert result.verdict.status in ("proved", "tested")
    assert complex(result.expr.subs("n", 7).evalf(30, chop=True)) == pytest.approx(terms[7])


@pytest.mark.parametrize(
    ("equations", "assume", "at", "expected"),
    [
        ("T(k) = 1 + k/n*T(k) + (n - k)/n*T(k + 1), T(n) = 0", "n > 0", {"n": 3, "k": 0}, 5.5),
        (
            "T(k + 1) = m/(k + 1)*T(k), Sum(T(k), (k, 0, oo)) = 1",
            "m > 0",
            {"m": 1, "k": 2},
            0.5 / math.e,
        ),
        ("T(k) = k*T(k - 1) + (-1)^k, T(0) = 1", "", {"k": 5}, 44),
    ],
)
def test_coefficients_may_depend_on_the_index(equations, assume, at, expected):
    result = solved(equations, "T(k)", assume)

    assert result.unique
    assert value(result, **at) == pytest.approx(expected)


def test_a_chain_agrees_with_its_matrix():
    P = np.array([[0, 1, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])
    law = Model("Cycle").markov_chain(P).after("law", "n", start={1: "1/2", 3: "1/2"})

    assert law.unique
    for n in (0, 1, 6):
        assert law.function(n) == pytest.approx([0.5, 0, 0.5] @ np.linalg.matrix_power(P, n))


def test_hitting_chances_and_times():
    rows = {k: {k - 1: "1/2", k + 1: "1/2"} for k in (1, 2, 3)} | {0: {0: 1}, 4: {4: 1}}
    chain = Model("Walk").markov_chain(rows)

    assert chain.hitting_probability("win", 4, start=1).expr == sympy.Rational(1, 4)
    assert chain.hitting_time("time", [0, 4])[2].expr == 4
    with pytest.raises(InputError, match="infinite"):
        chain.hitting_time("never", 4, start=1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda m: m.solve("r", "x + y = 1, x + y = 2", "x, y"), "no solution"),
        (lambda m: m.solve("r", "x^2 = -1", "x"), "no solution"),
        (lambda m: m.solve("r", "x = 1, x = c", "x"), "unless c - 1 = 0"),
        (lambda m: m.solve("r", "x > 1", "x"), "not an equation"),
        (lambda m: m.solve("r", "rate = 1", "rat"), "rate"),
        (lambda m: m.solve("r", "cos(x) = x", "x"), "no closed form"),
        (lambda m: m.solve("r", "a(n + 1) = a(n)^2, a(0) = 2", "a"), "not linear"),
        (lambda m: m.markov_chain([["1/2", "1/3"], [0, 1]]), "add up to 5/6"),
        (lambda m: m.markov_chain([["1 - a", "a"], [0, 1]]), "may be negative"),
        (lambda m: m.markov_chain([[1, 0]]), "square"),
        (lambda m: m.markov_chain([[1]]).stationary("r", 0), "no state 0"),
    ],
)
def test_bad_input_says_what_is_wrong(attempt, message):
    model = Model("Bad")
    with pytest.raises(InputError, match=message):
        attempt(model)
    assert not model.results


def test_a_solution_is_used_by_name_and_never_for_its_unknown():
    model = Model("Moments", "L ~ Gamma(shape=a, rate=b)")
    model.solve("fit", "E[L] = m, Var[L] = v", "a, b")

    assert "v > 0" in model.verify("fit_a/fit_b = m").conditions
    assert model.verify("a = m^2/v").status == "refuted"
    assert model.solve("half", "fit_b*t = 1/2", "t").function(m=3, v=12) == 2


def test_solutions_print_and_export(tmp_path):
    model = Model("Roots")
    model.solve("both", "x^2 = s^2, y = p*x", assume="s > 0", unknowns="x, y")
    model.derive("near", "exp(t)").approximately(near="t = 0")
    for suffix in ("tex", "md", "html"):
        derive.write(model, tmp_path / f"roots.{suffix}")
    derive.export(model, tmp_path / "roots.py")
    spec = importlib.util.spec_from_file_location("roots", tmp_path / "roots.py")
    spec.loader.exec_module(code := importlib.util.module_from_spec(spec))

    assert {code.both_y_1(p=6, s=5), code.both_y_2(p=6, s=5)} == {30, -30}
    assert r"\approx" in (tmp_path / "roots.tex").read_text(encoding="utf-8")


def test_solve_for_computes_the_root():
    model = Model("Odds", "0 < p < 1")
    chance = model.derive("chance", "p/(1 - p) = r").clear_denominators().solve_for("p")

    np.testing.assert_array_equal(chance.function([3, -3]), [0.75, math.nan])


@pytest.mark.parametrize(
    ("start", "right", "wrong", "near", "order"),
    [
        ("cos(x)", "1 - x^2/2", "1 - x^2", "x = 0", 3),
        ("sin(x)/x", "1", "1 + x", "x = 0", 1),
        ("(1 + 1/n)^n", "E - E/(2n)", "E", "n = oo", 1),
        ("x*exp(y)", "x + x*y", "x", "x = 0, y = 0", 2),
        ("Abs(x) + x^2", "Abs(x)", "x", "x = 0", 1),
    ],
)
def test_the_order_of_an_approximation_is_checked(start, right, wrong, near, order):
    def step(line):
        return Model("Near").derive("f", start).approximately(line, near=near, order=order)

    assert step(right).verdict.status == "proved"
    with pytest.raises(FalseStep):
        step(wrong)


def test_an_approximation_is_no_equality():
    model = Model("Near")
    near = model.derive("near", "exp(x)").approximately("1 + x", near="x = 0")

    assert model.verify("exp(x) = near").status == "refuted"
    with pytest.raises(InputError, match="nothing to substitute"):
        model.derive("twice", "2*exp(x)").substitute()
    with pytest.raises(InputError, match="inequality"):
        near.at_most("2 + x")


@pytest.mark.parametrize(
    ("assume", "moment", "order", "expected"),
    [
        ("m > 0, X ~ Poisson(m)", "Var[sqrt(X)]", 1, "1/4"),
        (
            "X[i] ~ Exponential(rate=r), n positive integer",
            "E[n/Sum(X[i], (i, 1, n))]",
            2,
            "r + r/n",
        ),
        ("m > 0, X, Y ~ Poisson(m)", "Var[X/(X + Y)]", 1, "1/(8m)"),
        ("m > 0, X ~ Poisson(m)", "Cov[log(X), X^2]", 1, "2m"),
    ],
)
def test_the_delta_method_gives_the_textbook_value(assume, moment, order, expected):
    model = Model("Delta", assume)
    result = model.derive("moment", moment).delta_method(order)

    assert result.verdict.status == model.verify(result.line, expected).status == "proved"


def test_find_prints_a_closed_form_or_says_that_it_has_none(capsys):
    assert main(["find", "E[X^2]", "--assume", "X ~ Exponential(rate=2)", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["formula"] == "1/2"
    assert main(["find", "Integral(x^x, (x, 0, 1))"]) == 3
    assert main(["find", "x = 1"]) == 2


def test_find_names_the_law_of_a_random_quantity(capsys):
    laws = "L ~ Gamma(shape=a, rate=b), Y ~ Poisson(L)"

    assert main(["find", "L | Y = 2", "--assume", laws, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["law"] == "Gamma(shape=a + 2, rate=b + 1)"


@pytest.mark.parametrize(
    ("equation", "root"),
    [("x*log(x) = 0", 1), ("x*(x - 2)*gamma(x) = 0", 2), ("x^2 + log(x) = x + log(x)", 1)],
)
def test_a_point_where_the_equation_has_no_value_is_no_solution(equation, root):
    result = solved(equation, "x")

    assert result.unique and value(result) == root


def test_the_zeros_of_a_reciprocal_gamma_function_deny_uniqueness():
    assert not solved("(x - 1)/gamma(x) = 0", "x").unique


def test_a_stationary_law_is_found_by_balancing_flows_and_eliminating():
    chain = Model("Weather", "0 < a < 1, 0 < b < 1").markov_chain([["1 - a", "a"], ["b", "1 - b"]])
    flows, eliminated, solved = (plain(x.line) for x in chain.stationary("share").steps)

    assert "a*pi_1 = b*pi_2" in flows
    assert "(1 + a/b)*pi_1 = 1" in eliminated
    assert "pi_1 = b/(a + b)" in solved
