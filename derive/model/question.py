"""From one formula to the kind of derivation that it asks for."""

import re
from itertools import accumulate
from typing import Any

from sympy import Dummy, Expr

from derive.errors import InputError
from derive.model.chain import Chain
from derive.model.equations import Equations
from derive.model.model import Model
from derive.notation import to_sympy, tree
from derive.notation.operators import RandomOperator
from derive.notation.tokens import clauses


def answer(formula: str, assume: str, unknowns: str | None) -> Chain:
    """A solution if there are `unknowns`, the law of a random quantity, or else a closed form."""
    model = Model("Derivation", assume)
    parts = clauses(formula) if unknowns else [formula]  # a system is not one formula
    if any(model.holds_matrices(model.read_any(part), model.facts) for part in parts):
        return _of_matrices(model.derive("result", formula), unknowns)
    sizes = _sizes(model, formula)
    if unknowns:
        return model.solve("result", formula, unknowns, sizes)
    if _asks_for_a_law(model, formula):
        return model.law("result", formula, sizes)
    if isinstance(model.read(formula), tree.Relation | tree.Logic | tree.Distributed):
        raise InputError(
            "This is a statement. Check it with `derive verify`, solve it with --unknowns, "
            "or ask for its probability with Pr(...)."
        )
    return model.derive("result", formula, sizes).closed_form()


def _of_matrices(result: Any, unknown: str | None) -> Chain:
    if isinstance(result, Equations) != bool(unknown) or "," in (unknown or ""):
        raise InputError(
            "With matrices, give a quantity, or one equation and its one unknown with --unknowns. "
            "To check a statement, use `derive verify`."
        )
    result.closed_form()
    return result.solve_for(unknown.strip()) if unknown else result


def _sizes(model: Model, formula: str) -> str:
    """An undeclared `n` in `(i, 1, n)` is a positive integer, and the result says so."""
    found = re.findall(r",\s*\(\s*\w+\s*,\s*[01]\s*,\s*([^\W\d]\w*)\s*\)", formula)
    is_counting = not re.search(r"[Ii]nteg", formula)  # an integral has a range of the same form
    names = dict.fromkeys(x for x in found if is_counting and x not in {"oo", *model.names})
    return ", ".join(f"{name} positive integer" for name in names)


def _asks_for_a_law(model: Model, formula: str) -> bool:
    """Is it a random quantity, or one given an event?"""
    depths = accumulate((c in "([{") - (c in ")]}") for c in formula)
    if model.space.random and any(c == "|" and not depth for c, depth in zip(formula, depths)):
        return True
    expr = to_sympy(model.read(formula))
    outside = expr.xreplace(dict.fromkeys(expr.atoms(RandomOperator), Dummy()))
    return isinstance(expr, Expr) and bool(outside.free_symbols & model.space.random)
