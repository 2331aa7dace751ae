"""Bias and variance of an estimator, and inference from the largest of some draws."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import Continuous, Derivation, Discrete, Model
from derive.model.isolating import ORDERS
from derive.model.method import fitted_by
from derive.notation import (
    Expectation,
    Formula,
    Variance,
    as_node,
    from_sympy,
    plain,
    to_sympy,
    tree,
)
from derive.notation.editing import fresh_name
from derive.notation.operators import Maximum
from derive.proof import Assumptions, closed_form
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import factor
from numeric import held

MEANINGS = {"n": "the size of the sample", "SE": "the standard error that is wanted"}


def unused_name(model: Model, wanted: str, others: str = "", *, shared: bool = False) -> str:
    """A name for a method's own use that the author's model has not taken.

    A `shared` one is a plain symbol, such as a sample size, which the author may have declared.
    """
    taken = {*model.space.names, *model.definitions} if shared else model.names | model.in_use
    name = fresh_name(taken, wanted, others)
    if name not in model.names:
        model.invented[name] = MEANINGS.get(wanted, "")
    return name


def bias_and_variance(
    model: Model, name: str, estimator: Formula, target: Formula
) -> tuple[Derivation, Derivation]:
    """Derive `bias_NAME` and `variance_NAME` of an estimator of `target`.

    Each is in closed form where one is found, and is otherwise left as its sum or integral.
    """
    t, theta = model.read(estimator), model.read(target)
    bias = model.derive(f"bias_{name}", tree.Add((tree.Operator("E", (t,)), tree.Neg(theta))))
    variance = model.derive(f"variance_{name}", tree.Operator("Var", (t,)))
    written = model.space.expanded(model.held_expr(t))
    X, *others = written.free_symbols & model.space.random or [Symbol("X")]
    if not others and (line := linear(written, X)) and written != X:
        slope, shift = factor(line[0]), factor(written.subs(X, 0))
        bias.equals(slope * Expectation(X) + shift - to_sympy(theta), "linearity")
        variance.equals(slope**2 * Variance(X), "linearity")
    if not bias.closed_form(required=False, steps=False).steps:
        bias.by_definition()
    if not variance.closed_form(required=False, steps=False).steps:
        square = model.meaning(Expectation(to_sympy(t) ** 2))
        mean = from_sympy((bias.expr + to_sympy(theta)) ** 2)
        variance.equals(tree.Add((square, tree.Neg(mean))), "the mean square less the squared mean")
    return bias, variance


def moment_estimator(model: Model, statistic: str, parameter: str) -> Expr | None:
    """Solve E[statistic] = statistic for the parameter. If that is linear, it is unbiased."""
    X = Symbol(statistic)
    mean, verdict = closed_form(model.meaning(Expectation(X)), model.facts)
    line = linear(mean, Symbol(parameter)) if verdict.status == "proved" else None
    return factor(X / line[0]) + factor(line[1]) if line else None


@dataclass(frozen=True)
class UpperEnd:
    """What `upper_end` derived: the names of the maximum, of the end, and of the sample size."""

    fit = fitted_by("derive.inference.serial_fit")

    model: Model
    maximum: Discrete | Continuous
    end: str
    size: str
    distinct: bool
    least: tuple[Expr, ...] = ()  # the assumed bounds on the end, where the data do not imply them
    most: tuple[Expr, ...] = ()


def upper_end(model: Model, maximum: str, end: str, size: str, distinct: bool = False) -> UpperEnd:
    """Infer the top of a range from the largest of `size` draws from it.

    The pmf or density of the maximum must be h(m)/H(end). This derives the unbiased estimator
    with its variance, the tail that gives an exact confidence bound, and the posterior mean.
    `distinct` says whether the draws are without replacement. The maximum is a variable, or is
    defined from a sample as `Max(X[i], (i, 1, n))`.
    """
    if maximum in model.definitions:
        maximum = _with_its_law(model, maximum, end, size)
    variable = model.variables.get(maximum)
    if not isinstance(variable, Discrete | Continuous) or variable.high != Symbol(end):
        raise InputError(
            f"{maximum} must be a variable with a pmf or density whose support ends at {end}."
        )
    if variable.low.has(Symbol(end)):
        raise InputError(f"The support of {maximum} must start at a point that is free of {end}.")
    N = Symbol(end)
    known = model.facts.keeping(lambda r: not r.has(N))
    known = known.assuming(_seen(variable), sympy.Ge(N, variable.letter))
    bounds = assumed_bounds(N, model.facts.relations, known)
    model.method = method = UpperEnd(model, variable, end, size, distinct, *bounds)
    _confidence(method)
    _unbiased(method)
    _posterior(method)
    return method


def _seen(maximum: Discrete | Continuous) -> str:
    """What is known of the maximum that was seen, whatever the end is."""
    m, low = maximum.letter, plain(maximum.low)
    return f"{m} integer, {m} >= {low}" if maximum.integer else f"{m} > {low}"


def assumed_bounds(
    x: Symbol, relations: Iterable[Boolean], known: Assumptions
) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """The lower and the upper bounds that some relations put on x, beyond what is known."""
    bounds: dict[int, list[Expr]] = {1: [], -1: []}
    for relation in (r for r in relations if not known.implies(r)):
        line = linear(relation.gts - relation.lts, x) if isinstance(relation, ORDERS) else None
        if line is None or not (side := known.sign(line[0])):
            raise InputError(f"{plain(relation)} must be a lower or an upper bound on {x}.")
        bound, is_strict = side * line[1], relation.rel_op in ("<", ">")
        if known.is_integer(x) and known.is_integer(bound):
            bound += int(is_strict)
        elif known.is_integer(x):
            bound = held.floor(bound) + 1 if is_strict else held.ceiling(bound)
        bounds[side].append(side * bound)
    return tuple(bounds[1]), tuple(bounds[-1])


def _with_its_law(model: Model, maximum: str, end: str, size: str) -> str:
    """For a maximum that is defined from a sample, a new variable with the law that is derived."""
    defined = model.space.expanded(model.held_expr(model.read(maximum)))
    if not isinstance(defined, Maximum) or defined.args[1].args[1:] != (1, Symbol(size)):
        raise InputError(f"Define {maximum} as Max(X[i], (i, 1, {size})), the largest of the data.")
    model.assume(f"{size} positive integer")
    name = fresh_name({x.upper() for x in model.names | model.in_use}, "T", "UVW")
    law = model.law("law_maximum", maximum, at=name.lower())
    if law.verdict.status != "proved" or law.verdict.conditions:
        raise InputError(f"The law of {maximum} was not found: {law.verdict}")
    if law.support[1] != Symbol(end):
        raise InputError(f"The support of {maximum} ends at {plain(law.support[1])}, not {end}.")
    kind, below = ("pmf", " <= ") if law.facts.is_integer(law.letter) else ("density", " < ")
    support = below.join([plain(law.support[0]), name.lower(), end])
    if kind == "pmf":
        N = sympy.Dummy(positive=True)
        apart = sympy.factor_terms(sympy.expand_power_base(law.expr.subs(Symbol(end), N)))
        apart = apart.subs(N, Symbol(end))
        law.equals(apart, f"taking out the power of `{end}`")
    formula: dict[str, Any] = {kind: law.line}
    model.say(f"Below, `{name}` has this law of `{maximum}`.")
    model.variable(name, **formula, support=support, show=False)
    return name


def _confidence(method: UpperEnd) -> None:
    model, N, M, m = method.model, method.end, method.maximum.name, method.maximum.letter
    model.section("An exact confidence bound")
    model.say(
        f"The chance of so small a maximum falls as `{N}` grows. The upper bound at level "
        f"`1 - alpha` is the largest `{N}` at which it still exceeds `alpha`."
    )
    tail = (
        model.derive("lower_tail", f"Pr({M} <= {m})").by_definition().closed_form(steps=False).expr
    )
    if method.maximum.integer:
        falls = model.derive("tail_ratio", tail.subs(Symbol(N), Symbol(N) + 1) / tail)
        falls.simplify(f"the tail at `{N} + 1` over that at `{N}`")
    else:
        falls = model.derive("tail_slope", f"Derivative({plain(tail)}, {N})").closed_form(
            steps=False
        )
    level = as_node(1 if method.maximum.integer else 0)
    if (verdict := model.verify(tree.Relation((falls.line, level), ("<",)))).status != "proved":
        raise InputError(f"Cannot show that Pr({M} <= {m}) falls as {N} grows. {verdict.reason}")


def _unbiased(method: UpperEnd) -> None:
    """u(M) is unbiased for every N just if Σ u(m) h(m) = N H(N); take the difference in N."""
    model, variable, N = method.model, method.maximum, Symbol(method.end)
    M, m = Symbol(variable.name), variable.letter
    model.section("The unbiased estimator")
    estimator = moment_estimator(model, M.name, N.name)
    if estimator is None:
        # Splitting (m/N)^k only suggests the estimator: its bias is proved below.
        below = sympy.expand_power_base(model["lower_tail"].expr, force=True)
        H = below.as_independent(N, as_Add=False)[0].subs(m, M)
        top = sympy.powsimp(M * H)
        if variable.integer:
            estimator = (top - top.subs(M, M - 1)) / (H - H.subs(M, M - 1))
            model.say(
                f"Requiring a mean of `{N}` at both `{N} = {m}` and `{N} = {m} - 1` gives it."
            )
        else:
            estimator = factor(top.diff(M) / H.diff(M))
            model.say(f"Requiring a mean of `{N}`, and differentiating in `{N}`, gives it.")
    else:
        model.say(f"The mean of `{M}` is linear in `{N}`, so solving for `{N}` gives it.")
    model.define(name := unused_name(model, f"{N}hat"), estimator)
    model.derive("unbiased_estimator", estimator.subs(M, m), show=False)
    bias, _ = bias_and_variance(model, "estimator", name, N)
    if bias.expr != 0:
        raise InputError(f"The law of {M} is not of the form h({m})/H({N}): {name} is biased.")


def _posterior(method: UpperEnd) -> None:
    model, N, m = method.model, method.end, method.maximum.letter
    model.section("The posterior mean")
    model.say(f"Under a flat prior, the posterior of `{N}` is proportional to the likelihood.")
    law = plain(method.maximum.written)
    total = "Sum" if method.maximum.integer else "Integral"
    low, high = plain(held.Max(m, *method.least)), plain(held.Min(sympy.oo, *method.most))
    mean = f"{total}({N}*{law}, ({N}, {low}, {high}))/{total}({law}, ({N}, {low}, {high}))"
    below = "<=" if method.maximum.integer else "<"
    assume = [f"{method.size} >= 3", _seen(method.maximum)]
    assume += [f"{m} {below} {plain(cap)}" for cap in method.most]
    is_endless = not (method.least or method.most)
    model.derive("posterior_mean", mean, assume).closed_form(required=is_endless, steps=False)
