"""Sums that a classical rule gives as they stand: the summands must agree up to a constant."""

import sympy
from sympy import Expr, Symbol, oo

from derive.proof import budget
from derive.proof.algebra.affine import sort_key
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import questions, rules
from derive.proof.steps import Evaluation, Step
from numeric import held
from numeric.held import Sum


def sum_classical(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The value of a sum whose summand is a constant times that of a classical rule."""
    body, index, low, high = opened(binder)
    if body.has(*BINDERS):
        return None
    k = facts.fresh("k", binder)
    for rule in rules.CLASSICAL:
        _, first, last = rule.left.limits[0]
        if (last == oo) != (high == oo):
            continue
        summand, top = substitute(body, {index: k + low - first}), high - low + first
        for binding in questions.rule_values(rule, summand, k, top):
            if binding.keys() != rule.left.free_symbols or last.xreplace(binding) not in (oo, top):
                continue
            if sympy.Tuple(*binding.values()).has(k, sympy.Float, *NOT_FINITE):
                continue
            if found := _applied(rule, binding, summand, k, facts.within(k, first, top), facts):
                return found
    return None


def _applied(
    rule: Rule,
    binding: dict[Symbol, Expr],
    summand: Expr,
    k: Symbol,
    inside: Assumptions,
    facts: Assumptions,
) -> Evaluation | None:
    pattern = rule.left.function.xreplace({**binding, rules.k: k})
    with budget.collecting_notes():
        if pattern == 0 or not prover.is_defined(pattern, inside):
            return None
        constant = simplify(summand / pattern, inside)
        if constant.has(k) or not prover.is_defined(constant, facts):
            return None
        if not prover.is_zero(summand - constant * pattern, inside):
            return None
    found = rule.apply(binding, facts)
    return found and Evaluation(constant * found.value, found.steps)


def unfolded(expr: Expr, facts: Assumptions) -> Evaluation:
    """The expression with special functions written as the sums that define them."""
    values: dict[Expr, Expr] = {}
    steps: list[Step] = []
    for rule in rules.DEFINITIONS:
        for call in sorted(expr.atoms(type(rule.left)), key=sort_key):
            free = call.free_symbols <= expr.free_symbols - _indices(expr)
            readable = isinstance(call, held.harmonic) and call.args[-1].is_Integer
            if free and not readable and len(call.args) == len(rule.left.args):
                with budget.collecting_notes():
                    found = rule.apply(dict(zip(rule.left.args, call.args)), facts)
                if found:
                    values[call] = found.value
                    steps += found.steps
    return Evaluation(expr.xreplace(values), tuple(steps))


def _indices(expr: Expr) -> set[Symbol]:
    return {k for binder in expr.atoms(Sum, held.Product) for k in binder.variables}
