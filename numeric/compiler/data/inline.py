"""Balls of two or three doubles in registers, with no exponent of their own.

They are many times quicker than `Wide`, and serve the common terms of sums over data. A number
that is out of range, or not real, has a radius of nan or infinity.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import zip_longest
from operator import add

from numeric.compiler import primitives
from numeric.compiler.arithmetic import Truth
from numeric.compiler.double_double import expansions, tables
from numeric.compiler.double_double.doubled import nearest, to_double, to_integer, two_to
from numeric.compiler.double_double.expansions import Expansion, Limb, bounded, normalised, total
from numeric.compiler.float64.ball import Amount, is_zero, plus
from numeric.compiler.ir import Code, Value
from numeric.graph import CONDITIONS

OPERATIONS = CONDITIONS | {
    *("const", "input", "add", "mul", "powi", "select", "element", "within", "provided"),
    *("abs", "sqrt", "exp", "expm1", "log", "log1p", "erf", "erfc"),
}
# The bits that two and three doubles are worked to. What they hold beyond that spares operations.
DOUBLED_BITS, TRIPLED_BITS = 88, 126
# Divisors and the like keep between this and its inverse, and it covers what underflow loses.
_TINY = 2.0**-400
_NARROW = 2.0**-20
_MAX_EXPONENT = 250
_MAX_TAIL = 2.0**-44  # of a head, before the two are normalised


@dataclass(frozen=True)
class LongBall:
    """mid +- radius, where the constant bounds of `mid`, and its error, are in units of `size`.

    The size is |head|, but for a sum, whose terms may have cancelled, that of all its terms.
    """

    mid: Expansion
    size: Value
    radius: Amount = 0.0
    is_sum: bool = False
    shift: float = 0.0  # its value, if it is a constant that multiplies exactly

    @property
    def error(self) -> Value:
        """The whole error."""
        return self.size.lift(plus(self.radius, self.size, self.mid.error))

    @property
    def normal(self) -> "LongBall":
        """The same number, with a head that is as near to it as a double can be."""
        mid = normalised([limb.value for limb in self.mid.limbs])
        radius = self.error if self.mid.error else self.radius
        return LongBall(mid, abs(mid.head), radius)

    @property
    def tight(self) -> "LongBall":
        """The same number, with the size of its head, and little beside its head."""
        return self.normal if self.is_sum or self.mid.most > 1 + _MAX_TAIL else self

    @property
    def is_narrow(self) -> Value:
        """Whether a tight ball is well within range, with a small relative error."""
        return ((self.size * _NARROW) > plus(self.radius, _TINY)) & (self.size < 1 / _TINY)


class Inline:
    """`arithmetic.Arithmetic` describes the methods. It has those that OPERATIONS need."""

    def __init__(self, code: Code, width: int, precision: int) -> None:
        self.code, self.width, self.precision = code, width, precision
        self._zero = code.constant(0, "double", width)
        self._unit = 2.0**-precision
        self._limbs = 2 if precision <= DOUBLED_BITS else 3

    def constant(self, x: Fraction | int) -> LongBall:
        if not _TINY < abs(x := Fraction(x)) < 1 / _TINY:
            return self.exact(self._zero.lift(math.nan if x else 0))
        size = abs(float(x))
        mid = total([expansions.constant(x, self._zero)], size * self._unit)
        is_shift = math.frexp(size)[0] == 0.5 and x == float(x)
        return LongBall(_relative(mid, size), self._zero.lift(size), shift=float(x) * is_shift)

    def exact(self, x: Value, least: float = 0) -> LongBall:
        return LongBall(bounded([x], 1.0), abs(x))

    datum = count = exact

    def rough(self, x: LongBall) -> Value:
        return x.tight.mid.head

    def upper(self, x: LongBall) -> Value:
        return x.normal.size.fma(1 + 2.0**-50, x.error)

    def known(self, x: LongBall) -> Value:
        return x.size + x.radius < math.inf

    def provided(self, x: LongBall, mask: Value) -> LongBall:
        return replace(x, radius=self._zero.lift(x.radius).where(mask, math.nan), shift=0.0)

    def limited(self, x: LongBall, bound: float) -> LongBall:
        return x

    def widened(self, x: LongBall, error: Amount) -> LongBall:
        return replace(x, radius=plus(x.radius, error), shift=0.0)

    def add(self, *terms: LongBall, tight: bool = False) -> LongBall:
        parts = [x if x.mid.most < 1 + _MAX_TAIL else x.normal for x in terms]
        mid = _headed(total([x.mid for x in parts], self._unit))
        size, radius = reduce(add, (x.size for x in parts)), reduce(plus, (x.radius for x in parts))
        return LongBall(mid, size, radius, is_sum=True)

    def mul(self, x: LongBall, y: LongBall, tight: bool = False) -> LongBall:
        if x.shift or y.shift:
            x, shift = (y, x.shift) if x.shift else (x, y.shift)
            radius = plus(_TINY * (abs(shift) < 1), x.radius, abs(shift))
            return LongBall(x.mid.scaled(shift), x.size * abs(shift), radius, x.is_sum)
        x, y = x.tight, y.tight
        mid = total([x.mid * y.mid], self._unit)
        radius = plus(_TINY, x.radius, plus(y.size, y.radius))
        return LongBall(mid, abs(mid.head), plus(radius, y.radius, x.size))

    def div(self, x: LongBall, y: LongBall) -> LongBall:
        y = y.tight
        mid = expansions.reciprocal(y.mid, self._unit)
        size = abs(mid.head)
        inverse = LongBall(mid, size, plus(0.0, y.radius, size * size * 1.01))
        return self.mul(x, self.provided(inverse, y.is_narrow))

    def abs(self, x: LongBall) -> LongBall:
        x = x.normal
        return replace(x, mid=x.mid.scaled(self._zero.lift(1).where(x.mid.head >= 0, -1)))

    def sqrt(self, x: LongBall) -> LongBall:
        return self.exp(self.mul(self.log(x), self.constant(Fraction(1, 2))))

    def exp(self, x: LongBall) -> LongBall:
        """2^(n/STEPS) e^r, with the first factor from a table and the second from its series."""
        step = primitives.LN2 / tables.STEPS
        x = x.tight
        n = nearest(x.mid.head, 1 / step)
        r = self.add(x, self.mul(self.exact(n), self.constant(-step))).normal
        series = self._series(r, float(step) * 0.501, tables.exp_series)
        index = to_integer(n) & tables.STEPS - 1
        table = tables.look_up(tables.powers_of_two(), index, self._limbs)
        mid = total([table.scaled(1.0, 2.0) * series], self._unit)
        mid = _relative(mid.scaled(two_to((n - to_double(index)) * (1 / tables.STEPS))), 0.99)
        y = LongBall(mid, mid.head, mid.head * (r.error * 1.01))
        return self.provided(y, (r.error < _NARROW) & (x.size < _MAX_EXPONENT))

    def expm1(self, x: LongBall) -> LongBall:
        return self.add(self.exp(x), self.constant(-1))

    def log(self, x: LongBall) -> LongBall:
        """k log 2 - log c + log(1 + r), where x c = (1 + r) 2^k and log c is from a table."""
        x = x.tight
        m, k = primitives.binade(x.mid.head)
        n = nearest(m, tables.STEPS)
        product = self.mul(x, self.exact(tables.STEPS / n * two_to(-k)))
        r = self.add(product, self.constant(-1)).normal
        ratio = _relative(self._series(r, 0.71 / tables.STEPS, tables.log_series), 0.99)
        table = tables.look_up(tables.logarithms(), to_integer(n) & tables.STEPS - 1, self._limbs)
        y = self.add(
            self.mul(self.exact(k), self.constant(primitives.LN2)),
            LongBall(table, abs(table.head)),
            self.mul(replace(r, radius=r.error * 1.01), LongBall(ratio, ratio.head)),
        )
        return self.provided(y, x.is_narrow & (x.mid.head > 0))

    def log1p(self, x: LongBall) -> LongBall:
        return self.log(self.add(x, self.constant(1)))

    def erfc(self, x: LongBall) -> LongBall:
        """As `primitives.erfc_parts`."""
        a, centre, one = self.abs(x), tables.ERFC_CENTRE, self.constant(1)
        t = self.div(self.add(a, self.constant(-centre)), self.add(a, self.constant(centre))).normal
        series = self._series(t, 1.0, tables.erfc_series)
        shape = self.widened(LongBall(series, one.size, is_sum=True), t.error * tables.ERFC_SLOPE)
        gauss = self.exp(self._negated(self.mul(a, a)))
        right = self.div(self.mul(gauss, shape), self.add(self.mul(a, self.constant(2)), one))
        left = self.add(self.constant(2), self._negated(right))
        return self.select(x.normal.mid.head >= 0, right, left)

    def erf(self, x: LongBall) -> LongBall:
        return self.add(self.constant(1), self._negated(self.erfc(x)))

    def _negated(self, x: LongBall) -> LongBall:
        return self.mul(x, self.constant(-1))

    def _series(
        self, x: LongBall, most: float, series: Callable[[float, int], Sequence[Fraction]]
    ) -> Expansion:
        """A function of the centre of a normal ball, which is known to be within a bound."""
        centre = bounded([limb.value for limb in x.mid.limbs], most)
        y = expansions.polynomial(centre, series(most, self.precision), self._unit)
        return replace(y, error=y.error + self._unit)

    def compare(self, relation: str, x: LongBall, y: LongBall) -> Truth:
        gap = self.add(x, self._negated(y)).normal
        test = {"lt": Value.__lt__, "le": Value.__le__, "eq": Value.eq}[relation]
        return Truth(test(gap.mid.head, 0), self.known(gap) & (gap.size >= gap.error * 2))

    def select(self, mask: Value, x: LongBall, y: LongBall) -> LongBall:
        pairs = zip_longest(x.mid.limbs, y.mid.limbs, fillvalue=Limb(self._zero, 0.0))
        limbs = tuple(Limb(a.value.where(mask, b.value), max(a.most, b.most)) for a, b in pairs)
        is_exact = is_zero(x.radius) and is_zero(y.radius)
        return LongBall(
            Expansion(limbs, max(x.mid.error, y.mid.error)),
            x.size.where(mask, y.size),
            0.0 if is_exact else self._zero.lift(x.radius).where(mask, y.radius),
            x.is_sum or y.is_sum,
        )

    def if_needed(self, mask: Value, compute: Callable[[], LongBall]) -> LongBall:
        return compute()

    def unscaled(self, x: LongBall, limit: float) -> tuple[Value, ...]:
        """As `Wide.unscaled`; the third double, if this arithmetic has one, follows the tail."""
        x = x.normal
        head, *rest = [*(limb.value for limb in x.mid.limbs), self._zero, self._zero][: self._limbs]
        return head, x.error + 1 / limit, *rest, x.size + x.error <= limit


def _headed(x: Expansion) -> Expansion:
    """An expansion whose head is known to be at most its unit of size."""
    assert len(x.limbs) <= 3
    return replace(x, limbs=(Limb(x.head, 1.0), *x.limbs[1:]))


def _relative(x: Expansion, least: float) -> Expansion:
    """With its bounds in units of its head, which is known to be at least so large."""
    return _headed(x.scaled(1.0, 1 / least))
