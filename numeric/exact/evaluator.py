"""Raise the precision until the answer is good enough."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy
from flint import acb, arb, fmpq

from numeric.errors import NumericError
from numeric.exact.arithmetic import Infinity, Number, narrow, radius
from numeric.exact.closures import build
from numeric.exact.conversion import from_python, nearest_double
from numeric.exact.failures import Diverges, Exhausted, Imprecise, NoValue, Undefined
from numeric.exact.frame import Frame
from numeric.exact.precision import working_precision
from numeric.exact.scope import name_of
from numeric.exact.value import NEGLIGIBLE, Status, Value

MAX_WORK = 10**8  # operations, of about a microsecond each
MAX_BITS = 2**14
MAX_RATIONAL_BITS = 2**17  # the bits of the longest rational that `value` carries exactly


class Evaluator:
    """A scalar or Boolean expression, made ready to be evaluated at many points.

    Arguments are matched by name. Data are a sequence, a mapping or a function of the indices.
    """

    def __init__(self, expr: Any, args: Iterable[Any] = ()) -> None:
        self.expr = sympy.sympify(expr, strict=True)
        self.args = tuple(args)
        try:
            self._root = build(self.expr, [name_of(arg) for arg in self.args])
        except RecursionError:
            raise NumericError("The formula is nested too deeply.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, (self.expr, self.args)

    def double(self, *values: Any, work: float = MAX_WORK) -> float:
        """The correctly rounded value, or nan if there is no real one or it is out of reach."""
        return float(self.rounded(*values, work=work))

    def rounded(self, *values: Any, work: float = MAX_WORK) -> Value:
        """The value, just accurately enough to say which double is nearest."""
        return self._refine(values, Frame(work), 96, _rounds_one_way)

    def value(
        self, *values: Any, digits: int = 17, work: float = MAX_WORK, deadline: float | None = None
    ) -> Value:
        """The value, exact or to this many significant digits."""
        goal = math.ceil(digits * math.log2(10)) + 8

        def is_accurate(x: Number) -> bool:
            return x.rel_accuracy_bits() >= goal

        return self._refine(
            values, Frame(work, deadline, MAX_RATIONAL_BITS), goal + 24, is_accurate
        )

    def enclose(
        self, *values: Any, bits: int, work: float = MAX_WORK, deadline: float | None = None
    ) -> Value:
        """The result of one pass at this precision, however wide its ball."""
        return self._attempt(values, Frame(work, deadline, MAX_RATIONAL_BITS // 32), bits)

    def bound(
        self, *values: Any, bits: int, work: float = MAX_WORK, deadline: float | None = None
    ) -> Value:
        """Like `enclose`, with proved bounds in place of estimates. The ball may be wide."""
        frame = Frame(work, deadline, MAX_RATIONAL_BITS // 32)
        frame.proves = True
        return self._attempt(values, frame, bits)

    def holds(self, *values: Any, work: float = MAX_WORK) -> bool | None:
        """The truth of a Boolean expression, or None if it is undefined or out of reach."""
        value = self._refine(values, Frame(work), 96, lambda x: True)
        return bool(value.number) if value.status == "number" and value.rigorous else None

    def _refine(
        self, values: Sequence[Any], frame: Frame, bits: int, is_enough: Callable[[Number], bool]
    ) -> Value:
        most_bits = max(MAX_BITS, 8 * bits)
        best = None
        while True:
            value = self._attempt(values, frame, bits)
            x, may_improve = value.number, value.is_imprecise
            if isinstance(x, arb | acb):
                with working_precision(bits):
                    if is_enough(x):
                        return value
                may_improve = value.rigorous or best is None or x.rad() < best.number.rad() / 256
                best = value
                if x.contains(0) and x.rad() < NEGLIGIBLE and (bits > 2**12 or not value.rigorous):
                    return value
            elif value.status != "unknown":
                return value
            if not may_improve or bits >= most_bits:
                break
            bits *= 2
        if best is None:
            return value
        if best.number.contains(0) and radius(best.number) < NEGLIGIBLE:
            return best
        reason = value.reason or "it could not be computed accurately enough"
        return replace(best, status="unknown", number=None, reason=reason)

    def _attempt(self, values: Sequence[Any], frame: Frame, bits: int) -> Value:
        if len(values) != len(self.args):
            raise NumericError(f"Expected {len(self.args)} values, but got {len(values)}.")
        frame.memo.clear()
        frame.room = max(frame.room, 8 * bits)
        status: Status = "number"
        number, failure = None, None
        with frame.precision(bits):
            try:
                frame.spend(self._root.cost)
                frame.arguments = [_argument(value, frame) for value in values]
                number = narrow(self._root.run(frame))
            except (NoValue, Exhausted) as error:
                failure = error
                status = _status(error)
        if isinstance(number, bool):
            number = fmpq(int(number))
        elif isinstance(number, Infinity):
            status = "infinite"
        reason = str(failure or "")
        if frame.diverged and status in ("infinite", "undefined"):
            status, reason = "diverges", "a series or integral grows without bound"
        by_convention = frame.by_convention or (frame.diverged and status == "number")
        is_imprecise = isinstance(failure, Imprecise)
        return Value(
            status, number, reason, frame.rigorous, by_convention, bits, frame.spent, is_imprecise
        )


def evaluate(expr: Any, point: Mapping[Any, Any] | None = None, digits: int = 17) -> Value:
    """The value of an expression at one point, whose keys are symbols or names."""
    point = point or {}
    return Evaluator(expr, point).value(*point.values(), digits=digits)


def _status(failure: Exception) -> Status:
    if isinstance(failure, Undefined):
        return "undefined"
    return "diverges" if isinstance(failure, Diverges) else "unknown"


def _argument(value: Any, frame: Frame) -> Any:
    if isinstance(value, sympy.Expr) and not value.is_Rational:
        with frame.precision(4 * frame.bits):
            return build(value, []).run(frame)
    if isinstance(value, Sequence | Mapping) or getattr(value, "ndim", 0) > 0 or callable(value):
        return value
    try:
        return from_python(value)
    except Undefined:  # a nan matters only if it is read
        return None


def _rounds_one_way(x: Number) -> bool:
    """Whether all of a ball rounds to the same double, or none of it is real."""
    if isinstance(x, acb):
        if not x.imag.contains(0):
            return True
        if not x.imag.rad() < (x.real.abs_lower() / 2**200).max(NEGLIGIBLE):
            return False
        x = x.real
    # A value halfway between two doubles would never be settled otherwise.
    if x.rel_accuracy_bits() > 300:
        return True
    return nearest_double(x.lower()) == nearest_double(x.upper())
