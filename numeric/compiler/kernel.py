"""A formula's two kernels: loops over columns that store each result and flag the doubtful ones.

Both are `i1 kernel(ptr columns, ptr kinds, i64 start, i64 stop, ptr flags)`. `columns` holds the
addresses of the inputs and then of the outputs. A kernel writes a byte of flags for each vector,
and returns whether it set any. The last vector ends at `stop`, so it may overlap the one before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_, or_

from numeric.compiler import enclosures
from numeric.compiler.arithmetic import LARGEST_COUNT
from numeric.compiler.ball import Ball
from numeric.compiler.doubled import Doubled, to_double
from numeric.compiler.driver import DOUBLES, INTEGERS, SCALAR, UNSETTLED
from numeric.compiler.emitter import Emitter
from numeric.compiler.float64 import Float64
from numeric.compiler.graph import LOOPS, Node, rewrite, walk
from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Target
from numeric.compiler.prepare import prepare
from numeric.compiler.python_api import call_api
from numeric.compiler.series import by_term_ratios
from numeric.compiler.special import elementary, everywhere
from numeric.compiler.stable import stabilise, with_positive_bases
from numeric.compiler.wide import Wide

_SIGNATURE = ("i1", "ptr", "ptr", "i64", "i64", "ptr")


@dataclass(frozen=True)
class Program:
    """Formulas of some inputs, to be found within the tolerance or an absolute error."""

    inputs: Sequence[Node]
    roots: Sequence[Node]
    absolute: float = 0.0

    @cached_property
    def _stable(self) -> list[Node]:
        return rewrite(stabilise(self.roots), by_term_ratios)

    @cached_property
    def _prepared(self) -> list[Node]:
        return prepare(with_positive_bases(elementary(self._stable, Float64.precision)))

    @cached_property
    def has_loops(self) -> bool:
        """Whether there is a sum or product."""
        return any(x.op in LOOPS for x in walk(self.roots))

    def first_tier(self, kinds: bytes, target: Target) -> Code:
        """The float64 kernel for columns of these kinds. If all are scalars, it has one lane."""
        code = Code(target, *_SIGNATURE)
        width = LANES if any(kinds) else 1
        arithmetic, columns = Float64(code, width), self._columns(code)
        levels = {x: int(kind != SCALAR) for x, kind in zip(self.inputs, kinds)}
        emit = Emitter(arithmetic, self._prepared, levels)
        for x, kind, column in zip(self.inputs, kinds, columns):
            if kind == SCALAR:
                emit.values[x] = arithmetic.exact(column.load("double").splat(width))

        def body(at: Value) -> Value:
            for x, kind, column in zip(self.inputs, kinds, columns):
                if kind == DOUBLES:
                    emit.values[x] = arithmetic.exact(column.offset(at).load("double", width))
                elif kind == INTEGERS:
                    emit.values[x] = _count(arithmetic, column.offset(at).load("i64", width))
            results = [emit.result(root, self.absolute) for root in self._prepared]
            return self._store(results, columns, at)

        if width == 1:
            is_doubtful = body(code.constant(0, "i64"))
            code.parameters[4].store(is_doubtful.cast("zext", "i8"))
            code.leave(is_doubtful)
        else:
            emit.hoist(self._prepared, 1)
            code.leave(_over_vectors(code, body))
        return code.close()

    def second_tier(self, target: Target) -> Code:
        """The double-double kernel, for one vector whose scalars have been spread over it."""
        roots = everywhere(elementary(self._stable, Doubled.precision))
        code = Code(target, *_SIGNATURE)
        size = Value(code, "i64", 1, "%size")
        workspace = call_api(code, "PyMem_RawMalloc", "ptr", size)
        arithmetic, columns = Wide(code, workspace), self._columns(code)
        emit = Emitter(arithmetic, roots, dict.fromkeys(self.inputs, 1))
        is_nan = {}
        for i, (x, column) in enumerate(zip(self.inputs, columns)):
            word = column.load("i64", LANES)
            is_integer = code.parameters[1].offset(i, "i8").load("i8").eq(INTEGERS)
            low = word & 2**32 - 1
            head = (word - low).cast("sitofp", "double").where(is_integer, word.as_double())
            emit.values[x] = arithmetic.apply(
                enclosures.exact, head, to_double(low).where(is_integer, 0)
            )
            is_nan[x] = head.ne(head)
        results = []
        for root in roots:
            value, is_good = emit.result(root, self.absolute)
            has_nan = reduce(
                or_, (is_nan[x] for x in self.inputs if x in root.free), is_good.lift(0)
            )
            failure = value.lift(float("nan")).bits().where(has_nan, UNSETTLED).as_double()
            results.append((value.where(is_good, failure), is_good | has_nan))
        flags = self._store(results, columns, code.constant(0, "i64")).packed()
        call_api(code, "PyMem_RawFree", "void", workspace)
        code.parameters[4].store(flags)
        code.leave(flags.ne(0))
        code.define(size, 8 * arithmetic.words)
        return code.close()

    def _columns(self, code: Code) -> list[Value]:
        return [
            code.parameters[0].offset(i).load("ptr")
            for i in range(len(self.inputs) + len(self.roots))
        ]

    def _store(self, results: list[tuple[Value, Value]], columns: list[Value], at: Value) -> Value:
        """Store the results, and return the lanes in which any is in doubt."""
        for (value, _), column in zip(results, columns[len(self.inputs) :]):
            column.offset(at).store(value)
        return ~reduce(and_, (is_good for _, is_good in results))


def _count(arithmetic: Float64, n: Value) -> Ball:
    most = int(LARGEST_COUNT)
    return arithmetic.count(to_double(n)).provided((n + most).at_most_unsigned(2 * most))


def _over_vectors(code: Code, body: Callable[[Value], Value]) -> Value:
    _, _, start, stop, flags = code.parameters
    seen, place = Variable(code.constant(0, "i8")), Variable(flags)
    with code.count(start, stop, LANES) as i:
        doubtful = body(i.at_most(stop - LANES)).packed()
        place.get().store(doubtful)
        place.set(place.get().offset(1, "i8"))
        seen.set(seen.get() | doubtful)
    return seen.get().ne(0)
