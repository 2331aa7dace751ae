"""Integrals: Arb's rigorous method where it applies, double-exponential quadrature elsewhere."""

from functools import lru_cache
from itertools import pairwise

import sympy
from flint import acb, arb, fmpq
from sympy import Expr

from numeric.exact.arithmetic import (
    ZERO,
    Infinity,
    Number,
    ball,
    epsilon,
    magnitude,
    narrow,
)
from numeric.exact.body import Body
from numeric.exact.extrapolation import (
    SLACK,
    best_effort,
    extrapolate,
    is_settled,
    window,
)
from numeric.exact.failures import Diverges, Exhausted, NoValue, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.landmarks import degree, subdivision
from numeric.exact.tanh_sinh import double_exponential

MEROMORPHIC = (
    *(sympy.Add, sympy.Mul, sympy.exp, sympy.sin, sympy.cos, sympy.tan, sympy.sinc),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.erf, sympy.erfc, sympy.gamma),
)
WAVES = (sympy.sin, sympy.cos, sympy.sinc, sympy.besselj, sympy.bessely)


def integrate(frame: Frame, body: Body, start: Number, end: Number) -> Number:
    """The integral of a body from one point of the extended real line up to another."""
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
def branch_points(body: Body, expr: Expr) -> list[Expr] | None:
    """What must stay off the negative axis for a formula to be meromorphic, if that is enough."""
    cuts: list[Expr] = []
    pending = [expr]
    while pending:
        part = pending.pop()
        if part.is_Symbol or not body.varies(part):
            continue
        if isinstance(part, sympy.log) or (part.is_Pow and not part.exp.is_Integer):
            cuts += filter(body.varies, part.args[:1])
        elif isinstance(part, sympy.atan | sympy.asinh):
            cuts.append(1 + part.args[0] ** 2)
        elif isinstance(part, sympy.asin | sympy.acos | sympy.atanh):
            cuts.append(1 - part.args[0] ** 2)
        elif not (part.is_Pow or isinstance(part, MEROMORPHIC)):
            return None
        pending += part.args
    return cuts


def on_complex_ball(frame: Frame, body: Body, expr: Expr, cuts: list[Expr], z: acb) -> acb:
    """A formula's value, or nan if one of these expressions may be on the negative axis."""
    for cut in cuts:
        w = acb(ball(body.part(cut, frame, z)))
        if w.imag.contains(0) and not w.real > 0:
            return acb("nan")
    frame.spend(max(body.cost, body.scope.node(expr).cost))
    return acb(ball(body.part(expr, frame, narrow(z))))


def _enclosure(frame: Frame, body: Body, start: Number, end: Number) -> Number | None:
    """A rigorous ball, if the body is analytic on the whole of a finite range."""
    cuts = branch_points(body, body.expr)
    if cuts is None or Infinity in (type(start), type(end)):
        return None

    def f(x: acb, analytic: bool) -> acb:
        try:
            return on_complex_ball(frame, body, body.expr, cuts if analytic else [], x)
        except (NoValue, Exhausted):  # nothing may be raised through Arb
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
        if far > 0.9 * near and all(degree(phase, body.name) == 1 for phase in _waves(body)):
            raise Diverges("an integrand oscillates without dying down")
        raise Unknown("an integrand oscillates too wildly")
    values: list[Number] = []
    estimate = None
    for size in range(5, 14):
        try:
            values.append(_windowed(frame, body, start, direction * 2**size))
        except Exhausted:
            break
        if isinstance(values[-1], Infinity):
            return values[-1]
        estimate = extrapolate(values)
        if is_settled(frame, estimate, max(map(magnitude, values))):
            return estimate
    return best_effort(estimate, max(map(magnitude, values), default=arb(0)), "an integral")


def _windowed(frame: Frame, body: Body, start: Number, length: int) -> Number:
    low, high = (start, start + length) if length > 0 else (start + length, start)
    return double_exponential(frame, body, low, high, lambda x: window(frame, (x - start) / length))
