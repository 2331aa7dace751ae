"""Linear recurrences with boundary values.

If its leading coefficient is never 0, a recurrence of order d has d dimensions of solutions. So a
family with d constants, which the boundary values fix, holds them all, and the solution is unique.
"""

from collections.abc import Mapping, Sequence
from itertools import count

import sympy
from sympy import Expr, S, Symbol

from derive.errors import InputError
from derive.model.binder_facts import is_binder
from derive.model.names import Definition
from derive.model.prover_calls import evaluated, holds
from derive.model.solving.conditions import Reasoning
from derive.model.solving.indices import (
    IndexRange,
    first_instances,
    index_range,
    running_index,
    shift_range,
    terms_in,
    with_ends,
    with_limits,
)
from derive.model.solving.linear import solve_system
from derive.model.solving.sequences import LinearRecurrence, Term, general_solution
from derive.model.solving.solution import Solution, SolvedValue, stating
from derive.model.solving.systems import gaps_of, worked_out
from derive.model.unfolding import Unfolding
from derive.notation import divisors, plain, tree
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import factor, tidy

MAX_SHOWN = 240  # characters of a general solution with its boundary equations


def solve_recurrence(
    result: Solution, names: Sequence[str], n: Symbol | None, labels: Mapping[str, str]
) -> None:
    """Solve for the sequences in the first line. Those that have `labels` become its values."""
    equations = worked_out(result)
    gaps = [result.facts.eliminate(gap) for equation in equations for gap in gaps_of(equation)]
    n = n or running_index(gaps, names)
    rules = [gap for gap in gaps if n in gap.free_symbols]
    boundary = [with_limits(gap, names, n) for gap in gaps if gap not in rules]
    recurrence = _recurrence(rules, names, n)
    span = index_range(boundary, names, recurrence, result.facts)
    boundary += first_instances(rules, names, recurrence, span)
    reasoning = Reasoning(with_ends(result.facts.without(n), span, recurrence.order))
    for equation in equations:
        _require_meaning(result, equation, names, n, span, reasoning)
    origin = span.high if span.is_backward else span.low
    everywhere = reasoning.facts.within(n, span.low, span.high)
    terms, constants = general_solution(recurrence, origin, span.is_backward, everywhere)
    terms, constants = _with_constants_named(
        terms, constants, result.model.names | result.model.in_use
    )
    general = [term(n) for term in terms]
    is_complete = len(constants) == recurrence.order * len(names)
    is_general = _is_regular(recurrence, span, reasoning) and is_complete
    values = _fitted(boundary, dict(zip(names, terms)), constants, reasoning)
    if values is None:
        raise InputError(
            "no solution has these boundary values, unless the parameters are special."
            if is_general
            else "no closed form was found that has these boundary values."
        )
    everywhere = reasoning.facts.within(n, span.low, span.high)
    formulas = [_tidied(substitute(f, values), n, everywhere) for f in general]
    for divisor in (d for f in (*general, *formulas) for d in _denominators(f) if not d.has(n)):
        reasoning.require_nonzero(divisor)

    family = _satisfies(recurrence, general, span, reasoning.facts)
    is_general = is_general and family.status == "proved" and not family.conditions
    closed = {name: _term(f, n) for name, f in zip(names, formulas)}
    proofs = [_satisfies(recurrence, formulas, span, reasoning.facts)]
    proofs += [verify(_with_terms(gap, closed), 0, assume=reasoning.facts) for gap in boundary]
    free = [c for c in constants if c not in values]
    if is_general and not free:
        verdict, reason = reasoning.verdict(Axiom.RECURRENCE, family, *proofs), "the only solution"
    else:
        verdict = reasoning.verdict(Axiom.CONJUNCTION, *proofs)
        reason = "substituted back; other solutions are not ruled out"
        if free:
            reason = f"a solution for any {', '.join(f'`{c}`' for c in free)}"
    sides = [tree.Apply(tree.Name(name), (tree.Name(n.name),)) for name in names]
    sign = "<=>" if is_general and not free else "<=="
    if sign == "<=>":
        line = stating(dict(zip(sides, general)), _boundary_equations(boundary, names, terms))
        if len(plain(line)) <= MAX_SHOWN and not any(gap.has(*BINDERS) for gap in boundary):
            result.conclude(line, _how(recurrence, constants, result.model.in_use), verdict)
    result.conclude(stating(dict(zip(sides, formulas))), reason, verdict, sign)
    result.unique = sign == "<=>" and result.verdict.status == "proved"
    facts = reasoning.given.within(n, span.low, span.high)
    result.ranges = tuple(r for r in facts.relations if r.has(n))
    result.ranges += tuple(r for r in reasoning.given.relations if not result.facts.implies(r))
    solved = dict(zip(names, formulas))
    result.name_values([({labels[x]: solved[x] for x in labels}, result.verdict)], facts)
    for name, label in labels.items():
        part = result[label]
        assert isinstance(part, SolvedValue)
        result.sequences[name] = Definition(part.line, (n.name,), part)


