"""A parameter space with flat walls: an interval, a simplex, an orthant."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import inf

import numpy as np

Wall = tuple[Fraction, ...]


class Region:
    """The points x with a . x + b >= 0 for each wall (*a, b)."""

    def __init__(self, walls: Sequence[Wall], dimension: int) -> None:
        self.dimension = dimension
        self.walls = list(walls)
        rows = np.array(self.walls, dtype=float).reshape(-1, dimension + 1)
        self.normals, self.offsets = rows[:, :-1], rows[:, -1]
        self._shadows: dict[frozenset[int], list[Wall]] = {}

    @property
    def is_bounded(self) -> bool:
        """Whether every coordinate has two ends."""
        return all(np.isfinite(self.limits(j, {})).all() for j in range(self.dimension))

    def slack(self, points: np.ndarray) -> np.ndarray:
        """How far inside each wall the points are."""
        return points @ self.normals.T + self.offsets

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which points are inside, or on a wall to within rounding."""
        return (self.slack(points) >= -1e-15).all(axis=-1) & np.isfinite(points).all(axis=-1)

    def limits(self, j: int, known: Mapping[int, float]) -> tuple[float, float]:
        """The range of coordinate j, given some of the others."""
        low, high = -inf, inf
        for wall in self._shadow(frozenset({j, *known})):
            if wall[j]:
                bound = -(wall[-1] + sum(wall[i] * x for i, x in known.items())) / wall[j]
                low, high = (max(low, bound), high) if wall[j] > 0 else (low, min(high, bound))
        return float(low), float(high)

    def place(
        self, shares: Sequence[float], sizes: Sequence[float], held: Mapping[int, float]
    ) -> np.ndarray:
        """An inner point: each coordinate a share of its range, or a size if it has no end."""
        known = dict(held)
        for j in range(self.dimension):
            if j not in known:
                known[j] = _within(*self.limits(j, known), shares[j], sizes[j])
        return np.array([known[j] for j in range(self.dimension)])

    def move(self, point: np.ndarray, held: Mapping[int, float]) -> np.ndarray:
        """An inner point with the held coordinates, and as many as possible of the others."""
        known = dict(held)
        for j, x in enumerate(point):
            if j not in known:
                low, high = self.limits(j, known)
                inside = min(x - low, high - x) > 1e-9 * min(high - low, abs(x))
                known[j] = x if inside else _within(low, high, 0.5, x or 1.0)
        return np.array([known[j] for j in range(self.dimension)])

    def _shadow(self, kept: frozenset[int]) -> list[Wall]:
        """The walls of the projection on some coordinates, by Fourier-Motzkin elimination."""
        if kept not in self._shadows:
            walls = self.walls
            for j in set(range(self.dimension)) - kept:
                pairs = product((w for w in walls if w[j] > 0), (w for w in walls if w[j] < 0))
                joined = {tuple(x / u[j] - y / v[j] for x, y in zip(u, v)) for u, v in pairs}
                walls = [w for w in walls if not w[j]] + sorted(joined)
            self._shadows[kept] = walls
        return self._shadows[kept]


def _within(low: float, high: float, share: float, size: float) -> float:
    if high - low < inf:
        return low + share * (high - low)
    return low + abs(size) if low > -inf else high - abs(size) if high < inf else size
