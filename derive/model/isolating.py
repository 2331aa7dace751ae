"""Getting one symbol out of an equation or an inequality."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import sympy
from sympy import Expr, S, Symbol, oo, pi
from sympy.logic.boolalg import Boolean

from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from numeric import held
from numeric.statistical import Phi, Phi_inv, expit, logit

ORDERS = (sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)

# Increasing bijections between open intervals: the function, its inverse, its domain and its range.
Interval = tuple[Expr, Expr]
BIJECTIONS: list[tuple[Any, Any, Interval, Interval]] = [
    (sympy.exp, held.log, (-oo, oo), (S.Zero, oo)),
    (Phi, Phi_inv, (-oo, oo), (S.Zero, S.One)),
    (expit, logit, (-oo, oo), (S.Zero, S.One)),
    (held.tanh, held.atanh, (-oo, oo), (-S.One, S.One)),
    (held.sinh, held.asinh, (-oo, oo), (-oo, oo)),
    (held.atan, held.tan, (-oo, oo), (-pi / 2, pi / 2)),
]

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
        if direction and (inner := _inner_gap(part, value, x, facts, ordered)) is not None:
            return unwrapped(direction * inner, x, facts, ordered)
    return gap


def _inner_gap(
    part: Expr, value: Expr, x: Symbol, facts: Assumptions, ordered: bool
) -> Expr | None:
    """`part - value` with the outer function undone: u - log(2) for exp(u) - 2."""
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
    domain: Sequence[Boolean] = ()


def _undone(f: Any, inverse: Any, value: Expr) -> Expr:
    """The inverse at a value. 1 - Phi(z) is Phi(-z), and so it is with expit."""
    is_complement = f in (Phi, expit) and isinstance(1 - value, f)
    return -(1 - value).args[0] if is_complement else inverse(value)


def inverse_of(part: Expr, x: Symbol, facts: Assumptions) -> Inverse | None:
    """How to undo the outer function of a part in x. The caller checks `undo` and `range`."""
    for f, g, _, image in BIJECTIONS:
        if isinstance(part, f):
            return Inverse(part.args[0], partial(_undone, f, g), partial(_inside, image))
        if isinstance(part, g) and g is not held.tan:  # which has other branches
            return Inverse(part.args[0], f, domain=_inside(image, part.args[0]))
    if not part.is_Pow:
        return None
    base, exponent = part.args
    if exponent.has(x) or (facts.is_positive(base) and not exponent.is_Rational):
        return Inverse(exponent * held.log(base), held.log, lambda v: [v > 0])
    sign = sympy.Gt if facts.is_positive(base) else sympy.Ge
    domain = (base >= 0,) if exponent.is_Rational and not exponent.is_Integer else ()
    return Inverse(base, lambda v: v ** (1 / exponent), lambda v: [sign(v, 0)], domain)


def _inside(interval: Interval, value: Expr) -> list[Boolean]:
    low, high = interval
    return [*([value > low] if low != -oo else []), *([value < high] if high != oo else [])]
