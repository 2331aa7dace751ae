"""The d of dx, and derivatives written as fractions."""

from typing import TYPE_CHECKING, NamedTuple

from derive.notation import tree
from derive.notation.plain_printer import plain
from derive.notation.tex.shapes import free_names, replaced, variable_of
from derive.notation.tex.symbols import name_of, read_symbol, starts_symbol
from derive.notation.tex.tokens import Tokens, Unreadable, spelled
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

_ONE = tree.Number("1")
_ELEMENT = "this element of data is not known as a variable of calculus"


class _Variable(NamedTuple):
    """Differentiate `order` times with respect to `symbol` to the `power`."""

    symbol: tree.Name | tree.Index
    power: Node
    order: Node


def _take_d(parser: "Parser") -> bool:
    if parser.next.text == r"\mathrm" and spelled([parser.peek(1)]) in ("d", "{d}"):
        parser.take()
    elif not (parser.next.text == "d" or parser.next.words == "d"):
        inner = parser.next.inside if parser.next.text == "{" else ()
        if spelled(inner) not in (r"\mathrm{d}", r"\mathrm d"):
            return False
    return bool(parser.take())


def at_differential(parser: "Parser") -> bool:
    """Does something like dx follow?"""
    start = parser.position
    if parser.next.text == "d" and r"\mathrm{d}" in spelled(parser.tokens[start:]):
        return False  # where differentials are upright, an italic d is a symbol
    is_upright = parser.next.text != "d" and parser.context.opaque  # d(x + y) may be a product
    found = _take_d(parser) and parser.peek(1).text != "^"
    found = found and (starts_symbol(parser.next) or is_upright and parser.next.text == "(")
    found = found and not _take_d(parser)
    parser.position = start
    return found


def read_differential(parser: "Parser") -> Node:
    """Read dx, dx_i or d(2x + 1), and give what follows the d."""
    _take_d(parser)
    return parser.read(parser.take().inside) if parser.next.text == "(" else _variable(parser)


def _variable(parser: "Parser") -> tree.Name | tree.Index:
    start, symbol = parser.position, read_symbol(parser)
    if symbol.subscript and symbol.stem in parser.context.near.data | parser.context.far.data:
        if not parser.context.opaque:
            raise parser.refuse(_ELEMENT)
        if isinstance(element := parser.read(parser.tokens[start : parser.position]), tree.Index):
            return element
    return tree.Name(name_of(symbol, parser))


def as_symbol(element: tree.Index, body: Node, at: int) -> tuple[tree.Name, Node]:
    """The symbol x_i for the datum x[i], and the body in terms of it, if no other can be x[i]."""

    def is_numbered(x: tree.Index) -> bool:
        return all(isinstance(index, tree.Number) for index in x.indices)

    alike = {x for x in tree.walk(body) if isinstance(x, tree.Index) and x.base == element.base}
    is_summed = any(variable_of(part) in element.indices for part in tree.walk(body))
    is_alone = alike == {element} or (element in alike and all(map(is_numbered, alike)))
    if is_summed or not is_alone or element.base.text in free_names(body):
        raise Unreadable(at, _ELEMENT)
    symbol = tree.Name("_".join(map(plain, tree.children(element))))
    return symbol, replaced(body, {element: symbol})


def is_differential_form(parser: "Parser", tokens: Tokens) -> bool:
    r"""Do the tokens begin like dx or \partial x, and hold no sum?"""
    cursor = parser.over(tokens)
    if cursor.accept(r"\partial"):
        return True
    is_square = (
        cursor.peek(1).text == "(" and "^" in spelled(tokens[1:2]) and "+" not in spelled(tokens)
    )
    opens = _take_d(cursor) and (starts_symbol(cursor.next) or is_square)
    return opens and not any(token.text in ("+", "-") for token in tokens)


def derivative(parser: "Parser") -> Node | None:
    r"""Read a \frac that is d/dx or df/dx, if this one is."""
    start, at = parser.position, parser.take().at
    top, bottom = parser.over(parser.argument()), parser.over(parser.argument())
    partial = top.accept(r"\partial")
    declared = "d" in parser.context.names and not parser.context.opaque
    is_symbol = declared and not partial and top.next.text == "d"
    if is_symbol or not (is_differential_form(parser, bottom.tokens) and (partial or _take_d(top))):
        parser.position = start
        return None
    variables = _variables(bottom, _exponent(top))
    body = parser.read(top.tokens[top.position :]) if top.next.text else operand(parser)
    for variable in reversed(variables):
        name = plain(variable.symbol)
        if not (partial or parser.context.opaque or name in (free_names(body) or {name})):
            raise Unreadable(at, f"it is not written how this depends on {name}")
        body = _differentiated(body, variable, at)
    return body


def _exponent(parser: "Parser") -> Node:
    return parser.read(parser.argument()) if parser.accept("^") else _ONE


def _variables(bottom: "Parser", order: Node) -> list[_Variable]:
    """Under d^2, dx^2 means twice by x. Under a plain d, it means once by x^2."""
    found = []
    while bottom.accept(r"\partial") or _take_d(bottom):
        inner = bottom.over(bottom.take().inside) if bottom.next.text == "(" else bottom
        symbol = _variable(inner)
        power = _ONE if inner is bottom else _exponent(inner)
        if inner is not bottom and inner.next.text:
            raise inner.unexpected()
        found.append(_Variable(symbol, power, _exponent(bottom)))
    if bottom.next.text:
        raise bottom.unexpected()
    orders = [variable.order for variable in found]
    counts = [int(x.digits) for x in orders if isinstance(x, tree.Number) and x.digits.isdigit()]
    if orders == [order] or (len(counts) == len(found) and tree.Number(str(sum(counts))) == order):
        return found
    if tree.Number(str(len(found))) == order and all(x.power == _ONE for x in found):
        return [_Variable(x.symbol, x.order, _ONE) for x in found]
    raise bottom.refuse("the orders above and below this derivative do not agree")


def _differentiated(body: Node, variable: _Variable, at: int) -> Node:
    symbol, power, order = variable
    if isinstance(symbol, tree.Index):
        name, body = as_symbol(symbol, body, at)
        slope = _differentiated(body, variable._replace(symbol=name), at)
        return tree.Call("Subs", (slope, name, symbol), at=at)
    if power == _ONE:
        counted = symbol if order == _ONE else tree.Items((symbol, order))
        return tree.Call("Derivative", (body, counted), at=at)
    if not (isinstance(order, tree.Number) and order.digits in ("1", "2", "3", "4")):
        raise Unreadable(at, "this derivative by a power is not known notation")
    slope = tree.Call("Derivative", (tree.Pow(symbol, power), symbol))
    for _ in range(int(order.digits)):
        body = tree.Div(tree.Call("Derivative", (body, symbol)), slope, at=at)
    return body


def operand(parser: "Parser") -> Node:
    """What d/dx acts on: the rest of the term, or perhaps only a bracket that opens it."""
    if parser.next.text in ("(", "[", r"\{"):
        start, first = parser.position, parser.factor()
        more = parser.at_factor() or parser.next.text in (r"\cdot", "/")
        if not more or not parser.usually(by_convention=not parser.context.opaque):
            return first
        parser.position = start
    return parser.signed(parser.term)
