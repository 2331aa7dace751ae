"""Writing out the names and operators of a formula, and what that takes on trust."""

from collections.abc import Callable
from dataclasses import replace

from sympy import Basic, Eq, Expr, Ne, Symbol, Tuple, true

from derive.errors import InputError
from derive.model.binder_facts import ends_of, facts_inside, is_binder
from derive.model.guards import is_whole
from derive.model.names import Definition, Namespace, Result
from derive.model.operators import cancelled
from derive.model.operators.cancelled import Premise
from derive.model.operators.definitions import definition
from derive.model.operators.means import Means
from derive.model.probability.entries import NotDerived
from derive.model.probability.variables import Ranged, has_bare
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, names_in, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import substitute

Change = Callable[[Node, Assumptions], Node]


class Unfolding:
    """One formula being written out. It collects the claims that this relies on."""

    def __init__(self, scope: Namespace) -> None:
        self.scope = scope
        self.relied: list[Callable[[], Verdict]] = []  # checked only when a verdict is wanted
        self.provisos: list[Basic] = []  # the conditions of the results that it names
        self.named: list[Result] = []  # those results
        self._values: list[Result] = []  # named results that have no meaning outside their range
        self._bound: frozenset[str] = frozenset()  # variables of all enclosing binders
        self._swept: set[str] = set()  # variables of enclosing integrals and limits

    def qualified(self, verdict: Verdict) -> Verdict:
        """The verdict on what was written out, no stronger than what that relied on."""
        if verdict.status == "refuted":
            point = verdict.counterexample or {}
            for premise in self.relied:
                if isinstance(premise, Premise) and not premise.holds_at(point):
                    return Verdict("undecided", f"A law is not proved there. {verdict.reason}")
            symbols = {x: value for x, value in point.items() if x.isidentifier()}
            for proviso in self.provisos:
                if not Assumptions().assuming(proviso).allows(symbols):
                    why = f"It fails where a result that it names needs {plain(proviso)}."
                    return Verdict("undecided", f"{why} {verdict.reason}")
            if not all(_surely_holds(result, symbols) for result in self._values):
                why = "It fails where a result that it names may not hold."
                return Verdict("undecided", f"{why} {verdict.reason}")
            return verdict
        needs = [check() for check in self.relied]
        weak = [need for need in needs if need.status != "proved"]
        conditions = Verdict.combine([verdict, *needs]).conditions
        whole = Verdict.combine([verdict, *weak])
        laws = [step for x in self.relied if isinstance(x, Premise) for step in x.verdict.steps]
        return replace(
            whole, conditions=conditions, steps=tuple(dict.fromkeys((*laws, *whole.steps)))
        )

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
            hidden, outer = hidden | (bound := bound_by(node)), self._swept
            enclosing, self._bound = self._bound, self._bound | bound
            self._swept = outer | bound if node.function in ("Integral", "Limit") else outer - bound
            node = self._in_binder(node, facts, lambda x, f: self.names(x, f, deep, True, hidden))
            self._swept, self._bound = outer, enclosing
        else:
            node = tree.map_children(node, lambda x: self.names(x, facts, deep, random, hidden))
        name, arguments = reference(node)
        known = self.scope.definition(name) if name and name not in hidden else None
        if known is None:
            return node
        if Symbol(name) in self.scope.space.random and not random:
            self.relied.append(lambda: self._has_value(node, facts))
            return node
        if isinstance(node, tree.Name) and known.parameters:
            return node
        if len(arguments) != len(known.parameters):
            usage = f"{name}({', '.join(known.parameters)})"
            raise InputError(f"{plain(node)} does not match the definition of {usage}.")
        values = {x: v for x, v in zip(known.parameters, arguments) if v != tree.Name(x)}
        body, own = (
            self._body(known, facts, hidden | self._bound),
            frozenset({name, *known.parameters}),
        )
        if values.keys() & self._hidden_in(body, known.parameters) or self._captures(
            body, values, facts, own
        ):
            body = _evaluated_at(body, values)
            return self.names(body, facts, deep, random, frozenset({name})) if deep else body
        return replace_names(self.names(body, facts, deep, random, own) if deep else body, values)

    def _body(self, known: Definition, facts: Assumptions, bound: frozenset[str]) -> Node:
        """Outside the assumptions of a result, its name stands for its first line.

        So it does where the facts break one of the result's conditions, or a bound variable may.
        """
        if (result := known.result) is None:
            return known.body
        can_restart = result.is_identity and result.start != known.body  # unlike a solved value
        provisos = [c for c in result.provisos() if not facts.implies(c)]
        fractions = [x for x in result.whole_numbers() if facts.eliminate(x).is_integer is False]
        if fractions or (provisos and facts.assuming(*provisos).is_contradictory()):
            if can_restart:
                return result.start
            whole = [f"{plain(x)} to be an integer" for x in fractions]
            broken = " and ".join(whole or map(plain, provisos))
            raise NotDerived(f"A result needs {broken}, which the assumptions do not allow.")
        needs = [*provisos, *map(is_whole, result.whole_numbers())]
        needs += [c for c in result.domain if not c.has(*map(Symbol, known.parameters))]
        moved = [
            c for c in needs if c.free_symbols & {*map(Symbol, bound)} and not _holds(c, facts)
        ]
        if can_restart and (moved or not result.holds_under(facts)):
            return result.start
        for condition in moved:  # an integral or a limit may skip single points
            names = bound & {*map(str, condition.free_symbols)}
            if not (isinstance(condition, Ne) and names <= self._swept):
                raise NotDerived(f"A result needs {plain(condition)} at each {min(names)}.")
        if not can_restart:
            self._values.append(result)
        self.relied.append(lambda: result.verdict)
        self.provisos += provisos
        self.named.append(result)
        return known.body

    def _has_value(self, name: Node, facts: Assumptions) -> Verdict:
        """The verdict on what was taken on trust when a random quantity was defined."""
        inner, space = Unfolding(self.scope), self.scope.space
        written = [inner.operators(inner.names(name, facts, deep=True, random=True), facts)]
        kept = space.expanded(to_sympy(name))
        inner.relied += cancelled.of_finite_parts(written, true, kept, space, facts, constant=True)
        inner.relied += cancelled.of_random_parts(
            written, kept, lambda g, event=true: Means(facts).of(g, event, space), space, facts
        )
        return inner.qualified(Verdict.combine([]))

    def _captures(
        self, body: Node, values: dict[str, Node], facts: Assumptions, own: frozenset[str]
    ) -> bool:
        """With F(x) = Pr(U <= x), the argument of F(U) must stay outside the Pr.

        So must a symbol that is bound around an operator: its laws cannot be renamed.
        """
        names = set().union(*map(names_in, values.values()))
        if not names:
            return False
        parts = list(tree.walk(Unfolding(self.scope).names(body, facts, True, False, own)))
        moving = {x for part in filter(is_binder, parts) for x in _moved_by(part)}
        has_operator = any(isinstance(part, tree.Operator) for part in parts)
        return has_operator and bool(names & {*moving, *map(str, self.scope.space.random)})

    def _hidden_in(self, body: Node, parameters: tuple[str, ...]) -> set[str]:
        """The symbols that a function's body depends on through other names."""
        names = {reference(part)[0] for part in tree.walk(body)} - {"", *parameters}
        return set().union(*(self.scope.symbols_in(tree.Name(name)) for name in names))

    def operators(self, node: Node, facts: Assumptions) -> Node:
        """Each Pr, E, Var and Cov replaced by its definition, the innermost first."""
        if is_binder(node):
            self._require_a_law(node, facts)
            tied = self._tied_parameters(node, facts)
            inner = self._in_binder(
                node,
                facts,
                self.operators,
                lambda x, f: replace_names(self.operators(replace_names(x, tied), f), tied),
            )
        else:
            inner = tree.map_children(node, lambda part: self.operators(part, facts))
        match inner:
            case tree.Operator():
                self._require_premises(inner, facts)
                written = self.names(inner, facts, deep=True, random=True)
                return definition(inner, self.scope.space, facts, self.relied, written)
            case tree.Call("Derivative"):
                return _along_constraints(inner, facts)
        return inner

    def _in_binder(
        self,
        binder: tree.Call,
        facts: Assumptions,
        change: Change,
        change_body: Change | None = None,
    ) -> Node:
        """The body is changed under the facts that hold of the moving variable, and only it."""
        body, *ranges = binder.arguments
        is_nested = len(ranges) > 1 and binder.function not in ("Limit", "Subs")
        outer = facts.without(*map(Symbol, bound_by(binder))) if is_nested else facts
        ranges = [change(part, outer) for part in ranges]
        if any(map(self._needs_facts, tree.walk(body))):
            limits = [to_sympy(part) for part in ranges]
            facts = facts_inside(binder.function, limits, facts, self.scope.space.ends)
        return tree.Call(binder.function, ((change_body or change)(body, facts), *ranges))

    def _needs_facts(self, part: Node) -> bool:
        is_derivative = isinstance(part, tree.Call) and part.function == "Derivative"
        is_name = bool(self.scope.definition(reference(part)[0]))
        return isinstance(part, tree.Operator) or is_derivative or is_name

    def depends_on_facts(self, part: Node) -> bool:
        """Is this an operator, or a name that leads to one or to a result?"""
        if (known := self.scope.definition(reference(part)[0])) is None:
            return isinstance(part, tree.Operator)
        inner = (x for x in tree.walk(known.body) if reference(x)[0] not in known.parameters)
        return known.result is not None or any(map(self.depends_on_facts, inner))

    def _random_in(self, node: Node) -> Tuple:
        return Tuple(*(set(map(Symbol, names_in(node))) & self.scope.space.random))

    def _tied_parameters(self, binder: tree.Call, facts: Assumptions) -> dict[str, Node]:
        """With q = 1 - p, a law in p and q stays a law only if q moves with p."""
        body, moving = binder.arguments[0], set(map(Symbol, bound_by(binder)))
        if not (facts.equalities and moving):
            return {}
        means = (part for part in tree.walk(body) if isinstance(part, tree.Operator))
        used = set().union(*(self.scope.space.parameters(self._random_in(x)) for x in means))
        if used.isdisjoint(map(str, moving)):
            return {}
        tied = _tied(moving, facts).items()
        return {x: value for x, value in tied if x in used and names_in(value) & bound_by(binder)}

    def _require_a_law(self, binder: tree.Call, facts: Assumptions) -> None:
        """Refuse to move a parameter to where its family has no law, as a rate to -1."""
        body, *ranges = binder.arguments
        means = [part for part in tree.walk(body) if isinstance(part, tree.Operator)]
        sources = self.scope.space.sources(self._random_in(tree.Items(tuple(means))))
        laws = [v.named for v in sources if isinstance(v, Ranged) and v.named]
        for x, end in ends_of(binder.function, map(to_sympy, ranges)) if laws else ():
            for need in (c for law in laws for c in law.conditions() if has_bare(c, x)):
                if facts.is_positive(substitute(need.lts - need.gts, {x: end})):
                    raise InputError(
                        f"{plain(binder):.200} moves {x} to {plain(end)}, "
                        f"but a law needs {plain(need)}."
                    )

    def _require_premises(self, operator: tree.Operator, facts: Assumptions) -> None:
        space = self.scope.space
        for variable in space.sources(self._random_in(operator)):
            for premise in space.premises.get(x := variable.symbols[0], ()):
                if premise not in facts.relations and not facts.implies(premise):
                    raise InputError(
                        f"The law of {x} was written out for {plain(premise)}, which may not hold "
                        f"where {plain(operator)} is used. State the law without that assumption."
                    )


