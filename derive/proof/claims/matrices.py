"""Assumptions about matrices: `X matrix(n, p), X full column rank, H = X*(X.T*X)^-1*X.T`.

They are kept as trees, apart from the facts about scalars: SymPy's symbols would commute.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derive import notation
from derive.errors import InputError, suggest
from derive.notation import Node, tree
from derive.notation.editing import bound_by, names_in
from derive.notation.tokens import clauses, states_a_law
from derive.notation.vocabulary import MATRIX_FUNCTIONS

# Each word, with the others that it implies.
PROPERTIES = {
    "positive definite": ("positive semidefinite", "symmetric", "invertible"),
    "positive semidefinite": ("symmetric",),
    "skew symmetric": (),
    "symmetric": (),
    "invertible": (),
    "orthogonal": ("invertible",),
    "diagonal": ("symmetric",),
    "idempotent": (),
    "full column rank": (),
    "full row rank": (),
}
SIZED = ("Identity", "Ones", "ZeroMatrix")  # the functions whose arguments are sizes
_SYNONYMS = {"semi definite": "semidefinite", "nonsingular": "invertible"}
_NAME = r"[^\W\d]\w*"
_SHAPE = re.compile(r"(?<=\s)(matrix|vector)\s*\((.*)\)")
_NORMAL = re.compile(rf"({_NAME})\s*[~∼]\s*MultivariateNormal\s*\((.*)\)", re.DOTALL)
_WORDY = re.compile(rf"({_NAME})((?:\s+[A-Za-z][A-Za-z-]+)*)\s*")


class NormalVector(NamedTuple):
    """`MultivariateNormal(mean=, covariance=)`, given the variables declared before it."""

    mean: Node
    covariance: Node


@dataclass(frozen=True)
class MatrixFacts:
    """The declared matrices and all that is assumed of them. It is false if there are none."""

    shapes: Mapping[str, tuple[Node, Node]] = field(default_factory=dict)
    properties: Mapping[str, frozenset[str]] = field(default_factory=dict)
    definitions: Mapping[str, Node] = field(default_factory=dict)  # none is circular
    laws: Mapping[str, NormalVector] = field(default_factory=dict)
    relations: tuple[Node, ...] = ()  # the other conditions that mention a matrix

    def __bool__(self) -> bool:
        return bool(self.names or self.relations or self.properties)

    @property
    def names(self) -> set[str]:
        """The names that are not plain scalars."""
        return {*self.shapes, *self.definitions, *self.laws}

    @property
    def formulas(self) -> list[Node]:
        """The sizes, definitions, parameters and relations."""
        pairs = [*self.shapes.values(), *self.laws.values()]
        return [*(x for pair in pairs for x in pair), *self.definitions.values(), *self.relations]

    @property
    def sizes(self) -> set[str]:
        """The names in the declared shapes."""
        return {x for shape in self.shapes.values() for x in names_in(tree.Items(shape))}

    def has(self, name: str, word: str) -> bool:
        """Whether a property is declared, or implied by one that is."""
        return word in self.properties.get(name, ())

    def occur_in(self, node: Node) -> bool:
        """Whether a formula holds a matrix of symbolic size."""
        calls = {part.function for part in tree.walk(node) if isinstance(part, tree.Call)}
        return bool(
            calls & MATRIX_FUNCTIONS.keys()
            or (self and names_in(node) & {*self.names, *self.properties})
        )

    @property
    def constrain_scalars(self) -> bool:
        """Whether these facts may say something of scalars, as a full rank does of two sizes."""
        is_ranked = any("rank" in word for words in self.properties.values() for word in words)
        are_defined = self.properties.keys() & self.definitions.keys()
        return bool(self.relations or self.laws or is_ranked or are_defined)

    def behind(self, node: Node) -> set[str]:
        """The names in a formula, with those in their definitions and laws."""
        found: set[str] = set()
        waiting = names_in(node)
        while waiting:
            found.add(name := waiting.pop())
            parts = [self.definitions[name]] if name in self.definitions else []
            waiting |= set().union(*map(names_in, [*parts, *self.laws.get(name, ())])) - found
        return found

    def refuse_in(self, nodes: Iterable[Node]) -> None:
        """Raise an error where only scalars can be handled, if a formula holds a matrix."""
        for node in filter(self.occur_in, nodes):
            raise InputError(
                f"{notation.plain(node):.200} holds a symbolic matrix, and only scalars can be "
                "used here. verify, assert_equal and closed_form take symbolic matrices."
            )

    def refuse_undeclared(self, nodes: Iterable[Node], declared: Collection[str]) -> None:
        """Beside matrices, a capital letter is likely one whose declaration was forgotten."""
        for node in filter(self.occur_in, nodes):
            bound = set().union(*map(bound_by, tree.walk(node)))
            counts = [x for x in tree.walk(node) if getattr(x, "function", "") in SIZED]
            bound = bound.union(*map(names_in, counts))
            for name in sorted(names_in(node) - {*declared, *self.names, *self.properties, *bound}):
                if name[0].isupper():
                    raise InputError(
                        f"In {notation.plain(node):.200}: {name} is not declared. "
                        f"Write `{name} matrix(m, n)` for a matrix, or `{name} real` for a scalar."
                    )

    def with_words(self, name: str, words: Iterable[str]) -> "MatrixFacts":
        """These facts, and some properties of one matrix."""
        implied = {x for word in words for x in (word, *PROPERTIES[word])}
        if not implied:
            return self
        known = self.properties.get(name, frozenset()) | implied
        return replace(self, properties={**self.properties, name: known})

    def with_shape(self, name: str, shape: tuple[Node, Node]) -> "MatrixFacts":
        """These facts, and the shape of one matrix."""
        if self.shapes.get(name, shape) != shape:
            raise InputError(f"{name} is declared with two different shapes. Remove one.")
        return replace(self, shapes={**self.shapes, name: shape})

    def with_law(self, name: str, law: NormalVector) -> "MatrixFacts":
        """These facts, and a random vector. Its covariance is positive semidefinite."""
        if name in self.laws or name in self.behind(tree.Items(law)):
            raise InputError(f"{name} must have one law, which cannot depend on {name} itself.")
        known = replace(self, laws={**self.laws, name: law})
        if isinstance(law.covariance, tree.Name) and law.covariance.text in self.shapes:
            return known.with_words(law.covariance.text, ["positive semidefinite"])
        return known

    def with_conditions(self, conditions: list[Node]) -> tuple["MatrixFacts", list[Node]]:
        """These facts and the conditions on matrices; and the conditions that are left."""
        known, left = self, list(conditions)
        while (condition := next(filter(known.occur_in, left), None)) is not None:
            left.remove(condition)
            known = known._with_condition(condition)
        return known, left

    def _with_condition(self, condition: Node) -> "MatrixFacts":
        match condition:
            case tree.Relation((tree.Name(name), value), ("=",)) if self._may_define(name, value):
                return replace(self, definitions={**self.definitions, name: value})
            case tree.Relation() | tree.Logic():
                return replace(self, relations=(*self.relations, condition))
        raise InputError(
            f"The assumption `{notation.plain(condition):.200}` says nothing. "
            "Write a relation such as `A*B = B*A`, or words such as `A symmetric`."
        )

    def _may_define(self, name: str, value: Node) -> bool:
        taken = {*self.definitions, *self.laws, *self.sizes, *self.behind(value)}
        return name not in taken and self.occur_in(value)


def read_matrices(
    parts: Iterable[str], known: MatrixFacts, read: Callable[[str], Node], names: set[str]
) -> tuple[MatrixFacts, list[str]]:
    """Take the shapes, properties and laws out of some clauses. `names` gains what they declare."""
    others: list[str] = []
    subjects: list[str] = []
    laws: list[tuple[str, str]] = []
    for clause in parts:
        if re.fullmatch(_NAME, clause):
            subjects.append(clause)
            continue
        if normal := _NORMAL.fullmatch(clause):
            laws += [(name, normal[2]) for name in (*subjects, normal[1])]
        elif declared := _declaration(clause):
            last, sizes, words = declared
            names.update(spelled := [_spelled(name) for name in (*subjects, last)])
            for name in spelled:
                known = known.with_words(name, words)
                if sizes:
                    known = known.with_shape(name, (read(sizes[0]), read(sizes[1])))
        else:
            others += [*subjects, clause]
        subjects = []
    names.update(_spelled(name) for name, _ in laws)
    for name, text in laws:
        known = known.with_law(_spelled(name), _normal_vector(text, read))
    return known, others + subjects


def states_a_scalar_law(text: str) -> bool:
    """Whether some assumptions hold a law that needs a model. A normal vector's does not."""
    return states_a_law(re.sub(r"[~∼]\s*MultivariateNormal", "=", text))


