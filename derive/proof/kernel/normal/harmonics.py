"""Harmonic numbers, polygamma functions and Hurwitz's zeta function, as tails of one series."""

from typing import TYPE_CHECKING

import sympy
from flint import fmpq, fmpz
from sympy import Expr, pi

from derive.proof import budget
from derive.proof.algebra.rational import RationalFunction, to_rational
from derive.proof.algebra.sign_sets import POSITIVE
from derive.proof.kernel.normal.gammas import MAX_SHIFT, is_mirrored, multiple, steps_up
from derive.proof.kernel.normal.powers import power
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm


def _tail(form: "NormalForm", order: Expr, x: RationalFunction) -> RationalFunction:
    """The sum of (x + j)^-order over j >= 0. For order 1, which diverges, it is -digamma(x)."""
    family, number = ("zeta", order), x.number()
    if number is not None and order.is_Integer:
        return _tail_at_number(form, order, number)
    if number == fmpq(1, 2):
        return form((2**order - 1) * held.zeta(order))
    if number is None and order.is_Integer and (m := multiple(form, family, x)) > 1:
        parts = sum(_tail(form, order, (x + j) / m) for j in range(m)) / fmpq(m) ** int(order)
        return parts - form(held.log(m)) if order == 1 else parts
    steps = steps_up(form, family, x)
    top, skipped = x + steps, sum(power(form, x + j, form(-order)) for j in range(steps))
    if (
        number is None
        and order.is_Integer
        and is_mirrored(form, family, x)
        and form.avoids_poles(1 - top)
    ):
        return (
            skipped
            + _reflected(form, order, top.expr())
            - (-1) ** int(order) * _tail(form, order, 1 - top)
        )
    if form.is_integer(top):
        return (
            skipped + form(_whole_tail(order)) - _atom(form, held.harmonic((top - 1).expr(), order))
        )
    return skipped + _tail_atom(form, order, top.expr())


def _atom(form: "NormalForm", expr: Expr) -> RationalFunction:
    return form.field.generator(expr) if expr.is_Function else form.field(expr)


def _whole_tail(order: Expr) -> Expr:
    return sympy.EulerGamma if order == 1 else held.zeta(order)


def _tail_atom(form: "NormalForm", order: Expr, x: Expr) -> RationalFunction:
    if not order.is_Integer:
        return _atom(form, held.zeta(order, x))
    polygamma = form.field.generator(held.polygamma(order - 1, x, evaluate=False))
    return polygamma * fmpq((-1) ** int(order), fmpz.fac_ui(int(order) - 1))


def _reflected(form: "NormalForm", order: Expr, x: Expr) -> RationalFunction:
    """The sum of (x + j)^-order over all integers j: a derivative of pi cot(pi x)."""
    y, count = sympy.Dummy(), int(order) - 1
    derivative = (pi * held.cot(pi * y)).diff(y, count) * (-1) ** count / held.factorial(count)
    return form(derivative.xreplace({y: x}))


def _tail_at_number(form: "NormalForm", order: Expr, x: fmpq) -> RationalFunction:
    s, steps = int(order), int(x.ceil()) - 1
    if abs(steps) > 10 * MAX_SHIFT:
        raise budget.TooLarge("A harmonic number is too large.")
    if steps:
        start = x - steps
        passed = sum(((min(x, start) + j) ** -s for j in range(abs(steps))), fmpq(0))
        return _tail_at_number(form, order, start) - (passed if steps > 0 else -passed)
    if x == 1:
        return form(_whole_tail(order))
    if x > fmpq(1, 2):
        return _reflected(form, order, to_rational(x)) - (-1) ** s * _tail_at_number(
            form, order, 1 - x
        )
    if x.q in (2, 3, 4, 6) and (s % 2 or x.q == 2):
        return _by_multiplication(form, order, x)
    return (
        form(pi**2 + 8 * sympy.Catalan)
        if (s, x) == (2, fmpq(1, 4))
        else _tail_atom(form, order, to_rational(x))
    )


def _by_multiplication(form: "NormalForm", order: Expr, x: fmpq) -> RationalFunction:
    """At 1/q the multiplication formula has two unknown terms, which reflection relates."""
    q, s = int(x.q), int(order)
    pair = form(_whole_tail(order) * (q**s - 1) + (q * held.log(q) if s == 1 else 0))
    if q == 2:
        return pair
    pair -= sum(
        (_tail_at_number(form, order, fmpq(j, q)) for j in range(2, q - 1)), form.field.constant(0)
    )
    return (pair + _reflected(form, order, to_rational(x))) / 2


def _harmonic(form: "NormalForm", n: Expr, order: Expr = sympy.S.One) -> RationalFunction | None:
    x = form.argument(n) + 1
    if order.is_Integer and 0 < order < 50:
        return form(_whole_tail(order)) - _tail(form, order, x)
    if not (form.is_integer(x) and form.signs(x) <= POSITIVE):
        return None
    steps = steps_up(form, ("harmonic", order), x)
    skipped = sum(power(form, x + j, form(-order)) for j in range(steps))
    return _atom(form, held.harmonic((x + steps - 1).expr(), order)) - skipped


def _polygamma(form: "NormalForm", m: Expr, x: Expr) -> RationalFunction | None:
    if not (m.is_Integer and 0 <= m < 50):
        if not (form.facts.is_integer(m) and form.facts.is_positive(x)) or m.is_Integer:
            return None
        if not form.facts.is_positive(m):
            form.ask(form.argument(m), "==", "!=")
            return None
    order = form.argument(m + 1).expr()
    return _tail(form, order, form.argument(x)) * form((-1) ** order * held.factorial(m))


def _hurwitz(form: "NormalForm", s: Expr, x: Expr | None = None) -> RationalFunction | None:
    if x is None or not form.facts.is_positive(x) or not form.facts.is_positive(s - 1):
        return None
    return _tail(form, form.argument(s).expr(), form.argument(x))


HANDLERS = {"harmonic": _harmonic, "polygamma": _polygamma, "zeta": _hurwitz}
