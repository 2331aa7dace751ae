"""How a hypergeometric term behaves at infinity, by the ratio test and Gauss's refinement of it."""

from sympy import Abs

from derive import notation
from derive.proof import budget
from derive.proof.sums.terms import INDEX, Harmonic, Term
from derive.proof.sums.writing import Writer
from derive.proof.sums.zeilberger import monic_factors


def tends_to_zero(term: Term, write: Writer) -> bool:
    """Whether a term that is finite for all k tends to 0 at every allowed point."""
    return _is_below(term, write, 0)


def converges(term: Term, write: Writer) -> bool:
    """Whether the series of a term that is finite for all k converges at every allowed point."""
    return _is_below(term, write, -1)


def _is_below(term: Term, write: Writer, bound: int) -> bool:
    """Whether the term is about z^k * k^s with |z| < 1, or |z| = 1 and s below the bound.

    Harmonic numbers add only powers of log k, which the strict inequalities absorb.
    """
    algebra, facts = write.algebra, write.facts
    if any(isinstance(f, Harmonic) and f.argument.slope(INDEX) < 0 for f, _ in term.kernel):
        return False
    divisor = algebra.field.fraction(term.coefficient.denominator)
    for factor in monic_factors(algebra, divisor.numerator, INDEX):
        if not facts.is_nonzero(write.fraction(algebra.field.fraction(factor.denominator))):
            return False  # the degree of the divisor could drop
    ratio = algebra.ratio(Term(1 / divisor, term.kernel), INDEX)
    above, below = (
        [algebra.number(0), *algebra.field.fraction(p).coefficients(INDEX)]
        for p in (ratio.numerator, ratio.denominator)
    )
    if len(above) != len(below):
        return len(above) < len(below)
    z = write.fraction(above[-1] / below[-1])
    growth = above[-2] / above[-1] - below[-2] / below[-1] + term.coefficient.degree(INDEX)
    if z == -1 and not term.weight:
        bound = 0  # Leibniz's test
    margin = write.fraction(bound - growth)
    if facts.implies(Abs(z) < 1) or (facts.implies(Abs(z) <= 1) and facts.is_positive(margin)):
        return True
    needed = margin > 0 if abs(z) == 1 else Abs(z) < 1
    if needed.free_symbols:
        budget.missing(f"The series needs {notation.plain(needed)}.")
    return False
