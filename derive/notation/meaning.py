"""The SymPy expression that a tree stands for."""

import operator
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, reduce
from itertools import pairwise

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.errors import InputError, suggest
from derive.notation import clock, sizes, tree
from derive.notation.editing import bound_by
from derive.notation.operators import OPERATORS, OVER_RANGE, Word
from derive.notation.plain_printer import plain
from derive.notation.rounding import operands_of_power
from derive.notation.tree import Node
from derive.notation.vocabulary import (
    BINDERS,
    CONNECTIVES,
    CONSTANTS,
    FUNCTIONS,
    MATRIX_FUNCTIONS,
    SIGNS,
)
from numeric import held

_POWERS = ("exp", "sqrt", "cbrt", "root")
_TAKE_LISTS = (*BINDERS, "Derivative", "Piecewise", "Matrix", "hyper", "meijerg")
_MATRIX_OPERATIONS = {
    "transpose": lambda matrix: matrix.T,
    "conjugate": lambda matrix: matrix.applyfunc(held.conjugate),
    "adjoint": lambda matrix: matrix.T.applyfunc(held.conjugate),
}
_TAKE_MATRICES = ("Matrix", "det", "trace", *_MATRIX_OPERATIONS)
_ENTRY_BY_ENTRY = ("Sum", "Integral", "Limit", "Derivative", "Subs")


def to_sympy(node: Node) -> Basic:
    """The value of a formula, in held functions. SymPy may cancel a pole: see `divisors`."""
    match node:
        case tree.Name(text):
            return sympy.Symbol(text)
        case tree.Number(digits):
            return _exact(digits)
        case tree.Constant(text):
            return CONSTANTS[text]
        case tree.Text(text):
            return Word(text)
        case tree.Group(inner) | tree.Label(inner):
            return to_sympy(inner)
        case tree.Items(items):
            return sympy.Tuple(*map(to_sympy, items))
        case tree.Index(base, indices):
            return sympy.IndexedBase(base.text)[tuple(map(_quantity, indices))]
        case tree.Apply(function, arguments):
            return sympy.Function(function.text)(*map(_quantity, arguments))
        case tree.Operator(name, arguments, given):
            return OPERATORS[name](map(to_sympy, arguments), map(to_sympy, given))
        case tree.Distributed() | tree.Law():
            raise InputError(
                f"{plain(node):.200} states a law, and has no value. "
                "Give it as a whole claim, with the laws of its variables in the assumptions."
            )
    clock.check()
    try:
        return _computed(node)
    except InputError:
        raise
    except (
        TypeError,
        ValueError,
        AttributeError,
        IndexError,
        NotImplementedError,
        OverflowError,
    ) as error:
        reason = str(error).strip().partition("\n\n")[0].rstrip(".")
        raise InputError(f"Cannot make sense of {plain(node):.200}: {reason}.") from None


def _computed(node: Node) -> Basic:
    match node:
        case tree.Neg(operand):
            return -_quantity(operand)
        case tree.Add(terms):
            values = list(map(_quantity, terms))
            return reduce(operator.add, values) if _any_matrix(values) else sympy.Add(*values)
        case tree.Mul(factors):
            values = list(map(_quantity, factors))
            sizes.check_product(values)
            return reduce(operator.mul, values) if _any_matrix(values) else sympy.Mul(*values)
        case tree.Div(numerator, denominator):
            sizes.check_product(values := [_quantity(numerator), _quantity(denominator)])
            return values[0] / operands_of_power(values[1], sympy.S.NegativeOne)[0]
        case tree.Pow(base, exponent):
            under, power = _quantity(base), _quantity(exponent)
            sizes.check_power(under, power)
            under, power = operands_of_power(under, power)
            return _matrix_power(under, power) if _any_matrix([under, power]) else under**power
        case tree.Relation(sides, signs):
            pairs = pairwise(map(_side, sides))
            links = [SIGNS[sign](*pair, evaluate=False) for sign, pair in zip(signs, pairs)]
            return sympy.And(*links) if len(links) > 1 else links[0]
        case tree.Logic(connective, operands):
            return CONNECTIVES[connective](*map(_condition, operands))
        case tree.Call(function, (body, span, *rank)) if function in OVER_RANGE:
            inside = _condition(body) if function == "All" else _quantity(body)
            return OVER_RANGE[function](inside, to_sympy(span), *map(_quantity, rank))
        case tree.Call(function, arguments):
            return _called(function, arguments)
    raise AssertionError(node)


def _called(name: str, arguments: tuple[Node, ...]) -> Basic:
    if name in MATRIX_FUNCTIONS:
        raise InputError(f"{name} is for symbolic matrices, and only scalars can be used here.")
    if name not in FUNCTIONS:
        raise InputError(f"{name} is not a known function.{suggest(name, FUNCTIONS)}")
    values = list(map(to_sympy if name in _TAKE_LISTS else _quantity, arguments))
    sizes.check_call(name, values)
    if name in ("Sum", "Product", "Integral"):
        _check_ranges(name, values[1:])
    if name == "Limit" and values[1:] and not values[1].is_Symbol:
        raise InputError("Limit needs a variable and a point, as in Limit(1/x, x, oo).")
    if name not in _TAKE_MATRICES and any(map(_holds_matrix, values)):
        if name not in _ENTRY_BY_ENTRY or not values[0].is_Matrix:
            raise InputError(f"{name} cannot be applied to a matrix. Apply it to each entry.")
        return values[0].applyfunc(lambda entry: _applied(name, [entry, *values[1:]]))
    if name in ("transpose", "det", "trace") and len(values) == 1 and not values[0].is_Matrix:
        raise InputError(
            f"{plain(tree.Call(name, arguments)):.200} needs a matrix, and "
            f"{plain(arguments[0]):.200} is a scalar. "
            "Declare each matrix, as in `A matrix(m, n)` or `x vector(n)`."
        )
    if name in _MATRIX_OPERATIONS and len(values) == 1 and values[0].is_Matrix:
        return _MATRIX_OPERATIONS[name](values[0])
    return _applied(name, values)


