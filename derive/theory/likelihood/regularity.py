"""Which likelihoods calculus can maximise, and the parameters that end a support."""

from functools import partial
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.notation import plain
from derive.proof.algebra.rational import factor_list
from numeric import held

if TYPE_CHECKING:
    from derive.theory.likelihood.observation import Observation

_KINKS = (held.Abs, held.sign, held.Max, held.Min, held.floor, held.ceiling, held.Heaviside)


def refuse_irregular(row: "Observation") -> None:
    """Raise unless the log-likelihood is smooth in parameters that vary freely."""
    if not row.etas:
        raise InputError("The law has no parameter to estimate.")
    for count in filter(row.varies, [*row.counts, *row.law.integers]):
        raise InputError(
            f"{plain(row.predictors.written_out(count))} must be a whole number, so it cannot "
            f"be estimated by calculus. Give a value, or a column such as n[{row.law.index}]."
        )
    for equation in (x for x in row.conditions if isinstance(x, sympy.Eq) and row.varies(x)):
        raise InputError(
            f"A likelihood cannot keep to {plain(row.predictors.written_out(equation))}. "
            "Solve it for one parameter, and put that into the law."
        )
    cases = [c for x in row.log_density.atoms(held.Piecewise) for _, c in x.args]
    cusps = filter(partial(_is_cusp, row), row.density.atoms(sympy.Pow))
    for part in filter(row.varies, [*row.log_density.atoms(*_KINKS), *cases, *cusps]):
        raise InputError(
            f"{plain(row.predictors.written_out(part))} puts a kink or a jump in the "
            "log-likelihood, so its scores and information do not exist. Use a smooth law."
        )


def _is_cusp(row: "Observation", power: Expr) -> bool:
    """Is it a root of a square that is 0 where a parameter meets the data: sqrt((y - m)^2)?"""
    if power.exp.is_Integer or not (power.base.has(row.y) and row.varies(power.base)):
        return False
    squared = (f for f, k in factor_list(power.base)[1] if k > 0 and k % 2 == 0)
    return any(f.has(row.y) and row.varies(f) and not row.facts.is_nonzero(f) for f in squared)


def support_edges(row: "Observation") -> dict[Symbol, int]:
    """Each parameter at an end of the support must push that end towards the data."""
    found = {}
    for end, side in ((row.low, -1), (row.high, 1)):
        if not row.varies(end):
            continue
        if not _rises_towards_data(row, end, side):
            raise InputError(
                f"The support of {row.y} ends at {plain(row.predictors.written_out(end))}, "
                "so the maximum need not be where the scores vanish. That is handled only "
                "if the end is one parameter, with no other bound, and the likelihood rises "
                "as it nears the data."
            )
        found[end] = side
    return found


def _rises_towards_data(row: "Observation", end: Expr, side: int) -> bool:
    """Is the end a parameter whose likelihood rises all the way to any value of the data?"""
    uses = [x for x in row.etas if row.predictors.formula(x).has(end)]
    if uses != [end] or row.law.is_integer or row.status or row.law.truncated:
        return False
    may_meet = all(row.facts.implies(x.xreplace({end: row.y})) for x in row.conditions)
    return may_meet and row.facts.is_positive(-side * row.log_density.diff(end))
