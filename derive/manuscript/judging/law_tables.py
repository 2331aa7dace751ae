"""Check a row of a table of laws, under the parametrisation that fits most of its cells."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.conventions import ARGUMENTS, LawReading, conventions, worked_out
from derive.manuscript.float_check import Look
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.linear import is_unknown
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, replaced
from derive.notation.tree import Node

MAX_SYMBOLS = 4  # of a row, that are tried as its parameters
MIN_AGREEING = 2  # symbols and numbers in a cell that alone picks out a law

UNMATCHED = Step("skipped", "It was not matched with a usual form of this law.")
_X, _POINT = tree.Name("X"), tree.Name("t")

Cells = Mapping[str, list[Node]]  # under each heading, the readings of the formula
Fit = tuple[LawReading, dict[str, list[WrittenClaim]]]


def verdicts(name: str, cells: Cells, trial: Trial) -> dict[str, Step]:
    """The verdict on each cell."""
    fits = list(_fits(name, cells))
    scores = [sum(bool(_true(x, trial)) for x in claims.values()) for _, claims in fits]
    best = [fit for fit, score in zip(fits, scores) if score == max(scores)]
    agreeing = [
        x for _, claims in best[:1] for cell in claims.values() if (x := _true(cell, trial))
    ]
    is_sure = len(agreeing) > 1 or sum(x.size for x in agreeing) >= 2 * MIN_AGREEING
    return {role: _verdict(role, best, trial) if is_sure else UNMATCHED for role in cells}


def _true(claims: list[WrittenClaim], trial: Trial) -> WrittenClaim | None:
    return next((claim for claim in claims if trial.look(claim) is Look.TRUE), None)


def _verdict(role: str, best: list[Fit], trial: Trial) -> Step:
    law, claims = best[0]
    given = [f"that it is the {role} of {law}"]
    if claim := _true(claims[role], trial):
        step = trial.prove(claim)
        if step.status not in HOLDS:
            return Step("undecided", "The prover could not settle it.", str(claim))
        return replace(step, read_as=str(claim), conditions=[*given, *step.conditions])
    if not claims[role] or any(trial.look(x) is not Look.FALSE for x in claims[role]):
        return UNMATCHED
    claim = claims[role][0]
    reason = f"The rest of its row fits {law}, whose {role} is {plain(claim.left)}."
    if any(_true(other[role], trial) for _, other in best):
        reason = f"No one form of the law fits the whole row. For {law}, it is {plain(claim.left)}."
    return Step("doubtful", reason, str(claim))


def _fits(name: str, cells: Cells) -> Iterator[Fit]:
    """Each convention, with each choice of the row's symbols as its parameters."""
    seen = Counter(x for readings in cells.values() for x in sorted(free_names(readings[0])))
    seen.update(
        x
        for role in ("mean", "variance")
        for y in cells.get(role, [])[:1]
        for x in sorted(free_names(y))
    )
    symbols = [tree.Name(symbol) for symbol, _ in seen.most_common(MAX_SYMBOLS)]
    for convention in conventions(name):
        formulas = {role: _formula(convention, role) for role in cells}
        for parameters in permutations(symbols, len(convention.names)):
            claims = {x: _claims(formulas[x], parameters, cells[x]) for x in cells}
            yield convention.given(parameters), claims


def _claims(
    formula: Node | None, parameters: tuple[Node, ...], cell: list[Node]
) -> list[WrittenClaim]:
    """That the cell is the formula, if it has no symbol but the parameters and one variable."""
    others = [x for x in map(tree.Name, sorted(free_names(cell[0]))) if x not in parameters]
    if any(map(is_unknown, tree.walk(cell[0]))):
        return []
    if formula is None or len(others) > (_POINT.text in free_names(formula)):
        return []
    changes: dict[Node, Node] = {**dict(zip(ARGUMENTS, parameters)), **dict(zip([_POINT], others))}
    return [WrittenClaim(replaced(formula, changes), "=", reading) for reading in cell]


def _formula(law: LawReading, role: str) -> Node | None:
    """What belongs under a heading, in the parameters u, v, w and the variable t."""
    if role == "density":
        return law.density(_POINT)
    if role == "distribution function":
        return law.distribution_function(_POINT)
    if role == "moment generating function":
        return law.generating_function(_POINT)
    moment = tree.Operator("E" if role == "mean" else "Var", (law.shifted(_X),))
    return worked_out(moment, ", ".join([f"X ~ {law.text}", *law.light_tails]))
