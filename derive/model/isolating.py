"""Getting one symbol out of an equation or an inequality."""

from collections.abc import Callable
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from numeric import held
from numeric.statistical import Phi, Phi_inv, expit, logit

ORDERS = (sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)

_PART = sympy.Dummy("part")


def linear_in_part(expr: Expr, part: Expr) -> tuple[Expr, Expr] | None:
    """The slope and the root of an expression that is linear in one of its parts."""
    return linear(expr.xreplace({part: _PART}), _PART)


def unwrapped(gap: Expr, x: Symbol, facts: Assumptions, ordered: bool = True) -> Expr:
    """With monotone functions of `x` undone: exp(x) - 2 becomes x - log(2).

    The result has the same zeros and, if `ordered`, the same sign everywhere.
    """
    for part in sympy.ordered(gap.atoms(sympy.exp, held.log, sympy.Pow)):
        line = linear_in_part(gap, part) if part.has(x) else None
        if line is None or sympy.Tuple(*line).has(x):
            continue
        slope, value = line
        direction = facts.sign(slope) if ordered else int(facts.is_nonzero(slope))
        if direction and (inner := _undone(part, value, x, facts, ordered)) is not None:
            return unwrapped(direction * inner, x, facts, ordered)
    return gap


def _undone(part: Expr, value: Expr, x: Symbol, facts: Assumptions, ordered: bool) -> Expr | None:
    """An expression like `part - value`, in what the part is a function of."""
    if isinstance(part, held.log):
        (u,) = part.args
        allowed = facts.is_real(value) and (not ordered or facts.is_positive(u))
        return u - sympy.exp(value) if allowed else None
    base, exponent = part.as_base_exp() if isinstance(part, sympy.exp) else part.args
    if not (facts.is_positive(value) and facts.is_real(exponent)):
        return None
    if not base.has(x) and facts.is_positive(base) and (rising := facts.sign(base - 1)):
        return rising * (exponent - held.log(value) / held.log(base))
    if not exponent.has(x) and (rising := facts.sign(exponent)):
        allowed = facts.is_nonnegative(base) if rising > 0 else facts.is_positive(base)
        return rising * (base - value ** (1 / exponent)) if allowed else None
    return None


class Inverse(NamedTuple):
    """For a part f(inner): the function that undoes f, and what holds of each value of f.

    `domain` must hold for the part to be real.
    """

    inner: Expr
    undo: Callable[[Expr], Expr]
    range: Callable[[Expr], list[Boolean]] = lambda value: []
    domain: tuple[Boolean, ...] = ()


def inverse_of(part: Expr, x: Symbol, facts: Assumptions) -> Inverse | None:
    """How to undo the outer function of a part in x. The caller checks `undo` and `range`."""
    for f, g in ((Phi, Phi_inv), (expit, logit)):
        if isinstance(part, f):
            return Inverse(part.args[0], g, lambda v: [v > 0, v < 1])
        if isinstance(part, g):
            return Inverse(part.args[0], f)
    for f, g in ((held.atanh, held.tanh), (held.sinh, held.asinh)):
        if isinstance(part, f):
            return Inverse(part.args[0], g)
    if isinstance(part, held.log):
        return Inverse(part.args[0], sympy.exp, domain=(part.args[0] > 0,))
    if isinstance(part, sympy.exp):
        return Inverse(part.exp, held.log, lambda v: [v > 0])
    if not part.is_Pow:
        return None
    base, exponent = part.args
    if exponent.has(x) or (facts.is_positive(base) and not exponent.is_Rational):
        return Inverse(exponent * held.log(base), held.log, lambda v: [v > 0])
    sign = sympy.Gt if facts.is_positive(base) else sympy.Ge
    domain = (base >= 0,) if exponent.is_Rational and not exponent.is_Integer else ()
    return Inverse(base, lambda v: v ** (1 / exponent), lambda v: [sign(v, 0)], domain)
