"""The loop of a pass over the data. It is the same for every formula, and is compiled once.

Each sum has a running total of four vectors: heads, tails, error bounds, and the low parts of
triple-doubles.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from numeric.compiler.data.weights import CHAINS, PARTS, ROWS, STEP
from numeric.compiler.double_double.doubled import Doubled, two_product, two_sum
from numeric.compiler.double_double.tripled import Tripled
from numeric.compiler.driver import is_null, member
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Library, host

# The types of column that are read in place: LLVM's name, and the conversion to a double.
TYPES: dict[np.dtype, tuple[str, str]] = {
    np.dtype(np.float64): ("double", "bitcast"),
    np.dtype(np.int64): ("i64", "sitofp"),
    np.dtype(np.float32): ("float", "fpext"),
    np.dtype(np.int32): ("i32", "sitofp"),
    np.dtype(np.int8): ("i8", "sitofp"),
    np.dtype(np.bool_): ("i8", "uitofp"),
}
DONE, NEEDS_SECOND_TIER, INEXACT = range(3)
Total = tuple[Value, Value, Value]


class Job(ctypes.Structure):
    """What the loop needs to know of one pass."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "first_tier",  # 0 to use the second for every block
            "second_tier",  # 0 if it is not compiled yet
            "is_tripled",
            "scalars",
            "columns",  # the address, stride and type of each
            "column_count",
            "products",  # for each sum, the lines of its weight and its two factors
            "product_count",
        )
    ]


@cache
def block_loop() -> Library:
    """i64 loop(job, block, totals, marks, start, stop): add some rows to the totals."""
    code = Code(host(), "i64", "ptr", "ptr", "ptr", "ptr", "i64", "i64")
    job, block, totals, marks, start, stop = code.parameters
    first, second = (member(job, x, "ptr") for x in (Job.first_tier, Job.second_tier))
    with code.count(start, stop, ROWS) as row:
        rows = (stop - row).at_most(ROWS)
        with code.count(0, member(job, Job.column_count)) as j:
            source = member(job, Job.columns, "ptr").offset(j * 3)
            _copy(source, row, rows, block.offset((j + 1) * ROWS))
        args = (block, member(job, Job.scalars, "ptr"), rows, marks)
        in_doubt = Variable(is_null(first))
        with code.when(~in_doubt.get()):
            in_doubt.set(code.call(first, "i1", *args))
        with code.when(~in_doubt.get()):
            _add_products(job, block, totals, rows, _plain_dot)
        with code.when(in_doubt.get()):
            with code.when(is_null(second)):
                code.leave(row.lift(NEEDS_SECOND_TIER))
            code.call(second, "i1", *args)
            is_tripled = member(job, Job.is_tripled).ne(0)
            with code.when(~is_tripled):
                _add_products(job, block, totals, rows, _compensated_dot)
            with code.when(is_tripled):
                _add_products(job, block, totals, rows, None)
    code.leave(start.lift(DONE))
    return code.close().compile()


def _copy(source: Value, row: Value, rows: Value, line: Value) -> None:
    """Copy some rows of a column to a line of the block, as doubles."""
    code, stride = source.code, source.offset(1).load()
    start = source.load("ptr").offset(row * stride, "i8")
    for number, (dtype, (kind, conversion)) in enumerate(TYPES.items()):

        def move(at: Value, width: int, kind: str = kind, conversion: str = conversion) -> None:
            x = start.offset(at * stride, "i8").load(kind, width)
            if kind == "i64":
                with code.when((~(x + 2**53).at_most_unsigned(2**54)).any()):
                    code.leave(at.lift(INEXACT))
            line.offset(at).store(x.cast(conversion, "double"))

        with code.when(source.offset(2).load().eq(number)):
            bulk = rows & -LANES
            with code.when(stride.eq(dtype.itemsize)), code.count(0, bulk, LANES) as at:
                move(at, LANES)
            with code.when(stride.ne(dtype.itemsize)), code.count(0, bulk, LANES) as at:
                for lane in range(LANES if kind == "double" else 0):
                    move(at + lane, 1)
            is_copied = stride.eq(dtype.itemsize) | (kind == "double")
            with code.count(bulk.where(is_copied, 0), rows) as at:
                move(at, 1)


