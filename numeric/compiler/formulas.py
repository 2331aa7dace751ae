"""A list of formulas on any inputs: by machine code where possible, else by the reference."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.compiler.calling.containers import plain, unlabelled
from numeric.compiler.calling.indexed import IndexedData
from numeric.compiler.calling.python_api import with_vectorcall
from numeric.compiler.data.plan import Irregular
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import BUFFER
from numeric.compiler.machine import ComplexMachine, Machine
from numeric.compiler.reference import Reference, Stopwatch
from numeric.compiler.symbolic.complex_parts import on_real_inputs
from numeric.compiler.symbolic.expressions import subexpressions
from numeric.compiler.symbolic.lower import COMPLEX, Lowering, Unsupported, data_inputs
from numeric.errors import NumericError
from numeric.graph import Node, node, walk

_SEARCHED_AT_ONCE = 2**16
_CANCELS = (
    "some values cancel beyond 30 digits, lie outside the range of the compiled functions, or read"
    " past the end of the data. If they cancel, `absolute=` or `bounds=True` may do."
)
_UNUSUAL = "a float64 does not hold some arguments, or data or `bounds` meet complex numbers."


@dataclass(frozen=True)
class Accuracy:
    """The options of `lambdify` that say how right its results are."""

    digits: int | None = None
    absolute: float = 0.0
    bounds: bool = False
    is_complex: bool = False


@with_vectorcall
class Formulas:
    """Takes one value for each name, and gives a tuple, a list, or an array of this shape.

    With bounds, the results are followed by their error bounds. `bases` name indexed data.
    """

    def __init__(
        self,
        names: Sequence[str],
        entries: Sequence[sympy.Basic],
        packing: type | tuple[int, ...],
        accuracy: Accuracy,
        bases: Collection[str] = (),
    ) -> None:
        self._entries, self._packing, self._accuracy = entries, packing, accuracy
        self._data = data = IndexedData(names, entries, bases)
        self._inputs = [
            [node("input", value=x) for x in (data_inputs(name, rank) if rank else [name])]
            for name, rank in zip(data.names, data.ranks)
        ]
        inputs = [x for group in self._inputs for x in group]
        self._causes: dict[int, str] = {}
        graphs = self._graphs(frozenset(inputs))
        self._references: dict[int, Reference] = {}
        for i in self._causes:
            self._reference(i)  # so that a formula that means nothing is refused now
        self._rows, self._roots = list(graphs), list(graphs.values())
        has_i = any(x.op in COMPLEX for x in walk(self._roots))
        self._is_complex = accuracy.is_complex or any(
            map(_may_be_complex, entries if has_i else (entries[i] for i in self._causes))
        )
        self._is_compiled = bool(graphs) and not self._causes and not self._is_complex
        self.has_entry = self._is_compiled and not data
        if accuracy.bounds:
            self._rows += [i + len(entries) for i in graphs]
        roots = on_real_inputs(self._roots) if has_i else self._roots
        self._machine = Machine(self._inputs, roots, accuracy.absolute, accuracy.bounds, packing)
        self.engine = self._machine.engine
        self._has_sums = self._is_compiled and bool(self._machine.sums)
        self._complex_machines: dict[tuple[bool, ...], ComplexMachine] = {}
        self._last_complex: Any = None  # the machine of the last call, if at one complex point

    def _graphs(self, inputs: frozenset[Node]) -> dict[int, Node]:
        """The graph of each formula that can be compiled. The others get a cause."""
        lowering, graphs = Lowering(literals=self._data.literals), {}
        for i, entry in enumerate(self._entries):
            try:
                if self._accuracy.digits:
                    raise Unsupported("`digits` asks for it")
                if not (root := lowering.formula(entry)).free <= inputs:
                    raise Unsupported("a symbol is not among the arguments")
                graphs[i] = root
            except Unsupported as error:
                self._causes[i] = f"{error}."
        return graphs

    def lend_entry(self, owner: object, lengths: Sequence[int | None] = ()) -> None:
        """Let the C entry take the calls of an object that keeps these formulas.

        Its arguments are one value each, where their length is None, or else lists of values.
        """
        if self._has_sums:
            return
        is_flat = all(n is None for n in lengths)
        if is_flat and (machine := self._last_complex):
            machine.lend_entry(owner, self._packing)
        elif self.has_entry and is_flat:
            self.engine.take_calls_of(owner)
        elif self._is_compiled and (layout := self._data.layout(lengths)):
            self.engine.take_calls_of(owner, layout)

    def __call__(self, *values: Any, out: Any = None) -> Any:
        if self._has_sums and (found := self._machine.at(self._data.arguments(values, False))):
            packing = self._packing
            return (
                plain(np.array(found).reshape(packing))
                if isinstance(packing, tuple)
                else packing(found)
            )
        arrays, label = unlabelled(self._data.arguments(values) if self._data else values)
        shape = _broadcast(arrays)
        is_complex = self._is_complex or any(map(_is_complex, self._data.contents(arrays)))
        is_plain = self.has_entry and out is None and label is plain and not is_complex
        if is_plain and 1 < math.prod(shape) <= BUFFER:
            # For so few elements it is quickest to convert them, and go in by the C entry.
            converted = [_for_entry(x, shape) for x in arrays]
            if any(
                x is not given and isinstance(x, np.ndarray) for x, given in zip(converted, values)
            ):
                return self(*converted)
        kind = object if self._accuracy.digits else complex if is_complex else float
        count = len(self._entries) * (2 if self._accuracy.bounds else 1)
        in_place = kind is float and label is plain and self._can_fill(out, arrays, shape)
        size = count, math.prod(shape)
        results = out.reshape(size) if in_place else np.empty(size, kind)
        if results.size:
            self._fill(results, arrays, shape)
        is_point = kind is complex and not (shape or self._causes or self._data)
        self._last_complex = self._machine_for(arrays, results.dtype) if is_point else None
        self.lend_entry(self)
        if in_place:
            return out
        if isinstance(self._packing, tuple):
            return label(results.reshape(self._packing + shape))
        if label is plain and not shape:
            return self._packing(results[:, 0].tolist())
        return self._packing(label(row.reshape(shape)) for row in results)

    def _can_fill(self, out: Any, arrays: list[np.ndarray], shape: tuple[int, ...]) -> bool:
        return (
            type(out) is np.ndarray
            and isinstance(self._packing, tuple)
            and (out.dtype, out.shape) == (float, self._packing + shape)
            and out.flags.carray
            and not any(np.may_share_memory(out, x) for x in self._data.contents(arrays))
        )

    def _fill(self, results: np.ndarray, arrays: list[np.ndarray], shape: tuple[int, ...]) -> None:
        rows: list[int] = []
        if machine := self._machine_for(arrays, results.dtype):
            with suppress(Irregular):
                is_unsettled = machine.fill([results[i] for i in self._rows], arrays, shape)
                rows = self._rows
                if len(rows) == len(results) and not is_unsettled:
                    return
        columns = [np.broadcast_to(x, shape).flat for x in arrays]
        stopwatch, compiled, count = Stopwatch(), set(rows), len(self._entries)
        for i, row in enumerate(results[:count]):
            cause = _CANCELS if i in compiled else self._causes.get(i, _UNUSUAL)
            for start in range(0, row.size, _SEARCHED_AT_ONCE):
                part = row[start : start + _SEARCHED_AT_ONCE]
                wanted = _is_unsettled(part) if i in compiled else np.ones(part.size)
                if (places := start + np.flatnonzero(wanted)).size:
                    points = list(zip(*(column[places].tolist() for column in columns)))
                    row[places] = self._exactly(i, points or [()], row.dtype, stopwatch, cause)
                    if self._accuracy.bounds:
                        size = np.nan_to_num(abs(row[places]), posinf=0)
                        results[count + i, places] = size * 1e-12 + 2.0**-1022

    def _machine_for(self, arrays: list[np.ndarray], kind: np.dtype) -> Machine | None:
        """The machine code for these arguments, if it can read them."""
        is_complex = tuple(x.dtype.kind == "c" and x.itemsize <= 16 for x in arrays)
        parts = [x.real if is_pair else x for x, is_pair in zip(arrays, is_complex)]
        if not self._rows or not all(map(_fits, self._data.contents(parts))):
            return None
        if kind == np.float64:
            return self._machine
        if self._accuracy.bounds:
            return None
        if is_complex not in self._complex_machines:
            self._complex_machines[is_complex] = ComplexMachine(
                self._inputs, self._roots, self._accuracy.absolute, is_complex
            )
        return self._complex_machines[is_complex]

    def _reference(self, i: int) -> Reference:
        if i not in self._references:
            entry = self._data.without_literals(self._entries[i])
            self._references[i] = Reference(entry, self._data.names, self._accuracy.digits)
        return self._references[i]

    def _exactly(
        self, i: int, points: list[Any], kind: np.dtype, stopwatch: Stopwatch, cause: str
    ) -> list[Any]:
        """An entry by the reference evaluator, which sees a point that repeats only once."""
        stopwatch.start()
        reference, known = self._reference(i), {}
        keys = range(len(points)) if any(self._data.ranks) else [*map(_with_signs, points)]
        for key, point in zip(keys, points):
            if key not in known:
                known[key] = reference.at(point, kind)
                stopwatch.check(cause)
        return [known[key] for key in keys]


def _with_signs(point: tuple[Any, ...]) -> tuple[Any, ...]:
    """A key that tells 0.0 from -0.0, which are equal but have different reciprocals."""
    return point, *(math.copysign(1, x) for x in point if isinstance(x, float))


def _may_be_complex(entry: sympy.Basic) -> bool:
    """Whether a formula has I, other than within an absolute value, a part or an argument."""
    real = sympy.Abs | sympy.re | sympy.im | sympy.arg
    nodes = subexpressions([entry], opaque=real) if isinstance(entry, sympy.Expr) else ()
    return any(x is sympy.I or isinstance(x, sympy.hankel1 | sympy.hankel2) for x in nodes)


def _is_unsettled(values: np.ndarray) -> np.ndarray:
    """Where a number, or either of its parts, has the mark."""
    return (values.view(np.int64) == UNSETTLED).reshape(len(values), -1).any(axis=1)


def _broadcast(arrays: list[np.ndarray]) -> tuple[int, ...]:
    shapes = {x.shape for x in arrays} - {()}
    try:
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        listed = ", ".join(str(x.shape) for x in arrays)
        raise NumericError(f"Arguments of the shapes {listed} do not broadcast.") from None


def _fits(x: Any) -> bool:
    """Whether machine code can read an argument."""
    return isinstance(x, np.ndarray) and x.dtype.kind in "biuf" and x.itemsize <= 8


def _for_entry(x: np.ndarray, shape: tuple[int, ...]) -> Any:
    """A number, or a contiguous array of this shape with 8-byte items if that loses nothing."""
    if x.ndim == 0:
        return x[()]
    if not _fits(x):
        return x
    spread = x if x.shape == shape else np.broadcast_to(x, shape)
    return np.asarray(spread, float if x.dtype.kind == "f" else np.int64, order="C")


def _is_complex(x: Any) -> bool:
    if isinstance(x, np.ndarray) and x.dtype != object:
        return x.dtype.kind == "c"
    return any(
        v.has(sympy.I)
        if isinstance(v, sympy.Basic)
        else isinstance(v, mpmath.mpc) or np.iscomplexobj(v)
        for v in (x.values() if isinstance(x, dict) else x.flat)
    )
