"""What is observed: the kinds of observation, and the moments of the statistic given each."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import Model
from derive.model.families import NamedLaw
from derive.model.probability.variables import Finite, Ranged, conjuncts
from derive.notation import Formula, plain, tree
from derive.notation.editing import fresh_name, names_in
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form
from derive.proof.algebra.rational import atoms_of, factor
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify
from derive.theory.incomplete.checking import check_equal
from derive.theory.incomplete.logarithms import oriented
from numeric import held

MAX_ATOMS, MAX_OPERATIONS = 8, 400  # in a formula that is not rational, and is to be tidied
BINDERS = (held.Sum, held.Integral)
DEFINITION = Verdict.by(Axiom.DEFINITION)


@dataclass(frozen=True)
class Cell:
    """An event that may be observed. `values` are the numbers that are recorded with it.

    `span` is the range that it leaves to the variable with a pmf or density, if it has one.
    """

    label: Hashable
    node: Node
    event: Boolean
    values: tuple[Symbol, ...]
    facts: Assumptions
    span: tuple[Expr, Expr] | None

    @property
    def is_point(self) -> bool:
        """Whether the observation is the variable's own value."""
        return bool(self.values) and self.span == (self.values[0], self.values[0])

    @property
    def at_any_value(self) -> Boolean:
        """The part of the event that does not depend on the recorded values."""
        return sympy.And(*(c for c in conjuncts(self.event) if not c.has(*self.values)))

    @property
    def tag(self) -> str:
        """The label as part of a name."""
        text = str(self.label).replace("+", "up").replace("-", "m")
        return re.sub(r"[^A-Za-z0-9]", "", text)


@dataclass(frozen=True)
class Component:
    """One source of a mixture's value: its event, joint probability and statistic.

    `name` stands for its probability given the value.
    """

    name: Symbol
    event: Boolean
    joint: Expr
    statistic: ImmutableMatrix


@dataclass(frozen=True)
class Weight:
    """`name` stands for `value`, the posterior mean of a `function` of the latent variable."""

    name: Symbol
    function: Expr
    value: Expr


@dataclass(frozen=True)
class Posterior:
    """The law of a latent variable given an observation, and the means that the E step needs.

    The statistic is `slopes` times the weights' functions, which have the matrix `variance`.
    """

    law: NamedLaw
    weights: tuple[Weight, ...]
    slopes: ImmutableMatrix
    variance: ImmutableMatrix


@dataclass(frozen=True)
class Moments:
    """A cell's probability (or density), and the mean and variance of the statistic given it.

    `brief` holds the mean beside the variance, in the names of all but the last of a mixture's
    `components`, or of the weights of a latent variable's `posterior`.
    """

    cell: Cell
    probability: Expr
    brief: ImmutableMatrix
    verdict: Verdict
    components: tuple[Component, ...] = ()
    posterior: Posterior | None = None

    @property
    def mean(self) -> ImmutableMatrix:
        """The conditional mean, as a column."""
        return self._explicit[:, 0]

    @property
    def variance(self) -> ImmutableMatrix:
        """The conditional variance, as a matrix."""
        return self._explicit[:, 1:]

    @cached_property
    def is_lossy(self) -> bool:
        """Whether the statistic is still in doubt after this observation."""
        return any(x != 0 for x in self.variance)

    @cached_property
    def _explicit(self) -> ImmutableMatrix:
        if self.posterior:
            return self.brief.xreplace({x.name: x.value for x in self.posterior.weights})
        return self.brief.xreplace({c.name: c.joint / self.probability for c in self.components})


def cell_of(
    model: Model,
    label: Hashable,
    node: Node,
    ranged: Ranged | None,
    known: set[Symbol],
    seen: Boolean,
) -> Cell:
    """The cell of an event. Its symbols that are not `known` are recorded with the observation."""
    event, facts = model.held_expr(node), model.facts
    if not isinstance(event, Boolean) or isinstance(event, Symbol):
        raise InputError(f"What is observed must be an event, such as X > 3, not {plain(node)}.")
    written = [Symbol(n.text) for n in tree.walk(node) if isinstance(n, tree.Name)]
    values = tuple(x for x in dict.fromkeys(written) if x in event.free_symbols - known)
    if ranged is None:
        if values:
            raise InputError(f"In {plain(node)}, {values[0]} is not a variable of the model.")
        return Cell(label, node, event, (), facts, None)
    (x,) = ranged.symbols
    bounds = [c for c in conjuncts(seen) if c.free_symbols == {x}]
    for value in values:
        facts = model.space.with_value_of(x, value, facts).assuming(
            *(c.xreplace({x: value}) for c in bounds)
        )
    part, others = ranged.narrowed(conjuncts(event), x, facts)
    span = None if others else (part.low, part.high)
    for other in others:
        if isinstance(other, sympy.Eq) and x in other.args:
            span = (other.lhs + other.rhs - x,) * 2
    if len(values) > 1 and span:
        facts = facts.assuming(span[0] <= span[1] if ranged.integer else span[0] < span[1])
    return Cell(label, node, event, values, facts, span)


def moments_of(model: Model, cells: Sequence[Cell], statistic: Sequence[Symbol]) -> list[Moments]:
    """The moments given each cell, from the model's own sums and integrals, in closed form."""
    products = (s * t for s, t in combinations_with_replacement(statistic, 2))
    powers = [sympy.S.One, *statistic, *products]
    known: dict[tuple[Expr, ...], Moments] = {}
    found = []
    for cell in cells:
        sums = tuple(partial_mean(model, g, cell) for g in powers)
        if sums not in known:
            known[sums] = _closed(model, cell, dict(zip(powers, sums)), statistic)
        found.append(replace(known[sums], cell=replace(cell, facts=known[sums].cell.facts)))
    return found


