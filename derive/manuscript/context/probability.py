"""The rules of probability for laws that have no name.

Every conditional is written as a ratio of joint laws, from which Bayes' rule and the chain rule
follow by algebra. Events are written as unions of disjoint cells, as in a Venn diagram.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product as every_choice

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.definitions import Rewriting
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, product, total
from derive.notation.tree import Node

MAX_EVENTS = 4

_NAME = "the rules of probability"
_ONE = tree.Number("1")
_OPPOSITE = {">": "<=", ">=": "<", "!=": "="}
_FAMILIES = {"Pr": "Pr", "P": "Pr", "p": "p", "q": "q", "f": "f", "pi": "pi"}

Joint = Callable[[str, tuple[Node, ...]], Node]


def rules_of_probability(claim: WrittenClaim) -> list[Rewriting]:
    """The rewriting that applies to the probabilities and densities of a claim, if any does."""
    found = list(filter(None, map(_parts, claim.parts())))
    events = [x for family, of, given in found if family == "Pr" for x in (*of, *given)]
    basic = list(dict.fromkeys(x for event in events for x in _basic_events(event)))
    if not set(events) <= set(basic) and len(basic) <= MAX_EVENTS:
        return [Rewriting(_NAME, partial(_rewritten, {"Pr"}, partial(_cells, basic)))]
    families = _families(claim)
    return [Rewriting(_NAME, partial(_rewritten, families, _joint))] if families else []


def as_independent(claim: WrittenClaim) -> WrittenClaim | None:
    """A claim that is all probabilities, as it would be if every variable were independent."""

    def is_pure(node: Node) -> bool:
        if isinstance(node, tree.Call) and node.function in ("Sum", "Integral"):
            return is_whole(node.arguments[1]) and is_pure(node.arguments[0])
        if isinstance(node, tree.Mul | tree.Div):
            return all(map(is_pure, tree.children(node)))
        parts = _parts(node)
        return parts is not None and all(isinstance(x, tree.Name) for x in (*parts[1], *parts[2]))

    def factored(family: str, variables: tuple[Node, ...]) -> Node:
        return product([_joint(family, (x,)) for x in dict.fromkeys(variables)])

    families = _families(claim)
    if len(families) != 1 or not all(map(is_pure, claim.sides)):
        return None
    return claim.map(partial(_rewritten, families, factored))


def _families(claim: WrittenClaim) -> set[str]:
    """The letters that stand for laws: those with a condition, and p or Pr of several variables."""
    found = list(filter(None, map(_parts, claim.parts())))
    return {f for f, of, given in found if given or (len(of) > 1 and f in ("p", "Pr"))}


def _parts(node: Node) -> tuple[str, tuple[Node, ...], tuple[Node, ...]] | None:
    """The family of `p(x, y | z)`, its variables, and what is given."""
    match node:
        case tree.Operator(name, of, given) if name in _FAMILIES:
            pass
        case tree.Apply(tree.Name(name), of) if name in _FAMILIES:
            given = ()
        case _:
            return None
    is_value = any(
        isinstance(x, tree.Number | tree.Add | tree.Neg | tree.Text) for x in (*of, *given)
    )
    return None if is_value else (_FAMILIES[name], of, given)


def _rewritten(families: set[str], joint: Joint, node: Node) -> Node:
    if (parts := _parts(node)) and parts[0] in families:
        family, of, given = parts
        whole = joint(family, (*of, *given))
        return tree.Div(whole, joint(family, given)) if given else whole
    node = tree.map_children(node, partial(_rewritten, families, joint))
    match node:
        case tree.Call("Sum" | "Integral", (body, tree.Items() as span)) if is_whole(span):
            return _marginal(body, span.items[0]) or node
    return node


def _joint(family: str, variables: tuple[Node, ...]) -> Node:
    """An unknown function, which is another one for each set of variables."""
    ordered = tuple(sorted(set(variables), key=plain))
    name = tree.Name(f"{family}(joint {', '.join(map(plain, ordered))})")
    return tree.Apply(name, ordered) if ordered else _ONE


def is_whole(span: Node) -> bool:
    """Does a sum or integral run over every value of its variable?"""
    match span:
        case tree.Items((tree.Name(x), tree.Text(where))):
            return where == f"every {x}" or where.startswith(r"\mathcal")
        case tree.Items((_, tree.Neg(tree.Constant("oo")), tree.Constant("oo"))):
            return True
    return False


def _marginal(body: Node, variable: Node) -> Node | None:
    """The sum of a product over a variable that, after cancelling, only one joint law has."""
    powers: Counter[Node] = Counter()
    for factor, power in _factors(body, 1):
        powers[factor] += power
    varying = [x for x, power in powers.items() if power and free_names(variable) & free_names(x)]
    match varying:
        case [tree.Apply(name, variables) as law] if powers[law] == 1 and "(joint " in name.text:
            summed = [x for x in variables if free_names(variable) & free_names(x)]
            if len(summed) == 1 and _is_value_of(summed[0], variable):
                rest = tuple(x for x in variables if x not in summed)
                del powers[law]
                above = [_joint(name.text.partition("(")[0], rest), *powers.elements()]
                return tree.Div(product(above), product([_ONE, *(-powers).elements()]))
    return None


def _is_value_of(argument: Node, variable: Node) -> bool:
    """Is it `y` or `Y = y`?"""
    match argument:
        case tree.Relation((tree.Name() | tree.Index(), value), ("=",)):
            return value == variable
    return argument == variable


def _factors(node: Node, power: int) -> Iterator[tuple[Node, int]]:
    if isinstance(node, tree.Mul):
        for factor in node.factors:
            yield from _factors(factor, power)
    elif isinstance(node, tree.Div):
        yield from _factors(node.numerator, power)
        yield from _factors(node.denominator, -power)
    else:
        yield node, power


def _as_logic(event: Node) -> Node:
    """A complement, however it is written, as a negation."""
    match event:
        case tree.Pow(inner, tree.Name("c" | "C")):
            return tree.Logic("~", (inner,))
        case tree.Relation(sides, (sign,)) if sign in _OPPOSITE:
            return tree.Logic("~", (tree.Relation(sides, (_OPPOSITE[sign],)),))
    return event


def _basic_events(event: Node) -> list[Node]:
    if isinstance(event := _as_logic(event), tree.Logic):
        return [x for operand in event.operands for x in _basic_events(operand)]
    return [event]


def _occurs(event: Node, outcome: dict[Node, bool]) -> bool:
    if not isinstance(event := _as_logic(event), tree.Logic):
        return outcome[event]
    values = [_occurs(operand, outcome) for operand in event.operands]
    return {"~": not values[0], "&": all(values), "|": any(values)}[event.connective]


def _cells(basic: list[Node], family: str, events: tuple[Node, ...]) -> Node:
    """The share of the cells in which all the events occur, each cell of unknown weight."""
    if not all(x in basic for event in events for x in _basic_events(event)):
        return _joint(family, events)
    cells: list[Node] = []
    inside: list[Node] = []
    for number, values in enumerate(every_choice((True, False), repeat=len(basic))):
        cells.append(tree.Apply(tree.Name(f"Pr(cell {number})"), tuple(basic)))
        if all(_occurs(event, dict(zip(basic, values))) for event in events):
            inside.append(cells[-1])
    return tree.Div(total(inside or [tree.Number("0")]), total(cells))
