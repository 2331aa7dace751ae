"""Float64 arithmetic with a running error bound: the first tier."""

import math
from collections.abc import Callable
from fractions import Fraction

from numeric.compiler.arithmetic import LARGEST_COUNT, TOLERANCE, Truth, split_exponent
from numeric.compiler.double_double.doubled import inverse_bound, ldexp, two_product, two_sum
from numeric.compiler.float64.ball import (
    FAINT,
    HUGE,
    SMALLEST,
    UNDERFLOW,
    UNIT,
    Amount,
    Ball,
    ceiling,
    is_zero,
    joined,
    plus,
)
from numeric.compiler.ir import Code, Value, Variable

LARGEST_INPUT = 2.0**64
SMALLEST_DIVISOR = 2.0**-128


class Bounded:
    """The rational part of the arithmetic; `arithmetic.Arithmetic` describes the methods."""

    precision = 53

    def __init__(self, code: Code, width: int) -> None:
        self.code, self.width = code, width

    def _value(self, x: Amount) -> Value:
        return x if isinstance(x, Value) else self.code.constant(x, "double", self.width)

    def constant(self, x: Fraction) -> Ball:
        mantissa, k = split_exponent(x) if x else (x, 0)
        if abs(k) > 200:
            return self.constant(mantissa).but(scale=self._value(k), highest_scale=k)
        near = float(x)
        top, bottom = near.as_integer_ratio()
        error = 0.0 if near == x else max(float(abs(Fraction(near) / x - 1)) / UNIT, UNIT)
        return Ball(self._value(near), near, near, error, grain=(top & -top or 1) / bottom)

    def exact(self, x: Value) -> Ball:
        return Ball(x, -LARGEST_INPUT, LARGEST_INPUT).provided(abs(x) <= LARGEST_INPUT)

    datum = exact

    def count(self, x: Value, least: float = -LARGEST_COUNT) -> Ball:
        return Ball(x, max(least, -LARGEST_COUNT), LARGEST_COUNT, grain=1.0)

    def positive(self, x: Ball) -> Ball:
        return x.settled().positive(SMALLEST_DIVISOR)

    def rough(self, x: Ball) -> Value:
        return x.mid if x.scale is None else ldexp(x.mid, x.scale)

    def upper(self, x: Ball) -> Value:
        x = x.settled()
        return self._value(plus(plus(x.size, x.floor and max(x.floor, SMALLEST)), x.error(), UNIT))

    def known(self, x: Ball) -> Value:
        return x.known

    def provided(self, x: Ball, mask: Value) -> Ball:
        return x.provided(mask)

    def limited(self, x: Ball, bound: float) -> Ball:
        return x.settled().below(bound)

    def widened(self, x: Ball, error: Value) -> Ball:
        x = x.settled()
        wide = x.but(mid=x.mid, absolute=plus(x.absolute, error, 1 / UNIT))
        return wide.provided(error <= max(x.most, 1.0))

    def add(self, *terms: Ball, tight: bool = False) -> Ball:
        if len(terms) == 1:
            return terms[0]
        if tight and len(terms) > 2:
            return self.add(self.add(*terms[:-1], tight=True), terms[-1], tight=True)
        parts = sorted((x.settled() for x in terms), key=lambda x: x.factors is not None)
        low, high = sum(x.low for x in parts), sum(x.high for x in parts)
        grain, floor = min(x.grain for x in parts), sum(x.floor for x in parts)
        total = Ball(parts[0].mid, low, high, 1.0, floor=floor, guards=joined(*parts), grain=grain)
        if tight and not _fits(parts, grain):
            mid, rounding = two_sum(*(x.mid for x in parts))
            errors = parts[0].error(start=parts[1].error(start=abs(rounding) * (1 / UNIT)))
            return total.but(mid=mid, relative=0.0, absolute=errors, grain=grain).below(HUGE)
        mid = parts[0].mid
        for x in parts[1:]:
            mid = x.factors[0].fma(x.factors[1], mid) if x.factors else mid + x.mid
        total = total.but(mid=mid, grain=grain)
        return total.but(relative=0.0) if _fits(parts, grain) else self._with_errors(total, parts)

    def _with_errors(self, total: Ball, parts: list[Ball]) -> Ball:
        """The errors of the terms, and of every addition but the last, that reach a sum."""
        last = len(parts) - 1
        extra: list[float] = [
            last - max(i, 1) - bool(i and x.factors and self.code.has_fma)
            for i, x in enumerate(parts)
        ]
        if all(x.low >= 0 for x in parts) or all(x.high <= 0 for x in parts):
            # Nothing cancels, so the largest relative error bounds that of the sum.
            total = total.but(relative=1 + max(x.relative + n for x, n in zip(parts, extra)))
            extra = [-x.relative for x in parts]
        absolute: Amount = 0.0
        for x, more in zip(parts, extra):
            absolute = x.error(more, absolute)
        return total.but(absolute=absolute).below(HUGE)

    def mul(self, x: Ball, y: Ball, tight: bool = False) -> Ball:
        is_square = x is y
        x, y = _safe_to_multiply(x, y)
        ends = [a * b for a in (x.low, x.high) for b in (y.low, y.high)]
        grain = x.grain * y.grain
        may_underflow = not grain and x.least * y.least < SMALLEST
        is_shift = any(z.low == z.high and z.most == z.grain for z in (x, y))
        rounds = not (is_shift or x.most * y.most <= grain * 2.0**53)
        absolute: Amount = 0.0
        if not is_zero(x.absolute):
            absolute = plus(absolute, x.absolute, plus(y.size, y.absolute, UNIT))
        if not is_zero(y.absolute):
            absolute = plus(absolute, y.absolute, x.size)
        mid = x.mid * y.mid
        if tight and rounds:
            absolute = plus(absolute, abs(two_product(x.mid, y.mid)[1]), 1 / UNIT)
        return Ball(
            mid,
            x.least**2 if is_square else min(ends),
            max(ends),
            x.relative + y.relative + (rounds and not tight),
            plus(x.drift, y.drift),
            absolute,
            2 * (x.floor * _reach(y) + y.floor * _reach(x)) + UNDERFLOW * may_underflow,
            joined(x, y),
            *_product_scale(x, y),
            grain=grain or UNDERFLOW,
            factors=(x.mid, y.mid) if rounds and not tight else None,
        )

    def div(self, x: Ball, y: Ball) -> Ball:
        bound = y.least if y.least >= FAINT else SMALLEST_DIVISOR
        y = y.firm(bound).proportional()
        least, most = 1 / max(y.most, bound), 1 / bound
        low, high = (least, most) if y.low > 0 else (-most, -least if y.high < 0 else most)
        scale = None if y.scale is None else -y.scale
        # The bound of 1/y stands in for it while the errors are worked out.
        inverse = inverse_bound(y.magnitude)
        x = x.below(HUGE / most / 2)
        stand_in = y.but(mid=inverse, low=least, high=most, scale=scale, highest_scale=math.inf)
        product = self.mul(x, stand_in)
        ends = [a * b for a in (x.low, x.high) for b in (low, high)]
        relative = x.relative + y.relative + 1
        return product.but(mid=x.mid / y.mid, low=min(ends), high=max(ends), relative=relative)

    def abs(self, x: Ball) -> Ball:
        return x.but(mid=x.magnitude, low=x.least, high=x.most, grain=x.grain)

    def ldexp(self, x: Ball, k: Value) -> Ball:
        scale = k if x.scale is None else x.scale + k
        return x.but(mid=x.mid, scale=scale, highest_scale=math.inf)

    def compare(self, relation: str, x: Ball, y: Ball) -> Truth:
        x, y = x.settled(), y.settled()
        holds = {"lt": Value.__lt__, "le": Value.__le__, "eq": Value.eq}[relation](x.mid, y.mid)
        both = x.but(guards=joined(x, y))
        error = x.error(start=y.error(start=(x.floor + y.floor) / UNIT))
        if not is_zero(error):
            both = both.provided(abs(x.mid - y.mid) * (0.5 / UNIT) >= error)
        return Truth(holds, both.known)

    def select(self, mask: Value, x: Ball, y: Ball) -> Ball:
        def pick(a: Amount, b: Amount) -> Amount:
            return a if is_zero(a) and is_zero(b) else self._value(a).where(mask, b)

        is_scaled = x.scale is not None or y.scale is not None
        guards = x.guards & y.guards
        if x.guards != y.guards:
            own = [z.but(guards=z.guards - guards).known for z in (x, y)]
            guards |= {own[0].where(mask, own[1])}
        return Ball(
            x.mid.where(mask, y.mid),
            min(x.low, y.low),
            max(x.high, y.high),
            max(x.relative, y.relative),
            pick(x.drift, y.drift),
            pick(x.absolute, y.absolute),
            max(x.floor, y.floor),
            guards,
            self._value(pick(x.scale or 0.0, y.scale or 0.0)) if is_scaled else None,
            max(_highest_scale(x), _highest_scale(y)),
            min(x.grain, y.grain),
        )

    def if_needed(self, mask: Value, compute: Callable[[], Ball]) -> Ball:
        inside: dict[str, Ball] = {}

        def parts() -> list[Value]:
            x = inside["ball"] = compute()
            return [x.known, *(getattr(x, name) for name in _run_time_fields(x))]

        known, *values = self.code.if_needed(mask, parts)
        x = inside["ball"]
        fields = dict(zip(_run_time_fields(x), values))
        return x.but(guards=frozenset({known}), grain=x.grain, **fields)

    def cell(self, x: Ball) -> "BallCell":
        return BallCell(x)

    def estimate(self, x: Ball) -> tuple[Value, Value, Value]:
        x = x.settled()
        return x.mid, self._value(plus(max(x.floor, SMALLEST), x.error(), UNIT * 1.01)), x.known

    def result(self, x: Ball, absolute: float) -> tuple[Value, Value]:
        room = plus(TOLERANCE / UNIT - x.relative, x.drift, -1.0)
        spare = ((absolute if x.scale is None else 0.0) - x.floor) / UNIT
        least_room = TOLERANCE / UNIT - x.relative - ceiling(x.drift) - 1
        if least_room > 0 and ceiling(x.absolute) <= least_room * x.least:
            x = x if absolute and x.scale is None and spare >= 0 else x.firm()
        elif absolute or not is_zero(x.absolute):
            x = x.provided(self._value(plus(spare, room, x.size)) >= x.absolute)
        else:
            x = x.firm().provided(self._value(room) >= 1)
        return self.rough(x), x.known


