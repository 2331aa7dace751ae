"""Writing out the names and operators of a formula, and what that takes on trust."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model.conditioning import definition
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict

if TYPE_CHECKING:
    from derive.model.chain import Chain
    from derive.model.scope import Scope


@dataclass(frozen=True)
class Definition:
    """A named quantity, a named function of `parameters`, or the last line of a `result`."""

    body: Node
    parameters: tuple[str, ...] = ()
    result: "Chain | None" = None


class Unfolding:
    """One formula being written out. It collects the claims that this relies on."""

    def __init__(self, scope: "Scope") -> None:
        self.scope = scope
        self.relied: list[Callable[[], Verdict]] = []  # checked only when a verdict is wanted

    def qualified(self, verdict: Verdict) -> Verdict:
        """The verdict on what was written out, no stronger than what that relied on."""
        if verdict.status == "refuted":
            return verdict
        needs = [check() for check in self.relied]
        weak = [need for need in needs if need.status != "proved"]
        conditions = Verdict.combine([verdict, *needs]).conditions
        return replace(Verdict.combine([verdict, *weak]), conditions=conditions)

    def whole(self, node: Node, facts: Assumptions) -> Node:
        """Every definition and operator written out. Random variables keep their names."""
        return self.operators(self.names(node, facts, deep=True), facts)

    def names(
        self,
        node: Node,
        facts: Assumptions,
        deep: bool,
        random: bool = False,
        hidden: frozenset[str] = frozenset(),
    ) -> Node:
        """Each named quantity replaced by its definition; if `deep`, the names in that too."""
        if bound := bound_by(node):
            hidden, facts = hidden | bound, self._within(node, facts)
        node = tree.map_children(node, lambda x: self.names(x, facts, deep, random, hidden))
        name, arguments = reference(node)
        known = self.scope.definition(name) if name and name not in hidden else None
        if known is None or (Symbol(name) in self.scope.space.random and not random):
            return node
        if isinstance(node, tree.Name) and known.parameters:
            return node
        if len(arguments) != len(known.parameters):
            usage = f"{name}({', '.join(known.parameters)})"
            raise InputError(f"{plain(node)} does not match the definition of {usage}.")
        values = {x: v for x, v in zip(known.parameters, arguments) if v != tree.Name(x)}
        body = self._body(known, facts)
        if values.keys() & self._hidden_in(body, known.parameters):
            body = _evaluated_at(body, values)
            return self.names(body, facts, deep, random, frozenset({name})) if deep else body
        own = frozenset({name, *known.parameters})
        return replace_names(self.names(body, facts, deep, random, own) if deep else body, values)

    def _body(self, known: Definition, facts: Assumptions) -> Node:
        """Outside the assumptions of a result, its name stands for its first line."""
        if (result := known.result) is not None:
            if result.is_identity and not result.holds_under(facts):
                return result.start
            self.relied.append(lambda: result.verdict)
        return known.body

    def _hidden_in(self, body: Node, parameters: tuple[str, ...]) -> set[str]:
        """The symbols that a function's body depends on through other names."""
        names = {reference(part)[0] for part in tree.walk(body)} - {"", *parameters}
        return set().union(*(self.scope.symbols_in(tree.Name(name)) for name in names))

    def operators(self, node: Node, facts: Assumptions) -> Node:
        """Each Pr, E, Var and Cov replaced by its definition, the innermost first."""
        if bound_by(node):
            facts = self._within(node, facts)
        inner = tree.map_children(node, lambda part: self.operators(part, facts))
        match inner:
            case tree.Operator():
                return definition(inner, self.scope.space, facts, self.relied)
            case tree.Call("Derivative"):
                return _along_constraints(inner, facts)
        return inner

    def _within(self, binder: Node, facts: Assumptions) -> Assumptions:
        """What holds of a bound variable, in place of what was assumed of its name."""
        body, *ranges = tree.children(binder)
        if not (isinstance(binder, tree.Call) and any(map(self._needs_facts, tree.walk(body)))):
            return facts
        if binder.function in ("Limit", "Subs"):
            x, point = map(to_sympy, ranges[:2])
            if binder.function == "Limit":
                return _near(x, point, facts)
            return _at(dict(zip(x, point)) if isinstance(x, sympy.Tuple) else {x: point}, facts)
        for span in reversed(ranges):
            if isinstance(span, tree.Items):
                x, low, high = to_sympy(span)
                if binder.function == "Integral" and not _is_at_most(low, high, facts):
                    low, high = -sympy.oo, sympy.oo
                facts = facts.within(x, low, high, integer=binder.function != "Integral")
        return facts

    def _needs_facts(self, part: Node) -> bool:
        return isinstance(part, tree.Operator) or bool(self.scope.definition(reference(part)[0]))


def reference(node: Node) -> tuple[str, tuple[Node, ...]]:
    """The name that a node refers to, or "", and the arguments that it gives."""
    if isinstance(node, tree.Apply):
        return node.function.text, node.arguments
    return node.text if isinstance(node, tree.Name) else "", ()


def _evaluated_at(body: Node, values: dict[str, Node]) -> Node:
    lists = (tuple(map(tree.Name, values)), tuple(values.values()))
    return tree.Call("Subs", (body, *(tree.Items(x) if len(x) > 1 else x[0] for x in lists)))


def _is_at_most(low: Expr, high: Expr, facts: Assumptions) -> bool:
    if low.is_infinite or high.is_infinite:
        return -sympy.oo == low or high == sympy.oo
    return facts.is_nonnegative(high - low)


def _near(x: Symbol, point: Expr, facts: Assumptions) -> Assumptions:
    """A limit at a point of the assumed range, or at its end, is taken from within the range."""
    low, high = facts.bounds(x)
    inside = _is_at_most(low, point, facts) and _is_at_most(point, high, facts)
    return facts if inside else facts.without(x)


def _at(point: dict[Symbol, Expr], facts: Assumptions) -> Assumptions:
    told = []
    for x, value in point.items():
        low, high = facts.bounds(value) if value.has(*point) else (value, value)
        told += [x >= low, x <= high, *[x > 0] * facts.is_positive(value)]
    integers = [x for x, value in point.items() if facts.is_integer(value)]
    return facts.without(*point).assuming(*told, integers=integers)


def _along_constraints(derivative: tree.Call, facts: Assumptions) -> Node:
    """With 2a + 4b = 1, a derivative in `a` moves `b` as well."""
    body, *variables = derivative.arguments
    moving = set().union(*(to_sympy(x).free_symbols for x in variables))
    if stuck := moving & facts.solved.keys():
        others = {x for s in stuck for x in facts.solved[s].free_symbols} - moving
        facts = facts.solving_for(*sorted(others, key=str)[-len(stuck) :]) if others else facts
    tied = {x.name: from_sympy(value) for x, value in facts.solved.items() if x not in moving}
    return tree.Call("Derivative", (replace_names(body, tied), *variables))
