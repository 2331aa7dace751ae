"""Partial fractions, and the antiderivatives of powers of a quadratic."""

from functools import cache

import sympy as sp
from sympy import Expr, S, sqrt

from derive.proof import budget
from derive.proof.algebra import polynomials
from derive.proof.algebra.rational import Field
from derive.proof.kernel.calculus.certificates import Certificate, Rewrite
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, total
from derive.proof.kernel.normal import simplify
from derive.proof.search.integrals.tactics import Integrate, then
from numeric import held
from numeric.held import log

MAX_DEGREE = 4


def by_partial_fractions(goal: Goal, integrate: Integrate) -> Certificate | None:
    """Split the rational factor of a term, if it has several poles."""
    (term, *others), x = goal.terms or (), goal.form.x
    rational = {b: p for b, p in term.powers.items() if p.is_Integer and b.is_polynomial(x)}
    rest = term.without(*rational)
    if others or rest.is_constant or sum(1 for p in rational.values() if p < 0) < 2:
        return None
    if (pieces := partial_fractions(IntegrandTerm(S.One, rational).shape, x)) is None:
        return None
    apart = Rewrite("Use partial fractions", total(piece * rest for piece in pieces))
    return then(goal, apart, lambda new: integrate(new, 1))


def partial_fractions(f: Expr, x: Expr) -> list[IntegrandTerm] | None:
    """f as terms c x^n / q^k, if its denominator has no factor q of degree above 4."""
    field = Field.of(f, x)
    fractions, rest = polynomials.partial_fractions(field(f), x, MAX_DEGREE)
    if not rest.is_polynomial(x):
        return None
    parts = [(top, {q.expr(): S(-order)}) for top, q, order in fractions]
    return [
        IntegrandTerm(c.factored(), below) * IntegrandTerm(S.One, {x: S(n)})
        for top, below in (*parts, (rest, {}))
        for n, c in enumerate(top.coefficients(x))
        if c
    ]


def integrate_biquadratic(n: int, base: Expr, form: IntegrationRange) -> Expr | None:
    """An antiderivative of x^n / (a x^4 + b x^2 + c), for n = 0 or 2 and b^2 < 4 a c."""
    x, found = form.x, form.coefficients(base)
    if n not in (0, 2) or found.keys() - {x**2} != {S.One, x**4}:
        return None
    c, b, a = (found.get(x**k, S.Zero) for k in (0, 2, 4))
    if not form.facts.is_positive(4 * a * c - b**2):
        return None
    r = simplify(sqrt(c / a), form.facts)
    s, t = (simplify(sqrt(2 * r + side * b / a), form.facts) for side in (-1, 1))
    # The base is a (x^2 + s x + r)(x^2 - s x + r). These are for x^2 + r and r - x^2 above it.
    angles = (held.atan((2 * x + s) / t) + held.atan((2 * x - s) / t)) / t
    logs = (log(x**2 + s * x + r) - log(x**2 - s * x + r)) / (2 * s)
    return ((angles - logs) / 2 if n else (angles + logs) / (2 * r)) / a


def integrate_quadratic(n: int, base: Expr, p: Expr, form: IntegrationRange) -> Expr | None:
    """An antiderivative of x^n base^p, for a quadratic base and a whole or half-whole p."""
    x = form.x
    found = form.coefficients(base)
    if not (2 * p).is_Integer or found.keys() - {S.One, x} != {x**2}:
        return None
    c, b, a = (found.get(x**k, S.Zero) for k in range(3))
    gap, slope = sp.expand(4 * a * c - b**2), 2 * a * x + b

    @cache
    def moment(n: int, p: Expr) -> Expr:
        budget.check()
        if p == 0:
            return x ** (n + 1) / (n + 1)
        if n > 1:
            return (moment(n - 2, p + 1) - b * moment(n - 1, p) - c * moment(n - 2, p)) / a
        if n == 1:
            exact = log((form.sign(base) or 1) * base) if p == -1 else base ** (p + 1) / (p + 1)
            return (exact - b * moment(0, p)) / (2 * a)
        if p < -1:
            lower = 2 * a * (2 * p + 3) * moment(0, p + 1) if 2 * p + 3 else 0
            return (lower - slope * base ** (p + 1)) / ((p + 1) * gap)
        if p > 0:
            return (slope * base**p + p * gap * moment(0, p - 1)) / (2 * a * (2 * p + 1))
        return first(p)

    def first(p: Expr) -> Expr:
        positive = form.facts.is_positive(gap)
        root = simplify(sqrt(gap if positive else -gap), form.facts)
        if p == -1 and positive:
            return 2 * held.atan(sp.expand_mul(slope / root)) / root
        if p == -1:
            logs = (log((form.sign(u) or 1) * u) for u in (slope - root, slope + root))
            return (next(logs) - next(logs)) / root
        if form.facts.is_positive(-a):
            return -held.asin(sp.expand_mul(slope / root)) / sqrt(-a)
        if positive:
            return held.asinh(sp.expand_mul(slope / root)) / sqrt(a)
        return log(slope + 2 * sqrt(a) * sqrt(base)) / sqrt(a)

    return moment(n, p) if gap != 0 else None
