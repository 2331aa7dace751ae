"""Matrix operations as machine code, for one choice of shapes. Vectors run down the columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import sympy

from numeric.compiler.arithmetic import TOLERANCE
from numeric.compiler.double_double.doubled import Doubled, ldexp
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import UNIT
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.kernel import Program
from numeric.compiler.matrices.algebra import operand_name
from numeric.compiler.matrices.balls import Entry, EntryCell
from numeric.compiler.primitives import binade
from numeric.compiler.symbolic.lower import lower
from numeric.graph import node

# Elimination widens the bounds at each step, so a larger system is first made nearly diagonal.
MAX_PLAIN_SOLVE = 32


class Workspace:
    """The kind of `NativeMatrix`. `words` is how much memory those made so far need."""

    def __init__(self, code: Code, address: Value, tables: list[np.ndarray]) -> None:
        self.code, self._address, self.tables, self.words = code, address, tables, 0

    def given(self, address: Value, shape: Sequence[int]) -> NativeMatrix:
        """A C-ordered array of doubles."""
        return NativeMatrix(self, address, (shape[0], shape[1]), (shape[1], 1))

    def filled(self, shape: Sequence[int], entry: Callable[[Value, Value, int], Entry]) -> Any:
        """A new matrix, from its entries at a row and column and in the next rows of a vector."""
        matrix = self.empty(shape)
        with self.code.count(0, shape[1]) as j, self.code.count(0, shape[0], matrix.width) as i:
            matrix.put(i, j, entry(i, j, matrix.width))
        return matrix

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


def _lane_sum(x: Value) -> Value:
    while x.width > 2:
        half = x.width // 2
        x = x.shuffled(x, range(half)) + x.shuffled(x, range(half, x.width))
    first, second = (x.code.pure("double", 1, f"extractelement {x}, i32 {k}") for k in (0, 1))
    return first + second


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

    def _place(self, i: Any, j: Any) -> Value:
        return self.address.offset(j * self.strides[1]).offset(i * self.strides[0])

    def at(self, i: Any, j: Any, width: int = 1) -> Entry:
        """Entries down a column. Lanes past its end hold nothing of use."""

        def part(offset: int) -> Value:
            if width == 1 or self.is_padded:
                return self._place(i, j).offset(offset).load("double", width)
            rows = _rows(i, width).at_most(self.shape[0] - 1)
            top = self._place(0, j).offset(offset)
            return top.offset(rows * self.strides[0]).gather().as_double()

        if not self.plane:
            return Entry.exact(part(0))
        return Entry(part(0), part(self.plane), part(2 * self.plane))

    def put(self, i: Any, j: Any, x: Entry) -> None:
        for k, part in enumerate(x.normalised().parts):
            self._place(i, j).offset(k * self.plane).store(part)

    def centre(self) -> NativeMatrix:
        """The heads alone, taken as exact."""
        return replace(self, plane=0)

    def transposed(self) -> NativeMatrix:
        (rows, columns), (down, across) = self.shape, self.strides
        return replace(self, shape=(columns, rows), strides=(across, down), is_padded=False)

    def entry(self, i: int, j: int) -> NativeMatrix:
        return replace(self, address=self._place(i, j), shape=(1, 1))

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
        code, shape = self.space.code, (self.shape[0], other.shape[1])
        is_contiguous = self.strides[1] == other.strides[0] == 1 and self.shape[1] >= LANES
        if is_contiguous and not self.plane and code.has_fma:
            result = self.space.filled(shape, self.space.zeros)
            with code.count(0, shape[1]) as j, code.count(0, shape[0]) as i:
                x, is_tiny = self._dot_along_row(other, i, j)
                result.put(i, j, x)
                with code.when(is_tiny, is_rare=True):
                    result.put(i, j, self._dot(other, i, j, 1))
            return result
        is_reused = shape[1] > 2 and not self.is_padded
        left = self.space.filled(self.shape, self.at) if is_reused else self
        return self.space.filled(
            shape, partial((left if self.plane else left.centre())._dot, other)
        )

    def _dot(self, other: NativeMatrix, i: Value, j: Value, width: int) -> Entry:
        """Some rows times a column."""
        total = EntryCell(self.space.zero(width))
        with self.space.code.count(0, self.shape[1]) as k:
            total.set(total.get().plus_product(self.at(i, k, width), other.at(k, j).splat(width)))
        return total.get()

    def _dot_along_row(self, other: NativeMatrix, i: Value, j: Value) -> tuple[Entry, Value]:
        """An exact row times a column, and whether underflow may have spoilt that.

        The products are added to an offset that is larger than their sum. So each addition is
        undone exactly by a subtraction, and one FMA finds what it rounded off.
        """
        code, n, zero = self.space.code, self.shape[1], self.space.zero(LANES)
        row, column = (replace(x, is_padded=True) for x in (self.transposed(), other))

        def each_block(step: Callable[[Value, Entry], None]) -> None:
            with code.count(0, n - n % LANES, LANES) as k:
                step(row.at(k, i, LANES).head, column.at(k, j, LANES))
            if n % LANES:  # the last block overlaps the one before
                b = column.at(n - LANES, j, LANES).where(code.lanes(LANES) >= -n % LANES, zero)
                step(row.at(n - LANES, i, LANES).head, b)

        sizes, low, spread = (Variable(zero.head) for _ in range(3))
        each_block(lambda a, b: sizes.set(abs(a).fma(abs(b.head), sizes.get())))
        size = _lane_sum(sizes.get())
        high = Variable(offset := (size * 4).splat(LANES))

        def add(a: Value, b: Entry) -> None:
            high.set(after := a.fma(b.head, before := high.get()))
            rest = a.fma(b.head, before - after)
            low.set(low.get() + (a.fma(b.tail, rest) if other.plane else rest))
            if other.plane:
                spread.set(abs(a).fma(b.radius, spread.get()))

        each_block(add)
        radius = size * (8 * (n + LANES) * (n / LANES + 8) * UNIT**2)
        radius = radius + _lane_sum(spread.get()) if other.plane else radius
        return Entry(_lane_sum(high.get() - offset), _lane_sum(low.get()), radius), size < 2.0**-800

    def trace(self) -> NativeMatrix:
        total = EntryCell(self.space.zero(1))
        with self.space.code.count(0, self.shape[0]) as k:
            total.set(total.get() + self.at(k, k))
        return self.space.scalar(total.get())

    def solved(self, right: NativeMatrix) -> NativeMatrix:
        if self.shape[0] <= MAX_PLAIN_SOLVE:
            return self._eliminated(right)
        rough = self._eliminated(self.space.identity(self.shape, 1)).centre()
        return (rough @ self)._eliminated(rough @ right)

    def determinant(self) -> NativeMatrix:
        return self._eliminated(None)

    def _eliminated(self, right: NativeMatrix | None) -> NativeMatrix:
        """A solution by Gauss-Jordan elimination, or with no right side the determinant."""
        space, code, n, width = self.space, self.space.code, self.shape[0], self.width
        sides = [space.filled(x.shape, x.at) for x in (self, right) if x]
        work, zero = sides[0], space.zero(width)
        product = EntryCell(Entry.exact(code.constant(1)))
        with code.count(0, n) as k:
            best = work._pivot_row(k)
            with code.when(best.ne(k)):
                product.set(-product.get())
                for side in sides:
                    side._swap(k, best, k if side is work else 0)
            pivot, top = work.at(k, k), 0 if right else k & -width
            product.set(product.get() * pivot)
            inverse = pivot.reciprocal().splat(width)
            with code.count(top, n, width) as i:
                is_pivot = _rows(i, width).eq(k.splat(width))
                work.put(i, k, inverse.where(is_pivot, -work.at(i, k, width) * inverse))
            for side in sides:
                with code.count(k + 1 if side is work else 0, side.shape[1]) as j:
                    factor = side.at(k, j).splat(width)
                    with code.count(top, n, width) as i:
                        old = side.at(i, j, width)
                        old = zero.where(_rows(i, width).eq(k.splat(width)), old) if right else old
                        side.put(i, j, old.plus_product(work.at(i, k, width), factor))
        return sides[1] if right else space.scalar(product.get())

    def _pivot_row(self, k: Value) -> Value:
        best, largest = Variable(k), Variable(abs(self.at(k, k).head))
        with self.space.code.count(k + 1, self.shape[0]) as i:
            size = abs(self.at(i, k).head)
            best.set(i.where(size > largest.get(), best.get()))
            largest.set(size.at_least(largest.get()))
        return best.get()

    def _swap(self, a: Value, b: Value, first: Value | int) -> None:
        with self.space.code.count(first, self.shape[1]) as j:
            for k in range(3):
                p, q = (self._place(i, j).offset(k * self.plane) for i in (a, b))
                x, y = p.load(), q.load()
                p.store(y)
                q.store(x)

    def written(self, address: Value) -> Value:
        """Store as a C-ordered array of doubles. True if each is within the tolerance."""
        code, (rows, columns) = self.space.code, self.shape
        is_good = Variable(code.constant(1, "i1"))
        with code.count(0, rows) as i, code.count(0, columns) as j:
            x = self.at(i, j)
            address.offset(i * columns + j).store(x.head)
            size = abs(x.head)
            is_good.set(is_good.get() & (x.radius <= size * TOLERANCE) & (size < math.inf))
        return is_good.get()
