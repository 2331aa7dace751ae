"""A model's results, or any formulas, as standalone code."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.errors import InputError, suggest
from derive.model import Equations, Model
from derive.model.chain import Chain, origins_of
from derive.model.guards import about_data
from derive.model.isolating import ORDERS
from derive.model.matrices.computing import matrix_formula
from derive.notation import Formula, plain, to_sympy
from derive.proof import Assumptions, closed_form
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import atoms_of, factor
from derive.proof.budget import TooLarge
from derive.proof.claims.binders import substitute
from derive.proof.reading import read_sides
from derive.report.domains import as_arrays, domain_of
from derive.report.likelihood_code import OUTSIDE, ExportedLikelihood
from derive.report.matrix_code import write_with_matrices
from numeric.compiler.symbolic.lower import Unsupported
from numeric.exact.differentiation import differentiate
from numeric.export import Domain, Routine, language_of, write
from numeric.held import hold, release

MIN_CANCELLED = 24  # operations
MAX_PROOF_SECONDS = 3

Exportable = Chain | Formula


class Assembled(NamedTuple):
    """The score or an information of a likelihood that has a vector among its parameters."""

    likelihood: ExportedLikelihood
    name: str


def export(
    what: Model | Exportable | Sequence[Exportable] | Mapping[str, Exportable],
    path: str | os.PathLike[str],
    assume: str = "",
    *,
    name: str | None = None,
    arrays: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> dict[str, str]:
    """Write a model, a result, a formula, or a list or dict of them, as a .py, .c or .R file.

    `assume` narrows the ranges. A formula's function is called `name`, or else after the file.
    `arrays` is "numpy" or "jax". `progress` is told each name as its turn comes.
    Returns the reason for each result that was left out.
    """
    language, title = language_of(path, arrays), name or Path(path).stem
    named: list[tuple[str, Any]] = [*_named(what, title)]
    if isinstance(what, Model | Chain):
        title = what.title if isinstance(what, Model) else what.model.title
    if all(isinstance(x, Chain) for _, x in named):
        _check_names(assume, [x for _, x in named if isinstance(x, Chain)])
    routines: list[Routine] = []
    left_out, matrices = {}, []
    if isinstance(what, Model) and (likelihood := _likelihood(what)):
        named += [
            (x, Assembled(likelihood, x)) for x in likelihood.entries() if x not in what.results
        ]
    for label, x in named:
        try:
            if whole := _assembled(x):
                routines.append(replace(whole.likelihood.whole(whole.name, assume), name=label))
            elif formula := matrix_formula(x, assume):
                matrices.append((label, formula))
            elif isinstance(x, Chain):
                routines += _of_result(label, x, assume)
            else:
                routines.append(_of_formula(label, x, assume))
        except Unsupported as error:
            left_out[label] = str(error)
    if matrices:
        return write_with_matrices(routines, matrices, title, path, arrays, left_out)
    return write(routines, language, title, path, left_out, progress)


def _named(what: Any, stem: str) -> list[tuple[str, Exportable]]:
    """Each thing to export, with its function's name. In a list, text may be "name = formula"."""
    if isinstance(what, Mapping):
        return [(str(label), x) for label, x in what.items()]
    if isinstance(what, Model | Chain):
        chains = what.results.values() if isinstance(what, Model) else [what]
        return [
            (x.name, x) for x in dict.fromkeys(part for chain in chains for part in chain.outputs)
        ]
    if not isinstance(what, list | tuple):
        return [(stem, what)]
    named: list[tuple[str, Exportable]] = []
    for i, x in enumerate(what, 1):
        label, _, formula = x.partition("=") if isinstance(x, str) else ("", "", "")
        is_named = label.strip().isidentifier() and formula
        named += [(label.strip(), formula)] if is_named else _named(x, f"{stem}_{i}")
    return named


def _check_names(assume: str, chains: list[Chain]) -> None:
    """A misspelt symbol would silently narrow nothing."""
    known = {name for chain in chains for name in (*chain.facts.names, *map(str, chain.symbols))}
    indices = {
        str(i)
        for x in sympy.Tuple(*Assumptions(assume).relations).atoms(Indexed)
        for i in x.indices
    }
    for name in sorted(Assumptions(assume).names - known - indices):
        advice = suggest(name, known) or f" Its symbols are {', '.join(sorted(known))}."
        raise InputError(f"{name} is not a symbol of the model.{advice}")


def _of_formula(name: str, text: Formula, assume: str) -> Routine:
    (formula,), facts = read_sides([text], assume)
    expr = _without_integrals(_without_derivatives(as_arrays(to_sympy(formula), facts)), facts)
    domain = domain_of(expr, facts)
    return Routine(name, expr, domain, _notes([f"{name} = {plain(formula)}"], facts, domain))


def _of_result(name: str, chain: Chain, assume: str) -> Iterator[Routine]:
    facts = chain.facts.assuming(assume) if assume else chain.facts
    facts.require_consistency()
    expr, notes = _without_derivatives(chain.quantity), [*_description(chain)]
    if not (isinstance(expr, Expr | sympy.Tuple) or expr.is_Matrix):
        return
    expr, conditions = _cancelled(_without_integrals(expr, facts)), []
    for condition in chain.provisos():
        if facts.implies(condition):
            continue
        is_about_arguments = condition.free_symbols <= expr.free_symbols
        if is_about_arguments and (case := _removable(chain, condition, facts)):
            expr = sympy.Piecewise(case, (expr, True), evaluate=False)
            notes += ["", f"Where {plain(case[1])} it is {plain(case[0])}."]
        else:
            conditions.append(condition)
    conditions += [sympy.Eq(sympy.floor(x), x, evaluate=False) for x in chain.whole_numbers()]
    likelihood = _likelihood(chain.model) if chain.name in OUTSIDE else None
    theta = likelihood.theta if likelihood else ()
    whole = chain.model["loglik"].quantity if theta else expr
    domain = domain_of(sympy.Tuple(expr, whole), facts, conditions, map(Symbol, theta))
    on_data = about_data(chain.symbols, facts, conditions, origins_of(hold(chain.expr), facts))
    bounds = (release(x) for x in on_data if isinstance(x, ORDERS))
    domain = replace(domain, relations=(*domain.relations, *bounds))
    if likelihood and theta:
        notes += ["", likelihood.note()]
    outside = OUTSIDE[chain.name] if theta else None
    yield Routine(name, expr, domain, _notes(notes, facts, domain), theta, outside)


