"""The loop of a pass over the data. It is the same for every formula, and is compiled once.

The rows are cut into pieces. Each sum has a subtotal for each piece, of three limbs and an error
bound, so that threads can share the pieces, and so that only some need be found again. The loop
works on the subtotals whose bound has been negated, and keeps the better of the old and the new.
"""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from numeric.compiler.data import accumulate
from numeric.compiler.data.accumulate import TOTAL, added_up, load_total, store_total
from numeric.compiler.data.block import (
    ERROR,
    FAILED,
    LINE,
    PARTS,
    ROWS,
    STEP,
    TAIL,
    UNWANTED,
    WANTED,
    line,
)
from numeric.compiler.data.columns import copy_column
from numeric.compiler.driver import is_null, member
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Library, host
from numeric.compiler.stages import register_width

PIECE = 32 * ROWS
DONE, NEEDS_FALLBACK, INEXACT = range(3)


class Job(ctypes.Structure):
    """What the loop needs to know of one pass."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "kernel",
            "fallback",  # for a block that the kernel leaves in doubt; 0 if not compiled yet
            "limbs",  # of the weights that are added up: 1, 2 or 3
            "rows",
            "scalars",
            "columns",  # the address, stride and type of each
            "column_count",
            "weight_count",
            # For each sum: its weight, the lines of its two factors, and where the run of sums
            # with the same weight and first factor ends.
            "products",
            "product_count",
            "subtotals",
        )
    ]


def workspace_size(job: Job) -> int:
    """The words that one thread needs: for alignment, a block, running totals and marks."""
    lines = 1 + job.column_count + PARTS * job.weight_count
    return LANES + lines * LINE + job.product_count * TOTAL + job.weight_count


@cache
def piece_loop() -> Library:
    """i64 loop(job, workspace, start, stop): find the open subtotals of some pieces."""
    code = Code(host(), "i64", "ptr", "i64", "i64", "i64")
    job, workspace, start, stop = code.parameters
    # No vector then straddles two cache lines.
    loop = _PieceLoop(job, (workspace + 63 & -64).cast("inttoptr", "ptr"))
    with code.count(start, stop) as piece:
        loop.find(piece)
    code.leave(start.lift(DONE))
    return code.close().compile()


@cache
def piece_adder() -> Library:
    """void add(job, totals): add up the subtotals of each sum."""
    code = Code(host(), "void", "ptr", "ptr")
    job, totals = code.parameters
    count, subtotals = member(job, Job.product_count), member(job, Job.subtotals, "ptr")
    pieces = member(job, Job.rows) + (PIECE - 1) >> PIECE.bit_length() - 1
    with code.count(0, count) as i:
        parts = added_up(subtotals.offset(i * PARTS), pieces, count * PARTS, 1)
        store_total(totals.offset(i * PARTS), parts, 1)
    code.leave()
    return code.close().compile(effort=1)


class _PieceLoop:
    """Writes the code for one piece."""

    def __init__(self, job: Value, block: Value) -> None:
        self._job, self._code, self._block = job, job.code, block
        self._count = member(job, Job.product_count)
        self._columns = member(job, Job.column_count)
        self._weights = member(job, Job.weight_count)
        self._totals = self._weight(self._weights)
        self._marks = self._totals.offset(self._count * TOTAL)
        self._fill(block, 0, ROWS, job.code.constant(1))

    def _weight(self, number: Value) -> Value:
        return line(self._block, 1 + self._columns + number * PARTS)

    def _product(self, i: Value) -> list[Value]:
        row = member(self._job, Job.products, "ptr").offset(i * 4)
        return [row.offset(k).load() for k in range(4)]

    def _fill(self, place: Value, start: Value | int, stop: Value | int, x: Value) -> None:
        with self._code.count(start, stop) as at:
            place.offset(at).store(x)

    @contextmanager
    def _open_sums(self, piece: Value) -> Iterator[tuple[Value, Value]]:
        """Repeat for the number and the subtotal of each sum that is to be found."""
        subtotals = member(self._job, Job.subtotals, "ptr").offset(piece * self._count * PARTS)
        with self._code.count(0, self._count) as i:
            subtotal = subtotals.offset(i * PARTS)
            with self._code.when(subtotal.offset(PARTS - 1).load("double") < 0):
                yield i, subtotal

    def find(self, piece: Value) -> None:
        """Find the open subtotals of a piece."""
        code, first = self._code, piece * PIECE
        self._fill(self._marks, 0, self._weights, piece.lift(UNWANTED))
        end = Variable(first)
        with self._open_sums(piece) as (i, _):
            self._marks.offset(self._product(i)[0]).store(piece.lift(WANTED))
            self._totals.offset(i * TOTAL).store(code.constant(0, "double", TOTAL))
            end.set((first + PIECE).at_most(member(self._job, Job.rows)))
        with code.count(first, end.get(), ROWS) as row:
            rows = (end.get() - row).at_most(ROWS)
            self._weigh(row, rows)
            self._add(piece, rows + (STEP - 1) & -STEP)
        with self._open_sums(piece) as (i, subtotal):
            self._close(i, subtotal)

    def _weigh(self, row: Value, rows: Value) -> None:
        """Fill the block."""
        code, job, padded = self._code, self._job, rows + (STEP - 1) & -STEP
        with code.count(0, self._columns) as j:
            source, place = member(job, Job.columns, "ptr").offset(j * 3), line(self._block, j + 1)
            copy_column(source, row, rows, place, j, INEXACT)
            self._fill(place, rows, padded, place.load("double"))
        args = (self._block, member(job, Job.scalars, "ptr"), rows, self._marks)
        with code.when(code.call(member(job, Job.kernel, "ptr"), "i1", *args)):
            with code.when(is_null(fallback := member(job, Job.fallback, "ptr"))):
                code.leave(row.lift(NEEDS_FALLBACK))
            code.call(fallback, "i1", *args)
            self._count_tails_as_errors(rows)
        with code.when(rows < padded), code.count(0, self._weights * PARTS) as j:
            self._fill(line(self._weight(row.lift(0)), j), rows, padded, code.constant(0))

    def _count_tails_as_errors(self, rows: Value) -> None:
        """The fallback's weights have tails, but the first tier adds up only their heads."""
        with self._code.count(0, self._weights) as j, self._code.count(0, rows) as at:
            error, tail = (line(self._weight(j), part).offset(at) for part in (ERROR, TAIL))
            error.store(error.load("double") + abs(tail.load("double")))

    def _add(self, piece: Value, rows: Value) -> None:
        code, limbs = self._code, member(self._job, Job.limbs)
        with code.when(limbs.eq(1)):
            self._add_runs(rows)
        for count in (2, 3):
            with code.when(limbs.eq(count)), self._open_sums(piece) as (i, _):
                weight, a, b, _ = self._product(i)
                lines = [line(self._block, b), line(self._block, a)]
                for size, holds in ((1, a.eq(0)), (2, a.ne(0))):
                    with code.when(holds):
                        place = self._totals.offset(i * TOTAL)
                        accumulate.add_precisely(
                            rows, self._weight(weight), lines[:size], place, count
                        )

    def _add_runs(self, rows: Value) -> None:
        """In the first tier, all the sums of a piece are open."""
        code, position = self._code, Variable(rows.lift(0))

        @contextmanager
        def run() -> Iterator[tuple[Value, Value]]:
            with code.count(start, stop) as i:
                yield line(self._block, self._product(i)[2]), self._totals.offset(i * TOTAL)

        with code.loop() as go_on_if:
            go_on_if((start := position.get()) < self._count)
            weight, a, _, stop = self._product(start)
            accumulate.add_plainly(rows, self._weight(weight), line(self._block, a), run)
            position.set(stop)

    def _close(self, i: Value, subtotal: Value) -> None:
        """Add up the lanes of a running total, and keep that unless the old subtotal is better."""
        width = register_width(self._code.target)
        *limbs, error = added_up(self._totals.offset(i * TOTAL), width, 1, LANES)
        error = error.where(abs(limbs[0]) < math.inf, 0)
        *old, old_error = load_total(subtotal, 1, 1)
        is_better = self._marks.offset(self._product(i)[0]).load().ne(FAILED) & (
            error <= -old_error
        )
        pairs = zip([*limbs, error], [*old, -old_error])
        store_total(subtotal, [x.where(is_better, y) for x, y in pairs], 1)
