"""The events that can be observed, from the variable that a user says is seen."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import Model
from derive.model.probability.variables import Finite, Ranged
from derive.notation import Formula, from_sympy, tree
from derive.notation.tree import Node
from numeric import held


def events_of(model: Model, observed: str | Mapping[Any, Formula]) -> dict[Hashable, Node]:
    """The event that each label stands for."""
    if isinstance(observed, Mapping):
        return {label: model.read(event) for label, event in observed.items()}
    if parts := quantities_in(model, observed):
        return {
            ", ".join(str(_label(x)) for x in values): tree.Logic(
                "&", tuple(tree.Relation((n, from_sympy(x)), ("=",)) for n, x in zip(parts, values))
            )
            for values in model.space.distribution(*map(model.held_expr, parts))
        }
    node = model.read(observed)
    quantity = model.held_expr(node)
    if not isinstance(quantity, Expr) or not quantity.free_symbols & model.space.random:
        known = ", ".join(sorted(map(str, model.space.random))) or "none"
        raise InputError(f"{observed} is not a random variable of the model. It has: {known}.")
    if model.space.is_finite(quantity):
        values = [value for (value,) in model.space.distribution(quantity)]
        return {_label(x): tree.Relation((node, from_sympy(x)), ("=",)) for x in values}
    if events := _exact_or_constant(model, model.space.expanded(quantity)):
        return {_label(value): _shorter(event, node, value) for value, event in events.items()}
    raise InputError(
        f"Cannot tell which values of {observed} can be seen. Say what is observed as events, such "
        'as {0: "X = 0", "1+": "X >= 1"} or {"failed": "T = t", "censored": "T > t"}.'
    )


def quantities_in(model: Model, observed: str | Mapping[Any, Formula]) -> tuple[Node, ...]:
    """The quantities in a list such as "A, B", or nothing if it is not a list."""
    if not isinstance(observed, str) or "," not in observed:
        return ()
    listed = model.read(f"({observed},)")
    return listed.items if isinstance(listed, tree.Items) and listed.items[1:] else ()


def _shorter(event: Boolean, quantity: Node, value: Expr) -> Node:
    """Z*X = 0, rather than the cases in which that is so."""
    is_cases = isinstance(event, sympy.Or) and value.is_number
    return tree.Relation((quantity, from_sympy(value)), ("=",)) if is_cases else from_sympy(event)


def _label(value: Expr) -> Hashable:
    if value.is_Rational:
        return int(value) if value.is_Integer else str(value)
    return getattr(value, "name", str(value))


def _exact_or_constant(model: Model, quantity: Expr) -> dict[Expr, Boolean] | None:
    """The events of a quantity that is either X itself or a constant, as Min(X, 3) and Z*X are."""
    sources = model.space.sources(quantity)
    ranged = next(variable for variable in sources if isinstance(variable, Ranged))
    finite = [s for v in sources if isinstance(v, Finite) for s in v.symbols if quantity.has(s)]
    (x,), events = ranged.symbols, defaultdict[Expr, list[tuple[Boolean, Boolean]]](list)
    for values in model.space.distribution(*finite) if finite else [()]:
        branch = sympy.And(*map(sympy.Eq, finite, values))
        for value, condition in _pieces(quantity.xreplace(dict(zip(finite, values))), x):
            if value != x and value.free_symbols:
                return None
            events[value].append((branch, condition))
    exact = events.pop(x, [])
    ranges = (sympy.Or(*(c for b, c in exact if b == branch)) for branch, _ in exact)
    if len(set(ranges)) > 1:
        return None  # in Min(X, 1 + Z), an exact value also says something of Z
    found = {}
    for value, parts in events.items():
        ties = [
            b & sympy.Eq(x, value)
            for b, c in exact
            if ranged.integer and value.is_Integer and c.subs(x, value)
        ]
        found[value] = sympy.Or(*(branch & condition for branch, condition in parts), *ties)
    if exact:
        found[ranged.letter] = sympy.Or(*(branch for branch, _ in exact)) & sympy.Eq(
            x, ranged.letter
        )
    return found


def _pieces(quantity: Expr, x: Symbol) -> Iterator[tuple[Expr, Boolean]]:
    if isinstance(quantity, held.Min | held.Max) and len(quantity.args) == 2 and x in quantity.args:
        cut = sum(quantity.args) - x
        beyond = x >= cut if isinstance(quantity, held.Min) else x <= cut
        quantity = held.Piecewise((cut, beyond), (x, True))
    left = sympy.true
    for value, condition in quantity.args if quantity.is_Piecewise else [(quantity, sympy.true)]:
        yield value, left & condition
        left &= ~condition
