"""The highest maximum: a search on a sample of the rows, and then few passes over all of them."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from numeric.solvers.newton import climb
from numeric.solvers.regression.design import Design
from numeric.solvers.regression.peaks import NEAR, NoMaximum, Peak, summit
from numeric.solvers.regression.starts import Candidates
from numeric.solvers.regression.surface import Surface

SAMPLE_ROWS, ROWS_PER_PARAMETER = 1000, 20  # the search sees the greater number
FEW_STARTS, MANY_STARTS = 4, 48
MAX_SEARCHED = 40  # parameters: with more, only few starts are tried
GROWTH = 32  # from one sample to the next
SAME_HEIGHT = 1e-3
RIVAL = 10  # a maximum this much lower on a sample is not followed


@dataclass(frozen=True)
class Summits:
    """The regular maxima, highest first, and where the likelihood has no bound, if anywhere."""

    peaks: list[Peak]
    unbounded: NoMaximum | None = None


def sample_size(dimension: int) -> int:
    """How many rows the search sees."""
    return max(SAMPLE_ROWS, ROWS_PER_PARAMETER * dimension)


def maximise(surface: Surface, is_concave: bool, given: np.ndarray | None = None) -> Summits:
    """The maxima, from starts of its own and any `given` points. Raises `NoMaximum`."""
    with np.errstate(all="ignore"):
        if not surface.dimension:
            return Summits([summit(surface, np.zeros(0))])
        size = sample_size(surface.dimension)
        if surface.data.size > 2 * size:
            try:
                return _summits(
                    surface, _grown(surface, local_maxima(surface, size, is_concave, given), size)
                )
            except NoMaximum as failure:
                if failure.cause != "impossible":
                    raise
        return _summits(
            surface, local_maxima(surface, max(GROWTH * size, 2**18), is_concave, given)
        )


def first_guesses(surface: Surface) -> np.ndarray:
    """A few starts, in free coordinates."""
    if not surface.dimension:
        return np.zeros((1, 0))
    sample = surface.data.sample(sample_size(surface.dimension))
    return Candidates(surface.on(sample), sample).starts(FEW_STARTS)


def local_maxima(
    surface: Surface, size: int, is_concave: bool, given: np.ndarray | None = None
) -> np.ndarray:
    """Where climbs on a sample end: one for each height, highest first."""
    sample = surface.data.sample(size)
    is_whole = sample.size == surface.data.size
    rough = replace(sample, is_rough=True)
    for rows in (rough, rough, sample):
        points = _searched(Candidates(surface.on(rows), rows), is_whole, is_concave, given)
        if len(points):
            return points
        # A row may need more than float64 at every point. One careful call compiles that much.
        careful = surface.on(sample)
        if len(guesses := first_guesses(careful)):
            careful.local(guesses[[careful.heights(guesses).argmax()]])
    raise NoMaximum("impossible", np.zeros(len(surface.lengths)))


def _searched(
    candidates: Candidates, is_whole: bool, is_concave: bool, given: np.ndarray | None
) -> np.ndarray:
    surface = candidates.surface
    is_wide = surface.dimension > MAX_SEARCHED
    first = 1 if is_concave else FEW_STARTS if is_wide or not is_whole else MANY_STARTS
    starts = candidates.starts(first)
    if given is not None:
        inside = np.isfinite(surface.heights(surface.free(given)))
        starts = np.vstack([surface.free(given)[inside], starts])
    points, heights = _climbed(surface, starts)
    agree = len(heights) >= min(first, 2) and heights[0] - heights[-1] < SAME_HEIGHT
    if first < MANY_STARTS and not (agree or (is_wide and len(heights))):
        more = np.vstack([points, candidates.starts(MANY_STARTS)])
        points, heights = _climbed(surface, more)
    return points[np.diff(heights, prepend=np.inf) < -SAME_HEIGHT]


def _climbed(
    surface: Surface, starts: np.ndarray, tolerance: float = NEAR
) -> tuple[np.ndarray, np.ndarray]:
    if not len(starts):
        return starts, np.zeros(0)
    ends = climb(surface.local, surface.region, starts, tolerance=tolerance)
    order = np.argsort(-ends.values)[: np.isfinite(ends.values).sum()]
    return ends.points[order], ends.values[order]


def _grown(surface: Surface, points: np.ndarray, size: int) -> np.ndarray:
    """The points after a rough climb on each larger sample, short of all the rows."""
    sizes = [surface.data.size // GROWTH]
    while sizes[-1] > GROWTH * 4 * size:
        sizes.append(sizes[-1] // GROWTH)
    points = points[:8]
    for rows in (x for x in reversed(sizes) if x > 4 * size):
        points, heights = _climbed(surface.on(surface.data.sample(rows)), points, tolerance=1)
        is_new = np.diff(heights, prepend=np.inf) < -0.1
        points = points[is_new & (heights > heights.max(initial=-np.inf) - RIVAL)]
    return points


def _first_summit(surfaces: list[Surface], start: np.ndarray) -> Peak:
    for surface in surfaces[:-1]:
        with suppress(NoMaximum):
            return summit(surface, start)
    return summit(surfaces[-1], start)


def _summits(surface: Surface, ends: np.ndarray) -> Summits:
    """The maxima near some points. A climb that ends higher than all of them is a failure."""
    peaks: list[Peak] = []
    unbounded, impossible = None, NoMaximum("impossible", np.zeros(len(surface.lengths)))
    data = surface.data
    rough = surface.on(replace(data, is_rough=True)) if isinstance(data, Design) else surface
    heights = rough.heights(ends) if len(ends) > 1 else np.zeros(len(ends))
    for k in np.argsort(-heights, kind="stable"):
        if len(peaks) > 2 or (peaks and heights[k] < peaks[0].height - RIVAL):
            break
        try:
            peak = _first_summit(
                [rough] if peaks or rough is surface else [rough, surface], ends[k]
            )
        except NoMaximum as failure:
            if failure.cause == "unbounded":
                unbounded = failure
            elif not peaks and failure.cause != "impossible":
                raise unbounded or failure from None
            continue
        if all(abs(peak.height - other.height) > SAME_HEIGHT for other in peaks):
            peaks.append(peak)
    if not peaks:
        raise unbounded or impossible
    return Summits(sorted(peaks, key=lambda peak: -peak.height), unbounded)
