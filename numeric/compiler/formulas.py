"""A list of formulas on any inputs: by machine code where possible, else by the reference."""

import math
from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.compiler.calling.containers import exact_array, plain, unlabelled
from numeric.compiler.calling.entry import MATRIX, SINGLE, TUPLE
from numeric.compiler.calling.python_api import with_vectorcall
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import BUFFER, Engine
from numeric.compiler.kernel import Program
from numeric.compiler.symbolic.graph import Node, node
from numeric.compiler.symbolic.lower import Unsupported, data_inputs, lower
from numeric.errors import NumericError
from numeric.exact import Evaluator

_SEARCHED_AT_ONCE = 2**16


@with_vectorcall
class Formulas:
    """Takes one value for each name. The results have this shape; if it is None, a tuple."""

    def __init__(
        self,
        names: Sequence[str],
        entries: Sequence[sympy.Basic],
        shape: tuple[int, ...] | None,
        digits: int | None,
        absolute: float,
    ) -> None:
        self._names, self._entries, self._digits = names, entries, digits
        self._shape = None if shape and len(shape) == 1 else shape
        indexed = {x.base.name for entry in entries for x in entry.atoms(sympy.Indexed)}
        self._is_data = [name in indexed for name in names]
        inputs = [
            node("input", value=part)
            for name in names
            for part in (data_inputs(name) if name in indexed else [name])
        ]
        graphs = [None if digits else _graph(entry, inputs) for entry in entries]
        self._references = {i: Evaluator(entries[i], names) for i, x in enumerate(graphs) if not x}
        self._compiled = [i for i, graph in enumerate(graphs) if graph]
        self._is_complex = any(entries[i].has(sympy.I) for i in self._references)
        self._has_entry = bool(self._compiled) and not self._references and not indexed
        if self._compiled:
            packing = TUPLE if self._shape is None else MATRIX if self._shape else SINGLE
            program = Program(inputs, list(filter(None, graphs)), absolute)
            self.engine = Engine(program, packing, self._shape or ())

    def lend_entry(self, owner: object) -> None:
        """Let the C entry take the calls of an object that keeps these formulas."""
        if self._has_entry:
            self.engine.take_calls_of(owner)

    def __call__(self, *values: Any) -> Any:
        if any(self._is_data):
            values = tuple(_boxed(x) if is_data else x for x, is_data in zip(values, self._is_data))
        arrays, label = unlabelled(values)
        shape = _broadcast(arrays)
        if self._has_entry and label is plain and 1 < math.prod(shape) <= BUFFER:
            # For so few elements it is quickest to convert them, and go in by the C entry.
            converted = [_for_entry(x, shape) for x in arrays]
            if any(
                x is not given and isinstance(x, np.ndarray) for x, given in zip(converted, values)
            ):
                return self(*converted)
        is_complex = self._is_complex or any(map(_is_complex, arrays))
        kind = object if self._digits else complex if is_complex else float
        results = np.empty((len(self._entries), math.prod(shape)), kind)
        if results.size:
            self._fill(results, arrays, shape)
        self.lend_entry(self)
        if self._shape is None:
            return tuple(label(row.reshape(shape)) for row in results)
        return label(results.reshape(self._shape + shape))

    def _fill(self, results: np.ndarray, arrays: list[np.ndarray], shape: tuple[int, ...]) -> None:
        inputs = self._machine_inputs(arrays) if results.dtype == float else None
        compiled = [] if inputs is None else self._compiled
        is_unsettled = compiled and self.engine.run(inputs or [], [results[i] for i in compiled])
        if len(compiled) == len(results) and not is_unsettled:
            return
        columns = [np.broadcast_to(x, shape).flat for x in arrays]
        for i, row in enumerate(results):
            for start in range(0, row.size, _SEARCHED_AT_ONCE):
                part = row[start : start + _SEARCHED_AT_ONCE]
                wanted = part.view(np.int64) == UNSETTLED if i in compiled else np.ones(part.size)
                if (places := np.flatnonzero(wanted)).size:
                    points = list(zip(*(column[start + places].tolist() for column in columns)))
                    part[places] = self._exactly(i, points or [()], row.dtype)

    def _machine_inputs(self, arrays: list[np.ndarray]) -> list[np.ndarray] | None:
        """The kernel's columns, if the values fit them. Data go as an address and a length."""
        inputs = []
        for x, is_data in zip(arrays, self._is_data):
            values = x.item() if is_data else x
            if (
                not isinstance(values, np.ndarray)
                or values.dtype.kind not in "biuf"
                or values.itemsize > 8
            ):
                return None
            if not is_data:
                inputs.append(x)
            elif values.ndim == 1 and values.size and values.dtype == float:
                inputs += [np.array(float(values.ctypes.data)), np.array(float(values.size))]
            else:
                return None
        return inputs

    def _exactly(self, i: int, points: list[tuple[Any, ...]], kind: np.dtype) -> list[Any]:
        """An entry by the reference evaluator, which sees a point that repeats only once."""
        if i not in self._references:
            self._references[i] = Evaluator(self._entries[i], self._names)
        reference = self._references[i]

        def value(point: tuple[Any, ...]) -> Any:
            if kind == np.float64:
                return reference.double(*point)
            exact = reference.value(*point, digits=self._digits or 17)
            return exact.mpmath() if self._digits else complex(exact)

        if any(self._is_data):
            return list(map(value, points))
        known = {point: value(point) for point in set(points)}
        return [known[point] for point in points]


def _graph(entry: sympy.Basic, inputs: list[Node]) -> Node | None:
    """None where the reference evaluator must compute the formula, or say why it cannot."""
    try:
        (root,) = lower([entry])
    except Unsupported:
        return None
    return root if root.free.issubset(inputs) else None


def _broadcast(arrays: list[np.ndarray]) -> tuple[int, ...]:
    shapes = {x.shape for x in arrays} - {()}
    try:
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        listed = ", ".join(str(x.shape) for x in arrays)
        raise NumericError(f"Arguments of the shapes {listed} do not broadcast.") from None


def _for_entry(x: np.ndarray, shape: tuple[int, ...]) -> Any:
    """A number, or a contiguous array of this shape with 8-byte items if that loses nothing."""
    if x.ndim == 0:
        return x[()]
    if x.dtype.kind not in "biuf" or x.itemsize > 8:
        return x
    spread = x if x.shape == shape else np.broadcast_to(x, shape)
    return np.asarray(spread, float if x.dtype.kind == "f" else np.int64, order="C")


def _is_complex(x: np.ndarray) -> bool:
    if x.dtype != object:
        return x.dtype.kind == "c"
    return any(
        v.has(sympy.I)
        if isinstance(v, sympy.Basic)
        else isinstance(v, mpmath.mpc) or np.iscomplexobj(v)
        for v in x.flat
    )


def _boxed(data: Any) -> np.ndarray:
    """Indexed data as one element, so that they do not broadcast; as doubles if those are exact."""
    if not isinstance(data, dict):
        data = exact_array(data)
        kind = data.dtype.kind
        if (kind == "f" and data.itemsize <= 8) or (
            kind in "biu" and (abs(data * 1.0) < 2**53).all()
        ):
            data = np.ascontiguousarray(data, float)
    box = np.empty((), object)
    box[()] = data
    return box
