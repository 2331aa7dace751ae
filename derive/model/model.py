"""The model: its assumptions and variables, and the results derived from them."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping
from inspect import GEN_RUNNING, getgeneratorstate
from typing import Any

import sympy
from sympy import Expr, Symbol

from derive.display import Displayed
from derive.errors import InputError, suggest
from derive.model import blame, exhibits, stated_laws
from derive.model.chain import Chain
from derive.model.derivation import Derivation
from derive.model.equations import Equations
from derive.model.inheritance import rely_on
from derive.model.law_derivation import LawDerivation, derive_law
from derive.model.matrices.context import MatrixContext
from derive.model.matrices.derivation import MatrixDerivation
from derive.model.matrices.equations import MatrixEquations
from derive.model.names import Definition
from derive.model.probability.outcomes import as_meant, lookup
from derive.model.probability.variables import Continuous, Discrete, Finite, Variable
from derive.model.scope import Conditions, as_text
from derive.model.solving.markov import MarkovChain, Transitions
from derive.model.solving.problem import Listed, solve
from derive.model.solving.solution import Solution
from derive.model.story import Item, Story
from derive.model.unfolding import Unfolding
from derive.notation import Formula, as_node, tree
from derive.notation.editing import names_in
from derive.notation.tokens import clauses
from numeric.files import note_program
from numeric.held import release


class Model(Story, Displayed):
    """State the assumptions and random variables once, then `derive` results from them.

    In text given to a model (reasons, prose, captions), a formula stands between backticks.
    """

    def __init__(self, title: str, assume: Conditions = "", *, about: str = "") -> None:
        note_program(sys._getframe(1).f_code.co_filename)  # no export may overwrite the model
        self.title, self.about = title, about
        self._items: list[Item] = []
        self._results: dict[str, Chain] = {}
        self._deferred: list[Generator[None, None, None]] = []
        self.parameters: tuple[str, ...] = ()  # of a likelihood, in the order of its score
        self.simulations: dict[str, Callable[..., Any] | tuple[str, str]] = {}
        self.method: Any = None  # the general method that `derive.fit` uses
        super().__init__(as_text(assume))

    @property
    def items(self) -> list[Item]:
        """All that the model shows, in order."""
        self._catch_up()
        return self._items

    @items.setter
    def items(self, items: list[Item]) -> None:
        self._items = items

    @property
    def results(self) -> dict[str, Chain]:
        """The results by name."""
        self._catch_up()
        return self._results

    def defer(self, writer: Generator[None, None, None]) -> None:
        """Leave a generator to add results when they are asked for. It may pause between them."""
        self._deferred.append(writer)

    def _catch_up(self, wanted: str | None = None) -> None:
        while self._deferred and wanted not in self._results:
            if getgeneratorstate(self._deferred[0]) == GEN_RUNNING:
                return  # the writer itself is asking
            if next(self._deferred[0], True):
                self._deferred.pop(0)

    def assume(self, more: Conditions) -> None:
        """Add assumptions and laws, for the variables and results that are started from here on."""
        self._catch_up()
        known = len(self.laws)
        super().assume(more)
        self.items += map(exhibits.Statement, self.laws[known:])

    def variable(
        self,
        name: str,
        *,
        pmf: Formula | None = None,
        density: Formula | None = None,
        weights: Mapping[Any, Formula] | None = None,
        support: Conditions = "",
        show: bool = True,
    ) -> None:
        """Add a random variable from its `pmf`, its `density`, or the `weights` of its outcomes.

        Write a law and its `support` in the lower-case letter of the name. A law may mention
        earlier variables. A name such as "X, Y" adds independent variables with the same law,
        unless the law is joint: it mentions both x and y, or its outcomes are tuples.
        """
        if [pmf, density, weights].count(None) != 2:
            raise InputError(f"Give {name} exactly one of pmf, density and weights.")
        names = tuple(self._new_name(part.strip()) for part in name.split(","))
        if weights is None:
            kind = Continuous if pmf is None else Discrete
            self._add_ranged(kind, names, density if pmf is None else pmf, support, show)
            return
        if not isinstance(weights, Mapping):
            raise InputError(f'Give the weights of {name} by outcome, as in {{0: "q", 1: "p"}}.')
        self.assume(self.declared_in(*weights.values()))
        together = any(isinstance(key, tuple) for key in weights)
        for group in [names] if together else zip(names):
            variable = stated_laws.finite(self, group, weights)
            written = [self.read(as_meant(weight)) for weight in weights.values()]
            self._add(variable, written, (), self._weights_table(variable), show)

    def _add_ranged(
        self,
        kind: type[Discrete | Continuous],
        names: tuple[str, ...],
        formula: Formula,
        support: Conditions,
        show: bool,
    ) -> None:
        own = {name.lower() for name in names}
        bounds = tuple(as_node(part, self.names) for part in clauses(as_text(support)))
        law = self.read(formula, also=own.union(*map(names_in, bounds)))
        if len(own) > 1 and own <= set().union(*map(names_in, (law, *bounds))) - self.names:
            self.assume(self.declared_in(formula, support, but=own))
            self._add_joint(kind, names, law, bounds, show)
            return
        letter = stated_laws.letter_of(self, names[0], law, bounds)
        self.assume(self.declared_in(formula, support, but=[letter.name]))
        for name in names:
            variable = stated_laws.ranged(self, kind, name, letter, law, bounds)
            if kind is Continuous and not variable.mentions & self.space.random:
                ends = (variable.low, variable.high)
                if not sympy.Tuple(*ends).has(sympy.oo, -sympy.oo):
                    inhabited = sympy.Lt(*ends)
                    if not self.facts.implies(inhabited):
                        self.assume(inhabited)
            parents = tuple(map(tree.Name, self._parents(variable)))
            shown = exhibits.Statement(stated_laws.law_statement(variable, parents), bounds)
            self._add(variable, [law], bounds, shown, show)

    def _add_joint(
        self,
        kind: type[Discrete | Continuous],
        names: tuple[str, ...],
        law: tree.Node,
        bounds: tuple[tree.Node, ...],
        show: bool,
    ) -> None:
        shown = exhibits.Statement(stated_laws.joint_statement(kind, names, law), bounds)
        for i, variable in enumerate(stated_laws.chained(self, kind, names, law, bounds)):
            self._add(variable, [], (), shown, show and i == 0)

    def _add(
        self,
        variable: Variable,
        law: list[tree.Node],
        support: tuple[tree.Node, ...],
        shown: Item,
        show: bool,
    ) -> None:
        rely_on(self, (*law, *support))
        unfolding = Unfolding(self)
        facts = self.facts if isinstance(variable, Finite) else self.facts.without(variable.letter)
        for node in dict.fromkeys((*law, *support)):
            unfolding.whole(node, facts)
        verdict = unfolding.qualified(stated_laws.check_law(self, variable))
        self.space.premises[variable.symbols[0]] = stated_laws.premises(
            self, variable, law, support
        )
        self.space.add(variable, verdict)
        self.in_use |= set(map(str, variable.mentions))
        if show:
            self.items.append(shown)
        if verdict.status != "proved":
            total = self.derive(
                f"total_{variable.symbols[0]}", stated_laws.total_probability(variable)
            )
            total.record(1, "the probabilities are nonnegative and sum to 1", verdict)

    def define(
        self, name: str, formula: Formula | Callable[..., Any], *, of: str = "", show: bool = True
    ) -> None:
        """Name a quantity ("I_rel"), a function ("W(n)"), or a function of random variables.

        A Python function of finite variables takes their names in `of`.
        """
        head, _, listed = name.strip().removesuffix(")").partition("(")
        symbol = Symbol(self._new_name(head.strip()))
        parameters = tuple(x.strip() for x in listed.split(",") if x.strip())
        if of and callable(formula):
            arguments = [self.held_expr(x) for x in of.split(",")]
            if not self.space.is_finite(sympy.Tuple(*arguments)):
                raise InputError(f"{name} is a Python function, so {of} must have finite outcomes.")
            self.space.define(symbol, lookup(head, formula)(*arguments))
            return
        self.assume(self.declared_in(formula, but=parameters))
        body = self.read_any(formula, also=parameters)
        if self.refers_to(body, symbol.name):
            raise InputError(f"{name} cannot be defined in terms of itself.")
        if self.holds_matrices(body, self.facts):
            MatrixContext(self, self.facts, *([] if parameters else [body])).check()
            self.matrix_names.add(symbol.name)
        elif not parameters and (meant := self.held_expr(body)).free_symbols & self.space.random:
            self.space.define(symbol, meant)
            self.in_use |= self.symbols_in(body)
        self.definitions[symbol.name] = Definition(body, parameters)
        named = tree.Name(symbol.name)
        left = tree.Apply(named, tuple(map(tree.Name, parameters))) if parameters else named
        if show:
            self.items.append(exhibits.Statement(tree.Relation((left, body), ("=",))))

    def derive(
        self, name: str, start: Formula, assume: Conditions = "", *, show: bool = True
    ) -> Any:
        """Start a result: a `Derivation` from a quantity, or `Equations` from a relation."""
        if name in self.results:
            raise InputError(f"{blame.caller()}: the model has a result named {name} already.")
        assume = self.declared_in(start, assume=as_text(assume))
        node = self.read_any(start, assume)
        is_relation = isinstance(node, tree.Relation | tree.Logic)
        kind: type[Chain] = Equations if is_relation else Derivation
        if self.holds_matrices(node, self.assuming(assume)):
            kind = MatrixEquations if is_relation else MatrixDerivation
        self.results[name] = chain = kind(self, name, node, assume)
        if show:
            self.items.append(chain)
        return chain

    def law(
        self,
        name: str,
        quantity: Formula,
        assume: Conditions = "",
        *,
        at: str = "",
        show: bool = True,
    ) -> LawDerivation:
        """Derive the law of "Z" or "Z | A": its density in the symbol `at`, and its family."""
        return derive_law(self, name, quantity, at, as_text(assume), show)

    def solve(
        self,
        name: str,
        equations: Listed,
        unknowns: Listed,
        assume: Conditions = "",
        *,
        show: bool = True,
    ) -> Solution:
        """Solve equations for some symbols, or linear recurrences for sequences such as "h(i)".

        The solution is proved, and says whether it is `unique`. Later formulas know its value as
        NAME or, with several unknowns, as NAME_a, NAME_b, ...
        """
        return solve(self, name, equations, unknowns, as_text(assume), show)

    def markov_chain(
        self, transitions: Transitions, states: Iterable[Any] | None = None, *, show: bool = True
    ) -> MarkovChain:
        """A finite chain, from a matrix or from rows such as {"dry": {"wet": "a", ...}, ...}."""
        chain = MarkovChain(self, transitions, states)
        if show:
            chain.show()
        return chain

    def __getitem__(self, name: str) -> Chain:
        if name not in self:
            advice = suggest(name, self.results) or f" It has: {', '.join(self.results)}."
            raise UnknownResult(f"{self.title} has no result named {name}.{advice}")
        return self._results[name]

    def __contains__(self, name: str) -> bool:
        self._catch_up(name)
        return name in self._results

    def __iter__(self) -> Any:
        return iter(self.results)

    @property
    def variables(self) -> dict[str, Variable]:
        """Each random variable by name."""
        return {x.name: variable for variable in self.space.variables for x in variable.symbols}

    def distribution(self, *quantities: Formula) -> dict[tuple[Expr, ...], Expr]:
        """The probability of each joint value of quantities with finitely many values."""
        table = self.space.distribution(*map(self.held_expr, quantities))
        return {tuple(map(release, values)): release(p) for values, p in table.items()}

    def definition(self, name: str) -> Definition | None:
        """A result's name stands for its last line, unless the name is a symbol's."""
        result = self.results.get(name)
        line = result.line if isinstance(result, Derivation) else None
        line = result.root if isinstance(result, MatrixEquations) else line
        if line is None or name in self.in_use or name in self.names:
            return super().definition(name)
        return Definition(line, result=result)

    @property
    def referable(self) -> Iterable[str]:
        """The names of results."""
        return self.results

    def simulates(self, result: str, draw: Callable[..., Any] | str, assume: str = "") -> None:
        """Simulate a result by another experiment than the model's own laws.

        That is a formula under the laws in `assume`, or `draw(rng, size, **values)`: an array
        whose mean estimates the result.
        """
        self.simulations[self[result].name] = draw if callable(draw) else (draw, assume)

    def _new_name(self, name: str) -> str:
        if as_node(name, [name]) != tree.Name(name):
            raise InputError(f"{name!r} is not a name. Use letters, digits and underscores.")
        if (
            name in self.definitions
            or Symbol(name) in self.space.random
            or name in self.facts.names
        ):
            raise InputError(f"{blame.caller()}: the model has something named {name} already.")
        if name in self.in_use:
            raise InputError(
                f"{blame.caller()}: earlier lines use {name} as a symbol. "
                "Define it before them, or choose another name."
            )
        return name

    def __repr__(self) -> str:
        return f"<Model {self.title!r}: {', '.join(self.results)}>"


class UnknownResult(InputError, KeyError):
    """A model was asked for a result that it does not have."""

    __str__ = InputError.__str__
