"""Sums of rational functions and of powers of the index, by partial fractions."""

from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Symbol

from derive.proof.algebra import polynomials
from derive.proof.algebra.rational import Field
from derive.proof.claims.binders import opened
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums import rules
from derive.proof.kernel.sums.algebra.factors import square_root
from derive.proof.steps import Evaluation, Step
from numeric.held import Sum, gamma, harmonic, polygamma, zeta


class Pole(NamedTuple):
    """weight/(k + offset)^order."""

    weight: Expr
    offset: Expr
    order: Expr


def partial_fractions(
    summand: Expr, k: Symbol, facts: Assumptions
) -> tuple[list[Pole], Expr] | None:
    """The summand as poles and a rest. One factor may be any power of something linear."""
    constant, varying = summand.as_independent(k, as_Add=False)
    field = Field([k])
    rest = field(varying)
    opaque = [atom for atom in rest.atoms() if atom != k and atom.has(k)]
    if opaque:
        poles = _with_power(constant, varying, k, facts)
        return None if poles is None else (poles, S.Zero)
    fractions, rest = polynomials.partial_fractions(rest, k, max_degree=1)
    poles = []
    for numerator, factor, order in fractions:
        low, high = factor.coefficients(k)
        if not facts.is_nonzero(high.expr()):
            return None
        weight = constant * (numerator / high**order).factored()
        poles.append(Pole(weight, (low / high).expr(), S(order)))
    return [pole for pole in poles if pole.weight != 0], constant * rest.factored()


def _with_power(constant: Expr, varying: Expr, k: Symbol, facts: Assumptions) -> list[Pole] | None:
    """(ck + d)^e times a polynomial, for c > 0, in powers of k + d/c."""
    powers = [f for f in Mul.make_args(varying) if f.is_Pow and not f.exp.is_Integer]
    if len({power.base for power in powers}) != 1:
        return None
    base, exponent = powers[0].base, Add(*(power.exp for power in powers))
    field = Field([k])
    line, polynomial = field(base), field(varying / Mul(*powers))
    opaque = [atom for atom in line.atoms() + polynomial.atoms() if atom != k and atom.has(k)]
    if opaque or exponent.has(k) or not line.is_polynomial(k) or line.degree(k) != 1:
        return None
    low, slope = line.coefficients(k)
    depth = field.fraction(polynomial.denominator).degree(k)
    centred = polynomial.substitute(k, field(k) - low / slope) * field(k) ** depth
    if not (centred.is_polynomial(k) and facts.is_positive(slope.expr())):
        return None
    scale, offset = constant * slope.expr() ** exponent, (low / slope).expr()
    return [
        Pole(scale * weight.factored(), offset, depth - j - exponent)
        for j, weight in enumerate(centred.coefficients(k))
        if weight
    ]


def sum_fractions(binder: Sum, facts: Assumptions) -> tuple[Expr, Expr] | None:
    """A finite sum of a rational function: harmonic numbers, and the sum of what is left."""
    body, k, low, high = opened(binder)
    found = partial_fractions(body, k, facts)
    if (
        not found
        or not found[0]
        or not all(pole.order.is_Integer and pole.order > 0 for pole in found[0])
    ):
        return None
    parts = []
    for weight, offset, order in found[0]:
        if facts.is_positive(low + offset):
            parts.append(weight * _harmonic_run(low + offset, high + offset, order, facts))
        elif facts.is_positive(-high - offset):
            run = _harmonic_run(-high - offset, -low - offset, order, facts)
            parts.append(weight * (-1) ** order * run)
        else:
            return None
    return Add(*parts), found[1]