def _spelled(name: str) -> str:
    return notation.plain(notation.read(name, [name]))


def _declaration(clause: str) -> tuple[str, list[str], list[str]] | None:
    """`S symmetric matrix(n, n)` as its name, sizes and properties."""
    shape = _SHAPE.search(clause)
    if not (wordy := _WORDY.fullmatch(_SHAPE.sub("", clause))):
        return None
    rest, words = " ".join(wordy[2].lower().replace("-", " ").split()), []
    for other, usual in _SYNONYMS.items():
        rest = rest.replace(other, usual)
    for word in PROPERTIES:
        rest, count = re.subn(rf"\b{word}\b", "", rest)
        words += [word] if count else []
    left = [word for word in rest.split() if word not in ("real", "and")]
    if not (shape or words or {"matrix", "vector"} & set(left)):
        return None
    sizes = [*clauses(shape[2]), *(["1"] if shape[1] == "vector" else [])] if shape else []
    if (shape and len(sizes) != 2) or {"matrix", "vector"} & set(left):
        raise InputError(f"In the assumption `{clause}`: write `A matrix(m, n)` or `x vector(n)`.")
    if left:
        hint = suggest(" ".join(left), PROPERTIES) or f" The words are {', '.join(PROPERTIES)}."
        raise InputError(f"In the assumption `{clause}`: {left[0]} is not said of a matrix.{hint}")
    return wordy[1], sizes, words


def _normal_vector(text: str, read: Callable[[str], Node]) -> NormalVector:
    pairs = [part.partition("=") for part in clauses(text)]
    if sorted(key.strip() for key, _, _ in pairs) != sorted(NormalVector._fields):
        raise InputError(
            f"Name the parameters of MultivariateNormal({text:.200}): "
            "write MultivariateNormal(mean=mu, covariance=S)."
        )
    return NormalVector(**{key.strip(): read(value) for key, _, value in pairs})