def _assembled(x: object) -> Assembled | None:
    """A score or an information, if it is put together from results for its entries."""
    likelihood = _likelihood(x.model) if isinstance(x, Chain) and x.name in OUTSIDE else None
    if isinstance(x, Chain) and likelihood and x.name in likelihood.entries():
        return Assembled(likelihood, x.name)
    return x if isinstance(x, Assembled) else None


def _likelihood(model: Model) -> ExportedLikelihood | None:
    return ExportedLikelihood(model) if "loglik" in model.results else None


def _description(chain: Chain) -> Iterator[str]:
    formula = plain(chain.expr) if chain.expr.is_Matrix else chain.formula
    if isinstance(chain, Equations):
        yield f"{plain(chain.quantity)}, the left side less the right of {plain(chain.expr)}"
    elif chain.sign == "≈":
        yield f"{formula}, an approximation to {plain(chain.start)}"
    elif chain.steps and not chain.is_identity:
        yield f"{formula}, a bound on {plain(chain.start)}"
    else:
        yield " = ".join(dict.fromkeys([plain(chain.start), formula]))
    if (status := chain.verdict.status) != "proved":
        yield from ("", f"The derivation is {status}, not proved.")


def _notes(notes: list[str], facts: Assumptions, domain: Domain) -> tuple[str, ...]:
    if facts.text:
        notes = [*notes, "", f"Assumes {facts.text}."]
    for name, data in domain.data.items():
        codes = f" Its entries count from {data.range.low}." if data.levels else ""
        notes = [*notes, f"{name} has {' by '.join(map(str, data.shape))} entries.{codes}"]
    return tuple(notes)


def _without_derivatives(expr: Basic) -> Basic:
    formulas = {x: differentiate(x) for x in expr.atoms(sympy.Derivative)}
    expr = expr.xreplace({old: new for old, new in formulas.items() if new is not None})
    return sympy.ImmutableMatrix(expr) if isinstance(expr, sympy.MatrixBase) else expr


def _without_integrals(expr: Basic, facts: Assumptions) -> Basic:
    """A formula with a proved closed form for each integral, inside sums too."""
    if not expr.has(sympy.Integral):
        return expr
    if isinstance(expr, sympy.Integral):
        if (value := _proved_value(expr, facts)) is None:
            raise Unsupported("it has an integral for which no closed form was proved")
        return value
    if isinstance(expr, sympy.Sum | sympy.Product):
        ranges = (
            f"{k} integer" + (f", {k} >= {plain(first)}" if first.is_finite is not False else "")
            for k, first, _ in expr.limits
        )
        term = _without_integrals(expr.function, facts.assuming(", ".join(ranges)))
        return expr.func(term, *expr.limits)
    return expr.func(*(_without_integrals(x, facts) for x in expr.args))


@lru_cache(maxsize=64)
def _proved_value(expr: Basic, facts: Assumptions) -> Expr | None:
    """A closed form that is finite, and is proved with no further condition."""
    try:
        value, verdict = closed_form(expr, facts, timeout=MAX_PROOF_SECONDS)
    except InputError:
        return None
    is_found = verdict.status == "proved" and not verdict.conditions
    is_finite = not value.has(sympy.nan, sympy.zoo, sympy.oo)
    return value if is_found and is_finite else None


def _cancelled(expr: Basic) -> Basic:
    """A long formula with common factors cancelled, where that makes it much shorter."""
    if expr.is_Matrix:
        return expr.applyfunc(_cancelled)
    if not isinstance(expr, Expr) or expr.has(Indexed) or expr.count_ops() < MIN_CANCELLED:
        return expr
    sums = {x: x.func(_cancelled(x.function), *x.limits) for x in expr.atoms(sympy.Sum)}
    expr = expr.xreplace(sums)
    atoms = {x: sympy.Dummy() for x in sympy.ordered(atoms_of(expr)) if not x.is_Symbol}
    try:
        factored = factor(expr.xreplace(atoms)).xreplace({y: x for x, y in atoms.items()})
    except TooLarge:
        return expr
    return factored if factored.count_ops() < 0.8 * expr.count_ops() else expr


def _removable(chain: Chain, condition: Basic, facts: Assumptions) -> tuple[Expr, Basic] | None:
    """The first line's own value at a point such as r = 1 that the verdict leaves out."""
    if not (isinstance(condition, sympy.Ne) and chain.is_identity and isinstance(chain.expr, Expr)):
        return None
    if chain.expr.is_Matrix:
        return None
    gap, start = condition.lhs - condition.rhs, chain.meaning(chain.start)
    for symbol in sympy.ordered(s for s in gap.free_symbols if s.is_Symbol):
        if (line := linear(gap, symbol)) and facts.is_nonzero(line[0]):
            at_point = substitute(hold(start), {symbol: line[1]})
            if (value := _proved_value(release(at_point), facts)) is not None:
                return as_arrays(value, facts), sympy.Eq(symbol, release(line[1]))
    return None
