"""From the normal form back to a tree."""

from derive import notation
from derive.notation import Node, tree
from derive.notation.editing import replace_names
from derive.notation.layout import times
from derive.proof.algebra.rational import factor
from derive.proof.kernel.matrices import products
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.ring import Polynomial, Word
from derive.proof.kernel.matrices.shapes import SCALAR


def to_tree(algebra: Algebra, p: Polynomial) -> Node:
    """A sum of terms, each a scalar times a word, in the order in which they arose."""
    if p.shape == SCALAR:
        return replace_names(notation.from_sympy(algebra.expr(p)), algebra.nodes)
    if not p:
        return products.sized("ZeroMatrix", *p.shape)
    rows = products.blocks(algebra, p)
    if len(rows) > 1 or len(rows[0]) > 1:
        lines = (tree.Items(tuple(to_tree(algebra, block) for block in row)) for row in rows)
        return tree.Call("BlockMatrix", (tree.Items(tuple(lines)),))
    terms = [_term(algebra, c, word, p) for word, c in p.coefficients().items()]
    terms.sort(key=lambda term: isinstance(term, tree.Neg))
    return tree.Add(tuple(terms)) if len(terms) > 1 else terms[0]


def _term(algebra: Algebra, c: Polynomial, word: Word, whole: Polynomial) -> Node:
    expr = factor(algebra.expr(c))
    is_negative = expr.could_extract_minus_sign()
    above, below = (-expr if is_negative else expr).as_numer_denom()
    top, under = (replace_names(notation.from_sympy(x), algebra.nodes) for x in (above, below))
    letters = _letters(algebra, word) or [products.sized("Identity", whole.shape.rows)]
    term = times(letters if above == 1 else [top, *letters])
    term = term if below == 1 else tree.Div(term, under)
    return tree.Neg(term) if is_negative else term


def _letters(algebra: Algebra, word: Word) -> list[Node]:
    """The trees of the letters, with diag(v) times ones written as v."""
    letters = [algebra.ring.letters[index] for index in word]
    nodes = [letter.node for letter in letters]
    match nodes[-2:]:
        case [tree.Call("diag", (column,)), tree.Call("Ones")]:
            return [*nodes[:-2], column]
    return nodes
