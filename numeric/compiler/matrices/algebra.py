"""Which formulas are matrix algebra, and their values in any kind of matrix.

A kind has `constant`, `identity`, `of_entries` and `elementwise`. Its matrices have `shape`, `+`,
`@`, `scaled`, `transposed`, `hadamard`, `entry`, `picked`, `trace`, `solved` and `determinant`.
A scalar is 1 by 1.
"""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from numeric.compiler.symbolic.expressions import subexpressions, transformed

MAX_POWER = 64
MIN_GROUP = 4
LEAVES = (sympy.MatrixSymbol, sympy.Identity, sympy.ZeroMatrix)
# What a scalar function may be a function of.
_OPERANDS = (sympy.Trace, sympy.Determinant, MatrixElement, sympy.Symbol)
_OPERATIONS = (
    *(sympy.MatMul, sympy.MatAdd, sympy.MatPow, sympy.Transpose, sympy.Trace, sympy.Determinant),
    *(sympy.HadamardProduct, ElementwiseApplyFunction),
)


def is_matrix_algebra(
    exprs: Sequence[Any], arguments: Collection[Any], is_compiled: Callable[[sympy.Expr], bool]
) -> bool:
    """Whether formulas operate on whole matrices, with scalar functions that pass a test."""
    if not all(isinstance(x, sympy.Expr) and not isinstance(x, sympy.MatrixBase) for x in exprs):
        return False
    seen, stack = set(), list(exprs)
    while stack:
        if (x := stack.pop()) not in seen:
            seen.add(x)
            if _is_function(x):
                function, operands = as_function(x)
                if not is_compiled(function):
                    return False
                stack += operands
            elif not _is_allowed(x, arguments):
                return False
            elif not isinstance(x, LEAVES):
                stack += list(x) if isinstance(x, sympy.MatrixBase) else x.args
    return any(isinstance(x, (*_OPERATIONS, sympy.HadamardPower)) for x in seen)


def _is_allowed(x: Any, arguments: Collection[Any]) -> bool:
    if isinstance(x, sympy.MatrixSymbol | sympy.Symbol):
        return x in arguments
    if isinstance(x, sympy.MatPow):
        return _is_small_power(x)
    if isinstance(x, MatrixElement):
        return x.i.is_Integer and x.j.is_Integer
    return not x.is_Matrix or isinstance(x, (*_OPERATIONS, *LEAVES, sympy.MatrixBase))


def _is_small_power(x: Any) -> bool:
    return x.exp.is_Integer and abs(x.exp) <= MAX_POWER


def _is_function(x: Any) -> bool:
    """Whether a formula is applied entry by entry, and is not one of the rational operations."""
    if isinstance(x, sympy.HadamardPower):
        return bool(x.exp.is_Number)
    if x.is_Matrix:
        return isinstance(x, ElementwiseApplyFunction)
    if x.is_Pow:
        return not _is_small_power(x)
    return not isinstance(x, (*_OPERANDS, sympy.Add, sympy.Mul, sympy.Rational, sympy.Float))


def operand_name(i: int) -> str:
    """The name of a variable in `as_function`."""
    return f"(operand {i})"


def as_function(x: Any) -> tuple[sympy.Expr, list[Any]]:
    """A scalar formula and its operands, such as log(u) and [det(A)] for log(det(A))."""
    if isinstance(x, ElementwiseApplyFunction):
        return x.function(sympy.Symbol(operand_name(0))), [x.expr]
    if isinstance(x, sympy.HadamardPower):
        return sympy.Symbol(operand_name(0)) ** x.exp, [x.base]
    operands = [y for y in subexpressions([x], _OPERANDS) if isinstance(y, _OPERANDS)]
    names = {y: sympy.Symbol(operand_name(i)) for i, y in enumerate(operands)}
    return transformed(x, lambda _: None, replacing=names), operands


