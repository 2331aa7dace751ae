"""Named functions in terms of simpler ones, and their symmetries."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, I, S, exp, pi, sqrt

from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.feasibility import REAL
from derive.proof.kernel.normal.gammas import steps_up
from numeric import held
from numeric.held import Piecewise, floor, gamma, log

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm

_PHI = (1 + sqrt(5)) / 2


def _everywhere(definition: Callable[..., Expr]) -> Callable[..., Expr]:
    return lambda facts, *args: definition(*args)


def _on_reals(definition: Callable[..., Expr]) -> Callable[..., Expr | None]:
    return lambda facts, *args: definition(*args) if all(map(facts.is_real, args)) else None


def _on_integers(definition: Callable[[Expr], Expr]) -> Callable[..., Expr | None]:
    return lambda facts, n, *more: definition(n) if not more and facts.is_integer(n) else None


def _cis(x: Expr) -> Expr:
    return exp(I * x, evaluate=False)


def _double_factorial(facts: Assumptions, n: Expr) -> Expr | None:
    if facts.is_integer(n / 2):
        return 2 ** (n / 2) * gamma(n / 2 + 1)
    return (
        2 ** ((n + 1) / 2) * gamma(n / 2 + 1) / sqrt(pi) if facts.is_integer((n + 1) / 2) else None
    )


def _atan2(y: Expr, x: Expr) -> Expr:
    angle = held.atan(y / x) if x != 0 else S.Zero
    left = Piecewise((angle + pi, y >= 0), (angle - pi, True))
    return Piecewise((angle, x > 0), (left, x < 0), (pi / 2 * held.sign(y), True))


# These read no worse than the names that they replace.
READABLE: dict[str, Callable[..., Expr | None]] = {
    "erfc": _everywhere(lambda x: 1 - held.erf(x)),
    "erf2": _everywhere(lambda x, y: held.erf(y) - held.erf(x)),
    "digamma": _everywhere(lambda x: held.polygamma(0, x)),
    "trigamma": _everywhere(lambda x: held.polygamma(1, x)),
    "Heaviside": _on_reals(lambda x, h: Piecewise((1, x > 0), (0, x < 0), (h, True))),
    "KroneckerDelta": lambda facts, i, j, *more: (
        None if more else Piecewise((1, sympy.Eq(i, j)), (0, True))
    ),
    "hyper": lambda facts, above, below, x: S.One if facts.sign(x) == 0 else None,
    "GoldenRatio": _everywhere(lambda: _PHI),
}

DEFINITIONS: dict[str, Callable[..., Expr | None]] = READABLE | {
    "sin": _everywhere(lambda x: (_cis(x) - _cis(-x)) / (2 * I)),
    "cos": _everywhere(lambda x: (_cis(x) + _cis(-x)) / 2),
    "tan": _everywhere(lambda x: I * (1 - _cis(2 * x)) / (1 + _cis(2 * x))),
    "cot": _everywhere(lambda x: I * (_cis(2 * x) + 1) / (_cis(2 * x) - 1)),
    "sec": _everywhere(lambda x: 2 / (_cis(x) + _cis(-x))),
    "csc": _everywhere(lambda x: 2 * I / (_cis(x) - _cis(-x))),
    "sinc": _everywhere(lambda x: Piecewise((1, sympy.Eq(x, 0)), (held.sin(x) / x, True))),
    "sinh": _everywhere(lambda x: (exp(x) - exp(-x)) / 2),
    "cosh": _everywhere(lambda x: (exp(x) + exp(-x)) / 2),
    "tanh": _everywhere(lambda x: (exp(2 * x) - 1) / (exp(2 * x) + 1)),
    "coth": _everywhere(lambda x: (exp(2 * x) + 1) / (exp(2 * x) - 1)),
    "sech": _everywhere(lambda x: 2 / (exp(x) + exp(-x))),
    "csch": _everywhere(lambda x: 2 / (exp(x) - exp(-x))),
    "asinh": _on_reals(lambda x: log(x + sqrt(x**2 + 1))),
    "acosh": _on_reals(lambda x: log(x + sqrt(x + 1) * sqrt(x - 1))),
    "atanh": _on_reals(lambda x: (log(1 + x) - log(1 - x)) / 2),
    "acoth": lambda facts, x: held.atanh(1 / x) if facts.is_positive(x**2 - 1) else None,
    "arg": _everywhere(lambda z: I * (log(held.Abs(z, evaluate=False)) - log(z))),
    "erfcinv": _everywhere(lambda p: held.erfinv(1 - p)),
    "polylog": lambda facts, s, x: -log(1 - x) if s == 1 else None,
    "acos": _everywhere(lambda x: pi / 2 - held.asin(x)),
    "asec": _everywhere(lambda x: held.acos(1 / x)),
    "acsc": _everywhere(lambda x: held.asin(1 / x)),
    "acot": _on_reals(lambda x: Piecewise((pi / 2, sympy.Eq(x, 0)), (held.atan(1 / x), True))),
    "atan2": _on_reals(_atan2),
    "frac": _on_reals(lambda x: x - floor(x)),
    "ceiling": _on_reals(lambda x: -floor(-x)),
    "Mod": _on_reals(lambda x, m: x - m * floor(x / m)),
    "fibonacci": _on_integers(lambda n: (_PHI**n - (-1) ** n / _PHI**n) / sqrt(5)),
    "lucas": _on_integers(lambda n: _PHI**n + (-1) ** n / _PHI**n),
    "catalan": lambda facts, n: (
        gamma(2 * n + 1) / gamma(n + 1) / gamma(n + 2) if facts.is_nonnegative(n) else None
    ),
    "factorial2": _double_factorial,
    "lowergamma": lambda facts, s, x: (
        gamma(s) - held.uppergamma(s, x) if facts.is_positive(s) else None
    ),
}


def _symmetric(function: type[sympy.Function], parity: int) -> Callable[..., RationalFunction]:
    """The handler of an odd or even function: the argument gets a positive leading coefficient."""

    def handle(form: "NormalForm", argument: Expr) -> RationalFunction:
        x = form.argument(argument)
        if (
            function is held.erf
            and I in x.atoms()
            and form.signs(form.reduced(x * form(I))) <= REAL
        ):
            return form(I * held.erfi(form.reduced(x * form(-I)).expr()))
        sign = -1 if x and x.numerator.leading_coefficient() < 0 else 1
        value = function(form.expr(x * sign))
        if isinstance(value, function) or isinstance(-value, function):
            return form.field(value) * sign**parity
        return form(value) * sign**parity

    return handle


def _upper_gamma(form: "NormalForm", order: Expr, start: Expr) -> RationalFunction | None:
    """Integration by parts lowers the order to the least in the expression."""
    if not form.facts.is_positive(order) and not form.facts.is_positive(start):
        return None
    s, x = form.argument(order), form.argument(start).expr()
    steps = steps_up(form, ("uppergamma", x), -s)
    if not (form.facts.is_positive(x) or form.facts.is_positive((s - steps).expr())):
        return None
    least = held.uppergamma((s - steps).expr(), x)
    value = form.field.generator(least) if isinstance(least, held.uppergamma) else form(least)
    for below in range(steps, 0, -1):
        value = value * (s - below) + form(x ** (s - below).expr() * exp(-x))
    return value


def _subfactorial(form: "NormalForm", count: Expr) -> RationalFunction | None:
    if not (form.facts.is_integer(count) and form.facts.is_nonnegative(count)):
        return None
    n = form.argument(count)
    if n.number() is not None or not 0 < steps_up(form, "subfactorial", -n) <= 50:
        return None
    return n * form(held.subfactorial((n - 1).expr())) + form((-1) ** count)


HANDLERS = {
    "subfactorial": _subfactorial,
    **{f.__name__: _symmetric(f, 1) for f in (held.erf, held.erfi, held.atan, held.asin, held.Si)},
    **{f.__name__: _symmetric(f, 1) for f in (held.sin, held.tan, held.sinh, held.tanh)},
    **{f.__name__: _symmetric(f, 0) for f in (held.cos, held.cosh)},
    "uppergamma": _upper_gamma,
}
