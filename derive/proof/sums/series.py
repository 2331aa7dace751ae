"""Infinite series: bring one to a start at 0, then try each way of summing it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, fresh, opened, substitute
from derive.proof.normal import simplify
from derive.proof.steps import Evaluation, Proof, Step
from sympy import Add, Expr, Mul, S, Sum, Symbol, oo

from derive.proof import kernel
from derive.proof.sums import rules
from derive.proof.sums.lattice import order
from derive.proof.sums.partial_fractions import sum_fraction_series
from derive.proof.sums.pieces import cut_into_pieces
from derive.proof.sums.ranges import is_defined_on, is_zero_on, one_by_one, total
from derive.proof.sums.table import Series
from derive.proof.sums.terms import INDEX, Unsuitable


def sum_series(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The value of a series whose terms are defined, with a proof that it converges."""
    body, k, low, high = opened(binder)
    if low == -oo:
        mirrored = substitute(body, {k: -k})
        value = total(mirrored, k, S.One, oo) + total(body, k, S.Zero, oo)
        value = value if high == oo else total(mirrored, k, -high, oo)
        return _continued(Step("count the negative indices forward", binder, value), facts)
    for method in _METHODS:
        with suppress(Unsuitable):
            if found := method(binder, facts):
                return found
    return None


def from_zero(binder: Sum, index: Symbol) -> Expr:
    """The summand of a series, with an index that counts from 0."""
    body, k, low, _ = opened(binder)
    return substitute(body, {k: index + low})


def _continued(step: Step, facts: Assumptions) -> Evaluation | None:
    """The step and what follows from it, provided that each new series is summed."""
    found = kernel.evaluate(step.right, facts)
    unsummed = any(binder.has(oo, -oo) for binder in found.value.atoms(Sum))
    if unsummed or found.value.has(oo, -oo, sympy.nan):
        return None
    return Evaluation(found.value, (step, *found.steps), found.nonzero)


def _concluded(binder: Sum, found: Evaluation | None) -> Evaluation | None:
    if found is None:
        return None
    _, k, low, _ = opened(binder)
    shift = [Step("shift the index", binder, total(from_zero(binder, k), k, S.Zero, oo))]
    steps = (*(shift if low != 0 else []), *found.steps, Step("so", binder, found.value))
    return Evaluation(found.value, steps, found.nonzero)


def _by_pieces(binder: Sum, facts: Assumptions) -> Evaluation | None:
    found = cut_into_pieces(binder, facts)
    return found and _continued(found.steps[0], facts)


def _by_table(binder: Sum, facts: Assumptions, by_name: bool = False) -> Evaluation | None:
    series = Series(from_zero(binder, INDEX), opened(binder)[1], facts)
    return _concluded(binder, series.summed(by_name))


def _by_partial_fractions(binder: Sum, facts: Assumptions) -> Evaluation | None:
    k = opened(binder)[1]
    return _concluded(binder, sum_fraction_series(from_zero(binder, k), k, facts))


def _by_euler_sum(binder: Sum, facts: Assumptions) -> Evaluation | None:
    constant, summand = from_zero(binder, rules.k).as_independent(rules.k, as_Add=False)
    for rule in rules.EULER_SUMS:
        if summand == rule.left.function and rules.k not in binder.free_symbols:
            steps = (Step(rule.reason, rule.left, rule.right),)
            return _concluded(binder, Evaluation(constant * rule.right, steps))
    return None


def _edges(body: Expr, k: Symbol) -> Iterator[tuple[int, Expr]]:
    """(1, m) if a factor may be 0 for all k < m; (-1, m) if it may be for all k > m."""
    counts = [call.args[0] for call in body.atoms(sympy.factorial)]
    counts += [call.args[0] - 1 for call in body.atoms(sympy.gamma)]
    counts += [a - b for a, b in (c.args for c in body.atoms(sympy.binomial, sympy.ff))]
    counts += [call.args[1] for call in body.atoms(sympy.binomial)]
    counts += [-a - b for a, b in (call.args for call in body.atoms(sympy.rf))]
    for count in sorted(counts, key=order):
        for slope in 1, -1:
            if not (rest := count - slope * k).has(k):
                yield slope, -slope * rest


