"""What a formula takes for granted of symbols that no assumption names."""

from collections.abc import Iterator

import sympy
from sympy import Basic, Indexed

from derive.model.probability.space import Space
from derive.model.probability.variables import Ranged
from derive.notation import plain, to_sympy, tree
from derive.notation.editing import bound_by, names_in
from derive.notation.operators import OVER_RANGE, All
from derive.notation.tree import Node
from derive.proof import Assumptions


def granted(node: Node, space: Space, facts: Assumptions) -> list[str]:
    """A sample's size is a positive integer, and an observed value is a possible one.

    This is said only of variables with a named law.
    """
    named = {v.name for v in space.variables if isinstance(v, Ranged) and v.named}
    if not named:
        return []
    bound = {name for part in tree.walk(node) for name in bound_by(part)}
    taken = {*bound, *facts.names, *map(str, space.random)}
    found: list[str] = []
    values: list[str] = []
    for part in tree.walk(node):
        match part:
            case tree.Call(name, (body, tree.Items((_, tree.Number("1"), tree.Name(n))), *_)):
                is_range = name in ("Sum", "Product", *OVER_RANGE)
                if is_range and n not in taken and names_in(body) & named:
                    found += [f"{n} integer", f"{n} >= 1"]
            case tree.Operator("Pr", (tree.Call("All") as sample,), ()):  # a marginal likelihood
                values += _possible(to_sympy(sample), space, facts, taken)
            case tree.Operator(given=given) | tree.Distributed(given=given):
                for condition in (c for x in given for c in sympy.And.make_args(to_sympy(x))):
                    values += _possible(condition, space, facts, taken)
    if values and facts.assuming(", ".join(values)).is_contradictory():
        values = []  # one value for two variables whose supports do not meet
    return list(dict.fromkeys([*values, *found]))


def _possible(condition: Basic, space: Space, facts: Assumptions, taken: set[str]) -> Iterator[str]:
    each = condition.function if isinstance(condition, All) else condition
    if not isinstance(each, sympy.Eq):
        return
    variable, value = space.variable(each.lhs), each.rhs
    is_datum = (
        isinstance(value, Indexed) and value.indices == getattr(condition, "limits", [[0]])[0][:1]
    )
    if not (isinstance(variable, Ranged) and variable.named and (is_datum or value.is_Symbol)):
        return
    if str(getattr(value, "base", value)) not in taken:
        yield f"{plain(value)} {'integer' if variable.integer else 'real'}"
        known = space.supported(facts, variable.formulas)
        for bound in variable.support(value):
            end = bound.lts if bound.gts == value else bound.gts
            if not end.free_symbols & space.random:
                yield plain(bound)
            elif (least := known.bounds(end)[bound.lts == value]).is_Rational:
                yield plain(bound.xreplace({end: least}))
