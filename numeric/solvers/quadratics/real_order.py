"""Units and principal ideals of a real quadratic order, by baby steps and giant steps.

In the order of discriminant Δ, the pair (Q, P) is the ideal [Q/2, (P + √Δ)/2], and the pair (t, u)
is the number (t + u√Δ)/2. A step of the continued fraction of (P + √Δ)/Q multiplies the ideal by
(P' + √Δ)/Q. The reduced principal ideals form one cycle, on which the *distance* of an ideal is
log₂ of its generator; once round is the regulator, log₂ of the fundamental unit.
Multiplying two ideals adds their distances, so the cycle is crossed in about √regulator steps
(Shanks's infrastructure). Floating point only steers: generators are built and checked exactly,
and the unit is proved to be fundamental (`fundamental_unit.py`).
"""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt, log2, prod, sqrt

from flint import fmpz
from gmpy2 import gcdext, is_prime, kronecker

from numeric.errors import NumericError
from numeric.progress import progress
from numeric.solvers.quadratics.fundamental_unit import Unit, fundamental
from numeric.solvers.quadratics.integers import MAX_DIGITS, limit_digits

Ideal = tuple[int, int]
Element = tuple[int, int]

MAX_DISCRIMINANT = 10**300  # its square root must be a float
SLACK = 0.2  # far above the rounding error of a distance, and under half of any regulator
BABY_DISTANCE_PER_GIANT_STEP = 18  # the two cost about the same


