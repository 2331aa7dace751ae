"""Approximations near a point: finding a Taylor polynomial, and checking the order of an error."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations_with_replacement
from math import factorial, prod

import sympy
from sympy import Basic, Expr, Symbol, oo
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.binder_facts import is_continuous
from derive.model.isolating import ORDERS
from derive.model.solving.conditions import Reasoning
from derive.notation import plain
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.claims.binders import fresh, substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import tidy
from numeric import held

Centre = Mapping[Symbol, Expr]  # the symbols that move, and what each tends to

MAX_ORDER = 12
NEAR = sympy.Rational(1, 10**6)  # a side with no allowed point this near is not approached


def remainder(centre: Centre, order: int) -> str:
    """The size of the error, as prose: O(x^3) as x tends to 0."""
    if len(centre) > 1:
        point = ", ".join(f"`{x} = {plain(a)}`" for x, a in centre.items())
        return f"error O(`distance^{order + 1}`) near {point}"
    ((x, a),) = centre.items()
    return f"error O(`{plain(_small(x, a) ** (order + 1))}`) as `{x}` tends to `{plain(a)}`"


def taylor_terms(
    f: Expr, centre: Centre, order: int, facts: Assumptions
) -> list[tuple[Expr, Expr]]:
    """Each coefficient of the expansion with its monomial, lowest first, as a suggestion."""
    if len(centre) > 1 or _is_smooth(f, centre, facts):
        reasoning = Reasoning(_apart(facts, centre))
        _require_smooth(f, centre, reasoning)
        return [
            (
                tidy(_partial(f, xs, centre, reasoning.facts) / _repeats(xs), reasoning.facts),
                sympy.Mul(*(x - centre[x] for x in xs)),
            )
            for xs in _multi_indices(centre, order)
        ]
    ((x, a),) = centre.items()
    terms: list[tuple[Expr, Expr]] = []
    for power in (_small(x, a) ** k for k in range(order + 1)):
        rest = f - sympy.Add(*(c * monomial for c, monomial in terms))
        value, proof = closed_form(_limits(rest / power, x, a, facts)[0], _apart(facts, centre))
        if proof.status != "proved" or value.has(oo, -oo, sympy.zoo):
            raise InputError(
                f"no expansion of {plain(f):.200} in powers of {plain(_small(x, a))} was found. "
                "State the line yourself."
            )
        terms.append((held.hold(value), power))
    return terms


def agree_to_order(f: Expr, g: Expr, centre: Centre, order: int, facts: Assumptions) -> Verdict:
    """The verdict that f - g is O(distance^(order + 1)) near the centre."""
    if unreal := sorted(map(str, facts.complexes & centre.keys())):
        raise InputError(f"a symbol that moves must be real, and {unreal[0]} is complex.")
    reachable = _conditions_on_centre(centre, facts)
    if len(centre) > 1 or (_is_smooth(f, centre, facts) and _is_smooth(g, centre, facts)):
        verdict = _by_derivatives(f, g, centre, order, facts)
    else:
        verdict = _by_limits(f, g, centre, order, facts)
    # Both methods drop the facts about the symbols that move, and 0 < x < y also bounds y.
    ties = [r for r in facts.relations if r.has(*centre) and r.free_symbols - centre.keys()]
    if verdict.status == "refuted" and ties and (f - g).free_symbols - centre.keys():
        return Verdict("undecided", f"It fails without {plain(ties[0])}. {verdict.reason}")
    bounds = (r for r in facts.relations if isinstance(r, ORDERS) and r.has(*centre))
    if (
        verdict.status == "refuted"
        and facts.assuming(*(r.gts > r.lts for r in bounds)).is_contradictory()
    ):
        return Verdict("undecided", f"The assumptions leave no open region. {verdict.reason}")
    return replace(verdict, conditions=[*reachable, *verdict.conditions])


def _conditions_on_centre(centre: Centre, facts: Assumptions) -> list[str]:
    """The conditions that put the centre in the assumed range or at its edge. Raises if it is not.

    A line has its value under the assumptions: a geometric series is no function near x = 2.
    """
    reasoning = Reasoning(facts)
    finite = {x: a for x, a in centre.items() if a not in (oo, -oo)}
    for x in centre.keys() - finite.keys():
        if centre[x] not in facts.bounds(x):
            raise InputError(f"the assumptions keep {x} from {plain(centre[x])}.")
    for relation in (r for r in facts.relations if r.has(*finite)):
        reasoning.require(
            relation.xreplace({r: _in_the_limit(r, finite) for r in relation.atoms(sympy.Rel)})
        )
    return list(map(plain, reasoning.conditions))


def _in_the_limit(relation: sympy.Rel, centre: Centre) -> Boolean:
    """What a relation that holds nearby says at the centre: x < 1 gives a <= 1."""
    if not (isinstance(relation, ORDERS) and is_continuous(relation, set(centre))):
        return sympy.true
    sides = substitute(sympy.Tuple(relation.lts, relation.gts), centre)
    return (
        sympy.true if sides.has(oo, -oo, sympy.zoo, sympy.nan) else sympy.Le(*sides, evaluate=False)
    )


def _by_limits(f: Expr, g: Expr, centre: Centre, order: int, facts: Assumptions) -> Verdict:
    """The error over its order has a finite limit from each side."""
    ((x, a),) = centre.items()
    known, premises = _apart(facts, centre), []
    for limit in _limits((f - g) / _small(x, a) ** (order + 1), x, a, facts):
        value, proof = closed_form(limit, known)
        if proof.status == "proved" and value.has(oo, -oo):
            return Verdict(
                "refuted", f"The error is larger: {plain(limit):.300} is {plain(value)}."
            )
        premises.append(proof)
    return Verdict.by(Axiom.FINITE_LIMIT, *premises)


def _by_derivatives(f: Expr, g: Expr, centre: Centre, order: int, facts: Assumptions) -> Verdict:
    """Taylor's theorem: both are smooth there, and their derivatives agree up to the order."""
    reasoning = Reasoning(_apart(facts, centre))
    for side in (f, g):
        _require_smooth(side, centre, reasoning)
    premises: list[Verdict] = []
    for xs in _multi_indices(centre, order):
        sides = [_partial(side, xs, centre, reasoning.facts, premises) for side in (f, g)]
        premises.append(verdict := verify(sides[0], sides[1], assume=reasoning.facts))
        if verdict.status == "refuted":
            what = f"derivatives in {', '.join(map(str, xs))}" if xs else "values"
            shown = " and ".join(f"{plain(side):.200}" for side in sides)
            return Verdict("refuted", f"At the centre, the {what} of the lines are {shown}.")
    return reasoning.verdict(Axiom.TAYLOR, *premises)