class BallCell:
    """A ball that changes in a loop, so that all its error is reckoned at run time."""

    _MOST = 2.0**300

    def __init__(self, x: Ball) -> None:
        self._variables = [Variable(part) for part in self._parts(x)]

    def _parts(self, x: Ball) -> list[Value]:
        x = x.settled().below(self._MOST)
        return [x.mid, x.mid.lift(x.error(start=x.floor and max(x.floor, FAINT) / UNIT)), x.known]

    def get(self) -> Ball:
        """The present number."""
        mid, error, known = (variable.get() for variable in self._variables)
        return Ball(mid, -self._MOST, self._MOST, absolute=error, guards=frozenset({known}))

    def set(self, x: Ball, mask: Value) -> None:
        """Replace the number in some lanes."""
        for variable, part in zip(self._variables, self._parts(x)):
            variable.set(part.where(mask, variable.get()))


def _fits(terms: list[Ball], grain: float) -> bool:
    """Whether a sum is sure to be exact."""
    return all(x.is_exact for x in terms) and sum(x.most for x in terms) <= grain * 2.0**53


def _reach(x: Ball) -> float:
    return max(x.most, 1.0)


def _safe_to_multiply(x: Ball, y: Ball) -> tuple[Ball, Ball]:
    """Guarded so that their product neither overflows nor magnifies what underflow lost."""
    if x.most * y.most > HUGE:
        x, y = x.below(2.0**200), y.below(2.0**200)
    return (
        x.firm() if x.floor * _reach(y) > FAINT else x,
        y.firm() if y.floor * _reach(x) > FAINT else y,
    )


def _highest_scale(x: Ball) -> float:
    return 0.0 if x.scale is None else x.highest_scale


def _product_scale(x: Ball, y: Ball) -> tuple[Value | None, float]:
    scale = x.scale + y.scale if x.scale and y.scale else x.scale or y.scale
    return scale, _highest_scale(x) + _highest_scale(y)


def _run_time_fields(x: Ball) -> list[str]:
    names = ("mid", "drift", "absolute", "scale")
    return [name for name in names if isinstance(getattr(x, name), Value)]
