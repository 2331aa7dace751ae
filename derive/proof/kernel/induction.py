"""The rule of induction on an integer, for every method that argues from n - 1 to n."""

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Eq, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.proof.claims.binders import substitute
from derive.proof.claims.side_conditions import DivisorFamily
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Proof, Step


@dataclass(frozen=True)
class Induction:
    """Facts under which n - 1 is allowed whenever n is, down to n = start.

    They follow from those of the claim, so what is proved under them holds for it. They may be
    weaker, so the caller must show that its expression is defined under them.
    """

    n: Symbol
    start: Expr
    facts: Assumptions

    @staticmethod
    def on(n: Symbol, start: Expr, facts: Assumptions) -> "Induction | None":
        """Induction from a lower bound of n. Facts that n - 1 does not inherit are dropped."""
        are_integers = facts.is_integer(n) and facts.without(n).is_integer(start)
        if start.has(n) or not (are_integers and facts.is_nonnegative(n - start)):
            return None
        return Induction(n, start, _inherited(n, start, facts))

    def prove(
        self,
        expr: Expr,
        base: Callable[[Expr, Assumptions], Proof | None],
        step: Callable[[Assumptions], Proof | None],
        count: int = 1,
    ) -> Proof | None:
        """A proof of some property of an expression at every n.

        `base` proves it of the first `count` values. Under the facts for a later n, `step` proves
        it at n from its holding at n - 1, ..., n - count.
        """
        n, values = self.n, [self.start + i for i in range(count)]
        if not (onward := step(self.facts.assuming(n >= self.start + count))):
            return None
        steps = [Step(f"induction on {n}, from {n} = {', '.join(map(notation.plain, values))}")]
        for value in values:
            if (there := self.facts.assuming(Eq(n, value))).is_contradictory():
                continue
            if not (first := base(substitute(expr, {n: value}), there)):
                return None
            steps += [
                Step(x.reason, x.left, x.right, (Eq(n, value), *x.cases)) for x in first.steps
            ]
        return Proof((*steps, *onward.steps))


def _inherited(n: Symbol, start: Expr, facts: Assumptions) -> Assumptions:
    """The facts that hold of n - 1 whenever they all hold of an n above the start."""
    relations = [r for r in facts.relations if r.has(n)]
    families = [f for f in facts.divisors if n in f.parameters and _only_grows(f, n, facts)]
    while True:
        weaker = facts.without(n).assuming(*relations, n >= start, integers=[n])
        kept = _also_at_previous(relations, n, weaker.assuming(n >= start + 1))
        if kept == relations:
            return weaker.dividing_by(*families)
        relations = kept


def _also_at_previous(relations: list[Boolean], n: Symbol, later: Assumptions) -> list[Boolean]:
    return [r for r in relations if later.implies(substitute(r, {n: n - 1}))]


def _only_grows(family: DivisorFamily, n: Symbol, facts: Assumptions) -> bool:
    """Whether the divisors at n include those at n - 1."""
    gains = (
        substitute(family.low, {n: n - 1}) - family.low,
        family.high - substitute(family.high, {n: n - 1}),
    )
    ends = (family.low, family.high)
    return not family.member.has(n) and all(
        not end.has(n) or facts.is_nonnegative(gain) for end, gain in zip(ends, gains)
    )
