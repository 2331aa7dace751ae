"""Comparing two terms through a monotone function: a square, a logarithm or an exponential."""

from itertools import product
from typing import TYPE_CHECKING

import sympy
from flint import fmpq_mpoly
from sympy import Expr

from derive.proof.algebra.multivariate import coefficients, variables
from derive.proof.algebra.sign_sets import ANYTHING, REAL, Possible, Signed
from derive.proof.kernel.facts.conditions import Alternatives
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.facts.signs import SignSolver


def by_squaring(polynomial: fmpq_mpoly, solver: "SignSolver") -> Possible:
    """If a and b sqrt(c) differ in sign, the one with the larger square decides."""
    for index in variables(polynomial) if len(polynomial) > 1 else ():
        root = solver.field.atoms[index]
        is_root = root.is_Pow and root.exp == sympy.S.Half and root.free_symbols
        if is_root and polynomial.degrees()[index] == 1:
            a, b = map(solver.field.expr, coefficients(polynomial, index))
            parts = a, b * root, a**2 - b**2 * root.base
            triples = product(*(REAL & solver.signs(part) for part in parts))
            return frozenset(x * excess if x * y < 0 else x or y for x, y, excess in triples)
    return REAL


def by_logarithms(binomial: fmpq_mpoly, solver: "SignSolver") -> Possible:
    """Compare two positive products through their logarithms, and logarithms through exp."""
    first, second = (solver.field.expr(binomial.context().term(c, m)) for m, c in binomial.terms())
    involved = [solver.field.atoms[index] for index in variables(binomial)]
    if any(map(_is_exponential, involved)):
        if all(map(solver.is_positive, (*involved, first, -second))):
            return solver.signs(_logarithm(first, solver) - _logarithm(-second, solver))
    elif binomial.total_degree() == 1 and all(
        isinstance(a, held.log) and solver.is_real(a) for a in involved
    ):
        return solver.signs(sympy.exp(first) - sympy.exp(-second))
    return ANYTHING


def with_exponentials(statement: Alternatives) -> Alternatives:
    """A statement and what exp makes of it: t < -log(q) gives q exp(t) < 1."""
    if len(statement) != 1:
        return statement
    ordered = [s for s in statement[0] if s.signs < REAL and _is_linear_in_logarithms(s.expr)]
    return [statement[0] + [Signed(sympy.exp(s.expr) - 1, s.signs) for s in ordered]]


def _is_linear_in_logarithms(expr: Expr) -> bool:
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(expr) if term.has(held.log)]
    return bool(terms) and all(isinstance(rest, held.log) and abs(c) < 50 for c, rest in terms)


def _is_exponential(atom: Expr) -> bool:
    return isinstance(atom, sympy.exp) or (atom.is_Pow and not atom.exp.is_Rational)


def _logarithm(expr: Expr, solver: "SignSolver") -> Expr:
    terms = []
    for base, exponent in (factor.as_base_exp() for factor in sympy.Mul.make_args(expr)):
        splits = solver.is_positive(base) and solver.is_real(exponent)
        terms.append(exponent * held.log(base) if splits else held.log(base**exponent))
    return sympy.Add(*terms)
