"""The independent parts of a quantity, and new variables that stand for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.probability.entries import OVER_A_RANGE, aggregates, counter, entries
from derive.model.probability.space import Space
from derive.model.probability.variables import Ranged
from derive.model.samples.members import families_in, index_of, member, names_taken, span_of
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel.axioms import Axiom
from numeric import held

_ASSOCIATIVE = (sympy.Add, sympy.Mul, held.Max, held.Min)


def origins(expr: Basic, space: Space) -> set[tuple]:
    """The variables, and blocks of a sample, behind an expression. Disjoint means independent."""
    spans: dict[Basic, set] = {}
    for part in aggregates(expr, space.random):
        for entry in entries(part.args[0], space.random):
            if entry.has(counter(part)):
                spans.setdefault(entry.base.label, set()).add(span_of(part))
    names = (v.symbols[0] for v in space.sources(expr))
    return {(x, span) for x in names for span in spans.get(x, [None])}


def is_plain_sample(expr: Basic, space: Space, facts: Assumptions) -> bool:
    """Is each entry X[i] of a family with no parents, and within a fixed range of `i`?

    `origins` is right only then, and once `separated` has made the ranges equal or disjoint.
    """

    def is_plain(part: Basic, counters: frozenset[Symbol]) -> bool:
        if isinstance(part, Indexed) and part.base.label in space.random:
            return part.rank == 1 and part.indices[0] in counters
        if part in families:
            return False
        if isinstance(part, (*BINDERS, *OVER_A_RANGE)) and part.free_symbols & space.random:
            if not _stands_alone(part, counters, space):
                return False
            low, high = span_of(part)
            fixed = sympy.Tuple(low, high, *part.args[2:]).free_symbols
            if len(part.limits) > 1 or fixed & (counters | space.random):
                return False
            if not (facts.is_integer(high - low) and facts.is_nonnegative(high - low + 1)):
                return False
            return is_plain(part.args[0], counters | {counter(part)})
        return all(is_plain(x, counters) for x in part.args)

    families = {entry.base.label for entry in entries(expr, space.random)}
    variables = [space.variable(x) for x in families]
    if any(not isinstance(v, Ranged) or v.mentions & space.random for v in variables):
        return False
    others = [v for v in space.sources(expr) if v not in variables]
    return not any(v.mentions & families for v in others) and is_plain(expr, frozenset())


def _stands_alone(binder: Basic, counters: frozenset[Symbol], space: Space) -> bool:
    """Does it run through a sample, with no outer counter as a parameter?

    Only then may a new variable stand for it or for a part of it. In an integral over t,
    Max(t*X[i], (i, 1, n)) is another variable at each t, so no one name will do.
    """
    if binder not in aggregates(binder, space.random):
        return False
    without_entries = binder.xreplace({x: sympy.Dummy() for x in entries(binder, space.random)})
    return not without_entries.free_symbols & counters


def independent_groups(terms: Iterable[Expr], space: Space) -> list[list[Expr]]:
    """The random terms, in as many independent groups as there can be."""
    groups: list[tuple[set, list[Expr]]] = []
    for term in terms:
        if own := origins(term, space):
            linked = [group for group in groups if group[0] & own]
            groups = [group for group in groups if not group[0] & own]
            members = [x for _, some in linked for x in some]
            groups.append((own.union(*(found for found, _ in linked)), [*members, term]))
    return [members for _, members in groups]


def self_contained(whole: Basic, space: Space) -> Iterator[Expr]:
    """The parts that are independent of the rest of a formula, as Y + Z is in X/(X + Y + Z)."""
    hole = sympy.Dummy()
    for part in sympy.ordered(set(_candidates(whole, space))):
        own = origins(part, space)
        if own and not part.is_Symbol and not own & origins(with_part(whole, part, hole), space):
            yield part


def _candidates(expr: Basic, space: Space) -> Iterator[Expr]:
    if not expr.free_symbols & space.random:
        return
    if isinstance(expr, Expr):
        yield expr
    if isinstance(expr, _ASSOCIATIVE):
        groups = independent_groups(expr.args, space)
        for size in {1, 2, len(groups) - 1, len(groups)} - {0}:
            for some in combinations(groups, size):
                yield expr.func(*(x for group in some for x in group))
    if not isinstance(expr, (*OVER_A_RANGE, held.Integral, held.Derivative, held.Limit, held.Subs)):
        for part in expr.args:
            yield from _candidates(part, space)


def with_part(expr: Basic, part: Expr, name: Expr) -> Basic:
    """With a name for a part, also where that is some of the terms of a sum or a product."""
    if expr == part:
        return name
    if not expr.args or isinstance(expr, (*OVER_A_RANGE, held.Integral, Indexed)):
        return expr
    args = list(expr.args)
    if isinstance(part, _ASSOCIATIVE) and expr.func == part.func and {*part.args} <= {*args}:
        args = [name, *(x for x in args if x not in part.args)]
    new = [with_part(x, part, name) for x in args]
    return expr if new == list(expr.args) else expr.func(*new)


def add_variable(found: FoundLaw, space: Space, taken: set[str], stem: str = "T") -> Symbol:
    """Adds to a space a variable with a law, under a name that is not taken."""
    taken = taken | space.names | {found.letter.name}
    name = fresh_name(taken, stem, "UVW")
    letter = Symbol(fresh_name(taken | {name}, name.lower(), "xuvw"))
    density = substitute(found.density, {found.letter: letter})
    space.add(replace(found, letter=letter, density=density).variable(name), found.verdict)
    return Symbol(name)


def with_variable_for(
    part: Expr, found: FoundLaw, question: LawQuestion
) -> tuple[LawQuestion, Verdict]:
    """The question with a new variable for a self-contained part, whose law was found."""
    space = question.space.copy()
    name = add_variable(found, space, taken_in(question))
    verdict = Verdict.by(Axiom.DEFINITION, found.verdict, steps=[Working("let", name, part)])
    quantity = with_part(question.quantity, part, name)
    return replace(question, quantity=quantity, space=space), verdict


def taken_in(question: LawQuestion) -> set[str]:
    """The names that a new variable may not have."""
    return names_taken(question.quantity, question.space, question.facts) | {question.letter.name}


def answer(question: LawQuestion, *premises: Verdict) -> FoundLaw | None:
    """The law by any method, resting also on the premises by which the question was put."""
    found = question.solver(question)
    if found is None or not premises:
        return found
    return replace(found, verdict=Verdict.combine([*premises, found.verdict]))


@dataclass(frozen=True)
class Member:
    """The body of a sum, a maximum or the like, at a typical index."""

    question: LawQuestion  # about the body, in ordinary variables
    span: tuple[Symbol, Expr, Expr]

    @property
    def count(self) -> Expr:
        return self.span[2] - self.span[1] + 1

    def varies(self, *formulas: Expr) -> bool:
        """Does any of them depend on the index?"""
        return self.span[0] in sympy.Tuple(*formulas).free_symbols

    def total(self, term: Expr) -> Expr:
        """The sum of a term over the range."""
        factor, rest = term.as_independent(self.span[0], as_Add=False)
        return factor * held.Sum(rest, self.span) if self.varies(term) else self.count * term

    @staticmethod
    def of(part: Basic, question: LawQuestion) -> "Member | None":
        """None unless the body's values at different indices are independent."""
        space, body, i = question.space.copy(), part.args[0], counter(part)
        families, (low, high), taken = families_in(body, space), span_of(part), taken_in(question)
        if aggregates(body, space.random) or len(space.sources(body)) != len(families):
            return None
        if (low + high).has(i) or any(i in v.mentions and index_of(v) != i for v in families):
            i = Symbol(fresh_name(taken, "j"))
            body = substitute(body, {counter(part): i})
        facts = question.facts.within(i, low, high)
        body = body.xreplace(member(families, i, space, taken, facts))
        return Member(replace(question, quantity=body, space=space, facts=facts), (i, low, high))
