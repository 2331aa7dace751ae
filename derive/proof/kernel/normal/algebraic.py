"""Deciding whether a number made of roots is zero.

Such a number is a quotient of algebraic integers. If it is not zero, the product of the
numerator's conjugates is at least 1 in size, so the number cannot be very small. Ball
arithmetic then settles the matter (Burnikel, Funke, Mehlhorn, Schirra and Schmitt).
"""

from dataclasses import dataclass

from flint import fmpq, fmpq_mpoly
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.multivariate import content, variables
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts import constants
from derive.proof.kernel.normal import NormalForm

MAX_BITS = 300_000


@dataclass(frozen=True)
class _Size:
    """Bounds, in bits, on all conjugates of the numerator and of the denominator."""

    above: int
    below: int


def has_zero_coefficients(form: NormalForm, polynomial: RationalFunction) -> bool:
    """Whether each coefficient is zero, when the atoms that are not algebraic are the variables."""
    sizes: dict[Expr, _Size] = {}
    for atom, (degree, value) in form.roots.items():
        if not atom.free_symbols and sizes.keys() >= set(value.atoms()):
            size = _size(value, sizes)
            # A root of u/v is w/v, where w^degree = u v^(degree - 1).
            sizes[atom] = _Size(-(-(size.above + (degree - 1) * size.below) // degree), size.below)
    parts = [polynomial]
    for atom in polynomial.atoms():
        if atom not in sizes:
            parts = [c for part in parts for c in part.coefficients(atom) if c]
            if any(part.number() is not None for part in parts):
                return False
    return all(_is_zero(form, part, sizes) for part in parts)


def _size(value: RationalFunction, sizes: dict[Expr, _Size]) -> _Size:
    def of_polynomial(polynomial: fmpq_mpoly) -> _Size:
        denominator, degrees = content(polynomial).q, polynomial.degrees()
        used = [(sizes[value.field.atoms[i]], int(degrees[i])) for i in variables(polynomial)]
        total = sum(abs(c * denominator).p for c in polynomial.coeffs())
        return _Size(
            int(total - 1).bit_length() + sum(max(s.above, s.below) * power for s, power in used),
            int(denominator - 1).bit_length() + sum(s.below * power for s, power in used),
        )

    top, bottom = of_polynomial(value.numerator), of_polynomial(value.denominator)
    return _Size(top.above + bottom.below, top.below + bottom.above)


def _is_zero(form: NormalForm, number: RationalFunction, sizes: dict[Expr, _Size]) -> bool:
    rough = constants.enclose(number.expr())
    if rough is None or not rough.contains(0):
        return False
    degree, needed = 1, set(number.atoms())
    for atom, (own_degree, value) in reversed(form.roots.items()):
        if atom in needed:
            degree, needed = degree * own_degree, needed | set(value.atoms())
    size = _size(number, sizes)
    bits = (degree - 1) * size.above + size.below + 2
    if bits > MAX_BITS:
        raise budget.TooLarge("An algebraic number has too high a degree.")
    # Beside 1, the evaluator's relative accuracy is an absolute one.
    ball = constants.enclose(number.expr() + 1, bits // 3 + 20)
    if ball is None:
        return False
    errors = [*(end - 1 for end in constants.ends(ball.real)), *constants.ends(ball.imag)]
    return all(abs(error) < fmpq(1, 2) ** bits for error in errors)
