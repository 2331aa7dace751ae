"""The ranges that an author leaves unsaid: sigma > 0, 0 < p < 1, n a positive integer."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import sympy

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, quantities
from derive.manuscript.context.ranges import Range, relation
from derive.manuscript.float_check import POSITIVE, Screen, counting_names
from derive.manuscript.linear import is_invented
from derive.notation import plain, to_sympy, tree
from derive.notation.tex.shapes import free_names, variable_of
from derive.notation.tree import Node
from derive.proof import Assumptions

_ZERO, _ONE = tree.Number("0"), tree.Number("1")
_COUNTS = set("ijklmnNM")


def natural_range(claim: WrittenClaim, positive: Collection[str]) -> Range:
    """These quantities positive, the limits of sums whole, and every log and root real."""
    whole = counting_names(*claim.sides)
    signed: list[Node] = [tree.Name(x) for x in sorted(claim.names) if x in positive or x in whole]
    for part in claim.parts():
        if isinstance(part, tree.Index) and part.base.text in {*positive, *whole}:
            places = (tree.Name(f"any {i}") for i in range(len(part.indices)))
            signed.append(tree.Index(part.base, tuple(places)))
    relations = (*(relation(x, ">", _ZERO) for x in signed), *_domain(claim))
    return Range(tuple(dict.fromkeys(relations)), frozenset(whole & claim.quantities.keys()))


def narrowing(
    claim: WrittenClaim, screen: Callable[[list[str]], Screen], hints: Collection[Node]
) -> Iterator[tuple[set[str], Range]]:
    """Ever narrower ranges to try, each with the quantities that it makes positive.

    The first asks for a positive sign only where the screen saw a negative one do harm.
    """
    holds = screen([]).compare(*claim)[1]
    every = set(claim.quantities)
    needed = {
        name
        for name in every
        if not holds.any() or (holds & ~screen([name]).compare(*claim)[1])[POSITIVE].sum() > 1
    }
    least, natural = natural_range(claim, needed), natural_range(claim, every)
    options = [(needed, least), (every, natural)]
    if not holds.any():
        options.insert(0, (set(), Range()))
    if hinted := tuple(hint for hint in hints if free_names(hint) <= claim.names):
        options.append((needed, least.plus(Range(hinted))))
    if claim.sign == "=":
        counts = claim.names & _COUNTS | natural.integers
        small = tuple(relation(tree.Name(x), "<", _ONE) for x in sorted(claim.names - counts))
        options += [(every, natural.plus(Range(more, frozenset(counts)))) for more in ((), small)]
    yield from (option for i, option in enumerate(options) if option not in options[:i])


def with_positive_functions(claim: WrittenClaim, names: Collection[str]) -> WrittenClaim:
    """A positive unknown function is the exponential of another."""

    def change(node: Node) -> Node:
        node = tree.map_children(node, change)
        is_positive = isinstance(node, tree.Apply) and node.function.text in names
        return tree.Call("exp", (node,)) if is_positive else node

    return claim.map(change)


def in_words(more: Range, positive: Collection[str], facts: Assumptions) -> list[str]:
    """What a range adds to the facts, as a reader would say it."""
    texts = [f"{name.split('(')[0]}(...) > 0" for name in sorted(positive) if name.endswith(")")]
    whole = sorted(name for name in more.integers if not facts.is_integer(sympy.Symbol(name)))
    texts += [f"{name} integer" for name in whole]
    facts = facts.assuming(integers=map(sympy.Symbol, whole))
    for condition in more.relations:
        with suppress(InputError):
            if not facts.implies(meaning := to_sympy(condition)):
                texts.append(plain(condition).replace("any 0", "i").replace("any 1", "j"))
                facts = facts.assuming(meaning)
    return [text for text in dict.fromkeys(texts) if not is_invented(text)]


def _domain(claim: WrittenClaim) -> Iterator[Node]:
    bound = {variable_of(part) for part in claim.parts()}
    for condition in (found for part in claim.parts() for found in _needs(part)):
        parts = list(tree.walk(condition))
        simple = not any(isinstance(x, tree.Apply | tree.Index | tree.Call) for x in parts)
        if simple and quantities(condition) and bound.isdisjoint(parts):
            yield condition


def _needs(node: Node) -> list[Node]:
    """What must hold for a log, root, power, factorial or range to make sense."""
    match node:
        case tree.Pow(_, tree.Number() | tree.Neg(tree.Number())):
            return []
        case tree.Pow(base, _):
            return _at_least_zero(">", base)
        case tree.Call("log" | "sqrt" | "root" | "gamma" | "beta", arguments):
            return _at_least_zero(">", *arguments)
        case tree.Call("factorial", arguments):
            return _at_least_zero(">=", *arguments)
        case tree.Call("binomial", (n, k)):
            return [relation(k, "<=", n), *_at_least_zero(">=", k)]
        case tree.Call(name, (_, tree.Items((_, low, high)) as span)) if variable_of(node):
            if tree.Constant("oo") not in tree.walk(span):
                return [relation(low, "<" if name == "Integral" else "<=", high)]
    return []


def _at_least_zero(sign: str, *nodes: Node) -> list[Node]:
    """The condition on each factor that positive symbols would not make positive."""
    found = []
    for node in nodes:
        if isinstance(node, tree.Mul | tree.Div):
            found += _at_least_zero(sign, *tree.children(node))
        elif isinstance(node, tree.Add) and any(isinstance(x, tree.Neg) for x in node.terms):
            found.append(relation(node, sign, _ZERO))
    return found