def _boundary_equations(
    boundary: list[Expr], names: Sequence[str], terms: list[Term]
) -> list[sympy.Eq]:
    """The boundary values, as equations for the constants of the general solution."""
    equations = []
    for gap in boundary:
        known, unknown = gap.as_independent(*terms_in(gap, names), as_Add=True)
        left = _with_terms(unknown, dict(zip(names, terms)))
        equations.append(sympy.Eq(left, -known, evaluate=False))
    return equations


def _how(recurrence: LinearRecurrence, constants: list[Symbol], taken: set[str]) -> str:
    """The reason for the general solution."""
    reason = f"the general solution, for some {', '.join(f'`{c}`' for c in constants)}"
    if any(matrix.has(recurrence.n) for matrix in recurrence.matrices):
        return reason
    r = Symbol(fresh_name(taken, "r", "zsu"))
    _, factors = factor_list(recurrence.characteristic(r))
    polynomial = sympy.Mul(*(part**power for part, power in factors if part.has(r)))
    return f"{reason}; the characteristic equation is `{plain(polynomial)} = 0`"


def _recurrence(rules: list[Expr], names: Sequence[str], n: Symbol) -> LinearRecurrence:
    if len(rules) != len(names):
        raise InputError(
            f"there must be one recurrence in {n} for each of {', '.join(names)}, "
            f"but there are {len(rules)}."
        )
    rows = [(rule, *shift_range(rule, names, n)) for rule in rules]
    order = int(max(high - low for _, low, high in rows))
    matrices = [sympy.zeros(len(names)) for _ in range(order + 1)]
    forcing = sympy.zeros(len(names), 1)
    for row, (rule, _, high) in enumerate(rows):
        rule = substitute(rule, {n: n + order - high})
        marks = {f: sympy.Dummy() for f in terms_in(rule, names)}
        marked = rule.xreplace(marks)
        for f, mark in marks.items():
            if not marked.is_polynomial(mark) or (slope := marked.diff(mark)).has(*marks.values()):
                raise InputError(f"{plain(rules[row])} = 0 is not linear in {f.func.__name__}.")
            matrices[f.args[0] - n][row, names.index(f.func.__name__)] = slope
        forcing[row] = marked.xreplace(dict.fromkeys(marks.values(), S.Zero))
    return LinearRecurrence(n, matrices, forcing)


def _require_meaning(
    result: Solution,
    equation: tree.Relation,
    names: Sequence[str],
    n: Symbol,
    span: IndexRange,
    reasoning: Reasoning,
) -> None:
    """An equation must mean what it was worked out to, at each index where it is applied."""
    facts = reasoning.facts
    for rule in (gap for gap in gaps_of(equation) if n in gap.free_symbols):
        low, high = shift_range(rule, names, n)
        facts = reasoning.facts.within(n, span.low - low, span.high - high)
        for relation in result.facts.relations if _was_evaluated(result) else ():
            if relation.has(n) and not facts.implies(relation):
                raise InputError(
                    f"the recurrence was worked out for {plain(relation)}, but the boundary "
                    "values apply it beyond that. Move them, or widen what is assumed of the index."
                )
    for divisor in divisors(equation):
        if terms_in(divisor, names):
            raise InputError(f"a linear recurrence cannot divide by {plain(divisor)}.")
        if not divisor.has(n):
            reasoning.require_nonzero(divisor)
        elif divisor.free_symbols == {n}:
            reasoning.premises.append(holds(sympy.Ne(divisor, 0), facts))


