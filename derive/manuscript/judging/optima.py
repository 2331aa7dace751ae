r"""Steps that give the value of an \arg\max or \arg\min."""

from dataclasses import replace
from itertools import pairwise

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.ranges import Range, with_range
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, replaced

_SIGNS = {"argmax": "<=", "argmin": ">="}


def verdict(claim: WrittenClaim, trial: Trial) -> Step | None:
    """The verdict that the point lies in the range, and that no other point there does better."""
    optimum, point = claim.sides
    if not (isinstance(optimum, tree.Operator) and optimum.name in _SIGNS):
        return None
    (objective, variable), bounds = optimum.arguments, optimum.given
    best = WrittenClaim(objective, _SIGNS[optimum.name], replaced(objective, {variable: point}))
    is_closed = free_names(point) <= free_names(optimum) - free_names(variable)
    if not (best.is_explicit and is_closed and free_names(variable) <= free_names(objective)):
        return None
    if not all(isinstance(bound, tree.Relation) for bound in bounds):
        return None
    step = Trial(with_range(trial.facts, Range(bounds)), trial.fixed, trial.hints).prove(best)
    if step.status == "refuted":
        reason = f"Another {plain(variable)} does better, as this fails: {best}. {step.reason}"
        return replace(step, status="doubtful", reason=reason)
    steps = [step]
    for bound in (replaced(x, {variable: point}) for x in bounds):
        assert isinstance(bound, tree.Relation)
        pairs = zip(pairwise(bound.sides), bound.signs)
        steps += [trial.prove(WrittenClaim(left, sign, right)) for (left, right), sign in pairs]
    if any(part.status not in HOLDS for part in steps):
        return None
    weakest = max(steps, key=lambda part: HOLDS.index(part.status))
    return replace(weakest, conditions=list(dict.fromkeys(x for s in steps for x in s.conditions)))
