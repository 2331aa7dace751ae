"""Infinite series: bring one to a start at 0, then try each way of summing it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy
from sympy import Add, Expr, Mul, S, Symbol, oo

from derive.proof.algebra.affine import sort_key
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.functions import gamma_arguments, gamma_ratios
from derive.proof.kernel import prover
from derive.proof.kernel.dispatch import BinderMethod
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.algebra.terms import INDEX, Unsuitable
from derive.proof.kernel.sums.classical import sum_classical
from derive.proof.kernel.sums.infinite.table import Series
from derive.proof.kernel.sums.partial_fractions import sum_fraction_series
from derive.proof.kernel.sums.pieces import cut_into_pieces
from derive.proof.kernel.sums.ranges import is_defined_on, is_zero_on, one_by_one, total
from derive.proof.steps import Evaluation, Step
from numeric import held
from numeric.held import Sum


def sum_series(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The value of a series whose terms are defined, with a proof that it converges."""
    body, k, low, high = opened(binder)
    if low == -oo:
        mirrored = substitute(body, {k: -k})
        value = total(mirrored, k, S.One, oo) + total(body, k, S.Zero, oo)
        value = value if high == oo else total(mirrored, k, -high, oo)
        return _continued(Step("count the negative indices forward", binder, value), facts)
    for method in _methods(binder, facts):
        with suppress(Unsuitable):
            if found := method(binder, facts):
                return found
    return None


def _methods(binder: Sum, facts: Assumptions) -> Iterator[BinderMethod]:
    """The methods worth trying. A hypergeometric series that fails the ratio test has few."""
    yield from (_by_pieces, _by_termination, by_table, _by_partial_fractions, sum_classical)
    try:
        series = Series(from_zero(binder, INDEX), opened(binder)[1], facts)
    except Unsuitable:
        yield from (_by_another_start, _by_later_start, _by_rewriting, limit_of_partial)
        return
    if series.converges():
        yield from (_by_another_start, _by_later_start, limit_of_partial, _by_name)
    elif series.grows_without_bound():
        yield _as_infinite


def _as_infinite(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, _ = opened(binder)
    if not facts.within(k, low, oo).is_positive(body):
        return None
    return Evaluation(oo, (Step("the terms are positive and fall no faster than 1/k", binder, oo),))


def from_zero(binder: Sum, index: Symbol) -> Expr:
    """The summand of a series, with an index that counts from 0."""
    body, k, low, _ = opened(binder)
    return substitute(body, {k: index + low})


def _continued(step: Step, facts: Assumptions) -> Evaluation | None:
    """The step and what follows from it, provided that each new series is summed."""
    found = prover.evaluate(step.right, facts)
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


def by_table(binder: Sum, facts: Assumptions, by_name: bool = False) -> Evaluation | None:
    """A hypergeometric series, through the table."""
    series = Series(from_zero(binder, INDEX), opened(binder)[1], facts)
    return _concluded(binder, series.summed(by_name))


def _by_partial_fractions(binder: Sum, facts: Assumptions) -> Evaluation | None:
    k = opened(binder)[1]
    return _concluded(binder, sum_fraction_series(from_zero(binder, k), k, facts))


def _edges(body: Expr, k: Symbol) -> Iterator[tuple[int, Expr]]:
    """(1, m) if a factor may be 0 for all k < m; (-1, m) if it may be for all k > m."""
    ratios = map(gamma_arguments, gamma_ratios(body))
    counts = [x - 1 for above, below in ratios for x in below or above]
    counts += [-a - b for a, b in (call.args for call in body.atoms(held.rf))]
    for count in sorted(counts, key=sort_key):
        for slope in 1, -1:
            if not (rest := count - slope * k).has(k):
                yield slope, -slope * rest


def _by_termination(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, _ = opened(binder)
    for slope, end in _edges(body, k):
        ends = slope < 0 and facts.is_integer(end) and facts.is_nonnegative(end - low + 1)
        if ends and is_zero_on(body, k, end + 1, oo, facts):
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
            if found := by_table(whole, facts):
                steps = (Step("move the start", binder, whole + extra), *found.steps)
                return Evaluation(found.value + extra, steps, found.nonzero)
    return None


def _by_later_start(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The first terms apart, for when a general formula holds only after them."""
    body, k, low, _ = opened(binder)
    for count in 1, 2:
        rest, first = total(body, k, low + count, oo), Add(*one_by_one(body, k, low, count))
        for method in by_table, _by_partial_fractions, sum_classical:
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
        if simple not in (0, body) and is_defined_on(simple, k, low, oo, facts):
            return by_table(total(simple, k, low, oo), facts)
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
    if low == -oo:
        return None
    n = facts.fresh("n", binder)
    large = facts.assuming(n >= low + 2, integers=[n])
    partial = prover.evaluate(binder.func(body, (k, low, n)), large)
    if partial.value.has(*BINDERS) or any(x.has(n) for x in partial.nonzero):
        return None
    step = Step("take the limit of the finite ones", binder, held.Limit(partial.value, n, oo))
    found = _continued(step, facts.assuming_nonzero(*partial.nonzero))
    if found is None or found.value.has(held.Limit):
        return None
    return Evaluation(found.value, partial.steps + found.steps, partial.nonzero + found.nonzero)


def _by_name(binder: Sum, facts: Assumptions) -> Evaluation | None:
    return by_table(binder, facts, by_name=True)


_WAVES = held.sinh, held.cosh, held.sin, held.cos


def converges(binder: Sum, facts: Assumptions) -> bool:
    """Whether a series whose terms are defined converges by the ratio test."""
    _, k, low, _ = opened(binder)
    with suppress(Unsuitable):
        return low != -oo and Series(from_zero(binder, INDEX), k, facts).converges()
    return False
