"""Proofs that a difference is 0, when integrals or the functions they define are left in it."""

from collections.abc import Iterator
from functools import partial

import sympy as sp
from sympy import Expr, S

from derive.notation import plain
from derive.proof.algebra.rational import atoms_of, cancel
from derive.proof.claims.binders import fresh, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.convergence import exists
from derive.proof.kernel.calculus.derivatives import differentiate
from derive.proof.kernel.calculus.integrals import evaluate_integral
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.limits import limit
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.recurrences import (
    FAMILIES,
    as_finite_sums,
    members,
    reduce_special,
)
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.induction import Induction
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.ranges import as_combination
from derive.proof.steps import Proof, Step
from numeric import held

# Functions that differentiation removes.
INTEGRALS = (held.Integral, held.atan, held.asin, held.acos, held.asinh, held.atanh, *FAMILIES[:4])


def by_recurrences(difference: Expr, facts: Assumptions) -> Proof | None:
    """Reduce the special functions to fewer, or to finite sums."""
    if not members(difference) or not prover.exists(difference, facts):
        return None
    reduced = reduce_special(difference, facts)
    step = Step("Use the recurrences of the special functions", difference, reduced)
    rest = reduced if members(reduced) else S.Zero
    if rest == 0 and reduced != difference and (proof := prover.prove_zero(reduced, facts)):
        return Proof((step, *proof.steps))
    if rest != 0 and simplify(reduced, facts) == 0:
        return Proof((step,))
    for sums in as_finite_sums(rest, facts) if difference.has(held.Sum) else ():
        if not members(sums) and (proof := prover.prove_zero(sums, facts)):
            return Proof((Step("Integrate by parts to the end", difference, sums), *proof.steps))
    return None


def by_linearity(difference: Expr, facts: Assumptions) -> Proof | None:
    """Join convergent integrals over one range, and evaluate the result."""
    integrals = [*dict.fromkeys(e for e in atoms_of(difference) if isinstance(e, held.Integral))]
    ranges = {integral.limits[0][1:] for integral in integrals}
    if len(integrals) < 2 or len(ranges) > 1 or not all(exists(e, facts) for e in integrals):
        return None
    if (combination := as_combination(difference, integrals)) is None:
        return None
    (weights, rest), x = combination, facts.fresh("x", difference)
    bodies = (substitute(e.function, {e.variables[0]: x}) for e in integrals)
    integrand = sp.Add(*(cancel(weight) * body for weight, body in zip(weights, bodies)))
    joined = held.Integral(
        simplify(integrand, facts) if integrand.has(held.sin, held.cos) else integrand,
        (x, *ranges.pop()),
    )
    result = evaluate_integral(joined, facts)
    if result is None or not all(map(facts.is_nonzero, result.nonzero)):
        return None
    if rest.has(held.Integral) or is_infinite(result.value):
        return None
    step = Step("Join the integrals, each of which converges", difference, joined + rest)
    proof = prover.prove_zero(result.value + rest, facts)
    return proof and Proof((step, *result.steps, *proof.steps))


def by_additivity(difference: Expr, facts: Assumptions) -> Proof | None:
    """Cancel convergent integrals of one function over ranges that fit together."""
    x = facts.fresh("x", difference)
    primitives: dict[Expr, sp.Function] = {}
    increments = {}
    for integral in (e for e in atoms_of(difference) if isinstance(e, held.Integral)):
        if not exists(integral, facts):
            return None
        variable, lo, hi = integral.limits[0]
        f = substitute(integral.function, {variable: x})
        at = primitives.setdefault(f, sp.Function(f"{x}_{len(primitives)}"))
        increments[integral] = at(hi) - at(lo)
    if not increments or cancel(difference.xreplace(increments)) != 0:
        return None
    return (
        Proof((Step("The ranges fit together", difference, S.Zero),))
        if prover.exists(difference, facts)
        else None
    )


def by_induction(difference: Expr, facts: Assumptions) -> Proof | None:
    """Show that the difference is 0 for the least value of an integer, and does not change."""
    inside = set().union(*(e.free_symbols for e in difference.atoms(held.Integral)))
    for n in sp.ordered(facts.integers & inside):
        first = held.ceiling(facts.bounds(n)[0])
        induction = None if first.is_infinite else Induction.on(n, first, facts)
        if induction is None or not prover.is_defined(difference, induction.facts):
            continue
        step = partial(by_linearity, difference - substitute(difference, {n: n - 1}))
        if proof := induction.prove(difference, _is_defined_and_zero, step):
            return proof
    return None


