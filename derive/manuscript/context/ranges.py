"""The ranges that a manuscript writes for its symbols."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from sympy import Indexed, Symbol

from derive.notation import to_sympy, tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import readings
from derive.notation.tex.tokens import INTERVAL, Tokens, Unreadable, spelled, split
from derive.notation.tree import Node
from derive.proof import Assumptions
from derive.proof.claims.declarations import Declarations

_SETS = re.compile(
    r"\\mathbb[ {](?P<letter>[RZN])\}?(?:(?P<positive>[_^]\{?(\+|>0)\}?)|(?<=N\})_0)?"
)


class Range(NamedTuple):
    """Relations, and the symbols and data that are whole numbers."""

    relations: tuple[Node, ...] = ()
    integers: frozenset[str] = frozenset()

    def plus(self, other: "Range") -> "Range":
        return Range(self.relations + other.relations, self.integers | other.integers)


def relation(left: Node, sign: str, right: Node) -> Node:
    """One relation as a tree."""
    return tree.Relation((left, right), (sign,))


def read_range(tokens: Tokens, context: Context) -> Range:
    r"""Read `0 < x < 1`, `p \in (0, 1]`, `n \in \mathbb{N}` or `k = 0, 1, \dots, n`."""

    def read(part: Tokens) -> Node:
        first, *others = readings(part, context)
        if others:
            raise Unreadable(part[0].at, "this range can be read in two ways")
        return first.node

    found = None
    if len(halves := split(tokens, r"\in")) == 2 and halves[1]:
        found = _member(read(halves[0]), halves[1], read)
    elif len(halves := split(tokens, "=")) == 2 and len(split(halves[1], ",")) > 1:
        found = _counted(read(halves[0]), halves[1], read)
    elif isinstance(node := read(tokens), tree.Relation):
        found = Range((node,))
    if found is None:
        raise Unreadable(tokens[0].at, "this range is not known notation")
    return found


def _member(symbol: Node, domain: Tokens, read: Callable[[Tokens], Node]) -> Range | None:
    text, ends = spelled(domain), split(domain[0].inside, ",")
    if (named := _SETS.fullmatch(text)) and isinstance(symbol, tree.Name):
        sign = ">=" if text.endswith("_0") else ">" if named["positive"] or "N" in text else ""
        bound = (relation(symbol, sign, tree.Number("0")),) if sign else ()
        return Range(bound, frozenset(() if named["letter"] == "R" else {symbol.text}))
    if len(domain) == 1 and domain[0].text == r"\{":
        return _counted(symbol, domain[0].inside, read)
    if len(domain) > 1 or domain[0].text not in ("(", "[", INTERVAL) or len(ends) != 2:
        return None
    below, above = ("<" if mark in "()" else "<=" for mark in (text[0], text[-1]))
    bounds = relation(read(ends[0]), below, symbol), relation(symbol, above, read(ends[1]))
    return Range(tuple(x for x in bounds if tree.Constant("oo") not in tree.walk(x)))


def _counted(symbol: Node, listed: Tokens, read: Callable[[Tokens], Node]) -> Range | None:
    """Consecutive whole numbers, perhaps with dots among them or after them."""
    values = split(listed, ",")
    shown = list(takewhile(str.isdecimal, map(spelled, values)))
    rest = [spelled(value) for value in values[len(shown) :]]
    if not (shown and isinstance(symbol, tree.Name)) or rest[:1] not in ([], [r"\dots"]):
        return None
    if shown != [str(int(shown[0][:9]) + i) for i in range(len(shown))]:
        return None
    bounds = [relation(symbol, ">=", tree.Number(shown[0]))]
    bounds += [] if rest == [r"\dots"] else [relation(symbol, "<=", read(values[-1]))]
    return Range(tuple(bounds), frozenset({symbol.text}))


def with_range(facts: Assumptions, more: Range) -> Assumptions:
    """The facts, and those of a range."""
    if more == Range():
        return facts
    relations = list(map(to_sympy, more.relations))
    data = {str(entry.base): entry for x in relations for entry in x.atoms(Indexed)}
    whole = {data.get(name, Symbol(name)) for name in more.integers}
    return facts.declaring(Declarations(relations=relations, integers=whole))
