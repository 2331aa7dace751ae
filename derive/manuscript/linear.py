"""Means, and sums and integrals over unknown sets, as sums over data.

All that is known of them is that they are linear. An identity that holds for sums of every length,
whatever the data, follows from linearity alone, so it holds for them wherever they exist.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from derive.notation import plain, tree
from derive.notation.editing import bound_by
from derive.notation.tex.shapes import free_names, replaced, variable_of
from derive.notation.tree import Node

MOMENTS = ("E", "Var", "Cov")
OUTCOMES = tree.Name("outcomes")
_USUALLY_CONSTANT = set("abc")
_INVENTED = re.compile(
    r"(size|point|weight) of|shared sum|outcome| drawn|[\w)]\(\)|\((joint|cell) |any \d|_other\b"
)
_ONE = tree.Number("1")


def is_moment(node: Node) -> bool:
    """Is it E, Var or Cov?"""
    return isinstance(node, tree.Operator) and node.name in MOMENTS


def has_unknown_range(node: Node) -> bool:
    """Is it a sum, product or integral without two limits?"""
    match node:
        case tree.Call("Sum" | "Product" | "Integral", (_, tree.Items((_, tree.Text())))):
            return True
    return False


def _is_implicit(node: Node) -> bool:
    """Is it a derivative such as dy/dx, whose dependence on x is not written?"""
    match node:
        case tree.Call("Derivative", (body, *_)):
            names = free_names(body)
            return bool(names) and names.isdisjoint(_variables(node))
    return False


def is_unknown(node: Node) -> bool:
    """Is it a quantity of which the step alone does not tell the value?"""
    return (
        isinstance(node, tree.Apply | tree.Operator)
        or has_unknown_range(node)
        or _is_implicit(node)
    )


@tree.remembered
def has_unknown(node: Node) -> bool:
    """Is any part of it unknown?"""
    return is_unknown(node) or any(map(has_unknown, tree.children(node)))


def constants(sides: Collection[Node], random: Collection[str]) -> set[str]:
    """The symbols that are not random: those that stand outside every mean, unless declared so."""

    def outside(node: Node) -> set[str]:
        if isinstance(node, tree.Operator):
            return set()
        if isinstance(node, tree.Name):
            return {node.text}
        if isinstance(node, tree.Apply):
            return {node.function.text}
        return set().union(*map(outside, tree.children(node)))

    return _USUALLY_CONSTANT.union(*map(outside, sides)) - set(random)


def averaged(node: Node) -> set[str]:
    """The symbols and data that stand alone in E, Var or Cov, and so are random."""
    alone = [
        x for part in filter(is_moment, tree.walk(node)) for x in getattr(part, "arguments", ())
    ]
    names = [x.base if isinstance(x, tree.Index) else x for x in alone]
    return {x.text for x in names if isinstance(x, tree.Name)} - _USUALLY_CONSTANT


def is_invented(text: str) -> bool:
    """Does a text name a sum or function made here, which the author never wrote?"""
    return _INVENTED.search(text) is not None


def linearized(sides: Sequence[Node], fixed: Collection[str] | None, integrals: bool) -> list[Node]:
    """The sides of a step in the notation that the prover knows.

    With `fixed` given, moments are expanded and all other symbols are random; otherwise they are
    unknown functions. An integral becomes an unknown sum if it holds an unknown function, or if
    `integrals` is true, unless its limits vary.
    """
    binders = [part for side in sides for part in _binders(side)]
    varying = {name for part in binders for name in _variables(part)}
    formal = {
        limits
        for part in binders
        if (limits := _limits(part)) and varying.isdisjoint(free_names(limits))
        if integrals or has_unknown(part)
    }
    return _data_apart(list(map(_Linearizer(fixed, formal), sides)))


@tree.remembered
def _binders(node: Node) -> list[Node]:
    """The sums, integrals, limits and derivatives in it."""
    inner = [x for part in tree.children(node) for x in _binders(part)]
    return [node, *inner] if _variables(node) else inner


@tree.remembered
def _data(node: Node) -> set[tuple[str, int]]:
    """The name of each set of data, with its number of indices."""
    own = {(node.base.text, len(node.indices))} if isinstance(node, tree.Index) else set()
    return own.union(*map(_data, tree.children(node)))


def _data_apart(sides: Sequence[Node]) -> list[Node]:
    """Give the total n, the counts n[i] and the table n[i, j] names of their own."""
    if not (shapes := set().union(*map(_data, sides))):
        return list(sides)
    shapes |= {(name, 0) for side in sides for name in free_names(side)}
    shared = {
        (name, rank) for name, rank in shapes for x, less in shapes if x == name and less < rank
    }

    def change(node: Node) -> Node:
        node = tree.map_children(node, change)
        if isinstance(node, tree.Index) and (node.base.text, len(node.indices)) in shared:
            return replace(node, base=tree.Name(node.base.text + "_" * len(node.indices)))
        return node

    return list(map(change, sides) if shared else sides)


class _Linearizer:
    def __init__(self, fixed: Collection[str] | None, formal: Collection[Node] = ()) -> None:
        self.fixed, self.formal = fixed, formal

    def __call__(self, node: Node, bound: tuple[str, ...] = ()) -> Node:
        if not (self.formal or has_unknown(node)):
            return node
        match node:
            case tree.Operator() if self.fixed is not None and is_moment(node):
                return self.moment(node, bound)
            case tree.Operator(name, arguments, given):
                label = f"{name}({len(arguments)} given)" if given else name
                return self.unknown(label, (*arguments, *given), bound)
            case tree.Call(_, (body, by)) if _is_implicit(node):
                orders = by.items if isinstance(by, tree.Items) else (by,)
                return self.unknown("derivative", (body, *orders), bound)
            case tree.Apply(function, arguments):
                return self.unknown(function.text, arguments, bound)
            case tree.Call(_, (_, span)) if has_unknown_range(node) or _limits(node) in self.formal:
                return self.formal_sum(node, span, bound)
        inner = (*bound, *_variables(node))
        return tree.map_children(node, lambda child: self(child, inner))

    def unknown(self, label: str, arguments: tuple[Node, ...], bound: tuple[str, ...]) -> Node:
        """A function of numbers: the words and relations among its arguments join its name."""
        values: list[Node] = []
        for argument in arguments:
            if isinstance(argument, tree.Text):
                label += f" {argument.text}"
            elif isinstance(argument, tree.Relation | tree.Logic):
                shape = (
                    argument.signs if isinstance(argument, tree.Relation) else argument.connective
                )
                values.append(self.unknown(" ".join(shape), tuple(tree.children(argument)), bound))
            else:
                values.append(self(argument, bound))
        return tree.Apply(tree.Name(f"{label}()"), tuple(values) or (_ONE,))

    def formal_sum(self, node: tree.Call, span: Node, bound: tuple[str, ...]) -> Node:
        variable, *limits = tree.children(span)
        assert isinstance(variable, tree.Name)
        where = f"{node.function} over {', '.join(map(plain, limits))}"
        body = self(node.arguments[0], (*bound, variable.text))
        index = tree.Name(f"{variable.text}'")
        point = tree.Index(tree.Name(f"point of {where}"), (index,))
        span = tree.Items((index, _ONE, tree.Name(f"size of {where}")))
        function = "Product" if node.function == "Product" else "Sum"
        elements: dict[Node, Node] = {
            part: replaced(part, {variable: index})
            for part in tree.walk(body)
            if isinstance(part, tree.Index) and variable in part.indices
        }
        return tree.Call(function, (replaced(body, elements | {variable: point}), span))

    def moment(self, node: tree.Operator, bound: tuple[str, ...]) -> Node:
        """E as the average over equally likely outcomes, which depend on what is given."""
        outcome = tree.Name(f"outcome {len(bound)}")
        known = {part.text for part in node.given if isinstance(part, tree.Name)}
        varies = any(not free_names(part).isdisjoint(bound) for part in node.given)
        given = (self.unknown("given", node.given, bound),) if varies else ()
        law = "" if varies or not node.given else f" given {', '.join(map(plain, node.given))}"
        still = {*(self.fixed or ()), *bound, *known}
        inner = (*bound, outcome.text)

        def drawn(part: Node, own: frozenset[str] = frozenset()) -> Node:
            match part:
                case tree.Name(text) if text not in still and text not in own:
                    return tree.Index(tree.Name(f"{text}{law} drawn"), (outcome, *given))
                case tree.Index(base, indices) if base.text not in still:
                    return tree.Index(
                        tree.Name(f"{base.text}{law} drawn"), (outcome, *given, *indices)
                    )
                case tree.Index():
                    return part
                case tree.Operator(name, _, conditions) if name in (*MOMENTS, "Pr"):
                    varying = (drawn(c, own) if isinstance(c, tree.Name) else c for c in conditions)
                    return replace(part, given=tuple(varying))
                case tree.Apply(function, arguments):
                    process = (
                        () if function.text in still else (outcome, tree.Name(f"outcomes{law}"))
                    )
                    return replace(part, arguments=(*(drawn(x, own) for x in arguments), *process))
                case tree.Call(_, (body, *rest)) if variable := variable_of(part):
                    return replace(part, arguments=(drawn(body, own | free_names(variable)), *rest))
            return tree.map_children(part, lambda child: drawn(child, own))

        def mean(body: Node) -> Node:
            return tree.Div(
                tree.Call("Sum", (body, tree.Items((outcome, _ONE, OUTCOMES)))), OUTCOMES
            )

        values = [tree.Group(self(drawn(argument), inner)) for argument in node.arguments]
        if node.name == "E":
            return mean(values[0])
        x, y = values[0], values[-1]
        return tree.Group(
            tree.Add((mean(tree.Mul((x, y))), tree.Neg(tree.Mul((mean(x), mean(y))))))
        )


def _variables(node: Node) -> set[str]:
    """The symbols that vary inside a sum, an integral, a limit or a derivative."""
    if isinstance(node, tree.Call) and node.function == "Derivative":
        return free_names(node.arguments[1])
    return bound_by(node)


def _limits(node: Node) -> Node | None:
    """The two limits of a definite integral."""
    match node:
        case tree.Call("Integral", (_, tree.Items((_, low, high)))):
            return tree.Items((low, high))
    return None
