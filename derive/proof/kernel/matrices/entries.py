"""Entries, sums over them, diagonal matrices, and functions applied to each entry of a vector.

A[i, j] is e_i' A e_j, for columns e of the identity. The vector f(v) is diag(f(z)) times ones,
where the symbol z stands for any entry of v.
"""

from functools import cache, reduce

import sympy
from sympy import Expr, Symbol

from derive import notation
from derive.notation import Node, tree
from derive.notation.editing import replace_names
from derive.notation.vocabulary import SIGNS
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.products import assembled, sized, times, trace
from derive.proof.kernel.matrices.ring import (
    Letter,
    OutOfReach,
    Polynomial,
    Word,
    identity,
    scalar,
    total,
)
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape
from numeric import held

_NO_MATRIX_FORM = "A sum over entries has no matrix form here."


def ones(algebra: Algebra, size: Expr) -> Polynomial:
    """The column of ones."""
    ring = algebra.ring
    if size == 1:
        return scalar()
    if (key := ("ones", size)) not in ring.letter_keys:
        words = frozenset(["full column rank"])
        letter = Letter("ones", sized("Ones", size), Shape(size, ONE), properties=words)
        column = ring.word((ring.new_letter(letter, key),))
        algebra.ideal.relations.append(
            ring.product(ring.transpose(column), column) - ring.size(size)
        )
    return ring.word((ring.letter_keys[key],))


def basis(algebra: Algebra, index: Expr, size: Expr, is_bound: bool = False) -> Polynomial:
    """The column of the identity at an index, which must be in range."""
    ring = algebra.ring
    if size == 1:
        return scalar()
    if (key := ("basis", index, size)) not in ring.letter_keys:
        node = tree.Index(tree.Name("e"), (notation.from_sympy(index),))
        names = frozenset(x.name for x in index.free_symbols)
        kind = "bound" if is_bound else "basis"
        new = ring.new_letter(Letter(kind, node, Shape(size, ONE), names, (index,)), key)
        _instantiate(algebra, row := ring.transpose(ring.word((new,))))
        if not is_bound:
            algebra.ideal.relations.append(ring.product(row, ones(algebra, size)) - scalar())
            _relate_to_others(algebra, new)
    return ring.word((ring.letter_keys[key],))


def assume_of_each(algebra: Algebra, gap: Polynomial, sign: str, index: Symbol, size: Expr) -> None:
    """Assume that a scalar has some relation to zero at every value of an index."""
    entry = _Summand(algebra, index, size).of_any_entry(algebra.expr(gap))
    algebra.entry_facts.append(fact := SIGNS[sign](entry, 0, evaluate=False))
    algebra.assume(fact)


def _instantiate(algebra: Algebra, row: Polynomial) -> None:
    """What is assumed of every entry holds of the one that a row of the identity picks."""
    for fact in algebra.entry_facts:
        columns = {x: algebra.columns[x] for x in fact.free_symbols & algebra.columns.keys()}
        if all(column.shape == row.shape.T for column in columns.values()):
            picked = {x: algebra.expr(times(algebra, row, v)) for x, v in columns.items()}
            algebra.assume(fact.func(fact.lhs.xreplace(picked), 0, evaluate=False))


def inverse_diagonal(algebra: Algebra, p: Polynomial) -> Polynomial | None:
    """The inverse of a function of diagonal letters whose entries are known not to be zero."""
    if (entry := _on_diagonal(algebra, p)) is None or not algebra.facts.is_nonzero(entry):
        return None
    return diagonal(algebra, 1 / entry, p.shape.rows)


def trace_of_log(algebra: Algebra, p: Polynomial) -> Polynomial | None:
    """The sum of the logs of a diagonal matrix's entries, if they are known to be positive."""
    if (entry := _on_diagonal(algebra, p)) is None or not algebra.facts.is_positive(entry):
        return None
    column = ones(algebra, p.shape.rows)
    logs = diagonal(algebra, held.log(entry), p.shape.rows)
    return times(algebra, algebra.ring.transpose(column), logs, column)


