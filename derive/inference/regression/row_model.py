"""A derived likelihood in the form that the solver compiles, and what it requires of the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.notation import plain
from derive.proof import Assumptions
from derive.theory.likelihood.method import MaximumLikelihood
from derive.theory.likelihood.observation import Observation
from derive.theory.likelihood.predictors import Effect
from numeric import held
from numeric.solvers.regression.formulas import RowFormulas

_MODELS: WeakKeyDictionary[MaximumLikelihood, "RowModel"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Requirement:
    """A condition on the columns of each row. `fault` says what a cell of `column` does wrong."""

    condition: Boolean
    column: str
    fault: str


@dataclass(frozen=True)
class RowModel:
    """All that is needed to turn a table into a design. It can be sent to another process.

    `effects` are those of each predictor. `walls` map parameter names, and "", to the coefficients
    of a linear form that is not negative. `limits` are the other conditions on the parameters.
    """

    formulas: RowFormulas
    effects: tuple[tuple[Effect, ...], ...]
    parameters: tuple[Effect, ...]
    numeric_columns: tuple[str, ...]
    whole_columns: frozenset[str]
    requirements: tuple[Requirement, ...]
    walls: tuple[dict[str, float], ...]
    limits: tuple[str, ...]
    edges: dict[str, int]
    response: str
    status: str
    index: str


def row_model(method: MaximumLikelihood) -> RowModel:
    """The numeric form of a likelihood. It is kept, so that each formula is compiled once."""
    if method not in _MODELS:
        _MODELS[method] = _built(method)
    return _MODELS[method]


def _built(method: MaximumLikelihood) -> RowModel:
    row, law = method.with_known_values(), method.law
    predictors = row.predictors
    forms = {x: _wall(row, x) for x in row.conditions if row.varies(x)}
    limits = [x for x, form in forms.items() if form is None]
    formulas = _formulas(row, limits)
    covariates = (x.covariate for each in predictors.effects.values() for x in each)
    used = sympy.Tuple(*formulas.columns, *covariates).free_symbols
    if unknown := used - predictors.columns.keys():
        raise InputError(
            f"The law of {method.column} mentions {min(map(str, unknown))}, which is neither "
            "estimated nor known. Give it a number in the model."
        )
    return RowModel(
        formulas=formulas,
        effects=tuple(predictors.effects.values()),
        parameters=tuple(row.parameters[name] for name in method.names),
        numeric_columns=tuple(x.name for x in predictors.columns if x != law.index),
        whole_columns=frozenset(x.name for x in row.counts if x.is_Symbol),
        requirements=tuple(_requirements(row, method.column)),
        walls=tuple(form for form in forms.values() if form),
        limits=tuple(plain(predictors.written_out(x)) for x in limits),
        edges={x.name: side for x, side in row.edges.items()},
        response=row.y.name,
        status=law.status,
        index=law.index.name,
    )


def _wall(row: Observation, condition: Boolean) -> dict[str, float] | None:
    """The linear form that a condition keeps from being negative, if it is one."""
    if not condition.is_Relational or isinstance(condition, sympy.Ne):
        return None
    names = {sympy.S.One: ""}
    for eta, (first, *others) in row.predictors.effects.items():
        if not others and first.is_scalar and first.covariate == 1:
            names[eta] = first.name
    form = sympy.expand_mul(condition.gts - condition.lts).as_coefficients_dict()
    return {names[x]: float(c) for x, c in form.items()} if form.keys() <= names.keys() else None


def _formulas(row: Observation, limits: list[Boolean]) -> RowFormulas:
    constant, value = row.log_density.as_independent(*row.etas, as_Add=True)
    switches = {c for c, _ in _doubtful_logarithms(row)}
    weak = Assumptions().assuming(*row.conditions, *row.support)
    bases = {x.base for x in value.atoms(sympy.Pow) if row.varies(x.exp)}
    bases = {x for x in bases if not weak.is_positive(x) and not value.has(held.log(x))}

    def guarded(total: Expr, bases: set[Expr] = bases) -> Expr:
        """0*log(0) is 0, and so are its derivatives."""
        terms = list(sympy.Add.make_args(total))
        for k, term in enumerate(terms):
            for c in switches:
                if {*sympy.Mul.make_args(c.as_coeff_Mul()[1])} <= {*sympy.Mul.make_args(term)}:
                    terms[k] = _unless_zero(c, terms[k])
        return _where_bases_vanish(sympy.Add(*terms), bases)

    value = guarded(value)
    if limits:
        value = held.Piecewise((value, sympy.And(*limits)), (sympy.nan, True))
    others = sympy.Tuple(row.log_density, *limits).free_symbols - {*row.etas, row.y}
    pairs = [(s, t) for k, s in enumerate(row.etas) for t in row.etas[k:]]
    return RowFormulas(
        predictors=tuple(row.etas),
        columns=(row.y, *sympy.ordered(others)),
        value=value,
        scores=tuple(guarded(row.scores[x]) for x in row.etas),
        information=tuple(guarded(row.information[pair]) for pair in pairs),
        constant=guarded(constant, set()),
    )


def _where_bases_vanish(expr: Expr, bases: set[Expr]) -> Expr:
    """At a dose x of 0, x^h is 0 for positive h, and so is its derivative x^h*log(x)."""
    found = {held.log(x): _unless_zero(x, held.log(x)) for x in bases}
    for power in (x for x in expr.atoms(sympy.Pow) if x.base in bases and not x.exp.is_Number):
        cases = (power, sympy.Ne(power.base, 0)), (0, power.exp > 0), (sympy.nan, True)
        found[power] = held.Piecewise(*cases)
    return expr.xreplace(found)


def _unless_zero(x: Expr, value: Expr) -> Expr:
    return held.Piecewise((0, sympy.Eq(x, 0)), (value, True))


def _doubtful_logarithms(row: Observation) -> Iterator[tuple[Expr, Expr]]:
    """The c and u of each term c*log(u) in which c is data, and u may be 0."""
    weak = Assumptions().assuming(*row.conditions, *row.support)
    for term in sympy.Add.make_args(row.log_density):
        for call in (x for x in sympy.Mul.make_args(term) if isinstance(x, held.log)):
            c = term / call
            if c.free_symbols and not row.varies(c) and not weak.is_positive(call.args[0]):
                yield c, call.args[0]


def _requirements(row: Observation, column: str) -> Iterator[Requirement]:
    y = row.y.name

    def shown(condition: Boolean) -> str:
        return plain(row.predictors.in_data(condition))

    def first(expr: sympy.Basic) -> str:
        return min((x.name for x in expr.free_symbols - {row.law.index}), default=y)

    for count in row.counts:
        if count.free_symbols:
            is_whole = sympy.Eq(held.floor(count), count)
            yield Requirement(is_whole, first(count), "is not a whole number.")
    for condition in row.conditions:
        if not row.varies(condition):
            yield Requirement(condition, first(condition), f"does not meet {shown(condition)}.")
    for condition in row.support:
        yield Requirement(condition, y, f"is outside the support of {column}: {shown(condition)}.")
    for c, u in _doubtful_logarithms(row):
        if not row.varies(u):
            fault = f"is impossible where {shown(sympy.Eq(u, 0))}."
            yield Requirement(sympy.Or(sympy.Eq(c, 0), u > 0), y, fault)
