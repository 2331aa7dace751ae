"""From a matrix formula to operations on arrays, with no inverse formed that a solve can replace.

A vector is an array of one column. A diagonal matrix is kept as its column of entries.
"""

from collections.abc import Iterator
from functools import cache, reduce
from typing import Any, NamedTuple

import sympy
from sympy import Expr, MatrixSymbol
from sympy.matrices.expressions import DiagMatrix
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.compiler.symbolic.lower import Unsupported

FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "Abs", "expit")
MAX_REORDERED = 16  # factors; a longer product is taken in pieces
# Sizes are not known until the call, so products are ordered as if data were tall.
TALL, WIDE = 10_000, 100


class Operation:
    """One call, such as solve(A, b). Equal calls are one object. `flops` counts it alone."""

    def __init__(self, name: str, operands: tuple[Any, ...], flops: float) -> None:
        self.name, self.operands, self.flops = name, operands, flops
        self.parts = [x for x in operands if isinstance(x, Operation)]
        self.needs: frozenset[Operation] = frozenset([self]).union(*(x.needs for x in self.parts))
        self.cost = sum(x.flops for x in self.needs)


class Factor(NamedTuple):
    """A "dense" or "diagonal" matrix, or the "inverse" of one that is yet to be solved with."""

    kind: str
    operation: Operation
    rows: Expr
    cols: Expr
    solver: str = "solve"


