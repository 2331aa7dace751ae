"""What a function should compute: the entries of its result, and where they hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy
from sympy import Basic, Expr, Indexed

from derive.errors import InputError, suggest
from derive.model import Equations, Model
from derive.model.chain import Chain, origins_of
from derive.notation import Formula, plain
from derive.proof import Assumptions
from derive.proof.claims.binders import opened
from derive.proof.claims.claim import value_of
from derive.proof.claims.side_conditions import written_divisors
from derive.proof.reading import read_sides
from derive.proof.refutation.points import functions_in, names_in
from numeric import held

Subject = Formula | Chain | Sequence[Formula | Chain]


@dataclass(frozen=True)
class Access:
    """One use of some data, such as x[i - 1], with the ranges and facts that surround it."""

    entry: Indexed
    ranges: tuple[tuple[Expr, Expr, Expr], ...]
    facts: Assumptions

    @property
    def name(self) -> str:
        """The name of the data."""
        return str(self.entry.base)

    def total(self) -> Expr:
        """A sum that reads the entry at every index, even where a Piecewise would pass it over."""
        total = self.entry
        for limits in reversed(self.ranges):
            total = held.Sum(total, limits)
        return total

    def lengths(self) -> set[str]:
        """The symbols in the ends of the ranges that the indices run over."""
        indices = sympy.Tuple(*self.entry.indices)
        ends = [sympy.Tuple(*ends) for variable, *ends in self.ranges if indices.has(variable)]
        return names_in(sympy.Tuple(*ends)) & names_in(self.total())


@dataclass(frozen=True)
class Specification:
    """A number, vector or matrix of formulas, in row order. Zeros of `divisors` are not allowed."""

    text: str
    entries: tuple[Expr, ...]
    shape: tuple[int, ...]
    facts: Assumptions
    divisors: tuple[Expr, ...]

    @cached_property
    def names(self) -> set[str]:
        """The symbols and data in the entries."""
        return names_in(sympy.Tuple(*self.entries))

    @cached_property
    def accesses(self) -> list[Access]:
        """Every use of data."""
        return [access for entry in self.entries for access in _accesses(entry, (), self.facts)]

    @cached_property
    def lengths(self) -> set[str]:
        """The symbols that say how long the data are."""
        return {name for access in self.accesses for name in access.lengths()}

    @cached_property
    def origins(self) -> dict[str, int]:
        """The index of the first entry of each array: 1 if no index can be less, or else 0."""
        return origins_of(sympy.Tuple(*self.entries), self.facts)


def specify(subject: Subject, assume: str | Assumptions) -> Specification:
    """The specification that a formula, a model's result or a list of either gives."""
    if isinstance(subject, Model):
        raise InputError(
            f'Give one result of the model, as in model["{next(iter(subject.results), "name")}"].'
        )
    if isinstance(subject, list | tuple):
        found = _stacked([specify(part, assume) for part in subject])
    elif isinstance(subject, Chain):
        found = _of_result(subject, assume)
    else:
        (node,), facts = read_sides([subject], assume)
        found = _specification(plain(node), value_of(node), facts, [*written_divisors(node)])
    for name, _ in sorted(functions_in(found.entries)):
        raise InputError(f"{name} has no formula, so {found.text} has no value to compare with.")
    return found


def _of_result(chain: Chain, assume: str | Assumptions) -> Specification:
    text = assume.text if isinstance(assume, Assumptions) else assume
    stated, known = Assumptions(text), {*chain.facts.names, *names_in(chain.expr)}
    entries = sympy.Tuple(*stated.relations, *stated.integers).atoms(Indexed)
    indices = names_in(sympy.Tuple(*(index for entry in entries for index in entry.indices)))
    for name in sorted(stated.names - known - indices):  # a misspelt name would narrow nothing
        raise InputError(f"{name} is not a symbol of {chain.name}.{suggest(name, known)}")
    facts = chain.facts.assuming(text) if text else chain.facts
    facts = facts.assuming(*map(held.hold, chain.provisos()))
    facts.require_consistency()
    value = chain.quantity if isinstance(chain, Equations) else chain.expr
    return _specification(f"{chain.name} = {plain(value)}", held.hold(value), facts, [])


def _specification(
    text: str, value: Basic, facts: Assumptions, divisors: list[Expr]
) -> Specification:
    if isinstance(value, sympy.MatrixBase):
        return Specification(text, tuple(value), value.shape, facts, tuple(divisors))
    if isinstance(value, sympy.Tuple):
        return Specification(text, value.args, (len(value),), facts, tuple(divisors))
    return Specification(text, (value,), (), facts, tuple(divisors))


def _stacked(parts: list[Specification]) -> Specification:
    """One specification with a row for each part, which holds where they all do."""
    if len({part.shape for part in parts}) != 1:
        raise InputError("A list of formulas must not be empty, and they must have one shape.")
    facts = parts[0].facts
    for part in parts[1:]:
        added = [r for r in part.facts.relations if r not in facts.relations]
        facts = facts.assuming(*added, integers=part.facts.integers)
    return Specification(
        f"[{', '.join(part.text for part in parts)}]",
        tuple(entry for part in parts for entry in part.entries),
        (len(parts), *parts[0].shape),
        facts,
        tuple(divisor for part in parts for divisor in part.divisors),
    )


def _accesses(
    expr: Basic, ranges: tuple[tuple[Expr, Expr, Expr], ...], facts: Assumptions
) -> Iterator[Access]:
    if isinstance(expr, Indexed):
        yield Access(expr, ranges, facts)
    if isinstance(expr, held.Sum | held.Product) and expr.has(Indexed):
        body, variable, low, high = opened(expr)
        inside = facts.within(variable, low, high)
        yield from _accesses(body, (*ranges, (variable, low, high)), inside)
        yield from _accesses(sympy.Tuple(low, high), ranges, facts)
    else:
        for part in expr.args:
            yield from _accesses(part, ranges, facts)
