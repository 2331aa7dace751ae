"""Fit many data sets of one family at once, as a bootstrap does."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import Expr

import numeric
from numeric.solvers.incomplete.likelihood import Family, Likelihood
from numeric.solvers.incomplete.maxima import Maximum, exact_form
from numeric.solvers.incomplete.starts import starts
from numeric.solvers.newton import climb

MAX_COMPILED = 3  # parameters for which the linear solve is written out in the kernel
SETTLED = 1e-8  # a step of 1e-4 standard errors, after which the error is about its square
ROUNDS = 8
STARTS = 6
LARGE_SAMPLE = 100
CLEARANCE = 4  # standard errors between a regular estimate and each wall
RIVAL = 25  # a maximum this much lower, in log-likelihood, is not overtaken by resampling


def refitter(
    likelihood: Likelihood, peak: Maximum, rivals: list[Maximum]
) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of counts to estimates: near the peak if the counts are large, else globally."""
    region = likelihood.family.region
    if likelihood.size >= LARGE_SAMPLE and not peak.walls.any():
        variances = np.einsum(
            "wi,ij,wj->w", region.normals, np.linalg.inv(peak.information), region.normals
        )
        is_clear = (region.slack(peak.point) > CLEARANCE * np.sqrt(variances)).all()
        if is_clear and all(rival.height < peak.height - RIVAL for rival in rivals):
            return NearbyFits(likelihood, peak)
    return partial(global_fits, likelihood, peak)


class NearbyFits:
    """Maxima near a regular one, for data sets with large counts, by a compiled Newton step."""

    def __init__(self, likelihood: Likelihood, peak: Maximum) -> None:
        self.likelihood, self.peak = likelihood, peak
        family = likelihood.family
        self.compiled = not likelihood.values and len(family.parameters) <= MAX_COMPILED
        if self.compiled:
            self.newton = family.once("Newton", lambda: _compile_newton(family))
            each = likelihood.each(peak.point[None], "log_probability", "score", "information")
            expected, scores = (
                np.exp(each[0, 0]) * likelihood.size,
                each[1 : len(peak.point) + 1, 0],
            )
            covariance = np.linalg.inv(scores * expected @ scores.T)
            self.scoring = covariance @ scores  # Fisher scoring from the peak is linear in counts

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        """The estimate for each row of counts."""
        if not self.compiled:
            return _climb(self.likelihood, counts, self.peak.inner[None])
        columns = np.ascontiguousarray(counts.T, dtype=float)
        points = self.scoring @ columns
        points += self.peak.point[:, None]
        gain, *moved = self.newton(*self.newton(*points, *columns)[1:], *columns)
        points[:] = moved
        live = np.flatnonzero(~(gain < SETTLED))
        for _ in range(ROUNDS):
            if not len(live):
                return points.T
            gain, *moved = self.newton(*points.take(live, 1), *columns.take(live, 1))
            points[:, live] = moved
            live = live[~(gain < SETTLED)]
        if len(live):
            points[:, live] = global_fits(self.likelihood, self.peak, counts[live]).T
        return points.T


def global_fits(likelihood: Likelihood, peak: Maximum, counts: np.ndarray) -> np.ndarray:
    """The highest maximum for each row of counts. Among equals, the one climbed from the peak."""
    distinct, rows = np.unique(counts, axis=0, return_inverse=True)
    if exact := exact_form(likelihood.family):
        found = [exact.maxima(row) for row in distinct.tolist()]
        return np.array([x[:1] if len(x) else peak.point for x in found])[rows]
    others = starts(likelihood.coarsened(), STARTS, {})
    own = peak.inner if not peak.walls.any() else 0.99 * peak.inner + 0.01 * others[0]
    return _climb(likelihood, distinct, np.vstack([own, others]))[rows]


def _climb(likelihood: Likelihood, counts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The best end of the climbs from each of the points, for each row of counts."""
    several = replace(likelihood, counts=counts)
    ends = climb(
        lambda at, climbs: several.local(at, climbs // len(points)),
        likelihood.family.region,
        np.tile(points, (len(counts), 1)),
    )
    # A climb that does not converge is running up a spike, or away.
    heights = np.nan_to_num(ends.values - 1e9 * ~ends.converged, nan=-np.inf).reshape(
        len(counts), -1
    )
    # A parameter that is far larger than at the start, and no longer matters, has no estimate.
    weight = abs(np.einsum("bjj->bj", ends.information)) * ends.points**2
    gone = (abs(ends.points) > 1e6 * abs(points).max(axis=0)) & (weight < 1e-6)
    found = ends.points.reshape(len(counts), len(points), -1)
    highest = heights >= heights.max(axis=1, keepdims=True) - 1e-8
    gaps = (abs(found - points[0]) / (abs(points[0]) + abs(found) + 1e-300)).sum(axis=2)
    found = np.where(gone, np.copysign(np.inf, ends.points), ends.points).reshape(found.shape)
    return found[np.arange(len(counts)), np.where(highest, gaps, np.inf).argmin(axis=1)]


def _compile_newton(family: Family) -> Callable[..., Any]:
    """From parameters and counts to the squared step in standard errors, and the next point.

    The step is given as 1 outside the region, and where the likelihood is not concave.
    """
    counts = [sympy.Symbol(f"count_{c}") for c in range(len(family.kinds))]
    k = len(family.parameters)
    rows = [
        [
            _weighted((kind.information[i * k + j] for kind in family.kinds), counts)
            for j in range(k)
        ]
        + [_weighted((kind.score[i] for kind in family.kinds), counts)]
        for i in range(k)
    ]
    for i in range(k):
        for below in range(i + 1, k):
            ratio = rows[below][i] / rows[i][i]
            rows[below] = [x - ratio * y for x, y in zip(rows[below], rows[i])]
    step: dict[int, Expr] = {}
    for i in reversed(range(k)):
        step[i] = (rows[i][k] - sum(rows[i][j] * step[j] for j in step)) / rows[i][i]
    point = [*family.parameters, 1]
    slacks = [
        sum(sympy.Rational(a) * x for a, x in zip(wall, point)) for wall in family.region.walls
    ]
    positive = [*slacks, *(rows[i][i] for i in range(k))]
    regular = sympy.And(*(sympy.Gt(x, 0, evaluate=False) for x in positive), evaluate=False)
    gain = sympy.Add(*(rows[i][k] ** 2 / rows[i][i] for i in range(k)))
    moved = [x + step[i] for i, x in enumerate(family.parameters)]
    formulas = (sympy.Piecewise((gain, regular), (1, True), evaluate=False), *moved)
    return numeric.lambdify([*family.parameters, *counts], formulas, absolute=1e-12)


def _weighted(formulas: Iterable[Expr], counts: Sequence[Expr]) -> Expr:
    """The sum of count times formula, with each term that cells share computed once."""
    weights: dict[Expr, Expr] = defaultdict(int)
    for formula, count in zip(formulas, counts):
        for term, multiple in formula.as_coefficients_dict().items():
            weights[term] += multiple * count
    return sympy.Add(*(weight * term for term, weight in weights.items()))
