"""Estimates of a model's results from simulated outcomes, with their standard errors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.errors import InputError
from derive.inference.simulation.outcomes import Draws, Values
from derive.model import Derivation, Model
from derive.model.probability.space import Space
from derive.model.probability.variables import Ranged, Variable
from derive.model.unfolding import Unfolding
from derive.model.values import point_of
from derive.notation import Formula, plain, to_sympy, tree
from derive.notation.editing import has_operator
from derive.notation.operators import (
    All,
    Covariance,
    Expectation,
    Probability,
    RandomOperator,
    Variance,
)
from derive.proof import Assumptions
from derive.proof.kernel.facts.entries import every
from numeric.errors import NumericError

MAX_DRAWS = 10**8
MAX_BATCH = 20_000  # a draw may be a whole sample, so not all are held at once
MAX_HELD = 10**7  # numbers in one batch
MIN_EFFECTIVE = 20  # outcomes that meet a condition, or what their weights are worth
GROUPS = 1000  # of the jackknife


class Estimate(NamedTuple):
    """The simulated value, and its standard error."""

    mean: float
    standard_error: float


def simulate(
    model: Model,
    at: Mapping[str, Any] | None = None,
    size: int = 100_000,
    seed: int = 0,
    *,
    results: Formula | Iterable[Formula] | None = None,
) -> dict[str, Estimate]:
    """Estimate results from the model's laws, at given values of its symbols and lists of data.

    By default that is each result whose first line can be simulated there. `results` names
    some, or gives other formulas, and then one that cannot be is an error.
    """
    if not (isinstance(size, int | np.integer) and 2 <= size <= MAX_DRAWS):
        raise InputError(f"A simulation takes from 2 to {MAX_DRAWS:,} draws, not {size}.")
    if results is None:
        asked: list[Any] = [name for name in model.results if _is_random(model, name)]
    else:
        asked = [results] if isinstance(results, str | Basic | tree.Node) else [*results]  # type: ignore[misc]
    point, estimates, failures = _point(model, at or {}), {}, []
    for what in asked:
        try:
            with np.errstate(all="ignore"):
                estimates[str(what)] = _simulated(model, what, point, size, seed)
        except (InputError, NumericError) as error:
            failures.append(
                f"To simulate {what}, {error}"
                if str(error).startswith("give ")
                else f"{what} cannot be simulated: {error}"
            )
    if failures and (results is not None or not estimates):
        raise InputError(failures[0])
    if not estimates:
        raise InputError(f"{model.title} has no simulation: no result is a Pr, E, Var or Cov.")
    return estimates


def _point(model: Model, at: Mapping[str, Any]) -> dict[Basic, Any]:
    """Exact values for the symbols, and arrays for the data."""
    data = {Symbol(str(x)): v for x, v in at.items() if np.ndim(v)}
    try:
        arrays = {x: np.asarray(values, dtype=float) for x, values in data.items()}
    except (TypeError, ValueError):
        raise InputError(
            f"The data {', '.join(map(str, data))} must be lists of numbers."
        ) from None
    return point_of(model, {x: v for x, v in at.items() if not np.ndim(v)}) | arrays


def _is_random(model: Model, name: str) -> bool:
    result = model[name]
    if name in model.simulations or not isinstance(result, Derivation):
        return name in model.simulations
    if name in model.matrix_names:
        return False
    line = Unfolding(model).names(result.start, result.facts, deep=True)
    return has_operator(line)


def _simulated(model: Model, what: Any, point: Values, size: int, seed: int) -> Estimate:
    rng = np.random.default_rng(seed)
    exact = {x: value for x, value in point.items() if isinstance(value, Basic)}
    facts, line, draw = model.facts, what, None
    if isinstance(what, str) and what in model:
        facts, line, draw = model[what].facts, model[what].start, model.simulations.get(what)
    if not facts.allows(exact):
        raise InputError("the point is outside what it assumes.")
    _check_data(facts, Draws(model.space, point, rng, 1))
    if callable(draw):
        if missing := sorted(x.name for x in {*model[what].symbols} - point.keys()):
            raise InputError(f"give {', '.join(missing)} a value in `at`.")
        return _by_sampler(draw, exact, rng, size)
    if draw is None and isinstance(what, str) and what in model.matrix_names:
        raise InputError("it holds symbolic matrices.")
    if draw is not None:
        line, model = draw[0], Model(model.title, draw[1])
        facts = model.facts
    formula = to_sympy(Unfolding(model).names(model.read(line), facts, deep=True))
    numbers = {x: float(v) if x in exact else v for x, v in point.items()}
    return _by_laws(formula, model.space, numbers, rng, size)


def _check_data(facts: Assumptions, draws: Draws) -> None:
    """Raise an error if the data break what is assumed of each entry, such as s[i] > 0."""
    point = {x: np.asarray(value, float) for x, value in draws.point.items()}
    for name, values in point.items():
        entry = every(sympy.IndexedBase(name), values.ndim) if values.ndim else None
        if entry in facts.integers and (values % 1).any():
            raise InputError(f"the data {name} must be whole numbers.")
    for relation in facts.entrywise:
        rows: dict[Basic, Any] = {x: point.get(x.base.label) for x in relation.atoms(Indexed)}
        numbers = relation.atoms(Symbol) - sympy.Tuple(*rows).free_symbols
        is_given = all(x is not None for x in rows.values()) and numbers <= point.keys()
        is_by_row = len({(x.indices, np.shape(values)) for x, values in rows.items()}) == 1
        if is_given and is_by_row and not np.all(draws.value(relation, point | rows)):
            raise InputError(f"the data do not meet {plain(relation)}.")


def _by_sampler(draw: Callable[..., Any], point: Values, rng: Any, size: int) -> Estimate:
    values = {str(x): int(v) if v.is_Integer else float(v) for x, v in point.items()}
    batches = [min(MAX_BATCH, size - start) for start in range(0, size, MAX_BATCH)]
    draws = np.concatenate([draw(rng, n, **values) for n in batches], dtype=float)
    return Estimate(float(draws.mean()), float(draws.std(ddof=1)) / draws.size**0.5)


def _by_laws(formula: Basic, space: Space, point: Values, rng: Any, size: int) -> Estimate:
    """The formula with each operator estimated. The jackknife gives the standard error."""
    if not isinstance(formula, Expr) or formula.is_Matrix:
        raise InputError("it is not one number.")
    groups = min(GROUPS, size)
    operators = dict.fromkeys(_operators(formula))
    values = {x: _moment(x, space, point, rng, size, groups) for x in operators}
    around = Draws(space, point, rng, groups + 1)
    whole, *parts = around.value(formula, values) + np.zeros(groups + 1)
    if around.drawn:
        raise InputError("it is random. Ask for its mean, or for the chance of an event.")
    if not np.isfinite(whole):
        raise InputError("it has no finite value at some of the outcomes.")
    return Estimate(float(whole), float(np.std(parts) * (groups - 1) ** 0.5))


def _operators(expr: Basic) -> Iterator[RandomOperator]:
    if isinstance(expr, RandomOperator):
        yield expr
    elif not hasattr(expr, "limits") and not isinstance(expr, sympy.Subs | sympy.Derivative):
        for part in expr.args:
            yield from _operators(part)


def _moment(
    operator: RandomOperator, space: Space, point: Values, rng: Any, size: int, groups: int
) -> np.ndarray:
    """The estimate from all the draws, and then from those outside each group."""
    if not isinstance(operator, Probability | Expectation | Variance | Covariance):
        raise InputError(f"only Pr, E, Var and Cov are simulated, and not {operator.sign}.")
    operands = [sympy.And(*operator.operands)] if operator.sign == "Pr" else operator.operands
    sums, squares, done, batch = np.zeros((4, groups)), 0.0, 0, 200
    shifts: list[float] = []  # taken off the values, so that a variance does not cancel
    while done < size:
        outcomes = Draws(space, point, rng, count := min(batch, size - done))
        weight = _weight(operator.given, outcomes) * np.ones(count)
        values = [np.where(weight > 0, outcomes.value(g), 0.0) for g in operands]
        if not shifts and weight.any():
            shifts = [0.0 if operator.sign in ("Pr", "E") else g[weight.argmax()] for g in values]
        x, y = (values[k] - (shifts[k] if shifts else 0) for k in (0, -1))
        group = np.arange(done, done + count) % groups
        sums += [np.bincount(group, weight * term, groups) for term in (1, x, y, x * y)]
        squares, done = squares + (weight**2).sum(), done + count
        batch = min(MAX_BATCH, max(200, MAX_HELD // (1 + len(outcomes.drawn))))
    total = sums.sum(axis=1, keepdims=True)
    if operator.given and not total[0, 0] ** 2 >= MIN_EFFECTIVE * squares > 0:
        raise InputError(f"too few outcomes meet the condition of {plain(operator):.100}.")
    weight, x, y, xy = np.hstack([total, total - sums])
    return x / weight if operator.sign in ("Pr", "E") else xy / weight - x * y / weight**2


def _weight(given: Iterable[Basic], outcomes: Draws) -> Any:
    """Likelihood weighting for the values of variables, and 0 or 1 for any other event."""
    conditions = [part for condition in given for part in sympy.And.make_args(condition)]
    if quantities := [c for c in conditions if isinstance(c, Expr)]:
        raise InputError(f"it is given the variable {plain(quantities[0])}, and not an event.")
    variables = outcomes.space.variables
    seen = {c: found for c in conditions if (found := _observation(c, outcomes.space))}
    weight: Any = 1.0
    for condition in sorted(seen, key=lambda c: variables.index(seen[c][0])):  # parents first
        _, x, value = seen[condition]
        spans = condition.limits if isinstance(condition, All) else ()
        indices = outcomes.indices(spans[0], {})[0] if spans else [0]
        for k in indices:
            weight = weight * outcomes.observe(x, value, {span[0]: float(k) for span in spans})
    for condition in conditions:
        if condition not in seen:
            weight = weight * outcomes.value(condition)
    return weight


def _observation(condition: Basic, space: Space) -> tuple[Variable, Expr, Expr] | None:
    """For `X = 2` or `All(Y[i] = y[i], (i, 1, n))`: the variable, how it is written, its value."""
    equation, rest = (
        (condition.function, condition.args[1]) if isinstance(condition, All) else (condition, ())
    )
    for x, value in (equation.args, equation.args[::-1]) if isinstance(equation, sympy.Eq) else ():
        name = x.base.label if isinstance(x, Indexed) else x
        variable = next((v for v in space.variables if name in v.symbols), None)
        if (
            isinstance(variable, Ranged)
            and not sympy.Tuple(value, *rest).free_symbols & space.random
        ):
            return variable, x, value
    return None
