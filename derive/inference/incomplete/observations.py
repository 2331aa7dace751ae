"""A table's rows as observations of an incomplete-data model."""

from collections.abc import Hashable
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import sympy

from derive.inference.data.counts import read_counts
from derive.inference.data.outcomes import Outcomes
from derive.inference.incomplete.formulas import family_of
from derive.inference.incomplete.measurements import read_measurements
from derive.notation import plain
from derive.theory.incomplete.method import IncompleteData
from numeric.exact import Evaluator
from numeric.solvers.incomplete.likelihood import Likelihood


class Observations:
    """Which cell a label or a number belongs to."""

    def __init__(self, method: IncompleteData) -> None:
        self.method = method
        cells = [each.cell for each in method.observations]
        self.plain = [cell for cell in cells if not cell.values]
        self.valued = [cell for cell in cells if cell.values]
        self.is_discrete = bool(method.ranged and method.ranged.integer)

    def read(
        self, data: Any, outcome: str | int | None, count: str | int | None, drop_missing: bool
    ) -> tuple[Likelihood, str]:
        """The likelihood of some data, and the sentence that says how they were read."""
        if not self.valued or (self.is_discrete and [c.is_point for c in self.valued] == [True]):
            found = read_counts(data, self.outcomes, outcome, count, drop_missing)
            named = [found.of.get(cell.label, 0) for cell in self.plain]
            points = sorted(
                (x.value, n) for x, n in found.of.items() if isinstance(x, _Value) and n
            )
            rows = np.array(points, dtype=float).reshape(-1, 2)
            counts = np.concatenate([named, rows[:, 1]])
            return Likelihood(
                family_of(self.method), counts, [rows[:, :1]] * len(self.valued)
            ), found.reading
        counts, values, reading = read_measurements(data, self, outcome, count, drop_missing)
        return Likelihood(family_of(self.method), counts, values), reading

    @cached_property
    def outcomes(self) -> Outcomes:
        """The named cells, and the numbers that stand for themselves or fall in one."""
        method, labels = self.method, [cell.label for cell in self.plain]
        parts = list(map(plain, method.parts))
        name = ", ".join(parts) or (plain(method.observed) if method.observed else "")
        others = ""
        if self.valued:
            low, high = self.span
            others = f"{'whole ' * self.is_discrete}numbers"
            others += f" from {low:g}" * isfinite(low) + f" up to {high:g}" * isfinite(high)
        is_numbered = all(isinstance(label, int) for label in labels)
        ordered = not self.valued and (
            is_numbered or not name
        )  # or else the order is not the user's
        name = name or (method.ranged.name if method.ranged else "")
        return Outcomes(name, labels, ordered, locate=self._locate, others=others, parts=parts)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value that can be seen."""
        ranged = self.method.ranged
        low, high = self.method.seen.cell.span or (ranged and (ranged.low, ranged.high)) or (0, 0)
        return float(low), float(high)

    def is_possible(self, values: np.ndarray) -> np.ndarray:
        """Which numbers the variable can take, and be seen."""
        low, high = self.span
        whole = values == np.floor(values) if self.is_discrete else True
        return (low <= values) & (values <= high) & whole

    def named(self, values: np.ndarray) -> np.ndarray:
        """The index of the named cell that each number falls in, or -1."""
        found = np.full(len(values), -1)
        for i, cell in enumerate(self.plain):
            if isinstance(cell.label, int | float):
                found[values == cell.label] = i
        for i, test in self._tests.items():
            low, high = map(float, self.plain[i].span or (-np.inf, np.inf))
            inside = (low < values) & (values < high) & bool(self.plain[i].span)
            for k in np.flatnonzero((found < 0) & ~inside & (low <= values) & (values <= high)):
                inside[k] = bool(test.holds(sympy.Rational(repr(float(values[k])))))
            found[inside & (found < 0)] = i
        return found

    @cached_property
    def _tests(self) -> dict[int, Evaluator]:
        """The events about the value alone, unless labels like 1, 2, 3 merely number them."""
        if not (ranged := self.method.ranged):
            return {}
        events = [self.method.model.space.expanded(cell.event) for cell in self.plain]
        tests = {
            i: Evaluator(e, ranged.symbols)
            for i, e in enumerate(events)
            if e.free_symbols == {*ranged.symbols}
        }
        numbered = [
            (test, self.plain[i].label)
            for i, test in tests.items()
            if isinstance(self.plain[i].label, int)
        ]
        return tests if all(test.holds(label) for test, label in numbered) else {}

    def _locate(self, value: float) -> Hashable | None:
        values = np.array([value])
        if not self.method.ranged or not self.is_possible(values)[0]:
            return None
        if self.plain and (i := self.named(values)[0]) >= 0:
            return self.plain[i].label
        return _Value(value) if self.valued else None


class _Value(NamedTuple):
    """A number that was observed, as opposed to a cell that is labelled with one."""

    value: float
