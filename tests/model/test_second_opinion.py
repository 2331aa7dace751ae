"""The unfolding of Pr, E, Var and Cov is broken on purpose, and the laws must notice."""

import pytest
import sympy

from derive import Model, verify
from derive.model import equations
from derive.model.operators import definitions
from derive.model.probability.space import Space
from derive.model.probability.variables import Continuous
from derive.model.samples import moments


def everything():
    model = Model("Laws", assume="0 < p < 1, r > 0, n positive integer, 0 < w[i] < 1")
    model.variable("B", weights={1: "p", 0: "1 - p"})
    model.variable("C", weights={"heads": "1/4 + B/2", "tails": "3/4 - B/2"})
    model.variable("K", pmf="exp(-r) r^k/k!", support="k >= 0")
    model.variable("T", density="r exp(-r t)", support="t > 0")
    model.variable("U, V", density="1", support="0 < u < 1")
    model.variable("H", weights={1: "U", 0: "1 - U"})
    model.variable("Y", weights={1: "w[i]", 0: "1 - w[i]"})
    model.define("D", "2B + 1")
    model.define("odd", lambda b: 2 * b + 1, of="B")
    return model


MEANS = [
    ("E[D]", "2p + 1"),
    ("E[odd]", "2p + 1"),
    ("Pr(C = 'heads')", "1/4 + p/2"),
    ("E[K^2]", "r + r^2"),
    ("Pr(T > 2)", "exp(-2r)"),
    ("E[U V]", "1/4"),
    ("E[Sum(B[i], (i, 1, n))]", "n p"),
    ("E[Sum(Y[j], (j, 1, n))]", "Sum(w[i], (i, 1, n))"),
    ("Derivative(E[T], r)", "-1/r^2"),
    ("Limit(Pr(B < x), x, oo)", "1"),
]


@pytest.mark.parametrize(("mean", "value"), MEANS)
def test_a_doubled_mean_is_neither_proved_nor_used_to_refute(mean, value, monkeypatch):
    assert everything().verify(mean, value).status == "proved"
    model = everything()
    monkeypatch.setattr(definitions, "_checked", lambda total, _: 2 * total)

    false, true = model.verify(mean, f"2*({value})"), model.verify(mean, value)

    assert false.status == "undecided"
    assert "computed from the laws" in false.reason
    assert true.status != "refuted" or "w" in value  # a counterexample in data is not read back


@pytest.mark.parametrize(
    ("conditional", "unconditional"),
    [
        ("E[U | H = 1]", "1/2"),
        ("Pr(B = 1 | C = 'heads')", "p"),
        ("Var[U | U < 1/2]", "1/12"),
        ("E[H | U = 1/3]", "1/2"),
        ("Cov[U, H | U > 1/2]", "1/12"),
    ],
)
def test_a_forgotten_condition_is_noticed(conditional, unconditional, monkeypatch):
    model = everything()
    monkeypatch.setattr(Space, "given", lambda *_: (sympy.S.One, sympy.true))

    assert "computed from the laws" in model.verify(conditional, unconditional).reason


def test_a_step_that_the_engine_writes_is_reviewed(monkeypatch):
    model, total = everything(), Continuous.total
    monkeypatch.setattr(Continuous, "total", lambda self, g, *rest: total(self, g + 1, *rest))

    assert model.derive("defined", "E[T]").by_definition().verdict.status == "undecided"
    assert model.derive("closed", "E[T]").closed_form().verdict.status == "undecided"


def test_copies_taken_for_one_variable_are_noticed(monkeypatch):
    model = everything()
    monkeypatch.setattr(
        moments, "mean_of_product", lambda terms, n, mean: n ** len(terms) * mean(sympy.Mul(*terms))
    )

    assert model.verify("Var[Sum(B[i], (i, 1, n))]", "n^2 p(1 - p)").status == "undecided"


def test_a_proof_of_something_else_does_not_prove_a_step():
    step = Model("Sums").derive("two", "1 + 1").record("3", "", verify("1", "1"))

    assert step.verdict.status == "undecided"


@pytest.mark.parametrize(
    ("first", "second"),
    [("x^2 = 4", "x = 2"), ("x = a", "x^2 = a^2"), ("x < y", "c x < c y"), ("x = 2a", "x = a")],
)
def test_lines_wrongly_called_equivalent_are_noticed(first, second, monkeypatch):
    monkeypatch.setattr(equations, "same_solutions", lambda *_: verify("1", "1"))

    chain = Model("Moves", assume="c >= 0").derive("line", first).rearrange(second)

    assert chain.verdict.status == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        "E[(T + 10^20) - 10^20] = 1/r",
        "exp(50r) Pr(T > 50) = 1",
        "E[K | K < 2] = r/(1 + r)",
        "E[H | U] = U",
        "Pr(U + V < 1) = 1/2",
    ],
)
def test_rounding_and_far_tails_raise_no_objection(claim):
    assert everything().verify(claim).status == "proved"
