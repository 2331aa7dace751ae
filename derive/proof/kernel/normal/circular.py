"""From complex exponentials back to sines and cosines, whose signs can be judged."""

from typing import TYPE_CHECKING

import sympy
from flint import fmpq_mpoly
from sympy import Expr, I, Rational

from derive.proof.algebra.rational import RationalFunction, cancel, to_rational
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm

MAX_TERMS = 60


def in_real_terms(form: "NormalForm", value: RationalFunction, angles: list[Expr]) -> Expr | None:
    """A value without i, if there is such a form. Its atoms `angles` are each exp(i x)."""
    top, bottom = value.numerator, value.denominator
    if len(top) + len(bottom) > MAX_TERMS:
        return None
    # A real quotient has terms that lie symmetrically about the middle of its denominator's.
    middle = {}
    for atom in angles:
        powers = [int(monomial[form.field.index(atom)]) for monomial in bottom.monoms()]
        middle[atom] = Rational(min(powers) + max(powers), 2)
    (a, b), (c, d) = (_parts(form, polynomial, middle) for polynomial in (top, bottom))
    if cancel(b * c - a * d) != 0:
        return None
    return a / c if d == 0 else b / d if c == 0 else (a * c + b * d) / (c**2 + d**2)


def _parts(
    form: "NormalForm", polynomial: fmpq_mpoly, middle: dict[Expr, Rational]
) -> tuple[Expr, Expr]:
    """The u and v for which the polynomial is u + i v times the middle monomial."""
    u, v = [], []
    for monomial, coefficient in polynomial.terms():
        powers = dict(zip(form.field.atoms, map(int, monomial)))
        angle = sum(atom.exp / I * (powers.pop(atom) - centre) for atom, centre in middle.items())
        cosine, sine = held.cos(angle), held.sin(angle)
        for _ in range(powers.pop(I, 0)):
            cosine, sine = -sine, cosine
        size = to_rational(coefficient) * sympy.Mul(
            *(atom**power for atom, power in powers.items())
        )
        u.append(size * cosine)
        v.append(size * sine)
    return sympy.Add(*u), sympy.Add(*v)
