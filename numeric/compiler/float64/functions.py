"""The functions of the first tier: each primitive, and how its argument's error comes through."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial, reduce

from numeric.compiler import factorials, primitives
from numeric.compiler.arithmetic import LEAST_RADIUS
from numeric.compiler.double_double.doubled import inverse_bound
from numeric.compiler.float64.ball import (
    FAINT,
    LINEAR,
    SMALLEST,
    UNDERFLOW,
    UNIT,
    Amount,
    Ball,
    is_zero,
    plus,
)
from numeric.compiler.float64.bounded import Bounded
from numeric.compiler.ir import Code, Value, vector
from numeric.compiler.jit import Library, Target
from numeric.compiler.polynomials import estrin
from numeric.compiler.primitives import ERROR, LN2

Primitive = Callable[..., Sequence[Value]]
# Arguments are reduced by whole multiples of log 2 or pi/2, of which there may be 2^20.
REDUCIBLE = 2.0**19
# After this many copies of a primitive, a call keeps the time to compile down.
MAX_INLINED = 8


class Float64(Bounded):
    """The whole first tier."""

    _always_called: tuple[Primitive, ...] = (
        factorials.computed_gamma,
        factorials.computed_lgamma,
        primitives.erfinv_ratio,
    )

    def __init__(self, code: Code, width: int) -> None:
        super().__init__(code, width)
        self._copies: Counter[Primitive] = Counter()

    def _run(self, primitive: Primitive, *args: Value, **inlined: Primitive) -> Sequence[Value]:
        self._copies[primitive] += 1
        if self._copies[primitive] <= MAX_INLINED and primitive not in self._always_called:
            return primitive(*args, **inlined)
        library, record, size = _subroutine(primitive, len(args), self.width, self.code.target)
        results = self.code.call(library.address("main"), record, *args)
        return [
            self.code.pure("double", self.width, f"extractvalue {results}, {i}")
            for i in range(size)
        ]

    def polynomial(self, x: Ball, *constants: Ball) -> Ball:
        """c0 + c1 x + ..., where c0 is not 0. The same rule on the sizes bounds the error."""
        degree, c = len(constants) - 1, [constant.low for constant in constants]
        x = x.settled().below(2.0 ** ((250 if degree <= 16 else 500) // degree))
        x = x.firm() if is_zero(x.absolute) else x.firm(SMALLEST).proportional()
        step, levels = x.relative + (1 if self.code.has_fma else 2), degree.bit_length()
        errors = [j * step + levels + constant.relative for j, constant in enumerate(constants)]
        reach = sum(abs(cj) * x.most**j for j, cj in enumerate(c)) * 1.01
        y = Ball(estrin(x.mid, c), -reach, reach, guards=x.guards)
        if x.low >= 0 and min(c) >= 0:
            return y.but(low=c[0], relative=max(errors), drift=plus(0.0, x.drift, degree))
        sizes = [abs(cj) * error for cj, error in zip(c, errors)]
        if min(c) >= 0:
            (bound,) = self.code.if_needed(x.mid < 0, lambda: [estrin(x.magnitude, sizes)])
            bound = bound.where(x.mid < 0, y.mid * max(errors))
            return y.but(absolute=plus(bound, x.drift, bound))
        varying = x.magnitude * estrin(x.magnitude, sizes[1:])
        return y.but(absolute=plus(varying + sizes[0], x.drift, varying))

    def rough_polynomial(self, x: Ball, *coefficients: Ball) -> Ball:
        """What Estrin's scheme gives in doubles, taken as exact."""
        return self.exact(estrin(self.rough(x), list(map(self.rough, coefficients))))

    def centred(self, x: Ball) -> tuple[Ball, Value]:
        x = x.settled()
        radius = self._value(plus(max(x.floor, LEAST_RADIUS), x.error(), UNIT))
        return Ball(x.mid, x.low, x.high, guards=x.guards), radius

    def erfinv_ratio(self, w: Ball) -> Ball:
        w = w.settled().below(676.0)
        (y,) = self._run(primitives.erfinv_ratio, w.mid)
        return _contracted(w, y, ERROR["erfinv"], 0.88, 28.0).but(floor=0.0)

    def sqrt(self, x: Ball) -> Ball:
        x = x.settled()
        if x.floor or not is_zero(x.absolute):
            x = x.positive()
        elif x.low < 0:
            x = x.provided(x.mid >= 0)
        low, high = math.sqrt(max(x.low, 0)), math.sqrt(max(x.high, 0))
        mid = x.mid.intrinsic("sqrt")
        return x.but(mid=mid, low=low, high=high, relative=x.relative / 2 + 1, grain=2.0**-590)

    def exp(self, x: Ball) -> Ball:
        x = x.settled().below(REDUCIBLE)
        q, k = self._run(primitives.exp_parts, x.mid)
        y = Ball(q + 1, 0.7, 1.42, ERROR["exp"], guards=x.guards, scale=k, grain=2.0**-53)
        y = y.but(highest_scale=x.high / math.log(2) + 1)
        is_small = is_zero(x.absolute) and is_zero(x.drift) and x.relative * x.most <= LINEAR
        return y.but(drift=x.error()) if is_small else y.drifting(x.error())

    def expm1(self, x: Ball) -> Ball:
        x = x.settled()
        if x.high > 300:
            x = x.provided(x.mid <= 300).but(high=300.0)
        (y,) = self._run(primitives.expm1, x.mid)
        low, high = math.expm1(min(x.low, 300)) * 1.01, math.expm1(x.high) * 1.01
        if x.high <= 0:
            return _contracted(x, y, ERROR["expm1"], low, 0.0)
        return _through(x, y, y + 1, ERROR["expm1"], min(low, 0), high)

    def log(self, x: Ball) -> Ball:
        x = x.positive()
        l, k = self._run(primitives.log_parts, x.mid)
        part = Ball(
            l, -0.35, 0.35, ERROR["log"], absolute=plus(x.relative, x.drift), guards=x.guards
        )
        if x.scale is not None:
            return self._logarithm(
                part.provided(abs(x.scale) <= 2.0**40), k + x.scale, -(2.0**41), 2.0**41
            )
        return self._logarithm(part, k, -710.0 * (x.low < 1), 710.0 * (x.high > 1))

    def log1p(self, x: Ball) -> Ball:
        x = x.settled()
        x = x.firm() if x.floor > FAINT else x
        l, k = self._run(primitives.log1p_parts, x.mid)
        part = Ball(l, -0.35, 0.35, ERROR["log1p"], floor=x.floor * 2.0**60, guards=x.guards)
        if x.low <= -1:
            part = part.provided(x.mid > -1)
        if not is_zero(error := x.error()):
            error = plus(0.0, error, inverse_bound(x.mid + 1))
            if x.low < 0 or not is_zero(x.absolute):
                part = part.provided(self._value(error) <= LINEAR)
        part = part.but(absolute=error)
        y = self._logarithm(part, k, -40.0 * (x.low < 0), 710.0 * (x.high > 0))
        if x.low < 0 or not is_zero(x.absolute):
            return y
        return y.but(relative=y.relative + x.relative, drift=x.drift, absolute=0.0, floor=x.floor)

    def _logarithm(self, part: Ball, k: Value, low: float, high: float) -> Ball:
        y = part.but(mid=k.fma(LN2, part.mid), low=low, high=high, relative=part.relative + 1)
        return y.but(log_parts=(part, k))

    def powers(self, x: Ball, *pairs: Ball) -> Ball:
        """exp(x + y1 log1 + y2 log2 + ...), with the whole powers of two kept out of the sum."""
        terms, scales = [x] if x.most else [], []
        for y, logarithm in zip(pairs[::2], pairs[1::2]):
            if logarithm.log_parts is None:
                terms.append(self.mul(y, logarithm))
                continue
            y, (part, k) = y.settled().below(LINEAR), logarithm.log_parts
            terms.append(self.mul(y, part))
            if y.is_exact and y.grain >= 1 and logarithm.most < 1000:
                scales.append(y.mid * k)
                continue
            whole, rest = primitives.split_product(y.mid, k)
            error = 0.0 if is_zero(y.error()) else plus(0.0, y.error(), abs(k))
            fraction = Ball(rest, -1.0, 1.0, 1.0, absolute=error, guards=y.guards)
            if logarithm.most >= 1000:
                fraction = fraction.provided(abs(whole) <= 2.0**40)
            terms.append(self.mul(fraction, self.constant(LN2)))
            scales.append(whole)
        return reduce(self.ldexp, scales, self.exp(self.add(*terms)))

    def log_product(self, *pairs: Ball) -> Ball:
        """log(x1^n1 x2^n2 ...) for positive x and whole constants n, with squarings shared."""
        weights = [int(n.low) for n in pairs[1::2]]
        bases = [x.positive() for x in pairs[::2]]
        scale: Amount = 0.0
        if sum(map(abs, weights)) > 4:
            for i, (x, n) in enumerate(zip(bases, weights)):
                m, k = primitives.binade(x.mid)
                bases[i] = x.but(mid=m, low=0.7, high=1.42, scale=None)
                scale = plus(scale, k if x.scale is None else k + x.scale, float(n))
        top, bottom = (
            self._monomial([(x, sign * n) for x, n in zip(bases, weights) if sign * n > 0])
            for sign in (1, -1)
        )
        product = top if min(weights) > 0 else self.div(top, bottom)
        return self.log(self.ldexp(product, scale) if isinstance(scale, Value) else product)

    def _monomial(self, powers: list[tuple[Ball, int]]) -> Ball:
        odd = [x for x, n in powers if n % 2]
        if halves := [(x, n // 2) for x, n in powers if n > 1]:
            root = self._monomial(halves)
            odd.append(self.mul(root, root))
        return reduce(self.mul, odd) if odd else self.constant(Fraction(1))

    def sin(self, x: Ball, quarter_turns: int = 0) -> Ball:
        x = x.settled().below(REDUCIBLE)
        (y,) = self._run(primitives.sine, x.mid, self._value(quarter_turns))
        return _through(x.but(relative=x.relative + 2.0**-50), y, 1.0, ERROR["sin"], -1.0, 1.0)

    def cos(self, x: Ball) -> Ball:
        return self.sin(x, 1)

    def atan(self, x: Ball) -> Ball:
        return self._odd(primitives.atan, x, ERROR["atan"], 1.58)

    def erf(self, x: Ball) -> Ball:
        y = self._odd(primitives.erf, x, ERROR["erf"], 1.0)
        return y.but(floor=y.floor + UNDERFLOW)

    def _odd(self, primitive: Primitive, x: Ball, error: float, limit: float) -> Ball:
        x = x.settled()
        (y,) = self._run(primitive, x.mid)
        return _contracted(x, y, error, -limit * (x.low < 0), limit * (x.high > 0))

    def erfc(self, x: Ball) -> Ball:
        x = x.settled().below(700.0)
        m, k = self._run(primitives.erfc_parts, x.mid)
        y = Ball(m, 2.0**-12, 2.0, ERROR["erfc"], guards=x.guards, scale=k, highest_scale=0.0)
        return y.drifting(plus(0.0, x.error(), x.mid.at_least(0).fma(2, 1.5)))

    def legendre(self, a: Ball, x: Ball) -> Ball:
        a, x = a.settled(), x.settled()
        (y,) = self._run(primitives.legendre, a.mid, x.mid)
        error = self._value(plus(0.0, a.error(start=x.error()), 1.2))
        fraction = Ball(
            y, 1.0, 2.0**31, ERROR["legendre"], absolute=error, guards=a.guards | x.guards
        )
        return fraction.provided(primitives.is_beyond_mean(a.mid, x.mid), error <= LINEAR)

    def gamma(self, x: Ball) -> Ball:
        x = x.settled().below(REDUCIBLE).positive(2.0**-40)
        m, k, error = self._run(
            factorials.gamma_parts, x.mid, otherwise=partial(self._run, factorials.computed_gamma)
        )
        y = Ball(m, 0.7, 2.0**41, guards=x.guards, scale=k, grain=2.0**-53)
        return y.but(drift=error) if x.is_exact else y.drifting(_through_digamma(x, error))

    def lgamma(self, x: Ball) -> Ball:
        x = x.settled().below(2.0**200).positive(2.0**-200)
        y, error = self._run(
            factorials.lgamma, x.mid, otherwise=partial(self._run, factorials.computed_lgamma)
        )
        absolute = _through_digamma(x, error)
        return Ball(y, -0.13, 140 * max(x.high, 1), absolute=absolute, guards=x.guards)


def _through(x: Ball, y: Value, slope: Amount, error: float, low: float, high: float) -> Ball:
    """A function's value, from a bound on its slope."""
    result = Ball(y, low, high, error, floor=2 * x.floor, guards=x.guards)
    if not is_zero(x.absolute) or not is_zero(x.drift):
        result = result.provided(y.lift(x.error()) <= LINEAR)
    return result.but(absolute=plus(0.0, x.error(), slope))


def _contracted(x: Ball, y: Value, error: float, low: float, high: float) -> Ball:
    """The value of a function that magnifies no relative error, and has a slope below 1.2."""
    if not is_zero(x.absolute):
        x = x.provided(y.lift(x.absolute) <= LINEAR)
    absolute, relative = plus(0.0, x.absolute, 1.2), x.relative + error
    return x.but(mid=y, low=low, high=high, relative=relative, absolute=absolute, floor=2 * x.floor)


def _through_digamma(x: Ball, error: Value) -> Amount:
    """The error of log gamma x, using |x digamma(x)| <= 1.1 + x max(log x, 0)."""
    if x.is_exact:
        return error
    _, k = primitives.binade(x.mid.at_least(1))
    slope = x.mid.fma(k.fma(LN2, LN2 / 2), 1.1)
    return plus(error, plus(x.relative, x.drift), slope)


@cache
def _subroutine(
    primitive: Primitive, arity: int, width: int, target: Target
) -> tuple[Library, str, int]:
    """A primitive compiled on its own, the type of its results, and their number."""
    code = Code(target, "", *[("double", width)] * arity)
    results = primitive(*code.parameters)
    code.result = "{" + ", ".join([vector("double", width)] * len(results)) + "}"
    record = Value(code, code.result, 1, "poison")
    for i, x in enumerate(results):
        record = code.emit(code.result, 1, f"insertvalue {record}, {x}, {i}")
    code.leave(record)
    return code.close().compile(), code.result, len(results)