class Lowering:
    """Lowers the formulas of one function. `definite` are the matrices known to be so."""

    def __init__(self, whole: Expr, definite: frozenset[Expr] = frozenset()) -> None:
        shapes = [x.shape for x in whole.atoms(MatrixSymbol) if x.cols not in (1, x.rows)]
        self._tall = {rows for rows, _ in shapes} - {cols for _, cols in shapes}
        self._definite = definite
        self._operations: dict[tuple[Any, ...], Operation] = {}
        self.lowered, self._chain = cache(self._lowered), cache(self._cheapest)

    def call(self, name: str, *operands: Any, flops: float = 1) -> Operation:
        """The one operation with this name and these operands."""
        if name == "transpose" and operands[0].name == "transpose":
            return operands[0].operands[0]
        if (key := (name, *operands)) not in self._operations:
            self._operations[key] = Operation(name, operands, flops)
        return self._operations[key]

    def _count(self, *sizes: Expr) -> float:
        whole = sympy.Mul(*sizes)
        return float(whole.subs({x: TALL if x in self._tall else WIDE for x in whole.free_symbols}))

    def _lowered(self, e: Expr) -> Operation:
        if e.is_Symbol or isinstance(e, MatrixSymbol):
            return self.call("argument", e)
        return self._matrix(e) if e.is_Matrix else self._scalar(e)

    def _scalar(self, e: Expr) -> Operation:
        call, of = self.call, self.lowered
        match e:
            case sympy.Rational() | sympy.Float() | sympy.NumberSymbol():
                return call("number", repr(float(e)))
            case sympy.Add():
                return self._sum(e.args, 1)
            case sympy.Mul() if e.could_extract_minus_sign() and e.args[0].is_Number:
                return call("negate", of(-e))
            case sympy.Mul() | sympy.Pow() if (below := sympy.fraction(e, exact=True)[1]) != 1:
                return call("divide", of(sympy.fraction(e, exact=True)[0]), of(below))
            case sympy.Mul():
                return reduce(lambda a, b: call("times", a, b), map(of, e.args))
            case sympy.Pow():
                return call("power", of(e.base), of(e.exp))
            case sympy.Determinant():
                return call("det", of(e.arg))
            case sympy.Trace():
                return self._trace(e.arg)
            case MatrixElement() if e.parent.shape == (1, 1):
                return call("only", of(e.parent))
            case sympy.Function() if len(e.args) == 1:
                return self._applied(type(e).__name__, e.args[0])
        raise _unsupported(e)

    def _applied(self, name: str, x: Expr) -> Operation:
        """A function of a scalar or of each entry, in a form that neither overflows nor cancels."""
        if name == "log" and isinstance(x, sympy.Determinant):
            return self.call("logdet", self.lowered(x.arg))
        if name == "log" and (rest := _beside_one(x)) is not None:
            function, z = _as_call(rest)
            if function == "exp":
                return self.call("softplus", self.lowered(z))
            return self.call("log1p", self.lowered(rest))
        if name not in (*FUNCTIONS, "sqrt", "Phi", "phi"):
            raise Unsupported(f"{name} cannot be computed beside matrices")
        return self.call(name, self.lowered(x))

    def _sum(self, terms: tuple[Expr, ...], flops: float) -> Operation:
        total = self.lowered(terms[0])
        for term in terms[1:]:
            if term.is_MatMul and term.args[0] == -1:
                total = self.call("subtract", total, self.lowered(_minus(term)), flops=flops)
            else:
                total = self.call("add", total, self.lowered(term), flops=flops)
        return total

    def _matrix(self, e: Expr) -> Operation:
        call, of = self.call, self.lowered
        match e:
            case sympy.MatAdd():
                if (rest := _beside_one(e)) is not None and rest.is_MatMul and rest.args[0] == -1:
                    function, z = _as_call(_minus(rest))
                    if function == "expit":
                        return call("expit", call("negate", of(z)))
                return self._sum(e.args, self._count(*e.shape))
            case (
                sympy.MatMul()
                | sympy.MatPow()
                | sympy.Transpose()
                | DiagMatrix()
                | sympy.Identity()
            ):
                return self._product(*_flattened(e), e.rows)
            case sympy.OneMatrix() | sympy.ZeroMatrix():
                name = "ones" if isinstance(e, sympy.OneMatrix) else "zeros"
                return call(name, *map(self.size, e.shape), flops=self._count(*e.shape))
            case ElementwiseApplyFunction():
                return self._applied(*_as_call(e))
            case sympy.HadamardProduct():
                return reduce(lambda a, b: call("times", a, b), map(of, e.args))
            case sympy.KroneckerProduct():
                return reduce(lambda a, b: call("kron", a, b), map(of, e.args))
            case sympy.BlockMatrix():
                return self._blocks([[of(x) for x in row] for row in e.blocks.tolist()])
            case sympy.ImmutableMatrix():
                return self._blocks([[call("cell", of(x)) for x in row] for row in e.tolist()])
        raise _unsupported(e)

    def size(self, size: Expr) -> Operation:
        """A number of rows or columns, as a whole number."""
        return self.call("size", size)

    def _blocks(self, rows: list[list[Operation]]) -> Operation:
        joined = (reduce(lambda a, b: self.call("beside", a, b), row) for row in rows)
        return reduce(lambda a, b: self.call("above", a, b), joined)

    def _trace(self, e: Expr) -> Operation:
        """The trace of the cheapest rotation of a product."""
        if isinstance(e, sympy.MatAdd):
            return reduce(lambda a, b: self.call("add", a, b), map(self._trace, e.args))
        scale, matrices = _flattened(e)
        if not matrices:
            return self.lowered(scale * e.rows)
        turns = (matrices[i:] + matrices[:i] for i in range(len(matrices)))
        options = (self._product(scale, turn, turn[0].rows) for turn in turns)
        return self.call("trace", min(options, key=lambda x: x.cost))

    def _product(self, scale: Expr, matrices: list[Expr], size: Expr) -> Operation:
        if matrices:
            product = min(self._ways(matrices), key=lambda x: x.cost)
        else:
            product = self.call("identity", self.size(size), flops=self._count(size, size))
        if scale == -1:
            return self.call("negate", product)
        return product if scale == 1 else self.call("times", self.lowered(scale), product)

    def _ways(self, matrices: list[Expr]) -> Iterator[Operation]:
        """The product as it stands, and multiplied out if it has a sum as large as I - H."""
        factors = tuple(self._factors(matrices))
        while len(factors) > MAX_REORDERED:
            factors = (*factors[:-MAX_REORDERED], self._chain(factors[-MAX_REORDERED:]))
        yield self._dense(self._chain(factors))
        for i, x in enumerate(matrices if matrices[1:] else ()):
            if isinstance(x, sympy.MatAdd) and self._count(*x.shape) >= TALL**2:
                terms = (sympy.MatMul(*matrices[:i], term, *matrices[i + 1 :]) for term in x.args)
                yield self._sum(tuple(terms), self._count(matrices[0].rows, matrices[-1].cols))
                return

    def _factors(self, matrices: list[Expr]) -> Iterator[Factor]:
        """With A = QR, (A.T*A)^-1*A.T is R^-1*Q.T, which does not square the condition number."""
        tall = [_under_gram_inverse(x) for x in matrices]
        before, after = [None, *matrices], [*matrices[1:], None]
        takes_left = [A is not None and x == A for A, x in zip(tall, before)]
        takes_right = [A is not None and x == sympy.Transpose(A) for A, x in zip(tall, after)]
        for i, (x, A) in enumerate(zip(matrices, tall)):
            if any(takes_left[i + 1 : i + 2]) or (i and takes_right[i - 1]):
                continue
            if A is None:
                yield self._factor(x)
                continue
            qr = self.call("qr", self.lowered(A), flops=2 * self._count(A.rows, A.cols, A.cols))
            Q = Factor("dense", self.call("q_of", qr), *A.shape)
            R = Factor("inverse", self.call("r_of", qr), A.cols, A.cols)
            yield Q if takes_left[i] else R
            yield self._transposed(Q if takes_right[i] else R)

    def _factor(self, e: Expr) -> Factor:
        match e:
            case sympy.Transpose():
                return self._transposed(self._factor(e.arg))
            case DiagMatrix():
                return Factor("diagonal", self.lowered(e.args[0]), *e.shape)
            case sympy.Inverse():
                inner = self._factor(e.arg)
                if isinstance(e.arg, sympy.MatMul) and all(map(_is_diagonal, _flattened(e.arg)[1])):
                    column = sympy.MatMul(e.arg, sympy.OneMatrix(e.rows, 1))
                    inner = Factor("diagonal", self.lowered(column), *e.shape)
                if inner.kind == "diagonal":
                    return inner._replace(operation=self.call("reciprocal", inner.operation))
                solver = "solve_definite" if e.arg in self._definite else "solve"
                return Factor("inverse", self._dense(inner), e.rows, e.cols, solver)
            case sympy.MatPow():
                raise _unsupported(e)
        return Factor("dense", self.lowered(e), *e.shape)

    def _transposed(self, x: Factor) -> Factor:
        if x.kind == "diagonal" or x.solver == "solve_definite":
            return x
        return x._replace(operation=self.call("transpose", x.operation), rows=x.cols, cols=x.rows)

    def _dense(self, x: Factor) -> Operation:
        if x.kind == "dense":
            return x.operation
        if x.kind == "diagonal":
            return self.call("diagonal", x.operation, flops=self._count(x.rows, x.rows))
        unit = Factor("dense", self._product(sympy.S.One, [], x.rows), x.rows, x.rows)
        return self._times(x, unit).operation

    def _cheapest(self, factors: tuple[Factor, ...]) -> Factor:
        """The matrix-chain order. A tie goes to multiplying from the right."""
        if len(factors) == 1:
            return factors[0]
        splits = range(1, len(factors))
        options = (self._times(self._chain(factors[:i]), self._chain(factors[i:])) for i in splits)
        return min(options, key=lambda x: x.operation.cost)

    def _least_squares(self, a: Factor, b: Factor) -> Operation | None:
        """R^-1*(Q.T*B) as one call, which need not form Q."""
        if a.operation.name != "r_of" or b.kind != "dense" or b.operation.name != "matmul":
            return None
        (qr,), (left, B) = a.operation.operands, b.operation.operands
        if left is not self.call("transpose", self.call("q_of", qr)):
            return None
        return self.call("least_squares", *qr.operands, B, flops=qr.flops / 2 + b.operation.flops)

    def _times(self, a: Factor, b: Factor) -> Factor:
        kind, flops = "dense", self._count(a.rows, a.cols, b.cols)
        if a.kind == b.kind == "diagonal":
            kind, found = "diagonal", self.call("times", a.operation, b.operation)
        elif a.kind == "inverse" and (fit := self._least_squares(a, b)):
            found = fit
        elif a.kind == "inverse":
            flops += self._count(a.rows, a.rows, a.rows) / 3
            found = self.call(a.solver, a.operation, self._dense(b), flops=flops)
        elif b.kind == "inverse":
            return self._transposed(self._times(self._transposed(b), self._transposed(a)))
        elif "diagonal" in (a.kind, b.kind):
            name = "scale_rows" if a.kind == "diagonal" else "scale_columns"
            found = self.call(name, a.operation, b.operation, flops=self._count(a.rows, b.cols))
        else:
            found = self.call("matmul", a.operation, b.operation, flops=flops)
        return Factor(kind, found, a.rows, b.cols)


