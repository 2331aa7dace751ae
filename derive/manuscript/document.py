"""What a whole manuscript says about its symbols, and the readings of a step in that light."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

from derive.manuscript.chains import Chain
from derive.manuscript.claims import Claim
from derive.manuscript.linear import has_unknown_range
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import MOST_READINGS, Reading, readings, survey
from derive.notation.tex.shapes import free_names, replaced
from derive.notation.tex.symbols import MATRIX_ALGEBRA, letters_in
from derive.notation.tex.tokens import Tokens, Unreadable, spelled, split
from derive.notation.tree import Node

Side = list[Reading] | Unreadable

_MATRIX_MARK = re.compile(r"\^\{?(\\top|\\intercal|\\mathrm\{?T|T(?![^\\(A-Za-z}]))")
_CALLED_A_MATRIX = re.compile(r"\b(matrix|matrices|vectors?)\W*(\([^()]*\))?\s*$", re.IGNORECASE)
_AS_A_SYMBOL = {"pi": r"1-\\pi(?![A-Za-z_])|\\hat\{?\\pi|^\\pi$", "E": r"^e$"}


class Document:
    """The notation of one manuscript."""

    def __init__(self, chains: list[Chain], declarations: list[Tokens], strict: bool) -> None:
        sides = [side for chain in chains for side in chain.sides]
        self.strict = strict
        self.usage = survey(sides, Context(opaque=True))
        self.matrices = {name for tokens in (*sides, *declarations) for name in _matrices(tokens)}
        for chain in chains:
            if chain.passage.inline and _CALLED_A_MATRIX.search(chain.passage.before[-80:]):
                self.matrices.update(letters_in(chain.sides[0])[:1])
        texts = [spelled(side) for side in sides]
        self.variable_constants = {
            name for name, form in _AS_A_SYMBOL.items() if any(re.search(form, t) for t in texts)
        }
        drawn = [split(tokens, r"\sim") for tokens in declarations]
        self.random = {
            letter for halves in drawn if len(halves) > 1 for letter in letters_in(split(halves[0], "_", "|", r"\mid", "=")[0])
        }

    def context(self, chain: Chain, names: Collection[str]) -> Context:
        context = Context(names, far=self.usage, opaque=True, liberal=not self.strict)
        return replace(context, near=survey(chain.sides, context))

    def sides(self, chain: Chain, context: Context) -> list[Side]:
        """The readings of each side, or why it has none."""
        found: list[Side] = []
        for tokens, sign in zip(chain.sides, (*chain.signs, chain.signs[-1])):
            try:
                if not tokens:
                    raise Unreadable(sign.at, "one side is missing")
                side = readings(tokens, context)
                if self.is_matrix_algebra(side[0].node):
                    raise Unreadable(tokens[0].at, MATRIX_ALGEBRA)
                found.append(side)
            except Unreadable as error:
                found.append(error)
        return found

    def is_matrix_algebra(self, node: Node) -> bool:
        """Does it multiply or invert matrices, or take a determinant or a norm?"""

        def holds_matrix(part: Node) -> bool:
            if isinstance(part, tree.Name):
                return re.sub(r"(hat|tilde)?(_.*)?$", "", part.text) in self.matrices
            opaque = isinstance(part, tree.Apply | tree.Index) or (isinstance(part, tree.Operator) and part.name not in ("E", "Var", "Cov"))
            return not opaque and any(map(holds_matrix, tree.children(part)))

        match node:
            case tree.Mul(factors) if sum(map(holds_matrix, factors)) > 1:
                return True
            case tree.Call("Abs", (inner,)) | tree.Pow(inner, tree.Neg()) if holds_matrix(inner):
                return True
            case tree.Apply():
                return False
        return bool(self.matrices) and any(map(self.is_matrix_algebra, tree.children(node)))

    def claims(self, left: list[Reading], sign: str, right: list[Reading]) -> list[Claim]:
        """The readings of a step, the most usual first."""
        pairs = [(a, b) for a, b in product(left, right) if a.agrees_with(b)]
        pairs.sort(key=lambda pair: sum(not f.usual for side in pair for f in side.forks.values()))
        if len(pairs) > 4 * MOST_READINGS:
            raise Unreadable(0, "it can be read in too many ways")
        claims = [_differentiated(Claim(a.node, sign, b.node)) for a, b in pairs or [(left[0], right[0])]]
        return list(dict.fromkeys(claims + [v for c in claims for v in self.variants(c)]))

    def variants(self, claim: Claim) -> Iterator[Claim]:
        """The readings that turn on custom rather than on grammar."""
        if "n" in claim.names:
            yield claim.map(_up_to_n)
        if "i" in claim.names and not any(isinstance(x, tree.Index) for x in claim.parts()):
            yield claim.map(lambda x: replaced(x, {tree.Name("i"): tree.Constant("I")}))
        if self.strict:
            return
        symbols: dict[Node, Node] = {
            tree.Constant(name): tree.Name(name.replace("E", "e")) for name in self.variable_constants
        }
        yield claim.map(lambda x: replaced(x, symbols))
        if not claim.quantities:
            for base in ("2", "10"):
                yield claim.map(lambda x: _with_base(x, tree.Number(base)))  # noqa: B023


def _matrices(tokens: Tokens) -> Iterator[str]:
    """The letters that are transposed, or said to lie in R^{n x p}."""
    halves = split(tokens, r"\in")
    if len(halves) == 2 and re.match(r"\\mathbb\{R\}\^", spelled(halves[1])):
        yield from letters_in(split(halves[0], "_")[0])
    for i, token in enumerate(tokens):
        yield from _matrices(token.inside)
        if token.text == "^" and i and _MATRIX_MARK.match(spelled(tokens[i : i + 3])):
            base = i - 3 if i > 2 and tokens[i - 2].text == "_" else i - 1
            yield from (x for x in letters_in(tokens[base : base + 1]) if len(letters_in(tokens[base : base + 1])) == 1 or x.isupper())


def _up_to_n(node: Node) -> Node:
    node = tree.map_children(node, _up_to_n)
    match node:
        case tree.Call("Sum" | "Product" as name, (body, tree.Items((index, tree.Text(where))))):
            if re.fullmatch(r"every [ijk]( to n)?", where):
                return tree.Call(name, (body, tree.Items((index, tree.Number("1"), tree.Name("n")))))
    return node


def _with_base(node: Node, base: Node) -> Node:
    node = tree.map_children(node, lambda child: _with_base(child, base))
    if isinstance(node, tree.Call) and node.function == "log" and len(node.arguments) == 1:
        return tree.Call("log", (*node.arguments, base))
    return node


def _differentiated(claim: Claim) -> Claim:
    """An antiderivative is checked by differentiating both sides."""
    for integral, other in (claim.sides, claim.sides[::-1]):
        match integral:
            case tree.Call("Integral", (body, tree.Items((tree.Name(x), tree.Text(where))))):
                is_antiderivative = where == f"every {x}" and x in free_names(other)
                if is_antiderivative and claim.sign == "=" and not any(map(has_unknown_range, tree.walk(other))):
                    return Claim(body, "=", tree.Call("Derivative", (other, tree.Name(x))))
    return claim
