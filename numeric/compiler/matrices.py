"""Products, inverses and determinants of matrix arguments, as matrix operations.

They are done on balls: NumPy's long doubles with a float64 radius. Where that is not accurate
enough they are done again in exact rationals.
"""

import operator
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mat
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.compiler.arithmetic import TOLERANCE
from numeric.compiler.symbolic.expressions import subexpressions
from numeric.errors import NumericError
from numeric.exact.conversion import nearest_double

_UNIT = float(np.finfo(np.longdouble).eps) / 2
_ROOM = 1 + 2.0**-30  # for the rounding of a radius
_KINDS = (
    *(sympy.MatrixSymbol, sympy.MatAdd, sympy.MatMul, sympy.Transpose, sympy.Trace, MatrixElement),
    *(sympy.Identity, sympy.ZeroMatrix, sympy.Determinant, sympy.Add, sympy.Mul),
    *(sympy.Symbol, sympy.Rational, sympy.Float),
)
_LEAVES = (sympy.MatrixSymbol, sympy.Identity, sympy.ZeroMatrix)


def is_matrix_algebra(expr: Any, arguments: Mapping[Any, int]) -> bool:
    """Whether a formula is rational in matrix and scalar arguments, and has a matrix among them."""
    if not isinstance(expr, sympy.Expr) or isinstance(expr, sympy.MatrixBase):
        return False
    nodes = subexpressions([expr], opaque=_LEAVES)

    def is_allowed(x: Any) -> bool:
        if isinstance(x, sympy.MatrixSymbol | sympy.Symbol):
            return x in arguments
        if isinstance(x, sympy.MatPow | sympy.Pow):
            return x.exp.is_Integer and abs(x.exp) <= 64
        if isinstance(x, sympy.Identity | sympy.ZeroMatrix | MatrixElement):
            return all(
                n.is_Integer for n in (x.args[1:] if isinstance(x, MatrixElement) else x.args)
            )
        return isinstance(x, _KINDS)

    operations = sympy.MatMul | sympy.MatPow | sympy.MatAdd | sympy.Determinant | sympy.Transpose
    return any(isinstance(x, operations) for x in nodes) and all(map(is_allowed, nodes))


@dataclass(slots=True)
class BallMatrix:
    """A stack of matrices, each entry within `radius` of `mid`. A scalar is 1 by 1."""

    mid: Any
    size: Any  # |mid|, as float64
    radius: Any = None  # None if exact

    @staticmethod
    def of(x: Any, radius: Any = None) -> "BallMatrix":
        return BallMatrix(x, np.abs(x.astype(float, copy=False)), radius)

    @staticmethod
    def constant(x: Fraction) -> "BallMatrix":
        mid = np.full((1, 1), nearest_double(fmpq(*x.as_integer_ratio())))
        return BallMatrix.of(mid, None if mid.item() == x else abs(mid) * 2.0**-52)

    def __add__(self, other: "BallMatrix") -> "BallMatrix":
        total = BallMatrix.of(np.add(self.mid, other.mid, dtype=np.longdouble))
        total.radius = sum(
            (x.radius for x in (self, other) if x.radius is not None), total.size * _UNIT
        )
        return total

    def _product(self, other: "BallMatrix", times: Any, terms: int) -> "BallMatrix":
        spread = other.size * (terms * _UNIT)
        radius = times(self.size, spread if other.radius is None else spread + other.radius)
        if self.radius is not None:
            reach = other.size if other.radius is None else other.size + other.radius
            radius = radius + times(self.radius, reach)
        return BallMatrix.of(times(self.mid, other.mid, dtype=np.longdouble), radius)

    def __matmul__(self, other: "BallMatrix") -> "BallMatrix":
        return self._product(other, np.matmul, self.mid.shape[-1])

    def scaled(self, scalar: "BallMatrix") -> "BallMatrix":
        return self._product(scalar, np.multiply, 1)

    def _mapped(self, change: Any) -> "BallMatrix":
        radius = None if self.radius is None else change(self.radius)
        return BallMatrix(change(self.mid), change(self.size), radius)

    def transposed(self) -> "BallMatrix":
        return self._mapped(lambda x: x.swapaxes(-1, -2))

    def entry(self, i: int, j: int) -> "BallMatrix":
        return self._mapped(lambda x: x[..., i, j, None, None])

    def solved(self, right: "BallMatrix") -> "BallMatrix":
        """With R near the inverse, the error is R r + (I - R A) error, where r is the residual."""
        rough = BallMatrix.of(np.linalg.inv(self.mid.astype(float, copy=False)))
        start = BallMatrix.of(rough.mid @ right.mid.astype(float, copy=False))
        step = rough @ (right + self @ BallMatrix(-start.mid, start.size))
        near_one = rough @ self
        gap = np.abs(near_one.mid - np.eye(self.mid.shape[-1])).astype(float) + near_one.radius
        rows = gap.sum(-1, keepdims=True)
        if not rows.max() < 0.5:
            raise FloatingPointError
        result = start + step
        result.radius = result.radius + 2 * rows * (step.size + step.radius).max(-2, keepdims=True)
        return result

    def determinant(self) -> "BallMatrix":
        raise FloatingPointError  # it is left to exact elimination


