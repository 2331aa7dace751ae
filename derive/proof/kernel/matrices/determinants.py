"""Determinants. Each is an atom, and the classical identities relate it to others."""

from collections.abc import Iterator
from functools import partial

import sympy
from sympy import Expr, Symbol

from derive.notation import Node, tree
from derive.proof import budget
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices import entries, inverses, products
from derive.proof.kernel.matrices.algebra import DEFINITE, Algebra
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.ring import Atom, Polynomial, Word, identity, scalar, total
from derive.proof.kernel.matrices.shapes import ONE, SCALAR

MAX_DETERMINANTS = 120
MAX_EXPLICIT = 5  # rows of a determinant that is written out
Equation = tuple[Expr, Expr]
_SOME_MATRIX = tree.Name("M")


def determinant(algebra: Algebra, p: Polynomial, node: Node) -> Polynomial:
    """The determinant of a square matrix, as a scalar."""
    if p.shape == SCALAR or not p:
        return p if p else Polynomial(SCALAR)
    rows = products.blocks(algebra, p)
    if len(rows) <= MAX_EXPLICIT and all(x.shape == SCALAR for row in rows for x in row):
        return products.leibniz(algebra, rows)
    algebra.require_real(p)
    key, atom = ("det", p.key), Atom("det", algebra.ring.names(p), (p, node))
    is_new, index = key not in algebra.ring.atom_keys, algebra.ring.atom(key, atom)
    if is_new:
        grade, symbol = algebra.grade(p), algebra.atom(index)
        is_invertible = grade == DEFINITE or inverses.is_invertible(algebra, p)
        if grade:
            algebra.assume((sympy.Gt if is_invertible else sympy.Ge)(symbol, 0))
        elif is_invertible:
            algebra.assume(sympy.Ne(symbol, 0))
    return scalar(1, [index])


def eliminated(algebra: Algebra) -> tuple[dict[Symbol, Expr], Assumptions]:
    """Some determinants in terms of the others, and the facts about those that remain."""
    equations = list(_Identities(algebra).all())
    symbols = [algebra.atom(i) for i, x in enumerate(algebra.ring.atoms) if x.kind == "det"]
    facts = algebra.facts

    def rank(x: Symbol, sides: Equation) -> tuple[bool, bool, bool, int]:
        """Those of unknown sign go first, so that logarithms of the others can be split."""
        return facts.is_positive(x), facts.is_nonzero(x), x not in sides, -symbols.index(x)

    solved: dict[Symbol, Expr] = {}
    unsolved = []
    for equation in equations:
        left, right = (side.xreplace(solved) for side in equation)
        if left == right:
            continue
        candidates = (left.free_symbols ^ right.free_symbols) & set(symbols)
        for x in sorted(candidates, key=partial(rank, sides=(left, right))):
            own, other = (left, right) if left.has(x) else (right, left)
            if (value := _solution(x, own, other, facts)) is not None:
                solved = {y: v.xreplace({x: value}) for y, v in solved.items()} | {x: value}
                break
        else:
            unsolved.append((left, right))
    known = [
        r.func(*(x.xreplace(solved) for x in r.args), evaluate=False)
        for r in facts.relations
        if r.is_Relational and r.free_symbols & solved.keys()
    ]
    for left, right in unsolved:
        if not _is_trivial(gap := (left - right).xreplace(solved), facts):
            known.append(sympy.Eq(gap, 0, evaluate=False))
    return solved, facts.without(*solved).assuming(*known)


def _is_trivial(gap: Expr, facts: Assumptions) -> bool:
    with budget.collecting_notes():
        return gap == 0 or prover.is_zero(gap, facts)


def _solution(x: Symbol, own: Expr, other: Expr, facts: Assumptions) -> Expr | None:
    """x, where own = other and own is a nonzero multiple of x or of 1/x."""
    cofactor, power = own.as_independent(x, as_Add=False)
    if not facts.is_nonzero(cofactor):
        return None
    if power == x:
        return other / cofactor
    return cofactor / other if power == 1 / x and facts.is_nonzero(other) else None


