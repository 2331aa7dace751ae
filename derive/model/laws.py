"""A random variable from what its author states, checked to be a probability law."""

from collections.abc import Mapping
from typing import Any

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model.blame import point_of
from derive.model.scope import Scope
from derive.model.space import outcome
from derive.model.variables import Continuous, Discrete, Finite, Variable, conjuncts
from derive.notation import Formula, from_sympy, plain, tree
from derive.notation.editing import names_in
from derive.notation.tree import Node
from derive.proof import Verdict, verify


def finite(scope: Scope, names: tuple[str, ...], weights: Mapping[Any, Formula]) -> Finite:
    """An experiment from the weight of each outcome."""
    table: dict[tuple[Expr, ...], Expr] = {}
    for key, weight in weights.items():
        values = tuple(map(outcome, key if isinstance(key, tuple) else (key,)))
        if len(values) != len(names):
            raise InputError(f"The outcome {key!r} needs one value for each of {', '.join(names)}.")
        table[values] = table.get(values, 0) + scope.expr(weight)
    return Finite(names, table)


def ranged(
    scope: Scope, kind: type[Discrete | Continuous], name: str, law: Node, support: tuple[Node, ...]
) -> Discrete | Continuous:
    """A variable from its pmf or density, and inequalities that bound its value."""
    letter = _letter(scope, name, law, support)
    whole = kind(name, letter, scope.expr(law), law)
    conditions = conjuncts(sympy.And(*(scope.expr(part) for part in support)))
    conditions = [c for c in conditions if c is not sympy.true and not c.has(sympy.oo, -sympy.oo)]
    variable, others = whole.narrowed(conditions, letter, scope.facts)
    if others:
        raise InputError(
            f"The support of {name} must bound {letter} by inequalities, such as "
            f"0 <= {letter} <= n, but it says {plain(others[0])}."
        )
    return variable


def _letter(scope: Scope, name: str, law: Node, support: tuple[Node, ...]) -> Symbol:
    """The symbol for a value of the variable: `m` for `M`, or the only undeclared one."""
    in_use = scope.facts.names | scope.definitions.keys() | {x.name for x in scope.space.random}
    for nodes in (support, (law,)):
        new = set().union(*map(names_in, nodes)) - in_use
        if usual := [x for x in (name.lower(), name) if x in new]:
            return Symbol(usual[0])
        if len(new) == 1:
            return Symbol(new.pop())
    raise InputError(
        f"Cannot tell which symbol is the value of {name}. "
        f"Write its law and support in {name.lower()}, and declare the other symbols in `assume`."
    )


def total_probability(variable: Variable) -> Node:
    """The sum or integral that must be 1."""
    if isinstance(variable, Finite):
        return from_sympy(sympy.Add(*variable.weights.values()))
    binder = sympy.Sum if variable.integer else sympy.Integral
    return from_sympy(binder(variable.law, (variable.letter, variable.low, variable.high)))


def check_law(scope: Scope, variable: Variable) -> Verdict:
    """The verdict that the total is 1. Raises if it is not, or if a probability is negative."""
    name = variable.names[0] if isinstance(variable, Finite) else variable.name
    total = total_probability(variable)
    verdict = scope.judge(tree.Relation((total, tree.Number("1")), ("=",)), scope.facts)
    if verdict.status == "refuted":
        raise InputError(
            f"The probabilities of {name} do not sum to 1: {plain(total)} is "
            f"{_value_at(verdict)}. Correct them, or add the missing assumption or constraint."
        )
    if isinstance(variable, Finite):
        facts, laws = scope.facts, list(dict.fromkeys(variable.weights.values()))
    else:
        ends = (variable.letter, variable.low, variable.high)
        facts, laws = scope.facts.within(*ends, integer=variable.integer), [variable.law]
    for law in laws:
        if law.free_symbols & scope.space.random or facts.is_nonnegative(law):
            continue
        sign = verify(sympy.Ge(law, 0, evaluate=False), assume=facts, timeout=2)
        if sign.status == "refuted":
            raise InputError(
                f"A probability of {name} can be negative: {plain(law)} is {_value_at(sign)}. "
                "State the range of each parameter in `assume`."
            )
    return verdict


def _value_at(verdict: Verdict) -> str:
    point = point_of(verdict)
    value = "not finite" if verdict.left is None or not verdict.left.is_finite else verdict.left
    return f"{value} at {point}" if point else str(value)


def law_statement(variable: Discrete | Continuous) -> Node:
    """`Pr(M = m) = ...` or `f_T(t) = ...`."""
    letter, law = from_sympy(variable.letter), variable.written
    if variable.integer:
        event = tree.Relation((tree.Name(variable.name), letter), ("=",))
        return tree.Relation((tree.Operator("Pr", (event,)), law), ("=",))
    return tree.Relation((tree.Apply(tree.Name(f"f_{variable.name}"), (letter,)), law), ("=",))