def _was_evaluated(result: Solution) -> bool:
    """Did the assumptions go into writing out a mean, a sum or an integral?"""
    unfolding = Unfolding(result.model)
    parts = tree.walk(unfolding.names(result.start, result.facts, deep=True))
    return bool(result.steps) and any(isinstance(x, tree.Operator) or is_binder(x) for x in parts)


def _is_regular(recurrence: LinearRecurrence, span: IndexRange, reasoning: Reasoning) -> bool:
    """Does each step determine the next term, or the one before if the span is backward?"""
    matrix = recurrence.matrices[0 if span.is_backward else -1]
    constant, factors = factor_list(matrix.det(method="berkowitz"))
    for part, _ in factors:
        if not part.has(recurrence.n):
            reasoning.require_nonzero(part)
    facts = reasoning.facts.within(recurrence.n, span.low, span.high - recurrence.order)
    return constant != 0 and all(facts.is_nonzero(part) for part, _ in factors)


def _with_constants_named(
    terms: list[Term], constants: list[Symbol], taken: set[str]
) -> tuple[list[Term], list[Symbol]]:
    """The same sequences, with the constants called C_1, C_2, ..."""
    names = (Symbol(f"C_{k}") for k in count(1) if f"C_{k}" not in taken)
    new = dict(zip(constants, names))
    return [lambda at, term=term: term(at).xreplace(new) for term in terms], [*new.values()]  # type: ignore[misc]


def _fitted(
    boundary: list[Expr], terms: Mapping[str, Term], constants: list[Symbol], reasoning: Reasoning
) -> dict[Symbol, Expr] | None:
    """The constants that the boundary values fix, or None if they ask too much."""
    gaps = [
        evaluated(_with_terms(gap, terms), reasoning.facts, conditional=True, timeout=10)
        for gap in boundary
    ]
    reasoning.premises += [proof for _, proof in gaps]
    if (found := solve_system([gap for gap, _ in gaps], constants)) is None:
        raise InputError(
            "each boundary condition must be linear, and each sum or limit in one must converge."
        )
    reasoning.require_nonzero(found.minor)
    rest = (verify(gap, 0, assume=reasoning.facts) for gap in found.leftover)
    return found.values if all(verdict.status == "proved" for verdict in rest) else None


def _satisfies(
    recurrence: LinearRecurrence, formulas: list[Expr], span: IndexRange, facts: Assumptions
) -> Verdict:
    n = recurrence.n
    facts = facts.within(n, span.low, span.high - recurrence.order)
    gaps = recurrence.gaps([_term(f, n) for f in formulas], n)
    return Verdict.by(Axiom.CONJUNCTION, *(verify(gap, 0, assume=facts) for gap in gaps))


def _term(formula: Expr, n: Symbol) -> Term:
    return lambda at: substitute(formula, {n: at})


def _with_terms(gap: Expr, terms: Mapping[str, Term]) -> Expr:
    """An equation with some sequences in place of their names."""
    return gap.xreplace({f: terms[f.func.__name__](f.args[0]) for f in terms_in(gap, [*terms])})


def _denominators(expr: Expr) -> list[Expr]:
    powers = (p for p in sympy.ordered(expr.atoms(sympy.Pow)) if p.exp.is_negative)
    return [p.base for p in powers if p.base.free_symbols <= expr.free_symbols]


def _tidied(formula: Expr, n: Symbol, facts: Assumptions) -> Expr:
    """The shortest of the formula factored, and term by term. Powers such as (q/p)^n stay whole."""
    if formula.has(*BINDERS):
        return formula
    groups: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand_mul(formula, deep=False)):
        weight, sequence = term.as_independent(n, as_Add=False)
        groups[sequence] = groups.get(sequence, S.Zero) + weight
    by_term = sympy.Add(*(factor(cancel(w), facts) * term for term, w in groups.items()))
    return min((factor(formula, facts), by_term, tidy(formula, facts)), key=lambda f: len(plain(f)))
