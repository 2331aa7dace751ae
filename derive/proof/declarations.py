"""Reading assumptions: `n positive integer, 0 < p < 1, k <= N, r != 1, q = 1 - p`."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.errors import InputError, suggest
from derive.notation import tree
from numeric.inert import Mod

# A word: the relation to zero that it states, if any.
_SIGN_WORDS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}
_PARITIES = {"even": 0, "odd": 1}
_WORDS = (*_SIGN_WORDS, *_PARITIES, "integer", "real", "complex")
_NAME = r"[^\W\d]\w*(?:\[[^\]]*\])?"
_DECLARATION = re.compile(rf"({_NAME})((?:\s+[A-Za-z][A-Za-z-]+)*)")
_RECLAIMABLE = ("pi", "E", "I", "EulerGamma")


@dataclass
class Declarations:
    """What some assumptions say, before anything is deduced."""

    names: set[str] = field(default_factory=set)
    relations: list[Boolean] = field(default_factory=list)
    integers: set[Expr] = field(default_factory=set)
    complexes: set[Expr] = field(default_factory=set)

    def declare(self, subject: Expr, word: str) -> None:
        """Record one word about a symbol."""
        if word in _SIGN_WORDS:
            self.relations.append(_SIGN_WORDS[word](subject, 0, evaluate=False))
        elif word in _PARITIES:
            self.relations.append(sympy.Eq(Mod(subject, 2), _PARITIES[word], evaluate=False))
        elif word == "complex":
            self.complexes.add(subject)
        if word == "integer" or word in _PARITIES:
            self.integers.add(subject)


def read_declarations(text: str, names: Collection[str] = ()) -> Declarations:
    """Parse comma-separated assumptions. `names` are the symbols declared earlier."""
    found, conditions, subjects = Declarations(set(names)), [], []
    for clause in _clauses(text):
        if not (declaration := _DECLARATION.fullmatch(clause)):
            conditions.append(clause)
            continue
        name, words = declaration.group(1), declaration.group(2).split()
        subjects.append(_in_clause(clause, lambda name=name: _subject(name)))
        if words:  # `a, b positive` declares both
            for subject in subjects:
                found.names |= {symbol.name for symbol in subject.atoms(Symbol)}
                for word in words:
                    found.declare(subject, _known_word(word, clause))
            subjects = []
    if subjects:
        raise InputError(
            f"The assumption `{subjects[0]}` says nothing. Write, for example, "
            f"`{subjects[0]} positive` or `{subjects[0]} > 0`."
        )
    for clause in conditions:
        found.names |= _in_clause(clause, lambda clause=clause: _names_in(clause, found.names))
    found.relations += [_in_clause(c, lambda c=c: _condition(c, found.names)) for c in conditions]
    return found


def own_declarations(exprs: Collection[Basic]) -> Declarations:
    """What the SymPy symbols in some expressions were created with."""
    found = Declarations()
    for symbol in sympy.ordered({s for expr in exprs for s in expr.atoms(Symbol)}):
        found.names.add(symbol.name)
        words = [word for word in _WORDS if getattr(symbol, f"is_{word}")]
        for word in words + ["nonnegative", "nonpositive"] * bool(symbol.is_zero):
            if word != "complex" or not symbol.is_real:
                found.declare(Symbol(symbol.name), word)
    return found


def _clauses(text: str) -> Iterator[str]:
    depth, start = 0, 0
    for position, character in enumerate(text + ","):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth <= 0 or position == len(text):
            if clause := text[start:position].strip():
                yield clause
            start = position + 1


def _in_clause(clause: str, read: Callable[..., Basic]) -> Basic:
    try:
        return read()
    except InputError as error:
        raise InputError(f"In the assumption `{clause:.200}`: {error}") from None


def _subject(name: str) -> Expr:
    return notation.to_sympy(notation.read(name, (name, *_RECLAIMABLE)))


def _known_word(word: str, clause: str) -> str:
    spelled = word.lower().replace("-", "").removesuffix("s")
    if spelled not in _WORDS:
        hint = suggest(word, _WORDS) or f" The words are {', '.join(_WORDS)}."
        raise InputError(f"In the assumption `{clause}`: {word} is not a known word.{hint}")
    return spelled


def _names_in(clause: str, declared: set[str]) -> set[str]:
    """The symbols of a condition. `0 < pi < 1` declares pi, and `0 < x < pi` does not."""
    nodes = list(tree.walk(notation.read(clause, declared)))
    names = {node.text for node in nodes if isinstance(node, tree.Name)}
    return names or {
        n.text for n in nodes if isinstance(n, tree.Constant) and n.text in _RECLAIMABLE
    }


def _condition(clause: str, names: set[str]) -> Boolean:
    condition = notation.to_sympy(notation.read(clause, names))
    if not isinstance(condition, Boolean) or condition.is_Symbol:
        raise InputError("expected a relation such as `x > 0`, or words such as `n integer`.")
    return condition
