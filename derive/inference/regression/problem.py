"""A likelihood together with its data: the maximum, or an error that names what prevents one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from derive.errors import InputError, suggest
from derive.inference.regression.columns import Choices, Columns
from derive.inference.regression.row_model import row_model
from derive.notation import Formula, as_node, to_sympy
from derive.theory.likelihood.method import MaximumLikelihood
from numeric import lambdify
from numeric.solvers.regression.conditioning import Collinear, orthogonal_basis
from numeric.solvers.regression.design import Data, Design
from numeric.solvers.regression.peaks import NoMaximum
from numeric.solvers.regression.search import Summits, first_guesses, maximise, sample_size
from numeric.solvers.regression.surface import Surface

Values = Mapping[str, Formula]
MAX_LISTED = 8


class Problem:
    """`names` are the parameters, and `held` the values of those that are not found by climbing."""

    def __init__(self, method: MaximumLikelihood, data: Any, choices: Choices, fix: Values) -> None:
        self.method, self.model = method, row_model(method)
        self.header: list[str] = []
        rows: Data
        if _is_partitioned(data):
            from derive.inference.regression.partitions import read_partitions  # needs Dask

            rows, self.summary, self.reading = read_partitions(self.model, data, choices)
        else:
            columns = Columns(self.model, data, choices)
            self.summary, self.reading, self.header = (
                columns.summary(),
                columns.reading,
                columns.header,
            )
            rows = columns.design(self.summary)
        self.names = self.summary.names(self.model.parameters)
        self.walls = np.array(
            [[wall.get(name, 0) for name in (*self.names, "")] for wall in self.model.walls], float
        ).reshape(-1, len(self.names) + 1)
        self.fixed = self.values(fix)
        self.held = self._at_edges() | self.fixed
        self.surface = self._surface(rows)

    def place(self, name: str) -> int:
        """The position of a parameter. `lambda_` stands for `lambda`."""
        if (name := name if name in self.names else name.removesuffix("_")) not in self.names:
            advice = suggest(name, self.names) or f" They are {listed(self.names)}."
            raise InputError(f"{name} is not a parameter.{advice}")
        return self.names.index(name)

    def values(self, given: Values) -> dict[int, float]:
        """Values of some parameters, by their places."""
        found = {}
        for name, formula in given.items():
            value = to_sympy(as_node(formula))
            if value.free_symbols or not np.isfinite(number := lambdify([], value)()):
                raise InputError(f"The value of {name} must be a number, not {formula}.")
            found[self.place(name)] = float(number)
        for wall in self.walls:
            places = set(np.flatnonzero(wall[:-1]).tolist())
            if places <= found.keys() and wall[-1] + sum(wall[k] * found[k] for k in places) < 0:
                shown = ", ".join(f"{self.names[k]} = {found[k]:g}" for k in sorted(places))
                raise InputError(f"{shown} is outside the range of the parameters.")
        return found

    def maxima(self, start: Values) -> Summits:
        """The regular maxima, highest first."""
        try:
            return maximise(self.surface, self.method.observation.is_concave, self._start(start))
        except NoMaximum as failure:
            raise InputError(self.explained(failure) + self.bare_columns()) from None

    def explained(self, failure: NoMaximum) -> str:
        """Why there is no estimate, in the names of the parameters."""
        moves = {self.names[k]: x for k, x in enumerate(failure.direction) if x}
        names, limits = listed(moves), " and ".join(self.model.limits)
        course = listed(f"{name} {'rises' if x > 0 else 'falls'}" for name, x in moves.items())
        is_discrete = self.method.law.is_integer or self.model.status
        if failure.cause == "impossible":
            return (
                "No values of the parameters were found at which every row is possible"
                f"{f', with {limits}' if limits else ''}. Check the data, or give --start."
            )
        if failure.cause == "unbounded":
            return f"The likelihood grows without bound as {course} to its limit."
        if failure.cause == "edge" and limits:
            return (
                f"The likelihood is highest at the edge of {limits}, as {course}. "
                "Use a form that keeps the law in range, as exp or expit does."
            )
        advice = "Simplify the model, or hold a parameter with --fix."
        if failure.cause == "edge":
            return (
                f"There is no finite estimate of {names} inside the law's range: as {course}, the "
                f"likelihood rises for as far as it has a value. {advice}"
            )
        if failure.cause == "flat" and not self.method.observation.is_concave:
            return (
                f"These data do not determine {names}: at its highest, the likelihood is flat in "
                f"that direction, or still rising towards infinity. {advice}"
            )
        if is_discrete:
            cause = "a covariate or a level that predicts some outcomes exactly"
            advice = f"One cause is separation: {cause}. {advice}"
        return (
            f"There is no finite estimate of {names}: the maximum is at infinity"
            f"{f', as {course}' if failure.cause == 'rising' else ''}. {advice}"
        )

    def bare_columns(self) -> str:
        """A remark on parameters that are named like columns, and so may lack their index."""
        names = [x for x in self.names if x in self.header]
        remark = " {0} is taken as a parameter. For the column, write {0}[{1}]."
        return "".join(remark.format(name, self.model.index) for name in names[:2])

    def _at_edges(self) -> dict[int, float]:
        """A parameter at an end of the support is the nearest value of the data."""
        ends = {-1: self.summary.least, 1: self.summary.greatest}
        found = {name: float(ends[side]) for name, side in self.model.edges.items()}
        for k, value in self.fixed.items():
            name = self.names[k]
            if name in found and (value - found[name]) * self.model.edges[name] < 0:
                raise InputError(
                    f"With {name} = {value:g}, the value {found[name]:g} is impossible."
                )
        return {self.names.index(name): value for name, value in found.items()}

    def _surface(self, rows: Data) -> Surface:
        size, sample = len(self.names), rows.sample(sample_size(len(self.names)))
        bounded = np.flatnonzero(self.walls[:, :-1].any(axis=0)).tolist()
        try:
            basis = orthogonal_basis(rows, sample, self.held, bounded)
        except Collinear as error:
            raise InputError(self._collinear([self.names[k] for k in error.places])) from None
        if basis is not None:
            rows, sample = rows.changed(Design.rebased, basis), sample.rebased(basis)
        lengths = np.sqrt(sample.gram()[0].diagonal() / sample.size)
        surface = Surface(
            rows,
            np.eye(size),
            np.where(lengths > 0, lengths, 1),
            self.walls,
            np.zeros((0, size + 1)),
        )
        return replace(surface, basis=surface.basis if basis is None else basis).holding(self.held)

    def _collinear(self, names: list[str]) -> str:
        if len(names) == 1:
            return f"{names[0]} cannot be estimated: what it multiplies is 0 in every row."
        factors = [x.name for x in self.model.parameters if x.group]
        firsts = {name.partition("[")[0]: name for name in reversed(names)}
        levels = [firsts[x] for x in factors if x in firsts]
        advice = f'make a level the reference, with --fix "{levels[-1]}=0".' if levels else ""
        return (
            f"{listed(names)} cannot be told apart: their columns are collinear. "
            f"Leave one out{f', or {advice}' if advice else '.'}{self.bare_columns()}"
        )

    def _start(self, start: Values) -> np.ndarray | None:
        """The user's start, with the best candidates for the parameters that it leaves out."""
        if not start:
            return None
        given = {k: x for k, x in self.values(start).items() if k not in self.held}
        surface = self.surface.holding(given)
        return surface.points(first_guesses(surface))


def _is_partitioned(data: Any) -> bool:
    """Whether the data are a Dask collection, or a mapping with some among its columns."""
    parts = data.values() if isinstance(data, Mapping) else [data]
    return any(hasattr(part, "__dask_graph__") for part in parts)


def listed(items: Iterable[str]) -> str:
    """`a, b and c`, or the first few and a count of the rest."""
    *first, last = list(items) or ["the parameters"]
    if len(first) >= MAX_LISTED:
        first, last = first[: MAX_LISTED - 1], f"{len(first) - MAX_LISTED + 2} more"
    return f"{', '.join(first)} and {last}" if first else last