def _is_defined_and_zero(expr: Expr, facts: Assumptions) -> Proof | None:
    defined = not is_infinite(expr) and prover.is_defined(expr, facts)
    return prover.prove_zero(expr, facts) if defined else None


def _is_zero_at(difference: Expr, t: Expr, value: Expr, facts: Assumptions) -> Proof | None:
    return _is_defined_and_zero(substitute(difference, {t: value}), facts)


def by_differentiation(difference: Expr, facts: Assumptions) -> Proof | None:
    """Show that the difference is constant on an interval of one symbol, and 0 somewhere."""
    moving = [
        e.limits[-1][1:] if e.func is held.Integral else e.args[-1:]
        for e in difference.atoms(*INTEGRALS)
    ]
    symbols = set().union(*(e.free_symbols for ends in moving for e in ends))
    for t in sp.ordered(symbols & difference.free_symbols - facts.integers - facts.complexes):
        if t.is_Symbol and (proof := _constant_in(t, difference, facts)):
            return proof if prover.exists(difference, facts) else None
    return None


def _constant_in(t: Expr, difference: Expr, facts: Assumptions) -> Proof | None:
    others = facts.without(t)
    lo, hi = _interval(t, facts)
    inside = others.within(t, lo, hi, integer=False)
    slope = differentiate(difference, t, inside)
    if slope is None or not prover.is_defined(difference, inside):
        return None
    slope = simplify(slope, inside)
    if any(t in e.free_symbols for e in slope.atoms(*INTEGRALS)):
        return None
    if not (constant := prover.prove_zero(slope, inside)):
        return None
    for end in (e for e in (lo, hi) if not e.is_infinite and not facts.is_nonzero(t - e)):
        if not _is_zero_at(difference, t, end, others):
            return None
    for place, proof in _anchors(t, difference, lo, hi, others):
        if proof:
            opening = Step(f"The difference of the sides has derivative 0 in {t}")
            closing = Step(f"And it is 0 as {t} tends to {plain(place)}")
            return Proof((opening, *constant.steps, closing, *proof.steps))
    return None


def _interval(t: Expr, facts: Assumptions) -> tuple[Expr, Expr]:
    """Bounds that t keeps to, which may hold other symbols."""
    lo, hi = facts.bounds(t)
    for relation in facts.relations:
        if isinstance(relation, sp.Rel) and t in relation.args:
            other = relation.lhs + relation.rhs - t
            if other.free_symbols and not other.has(t):
                lo = other if facts.is_nonnegative(t - other) else lo
                hi = other if facts.is_nonnegative(other - t) else hi
    return lo, hi


def _anchors(
    t: Expr, difference: Expr, lo: Expr, hi: Expr, facts: Assumptions
) -> Iterator[tuple[Expr, Proof | None]]:
    """Points of the interval, and its ends, each with a proof that the difference is 0 there."""
    integrals = [e for e in difference.atoms(held.Integral) if t in e.free_symbols]
    starts = [end for e in integrals for end in e.limits[-1][1:] if not end.has(t)]
    for point in sp.ordered({S.Zero, S.One, *starts}):
        if signs_of_gap(lo, point, facts) == signs_of_gap(point, hi, facts) == {1}:
            yield point, _is_zero_at(difference, t, point, facts)
    for end, side in ((lo, 1), (hi, -1)):
        # The integral of a fixed function over a range that shrinks to nothing tends to 0.
        shrinking = [e for e in integrals if {*e.limits[0][1:]} == {t, end}]
        small = {e: fresh("h", difference) for e in shrinking if not e.function.has(t)}
        rest = difference.xreplace(small)
        weights = [rest.diff(h) for h in small.values()]
        if len(small) < 2 and not any(w.has(t, *small.values()) for w in weights):
            value = limit(rest.xreplace(dict.fromkeys(small.values(), S.Zero)), t, end, side, facts)
            if value is not None and not is_infinite(value):
                yield end, prover.prove_zero(value, facts)
