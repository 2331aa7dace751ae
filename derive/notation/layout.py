"""A computed SymPy expression, laid out as a person would write it."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

import sympy
from gmpy2 import mpz
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from derive.errors import InputError
from derive.notation import tree
from derive.notation.matrix_layout import SYMBOLIC, matrix_node
from derive.notation.operators import OverRange, RandomOperator
from derive.notation.tree import Node
from derive.notation.vocabulary import CONNECTIVES, CONSTANTS, FUNCTIONS, SYNONYMS
from numeric import held, statistical

_CONSTANT_NAMES = {value: name for name, value in CONSTANTS.items()}
VARIABLES = frozenset("txyz")  # these follow a parameter in a product
_REACH_RIGHT = (held.Sum, held.Product, held.Integral, held.Limit, held.Derivative)


def from_sympy(expr: Basic, *, as_written: bool = False) -> Node:
    """The tree of an expression. With `as_written`, unevaluated parts keep their order."""
    if isinstance(expr, sympy.MatrixBase):
        expr = sympy.ImmutableMatrix(expr)
    return _laid_out(sympy.sympify(expr, strict=True), as_written)


@lru_cache(maxsize=1024, typed=True)
def _laid_out(expr: Basic, as_written: bool) -> Node:
    expr = _name_dummies(expr)
    return _Layout(as_written).node(expr if as_written else _minus_taken_in(expr))


def _minus_taken_in(expr: Basic) -> Basic:
    """-(2p - 1)/n as (1 - 2p)/n."""
    if not (expr.is_Mul and expr.args[0].is_Rational and expr.args[0] < 0):
        return expr
    for i, factor in enumerate(expr.args):
        signs = {term.as_coeff_Mul()[0].is_negative for term in sympy.Add.make_args(factor)}
        if factor.is_Add and len(signs) == 2 and len(expr.args) > 2:
            return sympy.Mul(-expr.args[0], *expr.args[1:i], -factor, *expr.args[i + 1 :])
    return expr


def _name_dummies(expr: Basic) -> Basic:
    """Symbols are identified by name, so each dummy needs one of its own."""
    symbols = expr.atoms(sympy.Symbol)
    taken = {s.name for s in symbols if not s.is_Dummy}
    names = {}
    for dummy in sorted((s for s in symbols if s.is_Dummy), key=lambda s: s.dummy_index):
        stem = dummy.name if dummy.name.isalnum() else "t"
        name = next(n for i in count() if (n := f"{stem}{i or ''}") not in taken)
        taken.add(name)
        names[dummy] = sympy.Symbol(name)
    return expr.xreplace(names) if names else expr


class _Layout:
    def __init__(self, as_written: bool) -> None:
        self.as_written = as_written

    def nodes(self, parts: Iterable[Basic]) -> tuple[Node, ...]:
        return tuple(map(self.node, parts))

    def node(self, e: Basic) -> Node:
        if isinstance(e, sympy.Symbol | sympy.Idx):
            return tree.Name(e.name)
        if isinstance(e, Str):
            return tree.Text(e.name)
        if e.is_Atom and e in _CONSTANT_NAMES:
            return tree.Constant(_CONSTANT_NAMES[e])
        if isinstance(e, sympy.Number):
            return tree.Neg(self.node(-e)) if e.is_extended_negative else _number(e)
        if isinstance(e, sympy.MatrixBase):
            rows = tuple(tree.Items(self.nodes(row)) for row in e.tolist())
            return tree.Call("Matrix", (tree.Items(rows),))
        if isinstance(e, SYMBOLIC):
            return matrix_node(e, self.node)
        if e.is_Add:
            return tree.Add(self.nodes(e.args if self.is_held(e) else _ordered_terms(e)))
        if e.is_Mul or (e.is_Pow and e.exp.is_Rational and e.exp.is_negative):
            return self.product(e)
        if e.is_Pow:
            return self.power(*e.args)
        if e.is_Relational:
            return tree.Relation(self.nodes(e.args), (e.rel_op.replace("==", "="),))
        return self.compound(e)

    def compound(self, e: Basic) -> Node:
        name = SYNONYMS.get(type(e).__name__, type(e).__name__)
        name = "Derivative" if isinstance(e, sympy.Derivative) else name
        for mark, kind in CONNECTIVES.items():
            if isinstance(e, kind):
                return tree.Logic(mark, self.nodes(e.args))
        match e:
            case sympy.UnevaluatedExpr():
                return self.node(e.args[0])
            case sympy.Tuple():
                return tree.Items(self.nodes(e if self.as_written else map(_minus_taken_in, e)))
            case statistical.Phi() if not self.as_written:
                return tree.Call(name, (self.node(_minus_taken_in(e.args[0])),))
            case sympy.Indexed():
                return tree.Index(tree.Name(e.base.name), self.nodes(e.indices))
            case RandomOperator():
                return tree.Operator(e.sign, self.nodes(e.operands), self.nodes(e.given))
            case OverRange():
                return tree.Call(name, self.nodes(e.args))
            case AppliedUndef():
                return tree.Apply(tree.Name(e.name), self.nodes(e.args))
            case held.Limit(args=(body, x, point, side)):
                sided = (Str(str(side)),) if str(side) != "+" and not point.is_infinite else ()
                return tree.Call(name, self.nodes((body, x, point, *sided)))
            case held.Derivative():
                orders = [x if n == 1 else sympy.Tuple(x, n) for x, n in e.variable_count]
                return tree.Call(name, self.nodes((e.expr, *orders)))
            case held.Integral() if any(len(span) == 2 for span in e.limits):
                raise InputError(f"An integral needs both of its limits or neither: {str(e):.200}")
            case held.Integral() | held.Subs():
                unwrapped = [r[0] if len(r) == 1 else r for r in e.args[1:]]
                return tree.Call(name, self.nodes((e.args[0], *unwrapped)))
        if name not in FUNCTIONS:
            raise InputError(f"SymPy's {name} cannot be used in a formula: {str(e):.200}")
        return tree.Call(name, self.nodes(e.args))

    def is_held(self, e: Expr) -> bool:
        return self.as_written and e.func(*e.args).args != e.args

    def power(self, base: Expr, exponent: Expr) -> Node:
        if exponent == 1:
            return self.node(base)
        if exponent == sympy.S.Half:
            return tree.Call("sqrt", (self.node(base),))
        return tree.Pow(self.node(base), self.node(exponent))

    def product(self, e: Expr) -> Node:
        """A sign, then one fraction, then the sums and integrals that it multiplies."""
        factors = list(e.args if e.is_Mul and self.is_held(e) else _ordered_factors(e))
        negative = factors[0].is_Number and factors[0].is_extended_negative
        if negative:
            factors[0] = -factors[0]
        if not (e.is_Mul and self.is_held(e)):
            factors = _one_root(factors)
        above: list[Node] = []
        below: list[Node] = []
        after: list[Node] = []
        for factor in factors:
            if factor.is_Rational:
                above += self.nodes([sympy.Integer(factor.p)] * (factor.p != 1))
                below += self.nodes([sympy.Integer(factor.q)] * (factor.q != 1))
            elif factor.is_Pow and _is_below(factor.exp):
                below.append(self.power(factor.base, -factor.exp))
            else:
                (after if isinstance(factor, _REACH_RIGHT) else above).append(self.node(factor))
        front: list[Node] = [tree.Div(times(above), times(below))] if below else above
        return tree.Neg(times(front + after)) if negative else times(front + after)


def times(factors: list[Node]) -> Node:
    """The product of any number of factors."""
    if len(factors) > 1:
        return tree.Mul(tuple(factors), at=factors[0].at)
    return factors[0] if factors else tree.Number("1")


def _number(x: sympy.Number) -> Node:
    if x.is_Float:  # stands for the decimal that its author typed
        is_double = x._prec == 53 and math.isfinite(x) and sympy.Float(float(x)) == x
        return tree.Number(repr(float(x)).removesuffix(".0") if is_double else str(x))
    numerator = tree.Number(mpz(x.p).digits())  # str() refuses more than 4,300 digits
    return numerator if x.q == 1 else tree.Div(numerator, tree.Number(mpz(x.q).digits()))


def _one_root(factors: list[Expr]) -> list[Expr]:
    """sqrt(2 pi v), 1/sqrt(2 pi), sqrt(2/pi) and sqrt(n/2), which SymPy takes apart."""
    half, two = sympy.S.Half, sympy.sqrt(2)
    roots = [x for x in factors if x.is_Pow and x.exp in (half, -half) and x.base.is_Atom]
    if two not in roots or len(roots) < 2:
        return factors
    # Only one symbol may join, and on the side of pi, or the root could change its branch.
    first = next((x for x in roots if x.base is sympy.pi), None)
    symbols = [x for x in roots if x.base.is_Symbol and (first is None or x.exp == first.exp)]
    if not (joined := [*([first] if first else []), *symbols[:1]]):
        return factors
    number = factors[0] if factors[0].is_Rational else sympy.S.One
    inside, power = sympy.Mul(*(x.base for x in joined)), joined[0].exp
    rest = [x for x in factors if x not in (number, two, *joined)]
    if number.q % 2 == 0:
        number, inside = 2 * number, 2 * inside if power < 0 else inside / 2
    elif power > 0 or inside is sympy.pi:
        inside, power = 2 * inside ** (2 * power), half
    else:
        number, inside = 2 * number, 2 * inside
    root = sympy.Pow(inside, power, evaluate=False)
    return [number, root, *rest] if first else [number, *rest, root]


def _is_below(exponent: Expr) -> bool:
    """Is every term of the exponent negative, so that the power belongs under the line?"""
    return all(term.as_coeff_Mul()[0].is_negative for term in sympy.Add.make_args(exponent))


def _ordered_terms(e: sympy.Add) -> list[Expr]:
    """Falling powers, but never a leading minus: `1 - p`, `z^2 - 8y^2`, `n - k + 1`."""
    terms = e.as_ordered_terms()
    plus = [not term.as_coeff_Mul()[0].is_extended_negative for term in terms]
    if plus == [True, False, True] and terms[2] == 1 and _is_mixture(*terms[:2]):
        return terms[::-1]
    if plus[0] or not any(plus):
        return terms
    if plus[-1] and len(e.free_symbols) == 1:
        return terms[::-1]
    return [terms.pop(plus.index(True)), *terms]


def _is_mixture(first: Expr, second: Expr) -> bool:
    """Are these the terms p s and -p of `1 - p + ps`?"""
    return bool((-second).is_Symbol and first.is_Mul and -second in first.args)


def _ordered_factors(e: Expr) -> list[Expr]:
    """Numbers, letters, brackets, binomials, powers, functions: the order of a textbook pmf."""

    def place(factor: Expr) -> tuple:
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        is_letter = base.is_Atom or isinstance(base, sympy.Indexed)
        kinds = (
            factor.is_Number,
            factor.is_number and not factor.is_Function,
            is_letter and exponent.is_Number,
            base.is_Add and exponent.is_Number,
            isinstance(base, held.binomial),
            is_letter,
            base.is_Add,
            True,
        )
        name = str(base) if is_letter else ""
        is_variable = name in VARIABLES and exponent.is_Number  # lambda t, not t lambda
        return kinds.index(True), is_variable, len(name) > 1, name.isupper(), base.sort_key()

    return sorted(sympy.Mul.make_args(e), key=place)
