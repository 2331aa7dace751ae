"""Series, integrals, limits and derivatives: a computed part, and bounded tails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations, pairwise

import sympy
from flint import acb, arb, fmpq

from numeric.exact.arithmetic import (
    ONE,
    ZERO,
    Infinity,
    Number,
    ball,
    difference,
    epsilon,
    narrow,
    radius,
    real,
    sign,
    widen,
)
from numeric.exact.body import Body
from numeric.exact.bounds.branches import BodyStretch
from numeric.exact.bounds.envelopes import (
    CONSTANT,
    LINEAR,
    Envelope,
    NoBound,
    Power,
    collected,
    supremum,
)
from numeric.exact.bounds.expansion import BodyEnvelopes
from numeric.exact.differentiation import differentiate
from numeric.exact.failures import (
    NO_FINITE_VALUE,
    Diverges,
    Exhausted,
    Imprecise,
    NoValue,
    Undefined,
    Unknown,
)
from numeric.exact.frame import Frame
from numeric.exact.landmarks import simple_landmarks
from numeric.exact.quadrature import branch_points, on_complex_ball

INVERSE, INVERSE_SQUARE = (-ONE, ZERO), (fmpq(-2), ZERO)
SLOWEST = (-ONE, -ONE)  # the least power whose sum diverges
SERIES_STARTS = [2**n for n in (3, 5, 7, 9, 11, 13)]
INTEGRAL_STARTS = [2**n for n in (3, 4, 6, 8, 11, 14, 18, 24, 40)]
LIMIT_STARTS = [2**n for n in (64, 1024, 2**15)]
PHASES = [arb(centre, 2**-12) for centre in (0.3, 1.4, 3.6, 4.9, 11.0)]


def _tolerance(frame: Frame) -> arb:
    """The width to aim at: 2^-8 at 64 bits, and 2^-24 at 96. Most false claims need little."""
    return epsilon(max(frame.bits - 48, 8) // 2)


def _narrowest(
    frame: Frame, tail: Callable[[int], Number], starts: Iterable[int]
) -> tuple[int, Number]:
    """The first start from which a tail is known closely enough, or else the best, and the tail."""
    found = []
    for start in starts:
        try:
            value = narrow(tail(start))
        except Diverges:
            raise
        except NoValue:
            continue
        if isinstance(value, Infinity) or radius(value) < _tolerance(frame):
            return start, value
        found.append((start, value))
    if not found:
        raise NoBound
    return min(found, key=lambda pair: radius(pair[1]))


def _variable(start: int, origin: Number, step: Number, power: Power = LINEAR) -> Envelope:
    """origin + step t, or origin + step/t."""
    return Envelope(start, collected([(CONSTANT, origin), (power, step)]))


def _near(
    frame: Frame, body: Body, start: int, point: Number, side: int, phase: arb | None = None
) -> BodyEnvelopes:
    """The way to a point of the extended line. A finite one is met from one side."""
    if isinstance(point, Infinity):
        x = _variable(start, ZERO, fmpq(point.sign))
    else:
        x = _variable(start, real(point), fmpq(side), INVERSE)
    return BodyEnvelopes(frame, body, x, phase=phase)


def _recurring(frame: Frame, body: Body, point: Number, side: int) -> Iterator[Number]:
    """Limits along the stretches on which the waves of a body repeat."""
    for phase in PHASES if body.expr.has(sympy.sin, sympy.cos) else ():
        with suppress(NoBound, Imprecise, Undefined):
            yield _at_infinity(_near(frame, body, LIMIT_STARTS[0], point, side, phase)(body.expr))


def _require_decay(frame: Frame, body: Body, direction: int) -> None:
    """Cauchy's criterion: nothing converges that keeps away from 0 on recurring stretches."""
    if any(_differ(x, ZERO) for x in _recurring(frame, body, Infinity(direction), direction)):
        raise Diverges(NO_FINITE_VALUE)


def _differ(x: Number, y: Number) -> bool:
    gap = difference(x, y)
    return isinstance(gap, Infinity) or bool(gap > 0 or gap < 0)


def _total(f: Envelope, of_power: Callable[[Power, int], arb]) -> Number:
    """The sum or integral of an envelope over its half-line."""
    if f.terms and (f.trend, f.top) >= (0, SLOWEST):
        return Infinity(sign(f.leading))
    terms = f.flat(INVERSE_SQUARE).terms
    return sum((c * of_power(power, f.start) for power, c in terms.items()), ZERO)


def _integral_of_power(power: Power, start: int) -> arb:
    (p, q), log = power, arb(start).log()
    if p == -1:
        return -(log ** (q + 1)) / (q + 1)
    return (-(p + 1) * log).gamma_upper(q + 1) / arb(-(p + 1)) ** (q + 1)


def _sum_of_power(power: Power, start: int) -> arb:
    if not power[1]:
        return arb(-power[0]).zeta(start)
    # With at most one peak, the sum is within its greatest term of the integral.
    return widen(_integral_of_power(power, start), supremum(power, start))


def series(frame: Frame, body: Body, first: int, step: int) -> Number:
    """The sum at first, first + step, ... Even and odd terms go apart, for the sake of (-1)^k."""

    def tail(start: int) -> Number:
        indices = (_variable(start, fmpq(first + step * n), fmpq(2 * step)) for n in (0, 1))
        even, odd = halves = [BodyEnvelopes(frame, body, k, True)(body.expr) for k in indices]
        with suppress(Undefined):  # oo - oo
            return _total(even, _sum_of_power) + _total(odd, _sum_of_power)
        if all(half.vanishes for half in halves):
            return _total(even + odd, _sum_of_power)
        raise Diverges(NO_FINITE_VALUE)

    try:
        start, rest = _narrowest(frame, tail, SERIES_STARTS)
    except NoBound:
        _require_decay(frame, body, step)
        raise
    head = sum(ball(body(frame, fmpq(first + step * n))) for n in range(2 * start))
    frame.diverged |= isinstance(rest, Infinity)
    return rest + head


