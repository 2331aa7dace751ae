"""The log-likelihood of one row and its derivatives, compiled row by row or as fused sums."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy
from sympy import Expr, IndexedBase, Symbol

import numeric
from numeric import held
from numeric.compiler.machine import Machine
from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.errors import NumericError
from numeric.graph import node

# For each coefficient, its predictor and whether it has a column, which an intercept has not.
Layout = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class RowFormulas:
    """Formulas in the `predictors` and `columns` of a row. `value` is nan where it has no law.

    `constant` is the rest of the log-likelihood, which no parameter enters. `information` is minus
    the second derivative for each of `pairs`.
    """

    predictors: tuple[Symbol, ...]
    columns: tuple[Symbol, ...]
    value: Expr
    scores: tuple[Expr, ...]
    information: tuple[Expr, ...]
    constant: Expr

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The upper triangle of a matrix over the predictors."""
        return list(combinations_with_replacement(range(len(self.predictors)), 2))


def is_accurate(height: Any, error: Any, rows: int = 1) -> Any:
    """Whether the rounding error of a log-likelihood is too small to mislead a climb."""
    return error <= 1e-6 * rows + 1e-10 * abs(height)


@lru_cache(maxsize=64)
def row_function(
    arguments: tuple[Symbol, ...], formulas: tuple[Expr, ...], is_height: bool
) -> Callable[..., Any]:
    """The formulas on arrays that broadcast, as accurate as machine code makes them, or else nan.

    A search tries wild points, which are not worth the time of the reference evaluator.
    If the first formula `is_height`, it is nan where rounding could pass for a maximum.
    """
    try:
        roots = [node("estimate", root) for root in lower(formulas)]
    except Unsupported as error:
        raise NumericError(f"The likelihood cannot be compiled, as {error}.") from None
    if is_height:
        roots.append(node("radius", *roots[0].args))
    machine = Machine([[node("input", value=x.name)] for x in arguments], roots, 0)

    def function(shape: tuple[int, ...], is_rough: bool, *values: np.ndarray) -> np.ndarray:
        results = np.empty((len(roots), *shape))
        machine.engine.run(values, [*results.reshape(len(roots), -1)], is_rough)
        if is_height:
            results[0][~is_accurate(results[0], results[-1])] = np.nan
        return results[: len(formulas)]

    return function


@lru_cache(maxsize=16)
def fused_sums(formulas: RowFormulas, layout: Layout) -> Callable[..., Any]:
    """One pass for the log-likelihood, the scores, and the upper triangle of the information.

    It takes the coefficients, their columns, the formulas' own columns, and the number of rows.
    It gives the sums, and bounds on their errors.
    """
    i, n = sympy.symbols("i n")
    coefficients = sympy.symbols(f"b:{len(layout)}")
    design = {k: IndexedBase(f"z{k}") for k, (_, has_column) in enumerate(layout) if has_column}
    data = [IndexedBase(f"x{k}") for k in range(len(formulas.columns))]
    z = [design[k][i] if k in design else 1 for k in range(len(layout))]
    row = {x: base[i] for x, base in zip(formulas.columns, data)}
    for j, eta in enumerate(formulas.predictors):
        row[eta] = sum(b * x for b, x, (own, _) in zip(coefficients, z, layout) if own == j)
    scores = [x.xreplace(row) for x in formulas.scores]
    weights = {pair: x.xreplace(row) for pair, x in zip(formulas.pairs, formulas.information)}
    terms = [formulas.value.xreplace(row), *(scores[j] * x for (j, _), x in zip(layout, z))]
    for k, m in combinations_with_replacement(range(len(layout)), 2):
        terms.append(weights[layout[k][0], layout[m][0]] * z[k] * z[m])
    sums = [held.Sum(term, (i, 0, n - 1)) for term in terms]
    return numeric.lambdify([*coefficients, *design.values(), *data, n], sums, bounds=True)