def _flattened(e: Expr) -> tuple[Expr, list[Expr]]:
    """A matrix as a scalar and a list of factors, none of them a product or an identity."""
    match e:
        case sympy.MatMul():
            parts = [_flattened(x) if x.is_Matrix else (x, []) for x in e.args]
            return sympy.Mul(*(c for c, _ in parts)), [x for _, xs in parts for x in xs]
        case sympy.Transpose() if isinstance(
            e.arg, sympy.MatMul | sympy.Transpose | sympy.Identity
        ):
            scale, matrices = _flattened(e.arg)
            flip = (
                x.arg if isinstance(x, sympy.Transpose) else sympy.Transpose(x) for x in matrices
            )
            return scale, [*flip][::-1]
        case sympy.Identity():
            return sympy.S.One, []
        case sympy.MatPow() if not isinstance(e, sympy.Inverse) and e.exp.is_Integer:
            scale, matrices = _flattened(e.base if e.exp > 0 else sympy.Inverse(e.base))
            return scale ** abs(e.exp), matrices * abs(int(e.exp))
    return sympy.S.One, [e]


def _is_diagonal(e: Expr) -> bool:
    return isinstance(e, DiagMatrix)


def _minus(product: Expr) -> Expr:
    """A product without its leading -1."""
    return sympy.MatMul(*product.args[1:]) if product.args[2:] else product.args[1]


