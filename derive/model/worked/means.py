"""Working with means as such: rewrite them in simpler ones, then put in their values."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import sympy
from sympy import Indexed

from derive.errors import InputError
from derive.model.binder_facts import facts_inside, is_binder
from derive.model.exhibits import Prose
from derive.model.finding import law_of
from derive.model.forms import in_textbook_form
from derive.model.names import Namespace
from derive.model.unfolding import Unfolding
from derive.model.worked.mean_rules import MeanRules, cleaned, operators_in
from derive.model.worked.moves import MAX_SECONDS, Suggestion
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import replace_parts
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form
from numeric import held

MAX_ROUNDS = 4
MAX_LISTED = 60  # characters, for one value in a reason


def _outside_operators(node: Node) -> Iterator[Node]:
    """The parts that hold an operator, and are in none."""
    if operators_in(node) and not isinstance(node, tree.Operator):
        yield node
        for part in tree.children(node):
            yield from _outside_operators(part)


def _is_of_a_variable(mean: tree.Operator) -> bool:
    return not mean.given and all(isinstance(x, tree.Name | tree.Index) for x in mean.arguments)


def _with_commas(formulas: Sequence[Node]) -> Prose:
    return tuple(part for formula in formulas for part in (", ", formula))[1:]


class Moments:
    """The means of one calculation, each evaluated once."""

    def __init__(self, model: Namespace, facts: Assumptions, earlier: Iterable[Node]) -> None:
        self.earlier = {to_sympy(x) for x in earlier if isinstance(x, tree.Operator)}
        self.model, self.space, self.facts = model, model.space, facts
        self.rules = MeanRules(self.space, facts, lambda mean: self._value(mean, facts)[0])
        self._values: dict[tuple[Node, Assumptions], tuple[Node, Verdict]] = {}

    def suggested(
        self, start: Node, holds: Callable[[Node], bool], is_brief: bool
    ) -> Iterator[Suggestion]:
        """The lines that the rules give, then the values of the means.

        Unless it `is_brief`, one mean that takes an integral is left for its definition.
        """
        line = start
        for _ in range(MAX_ROUNDS):
            if not (found := next((x for x in self.rules.rewritten(line) if holds(x[0])), None)):
                break
            line = found[0]
            yield found
        means = operators_in(line)
        if line is start and not is_brief:
            hard = [x for x in means if not self._earlier(x)]
            kept = hard if len(hard) <= 2 else []
        else:
            hard = [x for x in means if not (self._earlier(x) or _is_of_a_variable(x))]
            kept = hard if len(hard) == 1 and not is_brief else []
        if any(map(is_binder, _outside_operators(line))):
            if line is not start:
                yield self.evaluated(line)[0], ("evaluate each mean",)
        elif easy := [x for x in means if x not in kept or not self._is_an_integral(x)]:
            values: dict[Node, Node] = {x: self._value(x, self.facts)[0] for x in easy}
            if line not in values:
                yield cleaned(replace_parts(line, values)), self._listed(easy)

    def evaluated(self, line: Node) -> tuple[Node, list[Verdict]]:
        """The line with the value of each operator, and the proofs of those values."""
        proofs: list[Verdict] = []

        def inside(node: Node, facts: Assumptions) -> Node:
            if isinstance(node, tree.Operator):
                value, proof = self._value(node, facts)
                proofs.append(proof)
                return value
            if is_binder(node) and operators_in(node):
                if node.function not in ("Sum", "Product") or operators_in(node.arguments[1]):
                    raise InputError("A parameter moves, so the means are not taken one by one.")
                limits = [to_sympy(x) for x in node.arguments[1:]]
                facts = facts_inside(node.function, limits, facts, self.space.ends)
            return tree.map_children(node, lambda part: inside(part, facts))

        return inside(line, self.facts), proofs

    def _value(self, mean: Node, facts: Assumptions) -> tuple[Node, Verdict]:
        if (mean, facts) not in self._values:
            unfolding = Unfolding(self.model)
            whole = unfolding.whole(mean, facts)
            known = self.space.supported(facts, to_sympy(whole))
            value, proof = closed_form(whole, known, timeout=MAX_SECONDS)
            if value.has(sympy.oo, -sympy.oo):
                raise InputError(f"{plain(mean)} is not finite.")
            value, proof = in_textbook_form(value, proof, self.space, known)
            self._values[mean, facts] = from_sympy(value), unfolding.qualified(proof)
        return self._values[mean, facts]

    def _listed(self, means: list[tree.Operator]) -> Prose:
        """The reason for putting in values: the values themselves, if they are short."""
        if all(map(self._earlier, means)):
            return ("from above",)
        links = [tree.Relation((x, self._value(x, self.facts)[0]), ("=",)) for x in means]
        if laws := self._laws(means):
            return _with_commas([*laws, *(x for x in links if len(plain(x)) <= MAX_LISTED)])
        is_short = all(len(plain(x)) <= MAX_LISTED for x in links)
        return _with_commas(links) if is_short else ("evaluate each mean",)

    def _laws(self, means: list[tree.Operator]) -> list[Node]:
        """The laws of the named statistics among the operands, if they have families."""
        names = dict.fromkeys(x.arguments[0] for x in means if not x.given)
        statistics = [x for x in names if to_sympy(x) in self.space.functions]
        found = {x: law_of(to_sympy(x), sympy.true, self.space, self.facts) for x in statistics}
        return [
            tree.Distributed((x,), (), law.named.node)
            for x, law in found.items()
            if law and law.named and law.verdict.status == "proved" and not law.verdict.conditions
        ]

    def _earlier(self, mean: tree.Operator) -> bool:
        return to_sympy(mean) in self.earlier

    def _is_an_integral(self, mean: Node) -> bool:
        """Does the definition give sums or integrals over a support, and none over a sample?"""
        whole = to_sympy(Unfolding(self.model).whole(mean, self.facts))
        return any(not x.has(Indexed) for x in whole.atoms(held.Sum)) or whole.has(held.Integral)