def _on_diagonal(algebra: Algebra, p: Polynomial) -> Expr | None:
    """Any diagonal entry of a polynomial in diagonal letters alone."""
    letters = [algebra.ring.letters[x] for _, word in p.terms for x in word]
    if not letters or any(letter.kind != "diagonal" for letter in letters):
        return None
    return entrywise(algebra, algebra.ring.product(p, ones(algebra, p.shape.rows)))


def _relate_to_others(algebra: Algebra, new: int) -> None:
    """Diagonal matrices commute and scale each column of the identity, which are orthonormal."""
    ring = algebra.ring
    size = ring.letters[new].shape.rows
    for index, letter in enumerate(list(ring.letters)):
        if letter.shape.rows != size or letter.is_transposed:
            continue
        for i, j in {(index, new), (new, index)}:
            first, second, x, y = ring.letters[i], ring.letters[j], ring.word((i,)), ring.word((j,))
            if "diagonal" in first.properties & second.properties and i < j:
                algebra.ideal.relations.append(ring.product(x, y) - ring.product(y, x))
            elif "diagonal" in first.properties and second.kind == "basis":
                entry = times(algebra, ring.transpose(y), x, ones(algebra, size))
                algebra.ideal.relations.append(ring.product(x, y) - ring.product(entry, y))
            elif first.kind == second.kind == "basis" and i <= j:
                product = ring.product(ring.transpose(x), y)
                if i == j or algebra.facts.is_nonzero(first.parts[0] - second.parts[0]):
                    algebra.ideal.relations.append(product - scalar(int(i == j)))


def declared_letter(algebra: Algebra, letter: Letter) -> Polynomial:
    """A matrix that the assumptions name."""
    index = algebra.ring.new_letter(letter)
    if "diagonal" in letter.properties:
        _relate_to_others(algebra, index)
    return algebra.ring.word((index,))


def written_out(algebra: Algebra, name: str, shape: Shape, words: frozenset[str]) -> Polynomial:
    """A matrix of stated size, with a scalar for each entry."""

    @cache
    def entry(i: int, j: int) -> Polynomial:
        if i != j and "diagonal" in words:
            return Polynomial(SCALAR)
        if i > j and "symmetric" in words:
            return entry(j, i)
        node = tree.Index(tree.Name(name), (tree.Number(str(i + 1)), tree.Number(str(j + 1))))
        letter = Letter("entry", node, SCALAR, frozenset([name]), (), frozenset(["symmetric"]))
        return algebra.ring.word((algebra.ring.new_letter(letter),))

    return assembled(algebra, [[entry(i, j) for j in range(shape.cols)] for i in range(shape.rows)])


def entrywise(algebra: Algebra, column: Polynomial) -> Expr:
    """Any entry of a column, in the symbols of `algebra.columns`."""
    ring, terms = algebra.ring, []
    for word, c in column.coefficients().items():
        factors = [algebra.value(c)]
        while ring.letters[word[0]].kind == "diagonal":
            factors.append(ring.letters[word[0]].parts[0])
            word = word[1:]
        terms.append(sympy.Mul(*factors, _any_entry(algebra, word)))
    return sympy.Add(*terms)


def _any_entry(algebra: Algebra, word: Word) -> Expr:
    column = algebra.ring.word(word)
    if len(word) == 1 and algebra.ring.letters[word[0]].kind == "ones":
        return ONE
    for symbol, known in algebra.columns.items():
        if known.key == column.key:
            return symbol
    algebra.columns[symbol := algebra.new_symbol(algebra.ring.written(word))] = column
    return symbol


def diag(algebra: Algebra, column: Polynomial) -> Polynomial:
    """The diagonal matrix of a column."""
    if column.shape == SCALAR:
        return column
    return diagonal(algebra, entrywise(algebra, column), column.shape.rows)


