"""What an exported function asks of its arguments."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import sympy

from numeric.export.domain import Domain, Range, clause
from numeric.export.forms import graph_of, ordered_sum, portable
from numeric.graph import Node, call, node, rewrite

ENTRY = node("input", value="(entry)")  # each entry of some data


class Guard(NamedTuple):
    """A condition, and the same for a message. If it is about data, it is a condition on ENTRY."""

    condition: Node
    text: str
    data: str = ""


def guards(domain: Domain) -> Iterator[Guard]:
    """The conditions that together define a domain."""
    for name in domain.names:
        r, is_data = domain.range_of(name), name in domain.data
        x = ENTRY if is_data else node("input", value=name)
        is_any_length = name in domain.lengths and r.low <= 0 and r.high == math.inf
        tests = [] if is_any_length else [*_in_range(x, r)]
        if r.is_integer and name not in domain.lengths:
            tests.append(node("eq", call("floor", x), x))
        if tests:
            condition = node("and", *tests) if tests[1:] else tests[0]
            yield Guard(condition, _harmless(r.text(name)), name if is_data else "")
    for relation in domain.relations:
        condition = rewrite([portable(graph_of(relation)).args[0]], _exactly)[0]
        yield Guard(condition, _harmless(clause(relation)))


def _in_range(x: Node, r: Range) -> Iterator[Node]:
    if r.low == -r.high and r.high < math.inf and r.low_is_open == r.high_is_open:
        yield node("lt" if r.high_is_open else "le", call("abs", x), _number(r.high))
    else:
        if r.low > -math.inf:
            yield node("lt" if r.low_is_open else "le", _number(r.low), x)
        if r.high < math.inf:
            yield node("lt" if r.high_is_open else "le", x, _number(r.high))
    if r.smallest:
        size = x if r.low == 0 else call("abs", x)
        yield node("or", node("le", _number(r.smallest), size), node("eq", x, 0))


def _number(x: object) -> sympy.Rational:
    return sympy.Rational(x)


def _exactly(x: Node) -> Node | None:
    """p + q < 1 as 0 < 1 - p - q, added in the order that keeps the sign right."""
    if x.op in ("lt", "le") and (gap := ordered_sum(x.args[1] - x.args[0])):
        return node(x.op, 0, gap)
    return None


def _harmless(text: str) -> str:
    """Text that is safe inside a string of any of the languages."""
    return re.sub(r"[^\w <>=!+*/().,^|&\[\]-]", "?", text, flags=re.ASCII)
