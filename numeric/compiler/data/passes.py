"""One pass over the data, which finds all the sums over one range."""

import ctypes
import math
from array import array
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from numeric.compiler.calling.interrupts import interruptible
from numeric.compiler.data import loop
from numeric.compiler.data.block import PARTS
from numeric.compiler.data.columns import (
    Columns,
    Scalars,
    inputs_of,
    with_data_as_inputs,
)
from numeric.compiler.data.inline import DOUBLED_BITS, TRIPLED_BITS
from numeric.compiler.data.loop import DONE, INEXACT, PIECE, Job
from numeric.compiler.data.plan import ROW, Irregular, Sweep, Values
from numeric.compiler.data.weights import Weights
from numeric.compiler.engine import effort_for, in_parallel
from numeric.compiler.ir import Code
from numeric.compiler.jit import COMPILING, Library, host
from numeric.compiler.kernel import Program

TIERS = FLOAT64, DOUBLED, TRIPLED, WIDE = range(4)
# The rows that a kernel takes: ordinary ones, any with finite steps, or edge values too.
_ORDINARY, _ANY, _EDGES = range(3)
_LIMBS = {FLOAT64: 1, DOUBLED: 2, TRIPLED: 3, WIDE: 3}
_INLINE_BITS = {DOUBLED: DOUBLED_BITS, TRIPLED: TRIPLED_BITS}
# Rows cost more than the elements of an array call, so threads pay sooner.
THREADS_FROM = 2**16 // PIECE
# The bound's own rounding, over as many terms as memory holds.
_SLACK = 1 + 2.0**-20
_OPEN = array("d", [0, 0, 0, -math.inf])  # a subtotal that is yet to be found
Total = tuple[float, float, float]  # a head, a tail and an error bound


