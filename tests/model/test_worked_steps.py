"""The lines between a sum or an integral and its closed form, and the form of the result."""

import time

import mpmath
import pytest
import sympy

from derive import Model, incomplete_data, maximum_likelihood
from derive.model.worked import integrals, moves
from derive.notation import latex, plain, read, to_sympy
from derive.notation.editing import names_in
from derive.report import render

GAMMA, NORMAL = "X ~ Gamma(shape=a, rate=b)", "X ~ Normal(mean=mu, sd=sigma)"


def worked(formula, assume="", **options):
    return Model("Worked", assume).derive("result", formula).closed_form(**options)


def reasons(result):
    parts = ([x if isinstance(x, str) else plain(x) for x in step.reason] for step in result.steps)
    return ["".join(part) for part in parts]


@pytest.mark.parametrize(
    ("formula", "assume", "named", "answer"),
    [
        ("E[X]", GAMMA, ["by definition", "take out constants", "gamma integral"], "a/b"),
        ("E[exp(t*X)]", NORMAL, ["complete the square"], "exp(mu*t + sigma^2*t^2/2)"),
        ("Pr(X > c)", NORMAL, ["substitute z = (x - mu)/sigma"], "1 - Phi((c - mu)/sigma)"),
        ("E[X]", "X ~ Weibull(shape=k, scale=c)", ["substitute u = (x/c)^k"], "c*gamma(1 + 1/k)"),
        ("E[X]", "X ~ Poisson(m)", ["shift the index, j = x - 1", "exponential series"], "m"),
        ("E[s^X]", "X ~ Binomial(n, p), s > 0", ["binomial theorem"], "(1 - p + p*s)^n"),
        ("E[X]", "X ~ Geometric(p=p, start=1)", ["differentiate the geometric series"], "1/p"),
        ("E[X | X > 0]", NORMAL, ["linearity"], "mu + sigma*phi(mu/sigma)/Phi(mu/sigma)"),
        (
            "Pr(X > k)",
            "X ~ Geometric(p=p, start=1), k positive integer",
            ["geometric series"],
            "(1 - p)^k",
        ),
        (
            "Pr(X < Y)",
            "X ~ Exponential(rate=a), Y ~ Exponential(rate=b)",
            ["inner integral"],
            "a/(a + b)",
        ),
        ("Integral(x*sin(x), (x, 0, pi))", "", ["integrate by parts"], "pi"),
        ("Limit((1 + r/n)^n, n, oo)", "", ["take logarithms", "take the limit"], "exp(r)"),
        ("Limit((1 - cos(x))/x^2, x, 0)", "", ["L'Hôpital's rule"] * 2, "1/2"),
        ("Derivative(x/(1 + x), x)", "x > 0", ["quotient rule"], "1/(x + 1)^2"),
        ("Pr(X > 3)", "X ~ Binomial(5, p)", ["write out the terms"], "p^4*(5 - 4*p)"),
        ("Var[2*X - Y]", "X, Y ~ Poisson(m)", ["independence"], "5*m"),
        ("Var[Y]", "N ~ Poisson(m), Y ~ Binomial(N, p)", ["the law of total variance"], "m*p"),
        (
            "E[Sum(X[i], (i, 1, N))]",
            "N ~ Poisson(m), X[i] ~ Bernoulli(p)",
            ["Wald's identity"],
            "m*p",
        ),
        (
            "E[P | Y = 1]",
            "P ~ Beta(a, b), Y ~ Bernoulli(P)",
            ["the posterior is Beta(a + 1, b)", "beta integral"],
            "(a + 1)/(a + b + 1)",
        ),
    ],
)
def test_a_result_comes_with_the_textbook_s_steps(formula, assume, named, answer):
    result = worked(formula, assume)

    assert [reason for reason in reasons(result) if reason in named] == named
    assert plain(result.line) == answer
    assert {step.verdict.status for step in result.steps} == {"proved"}
    assert len(result.steps) <= 8


def test_every_line_has_the_value_that_quadrature_gives():
    result = worked("Integral(x^2*exp(-a*x), (x, 0, t))", "a > 0, t > 0")
    expected = mpmath.quad(lambda x: x**2 * mpmath.exp(-2 * x), [0, 3])

    assert len(result.steps) >= 3
    for step in result.steps:
        line = sympy.sympify(plain(step.line)).subs({"a": 2, "t": 3})
        assert float(line.evalf()) == pytest.approx(float(expected))


def test_uncorrelated_terms_are_not_called_independent():
    result = worked("Var[X + X^2]", "X ~ Normal(0, 1)")

    assert reasons(result)[0] == "bilinearity"
    assert result.formula == "3"


def test_a_slow_machine_writes_the_same_lines(monkeypatch):
    usual, clock = reasons(worked("E[X^2]", GAMMA)), time.thread_time
    monkeypatch.setattr(time, "thread_time", lambda: 20 * clock())

    assert reasons(worked("E[X^2]", GAMMA)) == usual


