"""A latent variable with a pmf or density, whose law given the observation is a named one.

The statistic is a sum of terms c(X) h(U). Its moments follow from those of each h(U), under the
latent variable's own law and under its posterior.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy
from sympy import Add, Expr, ImmutableMatrix, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.model.families import NamedLaw
from derive.model.operators.bayes import posterior
from derive.model.probability.variables import Ranged, variable_with
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, Verdict, closed_form
from derive.proof.algebra.rational import factor
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify
from derive.theory.incomplete.cells import BINDERS, Cell, Moments, Posterior, Weight
from derive.theory.incomplete.checking import check_equal
from numeric import held


class Averager:
    """Means over one variable, term by term. `verdicts` are those of the integrals it took."""

    def __init__(self, variable: Ranged, facts: Assumptions) -> None:
        self.variable, self.facts = variable, facts
        self.verdicts: list[Verdict] = []
        self._known = {sympy.S.One: sympy.S.One}

    def __call__(self, g: Expr) -> Expr:
        terms = _terms(g, self.variable.symbols[0])
        return sympy.expand(Add(*(c * self._mean(h) for h, c in terms.items())), log=False)

    def _mean(self, h: Expr) -> Expr:
        if h not in self._known:
            value, verdict = closed_form(
                self.variable.total(h, sympy.true, self.facts)[0], self.facts
            )
            if verdict.status not in ("proved", "tested") or value.has(*BINDERS, sympy.oo):
                raise InputError(
                    f"EM needs the mean of {plain(h)}, and no finite closed form was found for it."
                )
            self._known[h] = value
            self.verdicts.append(verdict)
        return self._known[h]


def latent_moments(
    model: Model, latent: Ranged, observed: Ranged, cells: Sequence[Cell], t: Sequence[Symbol]
) -> list[Moments]:
    """The moments of the statistic for the cells: all outcomes, those seen, and one value."""
    everything, seen, *kinds = cells
    if seen.event is not sympy.true or [cell.is_point for cell in kinds] != [True]:
        raise InputError(
            f"With the latent variable {latent.name}, each value of {observed.name} must be seen "
            f'exactly. Write observed="{observed.name}", with no `given`.'
        )
    statistic = ImmutableMatrix(model.space.expanded(sympy.Tuple(*t)))
    inner = Averager(observed, model.space.supported(model.facts, latent.symbols[0]))
    outer = Averager(latent, model.facts)
    mean, variance = _mean_and_variance(statistic, lambda g: outer(inner(g)))
    doubts = model.space.doubts_about(statistic)
    verdict = Verdict.by(Axiom.DEFINITION, *inner.verdicts, *outer.verdicts, *doubts)
    complete = Moments(everything, sympy.S.One, mean.row_join(variance), verdict)
    given = _given_value(model, latent, observed, kinds[0], statistic)
    return [complete, replace(complete, cell=seen), given]


def _mean_and_variance(
    column: ImmutableMatrix, average: Callable[[Expr], Expr]
) -> tuple[ImmutableMatrix, ImmutableMatrix]:
    mean = column.applyfunc(average)
    variance = (column * column.T).applyfunc(average) - mean * mean.T
    return mean, variance.applyfunc(lambda x: sympy.expand(x, log=False))


def _given_value(
    model: Model, latent: Ranged, observed: Ranged, cell: Cell, statistic: ImmutableMatrix
) -> Moments:
    (u,), (x,) = latent.symbols, cell.values
    law, density, bayes = _bayes(model, latent, observed, cell)
    rows = [_terms(t.xreplace({observed.symbols[0]: x}), u) for t in statistic]
    functions = sorted(
        {h for row in rows for h in row} - {1}, key=lambda h: (sympy.count_ops(h), str(h))
    )
    means, variance, averaged = _moments_under(law, u, functions)
    names = _names(functions, {*model.names, x.name})
    weights = list(map(Weight, names, functions, means))
    slopes = ImmutableMatrix([[row[h] for h in functions] for row in rows])
    constants = ImmutableMatrix([row[sympy.S.One] for row in rows])
    mean = slopes * ImmutableMatrix([each.name for each in weights]) + constants
    brief = mean.row_join(slopes * variance * slopes.T)
    verdict = Verdict.by(Axiom.DEFINITION, bayes, averaged)
    return Moments(
        cell, density, brief, verdict, posterior=Posterior(law, tuple(weights), slopes, variance)
    )


def _names(functions: list[Expr], taken: set[str]) -> list[Symbol]:
    """w for the mean of U and l for that of log(U), numbered if there are several of a kind."""
    stems = ["l" if isinstance(h, held.log) else "w" for h in functions]
    numbered = [
        f"{stem}_{stems[: k + 1].count(stem)}" if stems.count(stem) > 1 else stem
        for k, stem in enumerate(stems)
    ]
    return [Symbol(fresh_name(taken, name, others="")) for name in numbered]


def _bayes(
    model: Model, latent: Ranged, observed: Ranged, cell: Cell
) -> tuple[NamedLaw, Expr, Verdict]:
    """The posterior and the observation's density, checked to multiply to the joint density."""
    (u,), (x,) = latent.symbols, cell.values
    found = posterior(u, cell.event, model.space, cell.facts)
    if found is None or found.named is None or found.named.ends != (latent.low, latent.high):
        raise InputError(
            f"The law of {u} given {observed.name} is not a named one, so the E step has no closed "
            "form. Give it a conjugate law, or make it a finite variable."
        )
    law = found.named.replacing(lambda argument: completed_square(argument, x))
    joint = substitute(latent.law, {latent.letter: u}) * substitute(
        observed.law, {observed.letter: x}
    )
    density = _gathered(
        substitute(joint / law.density(u), {u: typical_values(latent)[1]}), cell.facts
    )
    facts = model.space.supported(cell.facts, u)
    checks = [check_equal(a, b, facts) for a, b in zip(law.arguments, found.named.arguments)]
    checks.append(check_equal(joint, density * law.density(u), facts))
    return law, density, Verdict.combine([found.verdict, *checks])


