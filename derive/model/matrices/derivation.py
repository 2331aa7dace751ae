"""A chain of equal matrices, or of scalars that are made of matrices."""

from collections.abc import Callable
from typing import Self

from sympy import Symbol

from derive.model.derivation import Derivation
from derive.model.matrices.chain import MatrixChain
from derive.model.matrices.worked import worked_lines
from derive.notation import Formula, Node, plain, tree
from derive.notation.editing import replace_names
from derive.proof import Verdict
from derive.proof.kernel.matrices.products import sized
from derive.proof.kernel.matrices.shapes import SCALAR
from derive.proof.search.matrices.rewriting import Rewriter, folded, is_evaluable, without_brackets
from derive.proof.search.matrices.solving import Unknown


class MatrixDerivation(MatrixChain, Derivation):
    """The moves of a `Derivation`, on symbolic matrices."""

    approximately = delta_method = collect = partial_fractions = MatrixChain.for_scalars

    def by_definition(self, reason: str = "by definition") -> Self:
        """Write out the named quantities in the line."""
        context = self.context(self.line)
        if (line := context.opened(context.formulas[0], deep=False)) == self.line:
            raise self.cannot(f"nothing in {plain(line)} has a definition to write out.")
        return self.equals(line, reason)

    def substitute(self, *results: str, reason: str = "", **values: Formula) -> Self:
        """Put in earlier results, by name, or values that the assumptions give to symbols."""
        names = results if results or values else self.model.results
        known = {x: self.model.definition(self.model[x].name) for x in names if x != self.name}
        bodies = {x: found.body for x, found in known.items() if found}
        if (line := replace_names(self.line, bodies | self.values(values))) == self.line:
            raise self.cannot(f"there is nothing to substitute in {plain(line)}.")
        return self.equals(line, reason or ("substitute" if values else "from above"))

    def expand(self, reason: str = "expand") -> Self:
        """Multiply out the brackets, keeping the order of the factors."""
        return self._moved(Rewriter.expanded, reason)

    def factor(self, reason: str = "factor") -> Self:
        """Take out the factors that terms share, on the left and on the right."""
        return self._moved(Rewriter.factored, reason)

    def simplify(self, reason: str = "simplify") -> Self:
        """Shorten the line, using the assumptions and definitions."""
        return self._moved(Rewriter.simplified, reason)

    def closed_form(self, reason: str = "", *, required: bool = True, steps: bool = True) -> Self:
        """Evaluate the derivatives, sums over entries, means and covariances in the line."""
        count = len(self.steps)
        self._moved(Rewriter.worked_out, reason or "closed form", required)
        if steps and not reason and self.steps[count:] and self.steps[-1].verdict.theorem:
            leap = self.steps.pop()
            context = self.context(self.line)
            for step in worked_lines(context, context.formulas[0], leap.line, leap.verdict):
                self.record(*step)
            verdict = Verdict.combine([leap.verdict, *(x.verdict for x in self.steps[count:][-1:])])
            is_evaluated = not any(map(is_evaluable, tree.walk(self.line)))
            self.record(leap.line, "simplify" if is_evaluated else "closed form", verdict)
        return self

    def complete_the_square(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Write a quadratic in x as (x - m).T*A*(x - m) and a remainder, if A is invertible."""
        context = self.context(self.line)
        name, (line,) = self.variable(symbol, context), context.formulas
        with self.searching():
            forms = Rewriter(context.shapes).forms(line, [name])
            square = Unknown(forms, name).square(forms.of(line))
        square = folded(square, context.facts.matrices.definitions)
        return self.equals(square, reason or "complete the square")

    def _moved(
        self, move: Callable[[Rewriter, Node], Node], reason: str, required: bool = True
    ) -> Self:
        context = self.context(self.line)
        line, verdict = context.rewritten(context.formulas[0], move)
        is_same = without_brackets(line) == without_brackets(self.line)
        if is_same and (verdict.status == "proved" or not required):
            return self
        return self.record(line, reason, verdict)

    def _stated(self, sign: str, line: Formula, reason: str) -> Self:
        self._keep_direction(sign)
        node = self.stated(line)
        context = self.context(tree.Relation((self.line, node), (sign,)))
        if node == tree.Number("0"):  # it takes the shape of the line before
            shape = context.shapes.of(tree.children(context.formulas[0])[0])
            node = node if shape == SCALAR else sized("ZeroMatrix", *shape)
        return self.record(node, reason, context.judge(context.formulas[0]), sign)

    def _evidence(self, verdict: Verdict) -> str:
        return verdict.reason
