"""What begins with a name: a symbol, an element of data, or a function of the author's."""

import re
from typing import TYPE_CHECKING

from derive.errors import suggest
from derive.notation import tree
from derive.notation.tex.arguments import BRACKETS, event, is_list, read_arguments
from derive.notation.tex.functions import as_printed, known_function, starts_function
from derive.notation.tex.operators import OPERATORS, read_operator
from derive.notation.tex.symbols import (
    Symbol,
    as_declared,
    is_bold,
    is_letter,
    is_word,
    letters_in,
    name_of,
    read_symbol,
    starts_symbol,
)
from derive.notation.tex.tokens import (
    APART,
    SIGNS,
    TIGHT,
    Token,
    Tokens,
    Unreadable,
    commands,
    spelled,
    split,
)
from derive.notation.tree import Node
from derive.notation.vocabulary import CONSTANTS, FUNCTIONS

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

_STRAY_DIFFERENTIAL = "a differential is known only in an integral or a derivative"
_OF_AN_EVENT = {"<", ">", *commands("le ge in notin")}


def named(parser: "Parser") -> Node:
    """Read a symbol or a function, with its arguments if it has any."""
    at = parser.next.at
    if starts_function(parser.next):
        word = parser.take().text.lstrip("\\")
        symbol = Symbol(word, parser.argument() if parser.accept("_") else (), upright=True)
    else:
        symbol = _with_increment(parser, read_symbol(parser))
    node = read_operator(parser, symbol) or as_printed(parser, symbol)
    node = node or known_function(parser, symbol, at)
    if node is None and parser.context.opaque and _is_event(symbol.subscript):
        node = _indicator(parser, symbol.stem, symbol.subscript)
    if node is None:
        symbol = _with_label(parser, symbol)
        node = _constant(parser, symbol) or _applied(parser, symbol, at)
    return parser.raised(node, symbol.power) if symbol.power else node


def _with_increment(parser: "Parser", symbol: Symbol) -> Symbol:
    r"""In a manuscript, `\Delta x` is one symbol, and the `du` of a substitution is no product."""
    if not (parser.context.liberal and is_letter(parser.next)) or parser.next.gap == APART:
        return symbol
    is_variable = parser.next.text.lstrip("\\") in parser.context.far.variables
    if symbol == Symbol("d") and is_variable and parser.position == len(parser.tokens) - 1:
        raise parser.refuse(_STRAY_DIFFERENTIAL)
    if symbol == Symbol("Delta") and parser.usually("increment"):
        inner = read_symbol(parser)
        return inner._replace(stem=f"Delta{inner.stem}")
    return symbol


def _with_label(parser: "Parser", symbol: Symbol) -> Symbol:
    """Take in a superscript that is no power: x^{(i)}, and the inverse function g^{-1}(y)."""
    if parser.next.text != "^" or not parser.context.opaque:
        return symbol
    above = parser.peek(1).inside
    if [token.text for token in above] == ["("] and (symbol.stem != "e" or symbol.subscript):
        label = above[0].inside
        if len(label) == 1 or parser.usually():
            parser.position += 2
            comma = (Token(",", above[0].at),) if symbol.subscript else ()
            return Symbol(symbol.stem + "sup", (*symbol.subscript, *comma, *label))
    name = name_of(symbol, parser)
    called = parser.peek(2).text == "(" and parser.peek(2).gap != APART
    inverse = called and spelled(above) == "-1" and name not in parser.context.near.values
    if (
        inverse
        and not is_bold(name)
        and (name in parser.context.far.functions or parser.usually((name, "inverse")))
    ):
        parser.position += 2
        return symbol._replace(stem=symbol.stem + "inverse")
    return symbol