def diagonal(algebra: Algebra, entry: Expr, size: Expr) -> Polynomial:
    """The diagonal matrix of which any entry is as given."""
    ring = algebra.ring
    if not entry.free_symbols & algebra.columns.keys():
        return ring.product(algebra.polynomial(entry), identity(size))
    if entry.is_Add:
        return total(Shape(size, size), (diagonal(algebra, x, size) for x in entry.args))
    if entry.is_Mul:
        return reduce(ring.product, (diagonal(algebra, x, size) for x in entry.args))
    if entry.is_Pow and entry.exp.is_Integer and entry.exp > 0:
        return algebra.power(diagonal(algebra, entry.base, size), int(entry.exp))
    if entry.is_Pow and entry.exp.is_Integer and entry.exp < -1:
        return algebra.power(diagonal(algebra, 1 / entry.base, size), int(-entry.exp))
    if (key := ("diagonal", entry)) not in ring.letter_keys:
        index = ring.new_letter(_diagonal_letter(algebra, entry, size), key)
        _relate_to_others(algebra, index)
        if entry.is_Pow and entry.exp == -1:
            product = ring.product(ring.word((index,)), diagonal(algebra, entry.base, size))
            algebra.ideal.relations.append(product - identity(size))
        if entry.is_Symbol:
            column = ring.product(ring.word((index,)), ones(algebra, size))
            algebra.ideal.relations.append(column - algebra.columns[entry])
    return ring.word((ring.letter_keys[key],))


def _diagonal_letter(algebra: Algebra, entry: Expr, size: Expr) -> Letter:
    if not algebra.facts.is_real(entry):
        raise OutOfReach(f"{notation.plain(entry):.200} was not shown to be real at each entry.")
    symbols = sympy.ordered(entry.free_symbols)
    parts = [algebra.columns.get(x) or algebra.polynomial(x) for x in symbols]
    words = {"symmetric", "diagonal"}
    if algebra.facts.is_positive(entry):
        words |= {"positive definite", "positive semidefinite", "invertible"}
    node = replace_names(_diagonal_node(algebra, entry, size), algebra.nodes)
    names = frozenset().union(*map(algebra.ring.names, parts))
    return Letter("diagonal", node, Shape(size, size), names, (entry,), frozenset(words))


def _diagonal_node(algebra: Algebra, entry: Expr, size: Expr) -> Node:
    """The tree of a diagonal matrix, with shapes that conform: 1 + z is I + diag(z)."""
    if not entry.free_symbols & algebra.columns.keys():
        whole = sized("Identity", size)
        return whole if entry == 1 else tree.Mul((notation.from_sympy(entry), whole))
    if entry.is_Symbol:
        return tree.Call("diag", (notation.from_sympy(entry),))
    parts = tuple(_diagonal_node(algebra, x, size) for x in entry.args)
    if entry.is_Add or entry.is_Mul:
        return tree.Add(parts) if entry.is_Add else tree.Mul(parts)
    if entry.is_Pow and entry.exp.is_Rational and entry.exp.q == 1:
        return tree.Pow(parts[0], notation.from_sympy(entry.exp))
    match parts[0]:
        case tree.Call("diag", (column,)):
            pass
        case other:
            column = tree.Mul((other, sized("Ones", size)))
    if entry.is_Pow and entry.exp.is_Rational and entry.exp.q == 2:
        root = tree.Call("diag", (tree.Call("sqrt", (column,)),))
        return root if entry.exp.p == 1 else tree.Pow(root, notation.from_sympy(entry.exp.p))
    return tree.Call("diag", (tree.Call(type(entry).__name__, (column,)),))


def in_slots(algebra: Algebra, p: Polynomial) -> list[Expr]:
    """Scalars that are all zero only if p is.

    Words that differ only in their diagonal letters are taken together. Each place between two
    other letters has its own index, and so its own copy of the symbols for entries.
    """
    found: dict[Word, list[Expr]] = {}
    for word, c in p.coefficients().items():
        skeleton: Word = ()
        factors = [algebra.expr(c)]
        for index in word:
            if (letter := algebra.ring.letters[index]).kind == "diagonal":
                own = {x: Symbol(f"{x.name}#{len(skeleton)}") for x in algebra.columns}
                factors.append(letter.parts[0].xreplace(own))
            else:
                skeleton += (index,)
        found.setdefault(skeleton, []).append(sympy.Mul(*factors))
    return [sympy.Add(*terms) for terms in found.values()]


