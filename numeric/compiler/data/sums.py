"""Formulas with sums over data, at one value of their other arguments."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from numeric.compiler.arithmetic import TOLERANCE
from numeric.compiler.data.passes import (
    FLOAT64,
    TIERS,
    Pass,
    inputs_of,
    machine_scalars,
    with_data_as_inputs,
)
from numeric.compiler.data.plan import Nesting, Plan, Values, total, total_inputs
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import Engine
from numeric.compiler.kernel import Program
from numeric.graph import Node, coefficient, with_bounds

MAX_PLANS = 16


class DataSums:
    """With `bounds`, the values are as the first tier finds them, and their bounds follow them."""

    def __init__(self, roots: Sequence[Node], absolute: float, bounds: bool) -> None:
        self._nesting = Nesting(roots)
        self._planned = lru_cache(MAX_PLANS)(
            lambda short: _Planned(Plan(roots, dict(short)), absolute, bounds)
        )

    def __bool__(self) -> bool:
        return bool(self._nesting.loops)

    def at(self, values: Values) -> np.ndarray:
        """The results, of which some may be UNSETTLED. Raises `Irregular`."""
        return self._planned(self._nesting.short_ranges(values)).at(dict(values))


class _Planned:
    """The passes of a plan, and a kernel for each formula that is not a multiple of a sum."""

    def __init__(self, plan: Plan, absolute: float, bounds: bool) -> None:
        self._absolute, self._bounds = absolute, bounds
        self._passes = [Pass(sweep) for sweep in plan.sweeps]
        numbers = {total(n): n for n in plan.heads.values()}
        multiples = {
            i: (numbers[rest], float(weight))
            for i, (weight, rest) in enumerate(map(coefficient, plan.roots))
            if rest in numbers and weight.is_Rational and 2**-100 < abs(weight) < 2**100
        }
        self._multiples = np.array(list(multiples), int)
        self._sum_of = np.array([n for n, _ in multiples.values()], int)
        self._factors = np.array([factor for _, factor in multiples.values()])
        self._needs = [list(plan.needs(root)) for root in plan.roots]
        self._others = [i for i in range(len(plan.roots)) if i not in multiples]
        roots, sources = with_data_as_inputs([plan.roots[i] for i in self._others])
        inputs = inputs_of(roots)
        self._scalars = [sources.get(x, x) for x in inputs]
        self._engine = Engine(Program(inputs, with_bounds(roots) if bounds else roots, absolute))
        weights = [weight for sweep in plan.sweeps for weight, _ in sweep.products.values()]
        used = set(inputs_of([*roots, *weights]))
        self._used = {n: total_inputs(n) for head, n in plan.heads.items() if head in used}
        self._count = len(numbers)

    def at(self, values: dict[Node, object]) -> np.ndarray:
        totals = np.empty((self._count, 3))
        self._add_up(totals, values, FLOAT64, None)
        results = self._finished(totals, values)
        if self._bounds:
            results[:, results[0].view(np.int64) == UNSETTLED] = [[np.nan], [np.inf]]
        for tier in () if self._bounds else TIERS[1:]:
            if not (doubtful := np.flatnonzero(results[0].view(np.int64) == UNSETTLED)).size:
                break
            wanted = np.zeros(self._count, bool)
            wanted[[n for i in doubtful for n in self._needs[i]]] = True
            self._add_up(totals, values, tier, wanted)
            results[:, doubtful] = self._finished(totals, values)[:, doubtful]
        return results.ravel()

    def _add_up(
        self, totals: np.ndarray, values: dict[Node, object], tier: int, wanted: np.ndarray | None
    ) -> None:
        """Find all the sums, or the wanted ones again more accurately."""
        for sweep in self._passes:
            if wanted is None:
                totals[sweep.numbers] = sweep.totals(values, tier)
            elif sweep.has(tier) and (chosen := wanted[sweep.numbers]).any():
                totals[sweep.numbers[chosen]] = sweep.totals(values, tier, chosen)
            for n, inputs in self._used.items():
                values.update(zip(inputs, totals[n].tolist()))

    def _finished(self, totals: np.ndarray, values: Values) -> np.ndarray:
        results = np.empty((2 if self._bounds else 1, len(self._needs)))
        head, tail, error = totals[self._sum_of].T
        value = (head + tail) * self._factors
        size = np.where(np.isfinite(value), abs(value), 0)
        error = error * abs(self._factors) + size * 2.0**-51
        allowed = np.maximum(size * TOLERANCE, self._absolute)
        is_good = error < np.inf if self._bounds else error <= allowed
        for row, part in zip(results, (value, error)):
            part.view(np.int64)[~is_good] = UNSETTLED
            row[self._multiples] = part
        if self._others:
            scalars, _kept = machine_scalars(self._scalars, values)
            results[:, self._others] = self._engine.at(scalars).reshape(len(results), -1)
        return results
