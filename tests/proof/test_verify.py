import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

from derive import FalseStep, InputError, Verdict, assert_equal, closed_form, verify
from derive.cli import main
from derive.proof import budget

GEOMETRIC = "Sum(r^k, (k, 0, n - 1))", "(1 - r^n)/(1 - r)", "n nonnegative integer"


@pytest.mark.parametrize(
    ("claim", "assume", "conditions"),
    [
        ("x/x = 1", "", ["x != 0"]),
        ("x/x = 1", "x > 0", []),
        ("(a^2 - b^2)/(a - b) = a + b", "", ["a != b"]),
        ("(4p^2 - 1)/(2p - 1) = 2p + 1", "", ["p != 1/2"]),
        ("p/(p - p^2) = 1/(1 - p)", "p > 0", ["p != 1"]),
        ("x/sqrt(x) = sqrt(x)", "", ["x != 0"]),
        ("tan(x)*cos(x) = sin(x)", "", ["cos(x) != 0"]),
        ("exp(x)/exp(x) = 1", "", []),
        ("(1/gamma(n))/(1/gamma(n)) = 1", "", ["1/gamma(n) != 0"]),
        ("{} = {}".format(*GEOMETRIC), GEOMETRIC[2], ["r != 1"]),
        ("Sum(x[i]/x[i], (i, 1, n)) = n", "n > 0", ["x[i] != 0 for i from 1 to n"]),
    ],
)
def test_only_written_divisors_that_may_vanish_are_conditions(claim, assume, conditions):
    verdict = verify(claim, assume=assume)

    assert (verdict.status, verdict.conditions) == ("proved", conditions)


def test_a_refutation_gives_a_point_and_both_values():
    verdict = verify("(x + 1)^2", "x^2 + 1", "x > 0")
    x = verdict.counterexample["x"]

    assert verdict.status == "refuted"
    assert (verdict.left, verdict.right) == ((x + 1) ** 2, x**2 + 1)


def test_a_pole_leaves_a_claim_tested_and_is_named():
    verdict = verify("log(x^2)", "2*log(Abs(x))")

    assert verdict.status == "tested"
    assert "!= 0" in verdict.reason


def test_a_range_that_may_run_backwards_is_named():
    assert "assume n >= 0" in verify("Sum(k, (k, 1, n))", "n*(n + 1)/2").reason


def test_a_divergent_series_does_not_cancel():
    assert verify("Sum(1/k, (k, 1, oo)) - Sum(1/k, (k, 1, oo))", "0").status == "undecided"


def test_an_integral_with_no_value_equals_no_number():
    assert verify("Integral(x/((1 + x^2)*log(2 + x^2)), (x, -oo, oo))", "0").status == "refuted"


def test_a_limit_may_equal_infinity():
    assert verify("Limit(1/x, x, 0)", "oo").status == "proved"
    assert verify("Limit(1/x, x, 0)", "-oo").status != "proved"


def test_a_derivative_along_a_constraint_is_not_guessed():
    verdict = verify("Derivative(p*q, p)", "1 - 2p", "q = 1 - p")

    assert verdict.status == "undecided"
    assert "holds the other symbols fixed" in verdict.reason


def test_a_sympy_symbols_own_assumptions_count():
    positive, plain = sympy.Symbol("x", positive=True), sympy.Symbol("x")

    assert verify("sqrt(x^2)", positive).status == "proved"
    assert verify("sqrt(x^2)", plain).status == "refuted"
    with pytest.raises(InputError, match="contradict"):
        verify(positive, 1, "x < 0")


def test_a_false_matrix_claim_names_the_entry():
    verdict = verify("Matrix([[1, a], [0, 1]])^2", "Matrix([[1, a^2], [0, 1]])")

    assert verdict.status == "refuted"
    assert verdict.reason.startswith("Row 1, column 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x + 1",), "claims nothing"),
        (("x = 1", "2"), "either two sides or one whole relation"),
        (("Matrix([[1, 2]])", "1"), "one shape"),
        (("E[X]", "1"), "meaning from a model"),
        (("x", "x", ["x > 0"]), "Assumptions are text"),
        (("Matrix([[1, 1], [1, 1]])^n", "1"), "power of a matrix"),
        (("Sum(2^(-k), (k, oo, 0))", "2"), "runs backwards"),
        (("Sum(1, (k, 0, x))", "7", "0 < x < 1"), "limits of a sum are taken to be integers"),
    ],
)
def test_bad_claims_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        verify(*arguments)


def test_a_verdict_has_no_truth_value():
    with pytest.raises(TypeError, match="status"):
        bool(verify("1", "1"))


def test_a_chain_takes_its_weakest_status_and_all_conditions():
    links = [verify("a/a = 1"), Verdict("tested", "why"), Verdict("cited")]

    assert Verdict.combine(links) == Verdict("tested", "why", ["a != 0"])


def test_a_proof_by_cases_explains_each_case():
    text = verify("Piecewise((x, x > 0), (0, True))", "x*Heaviside(x, 0)").explain()

    assert "Where x > 0." in text and "Where x <= 0" in text


