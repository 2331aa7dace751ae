"""A plain evaluator on mpmath, which shares no code with the one that the prover uses."""

import operator
from fractions import Fraction

import sympy
from mpmath import mp as shared

mp = shared.clone()
mp.dps = 40
SAME = mp.mpf(10) ** -25


class Unsure(Exception):
    """The oracle gives no label here."""


class Divergent(Exception):
    """A series or integral grows without bound."""


def snapped(x):
    """The integer that x is, but for rounding."""
    return mp.nint(mp.re(x)) if abs(x - mp.nint(mp.re(x))) < SAME else x


def real(x):
    if abs(mp.im(x)) > SAME:
        raise Unsure
    return snapped(mp.re(x))


def binomial(n, k):
    if k < 0 and mp.isint(k):
        if mp.isint(n) and k <= n < 0:
            raise Unsure
        return mp.zero
    return mp.binomial(n, k)


FUNCTIONS = {
    "Abs": abs,
    "Max": lambda *xs: max(xs),
    "Min": lambda *xs: min(xs),
    "floor": lambda x: mp.floor(snapped(x)),
    "ceiling": lambda x: mp.ceil(snapped(x)),
    "sign": lambda x: mp.sign(snapped(x)),
    "Mod": lambda x, m: x - m * mp.floor(real(x / m)),
    "KroneckerDelta": lambda i, j: mp.mpf(snapped(i - j) == 0),
    "RisingFactorial": mp.rf,
    "FallingFactorial": mp.ff,
    "binomial": lambda n, k: binomial(snapped(n), snapped(k)),
    "lowergamma": lambda s, x: mp.gammainc(s, 0, x),
    "uppergamma": mp.gammainc,
    "polygamma": lambda n, x: mp.psi(int(next(_indices(n, n))), x),
    "harmonic": lambda n, m=1: mp.harmonic(n) if m == 1 else mp.zeta(m) - mp.zeta(m, n + 1),
    "totient": lambda n: mp.mpf(int(sympy.totient(sympy.Rational(float(n))))),
    "conjugate": mp.conj,
    "catalan": lambda n: binomial(2 * n, n) / (n + 1),
    "LambertW": mp.lambertw,
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ORDERS |= {"==": operator.eq, "=": operator.eq, "!=": operator.ne}


def value(expr, at):
    """The value of an expression, with symbols and entries such as "x[1]" given by name."""
    try:
        result = _value(expr, at)
    except (ArithmeticError, ValueError, TypeError, KeyError, mp.NoConvergence) as error:
        raise Unsure from error
    if not isinstance(result, bool) and not mp.isfinite(result):
        raise Unsure
    return result


def _value(expr, at):
    def of(part):
        return _value(part, at)

    if expr.is_Symbol:
        return at[expr.name]
    if expr.is_Indexed:
        return at[f"{expr.base}{[int(of(index)) for index in expr.indices]}"]
    if expr in (sympy.true, sympy.false):
        return bool(expr)
    if expr in (sympy.oo, -sympy.oo):
        return mp.mpf(float(expr))
    if expr.is_Atom:
        return (
            mp.mpmathify(Fraction(expr.p, expr.q)) if expr.is_Rational else mp.convert(expr.n(60))
        )
    if expr.is_Add:
        terms = list(map(of, expr.args))
        total = mp.fsum(terms)
        # What is left of a complete cancellation is rounding.
        return mp.zero if abs(total) < max(map(abs, terms)) * mp.eps * 1000 else total
    if expr.is_Mul:
        return mp.fprod(map(of, expr.args))
    if expr.is_Pow:
        base, exponent = of(expr.base), of(expr.exp)
        if abs(exponent) > 1e40:
            raise Unsure
        return mp.power(base, snapped(exponent) if mp.im(base) or mp.re(base) <= 0 else exponent)
    if expr.is_Relational:
        gap = of(expr.lhs) - of(expr.rhs)
        return ORDERS[expr.rel_op](snapped(gap) if expr.rel_op in ("==", "!=") else real(gap), 0)
    if isinstance(expr, sympy.And | sympy.Or):
        return (all if isinstance(expr, sympy.And) else any)(map(of, expr.args))
    if isinstance(expr, sympy.Piecewise):
        return of(next((piece for piece, condition in expr.args if of(condition)), sympy.nan))
    if isinstance(expr, sympy.Sum | sympy.Product | sympy.Integral):
        *inner, (variable, low, high) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        if isinstance(expr, sympy.Integral) and body.has(sympy.Integral):
            raise Unsure
        method = _integral if isinstance(expr, sympy.Integral) else _sum
        if isinstance(expr, sympy.Product):
            method = _product
        return method(lambda x: _value(body, at | {variable.name: x}), of(low), of(high))
    if isinstance(expr, sympy.Derivative) and not expr.has(sympy.Integral, sympy.oo):
        *inner, (variable, order) = expr.variable_count
        body = sympy.Derivative(expr.expr, *inner) if inner else expr.expr
        return _derivative(
            lambda x: _value(body, at | {str(variable): x}), of(variable), int(of(order))
        )
    if isinstance(expr, sympy.Limit):
        body, variable, point, side = expr.args
        return _limit(lambda x: _value(body, at | {variable.name: x}), of(point), str(side))
    name = type(expr).__name__
    if not expr.is_Function or not (name in FUNCTIONS or hasattr(mp, name)):
        raise Unsure
    arguments = list(map(of, expr.args))
    if any(abs(x) > 1e200 for x in arguments):
        raise Unsure
    return (FUNCTIONS.get(name) or getattr(mp, name))(*arguments)


def _indices(low, high):
    if not (mp.isint(low) and mp.isint(high) and -1 <= high - low < 2000):
        raise Unsure
    return map(mp.mpf, range(int(low), int(high) + 1))


def _product(f, low, high):
    return mp.fprod(map(f, _indices(low, high)))


def _sum(f, low, high):
    if mp.isfinite(low) and mp.isfinite(high):
        return mp.fsum(map(f, _indices(low, high)))
    if mp.isinf(low):
        return _sum(lambda k: f(-k), mp.one, mp.inf) + _sum(f, mp.zero, high)
    terms = list(map(f, _indices(low, low + 299)))
    if abs(terms[-1]) + abs(terms[-2]) <= SAME * max(map(abs, terms)):
        return mp.fsum(terms)
    if abs(terms[-1]) >= abs(terms[-101]) >= abs(terms[-201]) > 0:
        raise Divergent
    raise Unsure


def _integral(f, low, high):
    low, high = real(low) if mp.isfinite(low) else low, real(high) if mp.isfinite(high) else high
    if low >= high:
        return -_integral(f, high, low) if low > high else mp.zero
    for end, inward in ((low, 1), (high, -1)):
        steps = [mp.mpf(10) ** (k if mp.isinf(end) else -k) for k in (8, 12, 16)]
        places = [-inward * step if mp.isinf(end) else end + inward * step for step in steps]
        near, middle, far = (abs(f(x)) * step for x, step in zip(places, steps))
        if far > 0.99 * middle > 0.98 * near > 0:
            raise Divergent
    points = [low, *(x for x in (-1, 0, 1) if low < x < high), high]
    with mp.workdps(22):
        result, error = mp.quad(f, points, error=True, maxdegree=5)
    if not error < 1e-14 * (1 + abs(result)):
        raise Unsure
    return result


def _derivative(f, x, order):
    left, right = (mp.diff(f, x, order, direction=side) for side in (-1, 1))
    if abs(left - right) > 1e-15 * (1 + abs(right)):
        raise Unsure
    return right


def _limit(f, point, side):
    if side == "+-":
        raise Unsure
    with mp.workdps(300):
        sizes = (mp.mpf(10) ** k * mp.sqrt(2) for k in (25, 35))
        sign = mp.sign(point) if mp.isinf(point) else 1 if side == "+" else -1
        near, far = (f(sign * size if mp.isinf(point) else point + sign / size) for size in sizes)
    if abs(near - far) > 1e-11 * (1 + abs(far)):
        raise Unsure
    return far