@dataclass(slots=True)
class ExactMatrix:
    """One rational matrix, with the methods of `BallMatrix`."""

    value: Any

    @staticmethod
    def of(x: np.ndarray) -> "ExactMatrix":
        return ExactMatrix(
            fmpq_mat(*x.shape, [fmpq(*v.as_integer_ratio()) for v in x.ravel().tolist()])
        )

    @staticmethod
    def constant(x: Fraction) -> "ExactMatrix":
        return ExactMatrix.of(np.array([[x]]))

    def __add__(self, other: "ExactMatrix") -> "ExactMatrix":
        return ExactMatrix(self.value + other.value)

    def __matmul__(self, other: "ExactMatrix") -> "ExactMatrix":
        return ExactMatrix(self.value * other.value)

    def scaled(self, scalar: "ExactMatrix") -> "ExactMatrix":
        return ExactMatrix(self.value * scalar.value[0, 0])

    def transposed(self) -> "ExactMatrix":
        return ExactMatrix(self.value.transpose())

    def entry(self, i: int, j: int) -> "ExactMatrix":
        return ExactMatrix(fmpq_mat([[self.value[i, j]]]))

    def solved(self, right: "ExactMatrix") -> "ExactMatrix":
        return ExactMatrix(self.value.solve(right.value))

    def determinant(self) -> "ExactMatrix":
        return ExactMatrix(fmpq_mat([[self.value.det()]]))


class _Evaluation:
    """A formula in one kind of matrix."""

    def __init__(self, kind: Any, given: Mapping[Any, np.ndarray]) -> None:
        self._kind, self._given = kind, given
        self._known = {x: kind.of(value) for x, value in given.items()}

    def __call__(self, x: Any) -> Any:
        if x not in self._known:
            self._known[x] = self._computed(x)
        return self._known[x]

    def _length(self, n: Any) -> int:
        """A dimension, which if it is a symbol is read from the arguments."""
        for x, value in self._given.items():
            if not n.is_Integer and n in getattr(x, "shape", ()):
                return value.shape[x.shape.index(n) - 2]
        return int(n)

    def _computed(self, x: Any) -> Any:
        kind = type(x)
        if issubclass(kind, sympy.Number):
            return self._kind.constant(Fraction(*sympy.Rational(x).as_numer_denom()))
        if issubclass(kind, sympy.Add):
            return reduce(operator.add, map(self, x.args))
        if issubclass(kind, sympy.Mul):
            return self._product(x.args)
        if issubclass(kind, sympy.MatPow | sympy.Pow):
            one = self._kind.of(np.eye(self._length(x.rows) if x.is_Matrix else 1))
            base = self(x.base) if x.exp >= 0 else self(x.base).solved(one)
            return reduce(operator.matmul, [base] * abs(x.exp) or [one])
        if issubclass(kind, sympy.Identity | sympy.ZeroMatrix):
            return self._kind.of(
                np.eye(int(x.rows), int(x.cols)) * issubclass(kind, sympy.Identity)
            )
        inner = self(x.args[0])
        if issubclass(kind, sympy.Trace):
            return reduce(
                operator.add, (inner.entry(i, i) for i in range(self._length(x.arg.rows)))
            )
        if issubclass(kind, MatrixElement):
            return inner.entry(int(x.i), int(x.j))
        return inner.transposed() if issubclass(kind, sympy.Transpose) else inner.determinant()

    def _product(self, factors: tuple[Any, ...]) -> Any:
        """From the right, so that an inverse is a solve and a vector stays a vector."""
        scalars = [x for x in factors if not x.is_Matrix]
        *rest, last = [x for x in factors if x.is_Matrix] or [scalars.pop()]
        result = self(last)
        for x in reversed(rest):
            is_inverse = isinstance(x, sympy.Inverse)
            result = self(x.arg).solved(result) if is_inverse else self(x) @ result
        return reduce(lambda y, x: y.scaled(self(x)), scalars, result)


