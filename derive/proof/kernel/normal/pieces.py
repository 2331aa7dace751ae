"""Functions given by cases. Where the facts do not say which case holds, a question is noted."""

from functools import reduce
from typing import TYPE_CHECKING

import sympy
from flint import fmpq
from sympy import Expr, I

from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import (
    NONNEGATIVE,
    NONPOSITIVE,
    NOT_FINITE,
    POSITIVE,
    REAL,
    SIGNS,
)
from derive.proof.functions import record_of
from derive.proof.kernel.facts import constants
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal.terms import terms
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm


def _absolute(form: "NormalForm", argument: Expr) -> RationalFunction | None:
    x = form.argument(argument)
    if form.facts.is_real(argument) and len((signs := form.facts.signs(argument)) - {0}) == 1:
        return x if 1 in signs else -x
    if not form.signs(x) <= REAL:
        return _modulus(form, argument, x)
    if form.angles(x):
        return _absolute_of_factor(form, x)
    constant, factors = x.factors()
    value = form.field.constant(abs(constant))
    for polynomial, count in factors:
        factor = form.field.fraction(polynomial)
        if not form.signs(factor) <= REAL:
            return None
        value *= (_absolute_of_factor(form, factor) if count % 2 else factor) ** count
    return value


def _absolute_of_factor(form: "NormalForm", factor: RationalFunction) -> RationalFunction:
    if (signs := form.signs(factor)) <= NONNEGATIVE or signs <= NONPOSITIVE:
        return -factor if -1 in signs else factor
    form.ask(factor, ">=", "<")
    return form.root(held.Abs(form.expr(factor), evaluate=False), 2, factor**2)


def _modulus(form: "NormalForm", z: Expr, value: RationalFunction) -> RationalFunction | None:
    if z.is_Mul:
        return form(sympy.Mul(*(held.Abs(factor, evaluate=False) for factor in z.args)))
    conjugate = _conjugate(z, form.facts)
    if conjugate is None:
        return None
    square = form.reduced(value * form(conjugate))
    if form.signs(square) <= NONNEGATIVE:
        return form(sympy.sqrt(form.expr(square)))
    return form.root(held.Abs(value.expr(), evaluate=False), 2, square)


def _conjugate(z: Expr, facts: Assumptions) -> Expr | None:
    """The conjugate, taken through arithmetic and functions that have no branch cut."""
    if facts.is_real(z):
        return z
    if z.is_Atom or isinstance(z, held.conjugate):
        return held.conjugate(z)
    uncut = z.is_Add or z.is_Mul or record_of(z).is_entire or isinstance(z, held.gamma)
    if uncut or z.is_Pow and (facts.is_integer(z.exp) or facts.is_positive(z.base)):
        parts = [_conjugate(part, facts) for part in z.args]
        return None if None in parts else z.func(*parts)
    return None


def _conjugated(form: "NormalForm", z: Expr) -> RationalFunction | None:
    conjugate = _conjugate(z, form.facts)
    return None if conjugate is None or isinstance(conjugate, held.conjugate) else form(conjugate)


def _part(form: "NormalForm", z: Expr, sign: int) -> RationalFunction | None:
    conjugate = _conjugate(z, form.facts)
    return (
        None
        if conjugate is None
        else (form(z) + sign * form(conjugate)) / form(2 * I ** int(sign < 0))
    )


def _sign(form: "NormalForm", argument: Expr) -> RationalFunction | None:
    x = form.argument(argument)
    signs = form.facts.signs(argument) & form.signs(x)
    if len(signs) == 1 and signs <= REAL:
        return form.field.constant(int(next(iter(signs)).real))
    if 0 not in signs and not form.readable:
        return x / form(held.Abs(argument, evaluate=False))
    form.ask(x, ">", "<", "==")
    return None


def _extreme(form: "NormalForm", arguments: tuple[Expr, ...], side: int) -> RationalFunction | None:
    """The maximum of two numbers is their midpoint plus half their distance."""
    if not all(map(form.facts.is_real, arguments)):
        return None
    values = [form.argument(x) for x in arguments]
    for value in values:
        if all(form.signs((value - other) * side) <= NONNEGATIVE for other in values):
            return value
    for i, a in enumerate(values):
        for b in values[:i]:
            if form.signs(a - b) >= {1, -1}:
                form.ask(a - b, ">=", "<")
    if form.readable or len(values) > 2:
        return None
    return reduce(
        lambda a, b: (a + b + side * form(held.Abs(form.expr(a - b), evaluate=False))) / 2, values
    )


