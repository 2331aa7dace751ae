"""Where an expression vanishes as one of its symbols moves and the others stay."""

from collections.abc import Callable
from fractions import Fraction

import sympy
from flint import fmpq, fmpq_poly

from derive.proof.refutation.points import Formula, Number, Point, to_sympy
from numeric.exact.landmarks import degree
from numeric.exact.precision import working_precision

HIGHEST_DEGREE = 8


def through(f: Callable[[fmpq], fmpq | None], order: float) -> fmpq_poly:
    """The polynomial of this degree through values of f; zero if there is none to be had."""
    result, basis = fmpq_poly(0), fmpq_poly(1)
    for x in map(fmpq, range(int(order) + 1) if order <= HIGHEST_DEGREE else ()):
        if (y := f(x)) is None:
            return fmpq_poly(0)
        result += basis * ((y - result(x)) / basis(x))
        basis *= fmpq_poly([-x, 1])
    return result


def section(formula: Formula, name: str, point: Point) -> fmpq_poly:
    """A formula as a polynomial in one symbol."""
    return through(lambda x: formula.rational(point.changing(name, x)), degree(formula.expr, name))


def rational_roots(polynomial: fmpq_poly) -> list[fmpq]:
    """The real roots: exactly if they are rational, else nearly."""
    if polynomial.degree() < 2:
        return [-polynomial[0] / polynomial[1]] if polynomial.degree() == 1 else []
    roots = []
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() == 1:
            roots += rational_roots(factor)
        elif factor.numer().height_bits() < 500:
            with working_precision(64):
                near = [float(z.real) for z, _ in factor.complex_roots() if z.imag.is_zero()]
            roots += [fmpq(*Fraction(x).limit_denominator(10**9).as_integer_ratio()) for x in near]
    return roots


def exact_roots(polynomial: fmpq_poly) -> list[Number]:
    """The real roots that are rational or quadratic."""
    roots: list[Number] = []
    for factor, _ in polynomial.factor()[1] if polynomial.degree() > 0 else ():
        if factor.degree() == 1:
            roots += rational_roots(factor)
        elif factor.degree() == 2 and factor.numer().height_bits() < 40:
            c, b, a = map(to_sympy, factor.coeffs())
            if b * b > 4 * a * c:
                roots += [(-b + s * sympy.sqrt(b * b - 4 * a * c)) / (2 * a) for s in (1, -1)]
    return roots
