"""Rows of data in memory, and the sums over them that a likelihood fit needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any, Protocol

import numpy as np
from sympy import Expr

from numeric.solvers.regression.blocks import Block, Dense, Levels, Rows, add_product
from numeric.solvers.regression.formulas import RowFormulas, fused_sums, is_accurate, row_function

CHUNK = 2**14  # elements that are worked on at a time, so that they stay in the cache
FUSED_FROM = 20_000  # rows: with fewer, compiling the fused pass costs more than it saves
MAX_FUSED = 32  # coefficients
MAX_PREDICTOR = 1e50


class Data(Protocol):
    """Rows that may lie in several parts, as on a cluster."""

    @property
    def size(self) -> int:
        """The number of rows."""

    def total(self, function: Callable[..., Sequence[Any]], *arguments: Any) -> Sequence[Any]:
        """The sum over the parts of each result of `function(design, *arguments)`."""

    def changed(self, function: Callable[..., "Design"], *arguments: Any) -> "Data":
        """Each part replaced by `function(design, *arguments)`."""

    def sample(self, size: int) -> "Design":
        """About so many of the rows, the same on every run."""


@dataclass(frozen=True, eq=False)
class Design:
    """For each predictor its `blocks`, and the values of the formulas' `columns`.

    `weights` say how often each row was seen. Points are stacked: one a row, of `dimension`.
    A rough design gives nan where plain float64 fails, as it often does in a search.
    """

    formulas: RowFormulas
    blocks: tuple[tuple[Block, ...], ...]
    columns: tuple[np.ndarray, ...]
    size: int
    dimension: int
    weights: np.ndarray | None = None
    is_rough: bool = False

    def total(self, function: Callable[..., Sequence[Any]], *arguments: Any) -> Sequence[Any]:
        """See `Data`."""
        return function(self, *arguments)

    def changed(self, function: Callable[..., "Design"], *arguments: Any) -> "Design":
        """See `Data`."""
        return function(self, *arguments)

    def sample(self, size: int) -> "Design":
        """See `Data`."""
        if size >= self.size:
            return self
        rng, step = np.random.default_rng(0), self.size / size
        return self.take(((np.arange(size) + rng.random(size)) * step).astype(np.intp))

    def take(self, rows: Rows) -> "Design":
        """Some of the rows."""
        size = len(range(self.size)[rows]) if isinstance(rows, slice) else len(rows)
        return replace(
            self,
            blocks=tuple(tuple(x.take(rows, size) for x in each) for each in self.blocks),
            columns=tuple(x[rows] for x in self.columns),
            size=size,
            weights=None if self.weights is None else self.weights[rows],
        )

    def predictors(self, points: np.ndarray) -> list[np.ndarray]:
        """Each predictor, by point and row."""
        return [
            sum((x.predict(points) for x in rest), first.predict(points))
            for first, *rest in self.blocks
        ]

    def rows(self, formulas: tuple[Expr, ...], points: np.ndarray) -> np.ndarray:
        """Some formulas by point and row."""
        own = self.formulas
        function = row_function((*own.predictors, *own.columns), formulas, formulas[0] == own.value)
        shape = len(points), self.size
        etas = (np.where(abs(x) < MAX_PREDICTOR, x, np.nan) for x in self.predictors(points))
        if shape != (1, CHUNK):  # there it pays to compile again, for predictors that are constant
            etas = (np.broadcast_to(x, shape) for x in etas)
        return function(shape, self.is_rough, *etas, *self.columns)

    def heights(self, points: np.ndarray) -> tuple[np.ndarray]:
        """The log-likelihood less its constant."""
        return (self._summed(self.formulas.value, points),)

    def constant(self) -> tuple[float]:
        """The part of the log-likelihood that no parameter enters."""
        return (self._summed(self.formulas.constant, np.zeros((1, self.dimension)))[0],)

    def local(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log-likelihood less its constant, the scores, and the observed information."""
        if self._is_fused and all(fused := [*map(self._fused, points)]):
            values, scores, information = zip(*filter(None, fused))
            return np.array(values), np.array(scores), np.array(information)
        own, count = self.formulas, len(self.blocks)
        values, scores = np.zeros(len(points)), np.zeros(points.shape)
        half = np.zeros((*points.shape, self.dimension))
        for at, part in self._chunks(len(points)):
            found = part.rows((own.value, *own.scores, *own.information), points[at])
            value, *rest = map(part._weighted, found)
            values[at] += value.sum(axis=1)
            for j, slope in enumerate(rest[:count]):
                scores[at] += part.collect(j, slope)
            part._add_half(half[at], dict(zip(own.pairs, rest[count:])))
        return values, scores, half + half.mT

    def score_products(self, point: np.ndarray) -> tuple[np.ndarray]:
        """The sum of the outer products of the rows' scores: the meat of the sandwich."""
        half = np.zeros((1, self.dimension, self.dimension))
        for _, part in self._chunks(1):
            u = part.rows(self.formulas.scores, point[None])
            part._add_half(
                half, {(j, k): part._weighted(u[j] * u[k]) for j, k in self.formulas.pairs}
            )
        return (half[0] + half[0].T,)

    def gram(self, which: Sequence[int] | None = None) -> tuple[np.ndarray]:
        """Z'Z, added over some predictors or over all."""
        half = np.zeros((1, self.dimension, self.dimension))
        for _, part in self._chunks(1):
            ones = np.ones((1, part.size))
            part._add_half(half, {(j, j): ones for j in which or range(len(self.blocks))})
        return (half[0] + half[0].T,)

    def collect(self, j: int, weights: np.ndarray) -> np.ndarray:
        """Z'w for predictor j, for each row of weights."""
        total = np.zeros((len(weights), self.dimension))
        for block in self.blocks[j]:
            total[:, block.places] += block.collect(weights)
        return total

    def rebased(self, basis: np.ndarray) -> "Design":
        """The design Z T. Only the dense columns may change, each within its own predictor."""
        is_moved = np.count_nonzero(basis, axis=0) > 1

        def column(j: int, place: int) -> np.ndarray:
            parts = (part for _, part in self._chunks(1))
            return np.concatenate([x.predictors(basis.T[[place]])[j][0] for x in parts])

        def moved(j: int, block: Block) -> Block:
            if not isinstance(block, Dense):
                return block
            pairs = zip(block.places, block.columns)
            return replace(
                block, columns=tuple(column(j, k) if is_moved[k] else x for k, x in pairs)
            )

        blocks = tuple(tuple(moved(j, x) for x in each) for j, each in enumerate(self.blocks))
        return replace(self, blocks=blocks)

    def _summed(self, formula: Expr, points: np.ndarray) -> np.ndarray:
        total = np.zeros(len(points))
        for at, part in self._chunks(len(points)):
            total[at] += part._weighted(part.rows((formula,), points[at])[0]).sum(axis=1)
        return total

    def _weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights

    def _chunks(self, points: int) -> Iterator[tuple[slice, "Design"]]:
        """Some of the points with some of the rows, until all pairs are covered."""
        step = max(CHUNK // self.size, 1)
        for start in range(0, self.size, CHUNK):
            part = self.take(slice(start, start + CHUNK)) if self.size > CHUNK else self
            yield from ((slice(k, k + step), part) for k in range(0, points, step))

    def _add_half(self, half: np.ndarray, weights: dict[tuple[int, int], np.ndarray]) -> None:
        """Add a matrix H such that H + H' is the sum of Z_j' W_jk Z_k over all j and k."""
        owned = [(j, block) for j, each in enumerate(self.blocks) for block in each]
        for (j, first), (k, second) in combinations_with_replacement(owned, 2):
            if (j, k) in weights:
                add_product(
                    half, first, weights[j, k] / 2 if first is second else weights[j, k], second
                )

    @property
    def _is_fused(self) -> bool:
        blocks = [block for each in self.blocks for block in each]
        is_narrow = sum(len(x.places) for x in blocks) <= MAX_FUSED
        is_dense = all(isinstance(x, Dense) for x in blocks)
        return self.size >= FUSED_FROM and is_narrow and is_dense and self.weights is None

    def _fused(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray] | None:
        """`local` at one point, in one compiled pass, unless that has lost its digits."""
        owned = [
            (j, place, column)
            for j, each in enumerate(self.blocks)
            for block in each
            if isinstance(block, Dense)
            for place, column in zip(block.places, block.columns)
        ]
        function = fused_sums(self.formulas, tuple((j, x is not None) for j, _, x in owned))
        places, count = [place for _, place, _ in owned], len(owned)
        design = (column for _, _, column in owned if column is not None)
        (value, *sums), errors = function(
            *point[places].tolist(), *design, *self.columns, self.size
        )
        if np.isfinite(value) and not is_accurate(value, errors[0], self.size):
            return None
        upper = np.zeros((count, count))
        upper[np.triu_indices(count)] = sums[count:]
        shared = np.eye(self.dimension)[places]  # a parameter may be in several predictors
        return value, sums[:count] @ shared, shared.T @ (upper + np.triu(upper, 1).T) @ shared


def concatenated(parts: Sequence[Design]) -> Design:
    """The rows of several designs with the same parameters."""

    def joined(arrays: Iterable[np.ndarray | None]) -> Any:
        listed = [x for x in arrays if x is not None]
        return np.concatenate(listed) if listed else None

    def block(alike: Sequence[Any]) -> Block:
        if isinstance(alike[0], Dense):
            return Dense(
                alike[0].places, tuple(map(joined, zip(*(x.columns for x in alike)))), size
            )
        return Levels(
            alike[0].places, joined(x.codes for x in alike), joined(x.covariate for x in alike)
        )

    size = sum(part.size for part in parts)
    return replace(
        parts[0],
        blocks=tuple(tuple(map(block, zip(*each))) for each in zip(*(x.blocks for x in parts))),
        columns=tuple(map(joined, zip(*(part.columns for part in parts)))),
        size=size,
        weights=joined(part.weights for part in parts),
    )
