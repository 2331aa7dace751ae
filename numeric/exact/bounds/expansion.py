"""The envelope of a formula, from that of its variable."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from math import factorial

import sympy
from flint import arb, fmpq
from sympy import Expr

from numeric.exact import arithmetic, elementary
from numeric.exact.arithmetic import HALF, ONE, ZERO, Infinity, Number, ball, integer, real
from numeric.exact.body import Body
from numeric.exact.bounds.branches import BINDERS, BodyStretch
from numeric.exact.bounds.envelopes import (
    CONSTANT,
    LINEAR,
    LOGARITHM,
    UNIT_INTERVAL,
    Envelope,
    NoBound,
    collected,
    decay,
    times,
)
from numeric.exact.combinatorial import gamma, rising
from numeric.exact.frame import Frame
from numeric.exact.functions import FUNCTIONS

PRICE = 150  # operations, for one node of a formula


class BodyEnvelopes:
    """Envelopes of the parts of a body, whose variable is x(t).

    With `is_whole`, t is an integer. With a ball `phase`, t lies in it modulo a period of every
    wave with a rational frequency. It does so infinitely often, even if it is an integer.
    """

    def __init__(
        self,
        frame: Frame,
        body: Body,
        x: Envelope,
        is_whole: bool = False,
        phase: arb | None = None,
    ) -> None:
        self.frame, self.body, self.x, self.is_whole, self.phase = frame, body, x, is_whole, phase
        self._known: dict[Expr, Envelope] = {body.variable: x}
        self._stretch = BodyStretch(
            frame, body, lambda u: self(u).span(), lambda u: self(u).signs()
        )

    def __call__(self, expr: Expr) -> Envelope:
        if expr not in self._known:
            self.frame.spend(PRICE * max(len(expr.args), 4 * expr.is_Function))
            self._known[expr] = self._expanded(expr)
        return self._known[expr]

    def _expanded(self, expr: Expr) -> Envelope:
        if not self.body.varies(expr):
            return self.x.constant(self._constant(expr))
        if expr.is_Symbol:
            return self.x
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self, expr.args))
        if expr.is_Pow:
            return self._any_power(*expr.args)
        if options := self._stretch.options(expr):
            return reduce(_hull, map(self, dict.fromkeys(options)))
        if isinstance(expr, BINDERS) or not all(isinstance(arg, Expr) for arg in expr.args):
            raise NoBound
        name, arguments = type(expr).__name__, [*map(self, expr.args)]
        if name not in FUNCTIONS:
            raise NoBound
        if (rule := RULES.get((name, len(arguments)))) and (found := rule(self, *arguments)):
            return found
        value = FUNCTIONS[name](self.frame, *(u.span() for u in arguments))
        return self.x.within(_finite(value))

    def _constant(self, expr: Expr) -> Number:
        return _finite(self.body.part(expr, self.frame, ZERO))

    def modulus(self, expr: Expr) -> Envelope:
        """An envelope of |expr|, for a product of real factors and ones like exp(i t x - x^2)."""
        if expr.is_Mul:
            return reduce(operator.mul, map(self.modulus, expr.args))
        if not self.body.varies(expr):
            return self.x.constant(abs(ball(self.body.part(expr, self.frame, ZERO))))
        if not isinstance(expr, sympy.exp):
            return (u := self(expr)) * u.within(arb(0, 1))
        terms = sympy.Add.make_args(sympy.expand_mul(expr.args[0]))
        for term in terms:
            self(term / sympy.I if term.has(sympy.I) else term)  # only a real term has an envelope
        return self.exp(self(sympy.Add(*(term for term in terms if not term.has(sympy.I)))))

    def _any_power(self, base: Expr, exponent: Expr) -> Envelope:
        u = self(base)
        if not self.body.varies(exponent) and type(a := self._constant(exponent)) is fmpq:
            return self.power(u, a)
        v = self(exponent)
        if not u.terms and v.signs() == {1}:
            return u
        if u.signs() == {-1}:
            return self.exp(v * self.log(-u)) * self._sign_of_power(v)
        return self.exp(v * self.log(u))

    def _sign_of_power(self, v: Envelope) -> Number:
        """(-1)^v, where v is an integer plus an even multiple of t."""
        slope, offset = (integer(v.terms.get(power, ZERO)) for power in (LINEAR, CONSTANT))
        if not (self.is_whole and v.is_linear) or slope is None or offset is None or slope % 2:
            raise NoBound
        return -ONE if offset % 2 else ONE

    def power(self, u: Envelope, a: Number) -> Envelope:
        """u^a for a rational a."""
        if a.q == 1 and 0 <= a <= 8:
            return reduce(operator.mul, int(a.p) * [u], u.constant(ONE))
        if a.q == 1 and u.signs() == {-1}:
            return self.power(-u, a) * (-ONE if a.p % 2 else ONE)
        if u.signs() != {1}:
            raise NoBound

        def coefficient(order: int, x: Number) -> Number:
            choose = rising(self.frame, a - order + 1, fmpq(order)) / factorial(order)
            return choose * _finite(arithmetic.power(self.frame, x, a - order))

        exponent = {power: a * c for power, c in u.exponent.items()}
        scale = Envelope(u.start, {times(CONSTANT, u.top, a): ONE}, None, exponent)
        return scale * u.unit().taylor(coefficient)

    def quotient(self, u: Envelope, v: Envelope) -> Envelope:
        """u/v."""
        return u * self.power(v, -ONE)

    def log(self, u: Envelope) -> Envelope:
        """log u, for a positive u with no logarithm in its leading power."""
        if u.signs() != {1} or u.top[1]:
            raise NoBound

        def coefficient(order: int, x: Number) -> Number:
            if not order:
                return _finite(elementary.log(self.frame, x))
            return _finite(-((-1 / x) ** order) / order)

        growth = Envelope(u.start, collected([*u.exponent.items(), (LOGARITHM, u.top[0])]))
        return growth + u.unit().taylor(coefficient)

    def exp(self, u: Envelope) -> Envelope:
        """exp u. Where a growing term is not known exactly, only an upper bound is kept."""
        fraction = u.within(UNIT_INTERVAL)
        if u.trend > 0:
            if u.signs() != {-1}:
                raise NoBound
            inverse = {power: -c for power, c in u.exponent.items()}
            slope = ball(u.leading).upper() / decay(inverse, times(LINEAR, u.top, -1), u.start)
            return replace(fraction, exponent={LINEAR: slope.upper().max(arb(-(2**20)))})
        u = u.flat((fmpq(-4), ZERO))
        growing = {power: c for power, c in u.terms.items() if power > CONSTANT}
        bounded = replace(u, terms={p: c for p, c in u.terms.items() if p <= CONSTANT})
        if u.remainder in growing:
            growing[u.remainder] = ball(growing[u.remainder]).upper()
            factor = fraction
        else:
            factor = bounded.taylor(lambda n, x: elementary.exp(self.frame, x) / factorial(n))
        if type(degree := growing.pop(LOGARITHM, ZERO)) is not fmpq:
            degree, factor = -arithmetic.floor((-64 * degree).lower()) / 64, factor * fraction
        if type(degree) is not fmpq or any(power < LOGARITHM for power in growing):
            raise NoBound
        return factor * Envelope(u.start, {(degree, ZERO): ONE}, None, collected(growing.items()))

    def wave(self, u: Envelope, quarters: int) -> Envelope:
        """sin(u + quarters pi/2)."""

        def coefficient(order: int, x: Number) -> Number:
            half_turns, is_cosine = divmod(order + quarters, 2)
            value = (elementary.cos if is_cosine else elementary.sin)(self.frame, x)
            return (-1) ** half_turns * value / factorial(order)

        if u.is_bounded:
            return u.taylor(coefficient)
        if self.phase is not None and u.is_linear and type(frequency := u.terms[LINEAR]) is fmpq:
            return u.within(coefficient(0, frequency * self.phase + u.terms.get(CONSTANT, ZERO)))
        return u.within(arb(0, 1))

    def hyperbolic(self, u: Envelope, parity: int) -> Envelope:
        """cosh u for parity 1, and sinh u for -1."""
        return (self.exp(u) + self.exp(-u) * fmpq(parity)) * HALF

    def atan(self, u: Envelope) -> Envelope | None:
        """atan u near 0 or infinity. Its n-th Taylor coefficient is nowhere above 1/n."""
        if not u.is_bounded:
            if (inverse := self.atan(self.power(u, -ONE))) is None:
                raise NoBound
            return -inverse + arb.pi() / 2 * arithmetic.sign(u.leading)

        def coefficient(n: int, x: Number) -> Number:
            return fmpq((-1) ** (n // 2) * (n % 2), n or 1) if x == 0 else arb(0, 1) / n

        return u.taylor(coefficient) if u.vanishes else None

    def erfc(self, u: Envelope) -> Envelope | None:
        """erfc u: by Mills' ratio far out, and by the mean value theorem near 0."""
        if u.vanishes:
            return -u * self.exp(-u * u * u.within(UNIT_INTERVAL)) * (2 / arb.pi().sqrt()) + ONE
        if u.is_bounded:
            return None
        if u.signs() == {-1}:
            return -self._mills(-u) + fmpq(2)
        return self._mills(u)

    def _mills(self, u: Envelope) -> Envelope:
        if u.signs() != {1}:
            raise NoBound
        correction = self.power(u, fmpq(-2)) * u.within(-UNIT_INTERVAL / 2) + ONE
        return self.quotient(self.exp(-u * u), u * arb.pi().sqrt()) * correction

    def loggamma(self, u: Envelope) -> Envelope | None:
        """Stirling's series, whose error lies between 0 and the first term left out."""
        if u.is_bounded or u.signs() != {1}:
            return None
        r = self.power(u, -ONE)
        rest = r * fmpq(1, 12) - r * r * r * u.within(UNIT_INTERVAL / 360)
        return (u - HALF) * self.log(u) - u + rest + (2 * arb.pi()).log() / 2

    def gamma(self, u: Envelope) -> Envelope:
        """gamma u, which may be near its pole at 0."""
        if logarithm := self.loggamma(u):
            return self.exp(logarithm)
        if u.vanishes:
            return self.quotient(self.gamma(u + ONE), u)
        value = _finite(gamma(self.frame, x := u.span()))
        return u.constant(value) if type(x) is fmpq else u.within(value)

    def digamma(self, u: Envelope) -> Envelope | None:
        """The derivative of Stirling's series, whose error is bounded likewise."""
        if u.is_bounded or u.signs() != {1}:
            return None
        r = self.power(u, -ONE)
        return self.log(u) - r * HALF - r * r * u.within(UNIT_INTERVAL / 12)

    def gammas(self, tops: list[Envelope], bottoms: list[Envelope]) -> Envelope:
        """A ratio of products of gamma functions."""
        top, bottom = (reduce(operator.mul, map(self.gamma, us)) for us in (tops, bottoms))
        return self.quotient(top, bottom)


