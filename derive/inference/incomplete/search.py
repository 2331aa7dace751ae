"""The maximum that a fit reports: the global one, or where a chosen solver ends."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.result import show
from derive.notation import Formula
from derive.theory.incomplete.method import IncompleteData
from numeric.solvers.incomplete import em
from numeric.solvers.incomplete.likelihood import LOCAL, Likelihood
from numeric.solvers.incomplete.maxima import Maximum, describe, maxima
from numeric.solvers.newton import climb

MAX_STEPS = 100_000
FARTHEST = 50  # how far below the maximum a trace starts, in log-likelihood


class NotIdentified(InputError):
    """The data do not single out a value of the parameter."""


def global_maxima(
    method: IncompleteData, likelihood: Likelihood
) -> tuple[list[Maximum], list[str]]:
    """The maxima, highest first, and what a reader should know about them."""
    every = maxima(likelihood)
    found = [m for m in every if not m.spike]
    if not every:
        raise InputError("These data are impossible at every value of the parameter.")
    if not found:
        raise NotIdentified(
            "The likelihood of these data has no bound, so it has no maximum. "
            "More varied data are needed."
        )
    tied = [m for m in found if m.ties(found[0])]
    if flat := sorted({j for m in tied for j in m.flat}):
        names = " and ".join(str(method.parameters[j]) for j in flat)
        raise NotIdentified(
            f"These data cannot identify {names}: the likelihood is flat at its top, or rises "
            "without end. Observe more, or use fewer parameters."
        )
    tied.sort(key=lambda m: _label_order(likelihood, m))
    found = tied + found[len(tied) :]
    notes = []
    if found[0].walls.any():
        notes.append("The maximum is on the boundary, so it has an interval but no standard error.")
    for other in tied[1:2]:
        where = _where(method.parameters, other.point)
        notes.append(f"The maximum is not unique: these data cannot tell it from {where}.")
    for other in found[len(tied) :][:1]:
        if (gap := found[0].height - other.height) < 10:
            where = _where(method.parameters, other.point)
            notes.append(f"Another maximum, at {where}, is lower by {gap:.3g} in log-likelihood.")
    if len(found) < len(every):
        notes.append(
            "The likelihood has no bound at the edge of the model. "
            "This is its highest regular maximum."
        )
    return found, notes


def _label_order(likelihood: Likelihood, peak: Maximum) -> list[float]:
    """Among equal maxima, the components of a mixture come in increasing order."""
    region = likelihood.family.region
    order = sorted(
        range(region.dimension), key=lambda j: bool(np.isfinite(region.limits(j, {})).all())
    )
    return [float(f"{peak.point[j]:.6g}") for j in order]


def highest_given(
    likelihood: Likelihood, held: dict[int, float], near: np.ndarray
) -> tuple[float, np.ndarray]:
    """The highest log-likelihood with some parameters held, perhaps on a wall, and where it is."""
    region = likelihood.family.region
    point = region.place([0.5] * region.dimension, near.tolist(), held)
    height = likelihood.local(point[None])[0][0]
    if height == -np.inf:
        return height, point
    if len(held) == region.dimension:
        return describe(likelihood, point).height if np.isnan(height) else height, point
    inner = {}
    for j, value in held.items():  # the others can be fitted only strictly inside
        low, high = region.limits(j, {})
        inner[j] = low + 1e-12 if value <= low else high - 1e-12 if value >= high else value
    best = next((m for m in maxima(likelihood, inner) if not m.spike), None)
    return (best.height, best.inner) if best else (-np.inf, point)


def is_same_law(likelihood: Likelihood, one: Maximum, other: Maximum) -> bool:
    """Whether two maxima give the data the same probabilities, as swapped labels do."""
    if not one.ties(other):
        return False
    points = np.array([one.inner, other.inner])
    laws = np.exp(likelihood.coarsened().each(points, *LOCAL)[0])
    return bool(np.allclose(laws[0], laws[1], rtol=1e-6, atol=1e-10))


def solve(
    likelihood: Likelihood, solver: str, start: np.ndarray, found: list[Maximum]
) -> tuple[Maximum, np.ndarray | None, list[str]]:
    """Where one solver ends, its iterates, and a warning if that is not the global maximum."""
    if solver == "newton":
        end = climb(likelihood.local, likelihood.family.region, start[None])
        steps, point, settled = None, end.points[0], bool(end.converged[0])
    else:
        steps, settled = (em.em if solver == "em" else em.accelerated_em)(
            likelihood, start, MAX_STEPS
        )
        point = steps[-1]
    peak, parameters = describe(likelihood, point), likelihood.family.parameters
    if peak.ties(found[0]):
        return peak, steps, []
    ending = (
        "did not reach the global maximum" if settled else "stopped short of the global maximum"
    )
    return (
        peak,
        steps,
        [
            f"From {_where(parameters, start)}, the solver {ending}, "
            f"which is at {_where(parameters, found[0].point)}."
        ],
    )


def start_near(likelihood: Likelihood, peak: Maximum) -> np.ndarray:
    """A point well away from a maximum, from which the likelihood rises all the way to it."""
    coarse = likelihood.coarsened()
    region = likelihood.family.region
    far = region.place([0.5] * region.dimension, 1.5 * peak.inner + 1e-3, {})
    shares = np.linspace(0, 0.9, 10)[:, None]
    for distance in 0.8 * 0.5 ** np.arange(30):  # never the centre, where labels may be symmetric
        start = peak.inner + distance * (far - peak.inner)
        heights = coarse.local(start + shares * (peak.inner - start))[0]
        if (np.diff(heights) > 0).all() and np.ptp(heights) < FARTHEST:
            break
    return start


def given_start(
    method: IncompleteData, likelihood: Likelihood, values: Mapping[str, Formula], peak: Maximum
) -> np.ndarray:
    """The start with the stated values, and the usual ones for other parameters."""
    region = likelihood.family.region
    start = region.move(start_near(likelihood, peak), held_values(method, likelihood, values))
    if (region.slack(start) <= 0).any():
        raise InputError("The start must lie inside the parameter space, not on its boundary.")
    return start


def held_values(
    method: IncompleteData, likelihood: Likelihood, values: Mapping[str, Formula]
) -> dict[int, float]:
    """Stated values by the index of their parameter, checked to lie in the model."""
    if not isinstance(values, Mapping) or not values:
        raise InputError(f"Give values by name, such as {method.parameters[0]}=1/6.")
    held: dict[int, float] = {}
    for x, value in method.point(values).items():
        low, high = likelihood.family.region.limits(j := method.parameters.index(x), held)
        if not low - 1e-15 <= float(value) <= high + 1e-15:
            raise InputError(
                f"{x} = {value} is outside the model, where it runs from {low:g} to {high:g}."
            )
        held[j] = float(value)
    return held


def _where(parameters: Any, point: np.ndarray) -> str:
    return ", ".join(f"{x} = {show(value)}" for x, value in zip(parameters, point.tolist()))
