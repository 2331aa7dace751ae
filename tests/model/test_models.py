from fractions import Fraction
from itertools import product

import pytest
import sympy
from sympy import Rational

from derive import FalseStep, InputError, Model


def at(result, **values):
    return result.expr.subs({sympy.Symbol(x): Rational(v) for x, v in values.items()})


def dice(count=2):
    model = Model("Dice", assume="0 < a < 1/2, 2a + 4b = 1")
    faces = {(face, int(face in (1, 6))): "a" if face in (1, 6) else "b" for face in range(1, 7)}
    for i in range(count):
        model.variable(f"D{i}, S{i}", weights=faces)
    model.define("y", " + ".join(f"D{i}" for i in range(count)))
    model.define("x", f"({' + '.join(f'S{i}' for i in range(count))})/{count}")
    return model


def retries():
    model = Model("Retries", assume="0 < p < 1")
    model.variable("K", pmf="p*(1-p)^(k-1)", support="1 <= k")
    return model


def test_a_conditional_probability_has_the_chance_of_what_is_given_below_it():
    result = dice().derive("given_four", "Pr(x = 1/2 | y = 4)").by_definition()

    assert result.latex == r"\frac{2 a b}{2 a b + b^{2}}"
    assert result.verdict.status == "proved"


def test_a_ratio_that_cancels_is_still_printed_as_one():
    assert dice().derive("r", "Pr(x = 1/2 | y = 3)").by_definition().latex == r"\frac{2 a b}{2 a b}"


def test_a_mean_conditional_variance_matches_enumeration():
    chance = {face: Fraction(1, 10) if face in (1, 6) else Fraction(1, 5) for face in range(1, 7)}
    moments = {}
    for roll in product(chance, repeat=3):
        weight = chance[roll[0]] * chance[roll[1]] * chance[roll[2]]
        x = Fraction(sum(face in (1, 6) for face in roll), 3)
        cell = moments.setdefault(sum(roll), [0, 0, 0])
        for power in range(3):
            cell[power] += weight * x**power
    expected = sum(second - first**2 / total for total, first, second in moments.values())

    assert at(dice(3).derive("within", "E[Var[x | y]]"), a="1/10") == expected


def test_a_claim_about_a_conditional_mean_is_checked_at_each_value():
    model = dice()

    assert model.verify("E[D0 | y]", "y/2").status == "proved"
    assert model.verify("E[D0 | y]", "7/2").status == "refuted"
    assert model.verify("Var[x]", "E[Var[x|y]] + Var[E[x|y]]").status == "proved"


def test_outcomes_may_be_words_and_functions_may_be_python():
    model = Model("Genes", assume="0 < p < 1")
    for name in ("G1", "G2"):
        model.variable(name, weights={"A": "p", "O": "1 - p"})
    model.define("group", lambda g, h: "A" if "A" in (g, h) else "O", of="G1, G2")

    assert model.verify("Pr(group = 'A')", "1 - (1-p)^2").status == "proved"
    assert model.verify("Pr(G1 = 'O' | group = 'A')", "(1-p)/(2-p)").status == "proved"
    assert model.verify("Pr(group != 'A')", "1 - p").status == "refuted"


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        ("E[K]", "1/p"),
        ("Var[K]", "(1-p)/p^2"),
        ("Pr(K = k)", "p(1-p)^(k-1)"),
        ("Pr(K = 0)", "0"),
        ("Pr(K = 3/2)", "0"),
        ("Pr(K > 2)", "(1-p)^2"),
        ("Pr(K < 5/2)", "1 - (1-p)^2"),
        ("Pr(K < 0)", "0"),
        ("Pr(K != 1)", "1 - p"),
        ("Pr((K = 1) & (K < 3))", "p"),
        ("Pr((K < 3 | K = 2))", "p + p(1-p)"),
        ("E[K | K > 3]", "3 + 1/p"),
        ("Cov[K, 2K + 1]", "2(1-p)/p^2"),
    ],
)
def test_a_pmf_gives_events_and_moments_their_meaning(quantity, value):
    model = retries()

    assert model.verify(quantity, value).status == "proved"
    assert model.verify(quantity, f"{value} + p/7").status == "refuted"


def test_a_law_may_mention_an_earlier_variable():
    model = Model("Coin of unknown bias")
    model.variable("P", density="1", support="0 < p < 1")
    model.variable("X", weights={1: "P", 0: "1 - P"})

    assert model.verify("E[P | X = 1]", "2/3").status == "proved"
    assert model.verify("E[X | P]", "P").status == "proved"
    assert model.verify("Var[E[X | P]]", "1/12").status == "proved"


def test_a_density_can_be_given_an_event_or_a_sum():
    model = Model("Waits", assume="mu > 0, s > 0")
    for name in "TU":
        model.variable(name, density=f"exp(-{name.lower()}/mu)/mu", support=f"{name.lower()} > 0")

    assert model.verify("E[T | T > s]", "s + mu").status == "proved"
    assert model.verify("Pr(T < U)", "1/2").status == "proved"
    assert model.verify("Pr(T = s)", "0").status == "proved"
    assert model.verify("E[T | T + U = s]", "s/2").status == "proved"


