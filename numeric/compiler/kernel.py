"""A formula's two kernels: loops over columns that store each result and flag the doubtful ones.

Both are `i1 kernel(ptr columns, ptr kinds, i64 start, i64 stop, ptr flags)`. `columns` holds the
addresses of the inputs and then of the outputs. A kernel writes a byte of flags for each vector,
and returns whether it set any. The last vector ends at `stop`, so it may overlap the one before.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import and_, or_

from numeric.compiler.arithmetic import LARGEST_COUNT
from numeric.compiler.calling.python_api import call_api
from numeric.compiler.double_double import enclosures
from numeric.compiler.double_double.doubled import Doubled, to_double
from numeric.compiler.double_double.wide import Wide
from numeric.compiler.driver import DOUBLES, INTEGERS, SCALAR, UNSETTLED
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64.ball import Ball
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Target
from numeric.compiler.stages import can_stage, register_width
from numeric.compiler.symbolic.edges import with_edges
from numeric.compiler.symbolic.higher import without_higher_functions
from numeric.compiler.symbolic.prepare import prepare, through_gammas
from numeric.compiler.symbolic.series import by_term_ratios
from numeric.compiler.symbolic.special import elementary, everywhere
from numeric.graph import Node, always_read, node, rewrite, walk
from numeric.rewriting.stable import real_or_unknown, stabilise, with_positive_bases

MAX_NODES_DOUBLED = 120
MAX_NODES_RETRIED = 300
MAX_UNROLLED_OUTPUTS = 32
MAX_NODES_WITH_EDGES = 4000
SIGNATURE = ("i1", "ptr", "ptr", "i64", "i64", "ptr")


@dataclass(frozen=True)
class Program:
    """Formulas of some inputs, to be found within the tolerance or an absolute error."""

    inputs: Sequence[Node]
    roots: Sequence[Node]
    absolute: float = 0.0
    is_strict: bool = False  # whether a step that is not real may be taken to make the result nan
    has_edges: bool = False

    @cached_property
    def _stable(self) -> list[Node]:
        return rewrite(stabilise(self.roots), by_term_ratios)

    @cached_property
    def attempts(self) -> list[list[Node]]:
        """The first tier's forms of the formulas. Each is for the lanes that the last one fails."""
        roots = with_positive_bases(_in_primitives(self._stable, Float64.precision))
        if self.has_edges:  # a cancelled factor would be required to be known in every case
            return [prepare(roots, may_cancel=False)]
        again = through_gammas(roots) if len(walk(roots)) <= MAX_NODES_RETRIED else None
        return [prepare(roots), again] if again else [prepare(roots)]

    def through_logarithms(self, precision: int) -> list[Node]:
        """A precise form that takes each power through the logarithm of its base."""

        def rule(x: Node) -> Node | None:
            return node("exp", x.args[1] * node("log", x.args[0])) if x.op == "pow" else None

        return rewrite(_in_primitives(self._stable, precision), rule)

    @cached_property
    def careful(self) -> list[Node]:
        """The second tier's form of the formulas."""
        roots = rewrite(stabilise(rewrite(self.roots, real_or_unknown)), by_term_ratios)
        return everywhere(_in_primitives(roots, Doubled.precision))

    @cached_property
    def with_edges(self) -> "Program | None":
        """The same formulas with their edge values as cases, unless they are too long for that."""
        if len(walk(self.roots)) > MAX_NODES_WITH_EDGES:
            return None
        return self.with_edges_within(())

    def with_edges_within(self, ranges: Sequence[tuple[float, float]]) -> "Program":
        """The same, where each input is known to lie in a range."""
        roots = with_edges(self.roots, self.is_strict, zip(self.inputs, ranges))
        return replace(self, roots=roots, has_edges=True)

    def first_tier(self, kinds: bytes, target: Target, after: int = 0) -> Code:
        """The float64 kernel for columns of these kinds. If all are scalars, it has one lane.

        Given the address of another kernel, it runs that one and redoes only what that flags.
        """
        code = started(Code(target, *SIGNATURE), after)
        roots = [root for attempt in self.attempts for root in attempt]
        width = _width_for(roots, target) if any(kinds) else 1
        arithmetic, columns = Float64(code, width), self.columns(code, has_outputs=False)
        levels = {x: int(kind != SCALAR) for x, kind in zip(self.inputs, kinds)}
        emit = Emitter(arithmetic, roots, levels)
        for x, kind, column in zip(self.inputs, kinds, columns):
            if kind == SCALAR:
                emit.give(x, column.load("double").splat(width))

        def body(at: Value, wanted: Value | None = None) -> Value:
            for x, kind, column in zip(self.inputs, kinds, columns):
                if kind == DOUBLES:
                    emit.give(x, column.offset(at).load("double", width))
                elif kind == INTEGERS:
                    n = column.offset(at).load("i64", width)
                    emit.doubles[x], emit.values[x] = (
                        n.cast("sitofp", "double"),
                        _count(arithmetic, n),
                    )
            *values, is_good = self._first_good(emit, self.attempts)
            for value, column in self._outputs(values):
                place = column.offset(at)
                place.store(value.where(wanted, place.load("double", width)) if wanted else value)
            return ~is_good if wanted is None else wanted & ~is_good

        if width == 1:
            is_doubtful = body(code.constant(0, "i64"))
            code.parameters[4].store(is_doubtful.cast("zext", "i8"))
            code.leave(is_doubtful)
        else:
            emit.hoist(roots, 1)
            code.leave(_over_vectors(code, body, width, bool(after)))
        return code.close()

    def _first_good(self, emit: Emitter, attempts: list[list[Node]]) -> list[Value]:
        """The values of the formulas, followed by the lanes in which all are good."""
        found = {root: emit.result(root, self.absolute) for root in dict.fromkeys(attempts[0])}
        is_good = reduce(and_, (mask for _, mask in found.values()))
        results = [*(found[root][0] for root in attempts[0]), is_good]
        if len(attempts) == 1:
            return results
        with emit.scope(~is_good):
            others = emit.code.if_needed(~is_good, lambda: self._first_good(emit, attempts[1:]))
        return [x.where(is_good, y) for x, y in zip(results, others)]

    def second_tier(self, target: Target, after: int = 0) -> Code:
        """The double-double kernel, for one vector whose scalars have been spread over it.

        Given the address of another, it runs that one and redoes only what that leaves.
        """
        roots, code = self.careful, started(Code(target, *SIGNATURE), after)
        size = Value(code, "i64", 1, "%size")
        workspace = call_api(code, "PyMem_RawMalloc", "ptr", size)
        arithmetic, columns = Wide(code, workspace), self.columns(code, has_outputs=False)
        emit = Emitter(arithmetic, roots, dict.fromkeys(self.inputs, 1))
        is_nan = {}
        for i, (x, column) in enumerate(zip(self.inputs, columns)):
            word = column.load("i64", LANES)
            is_integer = code.parameters[1].offset(i, "i8").load("i8").eq(INTEGERS)
            low = word & 2**32 - 1
            head = (word - low).cast("sitofp", "double").where(is_integer, word.as_double())
            emit.values[x] = arithmetic.apply(
                enclosures.given, head, to_double(low).where(is_integer, 0)
            )
            is_nan[x] = head.ne(head)
            emit.doubles[x] = word.cast("sitofp", "double").where(is_integer, head)
        results, none = {}, code.constant(0, "i1", LANES)
        keys = list(zip(roots, always_read(self.roots)))
        for root, needed in dict.fromkeys(keys):
            value, is_good = emit.result(root, self.absolute)
            has_nan = reduce(or_, (is_nan[x] for x in is_nan if x in needed and not after), none)
            failure = value.lift(float("nan")).bits().where(has_nan, UNSETTLED).as_double()
            results[root, needed] = value.where(is_good, failure)
        unsettled = Variable(none.packed())
        for value, column in self._outputs([results[key] for key in keys]):
            if after:
                old = column.load("double", LANES)
                value = value.where(old.bits().eq(UNSETTLED), old)
            column.store(value)
            unsettled.set(unsettled.get() | value.bits().eq(UNSETTLED).packed())
        flags = unsettled.get()
        call_api(code, "PyMem_RawFree", "void", workspace)
        code.parameters[4].store(flags)
        code.leave(flags.ne(0))
        code.define(size, 8 * arithmetic.words)
        return code.close()

    def columns(self, code: Code, has_outputs: bool = True) -> list[Value]:
        """The addresses of a kernel's inputs and then of its outputs."""
        count = len(self.inputs) + (len(self.roots) if has_outputs else 0)
        return [code.parameters[0].offset(i).load("ptr") for i in range(count)]

    def _outputs(self, values: list[Value]) -> Iterator[tuple[Value, Value]]:
        """Each value and the address of its column. Many, as in a Jacobian, come in a loop."""
        code, width = values[0].code, values[0].width
        columns = code.parameters[0].offset(len(self.inputs))
        if len(values) <= MAX_UNROLLED_OUTPUTS:
            yield from ((x, columns.offset(i).load("ptr")) for i, x in enumerate(values))
            return
        distinct = {x.name: x for x in values}
        places = {name: i * width for i, name in enumerate(distinct)}
        room = code.local(f"[{len(distinct) * width} x double]")
        for name, x in distinct.items():
            room.offset(places[name]).store(x)
        table = code.table([places[x.name] for x in values])
        with code.count(0, len(values)) as i:
            value = room.offset(table.offset(i).load()).load("double", width)
            yield value, columns.offset(i).load("ptr")


