"""Notation with a variable of its own: sums, products, integrals and limits."""

import re
from typing import TYPE_CHECKING

from derive.notation import tree
from derive.notation.tex.differentials import (
    as_symbol,
    at_differential,
    is_differential_form,
    read_differential,
)
from derive.notation.tex.shapes import free_names, product, replaced, total, variable_of
from derive.notation.tex.symbols import letters_in, name_of, read_symbol
from derive.notation.tex.tokens import Token, Tokens, Unreadable, flattened, spelled, split
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.notation.tex.parser import Parser

_INFINITY = tree.Constant("oo")
_STARTS_OPTIMUM = (r"\arg", r"\operatorname", r"\mathrm", r"\text")
_ONE = tree.Number("1")


def series(parser: "Parser") -> Node:
    r"""Read a \sum or a \prod."""
    sign = parser.take()
    function = "Sum" if sign.text == r"\sum" else "Product"
    below, above = parser.scripts()
    if function == "Sum" and parser.context.opaque and len(pair := split(below, r"\ne")) == 2:
        return _off_diagonal(parser, _variable(parser, pair[0]), _variable(parser, pair[1]), above)
    ranges = _ranges(parser, below, above)
    parser.attempt.seen.spans |= {limits for _, limits in ranges if len(limits) == 2}
    names = [index.text for index, _ in ranges]
    parser.attempt.indices += names
    first = _up_to_a_dot(parser, names) if function == "Product" else None
    body = first or _reach(parser, parser.signed(parser.term), names)
    del parser.attempt.indices[-len(names) :]
    body, after = _trimmed(parser, body, names, sign)
    for index, limits in reversed(ranges):
        body = tree.Call(function, (body, tree.Items((index, *limits))), at=sign.at)
    return product([body, *after])


def _off_diagonal(parser: "Parser", i: tree.Name, j: tree.Name, above: Tokens) -> Node:
    r"""Read the term of `\sum_{i \ne j}`: a whole sum, less the terms with i = j.

    It runs over both indices if the term has both and no outer sum has either.
    """
    outer = parser.attempt.indices
    i, j = (j, i) if i.text in outer else (i, j)
    limits = _usual_limits(parser, above) or (tree.Text("every i"),)
    is_inner = j.text in outer
    outer += [i.text, j.text]
    term = parser.signed(parser.term)
    del outer[-2:]

    def over(index: tree.Name, body: Node) -> Node:
        return tree.Call("Sum", (body, tree.Items((index, *limits))))

    rest = tree.Group(tree.Add((over(i, term), tree.Neg(replaced(term, {i: j})))))
    both = not is_inner and j.text in free_names(term) and parser.usually("both indices")
    return over(j, rest) if both else rest


def _usual_limits(parser: "Parser", above: Tokens) -> tuple[Node, ...]:
    """From 1 to the upper limit if that is written, or else those of the other sums nearby."""
    if above:
        return _ONE, parser.read(above)
    spans = parser.context.near.spans
    return next(iter(spans)) if len(spans) == 1 else ()


def _ranges(
    parser: "Parser", below: Tokens, above: Tokens
) -> list[tuple[tree.Name, tuple[Node, ...]]]:
    """Each index with its two limits, or with the name of the set that it runs over."""
    halves, bounds = split(below, "="), split(below, r"\le")
    if len(halves) == 2 and above:
        limits = (parser.read(halves[1]), parser.read(split(above, "=")[-1]))
        return [(_variable(parser, index), limits) for index in split(halves[0], ",")]
    if len(bounds) == 3 and not above and len(pair := split(bounds[1], "<")) == 2:
        i, j = (_variable(parser, index) for index in pair)
        low, high = parser.read(bounds[0]), parser.read(bounds[2])
        return [(i, (low, high)), (j, (tree.Add((i, _ONE)), high))]
    if len(bounds) == 3 and not above:
        return [(_variable(parser, bounds[1]), (parser.read(bounds[0]), parser.read(bounds[2])))]
    if len(halves := split(below, r"\ge")) == 2 and not above and spelled(halves[1]).isdigit():
        return [(_variable(parser, halves[0]), (parser.read(halves[1]), _INFINITY))]
    if not parser.context.opaque:
        raise parser.refuse(r"write both limits, as in \sum_{i=1}^{n}")
    if len(pair := split(below, "<")) == 2 and (ends := _usual_limits(parser, above)):
        i, j = (_variable(parser, index) for index in pair)
        if {i.text, j.text}.isdisjoint(parser.attempt.indices):
            return [(i, ends), (j, (tree.Add((i, _ONE)), ends[1]))]
    index, *domain = split(below, r"\in")
    variable = _variable(parser, index) if below else _unwritten_index(parser)
    where = spelled(domain[0]) if domain else f"every {variable.text}"
    letters = letters_in([*(domain[0] if domain else ()), *above])
    if not set(letters).isdisjoint(parser.attempt.indices):
        raise parser.refuse("the range of this sum depends on another index")
    return [(variable, (tree.Text(where + (f" to {spelled(above)}" if above else "")),))]


