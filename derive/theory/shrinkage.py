"""The risk of an estimator that shrinks a normal vector, by Stein's lemma."""

from dataclasses import dataclass

import sympy
from sympy import Symbol

from derive.errors import InputError
from derive.model import Derivation, Model
from derive.notation import Formula, plain
from numeric import held


@dataclass(frozen=True)
class Shrinkage:
    """Marks a model whose data are group means to be shrunk together."""

    model: Model


def normal_means(model: Model) -> None:
    """Add `S`, the squared length of `d` independent unit normals.

    The squared length of their mean is `lambda`. Declare `d` and `lambda` in the model.
    """
    if not {"d", "lambda"} <= model.facts.names:
        raise InputError("Declare d, the dimension, and lambda, the squared length of the mean.")
    model.say(
        "The squared length `S` of `X` is a noncentral chi-squared: given a Poisson count `J`, "
        "it is chi-squared on `d + 2J` degrees of freedom."
    )
    model.variable("J", pmf="exp(-lambda/2) * (lambda/2)^j/j!", support="j >= 0")
    density = "s^(d/2 + J - 1) * exp(-s/2)/(2^(d/2 + J) * gamma(d/2 + J))"
    model.variable("S", density=density, support="s > 0")
    model.method = Shrinkage(model)


def shrinkage_risk(model: Model, name: str, shrink: Formula, at_zero: bool = False) -> Derivation:
    """Start the total squared error of (1 - h(S)) X, where `shrink` is h as a formula in `S`.

    Stein's lemma turns it into the mean of a function of `S`, from which the caller goes on.
    h must be continuous, and that mean finite. With `at_zero`, the true mean is 0.
    """
    if "S" not in model.variables:
        normal_means(model)
    S, d, h = Symbol("S"), Symbol("d"), model.expr(shrink)
    pieces = h.rewrite(held.Piecewise)
    _check_continuous(model, pieces)
    # |X - θ - hX|² has mean d + E[h²S - 2(X - θ)·hX], and the lemma makes the last a divergence.
    estimate = sympy.piecewise_fold(pieces**2 * S - 2 * (d * pieces + 2 * S * pieces.diff(S)))
    if isinstance(estimate, held.Piecewise):
        estimate = held.Piecewise(*((sympy.factor(x), when) for x, when in estimate.args))
    else:
        estimate = sympy.factor(estimate)
    target, given = ("", " | J = 0") if at_zero else (" - theta[i]", "")
    loss = f"E[Sum(((1 - {_bracketed(h)})*X[i]{target})^2, (i, 1, d))]"
    return model.derive(name, loss).cite(f"d + E[{plain(estimate)}{given}]", "Stein's lemma")


def _check_continuous(model: Model, h: sympy.Expr) -> None:
    """A jump would add a term that the derivative misses."""
    S = Symbol("S")
    if h.has(held.floor, held.ceiling, held.sign, held.Heaviside, held.Mod):
        raise InputError(f"Stein's lemma needs a continuous shrinkage, not {plain(h)}.")
    for relation in h.atoms(sympy.Rel):
        sides = [h.xreplace({relation: truth}) for truth in (sympy.true, sympy.false)]
        for edge in sympy.solve(relation.lhs - relation.rhs, S):
            if model.verify(*(side.subs(S, edge) for side in sides)).status != "proved":
                raise InputError(f"Stein's lemma needs a continuous shrinkage: {plain(h)} jumps.")


def _bracketed(h: sympy.Expr) -> str:
    return f"({plain(h)})" if h.is_Add or h.could_extract_minus_sign() else plain(h)
