"""The search for an elementary antiderivative, and integration by parts."""

from collections.abc import Sequence
from functools import cache

import sympy as sp
from sympy import Add, Expr, S, exp, sqrt

from derive.proof import budget
from derive.proof.kernel.calculus.certificates import Antiderivative, Certificate, Parts
from derive.proof.kernel.calculus.checker import reduction
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, is_natural, total
from derive.proof.kernel.normal import simplify
from derive.proof.search.integrals.fractions import (
    integrate_biquadratic,
    integrate_quadratic,
    partial_fractions,
)
from derive.proof.search.integrals.tactics import Integrate, then, verified
from numeric import held
from numeric.held import cos, log, sin

# Functions whose derivative is simpler than they are.
SIMPLER_SLOPE = (
    *(log, held.atan, held.asin, held.acos, held.asinh, held.atanh),
    *(
        held.erf,
        held.lowergamma,
        held.uppergamma,
        held.betainc,
        held.expint,
        held.erfi,
        held.Si,
        held.Ei,
    ),
)
MAX_POWER = 40
MAX_DEPTH = 6


def by_antiderivative(goal: Goal) -> tuple[Certificate | None, bool]:
    """A certificate by the fundamental theorem, and whether there was even a candidate."""
    candidate = antiderivative(goal.terms or (), goal.form)
    if candidate is None:
        return None, False
    return verified(goal, Antiderivative(candidate)), True


def by_parts(goal: Goal, integrate: Integrate) -> Certificate | None:
    """The integral of u v' from that of v u', with a v that leaves u v finite at the ends."""
    form = goal.form
    if not goal.f.has(*SIMPLER_SLOPE) or (parts := choose_parts(goal.product, form)) is None:
        return None
    u, v = parts
    for constant in dict.fromkeys((S.Zero, *form.ends(v))):
        if constant is None or is_infinite(constant):
            continue
        if reduction(move := Parts(u, v - constant), goal):
            return then(goal, move, lambda rest: integrate(rest, 2))
    return None


def antiderivative(
    terms: Sequence[IntegrandTerm], form: IntegrationRange, depth: int = 0
) -> Expr | None:
    """A candidate for the antiderivative of a sum of terms."""
    rational = [t for t in terms if _is_proper_fraction(t, form)]
    parts = [_of_fractions(total(rational), form)] if rational else []
    for term in terms:
        if None in parts:
            break
        if term not in rational:
            parts.append(_of_term(term, form, depth))
    return None if None in parts else Add(*parts)


def _is_proper_fraction(term: IntegrandTerm, form: IntegrationRange) -> bool:
    powers = term.powers.items()
    is_rational = all(p.is_Integer and b.is_polynomial(form.x) for b, p in powers)
    return is_rational and not term.rates and any(b.is_Add for b in term.powers)


def _of_fractions(f: Expr, form: IntegrationRange) -> Expr | None:
    pieces = partial_fractions(f, form.x)
    if pieces is None:
        return None
    parts = [_of_algebraic(piece, form) for piece in pieces]
    return None if None in parts else Add(*parts)


def _of_term(term: IntegrandTerm, form: IntegrationRange, depth: int) -> Expr | None:
    budget.check()
    if any(p.is_Rational and abs(p) > MAX_POWER for p in term.powers.values()):
        return None
    for finder in (_of_algebraic, _of_wave, _of_bell, _of_inverse_gaussian, _of_chain):
        if (found := finder(term, form)) is not None:
            return found
    return _by_parts(term, form, depth) if depth < MAX_DEPTH else None


def _degree(term: IntegrandTerm, form: IntegrationRange) -> tuple[int, IntegrandTerm]:
    """n and the rest of a term x^n * rest."""
    n = term.powers.get(form.x, S.Zero)
    return (int(n), term.without(form.x)) if is_natural(n) else (0, term)


def _of_algebraic(term: IntegrandTerm, form: IntegrationRange) -> Expr | None:
    """x^n times a power of one polynomial that is linear, quadratic or biquadratic."""
    x = form.x
    n, rest = (0, term) if [*term.powers] == [x] else _degree(term, form)
    if term.rates or len(rest.powers) > 1:
        return None
    ((base, p),) = rest.powers.items() or [(x, S.Zero)]
    if (line := form.line(base)) is None:
        found = integrate_quadratic(n, base, p, form)
        if found is None and p == -1:
            found = integrate_biquadratic(n, base, form)
        return None if found is None else term.coefficient * found
    offset, slope = line

    def of_power(k: Expr) -> Expr:
        return log((form.sign(base) or 1) * base) if k == -1 else base ** (k + 1) / (k + 1)

    parts = (held.binomial(n, k) * (-offset) ** (n - k) * of_power(p + k) for k in range(n + 1))
    return term.coefficient / slope ** (n + 1) * Add(*parts)


