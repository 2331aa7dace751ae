"""Functions that Arb evaluates directly, with their exact values and their limits at infinity.

Every function takes the frame and then its arguments. Tables are keyed by SymPy's class name.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from flint import acb, arb, fmpq

from numeric.exact.arithmetic import (
    HALF,
    ONE,
    OO,
    ZERO,
    Infinity,
    Number,
    ball,
    is_zero,
    narrow,
    real,
    reciprocal,
    sign,
)
from numeric.exact.failures import Undefined
from numeric.exact.frame import Frame

Function = Callable[..., Number]


def arb_method(name: str, x: Number, *parameters: Number) -> Number:
    """Arb's real function, or its complex one where the real one has no value."""
    balls = [ball(narrow(number)) for number in (x, *parameters)]
    if hasattr(arb, name) and all(type(number) is arb for number in balls):
        result = getattr(arb, name)(*balls)
        if result.is_finite() or not hasattr(acb, name):
            return narrow(result)
    return narrow(getattr(acb, name)(*map(acb, balls)))


@dataclass(frozen=True)
class Analytic:
    """A function of one variable: its name in Arb, and its exact values and limits."""

    method: str
    values: dict[Number, Number] = field(default_factory=dict)

    def __call__(self, frame: Frame, x: Number) -> Number:
        if type(x) is arb and x.is_integer() and abs(x) <= 2:
            x = fmpq(x.unique_fmpz())
        if type(x) is Infinity or (type(x) is fmpq and x.height_bits() <= 2):
            if (value := self.values.get(x)) is not None:
                frame.by_convention |= Infinity in (type(x), type(value))
                return value() if callable(value) else value
            if type(x) is Infinity:
                raise Undefined(f"{self.method} has no real limit at infinity")
        return arb_method(self.method, x)


def _half_pi() -> arb:
    return arb.pi() / 2


def _odd(method: str, limit: Number = None, at: Number = OO) -> Analytic:
    """An odd function, with its limit at a point."""
    if limit is None:
        return Analytic(method, {ZERO: ZERO})
    opposite = (lambda: -limit()) if callable(limit) else -limit
    return Analytic(method, {ZERO: ZERO, at: limit, -at: opposite})


def _between(low: Number, high: Number, f: Analytic) -> Function:
    """A function that has values only on a real interval."""

    def apply(frame: Frame, x: Number) -> Number:
        if sign(x - low) < 0 or sign(high - x) < 0:
            raise Undefined(f"{f.method} is outside its domain")
        return f(frame, real(x))

    return apply


exp = Analytic("exp", {ZERO: ONE, OO: OO, -OO: ZERO})
log = Analytic("log", {ONE: ZERO, ZERO: -OO, OO: OO})
sin, cos = _odd("sin"), Analytic("cos", {ZERO: ONE})
sinh, cosh = _odd("sinh", OO), Analytic("cosh", {ZERO: ONE, OO: OO, -OO: OO})
tan, tanh = _odd("tan"), _odd("tanh", ONE)
asin, acos, atan = _odd("asin"), Analytic("acos", {ONE: ZERO}), _odd("atan", _half_pi)
asinh, atanh = _odd("asinh", OO), _odd("atanh", OO, at=ONE)
acosh = Analytic("acosh", {ONE: ZERO, OO: OO})
erf, erfinv = _odd("erf", ONE), _between(-ONE, ONE, _odd("erfinv", OO, at=ONE))
li = Analytic("li", {ZERO: ZERO, ONE: -OO, OO: OO})
_plain_erfc = Analytic("erfc", {ZERO: ONE, OO: ZERO, -OO: fmpq(2)})


def sin_pi(frame: Frame, x: Number) -> Number:
    """sin(pi x), exact wherever it is rational."""
    if type(x) is not fmpq:
        return arb_method("sin_pi", x)
    value = arb.sin_pi_fmpq(x)
    return fmpq((2 * value).unique_fmpz(), 2) if x.q in (1, 2, 6) else value


def cos_pi(frame: Frame, x: Number) -> Number:
    """cos(pi x), exact wherever it is rational."""
    return sin_pi(frame, x + HALF)


