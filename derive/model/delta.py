"""The delta method: a moment of g(X), with g replaced by its expansion about the mean of X."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError
from derive.model import algebra
from derive.model.approximation import agree_to_order, taylor_terms
from derive.model.moving import is_binder
from derive.model.unfolding import Unfolding
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.claims.binders import fresh, substitute
from derive.proof.search.tidying import tidy
from numeric import held

if TYPE_CHECKING:
    from derive.model.model import Model


class DeltaMethod:
    """One line being expanded. `proofs` holds those of each mean and of each expansion's order."""

    def __init__(self, model: "Model", facts: Assumptions, order: int) -> None:
        self.model, self.facts, self.order = model, facts, order
        self.proofs: list[Verdict] = []
        self.centre: dict[Expr, Expr] = {}
        self._coefficients: dict[Symbol, Expr] = {}
        self._operators: dict[Node, Node] = {}

    def expand(self, line: Node) -> Node:
        """The line with the arguments of each E, Var and Cov expanded."""
        self._lettered = self._expanded(line)
        return self._written(line)

    def value(self, facts: Assumptions) -> tuple[Expr, Verdict] | None:
        """The expanded line in closed form. It is found for any coefficients, which then go in."""
        unfolding, letters = Unfolding(self.model), self._coefficients
        general, proof = closed_form(unfolding.whole(self._lettered, facts), facts)
        proof, general = unfolding.qualified(proof), held.hold(general)
        is_general = not any(x.name in c for x in letters for c in proof.conditions)
        if proof.status != "proved" or not is_general or general.is_Matrix:
            return None
        value = substitute(general, letters)
        forms = [tidy(value, facts)]
        if letters and general.is_polynomial(*letters):
            terms = sympy.Poly(general, *letters).as_dict().items()
            parts = (c * sympy.Mul(*map(pow, letters.values(), powers)) for powers, c in terms)
            forms.append(sympy.Add(*(tidy(part, facts) for part in parts)))
        shortest = min(forms, key=lambda form: len(plain(form)))
        return shortest, Verdict.combine([proof, verify(value, shortest, assume=facts)])

    def _expanded(self, node: Node) -> Node:
        """With a letter for each coefficient."""
        if is_binder(node) and any(isinstance(x, tree.Operator) for x in tree.walk(node)):
            raise InputError("a moment under a sum, integral, limit or derivative is not expanded.")
        if not isinstance(node, tree.Operator):
            return tree.map_children(node, self._expanded)
        if node.name == "Pr":
            return node
        pairs = [self._polynomial(g, node.given) for g in node.arguments]
        written, lettered = (tree.Operator(node.name, x, node.given) for x in zip(*pairs))
        self._operators[node] = written
        return lettered

    def _written(self, node: Node) -> Node:
        if isinstance(node, tree.Operator):
            return self._operators.get(node, node)
        return tree.map_children(node, self._written)

    def _polynomial(self, argument: Node, given: tuple[Node, ...]) -> tuple[Node, Node]:
        """The expansion, and the same with a letter for each coefficient."""
        unfolding = Unfolding(self.model)
        g = to_sympy(unfolding.names(argument, self.facts, deep=True, random=True))
        marks: dict[Expr, Symbol] = {}
        for statistic in dict.fromkeys(self._statistics(g)):
            marks[statistic] = statistic if statistic.is_Symbol else fresh("u", g, *marks.values())
            self.centre[statistic] = self._mean(statistic, given)
        if not marks:
            return argument, argument
        g, centre = g.xreplace(marks), {x: self.centre[s] for s, x in marks.items()}
        terms = taylor_terms(g, centre, self.order, self.facts)
        polynomial = sympy.Add(*(c * monomial for c, monomial in terms))
        verdict = agree_to_order(g, polynomial, centre, self.order, self.facts)
        self.proofs.append(unfolding.qualified(verdict))
        back = {x.name: from_sympy(statistic) for statistic, x in marks.items()}
        lettered = [(self._letter(c), monomial) for c, monomial in terms if c != 0]
        return replace_names(algebra.series(terms), back), replace_names(
            algebra.series(lettered), back
        )

    def _letter(self, coefficient: Expr) -> Expr:
        """A new symbol for a coefficient, unless it is random, as it is given a variable."""
        if coefficient.free_symbols & self.model.space.random:
            return coefficient
        taken = {*self.model.names, *self.model.in_use, *map(str, self._coefficients)}
        letter = Symbol(fresh_name(taken | self.facts.names, "coefficient", ""))
        self._coefficients[letter] = coefficient
        return letter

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
