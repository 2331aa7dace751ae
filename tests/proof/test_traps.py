"""Claims that drew a wrong verdict from a simpler design. The labels are model-labelled."""

import pytest
import sympy

from derive.notation import as_node
from derive.proof import Assumptions, closed_form, verify
from derive.proof.claims.claim import claims_in
from derive.proof.kernel.theorem import Conjecture

FALSE_OR_MEANINGLESS = [
    # SymPy's automatic evaluation
    ("erf(acos(1 - 10^(-40))) = 0", ""),
    ("acot(-x) = -acot(x)", ""),
    ("acoth(-x) = -acoth(x)", "-1 < x < 1"),
    ("legendre(n, -x) = (-1)^n*legendre(n, x)", "n positive, 0 < x < 1"),
    ("erf(erfinv(x)) = x", "x > 1"),
    # Places and ranges
    ("Limit(sin(x)/x, x, I*oo) = 0", ""),
    ("Limit(1, x, gamma(a)) = 1", ""),
    ("Limit(Sum(sin(pi*x), (k, 1, floor(x))), x, oo) = 0", ""),
    ("Integral(1, (x, log(a), log(a))) = 0", ""),
    ("Integral(x/(a^2 + x^4), (x, -oo, oo)) = 0", ""),
    ("Limit(Sum((-1)^k, (k, 1, 2*m)) + 1/x, x, oo) = 0", "m > 0"),
    # A substitution that multiplies a part with no value by 0
    ("Subs(Derivative(Integral(t^2/x, (x, 0, 1)), t), t, 0) = 0", ""),
    ("Sum(t*Integral(1/x + k, (x, 0, 1)), (k, 1, n)) = 0", "t = 0"),
    ("Limit(x*Piecewise((log(a), x > -2), (0, True)), x, 0) = 0", ""),
    ("Limit(x*Sum(x*log(a + k), (k, 1, n)), x, 0) = 0", "n positive integer"),
    ("Limit(x*Sum(x*k, (k, 1, 2*a)), x, 0) = 0", "a > 0"),
    ("Subs(Derivative(log(a)*x, x, 2), x, 0) = 0", ""),
    ("t*Sum((-1)^k, (k, 1, oo)) < oo", "t = 0"),
    ("Integral(t*log(a)*x, (x, 0, 1)) = 0", "t = 0"),
    ("Integral(erfinv(x + 2)*(sin(x)^2 + cos(x)^2 - 1), (x, 0, 1)) = 0", ""),
    ("Integral(t*Piecewise((x*log(a), x > 0), (0, True)), (x, 0, 1)) = 0", "t = 0"),
    # A jump where poles of the gamma function cancel
    ("Limit(binomial(x - 1, x - 1), x, 0) = 0", ""),
    ("Limit(rf(-3, x + 1), x, 0) = -3", ""),
    # The zeros of 1/gamma
    ("x = 0", "x/gamma(y) = 0"),
    ("x = y", "x/n! = y/n!, n integer"),
    # What cancels must still have a value
    ("Sum(Sum(1, (j, 1, k))/k, (k, 0, n)) = n + 1", "n positive integer"),
    ("Sum(k/Sum(1, (j, 1, k)), (k, 0, n)) = n + 1", "n positive integer"),
    ("Sum(k*Sum(1/k, (j, 1, 2))/2^(k + 1), (k, 0, oo)) = 2", ""),
    ("Integral(k/(k + k*x), (x, 0, 1)) = log(2)", ""),
    ("Sum(Subs(Piecewise((k/x, x < 9), (1, True)), x, k), (k, 0, 3)) = 4", ""),
    ("Sum(Subs(k/x, x, k), (k, 0, n)) = n + 1", "n positive integer"),
    ("Piecewise((Sum(1, (j, 1, n))/n, n < 9), (1, True)) = 1", "n nonnegative integer"),
    ("Sum(Sum(1/j, (j, 1, oo)) - Sum(1/j, (j, 1, oo)), (k, 1, 3)) = 0", ""),
    ("Integral(floor(x)/floor(x), (x, 0, 2)) = 2", ""),
    ("Subs(x/x, x, 0) = 1", ""),
    ("Integral(1, (x, 0, 1 + log(a) - log(a))) = 1", ""),
    ("Sum(1, (k, 1, Sum(j, (j, 1, oo)) - Sum(j, (j, 1, oo)) + 3)) = 3", ""),
    ("Max(z, z) = z", "z complex"),
    ("Piecewise((1, sqrt(x) > 0), (1, True)) = 1", ""),
    # A fact or a period taken too far
    ("floor(x[2]) = x[2]", "x[1] integer"),
    ("Sum(Abs(k - n)*binomial(2*n, k), (k, 0, 2*n)) = n*binomial(2*n, n)", ""),
    ("Sum(Mod(k, 2*k)/2^k, (k, 1, oo)) = 1", ""),
    # One name bound twice
    (
        "Derivative(Sum(Sum(x[i], (i, 1, n))*x[i], (i, 1, n)), x[j])"
        " = Sum(x[i], (i, 1, n)) + n*x[j]",
        "n, j integer, 1 <= j <= n",
    ),
]

