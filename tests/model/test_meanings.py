"""Formulas whose meaning is easy to get wrong."""

import pytest
import sympy
from sympy import Rational

from derive import FalseStep, InputError, Model
from derive.notation import latex
from derive.report import render
from derive.report.output import summary


def value(model, formula, assume=""):
    result = model.derive(f"r{len(model.results)}", formula, assume).closed_form()
    assert result.verdict.status == "proved"
    return result.expr


def uniforms(assume=""):
    model = Model("Uniforms", assume)
    model.variable("B", weights={0: "1/2", 2: "1/2"})
    model.variable("X, Y", density="1", support="0 < x < 1")
    return model


def heavy_tails():
    model = Model("Heavy tails", assume="nu > 0")
    model.variable("C", density="1/(pi*(1 + c^2))")
    model.variable("Z", density="exp(-z^2/2)/sqrt(2pi)")
    model.variable("K", pmf="1/(k(k + 1))", support="k >= 1")
    gamma = "(nu/2)^(nu/2) w^(nu/2 - 1) exp(-nu w/2)/gamma(nu/2)"
    model.variable("W", density=gamma, support="w > 0")
    model.variable("T", density="sqrt(W/(2pi)) exp(-W t^2/2)")
    return model


@pytest.mark.parametrize("claim", ["E[Z K] = 0", "E[(-1)^K (K + 1)] = -log(2)", "E[T] = 0"])
def test_a_mean_that_converges_only_by_cancelling_is_not_proved(claim):
    assert heavy_tails().verify(claim).status == "undecided"


def test_a_mean_that_converges_absolutely_is_proved():
    assert heavy_tails().verify("E[T] = 0", assume="nu > 2").status == "proved"
    assert heavy_tails().verify("E[cos(Z)] = exp(-1/2)").status == "proved"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("Pr(X = 1/2 | X = 1/2)", 1),
        ("Pr(X = 1/2 | Y = 1/2)", 0),
        ("E[Y | X/Y = 2]", Rational(1, 3)),  # the density of Y is 8y on (0, 1/2)
        ("Pr(B = 2 | X + B X = 1/2)", Rational(1, 4)),
        ("Pr(Max(X, Y) <= 1/3)", Rational(1, 9)),
        ("Pr(Min(X, Y) <= 1/3)", Rational(5, 9)),
        ("Pr(Abs(X - Y) > 1/2)", Rational(1, 4)),
        ("E[X | floor(4X) = 1]", Rational(3, 8)),
        ("Pr(-log(X) > 2)", sympy.exp(-2)),
        ("Pr((1/2)^X < 1/sqrt(2))", Rational(1, 2)),
        ("P(X < 1/2 and Y < 1/2 or B = 2)", Rational(5, 8)),
        ("Corr[X, X + Y]^2", Rational(1, 2)),
    ],
)
def test_events_about_densities(formula, expected):
    assert value(uniforms(), formula) == expected


@pytest.mark.parametrize("formula", ["Pr(B = 0 | B X = 0)", "E[X | Max(X, Y) = 1/2]", "E[1/B]"])
def test_what_has_no_density_or_no_value_is_refused(formula):
    with pytest.raises(InputError):
        uniforms().expr(formula)


def test_a_claim_about_mixed_variables_is_checked_at_their_own_values():
    assert uniforms().verify("B(B - 2)X = 0").status == "proved"
    assert uniforms().verify("B(B - 1)X = 0").counterexample["B"] == 2


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("Subs(Pr(X < t), t, 5)", 1), ("Limit(Pr(X < t), t, oo)", 1)],
)
def test_a_bound_variable_forgets_what_was_assumed_of_its_name(formula, expected):
    assert value(uniforms("0 < t < 1"), formula) == expected


def test_an_integral_that_runs_backwards_keeps_its_integrand():
    assert value(uniforms(), "Integral(Pr(X < t), (t, 2, 0))") == Rational(-3, 2)


def test_a_given_value_is_not_captured_by_a_sum():
    model = Model("Two stages")
    model.variable("K", pmf="1/3", support="1 <= k <= 3")
    model.variable("J", pmf="1/K", support="1 <= j <= K")

    mean = model.derive("mean", "E[J | K = j]", "j integer, 1 <= j <= 3").closed_form()
    assert mean.function(3) == 2


def test_a_law_is_shown_with_what_it_depends_on_and_a_result_with_its_range():
    model = Model("Two stages")
    model.variable("K", pmf="1/3", support="1 <= k <= 3")
    model.variable("J", pmf="1/K", support="1 <= j <= K")
    model.derive("first", "Pr(K = k)").by_definition()

    assert "Pr(J = j | K) = 1/K" in render(model, "text")
    assert "where 1 <= k <= 3" in render(model["first"], "text")


def test_weights_that_depend_on_a_variable_cannot_be_negative():
    with pytest.raises(InputError, match="negative"):
        uniforms().variable("W", weights={0: "B", 1: "1 - B"})


def test_a_support_is_assumed_to_have_points_in_it():
    model = Model("Uniform")
    model.variable("X", density="1/(b - a)", support="a < x < b")

    assert model.facts.text == "a < b"


def test_outcomes_that_are_words_have_no_order():
    model = Model("Words")
    model.variable("H", weights={"a": "1/2", "b": "1/2"})

    for formula in ("Pr(H < 2)", "Pr(H = a)"):
        with pytest.raises(InputError, match="quotes"):
            model.expr(formula)


