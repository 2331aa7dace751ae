"""Pr, E, Var and Cov, written out by their definitions."""

from collections.abc import Callable
from contextlib import suppress

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import algebra
from derive.model.finding import law_of
from derive.model.operators import cancelled, from_laws
from derive.model.operators.bayes import posterior
from derive.model.operators.cancelled import Checks, Premise
from derive.model.operators.existence import existence
from derive.model.operators.independence import independent_parts
from derive.model.operators.means import Means
from derive.model.probability.entries import NotDerived, entries
from derive.model.probability.space import Space
from derive.model.probability.variables import Finite
from derive.model.samples.members import families_in, separated
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name, names_in, replace_names
from derive.notation.operators import Word
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from numeric import held


def definition(
    operator: tree.Operator,
    space: Space,
    facts: Assumptions,
    checks: Checks,
    written: Node | None = None,
) -> Node:
    """The sums, integrals and ratios that an operator stands for. Nothing is cancelled.

    `checks` gains the check that each mean exists. `written` is the operator with its
    named random quantities written out, all of whose parts must have a value.
    """
    variables = [node for node in operator.given if isinstance(to_sympy(node), Expr)]
    if variables:
        value = _given_variable(operator, variables[0], space, facts, checks, written)
        if operator.name != "Entropy":
            return value
        events = tuple(node for node in operator.given if node not in variables)
        return definition(tree.Operator("E", (value,), events), space, facts, checks)
    operands = [to_sympy(node) for node in operator.arguments]
    _check_operands(operator, operands, space)
    if any(x.is_Matrix for x in operands):
        result = _entry_by_entry(operator, operands, lambda x: definition(x, space, facts, checks))
        totals: list[Expr] = []
    else:
        given = sympy.And(*map(to_sympy, operator.given))
        known = _from_the_law(operator.name, operands, given, space, facts, checks)
        if known is None:
            result, totals = _from_means(operator, operands, space, facts, checks)
        else:
            result, totals = from_sympy(known), [known]
    checks.append(lambda: _nothing_is_lost(written or operator, operands, totals, space, facts))
    return result


def _from_means(
    operator: tree.Operator, operands: list[Basic], space: Space, facts: Assumptions, checks: Checks
) -> tuple[Node, list[Expr]]:
    """An operator as a ratio of means, and those means."""
    conditions = [to_sympy(node) for node in operator.given]
    whole = sympy.Tuple(*operands, *conditions)
    if operator.name == "Cov" and entries(whole := space.expanded(whole), space.random):
        (x, y, *conditions), space = separated(whole, space, facts)  # alike in all three means
        operands = [x, y]
    means, (density, given) = Means(facts), space.given(conditions)
    chance = means.of(density, given, space) if operator.given else None
    if chance == 0:
        raise InputError(f"{plain(operator)} has no value: what is given cannot happen.")
    totals = [] if chance is None else [chance]

    def mean(g: Expr, event: Boolean = sympy.true) -> Node:
        totals.append(_checked(means.of(g * density, event & given, space), operator))
        total = from_sympy(totals[-1])
        if not g.has(held.DiracDelta):
            checks.append(lambda: _exists(g, density, given, space, facts))
        if chance is None:
            return total
        if isinstance(total, tree.Div) and isinstance(total.denominator, tree.Number):
            return tree.Div(total.numerator, tree.Mul((total.denominator, from_sympy(chance))))
        return tree.Div(total, from_sympy(chance))

    def covariance(x: Expr, y: Expr) -> list[Node]:
        product = tree.Pow(mean(x), tree.Number("2")) if x == y else tree.Mul((mean(x), mean(y)))
        return [mean(x * y), tree.Neg(product)]

    if operator.name == "Pr":
        result = mean(sympy.S.One, sympy.And(*operands))
    elif operator.name == "Density":
        result = mean(*space.given([sympy.Eq(*operands, evaluate=False)]))
    else:
        parts = [operands] if operator.given else independent_parts(operands, space, facts)
        if operator.name == "E":
            result = algebra.total([mean(x) for (x,) in parts])
        else:
            # A part that adds nothing stays if it divides, since its divisor may be 0.
            kept = (x for x in parts if len(parts) == 1 or 0 not in x or _divides(x))
            pairs = [(x[0], x[-1]) for x in kept]
            terms = tuple(term for pair in pairs for term in covariance(*pair))
            result = tree.Add(terms) if terms else tree.Number("0")
    checks += map(Premise, means.used)
    return result, totals


