"""Proof by certificate of a linear relation among finite hypergeometric sums."""

from contextlib import suppress

import sympy
from sympy import Add, Dummy, Eq, Expr, Function, Symbol

from derive.proof.algebra.affine import Affine, Polyhedron, sort_key
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.poles import poles
from derive.proof.kernel.sums.algebra.reading import TermReader, region_of
from derive.proof.kernel.sums.algebra.terms import INDEX, HyperTerm, Unsuitable
from derive.proof.kernel.sums.algebra.writing import TermWriter
from derive.proof.kernel.sums.finite.recurrences import Recurrence, RecurrenceProof
from derive.proof.steps import Proof, Step
from numeric import held
from numeric.held import Sum, floor


def prove_by_certificate(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that the difference is zero wherever it is defined."""
    difference, facts, _ = without_floors(difference, facts)
    for integers in integer_choices(difference, facts):
        with suppress(Unsuitable):
            steps: list[Step] = []
            for _, proof in region_of(facts).cases(
                lambda region: _prove(difference, TermReader(facts, region, integers))  # noqa: B023
            ):
                if proof is None:
                    break
                steps += proof.steps
            else:
                return Proof(tuple(dict.fromkeys(steps)))
    return None


def integer_choices(expr: Expr, facts: Assumptions) -> list[set[Expr]]:
    """The symbols to keep as integers: just those in limits, or failing that all that are.

    Most identities hold for any value of the others, and then no special value needs a case.
    """
    limits = [limit for binder in expr.atoms(Sum) for limit in binder.limits]
    few = {x for _, low, high in limits for x in (high - 2 * low).free_symbols | low.free_symbols}
    every = expr.free_symbols & facts.integers
    floors = {x for x in every if x.is_Dummy and x.name == "floor"}
    return [every] if floors or every <= few else [few & every, every]


def without_floors(expr: Expr, facts: Assumptions) -> tuple[Expr, Assumptions, dict[Expr, Expr]]:
    """floor(n/2) replaced by an integer m with 2m <= n < 2m + 2, and so for ceiling and Mod."""
    floors = {}
    for call in sorted(expr.atoms(held.floor, held.ceiling, held.Mod), key=sort_key):
        sign = -1 if isinstance(call, held.ceiling) else 1
        x = call.args[0] / call.args[1] if isinstance(call, held.Mod) else sign * call.args[0]
        if not _is_bound(x, expr) and facts.is_real(x):
            m = Dummy("floor")
            floors[m] = floor(x) if isinstance(call, held.Mod) else sign * call
            value = call.args[0] - call.args[1] * m if isinstance(call, held.Mod) else sign * m
            expr = expr.xreplace({call: value})
            facts = facts.assuming(m <= x, x < m + 1, integers=[m])
    return expr, facts, floors


def _is_bound(x: Expr, expr: Expr) -> bool:
    return any(x.has(*binder.variables) for binder in expr.atoms(Sum, held.Product))


def _prove(difference: Expr, reader: TermReader) -> Proof | None:
    algebra, (terms,) = reader.terms(difference)
    region = reader.region.projected(algebra.integers)
    for plane in (plane for term in terms for plane in poles(algebra, term, region)):
        if plane.slope(INDEX):
            return None
        reader.region.separates(plane)
        if reader.region.meets(plane):
            return Proof() if _is_excluded(plane, reader.region, reader.facts) else None
        region = region.where(plane - 1 if reader.region.implies(plane) else -plane - 1)
        if not (reader.region.implies(plane) or reader.region.implies(-plane)):
            return None
    argument = RecurrenceProof(algebra)
    if not argument.vanishes(terms, region):
        return None
    index = min(
        (binder.variables[0] for binder in difference.atoms(Sum)), key=sort_key, default=INDEX
    )
    write = TermWriter(algebra, reader, Symbol(index.name))
    steps = [step for note in argument.notes for step in explained(note, write)]
    return Proof((*steps, Step("the terms that remain cancel")))


def _is_excluded(plane: Affine, region: Polyhedron, facts: Assumptions) -> bool:
    """Whether the facts rule out a region on which `plane = 0`."""
    walls = (wall.expr() >= 0 for wall in region.walls)
    return facts.assuming(Eq(plane.expr(), 0), *walls).is_contradictory()


def explained(note: Recurrence | HyperTerm, write: TermWriter) -> list[Step]:
    """A certificate or a recurrence as lines of a proof."""
    k = write.index
    if isinstance(note, HyperTerm):
        reason = f"the summand telescopes as G({k} + 1) - G({k}), and G is finite at both ends"
        if note.weight:
            reason = f"sum by parts, taking G({k} + 1) - G({k}) out of the summand"
        return [Step(reason, Function("G")(k), write([note]))]
    D, n = Function("D"), note.n
    weights = (write.fraction(write.algebra.field.fraction(c)) for c in note.coefficients)
    starts = dict.fromkeys(_equation(plane, n) for plane in note.starts)
    return [
        Step(f"the difference D({n}) of the two sides is 0 at {' and at '.join(starts)}"),
        Step(
            f"by induction on {n} it is enough to show this recurrence",
            Add(*(weight * D(n + j) for j, weight in enumerate(weights))),
            sympy.S.Zero,
        ),
    ]


def _equation(plane: Affine, n: Expr) -> str:
    if not plane.slope(n):
        return f"{plane.expr()} = 0"
    return f"{n} = {n - plane.expr() / sympy.Rational(plane.slope(n))}"