def _partial(
    f: Expr,
    xs: tuple[Symbol, ...],
    centre: Centre,
    facts: Assumptions,
    proofs: list[Verdict] | None = None,
) -> Expr:
    """A partial derivative at the centre. `proofs` gains the proof of its value."""
    # The formula for the derivative holds on the open set where f is analytic.
    nearby = facts.assuming(*_smoothness(f, {x: x for x in centre}))
    for x in xs:
        value, proof = closed_form(held.Derivative(f, x), nearby)
        f = held.hold(value)
        if proofs is not None:
            proofs.append(proof)
    return substitute(f, centre)


def _multi_indices(centre: Centre, order: int) -> Iterator[tuple[Symbol, ...]]:
    for degree in range(order + 1):
        yield from combinations_with_replacement(centre, degree)


def _repeats(xs: tuple[Symbol, ...]) -> int:
    return prod(factorial(xs.count(x)) for x in set(xs))


def _small(x: Symbol, a: Expr) -> Expr:
    return 1 / x if a in (oo, -oo) else x - a


def _apart(facts: Assumptions, centre: Centre) -> Assumptions:
    return facts.without(*centre)


def _limits(f: Expr, x: Symbol, a: Expr, facts: Assumptions) -> list[Expr]:
    """The limit from each side that the assumptions allow."""
    if a in (oo, -oo):
        return [held.Limit(f, x, a)]
    t = fresh("t", f, a)
    near = {side: facts.assuming(side * (x - a) > 0, side * (x - a) < NEAR) for side in (1, -1)}
    sides = [side for side in near if not near[side].is_contradictory()] or [1]
    return [
        held.Limit(f, x, a) if side == 1 else held.Limit(substitute(f, {x: a - t}), t, 0)
        for side in sides
    ]


def _is_smooth(f: Expr, centre: Centre, facts: Assumptions) -> bool:
    """Is it smooth at a finite centre, perhaps on conditions that the assumptions allow?"""
    needs = list(_smoothness(f, centre))
    is_finite = not sympy.Tuple(*centre.values(), *needs).has(oo, -oo, sympy.zoo, sympy.nan)
    is_real = f.free_symbols.isdisjoint(facts.complexes) and not f.has(sympy.I)
    return is_finite and is_real and not _apart(facts, centre).assuming(*needs).is_contradictory()


def _require_smooth(f: Expr, centre: Centre, reasoning: Reasoning) -> None:
    if not _is_smooth(f, centre, reasoning.facts):
        point = ", ".join(f"{x} = {plain(a)}" for x, a in centre.items())
        raise InputError(f"{plain(f):.200} is not shown to be smooth at {point}.")
    for need in _smoothness(f, centre):
        reasoning.require(need)


# Real analytic everywhere, and on an open interval.
_ENTIRE = {*"exp sin cos sinh cosh tanh atan asinh erf erfc Phi phi expit".split()}
_INTERVALS = {
    **dict.fromkeys(["log", "gamma", "loggamma", "digamma"], (0, oo)),
    **dict.fromkeys(["logit", "Phi_inv"], (0, 1)),
    **dict.fromkeys(["asin", "acos", "atanh"], (-1, 1)),
}


def _smoothness(f: Basic, centre: Centre) -> Iterator[Boolean]:
    """What puts each reasoning inside the set where its function is analytic, at the centre."""
    if f.is_Symbol or f.free_symbols.isdisjoint(centre):
        return
    for part in f.args:
        yield from _smoothness(part, centre)
    name = type(f).__name__
    if f.is_Add or f.is_Mul or name in _ENTIRE or (f.is_Pow and f.exp.is_Integer and f.exp > 0):
        return
    there = substitute(f.args[0], centre)
    if not isinstance(there, Expr) or there.has(sympy.zoo, sympy.nan):
        yield sympy.false
    elif (f.is_Pow and f.exp.is_Integer) or name == "Abs":
        yield sympy.Ne(there, 0)
    elif name == "tan":
        yield sympy.Ne(held.cos(there), 0)
    elif f.is_Pow or name in _INTERVALS:
        low, high = _INTERVALS.get(name, (0, oo))
        yield sympy.Gt(there, low)
        yield sympy.Lt(there, high) if high != oo else sympy.true
    else:
        yield sympy.false