def _add_products(
    job: Value, block: Value, totals: Value, rows: Value, dot: Callable[..., Total] | None
) -> None:
    with job.code.count(0, member(job, Job.product_count)) as i:
        product = member(job, Job.products, "ptr").offset(i * 3)
        lines = (block.offset(product.offset(k).load() * ROWS) for k in range(3))
        place = totals.offset(i * (PARTS * LANES))
        if dot:
            _store(place, _merged(_load(place, LANES), dot(rows, *lines)), LANES)
        else:
            _add_tripled(place, rows, *lines)


def _add_tripled(place: Value, rows: Value, weight: Value, a: Value, b: Value) -> None:
    with rows.code.count(0, rows, LANES) as at:
        w, radius, w_tail, w_low = (_vector(weight, at + k * ROWS) for k in range(PARTS))
        head, tail, error, low = (
            place.offset(k * LANES).load("double", LANES) for k in range(PARTS)
        )
        factor = Doubled(*two_product(_vector(a, at), _vector(b, at)))
        term = Tripled(w, w_tail, w_low) * factor
        total = Tripled(head, tail, low) + term
        rounding = (abs(head) + abs(term.head)) * 2.0**-143
        error = radius.fma(abs(factor.head), error + rounding)
        for k, part in enumerate((total.head, total.tail, error, total.low)):
            place.offset(k * LANES).store(part)


def _plain_dot(rows: Value, weight: Value, a: Value, b: Value) -> Total:
    code = rows.code
    zero = code.constant(0, "double", LANES)
    sums, errors = ([Variable(zero) for _ in range(CHAINS)] for _ in range(2))
    with code.count(0, rows, STEP) as start:
        for chain, (total, error) in enumerate(zip(sums, errors)):
            at = start + chain * LANES
            factor = _vector(a, at) * _vector(b, at)
            total.set(_vector(weight, at).fma(factor, total.get()))
            error.set(_vector(weight, at + ROWS).fma(abs(factor), error.get()))
    head, bound = ((w.get() + x.get()) + (y.get() + z.get()) for w, x, y, z in (sums, errors))
    return head, zero, bound


def _compensated_dot(rows: Value, weight: Value, a: Value, b: Value) -> Total:
    """A dot product in double-double, whose bound stays 0 as long as nothing is rounded."""
    code = rows.code
    head, tail, error, lows = (Variable(code.constant(0, "double", LANES)) for _ in range(4))
    with code.count(0, rows, LANES) as at:
        w, radius, w_tail = (_vector(weight, at + k * ROWS) for k in range(3))
        factor, factor_tail = two_product(_vector(a, at), _vector(b, at))
        term, term_tail = two_product(w, factor)
        total, carry = two_sum(head.get(), term)
        left, right = w * factor_tail, w_tail * factor
        head.set(total)
        tail.set(tail.get() + ((carry + term_tail) + (left + right)))
        lows.set(lows.get() + ((abs(carry) + abs(term_tail)) + (abs(left) + abs(right))))
        error.set(radius.fma(abs(factor), error.get()))
    return head.get(), tail.get(), lows.get().fma((ROWS // LANES + 5) * 2.0**-53, error.get())


def _merged(x: Total, y: Total) -> Total:
    head, carry = two_sum(x[0], y[0])
    rounding = (abs(x[1]) + abs(y[1]) + abs(carry)) * 2.0**-52
    return head, x[1] + (y[1] + carry), x[2] + (y[2] + rounding)


@cache
def lane_adder() -> Library:
    """void add(totals, count, results): add the lanes of each running total to its result."""
    code = Code(host(), "void", "ptr", "i64", "ptr")
    totals, count, results = code.parameters
    with code.count(0, count) as i, code.count(0, LANES) as lane:
        place = totals.offset(i * (PARTS * LANES) + lane)
        head, tail, error = (place.offset(k * LANES).load("double") for k in range(3))
        result = results.offset(i * 3)
        _store(result, _merged(_load(result, 1), (head, tail, error)), 1)
    code.leave()
    return code.close().compile(effort=1)


def _vector(line: Value, at: Value) -> Value:
    return line.offset(at).load("double", LANES)


def _load(place: Value, width: int) -> Total:
    head, tail, error = (place.offset(k * width).load("double", width) for k in range(3))
    return head, tail, error


def _store(place: Value, total: Total, width: int) -> None:
    for k, part in enumerate(total):
        place.offset(k * width).store(part)
