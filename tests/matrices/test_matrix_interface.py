"""Symbolic matrices as a user meets them: notation, errors, counterexamples and SymPy."""

import numpy as np
import pytest
import sympy

import derive
from derive import InputError, closed_form, verify
from derive.notation import latex, plain, read

SQUARE = "A, B matrix(n, n)"


@pytest.mark.parametrize(
    ("claim", "assume", "message"),
    [
        ("A*B = B*A", "A, B matrix(m, n)", r"In A\*B: A is m by n and B is m by n"),
        ("A^-1*A = Identity(n)", "A matrix(m, n)", "A is m by n. Only a square"),
        ("A + 1 = A", SQUARE, "1 is a scalar"),
        ("A/B = A*B^-1", SQUARE, "multiply by its inverse"),
        ("A*I = A", SQUARE, r"Identity\(n\)"),
        ("A^T = A", SQUARE + ", T real", r"write A\.T"),
        ("exp(A)*exp(B) = exp(A + B)", SQUARE, "one vector"),
        ("A^(1/2)*A^(1/2) = A", SQUARE, "must be an integer"),
        ("x[0] = x[1]", "x vector(n)", "from 1 to n"),
        ("A = A", "A matrix(m, n), A symmetric", "Only a square"),
        ("A = A", "A matrix(n, n), A symetric", "symmetric"),
        ("A = A", "A matrix(n, n), A positive", "positive definite"),
        ("A = A", "A matrix(n)", r"matrix\(m, n\)"),
        ("A = A", "A matrix(0, n)", "positive integer"),
        ("A = A", "A matrix(n, n), A vector(n)", "two different shapes"),
        # Each of these would be proved if a matrix were taken for a scalar.
        ("A*B = B*A", "A matrix(n, n)", "B is not declared"),
        ("A*B = B*A", "A, B symmetric", "has no shape"),
        ("H = H.T", "X symmetric matrix(n, n), H = X*B", "B is not declared"),
        ("a.T*b = b*a.T", "", "a is a scalar"),
        ("Trace(A*B) = Trace(A)*Trace(B)", "", "is a scalar"),
        ("E[T*A*B] = 2*B*A", SQUARE + ", T ~ Poisson(2)", "scalar random variable"),
    ],
)
def test_bad_input_says_what_is_wrong(claim, assume, message):
    with pytest.raises(InputError, match=message):
        verify(claim, assume=assume)


def test_no_interface_lets_matrices_commute():
    model = derive.Model("Matrices", assume=SQUARE)

    assert model.verify("A*B = B*A").status == "refuted"
    with pytest.raises(derive.FalseStep):
        derive.assert_equal("A*B", "B*A", SQUARE)
    with pytest.raises(derive.FalseStep):
        model.derive("swapped", "A*B").equals("B*A")
    with pytest.raises(InputError, match="symbolic matrix"):
        model.derive("scalar", "t - t").equals("A*B - B*A")
    with pytest.raises(AssertionError, match="does not match"):
        derive.assert_matches(lambda A, B: B @ A, "A*B", assume=SQUARE)


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        ("A = B", SQUARE + ", t*A = t*B", "refuted"),
        ("A = B", SQUARE + ", t*A = t*B, t > 0", "proved"),
        ("B*A = Identity(n)", SQUARE + ", A*B = Identity(n)", "proved"),
        ("(A - A)^-1 = B", SQUARE, "undecided"),
        ("n >= p", "X full column rank matrix(n, p)", "proved"),
        ("x.T*diag(w)*x >= 0", "x, w vector(n), w[i] > 0", "proved"),
        ("x.T*diag(w)*x >= 0", "x, w vector(n)", "refuted"),
        ("log(det(diag(w))) = Sum(log(w[i]), (i, 1, n))", "w vector(n), w[i] > 0", "proved"),
        ("log(det(diag(w))) = log(Sum(w[i], (i, 1, n)))", "w vector(n), w[i] > 0", "refuted"),
        ("det(diag(w)) > 0", "w vector(n), w[i] != 0", "refuted"),
        ("A^2 - Trace(A)*A + det(A)*Identity(2) = 0", "A matrix(2, 2)", "proved"),
        ("A^2 - Trace(A)*A + det(A)*Identity(3) = 0", "A matrix(3, 3)", "refuted"),
        (
            "Derivative(s, z) = diag(s) - s*s.T",
            "z vector(n), s = exp(z)/(Ones(n).T*exp(z))",
            "proved",
        ),
        (r"\operatorname{tr}(A^\top B) = \operatorname{tr}(B^\top A)", SQUARE, "proved"),
    ],
)
def test_verdict(claim, assume, status):
    assert verify(claim, assume=assume).status == status


