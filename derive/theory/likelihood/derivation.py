"""`maximum_likelihood`, and the order in which a likelihood's results are written."""

from collections.abc import Generator
from dataclasses import replace

from sympy import Eq, Indexed, Symbol

from derive.errors import InputError
from derive.model import Chain, Continuous, Discrete, Model
from derive.notation.editing import fresh_name
from derive.notation.tokens import clauses
from derive.theory.likelihood import estimates, information
from derive.theory.likelihood.bias import write_biases
from derive.theory.likelihood.classical_tests import write_tests
from derive.theory.likelihood.method import MaximumLikelihood
from derive.theory.likelihood.moments import SampleMoments
from derive.theory.likelihood.observation import ObservedLaw
from derive.theory.likelihood.rows import RowSums
from derive.theory.likelihood.statistics import NotSeparable
from derive.theory.likelihood.writer import LikelihoodWriter


def maximum_likelihood(
    model: Model, variable: str, parameters: str = "", *, status: str = "", truncated: str = ""
) -> None:
    """Derive the likelihood of independent observations of a variable, whose law may mention x[i].

    `parameters` ("mu, v") are by default all the symbols of the law that have no index. `status`
    names the column that is 0 where a value is right-censored, and `truncated` ("x[i] > 0") says
    which values can be seen. The results are derived when they are first asked for.
    """
    variable = variable.partition("[")[0].strip()
    law = model.variables.get(variable)
    if not isinstance(law, Discrete | Continuous) or law.mentions & model.space.random:
        raise InputError(f"{variable} must be a variable with a pmf or a density of its own.")
    names = tuple(clauses(parameters))
    for name in (x for x in names if Symbol(x) not in law.formulas.atoms(Symbol) - {law.letter}):
        raise InputError(f"{name} must appear in the law of {variable}.")
    observed = replace(_observed(model, law), parameters=tuple(map(Symbol, names)))
    method = MaximumLikelihood(model, observed, None, variable, names)
    attach(method.given(status, truncated))


def attach(method: MaximumLikelihood) -> None:
    """Make a method that of its model, which writes its results when they are asked for."""
    model = method.model
    model.method, model.parameters = method, tuple(method.names)
    model.defer(_results(method))


def _observed(model: Model, law: Discrete | Continuous) -> ObservedLaw:
    """The data are the variable's name in lower case, as y[i] for Y."""
    symbols = law.formulas.atoms(Symbol) - {law.letter}
    indices = {k for x in law.formulas.atoms(Indexed) for k in x.indices} & law.mentions
    if not law.index and len(indices) > 1:
        raise InputError(f"The law of {law.name} must have one index for its rows, as in x[i].")
    taken = {*model.facts.names, *model.definitions, *model.variables, *map(str, symbols)}
    index = law.index or next(iter(indices), Symbol(fresh_name(taken, "i")))
    y = Symbol(fresh_name(taken, law.name.lower(), "xyzuv") if law.named else law.letter.name)
    own = law.named.conditions(usually=True) if law.named else []
    tied = model.facts.solving_for(*sorted(set(map(Symbol, model.facts.names)) - symbols, key=str))
    equations = (Eq(x, value) for x, value in tied.solved.items() if value.free_symbols)
    assumed = (
        relation
        for relation in (*model.facts.relations, *equations)
        if relation.atoms(Symbol) <= symbols | {index}
        and not (relation.has(Indexed) and relation in own)
    )
    density, whole = law.law.xreplace({law.letter: y}), model.facts.integers & symbols
    return ObservedLaw(
        y,
        index,
        density,
        (law.low, law.high),
        law.integer,
        law.named,
        tuple(assumed),
        frozenset(whole),
        taken=frozenset(taken),
    )


def _results(method: MaximumLikelihood) -> Generator[None, None, None]:
    """Write the results, pausing before each of the costlier groups."""
    w = LikelihoodWriter(method)
    rows = RowSums(w)
    rows.state_model()
    try:
        summary = estimates.Summarised(w, rows)
    except NotSeparable:
        summary = None
    hats = yield from (_from_statistics(w, rows, summary) if summary else _from_rows(w, rows))
    yield
    first = len(w.model.items)
    w.model.section("Information and bias" if hats and w.has_stand_ins else "Expected information")
    moments = SampleMoments(w)
    matrix = information.write_information(w, rows, summary, moments)
    if not hats and not any(isinstance(x, Chain) for x in w.model.items[first:]):
        del w.model.items[first]  # one sentence needs no heading
    yield
    nonnegative = summary.statistics.nonnegative if summary else set()
    bounds = {} if matrix is None else information.write_bounds(w, matrix, nonnegative)
    if summary and hats and w.has_stand_ins and not w.row.law.truncated:
        write_biases(summary, hats, moments)
    yield
    if summary and hats and bounds:
        write_tests(w, summary, bounds)


def _from_statistics(
    w: LikelihoodWriter, rows: RowSums, summary: estimates.Summarised
) -> Generator[None, None, dict[Symbol, Symbol]]:
    summary.write_log_likelihood()
    rows.write_loglik(show=False)
    w.model.section("The estimates")
    summary.write_scores()
    rows.write_scores(show=False)
    yield
    if summary.estimates:
        hats = summary.write_estimates()
        summary.write_second_order(hats)
        return hats
    estimates.write_edges(w)
    if summary.thetas:
        _without_closed_form(w, rows, summary)
        w.model.say("The observed information is minus the second derivative.")
        summary.write_observed()
    return {}


def _from_rows(w: LikelihoodWriter, rows: RowSums) -> Generator[None, None, dict[Symbol, Symbol]]:
    rows.name_mean()
    rows.write_loglik(show=True)
    yield
    w.model.section("The estimates")
    rows.write_scores(show=True)
    yield
    estimates.write_edges(w)
    _without_closed_form(w, rows, None)
    w.model.section("Observed information")
    rows.write_newton(rows.write_observed())
    return {}


def _without_closed_form(
    w: LikelihoodWriter, rows: RowSums, summary: estimates.Summarised | None
) -> None:
    if not w.row.edges:
        w.model.say("The estimates are where the scores vanish. No closed form was found for them.")
    if len(w.thetas) > 1:
        estimates.write_profile(w, rows, summary)
