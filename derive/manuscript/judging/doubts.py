"""Why a step that fails may still be right. `refuted` is only for what is false on its face."""

import math
from collections.abc import Iterator

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.definitions import Expansion
from derive.manuscript.judging import rounding
from derive.manuscript.judging.evidence import Setting, may_apply_an_operator
from derive.manuscript.linear import has_unknown_range, is_moment, is_unknown
from derive.notation import tree

MAX_RATIO = 3  # of the sides of a lone numerical equation that is refuted
_UNITS = (100, 1e3, 1e6, 1e9, 180 / math.pi)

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
    if any(isinstance(x, tree.Call) and x.function == "Matrix" for x in parts):
        yield "That takes each entry as a number, and not as a block."
    if setting.may_hold_matrices:
        yield "That takes as numbers some letters that are matrices elsewhere."
    if may_apply_an_operator(written):
        yield "That takes as a number a capital that may be a matrix or an operator."
    if rounding.is_nearly_right(expansion.claim, setting.trial):
        yield "The difference may come from rounding."
    if not written.quantities and _may_mix_units(written, setting):
        yield "The sides are so far apart that their units or notation may differ."


def _may_mix_units(claim: WrittenClaim, setting: Setting) -> bool:
    """Is a number in percent, thousands or degrees, or are the sides of a lone equation far apart?

    A slip mostly lands near the truth, and a misreading anywhere: `3 * 20 = 1` may be minutes and
    hours, and `1 + 1 = 10` may be binary.
    """
    low, high = sorted(abs(setting.trial.screen(claim).values(side)[0]) for side in claim.sides)
    if any(math.isclose(low * factor, high, rel_tol=0.02) for factor in _UNITS):
        return True
    return setting.alone and high > MAX_RATIO * low * (1 + 1e-9)