def _in_primitives(roots: Sequence[Node], precision: int) -> list[Node]:
    return elementary(without_higher_functions(roots, precision), precision)


def started(code: Code, after: int) -> Code:
    """A kernel that goes on only if the one at an address, if any, leaves something in doubt."""
    if after:
        with code.when(~code.call(after, "i1", *code.parameters)):
            code.leave(code.constant(0, "i1"))
    return code


def _count(arithmetic: Float64, n: Value) -> Ball:
    most = int(LARGEST_COUNT)
    return arithmetic.count(to_double(n)).provided((n + most).at_most_unsigned(2 * most))


def _width_for(roots: Sequence[Node], target: Target) -> int:
    """Two registers overlap their waits, but double the code. A long formula has enough to do."""
    is_long = len(walk(roots)) > MAX_NODES_DOUBLED and can_stage(roots)
    return register_width(target) if is_long else LANES


def _over_vectors(code: Code, body: Callable[..., Value], width: int, is_retry: bool) -> Value:
    _, _, start, stop, flags = code.parameters
    seen, place = Variable(code.constant(0, "i8")), Variable(flags)

    def doubtful(at: Value, wanted: Value | None) -> Value:
        if width == LANES:
            return body(at, wanted and wanted.unpacked()).packed()
        byte = Variable(code.constant(0, "i8"))
        with code.count(0, LANES, width) as lane:
            shift = lane.cast("trunc", "i8")
            mask = wanted and (wanted >> shift).cast("trunc", f"i{width}").unpacked()
            byte.set(byte.get() | body(at + lane, mask).packed().cast("zext", "i8") << shift)
        return byte.get()

    with code.count(start, stop, LANES) as i:
        flagged = place.get().load("i8") if is_retry else None
        with code.when(flagged.ne(0)) if flagged else nullcontext():
            place.get().store(byte := doubtful(i.at_most(stop - LANES), flagged))
            seen.set(seen.get() | byte)
        place.set(place.get().offset(1, "i8"))
    return seen.get().ne(0)