def integral(frame: Frame, body: Body, start: Number, end: Number) -> Number:
    """The integral from one point up to another, cut where it may be singular."""
    if body.is_approximate:
        raise NoBound
    marks = {x for x in (ZERO, *simple_landmarks(frame, body)) if type(x) is fmpq}
    inner = [x for x in sorted(marks) if _is_below(start, x) and _is_below(x, end)]
    return sum((_piece(frame, body, a, b) for a, b in pairwise([start, *inner, end])), ZERO)


def _is_below(x: Number, y: Number) -> bool:
    gap = y - x
    return gap.sign > 0 if isinstance(gap, Infinity) else bool(gap > 0)


def _piece(frame: Frame, body: Body, start: Number, end: Number) -> Number:
    (low, before), (high, after) = _end(frame, body, start, end), _end(frame, body, end, start)

    def f(z: acb, analytic: bool) -> acb:
        try:
            frame.spend(100)
            forms = BodyStretch.of_ball(frame, body, z.real).branches(body.expr)
            cuts = branch_points(body, forms[0]) if analytic else []
            if cuts is None or (analytic and len(forms) > 1):
                return acb("nan")
            return reduce(acb.union, (on_complex_ball(frame, body, g, cuts, z) for g in forms))
        except (NoValue, Exhausted):  # nothing may be raised through Arb
            return acb("nan")

    goal = _tolerance(frame)
    effort = {"rel_tol": goal, "abs_tol": goal, "eval_limit": 20 * frame.bits, "use_heap": True}
    middle = acb.integral(f, acb(low), acb(high), **effort)
    frame.diverged |= Infinity in (type(before), type(after))
    return before + after + narrow(middle)


def _end(frame: Frame, body: Body, end: Number, other: Number) -> tuple[Number, Number]:
    """A point between two ends, and the integral over the part from there to the first of them."""
    side = sign(other - end)

    def tail(start: int) -> Number:
        expansion, is_complex = _near(frame, body, start, end, side), body.expr.has(sympy.I)
        f = expansion.modulus(body.expr) if is_complex else expansion(body.expr)
        if not isinstance(end, Infinity):
            f *= Envelope(start, {INVERSE_SQUARE: ONE})
        total = _total(f, _integral_of_power)
        return widen(acb(0), ball(total)) if is_complex else total

    def edge(start: int) -> Number:
        return fmpq(end.sign * start) if isinstance(end, Infinity) else end + fmpq(side, start)

    starts = [n for n in INTEGRAL_STARTS if _is_below(side * edge(n), side * other)]
    try:
        start, rest = _narrowest(frame, tail, starts)
    except NoBound:
        if isinstance(end, Infinity):
            _require_decay(frame, body, end.sign)
            raise
        return end, ZERO  # Arb will find out whether it is singular
    return edge(start), rest


def limit(frame: Frame, body: Body, point: Number, sides: Sequence[int]) -> Number:
    """The limit at a point from the right (1), the left (-1) or both."""
    partial = [x for side in sides for x in _recurring(frame, body, point, side)]
    for parity in (ZERO, ONE) if isinstance(point, Infinity) else ():
        with suppress(NoBound, Imprecise, Undefined):
            n = _variable(LIMIT_STARTS[0], parity, fmpq(2 * point.sign))
            partial.append(_at_infinity(BodyEnvelopes(frame, body, n, is_whole=True)(body.expr)))
    if any(_differ(x, y) for x, y in combinations(partial, 2)):
        raise Diverges("a function has different limits along two sequences")
    return _common(
        frame, lambda start, side: _near(frame, body, start, point, side)(body.expr), sides
    )


def _common(frame: Frame, f: Callable[[int, int], Envelope], sides: Sequence[int]) -> Number:
    """The limit that the envelopes on one or two sides share."""

    def from_side(side: int) -> Number:
        return _narrowest(frame, lambda start: _at_infinity(f(start, side)), LIMIT_STARTS)[1]

    first, *others = map(from_side, sides)
    if any(_differ(first, other) for other in others):
        raise Diverges("the limits from the left and from the right differ")
    return first


def _at_infinity(f: Envelope) -> Number:
    if f.vanishes:
        return ZERO
    return f.terms[CONSTANT] if f.is_bounded else Infinity(sign(f.leading))


def derivative(frame: Frame, body: Body, x: Number, order: int | None) -> Number:
    """A derivative: by the rules inside one piece, and as the limit of a quotient at a joint."""
    if order is None or order < 1 or body.is_approximate:
        raise NoBound
    with suppress(Unknown, Undefined):
        around = BodyStretch.of_ball(frame, body, widen(real(x), epsilon(frame.bits // 2)))
        form, *others = around.branches(body.expr)
        formula = differentiate(sympy.Derivative(form, (body.variable, order)))
        if formula is not None and not others:
            return body.part(formula, frame, x)
    if order > 1:
        raise NoBound
    value = real(ball(y) if isinstance(y := body(frame, x), Infinity) else y)

    def quotient(start: int, side: int) -> Envelope:
        rise = _near(frame, body, start, x, side)(body.expr) - value
        return rise * _variable(start, ZERO, fmpq(side))

    return _common(frame, quotient, (1, -1))
