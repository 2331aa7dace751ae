"""Claims about models that are easy to get wrong. Each expected value is worked out by hand."""

import math
from fractions import Fraction
from itertools import product

import pytest

from derive import FalseStep, InputError, Model, incomplete_data
from derive.model import stated_laws
from derive.model.opinion import Reviewer
from derive.proof import Verdict


@pytest.fixture(autouse=True)
def no_second_opinion(monkeypatch):
    """The first opinion must be right by itself."""
    monkeypatch.setattr(Reviewer, "on_claim", lambda self, claim, verdict: verdict)
    monkeypatch.setattr(Reviewer, "on_inference", lambda self, *arguments: arguments[-1])


def waiting(assume="r > 0"):
    model = Model("Waiting", assume)
    model.variable("T", density="r exp(-r t)", support="t > 0")
    return model


@pytest.mark.parametrize(
    ("quantity", "right", "wrong"),
    [
        ("-E[Derivative(ell, r, 2)]", "1/r^2", "0"),
        ("E[Sum(V, (u, 1, 3))]", "6/r", "3u/r"),
        ("E[Integral(V, (u, 0, 2))]", "2/r", "2u/r"),
        ("E[Subs(twice, u, 1)]", "2/r", "2u/r"),
        ("E[Limit(V, u, 0)]", "0", "u/r"),
        ("h(3)", "3/r", "u/r"),
    ],
)
def test_a_named_quantity_keeps_its_parameters_under_a_binder(quantity, right, wrong):
    model = waiting()
    model.define("ell", "log(r) - r T")
    model.define("V", "u*T")
    model.define("twice", "2V")
    model.define("h(u)", "E[V]")

    assert model.verify(quantity, right).status == "proved"
    assert model.verify(quantity, wrong).status == "refuted"


@pytest.mark.parametrize(
    ("quantity", "right", "wrong"),
    [
        ("Limit(Pr(U <= x), x, oo)", "1", "oo"),
        ("Limit(Pr(U <= x), x, 2theta)", "1", "2"),
        ("Limit(Pr(U <= x), x, -oo)", "0", "-oo"),
        ("Limit(Pr(U <= x), x, theta/2)", "1/2", "1"),
        ("Subs(Pr(U <= x), x, x + theta)", "1", "x/theta + 1"),
        ("Integral(Pr(U <= x), (x, 0, 2theta))", "3theta/2", "2theta"),
        ("Integral(1, (x, 0, Pr(U <= x)))", "x/theta", "1"),
        ("Sum(Pr(U <= x theta), (x, 0, 2))", "2", "3"),
        ("Derivative(Pr(U <= x), x)", "1/theta", "0"),
        ("Limit(gap, x, 2theta)", "theta", "-theta"),
    ],
)
def test_facts_about_a_moving_variable_are_dropped(quantity, right, wrong):
    model = Model("Uniform", assume="0 < x < theta")
    model.variable("U", density="1/theta", support="0 < u < theta")
    model.derive("gap", "Abs(x - theta)").equals("theta - x")

    assert model.verify(quantity, right).status == "proved"
    assert model.verify(quantity, wrong).status == "refuted"


def test_a_derivative_uses_only_the_facts_that_hold_nearby():
    model = waiting("r > 0, n integer, s >= 0, a = 1")
    model.derive("wave", "sin(pi n)").equals("0")
    model.derive("square", "a^2").equals("1")

    assert model.verify("Derivative(wave, n)", "0").status == "refuted"
    assert model.verify("Derivative(square, a)", "0").status != "proved"
    assert model.verify("Derivative(Pr(T <= s), s)", "r exp(-r s)").status != "proved"  # at 0


def test_a_random_argument_is_not_captured_by_a_definition():
    model = Model("Uniform")
    model.variable("U", density="1", support="0 < u < 1")
    model.define("F(x)", "Pr(U <= x)")

    assert model.verify("E[F(U)]", "1/2").status == "proved"
    assert model.verify("F(U)", "1").status == "refuted"


def test_a_result_is_not_used_where_a_binder_breaks_its_condition():
    model = Model("Series", assume="n positive integer")
    model.derive("total", "Sum(q^j, (j, 0, n - 1))").closed_form()
    model.derive("ratio", "(1 - q^2)/(1 - q)").factor()

    assert model.verify("Subs(total, q, 1)", "n").status == "proved"
    assert model.verify("Subs(ratio, q, 1)", "2").status != "proved"
    assert model.verify("Limit(ratio, q, 1)", "2").status == "proved"


@pytest.mark.parametrize("scaled", ["c x < c y", "x (a - b)^2 < y (a - b)^2"])
def test_an_inequality_is_not_scaled_by_what_may_be_zero(scaled):
    with pytest.raises(FalseStep):
        Model("Order", assume="c >= 0").derive("line", "x < y").rearrange(scaled)
    assert Model("Order", "c > 0").derive("line", "x < y").rearrange("c x < c y").sign == "<=>"
    assert Model("Order", "c >= 0").derive("line", "x <= y").rearrange("c x <= c y").sign == "=>"


