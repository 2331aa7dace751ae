"""Where to start climbing a likelihood."""

from collections.abc import Mapping

import numpy as np

import numeric
from numeric.solvers.incomplete.em import m_step
from numeric.solvers.incomplete.likelihood import Likelihood


def starts(likelihood: Likelihood, count: int, held: Mapping[int, float]) -> np.ndarray:
    """Inner points, the same on every run, that are spread over the region.

    Where the region has no end, they are fits to the recorded values, completed at random.
    """
    region, rng = likelihood.family.region, np.random.default_rng(0)
    k = region.dimension
    shares = (rng.permuted(np.tile(np.arange(count), (k, 1)), axis=1).T + 0.5) / count
    sizes = rng.choice([-1, 1], (count, k)) * 10 ** rng.uniform(-1, 1, (count, k))
    points = np.array([region.place(*row, held) for row in zip(shares, sizes)])
    if region.is_bounded:
        return points
    fits = []
    for statistic, point in zip(_completions(likelihood, count, rng), points):
        if np.isfinite(statistic).all():
            fit = m_step(likelihood.family, statistic, point)
            fits += [region.move(fit, held)] * bool((region.slack(fit) > 0).all())
    return np.array(fits) if len(fits) > count // 4 else np.array([*fits, *points])[:count]


def _completions(likelihood: Likelihood, count: int, rng: np.random.Generator) -> np.ndarray:
    """Mean statistics, with each kind of complete outcome given the values near one at random."""
    family = likelihood.family
    values = np.unique(np.concatenate([family.landmarks, *(x.ravel() for x in likelihood.values)]))
    if len(values) < 2 or family.value is None:
        return np.zeros((0, 0))
    formulas = tuple(t for case in family.cases for t in case)
    compiled = family.once("cases", lambda: numeric.lambdify([family.value], formulas))
    statistics = np.reshape(compiled(values), (len(family.cases), -1, len(values)))
    statistics = np.where(np.isfinite(statistics), statistics, 0)
    centres = rng.random((count, len(family.cases), 1))
    widths = 10 ** rng.uniform(-1.2, 0, centres.shape)
    weights = np.exp(-(((np.linspace(0, 1, len(values)) - centres) / widths) ** 2)) + 1e-3
    if len(family.cases) == 1:  # a narrow fit would make the other values all but impossible
        weights += 0.3
    return np.einsum("ncv,ctv->nt", weights, statistics) / weights.sum(axis=(1, 2))[:, None]
