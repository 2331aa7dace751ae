"""The normal forms of a conic, and the integer points of each."""

from dataclasses import dataclass
from functools import cached_property
from math import gcd, isqrt
from typing import NamedTuple

from gmpy2 import gcdext, is_square

from derive.theory.quadratics.equation import Conic, primitive
from derive.theory.quadratics.families import Curve, Family, Pair, points
from numeric.solvers.quadratics.integers import divisors, factorize, quadratic_roots
from numeric.solvers.quadratics.norm_equation import NormEquation


class Linear(NamedTuple):
    """ax + by + c."""

    a: int
    b: int
    c: int

    def __call__(self, x: int, y: int) -> int:
        return self.a * x + self.b * y + self.c

    def zeros(self) -> list[Family]:
        """The integer points of the line where it is 0, by Bézout's identity."""
        shared, r, s = map(int, gcdext(self.a, self.b))
        if self.c % shared:
            return []
        x, y = -r * self.c // shared, -s * self.c // shared
        _, (dx, dy) = primitive(self.b, -self.a)
        shift = x // dx if dx else y // dy
        return [Curve((x - shift * dx, dx, 0), (y - shift * dy, dy, 0))]


class Substitution(NamedTuple):
    """Two new unknowns, as independent linear functions of x and y."""

    first: Linear
    second: Linear

    @property
    def determinant(self) -> int:
        """The denominator of x and y in terms of the new unknowns."""
        return self.first.a * self.second.b - self.first.b * self.second.a

    def numerators(self, u: int, v: int) -> Pair:
        """x and y times the determinant, where the new unknowns are u and v."""
        (a, b, c), (d, e, f) = self
        return e * (u - c) - b * (v - f), a * (v - f) - d * (u - c)

    def integer_pairs(self, values: set[Pair] | list[Pair]) -> list[Pair]:
        """The (x, y) of those values of the new unknowns which map back to integers."""
        m = self.determinant
        scaled = (self.numerators(u, v) for u, v in values)
        return [(x // m, y // m) for x, y in scaled if x % m == 0 and y % m == 0]


@dataclass(frozen=True)
class Indivisible:
    """Every term but the constant is a multiple of `divisor`; it is 0 if there are no others."""

    divisor: int

    def families(self) -> list[Family]:
        """There are no solutions."""
        return []


@dataclass(frozen=True)
class Parabolic:
    """au² + bu + c = mv, where (u, v) runs through all integer pairs as (x, y) does."""

    change: Substitution
    a: int
    b: int
    c: int
    m: int

    @cached_property
    def residues(self) -> list[tuple[int, int]]:
        """The classes of u that make v an integer, each with its period."""
        classes = quadratic_roots(self.a, self.b, self.c, factorize(self.m))
        return sorted((r - period if 2 * r > period else r, period) for r, period in classes)

    @cached_property
    def roots(self) -> list[int]:
        """The integers u at which the left side is 0."""
        a, b, c = self.a, self.b, self.c
        if a == 0:
            return [-c // b]
        if not is_square(square := b * b - 4 * a * c):
            return []
        tops = {-b - isqrt(square), -b + isqrt(square)}
        return sorted(top // (2 * a) for top in tops if top % (2 * a) == 0)

    def families(self) -> list[Family]:
        """A line for each root if m is 0; otherwise a parabola for each residue."""
        if self.m == 0:
            return [line for u in self.roots for line in self.change.first._replace(c=-u).zeros()]
        a, b, c, m = self.a, self.b, self.c, self.m
        curves: list[Family] = []
        for r, n in self.residues:
            u, v = (r, n, 0), (((a * r + b) * r + c) // m, (2 * a * r + b) * n // m, a * n * n // m)
            x, y = zip(*map(self.change.numerators, u, v))
            curves.append(Curve(x, y))
        return curves


@dataclass(frozen=True)
class Squares:
    """X² − DY² = N."""

    change: Substitution
    D: int
    N: int

    @cached_property
    def equation(self) -> NormEquation:
        """The solver, for N ≠ 0 and D not a square."""
        return NormEquation(self.D, self.N)

    @cached_property
    def values(self) -> set[Pair]:
        """Every (X, Y), when D is negative, or N is 0 and D is not a square."""
        if self.N <= 0:
            return set() if self.N else {(0, 0)}
        return self.equation.all_solutions()

    def families(self) -> list[Family]:
        """The finitely many solutions."""
        return points(self.change.integer_pairs(self.values))


@dataclass(frozen=True)
class Factored:
    """kUV = N. It comes from a difference of `squares` unless there is no x² or y²."""

    change: Substitution
    k: int
    N: int
    squares: Squares | None

    @cached_property
    def values(self) -> list[Pair]:
        """Every (U, V), for N ≠ 0."""
        n, remainder = divmod(self.N, self.k)
        found = [] if remainder else divisors(factorize(n))
        return [(sign * d, sign * n // d) for d in found for sign in (1, -1)]

    def families(self) -> list[Family]:
        """Two lines if N is 0; otherwise at most one pair for each divisor."""
        if self.N == 0:
            return self.change.first.zeros() + self.change.second.zeros()
        return points(self.change.integer_pairs(self.values))


def parabolic(conic: Conic) -> Parabolic:
    """The form of a conic whose quadratic part is a multiple of a square, or absent."""
    a, b, c, d, e, f = conic
    _, (p, q) = primitive(2 * a, b) if a else primitive(0, 1) if c else primitive(d, e)
    _, s, r = map(int, gcdext(p, -q))  # u = px + qy and v = rx + sy, with ps − qr = 1
    change = Substitution(Linear(p, q, 0), Linear(r, s, 0))
    return Parabolic(change, (a + c) // (p * p + q * q), d * s - e * r, f, d * q - e * p)


def complete_squares(conic: Conic) -> Squares:
    """X² − DY² = N with small coefficients, for a central conic that has x² or y²."""
    a, b, c, d, e, f = conic
    if conic.starts_with_y:
        a, c, d, e = c, a, e, d
    discriminant, E, F = conic.discriminant, b * d - 2 * a * e, d * d - 4 * a * f
    # Δ(2ax + by + d)² − (Δy + E)² = ΔF − E²
    terms = []
    for weight, (p, q, r) in ((discriminant, (2 * a, b, d)), (-1, (0, discriminant, E))):
        content, form = primitive(q, p, r) if conic.starts_with_y else primitive(p, q, r)
        terms.append((weight * content * content, Linear(*form)))
    shared = gcd(terms[0][0], terms[1][0], discriminant * F - E * E)
    terms = [(weight // shared, form) for weight, form in terms]
    (A, U), (B, V) = sorted(terms, key=lambda term: (not is_square(abs(term[0])), abs(term[0])))
    k = A // abs(A) if is_square(abs(A)) else A  # makes the first term a square
    X = Linear(*(isqrt(k * A) * coefficient for coefficient in U))
    return Squares(Substitution(X, V), -k * B, k * (discriminant * F - E * E) // shared)


def factored(conic: Conic) -> Factored:
    """The form of a conic whose discriminant is a positive square."""
    a, b, c, d, e, f = conic
    if a == c == 0:
        squares, factors, N = None, [[b, 0, e], [0, b, d]], d * e - b * f
    else:
        squares = complete_squares(conic)
        root, N = isqrt(squares.D), squares.N
        factors = [[p + sign * root * q for p, q in zip(*squares.change)] for sign in (-1, 1)]
    (j, U), (k, V) = (primitive(*factor) for factor in factors)
    _, (k, N) = primitive(j * k, N)
    return Factored(Substitution(Linear(*U), Linear(*V)), k, N, squares)
