"""Applying the moves to each sum and integral in a line, and writing the lines that result."""

from collections.abc import Collection, Iterator

import sympy
from sympy import Expr, Indexed

from derive.model import algebra
from derive.model.binder_facts import is_binder
from derive.model.exhibits import Prose
from derive.model.worked import integrals, sums
from derive.model.worked.moves import Move, Problem, Suggestion, Summand, Worked, inside_first
from derive.notation import from_sympy, to_sympy, tree
from derive.notation.editing import names_in
from derive.notation.layout import times
from derive.notation.tree import Node
from derive.proof import Assumptions
from derive.proof.claims.binders import peel
from derive.proof.search.tidying import length
from numeric import held

MAX_ROUNDS = 12
MAX_PROBLEMS = 4

_ONE = tree.Number("1")
Progress = dict[Node, list[Summand]]  # what each sum or integral of the first line has become


def suggested(start: Node, facts: Assumptions, taken: Collection[str]) -> Iterator[Suggestion]:
    """Each round makes the earliest move that fits, on every problem that it fits."""
    taken = frozenset({*taken, *names_in(start)})
    problems = {node: _problem(node, facts, taken) for node in outermost_binders(start)}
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


def outermost_binders(node: Node) -> Iterator[tree.Call]:
    """The outermost parts that bind a variable."""
    if is_binder(node):
        yield node
    else:
        for part in tree.children(node):
            yield from outermost_binders(part)


def _problem(node: Node, facts: Assumptions, taken: frozenset[str]) -> Problem | None:
    e = to_sympy(node)
    if not isinstance(e, held.Sum | held.Integral) or len(e.limits[-1]) < 3:
        return None
    kind = held.Sum if isinstance(e, held.Sum) else held.Integral
    f, (x, lo, hi) = peel(e)
    is_over_data = any(x in entry.free_symbols for entry in f.atoms(Indexed))
    return None if is_over_data else Problem(kind, f, x, lo, hi, facts, taken)


def _next_move(progress: Progress) -> dict[Problem, Worked]:
    rests = (summand.rest for summands in progress.values() for summand in summands)
    problems = list(dict.fromkeys(rest for rest in rests if isinstance(rest, Problem)))
    moves: list[tuple[type, Move]] = [(held.Integral, move) for move in integrals.MOVES]
    moves += [(held.Sum, move) for move in sums.MOVES]
    if nested := [p for p in problems if p.is_nested]:
        problems, moves = nested, [(held.Integral, integrals.narrow), (object, inside_first)]
    for kind, move in moves:
        if made := {p: done for p in problems if issubclass(p.kind, kind) and (done := move(p))}:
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
    summands = [x for x in _summands(node, progress) if x.rest != 0]
    if summands and summands[0].is_negative:  # no leading minus, if there is a choice
        summands.sort(key=lambda summand: summand.is_negative)
    return algebra.total([_product(summand) for summand in summands])


def _summands(node: Node, progress: Progress) -> list[Summand]:
    """The line as a sum, with the factors around each problem joined to those that it gave up."""

    def is_changed(part: Node) -> bool:
        return any(x in progress for x in outermost_binders(part))

    if node in progress:
        return progress[node]
    match node:
        case tree.Add(terms):
            return [summand for term in terms for summand in _summands(term, progress)]
        case tree.Neg(inner):
            return [x.times(sympy.S.NegativeOne) for x in _summands(inner, progress)]
        case _ if not is_changed(node):
            return [Summand(sympy.S.One, node)]
        case tree.Group(inner):
            return _summands(inner, progress)
        case tree.Mul(factors) if len(moving := [*filter(is_changed, factors)]) == 1:
            others = to_sympy(times([x for x in factors if x is not moving[0]]))
            return [x.times(others) for x in _summands(moving[0], progress)]
        case tree.Div(top, bottom) if not any(outermost_binders(bottom)):
            return [x.times(1 / to_sympy(bottom)) for x in _summands(top, progress)]
        case tree.Div(top, bottom) if len(below := _summands(bottom, progress)) == 1:
            if cancelled := _cancelled(_summands(top, progress), below[0]):
                return [Summand(sympy.S.One, cancelled)]
    return [Summand(sympy.S.One, tree.map_children(node, lambda x: _written(x, progress)))]


def _cancelled(above: list[Summand], below: Summand) -> Node | None:
    """A ratio without the constant that its two sides share, if they share one."""

    def size(summands: list[Summand]) -> int:
        return sum(length(x.constant) for x in summands)

    divided = [x.times(1 / below.constant) for x in above]
    if size(divided) >= size([*above, below]) - 1:
        return None
    bottom = _product(Summand(sympy.S.One, below.rest))
    return tree.Div(algebra.total([_product(x) for x in divided]), bottom)


def _product(summand: Summand) -> Node:
    """The constant beside the value, so that a reader sees where each came from."""
    constant, rest = summand
    if isinstance(rest, Expr) and rest.as_coeff_Mul()[0].is_negative:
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
