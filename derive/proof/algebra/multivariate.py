"""Operations on FLINT's multivariate polynomials, each within a size budget."""

from functools import reduce
from math import comb

from flint import fmpq, fmpq_mpoly

from derive.proof import budget

MAX_TERMS = 300_000
MAX_TERM_PAIRS = 30_000_000
MAX_BITS = 2_000_000
MAX_DEGREE = 100_000
MAX_FACTORED_TERMS = 20_000
MAX_FACTORED_DEGREE = 400


def content(polynomial: fmpq_mpoly) -> fmpq:
    """The positive number that leaves coprime integer coefficients when divided out."""
    return reduce(fmpq.gcd, polynomial.coeffs(), fmpq(0)) or fmpq(1)


def variables(polynomial: fmpq_mpoly) -> list[int]:
    """The numbers of the variables that occur."""
    return [index for index, degree in enumerate(polynomial.degrees()) if degree > 0]


def constant_term(polynomial: fmpq_mpoly) -> fmpq:
    """The value where every variable is zero."""
    return polynomial[(0,) * polynomial.context().nvars()]


def coefficients(polynomial: fmpq_mpoly, index: int) -> list[fmpq_mpoly]:
    """The coefficients of the powers of one variable, lowest first."""
    variable, parts = polynomial.context().gen(index), []
    while not polynomial.is_zero():
        budget.check()
        polynomial, part = divmod(polynomial, variable)
        parts.append(part)
    return parts


def replaced(polynomial: fmpq_mpoly, index: int, value: fmpq_mpoly) -> fmpq_mpoly:
    """A polynomial with another in place of one variable."""
    degree = int(polynomial.degrees()[index])
    if degree <= 0:
        return polynomial
    if len(polynomial) * comb(degree + max(len(value), 1) - 1, degree) > MAX_TERM_PAIRS:
        raise budget.TooLarge("A substitution is too large to expand.")
    images = list(polynomial.context().gens())
    images[index] = value
    return polynomial.compose(*images)


def factorise(polynomial: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """A constant and primitive irreducible factors, within the size budget."""
    if len(polynomial) > MAX_FACTORED_TERMS or (
        len(polynomial) > 1 and polynomial.total_degree() > MAX_FACTORED_DEGREE
    ):
        raise budget.TooLarge("A polynomial is too large to factor.")
    constant, factors = polynomial.factor()
    return constant, [(factor, int(power)) for factor, power in factors]


def times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    """The product."""
    pairs = len(a) * len(b)
    if pairs > MAX_TERMS:
        budget.check()
        if pairs > MAX_TERM_PAIRS or min(pairs, _monomials(1, a, b)) > 10 * MAX_TERMS:
            raise budget.TooLarge("A product of polynomials is too large to expand.")
    return a * b


def raised(polynomial: fmpq_mpoly, power: int) -> fmpq_mpoly:
    """A power that is not negative."""
    if power * polynomial.total_degree() > MAX_DEGREE:
        raise budget.TooLarge("A power is too large to expand.")
    if power > 1 and polynomial.coeffs() not in ([], [1], [-1]):
        count = len(polynomial)
        height = max(c.height_bits() for c in polynomial.coeffs()) + count.bit_length() - 2
        if power * height > MAX_BITS:
            raise budget.TooLarge("A power is too large to expand.")
        terms = min(comb(power + count - 1, power), _monomials(power, polynomial))
        if terms > MAX_TERMS or terms * power * height > 200 * MAX_BITS:
            raise budget.TooLarge("A power is too large to expand.")
    return polynomial**power


def _monomials(power: int, *factors: fmpq_mpoly) -> int:
    """A bound on the number of terms in a power of a product."""
    count = len({index for factor in factors for index in variables(factor)})
    return comb(power * sum(int(factor.total_degree()) for factor in factors) + count, count)
