"""Put a step of matrix algebra to the matrix prover, under inferred shapes.

The screen sees the step with every matrix 1 by 1, where any identity must hold too.
"""

from collections.abc import Collection, Iterator

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.matrices import as_numbers, is_identity, is_matrix_algebra
from derive.manuscript.context.shapes import SCALAR, Shaping, infer, is_atom
from derive.manuscript.float_check import Look
from derive.manuscript.judging.matrix_questions import NO_SHAPES, matrix_verdict
from derive.manuscript.judging.prover_calls import HASTY, PATIENT, Trial
from derive.manuscript.linear import is_moment
from derive.manuscript.results import HOLDS, Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, product, variable_of
from derive.notation.tree import Node
from derive.proof import Assumptions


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
                    step = matrix_verdict(attempt, shaping, self.fixed, seconds / 2)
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
        is_determinant = isinstance(node, tree.Call) and node.function == "Abs"
        return unknown(tree.Call("det", tuple(parts)) if is_determinant else node)
    return tree.map_children(node, lambda x: _forms_unknown(x, shaping) if x in parts else x)
