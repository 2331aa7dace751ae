"""What names, copies, binders and averaging could hide from the prover. Model-labelled."""

import pytest

from derive import InputError, Model
from derive.model.opinion import Reviewer


@pytest.fixture(autouse=True)
def no_second_opinion(monkeypatch):
    monkeypatch.setattr(Reviewer, "on_claim", lambda self, claim, verdict: verdict)


@pytest.fixture(scope="module")
def mixed():
    model = Model("Mixed", "n positive integer")
    model.variable("S", weights={1: "1/2", -1: "1/2"})
    model.variable("B", weights={0: "1/2", 1: "1/2"})
    model.variable("X", density="1/(pi (1 + x^2))")
    model.variable("K", pmf="1/2^(k + 1)", support="k >= 0")
    model.define("Y", "B + E[X] - E[X]")
    model.define("W", "K + B/B")
    return model


def coin(assume="0 < p < 1", tails="1 - p"):
    model = Model("Coin", assume)
    model.variable("B", weights={0: tails, 1: "p"})
    return model


@pytest.mark.parametrize(
    "claim",
    [
        "E[S*Sum(X[i], (i, 1, n))] = 0",
        "E[Sum(K[i]/K[i], (i, 1, 3))] = 3",
        "E[Sum(S[i]*log(B[i] + a), (i, 1, n))] = 0",
        "Y = B",
        "E[Y] = 1/2",
        "W = K + 1",
        "E[Matrix([[B/B, B]])] = Matrix([[1, 1/2]])",
        "E[Piecewise((K/K, S = 1), (1, True))] = 1",
        "E[B*(E[X] - E[X])] = 0",
        "E[S*log(B + a)] = 0",
        "E[S*Sum(1/j, (j, B + 1, oo))] = 0",
        "E[1/(1/B + 1)] = 1/4",
        "Pr(1/B = 1) = 1/2",
        "Pr(log(K) = 0) = 1/4",
        "Pr(X + sqrt(S) > sqrt(S)) = 1/2",
    ],
)
def test_a_quantity_with_no_value_is_not_proved_to_have_one(mixed, claim):
    assert mixed.verify(claim).status == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        "Var[Sum(B[i], (i, 1, K))] = 3/4",
        "E[B/B | B = 1] = 1",
        "E[Piecewise((1/B, B > 0), (0, True))] = 1/2",
        "E[S*log(B + n)] = 0",
    ],
)
def test_a_guarded_quantity_keeps_its_proof(mixed, claim):
    assert mixed.verify(claim).status == "proved"


@pytest.mark.parametrize("quantity", ["Pr(sqrt(S) > 0)", "Pr(1/B > 0)", "E[Max(sqrt(S), 0)]"])
def test_ordering_what_is_not_real_is_an_input_error(mixed, quantity):
    with pytest.raises(InputError, match="no real value"):
        mixed.verify(quantity, 1)


@pytest.mark.parametrize(
    ("quantity", "right", "wrong"),
    [("H(B)", "p*B + 1", "p + 1"), ("h(p)", "p/2", "p^2"), ("d(p)", "p", "2p")],
)
def test_an_argument_is_not_captured_by_a_definition(quantity, right, wrong):
    model = coin()
    model.define("G(t)", "E[B*t]")
    model.define("H(t)", "G(t) + 1")
    model.define("h(t)", "Integral(t*E[B], (p, 0, 1))")
    model.define("d(t)", "Derivative(t*E[B], p)")
    assert model.verify(quantity, right).status == "proved"
    assert model.verify(quantity, wrong).status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        "Subs(Pr(B >= 0), p, 1/2) = 1",
        "Integral(E[B + 1], (p, 0, 1)) = 3/2",
    ],
)
def test_a_binder_respects_a_constraint_on_the_law(claim):
    assert coin("q = 1 - p, 0 < p < 1", "q").verify(claim).status == "proved"


def test_a_bound_symbol_is_not_tied_by_a_constraint():
    model = coin("q = 1 - p, 0 < p < 1", "q")
    assert model.verify("Sum(Derivative(p*q, p), (q, 1, 2)) = 2 - 4p").status != "proved"
    assert model.verify("Sum(Derivative(p*q, p), (q, 1, 2)) = 3").status != "refuted"


def test_a_law_is_not_moved_past_the_facts_that_wrote_it():
    model = Model("Uniform", "0 < x < 1")
    model.variable("U", density="1", support="0 < u < 1")
    model.variable("B", weights={1: "Pr(U <= x)", 0: "Pr(U > x)"})
    assert model.verify("Subs(E[B], x, 1/3) = 1/3").status == "proved"
    with pytest.raises(InputError, match="written out for x < 1"):
        model.verify("Subs(E[B], x, 2) = 2")


def test_a_cited_result_weakens_the_laws_and_definitions_that_use_it():
    model = coin()
    model.derive("r", "E[B]").cite("1/3", "a slip")
    model.variable("C", weights={1: "r", 0: "1 - r"})
    model.define("Y", "B + r")
    assert model.verify("E[C] = 1/3").status == "cited"
    assert model.verify("Y = B + 1/3").status == "cited"


def test_a_rounded_fraction_is_an_exact_outcome():
    model = Model("Thirds")
    model.variable("D", weights={1 / 3: "1/2", 2: "1/2"})
    model.define("Y", lambda d: float(d) / 2, of="D")
    assert model.verify("Pr(D = 1/3) = 1/2").status == "proved"
    assert model.verify("E[Y] = 7/12").status == "proved"


def test_a_step_between_equations_knows_the_outcomes():
    assert coin().derive("e", "B^2 = y").rearrange("B = y").verdict.status == "proved"


@pytest.mark.parametrize(
    ("before", "after"),
    [("x < y", "x + sqrt(z) < y + sqrt(z)"), ("x[i] > 0", "x[j] > 0")],
)
def test_a_step_that_does_not_follow_is_not_accepted(before, after):
    assert Model("Steps").derive("e", before).rearrange(after).verdict.status == "undecided"


def test_random_signs_give_a_sum_of_cauchy_variables_no_mean(mixed):
    assert mixed.verify("E[Sum(S[i]*X[i], (i, 1, n))] = 0").status != "proved"
