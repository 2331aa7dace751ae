"""Integrals: Arb's rigorous method where it applies, double-exponential quadrature elsewhere."""

from collections.abc import Callable
from functools import lru_cache
from itertools import count, pairwise

import sympy
from flint import acb, arb, fmpq
from sympy import Expr

from numeric.exact.arithmetic import (
    ZERO,
    Infinity,
    Number,
    ball,
    difference,
    epsilon,
    exponent,
    magnitude,
    narrow,
    radius,
    real,
    sign,
    widen,
)
from numeric.exact.body import Body
from numeric.exact.extrapolation import (
    SLACK,
    best_effort,
    extrapolate,
    is_settled,
    unbounded,
    window,
)
from numeric.exact.failures import Diverges, Exhausted, NoValue, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.landmarks import degree, subdivision

MEROMORPHIC = (
    *(sympy.Add, sympy.Mul, sympy.exp, sympy.sin, sympy.cos, sympy.tan, sympy.sinc),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.erf, sympy.erfc, sympy.gamma),
)
WAVES = (sympy.sin, sympy.cos, sympy.sinc, sympy.besselj, sympy.bessely)
FINEST = 12  # the least step is 2^-FINEST
FARTHEST = 8  # nodes come within about 2^-6700 of an end


def integrate(frame: Frame, body: Body, start: Number, end: Number) -> Number:
    """The integral of a body between two points of the extended real line."""
    start, end = real(start), real(end)
    direction = sign(difference(end, start))
    if direction <= 0:
        return -integrate(frame, body, end, start) if direction else ZERO
    if (enclosure := _enclosure(frame, body, start, end)) is not None:
        return enclosure
    frame.rigorous = False
    try:
        pieces = [
            _piece(frame, body, a, b) for a, b in pairwise(subdivision(frame, body, start, end))
        ]
    except Undefined as error:
        raise Unknown(f"an integrand has no value somewhere: {error}") from error
    return sum(pieces, ZERO)


def _piece(frame: Frame, body: Body, start: Number, end: Number) -> Number:
    if isinstance(start, Infinity):
        start, end = end, start
    if isinstance(end, Infinity) and _waves(body):
        far = _height(frame, body, start, end.sign, 40)
        if far > epsilon(4000):  # not damped exponentially
            return _oscillatory(frame, body, start, end.sign)
    return double_exponential(frame, body, start, end)


@lru_cache(maxsize=256)
def _branch_points(body: Body) -> list[Expr] | None:
    """What must stay off the negative axis for the body to be meromorphic, if that is enough."""
    cuts = []
    pending = [body.expr]
    while pending:
        part = pending.pop()
        if part.is_Symbol or not body.varies(part):
            continue
        if isinstance(part, sympy.log) or (part.is_Pow and not part.exp.is_Integer):
            cuts += filter(body.varies, part.args[:1])
        elif not (part.is_Pow or isinstance(part, MEROMORPHIC)):
            return None
        pending += part.args
    return cuts