def test_a_posterior_is_shown_up_to_its_constant():
    model = Model("Coin", "P ~ Beta(a, b), Y ~ Bernoulli(P)")
    text = render(model.law("posterior", "P | Y = 1"), "text")

    assert "∝ p^a*(1 - p)^(b - 1)" in text
    assert "Density(P | Y = 1, p) = p^a*(1 - p)^(b - 1)/beta(a + 1, b)" in text


@pytest.mark.parametrize(
    ("assume", "shown"),
    [
        ("Z ~ Bernoulli(1 - w), w > 0", "0 < w <= 1"),
        ("X ~ Gamma(shape=nu/2, rate=1)", "nu > 0"),
        ("0 <= k, k <= n, 2*k >= 3", "3/2 <= k <= n"),
        ("k <= m, m <= N", "k <= m <= N"),
        ("0 < x < y < 1, a*b > 0", "0 < x < y < 1, a*b > 0"),
    ],
)
def test_the_bounds_of_a_symbol_are_stated_once(assume, shown):
    assert f"Assumptions: {shown}." in render(Model("Bounds", assume), "text")


def test_without_steps_or_with_a_reason_there_is_one_leap():
    assert reasons(worked("E[X]", GAMMA, steps=False)) == ["closed form"]
    assert reasons(worked("E[X]", GAMMA, reason="a known mean")) == ["a known mean"]


@pytest.mark.parametrize("wrong", ["2/a", "(a^2 - 1)/(a*(a - 1)*(a + 1))"])
def test_a_false_line_or_one_with_a_new_condition_is_left_out(monkeypatch, wrong):
    guess = moves.evaluated("guess", to_sympy(read(wrong)))
    monkeypatch.setattr(integrals, "MOVES", (lambda problem: guess,))

    result = worked("Integral(exp(-a*x), (x, 0, oo))", "a > 0")

    assert reasons(result) == ["closed form"]
    assert (result.formula, result.verdict.conditions) == ("1/a", [])


def test_a_false_textbook_form_is_not_used(monkeypatch):
    monkeypatch.setattr("derive.model.forms.textbook", lambda value, facts: value + 1)

    assert worked("E[X]", GAMMA).formula == "a/b"


def test_a_new_variable_takes_no_letter_that_is_in_use():
    result = worked("Pr(X > z)", NORMAL)

    assert "substitute u = (x - mu)/sigma" in reasons(result)


def test_a_density_is_not_integrated_over_a_letter_that_counts():
    result = worked("Pr(X <= x)", "X ~ Exponential(rate=a), x > 0")

    assert "(u, 0, x)" in plain(result.steps[0].line)


def test_phi_replaces_erf_only_where_it_is_simpler():
    assert worked("Integral(exp(-x^2/2)/sqrt(2*pi), (x, -oo, z))").formula == "Phi(z)"
    assert "erf(z)" in worked("Integral(exp(-x^2), (x, 0, z))").formula


def test_the_root_of_two_pi_stays_whole():
    s, root = sympy.Symbol("s"), sympy.sqrt(2 * sympy.pi)

    assert latex(1 / (s * root)) == r"\frac{1}{\sqrt{2 \pi} s}"
    assert [plain(c * root) for c in (1, -3, 1 / sympy.pi)] == [
        "sqrt(2*pi)",
        "-3*sqrt(2*pi)",
        "sqrt(2/pi)",
    ]


def test_a_fragment_defines_the_symbols_that_were_invented_for_it():
    model = Model("Pareto", assume="a > 0")
    model.variable("X", density="a*x^(-a - 1)", support="x > 1")
    maximum_likelihood(model, "X", parameters="a")

    assert "tbar = 1/n*Sum(log(x[i]), (i, 1, n));" in render(model["estimate_a"], "text")
    assert "tbar" not in render(model["information"], "text")


def test_each_symbol_in_a_fragment_of_incomplete_data_is_the_author_s_or_is_defined():
    model = Model("Lifetimes", "T ~ Exponential(rate=a)")
    incomplete_data(model, observed={"failed": "T = t", "censored": "T > t"})

    for result in model.results.values():
        names = set().union(*(names_in(step.line) for step in result.steps)) - {"T", "a", "t"}
        glossary = " ".join(render(result, "text").partition("\nHere")[2].split())
        assert all(f"{x} is " in glossary or f"{x} = " in glossary for x in names), result.name


def test_a_recurrence_shows_its_general_solution():
    result = Model("Towers").solve("moves", "T(n + 1) = 2*T(n) + 1, T(0) = 0", unknowns="T")

    assert "C_1*2^n - 1" in plain(result.steps[0].line)
    assert (result.formula, result.unique) == ("2^n - 1", True)
