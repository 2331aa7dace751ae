"""Identities between graphs, and how they match."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from numeric.graph import TRUE, ZERO, Node, add, mul, node, rewrite

Bindings = dict[Node, Node]


def variable(name: str) -> Node:
    """A node that matches anything. No formula has an input with such a name."""
    return node("input", value=f"({name})")


@dataclass(frozen=True)
class Identity:
    """`first - second` equals `right` wherever both are real and `requires` holds."""

    name: str
    first: Node
    second: Node
    right: Node
    requires: Node = TRUE

    def __str__(self) -> str:
        return self.name


def rewritten(rules: Iterable[Identity], first: Node, second: Node = ZERO) -> Iterator[Node]:
    """Other forms of `first - second`, one for each rule that matches."""
    for rule in rules:
        for bindings in _match_all((rule.first, rule.second), (first, second), {}):
            yield rewrite([rule.right], bindings.get)[0]
            break


def _match(pattern: Node, x: Node, bindings: Bindings) -> Iterator[Bindings]:
    if pattern.op == "input":
        if bindings.get(pattern, x) is x:
            yield bindings | {pattern: x}
    elif pattern.op == x.op and pattern.value == x.value:
        if x.op in ("add", "mul"):
            parts = sorted(pattern.args, key=lambda part: part.op == "input")
            yield from _match_in_any_order(x.op, parts, x.args, bindings)
        elif len(pattern.args) == len(x.args):
            yield from _match_all(pattern.args, x.args, bindings)


def _match_all(
    patterns: Sequence[Node], xs: Sequence[Node], bindings: Bindings
) -> Iterator[Bindings]:
    if not patterns:
        yield bindings
        return
    for found in _match(patterns[0], xs[0], bindings):
        yield from _match_all(patterns[1:], xs[1:], found)


def _match_in_any_order(
    op: str, patterns: Sequence[Node], xs: Sequence[Node], bindings: Bindings
) -> Iterator[Bindings]:
    """The last pattern takes all the operands that are left, so 1 + a matches 1 + x + y."""
    if len(xs) < len(patterns):
        return
    if len(patterns) == 1:
        yield from _match(patterns[0], (add if op == "add" else mul)(*xs), bindings)
        return
    for i, x in enumerate(xs):
        for found in _match(patterns[0], x, bindings):
            yield from _match_in_any_order(op, patterns[1:], [*xs[:i], *xs[i + 1 :]], found)
