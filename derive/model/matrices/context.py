"""What a model's names mean in a formula with symbolic matrices."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Expr

from derive.errors import InputError
from derive.notation import Node, tree
from derive.notation.editing import names_in, replace_names
from derive.notation.tokens import clauses
from derive.proof import Assumptions, Verdict, budget, decide_matrices, verify
from derive.proof.kernel.matrices.shapes import Shapes
from derive.proof.matrix_values import to_matrix_expr
from derive.proof.search.matrices.rewriting import Rewriter

if TYPE_CHECKING:
    from derive.model.names import Definition
    from derive.model.scope import ModelScope


class MatrixContext:
    """Facts in which the model's definitions and results are definitions of the matrix prover."""

    def __init__(self, scope: "ModelScope", facts: Assumptions, *formulas: Node) -> None:
        self.scope, self._assumed = scope, facts
        self.relied: list[Verdict] = []  # of the results that are named
        self._bodies: dict[str, Node] = {}
        self.formulas = [self._taken_in(formula) for formula in formulas]
        for formula in facts.matrices.formulas:
            self._taken_in(formula)
        declared = {*facts.names, *self._bodies}
        named = names_in(tree.Items((*formulas, *self._bodies.values())))
        for name, known in scope.definitions.items():  # a line may come to use one of these
            is_matrix = name in scope.matrix_names and not known.parameters
            if is_matrix and names_in(known.body) <= declared | named:
                declared.add(name)
                self._taken_in(tree.Name(name))
        definitions = {**facts.matrices.definitions, **self._bodies}
        self.facts = facts.with_matrices(replace(facts.matrices, definitions=definitions))
        self.shapes = Shapes(self.facts, *self.formulas)

    def _taken_in(self, node: Node) -> Node:
        """The formula with its named functions applied. Its other names become definitions."""
        if isinstance(node, tree.Apply) and (known := self.scope.definition(node.function.text)):
            if len(node.arguments) != len(known.parameters):
                raise InputError(f"{node.function.text} takes {len(known.parameters)} argument(s).")
            values = dict(zip(known.parameters, node.arguments))
            return self._taken_in(replace_names(known.body, values))
        if not isinstance(node, tree.Name):
            return tree.map_children(node, self._taken_in)
        if node.text in self.scope.space.names:
            raise InputError(
                f"{node.text} is a scalar random variable, which cannot be mixed with matrices."
            )
        if node.text not in self._bodies and (known := self.scope.definition(node.text)):
            self._bodies[node.text] = self._taken_in(self._body(node.text, known))
        return node

    def _body(self, name: str, known: "Definition") -> Node:
        if known.parameters:
            raise InputError(f"{name} is a function. Write {name}({', '.join(known.parameters)}).")
        if (result := known.result) is None:
            return known.body
        if {*clauses(result.facts.text)} <= {*clauses(self._assumed.text)}:
            self.relied.append(result.verdict)
            return known.body
        if isinstance(result.start, tree.Relation):
            raise InputError(
                f"{name} was solved assuming {result.facts.text}. Assume that here too."
            )
        return result.start

    def verify(self, timeout: float) -> Verdict:
        """The verdict on the one formula. If it has no matrix, the scalar prover goes first."""
        (claim,) = self.formulas
        if self.facts.matrices.occur_in(claim):
            return self.judge(claim, timeout)
        return verify(claim, assume=self.facts, timeout=timeout)

    def closed_form(self, timeout: float) -> tuple[Expr, Verdict]:
        """The one formula worked out, in SymPy, and the proof."""
        line, verdict = self.rewritten(self.formulas[0], Rewriter.worked_out, timeout)
        return to_matrix_expr(self.opened(line), self.shapes), verdict

    def judge(self, claim: Node, timeout: float = 10) -> Verdict:
        """The verdict on a claim, which is no stronger than that of the results it names."""
        with budget.time_limit(timeout):
            return self._qualified(decide_matrices.decide(claim, self.facts))

    def rewritten(
        self, node: Node, move: Callable[[Rewriter, Node], Node], timeout: float = 10
    ) -> tuple[Node, Verdict]:
        """The line that a move writes, and its proof."""
        with budget.time_limit(timeout):
            line, verdict = decide_matrices.rewritten(node, self.facts, move)
        return line, self._qualified(verdict)

    def _qualified(self, verdict: Verdict) -> Verdict:
        if all(x.status == "proved" and not x.conditions for x in self.relied):
            return verdict
        if verdict.status == "refuted" and all(x.status == "proved" for x in self.relied):
            return verdict
        if verdict.status == "refuted":
            return Verdict("undecided", f"It names a result that is not proved. {verdict.reason}")
        return Verdict.combine([verdict, *self.relied])

    def check(self) -> None:
        """Raise an error unless the shapes in each formula conform."""
        for node in self.formulas:
            is_claim = isinstance(node, tree.Relation | tree.Logic | tree.Distributed)
            (self.shapes.check if is_claim else self.shapes.of)(node)

    def opened(self, node: Node, deep: bool = True) -> Node:
        """The formula with each definition written out."""
        if isinstance(node, tree.Name) and (body := self.facts.matrices.definitions.get(node.text)):
            return self.opened(body) if deep else body
        return tree.map_children(node, lambda part: self.opened(part, deep))