def _holds(condition: Basic, facts: Assumptions) -> bool:
    """Do the facts imply it? The only equations among a result's needs come from `is_whole`."""
    is_equation = isinstance(condition, Eq)
    return facts.is_integer(condition.rhs) if is_equation else facts.implies(condition)


def _surely_holds(result: Result, point: dict[str, Expr]) -> bool:
    """Is the point in the result's range, with no condition in words left to check?"""
    return result.facts.allows(point) and len(result.provisos()) == len(result.verdict.conditions)


def reference(node: Node) -> tuple[str, tuple[Node, ...]]:
    """The name that a node refers to, or "", and the arguments that it gives."""
    if isinstance(node, tree.Apply):
        return node.function.text, node.arguments
    return node.text if isinstance(node, tree.Name) else "", ()


def _evaluated_at(body: Node, values: dict[str, Node]) -> Node:
    lists = (tuple(map(tree.Name, values)), tuple(values.values()))
    return tree.Call("Subs", (body, *(tree.Items(x) if len(x) > 1 else x[0] for x in lists)))


def _moved_by(binder: tree.Call) -> set[str]:
    return bound_by(binder) or set().union(*map(names_in, binder.arguments[1:]))


def _along_constraints(derivative: tree.Call, facts: Assumptions) -> Node:
    """With 2a + 4b = 1, a derivative in `a` moves `b` as well."""
    body, *variables = derivative.arguments
    moving = set().union(*(to_sympy(x).free_symbols for x in variables))
    return tree.Call("Derivative", (replace_names(body, _tied(moving, facts)), *variables))


def _tied(moving: set[Symbol], facts: Assumptions) -> dict[str, Node]:
    """The other symbols that the equalities determine, in terms of the moving ones and the rest."""
    if stuck := moving & facts.solved.keys():
        others = {x for s in stuck for x in facts.solved[s].free_symbols} - moving
        facts = facts.solving_for(*sorted(others, key=str)[-len(stuck) :]) if others else facts
    return {x.name: from_sympy(value) for x, value in facts.solved.items() if x not in moving}