def _constant(parser: "Parser", symbol: Symbol) -> Node | None:
    stem, names = symbol.stem, parser.context.names
    if stem == "gamma" and spelled(symbol.subscript) == r"\mathrm{E}":
        return tree.Constant("EulerGamma")
    if symbol.subscript or stem in parser.attempt.indices:
        return None
    if symbol.upright and stem == "d":
        raise parser.refuse(_STRAY_DIFFERENTIAL)
    if symbol.upright and (stem in ("e", "i") or (stem in CONSTANTS and len(stem) > 1)):
        return tree.Constant({"e": "E", "i": "I"}.get(stem, stem))
    if stem in ("e", "pi") and stem not in names:
        called = parser.next.text == "(" and parser.next.gap != APART
        is_function = called and (_is_call_like(parser.next.inside) or _is_at_a_number(parser))
        if called and stem in parser.context.near.functions - parser.context.near.values:
            is_function = True  # one reading holds for a whole step: pi(x + 1)/pi(x)
        elif called and not is_function and stem in parser.context.far.functions:
            is_function = not parser.usually((stem, "call"))
        if not is_function:
            return tree.Constant("E" if stem == "e" else "pi")
    return None


def _is_at_a_number(parser: "Parser") -> bool:
    r"""In a manuscript, is the whole formula a letter at a number, as `\pi(0.2)` or `p(2)` is?"""
    is_whole = parser.context.liberal and len(parser.tokens) == 2
    return is_whole and re.fullmatch(r"\(-?[\d.]+\)", spelled([parser.next])) is not None


def _applied(parser: "Parser", symbol: Symbol, at: int) -> Node:
    """A symbol, or a function of the author's with its arguments."""
    head = _element(parser, symbol) or tree.Name(name_of(symbol, parser), at=at)
    name = head.text if isinstance(head, tree.Name) else symbol.stem
    if isinstance(head, tree.Name) and _is_power_of_a_call(parser, symbol, name):
        parser.take()
        power = parser.argument()
        call = tree.Apply(head, read_arguments(parser, parser.take().inside)[0], at=at)
        return parser.raised(call, power)
    bracket = parser.next
    if bracket.text not in BRACKETS or bracket.gap == APART:
        if isinstance(head, tree.Name) or parser.context.opaque:
            parser.attempt.seen.values.add(name)
        return head
    if not _is_call(parser, symbol, name):
        return head
    if symbol.upright and len(name) > 1 and not parser.context.opaque:
        raise Unreadable(at, f"{name} is not a known function.{suggest(name, FUNCTIONS)}"[:-1])
    is_density = parser.context.opaque and name in ("p", "q")
    arguments, given = read_arguments(parser, parser.take().inside, is_density)
    if isinstance(head, tree.Index):
        return tree.Apply(head.base, (*head.indices, *arguments, *given), at=at)
    if given and not parser.context.opaque:
        raise Unreadable(at, f"only Pr, E, Var and Cov take a condition, and not {name}")
    if given:
        return tree.Operator(name, arguments, given, at=at)
    return tree.Apply(tree.Name(name), arguments, at=at)


def _is_event(below: Tokens) -> bool:
    return any(token.text in _OF_AN_EVENT for token in below)


def _indicator(parser: "Parser", stem: str, below: Tokens) -> Node:
    r"""`I_{x \in A}` is some function of its event."""
    if parser.next.text in BRACKETS and parser.next.gap != APART:
        raise parser.refuse(f"the subscript {spelled(below):.40} is not known notation")
    sides = map(parser.read, split(split(below, r"\in", r"\notin")[0], *SIGNS))
    return tree.Apply(tree.Name(stem), (event(below), *sides))


def zeros_or_ones(parser: "Parser", number: tree.Number) -> Node:
    r"""Read on from the digit of `0_n`, `1_n` or `1_{x > 0}`. Ones are taken as any vector."""
    parser.take()
    below = parser.argument()
    if number.digits == "0":
        return number
    if _is_event(below):
        return _indicator(parser, "indicator", below)
    if not spelled(below).islower():
        raise parser.refuse(f"the subscript {spelled(below):.40} is not known notation")
    return tree.Name(name_of(Symbol("bfones", below), parser))


