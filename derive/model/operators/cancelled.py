"""Checks that what cancels in a random quantity has a value, as X/X and E[X] - E[X] may not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.model.binder_facts import is_binder
from derive.model.isolating import ORDERS
from derive.model.probability.entries import aggregates, entries, one_copy
from derive.model.probability.space import Space, where_possible
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, has_operator, names_in
from derive.notation.operators import OVER_RANGE
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.axioms import Axiom
from numeric import held

Checks = list[Callable[[], Verdict]]
Mean = Callable[..., Expr]


@dataclass(frozen=True)
class Premise:
    """A check that a counterexample needs as much as a proof: that a law was found rightly."""

    verdict: Verdict

    def __call__(self) -> Verdict:
        return self.verdict

    def holds_at(self, point: dict[str, Expr]) -> bool:
        """Is it proved, with conditions that the point meets?"""
        if self.verdict.status != "proved":
            return False
        provisos = ", ".join(self.verdict.conditions)
        return (
            Assumptions()
            .assuming(provisos)
            .allows({x: y for x, y in point.items() if x.isidentifier()})
        )


def of_random_parts(
    written: Iterable[Node], kept: Basic, mean: Mean, space: Space, facts: Assumptions
) -> Checks:
    """Checks of the divisors and random calls in some formulas that `kept` has lost."""
    checks: Checks = []
    poles = {power.base for power in kept.atoms(sympy.Pow) if power.exp.is_negative}
    for node, where, bound in (part for formula in written for part in _parts(formula)):
        zeros = [x for x in _divisors(node) if x not in poles]
        if _is_call(node) and not is_binder(node):
            call = to_sympy(node)
            if not (kept.has(call) or _is_defined(call, where, space, facts)):
                if isinstance(call, held.log):
                    zeros.append(call.args[0])
                else:
                    call = one_copy(call, space.random)
                    checks.append(partial(_has_values, call, where, mean, space, facts))
        for x in zeros:
            if not aggregates(x, space.random) or x.free_symbols & bound:  # else it is a statistic
                x = one_copy(x, space.random)
            if x.free_symbols & space.random and not space.supported(facts, x).is_nonzero(x):
                checks.append(partial(_is_never_zero, x, where, mean, facts))
            elif where is sympy.true and not x.free_symbols & (space.random | bound):
                checks.append(partial(_unless_zero, x, facts))
    return checks


def of_finite_parts(
    written: Iterable[Node],
    given: Boolean,
    kept: Basic,
    space: Space,
    facts: Assumptions,
    constant: bool = False,
) -> Checks:
    """Checks of the parts with finitely many values, at the outcomes where `kept` has lost them.

    With S = 1 or -1, the two terms of E[S log(a)] cancel. `constant` leaves out random parts.
    """
    checks: Checks = []
    for node, where, bound in (part for formula in written for part in _parts(formula, given)):
        if isinstance(node, tree.Div):
            node = tree.Div(tree.Number("1"), node.denominator)
        if not (_is_call(node) or _divisors(node)):
            continue
        x = to_sympy(node)
        if is_binder(node) and entries(x, space.random):  # its terms are checked
            continue
        x, where = (one_copy(y, space.random) for y in (x, where))
        if x.is_Matrix or x.free_symbols & bound:
            continue
        is_random = bool(x.free_symbols & space.random)
        if (constant if is_random else not _is_call(node)) or not space.is_finite(x):
            continue
        if not x.has(*BINDERS) and prover.is_defined(x, space.supported(facts, x)):
            continue
        event = sympy.And(*filter(space.is_finite, sympy.And.make_args(where)))
        for (value, happens), weight in space.distribution(x, event).items():
            known = where_possible(weight, facts)
            if known is not None and happens is not sympy.false and not kept.has(value):
                checks.append(partial(_exists, node, value, known.assuming(happens)))
    return checks


def of_comparisons(written: Iterable[Node], space: Space, facts: Assumptions) -> Checks:
    """Checks that no part which may be complex cancels between the sides of an inequality."""
    checks: Checks = []
    for node, where, _ in (part for formula in written for part in _parts(formula)):
        if not isinstance(node, tree.Relation):
            continue
        for order in to_sympy(node).atoms(*ORDERS):
            known = space.supported(facts, order).assuming(where)
            if order.has(sympy.oo, -sympy.oo) or any(map(known.is_real, order.args)):
                continue
            if known.is_real(order.lhs - order.rhs):
                reason = f"The sides of {plain(order)} may not be real at a possible outcome."
                checks.append(partial(Verdict, "undecided", reason))
    return checks


def _parts(
    node: Node, where: Boolean = sympy.true, bound: frozenset[Basic] = frozenset()
) -> Iterator[tuple[Node, Boolean, frozenset[Basic]]]:
    """Each part, the event on which it is evaluated, and the variables that are bound there."""
    if isinstance(node, tree.Operator):  # it has checks of its own
        return
    if not has_operator(node.denominator if isinstance(node, tree.Div) else node):
        yield node, where, bound
    if isinstance(node, tree.Call) and node.function == "Piecewise":
        for value, condition in map(tree.children, node.arguments):
            yield from _parts(condition, where, bound)
            if has_operator(condition):
                return
            yield from _parts(value, where & to_sympy(condition), bound)
            where &= ~to_sympy(condition)
        return
    for part in tree.children(node):
        yield from _parts(part, where, bound | set(map(sympy.Symbol, bound_by(node))))


def _is_call(node: Node) -> bool:
    """A call of a function, or a power whose exponent is not a plain number."""
    if isinstance(node, tree.Pow):
        return bool(names_in(node.exponent))
    return isinstance(node, tree.Call) and node.function not in ("Matrix", "Piecewise", *OVER_RANGE)


def _divisors(node: Node) -> list[Expr]:
    """The factors that the outermost operation divides by."""
    if isinstance(node, tree.Div):
        divisor = to_sympy(node.denominator)
    elif isinstance(node, tree.Pow) and to_sympy(node.exponent).is_negative:
        divisor = to_sympy(node.base)
    else:
        return []
    divisor = divisor.det() if divisor.is_Matrix else divisor
    return [x.base if x.is_Pow else x for x in sympy.Mul.make_args(divisor)]


def _is_defined(call: Expr, where: Boolean, space: Space, facts: Assumptions) -> bool:
    if not call.free_symbols & space.random:
        return True  # see of_finite_parts
    call = one_copy(call, space.random)
    return prover.is_defined(call, space.supported(facts, call).assuming(where))


def _has_values(
    call: Expr, where: Boolean, mean: Mean, space: Space, facts: Assumptions
) -> Verdict:
    if space.is_finite(call) and prover.is_defined(mean(call, where), facts):
        return Verdict.combine([])
    return Verdict("undecided", f"{plain(call)} may have no value at a possible outcome.")


def _is_never_zero(part: Expr, where: Boolean, mean: Mean, facts: Assumptions) -> Verdict:
    verdict = verify(mean(sympy.S.One, where & sympy.Eq(part, 0)), 0, assume=facts)
    if verdict.status == "proved":
        return verdict
    return Verdict(
        "undecided",
        f"The divisor or argument of a logarithm, {plain(part)}, may be 0 at a possible outcome.",
    )


def _unless_zero(divisor: Expr, facts: Assumptions) -> Verdict:
    if facts.sign(divisor) == 0:
        return Verdict("undecided", f"The divisor {plain(divisor)} is 0.")
    needs = [] if facts.is_nonzero(divisor) else [f"{plain(divisor)} != 0"]
    return Verdict.by(Axiom.DEFINITION, conditions=needs)


def _exists(part: Node, value: Expr, facts: Assumptions) -> Verdict:
    if value.is_Rational or facts.is_contradictory():
        return Verdict.combine([])
    if not value.has(sympy.zoo, sympy.nan):
        node = from_sympy(value)
        verdict = verify(tree.Add((node, tree.Neg(node))), 0, assume=facts)
        if verdict.status == "proved":
            return verdict
    return Verdict("undecided", f"{plain(part):.200} cancels, but was not shown to have a value.")
