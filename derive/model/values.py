"""The results of a model at given values of its symbols."""

from collections.abc import Mapping

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError, suggest
from derive.model.chain import Chain
from derive.model.derivation import Derivation
from derive.model.guards import is_whole
from derive.model.model import Model
from derive.notation import Formula, as_node, plain, to_sympy
from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from numeric.held import release

Point = dict[Symbol, Expr]


def point_of(model: Model, values: Mapping[str, Formula]) -> Point:
    """Exact values that the assumptions allow, with those that the constraints then fix."""
    known = {x.name for result in model.results.values() for x in result.symbols}
    known |= model.facts.names | (model.in_use - {x.name for x in model.space.random})
    point = {}
    for key, value in values.items():
        if (name := str(key).removesuffix("_")) not in known:
            advice = suggest(name, known) or f" It has: {', '.join(sorted(known)) or 'none'}."
            raise InputError(f"{model.title} has no symbol {name}.{advice}")
        number = release(to_sympy(as_node(value)))
        if not (isinstance(number, Expr) and number.is_number and number.is_finite):
            raise InputError(f"The value of {name} must be a finite number, not {value}.")
        point[Symbol(name)] = number
    for _ in model.facts.equalities:
        point |= _fixed_by(model.facts.equalities, point)
    if broken := _broken(model.facts, point):
        given = ", ".join(f"{x} = {plain(value)}" for x, value in point.items())
        raise InputError(f"{given} is outside the model, which assumes {broken}.")
    return point


def _fixed_by(equalities: tuple[Expr, ...], point: Point) -> Point:
    for zero in (equality.subs(point) for equality in equalities):
        if len(zero.free_symbols) == 1 and (line := linear(zero, *zero.free_symbols)):
            return dict.fromkeys(zero.free_symbols, line[1])
    return {}


def _broken(facts: Assumptions, point: Point) -> str | None:
    """An assumption that the point does not satisfy."""
    if facts.allows(point) and not facts.at(point).is_contradictory():
        return None  # the second test sees a = 2, c = 1 break a < b < c
    for x in sorted(facts.integers & point.keys(), key=str):
        if not point[x].is_Integer:
            return f"that {x} is an integer"
    false = (r for r in facts.relations if r.subs(point) is sympy.false)
    return next(map(plain, false), facts.text or repr(facts))


def value_of(result: Chain, point: Point) -> str | list | None:
    """A fraction, or 17 significant digits; None if the point does not settle the result."""
    from numeric.exact import evaluate

    if not isinstance(result, Derivation) or not set(result.symbols) <= point.keys():
        return None
    if result.expr.has(sympy.Indexed) or _broken(result.facts, point):
        return None
    if any(_is_violated(proviso, point) for proviso in result.provisos()):
        return None
    gaps = (is_whole(x) for x in result.whole_numbers() if x.free_symbols <= point.keys())
    if any(evaluate(release(x.lhs - x.rhs), point).sign in (1, -1) for x in gaps):
        return None
    if result.expr.is_Matrix:
        return [[evaluate(x, point).text() for x in row] for row in result.expr.tolist()]
    return evaluate(result.expr, point).text()


def _is_violated(relation: Basic, point: Point) -> bool:
    """At an excused point the last line may have a value, but it is not the result's."""
    settled = relation.free_symbols <= point.keys()
    return settled and Assumptions().assuming(~relation).allows(point)
