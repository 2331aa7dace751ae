"""A quicker first-tier kernel, for inputs that stay within the ranges seen so far.

It takes the rows in groups. A group with an input out of range, or a result in doubt, goes to the
general kernel. When too many do, the ranges are reviewed.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_

import numpy as np

from numeric.compiler.double_double.doubled import to_double
from numeric.compiler.driver import DOUBLES, SCALAR, member
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ranged import Ranged
from numeric.compiler.ir import LANES, Code, Value, Variable, bits_of
from numeric.compiler.jit import Target
from numeric.compiler.kernel import SIGNATURE, Program
from numeric.graph import CONDITIONS, LOOPS, Node, walk

Range = tuple[float, float]
GROUP = 32  # rows
# A group that is redone costs this many times what one that is not saves.
PENALTY = 4
MAX_CREDIT = 2**9  # groups
MAX_WIDENINGS = 3
MAX_NODES = 400
MAX_SIZE = 2.0**40
MAX_SAMPLED = 2**12
_RATIONAL = {
    "const",
    "input",
    "add",
    "mul",
    "powi",
    "abs",
    "sqrt",
    "polynomial",
    "select",
    *CONDITIONS,
}
_BULKY = {"sin", "cos", "gamma", "lgamma"}  # these need most of the registers for one vector


class Account(ctypes.Structure):
    """What a certified kernel shares with Python. Out of credit, it stores 0 at `alarm`."""

    _fields_ = [(name, ctypes.c_int64) for name in ("general", "credit", "alarm")]


class Certificate:
    """The ranges of some inputs, which widen as other values are met, and then are given up."""

    def __init__(self) -> None:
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
    nodes = walk(roots)
    return len(nodes) <= MAX_NODES and not any(x.op in LOOPS or x.op == "element" for x in nodes)


def give_within(emit: Emitter, x: Node, value: Value, ends: Range) -> Value:
    """Set an input to a double or an integer. The word returned is negative if out of range."""
    arithmetic, (low, high) = emit.arithmetic, ends
    assert isinstance(arithmetic, Ranged)
    if value.kind == "i64":
        word, least, most = value, math.ceil(low), math.floor(high)
        ball = arithmetic.within(to_double(value), least, max(least, most)).but(grain=1.0)
    else:  # doubles of one sign are ordered as their bits are
        ball = arithmetic.within(value, low, high)
        word = (value if low >= 0 else -value if high < 0 else abs(value)).bits()
        least, most = bits_of(ball.least), bits_of(ball.most)
    emit.doubles[x], emit.values[x] = ball.mid, ball
    return most - word | word - least


def width_for(target: Target, roots: Sequence[Node]) -> int:
    """One register for arithmetic; several, whose long chains of steps then overlap, otherwise."""
    nodes, register = walk(roots), LANES if target.has_avx512 else LANES // 2
    functions = [x.op for x in nodes if x.op not in _RATIONAL]
    if not functions:
        return register
    return GROUP if len(functions) <= 4 and _BULKY.isdisjoint(functions) else 2 * register


def certified_kernel(
    program: Program, kinds: bytes, certificate: Certificate, account: Account, target: Target
) -> Code:
    """The kernel, which is called as the general one is."""
    code, roots = Code(target, *SIGNATURE), program.attempts[0]
    width = width_for(target, roots)
    levels = {x: int(kind != SCALAR) for x, kind in zip(program.inputs, kinds)}
    emit, columns = Emitter(Ranged(code, width), roots, levels), program.columns(code)
    inputs = list(zip(program.inputs, kinds, columns, certificate.ranges))
    outside = code.constant(0, "i64", width)
    for x, kind, column, ends in inputs:
        if kind == SCALAR:
            outside |= give_within(emit, x, column.load("double").splat(width), ends)
    emit.hoist(roots, 1)
    is_outside = (outside < 0).any()

    def fails(start: Value) -> Value:
        failures = Variable(code.constant(0, "i64", width))
        with code.count(start, start + GROUP, width) as at:
            words = [
                give_within(emit, x, _load(column.offset(at), kind, width), ends)
                for x, kind, column, ends in inputs
                if kind != SCALAR
            ]
            values, masks = zip(*(emit.result(root, program.absolute) for root in roots))
            program.store(list(values), columns, at)
            words += [(~is_good).cast("sext", "i64") for is_good in masks]
            failures.set(failures.get() | reduce(or_, words))
        return (failures.get() < 0).any() | is_outside

    _over_groups(code, fails, code.constant(ctypes.addressof(account), "ptr"))
    return code.close()


def _load(place: Value, kind: int, width: int) -> Value:
    return place.load("double" if kind == DOUBLES else "i64", width)


def _over_groups(code: Code, fails: Callable[[Value], Value], account: Value) -> None:
    columns, kinds, start, stop, flags = code.parameters
    general, end = member(account, Account.general, "ptr"), start + (stop - start & -GROUP)
    has_flags, misses = Variable(code.constant(0, "i1")), Variable(start.lift(0))

    def redo(first: Value, last: Value) -> None:
        place = flags.offset(first - start >> 3, "i8")
        has_flags.set(
            has_flags.get() | code.call(general, "i1", columns, kinds, first, last, place)
        )

    with code.count(start, end, GROUP) as at:
        flags.offset(at - start >> 3, "i8").store(code.constant(0, f"i{GROUP}"))
        with code.when(fails(at), is_rare=True):
            redo(at, at + GROUP)
            misses.set(misses.get() + 1)
    with code.when(end < stop):
        redo(end, stop)
    credit = account.offset(Account.credit.offset, "i8")
    groups = end - start >> GROUP.bit_length() - 1
    credit.store(left := (credit.load() + groups - misses.get() * PENALTY).at_most(MAX_CREDIT))
    with code.when(left < 0):
        member(account, Account.alarm, "ptr").store(left.lift(0))
    code.leave(has_flags.get())
