"""What is observed: the kinds of observation, and the moments of the statistic given each."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import sympy
from sympy import Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import Model
from derive.model.variables import Ranged, conjuncts
from derive.notation import Formula, from_sympy, plain, to_sympy, tree
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.normal import simplify
from derive.proof.rational import atoms_of, factor

BINDERS = (sympy.Sum, sympy.Integral)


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
    def tag(self) -> str:
        """The label as part of a name."""
        text = str(self.label).replace("+", "up").replace("-", "m")
        return re.sub(r"[^A-Za-z0-9]", "", text)


@dataclass(frozen=True)
class Moments:
    """A cell's probability (or density), and the mean and variance of the statistic given it."""

    cell: Cell
    probability: Expr
    mean: ImmutableMatrix
    variance: ImmutableMatrix
    verdict: Verdict

    @property
    def is_lossy(self) -> bool:
        """Whether the statistic is still in doubt after this observation."""
        return any(x != 0 for x in self.variance)


def events_of(model: Model, observed: str | Mapping[Any, Formula]) -> dict[Hashable, Node]:
    """The event that each label stands for."""
    if isinstance(observed, Mapping):
        return {label: model.read(event) for label, event in observed.items()}
    node = model.read(observed)
    quantity = model.expr(node)
    if not isinstance(quantity, Expr) or not quantity.free_symbols & model.space.random:
        known = ", ".join(sorted(map(str, model.space.random))) or "none"
        raise InputError(f"{observed} is not a random variable of the model. It has: {known}.")
    if model.space.is_finite(quantity):
        values = [value for (value,) in model.space.distribution(quantity)]
    elif isinstance(variable := model.variables.get(str(quantity)), Ranged):
        values = [variable.letter]
    else:
        raise InputError(
            f"{observed} has no finite list of values. Say what is observed as events, such as "
            '{0: "X = 0", "1+": "X >= 1"} or {"failed": "T = t", "censored": "T > t"}.'
        )
    return {_label(x): tree.Relation((node, from_sympy(x)), ("=",)) for x in values}


def _label(value: Expr) -> Hashable:
    return int(value) if value.is_Integer else getattr(value, "name", str(value))


def cell_of(
    model: Model,
    label: Hashable,
    node: Node,
    ranged: Ranged | None,
    known: set[Symbol],
    seen: Boolean,
) -> Cell:
    """The cell of an event. Its symbols that are not `known` are recorded with the observation."""
    event, facts = model.expr(node), model.facts
    if not isinstance(event, Boolean) or isinstance(event, Symbol):
        raise InputError(f"What is observed must be an event, such as X > 3, not {plain(node)}.")
    written = [Symbol(n.text) for n in tree.walk(node) if isinstance(n, tree.Name)]
    values = tuple(x for x in dict.fromkeys(written) if x in event.free_symbols - known)
    if ranged is None:
        if values:
            raise InputError(f"In {plain(node)}, {values[0]} is not a variable of the model.")
        return Cell(label, node, event, (), facts, None)
    (x,) = ranged.symbols
    for value in values:
        facts = model.space.like(x, value, facts).assuming(*conjuncts(seen.xreplace({x: value})))
    part, others = ranged.narrowed(conjuncts(event), x, facts)
    span = (part.low, part.high)
    for other in others:
        if isinstance(other, sympy.Eq) and x in other.args:
            span = (other.lhs + other.rhs - x,) * 2
    if len(values) > 1:
        facts = facts.assuming(span[0] <= span[1] if ranged.integer else span[0] < span[1])
    return Cell(label, node, event, values, facts, span)


def moments_of(model: Model, cells: Sequence[Cell], statistic: Sequence[Symbol]) -> list[Moments]:
    """The moments given each cell, from the model's own sums and integrals, in closed form."""
    pairs = list(combinations_with_replacement(statistic, 2))
    powers = [sympy.S.One, *statistic, *(s * t for s, t in pairs)]
    known: dict[tuple[Expr, ...], Moments] = {}
    found = []
    for cell in cells:
        density, event = model.space.given([cell.event])
        sums = tuple(model.space.mean(g * density, event, cell.facts) for g in powers)
        if sums not in known:
            known[sums] = _closed(cell, dict(zip(powers, sums)), statistic)
        found.append(replace(known[sums], cell=cell))
    return found


def _closed(cell: Cell, sums: dict[Expr, Expr], t: Sequence[Symbol]) -> Moments:
    verdicts = []
    for power, total in sums.items():
        if total.has(*BINDERS):
            sums[power], verdict = closed_form(total, cell.facts)
            if verdict.status not in ("proved", "tested"):  # it stands for itself
                sums[power], verdict = total, Verdict("proved", "by definition")
            verdicts.append(verdict)
    mass = sums[sympy.S.One]
    if mass == 0:
        raise InputError(f"The observation {plain(cell.node)} cannot happen in this model.")
    mean = ImmutableMatrix([sums[s] / mass for s in t])
    variance = ImmutableMatrix([[sums[r * s] / mass for s in t] for r in t]) - mean * mean.T
    raw = mean.row_join(variance)
    neat = raw.applyfunc(lambda entry: tidy(entry, cell.facts))
    verdicts += [verify(a, b, cell.facts) for a, b in set(zip(raw, neat)) if a != b]
    verdict = Verdict.combine(verdicts) if verdicts else Verdict("proved", "by definition")
    return Moments(cell, mass, neat[:, 0], neat[:, 1:], verdict)


def tidy(expr: Expr, facts: Assumptions) -> Expr:
    """A formula cancelled and factored, in the symbols that it was given in."""
    if all(atom.is_Symbol for atom in atoms_of(expr)):
        return factor(expr)
    return simplify(expr, facts)


def whole(model: Model, given: Formula | None, ranged: Ranged | None) -> Cell:
    """The event that an outcome is seen at all."""
    node = tree.Constant("True") if given is None else model.read(given)
    cell = cell_of(model, "seen", node, ranged, model.space.random, sympy.true)
    if cell.values:
        raise InputError(f"In given={plain(to_sympy(node))!r}, the limits must be numbers.")
    return cell
