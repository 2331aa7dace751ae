"""Compare the function with the formula at one case, and say what kind of failure it is."""

import cmath
import math
import random
import statistics
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from derive.matching.calling import Caller
from derive.matching.cases import Case, Cases
from derive.matching.reference import ULPS, Reference

PROBES = 9
PROBE_STEPS = (1e-3, 1e-6, 1e-9, 1e-12)
UNDERFLOW = {np.float64: 1e-280, np.float32: 1e-25}  # smaller errors are not counted
OVERFLOW = {np.float64: math.inf, np.float32: 1e30}  # nor are larger values


@dataclass(frozen=True)
class Comparison:
    """The exact value of each entry at a case, and the function's, or what it raised."""

    case: Case
    exact: list[complex]
    got: list[complex]
    raised: Exception | None = None


@dataclass(frozen=True)
class Mismatch:
    """An entry that is out of tolerance."""

    comparison: Comparison
    entry: int

    @property
    def got(self) -> complex:
        """The function's value, which is nan if it raised."""
        return self.comparison.got[self.entry]

    @property
    def exact(self) -> complex:
        """The formula's value."""
        return self.comparison.exact[self.entry]

    @property
    def error(self) -> float:
        """The relative error, which is infinite for nan."""
        error = _distance(self.got, self.exact)
        return error / abs(self.exact) if self.exact else math.inf


class Judge:
    """A function and a formula, side by side."""

    def __init__(self, caller: Caller, cases: Cases, atol: float) -> None:
        self.caller, self.cases, self.atol = caller, cases, atol
        self.references = [Reference(entry) for entry in cases.entries]

    @property
    def spent(self) -> float:
        """The evaluator's work so far, for each entry."""
        return statistics.fmean(reference.spent for reference in self.references)

    def use_single_precision(self) -> None:
        """Draw float32 numbers from now on, and allow for their rounding."""
        self.cases.real, self.cases.largest = np.float32, 3e38
        for reference in self.references:
            reference.epsilon = 2.0**-24

    def compare(self, case: Case | None) -> Comparison | None:
        """Both values at a case, unless the formula has none there."""
        if case is None:
            return None
        exact = []
        for reference in self.references:
            value = reference.value(case.numbers)
            if value is None or abs(value) > OVERFLOW[self.cases.real]:
                return None
            exact.append(value)
        try:
            returned = self.caller(self.cases.arguments(case))
        except Exception as error:
            return Comparison(case, exact, [math.nan] * len(exact), error)
        return Comparison(case, exact, self._entries(returned, case))

    def _entries(self, returned: Any, case: Case) -> list[complex]:
        """The numbers in a result. Axes of length 1 do not count, so a column may be a vector."""
        shape = self.cases.specification.shape
        found = f"{returned!r:.80}" if isinstance(returned, str | None) else ""
        try:
            array = np.asarray(returned, dtype=complex)
        except OverflowError:  # a Python integer
            return [math.inf] * len(self.references)
        except (TypeError, ValueError):
            found = f"{returned!r:.80}"
        if not found and array.squeeze().shape == tuple(n for n in shape if n != 1):
            return [complex(x) for x in array.flat]
        raise AssertionError(
            f"{self.caller.line(self.cases.arguments(case))} returns "
            f"{found or _shape(array.shape)}, but the formula is {_shape(shape)}."
        )

    def mismatch(
        self, comparison: Comparison | None, rtol: float, *, as_written: bool = False
    ) -> Mismatch | None:
        """The first entry whose error is beyond `rtol` and the allowances for rounding.

        With `as_written`, the digits that the formula loses as it stands are allowed for too.
        """
        if comparison is None:
            return None
        for entry in range(len(comparison.exact)):
            if not self._is_close(comparison, entry, rtol, as_written):
                return Mismatch(comparison, entry)
        return None

    def _is_close(self, comparison: Comparison, entry: int, rtol: float, as_written: bool) -> bool:
        case, exact, reference = comparison.case, comparison.exact[entry], self.references[entry]
        floor = self.atol + UNDERFLOW[self.cases.real]
        if not exact:  # no relative error can be asked of 0
            floor += 4 * ULPS * reference.epsilon * max(1, *map(abs, comparison.exact))
        excess = _distance(comparison.got[entry], exact) - rtol * abs(exact) - floor
        if excess <= 0 or excess == math.inf:
            return excess <= 0
        if as_written or not exact:
            excess -= reference.as_written(case, exact)
        return excess <= 0 or any(
            excess <= x for x in accumulate(reference.allowances(case, exact))
        )

    def is_erratic(self, mismatch: Mismatch) -> bool:
        """Whether the error jumps about between neighbouring points, as rounding error does.

        A wrong formula is as smooth as the right one, so the second differences of its error are
        small. Their median is not upset by one jump, where the code changes branch.
        """
        case, entry = mismatch.comparison.case, mismatch.entry
        chooser = random.Random(0)
        for step in PROBE_STEPS:
            slopes = {}
            for place in case.reals:
                for slope in (step * chooser.uniform(0.3, 1) * sign for sign in (1, -1)):
                    far = case.numbers[place] * (1 + PROBES * slope)
                    if place not in slopes and self.cases.at(case.numbers | {place: far}):
                        slopes[place] = slope
            if len(slopes) < sum(bool(case.numbers[p]) for p in case.reals) and step > 1e-12:
                continue
            errors = []
            for k in range(PROBES):
                moved = {p: case.numbers[p] * (1 + k * slope) for p, slope in slopes.items()}
                near = self.compare(self.cases.at(case.numbers | moved))
                if (
                    near is None
                    or abs(near.exact[entry] - mismatch.exact) > abs(mismatch.exact) / 3
                ):
                    break
                errors.append(near.got[entry] - near.exact[entry])
            else:
                bends = [abs(a - 2 * b + c) for a, b, c in zip(errors, errors[1:], errors[2:])]
                size = max(abs(errors[0]), statistics.median(map(abs, errors)))
                return statistics.median(bends) > size / 16
        return False


def _distance(got: complex, exact: complex) -> float:
    gap = got - exact
    return math.hypot(gap.real, gap.imag) if cmath.isfinite(gap) else math.inf


def _shape(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if math.prod(shape) != 1 else "one number"
