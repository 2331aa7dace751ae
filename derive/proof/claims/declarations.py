"""Reading assumptions: `n positive integer, 0 < p < 1, k <= N, r != 1, q = 1 - p`."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.errors import InputError, suggest
from derive.notation import tree
from derive.notation.tokens import clauses
from derive.proof.claims.matrices import PROPERTIES, MatrixFacts, read_matrices
from numeric.held import Mod

# A word: the relation to zero that it states, if any.
_SIGN_WORDS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}
_PARITIES = {"even": 0, "odd": 1}
_WORDS = (*_SIGN_WORDS, *_PARITIES, "integer", "real", "complex", "function")
_NAME = r"[^\W\d]\w*(?:\[[^\]]*\])?"
_DECLARATION = re.compile(rf"({_NAME})((?:\s+[A-Za-z][A-Za-z-]+)*)")
_RECLAIMABLE = ("pi", "E", "I", "EulerGamma")


@dataclass
class Declarations:
    """What some assumptions say, before anything is deduced."""

    names: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    relations: list[Boolean] = field(default_factory=list)
    integers: set[Expr] = field(default_factory=set)
    complexes: set[Expr] = field(default_factory=set)
    matrices: MatrixFacts = field(default_factory=MatrixFacts)

    def read(self, text: str) -> tree.Node:
        """The tree of a formula in these names."""
        return notation.as_nodes([text], self.names, functions=self.functions)[0]

    def declare_sizes(self, shape: tuple[tree.Node, ...]) -> None:
        """The sizes of a matrix are positive integers, and so their symbols are integers."""
        for size in map(notation.to_sympy, shape):
            if not (isinstance(size, Expr) and size.is_polynomial()) or (
                size.is_number and not (size.is_Integer and size > 0)
            ):
                raise InputError(f"A size is a positive integer, not {notation.plain(size):.200}.")
            self.names |= {symbol.name for symbol in size.free_symbols}
            self.integers |= size.free_symbols
            if size.free_symbols and (bound := sympy.Ge(size, 1)) not in self.relations:
                self.relations.append(bound)

    def declare(self, subject: Expr, word: str) -> None:
        """Record one word about a symbol."""
        if word in _SIGN_WORDS:
            self.relations.append(_SIGN_WORDS[word](subject, 0, evaluate=False))
        elif word in _PARITIES:
            self.relations.append(sympy.Eq(Mod(subject, 2), _PARITIES[word], evaluate=False))
        elif word == "function":
            self.functions.add(str(subject))
            self.names.discard(str(subject))
        elif word == "complex":
            self.complexes.add(subject)
        if word == "integer" or word in _PARITIES:
            self.integers.add(subject)


def read_declarations(
    text: str,
    names: Collection[str] = (),
    functions: Collection[str] = (),
    matrices: MatrixFacts | None = None,
) -> Declarations:
    """Parse comma-separated assumptions, given the symbols and functions declared earlier."""
    found, conditions, subjects = Declarations(set(names), set(functions)), [], []
    known = matrices or MatrixFacts()
    found.matrices, others = read_matrices(clauses(text), known, found.read, found.names)
    for shape in found.matrices.shapes.values():
        found.declare_sizes(shape)
    for clause in others:
        if not (declaration := _DECLARATION.fullmatch(clause)):
            conditions.append(clause)
            continue
        with _reading(clause):
            subjects.append(_subject(declaration.group(1)))
            words = list(map(_known_word, declaration.group(2).split()))
        for subject in subjects if words else ():  # `a, b positive` declares both
            found.names |= {symbol.name for symbol in subject.atoms(Symbol)}
            for word in words:
                found.declare(subject, word)
        subjects = [] if words else subjects
    if subjects:
        raise InputError(
            f"The assumption `{subjects[0]}` says nothing. Write, for example, "
            f"`{subjects[0]} positive` or `{subjects[0]} > 0`."
        )
    declared = set(found.names)
    for clause in conditions:
        with _reading(clause):
            found.names |= _names_in(found.read(clause)) - found.functions
    written = {found.read(clause): clause for clause in conditions}
    found.matrices, scalar = found.matrices.with_conditions(list(written))
    declared = declared.union(*map(_names_in, scalar))
    found.matrices.refuse_undeclared(found.matrices.formulas, declared)
    for node in scalar:
        with _reading(written[node]):
            found.relations.append(_condition(node))
    return found


def own_declarations(exprs: Collection[Basic]) -> Declarations:
    """What the SymPy symbols in some expressions were created with."""
    found = Declarations()
    for symbol in sympy.ordered({s for expr in exprs for s in expr.atoms(Symbol)}):
        found.names.add(symbol.name)
        words = [word for word in _WORDS if getattr(symbol, f"is_{word}", False)]
        if symbol.is_zero:
            words += ["nonnegative", "nonpositive"]
        for word in words:
            if word != "complex" or not symbol.is_real:
                found.declare(Symbol(symbol.name), word)
    for matrix in sympy.ordered({m for expr in exprs for m in expr.atoms(sympy.MatrixSymbol)}):
        shape = notation.from_sympy(matrix.rows), notation.from_sympy(matrix.cols)
        found.names.add(matrix.name)
        found.matrices = found.matrices.with_shape(matrix.name, shape)
        found.declare_sizes(shape)
    return found


@contextmanager
def _reading(clause: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the assumption `{clause:.200}`: {error}") from None


def _subject(name: str) -> Expr:
    return notation.to_sympy(notation.read(name, (name, *_RECLAIMABLE)))


def _known_word(word: str) -> str:
    spelled = word.lower().replace("-", "").removesuffix("s")
    if spelled not in _WORDS:
        hint = suggest(word, (*_WORDS, *PROPERTIES)) or f" The words are {', '.join(_WORDS)}."
        raise InputError(f"{word} is not a known word.{hint}")
    return spelled


def _names_in(condition: tree.Node) -> set[str]:
    """The symbols of a condition. `0 < pi < 1` declares pi, and `0 < x < pi` does not."""
    nodes = list(tree.walk(condition))
    names = {node.text for node in nodes if isinstance(node, tree.Name)}
    return names or {
        n.text for n in nodes if isinstance(n, tree.Constant) and n.text in _RECLAIMABLE
    }


def _condition(node: tree.Node) -> Boolean:
    condition = notation.to_sympy(node)
    if not isinstance(condition, Boolean) or condition.is_Symbol:
        raise InputError("expected a relation such as `x > 0`, or words such as `n integer`.")
    return condition