def _harmonic_run(first: Expr, last: Expr, order: Expr, facts: Assumptions) -> Expr:
    """1/first^order + ... + 1/last^order."""

    def up_to(x: Expr) -> Expr:
        """The sum up to x, but for a constant that is the same at both ends."""
        if facts.is_integer(first):
            return harmonic(x, order)
        if facts.is_integer(first + S.Half):
            return 2**order * harmonic(2 * x + 1, order) - harmonic(x + S.Half, order)
        return (-1) ** (order - 1) * polygamma(order - 1, x + 1) / gamma(order)

    return up_to(last) - up_to(first - 1)


def sum_fraction_series(summand: Expr, k: Symbol, facts: Assumptions) -> Evaluation | None:
    """The series over k = 0, 1, 2, ... of a rational function or power, perhaps alternating."""
    alternating, summand = _without_sign(summand, k)
    found = partial_fractions(summand, k, facts)
    if found is None:
        return None
    poles, rest = found
    simple = Add(*(pole.weight for pole in poles if pole.order == 1))
    if not alternating and simplify(simple, facts) != 0:
        return None
    parts = [(pole.weight, _pole_series(pole, alternating, facts)) for pole in poles]
    if rest != 0:
        parts.append((S.One, _quadratic_series(rest, k, alternating, facts)))
    if not all(part for _, part in parts):
        return None
    value = Add(*(weight * part.value for weight, part in parts if part))
    spread = Add(*(pole.weight / (k + pole.offset) ** pole.order for pole in poles), rest)
    steps = [Step("partial fractions", summand, spread)] if len(parts) > 1 else []
    steps += [step for _, part in parts if part for step in part.steps]
    return Evaluation(value.replace(zeta, _hurwitz), tuple(steps))


def _without_sign(summand: Expr, k: Symbol) -> tuple[bool, Expr]:
    for factor in Mul.make_args(summand):
        base, exponent = factor.as_base_exp()
        for sign in 1, -1:
            if base == -1 and not (exponent - sign * k).has(k):
                return True, summand.xreplace({factor: base ** (exponent - sign * k)})
    return False, summand


def _pole_series(pole: Pole, alternating: bool, facts: Assumptions) -> Evaluation | None:
    if pole.order != 1:
        rule = rules.ALTERNATING_HURWITZ if alternating else rules.HURWITZ
        return rule.apply({rules.a: pole.offset, rules.s: pole.order}, facts)
    if alternating:
        return rules.ALTERNATING_DIGAMMA.apply({rules.a: pole.offset}, facts)
    # The weights of the simple poles add up to 0, so the 1/(k + 1) in the rule cancel.
    found = rules.DIGAMMA.apply({rules.a: pole.offset}, facts)
    return found and Evaluation(-found.value, found.steps)


def _quadratic_series(
    summand: Expr, k: Symbol, alternating: bool, facts: Assumptions
) -> Evaluation | None:
    """The series of c/((k + m)^2 + x^2), for a small whole m."""
    field = Field([k])
    inverse = 1 / field(summand)
    if not inverse.is_polynomial(k) or inverse.degree(k) != 2:
        return None
    c0, c1, c2 = inverse.coefficients(k)
    m = (c1 / c2 / 2).expr()
    x = square_root((c0 / c2).expr() - m**2, facts)
    rule, sign = (rules.ALTERNATING_COTANGENT, -1) if alternating else (rules.COTANGENT, 1)
    if x is None or m not in range(9) or not facts.is_nonzero(c2.expr()):
        return None
    if not (found := rule.apply({rules.x: x}, facts)):
        return None
    skipped = Add(*(sign**j / (j**2 + x**2) for j in range(m)))
    return Evaluation(sign**m * (found.value - skipped) / c2.expr(), found.steps)


def _hurwitz(s: Expr, a: Expr = S.One) -> Expr:
    """zeta(s, a), through Riemann's function when 2a is a small whole number."""
    if not (2 * a).is_Integer or a > 100:
        return zeta(s, a)
    least = 1 if a.is_Integer else S.Half
    whole = zeta(s) if a.is_Integer else (2**s - 1) * zeta(s)
    return whole - Add(*((least + j) ** -s for j in range(a - least)))
