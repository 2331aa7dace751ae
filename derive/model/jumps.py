"""A density may have any value where it jumps, so a claim is not refuted there."""

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Basic, Expr, Symbol

from derive.notation import plain
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import substitute
from numeric import held


def jumps(density: Basic, points: set[Symbol]) -> list[Expr]:
    """The quantities at whose zeros a formula may be discontinuous in some symbols."""
    pieces = sympy.Tuple(*density.atoms(held.Piecewise))
    gaps = [r.lhs - r.rhs for r in pieces.atoms(sympy.Rel)]
    gaps += [f.args[0] for f in density.atoms(held.sign, held.Heaviside)]
    gaps += [held.sin(sympy.pi * f.args[0]) for f in density.atoms(held.floor, held.ceiling)]
    smoothed = {span[0] for part in density.atoms(held.Integral) for span in part.limits}
    factors = {f for gap in gaps for f in sympy.Mul.make_args(gap) if f.free_symbols & points}
    return [
        f for f in sympy.ordered(factors) if not f.free_symbols & smoothed - density.free_symbols
    ]


def off_the_jumps(density: Basic, points: set[Symbol], facts: Assumptions) -> list[sympy.Ne]:
    """Conditions that leave out each jump which can be solved for."""
    gaps = jumps(density, points)
    lines = ((x, linear(gap, x)) for gap in gaps for x in sympy.ordered(points & gap.free_symbols))
    return [
        sympy.Ne(x, line[1])
        for x, line in lines
        if line and facts.is_nonzero(line[0]) and line[1].free_symbols <= density.free_symbols
    ]


def away_from_jumps(
    verdict: Verdict,
    density: Basic,
    points: set[Symbol],
    facts: Assumptions,
    judge: Callable[[Assumptions], Verdict],
) -> Verdict:
    """A refutation that is not at a jump, or else the verdict with the jumps as conditions."""
    gaps = jumps(density, points)
    if not _is_at_one(verdict, gaps):
        return verdict
    apart = off_the_jumps(density, points, facts)
    if apart and not (rest := facts.assuming(*apart)).is_contradictory():
        verdict = judge(rest)
        if verdict.status != "refuted":
            return replace(
                verdict, conditions=[*dict.fromkeys(map(plain, apart)), *verdict.conditions]
            )
    if _is_at_one(verdict, gaps):
        return Verdict("undecided", f"It fails where a density may jump. {verdict.reason}")
    return verdict


def _is_at_one(verdict: Verdict, gaps: list[Expr]) -> bool:
    values = {Symbol(x): held.hold(y) for x, y in (verdict.counterexample or {}).items()}
    nothing = Assumptions()
    return not all(nothing.is_nonzero(substitute(gap, values)) for gap in gaps)
