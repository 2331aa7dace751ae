"""What stands in the brackets of a call: values, conditions and events."""

from typing import TYPE_CHECKING

from derive.notation import tree
from derive.notation.tex.symbols import MATRIX_ALGEBRA, letters_in
from derive.notation.tex.tokens import (
    EVALUATED,
    SIGNS,
    Token,
    Tokens,
    Unreadable,
    commands,
    spelled,
    split,
)
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

BRACKETS = ("(", "[", r"\{")
_SEPARATORS = {",", ";", r"\mid", r"\|", EVALUATED, *SIGNS, *commands("cap cup setminus in")}


def is_list(tokens: Tokens) -> bool:
    """Does a bracket hold a list, a condition or an event, and so no factor?"""
    texts = [token.text for token in tokens]
    return texts.count("|") % 2 == 1 or not _SEPARATORS.isdisjoint(texts)


def read_arguments(
    parser: "Parser", tokens: Tokens, is_density: bool = False
) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """What stands before the bar of a condition, and what stands after it."""
    if (
        tokens
        and tokens[0].text == EVALUATED
        and [t.text for t in tokens[1:2]] not in (["_"], ["^"])
    ):
        tokens = (*tokens[0].inside, Token(r"\mid", tokens[0].at), *tokens[1:])
    halves = split(tokens, r"\mid")
    if len(halves) == 1 and len(split(tokens, "|")) == 2:
        halves = split(tokens, "|")
    if len(halves) == 1 and is_density and len(split(tokens, ";")) == 2:
        halves = split(tokens, ";")
    if len(halves) > 2:
        raise Unreadable(tokens[0].at, "there is more than one bar of condition")
    lists = [tuple(_argument(parser, x) for x in split(half, ",", ";")) for half in halves]
    return lists[0], lists[1] if len(lists) > 1 else ()


def _argument(parser: "Parser", tokens: Tokens) -> Node:
    if parser.context.opaque and spelled(tokens) == r"\dots":
        return tree.Text("and so on")
    for operation, connective in ((r"\cup", "|"), (r"\cap", "&")):
        if parser.context.opaque and len(parts := split(tokens, operation)) > 1 and all(parts):
            if any(spelled(part) == r"\dots" for part in parts):
                return event(tokens)
            if connective == "&" or all(len(split(part, r"\cap")) == 1 for part in parts):
                return tree.Logic(connective, tuple(_argument(parser, part) for part in parts))
            return event(tokens)  # A \cup B \cap C has no agreed reading
    if (
        len(tokens) == 1
        and tokens[0].text == "("
        and len(split(tokens[0].inside, r"\cup", r"\cap")) > 1
    ):
        return _argument(parser, tokens[0].inside)
    is_complement = len(tokens) == 3 and spelled(tokens[1:]).strip("^{}") in ("c", "C")
    if is_complement and isinstance(inner := _argument(parser, tokens[:1]), tree.Logic):
        return tree.Logic("~", (inner,))
    try:
        return parser.read(tokens)
    except Unreadable as error:
        if not (parser.context.opaque and tokens) or error.reason == MATRIX_ALGEBRA:
            raise
        return event(tokens)


def event(tokens: Tokens) -> Node:
    r"""Something like `A \cup B`: it has no value, but is the same wherever it is written."""
    letters = (tree.Name(letter) for letter in dict.fromkeys(letters_in(tokens)))
    return tree.Apply(tree.Name("event"), (tree.Text(spelled(tokens)), *letters))


def hypergeometric(parser: "Parser") -> Node:
    """Read `{}_2F_1(a, b; c; z)`."""
    at = parser.take().at
    counts = [spelled(parser.scripts()[0])]
    if parser.accept("F"):
        counts.append(spelled(parser.scripts()[0]))
    if len(counts) < 2 or not "".join(counts).isdecimal() or parser.next.text != "(":
        raise Unreadable(at, "a subscript on nothing is not known notation")
    p, q = map(int, counts)
    parts = tuple(parser.read(part) for part in split(parser.take().inside, ",", ";") if part)
    if len(parts) != p + q + 1:
        raise Unreadable(at, f"this hypergeometric function takes {p + q + 1} arguments")
    return tree.Call("hyper", (tree.Items(parts[:p]), tree.Items(parts[p:-1]), parts[-1]), at=at)
