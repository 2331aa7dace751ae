"""Look a term up in the table of integrals: guess the parameters, then check the guess."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import sympy as sp
from sympy import Add, Expr, Mul, S

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.differentiate import complex_parts
from derive.proof.kernel.calculus.rules import x, z
from derive.proof.kernel.calculus.terms import Form, Term, is_natural, tidy
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.rule import Rule
from derive.proof.steps import Evaluation, Step
from numeric import held

HIGHEST_MOMENT = 16


@dataclass(frozen=True)
class Match:
    """Values for a rule's parameters, and the parameters to differentiate it in."""

    values: dict[Expr, Expr]
    moments: tuple[Expr, ...]


def look_up(
    terms: list[Term], form: Form, rules: tuple[Rule, ...]
) -> tuple[list[Evaluation], list[Term]]:
    """The integrals of the terms that fit a rule whose condition holds, and the other terms."""
    results = [_first_fit(term, form, rules) for term in terms]
    return [*filter(None, results)], [term for term, found in zip(terms, results) if not found]


def _first_fit(term: Term, form: Form, rules: tuple[Rule, ...]) -> Evaluation | None:
    for rule in rules:
        match = _guess(rule, term, form)
        if match and (result := _check(rule, match, term, form)):
            return result
    return None


# The check.


@cache
def differentiated(rule: Rule, moments: tuple[Expr, ...]) -> Rule | None:
    """The rule, differentiated under the integral sign in parameters that are powers or rates."""
    if not moments:
        return rule
    earlier, parameter = differentiated(rule, moments[:-1]), moments[-1]
    if earlier is None or parameter in rule.integers:
        return None
    value = earlier.right.diff(parameter)
    if value.has(held.Derivative, held.Subs, held.meijerg):
        return None
    score = sp.cancel(sp.powsimp(rule.left.function.diff(parameter) / rule.left.function))
    integrand = earlier.left.function * score
    reason = f"{rule.reason}, differentiated in a parameter"
    left = held.Integral(integrand, *rule.left.limits)
    return replace(rule, reason=reason, left=left, right=value, fails_at={})


def _check(rule: Rule, match: Match, term: Term, form: Form) -> Evaluation | None:
    values = dict(match.values)
    if rule.requires.has(held.re(z)):
        if (parts := complex_parts(values[z], form.facts)) is None:
            return None
        values[held.re(z)] = parts[0]
    if (moment := differentiated(rule, match.moments)) is None:
        return None
    _, lo, hi = moment.left.limits[0].xreplace(values)
    integrand = moment.left.function.xreplace({**values, x: form.x})
    instance = form.factored(integrand)
    ratio = term * instance**-1
    if (lo, hi) != (form.lo, form.hi) or not ratio.is_constant:
        return None
    if not form.facts.is_nonzero(instance.coefficient):
        return None
    if (result := moment.apply(values, form.facts)) is None:
        return None
    if not prover.is_defined(result.value, form.facts):
        return None
    tidied = simplify(result.value / instance.coefficient, form.facts)
    step = Step(moment.reason, form.integral(instance.shape), tidied)
    return Evaluation(term.coefficient * tidied, (step,))


# The search.


@cache
def _pattern(rule: Rule) -> Term:
    """The rule's integrand as a term whose powers and rates hold the parameters."""
    powers, rates = {}, {}
    for factor in Mul.make_args(rule.left.function):
        if isinstance(factor, sp.exp):
            rates.update(_by_shape(factor.args[0]))
        else:
            base, power = factor.as_base_exp()
            powers[base] = power
    return Term(S.One, powers, rates)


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
    values[parameter] = tidy((value - offset) / slope)
    return True


def _bind_base(pattern: Expr, base: Expr, form: Form, values: dict[Expr, Expr]) -> bool:
    if pattern.free_symbols == {x}:
        return bool(pattern.xreplace({x: form.x}) == base)
    if pattern.is_Function:
        orders = (_bind(p, value, values) for p, value in zip(pattern.args[:-1], base.args))
        is_like = pattern.func is base.func and all(orders)
        return is_like and _bind_sum(pattern.args[-1], base.args[-1], form, values)
    return base.is_Add and _bind_sum(pattern, base, form, values)


def _bind_sum(pattern: Expr, expr: Expr, form: Form, values: dict[Expr, Expr]) -> bool:
    found = form.coefficients(expr)
    wanted = {shape.xreplace({x: form.x}): c for shape, c in _by_shape(pattern).items()}
    return found.keys() <= wanted.keys() and all(
        _bind(c, found.get(shape, S.Zero), values) for shape, c in wanted.items()
    )


def _guess(rule: Rule, term: Term, form: Form) -> Match | None:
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
        bases = [*left, *(b.args[0] for b in left if isinstance(b, held.log))]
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
        if not (is_natural(power) and power <= HIGHEST_MOMENT):
            return None
        if base in scores:
            moments += [scores[base]] * power
        elif base**2 in scores and power % 2 == 0:
            moments += [scores[base**2]] * (power // 2)
        elif power:
            return None
    return Match(values, tuple(moments))
