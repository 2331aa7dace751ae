import numpy as np
import pytest
import sympy
from scipy import stats

import derive
from derive.model.families import FAMILIES, named_law
from derive.notation import latex, plain, read
from numeric.held import release

SAME = {
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(7, 0.3)": stats.binom(7, 0.3),
    "Poisson(2.5)": stats.poisson(2.5),
    "Geometric(0.3, start=1)": stats.geom(0.3),
    "Geometric(0.3, start=0)": stats.geom(0.3, loc=-1),
    "NegativeBinomial(size=2.5, prob=0.3)": stats.nbinom(2.5, 0.3),
    "NegativeBinomial(size=2, mean=6)": stats.nbinom(2, 0.25),
    "Hypergeometric(population=20, marked=7, draws=5)": stats.hypergeom(20, 7, 5),
    "DiscreteUniform(-2, 5)": stats.randint(-2, 6),
    "BetaBinomial(6, 1.5, 2.5)": stats.betabinom(6, 1.5, 2.5),
    "Uniform(-1, 3)": stats.uniform(-1, 4),
    "Normal(0, 1)": stats.norm(),
    "Normal(mean=1, variance=4)": stats.norm(1, 2),
    "Normal(mean=1, sd=4)": stats.norm(1, 4),
    "Normal(precision=4, mean=1)": stats.norm(1, 0.5),
    "LogNormal(meanlog=1, sdlog=0.5)": stats.lognorm(0.5, scale=np.e),
    "Exponential(rate=4)": stats.expon(scale=0.25),
    "Exponential(scale=4)": stats.expon(scale=4),
    "Gamma(shape=2.5, rate=4)": stats.gamma(2.5, scale=0.25),
    "Gamma(shape=2.5, scale=4)": stats.gamma(2.5, scale=4),
    "InverseGamma(shape=2.5, scale=4)": stats.invgamma(2.5, scale=4),
    "Beta(1.5, 3.5)": stats.beta(1.5, 3.5),
    "ChiSquared(3)": stats.chi2(3),
    "StudentT(2.5)": stats.t(2.5),
    "FRatio(3, 7)": stats.f(3, 7),
    "Cauchy(location=1, scale=3)": stats.cauchy(1, 3),
    "Laplace(location=1, scale=3)": stats.laplace(1, 3),
    "Logistic(location=1, scale=3)": stats.logistic(1, 3),
    "Gumbel(location=1, scale=3)": stats.gumbel_r(1, 3),
    "Weibull(shape=1.5, scale=3)": stats.weibull_min(1.5, scale=3),
    "Pareto(shape=1.5, scale=3)": stats.pareto(1.5, scale=3),
    "Rayleigh(scale=3)": stats.rayleigh(scale=3),
    "InverseGaussian(mean=2, shape=5)": stats.invgauss(2 / 5, scale=5),
}


def law_of(text):
    return named_law(read(f"X ~ {text}").law)


def number(expr):
    expr = release(expr).replace(lambda f: hasattr(f, "definition"), lambda f: f.definition())
    return float(release(expr))


def test_every_spelling_of_every_family_is_compared():
    compared = {(law.family.name, law.keywords) for law in map(law_of, SAME)}
    assert compared == {(f.name, s) for f in FAMILIES.values() for s in f.spellings}


@pytest.mark.parametrize("text", SAME)
def test_record_agrees_with_scipy(text):
    law, reference = law_of(text), SAME[text]
    assert tuple(map(float, law.ends)) == reference.support()
    assert all(c.func(*c.args) for c in law.conditions())
    for x in reference.ppf([0.1, 0.4, 0.8]):
        point = sympy.Rational(x)
        expected = reference.pmf(x) if law.family.integer else reference.pdf(x)
        assert number(law.density(point)) == pytest.approx(expected)
        if law.family.survival:
            assert number(law.survival(point)) == pytest.approx(reference.sf(x))


