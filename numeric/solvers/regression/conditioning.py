"""Finds collinear columns, and orthogonalises nearly collinear ones, such as powers of years."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from numeric.solvers.regression.blocks import Dense
from numeric.solvers.regression.design import Data, Design

WELL_CONDITIONED = 1e-7  # the least eigenvalue of the columns' cosines
COLLINEAR = 1e-11  # the share of a column's length that the other columns leave


class Collinear(Exception):
    """Some combination of the columns of these parameters is 0 in every row."""

    def __init__(self, places: list[int]) -> None:
        self.places = places


def orthogonal_basis(
    data: Data, sample: Design, held: Collection[int], bounded: Collection[int]
) -> np.ndarray | None:
    """T such that the design Z T is well conditioned, or None if Z is. Raises `Collinear`.

    The parameters are T times the new coordinates. Those that are held or bounded keep theirs.
    """
    try:
        return _basis(sample, sample, held, bounded)
    except Collinear:
        if sample.size == data.size:
            raise
    return _basis(data, sample, held, bounded)


def _basis(
    data: Data, layout: Design, held: Collection[int], bounded: Collection[int]
) -> np.ndarray | None:
    """Cholesky QR, repeated: each round works from a Gram matrix that is better conditioned."""
    free = np.array([k for k in range(layout.dimension) if k not in held], int)
    (gram,) = data.total(Design.gram)
    lengths = np.sqrt(gram.diagonal())
    if empty := [k for k in free if not lengths[k]]:
        raise Collinear(empty)
    if not len(free) or _least(gram, free)[0] > WELL_CONDITIONED:
        return None
    basis = np.eye(layout.dimension)
    for _ in range(3):
        for regressors, movable in _groups(layout, {*held, *bounded}):
            basis = basis @ _residuals(gram, regressors, movable)
        (gram,) = data.changed(Design.rebased, basis).total(Design.gram)
        for k in free[gram.diagonal()[free] <= (COLLINEAR * lengths[free]) ** 2]:
            raise Collinear(_involved(basis[:, k] * lengths))
    least, direction = _least(gram, free)
    if least < 1e-13 * len(free):
        raise Collinear(_involved(basis[:, free] @ direction * lengths))
    return basis


def _least(gram: np.ndarray, free: np.ndarray) -> tuple[float, np.ndarray]:
    """The least eigenvalue of the cosines between the free columns, and its combination of them."""
    lengths = np.sqrt(gram.diagonal()[free])
    values, vectors = np.linalg.eigh(gram[np.ix_(free, free)] / np.outer(lengths, lengths))
    return values[0], vectors[:, 0] / lengths


def _groups(layout: Design, kept: set[int]) -> list[tuple[list[int], list[int]]]:
    """For each predictor, its own coefficients: the levels and intercepts, and the others."""
    uses = Counter(k for each in layout.blocks for block in each for k in block.places)
    found = []
    for each in layout.blocks:
        own = [k for block in each for k in block.places if uses[k] == 1 and k not in kept]
        dense = [x for x in each if isinstance(x, Dense)]
        varying = {k for x in dense for k, column in zip(x.places, x.columns) if column is not None}
        found.append(([k for k in own if k not in varying], [k for k in own if k in varying]))
    return found


def _residuals(gram: np.ndarray, regressors: list[int], movable: list[int]) -> np.ndarray:
    """The basis in which each movable column is its residual on the columns before it."""
    basis, order = np.eye(len(gram)), regressors + movable
    if movable:
        lengths = np.sqrt(gram.diagonal()[order])
        cosines = gram[np.ix_(order, order)] / np.outer(lengths, lengths)
        lower = np.linalg.cholesky(cosines + 1e-14 * len(order) * np.eye(len(order)))
        inverse = np.triu(np.linalg.inv(lower).T) / lengths[:, None]
        basis[np.ix_(order, movable)] = (inverse / inverse.diagonal())[:, len(regressors) :]
    return basis


def _involved(shares: np.ndarray) -> list[int]:
    return np.flatnonzero(abs(shares) > 1e-6 * abs(shares).max()).tolist()
