"""The end of a profile-likelihood interval, for any kind of likelihood."""

from collections.abc import Callable
from math import inf, isfinite, sqrt

import numpy as np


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
    """Where a profile falls from its top to the cutoff.

    `along(value, near)` gives the profile's height and slope, and the point that reaches it.
    This is Newton's method on the root of the deviance, which is nearly linear, kept in a bracket.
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
