"""Phi, phi, Phi_inv, expit and logit, from reading to numbers."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy

import derive
import numeric
from derive import notation
from derive.errors import InputError
from numeric.exact import evaluate
from numeric.statistical import Phi, Phi_inv, expit, logit, phi

x = sympy.Symbol("x")
mp = mpmath.mp.clone()
mp.dps = 340

REFERENCE = {
    Phi: (mp.ncdf, [-37.0, -8.5, -0.3, 1e-9, 2.0, 9.0]),
    phi: (mp.npdf, [-37.0, 0.0, 1.5]),
    Phi_inv: (
        lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1),
        [1e-90, 0.025, 0.5 + 2**-40, 1 - 2**-50],
    ),
    expit: (lambda t: 1 / (1 + mp.exp(-t)), [-700.0, -1e-9, 3.0, 800.0]),
    logit: (lambda p: mp.log(p / (1 - p)), [1e-300, 0.2, 0.5 + 2**-40, 1 - 2**-50]),
}


@pytest.mark.parametrize("f", REFERENCE, ids=str)
def test_values_are_accurate_in_the_tails(f):
    reference, points = REFERENCE[f]
    expected = pytest.approx([float(reference(mp.mpf(t))) for t in points], rel=1e-12, abs=0)

    assert [float(evaluate(f(sympy.Rational(t)), {}).ball.real) for t in points] == expected
    assert list(numeric.lambdify([x], f(x))(np.array(points))) == expected
    assert [float(f(sympy.Rational(t))) for t in points] == expected


def test_plain_sympy_takes_them():
    assert sympy.diff(Phi(2 * x), x) == 2 * phi(2 * x)
    assert sympy.simplify(Phi(x).rewrite(sympy.erf) - (1 + sympy.erf(x / sympy.sqrt(2))) / 2) == 0
    assert sympy.lambdify(x, Phi(x) / expit(x), "math")(-20) == pytest.approx(
        float(mp.ncdf(-20) * (1 + mp.exp(20))), rel=1e-12, abs=0
    )
    assert sympy.latex(Phi_inv(x) ** 2) == r"\Phi^{-1}\left(x\right)^{2}"
    assert pickle.loads(pickle.dumps(logit(x))) == logit(x)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Phi(-z) = 1 - Phi(z)", ""),
        ("Derivative(Phi(a*z), z) = a*phi(a*z)", ""),
        ("Integral(phi(z), (z, -oo, t)) = Phi(t)", ""),
        ("Integral(z*phi(z), (z, a, oo)) = phi(a)", ""),
        ("Limit(z*(1 - Phi(z))/phi(z), z, oo) = 1", ""),
        ("Phi(Phi_inv(q)) = q", "0 < q < 1"),
        ("Phi_inv(Phi(z)) = z", ""),
        ("Phi_inv(1 - q) = -Phi_inv(q)", "0 < q < 1"),
        ("Derivative(Phi_inv(q), q) = 1/phi(Phi_inv(q))", "0 < q < 1"),
        ("Derivative(log(expit(x)), x) = 1 - expit(x)", ""),
        ("logit(expit(x)) = x", ""),
        ("expit(logit(p)) = p", "0 < p < 1"),
        ("Phi(z) > 1/2", "z > 0"),
        ("Phi*phi = phi*Phi", ""),
        ("phi(phi) = exp(-phi^2/2)/sqrt(2*pi)", ""),
    ],
)
def test_true_claims_are_proved(claim, assume):
    assert derive.verify(claim, assume=assume).status == "proved"


@pytest.mark.parametrize(
    "claim", ["Phi(-z) = -Phi(z)", "Phi(-40) = 0", "Derivative(phi(z), z) = z*phi(z)"]
)
def test_false_claims_are_refuted(claim):
    assert derive.verify(claim).status == "refuted"


def test_a_quantile_needs_a_probability():
    assert derive.verify("Phi(Phi_inv(q)) = q").status != "proved"


def test_a_call_that_may_be_a_product_is_refused():
    with pytest.raises(InputError, match=r"phi\*\(\.\.\.\)"):
        derive.verify("phi(1 - phi) = phi - phi^2")


def test_latex_is_read_back():
    formula = Phi(x + 1) * phi(x) + Phi_inv(x) + expit(x) - logit(x)
    tex = notation.latex(formula)

    assert r"\Phi(x + 1)" in tex and r"\Phi^{-1}(x)" in tex
    assert (
        derive.verify(f"{tex} = {notation.latex(formula)}", assume="0 < x < 1").status == "proved"
    )
    assert derive.verify(r"\Phi(\Phi^{-1}(q)) = q", assume="0 < q < 1").status == "proved"
