"""From near a maximum to the maximum itself, or to the reason that there is none."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from numeric.solvers.newton import climb, inverse
from numeric.solvers.regression.surface import Surface

# A gain is the squared length of Newton's step, in standard errors.
NEAR, CONVERGED = 1e-5, 1e-8
STEADY = 0.05  # a variance that changes less than this in one step has settled
MANY_ROWS = 20_000  # from here a pass is dear, and the information changes little in a step
MAX_STEPS = 40


@dataclass(frozen=True, eq=False)
class Peak:
    """A local maximum, at a `point` of the design. `active` marks the walls that it rests on.

    `covariance` is the inverse of the observed information, within the constraints.
    """

    point: np.ndarray
    height: float
    covariance: np.ndarray
    active: np.ndarray


@dataclass
class NoMaximum(Exception):
    """`direction` is the way that each parameter at fault moves, and is 0 for the others.

    The likelihood may be "rising" towards a limit, "flat", "unbounded" at a wall, highest on an
    "edge" that is no wall, or "impossible" at every point that was tried.
    """

    cause: Literal["rising", "flat", "unbounded", "edge", "impossible"]
    direction: np.ndarray


def summit(surface: Surface, start: np.ndarray) -> Peak:
    """The local maximum that Newton's method reaches from a start. Raises `NoMaximum`."""
    if not surface.dimension:
        size, walls = len(surface.lengths), np.zeros(len(surface.walls), bool)
        height = surface.heights(start[None])[0]
        return Peak(surface.points(start), height, np.zeros((size, size)), walls)
    newton = _Newton(surface)
    for tolerance in (NEAR, CONVERGED, 0):
        if peak := newton.run(start):
            return peak
        if newton.drift is not None and tolerance != NEAR:
            break
        end = climb(surface.local, surface.region, newton.point[None], tolerance=tolerance)
        if not np.isfinite(end.values[0]):
            raise NoMaximum("impossible", np.zeros(len(surface.lengths)))
        start = end.points[0]
        if end.active.any():
            return _on_walls(surface, start, end.gradients[0], end.active[0])
    else:
        if peak := newton.run(start):
            return peak
    raise newton.failure()


class _Newton:
    """Plain Newton steps, which converge quadratically at a regular maximum and nowhere else.

    On the way to infinity the gain fades too, but some variances grow by a factor at each step.
    """

    def __init__(self, surface: Surface) -> None:
        self.surface, self.drift = surface, None
        self.span = surface.restricted(surface.basis)  # the parameters, by the free coordinates

    def run(self, point: np.ndarray) -> Peak | None:
        """The peak, or None if the steps fail. `point` is then the last good one."""
        surface, height, gain, variances = self.surface, -np.inf, np.inf, None
        self.point = point
        for _ in range(MAX_STEPS):
            (value,), (scores,), (information,) = surface.local(point[None])
            if not np.isfinite(value + scores.sum()):
                return None
            if value < height and gain > 1e-3:
                return None
            self.point, self.scores, self.information = point, scores, information
            if (covariance := inverse(information)) is None:
                return None
            step = (point + covariance @ scores) - point  # as far as floats can take it
            before, earlier, height, gain = variances, gain, value, step @ information @ step
            variances = ((self.span @ covariance) * self.span).sum(axis=1)
            if before is not None:
                self.moving = np.sign(self.span @ step) * (
                    abs(variances - before) > STEADY * before
                )
                is_done = gain < CONVERGED and (
                    earlier < CONVERGED or surface.data.size >= MANY_ROWS
                )
                if is_done and not self.moving.any():
                    return self._checked(point + step, value + gain / 2, covariance, variances)
                if earlier < NEAR and self.drift is None and self.moving.any():
                    self.drift = self.moving
            if not surface.region.contains(point := point + step):
                return None
        return None

    def _checked(
        self, point: np.ndarray, height: float, covariance: np.ndarray, variances: np.ndarray
    ) -> Peak | None:
        """Far out, rounding can mimic a maximum. There the heights nearby are not a parabola's."""
        surface, errors = self.surface, np.sqrt(variances)
        estimate = surface.basis @ surface.points(point)
        is_doubtful = abs(estimate) < 0.003 * errors
        if self.drift is not None:
            is_doubtful |= self.drift != 0
        for k in np.flatnonzero(is_doubtful & (errors > 0))[:8]:
            shift = 0.1 * covariance @ self.span[k] / errors[k]
            drops = (height - surface.heights(np.array([point + shift, point - shift]))) / 0.005
            if not ((drops > 0.1) & (drops < 10)).all():
                if self.drift is None:
                    self.drift = np.sign(estimate) * (np.arange(len(errors)) == k)
                return None
        if len(surface.constraints):
            frame = surface.restricted(np.eye(len(errors)))
            covariance = frame @ covariance @ frame.T
        return Peak(surface.points(point), height, covariance, np.zeros(len(surface.walls), bool))

    def failure(self) -> NoMaximum:
        """Why the last steps reached no maximum."""
        if self.drift is not None:
            return NoMaximum("rising", self.drift)
        scale = abs(self.information.diagonal())
        scale = np.where(scale > 0, scale, 1) ** -0.5
        values, axes = np.linalg.eigh(self.information * np.outer(scale, scale))
        slopes = axes.T @ (self.scores * scale)
        gain = slopes**2 @ (1 / np.maximum(abs(values), 1e-8))
        step = scale * (axes @ (slopes / np.maximum(abs(values), 1e-8)))
        sizes = np.linalg.norm(self.span * scale, axis=1) + 1e-300
        nudge = self.point + 1e-3 * step / max(gain, 1e-3)
        if gain > 1e-4 and self.surface.heights(nudge[None])[0] == -np.inf:
            moves = self.span @ step / sizes
            return NoMaximum("edge", np.sign(moves) * (abs(moves) > 0.05 * abs(moves).max()))
        weak = axes[:, values <= max(values[0], 1e-10)] * scale[:, None]
        shares = np.linalg.norm(self.span @ weak, axis=1) / sizes
        return NoMaximum("flat", 1.0 * (shares > 1e-3))


def _on_walls(surface: Surface, point: np.ndarray, scores: np.ndarray, active: np.ndarray) -> Peak:
    """The maximum along some walls, unless the likelihood has no bound as it nears them."""
    region = surface.region
    normals, slack = region.normals[active], region.slack(point)[active]
    pressure = np.linalg.lstsq(normals.T, -scores)[0]
    if (is_steep := pressure * slack > 1e-2).any():
        raise NoMaximum("unbounded", -np.sign(surface.walls[active][is_steep, :-1].sum(axis=0)))
    near = surface.walls.copy()
    near[active, -1] -= slack  # a formula may be 0/0 on the wall itself
    face = replace(surface, walls=near).along(active)
    peak = summit(face, face.free(surface.points(point)))
    walls = active.copy()
    walls[~active] = peak.active
    exact = surface.along(walls)
    return replace(peak, point=exact.points(exact.free(peak.point)), active=walls)
