"""Writes a formula for any entry of a vector, such as 1/(1 + exp(-z)), as the vector expit(X*b)."""

from collections.abc import Callable

import sympy
from sympy import Expr

from derive.notation import Node, from_sympy, plain, tree
from derive.notation.layout import times
from derive.notation.vocabulary import FUNCTIONS
from derive.proof.algebra.rational import factor
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.products import sized
from derive.proof.kernel.matrices.ring import OutOfReach, Polynomial

Product = tuple[Expr, list[Node]]  # a scalar, and the matrices that it multiplies


def shortest_entry(entry: Expr) -> Expr:
    """An entry as it is, factored, or in terms of expit: whichever has the fewest operations."""
    expit = FUNCTIONS["expit"]
    for call in sympy.ordered(entry.atoms(sympy.Function)):
        is_negative = type(call).__name__ == "expit" and call.args[0].could_extract_minus_sign()
        if is_negative and entry.has(mirror := expit(-call.args[0])):
            entry = entry.xreplace({call: 1 - mirror})
    options = [entry, factor(entry)]
    for power in sympy.ordered(entry.atoms(sympy.exp)):
        z, s = power.args[0], sympy.Dummy("s")
        is_negative = z.could_extract_minus_sign()
        odds = (1 - s) / s if is_negative else s / (1 - s)
        logistic = expit(-z if is_negative else z)
        options.append(factor(entry.xreplace({power: odds})).xreplace({s: logistic}))
    return min(options, key=lambda x: sympy.count_ops(x) + 2 * plain(x).count("/"))


class ColumnWriter:
    """Writes entries as columns and diagonal matrices of one size."""

    def __init__(
        self,
        algebra: Algebra,
        size: Expr,
        term: Callable[[Product], Node],
        written: Callable[[Polynomial], Node],
    ) -> None:
        self.algebra, self.size, self.term, self.written = algebra, size, term, written

    def column(self, entry: Expr) -> Product:
        """The column of which any entry is as given."""
        c, powers = self._powers(entry)
        last = next((x for x in reversed(powers) if x[1] == 1), None)
        diagonals = [self._diagonal(*x) for x in powers if x is not last]
        return c, [*diagonals, self._factor(last[0]) if last else sized("Ones", self.size)]

    def diagonal(self, entry: Expr) -> Product:
        """The diagonal matrix of that column."""
        c, powers = self._powers(entry)
        return c, [self._diagonal(*x) for x in powers]

    def _powers(self, entry: Expr) -> tuple[Expr, list[tuple[Expr, Expr]]]:
        """A scalar, and factors with whole exponents. A factor is 1 - s, not s - 1."""
        c, rest = entry.as_independent(*self.algebra.columns, as_Add=False)
        powers = []
        for part in sympy.Mul.make_args(rest) if rest != 1 else ():
            base, k = part.args if part.is_Pow and part.exp.is_Rational else (part, sympy.S.One)
            if k.q > 2:
                raise OutOfReach(f"{plain(part):.200} has no form as a vector.")
            if k.q == 2:
                base, k = sympy.sqrt(base, evaluate=False), 2 * k
            elif base.is_Add and base.as_coeff_Add()[0] < 0:
                base, c = -base, c * (-1) ** k
            powers.append((base, k))
        return c, sorted(powers, key=lambda power: power[0].is_Add)

    def _diagonal(self, base: Expr, k: Expr) -> Node:
        matrix = tree.Call("diag", (self._factor(base),))
        return matrix if k == 1 else tree.Pow(matrix, from_sympy(k))

    def _factor(self, entry: Expr) -> Node:
        if entry.is_Symbol:
            return self.written(self.algebra.columns[entry])
        if entry.is_Add:
            terms = sorted(entry.as_ordered_terms(), key=lambda x: not x.is_number)
            return added([self.term(self.column(x)) for x in terms])
        name = "sqrt" if entry.is_Pow and entry.exp == sympy.S.Half else type(entry).__name__
        if name != "sqrt" and len(entry.args) != 1:
            raise OutOfReach(f"{plain(entry):.200} has no form as a vector.")
        return tree.Call(name, (self.term(self.column(entry.args[0])),))


def added(terms: list[Node]) -> Node:
    """A sum in the given order, except that it starts with a positive term if it has one."""
    flat = [x for term in terms for x in (term.terms if isinstance(term, tree.Add) else (term,))]
    first = next((i for i, x in enumerate(flat) if not isinstance(x, tree.Neg)), 0)
    flat.insert(0, flat.pop(first))
    return tree.Add(tuple(flat)) if len(flat) > 1 else flat[0]


def multiplied(factors: list[Node]) -> Node:
    """A product with no product directly inside it."""
    return times([x for f in factors for x in (f.factors if isinstance(f, tree.Mul) else (f,))])


def negated(node: Node) -> Node:
    """Minus a formula, with no double sign."""
    return node.operand if isinstance(node, tree.Neg) else tree.Neg(node)
