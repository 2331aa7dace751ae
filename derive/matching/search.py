"""Look for a case at which the function fails, find out why, and make the case simple."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial
from itertools import cycle, islice
from typing import Any

from derive.errors import InputError
from derive.matching.cases import Case, Numbers
from derive.matching.judge import Comparison, Judge, Mismatch
from derive.proof.refutation.search import SIMPLEST

Style = tuple[str, Any]

# Relative errors, beyond the allowances for rounding, that fail by default.
ANYWHERE = 1e-6
OFTEN = 1e-10  # at a third of the generic points, as from one step in float32
ONCE_IF_SMOOTH = 5e-12  # where the error is not the noise of rounding
OFTEN_IF_SMOOTH = 2e-14  # the same, at a sixth of the generic points

# The sampler's styles, each with the decades by which its numbers are then moved at random.
GENERIC = [("ordinary", 0.3), ("ordinary", 0.6), ("negative", 0.3), ("small", 0.3)]
MODERATE = [("small", 0), ("edge", 0), ("switch", 0), ("wide", 0.3), ("constant", 0), ("small", 1)]
EXTREME = [("tiny", 0), ("huge", 3), ("mixed", 0), ("tiny", 3), ("huge", 0), ("mixed", 2)]
EXTREME += [("wide", 2), ("ordinary", 3), ("tiny", 1)]
STAGES = (GENERIC, 36), (MODERATE, 90), (EXTREME, 180)
MAX_WORK = 400_000  # of the evaluator, in each stage; about a microsecond each
MIN_POINTS = 8  # in the first stage, whatever they cost
MAX_SHRINKS = 300
MAX_BISECTIONS = 20


class Cause(Enum):
    """Why a function fails."""

    WRONG_FORMULA = "wrong formula"
    LOST_DIGITS = "lost digits"
    NO_VALUE = "no value at an allowed point"


@dataclass(frozen=True)
class Failure:
    """The simplest failing case that was found, and the cases that had passed."""

    cause: Cause
    mismatch: Mismatch
    passed: list[Comparison]


class MismatchSearch:
    """Generic points first, where a wrong formula shows; then edges; then extreme sizes."""

    def __init__(self, judge: Judge, rtol: float | None) -> None:
        self.judge, self.cases = judge, judge.cases
        self.is_default = rtol is None
        self.rtol = ANYWHERE if rtol is None else rtol
        self.passed: list[Comparison] = []
        self._seen: set[object] = set()

    def first(self) -> Comparison:
        """Some ordinary case at which the formula has a value."""
        is_allowed = False
        for style in 4 * (GENERIC + MODERATE) + 2 * EXTREME:
            case = self.cases.draw(*style)
            if comparison := self.judge.compare(case):
                return comparison
            is_allowed |= case is not None
            if self.judge.spent > 40 * MAX_WORK:
                break
        if not is_allowed:
            raise InputError(
                "No point was found that meets the assumptions, so nothing was tested."
            )
        raise InputError(
            f"{self.cases.specification.text:.200} has no real, finite value that could be "
            "computed at any point tried, so nothing was tested. Check the assumptions."
        )

    def run(self, first: Comparison) -> Failure | None:
        """The first failure, if there is one."""
        if mismatch := self._mismatch(first):
            return self._failure(mismatch)
        self.passed.append(first)
        for reference in self.judge.references:  # a dear point is passed over
            reference.max_work = max(20_000, 5 * reference.spent)
        for styles, count in STAGES:
            start = len(self.passed) if styles != GENERIC else 0
            if failure := self._stage(styles, count) or self._small_slip(styles, start):
                return failure
        if len(self.passed) < MIN_POINTS and first.case.reals:
            raise InputError(
                f"The formula could be evaluated at only {len(self.passed)} allowed points, which "
                "is too few for a test. Assume simpler ranges in which it has a real value."
            )
        return None

    def _mismatch(self, comparison: Comparison | None) -> Mismatch | None:
        return self.judge.mismatch(comparison, self.rtol)

    def _stage(self, styles: list[Style], count: int) -> Failure | None:
        limit = self.judge.spent + MAX_WORK
        for style in islice(cycle(styles), count):
            if self.judge.spent > limit and (len(self.passed) >= MIN_POINTS or styles != GENERIC):
                break
            case = self.cases.draw(*style)
            if case is None or (key := frozenset(case.numbers.items())) in self._seen:
                continue
            self._seen.add(key)
            if comparison := self.judge.compare(case):
                if mismatch := self._mismatch(comparison):
                    return self._failure(mismatch)
                self.passed.append(comparison)
        return None

    def _small_slip(self, styles: list[Style], start: int) -> Failure | None:
        """An error too small to fail alone, such as a short constant's, that is not rounding."""
        if not self.is_default:
            return None
        passed = self.passed[start:]
        often = max(3, len(passed) // 6) if styles == GENERIC else math.inf
        for rtol, enough in ((ONCE_IF_SMOOTH, 1), (OFTEN_IF_SMOOTH, often)):
            fails = partial(self.judge.mismatch, rtol=rtol, as_written=True)
            suspects = [*filter(None, map(fails, passed))] if enough < math.inf else []
            if len(suspects) < enough:
                continue
            probed = sorted(suspects, key=lambda mismatch: -mismatch.error)[:5]
            smooth = [mismatch for mismatch in probed if not self.judge.is_erratic(mismatch)]
            if 2 * len(smooth) > len(probed):
                return Failure(Cause.WRONG_FORMULA, self._shrunk(smooth[0], fails), self.passed)
            if sum(mismatch.error > OFTEN for mismatch in suspects) >= 2 * often:
                return Failure(Cause.LOST_DIGITS, self._shrunk(probed[0], fails), self.passed)
        return None

    def _failure(self, mismatch: Mismatch) -> Failure:
        has_value = cmath.isfinite(mismatch.got)

        def alike(comparison: Comparison | None) -> Mismatch | None:
            found = self._mismatch(comparison)
            return found if found and cmath.isfinite(found.got) == has_value else None

        simplest = self._shrunk(mismatch, alike)
        return Failure(self._cause(simplest), simplest, self.passed)

    def _cause(self, mismatch: Mismatch) -> Cause:
        raised, is_small = mismatch.comparison.raised, mismatch.comparison.case.is_within(20)
        if not cmath.isfinite(mismatch.got):
            overflows = isinstance(raised, OverflowError) or cmath.isinf(mismatch.got)
            return Cause.LOST_DIGITS if overflows and not is_small else Cause.NO_VALUE
        if self.passed:
            mismatch = self._onset(mismatch)
        if not cmath.isfinite(mismatch.got) or (not mismatch.got and not is_small):
            return Cause.LOST_DIGITS  # overflow or underflow on the way
        is_explained = not self.judge.mismatch(mismatch.comparison, self.rtol, as_written=True)
        if is_explained or self.judge.is_erratic(mismatch):
            return Cause.LOST_DIGITS
        return Cause.WRONG_FORMULA

    def _onset(self, mismatch: Mismatch) -> Mismatch:
        """A failure on the way to a case that passes, where the error has only begun to grow.

        Where every digit is lost, the error is smooth again: (1 - cos(x))/x^2 is 0 for tiny x.
        """
        bad = mismatch.comparison.case
        alike = (c.case for c in self.passed if c.case.numbers.keys() == bad.numbers.keys())
        good = next(alike, None)
        for _ in range(MAX_BISECTIONS):
            if good is None or mismatch.error < 30 * self.rtol:
                break
            middle = self.judge.compare(self.cases.at(_between(good, mismatch.comparison.case)))
            if middle is None:
                break
            if found := self._mismatch(middle):
                mismatch = found
            else:
                good = middle.case
        return mismatch

    def _shrunk(
        self, mismatch: Mismatch, fails: Callable[[Comparison | None], Mismatch | None]
    ) -> Mismatch:
        """The simplest failing case that changing one number at a time leads to."""
        limit, trials = self.judge.spent + MAX_WORK / 2, 0
        lengths = self.cases.specification.lengths
        places = sorted(mismatch.comparison.case.numbers, key=lambda p: (p[0] not in lengths, p))
        for place in 2 * places:
            numbers = mismatch.comparison.case.numbers
            for x in _simpler(numbers[place]) if place in numbers else ():
                if trials > MAX_SHRINKS or self.judge.spent > limit:
                    return mismatch
                trials += 1
                if found := fails(self.judge.compare(self.cases.at(numbers | {place: x}))):
                    mismatch = found
                    break
        return mismatch


def _between(a: Case, b: Case) -> Numbers:
    """Halfway between two cases, by the geometric mean where the signs agree."""

    def middle(x: Any, y: Any) -> Any:
        if isinstance(x, complex) or x == y or x * y <= 0:
            return (x + y) / 2
        return x * (y / x) ** 0.5

    return {place: middle(a.numbers.get(place, y), y) for place, y in b.numbers.items()}


def _simpler(x: Any) -> Iterator[Any]:
    """Numbers that a reader would rather see than x, the best first."""
    short = [float(y) for y in SIMPLEST if y.q in ((1,) if isinstance(x, int) else (1, 2, 4, 10))]
    yield from short[: short.index(x)] if x in short else short
    if x in short or isinstance(x, complex):
        return
    sign, size = (1 if x > 0 else -1), abs(x)
    powers = (float(f"1e{k if size > 1 else -k}") for k in range(1, 16))
    yield from (sign * y for y in powers if (y < size if size > 1 else y > size))
    for digits in range(15):
        if (rounded := float(f"{x:.{digits}e}")) == x:
            return
        yield rounded
