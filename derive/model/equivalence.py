"""When two equations or inequalities say the same thing."""

from itertools import chain

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS, unwrapped
from derive.notation import to_sympy
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import cancel, factor_list, numerator_denominator
from derive.proof.claims.side_conditions import written_binders, written_parts
from derive.proof.functions import reciprocal_gamma_argument
from derive.proof.kernel import prover
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify


def residual(statement: Boolean) -> Expr | None:
    """An expression that is zero just where an equation, or one of several, holds."""
    equations = sympy.Or.make_args(statement)
    if all(isinstance(x, sympy.Eq) and not x.lhs.is_Matrix for x in equations):
        return sympy.Mul(*(equation.lhs - equation.rhs for equation in equations))
    return None


def may_vanish_at_a_pole(expr: Basic, facts: Assumptions) -> bool:
    """Might it have zeros that its numerator lacks, as 1/gamma(x) has at x = 0?"""
    arguments = map(reciprocal_gamma_argument, expr.atoms(sympy.Pow))
    return not all(facts.avoids_poles(x) for x in arguments if x is not None)


def same_solutions(first: Boolean, second: Boolean, facts: Assumptions) -> Verdict | None:
    """The proof that they hold at the same points, among those where both are defined."""
    if may_vanish_at_a_pole(sympy.Tuple(first, second), facts):
        return None
    one, other = residual(first), residual(second)
    ordered = one is None or other is None
    if ordered:
        orders = [s for s in (first, second) if isinstance(s, ORDERS)]
        if len(orders) < 2 or ("=" in first.rel_op) != ("=" in second.rel_op):
            return None
        one, other = (order.gts - order.lts for order in orders)
    agree = _same_sign if ordered else _same_zeros
    symbols = sorted((x for x in first.free_symbols if x.is_Symbol), key=str)
    undone = (tuple(unwrapped(e, x, facts, ordered) for e in (one, other)) for x in symbols)
    for a, b in chain([(one, other)], (pair for pair in undone if pair != (one, other))):
        if (needs := agree(a, b, facts)) is not None:
            verdict = Verdict.by(Axiom.SAME_SOLUTIONS, *(verify(x, assume=facts) for x in needs))
            if verdict.status == "proved":
                return verdict
    return None


def has_value(after: Node, before: Node, facts: Assumptions) -> bool:
    """Is all that a line brings in defined where the last line holds, and real if it is ordered?"""
    new, old = to_sympy(after), to_sympy(before)
    written = [{*written_parts(line), *written_binders(line)} for line in (after, before)]
    parts = {x for x in written[0] - written[1] if not old.has(x)}
    known = facts.assuming(old) if parts else facts
    if not all(prover.is_defined(x, known) and prover.exists(x, known) for x in parts):
        return False
    if residual(new) is not None:
        return True
    return all(
        facts.is_real(side) or any(facts.is_real(x) for y in old.args for x in (side - y, side / y))
        for side in new.args
    )


def _same_zeros(one: Expr, other: Expr, facts: Assumptions) -> list[Boolean] | None:
    """What makes the zeros agree: that no factor which only one of them has is 0."""
    if (needs := _unshared(one, other, facts)) is not None:
        return needs
    # They may differ by more than ring operations: radicals, powers, factorials.
    one, other = (simplify(facts.eliminate(e), facts) for e in (one, other))
    needs = _unshared(one, other, facts)
    return [] if needs is None and prover.is_zero(one - other, facts) else needs


def _same_sign(one: Expr, other: Expr, facts: Assumptions) -> list[Boolean] | None:
    """What makes the signs agree: a ratio that is positive, and neither 0 nor infinite."""
    one, other = facts.eliminate(one), facts.eliminate(other)
    if cancel(other) == 0:
        return None
    scale = sympy.Mul(*numerator_denominator(cancel(one / other)))
    return [sympy.Gt(scale, 0, evaluate=False)] if facts.is_positive(scale) else None


def _unshared(one: Expr, other: Expr, facts: Assumptions) -> list[Boolean] | None:
    factors = list(sympy.ordered(_factors(one, facts) ^ _factors(other, facts)))
    if not all(map(facts.is_nonzero, factors)):
        return None
    return [sympy.Ne(f, 0, evaluate=False) for f in factors]


def _factors(expr: Expr, facts: Assumptions) -> set[Expr]:
    """The irreducible factors of the numerator."""
    coefficient, powers = factor_list(facts.eliminate(expr))
    if coefficient == 0:
        return {sympy.S.Zero}
    return {-f if f.could_extract_minus_sign() else f for f, power in powers if power > 0}
