"""A chain of equal (or ordered) quantities. The author states a line, or names a move."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError, suggest
from derive.model import algebra, blame
from derive.model.approximation import MAX_ORDER, agree_to_order, remainder, taylor_terms
from derive.model.chain import Chain, DerivedLine
from derive.model.delta import DeltaMethod
from derive.model.forms import in_textbook_form
from derive.model.unfolding import Unfolding
from derive.notation import Formula, from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, has_operator, names_in, replace_names
from derive.notation.tokens import clauses
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form
from derive.proof.claims.binders import BINDERS
from derive.proof.search.textbook import textbook
from derive.proof.search.tidying import factor, tidy
from numeric.held import hold


class Derivation(Chain):
    """Each method adds one checked step and returns the derivation. A false step raises."""

    # Lines that the author states

    def equals(self, line: Formula, reason: str = "") -> Self:
        """State that the last line equals this one."""
        return self._stated("=", line, reason)

    def at_most(self, line: Formula, reason: str = "") -> Self:
        """State that the last line is at most this one."""
        return self._stated("<=", line, reason)

    def at_least(self, line: Formula, reason: str = "") -> Self:
        """State that the last line is at least this one."""
        return self._stated(">=", line, reason)

    def less_than(self, line: Formula, reason: str = "") -> Self:
        """State that the last line is less than this one."""
        return self._stated("<", line, reason)

    def greater_than(self, line: Formula, reason: str = "") -> Self:
        """State that the last line is greater than this one."""
        return self._stated(">", line, reason)

    def cite(self, line: Formula, theorem: str, sign: str = "=") -> Self:
        """Rest a step on a named theorem. It is not checked, and is marked `cited`."""
        if not theorem.strip():
            raise self.cannot("a cited step needs the name of its theorem.")
        self._keep_direction(sign)
        return self.record(self.stated(line), theorem, Verdict("cited", theorem), sign)

    def approximately(
        self, line: Formula | None = None, *, near: str, order: int = 1, reason: str = ""
    ) -> Self:
        """State an approximation near "x = 0", "n = oo" or "x = a, y = b", or have it found.

        It is checked to be right up to the power `order`: the error is O(distance^(order + 1)).
        """
        self._keep_direction("≈")
        self._check_order(order)
        unfolding, centre = Unfolding(self.model), self._centre(near)
        f = self._evaluated(self.line, unfolding)
        with self._explaining():
            if line is None:
                line = algebra.series(taylor_terms(f, centre, order, self.facts))
            node = self.stated(line)
            verdict = agree_to_order(f, self._evaluated(node, unfolding), centre, order, self.facts)
        why = ", ".join(filter(None, (reason, remainder(centre, order))))
        return self.record(node, why, unfolding.qualified(verdict), "≈")

    def delta_method(self, order: int = 1) -> Self:
        """Expand what is inside each E, Var and Cov about the means, and evaluate the result.

        What is proved is the order of the expansion, and not how near the moments are.
        """
        self._keep_direction("≈")
        self._check_order(order)
        delta = DeltaMethod(self.model, self.facts, order)
        with self._explaining():
            line = delta.expanded(Unfolding(self.model).names(self.line, self.facts, deep=True))
        if not delta.statistics:
            raise self.cannot(f"{plain(self.line)} has no E, Var or Cov of a random quantity.")
        reason = f"delta method: expand to order {order} about the means"
        self.record(line, reason, Verdict.combine(delta.proofs), "≈")
        self.facts = self.facts.assuming(*self.provisos())
        if (found := delta.by_linearity(line, self.facts)) is None:
            return self.closed_form(steps=False)
        in_moments, value, verdict = found
        self.record(in_moments, "linearity", verdict)
        if to_sympy(in_moments) != value:
            self.record(from_sympy(value), "closed form", verdict)
        is_shorter = not value.is_Matrix and len(plain(tidy(value, self.facts))) < len(plain(value))
        return self.simplify() if is_shorter else self

    # Lines that the engine writes

    def by_definition(self, reason: str = "by definition") -> Self:
        """Write out the named quantities in the line or, if it has none, its Pr, E, Var and Cov."""
        unfolding = Unfolding(self.model)
        line = unfolding.names(self.line, self.facts, deep=False)
        if line == self.line:
            line = unfolding.operators(self.line, self.facts)
        if line == self.line:
            line = unfolding.names(self.line, self.facts, deep=False, random=True)
        if line == self.line:
            raise self.cannot(f"nothing in {plain(line)} has a definition to write out.")
        return self.record(
            line, reason, unfolding.qualified(self.model.well_defined(line, self.facts))
        )

    def substitute(self, *results: str, reason: str = "", **values: Formula) -> Self:
        """Put in earlier results, by name, or values that the assumptions give to symbols.

        With no arguments, put in every earlier result that fits, or else use the constraints.
        """
        everything = not (results or values)
        earlier = self.model.results if everything else results
        sources = [c for name in earlier if (c := self.model[name]) is not self and c.is_identity]
        if everything and not _binds(self.line):
            sources = [result for result in sources if result.holds_under(self.facts)]
        used: list[Chain] = []
        line = replace_names(_with_results(self.line, sources, used), self.values(values))
        if line == self.line and everything:
            line = replace_names(
                line, {x.name: from_sympy(v) for x, v in self.facts.solved.items()}
            )
        if line == self.line:
            raise self.cannot(f"there is nothing to substitute in {plain(line)}.")
        reason = reason or ("from above" if used else "substitute")
        usable = not _binds(self.line) and all(r.holds_under(self.facts) for r in used)
        if used and not values and usable:
            return self.record(line, reason, Verdict.combine([result.verdict for result in used]))
        return self.equals(line, reason)

    def factor(self, reason: str = "factor") -> Self:
        """Put the line over one denominator, cancel, and factor."""
        return self._rewritten(lambda e: factor(e, self.facts), reason)

    def expand(self, reason: str = "expand") -> Self:
        """Multiply out the brackets."""
        return self._rewritten(lambda e: sympy.expand(e, power_exp=False), reason)

    def simplify(self, reason: str = "simplify") -> Self:
        """Cancel ratios of factorials, powers and logarithms, using the assumptions."""
        return self._rewritten(lambda e: tidy(e, self.facts), reason)

    def collect(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Write the line as a polynomial in one symbol."""
        x, cs = self._polynomial(symbol)
        line = algebra.in_powers(cs, x)
        return (
            self if line == self.line else self.equals(line, reason or f"collect powers of `{x}`")
        )

    def complete_the_square(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Write a quadratic in one symbol as a square and a remainder."""
        x, cs = self._polynomial(symbol)
        if len(cs) != 3:
            raise self.cannot(f"{plain(self.line)} is not a quadratic in {x}.")
        square, remainder = algebra.completed_square(cs, x)
        line = algebra.total([square, from_sympy(remainder)])
        return self.equals(line, reason or "complete the square")

    def partial_fractions(self, symbol: str | Symbol, reason: str = "partial fractions") -> Self:
        """Split a ratio of polynomials in one symbol into simple fractions."""
        x = self.symbol(symbol)
        if not self.meaning(self.line).is_rational_function(x):
            raise self.cannot(f"{plain(self.line)} is not a ratio of polynomials in {x}.")
        return self._rewritten(lambda e: sympy.apart(e, x), reason)

    def closed_form(self, reason: str = "", *, required: bool = True, steps: bool = True) -> Self:
        """Evaluate the sums, integrals, derivatives and limits in the line, with proof.

        The lines of a textbook calculation come first, each one proved. With `steps=False`, or
        a `reason` of the author's, there is one step.
        If none is found the step is undecided, or is left out when it is not `required`.
        """
        unfolding = Unfolding(self.model)
        node = unfolding.whole(self.line, self.facts)
        if not to_sympy(node).has(*BINDERS):
            has_means, count = has_operator(self.line), len(self.steps)
            self._rewritten(lambda e: tidy(e, self.facts), reason or "simplify", to_sympy(node))
            if steps and not reason and has_means and self.steps[count:]:
                leap = self.steps.pop()
                return self.work_out(leap.line, leap.verdict)
            return self
        known = self.model.space.supported(self.facts, to_sympy(node))
        value, verdict = closed_form(node, known)
        if verdict.status != "proved" and not required:
            return self
        value, verdict = in_textbook_form(value, verdict, self.model.space, self.facts)
        line, verdict = from_sympy(value), unfolding.qualified(verdict)
        if steps and not reason:
            return self.work_out(line, verdict)
        return self.record(line, reason or "closed form", verdict)

    def work_out(self, result: Node, leap: Verdict, reason: str = "closed form") -> Self:
        """Add the worked lines that lead to `result`, which `leap` proves equal to the last."""
        from derive.model.worked import Calculation, has_work_left

        earlier = [x.start for x in self.model.results.values() if x.is_identity]
        calculation = Calculation(
            self.model, self.line, result, leap, self.facts, earlier, self.model.names
        )
        is_workable = leap.status == "proved" and not to_sympy(result).is_Matrix
        if not (lines := calculation.lines() if is_workable else []):
            return self.record(result, reason, leap)
        for line, words, verdict in lines:
            if has_operator(self.line):
                verdict = self._reviewed(line, "=", verdict)  # by the laws themselves
            self.steps.append(DerivedLine("=", line, words, verdict, blame.caller()))
        self._cache.clear()
        last = self.steps[-1]
        verdict = Verdict.combine([leap, last.verdict])
        if sorted(plain(last.line)) == sorted(plain(result)):  # the same parts in another order
            self.steps[-1] = replace(last, line=result, verdict=verdict)
            return self
        is_evaluated = not (has_operator(last.line) or has_work_left(to_sympy(last.line)))
        if is_evaluated and reason == "closed form":
            reason = "simplify"
            if _is_as_good(last.line, result, self.facts):
                self.steps[-1] = replace(last, verdict=verdict)
                return self
        return self.record(result, reason, verdict)

    def _keep_direction(self, sign: str) -> None:
        signs = {sign[0], *(step.sign[0] for step in self.steps)}
        if signs >= {"<", ">"}:
            raise self.cannot("a chain of inequalities must keep to one direction.")
        if "≈" in signs and signs & {"<", ">"}:
            raise self.cannot("an approximation and an inequality say nothing together.")

    def _check_order(self, order: int) -> None:
        if not (isinstance(order, int) and 0 <= order <= MAX_ORDER):
            raise self.cannot(f"the order is a whole number from 0 to {MAX_ORDER}, not {order!r}.")

    def _centre(self, near: str) -> dict[Symbol, Expr]:
        centre = {}
        for clause in clauses(near.replace("->", "=")):
            name, _, value = clause.partition("=")
            if not value.strip() or not isinstance(x := self.read(name), tree.Name):
                raise self.cannot(f'write the point as in near="x = 0", not as {near!r}.')
            if x.text not in (present := self.model.symbols_in(self.line) | names_in(self.line)):
                raise self.cannot(f"{x.text} is not in the line.{suggest(x.text, present)}")
            centre[Symbol(x.text)] = self.meaning(value)
        tied = sympy.Tuple(*centre.values(), *self.facts.equalities)
        if not centre or tied.has(*centre):
            raise self.cannot(
                "the symbols that move must be free of each other and of constraints."
            )
        return centre

    def _evaluated(self, line: Node, unfolding: Unfolding) -> Expr:
        """A line with its names written out, and its binders evaluated if they can be."""
        expr = to_sympy(node := unfolding.whole(line, self.facts))
        if expr.has(*BINDERS):
            value, proof = closed_form(node, self.facts)
            if proof.status == "proved":
                unfolding.relied.append(lambda: proof)
                return hold(value)
        return expr

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.cannot(str(error)) from None

    def _reviewed(self, line: Node, sign: str, verdict: Verdict) -> Verdict:
        """The lines of an approximation differ. Its premises have had their second opinion."""
        return verdict if sign == "≈" else super()._reviewed(line, sign, verdict)

    def _stated(self, sign: str, line: Formula, reason: str) -> Self:
        self._keep_direction(sign)
        node = self.stated(line)
        verdict = self.model.judge(tree.Relation((self.line, node), (sign,)), self.facts)
        return self.record(node, reason, verdict, sign)

    def _rewritten(
        self, rewrite: Callable[[Expr], Expr], reason: str, expr: Expr | None = None
    ) -> Self:
        """Rewrite `expr`, or else the line with its named quantities and operators folded."""
        expr = to_sympy(self.line) if expr is None else expr
        line = from_sympy(expr.applyfunc(rewrite) if expr.is_Matrix else rewrite(expr))
        return self if line == self.line else self.equals(line, reason)

    def _polynomial(self, symbol: str | Symbol) -> tuple[Symbol, list[Expr]]:
        x = self.symbol(symbol)
        if (cs := algebra.coefficients(to_sympy(self.line), x)) is None:
            raise self.cannot(f"{plain(self.line)} is not a polynomial in {x}.")
        return x, cs

    def _evidence(self, verdict: Verdict) -> str:
        text = blame.evidence(verdict)
        if verdict.counterexample is None and verdict.left is None:
            return text
        before = self.model.unfolded(self.line, self.facts)
        if to_sympy(before).is_Matrix:
            return text
        value, proof = closed_form(before, self.facts)
        if proof.status == "proved" and len(shorter := plain(value)) < len(plain(before)):
            text += f"\nThe first line simplifies to {shorter}."
        return text


def _is_as_good(line: Node, simplified: Node, facts: Assumptions) -> bool:
    """Has the line nothing left to cancel, and is the other form too little shorter for a step?"""
    text, value = plain(line), to_sympy(line)
    if value.has(*BINDERS) or value.is_rational_function():  # the other form is factored
        return False
    is_tidy = text == plain(textbook(value, facts))
    return is_tidy and len(text) <= 1.25 * len(plain(simplified))


def _binds(node: Node) -> bool:
    """Does a symbol change its meaning somewhere inside? An earlier result may not hold there."""
    calls = (part for part in tree.walk(node) if isinstance(part, tree.Call))
    return any(bound_by(call) or call.function == "Derivative" for call in calls)


def _with_results(node: Node, results: list[Chain], used: list[Chain]) -> Node:
    """Each part that starts an earlier result, or names one, replaced by where that ended."""
    if isinstance(node, tree.Operator | tree.Apply | tree.Name | tree.Call):
        for result in reversed(results):
            same = type(node) is type(result.start) and to_sympy(node) == to_sympy(result.start)
            named = node == tree.Name(result.name) and result.model.definition(result.name)
            if same or (named and named.result):
                used.append(result)
                return result.line
    if isinstance(node, tree.Operator):
        return node
    return tree.map_children(node, lambda part: _with_results(part, results, used))
