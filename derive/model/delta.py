"""The delta method: a moment of g(X), with g replaced by its expansion about the mean of X."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError
from derive.model import algebra
from derive.model.approximation import agree_to_order, taylor_terms
from derive.model.unfolding import Unfolding
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form
from derive.proof.claims.binders import fresh
from numeric import held

if TYPE_CHECKING:
    from derive.model.model import Model


class DeltaMethod:
    """One line being expanded. `proofs` holds those of each mean and of each expansion's order."""

    def __init__(self, model: "Model", facts: Assumptions, order: int) -> None:
        self.model, self.facts, self.order = model, facts, order
        self.proofs: list[Verdict] = []
        self.centre: dict[Expr, Expr] = {}

    def expanded(self, node: Node) -> Node:
        """The line with the arguments of each E, Var and Cov expanded."""
        if isinstance(node, tree.Operator) and node.name != "Pr":
            arguments = tuple(self._polynomial(g, node.given) for g in node.arguments)
            return tree.Operator(node.name, arguments, node.given)
        return node if isinstance(node, tree.Operator) else tree.map_children(node, self.expanded)

    def _polynomial(self, argument: Node, given: tuple[Node, ...]) -> Node:
        unfolding = Unfolding(self.model)
        g = to_sympy(unfolding.names(argument, self.facts, deep=True, random=True))
        marks: dict[Expr, Symbol] = {}
        for statistic in dict.fromkeys(self._statistics(g)):
            marks[statistic] = statistic if statistic.is_Symbol else fresh("u", g, *marks.values())
            self.centre[statistic] = self._mean(statistic, given)
        if not marks:
            return argument
        g, centre = g.xreplace(marks), {x: self.centre[s] for s, x in marks.items()}
        terms = taylor_terms(g, centre, self.order, self.facts)
        polynomial = sympy.Add(*(c * monomial for c, monomial in terms))
        verdict = agree_to_order(g, polynomial, centre, self.order, self.facts)
        self.proofs.append(unfolding.qualified(verdict))
        back = {x.name: from_sympy(statistic) for statistic, x in marks.items()}
        return replace_names(algebra.series(terms), back)

    def _statistics(self, g: Basic) -> Iterator[Expr]:
        """What g is a function of: random variables, and sums over a sample."""
        if g.free_symbols.isdisjoint(self.model.space.random):
            return
        if isinstance(g, Symbol | sympy.Indexed | held.Sum):
            yield g
        else:
            for part in g.args:
                yield from self._statistics(part)

    def _mean(self, statistic: Expr, given: tuple[Node, ...]) -> Expr:
        unfolding = Unfolding(self.model)
        mean = unfolding.whole(tree.Operator("E", (from_sympy(statistic),), given), self.facts)
        value, proof = closed_form(mean, self.facts)
        if proof.status != "proved" or value.has(sympy.oo, -sympy.oo):
            raise InputError(f"no finite mean of {plain(statistic)} was found to expand about.")
        self.proofs.append(unfolding.qualified(proof))
        return held.hold(value)
