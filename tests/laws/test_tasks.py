"""Textbook derivations in which the author supplies no answer. The values were computed apart."""

import pytest

from derive import InputError, Model
from derive.report import render


def values(model, **point):
    found = {}
    for name, result in model.results.items():
        assert result.verdict.status == "proved", name
        found[name] = float(result.function(*(point[x.name] for x in result.symbols)))
    return found


def test_beta_binomial():
    model = Model("Beta-binomial", "Theta ~ Beta(alpha, beta), Y ~ Binomial(n, Theta)")
    seen = "y integer, 0 <= y <= n"
    marginal = model.law("marginal", "Y", at="y")
    posterior = model.law("posterior", "Theta | Y = y", seen, at="u")
    model.derive("mean", "E[Theta | Y = y]", seen).closed_form()
    model.derive("variance", "Var[Theta | Y = y]", seen).closed_form()

    assert str(marginal.law) == "BetaBinomial(n, alpha, beta)"
    assert str(posterior.law) == "Beta(alpha + y, beta + n - y)"
    assert values(model, alpha=2, beta=3, n=10, y=3, u=0.4) == pytest.approx(
        {"marginal": 0.143856143856, "posterior": 2.582470066176, "mean": 1 / 3, "variance": 1 / 72}
    )
    assert r"\sim \operatorname{Beta}" in render(model, "tex")


def test_gamma_poisson():
    model = Model("Gamma-Poisson", "L ~ Gamma(shape=a, rate=b), Y[i], Z ~ Poisson(L)")
    model.assume("y[i] nonnegative integer")
    data = "All(Y[i] = y[i], (i, 1, n))"
    model.derive("evidence", f"Pr({data})").closed_form()
    model.derive("mean", f"E[L | {data}]").closed_form()
    predictive = model.law("predictive", f"Z | {data}")

    assert predictive.law.family.name == "NegativeBinomial"
    assert values(model, a=2, b=1.5, n=3, y=[1, 0, 5], z=2) == pytest.approx(
        {"evidence": 0.000561994025050131, "mean": 16 / 9, "predictive": 0.23898779155433234}
    )


def test_gamma_generating_function():
    model = Model("Gamma", "X ~ Gamma(shape=a, rate=b)")
    model.derive("mgf", "E[exp(t*X)]", "t < b").closed_form()
    model.derive("second", "Subs(Derivative(mgf, t, t), t, 0)").closed_form()
    model.derive("skewness", "E[(X - E[X])^3]/SD[X]^3").closed_form()
    model.derive("of_sum", "E[exp(t*Sum(X[i], (i, 1, n)))]", "t < b").closed_form()

    assert values(model, a=2.5, b=1.5, t=0.5, n=3) == pytest.approx(
        {"mgf": 2.75567596063, "second": 35 / 9, "skewness": 1.26491106407, "of_sum": 20.925914326}
    )


def test_stop_loss():
    model = Model("Stop loss", "N ~ Poisson(m), P[i] ~ Pareto(shape=a, scale=theta), a > 2, d > 0")
    total = "Sum(Max(P[i] - theta - d, 0), (i, 1, N))"  # a Lomax claim is P - theta
    model.derive("excess", "E[P[1] - theta - d | P[1] - theta > d]").closed_form()
    model.derive("premium", f"E[{total}]").closed_form()
    model.derive("variance", f"Var[{total}]").closed_form()

    assert values(model, a=4, theta=3, d=2, m=5) == pytest.approx(
        {"excess": 5 / 3, "premium": 1.08, "variance": 5.4}
    )


def test_a_law_with_no_name_has_its_density():
    model = Model("Stick", "X ~ Uniform(0, 1), Y ~ Uniform(0, X)")
    piece, whole = model.law("piece", "Y"), model.law("whole", "X | Y = 1/2")

    assert (piece.law, piece.formula, piece.support) == (None, "-log(y)", (0, 1))
    assert whole.function(0.75) == pytest.approx(1 / (0.75 * 0.6931471805599453))


@pytest.mark.parametrize(
    ("quantity", "message"),
    [("a", "not a random"), ("X | a > 0", "an event"), ("X | X < 0", "cannot happen")],
)
def test_a_bad_question_is_refused(quantity, message):
    with pytest.raises(InputError, match=message):
        Model("Wait", "X ~ Exponential(rate=a)").law("law", quantity)


@pytest.mark.parametrize(
    ("law", "support", "formula", "value"),
    [
        ({"density": "2"}, "0 < x < y < 1", "Cov[X, Y]", "1/36"),
        ({"density": "exp(-y)"}, "0 < x < y", "E[Y | X = 1]", "2"),
        ({"pmf": "(x + y)/21"}, "1 <= x <= 3, 1 <= y <= 2", "E[X*Y]", "24/7"),
    ],
)
def test_a_joint_law(law, support, formula, value):
    model = Model("Joint")
    model.variable("X, Y", **law, support=support)

    assert model.verify(formula, value).status == "proved"


def test_a_joint_density_must_have_the_total_one():
    with pytest.raises(InputError, match="do not sum to 1"):
        Model("Joint").variable("X, Y", density="x*y", support="0 < x < 1, 0 < y < 1")
