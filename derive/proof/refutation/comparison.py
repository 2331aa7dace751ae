"""Whether a claim holds at one point."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from flint import arb, fmpq
from sympy import Basic, Derivative, Integral, Limit, Pow, Rational, Subs, Sum

from derive.proof.refutation.points import Formula, Point
from numeric.errors import NumericError
from numeric.exact import Evaluator, Value
from numeric.exact.arithmetic import MUST_BE_REAL
from numeric.exact.body import is_limiting
from numeric.exact.failures import NO_FINITE_VALUE

# For each relation, the signs of left - right that it allows. The kernel has its own table.
ALLOWED = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
AGREEMENT = 32  # the bits to which balls must match to count as equal
MAX_ATTEMPTS = 4
BOUND_BITS = (64, 96)  # the precisions at which proved bounds are tried
FINEST = 500  # the largest denominator at which divergence is judged
MAX_UNESTIMATED = 2  # points with no estimate at which bounds are tried all the same
BOUND_WORK = 3000  # for each bit
VAGUE = "the sides could not be computed accurately enough"
TIED = "the sides seem to be equal at some point"
NOT_REAL = "a side is not real at some allowed points"
UNRELIABLE = "a numerical estimate is unreliable"


@dataclass(frozen=True)
class Outcome:
    """What one point shows. `remark` says why it is unclear.

    "fails" rests on exact values, disjoint enclosures or proved divergence, and "appears to fail"
    on an estimate.
    """

    result: Literal["holds", "fails", "appears to fail", "unclear"]
    left: Value
    right: Value
    remark: str = ""

    @property
    def is_informative(self) -> bool:
        """Whether the sides were compared, to a few digits at least, and are not both 0."""
        if self.result != "holds" and self.remark != VAGUE:
            return False
        sides = self.left, self.right
        if any(side.status != "number" for side in sides):
            return True
        known = [x.ball.rel_accuracy_bits() >= 6 and not x.ball.contains(0) for x in sides]
        return any(known) if self.result == "holds" else all(known)


class Comparison:
    """A relation between two scalar formulas, and the work spent on trying it."""

    def __init__(self, left: Basic, relation: str, right: Basic, deadline: float | None) -> None:
        self.sides = Formula(left), Formula(right)
        self.relation, self.deadline = relation, deadline
        self.is_limiting = is_limiting(left) or is_limiting(right)
        self.spent = 0.0
        self._unestimated = 0

    def at(self, point: Point, bits: int, work: float) -> Outcome:
        """The outcome at a point, at a higher precision if this one leaves it open."""
        for _ in range(1 if self.is_limiting else MAX_ATTEMPTS):
            outcome = self._judge(point, *self._values(point, bits, work))
            if outcome.result != "unclear" or not _may_improve(outcome):
                break
            bits *= 3
        is_estimate = not (outcome.left.rigorous and outcome.right.rigorous)
        if not is_estimate or outcome.result == "holds":
            return outcome
        if outcome.result == "unclear" and "unknown" not in (
            outcome.left.status,
            outcome.right.status,
        ):
            return outcome
        if outcome.result == "unclear":
            self._unestimated += 1
            if self._unestimated > MAX_UNESTIMATED:
                return outcome
        return self._by_bounds(outcome, point, work) or self._confirmed(outcome, point, bits, work)

    def _values(
        self, point: Point, bits: int, work: float, method: Callable[..., Value] = Evaluator.enclose
    ) -> list[Value]:
        limits = {"bits": bits, "work": work, "deadline": self.deadline}
        values = [method(x.evaluator(point), *x.arguments(point), **limits) for x in self.sides]
        self.spent += sum(value.work for value in values) + 100
        return values

    def _by_bounds(self, estimate: Outcome, point: Point, work: float) -> Outcome | None:
        """What proved bounds make of an estimate: they may confirm it, or show it to be wrong."""
        finest = 2 * estimate.left.bits + 64  # enough for any difference that the estimate can see
        for bits in (*BOUND_BITS, finest) if estimate.result == "fails" else BOUND_BITS[:1]:
            try:
                bounds = self._values(point, bits, max(work, BOUND_WORK * bits), Evaluator.bound)
            except NumericError:
                return None
            if not all(map(_is_proved, bounds, self.sides)):
                return None
            outcome = self._judge(point, *bounds)
            guesses = estimate.left, estimate.right
            if outcome.result == "fails":  # an estimate inside the bounds has more digits to show
                left, right = (g if _is_consistent(g, b) else b for g, b in zip(guesses, bounds))
                return Outcome("fails", left, right)
            if not all(map(_is_consistent, guesses, bounds)):
                return outcome if outcome.result == "holds" else replace(outcome, remark=UNRELIABLE)
        return None

    def _confirmed(self, first: Outcome, point: Point, bits: int, work: float) -> Outcome:
        """A failure that rests on estimated errors must recur, with other nodes and terms."""
        if first.result != "fails":
            return first
        second = self._judge(point, *self._values(point, bits + 8, 5 * work))
        pairs = (first.left, second.left), (first.right, second.right)
        # An exponent of 1.000001 cannot be told from 1 by looking far out.
        is_fine = any(isinstance(x, fmpq) and x.q > FINEST for x in point.values.values())
        is_fine |= any(r.q > FINEST for side in self.sides for r in _in_exponents(side.expr))
        is_judged = not is_fine or all(v.status == "number" or v.rigorous for v, _ in pairs)
        if second.result == "fails" and is_judged and all(_is_consistent(a, b) for a, b in pairs):
            return replace(second, result="appears to fail")
        return Outcome("unclear", first.left, first.right, UNRELIABLE)

    def _judge(self, point: Point, left: Value, right: Value) -> Outcome:
        def unclear(remark: str) -> Outcome:
            return Outcome("unclear", left, right, remark)

        def decided(holds: bool) -> Outcome:
            if not holds and (left.by_convention or right.by_convention):
                return unclear("the value depends on a convention")
            return Outcome("holds" if holds else "fails", left, right)

        for value in (left, right):
            if value.status in ("undefined", "unknown"):
                return unclear(NOT_REAL if value.reason == MUST_BE_REAL else value.reason)
        allowed, is_equation = ALLOWED[self.relation], self.relation in ("=", "!=")
        if not is_equation and any(map(_is_not_real, (left, right))):
            return unclear(NOT_REAL)
        if left.status != "number" or right.status != "number":
            if any(side.has_functions for side in self.sides):
                return unclear("it depends on whether an unknown function is integrable")
            ends = [0 if value.status == "number" else value.sign for value in (left, right)]
            if ends[0] == ends[1] and (left.status == right.status == "diverges" or not ends[0]):
                return unclear("both sides diverge")
            if ends[0] is None or ends[1] is None:
                may_be_infinite = NO_FINITE_VALUE in (left.reason, right.reason) and 0 not in ends
                differs = self.relation == "=" and not may_be_infinite
                return decided(False) if differs else unclear("a side diverges")
            return decided((ends[0] > ends[1]) - (ends[0] < ends[1]) in allowed)
        order = _order(left, right)
        if order == 1j:
            return decided(self.relation == "!=") if is_equation else unclear(VAGUE)
        if order is not None:
            return decided(order in allowed)
        if not _match(left, right):
            return unclear(VAGUE)
        return decided(True) if 0 in allowed else unclear(TIED)

    def is_late(self) -> bool:
        """Whether the deadline has passed."""
        return self.deadline is not None and time.thread_time() > self.deadline


def _is_proved(bound: Value, side: Formula) -> bool:
    if bound.reason == NO_FINITE_VALUE and not _is_linear(side.expr):
        return False  # 1/s may be 0, though s has no finite value
    return bound.rigorous and bound.status not in ("unknown", "undefined")


def _is_linear(expr: Basic) -> bool:
    """Whether its series, integrals and limits are only added, multiplied, summed or integrated."""
    if not is_limiting(expr):
        return True
    if isinstance(expr, Sum | Integral | Limit | Derivative | Subs):
        return _is_linear(expr.args[0]) and not any(map(is_limiting, expr.args[1:]))
    return (expr.is_Add or expr.is_Mul) and all(map(_is_linear, expr.args))


def _is_not_real(value: Value) -> bool:
    return value.status == "number" and not value.ball.imag.contains(0)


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
