"""The functions that are known by name, such as log, Gamma and max."""

from typing import TYPE_CHECKING

from derive.notation import tree
from derive.notation.tex import matrices
from derive.notation.tex.arguments import BRACKETS
from derive.notation.tex.shapes import product
from derive.notation.tex.symbols import (
    MATRIX_ALGEBRA,
    Symbol,
    is_letter,
)
from derive.notation.tex.tokens import (
    APART,
    TIGHT,
    Token,
    Tokens,
    Unreadable,
    commands,
    spelled,
    split,
)
from derive.notation.tree import Node
from derive.notation.vocabulary import FUNCTIONS, SYNONYMS

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

_ELEMENTARY = "log ln exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan"
_COMMANDS = commands(f"{_ELEMENTARY} max min det Pr") | {"Var", "Cov", "Pr", "exp", "log", "ln"}
_SPELLINGS = {**SYNONYMS, "sgn": "sign", "tr": "trace", "Tr": "trace"}
_SPELLINGS |= {f"{a}{f}": f"a{f}" for a in ("ar", "arc") for f in ("sinh", "cosh", "tanh", "coth")}
_WITHOUT_BRACKETS = {*_ELEMENTARY.split(), *(f"a{f}" for f in ("sin", "cos", "tan"))}
_WITHOUT_BRACKETS |= {"asinh", "acosh", "atanh", "acoth", "erf", "erfc", "sign"}
_BY_LETTER = {("Gamma", 1): "gamma", ("B", 2): "beta", ("zeta", 1): "zeta", ("zeta", 2): "zeta"}
_AS_PRINTED = {**_BY_LETTER, ("Gamma", 2): "uppergamma", ("gamma", 2): "lowergamma"}
_AS_PRINTED |= {("Phi", 1): "Phi", ("phi", 1): "phi"}
_ON_MATRICES = {"trace", "det", "rank", "rk", "diag", "vec"}
_TAKE_THE_REST = commands("sum prod int lim")


def starts_function(token: Token) -> bool:
    r"""Is it a command such as \log?"""
    return token.text in _COMMANDS


def as_printed(parser: "Parser", symbol: Symbol) -> Node | None:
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


def known_function(parser: "Parser", symbol: Symbol, at: int) -> Node | None:
    name = _SPELLINGS.get(symbol.stem, symbol.stem)
    if symbol.upright and name in _ON_MATRICES and parser.context.opaque:
        if name in ("trace", "det") and not (symbol.subscript or symbol.power):
            return matrices.of_a_matrix(parser, name)
        raise Unreadable(at, MATRIX_ALGEBRA)
    if symbol.upright and name in _WITHOUT_BRACKETS:
        return _elementary(parser, name, symbol.subscript, at)
    if symbol.subscript or symbol.power or parser.next.text not in BRACKETS:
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
    if parser.next.text not in BRACKETS:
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
        is_quotient = following.text == r"\frac" and not isinstance(factors[-1], tree.Number)
        if times or following.gap == APART or (is_quotient and parser.context.liberal):
            inside = not parser.usually(by_convention=True)
        else:
            coefficient = isinstance(factors[-1], tree.Number) and is_letter(following)
            inside = parser.usually(by_convention=coefficient)
        if not inside:
            break
        factors.append(parser.next_factor())
    return product(factors)
