"""Printed decimals, which stand for whatever rounds to them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from derive.manuscript.claims import APPROXIMATE, WrittenClaim, quantities
from derive.manuscript.float_check import Screen
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import replaced
from derive.notation.tree import Node


def verdict(
    claim: WrittenClaim, earlier: Sequence[Node], trial: Trial, inputs_too: bool
) -> Step | None:
    """The verdict if rounding accounts for the step.

    A printed number may round the other side, or an `earlier` one that was not yet rounded.
    """
    if claim.sign not in ("=", APPROXIMATE) or not claim.is_explicit:
        return None
    for exact, printed in (claim.sides, claim.sides[::-1]):
        large = inputs_too and isinstance(printed, tree.Number) and len(printed.digits) > 2
        half = tolerance(printed, whole=large or claim.sign == APPROXIMATE)
        for value in (exact, *earlier):
            if half and not quantities(value) + quantities(exact):
                error = tree.Call("Abs", (tree.Add((value, tree.Neg(printed))),))
                seen = trial.screen(claim).values
                if seen(error)[0] > 2 * seen(half)[0] + 1e-6 * abs(seen(printed)[0]):
                    continue
                if (step := trial.exactly(WrittenClaim(error, "<=", half))).status in HOLDS:
                    return replace(step, reason=f"{plain(printed)} is right to its last digit.")
    if _within_rounding(claim, trial.screen(claim), inputs_too):
        return Step("tested", "The sides agree within the rounding of their decimals.")
    return None


def has_rounded_inputs(claim: WrittenClaim, trial: Trial) -> bool:
    """Is a printed result within the rounding of its inputs that have two digits or more?"""
    if claim.quantities or not tolerance(claim.right, whole=True):
        return False
    screen = trial.screen(claim)
    inputs = [x for x in _decimals(claim.left) if _significant(x) >= 2]
    gap = abs(screen.values(claim.left) - screen.values(claim.right))
    return bool(gap[0] < 0.99 * _slack(claim.left, inputs, screen)[0])


def is_nearly_right(claim: WrittenClaim, trial: Trial) -> bool:
    """Could rounded inputs, a wrong last digit or a round figure account for the difference?"""
    if claim.sign not in ("=", APPROXIMATE) or not claim.is_explicit:
        return False
    screen = trial.screen(claim)
    difference = tree.Add((claim.left, tree.Neg(claim.right)))
    slack = _slack(difference, _decimals(difference), screen)
    for exact, printed in (claim.sides, claim.sides[::-1]):
        if half := tolerance(printed):
            slack = slack + 2 * abs(screen.values(half))
        elif not claim.quantities and (half := _round_figure(exact, printed)):
            slack = slack + screen.values(half)
    gap = abs(screen.values(difference))
    seen = np.isfinite(gap + slack)
    return bool(seen.any() and (gap < slack)[seen].all())


def _round_figure(exact: Node, printed: Node) -> Node | None:
    """Half a unit in the last digit that is not 0, of `2000`, `10^9` or `4 * 10^6`."""
    match printed:
        case tree.Number(digits) if digits.isdigit() and digits.endswith("00"):
            return tree.Number("5" + "0" * (len(digits) - len(digits.rstrip("0")) - 1))
        case tree.Number(digits) if _decimals(exact) or isinstance(exact, tree.Div | tree.Call):
            return tree.Number("1" if len(digits) > 1 else "0")
        case tree.Pow(tree.Number("10")):
            return tree.Div(printed, tree.Number("2"))
    return tolerance(printed, whole=True) if isinstance(printed, tree.Mul | tree.Div) else None


def tolerance(node: Node, whole: bool = False) -> Node | None:
    """Half a unit in the last place of `0.69`, `-0.69`, `69.1%` or `6.9 * 10^-1`.

    A whole number has none, unless `whole` says that it too is approximate.
    """
    match node:
        case tree.Number(digits) if "." in digits or whole:
            return tree.Number(f"{_half_unit(digits):f}")
        case tree.Neg(operand):
            return tolerance(operand, whole)
        case tree.Div(number, tree.Number("100") as scale) if half := tolerance(number, whole):
            return tree.Div(half, scale)
        case tree.Mul((number, tree.Pow(tree.Number("10")) as scale)):
            return tree.Mul((half, scale)) if (half := tolerance(number, whole)) else None
    return None


def _half_unit(digits: str) -> Decimal:
    return Decimal(5).scaleb(-1 - len(digits.partition(".")[2]))


def _within_rounding(claim: WrittenClaim, screen: Screen, inputs_too: bool) -> bool:
    """Could the sides differ, as they do, only because decimals in them are rounded?

    Those that first appear on the right may be, if they have two digits or stand alone. With
    `inputs_too`, so may those on the left that have three.
    """
    left, right = map(_decimals, claim.sides)
    fewest = 1 if tolerance(claim.right) else 2
    doubtful = [x for x in right - left if _significant(x) >= fewest]
    doubtful += [x for x in left - right if inputs_too and _significant(x) >= 3]
    if not doubtful or screen.is_convincing(*claim.sides):
        return False
    difference = tree.Add((claim.left, tree.Neg(claim.right)))
    gap = screen.values(difference)
    slack = _slack(difference, doubtful, screen)
    with np.errstate(all="ignore"):
        seen = np.isfinite(gap + slack)
    return bool(seen.any() and (abs(gap) < slack)[seen].all())


def _slack(difference: Node, decimals: Iterable[str], screen: Screen) -> np.ndarray:
    """How far the difference can move if each of these decimals is rounded."""
    gap = screen.values(difference)
    moved = [
        replaced(difference, {tree.Number(x): tree.Number(str(Decimal(x) + _half_unit(x)))})
        for x in decimals
    ]
    with np.errstate(all="ignore"):
        return sum((abs(screen.values(other) - gap) for other in moved), np.zeros_like(gap))


def _decimals(node: Node) -> set[str]:
    return {x.digits for x in tree.walk(node) if isinstance(x, tree.Number) and "." in x.digits}


def _significant(digits: str) -> int:
    return len(digits.replace(".", "").lstrip("0"))
