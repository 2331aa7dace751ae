"""Translate a step of matrix algebra for the matrix prover, and its verdict back.

That prover has no random matrices, and no families of them. So a mean is tested for a law on three
points, and a sum of matrices for three terms.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.expectations import is_plain_mean
from derive.manuscript.context.matrices import is_identity
from derive.manuscript.context.ranges import relation
from derive.manuscript.context.shapes import SCALAR, Shaping, is_atom
from derive.manuscript.judging.prover_calls import as_step
from derive.manuscript.linear import is_moment
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import replaced, variable_of
from derive.notation.tree import Node
from derive.proof import Assumptions, verify

NO_SHAPES = Step("undecided", "No shapes were found under which the matrix prover can take it.")
TERMS = 3
_WEIGHTS = ("2", "3", "6")  # a mean is tested on three outcomes, with the reciprocals as chances


def matrix_verdict(
    claim: WrittenClaim, shaping: Shaping, fixed: Collection[str], seconds: float
) -> Step:
    """The verdict with each sum an unknown matrix, or else with the sums written out."""
    step = _Question(claim, shaping, fixed).verdict(seconds)
    counts = {x: tree.Number(str(TERMS)) for x in map(_count, claim.parts()) if x}
    if step.status in HOLDS or not counts:
        return step
    short = _Question(claim, shaping, fixed, counts).verdict(seconds)
    return short if short.status in HOLDS else step


def _count(node: Node) -> Node | None:
    """The n of a sum from 1 to n, or the words for a range that is not given."""
    match node:
        case tree.Call("Sum", (_, tree.Items((_, tree.Number("1"), tree.Name() as count)))):
            return count
        case tree.Call("Sum", (_, tree.Items((_, tree.Text() as where)))):
            return where
    return None


class _Question:
    """A claim in the notation of the matrix prover, with the assumptions that declare it."""

    def __init__(
        self,
        claim: WrittenClaim,
        shaping: Shaping,
        fixed: Collection[str],
        counts: Mapping[Node, Node] | None = None,
    ) -> None:
        self.written, self.shaping, self.fixed = claim, shaping, fixed
        self.counts = counts or {}  # the number of terms of each sum that is written out
        self.indices: dict[Node, Node] = {}  # of the terms that are being translated
        self.names: dict[tuple[Node, int], str] = {}  # of each atom, at each outcome
        self.atoms: dict[str, Node] = {}  # what each name stands for, as it was written
        self.is_sampled = False

    def verdict(self, seconds: float) -> Step:
        """Proved as it stands, or else with its square matrices presumed symmetric."""
        step = NO_SHAPES
        with suppress(InputError):
            claim = relation(*self.written.map(self._translated))
            shapes = {name: self.shaping.of(atom) for name, atom in self.atoms.items()}
            declared = [f"{name} {_declaration(*shape)}" for name, shape in shapes.items()]
            for symmetric in dict.fromkeys(((), self._never_transposed())):
                presumed = [f"{name} symmetric" for name in symmetric]
                facts = Assumptions(", ".join([*declared, *presumed]))
                step = as_step(verify(claim, assume=facts, timeout=seconds), presumed)
                if step.status != "refuted":
                    break
        if (self.is_sampled or self.counts) and step.status in HOLDS:
            cases = ["a law on three points"] if self.is_sampled else []
            cases += ["sums of three terms"] if self.counts else []
            step = replace(step, status="tested", reason=f"It holds for {' and '.join(cases)}.")
            inverses = ("the inverses exist" if "invertible" in x else x for x in step.conditions)
            step = replace(step, conditions=list(dict.fromkeys(inverses)))
        conditions = [*self._kinds(), *map(self._as_written, step.conditions)]
        return replace(step, conditions=conditions, reason=self._as_written(step.reason))

    def _never_transposed(self) -> tuple[str, ...]:
        calls = (x for x in self.written.parts() if isinstance(x, tree.Call))
        transposed = {x.arguments[0] for x in calls if x.function == "transpose"}
        if not transposed:
            return ()  # symmetry is natural in a quadratic form, but not in tr(ABC) = tr(ACB)
        return tuple(
            name
            for (_, outcome), name in self.names.items()
            if (atom := self.atoms[name]) not in transposed and not outcome
            if self._is_square(atom)
        )

    def _is_square(self, atom: Node) -> bool:
        rows, columns = self.shaping.of(atom)
        return rows == columns != "1"

    def _kinds(self) -> list[str]:
        kinds: dict[str, dict[str, None]] = {"matrix": {}, "square": {}, "vector": {}}
        for atom in self.atoms.values():
            if (shape := self.shaping.of(atom)) != SCALAR:
                kind = "vector" if "1" in shape else "square" if shape[0] == shape[1] else "matrix"
                kinds[kind][plain(atom)] = None
        return [f"{', '.join(names)} {kind}" for kind, names in kinds.items() if names]

    def _as_written(self, text: str) -> str:
        written = {name: plain(atom) for (atom, _), name in self.names.items()}
        text = re.sub(r"size\d+ = \d+, ", "", text)
        return re.sub(r"\bterm\d+\b", lambda match: written.get(match[0], match[0]), text)

    def _translated(self, node: Node, outcome: int = 0) -> Node:
        if is_identity(node):
            return tree.Call("Identity", (tree.Name(_size(self.shaping.of(node)[0])),))
        if number := self.indices.get(node) or self.counts.get(node):
            return number
        if _count(node) in self.counts:
            return tree.Add(tuple(self._term(node, k, outcome) for k in range(1, TERMS + 1)))
        if is_atom(node) or variable_of(node) or (is_moment(node) and not is_plain_mean(node)):
            return self._named(node, outcome)
        match node:
            case tree.Operator("E", (inner,)):
                self.is_sampled = True
                terms = (self._translated(inner, k) for k in range(1, len(_WEIGHTS) + 1))
                return tree.Add(tuple(tree.Div(x, tree.Number(w)) for x, w in zip(terms, _WEIGHTS)))
            case tree.Pow(tree.Call("norm" | "frobenius", (inner,)), tree.Number("2")):
                x = self._translated(inner, outcome)
                return tree.Call("trace", (tree.Mul((tree.Call("transpose", (x,)), x)),))
            case tree.Call("norm" | "frobenius"):
                square = self._translated(tree.Pow(node, tree.Number("2")), outcome)
                return tree.Call("sqrt", (square,))
            case tree.Call("Abs", (inner,)) if self.shaping.of(inner) != SCALAR:
                return tree.Call("det", (self._translated(inner, outcome),))
            case tree.Call("Derivative", (body, by)) if _hides(body, by, self.counts):
                raise InputError("It is not written how this depends on the variable.")
        return tree.map_children(node, lambda part: self._translated(part, outcome))

    def _term(self, total: Node, number: int, outcome: int) -> Node:
        body, span = tree.children(total)
        outer = self.indices
        self.indices = outer | {tree.children(span)[0]: tree.Number(str(number))}
        term = self._translated(body, outcome)
        self.indices = outer
        return term

    def _named(self, atom: Node, outcome: int) -> Node:
        is_letter = isinstance(atom, tree.Name)
        is_fixed = is_moment(atom) or (is_letter and plain(atom) in self.fixed)
        key = replaced(atom, self.indices), 0 if is_fixed else outcome
        keeps = is_letter and not key[1] and plain(atom) not in ("E", "I", "pi")
        name = self.names.setdefault(key, plain(atom) if keeps else f"term{len(self.names)}")
        self.atoms.setdefault(name, atom)
        return tree.Name(name)


def _hides(body: Node, by: Node, counts: Collection[Node]) -> bool:
    """May a part that gets a name of its own, such as f(x) or x[i], vary with the variable?"""
    named = (x for x in tree.walk(body) if is_atom(x) or variable_of(x) or is_moment(x))
    parts = [x for x in named if not isinstance(x, tree.Name) and _count(x) not in counts]
    return by not in tree.walk(body) or any(by in tree.walk(x) for x in parts)


def _size(size: str) -> str:
    return size.replace("#", "size")


def _declaration(rows: str, columns: str) -> str:
    if (rows, columns) == SCALAR:
        return "real"
    return f"matrix({_size(rows)}, {_size(columns)})"
