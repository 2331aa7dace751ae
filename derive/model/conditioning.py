"""Pr, E, Var and Cov, written out by their definitions."""

from collections.abc import Callable

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.existence import existence
from derive.model.space import Space
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name, names_in, replace_names
from derive.notation.operators import Word
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from numeric.caution import caution

Checks = list[Callable[[], Verdict]]


@caution()
def definition(operator: tree.Operator, space: Space, facts: Assumptions, checks: Checks) -> Node:
    """The sums, integrals and ratios that an operator stands for. Nothing is cancelled.

    `checks` gains the check that each mean exists.
    """
    variables = [node for node in operator.given if isinstance(to_sympy(node), Expr)]
    if variables:
        return _given_variable(operator, variables[0], space, facts, checks)
    operands = [to_sympy(node) for node in operator.arguments]
    _check_operands(operator, operands, space)
    density, given = space.given([to_sympy(node) for node in operator.given])
    chance = space.mean(density, given, facts) if operator.given else None
    if chance == 0:
        raise InputError(f"{plain(operator)} has no value: what is given cannot happen.")

    def weighed(g: Expr, event: Boolean = sympy.true) -> Expr:
        return space.mean(g * density, event & given, facts)

    def mean(g: Expr, event: Boolean = sympy.true) -> Node:
        total = from_sympy(_checked(weighed(g, event), operator))
        checks.append(lambda: existence(g, weighed, space, facts))
        if chance is None:
            return total
        if isinstance(total, tree.Div) and isinstance(total.denominator, tree.Number):
            return tree.Div(total.numerator, tree.Mul((total.denominator, from_sympy(chance))))
        return tree.Div(total, from_sympy(chance))

    if operator.name == "Pr":
        return mean(sympy.S.One, sympy.And(*operands))
    if operator.name == "E":
        return mean(operands[0])
    x, y = operands[0], operands[-1]
    means = tree.Pow(mean(x), tree.Number("2")) if x == y else tree.Mul((mean(x), mean(y)))
    return tree.Add((mean(x * y), tree.Neg(means)))


def _checked(total: Expr, operator: tree.Operator) -> Expr:
    if total.has(sympy.zoo, sympy.nan):
        raise InputError(
            f"{plain(operator)} has no value: the quantity is undefined at a possible outcome."
        )
    if words := sorted(map(str, total.atoms(Word))):
        raise InputError(
            f"In {plain(operator)}, outcomes are words, such as '{words[0]}'. "
            "Compare them by = or != with a word in quotes."
        )
    return total


def _check_operands(operator: tree.Operator, operands: list[Basic], space: Space) -> None:
    if any(isinstance(x, Expr) == (operator.name == "Pr") for x in operands):
        wanted = "an event, such as X > 0" if operator.name == "Pr" else "a quantity, not an event"
        raise InputError(f"In {plain(operator)}, {operator.name} needs {wanted}.")
    random = {x.name for x in space.random}
    if not names_in(operator) & random and any(x.free_symbols for x in operands):
        known = ", ".join(sorted(random)) or "none yet; add one with model.variable"
        raise InputError(f"{plain(operator)} has no random variable in it. The model has: {known}.")


def _given_variable(
    operator: tree.Operator, variable: Node, space: Space, facts: Assumptions, checks: Checks
) -> Node:
    """E[x | y] is h(y), where h(t) = E[x | y = t]."""

    def at(value: Node, facts: Assumptions) -> Node:
        event = tree.Relation((variable, value), ("=",))
        given = tuple(event if node == variable else node for node in operator.given)
        return definition(
            tree.Operator(operator.name, operator.arguments, given), space, facts, checks
        )

    y = to_sympy(variable)
    if not y.free_symbols & space.random:
        raise InputError(f"In {plain(operator)}, {plain(variable)} is not a random variable.")
    if space.is_finite(y):
        others = [to_sympy(node) for node in operator.given]
        event = sympy.And(*(c for c in others if not isinstance(c, Expr) and space.is_finite(c)))
        values = [
            from_sympy(t)
            for (t,) in space.distribution(y)
            if space.mean(sympy.S.One, event & sympy.Eq(y, t), facts) != 0
        ]
        cases = [tree.Items((at(t, facts), tree.Relation((variable, t), ("=",)))) for t in values]
        otherwise = tree.Items((cases.pop().items[0], tree.Constant("True")))
        return tree.Call("Piecewise", (*cases, otherwise))
    t = fresh_name(names_in(operator) | facts.names | space.names, "t")
    return replace_names(at(tree.Name(t), space.like(y, sympy.Symbol(t), facts)), {t: variable})