def test_a_verdict_displays_as_mathematics():
    shown = verify(*GEOMETRIC)._repr_markdown_()

    assert shown.startswith("$$\\sum_")
    assert "**proved**, provided that r != 1" in shown


def test_assert_equal_shows_both_sides_and_the_counterexample():
    assert_equal(*GEOMETRIC)
    with pytest.raises(FalseStep, match=r"(?s)1/p\n    = \(1 - p\)/p.*At p = "):
        assert_equal("1/p", "(1-p)/p", "0 < p < 1")


def test_assert_equal_accepts_tested_only_when_told_to():
    assert_equal("exp(log(x))", "x", allow_tested=True)
    with pytest.raises(AssertionError, match="allow_tested=True"):
        assert_equal("exp(log(x))", "x")


def test_closed_form_lists_the_divisor_that_it_introduces():
    value, verdict = closed_form(GEOMETRIC[0], GEOMETRIC[2])

    assert value.subs({"r": 3, "n": 4}) == 1 + 3 + 9 + 27
    assert (verdict.status, verdict.conditions) == ("proved", ["r != 1"])


def test_closed_form_writes_factors_that_are_positive():
    value, _ = closed_form(
        "Sum((k - n*p)^2*binomial(n,k)*p^k*(1-p)^(n-k), (k,0,n))", "n > 0, 0 < p < 1"
    )

    assert str(value) == "n*p*(1 - p)"


def test_closed_form_admits_failure():
    value, verdict = closed_form("Sum(sin(k^2), (k, 1, n))", "n > 0")

    assert isinstance(value, sympy.Sum) and verdict.status == "undecided"


def test_running_out_of_time_is_a_reason_and_leaves_no_trace():
    with ThreadPoolExecutor(1) as pool:
        hurried = pool.submit(verify, *GEOMETRIC, timeout=1e-9).result()

    assert hurried.status == "undecided" and "time ran out" in hurried.reason
    assert verify(*GEOMETRIC).status == "proved"


def test_a_deadline_belongs_to_its_own_thread():
    with budget.time_limit(0), ThreadPoolExecutor(1) as pool:
        assert pool.submit(budget.remaining).result() == float("inf")
        with pytest.raises(budget.OutOfTime):
            budget.check()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["sqrt(x^2) = x", "--assume", "x > 0"], 0),
        (["-x^2 <= 0"], 0),
        (["sqrt(x^2) = x"], 1),
        (["sqrt(x^2) = "], 2),
        (["x = x", "--assume", "x > 0, x < 0"], 2),
        (["x = x", "--timeout", "0"], 2),
        (["exp(log(x)) = x"], 3),
    ],
)
def test_the_command_exits_with_the_verdict(arguments, status):
    assert main(["verify", *arguments]) == status


def test_the_command_prints_a_counterexample_as_json(capsys):
    main(["verify", "2^n = n + 1", "--assume", "n integer, 0 <= n <= 2", "--json"])
    printed = json.loads(capsys.readouterr().out)

    assert (printed["counterexample"], printed["left"], printed["right"]) == ({"n": "2"}, "4", "3")


@pytest.mark.parametrize(
    ("formula", "written"),
    [
        ("Integral(exp(-r*x), (x, 0, c))", "(1 - exp(-c*r))/r"),
        ("Integral(x*r*exp(-r*(x - c)), (x, c, oo))", "c + 1/r"),
        ("Sum(s^k*exp(-r)*r^k/k!, (k, 0, oo))", "exp(r*(s - 1))"),
        (
            "Piecewise((Piecewise((y, y < 1), (1, True)), y > 0), (0, True))",
            "Piecewise((y, (y > 0) & (y < 1)), (1, y > 0), (0, True))",
        ),
    ],
)
def test_closed_form_is_written_as_a_person_would(formula, written):
    assert str(closed_form(formula, "r > 0, c > 0")[0]) == written


def test_an_enormous_degree_is_not_expanded():
    assert verify("(x^2 + 2x + 1)^(10^9)", "(x + 1)*(x + 1)^(2*10^9 - 1)").status == "proved"
    assert verify("(x^(10^9) - 1)/(x - 1) < 0", assume="x > 1").status != "proved"


def test_a_limit_of_2n_does_not_make_n_an_integer():
    verdict = verify("Sum(Abs(k - n), (k, 0, 2*n))", "n*(n + 1)", "n > 0")  # false at n = 1/2

    assert verdict.status != "proved"
    assert "must be an integer" in verdict.reason or verdict.status == "refuted"


def test_closed_form_drops_a_rewriting_that_changes_the_value(monkeypatch):
    monkeypatch.setattr("derive.proof.decide.tidy", lambda expr, facts: expr + 1)

    assert closed_form("Sum(k, (k, 1, n))", "n > 0")[0].subs("n", 4) == 10


@pytest.mark.parametrize(
    "gap", ["Sum(k, (k, 1, oo))", "gamma(Sum(k, (k, 1, n)) - 1)", "log(n - 1)"]
)
def test_beside_an_infinite_side_what_cancels_must_have_a_value(gap):
    written = f"Sum(1/k, (k, 1, oo)) + {gap} - {gap}"

    assert verify(written, "oo", "n positive integer").status != "proved"
    assert closed_form(written, "n positive integer")[1].status != "proved"
