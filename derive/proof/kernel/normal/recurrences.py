"""Functions whose parameter is lowered, by a recurrence, to the least one in the expression."""

from typing import TYPE_CHECKING

from sympy import Expr

from derive.proof.algebra.rational import RationalFunction
from derive.proof.functions import named
from derive.proof.kernel.normal.gammas import steps_up
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm

MAX_STEPS = 50  # of a recurrence


def _upper_gamma(form: "NormalForm", order: Expr, start: Expr) -> RationalFunction | None:
    """Integration by parts lowers the order to the least in the expression."""
    if not form.facts.is_positive(order) and not form.facts.is_positive(start):
        return None
    s, x = form.argument(order), form.argument(start).expr()
    steps = steps_up(form, ("uppergamma", x), -s)
    if not (form.facts.is_positive(x) or form.facts.is_positive((s - steps).expr())):
        return None
    if 0 < steps <= MAX_STEPS:
        return form(named("uppergamma", 2).lowered(s.expr(), x)[0])
    least = held.uppergamma(s.expr(), x)
    return form.field.generator(least) if isinstance(least, held.uppergamma) else form(least)


def _subfactorial(form: "NormalForm", count: Expr) -> RationalFunction | None:
    if not (form.facts.is_integer(count) and form.facts.is_nonnegative(count)):
        return None
    n = form.argument(count)
    if n.number() is not None or not 0 < steps_up(form, "subfactorial", -n) <= MAX_STEPS:
        return None
    return form(named("subfactorial", 1).lowered(n.expr())[0])


HANDLERS = {"subfactorial": _subfactorial, "uppergamma": _upper_gamma}
