"""The kernels that compute the weights of a block of rows, with a bound on the error of each.

All are `i1 kernel(ptr block, ptr scalars, i64 rows, ptr marks)`. The float64 kernel returns whether
any row is in doubt. The others pass over the weights marked UNWANTED, and mark those that they
cannot find.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, and_
from typing import Any

from numeric.compiler.calling.python_api import call_api
from numeric.compiler.data.block import (
    FAILED,
    MAX_FACTOR,
    MAX_WEIGHT,
    PARTS,
    WANTED,
    line,
    register_width,
)
from numeric.compiler.double_double.inline import DOUBLED_BITS, OPERATIONS, Inline
from numeric.compiler.double_double.wide import Wide
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import UNIT, Ball, plus
from numeric.compiler.float64.bounded import LARGEST_INPUT
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import Code, Value, Variable
from numeric.compiler.jit import Target
from numeric.compiler.kernel import Program, started
from numeric.compiler.symbolic.prepare import with_shared_exponentials
from numeric.graph import Node, always_read, is_nonfinite, walk

_SIGNATURE = ("i1", "ptr", "ptr", "i64", "ptr")


@dataclass(frozen=True)
class Weights:
    """The program's inputs are the columns and then the scalars, and its roots are the weights."""

    program: Program
    columns: int
    factors: int  # so many of the first columns multiply a weight

    def first_tier(self, target: Target, after: int = 0) -> Code:
        """The float64 kernel.

        Given the address of another, it runs only if that one is in doubt, and guards each column
        by itself, so that a column may be infinite or nan where that does no harm.
        """
        code, roots = started(Code(target, *_SIGNATURE), after), self.program.attempts[0]
        arithmetic = Float64(code, width := register_width(target) * 2)
        emit, doubt = self._emitter(arithmetic, roots), Variable(code.constant(0, "i64", width))
        with self._vectors(emit) as (place, columns):
            masks = [self._are_moderate(emit, columns) if after else self._ordinary(emit, columns)]
            for i, root in enumerate(roots):
                root, special = _apart(emit, root)
                x = emit(root).settled().below(MAX_WEIGHT)
                error = x.mid.lift(plus(max(x.floor, 1 / MAX_WEIGHT), x.error(), UNIT))
                masks.append(self._write(place, i, special, x.mid, error) | x.known)
            doubt.set(doubt.get() | (~reduce(and_, masks)).cast("sext", "i64"))
        code.leave((doubt.get() < 0).any())
        return code.close()

    @cached_property
    def can_inline(self) -> list[bool]:
        """Whether each weight needs only the functions that `inline_tier` has."""
        roots = self.program.through_logarithms(DOUBLED_BITS)
        return [all(x.op in OPERATIONS for x in walk([root])) for root in roots]

    def inline_tier(self, target: Target, precision: int) -> Code:
        """A quick kernel of two or three doubles, with less range than the second tier."""
        code = Code(target, *_SIGNATURE)
        roots = with_shared_exponentials(self.program.through_logarithms(precision))
        arithmetic = Inline(code, register_width(target), precision)
        self._wanted_weights(arithmetic, {i: x for i, x in enumerate(roots) if self.can_inline[i]})
        code.leave(code.constant(0, "i1"))
        return code.close()

    def second_tier(self, target: Target) -> Code:
        """The double-double kernel."""
        code = Code(target, *_SIGNATURE)
        size = Value(code, "i64", 1, "%size")
        workspace = call_api(code, "PyMem_RawMalloc", "ptr", size)
        self._wanted_weights(
            arithmetic := Wide(code, workspace), dict(enumerate(self.program.careful))
        )
        call_api(code, "PyMem_RawFree", "void", workspace)
        code.leave(code.constant(0, "i1"))
        code.define(size, 8 * arithmetic.words)
        return code.close()

    def _wanted_weights(self, arithmetic: Inline | Wide, roots: dict[int, Node]) -> None:
        code, emit = arithmetic.code, self._emitter(arithmetic, list(roots.values()))
        with self._vectors(emit) as (place, columns):
            is_moderate = self._are_moderate(emit, columns)
            for x in _shared(list(roots.values())):
                emit(x)
            for i, root in roots.items():
                mark = code.parameters[3].offset(i)
                with code.when(mark.load().eq(WANTED)), emit.scope(emit.active):
                    root, special = _apart(emit, root)
                    *parts, is_known = arithmetic.unscaled(emit(root), MAX_WEIGHT)
                    parts += [parts[0].lift(0)] * (PARTS - len(parts))
                    is_known |= self._write(place, i, special, *parts)
                    with code.when((~(is_known & is_moderate)).any(), is_rare=True):
                        mark.store(code.constant(FAILED, "i64"))

    def _emitter(self, arithmetic: Any, roots: Sequence[Node]) -> Emitter:
        inputs = self.program.inputs
        emit = Emitter(arithmetic, roots, {x: int(i < self.columns) for i, x in enumerate(inputs)})
        for i, x in enumerate(inputs[self.columns :]):
            scalar = emit.code.parameters[1].offset(i).load("double")
            emit.give(x, scalar.splat(arithmetic.width))
        emit.hoist(roots, 1)
        return emit

    @contextmanager
    def _vectors(self, emit: Emitter) -> Iterator[tuple[Value, dict[Node, Value]]]:
        """Repeat for each vector of rows, given its place in the first line, and its columns."""
        block, _, rows, _ = emit.code.parameters
        used = frozenset().union(*(root.free for root in self.program.roots))
        with emit.code.count(0, rows, width := emit.active.width) as at, emit.scope(emit.active):
            place = block.offset(at)
            columns = {
                x: line(place, j).load("double", width)
                for j, x in enumerate(self.program.inputs[: self.columns], 1)
            }
            for x in filter(used.__contains__, columns):
                emit.give(x, columns[x])
            yield place, columns

    def _are_moderate(self, emit: Emitter, columns: dict[Node, Value]) -> Value:
        """Whether every factor is 0, nan, or within range."""
        if not (sizes := [abs(x) for x in columns.values()][: self.factors]):
            return emit.active
        largest = reduce(lambda most, x: x.at_least(most), sizes, sizes[0].lift(0))
        return _none_tiny(sizes) & (largest <= MAX_FACTOR)

    def _ordinary(self, emit: Emitter, columns: dict[Node, Value]) -> Value:
        """One guard for the factors and the columns that are always read, in place of their own."""
        factors = self.program.inputs[: self.factors]
        read = frozenset(factors).union(*always_read(self.program.roots))
        if not (sizes := [abs(value) for x, value in columns.items() if x in read]):
            return emit.active
        for x in filter(read.__contains__, columns):
            emit.values[x] = Ball(columns[x], -LARGEST_INPUT, LARGEST_INPUT)
        is_small = reduce(add, sizes) <= LARGEST_INPUT
        return is_small & _none_tiny(sizes[: self.factors]) if factors else is_small

    def _write(self, place: Value, weight: int, special: Value | None, *parts: Value) -> Value:
        """Store a weight, and return the lanes in which it is infinite or nan."""
        is_special = place.code.constant(0, "i1", parts[0].width)
        if special is not None:
            parts = (special.where(is_special := special.ne(0), parts[0]), *parts[1:])
        for number, part in enumerate(parts, 1 + self.columns + PARTS * weight):
            line(place, number).store(part)
        return is_special


def _apart(emit: Emitter, root: Node) -> tuple[Node, Value | None]:
    """A formula without its first cases that are not finite, and their value, or else 0."""
    if root.op != "select" or root.value != "edge" or not is_nonfinite(root.args[1]):
        return root, None
    rest, special = _apart(emit, root.args[2])
    truth, value = (
        emit(root.args[0]),
        emit.code.constant(root.args[1].value, "double", emit.active.width),
    )
    return rest, value.where(truth.holds, 0 if special is None else special)


def _none_tiny(sizes: Sequence[Value]) -> Value:
    """Whether each is 0, nan or above 1/MAX_FACTOR. Before 0 comes a nan, which is passed over."""
    before = ((x.bits() - 1).as_double() for x in sizes)
    return reduce(lambda least, x: x.at_most(least), before, sizes[0].lift(1)) >= 1 / MAX_FACTOR


def _shared(roots: Sequence[Node]) -> list[Node]:
    """The nodes outside inner loops that several roots need."""
    uses = Counter(x for root in roots for x in walk([root]))
    return [
        x for x, n in uses.items() if n > 1 and x.args and not any(y.op == "index" for y in x.free)
    ]
