"""Doubt a density, mean or probability that is not what the stated law gives under any reading."""

import re
from collections.abc import Sequence
from dataclasses import replace

from derive.manuscript.claims import WrittenClaim, quantities
from derive.manuscript.context.conventions import LawReading
from derive.manuscript.context.laws import density_call
from derive.manuscript.context.statements import DENSITY
from derive.manuscript.float_check import Look
from derive.manuscript.judging import rounding
from derive.manuscript.judging.approximations import MAX_ERROR
from derive.manuscript.judging.evidence import Setting
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names
from derive.notation.tree import Node

_ONE = tree.Number("1")


def failure(claims: list[WrittenClaim], setting: Setting) -> Step | None:
    """The verdict on a step that no reading or definition has saved."""
    claim, laws = claims[0], setting.laws
    if not WrittenClaim(_ONE, "=", claim.right).is_explicit:
        return None
    if call := density_call(claim.left):
        return _wrong_density(claims, call[1], call[2], setting)
    if subject := laws.subject_of(claim.left):
        statement, point = subject
        is_named = not isinstance(claim.left, tree.Apply) or "_" in claim.left.function.text
        is_called_so = DENSITY.search(laws.sentence) or "distribution" in laws.sentence
        if statement.variable in laws.recent and (is_named or is_called_so):
            return _wrong_density(claims, point, list(statement.laws), setting)
        return None
    return _wrong_value(claims, setting) if isinstance(claim.left, tree.Operator) else None


def wrong_result(earlier: Sequence[Node], claim: WrittenClaim, setting: Setting) -> Step | None:
    """Where `P(X < 7) = ... = 0.6` reaches its number, compare that with the first side."""
    if not earlier or not claim.quantities or quantities(claim.right):
        return None
    whole = WrittenClaim(earlier[0], "=", claim.right)
    if not isinstance(whole.left, tree.Operator) or not whole._replace(left=_ONE).is_explicit:
        return None
    return _wrong_value([whole], setting, MAX_ERROR)


def normalisation(claim: WrittenClaim, setting: Setting) -> Step | None:
    """The verdict on the step that states a density with its support: it must integrate to 1."""
    stated = (
        x.density for x in setting.laws.statements.values() if x.variable in setting.laws.recent
    )
    for density in filter(None, stated):
        if claim.left == density.function and density.formula in tree.walk(claim.right):
            whole = _total("Integral", density.formula, density.function.arguments[0], density.ends)
            look = setting.trial.look(whole)
            if look is Look.TRUE and (step := setting.trial.prove(whole)).status in HOLDS:
                return replace(step, conditions=[f"that it claims {whole}", *step.conditions])
            if look is Look.FALSE and not whole.quantities and not setting.posed:
                return Step(
                    "doubtful", f"A density integrates to 1, but {plain(whole.left)} is not 1."
                )
    return None


def _total(function: str, density: Node, x: Node, ends: tuple[Node, ...]) -> WrittenClaim:
    return WrittenClaim(tree.Call(function, (density, tree.Items((x, *ends)))), "=", _ONE)


def _is_normalised(density: Node, x: Node, law: LawReading, trial: Trial) -> bool:
    """Does a formula seem to be a density on the support of this law, if not this law's?"""
    whole = _total("Sum" if law.is_discrete else "Integral", density, x, law.ends)
    return trial.look(whole) in (Look.TRUE, Look.MIXED)


def _wrong_density(
    claims: list[WrittenClaim], x: Node, laws: list[LawReading], setting: Setting
) -> Step | None:
    if not laws or not isinstance(x, tree.Name):
        return None
    claim, trial = claims[0], setting.trial
    own, written = laws[0].names | {x.text}, free_names(claim.right)
    stray = written - own
    defined = setting.scope.glossary.concerning(WrittenClaim(_ONE, "=", claim.right))
    is_explained = any(not definition.local for definition in defined)
    is_constant = any(re.match("[cCkKZq]", name) for name in stray)
    if (
        not own <= written
        or len(stray) > bool(density_call(claim.left))
        or is_explained
        or is_constant
    ):
        return None
    expected = WrittenClaim(laws[0].density(x), "=", claim.right)
    if expected.size > 3 * WrittenClaim(_ONE, "=", claim.right).size:
        return None  # too short to be meant as this density
    for law in laws:
        for reading in claims:
            if trial.look(WrittenClaim(law.density(x), "=", reading.right)) is not Look.FALSE:
                return None
        if _is_normalised(claim.right, x, law, trial):
            return None
    reason = f"The density of {laws[0]} is {plain(expected.left)}."
    return Step("doubtful", f"{reason} No usual reading of that law gives the right side.")


def _wrong_value(claims: list[WrittenClaim], setting: Setting, allowed: float = 0) -> Step | None:
    """For a mean or a probability, given in the parameters of a law that was just stated.

    A relative error is `allowed` where the steps between may use a table or an approximation.
    """
    claim, laws, trial = claims[0], setting.laws, setting.trial
    stated = list(filter(None, map(laws.of, tree.walk(claim.left))))
    if setting.posed or not all(x.variable in laws.recent for x in stated):
        return None
    rules = laws.rewritings(claim)
    worked = [reading.map(rule.put_in) for rule in rules for reading in claims]
    if not worked or not all(x.is_explicit for x in worked):
        return None
    value = worked[0].left
    if free_names(value) != free_names(claim.right) or setting.scope.glossary.concerning(worked[0]):
        return None
    for each in worked:
        if trial.look(each) is not Look.FALSE or rounding.is_nearly_right(each, trial):
            return None
        left, right = map(trial.screen(each).values, each.sides)
        if allowed and not abs(left[0] - right[0]) > allowed * max(abs(left[0]), abs(right[0])):
            return None
    step = trial.refute(worked[0], patient=False)
    if step.status != "refuted":
        return None
    shown = plain(value) if quantities(value) else f"{trial.screen(worked[0]).values(value)[0]:.4g}"
    reason = f"{plain(claim.left)} is {shown}. No usual reading of the law gives the right side."
    return replace(step, status="doubtful", reason=reason, conditions=[str(rules[0])])
