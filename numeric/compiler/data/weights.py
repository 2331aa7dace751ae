"""The kernels that compute the weights of a block of rows, with a bound on the error of each.

All are `i1 kernel(ptr block, ptr scalars, i64 rows, ptr marks)`. The float64 kernel returns whether
any row is in doubt. The others pass over the weights marked UNWANTED, and mark those that they
cannot find.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, reduce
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
)
from numeric.compiler.data.inline import DOUBLED_BITS, OPERATIONS, Inline
from numeric.compiler.data.ordinary import Ordinary
from numeric.compiler.data.shorter import shortened
from numeric.compiler.double_double.wide import Wide
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import UNIT, Ball, plus
from numeric.compiler.float64.bounded import LARGEST_INPUT
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import Code, Value, Variable
from numeric.compiler.jit import Target
from numeric.compiler.kernel import Program, started
from numeric.compiler.stages import MAX_ROWS, StagedCode, UnstagedCode, can_stage
from numeric.compiler.symbolic.prepare import with_shared_exponentials
from numeric.graph import Node, always_read, is_nonfinite, walk

RowCode = StagedCode | UnstagedCode
_SIGNATURE = ("i1", "ptr", "ptr", "i64", "ptr")


@dataclass(frozen=True)
class Weights:
    """The program's inputs are the columns and then the scalars, and its roots are the weights."""

    program: Program
    columns: int
    factors: int  # so many of the first columns multiply a weight

    def first_tier(self, target: Target, after: int = 0) -> Code:
        """The float64 kernel, for ordinary rows.

        Given another's address, it is a kernel for any rows, which runs if that one is in doubt.
        """
        roots = self.program.attempts[0] if after else shortened(self.program.attempts[0])
        started(code := _code_for(roots, target), after)
        emit = self._emitter((Float64 if after else Ordinary)(code, code.width), roots)
        hoisted = frozenset().union(
            *(x.guards for x in emit.values.values() if isinstance(x, Ball))
        )
        used: set[Value] = set()
        with self._groups(code) as (lines, count):
            with self._rows(code, emit, lines, count) as columns:
                guard = self._are_moderate if after else self._ordinary
                masks = [guard(emit, columns)]
                for i, root in enumerate(roots):
                    root, special = _apart(emit, root)
                    x = emit(root).settled().below(MAX_WEIGHT)
                    if special is None:
                        used |= x.guards & hoisted
                        x = x.but(guards=x.guards - hoisted)
                    error = x.mid.lift(plus(max(x.floor, 1 / MAX_WEIGHT), x.error(), UNIT))
                    masks.append(self._write(code, lines, i, special, x.mid, error) | x.known)
                doubt = code.joined((~reduce(and_, masks)).cast("sext", "i64"))
            _leave_unless(doubt.get() >= 0)
        code.leave((~x.but(guards=frozenset(used)).known).any())
        return code.close()

    @cached_property
    def can_inline(self) -> list[bool]:
        """Whether each weight needs only the functions that `inline_tier` has."""
        roots = self.program.through_logarithms(DOUBLED_BITS)
        return [all(x.op in OPERATIONS for x in walk([root])) for root in roots]

    def inline_tier(self, target: Target, precision: int) -> Code:
        """A quick kernel of two or three doubles, with less range than the second tier."""
        roots = shortened(with_shared_exponentials(self.program.through_logarithms(precision)))
        chosen = {i: root for i, root in enumerate(roots) if self.can_inline[i]}
        code = _code_for(list(chosen.values()), target)
        self._wanted_weights(code, Inline(code, code.width, precision), chosen)
        code.leave(code.constant(0, "i1"))
        return code.close()

    def second_tier(self, target: Target, after: int = 0) -> Code:
        """The double-double kernel. Given another's address, it runs only if that one fails."""
        code = UnstagedCode(target, *_SIGNATURE)
        if after:
            marks, count = code.parameters[3], len(self.program.roots)
            before = marks.load("i64", count)
            code.call(after, "i1", *code.parameters)
            with code.when(~marks.load("i64", count).ne(before).any()):
                code.leave(code.constant(0, "i1"))
            marks.store(before)
        size = Value(code, "i64", 1, "%size")
        workspace = call_api(code, "PyMem_RawMalloc", "ptr", size)
        arithmetic = Wide(code, workspace)
        self._wanted_weights(code, arithmetic, dict(enumerate(self.program.careful)))
        call_api(code, "PyMem_RawFree", "void", workspace)
        code.leave(code.constant(0, "i1"))
        code.define(size, 8 * arithmetic.words)
        return code.close()

    def _wanted_weights(
        self, code: RowCode, arithmetic: Inline | Wide, roots: dict[int, Node]
    ) -> None:
        emit = self._emitter(arithmetic, list(roots.values()))
        failures: dict[int, Variable] = {}

        def weigh(i: int) -> list[Value]:
            with emit.scope(emit.active):
                root, special = _apart(emit, roots[i])
                *parts, is_known = arithmetic.unscaled(emit(root), MAX_WEIGHT)
            parts += [parts[0].lift(0)] * (PARTS - len(parts))
            is_known |= self._write(code, lines, i, special, *parts)
            failures[i] = code.joined((~(is_known & is_moderate)).cast("sext", "i64"))
            return []

        marks = {i: code.parameters[3].offset(i) for i in roots}
        is_wanted = {i: mark.load().splat(code.width).eq(WANTED) for i, mark in marks.items()}
        with self._groups(code) as (lines, count):
            with self._rows(code, emit, lines, count) as columns:
                is_moderate = self._are_moderate(emit, columns)
                for x in _shared(list(roots.values())):
                    emit(x)
                for i in roots:
                    code.if_needed(is_wanted[i], partial(weigh, i))
            for i, mark in marks.items():
                with code.when((failures[i].get() < 0).any(), is_rare=True):
                    mark.store(code.constant(FAILED, "i64"))

    def _emitter(self, arithmetic: Any, roots: Sequence[Node]) -> Emitter:
        inputs = self.program.inputs
        emit = Emitter(arithmetic, roots, {x: int(i < self.columns) for i, x in enumerate(inputs)})
        for i, x in enumerate(inputs[self.columns :]):
            scalar = emit.code.parameters[1].offset(i).load("double")
            emit.give(x, scalar := scalar.splat(arithmetic.width))
            if isinstance(arithmetic, Ordinary):
                emit.values[x] = Ball(scalar, -LARGEST_INPUT, LARGEST_INPUT)
                _leave_unless(abs(scalar) <= LARGEST_INPUT)
        emit.hoist(roots, 1)
        return emit

    @contextmanager
    def _groups(self, code: Code) -> Iterator[tuple[list[Value], Value]]:
        """Repeat for each group of rows, given its place in the lines after the first, and size."""
        block, _, rows, _ = code.parameters
        size = self.columns + PARTS * len(self.program.roots)
        with code.count(0, rows, MAX_ROWS) as first:
            lines = [line(block.offset(first), 1 + j) for j in range(size)]
            yield lines, (rows - first).at_most(MAX_ROWS)

    @contextmanager
    def _rows(
        self, code: RowCode, emit: Emitter, lines: list[Value], count: Value
    ) -> Iterator[dict[Node, Value]]:
        """Repeat for each vector of a group, given its columns."""
        used = frozenset().union(*(root.free for root in self.program.roots))
        with code.rows(count), emit.scope(emit.active):
            inputs = self.program.inputs[: self.columns]
            columns = {x: code.read(place, "double") for x, place in zip(inputs, lines)}
            for x in filter(used.__contains__, columns):
                emit.give(x, columns[x])
            yield columns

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

    def _write(
        self, code: RowCode, lines: list[Value], weight: int, special: Value | None, *parts: Value
    ) -> Value:
        """Store a weight, and return the lanes in which it is infinite or nan."""
        is_special = code.constant(0, "i1", parts[0].width)
        if special is not None:
            parts = (special.where(is_special := special.ne(0), parts[0]), *parts[1:])
        for place, part in zip(lines[self.columns + PARTS * weight :], parts):
            code.write(place, part)
        return is_special


def _leave_unless(mask: Value) -> None:
    """Report doubt at once, unless every lane is set."""
    with mask.code.when((~mask).any(), is_rare=True):
        mask.code.leave(mask.code.constant(1, "i1"))


def _code_for(roots: Sequence[Node], target: Target) -> RowCode:
    return (StagedCode if can_stage(roots) else UnstagedCode)(target, *_SIGNATURE)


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
