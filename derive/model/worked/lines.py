"""Applying the moves to each sum and integral in a line, and checking the lines that result."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import sympy
from sympy import Indexed

from derive.errors import InputError
from derive.model import algebra
from derive.model.exhibits import Prose
from derive.model.worked import integrals, sums
from derive.model.worked.moves import MAX_SECONDS, Move, Problem, Summand, Worked, inside_first
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import bound_by, names_in
from derive.notation.layout import times
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, budget, verify
from derive.proof.claims.binders import BINDERS, peel
from derive.proof.decide import guarded
from numeric import held

MAX_LINES = 6
MAX_ROUNDS = 12
MAX_PROBLEMS = 4
MAX_CHARACTERS = 400
MAX_TOTAL_SECONDS = 4.0

_PREPARATIONS = (("take out constants",), ("collect powers",))  # no help on their own
_ONE = tree.Number("1")
Progress = dict[Node, list[Summand]]  # what each sum or integral of the first line has become


class WorkedLine(NamedTuple):
    """A line, and the proof that it equals the one before."""

    line: Node
    reason: Prose
    verdict: Verdict


def worked_lines(
    start: Node, result: Node, leap: Verdict, facts: Assumptions, taken: Collection[str]
) -> list[WorkedLine]:
    """Proved lines between `start` and `result`, which `leap` proves equal."""
    lines: list[WorkedLine] = []
    suggested = _suggested(start, facts, frozenset({*taken, *names_in(start)}))
    with budget.time_limit(MAX_TOTAL_SECONDS), budget.collecting_notes():
        # If time runs out, or SymPy fails, the lines so far are kept.
        guarded(lines.extend, islice(_proved(suggested, start, result, leap, facts), MAX_LINES))
    return [] if all(line.reason in _PREPARATIONS for line in lines) else lines


def _proved(
    suggested: Iterable[tuple[Node, Prose]],
    last: Node,
    result: Node,
    leap: Verdict,
    facts: Assumptions,
) -> Iterator[WorkedLine]:
    """Each line is proved equal to the result, and so to the line before, with no new condition."""
    before = leap
    passed_over: Prose = ()
    for line, reason in suggested:
        if plain(line) == plain(last):
            continue
        reason = (*passed_over, "; ", *reason) if passed_over else reason
        verdict = _checked(line, result, facts)
        if verdict.status == "refuted":
            return
        if verdict.status != "proved" or not {*verdict.conditions} <= {*leap.conditions}:
            passed_over = reason
            continue
        yield WorkedLine(line, reason, replace(Verdict.combine([before, verdict]), steps=()))
        last, before, passed_over = line, verdict, ()


def _checked(line: Node, result: Node, facts: Assumptions) -> Verdict:
    if len(plain(line)) <= MAX_CHARACTERS:
        with suppress(InputError):
            return verify(line, result, assume=facts, timeout=MAX_SECONDS)
    return Verdict("undecided", "The line is too long to help, or has no value.")


def _suggested(
    start: Node, facts: Assumptions, taken: frozenset[str]
) -> Iterator[tuple[Node, Prose]]:
    """Each round makes the earliest move that fits, on every problem that it fits."""
    problems = {node: _problem(node, facts, taken) for node in _binders(start)}
    progress: Progress = {n: [Summand(sympy.S.One, p)] for n, p in problems.items() if p}
    if len(progress) > MAX_PROBLEMS:
        return
    changed: set[Node] = set()
    for _ in range(MAX_ROUNDS):
        if not (made := _next_move(progress)):
            return
        for node, summands in progress.items():
            if any(s.rest in made for s in summands):
                progress[node] = [new for s in summands for new in _after(s, made)]
                changed.add(node)
        yield _written(start, {node: progress[node] for node in changed}), _reason(made.values())


def _binders(node: Node) -> Iterator[Node]:
    """The outermost parts that bind a variable."""
    if bound_by(node) or (isinstance(node, tree.Call) and node.function == "Derivative"):
        yield node
    else:
        for part in tree.children(node):
            yield from _binders(part)


def _problem(node: Node, facts: Assumptions, taken: frozenset[str]) -> Problem | None:
    e = to_sympy(node)
    if not isinstance(e, held.Sum | held.Integral) or len(e.limits[-1]) < 3 or e.has(Indexed):
        return None
    kind = held.Sum if isinstance(e, held.Sum) else held.Integral
    f, (x, lo, hi) = peel(e)
    return Problem(kind, f, x, lo, hi, facts, taken)


def _next_move(progress: Progress) -> dict[Problem, Worked]:
    rests = (summand.rest for summands in progress.values() for summand in summands)
    problems = list(dict.fromkeys(rest for rest in rests if isinstance(rest, Problem)))
    if nested := [p for p in problems if p.f.has(*BINDERS)]:
        return {p: worked for p in nested if (worked := inside_first(p))}
    moves: list[tuple[type, Move]] = [(held.Integral, move) for move in integrals.MOVES]
    for kind, move in moves + [(held.Sum, move) for move in sums.MOVES]:
        if made := {p: worked for p in problems if p.kind is kind and (worked := move(p))}:
            return made
    return {}


def _after(summand: Summand, made: dict[Problem, Worked]) -> list[Summand]:
    if not isinstance(summand.rest, Problem) or summand.rest not in made:
        return [summand]
    return [new.times(summand.constant) for new in made[summand.rest].summands]


def _reason(moves: Collection[Worked]) -> Prose:
    """One reason for a move that was made in several places."""
    reasons = list(dict.fromkeys(move.reason for move in moves))
    if len(reasons) == 1:
        return reasons[0]
    words = (part.strip(", ") for reason in reasons for part in reason if isinstance(part, str))
    return ("; ".join(dict.fromkeys(words)).replace("antiderivative", "integrate") or "expand",)


def _written(node: Node, progress: Progress) -> Node:
    if node in progress:
        return algebra.total([_product(summand) for summand in progress[node]])
    if bound_by(node):
        return node
    new = tree.map_children(node, lambda part: _written(part, progress))
    return algebra.total(list(new.terms)) if isinstance(new, tree.Add) else new


def _product(summand: Summand) -> Node:
    """The constant beside the value, so that a reader sees where each came from."""
    constant, rest = summand
    if isinstance(rest, sympy.Expr) and rest.as_coeff_Mul()[0].is_negative:
        constant, rest = -constant, -rest
    if constant.as_coeff_Mul()[0].is_negative:
        return tree.Neg(_product(Summand(-constant, rest)))
    if rest == 0 or rest == 1:
        return from_sympy(constant * rest)
    shown = rest.expr if isinstance(rest, Problem) else rest
    node = shown if isinstance(shown, Node) else from_sympy(shown)
    if constant == 1:
        return node
    front = from_sympy(constant)
    if isinstance(node, tree.Div) and not isinstance(front, tree.Div):
        return tree.Div(_times(front, node.numerator), node.denominator)
    is_simple = not (isinstance(rest, Problem) or isinstance(node, tree.Div | tree.Add))
    if is_simple and isinstance(front, tree.Div) and front.numerator == _ONE:
        return tree.Div(node, front.denominator)
    return _times(front, node)


def _times(*factors: Node) -> Node:
    flat = (x for f in factors for x in (f.factors if isinstance(f, tree.Mul) else (f,)))
    return times([x for x in flat if x != _ONE])
