"""Between the evaluator's numbers and those of Python, NumPy, SymPy and mpmath."""

import math
import numbers
import operator
from typing import Any

from flint import acb, arb, fmpq, fmpz
from mpmath import libmp

from numeric.errors import NumericError
from numeric.exact.arithmetic import OO, Number, ball, exponent, narrow
from numeric.exact.failures import Undefined


def from_python(x: Any) -> Number:
    """The exact value of a number of any usual type."""
    if isinstance(x, float):
        return _from_ratio(x)
    if isinstance(x, int | fmpz | fmpq):
        return fmpq(x)
    if isinstance(x, arb | acb):
        return x
    if hasattr(x, "__index__"):
        return fmpq(operator.index(x))
    if isinstance(x, numbers.Rational):
        return fmpq(int(x.numerator), int(x.denominator))
    if hasattr(x, "_mpf_") or hasattr(x, "_mpc_"):
        return from_mpmath(x)
    if hasattr(x, "as_integer_ratio"):
        return _from_ratio(x)
    if isinstance(x, numbers.Complex):
        return narrow(acb(ball(from_python(x.real)), ball(from_python(x.imag))))
    raise NumericError(f"{x!r} is not a number.")


def _from_ratio(x: Any) -> Number:
    """A floating-point number. A Decimal or a long double may be finite beyond any double."""
    try:
        return fmpq(*x.as_integer_ratio())
    except (OverflowError, ValueError):
        return _not_finite(float(x))


def _not_finite(x: float) -> Number:
    if math.isnan(x):
        raise Undefined("it has a part that is not a number")
    return OO if x > 0 else -OO


def from_mpmath(x: Any) -> Number:
    """The exact value of an mpmath number or a SymPy Float."""
    if hasattr(x, "_mpc_"):
        return narrow(acb(ball(from_mpmath(x.real)), ball(from_mpmath(x.imag))))
    negative, mantissa, shift, _ = x._mpf_
    if not mantissa and shift:
        return _not_finite(float(x))
    mantissa = -int(mantissa) if negative else int(mantissa)
    return mantissa * fmpq(2) ** shift if abs(shift) < 2**14 else arb((mantissa, shift))


def to_mpmath(x: Number, context: Any) -> Any:
    """The midpoint of a finite number, with all its bits, in an mpmath context."""

    def raw(part: arb) -> Any:
        return libmp.from_man_exp(*map(int, part.mid().man_exp()))

    x = ball(x)
    if isinstance(x, acb):
        return context.make_mpc((raw(x.real), raw(x.imag)))
    return context.make_mpf(raw(x))


def nearest_double(x: fmpq | arb) -> float:
    """The double nearest a rational or a ball's midpoint."""
    if isinstance(x, arb):
        # Arb's own conversion gives 0 for some huge numbers.
        if abs(size := exponent(x := x.mid())) < 1100:
            return float(x)
        return (math.inf if size > 0 else 0.0) * (1 if x > 0 else -1)
    try:
        return int(x.p) / int(x.q)
    except OverflowError:
        return math.inf if x > 0 else -math.inf
