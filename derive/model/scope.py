"""What the names in a model's formulas mean."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias

import sympy
from sympy import Basic, Symbol

from derive.errors import InputError
from derive.model import assumed_laws, law_claims
from derive.model.binder_facts import is_binder
from derive.model.implied_ranges import granted
from derive.model.jumps import away_from_jumps
from derive.model.names import Definition
from derive.model.opinion import Reviewer
from derive.model.probability.entries import NotDerived, entries
from derive.model.probability.space import Space
from derive.model.probability.supports import is_possible_throughout
from derive.model.probability.variables import Finite
from derive.model.unfolding import Unfolding, reference
from derive.notation import Formula, as_nodes, divisors, from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, names_in, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, budget, closed_form, verify
from derive.proof.claims.declarations import own_declarations
from derive.proof.claims.matrices import states_a_scalar_law
from derive.proof.kernel.axioms import Axiom
from numeric.held import release

if TYPE_CHECKING:
    from derive.model.matrices.context import MatrixContext

MAX_REVIEWERS = 8  # that are kept, with the values that they have computed

OUT_OF_TIME = Verdict("undecided", "The time ran out; a longer timeout may help.")

Conditions: TypeAlias = str | Basic | Iterable[str | Basic]


def as_text(conditions: Conditions) -> str:
    """Assumptions or a support, given as text, as SymPy relations, or as a list of either."""
    if isinstance(conditions, str):
        return conditions
    if isinstance(conditions, Basic):
        return ", ".join(map(plain, sympy.ordered(sympy.And.make_args(conditions))))
    if not isinstance(conditions, Iterable):
        raise InputError(
            f'Write conditions as text, such as "0 < p < 1", not as {conditions!r}. '
            "SymPy turns a relation that its symbols imply into True."
        )
    return ", ".join(filter(None, map(as_text, conditions)))


def _checked(timeout: float) -> float:
    if not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    return timeout


def _with_roots_evaluated(node: Node, facts: Assumptions, proofs: list[Verdict]) -> Node:
    """With a closed form under each square root, as of the variances in a correlation.

    The prover would first look for the sign of the sums, which is slow.
    """
    if not isinstance(node, tree.Call):
        return tree.map_children(node, lambda part: _with_roots_evaluated(part, facts, proofs))
    if node.function == "sqrt" and any(map(is_binder, tree.walk(node))):
        value, verdict = closed_form(node.arguments[0], facts, timeout=2)
        if verdict.status == "proved" and not verdict.conditions:
            proofs.append(verdict)
            return tree.Call("sqrt", (from_sympy(value),))
    return node


class ModelScope:
    """Assumptions, random variables and definitions: all that gives a formula its meaning."""

    def __init__(self, assume: str) -> None:
        self.facts = Assumptions()
        self.space = Space()
        self.definitions: dict[str, Definition] = {}
        self.in_use: set[str] = set()  # symbols of laws and lines: no later name may take them
        self.stand_ins: set[str] = set()  # symbols whose meaning the prose gives, such as xbar
        self.invented: dict[str, str] = {}  # names that a method chose, each perhaps in words
        self.matrix_names: set[str] = set()  # of definitions and results that hold matrices
        self._reviewers: dict[Assumptions, Reviewer] = {}
        self.laws: list[tree.Distributed] = []  # those that were assumed, as they were written
        self.assume(assume)

    def assume(self, more: Conditions) -> None:
        """Add assumptions and laws, for the variables and results that are started from here on."""
        others, laws = assumed_laws.split(as_text(more))
        self.facts = self.assuming(others)
        self.laws += [assumed_laws.declare(self, law) for law in laws]

    def with_laws(self, assume: str) -> tuple["ModelScope", str]:
        """A copy that has the laws among some assumptions, and the assumptions that it lacks."""
        if not states_a_scalar_law(assume):
            return self, assume
        scope = copy(self)
        scope.space, scope.in_use, scope.laws = self.space.copy(), {*self.in_use}, [*self.laws]
        scope._reviewers = {}
        ModelScope.assume(scope, assume)
        return scope, ""

    @property
    def names(self) -> set[str]:
        """Every symbol that the model declares."""
        return {*self.facts.names, *self.space.names, *self.definitions}

    @property
    def referable(self) -> Iterable[str]:
        """Further names that a formula may use."""
        return ()

    def read(self, formula: Formula, assume: str = "", also: Iterable[str] = ()) -> Node:
        """The tree of a scalar formula in this model's symbols, where `2ab` is a product."""
        if isinstance(formula, Node) and not self.facts.matrices:
            return formula
        node = self.read_any(formula, assume, also)
        if self.holds_matrices(node, self.facts.assuming(assume) if assume else self.facts):
            raise InputError(
                f"{plain(node):.200} holds a symbolic matrix, and only scalars can be used here."
            )
        return node

    def holds_matrices(self, node: Node, facts: Assumptions) -> bool:
        """Whether a formula holds a symbolic matrix, itself or behind a name."""
        if facts.matrices.occur_in(node):
            return True
        if not (facts.matrices or self.matrix_names):
            return False
        is_named = any(map(self.definition, names_in(node) & self.matrix_names))
        return is_named or bool(self.symbols_in(node) & facts.matrices.names)

    def read_any(self, formula: Formula, assume: str = "", also: Iterable[str] = ()) -> Node:
        """The same as `read`, for a caller that can handle symbolic matrices."""
        if isinstance(formula, Node):
            return formula
        functions = [name for name, known in self.definitions.items() if known.parameters]
        names = {
            *self.names,
            *self.referable,
            *also,
            *(self.facts.assuming(assume).names if assume else ()),
        }
        nodes = as_nodes([formula], names, functions=functions, in_model=True)
        if isinstance(formula, Basic):
            declared = (self.facts.assuming(assume) if assume else self.facts).matrices.names
            for name in sorted(own_declarations([formula]).matrices.names - declared):
                raise InputError(f"Declare the matrix {name} in the model: `{name} matrix(m, n)`.")
        return nodes[0]

    def declared_in(self, *formulas: object, assume: str = "", but: Iterable[str] = ()) -> str:
        """`assume`, and whatever more the SymPy symbols of some formulas were created with."""
        free = {x for f in formulas if isinstance(f, Basic) for x in f.free_symbols}
        taken = {*but, *self.definitions, *(x.name for x in self.space.random)}
        own = own_declarations([x for x in free if x.is_Symbol and x.name not in taken])
        if not (own.relations or own.integers or own.complexes):
            return assume
        facts = self.assuming(assume)
        clauses = [f"{x} integer" for x in sympy.ordered(own.integers - facts.integers)]
        clauses += [f"{x} complex" for x in sympy.ordered(own.complexes - facts.complexes)]
        for relation in own.relations:
            if not facts.implies(relation):
                clauses.append(plain(relation))
                facts = facts.assuming(relation)
        return as_text([assume, *clauses])

    def assuming(self, assume: str) -> Assumptions:
        """The model's assumptions, and these."""
        if not assume:
            return self.facts
        if states_a_scalar_law(assume):
            raise InputError("A law holds in the whole model. State it with Model or model.assume.")
        facts = Assumptions(", ".join(filter(None, (self.facts.text, assume))))
        return facts.solving_for(*self.facts.solved) if self.facts.solved else facts

    def facts_for(self, node: Node, assume: str = "") -> Assumptions:
        """The assumptions for a formula. A free `m` ranges over the support of `M`."""
        facts = self.assuming(assume)
        if implied := granted(node, self.space, facts):
            facts = facts.assuming(", ".join(implied))
        if all(isinstance(variable, Finite) for variable in self.space.variables):
            return facts
        undeclared = set(map(Symbol, self.symbols_in(node) - facts.names)) - self.space.random
        for variable in self.space.variables:
            if isinstance(variable, Finite) or variable.named:
                continue
            if variable.letter in undeclared:
                undeclared.remove(variable.letter)
                facts = self.space.with_value_of(variable.symbols[0], variable.letter, facts)
        return facts

    def symbols_in(self, node: Node, hidden: frozenset[str] = frozenset()) -> set[str]:
        """The free symbols of a formula, with those behind its names and random variables."""
        hidden |= (bound := bound_by(node))
        parts = [self.symbols_in(part, hidden) for part in tree.children(node)]
        found = set().union(*parts) - bound
        if not isinstance(node, tree.Name) or node.text in hidden:
            return found
        if (x := Symbol(node.text)) in self.space.random:
            return self.space.parameters(x)
        if (known := self.definition(node.text)) is None:
            return {node.text}
        lines = [known.body, *([known.result.start] if known.result else [])]
        own = frozenset({node.text, *known.parameters})
        return set().union(*(self.symbols_in(line, own) for line in lines))

    def refers_to(self, node: Node, name: str) -> bool:
        """Does a formula use a name, directly or through the definitions of others?"""
        used = {reference(part)[0] for part in tree.walk(node)}
        bodies = (self.definitions[x].body for x in used & self.definitions.keys())
        return name in used or any(self.refers_to(body, name) for body in bodies)

    def meaning(self, formula: Formula, assume: str = "") -> Node:
        """The formula with its named quantities, Pr, E, Var and Cov written out."""
        node = self.read(formula, assume)
        return self.unfolded(node, self.facts_for(node, assume))

    def expr(self, formula: Formula, assume: str = "") -> Basic:
        """The meaning of a formula, in SymPy."""
        return release(self.held_expr(formula, assume))

    def held_expr(self, formula: Formula, assume: str = "") -> Basic:
        """`expr` in held functions, which the prover takes."""
        return to_sympy(self.meaning(formula, assume))

    def verify(
        self,
        lhs: Formula,
        rhs: Formula | None = None,
        assume: Conditions = "",
        *,
        timeout: float = 10,
    ) -> Verdict:
        """Check a claim under the model's assumptions and with its meanings."""
        scope, assume = self.with_laws(as_text(assume))
        if scope is not self:
            return scope.verify(lhs, rhs, timeout=timeout)
        if context := self._about_matrices([lhs] if rhs is None else [lhs, rhs], assume):
            return context.verify(_checked(timeout))
        with budget.time_limit(_checked(timeout)):
            try:
                assume = self.declared_in(lhs, rhs, assume=assume)
                claim = self.read(lhs, assume)
                if rhs is not None:
                    claim = tree.Relation((claim, self.read(rhs, assume)), ("=",))
                facts = self.facts_for(claim, assume)
                verdict = self.judge(claim, facts, timeout)
            except budget.OutOfTime:
                return OUT_OF_TIME
            except NotDerived as why:
                return Verdict("undecided", str(why))
        if verdict.status == "proved" and not isinstance(claim, tree.Distributed):
            verdict = self.reviewer(facts).on_claim(claim, verdict)
        return replace(self._with_granted(verdict, claim, assume), claim=claim)

    def _about_matrices(self, formulas: list[Formula], assume: str) -> "MatrixContext | None":
        """The meaning of some formulas, if they are for the matrix prover."""
        if not ((facts := self.assuming(assume)).matrices or self.matrix_names):
            return None
        from derive.model.matrices.context import MatrixContext

        nodes = [self.read_any(formula, assume) for formula in formulas]
        whole = tree.Items(tuple(nodes))
        is_bound = facts.matrices.constrain_scalars and not names_in(whole) & self.space.names
        if not (is_bound or self.holds_matrices(whole, facts)):
            return None
        return MatrixContext(
            self, facts, tree.Relation(whole.items, ("=",)) if nodes[1:] else nodes[0]
        )

    def closed_form(
        self, formula: Formula, assume: Conditions = "", *, timeout: float = 10
    ) -> tuple[sympy.Expr, Verdict]:
        """`derive.closed_form`, under the model's assumptions and with its meanings."""
        scope, assume = self.with_laws(as_text(assume))
        assume = scope.declared_in(formula, assume=assume)
        context = scope._about_matrices([formula], assume)
        if context and context.facts.matrices.occur_in(context.formulas[0]):
            return context.closed_form(_checked(timeout))
        node, unfolding = scope.read(formula, assume), Unfolding(scope)
        facts = scope.facts_for(node, assume)
        with budget.time_limit(_checked(timeout)):
            try:
                meant = unfolding.whole(node, facts)
                known = scope.space.supported(facts, to_sympy(meant))
                value, verdict = closed_form(meant, known, timeout=timeout)
                verdict = unfolding.qualified(verdict)
            except budget.OutOfTime:
                return release(to_sympy(node)), OUT_OF_TIME
            except NotDerived as why:
                verdict = Verdict("undecided", str(why))
        if verdict.status != "proved":
            return release(to_sympy(node)), verdict
        claim = tree.Relation((node, from_sympy(value)), ("=",))
        verdict = scope.reviewer(facts).on_claim(claim, verdict)
        return value, scope._with_granted(verdict, node, assume)

    def _with_granted(self, verdict: Verdict, node: Node, assume: str) -> Verdict:
        """A proof lists the bounds that the formula took for granted."""
        if verdict.status != "proved":
            return verdict
        bounds = [x for x in granted(node, self.space, self.assuming(assume)) if {*x} & {*"<>"}]
        return replace(verdict, conditions=[*bounds, *verdict.conditions])

    def judge(self, claim: Node, facts: Assumptions, timeout: float = 10) -> Verdict:
        """A claim that is still about random variables must hold at each of their values."""
        if isinstance(claim, tree.Distributed):
            return law_claims.judge(self, claim, facts, timeout)
        unfolding = Unfolding(self)
        unfolded = unfolding.whole(claim, facts)
        verdict = unfolding.qualified(self._at_each_value(unfolded, facts, timeout))
        if verdict.status == "refuted" and (points := self._points_of_densities(claim, facts)):
            verdict = away_from_jumps(
                verdict,
                to_sympy(unfolded),
                points,
                facts,
                lambda rest: unfolding.qualified(self._at_each_value(unfolded, rest, timeout)),
            )
        if verdict.status == "refuted" and unfolded != claim:
            return self.reviewer(facts).on_claim(claim, verdict)
        return verdict

    def _points_of_densities(self, claim: Node, facts: Assumptions) -> set[Symbol]:
        """The symbols in the points at which a claim takes the density of a continuous quantity."""
        parts = tree.walk(Unfolding(self).names(claim, facts, deep=True))
        pairs = (x.arguments for x in parts if isinstance(x, tree.Operator) and x.name == "Density")
        smooth = (point for z, point in pairs if self.space.has_density(to_sympy(z)))
        return {x for point in smooth for x in to_sympy(point).atoms(Symbol)}

    def reviewer(self, facts: Assumptions) -> Reviewer:
        """The second opinion under some facts."""
        if facts not in self._reviewers:
            self._reviewers = dict(list(self._reviewers.items())[-MAX_REVIEWERS:])
            self._reviewers[facts] = Reviewer(self, facts)
        return self._reviewers[facts]

    def _at_each_value(self, claim: Node, facts: Assumptions, timeout: float) -> Verdict:
        random = self.random_in(claim)
        if not random:
            proofs: list[Verdict] = []
            verdict = verify(
                _with_roots_evaluated(claim, facts, proofs), assume=facts, timeout=timeout
            )
            return Verdict.combine([*proofs, verdict])
        if entries(to_sympy(claim), self.space.random):
            return self._at_each_sample(claim, facts, timeout)
        verdicts = []
        for point, known in self.space.cases(random, facts):
            case = replace_names(claim, {x.name: from_sympy(v) for x, v in point.items()})
            verdicts.append(verdict := verify(case, assume=known, timeout=timeout))
            if verdict.counterexample is not None:
                fixed = {x.name: value for x, value in point.items() if not value.free_symbols}
                return replace(verdict, counterexample=fixed | verdict.counterexample)
        return Verdict.combine(verdicts)

    def _at_each_sample(self, claim: Node, facts: Assumptions, timeout: float) -> Verdict:
        """The members of a family are taken as data, anywhere in their support."""
        whole = self.space.expanded(to_sympy(claim))
        known = self.space.supported(facts, whole)
        verdict = verify(
            claim if whole == to_sympy(claim) else whole, assume=known, timeout=timeout
        )
        if verdict.status == "refuted" and not all(
            is_possible_throughout(v, known) for v in self.space.sources(whole)
        ):
            return Verdict(
                "undecided", f"It fails at a sample that may be impossible. {verdict.reason}"
            )
        return verdict

    def random_in(self, claim: Node) -> list[Symbol]:
        """The random quantities that are free in a formula with no operators."""
        return sorted(to_sympy(claim).free_symbols & self.space.random, key=str)

    def unfolded(self, node: Node, facts: Assumptions) -> Node:
        """Every definition and operator written out. Random variables keep their names."""
        return Unfolding(self).whole(node, facts)

    def definition(self, name: str) -> Definition | None:
        """What a name stands for, if anything."""
        return self.definitions.get(name)

    def well_defined(self, node: Node, facts: Assumptions) -> Verdict:
        """The verdict on a definition: true wherever it does not divide by zero."""
        needed = [x for x in divisors(node) if not facts.is_nonzero(facts.eliminate(x))]
        return Verdict.by(Axiom.DEFINITION, conditions=[f"{plain(x)} != 0" for x in needed])