def _enclosure(frame: Frame, body: Body, start: Number, end: Number) -> Number | None:
    """A rigorous ball, if the body is analytic on the whole of a finite range."""
    cuts = _branch_points(body)
    if cuts is None or Infinity in (type(start), type(end)):
        return None

    def f(x: acb, analytic: bool) -> acb:
        try:
            for cut in cuts if analytic else ():
                z = acb(body.part(cut, frame, x))
                if z.imag.contains(0) and not z.real > 0:
                    return acb("nan")
            return acb(ball(body(frame, x)))
        except NoValue:
            return acb("nan")

    samples = [f(acb(start + (end - start) * fmpq(j, 8)), True) for j in range(9)]
    if not all(sample.is_finite() for sample in samples):
        return None
    scale = magnitude(max(map(magnitude, samples)) * (end - start))
    tolerance = epsilon(frame.bits - SLACK // 2)
    result = acb.integral(
        f,
        acb(start),
        acb(end),
        rel_tol=tolerance,
        abs_tol=tolerance * scale,
        eval_limit=12 * frame.bits,
    )
    if not result.rad() <= scale.max(magnitude(result)) * epsilon(frame.bits - 2 * SLACK):
        return None
    return narrow(result) if result.is_finite() else None


@lru_cache(maxsize=4096)
def _node(t: float, bits: int, is_finite: bool) -> tuple[arb, arb]:
    """A node's distance from the end, and its weight, on a range of length 1 or an endless one."""
    u, speed = (arb.pi() * part for part in arb(t).sinh_cosh())
    if is_finite:
        distance = 1 / (1 + u.exp())
        return distance.mid(), speed * distance * (1 - distance)
    distance = (u / 2).exp()
    return distance.mid(), speed * distance / 2


def double_exponential(
    frame: Frame,
    body: Body,
    start: Number,
    end: Number,
    weight: Callable[[arb], arb] | None = None,
) -> Number:
    """The integral over the points between start and end, of which only the end may be infinite.

    The error is estimated by the change at the last halving of the step. That usually doubles
    the digits, so the estimate is generous. Balls do not underflow: a peak that the nodes have
    only grazed shows as a large relative change.
    """
    is_finite = not isinstance(end, Infinity)
    length = end - start if is_finite else fmpq(end.sign)
    scale = arb(0)

    def sample(t: float) -> tuple[Number, Number]:
        """The weighted value at a node, and the value times its distance from the end."""
        distance, step = _node(abs(t) if is_finite else t, frame.bits, is_finite)
        origin, offset = (end, -length) if is_finite and t > 0 else (start, length)
        offset = (offset * distance).mid()
        if not abs(offset) > 2**20 * radius(origin):
            raise Unknown("an integrand is too singular at an end")
        extra = 0 if origin == 0 else max(exponent(origin) - exponent(offset) - SLACK, 0)
        if extra:
            with frame.precision(frame.bits + extra + 2 * SLACK):
                x = ball(origin).mid() + offset
        else:
            x = origin + offset
        step *= abs(length)
        value = body.accurately(frame, x.mid(), extra, scale * epsilon(frame.bits) / step)
        if weight:
            value *= weight(x)
        return value * step, value * abs(offset)

    total, _ = sample(0)
    scale += magnitude(total)
    reach = []
    infinities = []
    for side in (-1, 1):
        shares = []
        for j in count(1):
            try:
                term, share = sample(side * j / 2)
            except Unknown:
                if infinity := unbounded(frame, shares[-3:]) if j > 7 else None:
                    infinities.append(infinity)
                    break
                raise
            total += term
            scale += magnitude(term)
            shares.append(share)
            # On a long range, a peak of ordinary width lies very near an end.
            is_near = not is_finite or _node(j / 2, frame.bits, True)[0] * length < epsilon(20)
            if j >= 6 and is_near and magnitude(term) <= scale.upper() * epsilon(frame.bits):
                reach.append(j / 2)
                break
            if j >= 2 * FARTHEST:
                if not (infinity := unbounded(frame, shares[-3:])):
                    raise Unknown("an integral converges too slowly, if at all")
                infinities.append(infinity)
                break
    if infinities:
        return sum(infinities, ZERO)

    estimate = total / 2
    for level in range(2, FINEST + 1):
        steps = 2**level
        for j in range(1 - int(reach[0] * steps), int(reach[1] * steps), 2):
            term, _ = sample(j / steps)
            total += term
            scale += magnitude(term)
        previous, estimate = estimate, total / steps
        change = magnitude(estimate.mid() - previous.mid())
        tolerance = scale.upper() / steps * epsilon(frame.bits - SLACK)
        if level > 2 and change <= tolerance + 4 * radius(estimate):
            return widen(estimate, change + tolerance)
    return best_effort(widen(estimate, change), scale / steps, "an integral")


@lru_cache(maxsize=256)
def _waves(body: Body) -> list[Expr]:
    """The phases of the body's oscillating parts."""
    parts = [*body.expr.atoms(*WAVES), *(e for e in body.expr.atoms(sympy.exp) if e.has(sympy.I))]
    return [part.args[-1] for part in parts if body.varies(part.args[-1])]


def _height(frame: Frame, body: Body, start: Number, direction: int, size: int) -> arb:
    """The body's amplitude at a distance of about 2^size."""
    places = (start + direction * fmpq(2**size * (1000 + j * j), 1009) for j in range(16))
    return max(magnitude(body.accurately(frame, x, 2 * size, epsilon(4000))) for x in places)


def _oscillatory(frame: Frame, body: Body, start: Number, direction: int) -> Number:
    """The integral of waves that die down slowly, as the limit of ever longer windows."""
    near, far = (_height(frame, body, start, direction, size) for size in (20, 60))
    if not far < near / 4:
        if far > 0.9 * near and all(degree(phase, body) == 1 for phase in _waves(body)):
            raise Diverges("an integrand oscillates without dying down")
        raise Unknown("an integrand oscillates too wildly")
    values: list[Number] = []
    estimate = None
    for size in range(5, 14):
        length = direction * 2**size
        ends = (start, start + length)[::direction]
        try:
            values.append(
                double_exponential(
                    frame, body, *ends, lambda x, n=length: window(frame, (x - start) / n)
                )
            )
        except Exhausted:
            break
        if isinstance(values[-1], Infinity):
            return values[-1]
        estimate = extrapolate(values)
        if is_settled(frame, estimate, max(map(magnitude, values))):
            return estimate
    return best_effort(estimate, max(map(magnitude, values), default=arb(0)), "an integral")