def _divides(parts: list[Expr]) -> bool:
    return any(x.exp.is_negative for x in sympy.Tuple(*parts).atoms(sympy.Pow))


def _from_the_law(
    name: str,
    operands: list[Basic],
    given: Boolean,
    space: Space,
    facts: Assumptions,
    checks: Checks,
) -> Expr | None:
    """The value of an operator that is read off the law of its operand, if that is found."""
    if name in ("Quantile", "Entropy", "KL"):
        return from_laws.written_out(name, operands, given, space, facts, checks)
    if name != "Density":
        return None
    quantity, point = operands
    if point.free_symbols & space.random:
        raise InputError(f"The point of a density is not random, as {plain(point)} is.")
    if (
        found := law_of(quantity, given, space, facts) or posterior(quantity, given, space, facts)
    ) is None:
        return None
    checks.append(Premise(found.verdict))
    return found.at(point, facts)


def _exists(g: Expr, density: Expr, given: Boolean, space: Space, facts: Assumptions) -> Verdict:
    """The verdict that a conditional mean exists. Single entries count as variables."""
    if entries(whole := space.expanded(sympy.Tuple(g, density, given)), space.random):
        (g, density, given), space = separated(whole, space, facts)
    return existence(
        g, lambda h: Means(facts).of(h * density, given, space), space, facts, density != 1
    )


def _nothing_is_lost(
    source: Node, operands: list[Basic], totals: list[Expr], space: Space, facts: Assumptions
) -> Verdict:
    """The verdict that the laws are laws, and that all which cancelled in `totals` has a value."""
    assert isinstance(source, tree.Operator)
    conditions = [c for c in map(to_sympy, source.given) if not isinstance(c, Expr)]
    (density, given), means = space.given(conditions), Means(facts)

    def anywhere(g: Expr, event: Boolean = sympy.true) -> Expr:
        return means.of(g, event, space)

    def weighed(g: Expr, event: Boolean = sympy.true) -> Expr:
        return means.of(g * density, event & given, space)

    quantities = [space.expanded(x) for x in operands if isinstance(x, Expr)]
    averaged, kept = _over_copies(quantities, space, facts)
    whole, nothing = sympy.Tuple(*totals), sympy.Tuple()  # an event is solved, and keeps no part
    needs = [
        *cancelled.of_random_parts(source.arguments, kept, weighed, space, facts),
        *cancelled.of_random_parts(source.given, nothing, anywhere, space, facts),
        *cancelled.of_finite_parts((*source.arguments, *averaged), given, whole, space, facts),
        *cancelled.of_finite_parts(source.given, sympy.true, whole, space, facts),
        *cancelled.of_comparisons((*source.arguments, *source.given), space, facts),
    ]
    doubts = space.doubts_about(sympy.Tuple(*operands, density, given))
    return Verdict.combine([*doubts, *(check() for check in needs)])


def _over_copies(
    quantities: list[Expr], space: Space, facts: Assumptions
) -> tuple[list[Node], Basic]:
    """The means over the copies X[i], and the quantities less any 1/N that these may cancel."""
    means, kept = [], sympy.Tuple(*quantities)
    for x in quantities:
        if not x.is_Matrix and (families := families_in(x, space)):
            if any(isinstance(v, Finite) for v in space.sources(x)):
                with suppress(NotDerived):
                    known, alone = space.supported(facts, x), space.given_parents(families)
                    means.append(Means(known).of(x, sympy.true, alone))
            poles = (p for p in x.atoms(sympy.Pow) if p.exp.is_negative)
            kept = kept.xreplace({p: sympy.Dummy() for p in poles if not entries(p, space.random)})
    return list(map(from_sympy, means)), kept


