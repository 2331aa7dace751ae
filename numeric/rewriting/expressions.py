"""From a graph back to SymPy."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Basic, Expr, S

from numeric.graph import Node, add, as_node, coefficient, mul, terms, walk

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


def factored(x: Node) -> Node | None:
    """A sum over one denominator, factored, with each function taken as a variable."""
    atoms: dict[Node, Expr] = {}
    count = 0

    def rational(y: Node) -> Expr:
        nonlocal count
        count += 1
        if count <= MAX_FACTORED:
            if y.op == "const" and y.value.is_Rational:
                return y.value
            if y.op in ("add", "mul"):
                return (sympy.Add if y.op == "add" else sympy.Mul)(*map(rational, y.args))
            if y.op == "powi" and y.args[0].op == "sqrt" and y.value % 2 == 0:
                return rational(y.args[0].args[0]) ** (y.value // 2)
            if y.op == "powi" and abs(y.value) <= MAX_DEGREE:
                return rational(y.args[0]) ** y.value
        return atoms.setdefault(y, sympy.Symbol(f"x{len(atoms)}"))

    def graph(expr: Expr) -> Node:
        if expr.is_Add or expr.is_Mul:
            return (add if expr.is_Add else mul)(*map(graph, expr.args))
        return graph(expr.base) ** expr.exp if expr.is_Pow else back.get(expr) or as_node(expr)

    expr = rational(x)
    back = {symbol: atom for atom, symbol in atoms.items()}
    is_linear = all(term.as_coeff_Mul()[1].is_Atom for term in sympy.Add.make_args(expr))
    if count > MAX_FACTORED or len(atoms) > 6 or is_linear or _degree(expr) > 2 * MAX_DEGREE:
        return None
    result = sympy.factor(expr)
    return None if result.has(S.NaN, S.ComplexInfinity) else graph(result)


def _degree(expr: Expr) -> int:
    """A bound on the degrees of the numerator and the denominator."""
    if expr.is_Pow:
        return _degree(expr.base) * abs(int(expr.exp))
    degrees = [*map(_degree, expr.args)] or [int(expr.is_Symbol)]
    return sum(degrees) if expr.is_Mul else max(degrees)
