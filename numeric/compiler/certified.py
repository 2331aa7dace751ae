"""A quicker first-tier kernel, for inputs that stay within the ranges seen so far.

It takes the rows in groups. A vector with an input out of range, or an edge value, goes to the
general kernel; a result that cancels goes straight to the second tier. When too many vectors fail,
the ranges are reviewed.
"""

import ctypes
import math
import sys
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from numeric.compiler.double_double.doubled import to_double
from numeric.compiler.driver import DOUBLES, SCALAR, member
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import SMALLEST
from numeric.compiler.float64.ranged import Ranged
from numeric.compiler.ir import LANES, Code, Value, Variable, bits_of
from numeric.compiler.jit import Target
from numeric.compiler.kernel import SIGNATURE, Program
from numeric.compiler.stages import MAX_ROWS, StagedCode, can_stage
from numeric.graph import Node, walk

Range = tuple[float, float]
# A vector that is redone costs this many times what one that is not saves.
PENALTY = 3
MAX_CREDIT = 2**11  # vectors
MAX_WIDENINGS = 3
MAX_NODES = 400
MAX_INSPECTED_OUTPUTS = 8
MAX_SIZE = 2.0**40
MAX_SAMPLED = 2**12


class Account(ctypes.Structure):
    """What a certified kernel shares with Python. Out of credit, it stores 0 at `alarm`."""

    _fields_ = [(name, ctypes.c_int64) for name in ("general", "credit", "alarm")]


class Certificate:
    """The ranges of a program's inputs, which widen as other values come, or are given up."""

    def __init__(self, program: Program, has_edges: bool = False) -> None:
        self._general, self._has_edges = program, has_edges
        self.program = program
        self.ranges: list[Range] = []
        self.is_void = False
        self._widenings = 0

    def review(self, inputs: Sequence[np.ndarray]) -> None:
        """Take in the values of a call that follows too many misses, or give up."""
        seen = list(map(_extremes, inputs))
        if not self.ranges:
            self.ranges = [
                _rounded(*ends, 2 if x.size == 1 else 1) for ends, x in zip(seen, inputs)
            ]
        elif self._widenings < MAX_WIDENINGS and not all(map(_contains, self.ranges, seen)):
            self._widenings += 1
            self.ranges = [
                old if _contains(old, new) else _rounded(*_hull(old, new), 4**self._widenings)
                for old, new in zip(self.ranges, seen)
            ]
        else:
            self.is_void = True
        self.is_void |= any(max(-low, high) > MAX_SIZE for low, high in self.ranges)
        if self._has_edges and not self.is_void:
            self.program = self._general.with_edges_within(self.ranges)
        self.is_void |= not can_certify(self.program.attempts[0])


