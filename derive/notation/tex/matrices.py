"""Matrices in entries, and norms, gradients, traces and determinants."""

import re
from typing import TYPE_CHECKING

from derive.notation import tree
from derive.notation.tex import differentials
from derive.notation.tex.symbols import MATRIX_ALGEBRA, name_of, read_symbol
from derive.notation.tex.tokens import Tokens, spelled, split
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

_NORMS = {"": "norm", "2": "norm", "F": "frobenius", r"\mathrm{F}": "frobenius"}


def in_entries(parser: "Parser") -> Node:
    """Read an environment of rows and columns. A `vmatrix` is a determinant."""
    name, inside = parser.next.words, parser.next.inside
    rows = [split(row, "&") for row in split(inside[name == "array" :], r"\\") if row]
    is_bare = name in ("matrix", "array") and len(parser.tokens) > 1  # it may only align a formula
    is_whole = len(set(map(len, rows))) == 1 and not re.search(r"\\[vd]?dots", spelled(inside))
    if parser.context.opaque and (is_bare or not is_whole):
        raise parser.refuse(MATRIX_ALGEBRA)
    parser.take()
    cells = tuple(tree.Items(tuple(map(parser.read, row))) for row in rows)
    matrix = tree.Call("Matrix", (tree.Items(cells),))
    return tree.Call("det", (matrix,)) if name == "vmatrix" else matrix


def norm(parser: "Parser") -> Node:
    r"""Read `\|x\|`, `||x||` or `\lVert A \rVert_F`. Other norms than Euclid's are refused."""
    if parser.next.text == r"\lVert":
        inside: Tokens = parser.take().inside
    else:
        fence = ["|", "|"] if parser.next.text == "|" else [r"\|"]
        start, texts = parser.position + len(fence), [token.text for token in parser.tokens]
        ends = (i for i in range(start + 1, len(texts)) if texts[i : i + len(fence)] == fence)
        if (end := next(ends, None)) is None:
            raise parser.unexpected()
        inside, parser.position = parser.tokens[start:end], end + len(fence)
    below, above = parser.scripts()
    if spelled(below) not in _NORMS:
        raise parser.refuse(MATRIX_ALGEBRA)
    node = tree.Call(_NORMS[spelled(below)], (parser.read(inside),))
    return parser.raised(node, above) if above else node


def gradient(parser: "Parser") -> Node:
    r"""Read `\nabla_x f`, or the Hessian `\nabla_x^2 f`."""
    at = parser.take().at
    below, above = parser.scripts()
    if not below or spelled(above) not in ("", "2"):
        raise parser.refuse("a gradient is known only with its variable as a subscript")
    under = parser.over(below)
    variable = tree.Name(name_of(read_symbol(under), under))
    if under.next.text:
        raise under.unexpected()
    node = differentials.operand(parser)
    for _ in range(2 if above else 1):
        node = tree.Call("Derivative", (node, variable), at=at)
    return node


def of_a_matrix(parser: "Parser", function: str) -> Node:
    r"""Read on from `\det` or `\mathrm{tr}`."""
    if parser.next.text in ("(", "[", r"\{"):
        return tree.Call(function, (parser.read(parser.take().inside),))
    operand = parser.factor()
    if parser.at_factor() and parser.next.text != r"\det":
        raise parser.refuse(MATRIX_ALGEBRA)  # det A B may be det(AB) or det(A) B
    return tree.Call(function, (operand,))
