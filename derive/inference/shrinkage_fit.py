"""Group means, shrunk towards their centre."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from derive.inference.bisection import bisect
from derive.inference.result import Block, Fit
from derive.theory.shrinkage import Shrinkage

MAX_MEAN = 1e150


def shrunk(means: ArrayLike, variances: ArrayLike) -> np.ndarray:
    """Shrink means, along the last axis, given the variance of each.

    With equal variances this is the positive-part James-Stein estimator about the grand mean.
    Otherwise a noisier mean moves further.
    """
    y = np.asarray(means, dtype=float)
    centre, factors = _shrinkage(y, np.broadcast_to(np.asarray(variances, dtype=float), y.shape))
    return centre + factors * (y - centre)


def _shrinkage(y: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the spread A of the true means at which Σ (y - centre)²/(V + A) is d - 3.

    Each mean then keeps A/(V + A) of its distance from the centre. For equal V that share is
    1 - (d - 3)V/S, and it is 0 if the means vary too little for any such A.
    """
    d = y.shape[-1] if y.ndim else 1
    if d < 4:
        raise InputError(f"Shrinking towards the grand mean needs at least 4 groups, not {d}.")
    if (abs(y[np.isfinite(y)]) > MAX_MEAN).any():
        raise InputError(f"A mean over {MAX_MEAN:g} is too large to square. Change the unit.")
    if not (np.isfinite(y).all() and np.isfinite(variances).all() and (variances > 0).all()):
        raise InputError("Each mean must be finite, and its variance positive: the data must vary.")

    def centre(spread: np.ndarray) -> np.ndarray:
        return np.average(y, axis=-1, weights=1 / (variances + spread), keepdims=True)

    def is_too_small(spread: np.ndarray) -> np.ndarray:
        return ((y - centre(spread)) ** 2 / (variances + spread)).sum(-1, keepdims=True) > d - 3

    high = d * y.var(axis=-1, keepdims=True) / (d - 3)
    low = bisect(is_too_small, np.zeros_like(high), high)
    return centre(low), low / (variances + low)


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
    centre, factors = _shrinkage(groups.means, groups.variances)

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
