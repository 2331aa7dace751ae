"""Newton's method for many climbs at once, with a line search and an active set of walls."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from numeric.solvers.region import Region

Local = tuple[np.ndarray, np.ndarray, np.ndarray]  # value, gradient, and minus the Hessian
Objective = Callable[[np.ndarray, np.ndarray], Local]  # at some points, for some of the climbs

MAX_EVALUATIONS = 400
WALL_MARGIN = 1e-13  # formulas may be 0/0 on a wall, so a climb stops this near it


@dataclass
class Climbs:
    """Where each climb stands. `active` marks the walls that it rests on."""

    points: np.ndarray
    values: np.ndarray
    gradients: np.ndarray
    information: np.ndarray
    active: np.ndarray
    converged: np.ndarray


def climb(
    objective: Objective,
    region: Region,
    starts: np.ndarray,
    held: Collection[int] = (),
    tolerance: float = 0,
) -> Climbs:
    """Local maxima from inner starts, keeping the held coordinates as they are.

    A climb stops early once its squared step, in standard errors, is within the tolerance.
    """
    count = len(starts)
    live = np.arange(count)
    with np.errstate(all="ignore"):
        at = Climbs(
            np.array(starts, dtype=float),
            *objective(starts, live),
            active=np.zeros((count, len(region.walls)), bool),
            converged=np.zeros(count, bool),
        )
        live = live[_finite(at.values, at.gradients, at.information)]
        damping = np.ones(count)
        for _ in range(MAX_EVALUATIONS):
            if not len(live):
                break
            live = _advance(objective, region, held, at, live, damping, tolerance)
    return at


def inverse(information: np.ndarray) -> np.ndarray | None:
    """The inverse of a matrix, if it is positive definite by more than its rounding."""
    if not (information.diagonal() > 0).all():
        return None
    scale = np.outer(*[information.diagonal() ** -0.5] * 2)
    try:
        np.linalg.cholesky(information * scale - 1e-13 * np.eye(len(scale)))
    except np.linalg.LinAlgError:
        return None
    return np.linalg.inv(information * scale) * scale


def _advance(
    objective: Objective,
    region: Region,
    held: Collection[int],
    at: Climbs,
    live: np.ndarray,
    damping: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Try one step in each live climb, and return those that have further to go."""
    points, values, gradients = at.points[live], at.values[live], at.gradients[live]
    steps, active = _direction(region, held, gradients, at.information[live], at.active[live])
    reach = _reach(region, points, steps, active)
    lengths = np.minimum(1, reach.min(axis=1, initial=np.inf)) * damping[live]
    trial = points + lengths[:, None] * steps
    new = objective(trial, live)

    gain = (gradients * steps).sum(axis=1)
    noise = 1e-12 * (1 + abs(values))
    level = gain < tolerance + 1e-15 + 1e-12 * noise
    higher = new[0] >= values + 1e-4 * lengths * gain - noise
    # Without this, a climb would leap to a wall where the logarithm is falling to -oo.
    gentle = (new[1] * steps).sum(axis=1) >= -10 * gain - noise
    taken = _finite(*new) & higher & gentle

    moved = live[taken]
    at.points[moved] = trial[taken]
    at.values[moved], at.gradients[moved], at.information[moved] = (x[taken] for x in new)
    at.active[moved] = (active | (reach <= lengths[:, None]))[taken]
    damping[live] = np.where(taken, 1, damping[live] / 3)
    stuck = damping[live] < 1e-18
    at.converged[live] = level | (stuck & (gain < 1e3 * noise))
    return live[~(level | stuck)]


def _direction(
    region: Region,
    held: Collection[int],
    gradients: np.ndarray,
    information: np.ndarray,
    active: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The Newton step along the active walls, after leaving one that holds the climb back."""
    free = np.array([j not in held for j in range(region.dimension)])
    diagonal = abs(np.einsum("...jj->...j", information))
    scale = free / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    slope = gradients * scale
    curvature = information * scale[:, :, None] * scale[:, None, :]
    steps = _uphill(slope, curvature)

    resting = np.flatnonzero(active.any(axis=1))
    if len(resting):
        normals = region.normals * scale[resting, None, :]
        normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-300)
        slope, curvature, walls = slope[resting], curvature[resting], active[resting]
        along, pressure = _along(slope, curvature, normals, walls)
        each, weakest = np.arange(len(resting)), np.where(walls, pressure, np.inf).argmin(axis=1)
        fewer = walls.copy()
        fewer[each, weakest] = False
        away, _ = _along(slope, curvature, normals, fewer)
        leaves = (pressure[each, weakest] < 0) & ((normals[each, weakest] * away).sum(axis=1) > 0)
        steps[resting] = np.where(leaves[:, None], away, along)
        active[resting] = np.where(leaves[:, None], fewer, walls)
    return steps * scale, active


def _along(
    slope: np.ndarray, curvature: np.ndarray, normals: np.ndarray, walls: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The step that keeps to these walls, and how hard the slope presses on each."""
    rows = normals * walls[:, :, None]
    inverse = np.linalg.pinv(rows, rcond=1e-10)
    across = inverse @ rows
    tangent = np.eye(slope.shape[1]) - across
    step = _uphill(_apply(tangent, slope), tangent @ curvature @ tangent + across)
    return _apply(tangent, step), -_apply(inverse.mT, slope)


def _uphill(slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Newton's step with each eigenvalue made positive, so that it leads away from a saddle."""
    eigenvalues, axes = np.linalg.eigh(curvature)
    return _apply(axes, _apply(axes.mT, slope) / np.maximum(abs(eigenvalues), 1e-12))


def _reach(region: Region, points: np.ndarray, steps: np.ndarray, active: np.ndarray) -> np.ndarray:
    """The share of each step that would arrive at each wall."""
    margin = WALL_MARGIN * (abs(points) @ abs(region.normals.T) + abs(region.offsets))
    approach = -steps @ region.normals.T
    room = np.maximum(region.slack(points) - margin, 0)
    return np.where((approach > 0) & ~active, room / approach, np.inf)


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("bij,bj->bi", matrices, vectors)


def _finite(values: np.ndarray, gradients: np.ndarray, information: np.ndarray) -> np.ndarray:
    return np.isfinite(values + gradients.sum(axis=1) + information.sum(axis=(1, 2)))
