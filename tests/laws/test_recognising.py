from dataclasses import replace

import pytest
from sympy import Symbol

from derive import Model, Verdict
from derive.model.finding import FoundLaw
from derive.model.finding.recognise import named

LAWS = """Bernoulli(p); Binomial(n, p); Poisson(a); Geometric(p, start=1); DiscreteUniform(1, n);
NegativeBinomial(size=a, prob=p); BetaBinomial(n, a, b); Uniform(0, a); Normal(mean=m, variance=a);
Hypergeometric(population=3*n, marked=n, draws=n); Exponential(rate=a); ChiSquared(a);
Gamma(shape=a, rate=b); InverseGamma(shape=a, scale=b); Beta(a, b); LogNormal(meanlog=m, sdlog=a);
Cauchy(location=m, scale=a); StudentT(a); FRatio(a, b); Laplace(location=m, scale=a);
Logistic(location=m, scale=a); Gumbel(location=m, scale=a); Rayleigh(scale=a);
Weibull(shape=a, scale=b); Pareto(shape=a, scale=b); InverseGaussian(mean=a, shape=b)"""


def unnamed(text):
    model = Model("Law", f"X ~ {text}, 0 < p < 1, a > 0, b > 0, n positive integer")
    law = model.variables["X"].named
    return replace(FoundLaw.of(law, Symbol("z"), Verdict.combine([])), named=None), model.facts


@pytest.mark.parametrize("text", [text.strip() for text in LAWS.split(";")])
def test_each_family_is_recognised_from_its_kernel(text):
    found, facts = unnamed(text)

    assert str(named(replace(found, density=7 * found.density), facts).named) == text


@pytest.mark.parametrize("text", ["Poisson(a)", "Exponential(rate=a)", "Normal(0, 1)"])
def test_a_truncated_law_is_not_named(text):
    found, facts = unnamed(text)

    assert named(replace(found, high=Symbol("n")), facts).named is None