def summed(algebra: Algebra, body: Polynomial, index: Symbol, size: Expr) -> Polynomial:
    """The sum over an index from 1 to `size`, which is at least 1."""
    ring, parts = algebra.ring, []
    for (atoms, word), c in body.terms.items():
        if any(index.name in ring.letters[x].names for x in word):
            raise OutOfReach(_NO_MATRIX_FORM)
        inside = [a for a in atoms if index.name in ring.atoms[a].names]
        outside = scalar(c, (a for a in atoms if a not in inside))
        value = _Summand(algebra, index, size).total(inside)
        parts.append(times(algebra, outside, value, ring.word(word, body.shape.rows)))
    return total(body.shape, parts)


class _Summand:
    """The sum of u[i] v[i] w[i] is u' diag(v) w, and that of M[i, i] v[i] is tr(M diag(v))."""

    def __init__(self, algebra: Algebra, index: Symbol, size: Expr) -> None:
        self.algebra, self.ring, self.index, self.size = algebra, algebra.ring, index, size
        self.letter = self.ring.letter_keys.get(("basis", index, size))

    def total(self, atoms: list[int]) -> Polynomial:
        algebra, ring = self.algebra, self.ring
        if not atoms:
            return ring.size(self.size)
        columns: list[Polynomial] = []
        squares: list[Polynomial] = []
        for atom in atoms:
            if ring.atoms[atom].kind == "trace":
                found = self._opened(atom)
                (squares if found.shape.cols == self.size else columns).append(found)
            else:
                entry = diagonal(algebra, self.of_any_entry(algebra.atom(atom)), self.size)
                columns.append(ring.product(entry, ones(algebra, self.size)))
        if len(squares) > 1:
            raise OutOfReach(_NO_MATRIX_FORM)
        if squares:
            return trace(algebra, times(algebra, *squares, *(diag(algebra, x) for x in columns)))
        # A column that holds an outer index must stay out of the diagonals.
        columns.sort(key=lambda column: not self._has_outer_index(column))
        first, last, *middle = columns if columns[1:] else [*columns, ones(algebra, self.size)]
        return times(algebra, ring.transpose(first), *(diag(algebra, x) for x in middle), last)

    def _has_outer_index(self, column: Polynomial) -> bool:
        return any(self.ring.letters[x].kind == "bound" for _, w in column.terms for x in w)

    def _opened(self, atom: int) -> Polynomial:
        """The column v of the entry v[i], or the matrix M of M[i, i]."""
        ring, word = self.ring, self.ring.atoms[atom].part
        word = word if ring.mirror[word[0]] == self.letter else ring.flipped(word)
        inner = word[1:-1] if word[-1] == self.letter else word[1:]
        if ring.mirror[word[0]] != self.letter or any(
            self.index.name in ring.letters[x].names for x in inner
        ):
            raise OutOfReach(_NO_MATRIX_FORM)
        return ring.word(inner, self.size)

    def of_any_entry(self, expr: Expr) -> Expr:
        """A scalar with the index, in the symbols that stand for any entry of a column."""
        algebra, entries = self.algebra, {}
        for symbol in sympy.ordered(expr.free_symbols):
            atom = self.ring.atoms[index := algebra.atom_of[symbol]]
            if self.index.name in atom.names:
                if atom.kind != "trace" or (column := self._opened(index)).shape.cols != 1:
                    raise OutOfReach(_NO_MATRIX_FORM)
                entries[symbol] = entrywise(algebra, column)
        for fact in algebra.facts.relations:  # what is known of an entry holds at each index
            if fact.is_Relational and fact.free_symbols and fact.free_symbols <= entries.keys():
                algebra.assume(fact.func(*(x.xreplace(entries) for x in fact.args), evaluate=False))
        return expr.xreplace(entries)
