"""Writing out the names and operators of a formula, and what that takes on trust."""

from collections.abc import Callable
from dataclasses import replace

from sympy import Symbol

from derive.errors import InputError
from derive.model.conditioning import definition
from derive.model.moving import facts_inside, is_binder
from derive.model.names import Definition, Namespace
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, names_in, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict


class Unfolding:
    """One formula being written out. It collects the claims that this relies on."""

    def __init__(self, scope: Namespace) -> None:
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
        """Each named quantity replaced by its definition; if `deep`, the names in that too.

        A random quantity keeps its name unless `random`, or a binder may move its parameters.
        """
        if is_binder(node):
            hidden |= bound_by(node)
            node = self._in_binder(node, facts, lambda x, f: self.names(x, f, deep, True, hidden))
        else:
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
        body = self._body(known, facts, hidden)
        if values.keys() & self._hidden_in(body, known.parameters) or self._captures(body, values):
            body = _evaluated_at(body, values)
            return self.names(body, facts, deep, random, frozenset({name})) if deep else body
        own = frozenset({name, *known.parameters})
        return replace_names(self.names(body, facts, deep, random, own) if deep else body, values)

    def _body(self, known: Definition, facts: Assumptions, bound: frozenset[str]) -> Node:
        """Outside the assumptions of a result, its name stands for its first line.

        So it does where a bound variable may break one of the result's conditions.
        """
        if (result := known.result) is not None:
            provisos = result.provisos() if bound else []
            moved = (c for c in provisos if bound & {str(x) for x in c.free_symbols})
            if result.is_identity and not (
                result.holds_under(facts) and all(map(facts.implies, moved))
            ):
                return result.start
            self.relied.append(lambda: result.verdict)
        return known.body

    def _captures(self, body: Node, values: dict[str, Node]) -> bool:
        """With F(x) = Pr(U <= x), the argument of F(U) must stay outside the Pr."""
        names = {Symbol(name) for value in values.values() for name in names_in(value)}
        has_operator = any(isinstance(part, tree.Operator) for part in tree.walk(body))
        return has_operator and not names.isdisjoint(self.scope.space.random)

    def _hidden_in(self, body: Node, parameters: tuple[str, ...]) -> set[str]:
        """The symbols that a function's body depends on through other names."""
        names = {reference(part)[0] for part in tree.walk(body)} - {"", *parameters}
        return set().union(*(self.scope.symbols_in(tree.Name(name)) for name in names))

    def operators(self, node: Node, facts: Assumptions) -> Node:
        """Each Pr, E, Var and Cov replaced by its definition, the innermost first."""
        if is_binder(node):
            inner = self._in_binder(node, facts, self.operators)
        else:
            inner = tree.map_children(node, lambda part: self.operators(part, facts))
        match inner:
            case tree.Operator():
                written = self.names(inner, facts, deep=True, random=True)
                return definition(inner, self.scope.space, facts, self.relied, written)
            case tree.Call("Derivative"):
                return _along_constraints(inner, facts)
        return inner

    def _in_binder(
        self, binder: tree.Call, facts: Assumptions, change: Callable[[Node, Assumptions], Node]
    ) -> Node:
        """The body is changed under the facts that hold of the moving variable, and only it."""
        body, *ranges = binder.arguments
        is_nested = len(ranges) > 1 and binder.function not in ("Limit", "Subs")
        outer = facts.without(*map(Symbol, bound_by(binder))) if is_nested else facts
        ranges = [change(part, outer) for part in ranges]
        if any(map(self._needs_facts, tree.walk(body))):
            limits = [to_sympy(part) for part in ranges]
            facts = facts_inside(binder.function, limits, facts, self.scope.space.ends)
        return tree.Call(binder.function, (change(body, facts), *ranges))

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


def _along_constraints(derivative: tree.Call, facts: Assumptions) -> Node:
    """With 2a + 4b = 1, a derivative in `a` moves `b` as well."""
    body, *variables = derivative.arguments
    moving = set().union(*(to_sympy(x).free_symbols for x in variables))
    if stuck := moving & facts.solved.keys():
        others = {x for s in stuck for x in facts.solved[s].free_symbols} - moving
        facts = facts.solving_for(*sorted(others, key=str)[-len(stuck) :]) if others else facts
    tied = {x.name: from_sympy(value) for x, value in facts.solved.items() if x not in moving}
    return tree.Call("Derivative", (replace_names(body, tied), *variables))
