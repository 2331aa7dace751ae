"""The form in which a textbook prints a result. These are suggestions: the caller proves them."""

from contextlib import suppress

import sympy
from sympy import Add, Expr, Mul, S, exp

from derive.notation.layout import VARIABLES
from derive.proof import budget
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.search.tidying import factor, length
from numeric import held

MAX_LENGTH = 120


def textbook(expr: Expr, facts: Assumptions) -> Expr:
    """An expression with each of its parts rewritten, from the inside out."""
    if not isinstance(expr, Expr) or expr.is_Matrix or expr.has(*BINDERS, held.Piecewise):
        return expr
    if length(expr) <= MAX_LENGTH:
        with suppress(budget.TooLarge, ZeroDivisionError), budget.collecting_notes():
            return _rewritten(expr, facts)
    return expr


def _rewritten(e: Expr, facts: Assumptions) -> Expr:
    if e.is_Atom or not all(isinstance(part, Expr) for part in e.args):
        return e
    parts = tuple(_rewritten(part, facts) for part in e.args)
    if parts != e.args:
        e = _product(*parts) if e.is_Mul else e.func(*parts)
    for rule in _RULES:
        e = rule(e, facts)
    return e


def _product(*factors: Expr) -> Expr:
    """Like `Mul`, which would multiply out (d + 6)/4."""
    numbers, others = sympy.sift(factors, lambda part: part.is_Rational, binary=True)
    number, rest = Mul(*numbers), Mul(*others)
    return Mul(number, rest, evaluate=False) if rest.is_Add and abs(number) != 1 else number * rest


def _square(e: Expr, facts: Assumptions) -> Expr:
    """mu^2 - 2 x mu + x^2 as (x - mu)^2."""
    if not (e.is_Add and len(e.args) > 2 and e.is_polynomial()):
        return e
    factored = factor(e, facts)
    has_square = any(part.is_Pow and part.base.is_Add for part in Mul.make_args(factored))
    if not has_square or length(factored) >= length(e):
        return e
    return _product(*map(_variable_first, Mul.make_args(factored)))


def _variable_first(e: Expr) -> Expr:
    base, power = e.as_base_exp()
    is_behind = base.is_Add and any(str(-term) in VARIABLES for term in base.args)
    is_ahead = any(str(term) in VARIABLES for term in base.args)
    return (-base) ** power if power.is_even and is_behind and not is_ahead else e


def _positive_brackets(e: Expr, facts: Assumptions) -> Expr:
    """-p/(p - 1) as p/(1 - p), where p < 1."""
    if not e.is_Mul:
        return e
    factors = []
    for part in e.args:
        base, power = part.as_base_exp()
        is_negative = base.is_Add and power.is_Integer and facts.is_positive(-base)
        factors += [S.NegativeOne**power, (-base) ** power] if is_negative else [part]
    return _product(*factors)


def _one_power(e: Expr, facts: Assumptions) -> Expr:
    """s/s^(k + 1) as s^-k, and b^a/(b - t)^a as (b/(b - t))^a."""
    if not e.is_Mul:
        return e
    powers: dict[Expr, Expr] = {}
    for base, power in (part.as_base_exp() for part in e.args):
        key = base if facts.is_positive(base) and not base.is_Number else base**power
        powers[key] = powers.get(key, S.Zero) + (power if key == base else 1)
    symbolic = [(base, power) for base, power in powers.items() if not power.is_Number]
    if len(symbolic) == 2 and symbolic[0][1] == -symbolic[1][1] and S.Exp1 not in dict(symbolic):
        (top, power), (bottom, _) = sorted(symbolic, key=lambda x: x[1].could_extract_minus_sign())
        del powers[top], powers[bottom]
        powers[top / bottom] = power
    joined = Mul(*(base**power for base, power in powers.items()))
    return joined if length(joined) < length(e) else e


def _decay_inside(e: Expr, facts: Assumptions) -> Expr:
    """(exp(u) - u - 1) exp(-u) as 1 - (u + 1) exp(-u)."""
    factors = Mul.make_args(e)
    for decay in (part for part in factors if isinstance(part, exp)):
        for bracket in (part for part in factors if part.is_Add):
            growing = [t for t in bracket.args if 1 / decay in Mul.make_args(t)]
            rest = bracket - Add(*growing)
            if growing and not rest.has(exp):
                sign = -1 if rest.could_extract_minus_sign() else 1
                inside = Add(*(t * decay for t in growing), Mul(sign, sign * rest, decay))
                return _product(inside, *(part for part in factors if part not in (decay, bracket)))
    return e


def _power_of_exp(e: Expr, facts: Assumptions) -> Expr:
    """sqrt(exp(u)) as exp(u/2)."""
    if e.is_Pow and isinstance(e.base, exp) and facts.is_real(e.base.exp):
        return exp(e.base.exp * e.exp)
    return e


def _logarithm(e: Expr, facts: Assumptions) -> Expr:
    """log(1/y) as -log(y)."""
    if isinstance(e, held.log) and len(e.args) == 1:
        top, bottom = sympy.fraction(e.args[0])
        if top == 1 and bottom != 1 and facts.is_positive(bottom):
            return -held.log(bottom)
    return e


def _gamma_argument(e: Expr, facts: Assumptions) -> Expr:
    """gamma((k + 1)/k) as gamma(1 + 1/k)."""
    if isinstance(e, held.gamma) and sympy.denom(e.args[0]).is_Symbol:
        return held.gamma(min(sympy.expand(e.args[0]), e.args[0], key=length))
    return e


_RULES = (
    _square,
    _positive_brackets,
    _one_power,
    _decay_inside,
    _power_of_exp,
    _logarithm,
    _gamma_argument,
)
