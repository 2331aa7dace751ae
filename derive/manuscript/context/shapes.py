"""Infer the most general shapes under which a step of matrix algebra makes sense.

A letter is a number, a column or a matrix. Capitals are first taken as matrices, and small letters
as columns if they end a product. The sizes then follow by unification.
"""

import re
from collections.abc import Collection, Iterator
from itertools import combinations, count, islice, product

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.matrices import is_identity, letter_of
from derive.manuscript.linear import is_moment
from derive.notation import plain, tree
from derive.notation.tex.shapes import variable_of
from derive.notation.tex.symbols import is_bold
from derive.notation.tree import Node

MAX_GUESSES = 150

NUMBER, COLUMN, MATRIX = "number", "column", "matrix"
Size = str  # "1", a symbol of the text, or "#3" for one that is unknown
Dimensions = tuple[Size, Size]
SCALAR: Dimensions = ("1", "1")
_KEEP_SHAPES = ("transpose", "trace", "det", "Abs", "norm", "frobenius", "Derivative")


class Mismatch(Exception):
    """The shapes that were guessed do not conform."""


def is_atom(node: Node) -> bool:
    """Is it a letter, or a quantity such as `f(x)` or `x[i]` that has a shape as a whole?"""
    named = isinstance(node, tree.Name | tree.Index | tree.Apply | tree.Operator)
    return named and not is_moment(node)


class Shaping:
    """The sizes that follow from one guess at the kind of each letter."""

    def __init__(self, kinds: dict[Node, str], claim: WrittenClaim) -> None:
        self.kinds = kinds
        self._fresh = (f"#{k}" for k in count(1))
        self._same: dict[Size, Size] = {}
        self._atoms: dict[object, Dimensions] = {}
        self.claim = claim  # keeps alive the nodes whose ids are keys
        self._common([side for side in claim.sides if side != tree.Number("0")] or [claim.left])

    def size(self, size: Size) -> Size:
        """The name that stands for all the sizes known to equal this one."""
        while size in self._same:
            size = self._same[size]
        return size

    def of(self, node: Node) -> Dimensions:
        """The rows and columns of a part of the step."""
        rows, columns = self._atom(node) if is_atom(node) else self._compound(node)
        return self.size(rows), self.size(columns)

    def _atom(self, node: Node) -> Dimensions:
        key = id(node) if is_identity(node) else node  # each I may have its own size
        if key not in self._atoms:
            kind = self.kinds.get(node, NUMBER)
            rows, columns = next(self._fresh), next(self._fresh)
            if is_identity(node) and kind == MATRIX:
                rows = columns = plain(node).partition("_")[2] or rows
            self._atoms[key] = {NUMBER: SCALAR, COLUMN: (rows, "1"), MATRIX: (rows, columns)}[kind]
        return self._atoms[key]

    def _compound(self, node: Node) -> Dimensions:
        match node:
            case tree.Neg(inner) | tree.Operator("E", (inner,)):
                return self.of(inner)
            case tree.Add(terms):
                return self._common(terms)
            case tree.Mul(factors):
                return self._product(factors)
            case tree.Div(above, below) if self.of(below) == SCALAR:
                return self.of(above)
            case tree.Pow(base, exponent) if self.of(exponent) == SCALAR:
                self._unify(*self.of(base))
                return self.of(base)
            case tree.Call("transpose", (inner,)):
                return self.of(inner)[::-1]
            case tree.Call("trace" | "det" | "Abs", (inner,)):
                self._unify(*self.of(inner))
                return SCALAR
            case tree.Call("norm" | "frobenius" as name, (inner,)):
                if "1" in self.of(inner) or name == "frobenius":
                    return SCALAR
                raise Mismatch
            case tree.Call("Derivative", (body, tree.Name() as by)):
                return self._derivative(self.of(body), self.of(by))
            case tree.Call("Sum" | "Integral", (body, _)):
                return self.of(body)
            case tree.Operator("Var" | "Cov", parts) if all(self.of(x)[1] == "1" for x in parts):
                return self.of(parts[0])[0], self.of(parts[-1])[0]
        if any(self.of(part) != SCALAR for part in tree.children(node)):
            raise Mismatch
        return SCALAR

    def _derivative(self, body: Dimensions, by: Dimensions) -> Dimensions:
        if SCALAR in (body, by):
            return by if body == SCALAR else body
        self._unify(body[1], "1")
        self._unify(by[1], "1")
        return body[0], by[0]

    def _common(self, parts: Collection[Node]) -> Dimensions:
        first, *others = map(self.of, parts)
        for other in others:
            self._unify(first[0], other[0])
            self._unify(first[1], other[1])
        return first

    def _product(self, factors: tuple[Node, ...]) -> Dimensions:
        shape = SCALAR
        for other in map(self.of, factors):
            if SCALAR in (shape, other):
                shape = other if shape == SCALAR else shape
            else:
                self._unify(shape[1], other[0])
                shape = shape[0], other[1]
        return shape

    def _unify(self, a: Size, b: Size) -> None:
        a, b = sorted((self.size(a), self.size(b)))  # an unknown size sorts first
        if a != b:
            if "1" in (a, b) or not a.startswith("#"):
                raise Mismatch
            self._same[a] = b


