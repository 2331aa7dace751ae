"""What begins with a name: a symbol, an element of data, a function, or Pr, E, Var and Cov."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from derive.errors import suggest
from derive.notation import tree
from derive.notation.tex import matrices
from derive.notation.tex.arguments import event, read_arguments
from derive.notation.tex.shapes import product
from derive.notation.tex.symbols import (
    MATRIX_ALGEBRA,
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
    EVALUATED,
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
from derive.notation.vocabulary import CONSTANTS, FUNCTIONS, SYNONYMS

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

Reader = Callable[[], Node]

_ELEMENTARY = "log ln exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan"
_COMMANDS = commands(f"{_ELEMENTARY} max min det Pr") | {"Var", "Cov", "Pr", "exp", "log", "ln"}
_SPELLINGS = {**SYNONYMS, "sgn": "sign", "tr": "trace", "Tr": "trace"}
_SPELLINGS |= {f"{a}{f}": f"a{f}" for a in ("ar", "arc") for f in ("sinh", "cosh", "tanh", "coth")}
_WITHOUT_BRACKETS = {*_ELEMENTARY.split(), *(f"a{f}" for f in ("sin", "cos", "tan"))}
_WITHOUT_BRACKETS |= {"asinh", "acosh", "atanh", "acoth", "erf", "erfc", "sign"}
_BY_LETTER = {("Gamma", 1): "gamma", ("B", 2): "beta", ("zeta", 1): "zeta", ("zeta", 2): "zeta"}
_AS_PRINTED = {**_BY_LETTER, ("Gamma", 2): "uppergamma", ("gamma", 2): "lowergamma"}
_AS_PRINTED |= {("Phi", 1): "Phi", ("phi", 1): "phi"}
_OPERATORS = {"E": "E", "bbE": "E", "Var": "Var", "var": "Var", "bbV": "Var"}
_OPERATORS |= {"Cov": "Cov", "cov": "Cov", "Pr": "Pr", "Prob": "Pr", "P": "Pr", "bbP": "Pr"}
_ON_MATRICES = {"trace", "det", "rank", "rk", "diag", "vec"}
_BRACKETS = ("(", "[", r"\{")
_OPERATOR_AHEAD = re.compile(r"\{*(\\[a-z]+[ {]+(E|P|V|[Vv]ar|[Cc]ov|Pr)\b|\\Pr|Var|Cov)")
_SEPARATORS = {",", ";", r"\mid", r"\|", EVALUATED, *SIGNS, *commands("cap cup setminus in")}
_TAKE_THE_REST = commands("sum prod int lim")


def starts_function(token: Token) -> bool:
    r"""Is it a command such as \log?"""
    return token.text in _COMMANDS


def named(parser: "Parser") -> Node:
    """Read a symbol or a function, with its arguments if it has any."""
    at = parser.next.at
    if starts_function(parser.next):
        word = parser.take().text.lstrip("\\")
        symbol = Symbol(word, parser.argument() if parser.accept("_") else (), upright=True)
    else:
        symbol = read_symbol(parser)
    node = _operator(parser, symbol) or _as_printed(parser, symbol)
    node = node or _known_function(parser, symbol, at)
    if node is None:
        symbol = _with_label(parser, symbol)
        node = _constant(parser, symbol) or _applied(parser, symbol, at)
    return parser.raised(node, symbol.power) if symbol.power else node


def _operator(parser: "Parser", symbol: Symbol) -> Node | None:
    name = _OPERATORS.get(symbol.stem)
    if name is None or symbol.power or (symbol.subscript and not parser.context.opaque):
        return None
    if parser.next.text == "{" and [t.text in _BRACKETS for t in parser.next.inside] == [True]:
        parser.splice(1, parser.next.inside)  # E{[X]}
    bracket = parser.next
    if len(symbol.stem) == 1 and not symbol.upright:
        is_symbol = symbol.stem in {*parser.context.names, *parser.context.near.values}
        if is_symbol or bracket.gap == APART or bracket.text not in _BRACKETS:
            return None
        if name == "Pr" and not _is_list(bracket.inside):
            return None
        if name == "E" and not letters_in(bracket.inside):
            return None  # E(1) is the value of some function
    if bracket.text not in _BRACKETS and name in ("E", "Var") and parser.context.opaque:
        return tree.Operator(name, (_bare_operand(parser),), under_law(symbol.subscript))
    if bracket.text not in _BRACKETS:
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
    return tree.Operator(name, arguments, given + under_law(symbol.subscript), at=bracket.at)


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


def _as_printed(parser: "Parser", symbol: Symbol) -> Node | None:
    """Our printer's H_n, psi^{(n)}(x) and Phi^{-1}(q). A manuscript may mean otherwise."""
    if parser.context.opaque:
        return None
    if symbol.upright and symbol.stem == "H" and symbol.subscript:
        return tree.Call("harmonic", tuple(map(parser.read, split(symbol.subscript, ","))))
    above = parser.peek(1).inside if parser.next.text == "^" else ()
    bracket = parser.peek(2 if above else 0)
    if symbol not in (Symbol("psi"), Symbol("Phi")) or bracket.text != "(" or bracket.gap == APART:
        return None
    is_symbol = symbol.stem in {*parser.context.names, *parser.context.near.values}
    if is_symbol and bracket.gap != TIGHT:
        return None
    if symbol.stem == "Phi":
        if spelled(above) != "-1":
            return None
        parser.position += 3
        return tree.Call("Phi_inv", (parser.read(bracket.inside),))
    if [token.text for token in above] not in ([], ["("]):
        return None
    order = parser.read(above[0].inside) if above else tree.Number("0")
    parser.position += 3 if above else 1
    return tree.Call("polygamma", (order, parser.read(bracket.inside)))