def _under_gram_inverse(e: Expr) -> Expr | None:
    """A, if this is (A.T*A)^-1."""
    scale, pair = _flattened(e.arg) if isinstance(e, sympy.Inverse) else (0, [])
    is_gram = scale == 1 and len(pair) == 2 and pair[0] == sympy.Transpose(pair[1])
    return pair[1] if is_gram else None


def _beside_one(e: Expr) -> Expr | None:
    """x, if this is 1 + x for scalars or in each entry."""
    if isinstance(e, sympy.Add | sympy.MatAdd) and len(e.args) == 2:
        for one, other in (e.args, e.args[::-1]):
            if one == 1 or isinstance(one, sympy.OneMatrix):
                return other
    return None


def _as_call(e: Expr) -> tuple[str, Any]:
    """The name and argument of a function of a scalar or of each entry."""
    if isinstance(e, ElementwiseApplyFunction):
        body, (x,) = e.function.expr, e.function.variables
        if body != sympy.sqrt(x) and body.args != (x,):
            raise _unsupported(body)
        return "sqrt" if body.is_Pow else type(body).__name__, e.expr
    return (type(e).__name__, e.args[0]) if isinstance(e, sympy.Function) else ("", None)


def _unsupported(e: Expr) -> Unsupported:
    return Unsupported(f"{type(e).__name__} cannot be computed beside matrices")
