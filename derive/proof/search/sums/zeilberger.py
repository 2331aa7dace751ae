"""The search for telescoping certificates: Gosper's algorithm with parameters, and Zeilberger's.

Nothing here is trusted. Whoever uses a certificate checks it.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from flint import fmpq_mpoly
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.polynomials import solve_linear
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.factors import monic_factors
from derive.proof.kernel.sums.algebra.terms import INDEX, HyperTerm, TermAlgebra
from derive.proof.kernel.sums.questions import Telescoper

MAX_DEGREE = 120
MAX_ENTRY = 20_000  # monomials


class GosperForm(NamedTuple):
    """A ratio z * prod(upper)/prod(lower) * polynomial(x + 1)/polynomial(x).

    No factor in `upper` is one in `lower` shifted forward. All are monic in x.
    """

    z: RationalFunction
    upper: list[RationalFunction]
    lower: list[RationalFunction]
    polynomial: RationalFunction


@questions.recurrence.answer
def recurrence(
    algebra: TermAlgebra, term: HyperTerm, n: Expr, order: int
) -> list[fmpq_mpoly] | None:
    """Polynomials a_j, free of k, for which the sum of a_j * t(n + j, k) telescopes in k."""
    shifts = [term.coefficient * algebra.ratio(term, n, j) for j in range(order + 1)]
    if term.span:
        found = telescoper(algebra, term, shifts)
        weights = found and found.weights
    else:
        weights = [-shifts[1] / shifts[0], algebra.one]
    if not weights:
        return None
    scale = _common_denominator(algebra, weights)
    return [(weight * scale).numerator for weight in weights]


@questions.telescoper.answer
def telescoper(
    algebra: TermAlgebra, term: HyperTerm, fractions: Sequence[RationalFunction]
) -> Telescoper | None:
    """Weights a_j, the last being 1, and R: sum of a_j*f_j*h is the difference of R*h in k.

    Here h is the term's kernel and the f_j are the fractions.
    """
    denominator = _common_denominator(algebra, fractions)
    shared = fractions[0].numerator
    for fraction in fractions[1:]:
        shared = shared.gcd(fraction.numerator)
    unit = algebra.field.fraction(shared) / denominator
    form = gosper_form(algebra, algebra.ratio(HyperTerm(unit, term.kernel), INDEX), INDEX)
    k = algebra.fraction(INDEX)
    ahead = form.z * prod(form.upper, start=algebra.one)
    behind = prod(form.lower, start=algebra.one).substitute(INDEX, k - 1)
    targets = [fraction / unit * form.polynomial for fraction in fractions]
    degree = _degree_bound(ahead, behind, max(target.degree(INDEX) for target in targets))
    powers = range(degree, -1, -1)
    columns = [behind * k**i - ahead * (k + 1) ** i for i in powers] + targets
    solution = _dependence(algebra, [column.coefficients(INDEX) for column in columns])
    if solution is None:
        return None
    x = sum((c * k**i for c, i in zip(solution, powers)), algebra.number(0))
    return Telescoper(solution[len(powers) :], behind * x * unit / form.polynomial)


def gosper_form(algebra: TermAlgebra, ratio: RationalFunction, x: Expr) -> GosperForm:
    """The ratio of consecutive terms, with as much as possible put down to a polynomial."""
    upper, lower = (monic_factors(algebra, p, x) for p in (ratio.numerator, ratio.denominator))
    z = ratio * prod(lower, start=algebra.one) / prod(upper, start=algebra.one)
    polynomial = algebra.one
    gaps = [
        (gap, i, j)
        for i, above in enumerate(upper)
        for j, below in enumerate(lower)
        if (gap := shift_between(algebra, below, above, x)) is not None and gap > 0
    ]
    tops, bottoms = dict(enumerate(upper)), dict(enumerate(lower))
    for gap, i, j in sorted(gaps):
        if i in tops and j in bottoms:
            if gap > MAX_DEGREE:
                raise budget.TooLarge("The certificate's degree is too high.")
            del tops[i], bottoms[j]
            for step in range(gap):
                polynomial *= lower[j].substitute(x, algebra.fraction(x) + step)
    return GosperForm(z, list(tops.values()), list(bottoms.values()), polynomial)


@questions.with_ratio.answer
def with_ratio(
    algebra: TermAlgebra, term: HyperTerm, ratio: RationalFunction, x: Expr
) -> HyperTerm | None:
    """A rational multiple t of the term, with t(x + 1)/t(x) equal to the ratio."""
    needed = ratio / algebra.ratio(term, x)
    above = gosper_form(algebra, needed, x).polynomial
    needed *= above / above.substitute(x, algebra.fraction(x) + 1)
    below = gosper_form(algebra, 1 / needed, x)
    exact = below.z == 1 and not below.upper and not below.lower
    return term.times(above / below.polynomial) if exact else None


def shift_between(
    algebra: TermAlgebra, start: RationalFunction, end: RationalFunction, x: Expr
) -> int | None:
    """The integer h with start(x + h) = end(x), for monic polynomials."""
    degree = start.degree(x)
    if degree != end.degree(x):
        return None
    if degree == 1:
        return (end - start).integer()
    gap = ((end.coefficients(x)[-2] - start.coefficients(x)[-2]) / degree).integer()
    matches = gap is not None and start.substitute(x, algebra.fraction(x) + gap) == end
    return gap if matches else None


def _common_denominator(
    algebra: TermAlgebra, fractions: Sequence[RationalFunction]
) -> RationalFunction:
    common = algebra.one.numerator
    for fraction in fractions:
        common *= fraction.denominator / common.gcd(fraction.denominator)
    return algebra.field.fraction(common)


def _degree_bound(ahead: RationalFunction, behind: RationalFunction, target: int) -> int:
    """The highest degree of x if ahead(k)*x(k + 1) - behind(k)*x(k) has the target degree."""
    top = max(ahead.degree(INDEX), behind.degree(INDEX))
    gap = behind - ahead
    if gap and gap.degree(INDEX) == top:
        degree = target - top
    else:
        degree = target - top + 1
        if gap and gap.degree(INDEX) == top - 1:
            cancelling = gap.coefficients(INDEX)[-1] / ahead.coefficients(INDEX)[-1]
            degree = max(degree, cancelling.integer() or 0)
        degree = max(degree, 0)
    if degree > MAX_DEGREE:
        raise budget.TooLarge("The certificate's degree is too high.")
    return degree


def _dependence(
    algebra: TermAlgebra, columns: list[list[RationalFunction]]
) -> list[RationalFunction] | None:
    """Weights, the last being 1, under which the columns add up to zero."""
    zero = algebra.number(0)
    rows = [
        [column[i] if i < len(column) else zero for column in columns]
        for i in reversed(range(max(map(len, columns))))
    ]
    weights = solve_linear(rows, MAX_ENTRY)
    return None if weights is None else [*weights, algebra.one]
