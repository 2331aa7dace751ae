"""Sums whose summand or limits come in pieces: cut the range where the piece changes."""

from math import lcm

import sympy
from sympy import Add, Eq, Expr, S, Symbol, oo
from sympy.core.relational import Relational

from derive.proof.algebra.affine import sort_key
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.functions import branches, gamma_ratios
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.ranges import is_zero_on, runs_forward, total
from derive.proof.steps import Evaluation, Step
from numeric import held
from numeric.held import Abs, KroneckerDelta, Max, Min, Piecewise, Sum, ceiling, floor

MAX_MODULUS = 12


def cut_into_pieces(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The sum as sums that have one kink, jump or rounding fewer."""
    for reason, method in _METHODS:
        if (value := method(*opened(binder), facts)) is not None:
            return Evaluation(value, (Step(reason, binder, value),))
    return None


def _by_limit(body: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> Expr | None:
    """A Min, Max or floor in a limit is dropped if it excludes only zeros, or else cased."""
    if isinstance(high, Min) and runs_forward(low, high, facts):
        for kept in high.args:
            others = (x for x in high.args if x != kept)
            if all(is_zero_on(body, k, x + 1, kept, facts) for x in others):
                return total(body, k, low, kept)
    if isinstance(low, Max) and runs_forward(low, high, facts):
        for kept in low.args:
            others = (x for x in low.args if x != kept)
            if all(is_zero_on(body, k, kept, x - 1, facts) for x in others):
                return total(body, k, kept, high)
    if isinstance(high, held.floor) and runs_forward(low, high, facts):
        whole = high.args[0].as_numer_denom()[0]
        extends = facts.is_integer(whole) and facts.is_nonnegative(whole - high)
        if extends and gamma_ratios(body):
            return (
                total(body, k, low, whole) if is_zero_on(body, k, high + 1, whole, facts) else None
            )
    for call in sorted(low.atoms(Min, Max, Abs) | high.atoms(Min, Max, Abs), key=sort_key):
        sums = [
            (total(body, k, low.xreplace({call: x}), high.xreplace({call: x})), condition)
            for x, condition in branches(call)
        ]
        return _cases(sums, facts)
    return None


def _by_cases(call: Expr) -> Expr:
    """A function of real arguments, or a power of 0, as a Piecewise."""
    return Piecewise(*(branches(call) or [(S.One, Eq(call.exp, 0)), (S.Zero, S.true)]))


def _cases(pieces: list[tuple[Expr, sympy.Basic]], facts: Assumptions) -> Expr:
    """A Piecewise without the branches that the facts decide."""
    kept: list[tuple[Expr, sympy.Basic]] = []
    for value, condition in pieces:
        if facts.implies(condition):
            return Piecewise(*kept, (value, True), evaluate=False) if kept else value
        if not facts.implies(~condition):
            kept.append((value, condition))
    return Piecewise(*kept)


def _by_condition(body: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> Expr | None:
    if body.has(*BINDERS):
        return None
    inside = facts.inside(Sum(1, (k, low, high)))
    calls = body.atoms(Abs, Min, Max, held.sign, held.Heaviside, KroneckerDelta)
    calls |= {p for p in body.atoms(sympy.Pow) if p.base == 0 and inside.is_nonnegative(p.exp)}
    linear = (c for c in calls if c.has(k) and all(_is_line(x, k, inside) for x in c.args))
    body = body.xreplace({call: _by_cases(call) for call in linear})
    for condition in sorted(body.atoms(Relational), key=sort_key):
        gap = condition.lhs - condition.rhs
        if not gap.has(k):
            continue
        for known, truth in (condition, S.true), (~condition, S.false):
            if inside.implies(known):
                return total(body.xreplace({condition: truth}), k, low, high)
        if _is_line(gap, k, inside) and gap.diff(k) != 0 and runs_forward(low, high, facts):
            return _cut(body, condition, k, low, high, facts)
    return None


def _is_line(x: Expr, k: Symbol, facts: Assumptions) -> bool:
    return bool(x.is_polynomial(k) and x.diff(k).is_Rational and facts.is_real(x))


def _cut(
    body: Expr, condition: Relational, k: Symbol, low: Expr, high: Expr, facts: Assumptions
) -> Expr | None:
    gap = condition.lhs - condition.rhs
    slope = gap.diff(k)
    point = (-gap.xreplace({k: S.Zero}) / slope).expand()
    truths = [condition.func(side * slope, 0) for side in (-1, 0, 1)]
    before, at, after = (body.xreplace({condition: truth}) for truth in truths)
    whole = facts.is_integer(point)
    if truths[0] == truths[2]:
        if not whole:
            return None
        last, first, middle = point - 1, point + 1, substitute(at, {k: point})
    elif truths[0] == truths[1]:
        last = point if whole else floor(point)
        first, middle = last + 1, S.Zero
    else:
        first = point if whole else ceiling(point)
        last, middle = first - 1, S.Zero
    both = total(before, k, low, last) + middle + total(after, k, first, high)
    branches = [] if low == -oo else [(total(after, k, low, high), last < low - 1)]
    branches += [] if high == oo else [(total(before, k, low, high), first > high + 1)]
    return _cases([*branches, (both, S.true)], facts)


def _by_residue(body: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> Expr | None:
    slopes = {
        call: (call.args[0] / call.args[1] if isinstance(call, held.Mod) else call.args[0]).diff(k)
        for call in body.atoms(held.floor, held.ceiling, held.Mod)
        if call.has(k) and call.args[0].is_polynomial(k) and not call.args[-1].has(*BINDERS)
    }
    slopes = {
        call: slope
        for call, slope in slopes.items()
        if slope.is_Rational and not any(divisor.has(k) for divisor in call.args[1:])
    }
    modulus = lcm(*(slope.q for slope in slopes.values()))
    if not slopes or modulus > MAX_MODULUS or low == -oo or not runs_forward(low, high, facts):
        return None
    parts = []
    for residue in range(modulus):
        values = {k: modulus * k + low + residue}
        for call, slope in slopes.items():
            growth = 0 if isinstance(call, held.Mod) else slope * modulus * k
            values[call] = call.xreplace({k: low + residue}) + growth
        last = oo if high == oo else floor((high - low - residue) / modulus)
        parts.append(total(body.xreplace(values), k, S.Zero, last))
    return None if body.has(*BINDERS) else Add(*parts)


_METHODS = (
    ("take the limit case by case, leaving in terms that are 0", _by_limit),
    ("cut the range where the summand changes form", _by_condition),
    ("sum each residue class apart", _by_residue),
)
