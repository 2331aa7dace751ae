"""One pass over the data, which finds all the sums over one range."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from numeric.compiler.calling.interrupts import interruptible
from numeric.compiler.data.accumulate import DONE, INEXACT, TYPES, Job, block_loop, lane_adder
from numeric.compiler.data.plan import (
    ROW,
    Irregular,
    Sweep,
    Values,
    datum,
    is_column,
    is_fixed,
    whole,
)
from numeric.compiler.data.weights import FAILED, PARTS, ROWS, UNWANTED, WANTED, Weights
from numeric.compiler.engine import effort_for, in_parallel
from numeric.compiler.ir import LANES, Code
from numeric.compiler.jit import COMPILING, host
from numeric.compiler.kernel import Program
from numeric.graph import Node, element_parts, node, rewrite

TIERS = FLOAT64, INLINE, TRIPLED, WIDE = range(4)
_TYPE_NUMBERS = {dtype: i for i, dtype in enumerate(TYPES)}
# Rows cost more than the elements of an array call, so threads pay sooner.
THREADS_FROM = 2**16
# The bound's own rounding, over as many terms as memory holds.
_SLACK = 1 + 2.0**-20


class Pass:
    """The kernels of a sweep. `numbers` are those of its sums."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self.numbers = sweep, np.array(list(sweep.products))
        weights = list(dict.fromkeys(weight for weight, _ in sweep.products.values()))
        factors = dict.fromkeys(x for _, columns in sweep.products.values() for x in columns)
        roots, sources = with_data_as_inputs([*factors, *weights])
        inputs = list(dict.fromkeys([*roots[: len(factors)], *inputs_of(roots)]))
        columns = [x for x in inputs if ROW in sources.get(x, x).free]
        scalars = [x for x in inputs if x not in columns]
        self._columns = [_Column(sources.get(x, x)) for x in columns]
        self._scalars = [sources.get(x, x) for x in scalars]
        program = Program(columns + scalars, roots[len(factors) :], is_strict=True)
        self._weights = Weights(program, len(columns), range(len(factors)))
        lines = {x: 1 + i for i, x in enumerate(factors)}
        self._weight_of = np.array([weights.index(w) for w, _ in sweep.products.values()])
        self._products = np.array(
            [
                [self._weights.line(i), *(lines[x] for x in xs), 0, 0][:3]
                for i, (_, xs) in zip(self._weight_of, sweep.products.values())
            ],
            np.int64,
        )
        self._kernels: dict[tuple[int, bool], tuple[Any, ...]] = {}
        self._has_edges = False  # whether some rows have been in doubt

    def has(self, tier: int) -> bool:
        """Whether a tier has all the functions that these sums need."""
        return tier in (FLOAT64, WIDE) or self._weights.can_inline

    def totals(self, values: Values, tier: int, chosen: np.ndarray | None = None) -> np.ndarray:
        """The head, tail and error bound of each sum, or of the chosen ones.

        The bound is infinite where a sum could not be found.
        """
        first, last = whole(self._sweep.first, values), whole(self._sweep.last, values)
        products = self._products if chosen is None else self._products[chosen]
        weight_of = self._weight_of if chosen is None else self._weight_of[chosen]
        results = np.zeros((len(products), 3))
        if last < first:
            return results
        views = [column.view(values, first, last) for column in self._columns]
        columns = np.array([(x.ctypes.data, x.strides[0], _TYPE_NUMBERS[x.dtype]) for x in views])
        scalars, _kept = machine_scalars(self._scalars, values)
        marks = np.full(len(self._weights.program.roots), UNWANTED, np.int64)
        marks[weight_of] = WANTED
        job = Job(
            self._kernel(FLOAT64) if tier == FLOAT64 else 0,
            self._kernel(tier) if tier != FLOAT64 else self._kernels.get((WIDE, True), (0,))[0],
            tier == TRIPLED,
            scalars.ctypes.data,
            columns.ctypes.data,
            len(columns),
            products.ctypes.data,
            len(products),
        )
        parts = in_parallel(
            lambda *rows: self._run(job, marks, *rows), last - first + 1, THREADS_FROM
        )
        if tier == TRIPLED:
            results = _added_exactly(parts, len(results))
        else:
            for part in parts:
                _functions()[1](part.ctypes.data, len(results), results.ctypes.data)
        results[:, 2] *= _SLACK
        if not np.isfinite(results).all():
            results[~np.isfinite(results[:, 0]), 1:] = 0
        results[marks[weight_of] == FAILED] = 0, 0, np.inf
        return results

    def _run(self, job: Job, marks: np.ndarray, start: int, stop: int) -> np.ndarray:
        """The running totals of some rows."""
        size, own_marks = self._weights.line(len(marks)) * ROWS, marks.copy()
        while True:
            memory = np.zeros(size + (PARTS * job.product_count + 1) * LANES)
            address = memory.ctypes.data
            skipped = -address % 64 // 8  # so that no vector straddles two cache lines
            memory[skipped : skipped + ROWS] = 1
            block = address + 8 * skipped
            places = (ctypes.addressof(job), block, block + 8 * size, own_marks.ctypes.data)
            status = _functions()[0](*places, start, stop)
            if status == DONE:
                marks[own_marks == FAILED] = FAILED
                return memory[skipped + size :]
            if status == INEXACT:
                raise Irregular
            if self._has_edges and job.first_tier == self._kernel(FLOAT64):
                job.second_tier = self._kernel(WIDE)
            self._has_edges = True
            job.first_tier = self._kernel(FLOAT64)

    def _kernel(self, tier: int) -> int:
        key = tier, self._has_edges and tier in (FLOAT64, WIDE)
        if key not in self._kernels:
            with COMPILING:
                if key not in self._kernels:
                    code = self._written(*key)
                    library = code.compile(
                        0 if tier == WIDE else effort_for(code, 4 if tier else 1)
                    )
                    self._kernels[key] = library.address("main"), library
        return self._kernels[key][0]

    def _written(self, tier: int, has_edges: bool) -> Code:
        weights = self._weights
        if has_edges and weights.program.with_edges:
            weights = replace(weights, program=weights.program.with_edges)
        if tier in (INLINE, TRIPLED):
            return weights.inline_tier(host(), tier == TRIPLED)
        if tier == WIDE:
            return weights.second_tier(host())
        return weights.first_tier(host(), self._kernels[FLOAT64, False][0] if has_edges else 0)


