"""Profile likelihood: the best that the other parameters can do as one of them varies."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, isfinite, sqrt

import numpy as np

from numeric.solvers.likelihood import Likelihood
from numeric.solvers.maxima import Maximum
from numeric.solvers.newton import climb

MAX_SPREADS = 300  # standard errors, past which the interval of a family that cancels has no end


def profile(
    likelihood: Likelihood, j: int, value: float, near: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """The profile's height and slope where parameter j has this value, and the point itself."""
    region = likelihood.family.region
    start = region.move(near, {j: value})[None]
    if region.dimension == 1:
        height, score, _ = likelihood.local(start)
        return height[0], score[0, 0], start[0]
    end = climb(likelihood.local, region, start, [j])
    slope, walls = end.gradients[0], region.normals[end.active[0]]
    if len(walls):  # the others slide along the walls as parameter j moves
        others = np.arange(region.dimension) != j
        slope = slope - walls.T @ np.linalg.lstsq(walls[:, others].T, slope[others])[0]
    return end.values[0], slope[j], end.points[0]


def interval(
    likelihood: Likelihood, j: int, peaks: Sequence[Maximum], cutoff: float
) -> tuple[float, float]:
    """The range of parameter j over which the profile, around these maxima, reaches the cutoff."""
    peaks = [peak for peak in peaks if peak.height > cutoff]
    lowest, highest = (pick(peaks, key=lambda peak: peak.point[j]) for pick in (min, max))
    return _end(likelihood, j, lowest, cutoff, -1), _end(likelihood, j, highest, cutoff, 1)


def _end(likelihood: Likelihood, j: int, peak: Maximum, cutoff: float, side: int) -> float:
    along, limit = partial(profile, likelihood, j), likelihood.family.region.limits(j, {})[side > 0]
    centre, spread = float(peak.point[j]), 1 / sqrt(abs(peak.information[j, j]) or 1)
    if not likelihood.family.cancels or isfinite(limit):
        return interval_end(along, centre, peak.inner, spread, side, limit, peak.height, cutoff)
    far = centre + side * MAX_SPREADS * spread
    end = interval_end(along, centre, peak.inner, spread, side, far, peak.height, cutoff)
    return limit if end == far else end


def interval_end(
    along: Callable[[float, np.ndarray], tuple[float, float, np.ndarray]],
    centre: float,
    near: np.ndarray,
    spread: float,
    side: int,
    limit: float,
    top: float,
    cutoff: float,
) -> float:
    """Where a profile, which `along` gives as `profile` does, falls from its top to the cutoff.

    It is Newton's method on the root of the deviance, which is nearly linear, kept in a bracket.
    """
    room, target = abs(limit - centre), sqrt(2 * (top - cutoff))
    if room == 0:
        return limit
    first = min(target * spread, room / 2)
    inside, outside, distance = 0.0, inf, first
    edge = room * (1 - 1e-10)
    for _ in range(200):
        height, slope, point = along(centre + side * distance, near)
        root = sqrt(2 * max(top - height, 0)) if isfinite(height) else inf
        if root < target:
            if distance >= min(edge, 1e12 * first):
                return limit
            inside, near = distance, point
        else:
            outside = distance
        step = (target - root) * root / -(side * slope) if side * slope < 0 < root else inf
        if abs(step) < 1e-7 * distance:
            return float(centre + side * (distance + step))
        if outside - inside < 1e-13 * distance:
            break
        if outside < inf:
            bracketed = inside < distance + step < outside
            distance = distance + step if bracketed else (inside + outside) / 2
        elif distance > 0.9 * edge:
            distance = min(distance + step, edge)
        else:
            distance = min(distance + step, 2 * distance, (distance + edge) / 2)
    return float(centre + side * distance)
