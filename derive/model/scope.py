"""What the names in a model's formulas mean."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Symbol

from derive.errors import InputError
from derive.model.conditioning import definition
from derive.model.space import Space
from derive.model.variables import Finite
from derive.notation import Formula, as_nodes, divisors, from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify


@dataclass(frozen=True)
class Definition:
    """A named quantity, or a named function of `parameters`."""

    body: Node
    parameters: tuple[str, ...] = ()


class Scope:
    """Assumptions, random variables and definitions: all that gives a formula its meaning."""

    def __init__(self, assume: str) -> None:
        self.facts = Assumptions(assume)
        self.space = Space()
        self.definitions: dict[str, Definition] = {}

    @property
    def names(self) -> set[str]:
        """Every symbol that the model declares."""
        return {*self.facts.names, *self.space.names, *self.definitions}

    def read(self, formula: Formula, assume: str = "", also: Iterable[str] = ()) -> Node:
        """The tree of a formula in this model's symbols, where `2ab` is a product."""
        if isinstance(formula, Node):
            return formula
        functions = [name for name, known in self.definitions.items() if known.parameters]
        names = {*self.names, *also, *(self.facts.assuming(assume).names if assume else ())}
        return as_nodes([formula], names, functions=functions, in_model=True)[0]

    def assuming(self, assume: str) -> Assumptions:
        """The model's assumptions, and these."""
        if not assume:
            return self.facts
        facts = Assumptions(", ".join(filter(None, (self.facts.text, assume))))
        return facts.solving_for(*self.facts.solved) if self.facts.solved else facts

    def facts_for(self, node: Node, assume: str = "") -> Assumptions:
        """The assumptions for a formula. A free `m` ranges over the support of `M`."""
        facts, free = self.assuming(assume), to_sympy(node).free_symbols
        undeclared = {x for x in free - self.space.random if x.name not in facts.names}
        for variable in self.space.variables:
            if not isinstance(variable, Finite) and variable.letter in undeclared:
                undeclared.remove(variable.letter)
                facts = self.space.like(variable.symbols[0], variable.letter, facts)
        return facts

    def meaning(self, formula: Formula, assume: str = "") -> Node:
        """The formula with its named quantities, Pr, E, Var and Cov written out."""
        node = self.read(formula, assume)
        return self.unfolded(node, self.facts_for(node, assume))

    def expr(self, formula: Formula, assume: str = "") -> Basic:
        """The meaning of a formula, in SymPy."""
        return to_sympy(self.meaning(formula, assume))

    def verify(self, lhs: Formula, rhs: Formula | None = None, assume: str = "") -> Verdict:
        """Check a claim under the model's assumptions and with its meanings."""
        claim = self.read(lhs, assume)
        if rhs is not None:
            claim = tree.Relation((claim, self.read(rhs, assume)), ("=",))
        return self.judge(claim, self.facts_for(claim, assume))

    def judge(self, claim: Node, facts: Assumptions) -> Verdict:
        """A claim that is still about random variables must hold at each of their values."""
        claim = self.unfolded(claim, facts)
        random = self._random_in(claim)
        if not random:
            return verify(claim, assume=facts)
        if not self.space.is_finite(sympy.Tuple(*random)):
            written = {x.name: from_sympy(self.space.expanded(x)) for x in random}
            facts = self.space.supported(facts, sympy.Tuple(*random))
            return verify(replace_names(claim, written), assume=facts)
        verdicts = []
        for values in self.space.distribution(*random):
            point = {x.name: value for x, value in zip(random, values)}
            case = replace_names(claim, {x: from_sympy(value) for x, value in point.items()})
            verdicts.append(verdict := verify(case, assume=facts))
            if verdict.counterexample is not None:
                return replace(verdict, counterexample=point | verdict.counterexample)
        return Verdict.combine(verdicts)

    def _random_in(self, claim: Node) -> list[Symbol]:
        return sorted(to_sympy(claim).free_symbols & self.space.random, key=str)

    def unfolded(self, node: Node, facts: Assumptions) -> Node:
        """Every definition and operator written out. Random variables keep their names."""
        return self.operators_unfolded(self.names_unfolded(node, deep=True), facts)

    def names_unfolded(
        self, node: Node, deep: bool, random: bool = False, hidden: frozenset[str] = frozenset()
    ) -> Node:
        """Each named quantity replaced by its definition; if `deep`, the names in that too."""
        hidden |= bound_by(node)
        node = tree.map_children(node, lambda x: self.names_unfolded(x, deep, random, hidden))
        name, arguments = _reference(node)
        known = self.definition(name) if name and name not in hidden else None
        if known is None or (Symbol(name) in self.space.random and not random):
            return node
        if isinstance(node, tree.Name) and known.parameters:
            return node
        if len(arguments) != len(known.parameters):
            usage = f"{name}({', '.join(known.parameters)})"
            raise InputError(f"{plain(node)} does not match the definition of {usage}.")
        own = frozenset({name, *known.parameters})
        body = self.names_unfolded(known.body, deep, random, own) if deep else known.body
        return replace_names(body, dict(zip(known.parameters, arguments)))

    def definition(self, name: str) -> Definition | None:
        """What a name stands for, if anything."""
        return self.definitions.get(name)

    def well_defined(self, node: Node, facts: Assumptions) -> Verdict:
        """The verdict on a definition: true wherever it does not divide by zero."""
        needed = [x for x in divisors(node) if not facts.is_nonzero(facts.eliminate(x))]
        return Verdict("proved", "by definition", [f"{plain(x)} != 0" for x in needed])

    def operators_unfolded(self, node: Node, facts: Assumptions) -> Node:
        """Each Pr, E, Var and Cov replaced by its definition, the innermost first."""
        if isinstance(node, tree.Call) and node.function in ("Sum", "Product", "Integral"):
            facts = _within(node, facts)
        inner = tree.map_children(node, lambda part: self.operators_unfolded(part, facts))
        if isinstance(inner, tree.Operator):
            return definition(inner, self.space, facts)
        if isinstance(inner, tree.Call) and inner.function == "Derivative":
            return _along_constraints(inner, facts)
        return inner


def _reference(node: Node) -> tuple[str, tuple[Node, ...]]:
    if isinstance(node, tree.Apply):
        return node.function.text, node.arguments
    return node.text if isinstance(node, tree.Name) else "", ()


def _within(call: tree.Call, facts: Assumptions) -> Assumptions:
    if any(isinstance(part, tree.Operator) for part in tree.walk(call.arguments[0])):
        for span in reversed(call.arguments[1:]):
            if isinstance(span, tree.Items):
                x, low, high = to_sympy(span)
                facts = facts.within(x, low, high, integer=call.function != "Integral")
    return facts


def _along_constraints(derivative: tree.Call, facts: Assumptions) -> Node:
    """With 2a + 4b = 1, a derivative in `a` moves `b` as well."""
    body, *variables = derivative.arguments
    moving = set().union(*(to_sympy(x).free_symbols for x in variables))
    if stuck := moving & facts.solved.keys():
        others = {x for s in stuck for x in facts.solved[s].free_symbols} - moving
        facts = facts.solving_for(*sorted(others, key=str)[-len(stuck) :]) if others else facts
    tied = {x.name: from_sympy(value) for x, value in facts.solved.items() if x not in moving}
    return tree.Call("Derivative", (replace_names(body, tied), *variables))
