"""A likelihood made of derived formulas, each compiled when it is first needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr, Symbol

import numeric
from numeric.solvers.newton import Local
from numeric.solvers.region import Region

LOG_TOTAL = Symbol("log_total")
LOCAL = ("log_probability", "score", "information")
MAX_ROUNDING = 1e-7  # in the log-probability of one observation, if its terms cancel
CHUNK = 1 << 16  # points times observations in one call, which keeps the arrays in cache


@dataclass(frozen=True)
class Formulas:
    """What one observation of a kind contributes. `values` are the numbers recorded with it.

    The two matrices are listed row by row. `completed` is its share of the E step, and `missing`
    the conditional variance of the complete-data score. A mixture gives the logarithm of each of
    its `components`, and the rest in terms of LOG_TOTAL and of their shares, named in `posterior`.
    """

    values: tuple[Symbol, ...]
    log_probability: Expr
    score: tuple[Expr, ...]
    information: tuple[Expr, ...]
    completed: tuple[Expr, ...]
    missing: tuple[Expr, ...]
    components: tuple[Expr, ...] = ()
    posterior: tuple[Symbol, ...] = ()


@dataclass(frozen=True)
class Family:
    """A parametric family of laws for incomplete data. Kinds without values come first.

    The M step maximises `complete`, the log-likelihood of complete data whose mean statistic is
    `statistic`. `maximiser` solves that in closed form, if it can be. Starts are found from
    `cases`, the statistic of each kind of complete outcome in terms of its `value`, and from
    `landmarks`, the values at which cells meet.

    If it `cancels`, its terms outgrow their sum as a parameter nears a limit, as those of the t law
    do for large nu. It is then evaluated in plain doubles, and is nan where they are too few.
    """

    parameters: tuple[Symbol, ...]
    region: Region
    kinds: tuple[Formulas, ...]
    statistic: tuple[Symbol, ...]
    complete: Expr
    maximiser: tuple[Expr, ...] | None
    value: Symbol | None = None
    cases: tuple[tuple[Expr, ...], ...] = ()
    landmarks: tuple[float, ...] = ()
    cancels: bool = False
    _compiled: dict[Any, Any] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def plain(self) -> tuple[Formulas, ...]:
        """The kinds that record no value: the cells of a multinomial."""
        return tuple(kind for kind in self.kinds if not kind.values)

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` returns, kept for every later fit of this family."""
        if key not in self._compiled:
            self._compiled[key] = make()
        return self._compiled[key]

    def evaluate(self, parts: tuple[str, ...], kind: int | None, *arrays: np.ndarray) -> np.ndarray:
        """Fields of one kind, or of every plain kind in turn, stacked on a new first axis."""

        kinds = self.plain if kind is None else [self.kinds[kind]]
        arguments = [*self.parameters, *kinds[0].values]
        if kinds[0].components and parts != ("components",):
            logarithms = self.evaluate(("components",), kind, *arrays)
            highest = logarithms.max(axis=0)
            shares = np.exp(logarithms - highest)
            shares[shares < 1e-100] = 0  # or their products would be subnormal
            total = shares.sum(axis=0)
            arguments += [LOG_TOTAL, *kinds[0].posterior]
            arrays = (*arrays, highest + np.log(total), *(shares / total))

        def compile_parts() -> Callable[..., Any]:
            fields = [getattr(each, part) for each in kinds for part in parts]
            formulas = [x for f in fields for x in (f if isinstance(f, tuple) else (f,))]
            return numeric.lambdify(arguments, tuple(formulas), bounds=self.cancels)

        function = self.once((parts, kind), compile_parts)
        found = np.array(function(*map(np.ascontiguousarray, np.broadcast_arrays(*arrays))))
        if self.cancels:
            found, errors = found
            if parts[0] == "log_probability":
                found[0] = np.where(
                    errors[0] > MAX_ROUNDING * (1 + abs(found[0])), np.nan, found[0]
                )
        return found


@dataclass(frozen=True)
class Likelihood:
    """A family and its data, as distinct observations with their counts.

    `counts` lists the plain kinds, then the rows of each array in `values`, which has one array
    for each other kind. With two axes it holds several data sets.
    """

    family: Family
    counts: np.ndarray
    values: Sequence[np.ndarray] = ()

    @property
    def size(self) -> float:
        """The number of observations in a data set."""
        return float(np.atleast_2d(self.counts)[0].sum())

    def each(self, points: np.ndarray, *parts: str) -> np.ndarray:
        """Fields of each distinct observation, with axes (formula, point, observation)."""
        return np.concatenate([block for block, _ in self._blocks(points, parts)], axis=2)

    def total(self, points: np.ndarray, *parts: str, sets: np.ndarray | None = None) -> np.ndarray:
        """Fields summed over the data, with axes (point, formula). `sets` picks the data sets."""
        counts = np.atleast_2d(self.counts if self.counts.ndim == 1 else self.counts[sets])
        total: Any = 0
        for block, columns in self._blocks(points, parts):
            weights = counts[:, columns]
            if not weights.all():  # what was not seen adds nothing, even where it is impossible
                block = np.where(weights > 0, block, 0)
            total = total + np.einsum("...n,...n->...", block, weights)
        return total.T

    def local(self, points: np.ndarray, sets: np.ndarray | None = None) -> Local:
        """The log-likelihood, score and observed information at each point."""
        k = points.shape[1]
        sums = self.total(points, *LOCAL, sets=sets)
        return sums[:, 0], sums[:, 1 : k + 1], sums[:, k + 1 :].reshape(-1, k, k)

    def coarsened(self, classes: int = 200) -> "Likelihood":
        """Nearly the same likelihood with few distinct values, by pooling neighbours."""
        start = len(self.family.plain)
        counts, values = [self.counts[:start]], []
        for rows in self.values:
            weights = self.counts[start : (start := start + len(rows))]
            if len(rows) > classes:
                edges = np.linspace(0, len(rows), classes + 1).astype(int)
                rows = rows[(edges[:-1] + edges[1:]) // 2]
                weights = np.add.reduceat(weights, edges[:-1])
            counts.append(weights)
            values.append(rows)
        return replace(self, counts=np.concatenate(counts), values=values)

    def _blocks(self, points: np.ndarray, parts: tuple[str, ...]) -> Any:
        start = len(self.family.plain)
        if start:
            block = self.family.evaluate(parts, None, *points.T)
            yield np.moveaxis(block.reshape(start, -1, len(points)), 0, 2), slice(start)
        width = max(CHUNK // len(points), 1)
        for kind, rows in enumerate(self.values, start):
            for first in range(0, len(rows), width):
                chunk = rows[first : first + width]
                block = self.family.evaluate(parts, kind, *points.T[:, :, None], *chunk.T)
                yield block, slice(start, start := start + len(chunk))
