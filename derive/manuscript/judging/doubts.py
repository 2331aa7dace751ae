"""Why a step that fails may still be right. `refuted` is only for what is false on its face."""

import math
from collections.abc import Iterator

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.definitions import Expansion
from derive.manuscript.judging import rounding
from derive.manuscript.judging.evidence import Setting
from derive.manuscript.linear import has_unknown_range, is_moment, is_unknown
from derive.notation import tree

INFERRED_SHAPES = "The shapes were inferred, and the text may say more of its matrices."


def doubts(written: WrittenClaim, expansion: Expansion, setting: Setting) -> Iterator[str]:
    """What the failure depends on, besides the step itself."""
    parts = list(written.parts())
    if setting.trial.has_matrices(expansion.claim):
        yield f"That is with every matrix 1 by 1. {INFERRED_SHAPES}"
    if any(definition.line for definition in expansion.used):
        yield "That depends on another line."
    if setting.justified:
        yield "The reason that the text gives for it may account for that."
    if any(is_unknown(x) and not (is_moment(x) or has_unknown_range(x)) for x in parts):
        yield "The text may say more of its functions or events."
    if any(map(is_moment, parts)) and setting.scope.says_more_of(set(written.quantities)):
        yield "The laws or independence in the text were not used."
    if any(isinstance(x, tree.Call) and x.function.startswith("Phi") for x in parts):
        yield "That takes Phi as the standard normal distribution function."
    if setting.may_hold_matrices:
        yield "That takes as numbers some letters that are matrices elsewhere."
    if rounding.is_nearly_right(expansion.claim, setting.trial):
        yield "The difference may come from rounding."
    if not written.quantities and _differ_by_a_unit(written, setting):
        yield "The difference may be one of units."


def _differ_by_a_unit(claim: WrittenClaim, setting: Setting) -> bool:
    """Is one number the other in percent, thousands, millions or degrees?"""
    left, right = (float(setting.trial.screen(claim).values(side)[0]) for side in claim.sides)
    factors = (100, 1e3, 1e6, 1e9, 180 / math.pi)
    pairs = ((left, right), (right, left))
    return any(math.isclose(a * factor, b, rel_tol=0.02) for a, b in pairs for factor in factors)