class MatrixFormula:
    """`arguments` gives the place of each symbol among those of a call. Stacks broadcast."""

    def __init__(self, expr: Any, arguments: Mapping[Any, int]) -> None:
        self._expr = expr
        self._places = {x: arguments[x] for x in subexpressions([expr], _LEAVES) if x in arguments}
        self._shapes = {
            x: tuple(int(n) if n.is_Integer else n for n in x.shape)
            for x in self._places
            if x.is_Matrix
        }

    def __call__(self, args: Any) -> Any:
        """The result; None unless the arguments are finite and real, and doubles hold them."""
        lengths: dict[sympy.Basic, int] = {}
        given, has_flat_vector = {}, False
        for x, place in self._places.items():
            value = np.asarray(args[place])
            if value.dtype != float:
                if (
                    value.dtype.kind not in "biuf"
                    or (value.astype(float).astype(object) != value).any()
                ):
                    return None
                value = value.astype(float)
            if not np.isfinite(value).all() or hasattr(args[place], "mask"):
                return None
            if x in self._shapes:
                has_flat_vector |= value.ndim == 1
                given[x] = _as_matrix(value, x.name, self._shapes[x], lengths)
            else:
                given[x] = value[..., None, None]
        result = self._value(given)
        if not self._expr.is_Matrix:
            return result[..., 0, 0] if result.ndim > 2 else result.item()
        return flat_if_vector(result) if has_flat_vector else result

    def _value(self, given: dict[Any, np.ndarray]) -> np.ndarray:
        result: Any = None
        is_good: Any = None
        with suppress(FloatingPointError, np.linalg.LinAlgError), np.errstate(all="raise"):
            ball = _Evaluation(BallMatrix, given)(self._expr)
            result = np.array(ball.mid, float)
            is_good = ball.radius is None or ball.radius * _ROOM <= ball.size * TOLERANCE
            if np.all(is_good):
                return result
        try:
            stack = np.broadcast_shapes(*(x.shape[:-2] for x in given.values()))
        except ValueError:
            raise NumericError("The stacks of matrices do not broadcast.") from None
        spread = {x: np.broadcast_to(v, stack + v.shape[-2:]) for x, v in given.items()}
        parts = [
            result[at]
            if is_good is not None and is_good[at].all()
            else self._exactly({x: value[at] for x, value in spread.items()})
            for at in np.ndindex(stack)
        ]
        return np.reshape(parts, stack + parts[0].shape)

    def _exactly(self, given: dict[Any, np.ndarray]) -> np.ndarray:
        evaluation = _Evaluation(ExactMatrix, given)
        try:
            return np.array(
                [[*map(nearest_double, row)] for row in evaluation(self._expr).value.tolist()]
            )
        except ZeroDivisionError:
            shape = self._expr.shape if self._expr.is_Matrix else (sympy.S.One,) * 2
            return np.full([*map(evaluation._length, shape)], np.nan)


def _as_matrix(value: np.ndarray, name: str, shape: tuple[Any, ...], lengths: dict) -> np.ndarray:
    """A value checked against its symbol's shape. `lengths` keeps those of symbolic dimensions."""
    if value.ndim < 2:
        value = value.reshape((-1, 1) if shape[1] == 1 else (1, -1))
    for wanted, found in zip(shape, value.shape[-2:]):
        if found != (wanted if isinstance(wanted, int) else lengths.setdefault(wanted, found)):
            raise NumericError(
                f"{name} is {shape[0]} by {shape[1]}, not of the shape {value.shape}."
            )
    return value


def flat_if_vector(result: np.ndarray) -> np.ndarray:
    """The result of a call that had a vector with one axis, which as in NumPy has one too."""
    if result.shape[-1] == 1:
        return result[..., 0]
    return result[..., 0, :] if result.shape[-2] == 1 else result
