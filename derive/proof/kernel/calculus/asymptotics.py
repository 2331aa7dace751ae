"""The expansion of an expression as its variable nears a point from one side.

An expression that has an expansion is also defined and finite near the point.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import sympy as sp
from sympy import Add, Expr, S, exp, pi, sqrt

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.differentiate import (
    DEFINITIONS,
    HYPERBOLIC,
    NotSmooth,
    Point,
    complex_parts,
)
from derive.proof.kernel.calculus.scales import (
    ONE,
    Expansion,
    Imprecise,
    NoExpansion,
    Orders,
    X,
    exp_of,
    log_of,
    power,
    times,
)
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric.held import factorial, log

# A series takes the number of terms and the function's arguments. It gives a formula, and a
# bound on its error up to a constant factor. Sources:
# DLMF 5.11, 5.15, 7.12, 8.7, 8.11, 8.17, 10.40.
Series = Callable[..., tuple[Expr, Expr]]


def _stirling(n: int, z: Expr) -> tuple[Expr, Expr]:
    tail = (sp.bernoulli(2 * k) / (2 * k * (2 * k - 1) * z ** (2 * k - 1)) for k in range(1, n))
    return (z - S.Half) * log(z) - z + log(2 * pi) / 2 + Add(*tail), z ** (1 - 2 * n)


def _polygamma(n: int, order: Expr, z: Expr) -> tuple[Expr, Expr]:
    if not (order.is_Integer and 0 <= order <= 20):
        raise NoExpansion
    formula, error = _stirling(n, z)
    return formula.diff(z, order + 1), error / z ** (order + 1)


def _upper_gamma(n: int, a: Expr, z: Expr) -> tuple[Expr, Expr]:
    front = z ** (a - 1) * exp(-z)
    return front * Add(*(sp.ff(a - 1, k) / z**k for k in range(n))), front / z**n


def _erfc(n: int, z: Expr) -> tuple[Expr, Expr]:
    formula, error = _upper_gamma(n, S.Half, z**2)
    return formula / sqrt(pi), error


def _exponential_integral(n: int, order: Expr, z: Expr) -> tuple[Expr, Expr]:
    formula, error = _upper_gamma(n, 1 - order, z)
    return z ** (order - 1) * formula, z ** (order - 1) * error


def _bessel_i(n: int, order: Expr, z: Expr) -> tuple[Expr, Expr]:
    front = exp(z) / sqrt(2 * pi * z)
    tops = (sp.rf(S.Half - order, k) * sp.rf(S.Half + order, k) for k in range(n))
    return front * Add(
        *(a / (factorial(k) * (2 * z) ** k) for k, a in enumerate(tops))
    ), front / z**n


def _complement(total: Callable[..., Expr], series: Series) -> Series:
    def complement(n: int, *args: Expr) -> tuple[Expr, Expr]:
        formula, error = series(n, *args)
        return total(*args) - formula, error

    return complement


def _lower_gamma(n: int, a: Expr, z: Expr) -> tuple[Expr, Expr]:
    return z**a * Add(*((-z) ** k / (factorial(k) * (a + k)) for k in range(n))), z ** (a + n)


def _lower_beta(n: int, a: Expr, b: Expr, start: Expr, z: Expr) -> tuple[Expr, Expr]:
    terms = (sp.rf(1 - b, k) * z**k / (factorial(k) * (a + k)) for k in range(n))
    return z**a * Add(*terms), z ** (a + n)


AT_INFINITY: dict[type, Series] = {
    sp.loggamma: _stirling,
    sp.polygamma: _polygamma,
    sp.erfc: _erfc,
    sp.erf: _complement(lambda z: S.One, _erfc),
    sp.uppergamma: _upper_gamma,
    sp.lowergamma: _complement(lambda a, z: sp.gamma(a), _upper_gamma),
    sp.atan: lambda n, z: (pi / 2 - sp.atan(1 / z), S.Zero),
    sp.gamma: lambda n, z: (exp(sp.loggamma(z)), S.Zero),
    sp.expint: _exponential_integral,
    sp.besseli: _bessel_i,
    sp.Si: lambda n, z: (pi / 2, 1 / z),
}

# For a positive first parameter, as the last argument falls to 0.
AT_ZERO: dict[type, Series] = {
    sp.lowergamma: _lower_gamma,
    sp.uppergamma: _complement(lambda a, z: sp.gamma(a), _lower_gamma),
    sp.betainc: _lower_beta,
}

# f(z) in terms of f(-z), and of f(z + 1).
REFLECTIONS: dict[type, Callable[..., Expr]] = {
    sp.erf: lambda f: -f,
    sp.atan: lambda f: -f,
    sp.Si: lambda f: -f,
    sp.erfc: lambda f: 2 - f,
}
RECURRENCES: dict[type, Callable[..., Expr]] = {
    sp.gamma: lambda z: sp.gamma(z + 1) / z,
    sp.loggamma: lambda z: sp.loggamma(z + 1) - log(z),
    sp.polygamma: lambda n, z: sp.polygamma(n, z + 1) + factorial(n) / (-z) ** (n + 1),
}


PHI = (1 + sqrt(5)) / 2
REWRITINGS: dict[type, Callable[..., Expr]] = {
    **DEFINITIONS,
    **HYPERBOLIC,
    sp.fibonacci: lambda n: (PHI**n - sp.cos(pi * n) / PHI**n) / sqrt(5),
    sp.lucas: lambda n: PHI**n + sp.cos(pi * n) / PHI**n,
    sp.asin: lambda u: 2 * sp.atan(u / (1 + sqrt(1 - u**2))),
    sp.acos: lambda u: pi / 2 - sp.asin(u),
    sp.asinh: lambda u: log(u + sqrt(u**2 + 1)),
    sp.acosh: lambda u: log(u + sqrt(u - 1) * sqrt(u + 1)),
    sp.atanh: lambda u: (log(1 + u) - log(1 - u)) / 2,
}


class Approach(Orders):
    """x nears a point from the right (side 1) or left (-1); each series gets `length` terms."""

    def __init__(self, x: Expr, point: Expr, side: int, facts: Assumptions, length: int) -> None:
        super().__init__(facts)
        self.length = length
        self.is_real = True  # whether all that went into the expression in hand is real
        if point.is_infinite:
            variable = Expansion({X: sp.sign(point)})
        else:
            variable = self.add(self._constant(point), Expansion({power(X, -1): S(side)}))
        self._variables = {x}
        self._known = {x: (variable, self.is_real)}

    def expand(self, expr: Expr) -> Expansion:
        """The expansion in X, where x is X, -X or point + side/X. Raises NoExpansion."""
        so_far = self.is_real
        if expr not in self._known:
            self.is_real = True
            self._known[expr] = self._expand(expr), self.is_real
        expansion, is_real = self._known[expr]
        self.is_real = so_far and is_real
        return expansion

    def sign(self, expr: Expr) -> int:
        """The sign that a real expression ends up with."""
        c, _, _ = self.leading(self.expand(expr))
        sign = self.facts.sign(c)
        if not (sign and self._known[expr][1]):
            raise NoExpansion
        return sign

    def _expand(self, expr: Expr) -> Expansion:
        if self._variables.isdisjoint(expr.free_symbols):
            return self._constant(expr)
        if expr.is_Add:
            return self.add(*map(self.expand, expr.args))
        if expr.is_Mul:
            return reduce(self.multiply, map(self.expand, expr.args))
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, exp):
            return self._exp(self.expand(expr.args[0]))
        if isinstance(expr, log):
            return self._log(self.expand(expr.args[0]))
        if expr.func in REWRITINGS:
            return self.expand(REWRITINGS[expr.func](*expr.args))
        if isinstance(expr, sp.floor | sp.ceiling):
            return self._rounded(expr)
        if isinstance(expr, sp.Abs | sp.sign | sp.Heaviside | sp.Min | sp.Max | sp.Piecewise):
            return self.expand(self._final_piece(expr))
        if isinstance(expr, sp.Function) and all(isinstance(a, Expr) for a in expr.args):
            return self._function(expr)
        raise NoExpansion

    def _constant(self, c: Expr) -> Expansion:
        if not c.is_Rational:
            if c.has(S.Infinity, S.NegativeInfinity) or not prover.is_defined(c, self.facts):
                raise NoExpansion
            self.is_real &= self.facts.is_real(c)
        return Expansion({ONE: c} if c != 0 else {})

    def _name(self, f: Expansion) -> Expr:
        """A new variable that stands for a function with this expansion."""
        z = sp.Dummy("z")
        self._variables.add(z)
        self._known[z] = f, self.is_real
        return z

    def _power(self, base: Expr, p: Expr) -> Expansion:
        if not self._variables.isdisjoint(p.free_symbols) or not self.facts.is_real(p):
            if self._variables.isdisjoint(base.free_symbols) and not self.facts.is_positive(base):
                return self._bounded_power(base, p)
            return self._exp(self.multiply(self.expand(p), self.expand(log(base))))
        f = self.expand(base)
        if p.is_Integer and 0 < p <= 4:
            return reduce(self.multiply, [f] * int(p))
        if not f.terms and self.facts.is_positive(p):
            self.is_real &= self.facts.is_integer(p)
            return Expansion({}, frozenset(power(e, p) for e in f.errors))
        c, m, h = self.leading(f)
        if not self.facts.is_integer(p):
            self._follow_branch(c)
        binomials = [sp.ff(p, k) / factorial(k) for k in range(self.length)]
        return self.power_series(binomials, h).scaled(c**p, power(m, p))

    def _bounded_power(self, base: Expr, p: Expr) -> Expansion:
        """A real constant, perhaps 0 or negative, to a positive power."""
        if not self.facts.is_real(base) or self.sign(p) < 0:
            raise NoExpansion
        self.is_real = False
        size = sp.Abs(base) if self.facts.is_nonzero(base) else (1 + base**2) / 2
        return Expansion({}, frozenset(self.expand(size**p).monomials))

    def _follow_branch(self, c: Expr) -> None:
        """Require that a function which starts with c keeps to one side of the cut of log."""
        if not self.facts.is_positive(c):
            if not (self.is_real and self.facts.is_real(c)):
                raise NoExpansion
            self.is_real = False

    def _log(self, f: Expansion) -> Expansion:
        c, m, h = self.leading(f)
        self._follow_branch(c)
        logs = self.collect([(ONE, log(c)), *((log_of(scale), p) for scale, p in m)], [])
        series = [S.Zero] + [S((-1) ** (k + 1)) / k for k in range(1, self.length + 1)]
        return self.add(logs, self.power_series(series, h))

    def _exp(self, f: Expansion) -> Expansion:
        bounded = frozenset(e for e in f.errors if self.growth(e) in ({0}, {-1, 0}))
        large, constant, h = self.split(Expansion(f.terms, f.errors - bounded))
        size, oscillates = ONE, bool(bounded)
        for m, c in large.items():
            if (parts := complex_parts(c, self.facts)) is None:
                raise NoExpansion
            size = times(size, exp_of(m, parts[0])) if parts[0] != 0 else size
            oscillates |= parts[1] != 0
        if oscillates:
            return Expansion({}, frozenset({size}))
        series = [1 / factorial(k) for k in range(self.length)]
        return self.power_series(series, h).scaled(exp(constant), size)

    def _rounded(self, expr: Expr) -> Expansion:
        u = expr.args[0]
        f = self.expand(u)
        if not self.is_real:
            raise NoExpansion
        large, c, _ = self.split(f)
        if large or not c.is_Rational:
            return self.add(f, Expansion({}, frozenset({ONE})))
        return self._constant(expr.func(c + S(self.sign(u - c)) / (2 * c.q)))

    def _final_piece(self, expr: Expr) -> Expr:
        """The formula that a function defined by cases ends up following."""
        u = expr.args[0]
        if isinstance(expr, sp.Abs):
            f = self.expand(u)
            return self.sign(u) * u if f.terms else self._name(f)
        if isinstance(expr, sp.sign | sp.Heaviside):
            return expr.func(self.sign(u))
        if isinstance(expr, sp.Min | sp.Max):
            rest = expr.func(*expr.args[1:])
            return u if (self.sign(u - rest) > 0) == isinstance(expr, sp.Max) else rest
        for piece, condition in expr.args:
            moving = [r for r in condition.atoms(sp.Rel) if r.free_symbols & self._variables]
            final = condition.xreplace({r: r.func(self.sign(r.lhs - r.rhs), 0) for r in moving})
            if self.facts.implies(final):
                return piece
            if not self.facts.implies(~final):
                break
        raise NoExpansion

    def _function(self, expr: Expr) -> Expansion:
        *parameters, u = expr.args
        if any(p.free_symbols & self._variables or not self.facts.is_real(p) for p in parameters):
            raise NoExpansion
        f = self.expand(u)
        if any(self.growth(m) - {-1, 0} for m in self.simplified(f).monomials):
            return self._far(expr.func, parameters, u)
        _, c, h = self.split(f)
        if expr.func in RECURRENCES and c.is_Integer and -20 < c <= 0:
            return self.expand(RECURRENCES[expr.func](*expr.args))
        if expr.func is sp.expint and parameters == [1] and c == 0 and self.sign(u) > 0:
            return self._series(lambda n, z: (-sp.EulerGamma - log(z), z), [], f)
        if expr.func in AT_ZERO and c == 0:
            starts_at_zero = expr.func is not sp.betainc or parameters[2] == 0
            if starts_at_zero and self.facts.is_positive(parameters[0]) and self.sign(u) > 0:
                return self._series(AT_ZERO[expr.func], parameters, f)
        if expr.func is sp.betainc and c == 1 and parameters[2] == 0:
            a, b, _ = parameters
            if self.facts.is_positive(a):
                return self.expand(sp.beta(a, b) - sp.betainc(b, a, 0, 1 - u))
        return self.power_series(self._taylor(expr.func, parameters, c), h)

    def _far(self, function: type, parameters: list[Expr], u: Expr) -> Expansion:
        """A function of an argument that may be unbounded."""
        if function in (sp.sin, sp.cos) and self.is_real:
            return Expansion({}, frozenset({ONE}))
        f = self.expand(u)
        if function not in AT_INFINITY or self.growth(self.leading(f)[1]) != {1}:
            raise Imprecise if f.errors else NoExpansion
        if self.sign(u) > 0:
            return self._series(AT_INFINITY[function], parameters, f)
        if function not in REFLECTIONS:
            raise NoExpansion
        return self.expand(REFLECTIONS[function](function(self._name(f.scaled(S.NegativeOne)))))

    def _series(self, series: Series, parameters: list[Expr], f: Expansion) -> Expansion:
        formula, error = series(self.length, *parameters, self._name(f))
        remainder = Expansion({}, frozenset(self.expand(error).monomials))
        return self.add(self.expand(formula), remainder)

    def _taylor(self, function: type, parameters: list[Expr], c: Expr) -> list[Expr]:
        if function not in (sp.sin, sp.cos) and not self.is_real:
            raise NoExpansion
        z = sp.Dummy("z")
        point = Point(z, self.facts, c)
        derivatives = [function(*parameters, z)]
        try:
            for _ in range(self.length):
                derivatives.append(point.derivative(derivatives[-1]))
        except NotSmooth:
            raise NoExpansion from None
        return [point.at(d) / factorial(k) for k, d in enumerate(derivatives)]