def _piecewise(form: "NormalForm", *branches: tuple[Expr, sympy.Basic]) -> RationalFunction | None:
    for value, condition in branches:
        if _holds(form, condition):
            return form(value)
        if not _holds(form, ~condition):
            form.questions += _undecided_comparisons(condition, form.facts)
            return None
    raise ZeroDivisionError  # no piece applies, so there is no value


def _holds(form: "NormalForm", condition: sympy.Basic) -> bool:
    if form.facts.implies(condition):
        return True
    is_comparison = isinstance(condition, sympy.Rel) and all(
        isinstance(side, Expr) for side in condition.args
    )
    if not is_comparison or condition.has(*NOT_FINITE):
        return False
    return form.signs(form.argument(condition.lhs - condition.rhs)) <= SIGNS[condition.rel_op]


def _undecided_comparisons(
    condition: sympy.Basic, facts: Assumptions
) -> list[tuple[sympy.Basic, ...]]:
    """Each comparison in a condition that may go either way, with its opposite."""
    return [
        (relation, ~relation)
        for relation in sympy.ordered(condition.atoms(sympy.Rel))
        if isinstance(relation, sympy.Eq | sympy.Ne) or facts.is_real(relation.lhs - relation.rhs)
        if not facts.implies(relation) and not facts.implies(~relation)
    ]


def _floor(form: "NormalForm", argument: Expr) -> RationalFunction | None:
    x = form.argument(argument)
    if not form.signs(x) <= REAL or form.angles(x):
        return None
    if form.is_integer(x):
        return x
    whole = form.field.constant(0)
    for coefficient, monomial in terms(x):
        if form.is_integer(monomial):
            whole += monomial * fmpq(coefficient.floor())
    rest = _unnested(form, x - whole)
    if rest != x - whole:
        return whole + form(held.floor(rest.expr()))
    for value in _candidates(form, rest):
        if form.signs(rest - value) <= NONNEGATIVE and form.signs(value + 1 - rest) <= POSITIVE:
            return whole + value
    return whole + form.field.generator(held.floor(rest.expr()))


def _unnested(form: "NormalForm", x: RationalFunction) -> RationalFunction:
    """floor((floor(y) + a)/n) = floor((y + a)/n), for integers a and n > 0."""
    for atom in x.atoms():
        if (
            isinstance(atom, held.floor)
            and x.degree(atom) == 1
            and not x.derivative(atom).derivative(atom)
        ):
            slope = x.derivative(atom)
            rest = x / slope - form.field.generator(atom)
            if (
                form.is_integer(1 / slope)
                and form.signs(slope) <= POSITIVE
                and form.is_integer(rest)
            ):
                return (form.argument(atom.args[0]) + rest) * slope
    return x


def _candidates(form: "NormalForm", x: RationalFunction) -> list[int]:
    expr = x.expr()
    if constants.is_constant(expr) and not expr.is_Rational:
        ball = constants.enclose(expr)
        if ball is not None and abs(ball.real) > 1e12 and abs(ball.real) < 1e300:
            ball = constants.enclose(expr, 330)
        if ball is None or not abs(ball.real) < 1e300:
            return []
        middle = int(ball.real.mid().fmpq().floor())
        return [middle, middle - 1, middle + 1]
    low = form.facts.bounds(expr)[0]
    return [int(held.floor(low))] if low.is_Rational and expr.is_polynomial() else [0, -1, 1]


HANDLERS = {
    "Abs": _absolute,
    "sign": _sign,
    "Max": lambda form, *arguments: _extreme(form, arguments, 1),
    "Min": lambda form, *arguments: _extreme(form, arguments, -1),
    "Piecewise": _piecewise,
    "floor": _floor,
    "conjugate": _conjugated,
    "re": lambda form, z: _part(form, z, 1),
    "im": lambda form, z: _part(form, z, -1),
}
