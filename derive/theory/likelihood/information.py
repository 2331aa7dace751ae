"""Fisher's information, and the Cramér-Rao bound."""

from contextlib import suppress
from copy import copy
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Symbol

from derive.model import Model
from derive.notation import Expectation
from derive.proof import Verdict
from derive.proof.kernel.axioms import Axiom
from derive.proof.search import tidying
from derive.theory.likelihood.estimates import Summarised
from derive.theory.likelihood.moments import SampleMoments, closed_mean
from derive.theory.likelihood.rows import RowSums, Weights
from derive.theory.likelihood.statistics import NotSeparable
from derive.theory.likelihood.writer import LikelihoodWriter, check, label
from numeric import held

MAX_INVERTED = 3  # parameters
MEAN = "the mean of the observed information"


def write_information(
    w: LikelihoodWriter, rows: RowSums, summary: Summarised | None, moments: SampleMoments
) -> sympy.Matrix | None:
    """`information`, the mean of the observed one. Returns it, if it has a closed form."""
    row = w.row
    if row.status or row.law.truncated or row.edges:
        w.model.say(
            "The usual theory of the expected information needs a support that no parameter moves."
            if row.edges
            else "Under censoring or truncation, the observed information is used."
        )
        return None
    if summary and w.has_stand_ins and (matrix := _write_in_moments(w, rows, moments)) is not None:
        return matrix
    letter = w.fresh("u", "vkr")
    binder = held.Sum if row.law.is_integer else held.Integral
    defined, closed, verdicts, scope = {}, {}, [], None
    for s, t in combinations_with_replacement(row.etas, 2):
        defined[s, t] = closed[s, t] = weight = row.information[s, t]
        if weight.has(row.y):
            mean = binder(
                (weight * row.density).xreplace({row.y: letter}), (letter, row.low, row.high)
            )
            scope = scope or _law_of_row(w, letter)
            value, verdict = closed_mean(weight.xreplace({row.y: Symbol(*scope.variables)}), scope)
            defined[s, t] = closed[s, t] = mean
            if verdict.status == "proved":
                closed[s, t] = value
                verdicts.append(verdict)
        defined[t, s], closed[t, s] = defined[s, t], closed[s, t]
    verdict = Verdict.by(Axiom.TERMWISE, *verdicts)
    is_closed = not sympy.Tuple(*closed.values()).has(held.Sum, held.Integral)
    if w.compound and not summary:
        _write_in_weights(w, rows, defined, closed, verdict)
        return None
    closed = {pair: row.in_parameters(x) for pair, x in closed.items()}
    matrix = rows.matrix(closed)
    if is_closed and (shorter := _in_statistics(rows, closed, summary)) != matrix:
        written = summary.statistics.in_data(shorter) if summary else shorter
        same = (check(x, y, w.data_facts) for x, y in zip(matrix, written) if x != y)
        matrix, verdict = shorter, Verdict.combine([verdict, *same])
    w.result("information", w.define("I_n", rows.matrix(defined)), (matrix, MEAN, verdict))
    return matrix if is_closed else None


def _write_in_moments(
    w: LikelihoodWriter, rows: RowSums, moments: SampleMoments
) -> sympy.Matrix | None:
    """For a sample of one variable: n times the mean of a row's term, if that has a closed form."""
    row = w.row
    means = rows.matrix({k: moments.of(row.in_parameters(x)) for k, x in row.information.items()})
    exact, found = moments.evaluated(means)
    if found.status != "proved":
        return None
    matrix = exact.applyfunc(lambda x: tidying.factor(x, w.facts))
    same = (check(x, y, w.facts) for x, y in dict.fromkeys(zip(exact, matrix)) if x != y)
    verdict = Verdict.combine([found, *same])
    steps = [(means, MEAN, verdict), (matrix, "evaluate the means", verdict)]
    if not means.has(Expectation):
        steps = [(matrix, "the observed information is free of the data", verdict)]
    w.result("information", w.define("I_n", means), *steps)
    return matrix