def partial_mean(model: Model, g: Expr, cell: Cell, also: Boolean = sympy.true) -> Expr:
    """E[g; cell], as a density if the cell is a point of one."""
    density, event = model.space.given([cell.event])
    return model.space.mean(g * density, event & also, cell.facts)


def _closed(model: Model, cell: Cell, sums: dict[Expr, Expr], t: Sequence[Symbol]) -> Moments:
    verdicts = [DEFINITION, *model.space.doubts_about(sympy.Tuple(cell.event, *t))]
    for power, total in sums.items():
        if total.has(*BINDERS):
            value, verdict = closed_form(total, cell.facts)
            if verdict.status in ("proved", "tested"):  # or else the sum stands for itself
                sums[power] = min(oriented(value, cell.facts), value.expand(), key=sympy.count_ops)
                verdicts.append(verdict)
    mass = sums[sympy.S.One]
    if mass == 0:
        raise InputError(f"The observation {plain(cell.node)} cannot happen in this model.")
    cell = replace(cell, facts=_possible(model, cell, mass))
    mean = ImmutableMatrix([sums[s] / mass for s in t])
    raw = mean.row_join(
        ImmutableMatrix([[sums[r * s] / mass for s in t] for r in t]) - mean * mean.T
    )
    found = _mixture(model, cell, mass, t) if cell.is_point else None
    found = found or Moments(cell, mass, raw.applyfunc(lambda x: tidy(x, cell.facts)), DEFINITION)
    pairs = dict.fromkeys(zip(raw, found.mean.row_join(found.variance)))
    verdicts += [check_equal(a, b, cell.facts) for a, b in pairs]
    return replace(found, verdict=Verdict.combine(verdicts))


def _possible(model: Model, cell: Cell, mass: Expr) -> Assumptions:
    """The facts, and that a range of values has some probability if the law is positive on it."""
    sources = model.space.sources(cell.event)
    if len(sources) != 1 or not isinstance(law := sources[0], Ranged) or not cell.span:
        return cell.facts
    inside = cell.facts.within(law.letter, law.low, law.high, integer=law.integer)
    if cell.is_point or not inside.is_positive(law.law):
        return cell.facts
    factors = [f for f in sympy.Mul.make_args(tidy(mass, cell.facts)) if f.is_Add]
    return cell.facts.assuming(*(sympy.Ne(f, 0) for f in dict.fromkeys([mass, *factors])))


def _mixture(model: Model, cell: Cell, mass: Expr, t: Sequence[Symbol]) -> Moments | None:
    """The moments given a value, as polynomials in the probabilities of where it came from."""
    *hidden, last = reversed(model.space.sources(sympy.Tuple(cell.event, *t)))
    symbols = [x for variable in hidden if isinstance(variable, Finite) for x in variable.symbols]
    statistic = model.space.expanded(sympy.Tuple(*t)).xreplace({last.symbols[0]: cell.values[0]})
    parts = []
    outcomes = list(model.space.distribution(*symbols)) if symbols else []
    named = {x for law in model.laws for part in law.quantities for x in names_in(part)}
    if {*map(str, symbols)} <= named and all(x in (0, 1) for values in outcomes for x in values):
        outcomes.reverse()  # the success of a Bernoulli law is the first component
    for values in outcomes:
        event = sympy.And(*map(sympy.Eq, symbols, values))
        if (joint := partial_mean(model, sympy.S.One, cell, event)) != 0:
            parts.append(
                (event, joint, ImmutableMatrix(statistic.xreplace(dict(zip(symbols, values)))))
            )
    if len(parts) < 2:
        return None
    stems = [f"tau_{k}" for k in range(1, len(parts) + 1)] if parts[2:] else ["tau", "tau_2"]
    names = [Symbol(fresh_name(model.names, stem)) for stem in stems]
    components = tuple(Component(name, *part) for name, part in zip(names, parts))
    weights = [*names[:-1], 1 - sum(names[:-1])]
    pairs = [(w, each.statistic) for w, each in zip(weights, components)]
    mean = sum((w * x for w, x in pairs), ImmutableMatrix.zeros(len(t), 1))
    variance = sum((w * x * x.T for w, x in pairs), -mean * mean.T)
    facts = cell.facts.assuming(*(w > 0 for w in weights))
    brief = mean.row_join(variance).applyfunc(lambda x: tidy(x, facts))
    return Moments(cell, mass, brief, DEFINITION, components)


def tidy(expr: Expr, facts: Assumptions) -> Expr:
    """A formula cancelled and factored, in the symbols that it was given in.

    A long one with other functions in it would only grow, and exp(300x) is no polynomial to factor.
    """
    atoms = {atom for atom in atoms_of(expr) if not atom.is_Symbol}
    if atoms and (len(atoms) > MAX_ATOMS or sympy.count_ops(expr) > MAX_OPERATIONS):
        return expr
    multiples = {n for atom in atoms for n in atom.atoms(sympy.Rational)}
    is_small = atoms and all(max(abs(n.p), n.q) <= 4 for n in multiples)
    return oriented(simplify(expr, facts) if is_small else factor(expr), facts)


def whole(model: Model, given: Formula | None, ranged: Ranged | None) -> Cell:
    """The event that an outcome is seen at all."""
    node = tree.Constant("True") if given is None else model.read(given)
    cell = cell_of(model, "seen", node, ranged, model.space.random, sympy.true)
    if cell.values:
        raise InputError(f"In given={plain(node)!r}, the limits must be numbers.")
    return cell
