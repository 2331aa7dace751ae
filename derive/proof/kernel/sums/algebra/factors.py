"""Factors of polynomials in one variable, and square roots by factoring."""

from flint import fmpq_mpoly
from sympy import Expr, Mul, sqrt

from derive.proof.algebra.multivariate import factorise
from derive.proof.algebra.rational import RationalFunction, factor_list
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.terms import TermAlgebra


def monic_factors(algebra: TermAlgebra, polynomial: fmpq_mpoly, x: Expr) -> list[RationalFunction]:
    """The irreducible factors that depend on x, with repeats, each monic in x."""
    found = []
    for factor, power in factorise(polynomial)[1]:
        if (fraction := algebra.field.fraction(factor)).degree(x) > 0:
            found += [fraction / fraction.coefficients(x)[-1]] * power
    return found


def square_root(square: Expr, facts: Assumptions) -> Expr | None:
    """A real number with this square, free of radicals where it can be."""
    constant, factors = factor_list(square)
    rest = Mul(constant, *(base for base, power in factors if power % 2))
    if not facts.is_nonnegative(rest):
        return None
    root = Mul(*(base ** (power // 2) for base, power in factors)) * sqrt(rest)
    return -root if facts.is_positive(-root) else root
