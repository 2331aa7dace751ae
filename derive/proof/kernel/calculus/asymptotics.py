"""The expansion of an expression as its variable nears a point from one side.

An expression that has an expansion is also defined and finite near the point.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import factorial

import sympy as sp
from sympy import Expr, Mul, S, exp

from derive.proof.functions import branches, formula, gamma_arguments, record_of
from derive.proof.functions.record import Truncation
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.differentiate import (
    NotSmooth,
    Point,
)
from derive.proof.kernel.calculus.scales import (
    ONE,
    Expansion,
    ExpansionArithmetic,
    Imprecise,
    NoExpansion,
    X,
    exp_of,
    log_of,
    power,
    times,
)
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held
from numeric.held import log

MAX_RECURRENCES = 20


class Approach(ExpansionArithmetic):
    """x nears a point from the right (side 1) or left (-1); each series gets `length` terms."""

    def __init__(self, x: Expr, point: Expr, side: int, facts: Assumptions, length: int) -> None:
        super().__init__(facts)
        self.length = length
        self.is_real = True  # whether all that went into the expression in hand is real
        if point.is_infinite:
            variable = Expansion({X: S.One if point is S.Infinity else S.NegativeOne})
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
        if (defined := self._formula(expr)) is not None:
            return self.expand(defined)
        if isinstance(expr, held.floor | held.ceiling):
            return self._rounded(expr)
        if branches(expr):
            return self.expand(self._final_piece(expr))
        if isinstance(expr, sp.Function) and all(isinstance(a, Expr) for a in expr.args):
            return self._function(expr)
        raise NoExpansion

    def _formula(self, call: Expr) -> Expr | None:
        """The call in terms of functions that have series, unless it has one of its own."""
        record = record_of(call)
        if record.at_infinity:
            return None
        # A pole that cancels in the formula is still a jump, as for binomial(x, x) at -oo.
        above, below = gamma_arguments(call)
        for u in set(above) & set(below):
            self.expand(held.gamma(u))
        special = record.limit_form(*call.args)
        return formula(call) if special is None else special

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
        binomials = [Mul(*((p - j) / (j + 1) for j in range(k))) for k in range(self.length)]
        return self.power_series(binomials, h).scaled(c**p, power(m, p))

    def _bounded_power(self, base: Expr, p: Expr) -> Expansion:
        """A real constant, perhaps 0 or negative, to a positive power."""
        if not self.facts.is_real(base) or self.sign(p) < 0:
            raise NoExpansion
        self.is_real = False
        size = held.Abs(base) if self.facts.is_nonzero(base) else (1 + base**2) / 2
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
            if (parts := self.facts.complex_parts(c)) is None:
                raise NoExpansion
            size = times(size, exp_of(m, parts[0])) if parts[0] != 0 else size
            oscillates |= parts[1] != 0
        if oscillates:
            return Expansion({}, frozenset({size}))
        series = [S.One / factorial(k) for k in range(self.length)]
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
        if isinstance(expr, held.Abs):
            f = self.expand(u)
            return self.sign(u) * u if f.terms else self._name(f)
        for piece, condition in branches(expr):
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
            return self._far(expr)
        _, c, h = self.split(f)
        record = record_of(expr)
        if record.recurrence and c.is_Integer and -MAX_RECURRENCES < c <= 0:
            return self.expand(record.recurrence(*expr.args))
        if record.at_zero and c == 0 and self.sign(u) > 0:
            return self._series(record.at_zero, parameters, f)
        if c == 1 and (other := record.complement(self.facts, *expr.args)) is not None:
            return self.expand(other)
        return self.power_series(self._taylor(expr.func, parameters, c), h)

    def _far(self, call: Expr) -> Expansion:
        """A function of an argument that may be unbounded."""
        if isinstance(call, held.sin | held.cos) and self.is_real:
            return Expansion({}, frozenset({ONE}))
        record, (*parameters, u) = record_of(call), call.args
        f = self.expand(u)
        if not record.at_infinity or self.growth(self.leading(f)[1]) != {1}:
            raise Imprecise if f.errors else NoExpansion
        if self.sign(u) > 0:
            return self._series(record.at_infinity, parameters, f)
        if not record.reflection:
            raise NoExpansion
        return self.expand(record.reflection(call.func(self._name(f.scaled(S.NegativeOne)))))

    def _series(
        self, series: Callable[..., Truncation | None], parameters: list[Expr], f: Expansion
    ) -> Expansion:
        if (found := series(self.facts, self.length, *parameters, self._name(f))) is None:
            raise NoExpansion
        truncated, error = found
        remainder = Expansion({}, frozenset(self.expand(error).monomials))
        return self.add(self.expand(truncated), remainder)

    def _taylor(self, function: type, parameters: list[Expr], c: Expr) -> list[Expr]:
        if not issubclass(function, held.sin | held.cos) and not self.is_real:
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
