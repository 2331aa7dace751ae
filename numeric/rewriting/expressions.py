"""From a graph back to SymPy."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Basic, Expr, S

from numeric.graph import Node, add, as_node, coefficient, mul, node, terms, walk

MAX_FACTORED = 60  # nodes
MAX_DEGREE = 8


def to_expression(root: Node) -> Basic:
    """A graph as a SymPy expression, which keeps log1p, expm1 and erfc as they are."""
    from sympy.codegen.cfunctions import expm1, hypot, log1p

    known: dict[str, Callable[..., Any]] = {
        "add": sympy.Add,
        "mul": sympy.Mul,
        "pow": sympy.Pow,
        "sqrt": sympy.sqrt,
        "select": lambda test, x, y: sympy.Piecewise((x, test), (y, True)),
        "sum": lambda term, first, last, k: sympy.Sum(term, (k, first, last)),
        "product": lambda term, first, last, k: sympy.Product(term, (k, first, last)),
        "element": lambda data, *indices: sympy.IndexedBase(data)[indices],
        "lt": sympy.Lt,
        "le": sympy.Le,
        "eq": sympy.Eq,
        "and": sympy.And,
        "or": sympy.Or,
        "not": sympy.Not,
    }
    functions = {"log1p": log1p, "expm1": expm1, "hypot": hypot, "lgamma": sympy.loggamma}
    functions |= {"abs": sympy.Abs, "min": sympy.Min, "max": sympy.Max}
    found: dict[Node, Basic] = {}
    for x in walk([root]):
        args = [found[arg] for arg in x.args]
        if not args:
            found[x] = x.value if x.op == "const" else sympy.Symbol(x.value)
        elif x.op == "powi":
            found[x] = args[0] ** x.value
        elif x.op in known:
            found[x] = known[x.op](*args)
        else:
            found[x] = (functions.get(x.op) or getattr(sympy, x.op))(*args, evaluate=False)
    return found[root]


def distributed(x: Node) -> Node:
    """A sum with constant factors taken into its brackets."""
    pairs = map(coefficient, terms(x))
    return add(
        *(w * distributed(y) if y.op == "add" else w * y for w, u in pairs for y in terms(u))
    )


def bracketed(x: Node) -> Node:
    """A sum of one term, whose terms or factors are not mixed with those around it."""
    return node("add", x)


def factored(x: Node) -> Node | None:
    """A sum over one denominator, factored, with each function taken as a variable."""
    form = _RationalForm(x)
    return form.factored(form.expr) if form.is_worth_factoring else None


def collected(x: Node, *atoms: Node) -> Node | None:
    """A sum by powers of some of its parts, with each coefficient factored and computed first.

    By p, 1 - s (1 - p) is (1 - s) + s p, in which nothing that was rounded cancels.
    """
    form = _RationalForm(x)
    symbols = [form.atoms[atom] for atom in atoms if atom in form.atoms]
    if not (symbols and form.is_worth_factoring and form.expr.is_polynomial(*symbols)):
        return None
    powers = sympy.collect(sympy.expand(form.expr), symbols, evaluate=False)
    parts = [form.factored(power * weight) for power, weight in powers.items()]
    return None if None in parts else add(*map(bracketed, filter(None, parts)))


class _RationalForm:
    """A graph as a rational function of its `atoms`, which are its inputs and functions."""

    def __init__(self, x: Node) -> None:
        self.atoms: dict[Node, Expr] = {}
        self._count = 0
        self.expr = self._rational(x)
        self._nodes = {symbol: atom for atom, symbol in self.atoms.items()}

    @property
    def is_worth_factoring(self) -> bool:
        is_linear = all(x.as_coeff_Mul()[1].is_Atom for x in sympy.Add.make_args(self.expr))
        is_small = self._count <= MAX_FACTORED and len(self.atoms) <= 6
        return is_small and not is_linear and _degree(self.expr) <= 2 * MAX_DEGREE

    def factored(self, expr: Expr) -> Node | None:
        result = sympy.factor(expr)
        return None if result.has(S.NaN, S.ComplexInfinity) else self._graph(result)

    def _rational(self, y: Node) -> Expr:
        self._count += 1
        if self._count <= MAX_FACTORED:
            if y.op == "const" and y.value.is_Rational:
                return y.value
            if y.op in ("add", "mul"):
                return (sympy.Add if y.op == "add" else sympy.Mul)(*map(self._rational, y.args))
            if y.op == "powi" and y.args[0].op == "sqrt" and y.value % 2 == 0:
                return self._rational(y.args[0].args[0]) ** (y.value // 2)
            if y.op == "powi" and abs(y.value) <= MAX_DEGREE:
                return self._rational(y.args[0]) ** y.value
        return self.atoms.setdefault(y, sympy.Symbol(f"x{len(self.atoms)}"))

    def _graph(self, expr: Expr) -> Node:
        if expr.is_Add or expr.is_Mul:
            return (add if expr.is_Add else mul)(*map(self._graph, expr.args))
        if expr.is_Pow:
            return self._graph(expr.base) ** expr.exp
        return self._nodes.get(expr) or as_node(expr)


def _degree(expr: Expr) -> int:
    """A bound on the degrees of the numerator and the denominator."""
    if expr.is_Pow:
        return _degree(expr.base) * abs(int(expr.exp))
    degrees = [*map(_degree, expr.args)] or [int(expr.is_Symbol)]
    return sum(degrees) if expr.is_Mul else max(degrees)