def _entry_by_entry(
    operator: tree.Operator, operands: list[Basic], define: Callable[[tree.Operator], Node]
) -> Node:
    """The mean of a matrix, or the matrix of covariances of two vectors."""

    def entry(name: str, *xs: Expr) -> Node:
        return define(tree.Operator(name, tuple(map(from_sympy, xs)), operator.given))

    if operator.name == "E":
        rows = [[entry("E", x) for x in row] for row in operands[0].tolist()]
    elif all(x.is_Matrix and 1 in x.shape for x in operands):
        rows = [[entry("Cov", x, y) for y in operands[-1]] for x in operands[0]]
    else:
        raise InputError(f"In {plain(operator)}, {operator.name} needs numbers or vectors.")
    return tree.Call("Matrix", (tree.Items(tuple(tree.Items(tuple(row)) for row in rows)),))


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
    if operator.name not in ("E", "Var", "Cov") and any(x.is_Matrix for x in operands):
        raise InputError(f"In {plain(operator)}, {operator.name} needs one number, not a matrix.")
    if operator.name in ("Var", "Cov") and any(x.has(sympy.I) for x in operands):
        raise InputError(f"In {plain(operator)}, {operator.name} needs real quantities.")
    for part in tree.walk(operator):
        if isinstance(part, tree.Relation) and len(part.sides) == 2:
            _check_kinds(part, space)
    random = {x.name for x in space.random}
    if not names_in(operator) & random and any(x.free_symbols for x in operands):
        known = ", ".join(sorted(random)) or "none yet; add one with model.variable"
        raise InputError(f"{plain(operator)} has no random variable in it. The model has: {known}.")
    for condition in (c for node in operator.given for c in sympy.And.make_args(to_sympy(node))):
        if condition.free_symbols and not condition.free_symbols & space.random:
            raise InputError(
                f"In {plain(operator)}, the condition {plain(condition)} has no random variable "
                f"in it. The model has: {', '.join(sorted(random))}."
            )


def _check_kinds(relation: tree.Relation, space: Space) -> None:
    """The word '1' is not the number 1, and comparing them is a slip."""
    name, value = relation.sides
    if isinstance(name, tree.Name) and isinstance(value, tree.Number | tree.Text):
        x = sympy.Symbol(name.text)
        if any(x in v.symbols for v in space.variables) and space.is_finite(x):
            kinds = {isinstance(outcome, Word) for (outcome,) in space.distribution(x)}
            if isinstance(value, tree.Text) not in kinds:
                said = "words, written in quotes" if True in kinds else "numbers"
                raise InputError(f"In {plain(relation)}, the outcomes of {x} are {said}.")


def _given_variable(
    operator: tree.Operator,
    variable: Node,
    space: Space,
    facts: Assumptions,
    checks: Checks,
    written: Node | None,
) -> Node:
    """E[x | y] is h(y), where h(t) = E[x | y = t]."""

    def at(value: Node, facts: Assumptions) -> Node:
        event = tree.Relation((variable, value), ("=",))
        given = tuple(event if node == variable else node for node in operator.given)
        return definition(
            tree.Operator(operator.name, operator.arguments, given), space, facts, checks, written
        )

    y = to_sympy(variable)
    if not y.free_symbols & space.random:
        raise InputError(f"In {plain(operator)}, {plain(variable)} is not a random variable.")
    if space.is_finite(y) and not entries(y, space.random):
        others = [to_sympy(node) for node in operator.given]
        event = sympy.And(
            *(
                c
                for c in others
                if not isinstance(c, Expr) and space.is_finite(c) and not entries(c, space.random)
            )
        )
        values = [
            from_sympy(t)
            for (t,) in space.distribution(y)
            if space.mean(sympy.S.One, event & sympy.Eq(y, t), facts) != 0
        ]
        cases = [tree.Items((at(t, facts), tree.Relation((variable, t), ("=",)))) for t in values]
        otherwise = tree.Items((cases.pop().items[0], tree.Constant("True")))
        return tree.Call("Piecewise", (*cases, otherwise))
    t = fresh_name(names_in(operator) | facts.names | space.names, "t")
    return replace_names(
        at(tree.Name(t), space.with_value_of(y, sympy.Symbol(t), facts)), {t: variable}
    )
