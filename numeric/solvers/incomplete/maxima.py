"""The maxima of a likelihood: all of them by root isolation, or else from many starts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from numeric.solvers.incomplete.likelihood import Family, Likelihood
from numeric.solvers.incomplete.rational_likelihood import RationalLikelihood
from numeric.solvers.incomplete.starts import starts
from numeric.solvers.newton import climb

FLAT = 1e-9  # information below this, for one observation and a parameter's whole range, is none
FLAT_IF_CANCELLING = 1e-5  # such a likelihood cannot be followed as far towards infinity


@dataclass(frozen=True)
class Maximum:
    """A local maximum. `inner` is the same point, kept off the walls that it lies on.

    `flat` lists the parameters that can change without lowering the likelihood. At a `spike` the
    likelihood has no bound, as when a normal component closes in on one observation.
    """

    point: np.ndarray
    inner: np.ndarray
    height: float
    information: np.ndarray
    walls: np.ndarray
    flat: tuple[int, ...]
    spike: bool

    def ties(self, other: "Maximum") -> bool:
        """Whether the two are equally high, to within rounding."""
        return abs(self.height - other.height) <= 1e-9 + 1e-11 * abs(self.height)


def exact_form(family: Family) -> RationalLikelihood | None:
    """The family as polynomials, if root isolation applies to it."""
    return family.once("rational", lambda: RationalLikelihood.of(family))


def maxima(likelihood: Likelihood, held: Mapping[int, float] | None = None) -> list[Maximum]:
    """The distinct local maxima, highest first, with any held parameters at their given values."""
    held = held or {}
    region, exact = likelihood.family.region, exact_form(likelihood.family)
    if exact and not held and len(points := exact.maxima(likelihood.counts.tolist())):
        return [describe(likelihood, point) for point in points[:, None]]
    coarse = likelihood.coarsened()
    found = _climbed(coarse, starts(coarse, 16 * min(region.dimension + 1, 6), held), held)
    if found and len(coarse.counts) < len(likelihood.counts):  # refine on all the data
        best = [each.inner for each in found if not each.spike][:4] or [found[0].inner]
        found = _climbed(likelihood, np.array(best), held)
    return found


def _climbed(
    likelihood: Likelihood, points: np.ndarray, held: Mapping[int, float]
) -> list[Maximum]:
    ends = climb(likelihood.local, likelihood.family.region, points, held)
    order = [i for i in np.argsort(-ends.values) if np.isfinite(ends.values[i])]
    found: list[Maximum] = []
    for i in order:
        gaps = (ends.points[i] - each.inner for each in found)
        scale = np.sqrt(abs(ends.information[i].diagonal())) + 1 / _ranges(
            likelihood, ends.points[i]
        )
        if (ends.converged[i] or not found) and all(
            (abs(gap) * scale > 1e-4).any() for gap in gaps
        ):
            found.append(describe(likelihood, ends.points[i]))
    return found


def describe(likelihood: Likelihood, point: np.ndarray) -> Maximum:
    """What kind of maximum a point is."""
    region = likelihood.family.region
    inner = point
    if (region.slack(point) <= 0).any():
        inner = point + 1e-13 * (
            region.place([0.5] * len(point), (abs(point) + 1).tolist(), {}) - point
        )
    height, score, information = (x[0] for x in likelihood.local(inner[None]))
    ranges = _ranges(likelihood, inner)
    slack, normals = region.slack(inner), region.normals
    # On a wall, closing the gap changes neither the parameter nor the likelihood.
    closing = normals * (slack / (normals**2).sum(axis=1))[:, None]
    near = slack < 1e-9 * (abs(normals) @ ranges)
    bend = abs(np.einsum("wi,ij,wj->w", closing, information, closing))
    walls = near & (bend < 1e-6)
    spike = bool((near & (closing @ score < -0.1)).any())
    if walls.any():
        point = inner - np.linalg.lstsq(normals[walls], slack[walls])[0]
        for j in range(len(point)):
            for end in region.limits(j, {}):
                point[j] = end if abs(point[j] - end) < 1e-14 * ranges[j] else point[j]
    curvature = information * np.outer(ranges, ranges) / likelihood.size
    least = FLAT_IF_CANCELLING if likelihood.family.cancels else FLAT
    flat = () if spike else _flat(curvature, normals[walls] * ranges, least)
    return Maximum(point, inner, float(height), information, walls, flat, spike)


def tangents(normals: np.ndarray) -> np.ndarray:
    """An orthonormal basis, in columns, of the directions along some walls."""
    if not len(normals):
        return np.eye(normals.shape[1])
    return np.linalg.svd(normals)[2][np.linalg.matrix_rank(normals) :].T


def _flat(curvature: np.ndarray, normals: np.ndarray, least: float) -> tuple[int, ...]:
    basis = tangents(normals)
    along = basis.T @ curvature @ basis
    scale = 1 / np.sqrt(np.maximum(abs(along.diagonal()), 1))
    values, axes = np.linalg.eigh(along * np.outer(scale, scale))
    level = basis @ axes[:, abs(values) < least]
    return tuple(np.flatnonzero((abs(level) > 1e-3).any(axis=1)).tolist())


def _ranges(likelihood: Likelihood, point: np.ndarray) -> np.ndarray:
    """The length of each parameter's range, or else its own size or that of the data."""
    limits = np.array([likelihood.family.region.limits(j, {}) for j in range(len(point))])
    widths = limits[:, 1] - limits[:, 0]
    data = max([1, *(abs(rows[[0, -1]]).max() for rows in likelihood.values if len(rows))])
    sizes = np.maximum(abs(point), np.where(np.isinf(limits).all(axis=1), data, 1))
    return np.where(np.isfinite(widths), widths, sizes)
