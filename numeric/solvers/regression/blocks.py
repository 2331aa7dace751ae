"""The parts of a design matrix: dense columns, and the indicators of a factor's levels.

`places` are the positions of a part's coefficients among the parameters. Weights and predictors
have the rows along their last axis.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

Rows = slice | np.ndarray


@dataclass(frozen=True, eq=False)
class Dense:
    """A coefficient for each of some columns. An intercept has None for its column."""

    places: np.ndarray
    columns: tuple[np.ndarray | None, ...]
    size: int

    @cached_property
    def matrix(self) -> np.ndarray:
        """The columns, as the rows of a matrix."""
        return np.array([np.ones(self.size) if x is None else x for x in self.columns])

    @property
    def is_constant(self) -> bool:
        """Whether it is an intercept alone."""
        return len(self.columns) == 1 and self.columns[0] is None

    def take(self, rows: Rows, size: int) -> "Dense":
        """Some of the rows."""
        return Dense(self.places, tuple(x if x is None else x[rows] for x in self.columns), size)

    def predict(self, points: np.ndarray) -> np.ndarray:
        """This part of the predictor, at each point."""
        coefficients = points[:, self.places]
        return coefficients if self.is_constant else coefficients @ self.matrix

    def collect(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of each column."""
        return weights @ self.matrix.T


@dataclass(frozen=True, eq=False)
class Levels:
    """A coefficient for each level of a factor, times `covariate` if there is one."""

    places: np.ndarray
    codes: np.ndarray
    covariate: np.ndarray | None = None

    def take(self, rows: Rows, size: int) -> "Levels":
        """Some of the rows."""
        covariate = None if self.covariate is None else self.covariate[rows]
        return replace(self, codes=self.codes[rows], covariate=covariate)

    def predict(self, points: np.ndarray) -> np.ndarray:
        """This part of the predictor, at each point."""
        return self.times(points[:, self.places].take(self.codes, axis=1))

    def collect(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum within each level."""
        return _by_code(self.codes, self.times(weights), len(self.places))

    def times(self, values: np.ndarray) -> np.ndarray:
        """Values times the covariate."""
        return values if self.covariate is None else values * self.covariate


Block = Dense | Levels


def add_product(total: np.ndarray, first: Block, weights: np.ndarray, second: Block) -> None:
    """Add Z'WZ for two parts to its places in a stack of matrices, or else to the mirrored ones."""
    if isinstance(second, Dense) and not isinstance(first, Dense):
        first, second = second, first
    if isinstance(first, Dense):
        product = second.collect(weights[:, None] * first.matrix)
    else:
        assert isinstance(second, Levels)
        if first is second:
            total[:, first.places, first.places] += first.collect(first.times(weights))
            return
        shape = len(first.places), len(second.places)
        cells, values = first.codes * shape[1] + second.codes, first.times(second.times(weights))
        product = _by_code(cells, values, shape[0] * shape[1]).reshape(-1, *shape)
    total[:, first.places[:, None], second.places] += product


def _by_code(codes: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    totals = [np.bincount(codes, row, count) for row in values.reshape(-1, len(codes))]
    return np.reshape(totals, (*values.shape[:-1], count))
