"""Printed decimals, which stand for whatever rounds to them."""

from decimal import Decimal

import numpy as np

from derive.manuscript.claims import Claim
from derive.manuscript.screen import Screen
from derive.notation import tree
from derive.notation.tex.shapes import replaced
from derive.notation.tree import Node


def _half_unit(number: tree.Number) -> Decimal:
    return Decimal(5).scaleb(-1 - len(number.digits.partition(".")[2]))


def tolerance(node: Node, whole: bool = False) -> Node | None:
    """Half a unit in the last place of `0.69`, `-0.69`, `69.1%` or `6.9 * 10^-1`.

    A whole number has none, unless `whole` says that it too is approximate.
    """
    match node:
        case tree.Number(digits) if "." in digits or whole:
            return tree.Number(f"{_half_unit(node):f}")
        case tree.Neg(operand):
            return tolerance(operand, whole)
        case tree.Div(number, tree.Number("100") as scale) if half := tolerance(number, whole):
            return tree.Div(half, scale)
        case tree.Mul((number, tree.Pow(tree.Number("10")) as scale)):
            return tree.Mul((half, scale)) if (half := tolerance(number, whole)) else None
    return None


def correctly_rounded(exact: Node, printed: Node, half: Node) -> Claim:
    """The claim that the printed number is within half a unit of the exact one."""
    return Claim(tree.Call("Abs", (tree.Add((exact, tree.Neg(printed))),)), "<=", half)


def agrees_but_for_rounding(claim: Claim, screen: Screen, inputs_too: bool) -> bool:
    """Could the sides differ only because decimals in them are rounded?

    Those that first appear on the right may be, if they have two digits. With `inputs_too`, so may
    those on the left that have three.
    """
    left, right = (set(tree.walk(side)) for side in claim.sides)
    doubtful = [x for x in right - left if _significant(x) >= 2 or x == claim.right and _significant(x)]
    doubtful += [x for x in left - right if inputs_too and _significant(x) >= 3]
    difference = tree.Add((claim.left, tree.Neg(claim.right)))
    gap, slack = screen.values(difference), 0.0
    for number in doubtful:
        assert isinstance(number, tree.Number)
        moved = tree.Number(str(Decimal(number.digits) + _half_unit(number)))
        slack += abs(screen.values(replaced(difference, {number: moved})) - gap)
    seen = np.isfinite(gap + slack)
    return bool(doubtful and seen.any() and (abs(gap) < slack)[seen].all())


def _significant(node: Node) -> int:
    if isinstance(node, tree.Number) and "." in node.digits:
        return len(node.digits.replace(".", "").lstrip("0"))
    return 0