def infer(claim: WrittenClaim, matrices: Collection[str]) -> Shaping | None:
    """The first shapes that conform, departing from custom for as few letters as possible."""
    for kinds in islice(_guesses(_options(claim, matrices)), MAX_GUESSES):
        try:
            return Shaping(kinds, claim)
        except Mismatch:
            continue
    return None


def _guesses(options: dict[Node, list[str]]) -> Iterator[dict[Node, str]]:
    usual = {atom: kinds[0] for atom, kinds in options.items()}
    flexible = [atom for atom, kinds in options.items() if len(kinds) > 1]
    for number in range(len(flexible) + 1):
        for atoms in combinations(flexible, number):
            for kinds in product(*(options[atom][1:] for atom in atoms)):
                yield usual | dict(zip(atoms, kinds))


def _options(claim: WrittenClaim, matrices: Collection[str]) -> dict[Node, list[str]]:
    """The kinds that each letter may have, the likeliest first."""
    places: dict[Node, set[str]] = {}
    for side in claim.sides:
        for atom, place in _places(side, "alone"):
            places.setdefault(atom, set()).add(place)
    calls = (x for x in claim.parts() if isinstance(x, tree.Call))
    variables = {x.arguments[1] for x in calls if x.function == "Derivative"}
    options = {}
    for atom, seen in places.items():
        head = atom if isinstance(atom, tree.Name) else [*tree.children(atom), atom][0]
        name = plain(head)
        is_capital = re.match("[A-Z]", letter_of(name)) is not None
        is_declared = isinstance(atom, tree.Name) and letter_of(name) in matrices
        if is_identity(atom):
            options[atom] = [MATRIX]
        elif "number" in seen or isinstance(atom, tree.Operator):
            options[atom] = [NUMBER]
        elif "transposed" in seen or is_bold(name) and not isinstance(atom, tree.Apply):
            options[atom] = [MATRIX, COLUMN] if is_capital else [COLUMN, MATRIX]
        elif atom in variables and "last" in seen:
            options[atom] = [MATRIX, COLUMN] if is_capital else [COLUMN]
        elif is_capital:
            options[atom] = [MATRIX, COLUMN, NUMBER]
        elif is_declared or "last" in seen and "inner" not in seen:
            options[atom] = [COLUMN, NUMBER, MATRIX] if is_declared else [COLUMN, NUMBER]
        else:
            options[atom] = [NUMBER, COLUMN]
    return options


def _places(node: Node, place: str) -> Iterator[tuple[Node, str]]:
    """Each letter, with where it stands: transposed, last in a product, as an exponent, ..."""
    if is_atom(node):
        yield node, place
        return
    parts = [(part, "alone" if place == "number" else place) for part in tree.children(node)]
    match node:
        case tree.Mul((*first, last)):
            is_coefficient = all(isinstance(x, tree.Number | tree.Div | tree.Neg) for x in first)
            parts = [(x, "inner") for x in first] + [(last, "alone" if is_coefficient else "last")]
        case tree.Div(above, below):
            parts = [(above, "alone"), (below, "number")]
        case tree.Pow(base, exponent):
            is_capital = letter_of(plain(base))[:1].isupper()
            parts = [(base, "alone" if is_capital else "number"), (exponent, "number")]
        case tree.Call("transpose" | "norm", (inner,)):
            parts = [(inner, "transposed")]
        case tree.Call(_, (body, *_)) if variable_of(node):
            parts = [(body, "alone")]
        case tree.Call(name, arguments):
            parts = [(x, "alone" if name in _KEEP_SHAPES else "number") for x in arguments]
    for part, where in parts:
        yield from _places(part, where)
