"""Approximations: of one number by another, and of a function by the start of its series."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.float_check import POSITIVE
from derive.manuscript.judging import rounding
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.judging.typos import repairs
from derive.manuscript.results import HOLDS, Step
from derive.notation import tree
from derive.notation.tex.shapes import free_names, replaced
from derive.notation.tree import Node

MAX_ERROR = 0.1  # relative, of an approximation that is not remarked on

# Each limit, with two points on the way to it.
_LIMITS = {
    "0": (tree.Number("0"), "0.02", "0.004"),
    "infinity": (tree.Constant("oo"), "30", "120"),
}


def of_numbers(claim: WrittenClaim, trial: Trial) -> Step | None:
    """A doubt, if two numbers are neither near each other nor alike as round figures."""
    left, right = (trial.screen(claim).values(side)[0] for side in claim.sides)
    error = abs(left - right)
    is_far = left * right != 0 and error > MAX_ERROR * max(abs(left), abs(right))
    if is_far and not rounding.is_nearly_right(claim, trial):
        return Step("doubtful", f"The left side is about {left:.4g} and the right is {right:.4g}.")
    return None


def of_functions(claim: WrittenClaim, trial: Trial) -> Step | None:
    """The verdict that the error is of smaller order than each term kept, in some limit."""
    for name, limit in _limits_that_fit(claim, trial):
        conditions = [f"{name} near {limit}"]
        for ratio in _ratios(claim, name):
            vanishing = tree.Call("Limit", (ratio, tree.Name(name), _LIMITS[limit][0]))
            step = trial.prove(WrittenClaim(vanishing, "=", tree.Number("0")))
            if step.status not in HOLDS:
                return None
            conditions += step.conditions
            if step.status == "tested":
                return Step(
                    "tested", "Its error seems of smaller order than its terms.", "", conditions
                )
        reason = "Its error is of smaller order than each of its terms."
        return replace(step, reason=reason, conditions=list(dict.fromkeys(conditions)))
    if len(claim.names) == 1 and isinstance(claim.right, tree.Add):
        for repair in repairs(claim.right, ()):
            for name, limit in _limits_that_fit(claim._replace(right=repair.side), trial):
                return Step(
                    "doubtful",
                    f"Its error is as large as a term that it keeps. For {name} near {limit}, it "
                    f"would hold with {repair}.",
                )
    return None


def _ratios(claim: WrittenClaim, name: str) -> list[Node]:
    """The error over each term of the right side that varies, or else over the whole side."""
    error = tree.Add((claim.left, tree.Neg(claim.right)))
    terms = claim.right.terms if isinstance(claim.right, tree.Add) else ()
    varying = [term for term in terms if name in free_names(term)]
    return [tree.Div(error, term) for term in varying or [claim.right]]


def _limits_that_fit(claim: WrittenClaim, trial: Trial) -> Iterator[tuple[str, str]]:
    """The symbols and limits for which the ratios shrink in floating point."""
    screen = trial.screen(claim)

    def shrinks(ratio: Node, name: str, points: list[str]) -> bool:
        at = (replaced(ratio, {tree.Name(name): tree.Number(point)}) for point in points)
        far, near = (abs(screen.values(node))[POSITIVE] for node in at)
        seen = np.isfinite(far + near)
        return seen.sum() > 3 and (near <= np.minimum(far / 3, 0.05) + 1e-9)[seen].mean() > 0.7

    for name in sorted(free_names(claim.left) & free_names(claim.right)):
        for limit, (_, *points) in _LIMITS.items():
            if all(shrinks(ratio, name, points) for ratio in _ratios(claim, name)):
                yield name, limit
