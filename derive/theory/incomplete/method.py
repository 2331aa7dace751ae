"""An incomplete-data problem: its exponential family, its cells, and what follows from them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import sympy
from sympy import Add, Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError, suggest
from derive.model import Model
from derive.model.method import fitted_by
from derive.notation import Formula, tree
from derive.proof import Verdict
from derive.proof.algebra.rational import factor, factor_list
from derive.theory.incomplete import cells
from derive.theory.incomplete.canonical import canonical_form
from derive.theory.incomplete.cells import Moments, tidy
from derive.theory.incomplete.checking import check_equal
from derive.theory.incomplete.complete import assume_interior, complete_data, list_small_laws
from derive.theory.incomplete.events import events_of, quantities_in
from derive.theory.incomplete.latent import latent_moments


class IncompleteData:
    """The mathematics of one problem, from which its derivation is written and its data fitted.

    `complete` holds the moments of the canonical statistic, `seen` those given that an outcome is
    seen at all, and `observations` those given each cell. `jacobian` is d theta / d parameters.
    """

    fit = fitted_by("derive.inference.incomplete.fit")

    def __init__(
        self,
        model: Model,
        observed: str | Mapping[Any, Formula],
        given: Formula | None,
        statistic: str,
    ) -> None:
        assume_interior(model)
        list_small_laws(model)
        self.model, self.facts = model, model.facts
        events = events_of(model, observed)
        self.parts = quantities_in(model, observed)
        is_single = isinstance(observed, str) and not self.parts
        self.observed = model.read(observed) if is_single else None
        stated = [model.held_expr(name) for name in statistic.split(",") if name.strip()]
        mentioned = sympy.Tuple(*map(model.expr, [*events.values(), given or 1]))
        data = complete_data(model, mentioned, stated)
        variables, self.ranged, self.latent = data.variables, data.ranged, data.latent
        self.parameters = _parameters(model, variables)
        self.canonical = canonical_form(model.space, variables, self.parameters, self.facts, stated)
        self.statistic = self._named(self.canonical.statistic)

        everything, seen = (cells.whole(model, event, self.ranged) for event in (None, given))
        known = {*model.space.random, *self.parameters, *self.facts.solved}
        cell_of = partial(cells.cell_of, model, ranged=self.ranged, known=known, seen=seen.event)
        kinds = [cell_of(*each) for each in events.items()]
        if given is not None:
            kinds = [cell_of(*each) for each in _within(model, kinds, seen)]
        kinds.sort(key=lambda cell: bool(cell.values))
        every = [everything, seen, *kinds]
        if self.latent and self.ranged:
            moments = latent_moments(model, self.latent, self.ranged, every, self.statistic)
        else:
            moments = cells.moments_of(model, every, self.statistic)
        self.complete, self.seen = map(self._constrained, moments[:2])
        self.observations = moments[2:]
        named = (each.cell.facts for each in moments if not each.cell.values)
        positive = {r for facts in named for r in facts.relations} - {*self.facts.relations}
        self.facts = self.facts.assuming(*sympy.ordered(positive)) if positive else self.facts
        self.is_truncated = given is not None
        self.is_finite = not any(cell.values for cell in kinds)
        self.null: dict[Symbol, Expr] = {}
        if isinstance(observed, Mapping):
            self._check_partition()

    def eliminate(self, expr: Any) -> Any:
        """A formula or matrix in the free parameters alone."""
        return expr.xreplace(self.facts.solved)

    def neat(self, expr: Any) -> Any:
        """A formula or matrix factored under the constraints: 4ab rather than a(1 - 2a)."""
        if expr.is_Matrix:
            return expr.applyfunc(self.neat)
        return tidy(self.eliminate(expr), self.facts).xreplace(self._eliminated_factors)

    def probability(self, moments: Moments) -> Expr:
        """The probability of a cell among the outcomes that are seen."""
        return moments.probability / self.seen.probability

    def parameter(self, name: str) -> Symbol:
        """The free parameter with a name. `lambda_` stands for `lambda`."""
        names = list(map(str, self.parameters))
        if (name := str(name).removesuffix("_")) not in names:
            hint = suggest(name, names) or f" The parameters are {', '.join(names)}."
            raise InputError(f"{name} is not a free parameter of {self.model.title}.{hint}")
        return Symbol(name)

    def point(self, values: Mapping[str, Formula]) -> dict[Symbol, Expr]:
        """Exact values of some parameters, from their names."""
        point = {}
        for key, value in values.items():
            name = self.parameter(key)
            number = self.model.expr(value)
            if not (isinstance(number, Expr) and number.is_number and number.is_real):
                raise InputError(f"The value of {name} must be a number, not {value}.")
            point[name] = number
        return point

    @cached_property
    def jacobian(self) -> ImmutableMatrix:
        """One row for each canonical parameter, one column for each parameter of the model."""
        theta = self.eliminate(ImmutableMatrix(self.canonical.theta))
        return self.neat(theta.jacobian(self.parameters))

    @property
    def is_full(self) -> bool:
        """Whether the complete-data family is full, with as many statistics as parameters."""
        return len(self.statistic) == len(self.parameters)

    @cached_property
    def classes(self) -> list[list[Moments]]:
        """The cells in groups with proportional probabilities and the same moments."""
        groups: dict[tuple, list[Moments]] = {}
        for each in self.observations:
            shape = each.cell.label if each.cell.values else shape_of(each.probability)
            groups.setdefault((shape, each.mean, each.variance), []).append(each)
        return list(groups.values())

    def score(self, moments: Moments) -> ImmutableMatrix:
        """One observation's score: G'(E[t | y] - E[t])."""
        return self.jacobian.T * (moments.mean - self.seen.mean)

    def information(self, moments: Moments) -> ImmutableMatrix:
        """One observation's information: G'(Var[t] - Var[t | y])G, less theta's curvature."""
        spread = self.transformed(self.seen.variance - moments.variance)
        return spread - self.curvature(moments.mean - self.seen.mean)

    def score_variance(self, cells: Iterable[Moments]) -> ImmutableMatrix:
        """Probability times squared score, added up over some cells."""
        masses: dict[ImmutableMatrix, Expr] = defaultdict(int)
        for each in cells:
            masses[self.score(each)] += self.probability(each)
        zero = ImmutableMatrix.zeros(len(self.parameters))
        return sum((score * score.T * mass for score, mass in masses.items()), zero)

    def transformed(self, variance: ImmutableMatrix) -> ImmutableMatrix:
        """Information about theta as information about the model's parameters."""
        return self.jacobian.T * variance * self.jacobian

    def curvature(self, residual: ImmutableMatrix) -> ImmutableMatrix:
        """The second derivatives of theta, weighted by a residual of the statistic."""
        return sum(
            (r * h for r, h in zip(residual[1:], self._hessians[1:])),
            residual[0] * self._hessians[0],
        )

    def completed(self, mean: ImmutableMatrix) -> ImmutableMatrix:
        """The E step: the mean statistic of all outcomes, from that of the ones that were seen."""
        if not self.is_truncated:
            return mean
        share = self.seen.probability
        return share * mean + self.neat(self.complete.mean - share * self.seen.mean)

    @cached_property
    def unseen_variance(self) -> ImmutableMatrix:
        """The variance that the outcomes which were never seen add, for each one that was."""
        return self.neat(self.complete.variance / self.seen.probability - self.seen.variance)

    @cached_property
    def _hessians(self) -> list[ImmutableMatrix]:
        rows = self.eliminate(self.jacobian).tolist()
        return [self.neat(ImmutableMatrix(row).jacobian(self.parameters)) for row in rows]

    @cached_property
    def _eliminated_factors(self) -> dict[Expr, Expr]:
        """2a - 1 as -4b, where b = (1 - 2a)/4."""
        names: dict[Expr, Expr] = {}
        for symbol, value in self.facts.solved.items():
            constant, factors = factor_list(value)
            if len(factors) == 1 and factors[0][1] == 1 and factors[0][0].is_Add:
                names |= {s * factors[0][0]: s * symbol / constant for s in (1, -1)}
        return names

    def _constrained(self, moments: Moments) -> Moments:
        """Moments of all outcomes, which the constraints shorten."""
        mass, brief = moments.probability, self.neat(moments.brief)
        mass = min(self.neat(mass), mass, key=sympy.count_ops)
        pairs = dict.fromkeys(zip([moments.probability, *moments.brief], [mass, *brief]))
        checks = [check_equal(a, b, moments.cell.facts) for a, b in pairs]
        verdict = Verdict.combine([moments.verdict, *checks])
        return replace(moments, probability=mass, brief=brief, verdict=verdict)

    def _named(self, statistic: list[Expr]) -> list[Symbol]:
        """Each component as a random variable of the model."""
        taken = self.model.names
        stem = next(s for s in ("t", "s", "u", "v", "z", "stat") if not _uses(taken, s))
        symbols = []
        for k, part in enumerate(statistic, 1):
            symbols.append(
                part if part.is_Symbol else Symbol(f"{stem}_{k}" if statistic[1:] else stem)
            )
            if not part.is_Symbol:
                self.model.space.define(symbols[-1], part)
        return symbols

    def _check_partition(self) -> None:
        """The user's events must cover what is seen. Those with no value must not overlap."""

        def chance(events: Iterable[Boolean]) -> Expr:
            union = sympy.Or(*events) & self.seen.cell.event
            return self.model.space.mean(sympy.S.One, union, self.facts)

        groups = [each for each in self.observations if not each.cell.values]
        total = Add(*(each.probability for each in groups))
        covered = chance(each.cell.at_any_value for each in self.observations)
        overlap = total - (covered if self.is_finite else chance(x.cell.event for x in groups))
        for fault, mass in (("none", self.seen.probability - covered), ("several", overlap)):
            if check_equal(mass, sympy.S.Zero, self.facts).status == "refuted":
                raise InputError(
                    "Each outcome that is seen must fall in exactly one of the observed events, "
                    f"but some fall in {fault}. "
                    "Add the missing event, remove the overlap, or say what is seen with given=."
                )


