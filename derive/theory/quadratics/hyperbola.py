"""The integer points of a hyperbola with irrational asymptotes, as orbits of one recurrence.

Multiplying X + Y√D by a unit keeps X² − DY² = N. Whether a pair (X, Y) maps back to integers
depends only on its residues modulo the determinant of the substitution, and these repeat as the
power of the unit grows. So one period of each class shows every orbit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from math import log10

from gmpy2 import mpq, mpz

from derive.theory.quadratics.families import Family, Orbit, Pair, Recurrence, by_size, size
from derive.theory.quadratics.forms import Squares
from numeric.errors import NumericError
from numeric.progress import progress
from numeric.solvers.quadratics.integers import MAX_CASES, limit_cases, limit_digits

Surd = tuple[mpq, mpq]  # p + q√D


@dataclass(frozen=True)
class Hyperbola(Squares):
    """X² − DY² = N, where D is positive and not a square, and N is not 0."""

    @cached_property
    def residues(self) -> list[Surd]:
        """The unit's powers from the 0th, reduced, until ± one is a step in integers."""
        (p, q), m = self.equation.unit, self._modulus
        trace, residues = 2 * p % m, [(mpq(1), mpq(0)), (p % m, q % m)]
        for period in progress(count(1), "powers of the unit"):
            (p, q), (r, s) = residues[-2:]
            if self._is_integral((r, s)) or self._is_integral((-r, -s)):
                break
            if period > MAX_CASES:
                raise NumericError(
                    f"The recurrence is beyond the {MAX_CASES:,}th power of the unit, which is "
                    f"the limit: it has over {period * self._unit_digits:.2g} digits."
                )
            residues.append(((trace * r - p) % m, (trace * s - q) % m))
        return residues[:-1]

    @cached_property
    def sign(self) -> int:
        """The sign with which the unit's power at the end of a period is a step in integers."""
        return 1 if self._is_integral(self._times(self.residues[-1], self.equation.unit)) else -1

    @cached_property
    def recurrence(self) -> Recurrence:
        """The effect on (x, y) of the least power of the unit that keeps every pair integral."""
        p, q = self._power(len(self.residues))
        return Recurrence(*map(mpz, self._step((self.sign * p, self.sign * q))))

    def families(self) -> list[Family]:
        """One orbit for each class, sign and power of the unit that maps back to integers."""
        starts = list(self._integral_starts()) if self.equation.classes else []
        if not starts:
            return []
        digits = len(self.residues) * self._unit_digits
        limit_digits(digits * (len(starts) + 6), "The seeds and their recurrence")
        values = [self._times(self._power(k), start) for start, k in progress(starts, "seeds")]
        pairs = self.change.integer_pairs([(mpz(X), mpz(Y)) for X, Y in values])
        return [
            Orbit(seed, self.recurrence) for seed in sorted(map(self._least, pairs), key=by_size)
        ]

    def pairs_within(self, bound: int) -> list[Pair]:
        """The solutions up to a size, found without the unit, however large that is."""
        a, b, c = map(abs, self.change.second)
        pairs = self.change.integer_pairs(self.equation.solutions_up_to((a + b) * bound + c))
        return [pair for pair in pairs if size(pair) <= bound]

    @property
    def _modulus(self) -> int:
        """The determinant, times a common denominator of all powers of the unit."""
        return self.change.determinant * 2 * self.equation.unit[1].denominator

    @property
    def _unit_digits(self) -> float:
        return log10(int(2 * self.equation.unit[0]) - 1)

    def _integral_starts(self) -> Iterator[tuple[Pair, int]]:
        m, period = self._modulus, len(self.residues)
        limit_cases(len(self.equation.classes) * period, "classes of solutions")
        for (X, Y), sign in progress(list(product(self.equation.classes, (1, -1))), "classes"):
            start = (sign * X % m, sign * Y % m)
            for k, residue in enumerate(self.residues):
                if self.change.integer_pairs([self._times(residue, start)]):
                    # One step back gives a smaller seed in the second half of the period.
                    flip, power = (1, k) if 2 * k <= period else (self.sign, k - period)
                    yield (flip * sign * X, flip * sign * Y), power

    def _least(self, pair: Pair) -> Pair:
        for step in (self.recurrence, self.recurrence.inverse()):
            while by_size(following := step(pair)) < by_size(pair):
                pair = following
        return pair

    def _times(self, first: Surd, second: Surd) -> Surd:
        (p, q), (r, s) = first, second
        return p * r + q * (s * self.D), p * s + q * r

    def _power(self, k: int) -> Surd:
        (p, q), power = self.equation.unit, (mpq(1), mpq(0))
        for bit in f"{abs(k):b}":
            power = self._times(power, power)
            if bit == "1":
                power = self._times(power, (p, q if k > 0 else -q))
        return power

    def _is_integral(self, unit: Surd) -> bool:
        return all(coefficient.denominator == 1 for coefficient in self._step(unit))

    def _step(self, unit: Surd) -> list[mpq]:
        """The six coefficients of the map that multiplying by a unit makes of (x, y)."""
        (X, Y), m = self.change, self.change.determinant
        (c, f), (a, d), (b, e) = (
            self.change.numerators(*self._times(unit, (X(*corner), Y(*corner))))
            for corner in ((0, 0), (1, 0), (0, 1))
        )
        return [part / m for part in (a - c, b - c, c, d - f, e - f, f)]
