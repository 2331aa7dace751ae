"""Fit many data sets of one family at once, as a bootstrap does."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy
from sympy import Expr

import numeric
from numeric.solvers.likelihood import Family, Likelihood
from numeric.solvers.maxima import Maximum, exact_form
from numeric.solvers.newton import climb
from numeric.solvers.starts import starts

LARGEST_COMPILED = 3  # parameters for which the linear solve is written out in the kernel
SETTLED = 1e-5  # after a Newton step this small, in standard errors, the error is its square
STARTS = 6


class NearbyFits:
    """Maxima near a regular one, for data sets with large counts, by a compiled Newton step."""

    def __init__(self, likelihood: Likelihood, peak: Maximum) -> None:
        self.likelihood, self.peak = likelihood, peak
        family = likelihood.family
        self.compiled = not likelihood.values and len(family.parameters) <= LARGEST_COMPILED
        if self.compiled:
            self.newton = family.once("Newton", lambda: _compile_newton(family))
            each = likelihood.each(peak.point[None], "log_probability", "score", "information")
            expected, scores = (
                np.exp(each[0, 0]) * likelihood.size,
                each[1 : len(peak.point) + 1, 0],
            )
            covariance = np.linalg.inv(scores * expected @ scores.T)
            self.scoring = covariance @ scores  # Fisher scoring from the peak is linear in counts
            self.errors = np.sqrt(covariance.diagonal())[:, None]

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        """The estimate for each row of counts."""
        if not self.compiled:
            return _climb(self.likelihood, counts, self.peak.inner[None])
        columns = np.ascontiguousarray(counts.T, dtype=float)
        points = self.scoring @ columns
        points += self.peak.point[:, None]
        points = self._settle(points, columns, rounds=8, unchecked=1)
        region = self.likelihood.family.region
        inside = (region.normals @ points > -region.offsets[:, None]).all(axis=0)
        if not (inside := inside & np.isfinite(points[0])).all():
            points[:, ~inside] = global_fits(self.likelihood, self.peak, counts[~inside]).T
        return points.T

    def _settle(
        self, points: np.ndarray, columns: np.ndarray, rounds: int, unchecked: int = 0
    ) -> np.ndarray:
        """Newton steps until each point rests at a maximum; nan for any that does not."""
        if not rounds:
            return np.full_like(points, np.nan)
        for _ in range(unchecked):
            points = self.newton(*points, *columns)[1:]
        pivot, *moved = self.newton(*points, *columns)
        settled = pivot > 0
        for new, old, error in zip(moved, points, self.errors):
            settled &= abs(new - old) < SETTLED * error
        result = np.array(moved)
        if len(rest := np.flatnonzero(~settled)):
            result[:, rest] = self._settle(result.take(rest, 1), columns.take(rest, 1), rounds - 1)
        return result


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
    """From parameters and counts to the least pivot of the information, and the next point."""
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
    pivot = sympy.Min(*(rows[i][i] for i in range(k)), evaluate=False)
    moved = [x + step[i] for i, x in enumerate(family.parameters)]
    return numeric.lambdify([*family.parameters, *counts], (pivot, *moved))


def _weighted(formulas: Iterable[Expr], counts: Sequence[Expr]) -> Expr:
    """The sum of count times formula, with each term that cells share computed once."""
    weights: dict[Expr, Expr] = defaultdict(int)
    for formula, count in zip(formulas, counts):
        for term, multiple in formula.as_coefficients_dict().items():
            weights[term] += multiple * count
    return sympy.Add(*(weight * term for term, weight in weights.items()))