def shape_of(probability: Expr) -> Expr:
    """What proportional probabilities have in common."""
    return factor(probability).as_coeff_Mul()[1]


def _uses(names: Iterable[str], stem: str) -> bool:
    return any(re.fullmatch(rf"{stem}(_?\d+)?", name) for name in names)


def _parameters(model: Model, variables: list[Any]) -> tuple[Symbol, ...]:
    """The free symbols of the laws, in the order in which the assumptions name them."""
    laws = model.space.expanded(sympy.Tuple(*(x for v in variables for x in v.mentions)))
    symbols = laws.xreplace(model.facts.solved).free_symbols - model.space.random
    if not symbols:
        raise InputError("The probabilities of this model do not depend on any parameter.")
    if whole := symbols & model.facts.integers:
        raise InputError(
            f"{min(whole, key=str)} is an integer, so it cannot be fitted. Write its value."
        )
    order = re.findall(r"[^\W\d]\w*", model.facts.text)
    return tuple(
        sorted(
            symbols, key=lambda x: (order.index(x.name) if x.name in order else len(order), x.name)
        )
    )


def _within(
    model: Model, kinds: list[cells.Cell], seen: cells.Cell
) -> Iterator[tuple[Hashable, tree.Node]]:
    """Each label with the part of its event that can be seen, if there is any."""
    for cell in kinds:
        alone, joint = (
            cells.partial_mean(model, sympy.S.One, cell, also) for also in (sympy.true, seen.event)
        )
        if joint == alone:
            yield cell.label, cell.node
        elif joint != 0:
            yield cell.label, tree.Logic("&", (cell.node, seen.node))
