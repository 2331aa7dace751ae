"""Getting one symbol out of an equation or an inequality."""

import sympy
from sympy import Expr, Symbol

from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from numeric import held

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