@pytest.mark.parametrize(
    "alternating", ["ff(-1, K)/(K - 1)!", "gamma(1/2 - K) gamma(1/2 + K) K/pi"]
)
def test_a_mean_that_converges_only_conditionally_is_not_proved(alternating):
    model = Model("Heavy")
    model.variable("K", pmf="1/(k(k + 1))", support="k >= 1")

    assert model.verify(f"E[{alternating}]", "log(2) - 1").status == "undecided"


def test_copies_whose_laws_differ_agree_with_enumeration():
    model = Model("Trials", assume="n positive integer, 0 < p[i] < 1")
    model.variable("Y", weights={1: "p[i]", 0: "1 - p[i]"})
    ps = [Fraction(1, 2), Fraction(1, 3), Fraction(1, 5)]

    def mean(f):
        chances = {
            ys: math.prod(p if y else 1 - p for p, y in zip(ps, ys))
            for ys in product((0, 1), repeat=3)
        }
        return float(sum(f(ys) * chance for ys, chance in chances.items()))

    for formula, f in [
        ("Sum(Y[j], (j, 1, n))^3", lambda ys: sum(ys) ** 3),
        (
            "Sum(j Y[j], (j, 1, n)) Sum(Y[i], (i, 1, n))",
            lambda ys: (ys[0] + 2 * ys[1] + 3 * ys[2]) * sum(ys),
        ),
        ("2^Sum(Y[i], (i, 1, n))", lambda ys: 2 ** sum(ys)),
    ]:
        function = model.derive(formula, f"E[{formula}]").function
        assert function(3, list(map(float, ps))) == pytest.approx(mean(f))
    assert model.verify("E[Sum(Y[i], (i, 1, n))]", "n p[i]").status == "refuted"


def test_a_letter_that_may_or_may_not_count_the_copies_is_refused():
    model = Model("Records", assume="n, i positive integer")
    model.variable("Y", weights={1: "1/i", 0: "1 - 1/i"})

    with pytest.raises(InputError, match="Cannot tell whether i"):
        model.expr("E[Sum(Y[i], (i, 1, n))]")


def test_outcomes_of_probability_zero_do_not_count():
    model = Model("Coin", assume="0 <= p <= 1")
    model.variable("B", weights={1: "p", 0: "1 - p"})

    assert model.verify("E[B] = B", assume="p = 1").status == "proved"
    assert model.verify("E[1/B] = 1", assume="p = 1").status == "proved"
    assert model.verify("E[B] = B").status == "refuted"


@pytest.mark.parametrize(
    "zero",
    [
        "log(Y) - log(Y)",
        "Z - Z",
        "exp(log(Y)) - Y",
        "gamma(Y) - gamma(Y)",
        "Y^(-a) Y^a - 1",
        "Sum(log(Y) - log(Y), (j, 1, 2))",
        "Piecewise((log(Y) - log(Y), a > 0), (0, True))",
        "E[Y | log(Y) - log(Y) = 0] - E[Y]",
    ],
)
def test_what_cancels_in_a_mean_must_have_a_value(zero):
    for least, status in ((0, "undecided"), (1, "proved")):
        model = Model("Count")
        model.variable("Y", weights={least: "1/2", 2: "1/2"})
        model.define("Z", "1/Y")

        assert model.verify(f"E[Y + {zero}]", "E[Y]").status == status


@pytest.mark.parametrize("given", ["X = y", "T > 1 and X = y"])
def test_a_condition_needs_a_random_variable(given):
    with pytest.raises(InputError, match="X = y has no random variable in it. The model has: T"):
        waiting().verify(f"E[T | {given}]", "1/r")


@pytest.mark.parametrize("doubted", ["sign", "total"])
def test_a_law_whose_sign_or_total_is_only_tested_gives_no_proved_mean(doubted, monkeypatch):
    model, tested = Model("Doubt", assume="0 < a < 1"), lambda *_, **__: Verdict("tested")
    with monkeypatch.context() as patch:
        if doubted == "total":
            patch.setattr(model, "judge", tested)
        else:
            patch.setattr(stated_laws, "_signs", lambda *_: [tested()])
        model.variable("B", weights={1: "a", 0: "1 - a"})

    assert model.verify("E[B]", "a").status == "tested"
    assert model.derive("mean", "E[B]").closed_form().verdict.status == "tested"


def test_a_canonical_parameter_is_real_throughout_the_model():
    model = Model("Square", assume="0 < a < 1, a != 1/2")
    model.variable("X", weights={0: "(1 - 2a)^2/2", 1: "1 - (1 - 2a)^2/2"})
    incomplete_data(model, observed="X")

    theta = model["canonical_parameter"].function
    assert [abs(theta(a)) for a in (0.25, 0.75)] == pytest.approx([math.log(7)] * 2)
