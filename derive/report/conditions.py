"""Assumptions and conditions as a reader wants them: `0 < w < 1` for `w >= 0, 1 - w > 0, w > 0`."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from sympy import Expr

from derive.model import Model
from derive.model.exhibits import Prose
from derive.notation import Node, from_sympy, to_sympy, tree
from derive.notation.editing import names_in
from derive.notation.tokens import clauses

_ARITHMETIC = (tree.Name, tree.Number, tree.Add, tree.Neg, tree.Mul, tree.Div, tree.Group)


class Bound(NamedTuple):
    """`end < subject` if it `is_lower`, and otherwise `subject < end`."""

    subject: Node
    is_lower: bool
    end: Node
    is_strict: bool

    @property
    def strength(self) -> tuple[Expr, bool]:
        """Of two bounds on one side with numbers for ends, the stronger implies the other."""
        return to_sympy(self.end) * (1 if self.is_lower else -1), self.is_strict


def worded(model: Model, conditions: Iterable[str]) -> list[Prose]:
    """Each condition with its formulas set as formulas, and the bounds of a symbol joined."""
    grouped: dict[Prose | Node, list[Bound]] = {}
    read = [model.prose(_with_backticks(text)) for text in conditions]
    links = [link for prose in read for link in _links(prose)]
    between = {low for low, _, _ in links} & {high for _, _, high in links}
    for prose in read:
        if bounds := _bounds(prose, between):
            grouped.setdefault(bounds[0].subject, []).extend(bounds)
        else:
            grouped[prose] = []
    found: list[Prose] = []
    for key, bounds in grouped.items():
        found += [key] if isinstance(key, tuple) else [(x,) for x in _ranges(bounds)]
    return found


def _with_backticks(text: str) -> str:
    if shaped := re.fullmatch(r"(\w+)([a-z\s-]*)\b(matrix|vector)\s*\((.*)\)(.*)", text):
        name, before, kind, sizes, after = shaped.groups()
        shape = " by ".join(f"`{size}`" for size in clauses(sizes))
        return f"`{name}`{before}{kind} ({'' if kind == 'matrix' else 'length '}{shape}){after}"
    found = re.fullmatch(r"(\w+(?:\[\w+\])?)((?:\s+[a-z-]+)+)", text)
    found = found or re.fullmatch(r"(.*)( is invertible)", text)
    return f"`{found[1]}`{found[2]}" if found else f"`{text}`"


def _links(condition: Prose) -> list[tuple[Node, str, Node]]:
    """The links of an inequality, each with its smaller side first."""
    match condition:
        case (tree.Relation(sides, signs),) if {*signs} <= {"<", "<=", ">", ">="}:
            pairs = zip(pairwise(sides), signs)
            return [(a, s, b) if "<" in s else (b, s, a) for (a, b), s in pairs]
    return []


def _bounds(condition: Prose, between: set[Node]) -> list[Bound]:
    """The bounds that a condition states, if they are all on the same symbol."""
    bounds = [_bound(*link, between) for link in _links(condition)]
    return [x for x in bounds if x] if len({x and x.subject for x in bounds}) == 1 else []


def _bound(low: Node, sign: str, high: Node, between: set[Node]) -> Bound | None:
    """The subject is the side written first, unless only the other lies `between` two bounds."""
    sides = (low, high) if "<" in sign else (high, low)
    left, right = sorted(sides, key=lambda x: (not names_in(x), x not in between))
    is_lower, is_strict = left is high, "=" not in sign
    if isinstance(left, tree.Name | tree.Index):
        return Bound(left, is_lower, right, is_strict)
    gap = tree.Add((left, tree.Neg(right)))
    if len(names_in(gap)) != 1 or not all(isinstance(x, _ARITHMETIC) for x in tree.walk(gap)):
        return None
    name = tree.Name(*names_in(gap))
    constant, term = to_sympy(gap).as_coeff_Add()
    slope, x = term.as_coeff_Mul()
    if not x.is_Symbol:
        return None
    return Bound(name, is_lower == bool(slope > 0), from_sympy(-constant / slope), is_strict)


def _ranges(bounds: list[Bound]) -> list[Node]:
    """The bounds that no other implies, with the first lower and the first upper one joined."""
    lower, upper = (_needed([b for b in bounds if b.is_lower == side]) for side in (True, False))
    ranges: list[Node] = []
    if lower and upper:
        low, high = lower.pop(0), upper.pop(0)
        signs = tuple("<" if bound.is_strict else "<=" for bound in (low, high))
        ranges.append(tree.Relation((low.end, low.subject, high.end), signs))
    for subject, is_lower, end, is_strict in lower + upper:
        sign = (">" if is_lower else "<") + ("" if is_strict else "=")
        ranges.append(tree.Relation((subject, end), (sign,)))
    return ranges


def _needed(bounds: list[Bound]) -> list[Bound]:
    numeric = [b for b in bounds if not names_in(b.end) and to_sympy(b.end).is_Rational]
    strongest = [max(numeric, key=lambda bound: bound.strength)] if numeric else []
    return [*strongest, *(b for b in dict.fromkeys(bounds) if b not in numeric)]
