"""A chain of matrix equations. Two have the same solutions if each is a multiple of the other."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import sympy
from sympy import Basic, Symbol

from derive.errors import InputError
from derive.model.chain import Chain
from derive.model.equations import Equations
from derive.model.matrices.chain import MatrixChain
from derive.model.matrices.worked import worked_lines
from derive.notation import Formula, Node, from_sympy, plain, tree
from derive.notation.editing import names_in
from derive.proof import Verdict
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.matrices.syntax import is_zero
from derive.proof.search.matrices.columns import multiplied
from derive.proof.search.matrices.factoring import PolynomialWriter
from derive.proof.search.matrices.rewriting import Rewriter, folded, is_evaluable, without_brackets
from derive.proof.search.matrices.solving import Root, Unknown, inverses

if TYPE_CHECKING:
    from derive.model.model import Model


class MatrixEquations(MatrixChain, Equations):
    """The moves of `Equations`, on one equation between symbolic matrices."""

    clear_denominators = collect = complete_the_square = MatrixChain.for_scalars
    drop_root = change_variables = MatrixChain.for_scalars

    _solved_at: int | None = None  # the number of steps up to the last `solve_for`

    def __init__(self, model: "Model", name: str, start: Node, assume: str) -> None:
        super().__init__(model, name, start, assume)
        self._sides_of(start)

    @property
    def root(self) -> Node | None:
        """After `solve_for`, the value of the unknown. The result's name then stands for it."""
        return self._sides_of(self.line)[1] if self._solved_at == len(self.steps) else None

    @property
    def value(self) -> Node:
        """The root if the equation is solved, and otherwise its left side less its right."""
        return self.root or self._gap(self.line)

    @property
    def expr(self) -> Basic:
        """The last line in SymPy."""
        return sympy.Eq(*map(self.meaning, self._sides_of(self.line)), evaluate=False)

    @property
    def outputs(self) -> list[Chain]:
        """The results that `function` computes."""
        return [self]

    def closed_form(self, reason: str = "") -> Self:
        """Evaluate the derivatives, sums and means on each side, in one step if given a reason."""
        context = self.context(*self._sides_of(self.line))
        sides, proofs, last = [*context.formulas], [], "closed form"
        for k, side in enumerate(context.formulas):
            if not any(map(is_evaluable, tree.walk(side))):
                continue
            value, proof = context.rewritten(side, Rewriter.worked_out)
            proofs.append(proof)
            lines = (
                worked_lines(context, side, value, proof) if proof.theorem and not reason else ()
            )
            for sides[k], words, verdict in lines:
                proofs.append(verdict)
                self.record(
                    _equation(*sides), words, Verdict.by(Axiom.SAME_SOLUTIONS, *proofs), "<=>"
                )
            last = "closed form" if any(map(is_evaluable, tree.walk(sides[k]))) else "simplify"
            sides[k] = value
        if not proofs:
            return self
        verdict = Verdict.by(Axiom.SAME_SOLUTIONS, *proofs)
        return self.record(_equation(*sides), reason or last, verdict, "<=>")

    def solve_for(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Solve A*x*B = C for x, on condition that A and B are invertible."""
        name, root = self._root_for(symbol, self.line)
        line, left = _equation(tree.Name(name), root.value), [root.scale, *root.left]
        if not reason and self._collect(name, root):
            left = root.left
        verdict = self._same_solutions(line, left, root.right)
        self.record(line, reason or f"solve for `{name}`", verdict, "<=>")
        self._solved_at = len(self.steps)
        return self

    def _collect(self, name: str, root: Root) -> bool:
        """Add the line A*x*B = C, as the normal equations are, if it is new and is proved."""
        if not (root.left or root.right) or any(
            name in names_in(x) for x in root.left + root.right
        ):
            return False
        context = self.context(multiplied([*root.left, root.value, *root.right]))
        constant, _ = context.rewritten(context.formulas[0], Rewriter.simplified)
        line = _equation(multiplied([*root.left, tree.Name(name), *root.right]), constant)
        if without_brackets(line) == without_brackets(self.line):
            return False
        verdict = self._same_solutions(line, [root.scale], [])
        if verdict.status != "proved" or verdict.conditions:
            return False
        self.record(line, f"collect the terms in `{name}`", verdict, "<=>")
        return True

    def multiply_by(self, multiplier: Formula, reason: str = "") -> Self:
        """Multiply both sides on the left, on condition that a square multiplier is invertible."""
        node = self.read(multiplier)
        line = _equation(
            *(x if is_zero(x) else multiplied([node, x]) for x in self._sides_of(self.line))
        )
        reason, context = reason or f"multiply by `{plain(node)}`", self.context(node)
        if context.shapes.of(context.formulas[0]).is_square:
            return self.record(
                line, reason, self._same_solutions(line, inverses([node]), []), "<=>"
            )
        identity = self._proved(self._gap(line), multiplied([node, self._gap(self.line)]))
        return self.record(line, reason, identity, "=>")

    def divide_by(self, divisor: Formula, reason: str = "") -> Self:
        """Multiply both sides on the left by an inverse."""
        node = self.read(divisor)
        return self.multiply_by(inverses([node])[0], reason or f"divide by `{plain(node)}`")

    def rearrange(self, line: Formula, reason: str = "rearrange") -> Self:
        """State the next equation. It must hold wherever the last one does."""
        node = self.stated(line)
        context = self.context(self.line, node)
        context.shapes.check(context.formulas[1])
        for before, after in self._multiples(node):
            if (verdict := self._same_solutions(node, before, after)).status == "proved":
                return self.record(node, reason, verdict, "<=>")
        matrices = context.facts.matrices
        relations = (*matrices.relations, context.formulas[0])
        context.facts = context.facts.with_matrices(replace(matrices, relations=relations))
        return self.record(node, reason, context.judge(context.formulas[1]), "=>")

    def _multiples(self, line: Node) -> list[tuple[list[Node], list[Node]]]:
        """Guesses at the factors, on the left and on the right, that take a line to the last."""
        context = self.context(self._gap(self.line), self._gap(line))
        guesses: list[tuple[list[Node], list[Node]]] = []
        if len({context.shapes.of(gap) for gap in context.formulas}) > 1:
            return guesses
        with suppress(InputError), self.searching():
            forms = Rewriter(context.shapes).forms(tree.Add(tuple(context.formulas)), opened=True)
            writer, gaps = PolynomialWriter(forms.algebra), map(forms.of, context.formulas)
            old, new = (writer.terms(forms.algebra.reduced(gap)) for gap in gaps)
            ratios = {sympy.cancel(old[word] / new[word]) for word in old.keys() & new.keys()}
            guesses += [([writer.scalar(ratio)], []) for ratio in ratios if len(ratios) == 1]
        for solved, other in ((line, self.line), (self.line, line)):
            if isinstance(x := self._sides_of(solved)[0], tree.Name):
                with suppress(InputError):
                    root = self._root_for(x.text, other)[1]
                    left, right = [root.scale, *root.left], root.right
                    is_forward = solved is line
                    guesses.append(
                        (left, right) if is_forward else (inverses(left), inverses(right))
                    )
        return [*guesses, *(([from_sympy(sympy.S(sign))], []) for sign in (1, -1))]

    def _root_for(self, symbol: str | Symbol, line: Node) -> tuple[str, Root]:
        context = self.context(self._gap(line))
        name, (gap,) = self.variable(symbol, context), context.formulas
        with self.searching():
            forms = Rewriter(context.shapes).forms(gap, [name])
            root = Unknown(forms, name).root(forms.of(gap))
            value = folded(root.value, context.facts.matrices.definitions)
            return name, root._replace(value=Rewriter(context.shapes).simplified(value))

    def _same_solutions(self, line: Node, before: list[Node], after: list[Node]) -> Verdict:
        """Prove that old = before*new*after, and that new = before^-1*old*after^-1."""
        old, new = self._gap(self.line), self._gap(line)
        forward = self._proved(new, tree.Mul((*inverses(before), old, *inverses(after))))
        backward = self._proved(old, tree.Mul((*before, new, *after)))
        return Verdict.by(Axiom.SAME_SOLUTIONS, forward, backward)

    def _proved(self, left: Node, right: Node) -> Verdict:
        context = self.context(_equation(left, right))
        return context.judge(context.formulas[0])

    def _sides_of(self, line: Node) -> tuple[Node, ...]:
        if not (isinstance(line, tree.Relation) and line.signs == ("=",)):
            raise self.cannot(f"with matrices, a line is one equation, not {plain(line):.200}.")
        return line.sides

    def _gap(self, line: Node) -> Node:
        left, right = self._sides_of(line)
        if is_zero(left) or is_zero(right):
            return left if is_zero(right) else tree.Neg(right)
        return tree.Add((left, tree.Neg(right)))

    def _evidence(self, verdict: Verdict) -> str:
        return verdict.reason


def _equation(*sides: Node) -> Node:
    return tree.Relation(sides, ("=",))