class RealOrder:
    """The quadratic order of a positive discriminant that is not a square."""

    def __init__(self, discriminant: int) -> None:
        if discriminant > MAX_DISCRIMINANT:
            raise NumericError("The discriminant has over 300 digits, which is the limit.")
        self.discriminant = discriminant
        self.floor, self.root = isqrt(discriminant), sqrt(discriminant)
        self.one: Ideal = (2, self.floor - (self.floor + discriminant) % 2)
        self._scaled_root = isqrt(discriminant << 128)
        self._margin = 2 * log2(discriminant)  # reducing a product moves it by less than this
        self._babies = {self.one: 0.0}
        self._last_baby, self._reach = self.one, 0.0
        self._stride = (self.one, 0.0)

    def times(self, first: Element, second: Element) -> Element:
        """The product of two numbers."""
        (t, u), (v, w) = first, second
        return (t * v + u * (w * self.discriminant)) // 2, (t * w + u * v) // 2

    def bits(self, t: int, u: int) -> float:
        """log₂|t + u√Δ|, without cancellation or overflow."""
        larger = log2((abs(t) << 64) + abs(u) * self._scaled_root) - 64
        return larger if t * u >= 0 else log2(abs(t * t - self.discriminant * u * u)) - larger

    def conjugate(self, ideal: Ideal) -> Ideal:
        """The conjugate of a reduced ideal."""
        Q, P = ideal
        return Q, self.floor - (self.floor + P) % Q

    def reduce(self, ideal: Ideal) -> tuple[Ideal, Element]:
        """A reduced ideal, and (t, u) such that it is (t + u√Δ)/Q times the given one."""
        discriminant, floor = self.discriminant, self.floor
        Q, P = ideal
        t, u = Q, 0
        while floor < Q:
            highest = Q >> 1 if 2 * floor < Q else floor
            P = highest - (highest + P) % Q
            t, u = (t * P + u * discriminant) // Q, (t + u * P) // Q
            Q = abs(discriminant - P * P) // Q
        return (Q, floor - (floor - P) % Q), (t, u)

    def multiply(self, first: Ideal, second: Ideal) -> tuple[Ideal, Element, int]:
        """A reduced ideal, and (t, u), d such that it is (t + u√Δ)/d times the product."""
        (Q1, P1), (Q2, P2) = first, second
        shared, _, v = gcdext(Q1 >> 1, Q2 >> 1)
        content, shift = 1, int(v) * ((P1 - P2) >> 1)
        if shared != 1:
            content, x, w = map(int, gcdext(shared, (P1 + P2) >> 1))
            shift = x * shift + w * ((self.discriminant - P2 * P2) // (2 * Q2))
        Q = Q1 * Q2 // (2 * content * content)
        ideal, multiplier = self.reduce((Q, (P2 + Q2 // content * shift) % Q))
        return ideal, multiplier, Q * content

    def cycle(self, distance: float) -> Iterator[tuple[Ideal, Element]]:
        """The reduced principal ideals with their generators, from 1 to a distance."""
        (Q, P), (t, u) = self.one, (2, 0)
        while distance >= 0:
            yield (Q, P), (t, u)
            P = self.floor - (self.floor + P) % Q
            t, u = (t * P + u * self.discriminant) // Q, (t + u * P) // Q
            distance -= log2((P + self.root) / Q)
            Q = (self.discriminant - P * P) // Q

    @property
    def regulator(self) -> float:
        """log₂ of the fundamental unit."""
        return self._circuit / self._fundamental[1]

    @property
    def fundamental_unit(self) -> Unit:
        """The least unit that is greater than 1, with its norm."""
        return self._fundamental[0]

    @cached_property
    def _fundamental(self) -> tuple[Unit, int]:
        """The fundamental unit, and how many times the search went round the cycle."""
        (t, u), norm = self.generator(self.one, self._circuit)
        if not u:
            raise ArithmeticError(f"found no unit of discriminant {self.discriminant}")
        # Conjugation reverses the cycle, so a table short of half way has a mirror image.
        period = len(self._babies)
        if self.conjugate(self._last_baby) not in self._babies:
            period = 2 * period - 1
        return fundamental((abs(t), abs(u), norm), self.discriminant, period)

    @cached_property
    def _circuit(self) -> float:
        """A multiple of the regulator. Both kinds of step grow until they meet."""
        reach = max(4 * self._margin, 2.2 * min(self.root, 1e8) ** 0.5)
        ideal, distance = self.one, 0.0
        while distance < MAX_DIGITS * log2(10):
            if period := self._take_baby_steps(reach):
                return period
            if distance < self._reach:
                ideal, distance = self._last_baby, self._reach
            for step in range(1 + int(reach / BABY_DISTANCE_PER_GIANT_STEP)):
                if step:  # the longer table may reach the ideal where the last round stopped
                    ideal, distance = self._giant_step(ideal, distance)
                if (known := self._look_up(ideal)) is not None and distance - known > SLACK:
                    return distance - known
            reach *= 1.5
        raise NumericError(
            f"The least solution has over {MAX_DIGITS:,} digits, more than can be held. "
            f"The class number formula suggests up to about {self._estimated_digits():.0e}."
        )

    @cached_property
    def unit(self) -> Element:
        """The least unit of norm 1 that is greater than 1."""
        t, u, norm = self.fundamental_unit
        return (t, u) if norm == 1 else self.square((t, u), norm)

    def locate(self, ideal: Ideal) -> float | None:
        """A distance at which a reduced ideal lies on the principal cycle, if it does."""
        circuit, walked = self._circuit, 0.0
        while (known := self._look_up(ideal)) is None:
            if walked + 2 * self._reach >= circuit + self._margin or self._last_baby == self.one:
                return None
            ideal, walked = self._giant_step(ideal, walked)
        return known - walked

    def generator(self, ideal: Ideal, distance: float) -> tuple[Element, int]:
        """A generator of a reduced ideal at a known distance, and its norm."""
        if distance < -SLACK:
            (t, u), norm = self.generator(self.conjugate(ideal), log2(ideal[0] / 2) - distance)
            return (t, -u), norm
        limit_digits(distance / log2(10), "The least solution")
        discriminant, t, u, norm = self.discriminant, fmpz(2), fmpz(0), 1
        for v, w, divisor in progress(self._compact(ideal, distance), "squaring"):
            t, u = self.square((t, u), norm)
            t, u = (t * v + u * (w * discriminant)) / divisor, (t * w + u * v) / divisor
            norm = int(fmpz(norm * norm * (v * v - discriminant * w * w)) / (divisor * divisor))
        # Each division above raises unless it is exact, so `norm` is the norm of (t, u).
        if 2 * abs(norm) != ideal[0]:
            raise ArithmeticError(f"lost the principal cycle of discriminant {discriminant}")
        return (t, u), norm

    def square(self, number: tuple[fmpz, fmpz], norm: int) -> tuple[fmpz, fmpz]:
        """The square of a number of known norm. Two squarings cost less than one and a product."""
        t, u = number
        tt, total = t * t, t + u
        uu = (tt - 4 * norm) // self.discriminant
        return tt - 2 * norm, (total * total - tt - uu) >> 1

    def _compact(self, target: Ideal, distance: float) -> list[tuple[int, int, int]]:
        """Small (v, w, d) such that α ← α²(v + w√Δ)/d leads from 1 to the target's generator."""
        discriminant, floor, root = self.discriminant, self.floor, self.root
        goals = [distance + SLACK]
        while goals[-1] > self._margin:
            goals.append(goals[-1] / 2 - 1.5)
        stages, ideal, reached = [], self.one, 0.0
        for goal in reversed(goals):
            (Q, P), (v, w), divisor = self.multiply(ideal, ideal)
            reached = 2 * reached + self.bits(v, w) - log2(divisor)
            while reached < distance - SLACK or target != (Q, P):
                following = floor - (floor + P) % Q
                if reached + (step := log2((following + root) / Q)) > goal:
                    break
                P, reached = following, reached + step
                v, w = (v * P + w * discriminant) // Q, (v + w * P) // Q
                Q = (discriminant - P * P) // Q
            stages.append((v, w, divisor))
            ideal = (Q, P)
        return stages

    def _take_baby_steps(self, reach: float) -> float | None:
        """Tabulate the cycle up to a distance. Gives the regulator if that is half way round."""
        self._tabulate(reach - self._margin)
        half, length = self._last_baby, self._reach
        self._tabulate(length + self._margin)
        if self._last_baby == self.one:
            return self._reach
        stride, (t, u), divisor = self.multiply(half, half)
        self._stride = (stride, 2 * length + self.bits(t, u) - log2(divisor))
        mirrored = self._babies.get(self.conjugate(self._last_baby))
        return None if mirrored is None else self._reach + mirrored - log2(self._last_baby[0] / 2)

    def _tabulate(self, reach: float) -> None:
        discriminant, floor, root, babies = self.discriminant, self.floor, self.root, self._babies
        (Q, P), distance = self._last_baby, self._reach
        if distance and Q == 2:
            return
        while distance < reach:
            P = floor - (floor + P) % Q
            distance += log2((P + root) / Q)
            Q = (discriminant - P * P) // Q
            babies[Q, P] = distance
            if Q == 2:
                break
        self._last_baby, self._reach = (Q, P), distance

    def _giant_step(self, ideal: Ideal, distance: float) -> tuple[Ideal, float]:
        stride, length = self._stride
        ideal, (t, u), divisor = self.multiply(ideal, stride)
        return ideal, distance + (length + self.bits(t, u) - log2(divisor))

    def _look_up(self, ideal: Ideal) -> float | None:
        """The distance of an ideal within reach of 1, on either side."""
        if ideal in self._babies:
            return self._babies[ideal]
        mirrored = self._babies.get(self.conjugate(ideal))
        return None if mirrored is None else log2(ideal[0] / 2) - mirrored

    def _estimated_digits(self) -> float:
        """The unit's length if the class number is 1, from an Euler product for L(1, χ)."""
        primes = filter(is_prime, range(2000))
        value = prod(p / (p - kronecker(self.discriminant, p)) for p in primes)
        return self.root * value / 2 / log2(10)
