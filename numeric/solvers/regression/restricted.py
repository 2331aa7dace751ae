"""Climbs that start from a known maximum: with some values held, or with the rows reweighted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from numeric.solvers.newton import climb
from numeric.solvers.profile import interval_end
from numeric.solvers.regression.design import Design
from numeric.solvers.regression.peaks import NoMaximum, Peak, summit
from numeric.solvers.regression.search import first_guesses, local_maxima, sample_size
from numeric.solvers.regression.surface import Surface

TOLERANCE = 1e-10


def highest(
    surface: Surface, values: Mapping[int, float], peak: Peak, is_concave: bool
) -> tuple[float, np.ndarray]:
    """The supremum with some parameters held, and a point near which it is reached."""
    held = surface.holding(values)
    starts = _moved(held, values, peak, peak.point)
    if held.dimension and not is_concave:
        with suppress(NoMaximum):
            starts = np.vstack(
                [starts, local_maxima(held, 2 * sample_size(held.dimension), False)[:4]]
            )
    return _best(held, starts)


def interval(surface: Surface, j: int, peaks: Sequence[Peak], drop: float) -> tuple[float, float]:
    """The range of parameter j over which its profile is within `drop` of the maximum."""
    cutoff, row = peaks[0].height - drop, surface.basis[j]
    near = sorted((peak for peak in peaks if peak.height > cutoff), key=lambda x: row @ x.point)
    return _end(surface, j, near[0], cutoff, -1), _end(surface, j, near[-1], cutoff, 1)


def refit(
    surface: Surface, design: Design, peaks: Sequence[Peak], counts: np.ndarray
) -> np.ndarray:
    """The estimate when each row is seen so often. It is infinite where there is none."""
    drawn = np.flatnonzero(counts)
    surface = surface.on(replace(design.take(drawn), weights=counts[drawn].astype(float)))
    starts = surface.free(np.array([_inside(surface, peak) for peak in peaks]))
    with np.errstate(all="ignore"):
        start = surface.free(_best(surface, starts)[1]) if len(peaks) > 1 else starts[0]
        try:
            return surface.basis @ summit(surface, start).point
        except NoMaximum as failure:
            reached = surface.basis @ _best(surface, start[None])[1]
            return np.where(failure.direction != 0, failure.direction * inf, reached)


def _end(surface: Surface, j: int, peak: Peak, cutoff: float, side: int) -> float:
    row = surface.basis[j]
    direction = _shift(surface, [j], peak)[:, 0]

    def along(value: float, near: np.ndarray) -> tuple[float, float, np.ndarray]:
        held = surface.holding({j: value})
        height, point = _best(held, _moved(held, {j: value}, peak, near))
        return height, surface.data.total(Design.local, point[None])[1][0] @ direction, point

    limit = surface.limits(j)[side > 0]
    spread = (row @ peak.covariance @ row) ** 0.5
    if not spread > 1e-9 * abs(row @ peak.point):
        spread = 1e-2 * max(abs(row @ peak.point), 1 / surface.lengths[j])
    start = _inside(surface, peak)
    return interval_end(
        along, float(row @ peak.point), start, spread, side, limit, peak.height, cutoff
    )


def _inside(surface: Surface, peak: Peak) -> np.ndarray:
    """The peak, or a point just off the walls that it rests on."""
    normals = surface.walls[peak.active, :-1]
    return peak.point + np.linalg.pinv(normals) @ np.full(len(normals), 1e-12)


def _shift(surface: Surface, places: list[int], peak: Peak) -> np.ndarray:
    """How the best point moves, to first order, as each of some parameters does."""
    rows = surface.basis[places]
    if peak.active.any():
        return np.linalg.inv(surface.basis)[:, places]
    return np.linalg.solve(rows @ peak.covariance @ rows.T, rows @ peak.covariance).T


def _moved(held: Surface, values: Mapping[int, float], peak: Peak, near: np.ndarray) -> np.ndarray:
    """The best start with these values, from a point nearby, in free coordinates."""
    gaps = np.array([*values.values()]) - held.basis[[*values]] @ near
    starts = held.free(np.array([near + _shift(held, [*values], peak) @ gaps, near]))
    if np.isfinite(heights := held.heights(starts)).any():
        return starts[[heights.argmax()]]
    return first_guesses(held)


def _best(surface: Surface, starts: np.ndarray) -> tuple[float, np.ndarray]:
    if not len(starts):
        return -inf, surface.points(np.zeros(surface.dimension))
    if not surface.dimension:
        return surface.heights(starts)[0], surface.points(starts[0])
    ends = climb(surface.local, surface.region, starts, tolerance=TOLERANCE)
    heights = np.where(np.isfinite(ends.values), ends.values, -inf)
    return heights.max(), surface.points(ends.points[heights.argmax()])
