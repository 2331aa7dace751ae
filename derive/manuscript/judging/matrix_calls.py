"""Put a step of matrix algebra to the matrix prover, under inferred shapes.

The screen sees the step with every matrix 1 by 1, where any identity must hold too.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.expectations import is_plain_mean
from derive.manuscript.context.matrices import as_numbers, is_identity, is_matrix_algebra
from derive.manuscript.context.ranges import relation
from derive.manuscript.context.shapes import SCALAR, Shaping, infer, is_atom
from derive.manuscript.float_check import Look
from derive.manuscript.judging.prover_calls import HASTY, PATIENT, Trial, as_step
from derive.manuscript.linear import is_moment
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, product, variable_of
from derive.notation.tree import Node
from derive.proof import Assumptions, verify

NO_SHAPES = Step("undecided", "No shapes were found under which the matrix prover can take it.")
_WEIGHTS = ("2", "3", "6")  # a mean is tested on three outcomes, with the reciprocals as chances


class MatrixTrial(Trial):
    """A trial of claims that may hold matrices. `matrices` are the letters declared so."""

    def __init__(
        self,
        facts: Assumptions,
        fixed: Collection[str],
        hints: Collection[Node],
        matrices: Collection[str],
    ) -> None:
        super().__init__(facts, fixed, hints)
        self.matrices = matrices
        self._kinds: dict[Node, bool] = {}
        self._of_numbers = Trial(facts, fixed, hints)

    def has_matrices(self, claim: WrittenClaim) -> bool:
        for side in claim.sides:
            if side not in self._kinds:
                self._kinds[side] = is_matrix_algebra(side, self.matrices)
        return any(self._kinds[side] for side in claim.sides)

    def exactly(self, claim: WrittenClaim, seconds: float = PATIENT) -> Step:
        return NO_SHAPES if self.has_matrices(claim) else super().exactly(claim, seconds)

    def refute(self, claim: WrittenClaim, patient: bool = True) -> Step:
        step = super().refute(claim, patient)
        return NO_SHAPES if step.status in HOLDS and self.has_matrices(claim) else step

    def prove(self, claim: WrittenClaim, seconds: float = HASTY) -> Step:
        if not self.has_matrices(claim):
            return super().prove(claim, seconds)
        if self._elsewhere or self.look(claim) is not Look.TRUE:
            return NO_SHAPES
        whole = infer(claim, self.matrices)
        if not whole and _is_derivative(claim.left):  # a gradient may be laid out as a row
            claim = claim._replace(left=tree.Call("transpose", (claim.left,)))
            whole = infer(claim, self.matrices)
        parts = reversed([*_differing(claim)])
        part = next((x for x in parts if self._of_numbers.look(as_numbers(x)) is Look.TRUE), claim)
        step = NO_SHAPES
        for attempt in dict.fromkeys((part, claim)):
            inherits = whole and not any(map(is_identity, attempt.parts()))
            if shaping := whole if inherits or attempt is claim else infer(attempt, self.matrices):
                step = self._with_forms_unknown(attempt, shaping, seconds / 2)
                if step.status not in HOLDS:
                    step = _Question(attempt, shaping, self.fixed).verdict(seconds / 2)
                if step.status in HOLDS:
                    break
        return step

    def _with_forms_unknown(self, claim: WrittenClaim, shaping: Shaping, seconds: float) -> Step:
        """A step between numbers, with each quadratic form or determinant an unknown function."""
        if shaping.of(claim.left) != SCALAR or any(map(_is_derivative, claim.parts())):
            return NO_SHAPES
        hidden = claim.map(lambda side: _forms_unknown(side, shaping))
        if self._of_numbers.look(hidden) is not Look.TRUE:
            return NO_SHAPES
        step = self._of_numbers.prove(hidden, seconds)
        return step if step.status in HOLDS else NO_SHAPES


def _is_derivative(node: Node) -> bool:
    return isinstance(node, tree.Call) and node.function == "Derivative"


def _differing(claim: WrittenClaim) -> Iterator[WrittenClaim]:
    """The claim, and the ever smaller parts in which alone its sides differ."""
    yield claim
    left, right = (list(tree.children(side)) for side in claim.sides)
    pairs = [(a, b) for a, b in zip(left, right) if a != b]
    if len(left) == len(right) and len(pairs) == 1 and not any(map(is_atom, claim.sides)):
        ((a, b),) = pairs
        changed = tree.map_children(claim.left, lambda x: b if x is a else x)
        if changed == claim.right and not isinstance(a, tree.Items):
            yield from _differing(WrittenClaim(a, "=", b))


def _forms_unknown(node: Node, shaping: Shaping) -> Node:
    def unknown(form: Node) -> Node:
        names = tuple(map(tree.Name, sorted(free_names(form))))
        return tree.Apply(tree.Name(plain(form)), names or (tree.Number("1"),))

    if is_atom(node) or isinstance(node, tree.Items):
        return node
    if isinstance(node, tree.Mul):
        numbers = [_forms_unknown(x, shaping) for x in node.factors if shaping.of(x) == SCALAR]
        others = [x for x in node.factors if shaping.of(x) != SCALAR]
        return product([*numbers, unknown(product(others))] if others else numbers)
    parts = tree.children(node)[:1] if variable_of(node) or is_moment(node) else tree.children(node)
    if any(shaping.of(part) != SCALAR for part in parts):
        return unknown(node)
    return tree.map_children(node, lambda x: _forms_unknown(x, shaping) if x in parts else x)


class _Question:
    """A claim in the notation of the matrix prover, with the assumptions that declare it."""

    def __init__(self, claim: WrittenClaim, shaping: Shaping, fixed: Collection[str]) -> None:
        self.written, self.shaping, self.fixed = claim, shaping, fixed
        self.names: dict[tuple[Node, int], str] = {}  # of each atom, at each outcome
        self.is_sampled = False

    def verdict(self, seconds: float) -> Step:
        """Proved as it stands, or else with its square matrices presumed symmetric."""
        step = NO_SHAPES
        with suppress(InputError):
            claim = relation(*self.written.map(self._translated))
            shapes = {name: self.shaping.of(atom) for (atom, _), name in self.names.items()}
            declared = [f"{name} {_declaration(*shape)}" for name, shape in shapes.items()]
            for symmetric in dict.fromkeys(((), self._never_transposed())):
                presumed = [f"{name} symmetric" for name in symmetric]
                facts = Assumptions(", ".join([*declared, *presumed]))
                step = as_step(verify(claim, assume=facts, timeout=seconds), presumed)
                if step.status in HOLDS:
                    break
        if self.is_sampled and step.status in HOLDS:
            step = replace(step, status="tested", reason="It holds for a law on three points.")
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
            for (atom, outcome), name in self.names.items()
            if atom not in transposed and not outcome and self._is_square(atom)
        )

    def _is_square(self, atom: Node) -> bool:
        rows, columns = self.shaping.of(atom)
        return rows == columns != "1"

    def _kinds(self) -> list[str]:
        kinds: dict[str, dict[str, None]] = {"matrix": {}, "square": {}, "vector": {}}
        for atom, _ in self.names:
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
            case tree.Call("Derivative", (body, by)) if _hides(body, by):
                raise InputError("It is not written how this depends on the variable.")
        return tree.map_children(node, lambda part: self._translated(part, outcome))

    def _named(self, atom: Node, outcome: int) -> Node:
        is_letter = isinstance(atom, tree.Name)
        is_fixed = is_moment(atom) or (is_letter and plain(atom) in self.fixed)
        key = atom, 0 if is_fixed else outcome
        keeps = is_letter and not key[1] and plain(atom) not in ("E", "I", "pi")
        name = plain(atom) if keeps else f"term{len(self.names)}"
        return tree.Name(self.names.setdefault(key, name))


def _hides(body: Node, by: Node) -> bool:
    """May a part that gets a name of its own, such as f(x) or x[i], vary with the variable?"""
    named = (x for x in tree.walk(body) if is_atom(x) or variable_of(x) or is_moment(x))
    parts = [x for x in named if not isinstance(x, tree.Name)]
    return by not in tree.walk(body) or any(by in tree.walk(x) for x in parts)


def _size(size: str) -> str:
    return size.replace("#", "size")


def _declaration(rows: str, columns: str) -> str:
    if (rows, columns) == SCALAR:
        return "real"
    return f"matrix({_size(rows)}, {_size(columns)})"
