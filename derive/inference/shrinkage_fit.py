"""Group means, shrunk towards their centre."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sympy import Expr, symbols

from derive.errors import InputError
from derive.inference.bisection import bisect
from derive.inference.result import Block, Fit
from derive.model import Model
from derive.theory.shrinkage import Shrinkage, shrinkage_rule
from numeric import lambdify

MAX_MEAN = 1e150


def shrunk(means: ArrayLike, variances: ArrayLike) -> np.ndarray:
    """Shrink means, along the last axis, given the variance of each.

    With equal variances this is the positive-part James-Stein estimator about the grand mean.
    Otherwise a noisier mean moves further.
    """
    y = np.asarray(means, dtype=float)
    noise = np.broadcast_to(np.asarray(variances, dtype=float), y.shape)
    centre, factors = _shrinkage(shrinkage_rule(), y, noise)
    return centre + factors * (y - centre)


def _shrinkage(rule: Model, y: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and the share of its distance from it that each mean keeps.

    The spread A of the true means is where their weighted sum of squares is the rule's constant,
    or 0 if they vary too little for that.
    """
    d = y.shape[-1] if y.ndim else 1
    if d < 4:
        raise InputError(f"Shrinking towards the grand mean needs at least 4 groups, not {d}.")
    if (abs(y[np.isfinite(y)]) > MAX_MEAN).any():
        raise InputError(f"A mean over {MAX_MEAN:g} is too large to square. Change the unit.")
    if not (np.isfinite(y).all() and np.isfinite(variances).all() and (variances > 0).all()):
        raise InputError("Each mean must be finite, and its variance positive: the data must vary.")

    precision, factor = (_compiled(rule[name].quantity) for name in ("precision", "factor"))
    constant = float(rule["constant"].expr.subs("d", d))

    def centre(weights: np.ndarray) -> np.ndarray:
        return np.average(y, axis=-1, weights=weights, keepdims=True)

    def is_too_small(spread: np.ndarray) -> np.ndarray:
        weights = precision(spread, variances)
        return (weights * (y - centre(weights)) ** 2).sum(-1, keepdims=True) > constant

    high = d * y.var(axis=-1, keepdims=True) / constant
    low = bisect(is_too_small, np.zeros_like(high), high)
    return centre(precision(low, variances)), factor(low, variances)


@cache
def _compiled(formula: Expr) -> Callable[..., np.ndarray]:
    """A function of A and V. It is the bare formula, which also holds in the limit A = 0."""
    return lambdify(symbols("A V"), formula)


@dataclass(frozen=True, kw_only=True, repr=False)
class ShrinkageFit(Fit):
    """`estimate` holds the shrunk means; `standard_error` is that of each plain mean."""

    mean: dict[str, float]
    factor: dict[str, float]
    centre: float

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"mean": self.mean, "factor": self.factor, "centre": self.centre}

    def blocks(self) -> list[Block]:
        header = ("group", "mean", "its standard error", "factor", "shrunk")
        columns = (self.mean, self.standard_error, self.factor, self.estimate)
        rows = [(name, *(column[name] for column in columns)) for name in self.mean]
        return [Block(f"{self.title}: shrunk towards {self.centre:.6g}", header, rows)]


def fit(
    method: Shrinkage,
    data: Any,
    *,
    sd: float | None = None,
    outcome: str | int | None = None,
    group: str | int | None = None,
    drop_missing: bool = False,
) -> ShrinkageFit:
    """Shrink the means of groups. `sd`, if known, is the spread of one observation."""
    from derive.inference.data.groups import read_groups  # `shrunk` needs no reader

    groups, reading = read_groups(data, sd, outcome, group, drop_missing)
    centre, factors = _shrinkage(method.rule, groups.means, groups.variances)

    def by_group(values: np.ndarray) -> dict[str, Any]:
        return dict(zip(groups.names, values.tolist()))

    return ShrinkageFit(
        title=method.model.title,
        reading=reading,
        estimate=by_group(centre + factors * (groups.means - centre)),
        standard_error=by_group(np.sqrt(groups.variances)),
        notes=(f"The variance of each mean is from {groups.basis}.",),
        mean=by_group(groups.means),
        factor=by_group(factors),
        centre=centre.item(),
    )
