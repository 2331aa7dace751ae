"""Every local maximum of a one-parameter likelihood with rational cells, by root isolation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, prod

import numpy as np
import sympy
from flint import arb, fmpq, fmpq_poly
from sympy import Expr, Symbol

from numeric.exact.precision import working_precision
from numeric.solvers.incomplete.likelihood import Family

BITS = 192


@dataclass(frozen=True)
class RationalLikelihood:
    """Cell probabilities as constants times powers of the same few coprime polynomials."""

    factors: list[fmpq_poly]
    powers: list[list[int]]  # one row a factor, one column a cell
    ends: tuple[fmpq, fmpq]

    @classmethod
    def of(cls, family: Family) -> "RationalLikelihood | None":
        """The family in this form, if it has one parameter in a bounded range and is rational."""
        walls = family.region.walls
        lows, highs = ([-w[1] / w[0] for w in walls if side * w[0] > 0] for side in (1, -1))
        if len(family.parameters) > 1 or family.plain != family.kinds or not (lows and highs):
            return None
        cells = [_powers(kind.log_probability, family.parameters[0]) for kind in family.kinds]
        if any(cell is None for cell in cells):
            return None
        known = [cell for cell in cells if cell is not None]
        factors = list(dict.fromkeys(factor for cell in known for factor in cell))
        return cls(
            [fmpq_poly(list(factor)) for factor in factors],
            [[cell.get(factor, 0) for cell in known] for factor in factors],
            (fmpq(*max(lows).as_integer_ratio()), fmpq(*min(highs).as_integer_ratio())),
        )

    def score_polynomial(self, counts: Sequence[int]) -> fmpq_poly:
        """The numerator of the score, whose roots are the stationary points."""
        numerator, denominator = fmpq_poly(0), fmpq_poly(1)
        for factor, power in self._present(counts):
            numerator = numerator * factor + power * factor.derivative() * denominator
            denominator *= factor
        return numerator

    def maxima(self, counts: Sequence[int]) -> np.ndarray:
        """The local maxima, highest first, ends included. None at all if the likelihood is flat."""
        score, (low, high) = self.score_polynomial(counts), self.ends
        if score == 0:
            return np.empty(0)
        score //= score.gcd(score.derivative())
        score //= score.gcd(prod(fmpq_poly([-end, 1]) for end in self.ends))
        with working_precision(BITS):
            roots = [z.real for z, _ in score.numer().complex_roots() if z.imag.is_zero()]
            points = [low, *sorted(x for x in roots if low < x < high), high]
            present = self._present(counts)
            heights = [-inf, *(_height(present, x) for x in points), -inf]
            peaks = [i for i in range(len(points)) if heights[i] < heights[i + 1] > heights[i + 2]]
            peaks.sort(key=lambda i: heights[i + 1], reverse=True)
            return np.array([float(arb(points[i])) for i in peaks])

    def _present(self, counts: Sequence[int]) -> list[tuple[fmpq_poly, int]]:
        powers = [sum(p * int(n) for p, n in zip(row, counts)) for row in self.powers]
        return [(factor, power) for factor, power in zip(self.factors, powers) if power]


def _height(present: list[tuple[fmpq_poly, int]], x: fmpq | arb) -> arb | float:
    """The log-likelihood, but for a constant."""
    height = arb(0)
    for factor, power in present:
        value = factor(x) if isinstance(x, fmpq) else factor.numer()(x) / factor.denom()
        if value == 0:
            return -inf * power
        height += power * abs(arb(value)).log()
    return height.mid()


def _powers(log_probability: Expr, x: Symbol) -> dict[tuple[fmpq, ...], int] | None:
    """The power of each irreducible factor, if this is a sum of logarithms of polynomials."""
    powers: dict[tuple[fmpq, ...], int] = {}
    for term in sympy.Add.make_args(log_probability):
        if not term.has(x):
            continue
        multiple, logarithm = term.as_coeff_Mul()
        if not (multiple.is_Integer and isinstance(logarithm, sympy.log)):
            return None
        polynomial = logarithm.args[0].as_poly(x)
        if polynomial is None or not all(c.is_Rational for c in polynomial.coeffs()):
            return None
        exact = fmpq_poly([fmpq(c.p, c.q) for c in reversed(polynomial.all_coeffs())])
        for factor, power in exact.factor()[1]:
            key = tuple(factor.coeffs())
            powers[key] = powers.get(key, 0) + int(multiple) * power
    return powers
