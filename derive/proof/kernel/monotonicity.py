"""Signs from the sign at one point, and that of the derivative or of the steps after it."""

from collections.abc import Callable, Iterator

import sympy
from sympy import Expr, Symbol

from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import Field
from derive.proof.algebra.sign_sets import NONZERO, NOT_FINITE, REAL, ZERO, Possible, times
from derive.proof.claims.binders import substitute
from derive.proof.functions import gamma_ratios, record_of
from derive.proof.kernel.domain import is_defined
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.induction import Induction
from derive.proof.steps import Proof, Step
from numeric import held

Prover = Callable[[Expr, Possible, Assumptions], Proof | None]

MAX_OPERATIONS = 120


def prove(expr: Expr, goal: Possible, facts: Assumptions, recurse: Prover) -> Proof | None:
    """A proof that an expression has a sign in `goal`, with `recurse` proving the lemmas."""
    if goal >= NONZERO or sympy.count_ops(expr) > MAX_OPERATIONS:
        return None
    for n in sympy.ordered(expr.free_symbols & facts.integers):
        if _is_sequence(expr, n) and (proof := _by_induction(expr, n, goal, facts, recurse)):
            return proof
    for x in sympy.ordered(expr.free_symbols):
        if _is_smooth(expr, x) and not expr.is_rational_function(x) and facts.is_real(x):
            for start in _starts(x, expr, facts):
                if proof := _from_start(expr, x, start, goal, facts, recurse):
                    return proof
    return None


def _by_induction(
    expr: Expr, n: Symbol, goal: Possible, facts: Assumptions, recurse: Prover
) -> Proof | None:
    """A sequence that starts with the right sign keeps it, if its steps never go the other way."""
    start = facts.bounds(n)[0]
    induction = Induction.on(n, start, facts) if start.is_Integer else None
    if not (induction and is_defined(expr, induction.facts)):
        return None
    change = expr - substitute(expr, {n: n - 1})

    def step(later: Assumptions) -> Proof | None:
        proof = recurse(change, goal | ZERO, later)
        shown = Step(f"From {n} - 1 to {n} it changes by", None, change)
        return proof and Proof((shown, *proof.steps))

    return induction.prove(expr, lambda first, there: recurse(first, goal, there), step)


def _is_sequence(expr: Expr, n: Symbol) -> bool:
    """Whether n is an exponent or the like, so that steps are simpler than the terms."""
    exponents = (power.exp for power in expr.atoms(sympy.Pow))
    counting = *gamma_ratios(expr), *expr.atoms(held.harmonic, held.fibonacci)
    return any(part.has(n) for part in (*exponents, *counting))


def _is_smooth(expr: Expr, x: Symbol) -> bool:
    record = record_of(expr)
    return (
        expr == x
        or not expr.has(x)
        or (expr.is_Add or expr.is_Mul or expr.is_Pow or record.is_entire or record.is_continuous)
        and all(_is_smooth(part, x) for part in expr.args)
    )


def _starts(x: Symbol, expr: Expr, facts: Assumptions) -> Iterator[Expr]:
    """Where an inequality is likely to be tight: an end of the range, 0, 1, another symbol."""
    ends = []
    for relation in facts.relations:
        if isinstance(relation, sympy.Rel) and relation.has(x) and not relation.has(*NOT_FINITE):
            gap = facts.eliminate(relation.lhs - relation.rhs)
            if (line := linear(gap, x)) and line[0].is_Rational:
                ends.append(Field()(line[1]).expr())
    others = sympy.ordered(expr.free_symbols - {x})
    return iter(list(dict.fromkeys([*ends, sympy.S.Zero, sympy.S.One, *others, sympy.S.Half]))[:7])


def _from_start(
    expr: Expr, x: Symbol, start: Expr, goal: Possible, facts: Assumptions, recurse: Prover
) -> Proof | None:
    t = facts.fresh("t", expr)
    path, first = expr.xreplace({x: t}), expr.xreplace({x: start})
    sides = facts.signs(x - start)
    weak = goal if 0 in sides else goal | ZERO
    if not sides <= REAL or first.has(*NOT_FINITE) or not (at_start := recurse(first, weak, facts)):
        return None
    slope, steps = path.diff(t), [Step(f"At {x} = {start}", None, first), *at_start.steps]
    for side in sorted(REAL & sides - ZERO, reverse=True):
        low, high = (start, x)[::side]
        closed = facts.assuming(low < high, low <= t, t <= high)
        between = facts.assuming(low < t, t < high)
        if not (
            _is_real_throughout(path, t, closed)
            and is_defined(path, closed)
            and is_defined(slope, between)
        ):
            return None
        wanted = goal if weak != goal else goal | ZERO
        if not (rising := recurse(slope, times(REAL & wanted, side), between)):
            return None
        steps += [
            Step(f"For {low} < {t} < {high}, take the derivative", None, slope),
            *rising.steps,
        ]
    return Proof((*steps, Step("By the mean value theorem, that gives the sign")))


def _is_real_throughout(expr: Expr, t: Symbol, facts: Assumptions) -> bool:
    """Whether no part that moves leaves the reals, so that no branch cut is crossed."""
    if not facts.is_real(expr):
        return False
    if expr.is_Pow and expr.base.has(t) and not expr.exp.is_Integer:
        jumps_at_zero = expr.exp.has(t) and not facts.is_positive(expr.base)
        if jumps_at_zero or not (facts.is_nonnegative(expr.base) or facts.is_integer(expr.exp)):
            return False
    return all(_is_real_throughout(part, t, facts) for part in expr.args if expr.has(t))
