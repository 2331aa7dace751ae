"""Sums, products, integrals, limits and derivatives: the forms that bind a variable."""

from collections.abc import Mapping

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError
from derive.notation import sizes
from derive.notation.editing import fresh_name
from derive.notation.operators import OverRange
from derive.notation.rounding import operands_of_power
from derive.proof import budget
from numeric.held import Derivative, Integral, Limit, Product, Subs, Sum
from numeric.held.classes import HELD

RANGED = (Sum, Product, Integral)
BINDERS = (*RANGED, Limit, Derivative, Subs)


def fresh(stem: str, *taken: Basic) -> Symbol:
    """A symbol named after `stem` that occurs in none of `taken`."""
    names = {symbol.name for expr in taken for symbol in expr.atoms(Symbol)}
    return Symbol(fresh_name(names | {stem}, stem, others=""))


def variables_of(derivative: Derivative) -> list[Expr]:
    """What a derivative is taken by. Its order may be symbolic."""
    return [variable for variable, _ in derivative.variable_count]


def peel(binder: Expr) -> tuple[Expr, sympy.Tuple]:
    """The body and the outermost limit of a sum, product or integral."""
    *inner, outer = binder.limits
    return (binder.func(binder.function, *inner) if inner else binder.function), outer


def outermost(expr: Basic) -> list[Expr]:
    """The binders that lie inside no other."""
    if isinstance(expr, BINDERS):
        return [expr]
    return list(dict.fromkeys(binder for part in expr.args for binder in outermost(part)))


def opened(binder: Expr) -> tuple[Expr, Symbol, Expr, Expr]:
    """The body, variable and ends of a binder over a range, with a variable that the ends lack."""
    body, (variable, low, high) = peel(binder)
    if low.has(variable) or high.has(variable):
        new = fresh(variable.name, binder)
        body, variable = substitute(body, {variable: new}), new
    return body, variable, low, high


def substitute(expr: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """Replace free symbols, all at once. No variable is captured.

    A derivative is taken first and the values are put in afterwards.
    """
    if expr in values:
        return sympy.S(values[expr])
    if not (values and expr.args):
        return expr
    if isinstance(expr, OverRange):
        body, (index, *ends), *rank = expr.args
        body, index = _under(body, index, values)
        low, high, *rank = (substitute(x, values) for x in (*ends, *rank))
        return expr.func(body, sympy.Tuple(index, low, high), *rank)
    if not isinstance(expr, BINDERS):
        return rebuilt(expr, [substitute(part, values) for part in expr.args])
    free = expr.free_symbols | set(variables_of(expr) if isinstance(expr, Derivative) else ())
    values = {symbol: sympy.S(value) for symbol, value in values.items() if symbol in free}
    return _in_binder(expr, values) if values else expr


def _in_binder(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    if isinstance(expr, RANGED):
        body, (variable, *ends) = peel(expr)
        if not ends:
            return _at_point(expr, {variable}, values)
        body, variable = _under(body, variable, values)
        return expr.func(body, (variable, *(substitute(end, values) for end in ends)))
    if isinstance(expr, Limit):
        body, variable = _under(expr.args[0], expr.args[1], values)
        return Limit(body, variable, substitute(expr.args[2], values), expr.args[3])
    if isinstance(expr, Subs):
        body, variables = expr.expr, []
        for variable in expr.variables:
            body, variable = _renamed(body, variable, values)
            variables.append(variable)
        return Subs(substitute(body, values), variables, substitute(expr.point, values))
    return _at_point(expr, set(variables_of(expr)), values)


def rebuilt(expr: Basic, parts: list[Basic]) -> Basic:
    """The same operation on other operands, unless its value is too large to write out."""
    if parts == list(expr.args):
        return expr
    try:
        if expr.is_Pow:
            sizes.check_power(*parts)
        elif expr.is_Function:
            sizes.check_call(type(expr).__name__, parts)
    except InputError:
        raise budget.TooLarge("A number in the proof is too large to write out.") from None
    if expr.is_Pow:
        return sympy.Pow(*operands_of_power(*parts))
    if isinstance(expr, sympy.exp):
        return sympy.exp(operands_of_power(sympy.E, *parts)[1])
    return HELD.get(expr.func, expr.func)(*parts)  # the derivative of a power has a plain log


def _renamed(body: Expr, variable: Symbol, values: Mapping[Symbol, Expr]) -> tuple[Expr, Symbol]:
    involved = sympy.Tuple(*values, *values.values())
    if not involved.has(variable):
        return body, variable
    new = fresh(variable.name, body, involved)
    return substitute(body, {variable: new}), new


def _under(body: Expr, variable: Symbol, values: Mapping[Symbol, Expr]) -> tuple[Expr, Symbol]:
    values = {symbol: value for symbol, value in values.items() if symbol != variable}
    body, variable = _renamed(body, variable, values)
    return substitute(body, values), variable


def _at_point(expr: Expr, variables: set[Symbol], values: Mapping[Symbol, Expr]) -> Expr:
    """Substitute in a derivative or an antiderivative, whose variable is both bound and free."""
    involved = sympy.Tuple(*values, *values.values())
    if not involved.has(*variables):
        return expr.func(*(substitute(part, values) for part in expr.args))
    targets = set(values.values())
    if len(targets) == len(values) and all(t.is_Symbol and not expr.has(t) for t in targets):
        return expr.xreplace(values)
    return Subs(expr, tuple(values), tuple(values.values()))