def _moments_under(
    law: NamedLaw, u: Symbol, functions: list[Expr]
) -> tuple[ImmutableMatrix, ImmutableMatrix, Verdict]:
    """Found for the whole family, whose parameters then go in without being multiplied out."""
    symbols = tuple(Symbol(f"{word}_of_{u}") for word in law.keywords)
    generic = NamedLaw(law.family, law.keywords, symbols)
    facts = Assumptions().assuming(*generic.conditions(), integers=generic.counts)
    average = Averager(variable_with(generic, u.name, set()), facts)
    moments = _mean_and_variance(ImmutableMatrix(functions), average)
    values = dict(zip(symbols, law.arguments))
    short = {x: _shortest(x, facts) for matrix in moments for x in matrix}
    checks = [check_equal(a, b, facts) for a, b in short.items()]
    mean, variance = (m.applyfunc(lambda x: substitute(short[x], values)) for m in moments)
    return mean, variance, Verdict.combine([*average.verdicts, *checks])


def _shortest(expr: Expr, facts: Assumptions) -> Expr:
    return min(expr, factor(expr), simplify(expr, facts), key=sympy.count_ops)


def _terms(g: Expr, u: Symbol) -> dict[Expr, Expr]:
    """Each function of u in a sum, and what multiplies it."""
    terms: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for term in Add.make_args(sympy.expand(g, log=False)):
        multiple, h = term.as_independent(u, as_Add=False)
        terms[h] += multiple
    return terms


def _gathered(product: Expr, facts: Assumptions) -> Expr:
    """A product with one power of each base."""
    powers: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for base, power in (f.as_base_exp() for f in sympy.Mul.make_args(product)):
        if base.is_Pow and facts.is_positive(base.base):
            base, power = base.base, base.exp * power
        if base.is_Rational and base.p == 1:
            base, power = 1 / base, -power
        powers[base] += power
    return sympy.Mul(*(base ** factor(power) for base, power in powers.items()))


def completed_square(expr: Expr, x: Symbol) -> Expr:
    """(nu + (x - mu)^2/v)/2 rather than (x^2 - 2 mu x + mu^2 + nu v)/(2v)."""
    polynomial = sympy.expand(expr).as_poly(x)
    if polynomial is None or polynomial.degree() != 2:
        return expr
    a, b, c = polynomial.all_coeffs()
    square = factor(a) * (x + factor(b / (2 * a))) ** 2
    return sympy.factor_terms(square + factor(c - b**2 / (4 * a)), fraction=False)


def typical_values(latent: Ranged) -> list[Expr]:
    """Three values inside the support."""
    low, high, half = latent.low, latent.high, sympy.S.Half
    if low.is_finite and high.is_finite and not latent.integer:
        return [low + (high - low) * k / 4 for k in (1, 2, 3)]
    steps = (0, 1, 2) if latent.integer else (half, 1, 2)
    if low.is_finite or high.is_finite:
        return [low + step if low.is_finite else high - step for step in steps]
    return [sympy.Integer(k) for k in (-1, 0, 1)]