def _by_termination(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, _ = opened(binder)
    for slope, end in _edges(body, k):
        if slope < 0 and facts.is_integer(end) and facts.is_nonnegative(end - low + 1):
            if is_zero_on(body, k, end + 1, oo, facts):
                value = total(body, k, low, end)
                return Evaluation(value, (Step("the later terms are 0", binder, value),))
    return None


def _by_another_start(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """A series from its natural start, less the terms that this one lacks, or plus its extras."""
    body, k, low, _ = opened(binder)
    starts = [start for slope, start in _edges(body, k) if slope > 0] + [S.Zero, S.One]
    for start in dict.fromkeys(starts):
        if (start - low).is_Integer or not facts.is_integer(start):
            continue
        whole = total(body, k, start, oo)
        if facts.is_nonnegative(start - low):
            extra = (
                0 if is_zero_on(body, k, low, start - 1, facts) else total(body, k, low, start - 1)
            )
        elif facts.is_nonnegative(low - start) and is_defined_on(body, k, start, low - 1, facts):
            extra = -total(body, k, start, low - 1)
        else:
            continue
        with suppress(Unsuitable):
            if found := _by_table(whole, facts):
                steps = (Step("move the start", binder, whole + extra), *found.steps)
                return Evaluation(found.value + extra, steps, found.nonzero)
    return None


def _by_later_start(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The first terms apart, for when a general formula holds only after them."""
    body, k, low, _ = opened(binder)
    for count in 1, 2:
        rest, first = total(body, k, low + count, oo), Add(*one_by_one(body, k, low, count))
        for method in _by_table, _by_partial_fractions:
            with suppress(Unsuitable):
                if found := method(rest, facts):
                    steps = (Step("split off the first terms", binder, first + rest), *found.steps)
                    return Evaluation(first + found.value, steps, found.nonzero)
    return None


def _by_rewriting(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The summand with its logarithms and powers expanded, whole or term by term."""
    body, k, low, _ = opened(binder)
    if body.has(*BINDERS):
        return None
    waves = {call: call.rewrite(sympy.exp) for call in body.atoms(*_WAVES) if call.has(k)}
    simple = simplify(body, facts.within(k, low, oo)).xreplace(waves)
    with suppress(Unsuitable):
        if simple != body and is_defined_on(simple, k, low, oo, facts):
            return _by_table(total(simple, k, low, oo), facts)
    factors = [Add.make_args(f) if f.has(k) else (f,) for f in Mul.make_args(body)]
    if body.is_Add:
        parts = body.args
    elif body.has(sympy.Pow) and sum(len(terms) > 1 for terms in factors) == 1:
        parts = [Mul(*chosen) for chosen in product(*factors)]
    else:
        return None
    value = Add(*(total(part, k, low, oo) for part in parts))
    return _continued(Step("sum term by term", binder, value), facts)


def limit_of_partial(binder: Expr, facts: Assumptions) -> Evaluation | None:
    """An infinite sum or product as the limit of a closed form for the finite ones."""
    body, k, low, _ = opened(binder)
    n = fresh("n", binder, *facts.relations)
    large = facts.assuming(n >= low + 2, integers=[n])
    partial = kernel.evaluate(binder.func(body, (k, low, n)), large)
    if partial.value.has(*BINDERS) or any(x.has(n) for x in partial.nonzero):
        return None
    step = Step("take the limit of the finite ones", binder, sympy.Limit(partial.value, n, oo))
    found = _continued(step, facts.assuming(*(sympy.Ne(x, 0) for x in partial.nonzero)))
    if found is None or found.value.has(sympy.Limit):
        return None
    return Evaluation(found.value, partial.steps + found.steps, partial.nonzero + found.nonzero)


def _by_name(binder: Sum, facts: Assumptions) -> Evaluation | None:
    return _by_table(binder, facts, by_name=True)


_WAVES = sympy.sinh, sympy.cosh, sympy.sin, sympy.cos
_METHODS = (
    _by_pieces,
    _by_termination,
    _by_table,
    _by_partial_fractions,
    _by_euler_sum,
    _by_another_start,
    _by_later_start,
    _by_rewriting,
    limit_of_partial,
    _by_name,
)


def converges(binder: Sum, facts: Assumptions) -> bool:
    """Whether a series whose terms are defined converges by the ratio test."""
    _, k, low, _ = opened(binder)
    with suppress(Unsuitable):
        return low != -oo and Series(from_zero(binder, INDEX), k, facts).converges()
    return False


def prove_by_combining(difference: Expr, facts: Assumptions) -> Proof | None:
    """Convergent series, added up term by term into one series that the table can sum."""
    difference = difference.xreplace({f: _as_series(f) for f in difference.atoms(sympy.hyper)})
    binders = sorted((b for b in difference.atoms(Sum) if opened(b)[3] == oo), key=order)
    if len(binders) < 2 or any(b.function.has(*BINDERS) or len(b.limits) > 1 for b in binders):
        return None
    marks = [sympy.Dummy() for _ in binders]
    linear = difference.xreplace(dict(zip(binders, marks)))
    if linear.has(*BINDERS):
        return None
    weights = [linear.diff(mark) for mark in marks]
    if not linear.is_polynomial(*marks) or any(weight.has(*marks) for weight in weights):
        return None
    if not all(is_defined_on(*opened(b), facts) and converges(b, facts) for b in binders):
        return None
    k = fresh("k", difference, *facts.relations)
    summand = Add(*(weight * from_zero(b, k) for weight, b in zip(weights, binders)))
    combined = total(summand, k, S.Zero, oo)
    with suppress(Unsuitable):
        found = _by_table(combined, facts) if summand != 0 else Evaluation(S.Zero)
        if found and all(map(facts.is_nonzero, found.nonzero)):
            rest = linear.xreplace(dict.fromkeys(marks, 0))
            step = Step(
                "the series converge, so add them term by term", difference, combined + rest
            )
            if proof := kernel.prove_zero(found.value + rest, facts):
                return Proof((step, *found.steps, *proof.steps))
    return None


def _as_series(function: sympy.hyper) -> Expr:
    k = fresh("k", function)
    above, below = (Mul(*(sympy.rf(a, k) for a in side)) for side in (function.ap, function.bq))
    return total(above / below * function.argument**k / sympy.factorial(k), k, S.Zero, oo)
