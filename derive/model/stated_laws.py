"""A random variable from what its author states, checked to be a probability law."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.blame import counterexample
from derive.model.inheritance import facts_about
from derive.model.probability.outcomes import as_meant, outcome
from derive.model.probability.variables import Continuous, Discrete, Finite, Variable, conjuncts
from derive.model.prover_calls import evaluated
from derive.model.scope import ModelScope
from derive.model.unfolding import Unfolding
from derive.notation import Formula, from_sympy, plain, to_sympy, tree
from derive.notation.editing import names_in
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify
from derive.proof.claims.binders import substitute
from numeric import held


def finite(scope: ModelScope, names: tuple[str, ...], weights: Mapping[Any, Formula]) -> Finite:
    """An experiment from the weight of each outcome."""
    table: dict[tuple[Expr, ...], Expr] = {}
    for key, weight in weights.items():
        values = tuple(map(outcome, key if isinstance(key, tuple) else (key,)))
        if len(values) != len(names):
            raise InputError(f"The outcome {key!r} needs one value for each of {', '.join(names)}.")
        table[values] = table.get(values, 0) + scope.held_expr(as_meant(weight))
    return Finite(names, table)


def ranged(
    scope: ModelScope,
    kind: type[Discrete | Continuous],
    name: str,
    letter: Symbol,
    law: Node,
    support: tuple[Node, ...],
) -> Discrete | Continuous:
    """A variable from its pmf or density, and inequalities that bound its value."""
    facts = scope.facts.without(letter)
    meant = [scope.space.expanded(to_sympy(scope.unfolded(x, facts))) for x in (law, *support)]
    if not all(isinstance(x, Boolean) and not x.is_Symbol for x in meant[1:]):
        raise InputError(f"The support of {name} must be inequalities, such as 0 <= {letter} <= n.")
    whole = kind(name, letter, meant[0], law)
    conditions = conjuncts(sympy.And(*meant[1:]))
    conditions = [c for c in conditions if c is not sympy.true and not c.has(sympy.oo, -sympy.oo)]
    facts = scope.space.supported(facts, sympy.Tuple(*conditions))
    variable, others = whole.narrowed(conditions, letter, facts)
    if others:
        raise InputError(
            f"The support of {name} must bound {letter} by inequalities, such as "
            f"0 <= {letter} <= n, but it says {plain(others[0])}."
        )
    return variable


def chained(
    scope: ModelScope,
    kind: type[Discrete | Continuous],
    names: tuple[str, ...],
    law: Node,
    support: tuple[Node, ...],
) -> list[Discrete | Continuous]:
    """Variables from their joint law: each given those before it, and the first alone."""
    letters = [Symbol(name.lower()) for name in names]
    facts = scope.facts.without(*letters).assuming(integers=letters if kind.integer else ())
    density, *bounds = (
        scope.space.expanded(to_sympy(scope.unfolded(x, facts))) for x in (law, *support)
    )
    conditions = [c for c in conjuncts(sympy.And(*bounds)) if not c.has(sympy.oo, -sympy.oo)]
    chain: list[Discrete | Continuous] = []
    for name, letter in reversed(list(zip(names, letters))):
        whole, own = kind(name, letter, density, law), [c for c in conditions if c.has(letter)]
        conditions = [c for c in conditions if c not in own]
        variable, others = whole.narrowed(own, letter, facts)
        if others:
            raise InputError(
                f"The support must bound {letter} by inequalities, not {plain(others[0])}."
            )
        each = [whole.narrowed([c], letter, facts)[0] for c in own]
        for low, high in product(
            {v.low for v in each} - {-sympy.oo}, {v.high for v in each} - {sympy.oo}
        ):
            conditions.append(low <= high if kind.integer else low < high)
        conditions = [c for c in conditions if c is not sympy.true]
        if letter != letters[0]:
            total = to_sympy(total_probability(variable))
            density, _ = evaluated(total, facts.assuming(*conditions), timeout=10)
            variable = replace(variable, law=variable.law / density)
        values = {x: Symbol(n) for x, n in zip(letters, names) if x != letter}
        law_, low, high = substitute(variable.formulas, values)
        chain.insert(0, kind(name, letter, law_, from_sympy(law_), low, high))
    return chain


def premises(
    scope: ModelScope, variable: Variable, law: list[Node], support: tuple[Node, ...]
) -> list[Boolean]:
    """The facts that may have gone into writing out a law, as 0 < x < 1 does for Pr(U <= x)."""
    parts = (part for node in (*law, *support) for part in tree.walk(node))
    used = [part for part in parts if Unfolding(scope).depends_on_facts(part)]
    if not isinstance(variable, Finite):
        bounds = [c for node in support for c in conjuncts(to_sympy(node))]
        sides = [c for c in bounds if not c.has(sympy.oo, -sympy.oo)]
        if len(sides) > len(variable.support(variable.letter)):  # the facts chose among them
            used += support
    names = set().union(*map(scope.symbols_in, used))
    if not isinstance(variable, Finite):
        names.discard(variable.letter.name)
    return facts_about(scope, names)


def letter_of(scope: ModelScope, name: str, law: Node, support: tuple[Node, ...]) -> Symbol:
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
    binder = held.Sum if variable.integer else held.Integral
    return from_sympy(binder(variable.law, (variable.letter, variable.low, variable.high)))


def check_law(scope: ModelScope, variable: Variable) -> Verdict:
    """The verdict that the total is 1 and no probability is negative. Raises if that is false."""
    name = variable.names[0] if isinstance(variable, Finite) else variable.name
    total = total_probability(variable)
    verdict = scope.judge(tree.Relation((total, tree.Number("1")), ("=",)), scope.facts)
    if verdict.status == "refuted":
        subject = "their sum" if to_sympy(total).is_Number else plain(total)
        raise InputError(
            f"The probabilities of {name} do not sum to 1: {subject} is "
            f"{_value_at(verdict)}. Correct them, or add the missing assumption or constraint."
        )
    facts = scope.space.supported(scope.facts, sympy.Tuple(*variable.mentions))
    if isinstance(variable, Finite):
        laws = list(dict.fromkeys(variable.weights.values()))
    else:
        ends = (variable.letter, variable.low, variable.high)
        facts, laws = facts.within(*ends, integer=variable.integer), [variable.law]
    doubts = []
    for law, sign in ((x, v) for x in laws for v in _signs(scope, x, facts)):
        if sign.status == "refuted":
            raise InputError(
                f"A probability of {name} can be negative: {plain(law)} is {_value_at(sign)}. "
                "State the range of each parameter in `assume`."
            )
        if sign.status != "proved":
            reason = f"{plain(law)} was not proved to be nonnegative. {sign.reason}"
            doubts.append(replace(sign, reason=reason))
    return Verdict.combine([verdict, *doubts])


def _signs(scope: ModelScope, law: Expr, facts: Assumptions) -> Iterator[Verdict]:
    """The verdict that a probability is nonnegative, in each case where the facts do not say so."""
    random = sorted(law.free_symbols & scope.space.random, key=str)
    for point, known in scope.space.cases(random, facts) if random else [({}, facts)]:
        pinned = [sympy.Eq(x, value) for x, value in point.items() if value.is_Rational]
        value, known = substitute(law, point), known.assuming(*pinned)
        if not known.is_nonnegative(value):
            yield verify(sympy.Ge(value, 0, evaluate=False), assume=known, timeout=2)


def _value_at(verdict: Verdict) -> str:
    point = counterexample(verdict)
    value = "not finite" if verdict.left is None or not verdict.left.is_finite else verdict.left
    return f"{value} at {point}" if point else str(value)


def law_statement(variable: Discrete | Continuous, parents: tuple[Node, ...]) -> Node:
    """`Pr(M = m) = ...` or `f_T(t) = ...`, given the variables that the law mentions."""
    letter = from_sympy(variable.letter)
    left: Node
    if variable.integer:
        left = tree.Operator(
            "Pr", (tree.Relation((tree.Name(variable.name), letter), ("=",)),), parents
        )
    else:
        left = tree.Apply(tree.Name(f"f_{variable.name}"), (letter, *parents))
    return tree.Relation((left, variable.written), ("=",))


def joint_statement(kind: type[Discrete | Continuous], names: tuple[str, ...], law: Node) -> Node:
    """`Pr(X = x, Y = y) = ...` or `f(x, y) = ...`."""
    letters = tuple(tree.Name(name.lower()) for name in names)
    events = tuple(tree.Relation((tree.Name(x), y), ("=",)) for x, y in zip(names, letters))
    left = tree.Operator("Pr", events) if kind.integer else tree.Apply(tree.Name("f"), letters)
    return tree.Relation((left, law), ("=",))