TRUE = [
    ("Integral(t*log(x), (x, 0, 1)) = 0", "t = 0"),
    ("Derivative(Sum(x[i]^2, (i, 1, n)), x[i]) = 2*x[i]", "n, i integer, 1 <= i <= n"),
    ("Piecewise((1, log(1 + exp(-500)) > 0), (0, True)) = 1", ""),
    ("sqrt((Integral(exp(-(x - 1000)^2), (x, -oo, oo)) - 1)^2) = sqrt(pi) - 1", ""),
    ("sqrt((acos(1 - 10^(-40)) - 10^(-30))^2) = acos(1 - 10^(-40)) - 10^(-30)", ""),
    ("acot(-x) = pi/2", "x = 0"),
    (
        "Derivative(Sum((x[i] - Sum(x[i], (i, 1, n))/n)^2, (i, 1, n)), x[i])"
        " = 2*(x[i] - Sum(x[i], (i, 1, n))/n)",
        "n, i integer, 1 <= i <= n",
    ),
]


@pytest.mark.parametrize(("claim", "assume"), FALSE_OR_MEANINGLESS)
def test_claim_that_fails_somewhere_is_not_proved(claim, assume):
    assert verify(claim, assume=assume, timeout=60).status != "proved"


@pytest.mark.parametrize(("claim", "assume"), TRUE)
def test_true_claim_is_proved(claim, assume):
    assert verify(claim, assume=assume, timeout=60).status == "proved"


def test_narrow_piece_of_an_integrand_is_not_overlooked():
    narrow = "Integral(Piecewise((1, sin(x) > 0.999999), (0, True)) + exp(-x^3), (x, 0, 3))"

    assert verify(f"{narrow} > 0.895", timeout=60).status == "tested"  # 0.8930 + 0.0028


def test_sympy_is_its_usual_self_after_a_verdict():
    verify("sqrt(Sum(k, (k, 1, 3))^2) = 6")

    assert sympy.Sum(sympy.Symbol("k"), ("k", 1, 3)).is_number


@pytest.mark.parametrize("jumping", ["acot(x)", "atan2(x, -1)", "log(I*x - 1)"])
def test_a_derivative_across_a_branch_cut_is_not_tested(jumping):
    slope = sympy.sympify(jumping).diff(sympy.Symbol("x"))
    assert verify(f"Derivative({jumping}, x)", slope).status in ("undecided", "refuted")


def test_a_derivative_by_an_eliminated_symbol_is_evaluated():
    assert verify("Derivative(3, q) = 0", assume="q = 1 - p").status == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "Subs(t*Sum((-1)^k, (k, 1, oo)), t, 0) = 0",
        "Subs(Derivative(t^2*Sum((-1)^k, (k, 1, oo)), t), t, 0) = 0",
        "Sum((k - 1)*Integral(x^(-k), (x, 1, oo)), (k, 1, 3)) = 2",
    ],
)
def test_the_kernel_alone_does_not_take_0_times_a_divergent_part_as_0(claim):
    (parsed,) = claims_in([as_node(claim)])

    assert Conjecture(parsed, Assumptions()).by_any_method() is None


def test_an_assumed_zero_does_not_give_a_divergent_series_a_closed_form():
    assert closed_form("t*Sum(1/k, (k, 1, oo)) + 1", "t = 0")[1].status == "undecided"
    assert closed_form("t*Sum(1/k^2, (k, 1, oo)) + 1", "t = 0")[0] == 1
