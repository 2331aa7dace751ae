"""A textbook's moves on a derivative or a limit."""

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, Symbol, oo

from derive.model import algebra
from derive.model.binder_facts import is_binder
from derive.model.worked.moves import MAX_SECONDS, Suggestion, has_work_left
from derive.notation import from_sympy, to_sympy, tree
from derive.notation.editing import replace_names, replace_parts
from derive.notation.tree import Node
from derive.proof import Assumptions, closed_form
from derive.proof.claims.binders import BINDERS
from derive.proof.search.tidying import factor, length
from numeric import held

MAX_ROUNDS = 4
MAX_GROWTH = 8  # symbols that L'Hôpital's rule may add


def suggested(line: Node, facts: Assumptions) -> Iterator[Suggestion]:
    """Each round moves the innermost derivatives, or else the innermost limits."""
    for _ in range(MAX_ROUNDS):
        calls = [x for x in tree.walk(line) if is_binder(x) and _is_explicit(x.arguments[0])]
        for function, move in _MOVES.items():
            if made := {
                x: new for x in calls if x.function == function and (new := move(x, facts))
            }:
                break
        else:
            return
        line = replace_parts(line, {call: new for call, (new, _) in made.items()})
        yield line, next(iter(made.values()))[1]


def _is_explicit(body: Node) -> bool:
    has_operator = any(isinstance(x, tree.Operator | tree.Apply) for x in tree.walk(body))
    return not (has_operator or has_work_left(to_sympy(body)))


def _differentiate(call: tree.Call, facts: Assumptions) -> Suggestion | None:
    """Once, or all at once if the order is above 2."""
    e = to_sympy(call)
    if not isinstance(e, held.Derivative) or not all(n.is_Integer for _, n in e.variable_count):
        return None
    xs = [x for x, n in e.variable_count for _ in range(n)]
    now, later = (xs, []) if len(xs) > 2 else (xs[:1], xs[1:])
    rule = _rule(e.expr, xs[0]) if len(now) == 1 else "differentiate"
    slope = _quotient(e.expr, *now) if rule == "quotient rule" else from_sympy(_slope(e.expr, *now))
    line = tree.Call("Derivative", (slope, from_sympy(later[0]))) if later else slope
    return line, (rule,)


def _slope(f: Expr, *xs: Symbol) -> Expr:
    """The derivative, with its terms kept apart."""
    return held.hold(Add(*map(_joined, Add.make_args(held.release(f).diff(*xs)))))


def _quotient(f: Expr, x: Symbol) -> Node:
    """(u' v - u v')/v^2."""
    u, v = sympy.fraction(f)
    above = algebra.total([from_sympy(_slope(u, x) * v), from_sympy(-u * _slope(v, x))])
    return tree.Div(above, from_sympy(v**2))


def _joined(term: Expr) -> Expr:
    return min(term, sympy.powsimp(term, combine="exp"), key=length)


def _rule(f: Expr, x: Symbol) -> str:
    """The name of the outermost rule."""
    f = f.as_independent(x, as_Add=False)[1]
    if f.has(held.Sum):
        return "differentiate each term"
    if f.is_Mul:
        top, bottom = sympy.fraction(f)
        return "quotient rule" if top.has(x) and bottom.has(x) else "product rule"
    is_composed = not f.is_Add and any(part.has(x) and part != x for part in f.args)
    return "chain rule" if is_composed else "differentiate"


def _put_in(call: tree.Call, facts: Assumptions) -> Suggestion | None:
    body, x, point = call.arguments
    if not isinstance(x, tree.Name):
        return None
    value = from_sympy(to_sympy(replace_names(body, {x.text: point})))
    return value, ("put ", tree.Relation((x, point), ("=",)))


def _limit(call: tree.Call, facts: Assumptions) -> Suggestion | None:
    """The move for an indeterminate form: 1^oo, 0^0, 0 oo, 0/0 or oo/oo."""
    f, x, point = map(to_sympy, call.arguments[:3])

    def of(g: Expr | Node) -> Node:
        return tree.Call(
            "Limit", (g if isinstance(g, Node) else from_sympy(g), *call.arguments[1:])
        )

    def ratio(top: Expr, bottom: Expr) -> Node:
        is_whole = not bottom.has(x)
        return of(top / bottom if is_whole else tree.Div(from_sympy(top), from_sympy(bottom)))

    def value(g: Expr) -> Expr | None:
        found, proof = closed_form(of(g), facts, timeout=MAX_SECONDS)
        return found if proof.status == "proved" and not found.has(*BINDERS) else None

    if f.is_Pow and f.base.has(x) and f.exp.has(x):
        return tree.Call("exp", (of(f.exp * held.log(f.base)),)), ("take logarithms",)
    top, bottom = _as_ratio(f, x)
    ends = {value(top), value(bottom)} if bottom.has(x) else {None}
    if not (ends == {0} or ends <= {oo, -oo}):
        return None if (end := value(f)) is None else (from_sympy(end), ("take the limit",))
    if f.is_rational_function(x) and not point.is_infinite:
        return of(factor(f, facts)), ("cancel the common factor",)
    if top.is_polynomial(x) and bottom.is_polynomial(x):
        power = x ** sympy.degree(bottom, x)
        divided = (sympy.expand(part / power) for part in (top, bottom))
        return ratio(*divided), ("divide through by ", from_sympy(power))
    above, below = _slope(top, x), _slope(bottom, x)
    if sympy.denom(above).has(x) or sympy.denom(below).has(x):
        above, below = sympy.fraction(factor(above / below, facts))
    if length(above / below) > length(f) + MAX_GROWTH:  # the rule is getting nowhere
        return None
    as_ratio = tree.Div(from_sympy(top), from_sympy(bottom))
    is_plain = (top, bottom) == sympy.fraction(f)
    return ratio(above, below), ("L'Hôpital's rule",) if is_plain else (
        "L'Hôpital's rule on ",
        as_ratio,
    )


def _as_ratio(f: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """Over one denominator. In x log(x), the factor beside the logarithm goes below."""
    top, bottom = sympy.fraction(sympy.together(f) if f.is_Add else f)
    logs = Mul(*(g for g in Mul.make_args(top) if isinstance(g, held.log) and g.has(x)))
    if not bottom.has(x) and logs != 1 and (top / logs).has(x):
        return logs, bottom * logs / top
    return top, bottom


_MOVES = {"Derivative": _differentiate, "Subs": _put_in, "Limit": _limit}
