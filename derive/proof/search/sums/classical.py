"""Which classical rule a summand may be an instance of, and at what values of its symbols."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

import sympy
from sympy import Expr, Function, Mul, S, Symbol, oo

from derive.proof.algebra.affine import sort_key
from derive.proof.functions import record_of
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import questions, rules
from numeric import held

MAX_GUESSES = 12


@questions.rule_values.answer
def rule_values(rule: Rule, summand: Expr, k: Symbol, top: Expr) -> Iterable[dict[Symbol, Expr]]:
    """Candidate values of the rule's symbols, if its summand has the same kinds of factor."""
    is_alike = _kinds(rule.left.function, rules.k) == _kinds(summand, k)
    return _bindings(rule, summand, k, top) if is_alike else ()


def _kinds(body: Expr, k: Symbol) -> set[object]:
    """The kinds of factor that must match a rule's: special functions, and powers like k^k."""
    calls = (call for call in body.atoms(Function) if call.has(k))
    kinds: set[object] = {held.gamma if record_of(f).gamma_ratio else type(f) for f in calls}
    kinds.discard(sympy.exp)
    return kinds | {p.exp.has(k) for p in body.atoms(sympy.Pow) if p.base.has(k)} - {False}


def _bindings(rule: Rule, summand: Expr, k: Symbol, top: Expr) -> Iterator[dict[Symbol, Expr]]:
    """Values read from the summand's bases and exponents."""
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