class Pass:
    """The kernels of a sweep. `numbers` are those of its sums, in the order of its products.

    `job` is a template, without data or a tier.
    """

    def __init__(self, sweep: Sweep) -> None:
        weights = list(dict.fromkeys(weight for weight, _ in sweep.products.values()))
        factors = dict.fromkeys(x for _, columns in sweep.products.values() for x in columns)
        roots, sources = with_data_as_inputs([*factors, *weights])
        inputs = list(dict.fromkeys([*roots[: len(factors)], *inputs_of(roots)]))
        columns = [x for x in inputs if ROW in sources.get(x, x).free]
        scalars = [x for x in inputs if x not in columns]
        self.columns = Columns([sources.get(x, x) for x in columns], sweep.first, sweep.last)
        self.scalars = Scalars([sources.get(x, x) for x in scalars])
        program = Program(columns + scalars, roots[len(factors) :], is_strict=True)
        self._weights = Weights(program, len(columns), len(factors))
        lines = {x: 1 + i for i, x in enumerate(factors)}
        products = {
            n: (weights.index(weight), *[0, 0, *(lines[x] for x in xs)][-2:])
            for n, (weight, xs) in sweep.products.items()
        }
        self.numbers = sorted(products, key=products.__getitem__)
        ends = {products[n][:2]: i + 1 for i, n in enumerate(self.numbers)}
        self._products = array(
            "q", [word for n in self.numbers for word in (*products[n], ends[products[n][:2]])]
        )
        self.job = Job(
            column_count=len(columns),
            weight_count=len(weights),
            products=_address(self._products),
            product_count=len(products),
        )
        self._kernels: dict[tuple[int, int], tuple[int, Library]] = {}
        self._workspaces: list[array] = []  # those that no thread is using
        self._reach = _ORDINARY  # it grows as rows are left in doubt

    def has(self, tier: int, product: int) -> bool:
        """Whether a tier has all the functions that a sum needs."""
        return tier not in _INLINE_BITS or self._weights.can_inline[self._products[4 * product]]

    def run(self, job: Job, tier: int) -> None:
        """Find the open subtotals of a job."""
        job.kernel, job.limbs = self._kernel(tier), _LIMBS[tier]
        job.fallback = self._kernels.get((WIDE, _EDGES), (0,))[0]
        in_parallel(lambda *pieces: self._run(job, *pieces), -(-job.rows // PIECE), THREADS_FROM)

    def _run(self, job: Job, start: int, stop: int) -> None:
        try:
            workspace = self._workspaces.pop()
        except IndexError:
            workspace = array("d", [0.0]) * loop.workspace_size(job)
        while True:
            kernel = job.kernel
            status = _functions()[0](ctypes.addressof(job), _address(workspace), start, stop)
            if status == DONE:
                self._workspaces.append(workspace)
                return
            if status == INEXACT:
                raise Irregular
            if kernel == self._kernel(FLOAT64):
                if self._reach == _EDGES:
                    job.fallback = self._kernel(WIDE)
                self._reach = min(self._reach + 1, _EDGES)
            job.kernel = self._kernel(FLOAT64)

    def _kernel(self, tier: int) -> int:
        reach = self._reach if tier == FLOAT64 or (tier, self._reach) == (WIDE, _EDGES) else _ANY
        return self._compiled(tier, reach)

    def _compiled(self, tier: int, reach: int) -> int:
        if (tier, reach) not in self._kernels:
            with COMPILING:
                if (tier, reach) not in self._kernels:
                    code = self._written(tier, reach)
                    effort = 0 if tier == WIDE else effort_for(code, 4 if tier else 1)
                    library = code.compile(effort)
                    self._kernels[tier, reach] = library.address("main"), library
        return self._kernels[tier, reach][0]

    def _written(self, tier: int, reach: int) -> Code:
        """A kernel, which first tries the one with less reach."""
        weights, target = self._weights, host()
        if tier in _INLINE_BITS:
            return weights.inline_tier(target, _INLINE_BITS[tier])
        is_first = reach == (_ORDINARY if tier == FLOAT64 else _ANY)
        after = 0 if is_first else self._compiled(tier, reach - 1)
        if reach == _EDGES and weights.program.with_edges:
            weights = replace(weights, program=weights.program.with_edges)
        return (weights.second_tier if tier == WIDE else weights.first_tier)(target, after)


class Summation:
    """A pass over some data, with the subtotals that it has found so far."""

    def __init__(self, sums: Pass, values: Values) -> None:
        self._sums, self._values, self._columns = sums, values, sums.columns.locate(values)
        self._job = job = Job.from_buffer_copy(sums.job)
        job.rows, job.columns = self._columns.rows, _address(self._columns.table)
        self._subtotals = _OPEN * (-(-job.rows // PIECE) * len(sums.numbers))
        job.subtotals = _address(self._subtotals)

    def totals(self, tier: int) -> dict[int, Total]:
        """Find the open subtotals, and give each sum by its number.

        The bound is infinite where a sum could not be found.
        """
        if self._job.rows:
            scalars, _kept = self._sums.scalars.read(self._values)
            self._job.scalars = _address(scalars)
            self._sums.run(self._job, tier)
        words = array("d", [0.0]) * (PARTS * len(self._sums.numbers))
        _functions()[1](ctypes.addressof(self._job), _address(words))
        parts = zip(self._sums.numbers, *[iter(words)] * PARTS)
        return {n: (head, tail, (error + abs(low)) * _SLACK) for n, head, tail, low, error in parts}

    def reopen(self, allowed: Mapping[int, float], tier: int) -> bool:
        """Open the least accurate subtotals, until the rest are within each sum's allowed error.

        True if there is anything for the tier to do.
        """
        numbers = self._sums.numbers
        chosen = [i for i, n in enumerate(numbers) if n in allowed and self._sums.has(tier, i)]
        if not chosen or not self._job.rows:
            return False
        bounds = np.frombuffer(self._subtotals).reshape(-1, len(numbers), PARTS)[..., -1]
        # One order for all the sums, since they share the work on a piece.
        place = bounds[:, chosen].sum(1).argsort()[:, None], chosen
        errors = bounds[place]
        is_open = errors.cumsum(0) > [allowed[numbers[i]] for i in chosen]
        bounds[place] = np.where(is_open, -errors, errors)
        return bool(is_open.any())


def _address(words: array) -> int:
    return words.buffer_info()[0]


@cache
def _functions() -> tuple[Any, Any]:
    with COMPILING:
        return (
            interruptible(loop.piece_loop(), 4),
            loop.piece_adder().function("main", None, ctypes.c_void_p, ctypes.c_void_p),
        )
