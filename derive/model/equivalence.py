"""When two equations or inequalities say the same thing."""

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.proof import Assumptions, kernel
from derive.proof.normal import simplify
from derive.proof.rational import cancel, factor_list


def residual(statement: Boolean) -> Expr | None:
    """An expression that is zero just where an equation, or one of several, holds."""
    equations = sympy.Or.make_args(statement)
    if all(isinstance(equation, sympy.Eq) for equation in equations):
        return sympy.Mul(*(equation.lhs - equation.rhs for equation in equations))
    return None


def are_equivalent(first: Boolean, second: Boolean, facts: Assumptions) -> bool:
    """Do they hold at the same points, among those where both are defined?"""
    one, other = residual(first), residual(second)
    if one is not None and other is not None:
        return _factors(one, facts) == _factors(other, facts) or _proportional(one, other, facts)
    orders = [s for s in (first, second) if s.is_Relational and s.rel_op not in ("==", "!=")]
    if len(orders) < 2 or ("=" in first.rel_op) != ("=" in second.rel_op):
        return False
    one, other = (facts.eliminate(order.gts - order.lts) for order in orders)
    return cancel(other) != 0 and facts.is_positive(cancel(one / other))


def _factors(expr: Expr, facts: Assumptions) -> set[Expr]:
    """The irreducible factors of the numerator that may vanish."""
    coefficient, powers = factor_list(facts.eliminate(expr))
    if coefficient == 0:
        return {sympy.S.Zero}
    found = {f for f, power in powers if power > 0 and not facts.is_nonzero(f)}
    return {-f if f.could_extract_minus_sign() else f for f in found}


def _proportional(one: Expr, other: Expr, facts: Assumptions) -> bool:
    """For equations that differ by more than ring operations: radicals, powers, factorials."""
    one, other = (simplify(facts.eliminate(e), facts) for e in (one, other))
    return _factors(one, facts) == _factors(other, facts) or kernel.is_zero(one - other, facts)
