"""Normal forms of odd and even functions, as erf(-x) = -erf(x)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sympy import Expr, I

from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import REAL
from derive.proof.functions import RECORDS, Function, record_of
from derive.proof.functions.record import even, odd
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm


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


HANDLERS = {r.name: _symmetric(r) for r in RECORDS if r.reflection in (odd, even)}
