"""Matrix operations as machine code, for one choice of shapes. Vectors run down the columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from numeric.compiler.arithmetic import TOLERANCE
from numeric.compiler.double_double.doubled import Doubled, ldexp
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.kernel import Program
from numeric.compiler.matrices.algebra import operand_name
from numeric.compiler.matrices.balls import Entry, EntryCell
from numeric.compiler.matrices.products import product
from numeric.compiler.matrices.solves import eliminated, solution
from numeric.compiler.primitives import binade
from numeric.compiler.symbolic.lower import lower
from numeric.graph import node


class Workspace:
    """The kind of `NativeMatrix`. `words` is how much memory those made so far need."""

    def __init__(self, code: Code, address: Value, tables: list[np.ndarray]) -> None:
        self.code, self._address, self.tables, self.words = code, address, tables, 0

    def given(self, address: Value, shape: Sequence[int]) -> NativeMatrix:
        """A C-ordered array of doubles."""
        return NativeMatrix(self, address, (shape[0], shape[1]), (shape[1], 1))

    def filled(self, shape: Sequence[int], entry: Callable[[Value, Value, int], Entry]) -> Any:
        """A new matrix, from its entries at a row and column and in the next rows of a vector."""
        return self.empty(shape).fill(entry)

    def empty(self, shape: Sequence[int]) -> NativeMatrix:
        rows, columns = shape
        height = rows + -rows % _width(rows)
        address, plane = self._address.offset(self.words), height * columns
        self.words += 3 * plane
        return NativeMatrix(self, address, (rows, columns), (1, height), plane, is_padded=True)

    def scalar(self, x: Entry) -> NativeMatrix:
        matrix = self.empty((1, 1))
        matrix.put(0, 0, x)
        return matrix

    def constant(self, x: Fraction) -> NativeMatrix:
        zero = self.code.constant(0)
        if x and not 2.0**-800 < abs(x) < 2.0**800:
            return self.scalar(Entry(zero, zero, zero.lift(math.nan)))
        y = Doubled(zero, zero).lift(x)
        return self.scalar(
            Entry(y.head, y.tail, zero.lift(0 if float(x) == x else abs(x) / 2**100))
        )

    def identity(self, shape: Sequence[int], diagonal: int) -> NativeMatrix:
        def entry(i: Value, j: Value, width: int) -> Entry:
            is_diagonal = _rows(i, width).eq(j.splat(width))
            return Entry.exact(self.code.constant(diagonal, "double", width).where(is_diagonal, 0))

        return self.filled(shape, entry).centre()

    def of_entries(self, rows: list[list[NativeMatrix]]) -> NativeMatrix:
        matrix = self.filled((len(rows), len(rows[0])), self.zeros)
        for i, row in enumerate(rows):
            for j, x in enumerate(row):
                matrix.put(i, j, x.at(0, 0))
        return matrix

    def zero(self, width: int) -> Entry:
        return Entry.exact(self.code.constant(0, "double", width))

    def zeros(self, i: Value, j: Value, width: int) -> Entry:
        return self.zero(width)

    def elementwise(
        self, function: sympy.Expr, operands: list[NativeMatrix], shape: Sequence[int]
    ) -> NativeMatrix:
        """By the first tier of scalar formulas."""
        inputs = [node("input", value=operand_name(k)) for k in range(len(operands))]
        roots = Program(inputs, lower([function])).attempts[0]

        def entry(i: Value, j: Value, width: int) -> Entry:
            arithmetic = Float64(self.code, width)
            emit = Emitter(arithmetic, roots, dict.fromkeys(inputs, 1))
            for x, operand in zip(inputs, operands):
                emit.values[x] = _rounded(arithmetic, operand.at(i, j, width))
            value, error, is_known = arithmetic.estimate(emit(roots[0]))
            return Entry(value, value.lift(0), error.where(is_known, math.nan))

        return self.filled(shape, entry)


def _rounded(arithmetic: Float64, x: Entry) -> Any:
    """An entry as a number of the first tier. A determinant may need the power of two."""
    if x.is_exact:
        return arithmetic.exact(x.head)
    _, k = binade(abs(x.head))
    k = k.where((abs(k) > 50) & (abs(k) < 900), 0)
    mid, error = ldexp(x.head, -k), ldexp(abs(x.tail) + x.radius, -k)
    return arithmetic.ldexp(arithmetic.widened(arithmetic.exact(mid), error), k)


def _width(rows: int) -> int:
    return LANES if rows > 4 else 4 if rows > 1 else 1


def _rows(first: Value, width: int) -> Value:
    return first if width == 1 else first.splat(width) + first.code.lanes(width)


@dataclass(frozen=True)
class NativeMatrix:
    """Heads in memory, with tails and radii each a `plane` further on unless that is 0."""

    space: Workspace
    address: Value
    shape: tuple[int, int]
    strides: tuple[int, int]
    plane: int = 0
    is_padded: bool = False  # whether its columns are whole vectors

    @property
    def width(self) -> int:
        return _width(self.shape[0])

    def rows_from(self, i: Value) -> Value:
        """The numbers of a vector of rows."""
        return _rows(i, self.width)

    def place(self, i: Any, j: Any) -> Value:
        return self.address.offset(j * self.strides[1]).offset(i * self.strides[0])

    def at(self, i: Any, j: Any, width: int = 1) -> Entry:
        """Entries down a column. Lanes past its end hold nothing of use."""

        def part(offset: int) -> Value:
            if width == 1 or self.is_padded:
                return self.place(i, j).offset(offset).load("double", width)
            rows = _rows(i, width).at_most(self.shape[0] - 1)
            top = self.place(0, j).offset(offset)
            return top.offset(rows * self.strides[0]).gather().as_double()

        if not self.plane:
            return Entry.exact(part(0))
        return Entry(part(0), part(self.plane), part(2 * self.plane))

    def put(self, i: Any, j: Any, x: Entry) -> None:
        for k, part in enumerate(x.normalised().parts if self.plane else [x.head]):
            self.place(i, j).offset(k * self.plane).store(part)

    def fill(self, entry: Callable[[Value, Value, int], Entry]) -> NativeMatrix:
        code = self.space.code
        with code.count(0, self.shape[1]) as j, code.count(0, self.shape[0], self.width) as i:
            self.put(i, j, entry(i, j, self.width))
        return self

    def centre(self) -> NativeMatrix:
        """The heads alone, taken as exact."""
        return replace(self, plane=0)

    def transposed(self) -> NativeMatrix:
        (rows, columns), (down, across) = self.shape, self.strides
        return replace(self, shape=(columns, rows), strides=(across, down), is_padded=False)

    def entry(self, i: int, j: int) -> NativeMatrix:
        return replace(self, address=self.place(i, j), shape=(1, 1))

    def __add__(self, other: NativeMatrix) -> NativeMatrix:
        return self.space.filled(self.shape, lambda *place: self.at(*place) + other.at(*place))

    def hadamard(self, other: NativeMatrix) -> NativeMatrix:
        return self.space.filled(self.shape, lambda *place: self.at(*place) * other.at(*place))

    def picked(self, places: list[tuple[int, int]]) -> NativeMatrix:
        """A column of the entries at these places."""
        code, column = self.space.code, self.space.filled((len(places), 1), self.space.zeros)
        self.space.tables.append(table := np.array(places, np.int64))
        with code.count(0, len(places)) as k:
            place = code.constant(table.ctypes.data, "ptr").offset(2 * k)
            column.put(k, 0, self.at(place.load(), place.offset(1).load()))
        return column

    def scaled(self, scalar: NativeMatrix) -> NativeMatrix:
        factor = scalar.at(0, 0).splat(self.width)
        return self.space.filled(self.shape, lambda *place: self.at(*place) * factor)

    def __matmul__(self, other: NativeMatrix) -> NativeMatrix:
        return product(self, other)

    def padded(self) -> NativeMatrix:
        """The same matrix, laid out in whole vectors down its columns."""
        if self.is_padded:
            return self
        copy = self.space.empty(self.shape)
        return (copy if self.plane else copy.centre()).fill(self.at)

    def mirrored(self) -> NativeMatrix:
        """The matrix, after its lower triangle is copied to the upper."""
        code = self.space.code
        with code.count(1, self.shape[1]) as j, code.count(0, j) as i:
            for offset in range(0, 3 * self.plane, self.plane):
                self.place(i, j).offset(offset).store(self.place(j, i).offset(offset).load())
        return self

    def row_sums(self, i: Value) -> Value:
        """The sum of the sizes of the heads, in each of a vector of rows."""
        total = Variable(self.space.zero(self.width).head)
        with self.space.code.count(0, self.shape[1]) as j:
            total.set(total.get() + abs(self.at(i, j, self.width).head))
        return total.get()

    def largest_in_columns(self) -> NativeMatrix:
        """A row of bounds on the sizes of the entries. Unlike `at_least`, integers keep a nan."""

        def entry(_: Value, j: Value, width: int) -> Entry:
            largest = Variable(j.lift(0))
            with self.space.code.count(0, self.shape[0]) as i:
                x = self.at(i, j)
                size = abs(x.head if x.is_exact else abs(x.head) + abs(x.tail) + x.radius)
                largest.set(size.bits().intrinsic("smax", largest.get()))
            return Entry.exact(largest.get().as_double())

        return self.space.filled((1, self.shape[1]), entry)

    def trace(self) -> NativeMatrix:
        total = EntryCell(self.space.zero(1))
        with self.space.code.count(0, self.shape[0]) as k:
            total.set(total.get() + self.at(k, k))
        return self.space.scalar(total.get())

    def solved(self, right: NativeMatrix) -> NativeMatrix:
        return solution(self, right)

    def determinant(self) -> NativeMatrix:
        return eliminated(self, None)

    def written(self, address: Value) -> Value:
        """Store as a C-ordered array of doubles. True if each is within the tolerance."""
        code, (rows, columns) = self.space.code, self.shape
        with code.count(0, rows) as i, code.count(0, columns) as j:
            address.offset(i * columns + j).store(self.at(i, j).head)
        failures = Variable(code.constant(0, "i64", self.width))
        with code.count(0, columns) as j, code.count(0, rows, self.width) as i:
            x = self.at(i, j, self.width)
            is_good = (x.radius <= abs(x.head) * TOLERANCE) & (abs(x.head) < math.inf)
            is_bad = (~is_good).cast("sext", "i64")
            failures.set(failures.get() | is_bad & self.rows_from(i) - rows)
        return ~(failures.get() < 0).any()