def _matrix_power(base: Expr, exponent: Expr) -> Expr:
    """A power that is not whole needs the eigenvalues, which are in reach only if small."""
    if exponent.is_Matrix:
        raise InputError("An exponent cannot be a matrix.")
    in_reach = exponent.is_Integer or base.rows <= 2 or base.is_upper or base.is_lower
    power = base**exponent if in_reach or _splits(base) else None
    if isinstance(power, sympy.ImmutableMatrix):
        return power
    raise InputError(
        "This power of a matrix has no formula here: the matrix must be invertible, "
        "with eigenvalues that are easy to write down. Give the exponent as a whole number."
    )


def _splits(matrix: sympy.ImmutableMatrix) -> bool:
    """Are the eigenvalues rational, or pairs of square roots?"""
    if matrix.rows > 4 or not all(entry.is_Rational for entry in matrix):
        return False
    return all(factor.degree() <= 2 for factor, _ in matrix.charpoly().factor_list()[1])


def _applied(name: str, values: list[Basic]) -> Basic:
    if name == "beta" and len(values) == 1:  # SymPy would read B(x, x)
        raise InputError("The function beta takes two arguments. For a product, write beta*(...).")
    if name == "Piecewise":
        values = [piece.replace(lambda x: x.is_Relational, _settled) for piece in values]
    if name in _POWERS:
        values[:1] = [operands_of_power(x, sympy.S.Half)[0] for x in values[:1]]
    if name == "Limit":
        values[3:] = [getattr(side, "name", side) for side in values[3:]]
    return FUNCTIONS[name](*values)


def _settled(relation: sympy.Rel) -> Boolean:
    """Piecewise misreads a held relation whose left side is a number, such as `2 = 2`."""
    relation = relation.reversed if relation.lhs.is_Number else relation
    return relation.func(*relation.args)


def _check_ranges(name: str, ranges: list[Basic]) -> None:
    def is_range(x: Basic) -> bool:
        if name == "Integral" and x.is_Symbol:
            return True
        return isinstance(x, sympy.Tuple) and len(x) == 3 and x[0].is_Symbol

    if not (ranges and all(map(is_range, ranges))):
        raise InputError(f"{name} needs a variable and its limits, as in {name}(k^2, (k, 1, n)).")


@lru_cache(maxsize=1024)
def _exact(digits: str) -> Expr:
    exponent = digits.lower().partition("e")[2].lstrip("+-0")
    if len(exponent) >= len(str(sizes.MOST_DIGITS)):
        raise sizes.too_large(digits[:30])
    return sympy.Rational(*Decimal(digits).as_integer_ratio())


def _quantity(node: Node) -> Expr:
    if not isinstance(value := to_sympy(node), Expr) or isinstance(value, Word):
        raise InputError(
            f"Expected a number or a formula, but found {plain(node):.200}. "
            "Group with round brackets, and turn a condition into a number with Piecewise."
        )
    return value


def _side(node: Node) -> Basic:
    return to_sympy(node) if isinstance(node, tree.Text) else _quantity(node)


def _condition(node: Node) -> Boolean:
    if not isinstance(value := to_sympy(node), Boolean):
        raise InputError(f"Expected a condition such as x > 0, but found {plain(node):.200}.")
    return value


def _holds_matrix(value: Basic) -> bool:
    return any(map(_holds_matrix, value)) if isinstance(value, sympy.Tuple) else value.is_Matrix


def _any_matrix(values: list[Expr]) -> bool:
    return any(value.is_Matrix for value in values)


def divisors(node: Node) -> list[Expr]:
    """What the formula divides by as written, before SymPy cancels anything.

    Left out are non-zero numbers, factors with a bound variable, and what is inside a
    Piecewise, whose conditions may guard it. An inverted matrix gives its determinant.
    """
    return list(dict.fromkeys(_divisors(node, frozenset())))


def _divisors(node: Node, bound: frozenset[Basic]) -> Iterator[Expr]:
    if isinstance(node, tree.Call) and node.function == "Piecewise":
        return
    bound |= {sympy.Symbol(name) for name in bound_by(node)}
    for child in tree.children(node):
        yield from _divisors(child, bound)
    if isinstance(node, tree.Div):
        divisor = to_sympy(node.denominator)
    elif isinstance(node, tree.Pow) and to_sympy(node.exponent).is_negative:
        divisor = to_sympy(node.base)
    else:
        return
    divisor = FUNCTIONS["det"](divisor) if divisor.is_Matrix else divisor
    if divisor.free_symbols & bound:
        factors = sympy.Mul.make_args(divisor)
        divisor = sympy.Mul(*(x for x in factors if not x.free_symbols & bound))
    if not (divisor.is_Rational and divisor != 0):
        yield divisor
