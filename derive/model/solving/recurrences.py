"""Linear recurrences with boundary values.

If its leading coefficient is never 0, a recurrence of order d has d dimensions of solutions. So a
family with d constants, which the boundary values fix, holds them all, and the solution is unique.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.core.function import AppliedUndef

from derive.errors import InputError
from derive.model.names import Definition
from derive.model.prover_calls import evaluated
from derive.model.solving.conditions import Reasoning
from derive.model.solving.linear import solve_system
from derive.model.solving.sequences import LinearRecurrence, Term, general_solution
from derive.model.solving.solution import Solution, SolvedValue, stating
from derive.model.solving.systems import gaps_of, worked_out
from derive.notation import divisors, plain, tree
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import factor, tidy
from numeric import held

MAX_SHOWN = 240  # characters of a general solution with its boundary equations


class IndexRange(NamedTuple):
    """The indices of a sequence. A backward one is known at its top, and solved downwards."""

    low: Expr
    high: Expr
    is_backward: bool = False


def solve_recurrence(
    result: Solution, names: Sequence[str], n: Symbol | None, labels: Mapping[str, str]
) -> None:
    """Solve for the sequences in the first line. Those that have `labels` become its values."""
    equations = worked_out(result)
    gaps = [result.facts.eliminate(gap) for equation in equations for gap in gaps_of(equation)]
    n = n or _index(gaps, names)
    rules = [gap for gap in gaps if n in gap.free_symbols]
    boundary = [_with_limits(gap, names, n) for gap in gaps if gap not in rules]
    recurrence = _recurrence(rules, names, n)
    span = _index_range(boundary, names, recurrence, result.facts)
    boundary += _first_instances(rules, names, recurrence, span)
    reasoning = Reasoning(_with_ends(result.facts.without(n), span, recurrence.order))
    for divisor in (d for equation in equations for d in divisors(equation)):
        if _calls(divisor, names):
            raise InputError(f"a linear recurrence cannot divide by {plain(divisor)}.")
        if not divisor.has(n):
            reasoning.require_nonzero(divisor)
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
        known, unknown = gap.as_independent(*_calls(gap, names), as_Add=True)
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


def _calls(expr: Expr, names: Sequence[str]) -> list[Expr]:
    return [f for f in sympy.ordered(expr.atoms(AppliedUndef)) if f.func.__name__ in names]


def _index(gaps: list[Expr], names: Sequence[str]) -> Symbol:
    """The symbol that runs: the i of h(i + 1) - h(i), and not the N of h(N) = 1."""
    for gap in gaps:
        calls = _calls(gap, names)
        shared = [f.free_symbols & gap.free_symbols for f in calls]
        if len(calls) > 1 and len(found := set.intersection(*shared)) == 1:
            return found.pop()
    raise InputError(f"no equation relates two terms, as {names[0]}(n + 1) = 2*{names[0]}(n) does.")


def _with_limits(gap: Expr, names: Sequence[str], n: Symbol) -> Expr:
    """With h(oo) as the limit of h(n)."""
    at_infinity = (f for f in _calls(gap, names) if f.args[0].is_infinite)
    return gap.xreplace({f: held.Limit(f.func(n), n, f.args[0]) for f in at_infinity})


def _shifts(rule: Expr, names: Sequence[str], n: Symbol) -> tuple[Expr, Expr]:
    """The least and the greatest k among the terms h(n + k) of a rule."""
    shifts = [f.args[0] - n for f in _calls(rule, names)]
    if not shifts or not all(shift.is_Integer for shift in shifts):
        raise InputError(f"each index in {plain(rule)} = 0 must be {n} plus a whole number.")
    return min(shifts), max(shifts)


def _first_instances(
    rules: list[Expr], names: Sequence[str], recurrence: LinearRecurrence, span: IndexRange
) -> Iterator[Expr]:
    """A rule of lower order than its system also binds the first terms: b(0) = 2 a(0)."""
    for rule in rules:
        low, high = _shifts(rule, names, recurrence.n)
        for k in range(recurrence.order - (high - low)):
            yield substitute(rule, {recurrence.n: span.low - low + k})


def _recurrence(rules: list[Expr], names: Sequence[str], n: Symbol) -> LinearRecurrence:
    if len(rules) != len(names):
        raise InputError(
            f"there must be one recurrence in {n} for each of {', '.join(names)}, "
            f"but there are {len(rules)}."
        )
    rows = [(rule, *_shifts(rule, names, n)) for rule in rules]
    order = int(max(high - low for _, low, high in rows))
    matrices = [sympy.zeros(len(names)) for _ in range(order + 1)]
    forcing = sympy.zeros(len(names), 1)
    for row, (rule, _, high) in enumerate(rows):
        rule = substitute(rule, {n: n + order - high})
        marks = {f: sympy.Dummy() for f in _calls(rule, names)}
        marked = rule.xreplace(marks)
        for f, mark in marks.items():
            if not marked.is_polynomial(mark) or (slope := marked.diff(mark)).has(*marks.values()):
                raise InputError(f"{plain(rules[row])} = 0 is not linear in {f.func.__name__}.")
            matrices[f.args[0] - n][row, names.index(f.func.__name__)] = slope
        forcing[row] = marked.xreplace(dict.fromkeys(marks.values(), S.Zero))
    return LinearRecurrence(n, matrices, forcing)


def _index_range(
    boundary: list[Expr], names: Sequence[str], recurrence: LinearRecurrence, facts: Assumptions
) -> IndexRange:
    """From the first boundary value on, or between two ends, or down from a last value."""
    n, order = recurrence.n, recurrence.order
    points = {f.args[0] for gap in boundary for f in _calls(gap, names)}
    ranges = [s.limits[0] for s in sympy.Tuple(*boundary).atoms(held.Sum)]
    ranges += [s.args[1:3] for s in sympy.Tuple(*boundary).atoms(held.Limit)]
    points = {x for x in points if not x.has(*(index for index, *_ in ranges))}
    points |= {end for _, *ends in ranges for end in ends}
    numbers = sorted(x for x in points if x.is_Integer)
    symbolic = sorted(points - {*numbers, oo}, key=lambda x: x.as_coeff_Add()[0])
    lowest = [x for x in symbolic if all(facts.is_nonnegative(y - x) for y in points - {oo})]
    highest = [x for x in symbolic if all(facts.is_nonnegative(x - y) for y in points - {oo})]
    if lowest and highest and oo not in points and not (highest[0] - lowest[0]).is_number:
        return IndexRange(lowest[0], highest[0])
    if any(not x.free_symbols or not (x - symbolic[0]).is_Integer for x in symbolic):
        raise InputError("boundary values must be at integers whose order the assumptions give.")
    floor = facts.bounds(n)[0]
    floor = held.ceiling(floor) if floor.is_finite else S.Zero
    if oo in points:
        return IndexRange(numbers[0] if numbers else floor, oo)
    if symbolic and numbers:
        return IndexRange(numbers[0], symbolic[-1])
    if symbolic and facts.is_nonnegative(n - symbolic[0]):
        return IndexRange(symbolic[0], oo)
    if symbolic or (numbers and facts.is_nonnegative(numbers[-1] - n) and floor < numbers[0]):
        return IndexRange(
            S.Zero if floor <= 1 else floor, (symbolic or numbers)[-1], is_backward=True
        )
    if numbers and numbers[-1] - numbers[0] >= order and len(boundary) <= order * len(names):
        return IndexRange(numbers[0], numbers[-1])
    return IndexRange(numbers[0] if numbers else floor, oo)


def _with_ends(facts: Assumptions, span: IndexRange, order: int) -> Assumptions:
    """The ends are integers, far enough apart to hold the boundary values."""
    ends = [end for end in (span.low, span.high) if end.free_symbols]
    facts = facts.assuming(
        integers=[end.as_coeff_Add()[1] for end in ends if not facts.is_integer(end)]
    )
    if span.high != oo and not facts.implies(wide := span.high >= span.low + order - 1):
        facts = facts.assuming(wide)
    facts.require_consistency()
    return facts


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
    return gap.xreplace({f: terms[f.func.__name__](f.args[0]) for f in _calls(gap, [*terms])})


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
