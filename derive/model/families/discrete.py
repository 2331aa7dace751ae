"""The families of laws on the integers."""

from typing import Any

from derive.model.families.record import LawFamily

DISCRETE = (
    LawFamily(
        "Bernoulli",
        "p",
        requires="0 <= p <= 1",
        support="0, 1",
        density="p^x*(1 - p)^(1 - x)",
        draw=lambda rng, count, p: rng.binomial(1, p, count),
        by_position=1,
        integer=True,
    ),
    LawFamily(
        "Binomial",
        "n, p",
        requires="n >= 0, 0 <= p <= 1",
        support="0, n",
        density="binomial(n, x)*p^x*(1 - p)^(n - x)",
        draw=lambda rng, count, n, p: rng.binomial(_whole(n), p, count),
        by_position=2,
        integer=True,
        counts="n",
    ),
    LawFamily(
        "Poisson",
        "mean",
        requires="mean >= 0",
        usually="mean > 0",
        support="0, oo",
        density="exp(-mean)*mean^x/factorial(x)",
        growth="mean",
        draw=lambda rng, count, mean: rng.poisson(mean, count),
        by_position=1,
        integer=True,
    ),
    LawFamily(
        "Geometric",
        "p, start",
        requires="0 < p <= 1, 0 <= start <= 1",
        support="start, oo",
        density="p*(1 - p)^(x - start)",
        survival="(1 - p)^(x - start + 1)",
        growth="1/p",
        draw=lambda rng, count, p, start: rng.geometric(p, count) - 1 + _whole(start),
        by_position=1,
        integer=True,
        counts="start",
    ),
    LawFamily(
        "NegativeBinomial",
        "size, prob",
        alternatives={"mean": "prob = size/(size + mean)"},
        requires="size > 0, 0 < prob <= 1, mean > 0",
        support="0, oo",
        density="gamma(x + size)/(gamma(size)*factorial(x))*prob^size*(1 - prob)^x",
        growth="size, 1/prob",
        draw=lambda rng, count, size, prob: rng.negative_binomial(size, prob, count),
        integer=True,
    ),
    LawFamily(
        "Hypergeometric",
        "population, marked, draws",
        requires="0 <= marked <= population, 0 <= draws <= population",
        support="0, draws",  # the pmf is 0 wherever there are too few of either kind
        density="binomial(marked, x)*binomial(population - marked, draws - x)"
        "/binomial(population, draws)",
        draw=lambda rng, count, population, marked, draws: rng.hypergeometric(
            _whole(marked), _whole(population - marked), _whole(draws), count
        ),
        integer=True,
        counts="population, marked, draws",
    ),
    LawFamily(
        "DiscreteUniform",
        "a, b",
        requires="a <= b",
        support="a, b",
        density="1/(b - a + 1)",
        survival="(b - x)/(b - a + 1)",
        draw=lambda rng, count, a, b: rng.integers(_whole(a), _whole(b) + 1, count),
        by_position=2,
        integer=True,
        counts="a, b",
    ),
    LawFamily(
        "BetaBinomial",
        "n, a, b",
        requires="n >= 0, a > 0, b > 0",
        support="0, n",
        density="binomial(n, x)*beta(x + a, n - x + b)/beta(a, b)",
        draw=lambda rng, count, n, a, b: rng.binomial(_whole(n), rng.beta(a, b, count)),
        by_position=3,
        integer=True,
        counts="n",
    ),
)


def _whole(n: Any) -> Any:
    """NumPy's samplers refuse a count that is a float."""
    import numpy as np

    return np.asarray(n).astype(np.int64)
