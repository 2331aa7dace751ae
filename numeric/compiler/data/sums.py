"""Formulas with sums over data, at one value of their other arguments."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from numeric.compiler.arithmetic import TOLERANCE
from numeric.compiler.data.columns import Scalars, inputs_of, with_data_as_inputs
from numeric.compiler.data.passes import DOUBLED, FLOAT64, TIERS, Pass, Summation, Total
from numeric.compiler.data.plan import Nesting, Plan, Values, total, total_inputs
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import Engine
from numeric.compiler.kernel import Program
from numeric.graph import Node, coefficient, with_bounds

MAX_PLANS = 16
# Two doubles make a float64 bound about so many times smaller.
DOUBLED_GAIN = 2.0**32
# The share of a sum's allowed error that is left to the subtotals that are not found again.
KEPT_SHARE = 0.95
_UNSETTLED = float(np.int64(UNSETTLED).view(float))


class DataSums:
    """With `bounds`, the values are as the first tier finds them, and their bounds follow them."""

    def __init__(self, roots: Sequence[Node], absolute: float, bounds: bool) -> None:
        self._nesting = Nesting(roots)
        self._planned = lru_cache(MAX_PLANS)(
            lambda short: _Planned(Plan(roots, dict(short)), absolute, bounds)
        )

    def __bool__(self) -> bool:
        return bool(self._nesting.loops)

    def at(self, values: Values) -> list[float]:
        """The results, of which some may be UNSETTLED. Raises `Irregular`."""
        return self._planned(self._nesting.short_ranges(values)).at(dict(values))


class _Planned:
    """The passes of a plan, and a kernel for each formula that is not a multiple of a sum."""

    def __init__(self, plan: Plan, absolute: float, bounds: bool) -> None:
        self._absolute, self._bounds = absolute, bounds
        self._passes = [Pass(sweep) for sweep in plan.sweeps]
        numbers = {total(n): n for n in plan.heads.values()}
        self._multiples = {
            i: (numbers[rest], float(weight))
            for i, (weight, rest) in enumerate(map(coefficient, plan.roots))
            if rest in numbers and weight.is_Rational and 2**-100 < abs(weight) < 2**100
        }
        self._needs = [plan.needs(root) for root in plan.roots]
        self._others = [i for i in range(len(plan.roots)) if i not in self._multiples]
        roots, sources = with_data_as_inputs([plan.roots[i] for i in self._others])
        inputs = inputs_of(roots)
        self._scalars = Scalars([sources.get(x, x) for x in inputs])
        self._engine = Engine(Program(inputs, with_bounds(roots) if bounds else roots, absolute))
        weights = [weight for sweep in plan.sweeps for weight, _ in sweep.products.values()]
        used = set(inputs_of([*roots, *weights]))
        self._used = {n: total_inputs(n) for head, n in plan.heads.items() if head in used}

    def at(self, values: dict[Node, object]) -> list[float]:
        summations = [Summation(sums, values) for sums in self._passes]
        totals: dict[int, Total] = {}

        def add_up(summation: Summation, tier: int) -> None:
            totals.update(found := summation.totals(tier))
            for n in self._used.keys() & found:
                values.update(zip(self._used[n], found[n]))

        for summation in summations:
            add_up(summation, FLOAT64)
        if self._bounds:
            return self._with_bounds(totals, values)
        results: dict[int, float] = {}
        self._settle(results, totals, values)
        for tier in TIERS[1:]:
            if len(results) == len(self._needs):
                break
            doubtful = [i for i in range(len(self._needs)) if i not in results]
            if tier == DOUBLED and any(self._is_far_off(i, totals) for i in doubtful):
                continue
            allowed = self._allowed(doubtful, totals)
            for summation in summations:
                if summation.reopen(allowed, tier):
                    add_up(summation, tier)
            self._settle(results, totals, values)
        return [results.get(i, _UNSETTLED) for i in range(len(self._needs))]

    def _multiple(self, i: int, totals: dict[int, Total]) -> tuple[float, float]:
        """The value of a formula that is a multiple of a sum, and a bound on its error."""
        n, factor = self._multiples[i]
        head, tail, error = totals[n]
        value = (head + tail) * factor
        return value, error * abs(factor) + (abs(value) * 2.0**-51 if math.isfinite(value) else 0)

    def _is_far_off(self, i: int, totals: dict[int, Total]) -> bool:
        """Whether a formula seems to cancel by more than two doubles can make up for."""
        if i not in self._multiples:
            return False
        value, error = self._multiple(i, totals)
        return error > DOUBLED_GAIN * max(abs(value) * TOLERANCE, self._absolute)

    def _allowed(self, doubtful: list[int], totals: dict[int, Total]) -> dict[int, float]:
        """For each sum that some formulas need, an error that is small enough for them."""
        allowed: dict[int, float] = {}
        for i in doubtful:
            limits = dict.fromkeys(self._needs[i], 0.0)
            if i in self._multiples:
                (n, factor), (value, error) = self._multiples[i], self._multiple(i, totals)
                limit = max(self._absolute, (abs(value) - error) * TOLERANCE)
                limits[n] = KEPT_SHARE * limit / abs(factor)
            allowed |= {n: min(limit, allowed.get(n, limit)) for n, limit in limits.items()}
        return allowed

    def _settle(self, results: dict[int, float], totals: dict[int, Total], values: Values) -> None:
        """Add to the results the formulas that are known within the tolerance."""
        if not all(map(results.__contains__, self._others)):
            results |= {i: value for i, (value,) in self._other_results(values).items()}
        for i, (n, factor) in self._multiples.items():
            head, tail, error = totals[n]
            # The rounding of the product is within the margin of the tolerance.
            is_close = error <= abs(head) * TOLERANCE and error < math.inf
            if is_close or self._multiple(i, totals)[1] <= self._absolute:
                results[i] = (head + tail) * factor

    def _with_bounds(self, totals: dict[int, Total], values: Values) -> list[float]:
        found = {i: self._multiple(i, totals) for i in self._multiples}
        found |= self._other_results(values)
        pairs = (found.get(i, (0, math.inf)) for i in range(len(self._needs)))
        results, errors = zip(*(x if x[1] != math.inf else (math.nan, math.inf) for x in pairs))
        return [*results, *errors]

    def _other_results(self, values: Values) -> dict[int, Any]:
        """The value, and with `bounds` its bound, of each other formula that is settled."""
        if not self._others:
            return {}
        scalars, _kept = self._scalars.read(values)
        results = self._engine.at(np.array(scalars)).reshape(-1, len(self._others)).T
        marks = results[:, 0].view(np.int64).tolist()
        pairs = zip(self._others, results.tolist(), marks)
        return {i: result for i, result, mark in pairs if mark != UNSETTLED}
