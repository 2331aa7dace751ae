"""Tell matrix algebra, which is not checked, from the algebra of numbers."""

import re
from collections.abc import Collection, Iterator

from derive.manuscript.linear import is_moment
from derive.manuscript.reading.chains import Outline
from derive.notation import tree
from derive.notation.tex.shapes import free_names
from derive.notation.tex.symbols import letters_in
from derive.notation.tex.tokens import Tokens, spelled, split
from derive.notation.tree import Node

_TRANSPOSE = re.compile(r"\^\{?(\\top|\\intercal|\\mathrm[ {]T|T\}?[\\(A-Za-z])")
_CALLED_SO = re.compile(r"\b(matrix|matrices|vectors?)\W*(\([^()]*\))?\s*$", re.IGNORECASE)


def matrices_in(outline: Outline) -> set[str]:
    """The letters that are transposed, that lie in R^n, or that the text calls a matrix."""
    found = {x for chain in outline.chains for side in chain.sides for x in _transposed(side)}
    for tokens in outline.declarations:
        subject, *space = split(tokens, r"\in")
        if space and spelled(space[0]).startswith(r"\mathbb{R}^") and "+" not in spelled(space[0]):
            found.update(letters_in(split(subject, "_")[0]))
    for passage in outline.passages:
        if passage.inline and _CALLED_SO.search(passage.before[-80:]):
            found.update(letters_in(split(passage.tokens, "_", "=", r"\in")[0]))
    return found


def _transposed(tokens: Tokens) -> Iterator[str]:
    for i, token in enumerate(tokens):
        yield from _transposed(token.inside)
        if i and _TRANSPOSE.match(spelled(tokens[i : i + 3]) if token.text == "^" else ""):
            base = i - 3 if i > 2 and tokens[i - 2].text == "_" else i - 1
            letters = letters_in([tokens[base]])
            yield from (x for x in letters if len(letters) == 1 or x[0].isupper())


def _is_identity(node: Node) -> bool:
    return isinstance(node, tree.Name) and re.fullmatch("I(_[dkmnpqv])?", node.text) is not None


def is_matrix_algebra(node: Node, matrices: Collection[str]) -> bool:
    """Does it multiply or invert matrices, or take a determinant or a norm?"""

    def holds_matrix(part: Node) -> bool:
        if isinstance(part, tree.Name):
            return re.sub(r"(hat|tilde)?(_.*)?$", "", part.text) in matrices
        is_number = isinstance(part, tree.Apply | tree.Index | tree.Operator)
        return (is_moment(part) or not is_number) and any(map(holds_matrix, tree.children(part)))

    match node:
        case tree.Mul(factors) if sum(map(holds_matrix, factors)) > 1:
            return True
        case tree.Call("Abs", (inner,)) | tree.Pow(inner, tree.Neg()) if holds_matrix(inner):
            return True
        case tree.Add(terms) | tree.Mul(terms) if any(map(_is_identity, terms)):
            if any(name[0].isupper() and name[0] != "I" for name in free_names(node)):
                return True
        case tree.Apply():
            return False
    return any(is_matrix_algebra(x, matrices) for x in tree.children(node))
