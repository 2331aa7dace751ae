"""Plots of the relative information and of the loss by cell, as data."""

from sympy import Expr, Symbol

import numeric
from derive.model import Curve
from derive.theory.incomplete.loss import Loss

POINTS = 200


def relative_information(loss: Loss, label: str = "", around: float = 1.0) -> Curve:
    """I_rel over the range of the one parameter, or up to a few times `around` if it has no end."""
    method = loss.method
    (x,) = method.parameters
    low, high = method.facts.bounds(x)
    reach = 4 * abs(around) or 1
    low = float(low) if low.is_finite else min(around, float(high)) - reach
    high = float(high) if high.is_finite else low + 2 * reach
    xs = [low + (high - low) * (i + 0.5) / POINTS for i in range(POINTS)]
    relative = method.eliminate(1 - loss.matrix[0])
    return Curve(label, xs, numeric.lambdify([x], relative)(xs).tolist())


def loss_by_cell(loss: Loss, point: dict[Symbol, Expr]) -> Curve:
    """Each cell's part of the loss; with several parameters, of its mean eigenvalue."""
    method = loss.method
    parts = {each.cell.label: 0.0 for each in method.observations}
    for term, share in zip(loss.terms or [], loss.shares):
        value = float(method.eliminate(share.trace()).xreplace(point)) / share.rows
        masses = [float(method.eliminate(each.probability).xreplace(point)) for each in term.cells]
        for each, mass in zip(term.cells, masses):
            parts[each.cell.label] = value * mass / sum(masses)
        if not term.cells:
            parts["unseen"] = value
    numbered = all(isinstance(label, int) for label in parts)
    return Curve("", [x if numbered else str(x) for x in parts], list(parts.values()), "bars")
