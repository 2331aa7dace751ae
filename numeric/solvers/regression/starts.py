"""Starting values for any law, from the scales of the data alone.

Each predictor has candidates: the coefficients that bring it nearest to a constant, to the response
on a usual scale, or to a column. A start takes the best candidate for each predictor in turn.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numeric.solvers.regression.blocks import Dense
from numeric.solvers.regression.design import Design
from numeric.solvers.regression.surface import Surface

_CONSTANTS = np.array([1, 0.5, 0.1, 0.01, 1e-4, 0.9, 2, 4, 10, 100, 1e4])
_QUANTILES = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


class Candidates:
    """The candidates of each predictor, for a surface whose rows are in memory."""

    def __init__(self, surface: Surface, design: Design) -> None:
        self.surface, self.rng = surface, np.random.default_rng(0)
        self.places = [
            np.unique(np.concatenate([x.places for x in each])) for each in design.blocks
        ]
        self.held = surface.points(np.zeros(surface.dimension))
        axes = surface.constraints[np.count_nonzero(surface.constraints[:, :-1], axis=1) == 1]
        self.places = [x[~axes[:, x].any(axis=0)] for x in self.places]
        with np.errstate(all="ignore"):
            self.values = [self._of(design, j) for j in range(len(design.blocks))]

    def starts(self, count: int) -> np.ndarray:
        """Points with a finite likelihood, in free coordinates. Later ones are more haphazard."""
        points = np.tile(self.held, (1 if len(self.values) == 1 else 16 * count, 1))
        for places, values in zip(self.places, self.values):
            points[1:, places] = self.rng.choice(values, len(points) - 1)
            points[0, places] = values[0]
        best = np.argsort(-self._heights(points), kind="stable")
        points = points[np.resize(best, count)]
        shares = np.geomspace(1, 0.1, count)  # of the candidates that each start tries
        order = [*range(len(self.values))]
        for j in order if len(order) == 1 else order * 2:
            self._improve(points, j, shares)
        return self.surface.free(np.unique(points[np.isfinite(self._heights(points))], axis=0))

    def _heights(self, points: np.ndarray) -> np.ndarray:
        return self.surface.heights(self.surface.free(points))

    def _improve(self, points: np.ndarray, j: int, shares: np.ndarray) -> None:
        """Move each point to its best candidate for predictor j, among a share of them."""
        values = self.values[j]
        owner, choice = np.nonzero(self.rng.random((len(points), len(values))) < shares[:, None])
        trials = points[owner]
        trials[:, self.places[j]] = values[choice]
        owner, trials = np.append(np.arange(len(points)), owner), np.vstack([points, trials])
        ranked = np.lexsort([-self._heights(trials), owner])
        points[:] = trials[ranked[np.unique(owner[ranked], return_index=True)[1]]]

    def _of(self, design: Design, j: int) -> np.ndarray:
        places, (first, *others) = self.places[j], design.blocks[j]
        if not len(places):
            return np.zeros((1, 0))
        is_bare = not others and isinstance(first, Dense) and first.is_constant
        if is_bare:
            return self._allowed(places, np.append(_scales(design.columns), 0)[:, None])
        (gram,) = design.gram([j])
        lengths = np.sqrt(gram.diagonal()[places])
        lengths[lengths == 0] = 1
        cosines = gram[np.ix_(places, places)] / np.outer(lengths, lengths)
        targets = np.array([x for x in self._targets(design, j) if np.isfinite(x).all()])
        moments = design.collect(j, targets - design.predictors(self.held[None])[j])[:, places]
        ridge = 1e-11 * np.eye(len(places))
        return self._allowed(
            places, np.linalg.solve(cosines + ridge, (moments / lengths).T).T / lengths
        )

    def _targets(self, design: Design, j: int) -> Iterator[np.ndarray]:
        """What predictor j may be near, row by row. The first column is the response."""
        y, *others = design.columns
        ones, logs = np.ones(design.size), _log(y)
        typical = np.array([y.mean(), y.std(), y.var(), logs.std()])
        for size in (0, 1, 0.1, 0.5, 3, *typical, *1 / typical, *np.log(typical)):
            yield from (size * ones, -size * ones)
        for target in (y, logs, logs - _log(1 - y), 1 / y, *others, *(y - x for x in others)):
            yield from (target, -target)
        for x in others:  # an exposure, or a number of trials
            yield from (y / x, logs - _log(x), _log(x) - logs, logs - x, logs - _log(x - y))
        for spread in (0.3, 1, 1, 3, 3, 10):  # for a curve that is flat unless the predictor varies
            direction = self.rng.normal(size=design.dimension) / self.surface.lengths
            eta = design.predictors(direction[None])[j][0] * ones
            target = spread * (eta - eta.mean()) / eta.std()
            yield from (target, -target)

    def _allowed(self, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The candidates inside the walls that bound these places alone, and some between those."""
        walls = self.surface.walls
        walls = walls[~np.delete(walls[:, :-1], places, axis=1).any(axis=1)]
        normals, offsets = walls[:, places], walls[:, -1]
        for k in np.flatnonzero(normals.any(axis=0)):
            own = (np.count_nonzero(normals, axis=1) == 1) & (normals[:, k] != 0)
            ends, sides = -offsets[own] / normals[own, k], np.sign(normals[own, k])
            low, high = ends[sides > 0].max(initial=-np.inf), ends[sides < 0].min(initial=np.inf)
            x = values[:, k]
            if high - low < np.inf:
                inside = low + (high - low) * self.rng.uniform(0.02, 0.98, len(x))
            else:
                inside = low + abs(x) if low > -np.inf else high - abs(x)
            values[:, k] = np.where((low < x) & (x < high), x, inside)
        values = values[np.isfinite(values).all(axis=1)]
        kept = values[(values @ normals.T + offsets > 0).all(axis=1)]
        kept = kept if len(kept) else values
        return kept[np.sort(np.unique(kept, axis=0, return_index=True)[1])]


def _scales(columns: tuple[np.ndarray, ...]) -> np.ndarray:
    """Values that a parameter may be near: constants, and places and spreads of the columns."""
    y, *others = columns
    logs = _log(y)
    found: list[Any] = [
        _CONSTANTS,
        -_CONSTANTS[::2],
        [y.var(), logs.mean(), logs.std(), 1 / logs.std()],
    ]
    for x in columns:
        sizes = np.array([x.std(), x.std() / 5, abs(x).mean()])
        found += [np.quantile(x, _QUANTILES), sizes, -sizes[:1], 1 / sizes, -1 / sizes]
    found += [[y.mean() / x.mean(), np.log(y.mean() / x.mean())] for x in others]
    return np.concatenate(found)


def _log(x: np.ndarray) -> np.ndarray:
    """The logarithm, with half of the least positive value in place of 0."""
    return np.log(np.where(x == 0, x[x > 0].min(initial=1) / 2, x))
