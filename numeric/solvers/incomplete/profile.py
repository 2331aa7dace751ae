"""Profile likelihood: the best that the other parameters can do as one of them varies."""

from collections.abc import Sequence
from functools import partial
from math import isfinite, sqrt

import numpy as np

from numeric.solvers.incomplete.likelihood import Likelihood
from numeric.solvers.incomplete.maxima import Maximum
from numeric.solvers.newton import climb
from numeric.solvers.profile import interval_end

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
