"""Look a term up in the table of integrals, and guess the values of a rule's parameters."""

from functools import cache

import sympy as sp
from sympy import Add, Expr, Mul, S

from derive.proof.algebra.rational import cancel
from derive.proof.kernel.calculus.certificates import ByRule, Certificate
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.rules import x
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, is_natural
from derive.proof.kernel.rule import Rule
from derive.proof.search.integrals.tactics import first, verified
from numeric import held

MAX_MOMENT = 16


def look_up(goal: Goal, rules: tuple[Rule, ...]) -> Certificate | None:
    """The first rule that fits the integrand and whose condition holds."""
    guesses = (_guess(rule, goal.product, goal.form) for rule in rules)
    return first(verified(goal, guess) for guess in guesses if guess)


@cache
def _pattern(rule: Rule) -> IntegrandTerm:
    """The rule's integrand as a term whose powers and rates hold the parameters."""
    powers, rates = {}, {}
    for factor in Mul.make_args(rule.left.function):
        if isinstance(factor, sp.exp):
            rates.update(_by_shape(factor.args[0]))
        else:
            base, power = factor.as_base_exp()
            powers[base] = power
    return IntegrandTerm(S.One, powers, rates)


@cache
def _by_shape(pattern: Expr) -> dict[Expr, Expr]:
    parts = (part.as_independent(x, as_Add=False) for part in Add.make_args(pattern))
    return {shape: coefficient for coefficient, shape in parts}


@cache
def _linear(pattern: Expr) -> tuple[Expr, Expr, Expr]:
    """The parameter, slope and offset of a pattern such as a - 1."""
    (parameter,) = pattern.free_symbols
    return parameter, pattern.diff(parameter), pattern.subs(parameter, 0)


def _bind(pattern: Expr, value: Expr, values: dict[Expr, Expr]) -> bool:
    if not pattern.free_symbols:
        return bool(pattern == value)
    parameter, slope, offset = _linear(pattern)
    values[parameter] = cancel((value - offset) / slope)
    return True


def _bind_base(pattern: Expr, base: Expr, form: IntegrationRange, values: dict[Expr, Expr]) -> bool:
    if pattern.free_symbols == {x}:
        return bool(pattern.xreplace({x: form.x}) == base)
    if pattern.is_Function:
        orders = (_bind(p, value, values) for p, value in zip(pattern.args[:-1], base.args))
        is_like = pattern.func is base.func and all(orders)
        return is_like and _bind_sum(pattern.args[-1], base.args[-1], form, values)
    return base.is_Add and _bind_sum(pattern, base, form, values)


def _bind_sum(pattern: Expr, expr: Expr, form: IntegrationRange, values: dict[Expr, Expr]) -> bool:
    found = form.coefficients(expr)
    wanted = {shape.xreplace({x: form.x}): c for shape, c in _by_shape(pattern).items()}
    return found.keys() <= wanted.keys() and all(
        _bind(c, found.get(shape, S.Zero), values) for shape, c in wanted.items()
    )


def _guess(rule: Rule, term: IntegrandTerm, form: IntegrationRange) -> ByRule | None:
    values: dict[Expr, Expr] = {}
    for wanted, end in zip(rule.left.limits[0][1:], (form.lo, form.hi)):
        if (wanted.is_Symbol and end.is_infinite) or not _bind(wanted, end, values):
            return None
    pattern = _pattern(rule)
    rates = {shape.xreplace({x: form.x}): rate for shape, rate in pattern.rates.items()}
    if not term.rates.keys() <= rates.keys() or bool(rates) != bool(term.rates):
        return None
    scores: dict[Expr, Expr] = {}  # the factor that a derivative in each parameter brings
    for shape, rate in rates.items():
        if not _bind(rate, term.rates.get(shape, S.Zero), values):
            return None
        if rate.free_symbols:
            scores[shape] = _linear(rate)[0]
    left = dict(term.powers)
    for wanted, power in pattern.powers.items():
        bases = [
            *(b for b in left if left[b] != 0),
            *(b.args[0] for b in left if isinstance(b, held.log)),
        ]
        if wanted.free_symbols == {x}:
            bases.append(wanted.xreplace({x: form.x}))
        base = next((b for b in bases if _bind_base(wanted, b, form, values)), None)
        if base is None:
            return None
        if power.is_number:
            left[base] = left.get(base, S.Zero) - power
        else:
            _bind(power, left.pop(base, S.Zero), values)
            scores[held.log(base)] = _linear(power)[0]
    moments: list[Expr] = []
    for base, power in left.items():
        if not (is_natural(power) and power <= MAX_MOMENT):
            return None
        if base in scores:
            moments += [scores[base]] * power
        elif base**2 in scores and power % 2 == 0:
            moments += [scores[base**2]] * (power // 2)
        elif power:
            return None
    return ByRule(rule, tuple(values.items()), tuple(moments))
