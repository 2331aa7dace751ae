"""Deciding a claim such as `X + Y ~ Poisson(a + b)`, by comparing densities."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import assumed_laws
from derive.model.families import NamedLaw, named_law
from derive.model.finding.recognise import is_a_law
from derive.model.jumps import off_the_jumps
from derive.model.unfolding import Unfolding
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name, names_in
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import fresh
from derive.proof.kernel.axioms import Axiom
from numeric import held

if TYPE_CHECKING:
    from derive.model.scope import ModelScope


def judge(
    scope: "ModelScope", claim: tree.Distributed, facts: Assumptions, timeout: float
) -> Verdict:
    """The verdict that each quantity has the law."""
    if claim.law.family in assumed_laws.JOINT or any(
        isinstance(x, tree.Items) for x in claim.quantities
    ):
        raise InputError(
            f"{plain(claim):.200} is about several variables at once. "
            "Claim the law of one, and then of the next given it."
        )
    if len(claim.quantities) > 1:
        raise InputError(f"Claim the law of one quantity at a time, not {plain(claim):.200}.")
    unfolding = Unfolding(scope)
    law = named_law(claim.law, lambda x: to_sympy(unfolding.whole(x, facts)), assumed_laws.JOINT)
    given, law, facts = _at_values(scope, claim, law, facts)
    is_law = is_a_law(law, facts)
    if is_law.status == "refuted":
        if not given:
            return is_law
        # What is given may be impossible at that point, so only the densities can refute.
        is_law = Verdict("undecided", f"{is_law.reason} Assume that what is given can happen.")
        try:
            facts = facts.assuming(*law.conditions())
        except InputError:
            return is_law
        if facts.is_contradictory():
            return is_law
    taken = {*scope.names, *facts.names, *names_in(claim), *map(str, facts.integers)}
    point = Symbol(fresh_name(taken, *(("k", "jmr") if law.family.integer else ("z", "uvw"))))
    inside = facts.within(point, *law.ends, integer=law.family.integer)
    is_smooth = scope.space.has_density(to_sympy(unfolding.whole(claim.quantities[0], facts)))
    z = claim.quantities[0]
    if not (is_smooth or law.family.integer):
        return Verdict("undecided", f"{plain(z)} is discrete, unlike {law}.")
    density = tree.Operator("Density", (z, from_sympy(point)), given)
    if is_smooth and law.family.integer:
        at = tree.Relation((z, from_sympy(point)), ("=",))
        density, is_smooth = tree.Operator("Pr", (at,), given), False
    same = tree.Relation((density, from_sympy(law.density(point))), ("=",))
    if is_smooth:  # finitely many points have no probability
        inside = inside.assuming(
            *off_the_jumps(to_sympy(scope.unfolded(density, inside)), {point}, inside)
        )
    verdict = scope.judge(same, inside, timeout)
    if verdict.status == "proved":
        verdict = scope.reviewer(inside).on_claim(same, verdict)
    if verdict.status == "proved" and is_smooth and not given:
        verdict = scope.reviewer(inside).on_claim(_same_cdf(z, law, point), verdict)
    if verdict.status == "refuted":
        return replace(verdict, reason=f"The {_kind(law)} differ. {verdict.reason}")
    return unfolding.qualified(
        replace(Verdict.by(Axiom.SAME_DENSITY, verdict, is_law), steps=verdict.steps)
    )


def _same_cdf(z: Node, law: NamedLaw, point: Symbol) -> Node:
    """The claim as a probability, which can be simulated where a density cannot."""
    u = fresh("u", point, *law.arguments)
    below = tree.Operator("Pr", (tree.Relation((z, from_sympy(point)), ("<=",)),), ())
    total = held.Integral(law.density(u), (u, law.ends[0], point))
    return tree.Relation((below, from_sympy(total)), ("=",))


def _kind(law: NamedLaw) -> str:
    return "probabilities" if law.family.integer else "densities"


def _at_values(
    scope: "ModelScope", claim: tree.Distributed, law: NamedLaw, facts: Assumptions
) -> tuple[tuple[Node, ...], NamedLaw, Assumptions]:
    """`Y | N ~ Binomial(N, p)` is `Y | N = t ~ Binomial(t, p)` for each value t of N."""
    given, space = list(claim.given), scope.space
    for i, node in enumerate(given):
        if isinstance(y := to_sympy(node), Expr):
            taken = {*scope.names, *facts.names, *names_in(claim), *names_in(tree.Items((*given,)))}
            t = Symbol(fresh_name(taken, "t"))
            given[i] = tree.Relation((node, from_sympy(t)), ("=",))
            facts, full = space.with_value_of(y, t, facts), space.expanded(y)
            law = law.replacing(lambda x, y=full, t=t: space.expanded(x).subs(y, t))  # type: ignore[misc]
    if random := sympy.Tuple(*law.arguments).free_symbols & space.random:
        name = min(map(str, random))
        raise InputError(f"The law in {plain(claim):.200} mentions {name}. Put {name} after a |.")
    return tuple(given), law, facts
