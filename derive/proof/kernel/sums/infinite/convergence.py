"""How a hypergeometric term behaves at infinity, by the ratio test and Gauss's refinement of it."""

from typing import NamedTuple

from sympy import Expr, S

from derive import notation
from derive.proof import budget
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal.form import simplify
from derive.proof.kernel.sums.algebra.factors import monic_factors
from derive.proof.kernel.sums.algebra.terms import INDEX, Harmonic, HyperTerm
from derive.proof.kernel.sums.algebra.writing import TermWriter
from numeric.held import Abs


class Growth(NamedTuple):
    """A term is at most about z^k * k^power, times a power of log k for its harmonic numbers."""

    z: Expr
    power: Expr


def tends_to_zero(term: HyperTerm, write: TermWriter) -> bool:
    """Whether a term that is finite for all k tends to 0 at every allowed point."""
    return _is_below(term, write, 0)


def converges(term: HyperTerm, write: TermWriter) -> bool:
    """Whether the series of a term that is finite for all k converges at every allowed point."""
    return _is_below(term, write, -1)


def diverges(term: HyperTerm, write: TermWriter) -> bool:
    """Whether the series of a positive term diverges at every allowed point."""
    facts, growth = write.facts, _growth(term, write)
    leading = write.algebra.field.fraction(term.coefficient.numerator).coefficients(INDEX)[-1]
    if growth is None or term.weight or not facts.is_nonzero(write.fraction(leading)):
        return False
    slow = facts.is_nonnegative(growth.z - 1) and facts.is_nonnegative(growth.power + 1)
    return slow or facts.is_positive(growth.z - 1)


def is_inside_unit_circle(z: Expr, facts: Assumptions) -> bool:
    """Whether |z| < 1."""
    if facts.is_real(z):
        return facts.is_positive(1 - z) and facts.is_positive(1 + z)
    return facts.is_positive(1 - simplify(Abs(z), facts))


def _growth(term: HyperTerm, write: TermWriter) -> Growth | None:
    algebra = write.algebra
    if any(isinstance(f, Harmonic) and f.argument.slope(INDEX) < 0 for f, _ in term.kernel):
        return None
    divisor = algebra.field.fraction(term.coefficient.denominator)
    for factor in monic_factors(algebra, divisor.numerator, INDEX):
        if not write.facts.is_nonzero(write.fraction(algebra.field.fraction(factor.denominator))):
            return None  # the degree of the divisor could drop
    ratio = algebra.ratio(HyperTerm(1 / divisor, term.kernel), INDEX)
    above, below = (
        [algebra.number(0), *algebra.field.fraction(p).coefficients(INDEX)]
        for p in (ratio.numerator, ratio.denominator)
    )
    if len(above) != len(below):
        return Growth(S.Zero, S.Zero) if len(above) < len(below) else None
    power = above[-2] / above[-1] - below[-2] / below[-1] + term.coefficient.degree(INDEX)
    return Growth(write.fraction(above[-1] / below[-1]), write.named(power.expr()))


def _is_below(term: HyperTerm, write: TermWriter, bound: int) -> bool:
    """Whether |z| < 1, or |z| <= 1 and the power is below the bound, which absorbs any log k."""
    facts, growth = write.facts, _growth(term, write)
    if growth is None:
        return False
    size = Abs(growth.z) if growth.z.free_symbols else simplify(Abs(growth.z), facts)
    if growth.z == -1 and not term.weight:
        bound = 0  # Leibniz's test
    if is_inside_unit_circle(growth.z, facts):
        return True
    if facts.implies(size <= 1) and facts.is_positive(bound - growth.power):
        return True
    if size.free_symbols:
        budget.missing(f"The series needs {notation.plain(size < 1)}.")
    elif size == 1 and growth.power.free_symbols:
        budget.missing(f"The series needs {notation.plain(bound - growth.power)} > 0.")
    return False
