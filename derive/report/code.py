"""A model's results, or any formula, as standalone code."""

import math
import os
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError, suggest
from derive.model import Equations, Model
from derive.model.chain import Chain
from derive.notation import Formula, plain, to_sympy
from derive.proof import Assumptions
from derive.proof.claims.claim import read_sides, with_integer_limits
from numeric.exact.differentiation import differentiate
from numeric.export import Domain, Range, Routine, language_of, source
from numeric.files import replace_file


def export(
    what: Model | Chain | Formula,
    path: str | os.PathLike[str],
    assume: str = "",
    *,
    name: str | None = None,
) -> dict[str, str]:
    """Write a model's results, one result or a formula as a standalone .py, .c or .R file.

    `assume` narrows the ranges over which the code is measured. A formula's function is called
    `name`, or else after the file. Returns the reason for each result that was left out.
    """
    language = language_of(path)
    if isinstance(what, Model | Chain):
        chains = [*what.results.values()] if isinstance(what, Model) else [what]
        chains = [*dict.fromkeys(part for chain in chains for part in chain.outputs)]
        title = what.title if isinstance(what, Model) else what.model.title
        _check_names(assume, chains)
        routines = [routine for chain in chains for routine in _of_result(chain, assume)]
    else:
        (formula,), facts = read_sides([what], assume)
        expr, title = to_sympy(formula), name or Path(path).stem
        routines = [*_routines(title, expr, _symbols(expr), facts, [f"{title} = {plain(formula)}"])]
    text, left_out = source(routines, language, title)
    replace_file(path, text)
    return left_out


def _check_names(assume: str, chains: list[Chain]) -> None:
    """A misspelt symbol would silently narrow nothing."""
    known = {name for chain in chains for name in (*chain.facts.names, *map(str, chain.symbols))}
    for name in sorted(Assumptions(assume).names - known):
        advice = suggest(name, known) or f" Its symbols are {', '.join(sorted(known))}."
        raise InputError(f"{name} is not a symbol of the model.{advice}")


def _of_result(chain: Chain, assume: str) -> Iterator[Routine]:
    quantity = chain.quantity
    facts = chain.facts.assuming(assume) if assume else chain.facts
    facts.require_consistency()
    if isinstance(chain, Equations):
        notes = [f"{plain(quantity)}, the left side less the right of {plain(chain.expr)}"]
    elif chain.sign == "≈":
        notes = [f"{chain.formula}, an approximation to {plain(chain.start)}"]
    elif chain.steps and not chain.is_identity:
        notes = [f"{chain.formula}, a bound on {plain(chain.start)}"]
    else:
        notes = [" = ".join(dict.fromkeys([plain(chain.start), chain.formula]))]
    if (status := chain.verdict.status) != "proved":
        notes += ["", f"The derivation is {status}, not proved."]
    yield from _routines(chain.name, quantity, chain.symbols, facts, notes)


def _symbols(expr: Basic) -> list[Symbol]:
    return sorted((s for s in expr.free_symbols if s.is_Symbol), key=str)


def _routines(
    name: str, expr: Basic, symbols: Sequence[Symbol], facts: Assumptions, notes: list[str]
) -> Iterator[Routine]:
    """One routine, or one for each entry of a matrix or a tuple."""
    formulas = {
        derivative: differentiate(derivative) for derivative in expr.atoms(sympy.Derivative)
    }
    expr = expr.xreplace({old: new for old, new in formulas.items() if new is not None})
    domain = _domain(symbols, with_integer_limits(facts, expr))
    if facts.text:
        notes = [*notes, "", f"Assumes {facts.text}."]
    if isinstance(expr, sympy.MatrixBase):
        places = [(i, j) for i in range(expr.rows) for j in range(expr.cols)]
        entries = {f"{name}_{i + 1}_{j + 1}": expr[i, j] for i, j in places}
    elif isinstance(expr, sympy.Tuple):
        entries = {f"{name}_{i}": entry for i, entry in enumerate(expr, 1)}
    else:
        entries = {name: expr}
    for label, entry in entries.items():
        if isinstance(entry, Expr):
            yield Routine(label, entry, domain, tuple(notes))


def _domain(symbols: Sequence[Symbol], facts: Assumptions) -> Domain:
    """What the facts say of some symbols alone."""
    ranges = {symbol.name: _range(symbol, facts) for symbol in symbols}
    relations = []
    for relation in facts.relations:
        if not relation.free_symbols <= {*symbols} and isinstance(relation, sympy.Rel):
            relation = relation.func(*map(facts.eliminate, relation.args), evaluate=False)
        if (
            relation.free_symbols
            and relation.free_symbols <= {*symbols}
            and not _is_in_ranges(relation)
        ):
            relations.append(relation)
    tied = [relation.free_symbols for relation in relations]
    # k <= m <= N ties k to N, although m is no argument.
    for a, b in permutations(symbols, 2) if len(symbols) <= 6 else ():
        if (
            {a, b} not in tied
            and ranges[a.name].high > ranges[b.name].low
            and facts.is_nonnegative(b - a)
        ):
            relations.append(a < b if facts.is_positive(b - a) else a <= b)
    return Domain(ranges, tuple(relations))


def _is_in_ranges(relation: Basic) -> bool:
    """Whether a relation bounds one symbol linearly, or is a constraint that has been used up."""
    if not isinstance(relation, sympy.Rel):
        return False
    gap = sympy.expand_mul(relation.lhs - relation.rhs)
    if relation.rel_op in ("==", "!=") or len(gap.free_symbols) != 1:
        return not gap.free_symbols
    return bool(
        gap.diff(*gap.free_symbols).is_Rational and gap.subs(*gap.free_symbols, 0).is_Rational
    )


def _range(symbol: Symbol, facts: Assumptions) -> Range:
    if symbol in facts.complexes:
        raise InputError(f"{symbol} is complex, but exported code takes real numbers only.")
    ends = facts.bounds(symbol)
    low, high = (Fraction(end.p, end.q) if end.is_Rational else float(end) for end in ends)
    is_open = (math.isfinite(end) and facts.is_nonzero(symbol - end) for end in ends)
    return Range(low, high, facts.is_integer(symbol), *is_open)