def test_a_name_carries_the_verdict_and_conditions_of_its_result():
    model = Model("Names")
    model.derive("cube", "x^3").cite("x", "a false theorem")
    model.derive("ratio", "(y^2 - 1)/(y - 1)").simplify()

    assert model.verify("cube = x").status == "cited"
    assert model.derive("twice", "2 cube").by_definition().verdict.status == "cited"
    assert model.verify("ratio = y + 1").conditions == ["y != 1"]
    assert summary(model["ratio"], {"y": 1})["results"]["ratio"]["value"] is None
    assert summary(model["ratio"], {"y": 2})["results"]["ratio"]["value"] == "3"


def test_a_result_is_not_used_outside_its_assumptions():
    model = Model("Names")
    model.derive("size", "Abs(x)", assume="x > 0").equals("x")

    assert model.verify("size = x").status == "refuted"
    assert model.verify("size = x", assume="x > 1").status == "proved"
    assert value(model, "Integral(size, (x, -1, 1))") == 1


def test_a_later_name_cannot_change_an_earlier_line():
    model = Model("Names")
    first = model.derive("first", "w + z").equals("z + w")
    model.derive("w", "1 + 1").equals("2")

    assert first.expr == sympy.Symbol("w") + sympy.Symbol("z")
    with pytest.raises(InputError, match="nothing to substitute"):
        model.derive("second", "3w").substitute()
    with pytest.raises(InputError, match="earlier lines use z"):
        model.define("z", "3")


def test_definitions_cannot_go_round_in_a_circle():
    model = Model("Names")
    model.define("a", "b + 1")

    with pytest.raises(InputError, match="itself"):
        model.define("b", "a + 1")


def test_an_argument_reaches_the_names_in_a_function():
    model = Model("Names", assume="0 < p < 1")
    model.variable("B", weights={1: "p", 0: "1 - p"})
    model.define("c", "p + 1")
    model.define("f(p)", "c*p*E[B]")

    assert model.derive("step", "f(1/2)").by_definition().closed_form().expr == Rational(3, 8)


def test_a_bound_is_reported_as_a_bound():
    model = Model("Bound")
    model.derive("square", "x^2").at_least("2x - 1")

    assert summary(model)["results"]["square"]["sign"] == ">="
    assert "at least 5" in render(model, "text", {"x": 3})
    with pytest.raises(InputError, match="one direction"):
        model["square"].cite("x^4", "a theorem", sign="<=")


@pytest.mark.parametrize("span", ["1, n", "0, n - 1"])
def test_a_function_of_data_takes_them_as_they_are_numbered(span):
    mean = Model("Data", "n positive integer").derive("mean", f"Sum(x[i], (i, {span}))/n")

    assert mean.function(3, [1.0, 2.0, 6.0]) == 3


def test_sympy_symbols_bring_their_assumptions():
    p, x = sympy.symbols("p x", positive=True)
    k = sympy.Symbol("k", integer=True)
    model = Model("SymPy", assume=p < 1)
    model.variable("K", pmf=p * (1 - p) ** (k - 1), support=k >= 1)

    assert model.facts.text == "p < 1, p > 0"
    assert value(model, "E[K]") == 1 / sympy.Symbol("p")
    assert model.verify(x, "Abs(x)").status == "proved"
    assert model.verify("x", "Abs(x)").status == "refuted"


def test_a_law_may_be_written_in_latex():
    model = Model("LaTeX", assume="0 < p < 1, n positive integer")
    model.variable("K", pmf=r"\binom{n}{k} p^k (1-p)^{n-k}", support=r"0 \le k \le n")

    assert model.verify(r"\operatorname{Var}(K)", "n p (1 - p)").status == "proved"


def test_an_equation_is_solved_through_an_exponential():
    median = Model("Median", "lambda > 0").derive("median", "1 - exp(-lambda m) = 1/2")

    assert latex(median.solve_for("m").line) == r"m = \frac{\log(2)}{\lambda}"
    assert (median.sign, median.verdict.status) == ("<=>", "proved")
    with pytest.raises(FalseStep):
        Model("Falling").derive("falling", "(1/2)^x < 4").rearrange("x < -2")


def test_an_equation_cannot_gain_a_factor_that_has_no_value():
    chain = Model("Zero").derive("zero", "x = 0").rearrange("x*Integral(1/t, (t, 0, 1)) = 0")

    assert chain.verdict.status != "proved"


def test_an_event_that_always_happens_changes_no_mean():
    model = Model("Waiting")
    model.variable("B", weights={0: "1/4", 2: "3/4"})
    model.variable("T", density="2exp(-2t)", support="t > 0")

    assert value(model, "E[T^2 | T != B or Max(T, B) <= 2]") == Rational(1, 2)


def test_a_result_that_a_later_line_uses_is_shown_with_its_name():
    model = Model("Names")
    model.derive("half", "x/2 + 0").equals("x/2")
    model.derive("whole", "2 half").equals("x", "double")

    text = render(model, "text")
    assert "named half" in text and "named whole" not in text


def test_a_divisor_that_cancels_must_not_be_zero_at_a_possible_outcome():
    assert uniforms().verify("E[B/B] = 1").status == "undecided"
    assert uniforms().verify("E[B/B | B > 0] = 1").status == "proved"
    assert uniforms().verify("E[X/X] = 1").status == "proved"


def test_the_variance_of_a_vector_is_a_matrix():
    assert value(uniforms(), "12 Var[Matrix([X, X - Y])]") == sympy.Matrix([[1, 1], [1, 2]])


def test_weights_may_be_python_quotients_and_words_are_not_numbers():
    model = Model("Thirds")
    model.variable("K", weights={0: 1 / 3, 3: 2 / 3})
    model.variable("J", weights={"1": 0.5, "2": 0.5})

    assert value(model, "E[K]") == 2
    with pytest.raises(InputError, match="words"):
        model.expr("Pr(J = 1)")
