"""Slips that show in the form of an equation, even one that defines its left side.

None of these is a counterexample, so each makes a step doubtful and no more.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import product

from derive.manuscript.claims import WrittenClaim, quantities
from derive.manuscript.judging.evidence import TINY, Setting
from derive.manuscript.linear import is_moment
from derive.manuscript.results import Step
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, variable_of
from derive.notation.tree import Node

_WITHOUT_UNITS = re.compile(r"[A-Zfijkmnpqrw]|pi|rho|.*\W.*")  # counts, shares and indicators
_VARIABLES = set("stuvxyz")
_ONE = tree.Number("1")
_DECORATION = re.compile(r"(hat|bar|tilde|star|prime)*(_.*)?$")


def verdict(readings: Sequence[WrittenClaim], setting: Setting, is_midway: bool) -> Step | None:
    """A doubt, if every reading has a misprint. A step `is_midway` after the first of its chain."""
    reasons = []
    for claim in readings:
        if not (reason := next(_misprints(claim, setting, is_midway), None)):
            return None
        reasons.append(reason)
    return Step("doubtful", reasons[0])


def _misprints(claim: WrittenClaim, setting: Setting, is_midway: bool) -> Iterator[str]:
    for side, other in (claim.sides, claim.sides[::-1]):
        if is_midway and side is claim.left:
            continue  # it was the right side of the step before
        for binder in filter(variable_of, tree.walk(side)):
            yield from _empty_range(binder)
            yield from _wrong_index(binder, side, other)
        yield from _wrong_variable(side, other)
    yield from _unused_arguments(claim, setting)
    if is_midway and not (setting.justified or setting.special or setting.posed):
        yield from _uneven_degrees(claim, setting)


# The variable of a sum or an integral


def _empty_range(binder: Node) -> Iterator[str]:
    match binder:
        case tree.Call("Integral" | "Sum", (_, tree.Items((_, low, high)))):
            if low == high and tree.Constant("oo") in tree.walk(low):
                yield f"Both limits are {plain(low)}."


def _wrong_index(binder: Node, side: Node, other: Node) -> Iterator[str]:
    """A sum over i of x_j, where nothing else says what j is."""
    match binder:
        case tree.Call(
            "Sum" | "Product", (body, tree.Items((tree.Name("i" | "j" | "k" as own), *_)))
        ):
            if own not in _letters(body):
                rest = _letters(other) | _letters(_without(side, body))
                rest |= {plain(x) for x in map(variable_of, tree.walk(body)) if x}
                for index in sorted(_subscripts(body) & set("ijk") - rest):
                    yield f"It runs over {own}, but its term has the index {index}."


def _wrong_variable(side: Node, other: Node) -> Iterator[str]:
    """In `f(x) = Integral(f(x, y), x)`, the left side keeps the variable that is integrated out."""
    match side:
        case tree.Call("Sum" | "Integral", (body, tree.Items((tree.Name(own), *limits)))):
            if own not in _points(other) or any(map(free_names, limits)):
                return
            calls = (call for call in tree.walk(body) if own in _points(call))
            beside = {plain(x) for call in calls for x in getattr(call, "arguments", ())}
            for name in sorted(beside & _VARIABLES & free_names(side) - _letters(other)):
                yield f"It runs over {own}, but the other side has {own} and lacks {name}."


def _points(node: Node) -> set[str]:
    """The symbols at which a function or a probability is taken: x in f(x) or E[Y | X = x]."""
    if isinstance(node, tree.Operator):
        parts = node.given if is_moment(node) else (*node.arguments, *node.given)
    else:
        parts = node.arguments if isinstance(node, tree.Apply) else ()
    values = (x.sides[-1] if isinstance(x, tree.Relation) else x for x in parts)
    return {x.text for x in values if isinstance(x, tree.Name)}


def _without(node: Node, part: Node) -> Node:
    return _ONE if node is part else tree.map_children(node, lambda x: _without(x, part))


def _subscripts(node: Node) -> set[str]:
    """The lone letters that are written as subscripts."""
    found = set()
    for part in tree.walk(node):
        if isinstance(part, tree.Name):
            found.add(part.text.partition("_")[2])
        elif isinstance(part, tree.Index):
            found |= set(map(plain, part.indices))
    return found


def _letters(node: Node) -> set[str]:
    """The symbols, bound or free, and every letter in their subscripts and in quoted notation."""
    names = {x.text for x in tree.walk(node) if isinstance(x, tree.Name)}
    quoted = [x.text for x in tree.walk(node) if isinstance(x, tree.Text)]
    return names.union(*(name.partition("_")[2] for name in names), *quoted)


# Definitions


def _unused_arguments(claim: WrittenClaim, setting: Setting) -> Iterator[str]:
    """`f(a, b)` is given in as many other letters, of which the text around it says nothing."""
    left, right = claim.sides
    value = WrittenClaim(_ONE, "=", right)
    if not _points(left) or not value.is_explicit or value.size < TINY:
        return
    arguments = _points(left) & set(map(plain, getattr(left, "arguments", ())))
    written, named = ({_stem(name) for name in _letters(side)} for side in (right, left))
    unused = sorted(name for name in arguments if _stem(name) not in written)
    strays = sorted({_stem(name) for name in quantities(right)} - named)
    is_renamed = unused and len(unused) == len(strays) and "".join(unused + strays).islower()
    is_explained = setting.scope.glossary.concerning(value)
    if is_renamed and not is_explained and setting.nearby().isdisjoint(strays):
        yield (
            f"The right side lacks {', '.join(unused)}. It has {', '.join(strays)}, which the text "
            "around it does not mention."
        )


# Dimensions


class _NoDegree(Exception):
    """The letter is inside a function, or is added to a pure number."""


def _uneven_degrees(claim: WrittenClaim, setting: Setting) -> Iterator[str]:
    """Dimensional analysis: all terms keep their degree in a letter, such as the a of a_1, a_2."""
    left, right = ({_stem(name) for name in quantities(side)} for side in claim.sides)
    for stem in sorted(left) if left == right else ():
        family = {name for name in claim.quantities if _stem(name) == stem}
        if _WITHOUT_UNITS.fullmatch(stem) or len(family) < 2:
            continue
        if any(names <= family for names in setting.scope.tied):
            continue
        try:
            before, after = (_degrees(side, family) for side in claim.sides)
        except _NoDegree:
            continue
        if len(before) == 1 and before < after:
            yield (
                f"Every term on the left has degree {min(before)} in {stem}, but one on the right "
                f"has degree {min(after - before)}."
            )


def _stem(name: str) -> str:
    return _DECORATION.sub("", name, count=1)


def _degrees(node: Node, family: Collection[str]) -> set[Fraction]:
    """The degrees of the terms, once it is multiplied out."""

    def times(*factors: Node) -> set[Fraction]:
        return {Fraction(sum(x)) for x in product(*(_degrees(x, family) for x in factors))}

    if quantities(node).keys().isdisjoint(family):
        return {Fraction(0)}
    match node:
        case tree.Name() | tree.Index():
            return {Fraction(1)}
        case tree.Neg(inner) | tree.Call("Sum" | "Abs", (inner, *_)) | tree.Operator("E", (inner,)):
            return _degrees(inner, family)
        case tree.Add(terms) if 0 not in (found := set().union(*map(times, terms))):
            return found
        case tree.Mul(factors) | tree.Operator("Cov", factors):
            return times(*factors)
        case tree.Operator("Var", (inner,)):
            return times(inner, inner)
        case tree.Div(above, below) if len(divisor := times(below)) == 1:
            return {degree - min(divisor) for degree in times(above)}
        case tree.Pow(base, tree.Number(digits)):
            return {degree * Fraction(digits) for degree in times(base)}
        case tree.Call("sqrt", (inner,)):
            return {degree / 2 for degree in times(inner)}
    raise _NoDegree
