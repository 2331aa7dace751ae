"""The risk of an estimator that shrinks a normal vector, by Stein's lemma."""

from dataclasses import dataclass
from functools import cache

import sympy
from sympy import Symbol

from derive.errors import InputError
from derive.model import Derivation, Model, algebra
from derive.model.method import fitted_by
from derive.notation import Formula, as_node, from_sympy, plain, tree
from derive.notation.editing import replace_names
from derive.theory.estimators import unused_name
from numeric import held


@dataclass(frozen=True)
class Shrinkage:
    """What `normal_means` added, by name. The model's data are means to be shrunk together."""

    fit = fitted_by("derive.inference.shrinkage_fit")

    model: Model
    dimension: str = "d"
    noncentrality: str = "lambda"
    length: str = "S"
    count: str = "J"

    @property
    def rule(self) -> Model:
        """The derived formulas that the fit runs."""
        return shrinkage_rule()


@cache
def shrinkage_rule() -> Model:
    """The James-Stein estimator as an empirical Bayes rule, which extends to unequal variances."""
    rule = Model("The shrinkage rule", "A > 0, V > 0, d integer, d >= 4")
    rule.say(
        "Suppose that a true mean `T` varies about a centre `m` with the variance `A`, and is seen "
        "as `Y`, with the variance `V`. The estimate keeps a share of the distance from `m`."
    )
    rule.assume("T ~ Normal(mean=m, variance=A), Y ~ Normal(mean=T, variance=V)")
    rule.derive("factor", "(E[T | Y = y] - m)/(y - m)", "y != m").equals("A/(V + A)", "Bayes' rule")
    rule.say(
        "To estimate `m`, each group is weighted by its precision: one over the sum of the "
        "variances within and between groups."
    )
    rule.derive("precision", "1/(Var[Y | T = t] + Var[T])").equals("1/(V + A)", "normal variances")
    rule.say(
        "The weighted sum of squares `Q` about that estimate is chi-squared. `A` is chosen so that "
        "`Q` is the constant below. For equal `V`, the estimate of the share is then unbiased, "
        "until it is cut off at 0."
    )
    rule.assume("Q ~ ChiSquared(d - 1)")
    rule.derive("constant", "1/E[1/Q]").closed_form(steps=False)
    return rule


def normal_means(
    model: Model, dimension: str = "d", noncentrality: str = "lambda", length: str = "S"
) -> Shrinkage:
    """Add `length`, the squared length of `dimension` independent unit normals.

    The squared length of their mean is `noncentrality`. Declare it and the dimension in the model.
    """
    d, lam, S, J = dimension, noncentrality, length, unused_name(model, "J", "KLM")
    if not {d, lam} <= model.facts.names:
        raise InputError(
            f"Declare {d}, the dimension, and {lam}, the squared length of the mean, "
            "or give their names as `dimension` and `noncentrality`."
        )
    if S in model.names | model.in_use:
        raise InputError(f"The model uses {S} already. Give the squared `length` another name.")
    model.say(
        f"The squared length `{S}` of the normals is a noncentral chi-squared: given a Poisson "
        f"count `{J}`, it is chi-squared on `{d} + 2*{J}` degrees of freedom."
    )
    model.assume(f"{J} ~ Poisson({lam}/2), {S} ~ ChiSquared({d} + 2*{J})")
    model.method = method = Shrinkage(model, d, lam, S, J)
    return method


def shrinkage_risk(model: Model, name: str, shrink: Formula, at_zero: bool = False) -> Derivation:
    """Start the total squared error of (1 - h(S)) X, where `shrink` is h as a formula in `S`.

    Stein's lemma turns it into the mean of a function of `S`, from which the caller goes on.
    h must be continuous, and that mean finite. With `at_zero`, the true mean is 0. For other
    names than `S`, `d` and `lambda`, call `normal_means` first.
    """
    method = model.method if isinstance(model.method, Shrinkage) else normal_means(model)
    S, d, h = Symbol(method.length), Symbol(method.dimension), model.expr(shrink)
    pieces = h.rewrite(held.Piecewise)
    _check_continuous(model, pieces, S)
    # |X - θ - hX|² has mean d + E[h²S - 2(X - θ)·hX], and the lemma makes the last a divergence.
    estimate = sympy.piecewise_fold(pieces**2 * S - 2 * (d * pieces + 2 * S * pieces.diff(S)))
    if isinstance(estimate, held.Piecewise):
        estimate = held.Piecewise(*((sympy.factor(x), when) for x, when in estimate.args))
    else:
        estimate = sympy.factor(estimate)
    X, theta, i = (
        unused_name(model, *x, shared=True) for x in (("X", "YZW"), ("theta", ""), ("i", "kl"))
    )
    target, given = ("", f" | {method.count} = 0") if at_zero else (f" - {theta}[{i}]", "")
    loss = f"E[Sum(((1 - {_bracketed(h)})*{X}[{i}]{target})^2, ({i}, 1, {d}))]"
    constant, random = estimate.as_independent(S, as_Add=False)
    mean_of = as_node(f"E[{plain(random)}{given}]", model.names)
    is_negative = constant.could_extract_minus_sign()
    term = (
        tree.Neg(algebra.scaled(-constant, mean_of))
        if is_negative
        else algebra.scaled(constant, mean_of)
    )
    line = algebra.total([from_sympy(d), term])
    risk = model.derive(name, loss).cite(line, "Stein's lemma")
    # The simulation draws the normals themselves, so that it tests the lemma too.
    mean = "0" if at_zero else f"sqrt({method.noncentrality}/{d})"
    length, total = (f"Sum({X}[{i}]{power}, ({i}, 1, {d}))" for power in ("^2", ""))
    kept = plain(replace_names(from_sympy(1 - h), {S.name: as_node(length)}))
    error = f"({kept})^2*{length} - 2*({kept})*{mean}*{total} + {d}*{mean}^2"
    model.simulates(name, f"E[{error}]", f"{X}[{i}] ~ Normal(mean={mean}, variance=1)")
    return risk


def _check_continuous(model: Model, h: sympy.Expr, S: Symbol) -> None:
    """A jump would add a term that the derivative misses."""
    if h.has(held.floor, held.ceiling, held.sign, held.Heaviside, held.Mod):
        raise InputError(f"Stein's lemma needs a continuous shrinkage, not {plain(h)}.")
    for relation in h.atoms(sympy.Rel):
        sides = [h.xreplace({relation: truth}) for truth in (sympy.true, sympy.false)]
        for edge in sympy.solve(relation.lhs - relation.rhs, S, simplify=False, check=False):
            if model.verify(*(side.subs(S, edge) for side in sides)).status != "proved":
                raise InputError(f"Stein's lemma needs a continuous shrinkage: {plain(h)} jumps.")


def _bracketed(h: sympy.Expr) -> str:
    return f"({plain(h)})" if h.is_Add or h.could_extract_minus_sign() else plain(h)