class Evaluation:
    """Formulas in one kind of matrix. `lengths` has the symbolic dimensions."""

    def __init__(self, kind: Any, given: Mapping[Any, Any], lengths: Mapping[Any, int]) -> None:
        self._kind, self._known, self._lengths = kind, dict(given), lengths

    def __call__(self, x: Any) -> Any:
        if x not in self._known:
            self._known[x] = self._computed(x)
        return self._known[x]

    def _computed(self, x: Any) -> Any:
        kind = self._kind
        if _is_function(x):
            function, operands = as_function(x)
            return kind.elementwise(function, [*map(self, operands)], shape_of(x, self._lengths))
        if isinstance(x, sympy.Number):
            return kind.constant(Fraction(*map(int, sympy.Rational(x).as_numer_denom())))
        if isinstance(x, sympy.MatrixBase):
            return kind.of_entries([[*map(self, row)] for row in x.tolist()])
        if isinstance(x, sympy.Add):
            return reduce(operator.add, self._terms(x.args))
        if isinstance(x, sympy.HadamardProduct):
            return reduce(lambda a, b: a.hadamard(b), map(self, x.args))
        if isinstance(x, sympy.Mul):
            return self._product(x.args)
        if isinstance(x, sympy.MatPow | sympy.Pow):
            one = kind.identity(shape_of(x, self._lengths), 1)
            base = self(x.base) if x.exp >= 0 else self(x.base).solved(one)
            return _power(base, abs(int(x.exp))) if x.exp else one + base.scaled(self(sympy.S.Zero))
        if isinstance(x, sympy.Identity | sympy.ZeroMatrix):
            return kind.identity(shape_of(x, self._lengths), int(isinstance(x, sympy.Identity)))
        inner = self(x.args[0])
        if isinstance(x, MatrixElement):
            return inner.entry(*self._place(x))
        if isinstance(x, sympy.Trace):
            return inner.trace()
        return inner.transposed() if isinstance(x, sympy.Transpose) else inner.determinant()

    def _terms(self, terms: tuple[Any, ...]) -> Iterator[Any]:
        """The terms of a sum, with like products of entries taken together.

        SymPy writes (v.T*A*v)[0, 0] as one such product for each entry of A.
        """
        groups: dict[Any, list[tuple[Any, list[MatrixElement]]]] = {}
        for term in terms:
            weight, entries = _entries_of(term)
            groups.setdefault((weight, *(x.parent for x in entries)), []).append((term, entries))
        for (weight, *parents), group in groups.items():
            if len(group) < MIN_GROUP or len(parents) < 2:
                yield from (self(term) for term, _ in group)
                continue
            first, *rest = (
                self(parent).picked([self._place(entries[k]) for _, entries in group])
                for k, parent in enumerate(parents)
            )
            column = reduce(lambda a, b: a.hadamard(b), rest)
            yield (first.transposed() @ column).scaled(self(weight))

    def _place(self, x: MatrixElement) -> tuple[int, int]:
        rows, columns = self(x.parent).shape
        return range(rows)[x.i], range(columns)[x.j]

    def _product(self, factors: tuple[Any, ...]) -> Any:
        """From the right, so that an inverse is a solve and a vector stays a vector."""
        scalars = [x for x in factors if not x.is_Matrix]
        *rest, last = [x for x in factors if x.is_Matrix] or [scalars.pop()]
        result = self(last)
        for x in reversed(rest):
            is_inverse = isinstance(x, sympy.Inverse)
            result = self(x.arg).solved(result) if is_inverse else self(x) @ result
        return reduce(lambda y, x: y.scaled(self(x)), scalars, result)


def _entries_of(term: Any) -> tuple[Any, list[MatrixElement]]:
    """The other factors of a product, and its matrix entries in the order of their matrices."""
    if term.is_Matrix:
        return term, []
    rest, entries = [], []
    for factor in sympy.Mul.make_args(term):
        base, n = factor.as_base_exp()
        if isinstance(base, MatrixElement) and n.is_Integer and 0 < n <= 4:
            entries += [base] * n
        else:
            rest.append(factor)
    return sympy.Mul(*rest), sorted(entries, key=lambda x: x.parent.sort_key())


def _power(base: Any, n: int) -> Any:
    if n == 1:
        return base
    root = _power(base, n // 2)
    return root @ root @ base if n % 2 else root @ root


def shape_of(x: Any, lengths: Mapping[Any, int]) -> tuple[int, ...]:
    """The rows and columns of a formula."""
    return (
        tuple(int(lengths.get(n) or n.xreplace(lengths)) for n in x.shape)
        if x.is_Matrix
        else (1, 1)
    )
