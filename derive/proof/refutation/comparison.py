"""Whether a claim holds at one point."""

import time
from dataclasses import dataclass
from typing import Literal

from flint import arb, fmpq
from sympy import Basic, Pow, Rational

from derive.proof.refutation.points import Formula, Point
from numeric.exact import Value
from numeric.exact.body import is_limiting

# For each relation, the signs of left - right that it allows.
ALLOWED = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
AGREEMENT = 32  # the bits to which balls must match to count as equal
MOST_ATTEMPTS = 4
FINEST = 500  # the largest denominator at which divergence is judged
VAGUE = "the sides could not be computed accurately enough"
TIED = "the sides seem to be equal at some point"


@dataclass(frozen=True)
class Outcome:
    """What one point shows. `remark` says why it is unclear."""

    result: Literal["holds", "fails", "unclear"]
    left: Value
    right: Value
    remark: str = ""


class Comparison:
    """A relation between two scalar formulas, and the work spent on trying it."""

    def __init__(self, left: Basic, relation: str, right: Basic, deadline: float | None) -> None:
        self.sides = Formula(left), Formula(right)
        self.relation, self.deadline = relation, deadline
        self.is_limiting = is_limiting(left) or is_limiting(right)
        self.spent = 0.0

    def at(self, point: Point, bits: int, work: float) -> Outcome:
        """The outcome at a point, at a higher precision if this one leaves it open."""
        for _ in range(1 if self.is_limiting else MOST_ATTEMPTS):
            outcome = self._judge(point, *self._values(point, bits, work))
            if outcome.result != "unclear" or not _may_improve(outcome):
                break
            bits *= 3
        if outcome.result == "fails" and not (outcome.left.rigorous and outcome.right.rigorous):
            return self._confirmed(outcome, point, bits, work)
        return outcome

    def _values(self, point: Point, bits: int, work: float) -> list[Value]:
        values = [
            side.evaluator(point).enclose(
                *side.arguments(point), bits=bits, work=work, deadline=self.deadline
            )
            for side in self.sides
        ]
        self.spent += sum(value.work for value in values) + 100
        return values

    def _confirmed(self, first: Outcome, point: Point, bits: int, work: float) -> Outcome:
        """A failure that rests on estimated errors must recur, with other nodes and terms."""
        second = self._judge(point, *self._values(point, bits + 8, 5 * work))
        pairs = (first.left, second.left), (first.right, second.right)
        # An exponent of 1.000001 cannot be told from 1 by looking far out.
        is_fine = any(isinstance(x, fmpq) and x.q > FINEST for x in point.values.values())
        is_fine |= any(r.q > FINEST for side in self.sides for r in _in_exponents(side.expr))
        is_judged = not is_fine or all(v.status == "number" or v.rigorous for v, _ in pairs)
        if second.result == "fails" and is_judged and all(_is_consistent(a, b) for a, b in pairs):
            return second
        return Outcome("unclear", first.left, first.right, "a numerical estimate is unreliable")

    def _judge(self, point: Point, left: Value, right: Value) -> Outcome:
        def unclear(remark: str) -> Outcome:
            return Outcome("unclear", left, right, remark)

        def decided(holds: bool) -> Outcome:
            if not holds and (left.by_convention or right.by_convention):
                return unclear("the value depends on a convention")
            return Outcome("holds" if holds else "fails", left, right)

        for value in (left, right):
            if value.status in ("undefined", "unknown"):
                return unclear(value.reason)
        allowed = ALLOWED[self.relation]
        if left.status != "number" or right.status != "number":
            if any(side.has_functions for side in self.sides):
                return unclear("it depends on whether an unknown function is integrable")
            ends = [0 if value.status == "number" else value.sign for value in (left, right)]
            if ends[0] == ends[1] and (left.status == right.status == "diverges" or not ends[0]):
                return unclear("both sides diverge")
            if ends[0] is None or ends[1] is None:
                return decided(False) if self.relation == "=" else unclear("a side diverges")
            return decided((ends[0] > ends[1]) - (ends[0] < ends[1]) in allowed)
        order = _order(left, right)
        if order == 1j:
            is_equation = self.relation in ("=", "!=")
            return decided(self.relation == "!=") if is_equation else unclear("a side is not real")
        if order is not None:
            return decided(order in allowed)
        if not _match(left, right):
            return unclear(VAGUE)
        return decided(True) if 0 in allowed else unclear(TIED)

    def is_late(self) -> bool:
        """Whether the deadline has passed."""
        return self.deadline is not None and time.thread_time() > self.deadline


def _order(left: Value, right: Value) -> complex | None:
    """The sign of left - right; 1j if they differ and one is not real; None if too close."""
    x, y = left.number, right.number
    if not (isinstance(x, fmpq) and isinstance(y, fmpq)):
        x, y = left.ball, right.ball
        if x.overlaps(y):
            return 0 if x == y and left.rigorous and right.rigorous else None
        if not (x.imag.is_zero() and y.imag.is_zero()):
            return 1j
        x, y = x.real, y.real
    return (x > y) - (x < y)


def _match(left: Value, right: Value) -> bool:
    """Whether overlapping balls are narrow enough to count as agreement."""
    x, y = left.ball, right.ball
    if x.contains(0) and y.contains(0):
        return bool(x.rad().max(y.rad()) < arb((1, -max(left.bits // 2, AGREEMENT))))
    return min(x.rel_accuracy_bits(), y.rel_accuracy_bits()) >= AGREEMENT


def _in_exponents(expr: Basic) -> set[Rational]:
    return {r for power in expr.atoms(Pow) for r in power.exp.atoms(Rational)}


def _may_improve(outcome: Outcome) -> bool:
    return (
        outcome.remark in (TIED, VAGUE) or outcome.left.is_imprecise or outcome.right.is_imprecise
    )


def _is_consistent(first: Value, second: Value) -> bool:
    if first.status == second.status == "number":
        return bool(first.ball.overlaps(second.ball))
    return (first.status, first.sign) == (second.status, second.sign)
