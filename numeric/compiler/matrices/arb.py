"""Matrix operations by Arb, for what machine code cannot read or does not settle."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import sympy
from flint import acb, acb_mat, arb, arb_mat, fmpq, fmpq_mat

from numeric.compiler.matrices.algebra import Evaluation, operand_name, shape_of
from numeric.exact import Evaluator
from numeric.exact.conversion import from_python
from numeric.exact.precision import working_precision

PRECISIONS = (128, 512, 2400)  # bits; the last is enough to find that a sum underflows


def by_arb(
    exprs: Sequence[Any], given: Mapping[Any, np.ndarray], lengths: Mapping[Any, int], dtype: type
) -> list[np.ndarray]:
    """Formulas of finite or nan matrices. What no precision settles is nan."""
    results: list[Any] = [np.full(shape_of(x, lengths), math.nan, dtype) for x in exprs]
    for bits in PRECISIONS:
        with working_precision(bits):
            kind = _Kind(acb_mat if dtype is complex else arb_mat, bits)
            evaluation = Evaluation(kind, {x: kind.of(y) for x, y in given.items()}, lengths)
            for expr, result in zip(exprs, results):
                if np.isnan(result).any():
                    with suppress(ZeroDivisionError):
                        result.flat = [*map(_settled, evaluation(expr).value.entries())]
        if not any(np.isnan(result).any() for result in results):
            break
    return results


def _settled(x: Any) -> Any:
    if isinstance(x, acb):
        return complex(_settled(x.real), _settled(x.imag))
    is_accurate = x.rad() <= abs(x.mid()) * 2.0**-50 or x.abs_upper() < 2.0**-1074
    return float(x.mid()) if is_accurate and x.rad().is_finite() else math.nan


@lru_cache(maxsize=256)
def _evaluator(function: sympy.Expr, arity: int) -> Evaluator:
    return Evaluator(function, [*map(operand_name, range(arity))])


@dataclass(frozen=True)
class _Kind:
    matrix: Any  # FLINT's class
    bits: int

    def _of_rows(self, rows: list[list[Any]]) -> "ArbMatrix":
        return ArbMatrix(self.matrix(rows))

    def of(self, x: np.ndarray) -> "ArbMatrix":
        return self._of_rows(
            (np.frompyfunc(from_python, 1, 1)(x) if x.dtype == object else x).tolist()
        )

    def constant(self, x: Fraction) -> "ArbMatrix":
        return self._of_rows([[from_python(x)]])

    def identity(self, shape: Sequence[int], diagonal: int) -> "ArbMatrix":
        return self.of(np.eye(shape[0], shape[1]) * diagonal)

    def of_entries(self, rows: list[list["ArbMatrix"]]) -> "ArbMatrix":
        return self._of_rows([[x.value[0, 0] for x in row] for row in rows])

    def elementwise(
        self, function: sympy.Expr, operands: list["ArbMatrix"], shape: Sequence[int]
    ) -> "ArbMatrix":
        evaluator, result = _evaluator(function, len(operands)), self.matrix(*shape)
        for place in product(*map(range, shape)):
            point = [_exact_if_possible(x.value[place]) for x in operands]
            value = evaluator.enclose(*point, bits=self.bits)
            if value.status == "number" and not (
                isinstance(value.number, acb) and self.matrix is arb_mat
            ):
                result[place] = value.number
            else:
                result[place] = float(value) if value.status == "infinite" else math.nan
        return ArbMatrix(result)


def _exact_if_possible(x: Any) -> Any:
    if not x.is_finite():
        return math.nan
    if not (isinstance(x, arb) and x.is_exact()):
        return x
    mantissa, exponent = x.man_exp()
    return mantissa * fmpq(2) ** int(exponent) if abs(exponent) < 2**16 else x


@dataclass(frozen=True)
class ArbMatrix:
    """A matrix of real or complex balls."""

    value: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.value.nrows(), self.value.ncols()

    def _scalar(self, x: Any) -> "ArbMatrix":
        return ArbMatrix(type(self.value)([[x]]))

    def __add__(self, other: "ArbMatrix") -> "ArbMatrix":
        return ArbMatrix(self.value + other.value)

    def __matmul__(self, other: "ArbMatrix") -> "ArbMatrix":
        return ArbMatrix(self.value * other.value)

    def scaled(self, scalar: "ArbMatrix") -> "ArbMatrix":
        return ArbMatrix(self.value * scalar.value[0, 0])

    def transposed(self) -> "ArbMatrix":
        return ArbMatrix(self.value.transpose())

    def entry(self, i: int, j: int) -> "ArbMatrix":
        return self._scalar(self.value[i, j])

    def hadamard(self, other: "ArbMatrix") -> "ArbMatrix":
        products = [a * b for a, b in zip(self.value.entries(), other.value.entries())]
        return ArbMatrix(type(self.value)(*self.shape, products))

    def picked(self, places: list[tuple[int, int]]) -> "ArbMatrix":
        return ArbMatrix(type(self.value)([[self.value[place]] for place in places]))

    def trace(self) -> "ArbMatrix":
        return self._scalar(self.value.trace())

    def solved(self, right: "ArbMatrix") -> "ArbMatrix":
        return ArbMatrix(self.value.solve(right.value))

    def determinant(self) -> "ArbMatrix":
        """Exact where that is needed to tell it from 0."""
        if (result := self.value.det()).contains(0):
            entries = [*map(_exact_if_possible, self.value.entries())]
            if all(isinstance(x, fmpq) for x in entries):
                result = fmpq_mat(*self.shape, entries).det()
        return self._scalar(result)
