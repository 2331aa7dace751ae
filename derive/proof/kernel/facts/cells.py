"""Whether some polynomials are all positive at one point: cylindrical decomposition.

The set in question is open, so only the cells of full dimension matter. Each has a rational
point, and Brown's projection (leading coefficients, discriminants, resultants) delineates them.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise
from math import prod

from flint import fmpq, fmpq_mpoly, fmpq_poly

from derive.proof.algebra.multivariate import coefficients, constant_term, factorise, variables
from derive.proof.budget import Work


def common_positive_point(
    polynomials: list[fmpq_mpoly], work: Work | None = None
) -> dict[int, fmpq] | None:
    """Values of the variables that matter, or None if there is no such point."""
    work = work or Work(200_000, "The region has too many cells.")
    levels = _project(polynomials, work)

    def lift(pending: list[fmpq_mpoly], point: dict[int, fmpq]) -> dict[int, fmpq] | None:
        if any(p.is_constant() and constant_term(p) <= 0 for p in pending):
            return None
        if not (pending := [p for p in pending if not p.is_constant()]):
            return point
        index, walls = levels[len(point)]
        work.spend(len(walls) + len(pending))
        product = prod((_univariate(w.subs(point), index) for w in walls), start=fmpq_poly([1]))
        for value in _between_roots(product, work):
            found = lift([p.subs({index: value}) for p in pending], point | {index: value})
            if found is not None:
                return found
        return None

    return lift(polynomials, {})


def resultant(a: fmpq_mpoly, b: fmpq_mpoly, index: int, work: Work) -> fmpq_mpoly:
    """A polynomial without the variable that vanishes wherever both do."""
    m, n = int(a.degrees()[index]), int(b.degrees()[index])
    degrees = [int(n * i + m * j) for i, j in zip(a.degrees(), b.degrees())]
    dense = prod(degree + 1 for v, degree in enumerate(degrees) if v != index)
    sparse = len(a) ** min(n, 20) * len(b) ** min(m, 20)
    work.spend(2 + min(dense, sparse) * (m + n) // 40)
    return a.resultant(b, index)


def _project(polynomials: list[fmpq_mpoly], work: Work) -> list[tuple[int, list[fmpq_mpoly]]]:
    """Each variable with the polynomials whose roots bound its cells, the base first."""
    levels = []
    unused = {index for polynomial in polynomials for index in variables(polynomial)}
    while unused:
        work.spend(sum(1 + len(polynomial) // 2 for polynomial in polynomials))
        factors = list({str(f): f for p in polynomials for f, _ in factorise(p)[1]}.values())
        index = min(unused, key=lambda i: sorted((f.degrees()[i] for f in factors), reverse=True))
        unused.remove(index)
        walls = [f for f in factors if f.degrees()[index]]
        polynomials = [f for f in factors if not f.degrees()[index]]
        levels.append((index, walls))
        if unused:
            polynomials += [coefficients(wall, index)[-1] for wall in walls]
            polynomials += [resultant(wall, wall.derivative(index), index, work) for wall in walls]
            polynomials += [resultant(a, b, index, work) for a, b in combinations(walls, 2)]
    return levels[::-1]


def _univariate(polynomial: fmpq_mpoly, index: int) -> fmpq_poly:
    return fmpq_poly([constant_term(part) for part in coefficients(polynomial, index)])


def _between_roots(polynomial: fmpq_poly, work: Work) -> Iterator[fmpq]:
    """One rational number in each interval that the real roots leave, by bisection."""
    squarefree = polynomial / polynomial.gcd(polynomial.derivative())
    reach = _root_bound(squarefree)
    yield -reach
    intervals = [(-reach, reach)]
    while intervals:
        low, high = intervals.pop()
        work.spend(1 + squarefree.degree() ** 2 // 200)
        if (count := _sign_changes(squarefree, low, high)) == 1:
            yield high
        elif count:
            middle = (low + high) / 2
            while squarefree(middle) == 0:
                middle = (middle + high) / 2
            intervals += [(middle, high), (low, middle)]


def _root_bound(polynomial: fmpq_poly) -> fmpq:
    """A power of two that exceeds every root in size (Fujiwara's bound)."""
    top, *rest = (abs(c).bit_length() for c in reversed(polynomial.numer().coeffs()))
    return fmpq(2) ** (2 + max([0, *((bits - top + 1) // i for i, bits in enumerate(rest, 1))]))


def _sign_changes(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> int:
    """Descartes' bound on the number of roots in an open interval. It is exact if 0 or 1."""
    on_unit_interval = polynomial(fmpq_poly([low, high - low])).numer()
    on_half_line = fmpq_poly(on_unit_interval.coeffs()[::-1])(fmpq_poly([1, 1])).numer()
    return sum(a != b for a, b in pairwise(c > 0 for c in on_half_line.coeffs() if c != 0))
