"""The ranges of symbols: those that a manuscript writes, and the obvious ones that it leaves out."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.manuscript.claims import Claim, quantities
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import readings
from derive.notation.tex.shapes import variable_of, free_names
from derive.notation.tex.tokens import INTERVAL, Tokens, Unreadable, spelled, split
from derive.notation.tree import Node

ZERO, ONE = tree.Number("0"), tree.Number("1")
_SETS = {r"\mathbb{R}": "", r"\mathbb{Z}": "", r"\mathbb{N}": ">", r"\mathbb{N}_0": ">="}
_SETS |= {rf"\mathbb{{{letter}}}{mark}": ">" for letter in "RZ" for mark in ("^+", "_+", "^{+}", "_{+}")}


class Range(NamedTuple):
    """Relations, and the symbols that are whole numbers."""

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

    member, listed = split(tokens, r"\in"), split(tokens, "=")
    if len(member) == 2 and member[1] and isinstance(symbol := read(member[0]), tree.Name):
        domain, text = member[1][0], spelled(member[1])
        ends = split(domain.inside, ",")
        if text in _SETS:
            bound = (relation(symbol, _SETS[text], ZERO),) if _SETS[text] else ()
            return Range(bound, frozenset(() if "R" in text else {symbol.text}))
        if len(member[1]) == 1 and domain.text in ("(", "[", INTERVAL) and len(ends) == 2:
            signs = ("<" if mark in "()" else "<=" for mark in (text[0], text[-1]))
            sides = [(read(ends[0]), symbol), (symbol, read(ends[1]))]
            finite = [(a, sign, b) for (a, b), sign, end in zip(sides, signs, ends) if "infty" not in spelled(end)]
            return Range(tuple(relation(*link) for link in finite))
        listed = [member[0], domain.inside if domain.text == r"\{" else ()]
    if len(listed) == 2 and len(values := split(listed[1], ",")) > 1:
        return _counted(read(listed[0]), [None if spelled(v) in (r"\dots", "") else read(v) for v in values], tokens)
    if isinstance(node := read(tokens), tree.Relation):
        return Range((node,))
    raise Unreadable(tokens[0].at, "this range is not known notation")


def _counted(symbol: Node, values: list[Node | None], tokens: Tokens) -> Range:
    first, last = values[0], values[-1]
    shown = values[: values.index(None)] if None in values else values
    if isinstance(symbol, tree.Name) and isinstance(first, tree.Number) and first.digits.isdigit():
        expected = [tree.Number(str(int(first.digits) + i)) for i in range(len(shown))]
        if shown == expected:
            upper = (relation(symbol, "<=", last),) if last else ()
            whole = {symbol.text, *(free_names(last) if isinstance(last, tree.Name) else ())}
            return Range((relation(symbol, ">=", first), *upper), frozenset(whole))
    raise Unreadable(tokens[0].at, "this list of values is not known notation")


def domain(claim: Claim) -> Iterator[Node]:
    """What must hold for the logs, roots, powers, factorials and sums of a claim to make sense."""
    bound = {x.text for part in claim.parts() if isinstance(x := variable_of(part), tree.Name)}
    for part in claim.parts():
        for condition in _needs(part):
            plain_parts = not any(isinstance(x, tree.Apply | tree.Index | tree.Operator | tree.Call) for x in tree.walk(condition))
            if plain_parts and quantities(condition) and free_names(condition).isdisjoint(bound):
                yield condition


def _needs(node: Node) -> list[Node]:
    def differences(x: Node) -> list[Node]:
        """The factors that positive symbols do not make positive."""
        if isinstance(x, tree.Mul | tree.Div):
            return [part for child in tree.children(x) for part in differences(child)]
        subtracts = isinstance(x, tree.Add) and any(isinstance(t, tree.Neg) for t in x.terms)
        return [x] if subtracts else []

    match node:
        case tree.Call("log" | "sqrt" | "root" | "gamma" | "beta", arguments):
            return [relation(x, ">", ZERO) for argument in arguments for x in differences(argument)]
        case tree.Pow(base, exponent) if not isinstance(exponent.operand if isinstance(exponent, tree.Neg) else exponent, tree.Number):
            return [relation(x, ">", ZERO) for x in differences(base)]
        case tree.Call("factorial", (n,)):
            return [relation(x, ">=", ZERO) for x in differences(n)]
        case tree.Call("binomial", (n, k)):
            return [relation(k, "<=", n), *(relation(x, ">=", ZERO) for x in differences(k))]
        case tree.Call("Sum" | "Product" | "Integral", (_, tree.Items((_, low, high)))):
            infinite = any(tree.Constant("oo") in tree.walk(limit) for limit in (low, high))
            return [] if infinite else [relation(low, "<" if node.function == "Integral" else "<=", high)]
    return []
