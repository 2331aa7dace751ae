"""Sums that a classical rule gives as they stand: guess its symbols, then compare the summands."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import sympy
from sympy import Expr, Function, Mul, S, Symbol, oo

from derive.proof import budget
from derive.proof.algebra.affine import sort_key
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.functions import record_of
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import rules
from derive.proof.steps import Evaluation, Step
from numeric import held
from numeric.held import Sum

MAX_GUESSES = 12


def sum_classical(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The value of a sum whose summand is a constant times that of a classical rule."""
    body, index, low, high = opened(binder)
    if body.has(*BINDERS):
        return None
    k = facts.fresh("k", binder)
    for rule in rules.CLASSICAL:
        _, first, last = rule.left.limits[0]
        if (last == oo) != (high == oo) or _kinds(rule.left.function, rules.k) != _kinds(
            body, index
        ):
            continue
        summand, top = substitute(body, {index: k + low - first}), high - low + first
        for binding in _bindings(rule, summand, k, top):
            if found := _applied(rule, binding, summand, k, facts.within(k, first, top), facts):
                return found
    return None


def _kinds(body: Expr, k: Symbol) -> set[object]:
    """The kinds of factor that must match a rule's: special functions, and powers like k^k."""
    calls = (call for call in body.atoms(Function) if call.has(k))
    kinds: set[object] = {held.gamma if record_of(f).gamma_ratio else type(f) for f in calls}
    kinds.discard(sympy.exp)
    return kinds | {p.exp.has(k) for p in body.atoms(sympy.Pow) if p.base.has(k)} - {False}


def _bindings(rule: Rule, summand: Expr, k: Symbol, top: Expr) -> Iterator[dict[Symbol, Expr]]:
    """Candidate values of the rule's symbols, read from the summand's bases and exponents."""
    roles: dict[Symbol, list[Expr]] = defaultdict(list, {rules.n: [top]})
    ratio = S.One
    for factor in Mul.make_args(summand):
        base, exponent = factor.as_base_exp()
        if isinstance(factor, (held.sin, held.cos)):
            roles[rules.x].append(factor.args[0].diff(k))
        elif not base.has(k):
            ratio *= base ** exponent.diff(k)
            roles[rules.x] += [-exponent.diff(k)] if base == sympy.E else []
        elif not exponent.is_Integer and base.is_polynomial(k) and (slope := base.diff(k)) != 0:
            start = base.xreplace({k: S.Zero})
            roles[rules.a].append(start)
            roles[rules.c].append(slope)
            roles[rules.u].append(start / slope)
            roles[rules.b].append(-start / slope - top)
            roles[rules.s] += [exponent, -exponent]
    roles[rules.z].append(ratio)
    names = sorted(rule.left.free_symbols, key=sort_key)
    choices = [[x for x in dict.fromkeys(roles[name]) if not x.has(k, oo, -oo)] for name in names]
    for _, values in zip(range(MAX_GUESSES), product(*choices)):
        yield dict(zip(names, values))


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
