"""A log-likelihood as the climb sees it: within linear bounds, and with some values held."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numeric.solvers.newton import Local
from numeric.solvers.region import Region
from numeric.solvers.regression.design import Data, Design


@dataclass(frozen=True, eq=False)
class Surface:
    """The design's points x with `walls` (x, 1) >= 0 and `constraints` (x, 1) = 0.

    The parameters are `basis` x. A climb moves in the free coordinates u of x = origin + span u.
    `lengths` are the sizes of the design's columns.
    """

    data: Data
    basis: np.ndarray
    lengths: np.ndarray
    walls: np.ndarray
    constraints: np.ndarray

    def on(self, data: Data) -> "Surface":
        """The same, for other rows."""
        return replace(self, data=data)

    def holding(self, values: Mapping[int, float]) -> "Surface":
        """With some parameters held at values."""
        rows = np.column_stack([self.basis[list(values)], [-x for x in values.values()]])
        return replace(self, constraints=np.vstack([self.constraints, rows]))

    def along(self, active: np.ndarray) -> "Surface":
        """The face that some walls leave."""
        constraints = np.vstack([self.constraints, self.walls[active]])
        return replace(self, walls=self.walls[~active], constraints=constraints)

    @cached_property
    def _frame(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The origin, the span, and the span's left inverse. Unconstrained axes are kept."""
        normals, offsets = self.constraints[:, :-1] / self.lengths, self.constraints[:, -1]
        touched, size = normals.any(axis=0), len(self.lengths)
        norms = np.linalg.norm(normals, axis=1)
        normals, origin = normals[:, touched] / norms[:, None], np.zeros(size)
        origin[touched] = -np.linalg.pinv(normals) @ (offsets / norms)
        _, values, axes = np.linalg.svd(normals)
        inner = np.eye(size)[:, touched] @ axes[np.count_nonzero(values > 1e-14) :].T
        kept, scale = np.eye(size)[:, ~touched], self.lengths[:, None]
        return (
            origin / self.lengths,
            np.hstack([kept, inner / scale]),
            np.hstack([kept, inner * scale]),
        )

    @property
    def dimension(self) -> int:
        """The number of free coordinates."""
        return self._frame[1].shape[1] if len(self.constraints) else len(self.lengths)

    @cached_property
    def region(self) -> Region:
        """The walls, in the free coordinates."""
        normals, offsets = self.walls[:, :-1], self.walls[:, -1]
        rows = np.column_stack(
            [self.restricted(normals), self.points(np.zeros(self.dimension)) @ normals.T + offsets]
        )
        return Region(list(map(tuple, rows)), self.dimension)

    def limits(self, j: int) -> tuple[float, float]:
        """The range that the walls leave to parameter j."""
        bounded = [*np.flatnonzero(self.walls[:, :-1].any(axis=0))]
        if j not in bounded:
            return -np.inf, np.inf
        region = Region(list(map(tuple, self.walls[:, [*bounded, -1]])), len(bounded))
        return region.limits(bounded.index(j), {})

    def points(self, free: np.ndarray) -> np.ndarray:
        """The design's points, from their free coordinates."""
        return self._frame[0] + free @ self._frame[1].T if len(self.constraints) else free

    def free(self, points: np.ndarray) -> np.ndarray:
        """The free coordinates of the nearest points that meet the constraints."""
        return (points - self._frame[0]) @ self._frame[2] if len(self.constraints) else points

    def restricted(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients in the free coordinates."""
        return gradients @ self._frame[1] if len(self.constraints) else gradients

    def heights(self, free: np.ndarray) -> np.ndarray:
        """The log-likelihood less its constant, or -inf outside the parameters' range."""
        values, inside = np.full(len(free), -np.inf), self.region.contains(free)
        if inside.any():
            (values[inside],) = self.data.total(Design.heights, self.points(free[inside]))
        return np.where(np.isfinite(values), values, -np.inf)

    def local(self, free: np.ndarray, _: np.ndarray | None = None) -> Local:
        """The height, the scores and the observed information, in the free coordinates."""
        values, scores, information = self.data.total(Design.local, self.points(free))
        information = self.restricted(self.restricted(information).mT)
        is_usable = abs(information).max(axis=(1, 2), initial=0) < 1e120
        information[abs(information) < 1e-120] = 0
        return np.where(is_usable, values, np.nan), self.restricted(scores), information
