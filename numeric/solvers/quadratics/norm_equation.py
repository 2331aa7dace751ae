"""All integer solutions of X² − DY² = N, where D is not a square and N is not 0.

A solution is a number of norm N in a quadratic order. After dividing out a common factor f, it
generates an ideal of norm m = |N|/f², and there is one such ideal for each square root of the
discriminant modulo 4m. So there are finitely many ideals to test for a generator (Lagrange).
"""

from collections import defaultdict
from functools import cached_property
from itertools import product
from math import gcd, log2, prod

from gmpy2 import mpq

from numeric.progress import progress
from numeric.solvers.quadratics.integers import (
    factorize,
    limit_cases,
    limit_digits,
    quadratic_roots,
)
from numeric.solvers.quadratics.real_order import Element, Ideal, RealOrder

Pair = tuple[int, int]


class NormEquation:
    """X² − DY² = N, held as t² − Δu² = 4n with X = st/2, Y = u and s as large as it can be."""

    def __init__(self, D: int, N: int) -> None:
        self.D, self.N = D, N
        self._factors = factorize(N)
        self._discriminant, self._norm, self._scale = 4 * D, N, 1
        for p in self._factors:
            while self._factors[p] >= 2 and self._discriminant % (4 * p * p) in (0, p * p):
                self._factors[p] -= 2
                self._discriminant //= p * p
                self._norm //= p * p
                self._scale *= p

    @cached_property
    def ideals(self) -> list[tuple[int, Ideal]]:
        """Each common factor f with each invertible ideal of norm |n|/f², up to conjugation."""
        discriminant, parity = self._discriminant, self._discriminant % 2
        limit_cases(prod(exponent + 1 for exponent in self._factors.values()), "ideals")
        found = []
        for halves in product(*(range(exponent // 2 + 1) for exponent in self._factors.values())):
            f = prod(p**half for p, half in zip(self._factors, halves))
            rest = {p: k - 2 * half for (p, k), half in zip(self._factors.items(), halves)}
            m = abs(self._norm) // (f * f)
            for residue, period in quadratic_roots(1, parity, (parity - discriminant) // 4, rest):
                for P in range(2 * residue + parity, m + 1, 2 * period):
                    if gcd(m, P, (P * P - discriminant) // (4 * m)) == 1:
                        found.append((f, (2 * m, P)))
        return found

    def all_solutions(self) -> set[Pair]:
        """The finitely many solutions, for negative D."""
        discriminant = self._discriminant
        units = [(t, u) for t in range(3) for u in (-1, 0, 1) if t * t - discriminant * u * u == 4]
        solutions = set()
        for f, (Q, P) in progress(self.ideals if self.N > 0 else [], "classes"):
            t, u = Q, 0
            while True:  # Gauss's reduction
                P = Q // 2 - (Q // 2 + P) % Q
                if (smaller := (P * P - discriminant) // Q) >= Q:
                    break
                t, u, Q = (t * P + u * discriminant) // Q, (t + u * P) // Q, smaller
            for v, w in units if Q == 2 else []:
                solutions |= self._signed(
                    f, (t * v + u * w * discriminant) // 2, (t * w + u * v) // 2
                )
        return solutions

    @cached_property
    def unit(self) -> tuple[mpq, mpq]:
        """The least p + q√D > 1 of norm 1 in the order, which carries solutions to solutions."""
        t, u = map(int, self._order.unit)
        return mpq(t, 2), mpq(u, self._scale)

    @cached_property
    def classes(self) -> list[Pair]:
        """For positive D, the least solution in each class ±(X + Y√D)·unitᵏ, with Y ≥ 0."""
        order, least = self._order, set()
        for f, ideal in progress(self.ideals, "classes"):
            if (generator := self._least_generator(ideal)) is None:
                continue
            X, Y = f * abs(generator[0]) * self._scale // 2, f * abs(generator[1])
            is_ambiguous = ideal[1] in (0, ideal[0] // 2)
            least |= {(X, Y)} if is_ambiguous else {(X, Y), (-X, Y)}
            limit_digits(len(least) * order.regulator / 2 / log2(10), "The least solutions")
        return sorted(least, key=lambda pair: (pair[1], -pair[0]))

    def solutions_up_to(self, bound: int) -> set[Pair]:
        """The solutions with |Y| ≤ bound, for positive D. This does not need the unit."""
        order = self._order
        wanted = defaultdict(list)
        for f, ideal in progress(self.ideals, "classes"):
            reduced, (t, u) = order.reduce(ideal)
            wanted[reduced].append((f, (t, -u)))
            wanted[order.conjugate(reduced)].append((f, (t, u)))
        distance = log2(bound + 1) + log2(abs(self._norm)) + 2 * log2(4 * self._discriminant)
        solutions = set()
        for ideal, generator in order.cycle(distance if wanted else -1):
            for f, multiplier in wanted.get(ideal, ()):
                t, u = (part // (ideal[0] // 2) for part in order.times(generator, multiplier))
                if f * abs(u) <= bound and (t * t > self._discriminant * u * u) == (self.N > 0):
                    solutions |= self._signed(f, t, u)
        return solutions

    def _signed(self, f: int, t: int, u: int) -> set[Pair]:
        X, Y = f * t * self._scale // 2, f * u
        return {(X, Y), (X, -Y), (-X, Y), (-X, -Y)}

    @cached_property
    def _order(self) -> RealOrder:
        return RealOrder(self._discriminant)

    def _least_generator(self, ideal: Ideal) -> Element | None:
        """The ideal's generator with the least |u| among those whose norm has the sign of N."""
        order = self._order
        reduced, (t, u) = order.reduce(ideal)
        if (found := order.locate(reduced)) is None:
            return None
        # A generator is least when it is as large as its conjugate.
        balanced = order.bits(t, u) - log2(2 * ideal[0]) / 2
        sign = self.N * (t * t - self._discriminant * u * u)
        for distance in _nearest(balanced, found, order.regulator):
            generator, norm = order.generator(reduced, distance)
            if norm * sign > 0:
                v, w = order.times(generator, (t, -u))
                return int(v // abs(norm)), int(w // abs(norm))
        return None


def _nearest(target: float, start: float, period: float) -> list[float]:
    """The two values start + k·period on either side of a target, the nearer first."""
    below = target - (target - start) % period
    return sorted((below, below + period), key=lambda value: abs(value - target))
