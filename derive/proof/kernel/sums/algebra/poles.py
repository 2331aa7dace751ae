"""Where a term is infinite, and where it is zero, on a region of integer points.

A meromorphic function is finite at a point unless a hypersurface of poles passes through it.
For our terms those are hyperplanes, whose orders can be counted, and the zeros of any
nonlinear factor of the denominator. Parameters are generic: a factor that depends on one is
not zero.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from math import floor, inf, isfinite, lcm

from flint import fmpq_mpoly

from derive.proof.algebra.affine import Affine, Number, Polyhedron, sort_key, variable
from derive.proof.algebra.multivariate import factorise
from derive.proof.kernel.sums.algebra.terms import (
    INDEX,
    Gamma,
    Harmonic,
    HyperTerm,
    Power,
    Span,
    TermAlgebra,
    Unsuitable,
)


def spanning(region: Polyhedron, span: Span | None) -> Polyhedron:
    """The region together with the values of the index."""
    index = variable(INDEX)
    return region.where(index - span[0], span[1] - index) if span else region


def poles(algebra: TermAlgebra, term: HyperTerm, region: Polyhedron) -> list[Affine]:
    """Hyperplanes that meet the region and carry a pole of the term: none only if it has none."""
    divisor = OrdersOfVanishing(algebra, term, spanning(region, term.span))
    return divisor.nonlinear + [
        u - level
        for u in divisor.directions
        for level in divisor.levels(u)
        if divisor.order(u, level) < 0 and divisor.order(u, level) + divisor.zeros(u, level) < 0
    ]


def is_null(algebra: TermAlgebra, term: HyperTerm, region: Polyhedron) -> bool:
    """Whether a term without poles is zero throughout, as binomial(n, k) is for k > n >= 0."""
    divisor = OrdersOfVanishing(algebra, term, spanning(region, term.span))
    return any(
        all(divisor.order(u, level) + divisor.zeros(u, level) > 0 for level in divisor.levels(u))
        for u in divisor.directions
    )


class OrdersOfVanishing:
    """The order of a term along each hyperplane `u = level`, for primitive integer forms u."""

    def __init__(self, algebra: TermAlgebra, term: HyperTerm, region: Polyhedron) -> None:
        self.algebra, self.term, self.region = algebra, term, region
        self.nonlinear: list[Affine] = []
        # (a, b, order): the order changes where a*u + b is zero; for a ray, or a negative integer.
        self._points: dict[Affine, list[tuple[Number, Number, int]]] = defaultdict(list)
        self._rays: dict[Affine, list[tuple[Number, Number, int]]] = defaultdict(list)
        self._zeros: Counter[tuple[Affine, Fraction]] | None = None
        for factor, power in term.kernel:
            if not isinstance(factor, Power):
                self._add_ray(factor, power)
        for polynomial, power in factorise(term.coefficient.denominator)[1]:
            if form := linear_form(algebra, polynomial):
                u, slope = form.direction()
                self._points[u].append((slope, form.constant, -power))
            else:
                self.nonlinear += zero_hyperplanes(algebra, polynomial, region)
        self.directions = sorted({*self._points, *self._rays}, key=_key)

    def _add_ray(self, factor: Gamma | Harmonic, power: int) -> None:
        x = factor.argument
        if x.slopes and x.variables <= self.algebra.integers:
            u, slope = x.direction()
            if isinstance(factor, Gamma):
                self._rays[u].append((slope, x.constant, -power))
            else:
                self._rays[u].append((slope, x.constant + 1, -power * factor.order))

    def levels(self, u: Affine) -> list[int]:
        """Values of u in the region at which every order that occurs there is seen."""
        low, high = self.region.bounds(u)
        changes = self._points[u] + self._rays[u]
        period = lcm(*(a.denominator for a, _, _ in changes))
        marks = [-b // a for a, b, _ in changes] + [floor(x) for x in (low, high) if isfinite(x)]
        # Beyond the marks orders repeat, except for the finitely many zeros of the numerator.
        reach = period * (2 + self._degree(u)) + 1
        near = {level for mark in marks for level in range(mark - reach, mark + reach + 1)}
        return sorted(level for level in near if low <= level <= high)

    def _degree(self, u: Affine) -> int:
        degrees = self.term.coefficient.numerator.degrees()
        return int(min(degrees[self.algebra.field.index(x)] for x in u.variables))

    def order(self, u: Affine, level: int) -> int:
        """The order due to all but the numerator: negative for a pole."""
        total = sum(order for a, b, order in self._points[u] if a * level + b == 0)
        for a, b, change in self._rays[u]:
            argument = a * level + b
            total += change if argument <= 0 and argument.denominator == 1 else 0
        return total

    def zeros(self, u: Affine, level: int) -> int:
        """The order due to the numerator."""
        if self._zeros is None:
            self._zeros = Counter()
            for polynomial, power in factorise(self.term.coefficient.numerator)[1]:
                if form := linear_form(self.algebra, polynomial):
                    direction, slope = form.direction()
                    self._zeros[direction, Fraction(-form.constant) / slope] += power
        return self._zeros[u, Fraction(level)]


def _key(form: Affine) -> list:
    return sorted((sort_key(x), slope) for x, slope in form.slopes)


def linear_form(algebra: TermAlgebra, polynomial: fmpq_mpoly) -> Affine | None:
    """The polynomial as a form, if it is of degree one and in integer variables alone."""
    if polynomial.total_degree() != 1:
        return None
    form = Affine()
    for exponents, c in polynomial.terms():
        slope = int(c.p) if c.q == 1 else Fraction(int(c.p), int(c.q))
        form += (
            variable(algebra.field.atoms[exponents.index(1)]) * slope if any(exponents) else slope
        )
    return form if form.variables <= algebra.integers else None


def zero_hyperplanes(
    algebra: TermAlgebra, polynomial: fmpq_mpoly, region: Polyhedron
) -> list[Affine]:
    """Hyperplanes off which the polynomial is not zero in the region, for generic parameters."""
    best: list[Affine] | None = None
    for coefficient in _coefficients(algebra, algebra.reduced(polynomial)):
        found = _integer_zeros(algebra, coefficient, region)
        if found is not None and (best is None or len(found) < len(best)):
            best = found
        if best == []:
            break
    if best is None:
        raise Unsuitable
    return best


def _coefficients(algebra: TermAlgebra, polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    """The coefficients of the powers of the parameters, simplest first."""
    integer = [atom in algebra.integers for atom in algebra.field.atoms]
    groups: dict[tuple, dict] = defaultdict(dict)
    for exponents, c in polynomial.terms():
        generic = tuple(e for e, kept in zip(exponents, integer) if not kept)
        groups[generic][tuple(e * kept for e, kept in zip(exponents, integer))] = c
    return sorted(map(algebra.field.ring.from_dict, groups.values()), key=len)


def _integer_zeros(
    algebra: TermAlgebra, polynomial: fmpq_mpoly, region: Polyhedron
) -> list[Affine] | None:
    found = []
    for factor, _ in factorise(polynomial)[1]:
        if form := linear_form(algebra, factor):
            found += [form] if region.meets(form) else []
        elif sum(map(bool, factor.degrees())) > 1 and not _has_one_sign(algebra, factor, region):
            return None  # An irreducible factor in one variable has no integer root.
    return found


def _has_one_sign(algebra: TermAlgebra, polynomial: fmpq_mpoly, region: Polyhedron) -> bool:
    """Whether all coefficients share a sign when each variable counts from its least value."""
    images = list(algebra.field.ring.gens())
    for i, degree in enumerate(polynomial.degrees()):
        least = region.bounds(variable(algebra.field.atoms[i]))[0] if degree else 0
        if least == -inf:
            return False
        images[i] += least
    terms = dict(polynomial.compose(*images).terms())
    return (0,) * len(images) in terms and len({c > 0 for c in terms.values()}) == 1