def _known_function(parser: "Parser", symbol: Symbol, at: int) -> Node | None:
    name = _SPELLINGS.get(symbol.stem, symbol.stem)
    if symbol.upright and name in _ON_MATRICES and parser.context.opaque:
        if name in ("trace", "det") and not (symbol.subscript or symbol.power):
            return matrices.of_a_matrix(parser, name)
        raise Unreadable(at, MATRIX_ALGEBRA)
    if symbol.upright and name in _WITHOUT_BRACKETS:
        return _elementary(parser, name, symbol.subscript, at)
    if symbol.subscript or symbol.power or parser.next.text not in _BRACKETS:
        if symbol.upright and name in ("Max", "Min", "det"):
            raise Unreadable(at, f"{symbol.stem} is known only with its arguments in brackets")
        return None
    parts = split(parser.next.inside, ",")
    if any(token.text in (";", r"\mid") for token in parser.next.inside):
        return None
    if not (symbol.upright and name in FUNCTIONS):
        letters = _BY_LETTER if parser.context.opaque else _AS_PRINTED
        if (name, len(parts)) not in letters or parser.next.gap == APART:
            return None
        is_symbol = name in parser.context.names or name in parser.context.near.values
        if name in ("zeta", "Phi", "phi") and is_symbol and parser.next.gap != TIGHT:
            return None
        name = letters[name, len(parts)]
    elif parser.context.opaque and name not in ("Max", "Min", "Abs"):
        return None  # an author's Chi or beta need not be SymPy's
    parser.take()
    return tree.Call(name, tuple(map(parser.read, parts)), at=at)


def _elementary(parser: "Parser", name: str, below: Tokens, at: int) -> Node:
    r"""Read on from \log or \sin: `\sin^2 x`, `\log_2(x)`, `\ln 2\pi`."""
    power = parser.read(parser.argument()) if parser.accept("^") else None
    if power == tree.Neg(tree.Number("1")) and f"a{name}" in _WITHOUT_BRACKETS:
        name, power = f"a{name}", None
    if isinstance(power, tree.Neg) or (below and name != "log"):
        raise Unreadable(at, f"this script on {name} can be read in more than one way")
    base = (parser.read(below),) if below else ()
    if parser.next.text not in _BRACKETS:
        argument = _bare_argument(parser)
    elif parser.peek(1).text in ("^", "!") and _takes_in_the_power(parser, name):
        argument = parser.factor()
    else:
        argument = parser.read(parser.take().inside)
    call = tree.Call(name, (argument, *base), at=at)
    return tree.Pow(call, power) if power else call


