"""The kernels that compute the weights of a block of rows, with a bound on the error of each.

All are `i1 kernel(ptr block, ptr scalars, i64 rows, ptr marks)`. A block is a sequence of lines of
ROWS doubles: ones, the columns, then the head, error, tail and low part of each weight.
`marks` has a word for each weight.

The float64 kernel returns whether any row is in doubt. The double-double kernels
pass over the weights marked UNWANTED, and mark those that they cannot find.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_
from typing import Any

from numeric.compiler.calling.python_api import call_api
from numeric.compiler.double_double.inline import OPERATIONS, Inline
from numeric.compiler.double_double.wide import Wide
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import UNIT
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Target
from numeric.compiler.kernel import Program, started
from numeric.compiler.symbolic.prepare import with_shared_exponentials
from numeric.graph import Node, is_nonfinite, walk

ROWS = 256
PARTS = 4
# Products are added to this many vectors in turn, so rows are taken in multiples of STEP.
CHAINS = 4
STEP = CHAINS * LANES
# The roundings that a weight meets in float64 on its way into the total of a block.
ROUNDINGS = 1 + ROWS // STEP + 2
WANTED, UNWANTED, FAILED = range(3)
# With factors and weights in these ranges no product overflows, and the error bound of a product
# that is not 0 exceeds whatever it loses to underflow.
MAX_FACTOR, MAX_WEIGHT = 2.0**200, 2.0**500
MAX_NODES_INTERLEAVED = 100
_SIGNATURE = ("i1", "ptr", "ptr", "i64", "ptr")


@dataclass(frozen=True)
class Weights:
    """The program's inputs are the columns and then the scalars, and its roots are the weights."""

    program: Program
    columns: int
    factors: Sequence[int]  # the columns that multiply a weight

    def line(self, weight: int) -> int:
        """Where in a block a weight's head is."""
        return 1 + self.columns + PARTS * weight

    def first_tier(self, target: Target, after: int = 0) -> Code:
        """The float64 kernel. Its errors include the rounding of the sum.

        Given the address of another kernel, it runs only if that one is in doubt.
        """
        code, roots = started(Code(target, *_SIGNATURE), after), self.program.attempts[0]
        arithmetic = Float64(code, width := _width(roots))
        emit, doubt = self._emitter(arithmetic, roots), Variable(code.constant(0, "i1", width))
        with self._vectors(emit) as place:
            masks = [_is_moderate(_read(emit, place, 1 + j)) for j in self.factors]
            for i, root in enumerate(roots):
                root, special = _apart(emit, root)
                x = emit(root).settled().below(MAX_WEIGHT)
                error = x.mid.lift(x.error(ROUNDINGS)).fma(UNIT, max(x.floor, 1 / MAX_WEIGHT))
                masks.append(self._write(emit, place, i, special, x.mid, error) | x.known)
            doubt.set(doubt.get() | (emit.active & ~reduce(and_, masks)))
        code.leave(doubt.get().any())
        return code.close()

    @cached_property
    def can_inline(self) -> bool:
        """Whether the weights need only the functions that `inline_tier` has."""
        return all(x.op in OPERATIONS for x in walk(self.program.through_logarithms))

    def inline_tier(self, target: Target, is_tripled: bool) -> Code:
        """A quicker double-double kernel with less range, or a triple-double one."""
        code, roots = Code(target, *_SIGNATURE), self.program.through_logarithms
        roots = with_shared_exponentials(roots)
        width = LANES if is_tripled else min(_width(roots), 2 * LANES)
        self._wanted_weights(Inline(code, width, is_tripled), roots)
        code.leave(code.constant(0, "i1"))
        return code.close()

    def second_tier(self, target: Target) -> Code:
        """The double-double kernel."""
        code = Code(target, *_SIGNATURE)
        size = Value(code, "i64", 1, "%size")
        workspace = call_api(code, "PyMem_RawMalloc", "ptr", size)
        self._wanted_weights(arithmetic := Wide(code, workspace), self.program.careful)
        call_api(code, "PyMem_RawFree", "void", workspace)
        code.leave(code.constant(0, "i1"))
        code.define(size, 8 * arithmetic.words)
        return code.close()

    def _wanted_weights(self, arithmetic: Inline | Wide, roots: Sequence[Node]) -> None:
        code, emit = arithmetic.code, self._emitter(arithmetic, roots)
        with self._vectors(emit) as place:
            factors = (_is_moderate(_read(emit, place, 1 + j)) for j in self.factors)
            is_moderate = reduce(and_, factors, emit.active)
            for x in _shared(roots):
                emit(x)
            for i, root in enumerate(roots):
                mark = code.parameters[3].offset(i)
                with code.when(mark.load().eq(WANTED)), emit.scope(emit.active):
                    root, special = _apart(emit, root)
                    *parts, is_known = arithmetic.unscaled(emit(root), MAX_WEIGHT)
                    is_known |= self._write(emit, place, i, special, *parts)
                    is_lost = (emit.active & ~(is_known & is_moderate)).any()
                    mark.store(code.constant(FAILED, "i64").where(is_lost, WANTED))

    def _emitter(self, arithmetic: Any, roots: Sequence[Node]) -> Emitter:
        inputs = self.program.inputs
        emit = Emitter(arithmetic, roots, {x: int(i < self.columns) for i, x in enumerate(inputs)})
        for i, x in enumerate(inputs[self.columns :]):
            scalar = emit.code.parameters[1].offset(i).load("double")
            emit.give(x, scalar.splat(arithmetic.width))
        emit.hoist(roots, 1)
        return emit

    @contextmanager
    def _vectors(self, emit: Emitter) -> Iterator[Value]:
        """Repeat for each vector of rows, given its place in the first line."""
        block, _, rows, _ = emit.code.parameters
        used = frozenset().union(*(root.free for root in self.program.roots))
        with emit.code.count(0, rows + (STEP - 1) & -STEP, width := emit.active.width) as at:
            place = block.offset(at)
            with emit.scope(emit.code.lanes(width) < (rows - at).splat(width)):
                for j, x in enumerate(self.program.inputs[: self.columns]):
                    if x in used:
                        emit.give(x, _read(emit, place, 1 + j))
                yield place

    def _write(
        self, emit: Emitter, place: Value, weight: int, special: Value | None, *parts: Value
    ) -> Value:
        """Store a weight, and return the lanes in which it is infinite or nan."""
        is_special = emit.active.lift(0) if special is None else special.ne(0)
        if special is not None:
            parts = (special.where(is_special, parts[0]), *parts[1:])
        for line, part in enumerate(parts, self.line(weight)):
            place.offset(line * ROWS).store(part.where(emit.active, 0))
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


def _width(roots: Sequence[Node]) -> int:
    """Several registers at a time, so that one's steps fill the waits between another's."""
    is_light = len(nodes := walk(roots)) <= MAX_NODES_INTERLEAVED
    has_gathers = any(x.op == "element" for x in nodes)
    return STEP if is_light and not has_gathers else LANES


def _read(emit: Emitter, place: Value, line: int) -> Value:
    return place.offset(line * ROWS).load("double", emit.active.width)


def _is_moderate(x: Value) -> Value:
    """Whether a factor is 0, nan, or within range."""
    return ~((abs(x) > MAX_FACTOR) | ((abs(x) < 1 / MAX_FACTOR) & x.ne(0)))


def _shared(roots: Sequence[Node]) -> list[Node]:
    """The nodes outside inner loops that several roots need."""
    uses = Counter(x for root in roots for x in walk([root]))
    return [
        x for x, n in uses.items() if n > 1 and x.args and not any(y.op == "index" for y in x.free)
    ]