def test_a_counterexample_is_smallest_and_satisfies_the_assumptions():
    verdict = verify("U*U.T = Identity(n)", assume="U matrix(n, p), U.T*U = Identity(p)")
    u = verdict.counterexample["U"]

    assert u.shape == (2, 1)
    assert u.T * u == sympy.eye(1)
    assert verdict.left == u * u.T != verdict.right


def test_sympy_matrix_symbols_go_in_and_come_out():
    n = sympy.Symbol("n")
    a, b, x = (
        sympy.MatrixSymbol("A", n, n),
        sympy.MatrixSymbol("B", n, n),
        sympy.MatrixSymbol("x", n, 1),
    )

    assert verify(a * b, b * a).status == "refuted"
    assert verify(a * b, b * a, "A*B = B*A").status == "proved"
    assert verify(sympy.Trace(a * b), sympy.Trace(b * a)).status == "proved"
    gradient, verdict = closed_form(sympy.Derivative(sympy.Trace(x.T * a * x), x))
    assert verdict.status == "proved"
    assert gradient.doit().expand() == (a * x + a.T * x).doit()


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("(X.T*X)^(-1)*X.T*y", r"(X^{\top} X)^{-1} X^{\top} y"),
        ("(B*A).T*Identity(n)", r"(B A)^{\top} \mathbf{I}_{n}"),
        ("KroneckerProduct(B.T, A)*x", r"(B^{\top} \otimes A) x"),
        ("BlockMatrix([[A, B]])", r"\begin{pmatrix} A & B \end{pmatrix}"),
    ],
)
def test_a_formula_prints_in_its_own_order(text, typeset):
    assert (plain(read(text)), latex(read(text))) == (text, typeset)


def test_each_rule_of_the_normal_law_agrees_with_simulation():
    from scipy.stats import multivariate_normal

    mu, s = np.array([1, -0.5]), np.array([[1, 0.5], [0.5, 2]])
    a, t = np.array([[1, 2], [0, 3]]), np.array([0.25, -0.5])
    law, standard = multivariate_normal(mu, s), multivariate_normal([0, 0])
    y = law.rvs(400_000, random_state=0)
    form = np.einsum("ni,ij,nj->n", y, a, y)
    simulated = {
        "E[y.T*A*y]": form.mean(),
        "Var[y.T*A*y]": form.var(),
        "E[exp(t.T*y)]": np.exp(y @ t).mean(),
        "Density(y, t)": law.pdf(t),
        "Entropy[y]": -law.logpdf(y).mean(),
        "KL[y, z]": (law.logpdf(y) - standard.logpdf(y)).mean(),
        "E[y.T*A*y | t.T*y = 0]": form[abs(y @ t) < 0.05].mean(),
    }
    assume = (
        "A matrix(n, n), mu, t vector(n), S positive definite matrix(n, n), "
        "y ~ MultivariateNormal(mean=mu, covariance=S), "
        "z ~ MultivariateNormal(mean=ZeroMatrix(n, 1), covariance=Identity(n))"
    )
    point = {"A": a, "mu": mu[:, None], "S": s, "t": t[:, None]}
    for formula, expected in simulated.items():
        expr, verdict = closed_form(formula, assume)
        matrices = {x: sympy.ImmutableMatrix(point[x.name]) for x in expr.atoms(sympy.MatrixSymbol)}
        value = float(expr.xreplace(matrices | {sympy.Symbol("n"): sympy.Integer(2)}).doit())

        assert verdict.status == "proved"
        assert value == pytest.approx(expected, rel=0.03), formula


def test_equal_moments_do_not_make_a_law_normal():
    noise = "y ~ MultivariateNormal(mean=ZeroMatrix(n, 1), covariance=Identity(n))"

    assert verify("y.T*y ~ Normal(mean=n, variance=2*n)", assume=noise).status == "undecided"
    assert verify("Ones(n).T*y ~ Normal(mean=0, variance=n)", assume=noise).status == "proved"
