"""Intervals with symbolic ends, and a density that is put together from several."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import sympy
from sympy import Expr, Symbol, oo

from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.finding.recognise import named
from derive.model.prover_calls import evaluated, tidied
from derive.model.transforms.rules import by_rule
from derive.notation import plain
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.linear import linear
from derive.proof.kernel.axioms import Axiom
from derive.proof.steps import Step
from numeric import held


def at_most(a: Expr, b: Expr, facts: Assumptions) -> bool:
    """Is a <= b known? Either may be infinite."""
    if a in (-oo, b) or b == oo:
        return True
    return a != oo and b != -oo and facts.is_nonnegative(b - a)


def intervals(points: Iterable[Expr], facts: Assumptions) -> list[tuple[Expr, Expr]]:
    """The real line, cut at those of the points that can be put in order."""
    cuts = [-oo, oo]
    for x in sympy.ordered(set(points)):
        if x.has(oo, -oo, sympy.zoo, sympy.nan) or not facts.is_real(x):
            continue
        for i, (a, b) in enumerate(pairwise(cuts)):
            if at_most(a, x, facts) and at_most(x, b, facts):
                if not (at_most(x, a, facts) or at_most(b, x, facts)):
                    cuts.insert(i + 1, x)
                break
    return list(pairwise(cuts))


def kinks(density: Expr, x: Symbol) -> list[Expr]:
    """Points at which a density changes its formula."""
    gaps = [r.lhs - r.rhs for r in density.atoms(sympy.Rel)]
    gaps += [f.args[0] for f in density.atoms(held.Abs)]
    lines = (linear(gap, x) for gap in gaps if gap.free_symbols <= density.free_symbols)
    return [line[1] for line in lines if line]


def assembled(
    question: LawQuestion,
    cuts: Iterable[Expr],
    density: Callable[[Assumptions], Expr],
    axiom: Axiom,
    *premises: Verdict,
    steps: Iterable[Step] = (),
) -> FoundLaw | None:
    """The law whose density, under the facts of each interval between the cuts, is given.

    Any cuts are sound, since the intervals cover the line. Good ones give simple formulas.
    """
    z, rows, proofs = question.letter, [], []
    for low, high in intervals(cuts, question.facts):
        inside = question.facts.within(z, low, high, integer=False)
        written = density(inside)
        value, proof = evaluated(written, inside)
        rows.append((low, high, written, tidied(value, inside)))
        proofs.append(proof)
    if not (used := [i for i, row in enumerate(rows) if row[3] != 0]):
        return None
    lows, highs, forms, values = zip(*rows[used[0] : used[-1] + 1])
    written, value = _in_pieces(forms, highs, z), _in_pieces(values, highs, z)
    step = Step(f"{axiom.value}, the density of {plain(question.quantity)} at {z} is", written)
    verdict = by_rule(axiom, by_rule(axiom, *premises, steps=[*steps, step]), *proofs)
    found = FoundLaw(z, value, lows[0], highs[-1], False, verdict, lines=((axiom.value, written),))
    return with_its_name(found, question)


def with_its_name(found: FoundLaw, question: LawQuestion) -> FoundLaw:
    """The law with its family named, if it has one, and a step that says so."""
    if found.named or found.density.has(held.Integral):
        return found
    if not (known := named(found, question.facts)).named:
        return found
    says = f"`{plain(question.quantity)} ~ {known.named}`"
    return replace(known, verdict=by_rule(Axiom.SAME_KERNEL, known.verdict, says=says))


def _in_pieces(values: tuple[Expr, ...], highs: tuple[Expr, ...], z: Symbol) -> Expr:
    changes = [(a, z < end) for (a, b), end in zip(pairwise(values), highs) if a != b]
    return held.Piecewise(*changes, (values[-1], True)) if changes else values[-1]
