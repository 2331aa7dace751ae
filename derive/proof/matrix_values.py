"""A tree with symbolic matrices as a SymPy expression in `MatrixSymbol`s."""

from functools import reduce

import sympy
from sympy import Basic, Expr
from sympy.matrices.expressions import DiagMatrix
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import notation
from derive.errors import InputError
from derive.notation import Node, tree
from derive.notation.vocabulary import FUNCTIONS
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes
from derive.proof.kernel.matrices.syntax import grid, variables_in
from numeric.held import release


def to_matrix_expr(node: Node, shapes: Shapes) -> Expr:
    """A matrix as a `MatrixExpr`, and a scalar as a plain expression. Entries count from 0."""
    return release(_value(node, shapes))


def _value(node: Node, shapes: Shapes) -> Expr:
    if not shapes.matrices.occur_in(node):
        return notation.to_sympy(node)
    match node:
        case tree.Name(name):
            is_scalar = shapes.of(node) == SCALAR
            return sympy.Symbol(name) if is_scalar else sympy.MatrixSymbol(name, *shapes.of(node))
        case tree.Group(inner) | tree.Label(inner):
            return _value(inner, shapes)
        case tree.Neg(inner):
            return _times(sympy.S.NegativeOne, _value(inner, shapes))
        case tree.Add(terms):
            values = [_value(term, shapes) for term in terms]
            return (sympy.Add if shapes.of(node) == SCALAR else sympy.MatAdd)(*values)
        case tree.Mul(factors):
            return reduce(_times, (_value(factor, shapes) for factor in factors))
        case tree.Div(numerator, denominator):
            return _times(_value(numerator, shapes), 1 / _value(denominator, shapes))
        case tree.Pow(base, exponent):
            under, power = _value(base, shapes), _value(exponent, shapes)
            if not under.is_Matrix:
                return under**power
            return sympy.Inverse(under) if power == -1 else sympy.MatPow(under, power)
        case tree.Index(matrix, places) | tree.Call("MatrixElement", (matrix, *places)):
            whole, indices = _value(matrix, shapes), [notation.to_sympy(i) - 1 for i in places]
            if len(indices) == 1:
                indices.insert(int(whole.cols == 1), 0)
            return MatrixElement(whole, *indices)
        case tree.Call():
            return _called(node, shapes)
    raise InputError(f"SymPy has no form for {notation.plain(node):.200}.")


def _times(a: Expr, b: Expr) -> Expr:
    if not (a.is_Matrix or b.is_Matrix):
        return a * b
    factors = [x for side in (a, b) for x in (side.args if side.is_MatMul else [side])]
    scale = sympy.Mul(*(x for x in factors if not x.is_Matrix))
    matrices = [x for x in factors if x.is_Matrix]
    product = sympy.MatMul(*matrices) if scale == 1 else sympy.MatMul(scale, *matrices)
    return MatrixElement(product, 0, 0) if product.shape == (1, 1) else product


def _called(node: tree.Call, shapes: Shapes) -> Basic:
    shape, (first, *rest) = shapes.of(node), node.arguments
    match node.function:
        case "Identity":
            return sympy.Identity(shape.rows)
        case "Ones":
            return sympy.OneMatrix(*shape)
        case "ZeroMatrix":
            return sympy.ZeroMatrix(*shape)
        case "BlockMatrix" | "Matrix":
            blocks = [[_value(block, shapes) for block in row] for row in grid(first)]
            return sympy.BlockMatrix(
                [[x if x.is_Matrix else sympy.ImmutableMatrix([x]) for x in row] for row in blocks]
            )
        case "Derivative":
            variables = (_value(x, shapes) for x in variables_in(node))
            return sympy.Derivative(_value(first, shapes), *variables, evaluate=False)
        case "Sum" | "Product":
            return getattr(sympy, node.function)(
                _value(first, shapes), *map(notation.to_sympy, rest)
            )
    values = [_value(argument, shapes) for argument in node.arguments]
    if node.function in _OF_MATRICES:
        return _OF_MATRICES[node.function](*values) if values[0].is_Matrix else values[0]
    if node.function not in FUNCTIONS:
        raise InputError(f"SymPy has no form for {notation.plain(node):.200}.")
    if values[0].is_Matrix:
        x = sympy.Dummy("x")
        return values[0].applyfunc(sympy.Lambda(x, release(FUNCTIONS[node.function](x))))
    return FUNCTIONS[node.function](*values)


_OF_MATRICES = {
    "transpose": sympy.Transpose,
    "trace": sympy.Trace,
    "det": sympy.Determinant,
    "diag": DiagMatrix,
    "KroneckerProduct": sympy.KroneckerProduct,
    "HadamardProduct": sympy.HadamardProduct,
}
