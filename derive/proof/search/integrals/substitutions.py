"""Changes of variable that may bring an integral nearer to the table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import lcm

import sympy as sp
from sympy import Expr, S, exp, pi

from derive.proof.algebra.rational import cancel
from derive.proof.kernel.calculus.certificates import Certificate, Substitute
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.neighbourhoods import fresh_symbol
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, is_natural
from derive.proof.search.integrals.tactics import Integrate, first, then
from numeric import held
from numeric.held import cos, log, sin

U = sp.Dummy("u")


@dataclass(frozen=True)
class Substitution:
    """U = `new`, a function of x; `old` writes x, or functions of x, in terms of U."""

    new: Expr
    old: dict[Expr, Expr]


def by_substitution(goal: Goal, integrate: Integrate) -> Certificate | None:
    """The first suggested substitution that leads to a value."""
    return first(substituted(goal, s, integrate) for s in _suggestions(goal.terms or (), goal.form))


def substituted(goal: Goal, change: Substitution, integrate: Integrate) -> Certificate | None:
    """The integral after a substitution. One that complicates it is not followed far."""
    form = goal.form
    u = fresh_symbol(form.facts, goal.f, form.x, form.lo, form.hi, change.new)
    old = tuple((part, e.xreplace({U: u})) for part, e in change.old.items())

    def follow(new: Goal) -> Certificate | None:
        growth = _complexity(new) - _complexity(goal)
        return None if growth > 3 else integrate(new, 1 if growth < 0 else 2 if growth < 2 else 3)

    return then(goal, Substitute(u, change.new, old), follow)


def _hard_parts(terms: Sequence[IntegrandTerm]) -> list[Expr]:
    """The denominators, radicands and exponents, which expanding the integrand does not remove."""
    bases = [b for t in terms for b, p in t.powers.items() if not is_natural(p)]
    return [*dict.fromkeys(bases + [t.exponent for t in terms if t.rates])]


def _functions(terms: Sequence[IntegrandTerm]) -> list[Expr]:
    return [*dict.fromkeys(b for t in terms for b in t.powers if b.is_Function)]


def _complexity(goal: Goal) -> int:
    terms, form = goal.terms or (), goal.form
    parts = {*_hard_parts(terms), *_functions(terms)}
    nodes = {e for part in parts for e in sp.preorder_traversal(part) if not e.is_Mul}
    odd_ends = sum(end not in (0, 1) and not end.is_infinite for end in (form.lo, form.hi))
    return odd_ends + sum(map(form.varies, nodes))


def affine(offset: Expr, slope: Expr, form: IntegrationRange) -> Substitution:
    """u = offset + slope * x."""
    return Substitution(offset + slope * form.x, {form.x: (U - offset) / slope})


def _suggestions(terms: Sequence[IntegrandTerm], form: IntegrationRange) -> Iterator[Substitution]:
    """Changes of variable that may bring the terms nearer to the table, the likeliest first."""
    hard, functions = _hard_parts(terms), _functions(terms)
    seen = {form.x}
    kinds = (_exponential, _logarithmic, _odds, _shift, _power, _inner, _to_origin)
    changes = (change for suggest in kinds for change in suggest(hard, functions, form))
    for change in chain(changes, _root(terms, form)):
        if change.new not in seen:
            seen.add(change.new)
            yield change


def _atoms(parts: list[Expr], kind: type | tuple[type, ...], form: IntegrationRange) -> list[Expr]:
    found = (e for part in parts for e in sp.preorder_traversal(part) if isinstance(e, kind))
    return [*dict.fromkeys(e for e in found if form.varies(e))]


def _exponential(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    lines = (form.line(e.args[0]) for e in _atoms(hard + functions, exp, form))
    rates = sorted((line[1] for line in lines if line), key=lambda r: abs(r.as_coeff_Mul()[0]))
    for rate in rates[:1]:
        if (form.lo, form.hi) == (0, S.Infinity) and form.facts.is_positive(rate):
            rate = -rate
        yield Substitution(exp(rate * form.x), {form.x: log(U) / rate})


def _logarithmic(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    inner = [a for f in functions for a in f.args]
    if log(form.x) in _atoms(hard + inner, log, form):
        if log(1 - form.x) in _atoms(hard, log, form):
            yield Substitution(form.x / (1 - form.x), {form.x: U / (1 + U)})
        yield _log_substitution(form)


def _log_substitution(form: IntegrationRange) -> Substitution:
    sign = -1 if form.hi == 1 else 1
    return Substitution(sign * log(form.x), {form.x: exp(sign * U)})


def _odds(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    """Send a finite range to (0, oo), which may leave two of three linear bases."""
    x, lo, hi = form.x, form.lo, form.hi
    if len(hard) == 3 and not (lo.is_infinite or hi.is_infinite) and all(map(form.line, hard)):
        yield Substitution((x - lo) / (hi - x), {x: (lo + hi * U) / (1 + U)})


def _shift(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    """Centre a quadratic; or send a linear base to u, or a finite range to (0, 1)."""
    x, lo, hi = form.x, form.lo, form.hi
    for part in _atoms(hard + functions, sp.Add, form):
        found = form.coefficients(part)
        if found.keys() - {S.One} == {x, x**2}:
            yield affine(cancel(found[x] / (2 * found[x**2])), S.One, form)
    for base in hard + _atoms(hard + functions, sp.Add, form):
        line = form.line(base)
        if line is None or line[0] == 0:
            continue
        root = cancel(-line[0] / line[1])
        if not (lo.is_infinite or hi.is_infinite) and cancel(root - hi) == 0:
            yield affine(-lo / (hi - lo), 1 / (hi - lo), form)
        elif lo == 0 and x in hard and form.facts.is_positive(root):
            yield affine(S.Zero, 1 / root, form)
        if x not in hard or cancel(root - lo) == 0:
            side = form.sign(x - root) or 1
            yield affine(-side * root, S(side), form)


def _power(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    x = form.x
    if form.sign(x) != 1:
        yield from [affine(S.Zero, S.NegativeOne, form)] if form.sign(x) == -1 else []
        return
    powers = [e.exp for e in _atoms(hard + functions, sp.Pow, form) if e.base == x]
    if powers and all(p.is_Rational for p in powers):
        powers = [sp.gcd(powers) * (-1 if max(powers) < 0 else 1), *powers]
    for p in powers[:2]:
        if not form.varies(p):
            yield Substitution(x**p, {x: U ** (1 / p)})


def _root(terms: Sequence[IntegrandTerm], form: IntegrationRange) -> Iterator[Substitution]:
    powers = [term.powers.get(form.x, S.Zero) for term in terms]
    degree = lcm(*(p.q for p in powers if p.is_Rational))
    if 1 < degree <= 6 and form.sign(form.x) == 1:
        yield Substitution(sp.root(form.x, degree), {form.x: U**degree})


def _inner(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    """A function, such as a distribution function, whose derivative may be a factor."""
    kinds = (held.erf, held.atan, held.asin, held.asinh, held.lowergamma, held.betainc, sin, cos)
    for function in _atoms(hard + functions, kinds, form)[:2]:
        yield Substitution(function, {function: U})


def _to_origin(
    hard: list[Expr], functions: list[Expr], form: IntegrationRange
) -> Iterator[Substitution]:
    lo, hi = form.lo, form.hi
    if hi - lo == pi and _atoms(functions, (sin, cos), form):  # to show a symmetry
        yield affine(-(lo + hi) / 2, S.One, form)
    if lo.is_infinite and not hi.is_infinite:
        yield affine(hi, S.NegativeOne, form)
    elif lo != 0 and not lo.is_infinite:
        if form.x in hard and hi.is_infinite:
            yield Substitution(lo / form.x, {form.x: lo / U})
        yield affine(-lo, S.One, form)
    elif hi != 1 and not hi.is_infinite:
        yield affine(S.Zero, 1 / hi, form)
    elif hi == 1 and log(form.x) in functions:
        yield _log_substitution(form)
    elif hi == 1 and (log(1 - form.x) in functions or 1 - form.x in hard):
        yield affine(S.One, S.NegativeOne, form)
