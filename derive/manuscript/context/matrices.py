"""Tell matrix algebra from the algebra of numbers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.linear import is_moment
from derive.manuscript.reading.chains import Outline
from derive.manuscript.reading.divisions import Address
from derive.manuscript.reading.passages import Passage
from derive.notation import tree
from derive.notation.tex.shapes import all_names, free_names, map_operands
from derive.notation.tex.symbols import has_bold, is_bold, letters_in
from derive.notation.tex.tokens import Tokens, spelled, split
from derive.notation.tree import Node

_ON_MATRICES = ("transpose", "trace", "det", "norm", "frobenius", "Matrix")
_USUALLY_MATRICES = ("Sigma", "Lambda", "Omega")
_IDENTITY = re.compile("(bf)?I(_[dkmnpqv])?")
_TRANSPOSE = re.compile(r"\^\{?(\\top|\\intercal|\\mathrm[ {]T|T\}?[\\(A-Za-z])")
_CALLED_SO = re.compile(r"\b(matrix|matrices|vectors?)\W*(\([^()]*\))?\s*$", re.IGNORECASE)
_LISTED = re.compile(r"\s*(,|and|, and)\s*")
_CALLED_SO_AFTER = re.compile(
    r"\s*(is|are|be|denotes?)( (an?|the|two))?( [\w-]+){0,3} (matrix|matrices|vectors?)\b"
)
_OF_A_SIZE = re.compile(r"\s*(is|are|be)( an?)?\s*$")


def matrices_by_division(outline: Outline) -> dict[Address, set[str]]:
    """The letters that are transposed, that lie in R^n, or that the text calls a matrix."""
    found: dict[Address, set[str]] = defaultdict(set)
    for chain in outline.chains:
        letters = [x for side in chain.sides for x in letters_in(side)]
        if re.search(r"\b[Ff]or( \w+){0,3} matrices\W*$", chain.lead_in):
            found[chain.passage.address].update(x for x in letters if x[0].isupper())
        found[chain.passage.address].update(x for side in chain.sides for x in _transposed(side))
    for passage, tokens in outline.declarations:
        subject, *space = split(tokens, r"\in")
        if space and spelled(space[0]).startswith(r"\mathbb{R}^") and "+" not in spelled(space[0]):
            found[passage.address].update(letters_in(split(subject, "_")[0]))
    for group, after in _listed_together(outline.passages):
        if called := _CALLED_SO.search(group[0].before[-80:]) or _CALLED_SO_AFTER.match(after):
            is_one = called.re is _CALLED_SO and not called[1].endswith("s")
            for passage in group[:1] if is_one else group:
                subject = split(passage.tokens, "_", "=", r"\in")[0]
                if all(token.text not in ("(", "[") for token in subject):  # (U, V) lists entries
                    found[passage.address].update(letters_in(subject))
    return found


def _listed_together(passages: list[Passage]) -> Iterator[tuple[list[Passage], str]]:
    """Each run such as `$A$, $B$ and $C$`, with the words after it."""
    group: list[Passage] = []
    for passage, after, beyond in zip(passages, [*passages[1:], None], [*passages[2:], None, None]):
        group += [passage] if passage.inline else []
        words = after.before if after else ""
        if beyond and _OF_A_SIZE.match(words):  # "$A$ is an $n \times n$ matrix"
            words += beyond.before.lstrip()
        if group and not (after and after.inline and _LISTED.fullmatch(words)):
            yield group, words
            group = []


def _transposed(tokens: Tokens) -> Iterator[str]:
    for i, token in enumerate(tokens):
        yield from _transposed(token.inside)
        if token.text.isupper() and spelled(tokens[i + 1 : i + 3]) == f"'{token.text}":
            yield token.text  # X'X
        if i and _TRANSPOSE.match(spelled(tokens[i : i + 3]) if token.text == "^" else ""):
            base = i - 3 if i > 2 and tokens[i - 2].text == "_" else i - 1
            letters = letters_in([tokens[base]])
            yield from (x for x in letters if len(letters) == 1 or x[0].isupper())


def letter_of(name: str) -> str:
    """The X of `bfXhat_0`."""
    return re.sub(r"^b[fb]|(hat|tilde|sup|prime)*(_.*)?$", "", name)


def is_identity(node: Node) -> bool:
    """Is it `I` or `I_n`?"""
    return isinstance(node, tree.Name) and _IDENTITY.fullmatch(node.text) is not None


def _is_capital(node: Node) -> bool:
    return isinstance(node, tree.Name) and letter_of(node.text)[:1].isupper()


def is_matrix_algebra(node: Node, matrices: Collection[str]) -> bool:
    """Does it multiply, transpose or invert matrices, or take a determinant, norm or gradient?"""

    def holds_matrix(part: Node) -> bool:
        if isinstance(part, tree.Name):
            return is_bold(part.text) or (bool(matrices) and letter_of(part.text) in matrices)
        if isinstance(part, tree.Index):
            return is_bold(part.base.text)
        if isinstance(part, tree.Apply):
            return is_bold(part.function.text)
        is_number = isinstance(part, tree.Operator) and not is_moment(part)
        return not is_number and any(map(holds_matrix, tree.children(part)))

    match node:
        case tree.Name() | tree.Number():
            return False
        case tree.Call(name) if name in _ON_MATRICES:
            return True
        case tree.Mul(factors) if sum(map(holds_matrix, factors)) > 1:
            return True
        case tree.Mul(factors) if sum(map(_is_capital, factors)) > 1 and any(
            map(holds_matrix, factors)
        ):
            return True
        case tree.Call("Abs", (inner,)) | tree.Pow(inner, tree.Neg()) if holds_matrix(inner):
            return True
        case tree.Call("Derivative", (_, by)) if holds_matrix(by):
            return True
        case tree.Pow(inner) | tree.Operator("Var" | "Cov", (inner, *_)) if holds_matrix(
            inner
        ) and has_bold(inner):
            return True
        case tree.Add(terms) | tree.Mul(terms) if any(map(is_identity, terms)):
            letters = map(letter_of, free_names(node))
            if any(name[:1].isupper() and name != "I" for name in letters):
                return True
    return any(is_matrix_algebra(x, matrices) for x in tree.children(node))


def with_products(node: Node, matrices: Collection[str]) -> Node:
    """Where S and X are matrices, `S^{-1}(x - m)` is a product, and `X'y` has a transpose."""

    def unprimed(factor: Node) -> Node:
        head = factor.base if isinstance(factor, tree.Index) else factor
        name = head.text if isinstance(head, tree.Name) else ""
        if "prime" not in name.partition("_")[0] or not (
            is_bold(name) or letter_of(name) in matrices
        ):
            return factor
        letter = tree.Name(name.replace("prime", "", 1))
        inner = replace(factor, base=letter) if isinstance(factor, tree.Index) else letter
        return tree.Call("transpose", (inner,))

    match node := tree.map_children(node, lambda part: with_products(part, matrices)):
        case tree.Mul(factors) if (
            sum(not isinstance(x, tree.Number | tree.Div) for x in factors) > 1
        ):
            return replace(node, factors=tuple(map(unprimed, factors)))
        case tree.Apply(tree.Name(name), (argument,)) if "inverse" in name:
            stem = name.replace("inverse", "")
            is_matrix = letter_of(stem) in {*matrices, *_USUALLY_MATRICES}
            if stem[0].isupper() and (is_matrix or is_matrix_algebra(argument, matrices)):
                inverse = tree.Pow(tree.Name(stem), tree.Neg(tree.Number("1")))
                return tree.Mul((inverse, tree.Group(argument)))
    return node


def as_numbers(claim: WrittenClaim) -> WrittenClaim:
    """The claim where every matrix is 1 by 1."""
    names = all_names(claim.left) | all_names(claim.right)
    sizes = frozenset(x.partition("_")[2] for x in names if _IDENTITY.fullmatch(x))
    return claim.map(partial(_shrunk, sizes))


@lru_cache(maxsize=4096)  # the repairs of a step share most of their parts
def _shrunk(sizes: frozenset[str], node: Node) -> Node:
    if is_identity(node) or (isinstance(node, tree.Name) and node.text in sizes):
        return tree.Number("1")
    match node := map_operands(node, partial(_shrunk, sizes)):
        case tree.Call("norm" | "frobenius", (inner,)):
            return tree.Call("sqrt", (tree.Pow(inner, tree.Number("2")),))
        case tree.Call("transpose" | "trace" | "det", (inner,)):
            return inner
    return node
