"""Pr, E, Var and Cov, however they are spelled."""

import re
from typing import TYPE_CHECKING

from derive.notation import tree
from derive.notation.tex.arguments import BRACKETS, event, is_list, read_arguments
from derive.notation.tex.shapes import product
from derive.notation.tex.symbols import (
    MATRIX_ALGEBRA,
    Symbol,
    letters_in,
)
from derive.notation.tex.tokens import (
    APART,
    Token,
    Tokens,
    Unreadable,
    spelled,
)
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

OPERATORS = {"E": "E", "bbE": "E", "Var": "Var", "var": "Var", "bbV": "Var"}
OPERATORS |= {"Cov": "Cov", "cov": "Cov", "Pr": "Pr", "Prob": "Pr", "P": "Pr", "bbP": "Pr"}
_OPERATOR_AHEAD = re.compile(r"\{*(\\[a-z]+[ {]+(E|P|V|[Vv]ar|[Cc]ov|Pr)\b|\\Pr|Var|Cov)")


def read_operator(parser: "Parser", symbol: Symbol) -> Node | None:
    name = OPERATORS.get(symbol.stem)
    if name is None or symbol.power or (symbol.subscript and not parser.context.opaque):
        return None
    if parser.next.text == "{" and [t.text in BRACKETS for t in parser.next.inside] == [True]:
        parser.splice(1, parser.next.inside)  # E{[X]}
    bracket = parser.next
    if len(symbol.stem) == 1 and not symbol.upright:
        is_symbol = symbol.stem in {*parser.context.names, *parser.context.near.values}
        if is_symbol or bracket.gap == APART or bracket.text not in BRACKETS:
            return None
        if name == "Pr" and not is_list(bracket.inside):
            return None
        if name == "E" and not letters_in(bracket.inside):
            return None  # E(1) is the value of some function
    if bracket.text not in BRACKETS and name in ("E", "Var") and parser.context.opaque:
        return tree.Operator(name, (_bare_operand(parser),), under_law(symbol.subscript))
    if bracket.text not in BRACKETS:
        raise parser.refuse(f"{name} needs brackets around its argument")
    arguments, given = read_arguments(
        parser, parser.take().inside, name == "Pr" and parser.context.opaque
    )
    if name != "Pr" and len(arguments) != (2 if name == "Cov" else 1):
        raise Unreadable(bracket.at, MATRIX_ALGEBRA)
    # Many write E(X - c)^2 for the mean of the square.
    raised = name == "E" and bracket.text == "(" and parser.next.text == "^" and not given
    if any(isinstance(part, tree.Pow) for part in tree.walk(arguments[0])):
        parser.attempt.seen.powers.add(name)
    # It may be the square of the mean only beside a mean that has its power inside.
    is_sure = parser.context.liberal and name not in parser.context.near.powers
    if (
        raised
        and isinstance(arguments[0], tree.Add)
        and (is_sure or parser.usually("power of a mean"))
    ):
        parser.take()
        arguments = (parser.raised(tree.Group(arguments[0]), parser.argument()),)
    elif name == "E" and not given and _goes_on(parser, bracket, arguments[0]):
        arguments = (product([tree.Group(arguments[0]), parser.factor()]),)
    return tree.Operator(name, arguments, given + under_law(symbol.subscript), at=bracket.at)


def _goes_on(parser: "Parser", bracket: Token, first: Node) -> bool:
    """Is `E(X - a)(Y - b)` the mean of the product? It may be if a capital follows."""
    is_pair = bracket.text == parser.next.text == "(" and isinstance(first, tree.Add)
    is_random = any(letter.isupper() for letter in letters_in(parser.next.inside))
    return parser.context.liberal and is_pair and is_random and parser.usually("mean of a product")


def _bare_operand(parser: "Parser") -> Node:
    r"""`\E X Y` takes in every factor up to the next operator: `\E X \E Y` is E[X] E[Y]."""
    factors = [parser.factor()]
    while parser.at_factor() and not _starts_operator(parser):
        factors.append(parser.factor())
    return product(factors)


def _starts_operator(parser: "Parser") -> bool:
    ahead = spelled(parser.tokens[parser.position : parser.position + 2])
    return _OPERATOR_AHEAD.match(ahead) is not None


def under_law(subscript: Tokens) -> tuple[Node, ...]:
    """The subscript that names the distribution of a mean, as a condition."""
    return (event(subscript),) if subscript else ()