def _added_exactly(parts: list[np.ndarray], count: int) -> np.ndarray:
    """Heads, tails and bounds from running totals in triple-double."""
    lanes = np.concatenate(
        [x[: count * PARTS * LANES].reshape(count, PARTS, LANES) for x in parts], 2
    )
    results = np.tile([0, 0, np.inf], (count, 1))
    for result, (heads, tails, errors, lows) in zip(results, lanes.tolist()):
        if math.isfinite(sum(limbs := heads + tails + lows) + sum(errors)):
            tail = math.fsum([*limbs, -(head := math.fsum(limbs))])
            result[:] = head, tail, sum(errors) + abs(tail) * 2.0**-52
    return results


class _Column:
    """An element that moves by a constant stride, or the number of the row itself."""

    def __init__(self, x: Node) -> None:
        self._address = None if x is ROW else x.args[0]
        indices = () if x is ROW else element_parts(x)[2]
        self._axes = [(j - ROW, True) if ROW in j.free else (j, False) for j in indices]

    def view(self, values: Values, first: int, last: int) -> np.ndarray:
        """Its values over a range of rows: a view, unless the data have an uncommon type."""
        if self._address is None:
            return np.arange(first, last + 1)
        data, key = values[self._address], []
        for (offset, moves), length in zip(self._axes, data.shape):
            j = whole(offset, values)
            low, high = (first + j, last + j) if moves else (j, j)
            if low < 0 or high >= length:
                raise Irregular
            key.append(slice(low, high + 1) if moves else j)
        view = data[tuple(key)]
        while view.ndim > 1:
            view = view.diagonal()
        return view if view.dtype in TYPES else as_doubles(view)


def with_data_as_inputs(roots: Sequence[Node]) -> tuple[list[Node], dict[Node, Node]]:
    """Formulas with an input for each column or fixed element, and the element behind each."""
    names: dict[Node, Node] = {}
    sources: dict[Node, Node] = {}

    def rule(x: Node) -> Node | None:
        if x.op != "element":
            return None
        (source,) = rewrite([x], sources.get)
        if (is_fixed(source) or is_column(source)) and source not in names:
            names[source] = node("input", value=f"(datum {len(names)})")
            sources[names[source]] = source
        return names.get(source)

    return rewrite(roots, rule), sources


def inputs_of(roots: Sequence[Node]) -> list[Node]:
    """The inputs that some formulas depend on, in an order that is the same in every process."""
    return sorted(frozenset().union(*(root.free for root in roots)), key=lambda x: x.value)


def machine_scalars(sources: Sequence[Node], values: Values) -> tuple[np.ndarray, list[np.ndarray]]:
    """A double for each input or fixed element, and the arrays whose addresses are among them."""
    scalars, kept = [], []
    for x in sources:
        value = datum(x, values) if x.op == "element" else values[x]
        if isinstance(value, np.ndarray):
            kept.append(as_doubles(value))
            value = kept[-1].ctypes.data
        scalars.append(value)
    return np.array(scalars, float), kept


def as_doubles(data: np.ndarray) -> np.ndarray:
    """Data as contiguous doubles, if that rounds nothing."""
    if data.dtype.kind in "iu" and data.size and max(-int(data.min()), int(data.max())) > 2**53:
        raise Irregular
    return np.ascontiguousarray(data, float)


@cache
def _functions() -> tuple[Any, Any]:
    pointer, size = ctypes.c_void_p, ctypes.c_int64
    with COMPILING:
        return (
            interruptible(block_loop(), 6),
            lane_adder().function("main", None, pointer, size, pointer),
        )