def _unwritten_index(parser: "Parser") -> tree.Name:
    ahead = list(flattened(parser.tokens[parser.position :]))
    subscripts = [token for before, token in zip(ahead, ahead[1:]) if before.text == "_"]
    found = set(letters_in(subscripts)) & set("ijk") - set(parser.attempt.indices)
    if len(found) != 1:
        raise parser.refuse("the index of this sum is not written")
    return tree.Name(found.pop())


def _variable(parser: "Parser", tokens: Tokens) -> tree.Name:
    cursor = parser.over(tokens)
    name = name_of(read_symbol(cursor), cursor)
    if cursor.next.text:
        raise cursor.refuse(f"the range {spelled(tokens):.40} is not known notation")
    return tree.Name(name)


def _reach(parser: "Parser", first: Node, names: list[str]) -> Node:
    """A body may go on over further terms that mention its variable."""
    terms = [first]
    while parser.next.text in ("+", "-"):
        rest = split(parser.tokens[parser.position + 1 :], "+", "-", "=")[0]
        if any(token.text in READERS for token in flattened(rest)):
            break
        if set(letters_in(rest)).isdisjoint(names) or not parser.usually():
            break
        terms.append(parser.signed(parser.term))
    return total(terms)


def _up_to_a_dot(parser: "Parser", names: list[str]) -> Node | None:
    r"""In a manuscript, a product may end at the first \cdot after its index is last used."""
    term = split(parser.tokens[parser.position :], "+", "-")[0]
    dots = [i for i, token in enumerate(term) if token.text == r"\cdot"]
    end = next((i for i in dots if set(letters_in(term[i:])).isdisjoint(names)), None)
    if end is None or not parser.context.opaque or not parser.usually():
        return None
    parser.position += end
    return parser.read(term[:end])


def _trimmed(
    parser: "Parser", body: Node, names: list[str], sign: Token
) -> tuple[Node, list[Node]]:
    """Split off last factors that lack the index. To a product it matters where they belong."""
    factors = list(body.factors) if isinstance(body, tree.Mul) else [body]
    end = 1 + max(i for i, x in enumerate(factors) if not (i and free_names(x).isdisjoint(names)))
    if end == len(factors) or not parser.context.opaque:
        return body, []
    series = [i for i, x in enumerate(factors) if i >= end and variable_of(x)]
    if sign.text == r"\prod" and not parser.usually(("reach", sign.at), by_convention=True):
        return product(factors[:end]), factors[end:]
    end = series[0] if series else len(factors)
    return product(factors[:end]), factors[end:]


def integral(parser: "Parser") -> Node:
    r"""Read from \int to its differential."""
    sign = parser.take()
    below, above = parser.scripts()
    if sign.text == r"\iint":
        if below or above:
            raise Unreadable(sign.at, "a region of integration is not known notation")
        parser.splice(0, [sign._replace(text=r"\int")])
    parser.open_integrals += 1
    _lift_differential(parser)
    empty = at_differential(parser)
    body = _ONE if empty else parser.expression()
    parser.open_integrals -= 1
    if not at_differential(parser):
        raise parser.refuse("this integral has no differential such as dx")
    differential = read_differential(parser)
    if not parser.open_integrals and (at_differential(parser) or (empty and parser.at_factor())):
        raise parser.refuse("it is not clear where this integral ends")
    ends = [parser.read(split(x, "=")[-1]) for x in (below, above)] if below and above else []
    if isinstance(differential, tree.Name):
        variable = differential
    elif isinstance(differential, tree.Index):
        variable, body = as_symbol(differential, body, sign.at)
    else:  # d(g) is g' dx
        variable = _running(parser, differential, ends)
        body = tree.Mul((body, tree.Call("Derivative", (differential, variable))))
    parser.attempt.seen.variables.add(variable.text)
    if ends:
        limits = tuple(ends)
    elif (below or above) and parser.context.opaque:
        limits = (tree.Text(spelled([*below, *above])),)
    elif below or above:
        raise Unreadable(sign.at, "write both limits of this integral")
    elif parser.context.opaque:
        limits = (tree.Text(f"every {variable.text}"),)
    else:
        return tree.Call("Integral", (body, variable), at=sign.at)
    return tree.Call("Integral", (body, tree.Items((variable, *limits))), at=sign.at)


