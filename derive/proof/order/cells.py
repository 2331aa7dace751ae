"""Whether some polynomials are all positive at one point: cylindrical decomposition.

The set in question is open, so only the cells of full dimension matter. Each has a rational
point, and Brown's projection (leading coefficients, discriminants, resultants) delineates them.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise
from math import prod

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly

from derive.proof import budget
from derive.proof.rational import coefficients, constant_term, factorise, variables

MAX_PROJECTED = 40
MAX_RESULTANT_COST = 40_000
MAX_SAMPLES = 3000


def common_positive_point(polynomials: list[fmpq_mpoly]) -> dict[int, fmpq] | None:
    """Values of the variables that matter, or None if there is no such point."""
    levels = _project(polynomials)
    stack = [(0, polynomials, dict[int, fmpq]())]
    for _ in range(MAX_SAMPLES):
        if not stack:
            return None
        budget.check()
        depth, pending, point = stack.pop()
        if any(p.is_constant() and constant_term(p) <= 0 for p in pending):
            continue
        pending = [p for p in pending if not p.is_constant()]
        if not pending:
            return point
        index, walls = levels[depth]
        for value in _between_roots([_univariate(wall.subs(point), index) for wall in walls]):
            stack.append(
                (depth + 1, [p.subs({index: value}) for p in pending], point | {index: value})
            )
    raise budget.TooLarge("The region has too many cells.")


def resultant(a: fmpq_mpoly, b: fmpq_mpoly, index: int) -> fmpq_mpoly:
    """A polynomial without the variable that vanishes wherever both do, within the size budget."""
    budget.check()
    others = len({*variables(a), *variables(b)}) - 1
    if (a.total_degree() * b.total_degree()) ** max(others, 1) > MAX_RESULTANT_COST:
        raise budget.TooLarge("A resultant is too large.")
    return a.resultant(b, index)


def _project(polynomials: list[fmpq_mpoly]) -> list[tuple[int, list[fmpq_mpoly]]]:
    """Each variable with the polynomials whose roots bound its cells, the base first."""
    levels = []
    unused = {index for polynomial in polynomials for index in variables(polynomial)}
    while unused:
        factors = list({str(f): f for p in polynomials for f, _ in factorise(p)[1]}.values())
        index = min(unused, key=lambda i: sorted((f.degrees()[i] for f in factors), reverse=True))
        unused.remove(index)
        walls = [f for f in factors if f.degrees()[index]]
        polynomials = [f for f in factors if not f.degrees()[index]]
        levels.append((index, walls))
        if unused:
            if len(walls) > MAX_PROJECTED:
                raise budget.TooLarge("The region has too many boundaries.")
            polynomials += [coefficients(wall, index)[-1] for wall in walls]
            polynomials += [resultant(wall, wall.derivative(index), index) for wall in walls]
            polynomials += [resultant(a, b, index) for a, b in combinations(walls, 2)]
    return levels[::-1]


def _univariate(polynomial: fmpq_mpoly, index: int) -> fmpq_poly:
    return fmpq_poly([constant_term(part) for part in coefficients(polynomial, index)])


def _between_roots(polynomials: list[fmpq_poly]) -> Iterator[fmpq]:
    """One rational number in each interval that the real roots leave."""
    product = prod(polynomials, start=fmpq_poly([1]))
    if product.degree() > 300:
        raise budget.TooLarge("A polynomial has too many roots to isolate.")
    # The roots of one squarefree polynomial come in disjoint balls, the real ones exactly real.
    squarefree = product / product.gcd(product.derivative())
    roots = [root.real for root, _ in squarefree.complex_roots() if root.imag.is_zero()]
    balls = sorted(map(ends, roots))
    if not balls:
        yield fmpq(0)
        return
    yield fmpq(balls[0][0].floor() - 1)
    for (_, low), (high, _) in pairwise(balls):
        if low >= high:
            raise budget.TooLarge("Two roots are too close to separate.")
        scale = (2 / (high - low)).ceil()
        yield fmpq((low * scale).floor() + 1, scale)
    yield fmpq(balls[-1][1].ceil() + 1)


def ends(ball: arb) -> tuple[fmpq, fmpq]:
    """The ends of a ball, exactly."""
    middle, radius = ball.mid().fmpq(), ball.rad().fmpq()
    return middle - radius, middle + radius
