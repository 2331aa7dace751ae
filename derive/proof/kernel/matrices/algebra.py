"""The state of one proof: its relations, the signs of its scalars, and its side conditions."""

from collections.abc import Iterable
from functools import reduce

import sympy
from flint import fmpq
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.notation import Node, tree
from derive.proof.algebra.rational import to_rational
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices.checker import Effort, Ideal
from derive.proof.kernel.matrices.ring import (
    Atom,
    OutOfReach,
    Polynomial,
    Ring,
    Word,
    identity,
    scalar,
    total,
)
from derive.proof.kernel.matrices.shapes import ONE, SCALAR

INDEFINITE, SEMIDEFINITE, DEFINITE = range(3)  # the first means "not shown to be either"
MAX_POWER = 200


class Algebra:
    """A ring with relations. Each scalar is also a SymPy expression, for the scalar prover.

    There a trace or a determinant is a real symbol, named as it prints.
    """

    def __init__(self, facts: Assumptions, effort: Effort) -> None:
        self.facts, self.effort = facts, effort
        self.ring = Ring()
        self.ideal = Ideal(self.ring)
        self.conditions: list[str] = []
        self.rules: list[str] = []  # the named theorems that were used
        self.must_exist: list[Expr] = []  # the values of functions, as written
        self.inverses: dict[object, tuple[Polynomial, Polynomial]] = {}  # by the key of the first
        self.definite: dict[object, int] = {}  # as assumed, by key
        self.columns: dict[Symbol, Polynomial] = {}  # each symbol stands for any entry of one
        self.factorings: list[tuple[Polynomial, list[Polynomial]]] = []  # of determinants
        self.squares: list[Polynomial] = []  # scalars that were written as w' S w
        self.entry_facts: list[Boolean] = []  # assumed of every entry, in the symbols of `columns`
        self.nodes: dict[str, Node] = {}  # what each made-up symbol stands for
        self.atom_of: dict[Symbol, int] = {}
        self._exprs: dict[int, Expr] = {}

    def reduced(self, p: Polynomial) -> Polynomial:
        return self.ideal.reduced(p, self.effort)

    def assume(self, relation: Boolean) -> None:
        self.facts = self.facts.assuming(relation)

    def new_symbol(self, node: Node) -> Symbol:
        """A symbol that no formula can name."""
        name = f"({notation.plain(node)})"
        while name in self.nodes:
            name += "'"
        self.nodes[name] = node
        return Symbol(name)

    def power(self, p: Polynomial, exponent: int) -> Polynomial:
        if exponent > MAX_POWER:
            raise OutOfReach(f"Powers are multiplied out only up to {MAX_POWER}.")
        return reduce(self.ring.product, [p] * exponent, identity(p.shape.rows))

    # From polynomials to SymPy

    def expr(self, p: Polynomial) -> Expr:
        """A scalar in SymPy."""
        terms = p.terms.items()
        return sympy.Add(*(sympy.Mul(to_rational(c), *map(self.atom, a)) for (a, _), c in terms))

    def value(self, p: Polynomial) -> Expr:
        """A scalar in SymPy, reduced so that equal arguments of a function look equal."""
        written, simple = self.expr(p), self.expr(self.reduced(p))
        if written != simple and not simple.is_number:
            if self.facts.is_positive(written):
                self.assume(sympy.Gt(simple, 0, evaluate=False))
            elif self.facts.is_nonzero(written):
                self.assume(sympy.Ne(simple, 0, evaluate=False))
        return simple

    def atom(self, index: int) -> Expr:
        """An atom in SymPy."""
        if index not in self._exprs:
            self._exprs[index] = expr = self._converted(self.ring.atoms[index])
            if self.ring.atoms[index].kind in ("symbol", "trace", "det"):
                self.atom_of[expr] = index
        return self._exprs[index]

    def _converted(self, atom: Atom) -> Expr:
        match atom.kind:
            case "symbol":
                return Symbol(atom.part)
            case "reciprocal":
                return 1 / self.expr(atom.part)
            case "det":
                return self.new_symbol(tree.Call("det", (atom.part[1],)))
            case "trace":
                word, node = atom.part, self.ring.written(atom.part)
                is_closed = bool(self.ring.cuts(word, ONE))
                symbol = self.new_symbol(node if is_closed else tree.Call("trace", (node,)))
                turns = [word[i:] + word[:i] for i in range(1 if is_closed else len(word))]
                if grade := max(map(self._word_grade, turns)):
                    self.assume((sympy.Gt if grade == DEFINITE else sympy.Ge)(symbol, 0))
                return symbol
        return atom.part

    # From SymPy to polynomials

    def polynomial(self, expr: Expr) -> Polynomial:
        """A scalar whose divisors are known not to be zero."""
        if expr.is_Rational:
            return scalar(fmpq(expr.p, expr.q))
        if expr.is_Symbol:
            if expr not in self.atom_of:
                self.atom(self.ring.symbol(expr.name))
            return scalar(1, [self.atom_of[expr]])
        if expr.is_Add:
            return total(SCALAR, map(self.polynomial, expr.args))
        if expr.is_Mul:
            return reduce(self.ring.product, map(self.polynomial, expr.args))
        if expr.is_Pow and expr.exp.is_Rational and expr.exp.q <= 2 and expr.exp != sympy.S.Half:
            root = self.polynomial(expr.base) if expr.exp.q == 1 else self._root(expr.base)
            return self.power(self.reciprocal(root) if expr.exp < 0 else root, abs(expr.exp.p))
        return (
            self._root(expr.base)
            if expr.is_Pow and expr.exp == sympy.S.Half
            else self._opaque(expr)
        )

    def _opaque(self, expr: Expr) -> Polynomial:
        symbols = map(self.polynomial, sympy.ordered(expr.free_symbols))
        names = frozenset().union(*map(self.ring.names, symbols))
        return scalar(1, [self.ring.atom(expr, Atom("function", names, expr))])

    def _root(self, base: Expr) -> Polynomial:
        expr = sympy.Pow(base, sympy.S.Half, evaluate=False)
        is_new, root = expr not in self.ring.atom_keys, self._opaque(expr)
        if is_new:
            self.ideal.relations.append(self.power(root, 2) - self.polynomial(base))
        return root

    def applied(self, expr: Expr) -> Polynomial:
        """The value of a function, which must be shown to exist."""
        self.must_exist.append(expr)
        return self.polynomial(expr)

    def reciprocal(self, p: Polynomial, written: Node | None = None) -> Polynomial:
        """1/p. Its zeros are excused if it is a written divisor, and must be ruled out if not."""
        if not p:
            raise OutOfReach("It divides by something that is always 0.")
        if not self.facts.is_nonzero(self.expr(p)) and not self.facts.is_nonzero(self.value(p)):
            if written is None:
                raise OutOfReach(
                    f"{notation.plain(self.expr(p)):.200} was not shown to be nonzero."
                )
            self.conditions.append(f"{notation.plain(written)} != 0")
            for expr in (self.expr(p), self.value(p)):
                self.assume(sympy.Ne(expr, 0, evaluate=False))
        if len(p.terms) > 1:
            return self._over(p)
        (((atoms, _), c),) = p.terms.items()
        return reduce(self.ring.product, (self._over(scalar(1, [a])) for a in atoms), scalar(1 / c))

    def _over(self, p: Polynomial) -> Polynomial:
        is_new = p.key not in self.ring.atom_keys
        inverse = scalar(1, [self.ring.atom(p.key, Atom("reciprocal", self.ring.names(p), p))])
        if is_new:
            self.ideal.relations.append(self.ring.product(inverse, p) - scalar())
        return inverse

    def divide_where_possible(self) -> None:
        """Give the search the reciprocal of each nonzero coefficient and assumed gap."""
        for relation in list(self.ideal.relations):
            for word, c in relation.coefficients().items():
                if word and self.facts.is_nonzero(self.expr(c)):
                    self.reciprocal(c)

        for fact in self.facts.relations:
            if isinstance(fact, sympy.Ne | sympy.Gt | sympy.Lt):
                gap = self.facts.eliminate(fact.lhs - fact.rhs)
                is_known = gap.free_symbols <= self.atom_of.keys() and gap.is_polynomial()
                if is_known and self.facts.is_nonzero(gap):
                    self.reciprocal(self.polynomial(gap))

    # Signs

    def is_real(self, p: Polynomial) -> bool:
        """Whether the coefficients are real. Letters always are."""
        atoms = {a for atoms, _ in p.terms for a in atoms if self.ring.atoms[a].kind != "trace"}
        return all(self.facts.is_real(self.atom(a)) for a in sorted(atoms))

    def require_real(self, p: Polynomial) -> None:
        if not self.is_real(p):
            raise OutOfReach("The coefficients of a matrix were not shown to be real.")

    def grade(self, p: Polynomial) -> int:
        """DEFINITE or SEMIDEFINITE if p is assumed so, or is a sum of such terms c W' S W."""
        grades = [
            word_grade and min(word_grade, self._sign_grade(c))
            for word, c in p.coefficients().items()
            for word_grade in [self._word_grade(word)]
        ]
        by_terms = max(grades, default=SEMIDEFINITE) if all(grades) else INDEFINITE
        return max(by_terms, self.definite.get(p.key, INDEFINITE))

    def _sign_grade(self, c: Polynomial) -> int:
        expr = self.expr(c)
        return DEFINITE if self.facts.is_positive(expr) else int(self.facts.is_nonnegative(expr))

    def _word_grade(self, word: Word) -> int:
        if word != self.ring.flipped(word):
            return INDEFINITE
        half = len(word) // 2
        middle = self.ring.letters[word[half]].properties if len(word) % 2 else None
        if middle is not None and "positive semidefinite" not in middle:
            return INDEFINITE
        is_strict = middle is None or "positive definite" in middle
        return (
            DEFINITE if is_strict and self._is_injective(word[len(word) - half :]) else SEMIDEFINITE
        )

    def _is_injective(self, word: Iterable[int]) -> bool:
        letters = self.ring.letters
        return all(letters[x].properties & {"invertible", "full column rank"} for x in word)
