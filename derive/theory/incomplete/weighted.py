"""The M step of a mixture, finite or continuous, as weighted means of the observations."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, ImmutableMatrix, IndexedBase, Symbol

from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import factor, numerator_denominator
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.logarithms import oriented, sign_inside
from derive.theory.incomplete.m_step import complete_scores, only_power
from derive.theory.incomplete.writer import SectionWriter, combined, line, listed, node, quoted
from numeric import held


@dataclass(frozen=True)
class Ratio:
    """parameter^power = top/bottom. Both are linear in the statistic, and may hold parameters."""

    top: Expr
    bottom: Expr
    power: int


class WeightedSample:
    """A sample x[1], ..., x[n] with the weights that the E step gives to each observation.

    `linear` are the functions of the mean statistic that will be summed.
    """

    def __init__(
        self, w: SectionWriter, each: Moments, mean: Sequence[Symbol], linear: list[Expr]
    ) -> None:
        self.w, self.each, self.mean = w, each, mean
        self.size, self.index = w.symbol("n"), w.symbol("i")
        self.facts = Assumptions().assuming(self.size >= 1, integers=[self.size])
        if each.posterior:
            used = sympy.Tuple(*map(self._term, linear))
            weights = [x.name for x in each.posterior.weights if used.has(x.name)]
        else:
            weights = [part.name for part in each.components[:-1]]
        stems = {x: f"r_{k}" if weights[1:] else "r" for k, x in enumerate(weights, 1)}
        (value,) = each.cell.values
        arrays = {value: w.symbol("y" if value.name == "x" else "x", "the data")}
        arrays |= {x: w.symbol(stem, f"`{x}` at each observation") for x, stem in stems.items()}
        self.entries = {x: IndexedBase(array)[self.index] for x, array in arrays.items()}

    def total(self, linear: Expr) -> tuple[Expr, Verdict]:
        """n times a linear function of the mean statistic, as a sum over the observations."""
        means = {m: self._sum(t) / self.size for m, t in zip(self.mean, self.each.brief[:, 0])}
        total = self._sum(self._term(linear))
        return total, verify(self.size * linear.xreplace(means), total, self.facts)

    def _term(self, linear: Expr) -> Expr:
        """One observation's part, factored within each component: r (x - mu)^2."""

        def is_backwards(part: Expr) -> bool:
            is_even = part.is_Pow and part.exp.is_even
            return bool(is_even and part.base.coeff(*self.each.cell.values).is_negative)

        def at(statistic: ImmutableMatrix) -> Expr:
            term = factor(linear.xreplace(dict(zip(self.mean, statistic))))
            return term.replace(is_backwards, lambda square: (-square.base) ** square.exp)

        if self.each.posterior:
            return at(self.each.brief[:, 0])
        values = [at(part.statistic) for part in self.each.components]
        if len(set(values)) == 1:
            return values[0]
        shares = [part.name for part in self.each.components[:-1]]
        return sympy.Add(*map(sympy.Mul, [*shares, 1 - sum(shares)], values))

    def _sum(self, term: Expr) -> Expr:
        if not term.has(*self.entries):
            return self.size * term
        constant, term = term.as_content_primitive()
        return constant * held.Sum(term.xreplace(self.entries), (self.index, 1, self.size))


def write_weighted_means(
    w: SectionWriter, mean: Sequence[Symbol], solution: dict[Symbol, Expr], solves: Verdict
) -> list[Symbol]:
    """The M step in ratios of sums, checked against `solution`. Returns the parameters written."""
    each, *others = w.method.observations
    if others or w.method.is_truncated or not (each.components or each.posterior):
        return []
    if not (ratios := _ratios(w, mean, solution)):
        return []
    linear = [part for ratio in ratios.values() for part in (ratio.top, ratio.bottom)]
    rows, names = WeightedSample(w, each, mean, linear), dict[Symbol, Symbol]()
    if len(rows.entries) == 1:  # no weights
        return []
    w.restrict(rows.size >= 1, integers=[rows.size])
    (value, entry), *weights = rows.entries.items()
    meanings = listed([f"{quoted(row)} for `{x}`" for x, row in weights])
    w.model.say(
        f"For `{rows.size}` observations {quoted(entry)}, write {meanings} at "
        f"{quoted(line('a = b', a=value, b=entry))}. The M step is then made of weighted means."
    )
    for x, ratio in ratios.items():
        (top, first), (bottom, second) = rows.total(ratio.top), rows.total(ratio.bottom)
        agrees = w.check((ratio.top / ratio.bottom).xreplace(solution), solution[x] ** ratio.power)
        form = _quotient(top.xreplace(names), bottom.xreplace(names), ratio.power)
        names[x] = w.define(f"{x}_next", form, f"the next value of `{x}`")
        step = (form, "the M step", combined([solves, first, second, agrees]))
        w.result(f"weighted_m_step_{x}", names[x], step)
    return [*ratios]


def _quotient(top: Expr, bottom: Expr, power: int) -> Node:
    template = {1: "A/B", 2: "sqrt(A/B)"}.get(power, f"(A/B)^(1/{power})")
    return line(template, A=node(top), B=node(bottom))


def _ratios(
    w: SectionWriter, mean: Sequence[Symbol], solution: dict[Symbol, Expr]
) -> dict[Symbol, Ratio]:
    """First the parameters that are ratios already, then those that are given them: variances."""
    found = {x: r for x, value in solution.items() if (r := _ratio(w, mean, value, 1))}
    scores = dict(zip(w.method.parameters, complete_scores(w.method, mean)))
    for x in [x for x in solution if x not in found]:
        root = only_power(scores[x], x, set(mean), w.method)
        if root and root[0].free_symbols <= {*mean, *found} and (r := _ratio(w, mean, *root)):
            found[x] = r
    return found


def _ratio(w: SectionWriter, mean: Sequence[Symbol], value: Expr, power: int) -> Ratio | None:
    top, bottom = numerator_denominator(oriented(factor(value), w.method.facts))
    if not all((p := part.as_poly(*mean)) and p.total_degree() <= 1 for part in (top, bottom)):
        return None
    typical = bottom.xreplace(dict(zip(mean, w.method.complete.mean)))
    sign = -1 if sign_inside(typical, w.method.facts) == -1 else 1
    return Ratio(sign * top, sign * bottom, power)
