"""The ways in which a step may use an equation that it cites."""

from collections.abc import Iterator, Sequence
from itertools import islice

from derive.manuscript.claims import WrittenClaim, quantities
from derive.manuscript.context.definitions import Definition
from derive.notation import tree
from derive.notation.tex.shapes import product, total
from derive.notation.tree import Node

MAX_SOLVED = 4  # symbols for which the cited equations are solved


def uses(cited: Sequence[Definition], claim: WrittenClaim, commutes: bool) -> list[Definition]:
    """Put one side for the other, or else solve for a symbol and put that in.

    A product is solved for one of its factors only if it `commutes`.
    """
    if not cited:
        return []
    direct = [x for x in cited if claim.map(x.put_in) != claim]
    names = claim.names
    solved = (
        Definition(symbol, value, x.line, local=True)
        for x in cited
        if not isinstance(x.quantity, tree.Name)
        for symbol, value in _isolated(x.quantity, x.value, commutes)
        if symbol.text in names and symbol.text not in quantities(value)
    )
    return [*direct, *islice(dict.fromkeys(solved), MAX_SOLVED)]


def _isolated(side: Node, value: Node, commutes: bool) -> Iterator[tuple[tree.Name, Node]]:
    """Each symbol that arithmetic can leave alone in `side = value`, with what it then equals."""
    match side:
        case tree.Name():
            yield side, value
        case tree.Neg(inner):
            yield from _isolated(inner, tree.Neg(value), commutes)
        case tree.Div(above, below):
            yield from _isolated(above, tree.Mul((below, value)), commutes)
        case tree.Add(terms):
            for k, term in enumerate(terms):
                rest = tree.Neg(total([*terms[:k], *terms[k + 1 :]]))
                yield from _isolated(term, tree.Add((value, rest)), commutes)
        case tree.Mul(factors) if commutes and quantities(value):  # a product of 0 tells nothing
            for k, factor in enumerate(factors):
                others = product([*factors[:k], *factors[k + 1 :]])
                yield from _isolated(factor, tree.Div(value, others), commutes)