def _erfc(frame: Frame, x: Number) -> Number:
    if type(x) is arb and x > 1000:  # here Arb bounds the slope very loosely
        return x.lower().erfc().union(x.upper().erfc())
    return _plain_erfc(frame, x)


def _one_over(f: Function) -> Function:
    return lambda frame, x: reciprocal(f(frame, x))


def _of_reciprocal(f: Function) -> Function:
    return lambda frame, x: f(frame, reciprocal(x))


def _acot(frame: Frame, x: Number) -> Number:
    return _half_pi() if is_zero(x) else atan(frame, reciprocal(x))


def _atan2(frame: Frame, y: Number, x: Number) -> Number:
    if ball(y).is_zero() and is_zero(x):
        raise Undefined("0 has no argument")
    return arb.atan2(ball(real(y)), ball(real(x)))


def _re(frame: Frame, x: Number) -> Number:
    return x.real if type(x) is acb else x


def _im(frame: Frame, x: Number) -> Number:
    return x.imag if type(x) is acb else ZERO


def _conjugate(frame: Frame, x: Number) -> Number:
    return x.conjugate() if type(x) is acb else x


ELEMENTARY: dict[str, Function] = {
    **{f.method: f for f in (exp, log, sin, cos, tan, sinh, cosh, tanh)},
    **{f.method: f for f in (asin, acos, atan, asinh, acosh, atanh)},
    "sec": _one_over(cos),
    "csc": _one_over(sin),
    "cot": _one_over(tan),
    "sech": _one_over(cosh),
    "csch": _one_over(sinh),
    "coth": _one_over(tanh),
    "asec": _of_reciprocal(acos),
    "acsc": _of_reciprocal(asin),
    "asech": _of_reciprocal(acosh),
    "acsch": _of_reciprocal(asinh),
    "acoth": _of_reciprocal(atanh),
    "acot": _acot,
    "atan2": _atan2,
    "sinc": Analytic("sinc", {ZERO: ONE, OO: ZERO, -OO: ZERO}),
    "log1p": Analytic("log1p", {ZERO: ZERO, -ONE: -OO, OO: OO}),
    "expm1": Analytic("expm1", {ZERO: ZERO, OO: OO, -OO: -ONE}),
    "erf": erf,
    "erf2": lambda frame, x, y: erf(frame, y) - erf(frame, x),
    "erf2inv": lambda frame, x, y: erfinv(frame, y + erf(frame, x)),
    "erfi": _odd("erfi", OO),
    "erfinv": erfinv,
    "erfc": _erfc,
    "erfcinv": _between(ZERO, fmpq(2), Analytic("erfcinv", {ZERO: OO, ONE: ZERO, fmpq(2): -OO})),
    "Si": _odd("si", _half_pi),
    "Shi": _odd("shi", OO),
    "Ci": Analytic("ci", {ZERO: -OO, OO: ZERO}),
    "Chi": Analytic("chi", {ZERO: -OO, OO: OO}),
    "Ei": Analytic("ei", {ZERO: -OO, OO: OO, -OO: ZERO}),
    "li": li,
    "Li": lambda frame, x: ZERO if x == 2 else li(frame, x) - arb(2).li(),
    "fresnels": _odd("fresnel_s", HALF),
    "fresnelc": _odd("fresnel_c", HALF),
    "airyai": Analytic("airy_ai", {OO: ZERO, -OO: ZERO}),
    "airybi": Analytic("airy_bi", {OO: OO, -OO: ZERO}),
    "elliptic_k": Analytic("elliptic_k", {ONE: OO}),
    "Abs": lambda frame, x: abs(x),
    "re": _re,
    "im": _im,
    "arg": lambda frame, x: _atan2(frame, _im(frame, x), _re(frame, x)),
    "conjugate": _conjugate,
    "adjoint": _conjugate,
    "transpose": lambda frame, x: x,
}

# f(pi x) as a function of x.
OF_PI_TIMES: dict[str, Function] = {
    "sin": sin_pi,
    "cos": cos_pi,
    "tan": lambda frame, x: sin_pi(frame, x) * reciprocal(cos_pi(frame, x)),
    "cot": lambda frame, x: cos_pi(frame, x) * reciprocal(sin_pi(frame, x)),
}