def _lift_differential(parser: "Parser") -> None:
    r"""Rewrite `\frac{f\,dt}{g}`, as the last factor of an integrand, to `\frac{f}{g} dt`."""
    tokens = list(parser.tokens)
    for i in range(parser.position, len(tokens) - 2):
        top = tokens[i + 1].inside
        if tokens[i].text != r"\frac" or is_differential_form(parser, tokens[i + 2].inside):
            continue
        for start in range(len(top)) if all(token.text != r"\int" for token in top) else ():
            cursor = parser.over(top[start:])
            if at_differential(cursor) and read_differential(cursor) and not cursor.next.text:
                numerator = tokens[i + 1]._replace(inside=top[:start] or (Token("1", top[0].at),))
                parser.tokens = [
                    *tokens[: i + 1],
                    numerator,
                    tokens[i + 2],
                    *top[start:],
                    *tokens[i + 3 :],
                ]
                return


def limit(parser: "Parser") -> Node:
    r"""Read a \lim. With no side written, it is from both."""
    at = parser.take().at
    below, _ = parser.scripts()
    arrows = {
        r"\to": "+-",
        r"\downarrow": "+",
        r"\searrow": "+",
        r"\uparrow": "-",
        r"\nearrow": "-",
    }
    halves = split(below, *arrows)
    if len(halves) != 2:
        raise Unreadable(at, r"write the variable and its target, as in \lim_{x \to 0}")
    variable, target = _variable(parser, halves[0]), halves[1]
    side = arrows[below[len(halves[0])].text]
    if len(target) > 1 and (mark := spelled(target[-1:]).strip("{}")) in ("+", "-"):
        side, target = mark, target[: -2 if target[-2].text in "^_" else -1]
    point = parser.read(target)
    parser.attempt.indices.append(variable.text)
    body = _reach(parser, parser.signed(parser.term), [variable.text])
    parser.attempt.indices.pop()
    sided = () if _INFINITY in tree.walk(point) else (tree.Text(side),)
    return tree.Call("Limit", (body, variable, point, *sided), at=at)


def optimum(parser: "Parser") -> Node | None:
    r"""Read `\arg\max_{0 < w < 1} f`, if that is what follows in a manuscript."""
    if not (parser.context.opaque and parser.next.text in _STARTS_OPTIMUM):
        return None
    for count in (1, 2):
        ahead = spelled(parser.tokens[parser.position : parser.position + count])
        name = re.sub(r"\\(operatorname|mathrm|text)|[^a-z]", "", ahead)
        if name in ("argmax", "argmin"):
            parser.position += count
            break
    else:
        return None
    below, _ = parser.scripts()
    sides = split(below, "<", r"\le", ">", r"\ge", r"\in")
    variable = _variable(parser, sides[len(sides) == 3])
    if len(split(below, r"\in")) > 1:
        bounds: tuple[Node, ...] = (tree.Text(spelled(below)),)
    else:
        bounds = (parser.read(below),) if len(sides) > 1 else ()
    return tree.Operator(name, (parser.expression(), variable), bounds)


def fraction(parser: "Parser") -> Node:
    r"""Read a \frac."""
    at = parser.take().at
    top, bottom = parser.argument(), parser.argument()
    return tree.Div(parser.read(top), parser.read(bottom), at=at)


def evaluated(parser: "Parser", body: Node) -> Node:
    """Read the scripts of `F|_{t=0}` or `[F]_a^b`."""
    below, above = parser.scripts()
    if not above and len(settings := split(below, ",")) > 1:
        pairs = [split(setting, "=") for setting in settings]
        if any(len(pair) != 2 for pair in pairs):
            raise parser.refuse("this subscript on a bracket is not known notation")
        for name, value in pairs:
            body = tree.Call("Subs", (body, _variable(parser, name), parser.read(value)))
        return body
    *named, low = split(below, "=")
    if len(named) > 1 or not (named or (below and above)):
        raise parser.refuse("this subscript on a bracket is not known notation")
    points = [parser.read(point) for point in (split(above, "=")[-1], low) if point]
    variable = _variable(parser, named[0]) if named else _running(parser, body, points)
    if variable.text not in free_names(body):
        raise parser.refuse(f"it is not written how this depends on {variable.text}")
    values: list[Node] = [
        tree.Call("Limit" if _INFINITY in tree.walk(point) else "Subs", (body, variable, point))
        for point in points
    ]
    return tree.Group(tree.Add((values[0], tree.Neg(values[1])))) if above else values[0]


def _running(parser: "Parser", body: Node, points: list[Node]) -> tree.Name:
    """The variable of an antiderivative: that of the integral nearby, or the only one there is."""
    names = free_names(body)
    for candidates in (
        names & parser.context.near.variables,
        names.difference(*map(free_names, points)),
        names & parser.context.far.variables,
    ):
        if len(candidates) == 1:
            return tree.Name(candidates.pop())
    if names and parser.attempt.surveying:  # the integral that tells may be yet to come
        return tree.Name(min(names))
    raise parser.refuse("it is not written which variable runs between these limits")


READERS = {r"\sum": series, r"\prod": series, r"\int": integral, r"\iint": integral, r"\lim": limit}