def _extremes(x: np.ndarray) -> Range:
    sample = x.flat[:: -(-x.size // MAX_SAMPLED) | 1].astype(float)
    sample = sample[np.isfinite(sample)]
    return (float(sample.min()), float(sample.max())) if sample.size else (1.0, 1.0)


def _contains(outer: Range, inner: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _hull(a: Range, b: Range) -> Range:
    return min(a[0], b[0]), max(a[1], b[1])


def _rounded(low: float, high: float, room: float) -> Range:
    """A wider range between powers of two. Shares stay at most 1; one around 0 is symmetric."""
    if low < 0 and high <= 0:
        least, most = _rounded(-high, -low, room)
        return (-most, -least) if least else (-most, most)
    most = min(max(-low, high, 1 / MAX_SIZE), 2 * MAX_SIZE)
    most = 2.0 ** math.ceil(math.log2(most if 1 / room < most <= 1 else most * room))
    if low < 1 / MAX_SIZE:
        return -most if low < 0 else 0.0, most
    # The least of a sample that comes near 0 says little about the next sample.
    room *= 2**20 if 64 * low < high else 1
    return 2.0 ** math.floor(math.log2(low / room)), most


def can_certify(roots: Sequence[Node]) -> bool:
    """Whether ranges may pay: not where loops take the time, or compiling would take long."""
    return len(walk(roots)) <= MAX_NODES and can_stage(roots)


def _give(emit: Emitter, x: Node, value: Value, ends: Range) -> None:
    """Set an input to a double or an integer that is taken to be in a range."""
    arithmetic, (low, high) = emit.arithmetic, ends
    assert isinstance(arithmetic, Ranged)
    if value.kind == "i64":
        least = math.ceil(low)
        ball = arithmetic.within(to_double(value), least, max(least, math.floor(high)))
        ball = ball.but(grain=1.0)
    else:
        ball = arithmetic.within(value, low, high)
    emit.doubles[x], emit.values[x] = ball.mid, ball


def _outside(value: Value, ends: Range) -> Value:
    """A word that is negative where a double or an integer is out of a range."""
    low, high = ends
    if value.kind == "i64":
        word, least, most = value, math.ceil(low), math.floor(high)
    elif low < 0 <= high:
        return bits_of(min(-low, high)) - abs(value).bits()
    else:  # doubles of one sign are ordered as their bits are
        word = (value if low >= 0 else -value).bits()
        least, most = sorted(bits_of(abs(end)) for end in ends)
    if least <= 0 or most < least or value.code.target.has_avx512:
        return most - word | word - least
    # One comparison will do, once the range is moved to the least of the signed numbers.
    return (word + (2**63 - least) > most - least - 2**63).cast("sext", "i64")


def certified_kernel(
    kinds: bytes, certificate: Certificate, account: Account, target: Target
) -> Code:
    """The kernel, which is called as the general one is."""
    code = StagedCode(target, *SIGNATURE)
    _over_groups(code, _Rows(code, kinds, certificate), ctypes.addressof(account))
    return code.close()


class _Rows:
    """Writes the code for some rows. What depends on scalars alone is written at once."""

    def __init__(self, code: StagedCode, kinds: bytes, certificate: Certificate) -> None:
        self._code, self._program = code, certificate.program
        self._roots, inputs = self._program.attempts[0], self._program.inputs
        levels = {x: int(kind != SCALAR) for x, kind in zip(inputs, kinds)}
        self._emit = Emitter(Ranged(code, code.width), self._roots, levels)
        columns = self._program.columns(code)
        self._arrays, self._outputs = [], columns[len(inputs) :]
        outside = code.constant(0, "i64", code.width)
        for x, kind, column, ends in zip(inputs, kinds, columns, certificate.ranges):
            if kind == SCALAR:
                _give(self._emit, x, scalar := column.load("double").splat(code.width), ends)
                outside |= _outside(scalar, ends)
            else:
                self._arrays.append((x, column, "double" if kind == DOUBLES else "i64", ends))
        self._emit.hoist(self._roots, 1)
        self.has_scalar_outside = (outside < 0).any()

    def compute(self, first: Value, count: Value, failures: Value) -> Value:
        """Store the results, and a negative word for each row that fails. True if any does."""
        code = self._code
        inputs = [column.offset(first) for _, column, _, _ in self._arrays]
        outputs = [column.offset(first) for column in self._outputs]
        with code.rows(count):
            failure = code.constant(0, "i64", code.width)
            for (x, _, kind, ends), array in zip(self._arrays, inputs):
                _give(self._emit, x, value := code.read(array, kind), ends)
                failure |= _outside(value, ends)
            for root, array in zip(self._roots, outputs):
                value, is_good = self._emit.result(root, self._program.absolute)
                code.write(array, value)
                failure |= (~is_good).cast("sext", "i64")
            code.write(failures, failure)
            seen = code.joined(failure)
        return (seen.get() < 0).any()

    def may_be_mended(self, at: Value) -> Value:
        """Negative words where the general kernel may do better, in the vector at a row.

        It will not where the inputs are in range and the result is no edge value: that cancels.
        """
        word = self._code.constant(-1, "i64", LANES)
        if len(self._program.attempts) > 1 or len(self._outputs) > MAX_INSPECTED_OUTPUTS:
            return word
        ordinary = SMALLEST, sys.float_info.max
        sizes = (abs(column.offset(at).load("double", LANES)) for column in self._outputs)
        words = [_outside(size, ordinary) for size in sizes]
        for _, column, kind, ends in self._arrays:
            words.append(_outside(column.offset(at).load(kind, LANES), ends))
        return reduce(or_, words)


def _over_groups(code: StagedCode, rows: _Rows, address: int) -> None:
    columns, kinds, start, stop, flags = code.parameters
    account, failures = code.constant(address, "ptr"), code.array()
    general = member(account, Account.general, "ptr")
    end = start.where(rows.has_scalar_outside, start + (stop - start & -LANES))
    has_flags, misses = Variable(code.constant(0, "i1")), Variable(stop - end >> 3)

    def flags_at(row: Value) -> Value:
        return flags.offset(row - start >> 3, "i8")

    def redo(first: Value, last: Value) -> Value:
        return code.call(general, "i1", columns, kinds, first, last, flags_at(first))

    with code.count(start, end, MAX_ROWS) as first:
        count = (end - first).at_most(MAX_ROWS)
        flags_at(first).store(code.constant(0, f"i{MAX_ROWS}"))
        with (
            code.when(rows.compute(first, count, failures), is_rare=True),
            code.count(0, count, LANES) as row,
        ):
            at, words = first + row, failures.offset(row).load("i64", LANES)
            flags_at(at).store((words < 0).packed())
            misses.set(misses.get() + (words < 0).any().cast("zext", "i64"))
            with code.when((words & rows.may_be_mended(at) < 0).any()):
                redo(at, at + LANES)
            has_flags.set(has_flags.get() | flags_at(at).load("i8").ne(0))
    with code.when(end < stop):
        has_flags.set(has_flags.get() | redo(end, stop))
    credit = account.offset(Account.credit.offset, "i8")
    left = credit.load() + (stop - start >> 3) - misses.get() * PENALTY
    credit.store(left.at_most(MAX_CREDIT))
    with code.when(left < 0):
        member(account, Account.alarm, "ptr").store(left.lift(0))
    code.leave(has_flags.get())
