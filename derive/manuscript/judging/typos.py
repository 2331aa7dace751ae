"""The slips that a formula may hold: one wrong sign, digit or exponent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.manuscript.linear import is_moment, is_unknown
from derive.notation import plain, tree
from derive.notation.tree import Node

MAX_QUOTED = 60  # characters of a formula quoted in a message
_TWO = tree.Number("2")


class Repair(NamedTuple):
    """A side with one part changed."""

    side: Node
    old: Node
    new: Node
    parent: Node | None

    def strain(self) -> bool:
        """Of several repairs, one that only adds a sign or an exponent is the less likely."""
        return isinstance(self.new, tree.Neg | tree.Pow) and self.old in tree.children(self.new)

    def __str__(self) -> str:
        if self.parent is None or len(plain(self.parent)) > MAX_QUOTED:
            return f"{_brief(self.new)} in place of {_brief(self.old)}"
        mended = tree.map_children(self.parent, lambda x: self.new if x is self.old else x)
        return f"{plain(mended)} in place of {plain(self.parent)}"


def _brief(node: Node) -> str:
    text = plain(node)
    return text if len(text) <= MAX_QUOTED else f"{text[:25]} ... {text[-25:]}"


def repairs(node: Node, counts: Sequence[Node], around: tuple[Node, ...] = ()) -> Iterator[Repair]:
    """Every formula that is one slip away, or that has one of the `counts` on one of its terms.

    Left out are the changes that a true fact may also make: f(a - x) for f(a + x) by symmetry,
    Pr(X = 1) for Pr(X = 2) or x_1 for x_2 if they are alike, E[X] for E[X^2] if X is 0 or 1, a sum
    from 1 for a sum from 0 if f(0) = 0, and n - 1 for n in a new definition.
    """
    for new in (
        *_signs(node, around),
        *_digits(node, around),
        *_factors(node, around, counts),
        *_off_by_one(node, around),
        *_misplaced_square(node),
    ):
        yield Repair(new, node, new, around[-1] if around else None)
    if isinstance(node, tree.Index | tree.Relation):
        return
    for field, value in vars(node).items():
        parts = value if isinstance(value, tuple) else (value,)
        for i, part in enumerate(parts):
            if not isinstance(part, Node) or field == "function" or _is_label(node, i, part):
                continue
            for repair in repairs(part, counts, (*around, node)):
                changed = (*parts[:i], repair.side, *parts[i + 1 :])
                fields: dict = {field: changed if isinstance(value, tuple) else repair.side}
                yield repair._replace(side=replace(node, **fields))


def renamings(node: Node, old: str, new: str, throughout: bool) -> Iterator[Node]:
    """The formula with a new name for one mention of a symbol or data, or for all of them."""

    def changed(part: Node, chosen: Sequence[Node]) -> Node:
        if any(part is x for x in chosen):
            return tree.Name(new)
        return tree.map_children(part, lambda child: changed(child, chosen))

    mentions = [x for x in tree.walk(node) if x == tree.Name(old)]
    for chosen in [mentions] if throughout else ([x] for x in mentions):
        yield changed(node, chosen)


def counts_in(*sides: Node) -> list[Node]:
    """The n of each sum from 1 to n, by which a constant is multiplied on leaving the sum."""
    found: dict[Node, None] = {}
    for part in (part for side in sides for part in tree.walk(side)):
        match part:
            case tree.Call("Sum", (_, tree.Items((_, tree.Number("1"), tree.Name() as count)))):
                found[count] = None
    return list(found)


def _is_label(parent: Node, place: int, part: Node) -> bool:
    """Is the part the variable of a sum or a derivative, or a word?"""
    in_call = isinstance(parent, tree.Call) and parent.function in ("Limit", "Subs", "Derivative")
    is_variable = place == 1 if in_call else place == 0 and isinstance(parent, tree.Items)
    return is_variable or isinstance(part, tree.Text)


def _is_function(node: Node) -> bool:
    return isinstance(node, tree.Apply | tree.Operator) and not is_moment(node)


def _signs(node: Node, around: tuple[Node, ...]) -> list[Node]:
    if any(map(_is_function, around)) or any(map(is_moment, around[-1:])):
        return []
    if isinstance(node, tree.Neg):
        return [node.operand]
    covered = any(isinstance(x, tree.Neg | tree.Mul) for x in around[-1:])
    return [] if covered or isinstance(node, tree.Items | tree.Relation) else [tree.Neg(node)]


def _digits(node: Node, around: tuple[Node, ...]) -> list[Node]:
    if not isinstance(node, tree.Number):
        return []
    match around:
        case (*_, function) | (*_, function, tree.Neg()) if _is_function(function):
            return []
        case (*_, binder, tree.Items()) if any(map(_is_function, tree.walk(binder))):
            barred = [0] if node.digits != "0" else list(range(10))
        case (*_, tree.Call("Sum" | "Product"), tree.Items()):
            return [
                tree.Number(x)
                for x in _near(node.digits)
                if abs(float(x) - float(node.digits)) == 1
            ]
        case () | (*_, tree.Items()):
            barred = []
        case (*_, tree.Pow(_, exponent)) if exponent is node and any(map(is_unknown, around)):
            barred = [0, 1]
        case _:
            barred = [0]
    return [tree.Number(digits) for digits in _near(node.digits) if float(digits) not in barred]


def _factors(node: Node, around: tuple[Node, ...], counts: Sequence[Node]) -> list[Node]:
    """A square or a count that was left out."""
    if not around or any(map(is_unknown, around)) or isinstance(around[-1], tree.Pow | tree.Items):
        return []
    found: list[Node] = [tree.Pow(node, _TWO)] if isinstance(node, tree.Name | tree.Add) else []
    return found + [tree.Mul((n, node)) for n in counts if isinstance(around[-1], tree.Add)]


def _off_by_one(node: Node, around: tuple[Node, ...]) -> list[Node]:
    """An exponent or a limit without its + 1 or - 1."""
    if any(map(is_unknown, around)) or not any(
        isinstance(x, tree.Items | tree.Pow) for x in around[-1:]
    ):
        return []
    match node:
        case tree.Add((rest, tree.Number("1") | tree.Neg(tree.Number("1")))):
            return [rest]
    return []


def _misplaced_square(node: Node) -> list[Node]:
    """The square of a mean for the mean of a square, or the other way round."""
    match node:
        case tree.Operator("E", (tree.Pow(body, tree.Number("2")),)):
            return [tree.Pow(replace(node, arguments=(body,)), _TWO)]
        case tree.Pow(tree.Operator("E", (body,)) as mean, tree.Number("2")):
            return [replace(mean, arguments=(tree.Pow(body, _TWO),))]
        case tree.Pow(tree.Div(above, below), tree.Number("2")):
            squares = _misplaced_square(tree.Pow(above, _TWO))
            return [tree.Div(square, tree.Pow(below, _TWO)) for square in squares]
    return []


def _near(digits: str) -> list[str]:
    """The numerals with one digit changed, two swapped, or one added to the last."""
    if len(digits) > 12:
        return []
    found = [
        digits[:i] + d + digits[i + 1 :]
        for i, old in enumerate(digits)
        if old != "."
        for d in "0123456789"
    ]
    found += [
        digits[:i] + digits[i + 1] + digits[i] + digits[i + 2 :] for i in range(len(digits) - 1)
    ]
    found += [str(abs(int(digits) + step)) for step in (1, -1) if digits.isdigit()]
    return [other for other in dict.fromkeys(found) if float(other) != float(digits)]


def reordered(node: Node) -> Node:
    """A form that is the same for formulas that differ only in the order of terms and factors."""
    node = tree.map_children(node, reordered)
    if isinstance(node, tree.Add | tree.Mul):
        return type(node)(tuple(sorted(tree.children(node), key=repr)))
    return node


def tidied(node: Node) -> Node:
    """Without the factors and exponents of 1 and the double signs that a repair may leave."""
    node = tree.map_children(node, tidied)
    match node:
        case tree.Pow(base, tree.Number("1")) | tree.Neg(tree.Neg(base)):
            return base
        case tree.Mul((tree.Number("1"), *rest)):
            return tree.Mul(tuple(rest)) if len(rest) > 1 else rest[0]
    return node
