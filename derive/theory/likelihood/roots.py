"""Solving likelihood equations in closed form, one parameter after another. The prover checks."""

from collections.abc import Collection, Iterator, Mapping

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.proof import Assumptions
from derive.proof.algebra.rational import factor, numerator_denominator
from numeric import held

Estimates = dict[Symbol, Expr]


def root(score: Expr, theta: Symbol, facts: Assumptions) -> Expr | None:
    """Where a score vanishes, if it is linear in a power or an exponential of the parameter."""
    if score.is_rational_function(theta):
        factors = sympy.Mul.make_args(factor(numerator_denominator(score)[0]))
        score = sympy.Mul(*(x for x in factors if x.has(theta) and not facts.is_nonzero(x)))
    parts: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand(score, log=False)):
        coefficient, part = term.as_independent(theta, as_Add=False)
        parts[part] = parts.get(part, 0) + coefficient
    if len(parts) == 1 and theta in parts:
        return sympy.S.Zero
    if len(parts) != 2:
        return None
    (u, a), (v, b) = sorted(parts.items(), key=lambda item: item[0] == 1)
    base, exponent = sympy.powsimp(u / v).as_base_exp()
    value = factor(-b / a)
    if exponent.could_extract_minus_sign():
        exponent, value = -exponent, 1 / value
    if base == theta and (exponent == 1 or facts.is_positive(theta)) and not exponent.has(theta):
        return value ** (1 / exponent)
    if base == sympy.E and not (exponent / theta).has(theta):
        return held.log(value) * theta / exponent
    return None


def solve(scores: Mapping[Symbol, Expr], facts: Assumptions) -> Estimates | None:
    """The one point where all scores vanish, if elimination finds it."""
    for theta, score in scores.items():
        if (value := root(score, theta, facts)) is None or (
            len(scores) > 1 and not value.is_rational_function(*scores)
        ):
            continue
        rest = {t: x.xreplace({theta: value}) for t, x in scores.items() if t != theta}
        if (others := solve(rest, facts)) is not None:
            found = {theta: _shortest(value.xreplace(others)), **others}
            return {t: found[t] for t in scores}
    return _allowed_quadratic_root(scores, facts) if scores else {}


def in_turn(
    scores: Mapping[Symbol, Expr], estimates: Estimates, facts: Assumptions
) -> Iterator[tuple[Symbol, Expr]]:
    """The parameters as they are eliminated, each with its value in those that are left."""
    while len(scores) > 1:
        found = ((x, root(score, x, facts)) for x, score in scores.items())
        rational = ((x, v) for x, v in found if v is not None and v.is_rational_function(*scores))
        if not (first := next(rational, None)):
            return
        yield first
        scores = {x: u.xreplace(dict([first])) for x, u in scores.items() if x != first[0]}
    yield from ((x, estimates[x]) for x in scores)


def solving(score: Expr, theta: Symbol, value: Expr) -> list[sympy.Eq]:
    """The lines after score = 0: with no denominators, as 2n*sigma^2 = T, and then solved."""
    solved = sympy.Eq(theta, value, evaluate=False)
    above, below = numerator_denominator(score)
    kept = sympy.Mul(*(x for x in sympy.Mul.make_args(factor(above)) if x.has(theta)))
    right, left = sympy.expand(kept, log=False).as_independent(theta, as_Add=True)
    left, right = (-left, right) if left.could_extract_minus_sign() else (left, -right)
    if below == 1 or left == theta:
        return [solved]
    return [sympy.Eq(sympy.collect(left, theta), right, evaluate=False), solved]


def _allowed_quadratic_root(scores: Mapping[Symbol, Expr], facts: Assumptions) -> Estimates | None:
    """A quadratic in one parameter, of whose roots the assumptions allow one."""
    (theta, score), *others = scores.items()
    equation = numerator_denominator(score)[0]
    if others or not equation.is_polynomial(theta) or sympy.degree(equation, theta) != 2:
        return None
    roots = [{theta: factor(x)} for x in sympy.solve(equation, theta, simplify=False)]
    allowed = [
        x
        for x in roots
        if not facts.assuming(*(r.subs(x) for r in facts.relations)).is_contradictory()
    ]
    return allowed[0] if len(allowed) == 1 else None


def _shortest(expr: Expr) -> Expr:
    if not expr.is_rational_function():
        return expr
    return min(factor(expr), sympy.expand(factor(expr)), key=sympy.count_ops)


def inside(
    estimates: Estimates, facts: Assumptions, nonnegative: Collection[Symbol]
) -> list[Boolean]:
    """That the data give the estimates a value, inside the range of the parameters."""
    values = sympy.Tuple(*estimates.values())
    divisors = {x.base for x in values.atoms(sympy.Pow) if x.exp.is_negative}
    found = [sympy.Gt(x, 0) for x in sympy.ordered(divisors & {*nonnegative})]
    radicands = [x.base for x in values.atoms(sympy.Pow) if not x.exp.is_Integer]
    needs = [sympy.Gt(x, 0) for x in (*radicands, *(x.args[0] for x in values.atoms(held.log)))]
    needs += [
        r.subs(estimates) for r in facts.relations if r.has(*estimates) and not r.has(sympy.Indexed)
    ]
    for relation in needs:
        if not (known := facts.assuming(*found)).implies(relation):
            found.append(_cleared(relation, known))
    return found


def _cleared(relation: sympy.Rel, facts: Assumptions) -> sympy.Rel:
    """`S/n > 0` as `S > 0`, and `1/x > 0` as `x > 0`."""
    if not isinstance(relation, ORDERS):
        return relation
    above, below = numerator_denominator(relation.gts - relation.lts)
    kept = [part for part in (above, below) if not facts.is_positive(part)]
    order = sympy.Ge if "=" in relation.rel_op else sympy.Gt
    return order(sympy.Mul(*kept), 0, evaluate=False)
