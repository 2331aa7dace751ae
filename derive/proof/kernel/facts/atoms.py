"""What is known of each function on the real line: its sign, and bounds by its arguments."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, S, pi
from sympy.core.function import AppliedUndef

from derive.proof.claims.binders import RANGED, peel, variables_of
from derive.proof.kernel.facts.conditions import (
    ANYTHING,
    UNEQUAL,
    Alternatives,
    Possible,
    Signed,
    alternatives,
    pieces,
)
from derive.proof.kernel.facts.feasibility import NONNEGATIVE, NONZERO, POSITIVE, REAL, ZERO
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.facts.signs import Order

_ODD_AND_RISING = (
    held.atan,
    held.sinh,
    held.tanh,
    held.asinh,
    held.erf,
    held.erfi,
    held.sign,
)
_POSITIVE_ON_REALS = (sympy.exp, held.cosh, held.sech, held.erfc)
_REAL_ON_REALS = (
    *(held.sin, held.cos, held.tan, held.cot, held.sec, held.csc, sympy.acot),
    *(held.coth, held.csch, held.sinc, held.Si, held.Ei, held.conjugate),
    *(sympy.floor, sympy.ceiling, held.frac, sympy.Mod, held.Max, held.Min),
    *(held.gamma, held.factorial, held.binomial, held.beta, held.rf, held.ff),
    *(held.fibonacci, held.lucas, held.catalan, held.subfactorial, held.Heaviside),
)
_ALWAYS_REAL = (AppliedUndef, held.re, held.im, held.arg, held.KroneckerDelta)
_NEVER_ZERO = (sympy.exp, held.gamma, held.factorial)


def gamma_arguments(atom: Expr) -> tuple[list[Expr], list[Expr]] | None:
    """The arguments above and below the line, if the atom is a ratio of gamma functions."""
    match type(atom).__name__, atom.args:
        case "gamma", (x,):
            return [x], []
        case "factorial", (n,):
            return [n + 1], []
        case "binomial", (n, k):
            return [n + 1], [k + 1, n - k + 1]
        case "beta", (a, b):
            return [a, b], [a + b]
        case "RisingFactorial", (a, k):
            return [a + k], [a]
        case "FallingFactorial", (a, k):
            return [a + 1], [a - k + 1]
    return None


def reciprocal_gamma_argument(expr: Expr) -> Expr | None:
    """The x of a power of 1/gamma(x), a function that has no poles and is 0 where gamma has one."""
    if not (expr.is_Pow and isinstance(expr.base, held.gamma | held.factorial)):
        return None
    x = expr.base.args[0] + int(isinstance(expr.base, held.factorial))
    return x if expr.exp.is_Integer and expr.exp < 0 else None


def vanishes_with(atom: Expr) -> Expr | None:
    """An expression at whose zeros the atom is zero too."""
    if isinstance(atom, (*_ODD_AND_RISING, held.sin, held.tan, held.asin, held.Abs)):
        return atom.args[0]
    if atom.is_Pow and atom.exp.is_positive:
        return atom.base
    return atom.args[0] - 1 if isinstance(atom, held.log) else None


def own_signs(atom: Expr, order: "Order") -> Possible:
    """The signs that an atom can have, given those of its arguments."""
    if atom.is_Symbol or isinstance(atom, sympy.Indexed):
        # An entry may be the very one that was declared complex under another index.
        name = getattr(atom, "base", atom)
        return (
            ANYTHING if any(getattr(z, "base", z) == name for z in order.facts.complexes) else REAL
        )
    if atom.is_NumberSymbol:
        return POSITIVE
    if atom is sympy.I:
        return UNEQUAL - NONZERO
    if isinstance(atom, _ALWAYS_REAL):
        return REAL
    if isinstance(atom, held.Abs):
        return POSITIVE if order.is_nonzero(atom.args[0]) else NONNEGATIVE
    if isinstance(atom, held.Piecewise):
        branches = (order.plain_facts.assuming(where).signs(value) for value, where in pieces(atom))
        return frozenset().union(*branches)
    if isinstance(atom, RANGED):
        return _ranged_signs(atom, order)
    if isinstance(atom, held.Derivative):
        return (
            REAL if order.plain_facts.without(*variables_of(atom)).is_real(atom.expr) else ANYTHING
        )
    if (x := reciprocal_gamma_argument(atom)) is not None:
        return NONNEGATIVE if order.facts.is_integer(x) else REAL if order.is_real(x) else ANYTHING
    if atom.is_Pow:
        return _power_signs(atom.base, atom.exp, order)
    if isinstance(atom, held.hyper):
        return _hypergeometric_signs(atom, order)
    if not (atom.is_Function or isinstance(atom, held.Max | held.Min)):
        return ANYTHING
    if all(isinstance(x, Expr) and order.is_real(x) for x in atom.args):
        return _function_signs(atom, order)
    return UNEQUAL if isinstance(atom, _NEVER_ZERO) else ANYTHING


def _ranged_signs(binder: Expr, order: "Order") -> Possible:
    body, (variable, *ends) = peel(binder)
    if not ends or sympy.Tuple(*ends).has(variable):
        return ANYTHING
    low, high = ends
    discrete = not isinstance(binder, held.Integral)
    endless = low is -sympy.oo or high is sympy.oo
    if not (endless or order.is_nonnegative(high - low + int(discrete))):
        anywhere = order.plain_facts.within(variable, -sympy.oo, sympy.oo, discrete)
        return REAL if anywhere.is_real(body) and order.is_real(high - low) else ANYTHING
    inner = order.plain_facts.within(variable, low, high, discrete).signs(body)
    if not inner <= REAL:
        return ANYTHING
    if isinstance(binder, held.Product):
        return inner | (NONNEGATIVE if endless else POSITIVE)
    if inner >= NONZERO:
        return REAL
    occupied = endless or order.is_positive(high - low + int(discrete))
    return inner if occupied else inner | ZERO


def _hypergeometric_signs(atom: Expr, order: "Order") -> Possible:
    parameters, x = (*atom.ap, *atom.bq), atom.argument
    converges = len(atom.ap) <= len(atom.bq) or order.is_positive(1 - x)
    if not (converges and all(map(order.is_real, (*parameters, x)))):
        return ANYTHING
    return POSITIVE if all(map(order.is_nonnegative, (*parameters, x))) else REAL


def _power_signs(base: Expr, exponent: Expr, order: "Order") -> Possible:
    under = order.signs(base)
    vanishing = ZERO if 0 in under and not order.signs(exponent) <= {-1, 0} else frozenset()
    if under <= NONNEGATIVE and order.is_real(exponent):
        return POSITIVE | vanishing
    if under <= REAL and order.facts.is_integer(exponent):
        return (POSITIVE if order.facts.is_integer(exponent / 2) else NONZERO) | vanishing
    return UNEQUAL | vanishing


def _function_signs(atom: Expr, order: "Order") -> Possible:
    """The signs of a function whose arguments are real."""
    x, name = atom.args[0], type(atom).__name__
    if isinstance(atom, _POSITIVE_ON_REALS):
        return POSITIVE
    if isinstance(atom, _ODD_AND_RISING):
        return order.signs(x)
    if isinstance(atom, held.log):
        if order.is_nonnegative(x):
            return order.signs(x - 1)
        return ANYTHING if 0 in order.signs(x - 1) else UNEQUAL
    if name in ("asin", "atanh", "acos") and order.is_nonnegative(1 - x**2):
        return order.signs(1 - x if name == "acos" else x)
    if name == "LambertW" and len(atom.args) == 1 and order.is_nonnegative(x):
        return order.signs(x)
    if (
        name in ("factorial2", "bell", "catalan")
        and len(atom.args) == 1
        and order.facts.is_integer(x)
    ):
        return POSITIVE if order.is_nonnegative(x + int(name == "factorial2")) else REAL
    if name in ("elliptic_k", "elliptic_e") and len(atom.args) == 1 and order.is_positive(1 - x):
        return POSITIVE
    if name == "acosh" and order.is_nonnegative(x - 1):
        return order.signs(x - 1)
    if name in ("sin", "cos") and (signs := _wave_signs(x if name == "sin" else x + pi / 2, order)):
        return signs
    if name == "tan" and order.is_positive(pi**2 - 4 * x**2):
        return order.signs(x)
    if (ratio := gamma_arguments(atom)) is not None:
        return _gamma_ratio_signs(atom, *ratio, order)
    if name in ("harmonic", "fibonacci") and order.is_nonnegative(x) and len(atom.args) == 1:
        return order.signs(x) if name == "harmonic" or order.facts.is_integer(x) else REAL
    if name == "polygamma" and x.is_Integer and x >= 0:
        signed = x > 0 and order.is_positive(atom.args[1])
        return frozenset({(-1) ** int(x + 1)}) if signed else REAL
    if name == "zeta" and all(map(order.is_positive, (x - 1, *atom.args[1:]))):
        return POSITIVE
    if name in ("lowergamma", "uppergamma", "besseli", "besselk") and order.is_positive(
        atom.args[1]
    ):
        return POSITIVE if order.is_nonnegative(x) else REAL
    if name in ("loggamma", "harmonic", "zeta") and all(map(order.is_positive, atom.args)):
        return REAL
    return REAL if isinstance(atom, _REAL_ON_REALS) else ANYTHING


def _wave_signs(angle: Expr, order: "Order") -> Possible | None:
    """The signs of the sine, if the angle stays within a half turn near zero."""
    for turn in (0, -1, 1):
        ends = order.signs(angle - turn * pi) | order.signs((turn + 1) * pi - angle)
        if ends <= NONNEGATIVE:
            return frozenset(sign * (-1) ** abs(turn) for sign in ends | POSITIVE)
    return None


def _gamma_ratio_signs(
    atom: Expr, above: list[Expr], below: list[Expr], order: "Order"
) -> Possible:
    if all(map(order.is_positive, above)):
        if all(map(order.is_positive, below)):
            return POSITIVE
        if all(order.is_positive(x) or order.facts.is_integer(x) for x in below):
            return NONNEGATIVE
    if isinstance(atom, held.rf) and order.facts.is_integer(atom.args[1]):
        start, count = atom.args
        if order.is_nonnegative(count) and order.is_positive(1 - start - count):
            return NONZERO
    if not below:
        return NONZERO
    return NONZERO if all(map(order.facts.avoids_poles, above + below)) else REAL


def bounds_on(atom: Expr, order: "Order") -> Iterator[Alternatives]:
    """Relations between a real atom and its arguments."""
    if atom.is_Symbol or reciprocal_gamma_argument(atom) is not None:
        return
    if isinstance(atom, held.Piecewise):
        yield [
            [Signed(atom - value, ZERO), *option]
            for value, where in pieces(atom)
            for option in alternatives(where)
        ]
    elif isinstance(atom, held.Abs | held.sign) and order.is_real(x := atom.args[0]):
        if isinstance(atom, held.Abs):
            yield [[Signed(atom - s * x, NONNEGATIVE) for s in (1, -1)]]
            yield [[Signed(atom - s * x, ZERO)] for s in (1, -1)]
        else:
            yield [[Signed(x, frozenset({s})), Signed(atom - s, ZERO)] for s in (1, -1, 0)]
    elif isinstance(atom, held.Max | held.Min):
        side = 1 if isinstance(atom, held.Max) else -1
        yield [[Signed(side * (atom - x), NONNEGATIVE) for x in atom.args]]
        yield [[Signed(atom - x, ZERO)] for x in atom.args]
    elif atom.args and all(isinstance(x, Expr) and order.is_real(x) for x in atom.args):
        yield [list(_function_bounds(atom, order))]


def _function_bounds(atom: Expr, order: "Order") -> Iterator[Signed]:
    x, name = atom.args[0], type(atom).__name__

    def between(low: Expr, high: Expr, signs: Possible) -> list[Signed]:
        return [Signed(atom - low, signs), Signed(high - atom, signs)]

    def tangent(gap: Expr, contact: Expr) -> Signed:
        return Signed(gap, POSITIVE if order.is_nonzero(contact) else NONNEGATIVE)

    if atom.is_Pow:
        yield from _power_bounds(atom, order)
    elif name in ("floor", "ceiling"):
        gap = x - atom if name == "floor" else atom - x
        yield from (Signed(gap, NONNEGATIVE), Signed(1 - gap, POSITIVE))
    elif name == "Mod":
        yield Signed(atom - x + atom.args[1] * held.floor(x / atom.args[1]), ZERO)
        if order.is_positive(atom.args[1]):
            yield from (Signed(atom, NONNEGATIVE), Signed(atom.args[1] - atom, POSITIVE))
    elif name in ("re", "conjugate", "im"):
        yield Signed(atom if name == "im" else atom - x, ZERO)
    elif name == "exp":
        yield from (Signed(atom - 1, order.signs(x)), tangent(atom - 1 - x, x))
    elif name == "log":
        yield tangent(x - 1 - atom, x - 1)
    elif name in ("sin", "cos"):
        other = held.cos(x) if name == "sin" else held.sin(x)
        yield from between(-S.One, S.One, POSITIVE if order.is_nonzero(other) else NONNEGATIVE)
    elif name in ("erf", "tanh"):
        yield from between(-S.One, S.One, POSITIVE)
    elif name == "erfc":
        yield from (Signed(1 - atom, order.signs(x)), Signed(2 - atom, POSITIVE))
    elif name == "cosh":
        yield tangent(atom - 1, x)
    elif name == "atan":
        yield from between(-pi / 2, pi / 2, POSITIVE)
        yield from (Signed(atom - s * pi / 4, order.signs(x - s)) for s in (1, -1))
    elif name in ("asin", "acos"):
        middle = pi / 2 if name == "acos" else S.Zero
        yield from between(middle - pi / 2, middle + pi / 2, NONNEGATIVE)


def _power_bounds(atom: Expr, order: "Order") -> Iterator[Signed]:
    base, exponent = atom.args
    if base == -1 and order.facts.is_integer(exponent):
        yield from (
            Signed(_power_minus(atom, 2, S.One), ZERO),
            Signed(1 - atom, NONNEGATIVE),
            Signed(1 + atom, NONNEGATIVE),
        )
    elif order.is_nonnegative(base):
        yield Signed(atom - 1, order.signs((base - 1) * exponent))
        if exponent.is_Rational and exponent.p == 1 and exponent.q <= 6 and base.free_symbols:
            yield Signed(_power_minus(atom, exponent.q, base), ZERO)


def _power_minus(atom: Expr, power: int, value: Expr) -> Expr:
    """atom^power - value, which SymPy would simplify into other atoms."""
    return sympy.Add(sympy.Pow(atom, power, evaluate=False), -value, evaluate=False)
