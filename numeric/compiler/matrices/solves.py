"""Linear systems and determinants of compiled matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numeric.compiler.ir import LANES, Value, Variable
from numeric.compiler.matrices.balls import Entry, EntryCell
from numeric.compiler.matrices.products import product

if TYPE_CHECKING:
    from numeric.compiler.matrices.native import NativeMatrix

# Up to this size, elimination in ball arithmetic is quicker than checking a rough inverse.
MAX_ELIMINATED = 12
# Elimination widens the bounds at each step, so a larger system is first made nearly diagonal.
MAX_PLAIN_SOLVE = 32
# A refined solution is kept if the error of the method is at most this share of each entry.
MAX_ERROR = 2.0**-64


def solution(a: NativeMatrix, b: NativeMatrix) -> NativeMatrix:
    """The x in a x = b."""
    if (n := a.shape[0]) <= MAX_ELIMINATED:
        return eliminated(a, b)
    inverse = _rough_inverse(a)
    x, is_good = _refined(a, b, inverse)
    with a.space.code.when(~is_good):
        careful = eliminated(a, b) if n <= MAX_PLAIN_SOLVE else eliminated(inverse @ a, inverse @ b)
        x.fill(careful.at)
    return x


def _refined(a: NativeMatrix, b: NativeMatrix, inverse: NativeMatrix) -> tuple[NativeMatrix, Value]:
    """One step of iterative refinement, and whether that is enough.

    With C = I - inverse a, the error e of the first guess is its correction d plus C e. So in each
    column |e| is at most |d|/(1 - |C|), in the maximum norm, which bounds what d leaves.
    """
    space, code = a.space, a.space.code
    guess = (inverse @ b).centre()
    image = a @ guess
    step = inverse @ space.filled(b.shape, lambda *place: b.at(*place) + -image.at(*place))
    near_one, largest = product(inverse, a, is_normwise=True), step.largest_in_columns()

    def row_sums(i: Value, _: Value, width: int) -> Entry:
        total = Variable(code.constant(0, "double", width))
        with code.count(0, a.shape[1]) as j:
            x = near_one.at(i, j, width)
            gap = (x.head - 1).where(a.rows_from(i).eq(j.splat(width)), x.head)
            total.set(total.get() + (abs(gap) + abs(x.tail) + x.radius))
        return Entry.exact(total.get())

    sums, is_good = space.filled((a.shape[0], 1), row_sums), Variable(code.constant(1, "i1"))

    def entry(i: Value, j: Value, width: int) -> Entry:
        x, share = guess.at(i, j, width) + step.at(i, j, width), sums.at(i, 0, width).head
        error = share * largest.at(0, j).head.splat(width) * 2.01
        is_small = (share <= 0.5) & (error <= abs(x.head).fma(MAX_ERROR, x.radius / 8))
        is_good.set(is_good.get() & ~(~is_small & (a.rows_from(i) < a.shape[0])).any())
        return Entry(x.head, x.tail, x.radius + error)

    return space.filled(b.shape, entry), is_good.get()


def _rough_inverse(a: NativeMatrix) -> NativeMatrix:
    """By Gauss-Jordan elimination in place, in plain doubles."""
    code, n = a.space.code, a.shape[0]
    work, pivots = a.space.filled(a.shape, a.at).centre(), a.space.empty((n, 1)).address
    multipliers = a.space.empty((n, 1)).centre()
    with code.count(0, n) as k:
        pivots.offset(k).store(best := _pivot_row(work, k))
        _swap_rows(work, k, best, 0)
        inverse = 1 / work.at(k, k).head
        with code.count(0, n, LANES) as i:
            multipliers.put(i, 0, Entry.exact(work.at(i, k, LANES).head * -inverse.splat(LANES)))
        with code.count(0, n) as j:
            factor = work.at(k, j).head
            with code.count(0, n, LANES) as i:
                times, old = multipliers.at(i, 0, LANES).head, work.at(i, j, LANES).head
                work.put(i, j, Entry.exact(times.fma(factor.splat(LANES), old)))
            work.put(k, j, Entry.exact(factor * inverse))
        with code.count(0, n, LANES) as i:
            work.put(i, k, multipliers.at(i, 0, LANES))
        work.put(k, k, Entry.exact(inverse))
    with code.count(1, n + 1) as back:
        _swap_rows(work.transposed(), n - back, pivots.offset(n - back).load(), 0)
    return work


def eliminated(a: NativeMatrix, right: NativeMatrix | None) -> NativeMatrix:
    """A solution by Gauss-Jordan elimination, or with no right side the determinant."""
    space, code, n, width = a.space, a.space.code, a.shape[0], a.width
    sides = [space.filled(x.shape, x.at) for x in (a, right) if x]
    work, zero = sides[0], space.zero(width)
    determinant = EntryCell(Entry.exact(code.constant(1)))
    with code.count(0, n) as k:
        best = _pivot_row(work, k)
        with code.when(best.ne(k)):
            determinant.set(-determinant.get())
            for side in sides:
                _swap_rows(side, k, best, k if side is work else 0)
        pivot, top = work.at(k, k), 0 if right else k & -width
        determinant.set(determinant.get() * pivot)
        inverse = pivot.reciprocal().splat(width)
        with code.count(top, n, width) as i:
            is_pivot = work.rows_from(i).eq(k.splat(width))
            work.put(i, k, inverse.where(is_pivot, -work.at(i, k, width) * inverse))
        for side in sides:
            with code.count(k + 1 if side is work else 0, side.shape[1]) as j:
                factor = side.at(k, j).splat(width)
                with code.count(top, n, width) as i:
                    old = side.at(i, j, width)
                    old = zero.where(work.rows_from(i).eq(k.splat(width)), old) if right else old
                    side.put(i, j, old.plus_product(work.at(i, k, width), factor))
    return sides[1] if right else space.scalar(determinant.get())


def _pivot_row(a: NativeMatrix, k: Value) -> Value:
    best, largest = Variable(k), Variable(abs(a.at(k, k).head))
    with a.space.code.count(k + 1, a.shape[0]) as i:
        size = abs(a.at(i, k).head)
        best.set(i.where(size > largest.get(), best.get()))
        largest.set(size.at_least(largest.get()))
    return best.get()


def _swap_rows(a: NativeMatrix, one: Value, other: Value, first: Value | int) -> None:
    with a.space.code.count(first, a.shape[1]) as j:
        for k in range(3 if a.plane else 1):
            p, q = (a.place(i, j).offset(k * a.plane) for i in (one, other))
            x, y = p.load(), q.load()
            p.store(y)
            q.store(x)