class _Identities:
    """Applies each identity to each determinant, and then to the new ones that this brings."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra, self.ring = algebra, algebra.ring

    def det(self, p: Polynomial) -> Expr:
        if p.shape == SCALAR:
            return self.algebra.value(p)
        if set(coefficients := p.coefficients()) == {()}:
            return self.algebra.value(coefficients[()]) ** p.shape.rows
        return self.algebra.expr(determinant(self.algebra, p, _SOME_MATRIX))

    def all(self) -> Iterator[Equation]:
        for p, factors in self.algebra.factorings:
            yield self.det(p), self._product(p, factors)
        count = 0
        for index, atom in enumerate(self.ring.atoms):  # the list grows meanwhile
            if atom.kind == "det" and (count := count + 1) <= MAX_DETERMINANTS:
                yield from self._about(self.algebra.atom(index), atom.part[0])

    def _product(self, p: Polynomial, factors: list[Polynomial]) -> Expr:
        return sympy.Mul(
            *(self.det(times(self.algebra, x, identity(p.shape.rows))) for x in factors)
        )

    def _about(self, det: Expr, p: Polynomial) -> Iterator[Equation]:
        if (trace := entries.trace_of_log(self.algebra, p)) is not None:
            yield det, sympy.exp(self.algebra.value(trace))
        if p.key in self.algebra.inverses:
            yield det * self.det(self.algebra.inverses[p.key][1]), ONE
        if (simple := self.algebra.reduced(p)).key != p.key:
            yield det, self.det(simple)
            if len(simple.terms) < len(p.terms):
                return
        if factors := inverses.factors_of(self.algebra, p):
            yield det, self._product(p, [factor for factor, _ in factors])
            return
        yield det, self.det(self.ring.transpose(p))
        if len(p.terms) <= 2 and self.algebra.reduced(times(self.algebra, p, p)).key == p.key:
            yield det**2, det
        words = p.coefficients()
        if len(words) == 1 and (parts := products.square_factors(self.algebra, *words)):
            a, b = parts
            yield det, self.det(a) ** b.shape.rows * self.det(b) ** a.shape.rows
        elif len(products.partition(self.algebra, p)) > 1:
            yield from self._by_blocks(det, products.blocks(self.algebra, p))
        elif len(words) > 1:
            yield from self._by_common_factors(det, p)
            yield from self._by_units(det, p)
            if () in words:
                yield from self._by_sylvester(det, p, words.pop(()), words)

    def _by_common_factors(self, det: Expr, p: Polynomial) -> Iterator[Equation]:
        """det(c M) = c^n det(M), and det(A M) = det(A) det(M)."""
        words, n = p.coefficients(), p.shape.rows
        first = min(words, key=lambda word: (len(word), word))
        if (c := words[first]).key != scalar().key and inverses.is_invertible(self.algebra, c):
            rest = self.algebra.reduced(self.ring.product(self.algebra.reciprocal(c), p))
            yield det, self.algebra.value(c) ** n * self.det(rest)
        for cut in self.ring.cuts(first, n)[1:2]:
            if all(word[:cut] == first[:cut] for word in words):
                tails = (self.ring.product(c, self.ring.word(w[cut:], n)) for w, c in words.items())
                yield det, self.det(self.ring.word(first[:cut])) * self.det(total(p.shape, tails))

    def _by_units(self, det: Expr, p: Polynomial) -> Iterator[Equation]:
        """det(U M) = det(U) det(M), for each invertible U that makes M simpler."""
        for unit, _ in list(self.algebra.inverses.values()):
            if unit.shape == p.shape and len(unit.terms) * len(p.terms) <= 16:
                q = self.algebra.reduced(times(self.algebra, unit, p))
                if _complexity(q) < _complexity(p):
                    yield self.det(unit) * det, self.det(q)

    def _by_sylvester(
        self, det: Expr, p: Polynomial, c: Polynomial, words: dict[Word, Polynomial]
    ) -> Iterator[Equation]:
        """c^k det(c I + U V) = c^n det(c I + V U), where U is n by k."""
        ring, algebra, n = self.ring, self.algebra, p.shape.rows
        is_low_rank = all(ring.cuts(word, ONE) for word in words)
        rows: dict[Word, Polynomial] = {}  # the blocks of V, by those of U
        for word, coefficient in words.items():
            cut = ring.cuts(word, ONE)[0] if is_low_rank else 1
            row = ring.product(coefficient, ring.word(word[cut:], n))
            rows[word[:cut]] = rows[word[:cut]] + row if word[:cut] in rows else row
        if len(rows) > (MAX_EXPLICIT if is_low_rank else 1):
            return
        small = [[times(algebra, row, ring.word(u)) for u in rows] for row in rows.values()]
        for i, line in enumerate(small):
            line[i] += ring.product(c, identity(line[i].shape.rows))
        k = sympy.Add(*(line[0].shape.rows for line in small))
        other = self.det(
            products.leibniz(algebra, small) if is_low_rank else algebra.reduced(small[0][0])
        )
        scale = ONE if k == n else algebra.value(c)
        yield scale**k * det, scale**n * other

    def _by_blocks(self, det: Expr, rows: list[list[Polynomial]]) -> Iterator[Equation]:
        """det(M) = det(A) det(D - C A^-1 B), and det(A) det(D) if B or C is zero."""
        algebra = self.algebra
        if len(rows) != len(rows[0]) or not all(r[i].shape.is_square for i, r in enumerate(rows)):
            return
        for (a, *top), *lower in (rows, [row[::-1] for row in rows[::-1]]):
            rest = [row[1:] for row in lower]
            if any(top) and any(row[0] for row in lower):
                if not inverses.is_invertible(algebra, a):
                    continue
                k = inverses.inverse(algebra, a, _SOME_MATRIX)
                rest = [
                    [d - times(algebra, row[0], k, b) for d, b in zip(row[1:], top)]
                    for row in lower
                ]
            yield det, self.det(a) * self.det(products.assembled(algebra, rest))


def _complexity(p: Polynomial) -> tuple[int, bool, int]:
    """Fewer words, then a multiple of the identity among them, then fewer letters."""
    words = p.coefficients()
    return len(words), () not in words, sum(map(len, words))
