"""Normal forms by symmetry, as erf(-x) = -erf(x), and by recurrence."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sympy import Expr, I

from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import REAL
from derive.proof.functions import RECORDS, Function, named, record_of
from derive.proof.functions.record import even, odd
from derive.proof.kernel.normal.gammas import steps_up
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm


MAX_STEPS = 50  # of a recurrence


def _symmetric(record: Function) -> Callable[..., RationalFunction]:
    """The handler of an odd or even function: the argument gets a positive leading coefficient."""
    function = getattr(held, record.name)

    def handle(form: "NormalForm", argument: Expr) -> RationalFunction:
        x = form.argument(argument)
        if (
            function is held.erf
            and I in x.atoms()
            and form.signs(form.reduced(x * form(I))) <= REAL
        ):
            return form(I * held.erfi(form.reduced(x * form(-I)).expr()))
        sign = -1 if x and x.numerator.leading_coefficient() < 0 else 1
        inner = form.expr(x * sign)
        is_undone = record_of(inner).name == record.inverse_of and form.facts.is_real(inner.args[0])
        value = inner.args[0] if is_undone else function(inner)
        is_atom = not is_undone and (isinstance(value, function) or isinstance(-value, function))
        return (form.field(value) if is_atom else form(value)) * (
            sign if record.reflection is odd else 1
        )

    return handle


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


HANDLERS = {
    "subfactorial": _subfactorial,
    **{r.name: _symmetric(r) for r in RECORDS if r.reflection in (odd, even)},
    "uppergamma": _upper_gamma,
}
