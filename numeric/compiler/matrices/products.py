"""Products of compiled matrices.

Where the left factor is exact, the products are added to an offset that is larger than their sum.
So each addition is undone exactly by a subtraction, and one FMA finds what it rounded off.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from numeric.compiler.float64.ball import UNIT
from numeric.compiler.ir import LANES, Value, Variable
from numeric.compiler.matrices.balls import Entry, EntryCell

if TYPE_CHECKING:
    from numeric.compiler.matrices.native import NativeMatrix

# Below this size of the terms, underflow may spoil the offset's sums.
MIN_SIZE = 2.0**-800
MAX_UNROLLED = 64
# An entry is found again if the offset costs it more than this share.
MAX_ROUNDING = 2.0**-70


def product(a: NativeMatrix, b: NativeMatrix, is_normwise: bool = False) -> NativeMatrix:
    """a b. If normwise, an entry that cancels may keep an error that is small beside the norms."""
    (rows, inner), columns = a.shape, b.shape[1]
    if not a.plane and a.space.code.has_fma and inner >= LANES:
        if rows > 4 and columns >= 4:
            is_symmetric = _place_of(a) == _place_of(b.transposed())
            result = _by_blocks(a.padded(), b, is_normwise, is_symmetric)
            return result.mirrored() if is_symmetric else result
        if a.strides[1] == b.strides[0] == 1:
            return _along_rows(a, b)
    return a.space.filled((rows, columns), partial(_dot, a.padded() if columns > 2 else a, b))


def _place_of(x: NativeMatrix) -> tuple[object, ...]:
    return x.address, x.shape, x.strides, x.plane


def _dot(a: NativeMatrix, b: NativeMatrix, i: Value, j: Value, width: int) -> Entry:
    """Some rows times a column, in ball arithmetic."""
    total = EntryCell(a.space.zero(width))
    with a.space.code.count(0, a.shape[1]) as k:
        total.set(total.get().plus_product(a.at(i, k, width), b.at(k, j).splat(width)))
    return total.get()


class _OffsetSum:
    """A sum of products whose sizes add up to at most `size`."""

    def __init__(self, size: Value) -> None:
        self._offset = size * 4
        self._high = Variable(self._offset)
        self._low, self._spread = Variable(size.lift(0)), Variable(size.lift(0))

    def add(self, a: Value, b: Entry) -> None:
        self._high.set(after := a.fma(b.head, before := self._high.get()))
        rest = a.fma(b.head, before - after)
        self._low.set(self._low.get() + (rest if b.is_exact else a.fma(b.tail, rest)))
        if not b.is_exact:
            self._spread.set(abs(a).fma(b.radius, self._spread.get()))

    def parts(self) -> tuple[Value, Value, Value]:
        """The head, the tail, and the error that comes from the factors."""
        return self._high.get() - self._offset, self._low.get(), self._spread.get()


def _by_blocks(a: NativeMatrix, b: NativeMatrix, is_normwise: bool, is_lower: bool) -> NativeMatrix:
    """A vector of rows times a few columns at once. The norms bound the sizes of the terms.

    If lower, blocks above the diagonal are left out.
    """
    space, (rows, n), columns = a.space, a.shape, b.shape[1]
    code, step = space.code, 4 if space.code.target.has_avx512 else 2
    result, largest = space.empty((rows, columns)), b.largest_in_columns()
    with code.count(0, rows, LANES) as i:
        norm = a.row_sums(i)
        with code.count(0, (i + LANES).at_most(columns) if is_lower else columns, step) as start:
            places = [start.at_most(columns - step) + j for j in range(step)]
            sizes = [norm * largest.at(0, j).head.splat(LANES) for j in places]
            sums = list(map(_OffsetSum, sizes))
            with code.count(0, n) as k:
                left = a.at(i, k, LANES).head
                for j, total in zip(places, sums):
                    total.add(left, b.at(k, j).splat(LANES))
            for j, size, total in zip(places, sizes, sums):
                (head, tail, spread), rounding = total.parts(), size * (8 * n**2 * UNIT**2)
                result.put(i, j, Entry(head, tail, spread + rounding))
                is_good = size >= MIN_SIZE
                if not is_normwise:
                    is_good &= rounding <= abs(head) * MAX_ROUNDING
                with code.when((~is_good & (a.rows_from(i) < rows)).any(), is_rare=True):
                    result.put(i, j, _dot(a, b, i, j, LANES))
    return result


def _along_rows(a: NativeMatrix, b: NativeMatrix) -> NativeMatrix:
    """Vectors run along the rows of one factor and down the columns of the other."""
    space, (rows, n), columns = a.space, a.shape, b.shape[1]
    code, result = space.code, space.filled((rows, columns), space.zeros)
    left, right = (replace(x, is_padded=True) for x in (a.transposed(), b))
    magnitudes = space.empty(b.shape).centre()
    magnitudes.fill(lambda *place: Entry.exact(abs(b.at(*place).head)))
    zero = space.zero(LANES)

    def each_block(i: Value, j: Value, y: NativeMatrix, add: Callable[..., None]) -> None:
        def block(k: Value | int) -> None:
            add(left.at(k, i, LANES).head, y.at(k, j, LANES))

        if n <= MAX_UNROLLED:
            for start in range(0, n - n % LANES, LANES):
                block(start)
        else:
            with code.count(0, n - n % LANES, LANES) as k:
                block(k)
        if n % LANES:  # the last block overlaps the one before
            last = y.at(n - LANES, j, LANES).where(code.lanes(LANES) >= -n % LANES, zero)
            add(left.at(n - LANES, i, LANES).head, last)

    with code.count(0, columns) as j:
        # The sizes have a loop of their own, so that the sums do not wait for them.
        with code.count(0, rows) as i:
            sizes = Variable(zero.head)
            each_block(i, j, magnitudes, lambda x, y: sizes.set(abs(x).fma(y.head, sizes.get())))
            result.centre().put(i, j, Entry.exact(_lane_sum(sizes.get())))
        with code.count(0, rows) as i:
            size = result.at(i, j).head
            total = _OffsetSum(size.splat(LANES))
            each_block(i, j, right, total.add)
            head, tail, spread = map(_lane_sum, total.parts())
            rounding = size * (8 * (n + LANES) * (n / LANES + 8) * UNIT**2)
            result.put(i, j, Entry(head, tail, rounding + spread if b.plane else rounding))
            with code.when(size < MIN_SIZE, is_rare=True):
                result.put(i, j, _dot(a, b, i, j, 1))
    return result


def _lane_sum(x: Value) -> Value:
    while x.width > 2:
        half = x.width // 2
        x = x.shuffled(x, range(half)) + x.shuffled(x, range(half, x.width))
    first, second = (x.code.pure("double", 1, f"extractelement {x}, i32 {k}") for k in (0, 1))
    return first + second
