"""A counterexample as the user sees it."""

from dataclasses import dataclass

import mpmath
import sympy
from flint import arb
from sympy import Expr

from derive.notation import plain
from derive.proof.verdict import Verdict
from numeric.exact import Value

DIGITS = 6
MAX_DIGITS = 24  # sides that agree further than this are shown with their difference
LONGEST_FRACTION = 10**30


@dataclass(frozen=True)
class Counterexample:
    """An allowed point at which a claim is false, and the values of the sides there.

    A value is exact if it is a short rational, and nan if the side diverges by oscillating.
    """

    point: dict[str, Expr]
    left: Expr
    right: Expr
    reason: str

    def verdict(self, remark: str = "") -> Verdict:
        """The verdict "refuted"."""
        return Verdict("refuted", self.reason + remark, [], self.point, self.left, self.right)


def counterexample(point: dict[str, Expr], left: Value, right: Value) -> Counterexample:
    """The evidence, with as many digits as it takes to show that the sides differ."""
    digits, gap = DIGITS, None
    if left.status == right.status == "number":
        x, y = left.mpmath(), right.mpmath()
        gap = abs(x - y if left.exact is None or right.exact is None else left.exact - right.exact)
        gap = mpmath.mpf(sympy.Float(gap))
        if gap:
            digits = max(DIGITS, 3 + int(mpmath.log10(max(abs(x), abs(y)) / gap)))
    first, second = (
        _phrase(value, digits if digits <= MAX_DIGITS else DIGITS) for value in (left, right)
    )
    sides = f"left side {first} and the right side {second}"
    if gap and digits > MAX_DIGITS:
        sides += f"; they differ by {mpmath.nstr(gap, 2)}"
    where = ", ".join(_assignment(name, value) for name, value in point.items())
    reason = f"At {where} the {sides}." if where else f"The {sides}."
    digits = min(max(digits, 15), max(left.bits, right.bits))
    return Counterexample(point, _number(left, digits), _number(right, digits), reason)


def _number(value: Value, digits: int) -> Expr:
    if value.status != "number":
        return sympy.nan if value.sign is None else value.sign * sympy.oo
    if (exact := value.exact) is not None and max(abs(exact.p), exact.q) < LONGEST_FRACTION:
        return exact
    if not value.rigorous:
        digits = min(digits, max(value.ball.rel_accuracy_bits() * 3 // 10, DIGITS))
    z = value.mpmath()
    real, imaginary = (sympy.Float(part, digits) if part else 0 for part in (z.real, z.imag))
    return real + sympy.I * imaginary


def _is_wide(value: Value) -> bool:
    x = value.number
    return isinstance(x, arb) and x.rel_accuracy_bits() < 20 and 1e-12 < x.rad() < 1e300


def _phrase(value: Value, digits: int) -> str:
    if value.status == "diverges":
        return "diverges"
    if _is_wide(value):
        low, high = (float(end) for end in (value.number.lower(), value.number.upper()))
        margin = 1e-5 * max(abs(low), abs(high))  # so that the rounded ends still hold it
        return f"is between {low - margin:.6g} and {high + margin:.6g}"
    number = _number(value, digits)
    return f"is {sympy.sstr(number, full_prec=False) if number.has(sympy.Float) else plain(number)}"


def _assignment(name: str, value: Expr) -> str:
    if isinstance(value, sympy.Lambda):
        return f"{name}({', '.join(map(str, value.variables))}) = {plain(value.expr)}"
    return f"{name} = {plain(value)}"
