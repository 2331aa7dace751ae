"""Fisher's information, the Cramér-Rao bound, and the three classical tests."""

from contextlib import suppress
from copy import copy
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.notation import Expectation, plain
from derive.proof import Assumptions, Verdict
from derive.proof.kernel.axioms import Axiom
from derive.proof.search import tidying
from derive.theory.likelihood import roots
from derive.theory.likelihood.estimates import Summarised
from derive.theory.likelihood.rows import RowSums, Weights
from derive.theory.likelihood.statistics import NotSeparable
from derive.theory.likelihood.writer import MAX_SECONDS, LikelihoodWriter, check, label
from numeric import held

MAX_INVERTED = 3  # parameters
MEAN = "the mean of the observed information"


def write_information(
    w: LikelihoodWriter, rows: RowSums, summary: Summarised | None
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
            value, verdict = _mean(weight.xreplace({row.y: Symbol(*scope.variables)}), scope)
            defined[s, t], closed[s, t] = mean, mean if value is None else value
            verdicts += [] if value is None else [verdict]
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


def _mean(weight: Expr, scope: Model) -> tuple[Expr | None, Verdict]:
    try:
        value, verdict = scope.closed_form(Expectation(weight), timeout=MAX_SECONDS)
    except InputError as error:
        return None, Verdict("undecided", str(error))
    return held.hold(value) if verdict.status == "proved" else None, verdict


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


def write_tests(w: LikelihoodWriter, summary: Summarised, bounds: dict[Symbol, Expr]) -> None:
    """The score, Wald and likelihood-ratio statistics for the parameter of simplest estimate."""
    estimates = summary.estimates or {}
    theta = min(estimates, key=lambda x: sympy.count_ops(estimates[x]))
    others = roots.solve({x: u for x, u in summary.scores.items() if x != theta}, w.facts)
    if others is None:
        return
    null = w.fresh(f"{theta}_0")
    at_null = {theta: null} | {x: value.xreplace({theta: null}) for x, value in others.items()}
    ranges = [
        r.xreplace({theta: null})
        for r in w.facts.relations
        if r.has(theta) and not r.has(sympy.Indexed, *others)
    ]
    restricted = summary.conditions(others)
    inside = [*dict.fromkeys([*summary.inside, *(x.xreplace({theta: null}) for x in restricted)])]
    inside = summary.inside + [x for x in inside if not w.given(summary.inside).implies(x)]
    facts = w.given([*ranges, *inside])
    premises = summary.vanish(estimates, summary.inside), summary.vanish(others, restricted)
    w.model.section("Tests")
    w.model.say(
        f"Three statistics test `{theta} = {null}`. Under that hypothesis and the usual regularity "
        "conditions, each tends in law to a chi-square with one degree of freedom."
    )
    statistics = {
        "score_test": (
            "R",
            "the squared score over its variance",
            (summary.scores[theta] ** 2 * bounds[theta]).xreplace(at_null),
        ),
        "wald_test": (
            "W",
            "the squared gap over its variance",
            (estimates[theta] - null) ** 2 / bounds[theta].xreplace(estimates),
        ),
        "lr_test": (
            "G",
            "twice the log of the likelihood ratio",
            2 * (summary.ell.xreplace(estimates) - summary.ell.xreplace(at_null)),
        ),
    }
    for name, (letter, reason, formula) in statistics.items():
        line = _shortest(formula, facts)
        step = line, reason, Verdict.combine([check(formula, line, facts), *premises])
        w.result(
            name,
            w.define(letter, formula),
            step,
            assume=", ".join(map(plain, ranges)),
            where=inside,
        )


def _shortest(formula: Expr, facts: Assumptions) -> Expr:
    """Factored or, with logarithms, as one multiple of each and a remainder."""
    logs = [*sympy.ordered(formula.atoms(held.log))]
    if not logs:
        return tidying.factor(formula, facts)
    rest = formula.xreplace(dict.fromkeys(logs, 0))
    by_weight: dict[Expr, Expr] = {}
    for call in logs:
        weight = tidying.factor(formula.xreplace({x: int(x == call) for x in logs}) - rest, facts)
        power, argument = 1, call.args[0]
        if argument.is_Pow and argument.exp.is_Rational and not argument.exp.is_Integer:
            weight, argument = weight * argument.exp, argument.base
        if weight.could_extract_minus_sign():
            weight, power = -weight, -1
        by_weight[weight] = by_weight.get(weight, 1) * argument**power
    terms = (weight * held.log(tidying.factor(x, facts)) for weight, x in by_weight.items())
    return sympy.factor_terms(sympy.Add(*terms, tidying.factor(rest, facts)))
