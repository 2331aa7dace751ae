"""When two equations or inequalities say the same thing."""

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.model.isolating import unwrapped
from derive.proof import Assumptions
from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.normal import simplify


def residual(statement: Boolean) -> Expr | None:
    """An expression that is zero just where an equation, or one of several, holds."""
    equations = sympy.Or.make_args(statement)
    if all(isinstance(equation, sympy.Eq) for equation in equations):
        return sympy.Mul(*(equation.lhs - equation.rhs for equation in equations))
    return None


def are_equivalent(first: Boolean, second: Boolean, facts: Assumptions) -> bool:
    """Do they hold at the same points, among those where both are defined?"""
    one, other = residual(first), residual(second)
    ordered = one is None or other is None
    if ordered:
        orders = [s for s in (first, second) if s.is_Relational and s.rel_op not in ("==", "!=")]
        if len(orders) < 2 or ("=" in first.rel_op) != ("=" in second.rel_op):
            return False
        one, other = (order.gts - order.lts for order in orders)
    agree = _same_sign if ordered else _same_zeros
    if agree(one, other, facts):
        return True
    symbols = sorted((x for x in first.free_symbols if x.is_Symbol), key=str)
    pairs = ([unwrapped(e, x, facts, ordered) for e in (one, other)] for x in symbols)
    return any((a, b) != (one, other) and agree(a, b, facts) for a, b in pairs)


def has_value(new: Boolean, old: Boolean, facts: Assumptions) -> bool:
    """Is each function, sum or integral that a line brings in defined where the last line holds?"""
    parts = [x for x in new.atoms(sympy.Function, *BINDERS) if not old.has(x)]
    parts = [x for x in parts if x.free_symbols <= new.free_symbols]
    known = facts.assuming(old) if parts else facts
    return all(prover.is_defined(x, known) and prover.exists(x, known) for x in parts)


def _same_zeros(one: Expr, other: Expr, facts: Assumptions) -> bool:
    return _factors(one, facts) == _factors(other, facts) or _proportional(one, other, facts)


def _same_sign(one: Expr, other: Expr, facts: Assumptions) -> bool:
    one, other = facts.eliminate(one), facts.eliminate(other)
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
    return _factors(one, facts) == _factors(other, facts) or prover.is_zero(one - other, facts)
