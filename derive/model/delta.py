"""The delta method: a moment of g(X), with g replaced by its expansion about the mean of X."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError
from derive.model import algebra
from derive.model.approximation import agree_to_order, taylor_terms
from derive.model.binder_facts import is_binder
from derive.model.probability.entries import OVER_A_RANGE
from derive.model.unfolding import Unfolding
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import has_operator
from derive.notation.operators import RandomOperator
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.claims.binders import fresh
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import tidy
from numeric import held

if TYPE_CHECKING:
    from derive.model.model import Model


Terms = list[tuple[Expr, Expr]]  # of a polynomial: each coefficient with its monomial


class DeltaMethod:
    """One line being expanded. `proofs` holds those of each mean and of each expansion's order."""

    def __init__(self, model: "Model", facts: Assumptions, order: int) -> None:
        self.model, self.facts, self.order = model, facts, order
        self.proofs: list[Verdict] = []
        self.statistics: set[Expr] = set()
        self._terms: dict[tree.Operator, list[Terms]] = {}  # of each expanded operator's arguments

    def expanded(self, node: Node) -> Node:
        """A line with the arguments of each E, Var and Cov expanded."""
        if is_binder(node) and has_operator(node):
            raise InputError("a moment under a sum, integral, limit or derivative is not expanded.")
        if not isinstance(node, tree.Operator):
            return tree.map_children(node, self.expanded)
        if node.name not in ("E", "Var", "Cov"):
            return node
        terms = [self._polynomial(g, node.given) for g in node.arguments]
        is_flat = all(m == 1 or self.facts.sign(c) == 0 for c, m in terms[0])
        if node.name == "Var" and is_flat and self.statistics:
            raise InputError(
                f"{plain(node.arguments[0])} is constant to order {self.order} at the mean, so "
                f"the delta method says nothing of its variance. Try order={self.order + 1}."
            )
        operator = tree.Operator(node.name, tuple(map(algebra.series, terms)), node.given)
        self._terms[operator] = terms
        return operator

    def by_linearity(self, line: Node, facts: Assumptions) -> tuple[Node, Expr, Verdict] | None:
        """The expanded line in the moments of its monomials, its value, and the proof of both.

        None if one of those moments has no finite closed form.
        """
        proofs: list[Verdict] = []

        def tidied(expr: Expr) -> Expr:
            if (shorter := tidy(expr, facts)) != expr:
                proofs.append(verify(expr, shorter, assume=facts))
            return shorter

        def written(node: Node, is_evaluated: bool) -> Node:
            if not isinstance(node, tree.Operator) or node not in self._terms:
                return tree.map_children(node, lambda part: written(part, is_evaluated))
            parts = []
            for weight, moment in _moments(node, self._terms[node], self.statistics):
                value, proof = known(moment) if moment else (sympy.S.One, Verdict.combine([]))
                proofs.append(proof)
                if is_evaluated:
                    parts.append(from_sympy(tidied(weight * value)))
                elif value != 0:
                    parts.append(algebra.weighted(tidied(weight), moment))
            return algebra.total(parts)

        known = cache(lambda moment: self._closed(moment, facts))
        in_moments, value = written(line, False), to_sympy(written(line, True))
        verdict = Verdict.by(Axiom.LINEARITY, *proofs)
        return (in_moments, value, verdict) if verdict.status == "proved" else None

    def _polynomial(self, argument: Node, given: tuple[Node, ...]) -> Terms:
        unfolding = Unfolding(self.model)
        g = to_sympy(unfolding.names(argument, self.facts, deep=True, random=True))
        if g.is_Matrix or g.has(RandomOperator):
            raise InputError(f"{plain(argument)} must be one number, with no Pr, E or Var in it.")
        marks: dict[Expr, Symbol] = {}
        centre: dict[Symbol, Expr] = {}
        for statistic in dict.fromkeys(self._statistics(g)):
            x = marks[statistic] = (
                statistic
                if statistic.is_Symbol
                else fresh("u", g, *centre, *centre.values(), *map(Symbol, self.model.names))
            )
            centre[x], proof = self._closed(
                tree.Operator("E", (from_sympy(statistic),), given), self.facts
            )
            if proof.status != "proved":
                raise InputError(f"no finite mean of {plain(statistic)} was found to expand about.")
            self.proofs.append(proof)
        if sympy.Tuple(*centre.values()).has(*centre):
            raise InputError(f"{plain(argument)} holds a variable that is given. Give it a value.")
        self.statistics |= marks.keys()
        if not marks:
            return [(g, sympy.S.One)]
        g = g.xreplace(marks)
        terms = taylor_terms(g, centre, self.order, self.facts)
        polynomial = sympy.Add(*(c * monomial for c, monomial in terms))
        verdict = agree_to_order(g, polynomial, centre, self.order, self.facts)
        self.proofs.append(unfolding.qualified(verdict))
        back = {x: statistic for statistic, x in marks.items()}
        return [(c, monomial.xreplace(back)) for c, monomial in terms if c != 0]

    def _statistics(self, g: Basic) -> Iterator[Expr]:
        """What g is a function of: random variables, and sums or other statistics of a sample."""
        if g.free_symbols.isdisjoint(self.model.space.random):
            return
        if isinstance(g, (Symbol, sympy.Indexed, *OVER_A_RANGE)):
            yield g
        else:
            for part in g.args:
                yield from self._statistics(part)

    def _closed(self, moment: Node, facts: Assumptions) -> tuple[Expr, Verdict]:
        """The value of a moment. It is proved only if it is finite."""
        unfolding = Unfolding(self.model)
        whole = unfolding.whole(moment, facts)
        value, proof = closed_form(whole, self.model.space.supported(facts, to_sympy(whole)))
        if value.has(sympy.oo, -sympy.oo):
            return value, Verdict("undecided", f"{plain(moment)} is not shown to be finite.")
        return held.hold(value), unfolding.qualified(proof)


def _moments(
    operator: tree.Operator, arguments: list[Terms], statistics: set[Expr]
) -> Iterator[tuple[Expr, Node | None]]:
    """An operator on polynomials, as weights times operators on monomials. None stands for 1."""

    def of(name: str, *monomials: Expr) -> Node:
        return tree.Operator(name, tuple(map(from_sympy, monomials)), operator.given)

    def uncentred(monomial: Expr) -> Expr:
        """X for X - mu, which has the same covariances."""
        return next((x for x in sympy.Add.make_args(monomial) if x in statistics), monomial)

    if operator.name == "E":
        yield from ((c, None if m == 1 else of("E", m)) for c, m in arguments[0])
        return
    first, second = ([(c, m) for c, m in arguments[k] if m != 1] for k in (0, -1))
    weights: dict[tuple[Expr, ...], Expr] = {}
    for (c, one), (d, other) in product(first, second):
        pair = tuple(sympy.ordered({uncentred(one), uncentred(other)}))
        weights[pair] = weights.get(pair, 0) + c * d
    for pair in sorted(weights, key=len):
        yield weights[pair], of("Var" if len(pair) == 1 else "Cov", *pair)
