"""SymPy's matrix expressions as trees, with their factors in order."""

from collections.abc import Callable

import sympy
from sympy import Basic
from sympy.matrices import expressions as matrices
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import InputError
from derive.notation import tree
from derive.notation.tree import Node

SYMBOLIC = (sympy.MatrixExpr, sympy.Trace, sympy.Determinant, MatrixElement)
_CALLS = {
    sympy.Transpose: "transpose",
    sympy.Trace: "trace",
    sympy.Determinant: "det",
    sympy.Identity: "Identity",
    sympy.ZeroMatrix: "ZeroMatrix",
    sympy.KroneckerProduct: "KroneckerProduct",
    sympy.HadamardProduct: "HadamardProduct",
    matrices.DiagMatrix: "diag",
}


def matrix_node(e: Basic, node: Callable[[Basic], Node]) -> Node:
    """The tree of a matrix expression, given that of its parts. SymPy counts entries from 0."""
    match e:
        case sympy.MatrixSymbol():
            return tree.Name(e.name)
        case sympy.MatAdd():
            return tree.Add(tuple(map(node, e.args)))
        case sympy.MatMul():
            is_negative = e.args[0].is_Number and e.args[0] < 0
            kept = [-e.args[0], *e.args[1:]] if is_negative else e.args
            factors = tuple(node(x) for x in kept if x != 1)
            product = tree.Mul(factors) if len(factors) > 1 else factors[0]
            return tree.Neg(product) if is_negative else product
        case sympy.MatPow():
            return tree.Pow(node(e.base), node(e.exp))
        case sympy.OneMatrix():
            column, row = (tree.Call("Ones", (node(size),)) for size in e.shape)
            return column if e.cols == 1 else tree.Mul((column, tree.Call("transpose", (row,))))
        case sympy.BlockMatrix():
            rows = tuple(tree.Items(tuple(map(node, row))) for row in e.blocks.tolist())
            return tree.Call("BlockMatrix", (tree.Items(rows),))
        case MatrixElement() if e.parent.shape == (1, 1):
            return node(e.parent)
        case MatrixElement():
            return entry(node(e.parent), (node(e.i + 1), node(e.j + 1)))
        case ElementwiseApplyFunction() if len(e.function.expr.args) == 1:
            (x,), body = e.function.variables, e.function.expr
            if body.args == (x,) and isinstance(call := node(body), tree.Call):
                return tree.Call(call.function, (node(e.expr),))
    if type(e) not in _CALLS:
        raise InputError(f"SymPy's {type(e).__name__} cannot be used in a formula: {str(e):.200}")
    return tree.Call(_CALLS[type(e)], tuple(map(node, e.args)))


def entry(matrix: Node, indices: tuple[Node, ...]) -> Node:
    """`A[i, j]` or `(A*B)[i, j]`."""
    if isinstance(matrix, tree.Name):
        return tree.Index(matrix, indices, at=matrix.at)
    return tree.Call("MatrixElement", (matrix, *indices), at=matrix.at)