def _takes_in_the_power(parser: "Parser", name: str) -> bool:
    r"""`\log(x)^2` may be the log of a square; `\exp(x)^2` by custom is not."""
    if name != "exp" and name in _ELEMENTARY.split():
        return parser.usually(("power of", name))
    return not parser.usually(by_convention=True)


def _bare_argument(parser: "Parser") -> Node:
    """With no bracket to end it, an argument may or may not take in the next factor."""
    factors = [parser.signed(parser.factor)]
    while True:
        times = parser.next.text == r"\cdot"
        following = parser.peek(times)
        if starts_function(following) or following.text in _TAKE_THE_REST:
            break
        if parser.next.text == "/":
            if not starts_function(parser.peek(1)) and not parser.usually():
                parser.take()
                return tree.Div(product(factors), parser.factor())
            break
        if not (times or parser.at_factor()):
            break
        if times or following.gap == APART:
            inside = not parser.usually(by_convention=True)
        else:
            coefficient = isinstance(factors[-1], tree.Number) and is_letter(following)
            inside = parser.usually(by_convention=coefficient)
        if not inside:
            break
        factors.append(parser.next_factor())
    return product(factors)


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
        raise parser.refuse("a differential is known only in an integral or a derivative")
    if symbol.upright and (stem in ("e", "i") or (stem in CONSTANTS and len(stem) > 1)):
        return tree.Constant({"e": "E", "i": "I"}.get(stem, stem))
    if stem in ("e", "pi") and stem not in names:
        called = parser.next.text == "(" and parser.next.gap != APART
        if not (called and _is_call_like(parser.next.inside)):
            return tree.Constant("E" if stem == "e" else "pi")
    return None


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
    if bracket.text not in _BRACKETS or bracket.gap == APART:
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


def _is_power_of_a_call(parser: "Parser", symbol: Symbol, name: str) -> bool:
    """Is it g^2(x), the square of g(x)?"""
    exponent, bracket = spelled([parser.peek(1)]).strip("{}"), parser.peek(2)
    if not (parser.context.opaque and parser.next.text == "^" and exponent != "-1"):
        return False
    if not (exponent.isdigit() or name in parser.context.far.functions):
        return False
    is_simple = bracket.text == "(" and _is_call_like(bracket.inside)
    return is_simple and not symbol.power and not _is_list(bracket.inside)


def _is_call(parser: "Parser", symbol: Symbol, name: str) -> bool:
    """Product or call: p(1 - p) or f(x)? Go by how the symbol is used nearby, then further off."""
    bracket, context = parser.next, parser.context
    call_like = bracket.text == "(" and _is_call_like(bracket.inside)
    if call_like:
        parser.attempt.seen.functions.add(name)
    if _is_list(bracket.inside) or symbol.stem in _OPERATORS.keys() - {"P", "E"}:
        return True
    if is_bold(name) and not call_like:
        return False
    if symbol.power:
        return name not in context.near.values and not parser.usually((name, "call"))
    is_value = name in context.names or name in context.near.values
    if is_value and name not in context.near.functions:
        return False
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


def _is_list(tokens: Tokens) -> bool:
    texts = [token.text for token in tokens]
    return texts.count("|") % 2 == 1 or not _SEPARATORS.isdisjoint(texts)


def _is_call_like(tokens: Tokens) -> bool:
    """No one brackets a single symbol in order to multiply by it."""
    letters = [t for before, t in zip((None, *tokens), tokens) if not before or before.text != "_"]
    shape = [t for t in letters if t.text not in ("_", "'", "{")]
    return _is_list(tokens) or (len(shape) == 1 and starts_symbol(shape[0]))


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