def _in_statistics(rows: RowSums, weights: Weights, summary: Summarised | None) -> sympy.Matrix:
    """The information in the statistics that are named already, if those are enough."""
    matrix = rows.matrix(weights).applyfunc(sympy.factor_terms)
    if summary and matrix.has(held.Sum):
        trial = copy(summary.statistics)
        trial.found = dict(trial.found)
        terms = [[rows.weighted(weights, s, t) for t in rows.smooth] for s in rows.smooth]
        with suppress(NotSeparable):
            summed = sympy.Matrix(terms).applyfunc(trial.summed)
            return summed if trial.found == summary.statistics.found else matrix
    return matrix


def _write_in_weights(
    w: LikelihoodWriter, rows: RowSums, defined: Weights, closed: Weights, verdict: Verdict
) -> None:
    if defined == w.row.information:
        w.model.say("The observed information is free of the response, so it is the expected one.")
    else:
        w.model.say("The expected information is the same sum, with the mean of each weight.")
    is_shown = defined != w.row.information
    named = rows.named("W", closed, is_shown)

    def start(s: Expr, t: Expr) -> Expr:
        first, second = (
            next(x for x in rows.smooth if rows.entry(x, k) == e)
            for e, k in ((s, rows.j), (t, rows.l))
        )
        mean = w.total(rows.weighted(defined, first, second))
        if w.is_scalar and len(rows.smooth) > 1:
            return mean
        return w.define(f"I_{label(first.name)}{label(second.name)}", mean)

    rows.write_matrix(
        "information",
        start,
        named,
        MEAN,
        verdict,
        "I_n",
        is_shown,
    )


def _law_of_row(w: LikelihoodWriter, letter: Symbol) -> Model:
    """A model with the law of one row, in its predictors."""
    row, name = w.row, w.fresh("Y", "XZUV").name
    whole = [f"{x} integer" for x in sympy.ordered(row.facts.integers - {row.y})]
    scope = Model("", [*whole, *(x for x in row.facts.relations if not x.has(row.y))])
    if row.named:
        scope.assume(f"{name} ~ {row.named}")
    else:
        law = {
            "pmf" if row.law.is_integer else "density": row.density.xreplace(
                {row.y: Symbol(name.lower())}
            )
        }
        support = [
            x.xreplace({row.y: Symbol(name.lower())}) for x in row.facts.relations if x.has(row.y)
        ]
        scope.variable(name, support=support, **law)
    return scope


def write_bounds(
    w: LikelihoodWriter, information: sympy.Matrix, nonnegative: set[Symbol]
) -> dict[Symbol, Expr]:
    """`cramer_rao_NAME`: the diagonal of the inverse of the information."""
    if information.rows > MAX_INVERTED:
        return {}
    sums = {x: w.fresh("T_") for x in sympy.ordered(information.atoms(held.Sum))}
    w.meanings |= {symbol: total for total, symbol in sums.items()}
    matrix, found = information.xreplace(sums), {}
    determinant = matrix.det(method="berkowitz")
    if tidying.factor(determinant, w.facts) == 0:
        w.model.say("The information is singular, so the parameters cannot all be estimated.")
        return {}
    w.model.say(
        "The diagonal of its inverse is the Cramér-Rao bound. Under the usual regularity "
        "conditions, no unbiased estimator of a parameter has a smaller variance."
    )
    for k, (effect, theta) in enumerate(zip(w.effects, w.thetas)):
        entry = (matrix.minor(k, k, method="berkowitz") if matrix.rows > 1 else 1) / determinant
        found[theta] = bound = tidying.factor(entry, w.facts)
        positive = [x > 0 for x in sympy.ordered(nonnegative & determinant.free_symbols)]
        step = bound, "invert the information", check(entry, bound, w.given(positive))
        w.result(
            f"cramer_rao_{label(effect.name)}",
            w.define(f"V_{label(effect.name)}", entry),
            step,
            where=positive,
        )
    return found