def test_a_false_step_says_where_and_shows_both_sides():
    chain = retries().derive("mean", "E[K]").by_definition().equals("p/(1 - (1-p))^2")

    with pytest.raises(FalseStep) as caught:
        chain.equals("(1-p)/p")

    message = str(caught.value)
    assert message.startswith(f"test_models.py:{caught.traceback[0].lineno + 1}: step 3 of mean")
    assert "p/(1 - (1 - p))^2\n    = (1 - p)/p" in message
    assert "At p = 1/2 the first line is 2 and the second is 1." in message
    assert "simplifies to 1/p" in message


@pytest.mark.parametrize(
    ("start", "move", "line"),
    [
        ("x^2 - y^2", lambda d: d.factor(), "(x - y)*(x + y)"),
        ("(x + 1)^2", lambda d: d.expand(), "x^2 + 2*x + 1"),
        ("2x^2 + 4x + 5", lambda d: d.complete_the_square("x"), "2*(x + 1)^2 + 3"),
        ("x*y + x + 1", lambda d: d.collect("x"), "(y + 1)*x + 1"),
        ("1/(x(x + 1))", lambda d: d.partial_fractions("x"), "1/x - 1/(x + 1)"),
        ("Derivative(x^3, x)", lambda d: d.closed_form(), "3*x^2"),
    ],
)
def test_the_engine_writes_the_line_of_a_move(start, move, line):
    result = move(Model("Algebra").derive("r", start))

    assert (result.formula, result.verdict.status) == (line, "proved")


def test_only_a_value_that_the_assumptions_give_may_be_substituted():
    model = dice()

    assert model.derive("ok", "4b").substitute(b="(1 - 2a)/4").verdict.status == "proved"
    with pytest.raises(FalseStep):
        model.derive("wrong", "4b").substitute(b="a")


def test_earlier_results_and_named_functions_are_reused():
    model = retries()
    model.define("G(n)", "Sum(Pr(K = k), (k, 1, n))")
    model.derive("mean", "E[K]").closed_form()

    assert model.derive("twice", "2E[K]").substitute().formula == "2*(1/p)"
    assert model.verify("mean*G(1)", "1").status == "proved"


def test_a_chain_takes_its_weakest_status_and_one_direction():
    chain = Model("Bounds").derive("r", "x^2 + 1").at_least("2x").cite("2x", "a theorem")

    assert chain.verdict.status == "cited"
    with pytest.raises(InputError, match="one direction"):
        chain.at_most("x^2 + 1")


def test_equations_record_the_condition_that_each_move_needs():
    chain = Model("Roots").derive("r", "x/(x - 1) = 2/(x - 1) + x").clear_denominators()

    assert chain.verdict.conditions == ["x - 1 != 0"]
    assert Model("Roots").derive("r", "x^2 = x").divide_by("x").verdict.conditions == ["x != 0"]


def test_a_root_is_dropped_only_by_assumption_or_on_condition():
    def solved(assume):
        return Model("Roots", assume=assume).derive("r", "x^2 = 4").solve_for("x")

    assert solved("x > 0").formula == "x = 2"
    assert solved("").drop_root("-2").verdict.conditions == ["x != -2"]
    with pytest.raises(InputError, match="no root"):
        solved("").drop_root()


@pytest.mark.parametrize("line", ["x = 2", "x^2 = 5", "x(x - 3) = 0"])
def test_an_equation_that_loses_a_solution_is_false(line):
    with pytest.raises(FalseStep, match="the first line holds and the second does not"):
        Model("Roots").derive("r", "x^2 = 4").rearrange(line)


def test_an_equation_that_gains_solutions_only_follows():
    assert Model("Roots").derive("r", "x = 2").rearrange("x^2 = 4").steps[0].sign == "=>"


def test_a_change_of_variables_is_checked_by_changing_back():
    chain = Model("Socks").derive("r", "x^2 - (2y + 1)x + y - y^2 = 0")
    chain.change_variables(z="2x - 2y - 1")

    assert chain.formula == "z^2 - 8*y^2 = 1"
    with pytest.raises(FalseStep):
        chain.rearrange("z^2 = 8y^2 - 1")


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (lambda m: m.variable("X", weights={0: "p", 1: "p"}), "do not sum to 1"),
        (lambda m: m.variable("X", weights={0: "1 + p", 1: "-p"}), "negative"),
        (lambda m: m.variable("X", pmf="p^x", support="x >= 0"), "do not sum to 1"),
        (lambda m: m.variable("X", pmf="1", support="x^2 < 1"), "must bound x"),
        (lambda m: m.variable("K", weights={0: 1}), "already"),
        (lambda m: m.assume("p > 2"), "contradict"),
        (lambda m: m.expr("E[K | K < 0]"), "cannot happen"),
        (lambda m: m.expr("E[Z]"), "no random variable"),
        (lambda m: m.expr("Pr(K)"), "needs an event"),
        (lambda m: (m.derive("mean", "E[K]"), m["maen"]), "Did you mean mean"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(state, message):
    with pytest.raises(InputError, match=message):
        state(retries())


def test_an_erratum_must_really_be_one():
    with pytest.raises(FalseStep, match="to be refuted"):
        retries().erratum("a book", printed="E[K] = 1/p", correct="E[K] = 1/p")
