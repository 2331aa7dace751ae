"""What a whole manuscript says about its symbols, and the readings of a step in that light."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from derive.manuscript.claims import WrittenClaim, unbracketed
from derive.manuscript.context.matrices import is_matrix_algebra, with_products
from derive.manuscript.context.scope import drawn_letters
from derive.manuscript.linear import averaged, constants, has_unknown_range, is_moment
from derive.manuscript.reading.chains import Outline, WrittenChain
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import MAX_READINGS, Reading, readings, survey
from derive.notation.tex.shapes import free_names, replaced, total
from derive.notation.tex.symbols import MATRIX_ALGEBRA, has_bold
from derive.notation.tex.tokens import Unreadable, spelled
from derive.notation.tree import Node

Side = list[Reading] | Unreadable

_AS_A_SYMBOL = {"pi": r"1-\\pi(?![A-Za-z_])|\\hat\{?\\pi|^\\pi$", "E": r"^e$"}
_NORMAL = re.compile(r"\b(normal(ly)?|gaussian)\b", re.IGNORECASE)
_NORMAL_FUNCTIONS = {"Phi": "Phi", "Phiinverse": "Phi_inv"}


class Document:
    """The notation of one manuscript."""

    def __init__(self, outline: Outline, strict: bool) -> None:
        sides = [side for chain in outline.chains for side in chain.sides]
        self.strict = strict
        self.usage = survey(sides, Context(opaque=True))
        self.has_normal = any(_NORMAL.search(passage.before) for passage in outline.passages)
        texts = list(map(spelled, sides))
        self.symbols: dict[Node, Node] = {  # pi the probability, and e the residual
            tree.Constant(name): tree.Name(name.replace("E", "e"))
            for name, form in _AS_A_SYMBOL.items()
            if any(re.search(form, text) for text in texts)
        }
        self.random = {x for found in outline.declarations for x in drawn_letters(found)}

    def context(self, chain: WrittenChain, names: Collection[str]) -> Context:
        """What settles the notation of a chain, given the declared names."""
        context = Context(names, far=self.usage, opaque=True, liberal=not self.strict)
        return replace(context, near=survey(chain.sides, context))

    def sides(self, chain: WrittenChain, context: Context, matrices: Collection[str]) -> list[Side]:
        """The readings of each side, or why it has none."""
        found: list[Side] = []
        for tokens, sign in zip(chain.sides, (*chain.signs, chain.signs[-1])):
            try:
                if not tokens:
                    raise Unreadable(sign.at, "one side is missing")
                side = readings(tokens, context)
                if matrices or has_bold(side[0].node):
                    side = [x._replace(node=with_products(x.node, matrices)) for x in side]
                if self.strict and is_matrix_algebra(side[0].node, matrices):
                    raise Unreadable(tokens[0].at, MATRIX_ALGEBRA)
                if self.has_normal:
                    side = [reading._replace(node=_with_phi(reading.node)) for reading in side]
                found.append(side)
            except Unreadable as error:
                found.append(error)
        return found

    def not_random(self, sides: Iterable[Node]) -> set[str]:
        """The symbols of a chain that are taken as constants inside E, Var and Cov."""
        sides = list(sides)
        self.random.update(*map(averaged, sides))
        return constants(sides, self.random)

    def claims(self, left: Side, sign: str, right: Side) -> list[WrittenClaim]:
        """The readings of a step, the most usual first."""
        if isinstance(left, Unreadable):
            raise left
        if isinstance(right, Unreadable):
            raise right
        pairs = [(a, b) for a, b in product(left, right) if a.agrees_with(b)]
        if not pairs:
            raise Unreadable(0, "no one reading fits both sides")
        pairs.sort(key=lambda pair: sum(not f.usual for side in pair for f in side.forks.values()))
        if len(pairs) > 4 * MAX_READINGS:
            raise Unreadable(0, "it can be read in too many ways")
        claims = [_differentiated(WrittenClaim(a.node, sign, b.node)) for a, b in pairs]
        return list(dict.fromkeys(claims + [v for c in claims for v in self.variants(c)]))

    def variants(self, claim: WrittenClaim) -> Iterator[WrittenClaim]:
        """The readings that turn on custom rather than on grammar."""
        if "n" in claim.names:
            yield claim.map(_up_to_n)
        if "i" in claim.names and not any(isinstance(x, tree.Index) for x in claim.parts()):
            yield claim.map(lambda x: replaced(x, {tree.Name("i"): tree.Constant("I")}))
        if self.strict:
            return
        yield claim.map(lambda x: replaced(x, self.symbols))
        if not claim.quantities:
            yield from (claim.map(partial(_with_base, tree.Number(base))) for base in ("2", "10"))


def _up_to_n(node: Node) -> Node:
    """Beside an n, a sum over i with no limits may run from 1 to n."""
    node = tree.map_children(node, _up_to_n)
    match node:
        case tree.Call("Sum" | "Product" as name, (body, tree.Items((index, tree.Text(where))))):
            if re.fullmatch(r"every [ijk]( to n)?", where):
                return tree.Call(
                    name, (body, tree.Items((index, tree.Number("1"), tree.Name("n"))))
                )
    return node


def _with_phi(node: Node) -> Node:
    """In a text that speaks of the normal law, Phi(z) is its distribution function."""
    match node := tree.map_children(node, _with_phi):
        case tree.Apply(tree.Name(name), (argument,)) if name in _NORMAL_FUNCTIONS:
            return tree.Call(_NORMAL_FUNCTIONS[name], (argument,))
    return node


def _with_base(base: Node, node: Node) -> Node:
    node = tree.map_children(node, partial(_with_base, base))
    if isinstance(node, tree.Call) and node.function == "log" and len(node.arguments) == 1:
        return tree.Call("log", (*node.arguments, base))
    return node


def _differentiated(claim: WrittenClaim) -> WrittenClaim:
    """An antiderivative is checked by differentiating both sides."""
    for integral, other in (claim.sides, claim.sides[::-1]):
        match integral:
            case tree.Call("Integral", (body, tree.Items((tree.Name(x), tree.Text(where))))):
                is_antiderivative = where == f"every {x}" and x in free_names(other)
                if (
                    is_antiderivative
                    and claim.sign == "="
                    and not any(has_unknown_range(x) or is_moment(x) for x in tree.walk(other))
                ):
                    slope = tree.Call("Derivative", (_without_constant(other), tree.Name(x)))
                    return WrittenClaim(slope, "=", body)
    return claim


def _without_constant(antiderivative: Node) -> Node:
    match unbracketed(antiderivative):
        case tree.Add((*terms, tree.Name("C" | "c" | "K"))):
            return total(terms)
    return antiderivative