@pytest.mark.parametrize("text", SAME)
def test_sampler_agrees_with_scipy(text):
    law, reference = law_of(text), SAME[text]
    draws = law.family.draw(np.random.default_rng(0), 20_000, *map(float, law.parameters.values()))
    for x in reference.ppf([0.1, 0.4, 0.8]):
        assert np.mean(draws <= x) == pytest.approx(reference.cdf(x), abs=0.015)


@pytest.mark.parametrize(
    "text",
    [
        "X + Y ~ Poisson(a + b)",
        "X, Y ~ Normal(mean=d, sd=s)",
        "X | X + Y = t ~ Binomial(t, p)",
        "(A, B) ~ Dirichlet([a, b])",
        "L | All(Y[i] = y[i], (i, 1, n)) ~ Gamma(shape=a, rate=b)",
        "Density(Z | A > 0, B = 1, z) + Quantile(Z, q) + Entropy[X | Y = 1] + KL[X, Y]",
        "Max(X[i], (i, 1, n)) - Min(X[i], (i, 1, n))*OrderStatistic(k, X[i], (i, 1, n))",
        "(a > 0) & (~(b > 0))",
    ],
)
def test_notation_prints_as_it_was_written(text):
    assert plain(read(text)) == text
    assert latex(read(text))


@pytest.mark.parametrize(
    ("assume", "message"),
    [
        ("X ~ Poison(a)", "Did you mean Poisson"),
        ("X ~ N(0, 1)", "Did you mean Normal"),
        ("X ~ Gamma(a, b)", r"Gamma\(shape=a, rate=b\) or Gamma\(shape=a, scale=b\)"),
        ("X ~ Normal(m, s)", r"Normal\(mean=m, variance=s\) or Normal\(mean=m, sd=s\)"),
        ("X ~ Geometric(p)", "start="),
        ("X ~ Gamma(shape=a, rte=b)", "Did you mean rate"),
        ("X ~ Gamma(shape=a, rate=b, scale=c)", "each parameter once"),
        ("X ~ Bernoulli(2)", "which is false"),
        ("X ~ Exponential(rate=a), a < 0", "contradict"),
        ("X ~ Binomial(5/2, p)", "integer"),
        ("Z ~ Normal(0, 1), X ~ Poisson(Z)", "at every outcome"),
        ("X ~ Poisson(L), L ~ Exponential(rate=1)", "State a law before"),
        ("X ~ Poisson(a), X > 1", "after the |"),
        ("X ~ Poisson(a), X ~ Poisson(b)", "already"),
        ("X ~ Poisson", "round brackets"),
        ("X + 1 ~ Poisson(a)", "Write a name"),
    ],
)
def test_a_bad_law_is_refused(assume, message):
    with pytest.raises(derive.InputError, match=message):
        derive.verify("E[X] = 1", assume=assume)


def test_a_condition_on_an_undeclared_variable_is_refused():
    with pytest.raises(derive.InputError, match="no random variable"):
        derive.verify("E[X | Y = 1] = a", assume="X ~ Poisson(a)")


def test_a_mean_that_does_not_exist_is_not_proved():
    verdict = derive.verify("E[X] = m", assume="X ~ Cauchy(location=m, scale=1)", timeout=2)
    assert verdict.status != "proved"


def test_a_law_is_an_assumption_everywhere(tmp_path):
    law = "X ~ Exponential(rate=a)"
    derive.assert_equal("E[X]", "1/a", assume=law)
    with pytest.raises(derive.FalseStep):
        derive.assert_equal("E[X]", "a", assume=law)
    assert str(derive.closed_form("Var[X]", law)[0]) == "a**(-2)"
    assert derive.Model("Wait", law).derive("mean", "E[X]").closed_form().formula == "1/a"
    assert derive.Model("Empty").verify("E[X] = 1/a", assume=law).status == "proved"
    (paper := tmp_path / "paper.md").write_text(r"$$E[X^2] = \frac{2}{a^2}$$")
    assert [step.status for step in derive.check(paper, assume=law).steps] == ["proved"]
