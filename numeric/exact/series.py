"""Infinite series: term by term if they converge quickly, else with an estimated tail."""

from collections.abc import Callable
from itertools import pairwise

import sympy
from flint import arb, fmpq

from numeric.exact.arithmetic import (
    HALF,
    Infinity,
    Number,
    ball,
    epsilon,
    magnitude,
    widen,
)
from numeric.exact.body import REMOTE, Body
from numeric.exact.extrapolation import (
    best_effort,
    extrapolate,
    has_fallen,
    is_settled,
    unbounded,
    window,
)
from numeric.exact.failures import Diverges, Exhausted, NoValue, Unknown
from numeric.exact.frame import Frame
from numeric.exact.landmarks import far_peaks, simple_landmarks
from numeric.exact.tanh_sinh import double_exponential

MAX_TERMS = 2**17
MAX_DOUBLINGS = 7  # of the window


def estimated_sum(frame: Frame, body: Body, first: int, step: int) -> Number:
    """The sum at first, first + step, and so on, with an estimated error."""
    frame.rigorous = False
    return _Series(frame, body, first, step).total()


class _Series:
    """The terms at start, start + step, start + 2 step, ..."""

    def __init__(self, frame: Frame, body: Body, start: int, step: int) -> None:
        self.frame, self.body, self.start, self.step = frame, body, start, step
        self.terms: list[Number] = []
        self.scale = arb(0)
        peaks = far_peaks(frame, body, fmpq(start), Infinity(step))
        marks = (step * ball(x - start) for x in simple_landmarks(frame, body) + peaks)
        self.marks = [int(x.mid().floor().unique_fmpz()) for x in marks if 0 < x < 2**60]

    def total(self) -> Number:
        count = max([16, *(2 * mark + 4 for mark in self.marks if mark < MAX_TERMS // 16)])
        windowed: list[Number] = []
        estimate = None
        while count <= MAX_TERMS:
            recent = self._extend(count)
            if self._is_negligible(recent) and self._stays_negligible():
                return widen(sum(self.terms), 4 * recent)
            is_tail = not self._is_negligible(recent) and all(2 * m < count for m in self.marks)
            if is_tail and count >= 2 * self.frame.bits and not self._is_geometric():
                if not windowed and (infinity := self._divergence()):
                    return infinity
                if (tail := self._smooth_tail()) is not None:
                    return sum(self.terms) + tail
                windowed.append(self._windowed())
                estimate = extrapolate(windowed) if self._stays_small() else None
                if is_settled(self.frame, estimate, self.scale):
                    return estimate
                if len(windowed) > MAX_DOUBLINGS:
                    break
            count *= 2
        return best_effort(estimate, self.scale, "a series")

    def _at(self, n: Number) -> Number:
        return self.start + self.step * n

    def _extend(self, count: int) -> arb:
        """Compute this many terms in all, and give the size of the last quarter."""
        for n in range(len(self.terms), count):
            term = self.body(self.frame, fmpq(self._at(n)))
            self.terms.append(ball(term))
            self.scale += magnitude(term)
        return sum(map(magnitude, self.terms[-count // 4 :]), arb(0)).upper()

    def _is_negligible(self, size: arb) -> bool:
        return bool(size <= self.scale.upper() * epsilon(self.frame.bits))

    def _is_geometric(self) -> bool:
        """Whether the terms fall so fast that a few more doublings will finish the sum."""
        recent = max(map(magnitude, self.terms[-8:]))
        return bool(0 < recent < self.scale * epsilon(self.frame.bits // 2 + 16))

    def _probe(self, n: int) -> Number | None:
        """A far term, if it can be had cheaply."""
        try:
            with self.frame.allowance(50_000):
                return self.body.accurately(
                    self.frame, fmpq(self._at(n)), 2 * n.bit_length(), epsilon(2**16)
                )
        except (Unknown, Diverges, Exhausted):
            return None

    def _stays_negligible(self) -> bool:
        """Whether far terms are negligible too, so that no second hump is to come."""
        count = len(self.terms)
        places = [count << shift for shift in (1, 2, 4, 8, 16, 40)]
        places += [mark + side for mark in self.marks if mark >= count for side in (-1, 0, 1)]
        terms = ((n, self._probe(n + parity)) for n in places for parity in (0, 1))
        return all(t is None or self._is_negligible(n * magnitude(t)) for n, t in terms)

    def _far_terms(self, size: int, count: int) -> list[Number]:
        terms = [self._probe(2**size + n) for n in range(count)]
        return [term for term in terms if term is not None and term.rel_accuracy_bits() > 8]

    def _stays_small(self) -> bool:
        """Whether the terms tend to zero. A window would give 1 - 1 + 1 - ... a sum."""
        if far := self._far_terms(64, 4):
            return bool(max(map(magnitude, far)) < max(map(magnitude, self.terms[-16:])) / 2)
        quarter = len(self.terms) // 4
        early, late = self.terms[quarter : 2 * quarter], self.terms[-quarter:]
        return bool(max(map(magnitude, late)) < 0.8 * max(map(magnitude, early)))

    def _divergence(self) -> Infinity | None:
        """The infinite sum, if terms far out show that it is so. Raises if they oscillate."""
        sizes = (64, 128, 256)
        far = [self._far_terms(size, 12) for size in sizes]
        if not all(len(terms) == 12 for terms in far):
            return None
        remote = self.body.remotely(self.frame, self.step * REMOTE)
        if all(map(_is_steady, far)):
            shares = [terms[0] * 2**size for size, terms in zip(sizes, far)]
            return unbounded(self.frame, shares, None if remote is None else remote * REMOTE)
        if has_fallen(remote, max(map(magnitude, far[-1]))):
            return None
        if max(map(magnitude, far[-1])) > 0.95 * max(map(magnitude, far[0])):
            for direction in (1, -1):
                if all(type(term) is arb and direction * term > 0 for term in far[-1]):
                    self.frame.diverged = True
                    return Infinity(direction)
            raise Diverges("the terms of a series do not tend to zero")
        return None

    def _windowed(self) -> Number:
        count = len(self.terms)
        self.frame.spend(16 * count)
        return sum(term * window(self.frame, arb(n) / count) for n, term in enumerate(self.terms))

    def _smooth_tail(self) -> Number | None:
        """The rest of the sum by Gregory's formula: an integral, corrected by differences."""
        frame, count = self.frame, len(self.terms)
        tolerance = self.scale.upper() * epsilon(frame.bits)
        try:
            with frame.precision(2 * frame.bits):
                corrections = _gregory(
                    lambda n: ball(self.body(frame, self._at(count + n))),
                    tolerance,
                    frame.bits // 4,
                )
            if corrections is None:
                return None
            start = fmpq(self._at(count))
            if self.body.expr.has(sympy.sin, sympy.cos) and not _is_steady(self._far_terms(64, 4)):
                return None  # a slow wave is smooth too, but quadrature would misjudge its tail
            return corrections + double_exponential(frame, self.body, start, Infinity(self.step))
        except NoValue:
            return None


def _is_steady(terms: list[Number]) -> bool:
    """Whether consecutive terms change slowly for their size."""
    return all(magnitude(b - a) < magnitude(a) / 2**20 for a, b in pairwise(terms))


def _gregory(f: Callable[[fmpq], Number], tolerance: arb, most: int) -> Number | None:
    """f(0) + f(1) + ... less the integral of f from 0, if f is smooth between the integers."""
    weights = [fmpq(1)]  # the coefficients of x/log(1 + x)
    diagonal: list[Number] = []
    total = halfway = arb(0)
    newton = fmpq(1)
    for order in range(most):
        diagonal.append(f(fmpq(order)))
        for j in range(order - 1, -1, -1):
            diagonal[j] = diagonal[j + 1] - diagonal[j]
        weights.append(sum(w * fmpq((-1) ** j, j + 2) for j, w in enumerate(reversed(weights))))
        total += weights[-1] * diagonal[0]
        halfway += newton * diagonal[0]
        newton *= (HALF - order) / (order + 1)
        if order > 2 and magnitude(diagonal[0]) < tolerance:
            is_smooth = magnitude(f(HALF) - halfway) < 16 * tolerance
            return widen(total, 16 * tolerance) if is_smooth else None
        if order == 4 and magnitude(diagonal[0]) > magnitude(diagonal[-1]):
            return None
    return None
