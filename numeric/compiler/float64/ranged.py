"""The first tier for inputs whose ranges are known while compiling.

Interval arithmetic on the ranges shows most guards to be needless. Where it also shows a result's
error to be within the tolerance, nothing reads the running bound, and LLVM drops its code.
"""

import math
from collections.abc import Callable
from functools import reduce

from numeric.compiler.double_double.doubled import two_to
from numeric.compiler.float64.ball import Ball, ceiling, is_zero, plus
from numeric.compiler.float64.functions import Float64
from numeric.compiler.ir import Value

# Ranges are rounded outwards by this share, which exceeds the error of any operation.
MARGIN = 2.0**-40
# Up to here e^x needs no exponent of its own, and its argument's error fits the tolerance.
MAX_EXPONENT = 200.0
# An absolute error becomes a relative one if that makes no more units than this.
MAX_RELATIVE = 256.0


class Ranged(Float64):
    """Each method narrows the range of the result that `Float64` gives."""

    _always_called = ()  # a call cannot be cut into stages

    def within(self, x: Value, low: float, high: float) -> Ball:
        """A double that the caller checks to be in a range."""
        ball = Ball(x, low, high)
        return ball.but(grain=math.ulp(ball.least))

    def add(self, *terms: Ball, tight: bool = False) -> Ball:
        total = super().add(*terms, tight=tight)
        may_cancel = any(x.low < 0 for x in terms) and any(x.high > 0 for x in terms)
        if not terms[1:] or all(x.is_exact and x.scale is None for x in terms):
            return _with_relative_error(total)
        if may_cancel:
            margin = MARGIN * sum(x.settled().most for x in terms)
            total = total.but(low=total.low - margin, high=total.high + margin)
        elif not tight and all(map(_has_small_relative_error, terms)):
            total = total.but(absolute=0.0, drift=reduce(plus, (x.drift for x in terms)))
        return _with_relative_error(total)

    def div(self, x: Ball, y: Ball) -> Ball:
        quotient = super().div(x, y)
        return quotient.but(**_outwards(quotient.low, quotient.high))

    def exp(self, x: Ball) -> Ball:
        y = super().exp(x := x.settled())
        return _unscaled(y, math.exp(x.low), math.exp(x.high)) if x.most <= MAX_EXPONENT else y

    def erfc(self, x: Ball) -> Ball:
        y = super().erfc(x := x.settled())
        is_moderate = x.high <= math.sqrt(MAX_EXPONENT)
        return _unscaled(y, math.erfc(x.high), math.erfc(x.low)) if is_moderate else y

    def powers(self, x: Ball, *pairs: Ball) -> Ball:
        terms = [self.mul(y, logarithm) for y, logarithm in zip(pairs[::2], pairs[1::2])]
        terms = [term.settled() for term in ([x] if x.most else []) + terms]
        if sum(term.most for term in terms) < MAX_EXPONENT - 1:
            return self.exp(self.add(*terms))
        return super().powers(x, *pairs)

    def log(self, x: Ball) -> Ball:
        y = super().log(x)
        return _increasing(math.log, x, y) if x.scale is None and x.low > 0 else y

    def log1p(self, x: Ball) -> Ball:
        y = super().log1p(x := x.settled())
        return _increasing(math.log1p, x, y) if x.low > -1 else y

    def expm1(self, x: Ball) -> Ball:
        y = super().expm1(x := x.settled())
        return _increasing(math.expm1, x, y) if x.high <= MAX_EXPONENT else y

    def atan(self, x: Ball) -> Ball:
        return _increasing(math.atan, x := x.settled(), super().atan(x))

    def erf(self, x: Ball) -> Ball:
        return _increasing(math.erf, x := x.settled(), super().erf(x))


def _has_small_relative_error(x: Ball) -> bool:
    """Whether that is its only error, as it then is of a sum of such terms with one sign."""
    return is_zero(x.absolute) and x.floor == 0 and ceiling(x.drift) <= MAX_RELATIVE


def _outwards(low: float, high: float) -> dict[str, float]:
    return {"low": low - MARGIN * abs(low), "high": high + MARGIN * abs(high)}


def _increasing(function: Callable[[float], float], x: Ball, y: Ball) -> Ball:
    """y, which is an increasing function of x, with the range that this gives it."""
    return _with_relative_error(y.but(**_outwards(function(x.low), function(x.high))))


def _unscaled(y: Ball, low: float, high: float) -> Ball:
    """A number with a relative error only, times its power of two, which is known to be normal."""
    assert y.scale is not None and is_zero(y.absolute)
    mid = y.mid * two_to(y.scale)
    y = y.but(mid=mid, scale=None, highest_scale=math.inf, **_outwards(low, high))
    return y.but(grain=math.ulp(y.least))


def _with_relative_error(x: Ball) -> Ball:
    """Far enough from 0, an absolute error is a small relative one."""
    if not 0 < ceiling(x.absolute) <= MAX_RELATIVE * x.least:
        return x
    return x.proportional()