def _is_power_of_a_call(parser: "Parser", symbol: Symbol, name: str) -> bool:
    """Is it g^2(x), the square of g(x)?"""
    exponent, bracket = spelled([parser.peek(1)]).strip("{}"), parser.peek(2)
    if not (parser.context.opaque and parser.next.text == "^" and exponent != "-1"):
        return False
    if not (exponent.isdigit() or name in parser.context.far.functions):
        return False
    is_simple = bracket.text == "(" and _is_call_like(bracket.inside)
    return is_simple and not symbol.power and not is_list(bracket.inside)


def _is_call(parser: "Parser", symbol: Symbol, name: str) -> bool:
    """Product or call: p(1 - p) or f(x)? Go by how the symbol is used nearby, then further off."""
    bracket, context = parser.next, parser.context
    call_like = bracket.text == "(" and _is_call_like(bracket.inside)
    if call_like:
        parser.attempt.seen.functions.add(name)
    if is_list(bracket.inside) or symbol.stem in OPERATORS.keys() - {"P", "E"}:
        return True
    if _is_at_a_number(parser):
        return True
    if is_bold(name) and not call_like:
        return False
    if symbol.power:
        return name not in context.near.values and not parser.usually((name, "call"))
    is_value = name in context.names or name in context.near.values
    if is_value and name not in context.near.functions:
        # Beside Y, Y(0) and Y(1) may be its potential outcomes or its first values.
        is_label = context.liberal and spelled(bracket.inside) in ("0", "1")
        return is_label and not parser.usually((name, "call"))
    if is_value:
        usual = call_like and parser.peek(1).text != "^"
        return (
            context.opaque and parser.usually((name, usual), by_convention=not call_like) == usual
        )
    if call_like or name in context.near.functions or bracket.gap == TIGHT or symbol.upright:
        return True
    is_value = name in context.far.values or bracket.text != "("
    if context.liberal and (not is_value or spelled(bracket.inside) in ("0", "1")):
        return True  # a product needs evidence that the letter is a number, and g(0) is never one
    customary = symbol.stem in ("f", "g", "Phi", "E") or symbol.stem.endswith("prime")
    is_function = customary or name in context.far.functions
    if is_value != is_function:
        return parser.usually((name, "call"), by_convention=True) == is_function
    return not parser.usually((name, "call"))


def _is_call_like(tokens: Tokens) -> bool:
    """No one brackets a single symbol in order to multiply by it."""
    letters = [t for before, t in zip((None, *tokens), tokens) if not before or before.text != "_"]
    shape = [t for t in letters if t.text not in ("_", "'", "{")]
    return is_list(tokens) or (len(shape) == 1 and starts_symbol(shape[0]))


def _element(parser: "Parser", symbol: Symbol) -> Node | None:
    """x_i as an element of data, if x is subscripted by the index of some sum."""
    below, context = symbol.subscript, parser.context
    if not below or is_word(below) or name_of(symbol, parser) in context.names:
        return None
    if not set(letters_in(below)).isdisjoint(parser.attempt.indices):
        parser.attempt.seen.data.add(symbol.stem)
    elif symbol.stem not in context.near.data | context.far.data:
        if not any(token.text in ("+", "-") for token in below[1:-1]):
            return None
    elif not all(token.text.isalnum() or token.text in (",", "+", "-") for token in below):
        return None
    return tree.Index(tree.Name(as_declared(symbol.stem, context.names)), _indices(parser, below))


def element(parser: "Parser", base: Node) -> Node:
    """Read the subscript of a name in braces: `{x_1}_i`."""
    if not isinstance(base, tree.Name):
        raise parser.unexpected()
    parser.take()
    return tree.Index(base, _indices(parser, parser.argument()))


def _indices(parser: "Parser", below: Tokens) -> tuple[Node, ...]:
    """`ij` and `1j` are two indices each, while `2i` may be one."""
    dots = (r"\cdot", r"\bullet", ".")
    texts = [token.text for token in below]
    run = all(text.isalnum() or text in dots for text in texts) and not "".join(texts).isdigit()
    doubled = run and len(texts) == 2 and texts[0] == "2"
    if run and not (doubled and parser.usually(("subscript", *texts))):
        return tuple(tree.Name("dot") if t.text in dots else parser.read([t]) for t in below)
    return tuple(map(parser.read, split(below, ",")))
