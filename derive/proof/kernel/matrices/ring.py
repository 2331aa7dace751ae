"""Noncommutative polynomials with rational coefficients: the normal form of a matrix formula.

A monomial is a product of commuting scalar atoms and a word of shaped letters, each given by its
number. No word holds a 1 by 1 part: that is a trace, and so an atom.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeAlias

import sympy
from flint import fmpq
from sympy import Expr

from derive.notation import Node, tree
from derive.notation.layout import times
from derive.proof import budget
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape

Word: TypeAlias = tuple[int, ...]
Monomial: TypeAlias = tuple[tuple[int, ...], Word]  # sorted atoms, and a word
MAX_TERMS = 20_000
UNIT = fmpq(1)
_MIRRORED = {"full column rank": "full row rank", "full row rank": "full column rank"}


class OutOfReach(Exception):
    """The matrix prover has no method for something. The message says what."""


@dataclass(frozen=True)
class Letter:
    """A matrix that the ring does not look into. `parts` say what one of its `kind` is made of."""

    kind: str
    node: Node
    shape: Shape
    names: frozenset[str] = frozenset()  # the variables that it depends on
    parts: tuple[Any, ...] = ()
    properties: frozenset[str] = frozenset()
    is_transposed: bool = False  # then `parts` describe its transpose


@dataclass(frozen=True)
class Atom:
    """A scalar: a "symbol", "trace", "det", "reciprocal" or "function"."""

    kind: str
    names: frozenset[str]
    part: Any  # a name, a word, a matrix, a scalar polynomial, or a SymPy expression


class Polynomial:
    """A sum of monomials of one shape. It is never changed."""

    __slots__ = ("shape", "terms")

    def __init__(self, shape: Shape, terms: Iterable[tuple[Monomial, fmpq]] = ()) -> None:
        total: dict[Monomial, fmpq] = {}
        for monomial, c in terms:
            total[monomial] = total[monomial] + c if monomial in total else c
        if len(total) > MAX_TERMS:
            raise budget.TooLarge(f"The matrices multiply out to more than {MAX_TERMS:,} terms.")
        self.shape, self.terms = shape, {m: c for m, c in total.items() if c}

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        if self.shape != other.shape:
            raise OutOfReach(f"What is {self.shape} cannot be added to what is {other.shape}.")
        return Polynomial(self.shape, [*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other.scaled(-1)

    def scaled(self, factor: int | fmpq) -> "Polynomial":
        return Polynomial(self.shape, ((m, c * factor) for m, c in self.terms.items()))

    @property
    def key(self) -> Hashable:
        """What identifies it in a dictionary."""
        return self.shape, frozenset(self.terms.items())

    def coefficients(self) -> dict[Word, "Polynomial"]:
        """The scalar that multiplies each word."""
        found: dict[Word, list[tuple[Monomial, fmpq]]] = {}
        for (atoms, word), c in self.terms.items():
            found.setdefault(word, []).append(((atoms, ()), c))
        return {word: Polynomial(SCALAR, terms) for word, terms in found.items()}


def scalar(c: int | fmpq = 1, atoms: Iterable[int] = ()) -> Polynomial:
    """A rational number times some atoms."""
    return Polynomial(SCALAR, [((tuple(sorted(atoms)), ()), fmpq(c))])


def identity(size: Expr) -> Polynomial:
    """The empty word."""
    return Polynomial(Shape(size, size), [(((), ()), UNIT)])


def total(shape: Shape, parts: Iterable[Polynomial]) -> Polynomial:
    """The sum of any number of polynomials of one shape."""
    parts = list(parts)
    if any(part.shape != shape for part in parts):
        raise OutOfReach(f"A term of a sum is not {shape}.")
    return Polynomial(shape, (term for part in parts for term in part.terms.items()))


class Ring:
    """The letters and atoms of one proof, and arithmetic on their polynomials."""

    def __init__(self) -> None:
        self.letters: list[Letter] = []
        self.atoms: list[Atom] = []
        self.mirror: list[int] = []  # the transpose of each letter
        self.letter_keys: dict[Hashable, int] = {}
        self.atom_keys: dict[Hashable, int] = {}
        self._contractions: dict[Word, Monomial] = {}

    def new_letter(self, letter: Letter, key: Hashable = None) -> int:
        """Add a letter, and its transpose unless it is symmetric."""
        index = self.letter_keys[key] = len(self.letters)
        self.letters.append(letter)
        if "symmetric" in letter.properties:
            self.mirror.append(index)
            return index
        words = frozenset(_MIRRORED.get(word, word) for word in letter.properties)
        node, shape = tree.Call("transpose", (letter.node,)), letter.shape.T
        self.letters.append(
            replace(letter, node=node, shape=shape, properties=words, is_transposed=True)
        )
        self.mirror += [index + 1, index]
        return index

    def atom(self, key: Hashable, atom: Atom) -> int:
        """The number of the atom with this key, which is added if it is new."""
        if key not in self.atom_keys:
            self.atom_keys[key] = len(self.atoms)
            self.atoms.append(atom)
        return self.atom_keys[key]

    def symbol(self, name: str) -> int:
        return self.atom(("symbol", name), Atom("symbol", frozenset([name]), name))

    def word(self, word: Word, size: Expr = ONE) -> Polynomial:
        """A word as a polynomial. The empty one is the identity of the given size."""
        if not word:
            return identity(size)
        shape = Shape(self.letters[word[0]].shape.rows, self.letters[word[-1]].shape.cols)
        return Polynomial(shape, [(self.contracted(word), UNIT)])

    def flipped(self, word: Word) -> Word:
        """The transpose of a word."""
        return tuple(self.mirror[letter] for letter in reversed(word))

    def names(self, p: Polynomial) -> frozenset[str]:
        """The variables that a polynomial depends on."""
        atoms = {self.atoms[a].names for atoms, _ in p.terms for a in atoms}
        letters = {self.letters[x].names for _, word in p.terms for x in word}
        return frozenset().union(*atoms, *letters)

    def cuts(self, word: Word, size: Expr) -> list[int]:
        """The places in a word, ends included, at which the dimension is `size`."""
        shapes = [self.letters[letter].shape for letter in word]
        sizes = [*(shape.rows for shape in shapes), *(shape.cols for shape in shapes[-1:])]
        return [place for place, found in enumerate(sizes) if found == size]

    def contracted(self, word: Word) -> Monomial:
        """A word with its 1 by 1 parts taken out as atoms: u v' w z' is (v' w) u z'."""
        if word not in self._contractions:
            cuts = self.cuts(word, ONE)
            closed = (word[start:end] for start, end in pairwise(cuts))
            atoms = tuple(sorted(self._trace_atom(min(x, self.flipped(x))) for x in closed))
            self._contractions[word] = atoms, word[: cuts[0]] + word[cuts[-1] :] if cuts else word
        return self._contractions[word]

    def _trace_atom(self, word: Word) -> int:
        names = frozenset().union(*(self.letters[letter].names for letter in word))
        return self.atom(("trace", word), Atom("trace", names, word))

    def _traced(self, word: Word) -> tuple[int, ...]:
        """A trace is named by the least rotation of its word or of the transpose."""
        if cuts := self.cuts(word, ONE):
            return self.contracted(word[cuts[0] :] + word[: cuts[0]])[0]
        turns = (w[i:] + w[:i] for w in (word, self.flipped(word)) for i in range(len(w)))
        return (self._trace_atom(min(turns)),)

    def product(self, p: Polynomial, q: Polynomial) -> Polynomial:
        """The matrix product, or a scalar times a matrix."""
        if SCALAR in (p.shape, q.shape):
            shape = q.shape if p.shape == SCALAR else p.shape
        elif p.shape.cols == q.shape.rows:
            shape = Shape(p.shape.rows, q.shape.cols)
        else:
            raise OutOfReach(f"What is {p.shape} cannot multiply what is {q.shape}.")
        if len(p.terms) * len(q.terms) > 10 * MAX_TERMS:
            raise budget.TooLarge(f"The matrices multiply out to more than {MAX_TERMS:,} terms.")
        return Polynomial(
            shape,
            (t for (a, w), c in p.terms.items() for t in self.multiple(c, a, w, q, ())),
        )

    def multiple(
        self, c: fmpq, atoms: tuple[int, ...], left: Word, p: Polynomial, right: Word
    ) -> Iterator[tuple[Monomial, fmpq]]:
        """The terms of c * atoms * left * p * right. The caller checks the shapes."""
        budget.check()
        for (own, word), coefficient in p.terms.items():
            closed, rest = self.contracted(left + word + right)
            yield (tuple(sorted(atoms + own + closed)), rest), c * coefficient

    def transpose(self, p: Polynomial) -> Polynomial:
        terms = (((atoms, self.flipped(word)), c) for (atoms, word), c in p.terms.items())
        return Polynomial(p.shape.T, terms)

    def trace(self, p: Polynomial) -> Polynomial:
        if not p.shape.is_square:
            raise OutOfReach(f"What is {p.shape} has no trace.")
        parts = (
            self.product(c, scalar(1, self._traced(word)) if word else self.size(p.shape.rows))
            for word, c in p.coefficients().items()
        )
        return total(SCALAR, parts)

    def size(self, size: Expr) -> Polynomial:
        """A number of rows, as a scalar."""
        terms = []
        for term in sympy.Add.make_args(size):
            c, factors = term.as_coeff_mul()
            powers = [factor.as_base_exp() for factor in factors]
            if not all(x.is_Symbol and k.is_Integer and k > 0 for x, k in powers):
                raise OutOfReach("A size must be a polynomial.")
            atoms = (self.symbol(x.name) for x, k in powers for _ in range(k))
            terms.append(scalar(fmpq(c.p, c.q), atoms))
        return total(SCALAR, terms)

    def written(self, word: Word) -> Node:
        """The tree of a word that is not empty."""
        return times([self.letters[letter].node for letter in word])
