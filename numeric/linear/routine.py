"""What is to be computed from matrices, and what is required of them."""

from dataclasses import dataclass
from typing import NamedTuple

from sympy import Basic, Expr, MatrixSymbol


class Requirement(NamedTuple):
    """A condition on the arguments.

    `kind` is "equal" or one of `<`, `<=` and `!=`, with two operands; or else "definite",
    "semidefinite" or "invertible", with one.
    """

    kind: str
    operands: tuple[Expr, ...]


@dataclass(frozen=True)
class MatrixRoutine:
    """A function of `arguments_in(expr)`, which is nan unless each requirement holds."""

    name: str
    expr: Expr
    requirements: tuple[Requirement, ...] = ()
    notes: tuple[str, ...] = ()


def sizes_in(expr: Basic) -> set[Expr]:
    """The symbols whose values can be read from the shape of a matrix argument."""
    return {size for x in expr.atoms(MatrixSymbol) for size in x.shape if size.is_Symbol}


def arguments_in(expr: Basic) -> tuple[Expr, ...]:
    """The matrices and scalars in alphabetical order, capitals first, without those sizes."""
    in_shapes = (size.free_symbols for x in expr.atoms(MatrixSymbol) for size in x.shape)
    return tuple(sorted(expr.free_symbols.union(*in_shapes) - sizes_in(expr), key=str))
