"""The check that an integral is an instance of a rule, or of its derivative in a parameter."""

from dataclasses import replace
from functools import cache

import sympy as sp
from sympy import Expr, Mul, S

from derive.proof.kernel import prover
from derive.proof.kernel.calculus import rules
from derive.proof.kernel.calculus.certificates import ByRule
from derive.proof.kernel.calculus.goals import Goal, Reduction, are_constants, solved
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.rule import Rule
from derive.proof.steps import Evaluation, Step
from numeric import held


def by_rule(move: ByRule, goal: Goal) -> Reduction | None:
    """The value that a rule of the table gives, if f is a constant times its integrand."""
    form, values = goal.form, dict(move.values)
    if move.rule not in rules.RULES and move.rule not in special_rules():
        return None
    if values.keys() != _parameters(move.rule):
        return None
    if (rule := _differentiated(move.rule, move.moments)) is None:
        return None
    if rule.left.limits[0].xreplace(values)[1:] != (form.lo, form.hi):
        return None
    instance = form.factored(rule.left.function.xreplace({**values, rules.x: form.x}))
    if not (goal.product * instance**-1).is_constant:
        return None
    if not (form.facts.is_nonzero(instance.coefficient) and are_constants(form, *values.values())):
        return None
    if rule.requires.has(held.re(rules.z)):
        if (parts := form.facts.complex_parts(values[rules.z])) is None:
            return None
        values[held.re(rules.z)] = parts[0]
    result = rule.apply(values, form.facts)
    if result is None or not prover.is_defined(result.value, form.facts):
        return None
    value = simplify(result.value / instance.coefficient, form.facts)
    step = Step(rule.reason, form.integral(instance.shape), value)
    return solved(Evaluation(goal.product.coefficient * value, (step,)))


def special_rules() -> tuple[Rule, ...]:
    """The larger part of the table, which is built on first use."""
    from derive.proof.kernel.calculus.special_rules import SPECIAL

    return SPECIAL


@cache
def _parameters(rule: Rule) -> set[Expr]:
    return rule.left.free_symbols


@cache
def _differentiated(rule: Rule, moments: tuple[Expr, ...]) -> Rule | None:
    """The rule, differentiated under the integral sign in each of these parameters."""
    if not moments:
        return rule
    earlier, parameter = _differentiated(rule, moments[:-1]), moments[-1]
    if earlier is None or (score := _score(rule, parameter)) is None:
        return None
    value = earlier.right.diff(parameter)
    if value.has(held.Derivative, held.Subs, held.meijerg):
        return None
    reason = f"{rule.reason}, differentiated in a parameter"
    left = held.Integral(earlier.left.function * score, *rule.left.limits)
    return replace(rule, reason=reason, left=left, right=value, fails_at={})


def _score(rule: Rule, parameter: Expr) -> Expr | None:
    """The derivative of the integrand's logarithm in a power or a rate with an open condition.

    In such a parameter the integral is a Laplace transform, so it is analytic.
    """
    closed = rule.requires.atoms(sp.Le, sp.Ge, sp.Eq)
    if parameter not in _parameters(rule) - {*rule.integers}:
        return None
    if any(part.has(parameter) for part in (*closed, *rule.left.limits)):
        return None
    score = S.Zero
    for factor in Mul.make_args(rule.left.function):
        base, power = factor.as_base_exp()
        slope = power.diff(parameter)
        if base.has(parameter) or slope.has(parameter):
            return None
        score += slope * (1 if base is S.Exp1 else held.log(base))
    return score
