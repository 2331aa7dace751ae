"""Graphs on arrays, by machine code: along the points, or along the data for a long sum."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np

from numeric.compiler.calling.entry import Pair
from numeric.compiler.calling.python_api import with_vectorcall
from numeric.compiler.data.columns import as_doubles
from numeric.compiler.data.plan import Irregular
from numeric.compiler.data.sums import DataSums
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import THREADS_FROM, Engine, in_parallel
from numeric.compiler.kernel import Program
from numeric.compiler.symbolic.complex_parts import Complex, in_parts
from numeric.graph import Node, node, with_bounds

# With more points than this and fewer data, vectors run along the points and not the data.
MAX_POINTS_OF_SHORT_DATA, SHORT_DATA = 7, 2000
# Complex arrays are taken apart in blocks that stay in the cache.
BLOCK = 2**13


class Machine:
    """`inputs` has for each argument its node, or for indexed data their address and lengths."""

    def __init__(
        self,
        inputs: Sequence[Sequence[Node]],
        roots: Sequence[Node],
        absolute: float,
        bounds: bool = False,
        packing: type | tuple[int, ...] = tuple,
    ) -> None:
        self._inputs, self._is_data = inputs, [len(group) > 1 for group in inputs]
        self.sums = DataSums(roots, absolute, bounds) if any(self._is_data) else None
        flat = [x for group in inputs for x in group]
        roots = with_bounds(roots) if bounds else roots
        self.engine = Engine(Program(flat, roots, absolute), packing)

    def at(self, point: Sequence[Any]) -> list[float] | None:
        """The formulas with sums at one point, as an optimiser asks for them, by the shortest way.

        None unless it is made of plain numbers and data, and every result is settled.
        """
        try:
            results = self.sums.at(self._point(point)) if self.sums else None
        except Irregular:
            return None
        if results and math.isnan(sum(results)) and UNSETTLED in np.array(results).view(np.int64):
            return None
        return results

    def fill(
        self, rows: Sequence[np.ndarray], arrays: list[np.ndarray], shape: tuple[int, ...]
    ) -> bool:
        """Fill a flat row for each formula. True if some elements are marked UNSETTLED."""
        is_long = any(x.item().size >= SHORT_DATA for x, d in zip(arrays, self._is_data) if d)
        if self.sums and (is_long or len(rows[0]) <= MAX_POINTS_OF_SHORT_DATA):
            with suppress(Irregular):
                columns = [np.broadcast_to(x, shape) if shape else x for x in arrays]
                points = (self._point([x.item(j) for x in columns]) for j in range(len(rows[0])))
                results = np.array([*map(self.sums.at, points)], float)
                for row, values in zip(rows, results.T):
                    row[:] = values
                return bool((results.view(np.int64) == UNSETTLED).any())
        inputs, kept = [], []
        for x, is_data in zip(arrays, self._is_data):
            if is_data:
                kept.append(as_doubles(x.item()))
                inputs += [np.array(float(n)) for n in (kept[-1].ctypes.data, *kept[-1].shape)]
            else:
                inputs.append(x)
        return self.engine.run(inputs, rows)

    def _point(self, point: Sequence[Any]) -> dict[Node, Any]:
        values: dict[Node, Any] = {}
        for value, (first, *lengths) in zip(point, self._inputs):
            values[first] = value
            if lengths:
                if (
                    type(value) is not np.ndarray
                    or value.dtype.kind not in "biuf"
                    or value.itemsize > 8
                ):
                    raise Irregular
                values.update(zip(lengths, value.shape))
            elif not isinstance(value, float) and not _is_small_integer(value):
                raise Irregular
        return values


def _is_small_integer(x: Any) -> bool:
    return isinstance(x, int | np.integer) and abs(int(x)) <= 2**53


@with_vectorcall
class _Entry:
    """An engine's C entry, which gives None for a call that it cannot finish."""

    def __call__(self, *values: Any) -> Any:
        return None


class ComplexMachine(Machine):
    """Complex formulas, for one choice of the arguments that are complex."""

    def __init__(
        self,
        inputs: Sequence[Sequence[Node]],
        roots: Sequence[Node],
        absolute: float,
        is_complex: Sequence[bool],
    ) -> None:
        self._is_complex, self._entry = is_complex, _Entry()
        pairs = {
            x: Complex(*(node("input", value=f"({part} {x.value})") for part in ("re", "im")))
            for (x, *_), is_pair in zip(inputs, is_complex)
            if is_pair
        }
        groups: list[Sequence[Node]] = []
        for group in inputs:
            groups += [[z.re], [z.im]] if (z := pairs.get(group[0])) else [group]
        parts = [x for z in in_parts(roots, pairs) for x in (z.re, z.im)]
        super().__init__(groups, parts, absolute * 0.7)

    def _taken_apart(self, values: Sequence[Any]) -> list[Any]:
        parts: list[Any] = []
        for x, is_complex in zip(values, self._is_complex):
            parts += (x.real, x.imag) if is_complex else (x,)
        return parts

    def lend_entry(self, owner: object, packing: Any) -> None:
        """Let the C entry take an object's calls at one point."""
        slots = accumulate((2 if is_pair else 1 for is_pair in self._is_complex), initial=0)
        layout = tuple(Pair(i) if is_pair else i for i, is_pair in zip(slots, self._is_complex))
        self.engine.take_complex_calls_of(owner, layout, packing)

    def fill(
        self, rows: Sequence[np.ndarray], arrays: list[np.ndarray], shape: tuple[int, ...]
    ) -> bool:
        if self.sums or not shape:
            return self._fill_block(rows, self._taken_apart(arrays), shape)
        flat = [
            x.reshape(()) if x.size == 1 else np.broadcast_to(x, shape).reshape(-1) for x in arrays
        ]
        columns = self._taken_apart(flat)

        def task(start: int, stop: int) -> bool:
            is_unsettled = False
            for first in range(start, stop, BLOCK):
                at = slice(first, min(first + BLOCK, stop))
                block = [x[at].copy() if x.ndim else x for x in columns]
                is_unsettled |= self._fill_block([y[at] for y in rows], block, (at.stop - first,))
            return is_unsettled

        return any(in_parallel(task, len(rows[0]), THREADS_FROM))

    def _fill_block(
        self, rows: Sequence[np.ndarray], columns: list[np.ndarray], shape: tuple[int, ...]
    ) -> bool:
        parts, is_unsettled = self._entry(*(x if x.ndim else x[()] for x in columns)), False
        if parts is None:
            parts = list(np.empty((2 * len(rows), len(rows[0]))))
            is_unsettled = super().fill(parts, columns, shape)
            if not self.sums:
                self.engine.take_calls_of(self._entry)
        for row, re, im in zip(rows, parts[::2], parts[1::2]):
            row.real, row.imag = re, im
        return is_unsettled