def _of_wave(term: IntegrandTerm, form: IntegrationRange) -> Expr | None:
    """x^n exp(k x), perhaps times one sine or cosine of a linear function."""
    x = form.x
    n, rest = _degree(term, form)
    if not term.rates.keys() <= {x} or len(rest.powers) > 1 or rest.is_constant:
        return None
    k = term.rates.get(x, S.Zero)
    ((wave, p),) = rest.powers.items() or [(cos(0, evaluate=False), S.One)]
    if not isinstance(wave, sin | cos) or p != 1:
        return None
    angle = wave.args[0]
    if (line := (0, S.Zero) if angle == 0 else form.line(angle)) is None:
        return None
    w = line[1]
    a, b = (S.One, S.Zero) if isinstance(wave, cos) else (S.Zero, S.One)
    parts = []
    for j in range(n + 1):  # by parts, keeping the integral as a cos + b sin
        a, b = (k * a - w * b) / (k**2 + w**2), (w * a + k * b) / (k**2 + w**2)
        parts.append((-1) ** j * held.ff(n, j) * x ** (n - j) * (a * cos(angle) + b * sin(angle)))
    return term.coefficient * exp(k * x) * Add(*parts)


def _of_bell(term: IntegrandTerm, form: IntegrationRange) -> Expr | None:
    """x^n exp(-a x^2 + b x)."""
    x = form.x
    n, rest = _degree(term, form)
    if rest.powers or term.rates.keys() - {x} != {x**2}:
        return None
    a, b = -term.rates[x**2], term.rates.get(x, S.Zero)
    if not form.facts.is_positive(a):
        return None
    root = simplify(sqrt(a), form.facts)
    area = sqrt(sp.pi) / (2 * root) * exp(b**2 / (4 * a)) * held.erf(root * (x - b / (2 * a)))
    # Each moment is polynomial * exp(...) + constant * area.
    before, now = sp.zeros(2, 1), sp.Matrix([0, 1])
    for j in range(n):
        before, now = now, ((b * now + j * before - sp.Matrix([x**j, 0])) / (2 * a)).expand()
    return term.coefficient * (now[0] * rest.shape + now[1] * area)


def _of_inverse_gaussian(term: IntegrandTerm, form: IntegrationRange) -> Expr | None:
    """x^p exp(-a x - b/x), for p = 1/2 plus an integer. Over (0, oo) the table has it."""
    x, p = form.x, term.powers.get(form.x, S.Zero)
    if term.rates.keys() != {x, 1 / x} or term.without(x).powers or not (p - S.Half).is_Integer:
        return None
    a, b = -term.rates[x], -term.rates[1 / x]
    if (form.lo, form.hi) == (0, S.Infinity) or not all(map(form.facts.is_positive, (a, b))):
        return None
    r, s = (simplify(sqrt(c), form.facts) for c in (a, b))
    plus, minus = (exp(2 * k * r * s) * held.erf(r * sqrt(x) + k * s / sqrt(x)) for k in (1, -1))
    kernel = exp(term.exponent)

    @cache
    def moment(q: Expr) -> Expr:
        """By parts, from (x^q kernel)' = (q x^(q-1) - a x^q + b x^(q-2)) kernel."""
        if q > 0:
            return (q * moment(q - 1) + b * moment(q - 2) - x**q * kernel) / a
        if q < -2:
            return (x ** (q + 2) * kernel - (q + 2) * moment(q + 1) + a * moment(q + 2)) / b
        return sqrt(sp.pi) / 2 * ((minus + plus) / r if q > -1 else (minus - plus) / s)

    return term.coefficient * moment(p) if abs(p) < MAX_DEPTH else None


def _of_chain(term: IntegrandTerm, form: IntegrationRange) -> Expr | None:
    """u' u^p or u' exp(u)."""
    candidates = [(u, term.without(u), p) for u, p in term.powers.items() if u != form.x]
    if term.rates:
        candidates.append((term.exponent, IntegrandTerm(term.coefficient, term.powers), None))
    for u, rest, p in candidates:
        slope = form.derivative(u)
        if slope is None or not (ratio := rest * form.factored(slope) ** -1).is_constant:
            continue
        if p is None:
            return ratio.coefficient * exp(u)
        return ratio.coefficient * (
            log((form.sign(u) or 1) * u) if p == -1 else u ** (p + 1) / (p + 1)
        )
    return None


def choose_parts(
    term: IntegrandTerm, form: IntegrationRange, depth: int = 0
) -> tuple[Expr, Expr] | None:
    """u and v with term = u v', where u becomes simpler when differentiated."""
    for base, p in term.powers.items():
        _, varying = base.as_independent(form.x, as_Add=True)  # as in 1 - erf(x)
        if isinstance(varying.as_independent(form.x)[1], SIMPLER_SLOPE) and is_natural(p):
            v = antiderivative([term.without(base)], form, depth + 1)
            if v is not None:
                return base**p, v
    return None


def _by_parts(term: IntegrandTerm, form: IntegrationRange, depth: int) -> Expr | None:
    if (parts := choose_parts(term, form, depth)) is None:
        return None
    u, v = parts
    if (slope := form.derivative(u)) is None:
        return None
    remaining = form.terms(v * slope)
    # The term itself may come back, as it does for x^2 exp(-x^2) erf(x).
    again = sum(t.coefficient / term.coefficient for t in remaining if t.shape == term.shape)
    rest = antiderivative([t for t in remaining if t.shape != term.shape], form, depth + 1)
    return None if rest is None or again == -1 else (u * v - rest) / (1 + again)