def _finite(x: Number) -> Number:
    if isinstance(x, Infinity):
        raise NoBound
    return real(x)


def _hull(u: Envelope, v: Envelope) -> Envelope:
    """A function that is one or the other at each point."""
    if not u.terms:
        u, v = v, u
    return v + (u - v) * u.within(UNIT_INTERVAL)


def _real_modulus(x: BodyEnvelopes, u: Envelope, m: Envelope) -> Envelope | None:
    return m * u.within(UNIT_INTERVAL) if 0 not in m.signs() else None


# By name and number of arguments. A rule that gives None leaves a bounded argument to Arb.
RULES: dict[tuple[str, int], Callable[..., Envelope | None]] = {
    ("exp", 1): BodyEnvelopes.exp,
    ("log", 1): BodyEnvelopes.log,
    ("sin", 1): lambda x, u: x.wave(u, 0),
    ("cos", 1): lambda x, u: x.wave(u, 1),
    ("tan", 1): lambda x, u: x.quotient(x.wave(u, 0), x.wave(u, 1)),
    ("cot", 1): lambda x, u: x.quotient(x.wave(u, 1), x.wave(u, 0)),
    ("sinc", 1): lambda x, u: x.quotient(x.wave(u, 0), u),
    ("sinh", 1): lambda x, u: x.hyperbolic(u, -1),
    ("cosh", 1): lambda x, u: x.hyperbolic(u, 1),
    ("sech", 1): lambda x, u: x.power(x.hyperbolic(u, 1), -ONE),
    ("tanh", 1): lambda x, u: x.quotient(x.hyperbolic(u, -1), x.hyperbolic(u, 1)),
    ("atan", 1): BodyEnvelopes.atan,
    ("erfc", 1): BodyEnvelopes.erfc,
    ("erf", 1): lambda x, u: (c := x.erfc(u)) and -c + ONE,
    ("gamma", 1): BodyEnvelopes.gamma,
    ("loggamma", 1): BodyEnvelopes.loggamma,
    ("digamma", 1): BodyEnvelopes.digamma,
    ("polygamma", 2): lambda x, n, u: None if n.terms else x.digamma(u),
    ("harmonic", 1): lambda x, u: (psi := x.digamma(u + ONE)) and psi + arb.const_euler(),
    ("factorial", 1): lambda x, n: x.gamma(n + ONE),
    ("binomial", 2): lambda x, n, k: x.gammas([n + ONE], [k + ONE, n - k + ONE]),
    ("beta", 2): lambda x, a, b: x.gammas([a, b], [a + b]),
    ("RisingFactorial", 2): lambda x, a, k: x.gammas([a + k], [a]),
    ("FallingFactorial", 2): lambda x, a, k: x.gammas([a + ONE], [a - k + ONE]),
    ("floor", 1): lambda x, u: u - u.within(UNIT_INTERVAL),
    ("ceiling", 1): lambda x, u: u + u.within(UNIT_INTERVAL),
    ("frac", 1): lambda x, u: u.within(UNIT_INTERVAL),
    ("Mod", 2): _real_modulus,
}
