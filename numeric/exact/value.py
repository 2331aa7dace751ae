"""The result of an evaluation."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import mpmath
import sympy
from flint import acb, arb, fmpq

from numeric.exact.arithmetic import Infinity, Number, epsilon
from numeric.exact.conversion import nearest_double, to_mpmath
from numeric.exact.precision import working_precision

Status = Literal["number", "infinite", "undefined", "diverges", "unknown"]

MAX_PRINTED = 10**1000
NEGLIGIBLE = epsilon(1100)  # rounds to zero as a double


@dataclass(frozen=True, eq=False)
class Value:
    """A number with its error, or the reason why there is none.

    A `rigorous` number surely lies in `ball`; otherwise the radius is an estimate, and
    "diverges" only a guess.
    `by_convention` marks a result that rests on a choice that authors make differently, such as
    log 0 = -oo, or 0 for a sum whose upper limit is far below its lower one.
    """

    status: Status
    number: Number = None
    reason: str = ""
    rigorous: bool = True
    by_convention: bool = False
    bits: int = 64
    work: float = 0
    is_imprecise: bool = False  # unknown, but more precision may settle it

    @property
    def exact(self) -> sympy.Rational | None:
        """The value, if it is known to be this rational."""
        x = self.number
        return sympy.Rational(int(x.p), int(x.q)) if isinstance(x, fmpq) else None

    @property
    def ball(self) -> acb:
        """An enclosure, which is not finite unless the status is "number"."""
        with working_precision(self.bits):
            return acb(self.number if self.status == "number" else arb.nan())

    @property
    def sign(self) -> int | None:
        """-1, 0 or 1, if the value is real and its sign is certain."""
        x = self.number
        if isinstance(x, Infinity):
            return x.sign
        if not isinstance(x, fmpq | arb):
            return None
        return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None

    def _parts(self) -> list[Any]:
        """The real part, and the imaginary one unless it may be nothing but rounding error."""
        x = self.number
        if isinstance(x, fmpq):
            return [x]
        real, imaginary = (arb(0) if part.contains(0) else part for part in (x.real, x.imag))
        return [real] if imaginary.is_zero() else [real, imaginary]

    def __complex__(self) -> complex:
        if self.status == "number":
            return complex(*map(nearest_double, self._parts()))
        return complex(self.number.sign * math.inf if self.status == "infinite" else math.nan)

    def __float__(self) -> float:
        is_complex = self.status == "number" and len(self._parts()) > 1
        return math.nan if is_complex else complex(self).real

    def mpmath(self) -> Any:
        """The value as an mpf or mpc, whatever mpmath's precision is; nan if there is none."""
        if self.status != "number":
            return mpmath.mpf(float(self))
        with working_precision(self.bits):
            parts = self._parts()
            return to_mpmath(acb(*parts) if len(parts) > 1 else parts[0], mpmath.mp)

    def text(self, digits: int = 17) -> str:
        """A fraction if the value is rational and not too long, else significant digits."""
        x = self.number
        if self.status != "number":
            return self.status if self.status != "infinite" else "oo" if x.sign > 0 else "-oo"
        if isinstance(x, fmpq) and max(abs(x.p), x.q) < MAX_PRINTED:
            return str(x)
        number = self.mpmath()
        real, imaginary = (
            mpmath.nstr(part, digits, strip_zeros=False) for part in (number.real, number.imag)
        )
        if not number.imag:
            return real
        return f"{real} {'-' if number.imag < 0 else '+'} {imaginary.lstrip('-')}*I"
