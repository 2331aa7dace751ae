"""Writes a noncommutative polynomial as a journal would: 2*X.T*(X*b - y), or a + K*(v - H*a)."""

from itertools import groupby
from os.path import commonprefix

import sympy
from sympy import Expr

from derive.notation import Node, from_sympy, tree
from derive.notation.editing import replace_names
from derive.proof import budget
from derive.proof.algebra.rational import factor
from derive.proof.kernel.matrices import products
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.ring import OutOfReach, Polynomial, Word
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape
from derive.proof.search.matrices.columns import (
    ColumnWriter,
    Product,
    added,
    multiplied,
    negated,
    shortest_entry,
)

Terms = dict[Word, Expr]
MAX_FACTORED = 40  # terms


def length(node: Node) -> int:
    """The number of symbols that a reader sees. Transposes and brackets are free."""
    seen = (x for x in tree.walk(node) if isinstance(x, tree.Name | tree.Number | tree.Call))
    return sum(getattr(x, "function", "") not in ("transpose", "Identity", "Ones") for x in seen)


def primitive(terms: Terms) -> tuple[Expr, Terms]:
    """The scalar that all terms share, and what is left, of which the first is positive."""
    marks = [sympy.Dummy() for _ in terms]
    whole = sympy.Add(*(factor(c) * mark for c, mark in zip(terms.values(), marks)))
    shared = sympy.factor_terms(whole, clear=False).as_independent(*marks, as_Add=False)[0]
    if factor(next(iter(terms.values())) / shared).could_extract_minus_sign():
        shared = -shared
    return shared, {word: factor(c / shared) for word, c in terms.items()}


class PolynomialWriter:
    """Writes the polynomials of one algebra, term by term or with shared factors taken out."""

    def __init__(self, algebra: Algebra, is_factoring: bool = True) -> None:
        self.algebra, self.ring, self.is_factoring = algebra, algebra.ring, is_factoring
        self._products: dict[object, Product] = {}

    def written(self, p: Polynomial) -> Node:
        """The tree of a polynomial, with its terms in the order in which they arose."""
        if p.shape == SCALAR:
            return self.scalar(_with_logs_of_densities(self.algebra.expr(p)))
        if not p:
            return products.sized("ZeroMatrix", *p.shape)
        rows = products.blocks(self.algebra, p)
        if len(rows) > 1 or len(rows[0]) > 1:
            lines = (tree.Items(tuple(map(self.written, row))) for row in rows)
            return tree.Call("BlockMatrix", (tree.Items(tuple(lines)),))
        return self.sum(self.terms(p), p.shape)

    def terms(self, p: Polynomial) -> Terms:
        """The coefficient of each word, in SymPy."""
        return {word: self.algebra.expr(c) for word, c in p.coefficients().items()}

    def term(self, product: Product, size: Expr = ONE) -> Node:
        """A scalar times some matrices. With none, it multiplies the identity of a given size."""
        c, nodes = factor(product[0]), product[1]
        nodes = nodes or ([] if size == 1 else [products.sized("Identity", size)])
        is_negative = c.could_extract_minus_sign()
        above, below = (-c if is_negative else c).as_numer_denom()
        if is_negative and c.is_Add:
            is_negative, above = False, c
        node = multiplied(nodes if above == 1 else [self.scalar(above), *nodes])
        node = node if below == 1 else tree.Div(node, self.scalar(below))
        if is_negative and isinstance(node, tree.Add):
            return added([negated(x) for x in node.terms])
        return tree.Neg(node) if is_negative else node

    def transposed(self, node: Node) -> Node:
        """The tree of a transpose, which a symmetric letter does without."""
        if isinstance(node, tree.Call) and node.function in ("transpose", "diag"):
            return node if node.function == "diag" else node.arguments[0]
        is_symmetric = any(
            x.node == node and "symmetric" in x.properties for x in self.ring.letters
        )
        return node if is_symmetric else tree.Call("transpose", (node,))

    def scalar(self, expr: Expr) -> Node:
        """A scalar, in which products such as x.T*A*y are factored like matrices."""
        forms: dict[int, Expr] = {}
        rest = []
        for part in sympy.Add.make_args(expr):
            found = [x for x in sympy.Mul.make_args(part) if self._is_form(x)]
            if len(found) == 1:
                atom = self.algebra.atom_of[found[0]]
                forms[atom] = forms.get(atom, 0) + part / found[0]
            else:
                rest.append(part)
        others = [self._plain_scalar(sympy.Add(*rest))] if rest else []
        if not forms:
            return others[0]
        terms = {self.ring.atoms[atom].part: forms[atom] for atom in sorted(forms)}
        options = [terms, self._flipped(terms), self._symmetrised(terms)]
        sums = (self.sum(x, SCALAR) for x in (options if self.is_factoring else options[:1]))
        return added([min(sums, key=length), *others])

    def _plain_scalar(self, expr: Expr) -> Node:
        sums = [
            x for x in expr.atoms(sympy.Add) if x != expr and any(map(self._is_form, x.atoms()))
        ]
        names = {x: self.algebra.new_symbol(self.scalar(x)) for x in sympy.ordered(sums)}
        return replace_names(from_sympy(expr.xreplace(names)), self.algebra.nodes)

    def _is_form(self, x: Expr) -> bool:
        """Whether a symbol stands for a row times a column."""
        atom = self.ring.atoms[self.algebra.atom_of[x]] if x in self.algebra.atom_of else None
        return atom is not None and atom.kind == "trace" and bool(self.ring.cuts(atom.part, ONE))

    def _flipped(self, terms: Terms) -> Terms:
        return {self.ring.flipped(word): c for word, c in terms.items()}

    def _symmetrised(self, terms: Terms) -> Terms:
        halves: Terms = {}
        for word, c in terms.items():
            for each in (word, self.ring.flipped(word)):
                halves[each] = halves.get(each, 0) + c / 2
        return halves

    def sum(self, terms: Terms, shape: Shape) -> Node:
        """The tree of some terms."""
        if self.is_factoring and len(terms) <= MAX_FACTORED:
            return self.term(self._product(terms, shape), shape.rows)
        return added([self._single(word, c, shape) for word, c in terms.items()])

    def _single(self, word: Word, c: Expr, shape: Shape) -> Node:
        sign, nodes = self._word(word)
        return self.term((sign * c, nodes), shape.rows)

    def _product(self, terms: Terms, shape: Shape) -> Product:
        budget.check()
        if (key := (tuple(terms.items()), shape)) not in self._products:
            self._products[key] = self._factored(terms, shape)
        return self._products[key]

    def _factored(self, terms: Terms, shape: Shape) -> Product:
        if len(terms) == 1:
            ((word, c),) = terms.items()
            return _joined((c, []), self._word(word))
        shared, terms = primitive(terms)
        left = self._shared_start([*terms])
        tails = {word[len(left) :]: c for word, c in terms.items()}
        right = self.ring.flipped(self._shared_start([*self._flipped(tails)]))
        if left or right:
            middle = {word[: len(word) - len(right)]: c for word, c in tails.items()}
            rows = self.ring.letters[left[-1]].shape.cols if left else shape.rows
            cols = self.ring.letters[right[0]].shape.rows if right else shape.cols
            inner = self._product(middle, Shape(rows, cols))
            return _joined((shared, []), self._word(left), inner, self._word(right))
        if shape.rows == 1 and shape.cols != 1:
            c, nodes = self._product(self._flipped(terms), shape.T)
            return shared * c, [self.transposed(x) for x in reversed(nodes)]
        options = [self._gathered(terms, shape, at_start) for at_start in (True, False)]
        parts = min(options, key=lambda parts: length(self._added(parts, shape)))
        if len(parts) == 1:
            return _joined((shared, []), parts[0])
        if shared.could_extract_minus_sign():
            shared, parts = -shared, [(-c, nodes) for c, nodes in parts]
        if all(c.could_extract_minus_sign() for c, _ in parts):
            shared, parts = -shared, [(-c, nodes) for c, nodes in parts]
        return shared, [self._added(parts, shape)]

    def _added(self, parts: list[Product], shape: Shape) -> Node:
        """A sum that ends with k*I, and has a + K*(y - H*a) and not a - K*(H*a - y)."""
        terms = []
        parts = sorted(parts, key=lambda part: shape.cols == 1 and _starts_with_inverse(part[1]))
        for c, nodes in sorted(parts, key=lambda part: not part[1] and part[0] != 1):
            last = nodes[-1].terms if nodes[1:] and isinstance(nodes[-1], tree.Add) else ()
            if c.could_extract_minus_sign() and any(isinstance(x, tree.Neg) for x in last):
                c, nodes = -c, [*nodes[:-1], added(list(map(negated, last)))]
            terms.append(self.term((c, nodes), shape.rows))
        return added(terms)

    def _shared_start(self, words: list[Word]) -> Word:
        """The letters that begin every word, short of those that `_of_entries` can merge."""
        start = tuple(commonprefix(words))
        if not any(self._is_entrywise(word[len(start) :][:1]) for word in words):
            return start
        while start and self._is_entrywise(start[-1:]):
            if self.ring.letters[start[-1]].kind == "ones" and not self._has_diagonal(words):
                break
            start = start[:-1]
        return start

    def _gathered(self, terms: Terms, shape: Shape, at_start: bool) -> list[Product]:
        """Terms gathered by their first or last letter. Then A*Q + B*Q becomes (A + B)*Q."""
        mergeable = [w for w in terms if shape != SCALAR and self._is_entrywise(w)]
        mergeable = mergeable if self._has_diagonal(mergeable) else []
        groups: dict[Word | None, Terms] = {}
        for word, c in terms.items():
            key = None if word in mergeable else word[:1] if at_start else word[-1:]
            groups.setdefault(key, {})[word] = c
        parts: list[Product] = []
        outers: dict[frozenset, tuple[int, Terms, Terms]] = {}
        for key, group in groups.items():
            turned = group if at_start else self._flipped(group)
            start = self._shared_start([*turned]) if key and len(group) > 1 else ()
            if key is None:
                parts.append(self._of_entries(group, shape))
            elif not start:
                parts += [self._product({word: c}, shape) for word, c in group.items()]
            elif not at_start:
                parts.append(self._product(group, shape))
            else:
                tails = {w[len(start) :]: c for w, c in group.items()}
                same = frozenset(primitive(dict(sorted(tails.items())))[1].items())
                size = self.ring.letters[start[-1]].shape.cols
                place, outer, inner = outers.setdefault(same, (len(parts), {}, tails))
                outer[start] = factor(tails[min(tails)] / inner[min(tails)])
                if len(outer) == 1:
                    parts.append(self._product(group, shape))
                else:
                    before = self._product(dict(outer), Shape(shape.rows, size))
                    parts[place] = _joined(before, self._product(inner, Shape(size, shape.cols)))
        return parts

    def _is_entrywise(self, word: Word) -> bool:
        kinds = [self.ring.letters[x].kind for x in word]
        return kinds.count("ones") < 2 and {*kinds} <= {"diagonal", "ones"}

    def _has_diagonal(self, words: list[Word]) -> bool:
        return any(self._is_diagonal(x) for word in words for x in word)

    def _of_entries(self, terms: Terms, shape: Shape) -> Product:
        """Words of diagonal matrices, perhaps times ones, as one function of the entries."""
        letters = self.ring.letters
        entry = sympy.Add(
            *(
                c * sympy.Mul(*(x for i in word for x in letters[i].parts))
                for word, c in terms.items()
            )
        )
        writer = ColumnWriter(self.algebra, shape.rows, self.term, self.written)
        return (writer.column if shape.cols == 1 else writer.diagonal)(shortest_entry(entry))

    def _word(self, word: Word) -> Product:
        """The letters of a word. A run of diagonal ones is merged, with the ones beside it."""
        parts: list[Product] = []
        runs = [tuple(run) for _, run in groupby(word, lambda x: self._is_diagonal(x) or (x,))]
        while runs:
            run = runs.pop(0)
            first = self.ring.letters[run[0]]
            kinds = [first.kind, *(self.ring.letters[x[0]].kind for x in runs[:2])]
            if first.kind in ("basis", "bound"):
                raise OutOfReach("A single entry has no matrix form here.")
            if kinds[:2] == ["diagonal", "ones"]:
                parts.append(self._of_entries({run: ONE}, self.ring.letters[runs.pop(0)[0]].shape))
            elif kinds[:2] == ["ones", "diagonal"] and kinds[2:] != ["ones"]:
                c, nodes = self._of_entries({runs.pop(0): ONE}, first.shape.T)
                parts.append((c, [self.transposed(x) for x in reversed(nodes)]))
            elif first.kind == "diagonal":
                parts.append(self._of_entries({run: ONE}, first.shape))
            else:
                parts.append((ONE, [_power(first.node, len(run))]))
        return _joined(*parts)

    def _is_diagonal(self, letter: int) -> bool:
        return self.ring.letters[letter].kind == "diagonal"


def _with_logs_of_densities(expr: Expr) -> Expr:
    """log(exp(a)/sqrt(d)) as a - log(d)/2, which is shorter and does not underflow."""
    values = {}
    for call in expr.atoms(sympy.log):
        factors = sympy.Mul.make_args(call.args[0])
        if any(isinstance(x, sympy.exp) for x in factors):
            powers = (x.as_base_exp() for x in factors)
            values[call] = sympy.Add(*(k if x == sympy.E else k * call.func(x) for x, k in powers))
    return sympy.expand_mul(expr.xreplace(values), deep=False) if values else expr


def _power(node: Node, count: int) -> Node:
    if count == 1:
        return node
    if isinstance(node, tree.Pow):  # an inverse
        return tree.Pow(node.base, from_sympy(sympy.Integer(-count)))
    return tree.Pow(node, tree.Number(str(count)))


def _starts_with_inverse(nodes: list[Node]) -> bool:
    """Whether a term is like the correction in b + A^-1*s, which goes last."""
    return bool(nodes) and isinstance(nodes[0], tree.Pow)


def _joined(*parts: Product) -> Product:
    return sympy.Mul(*(c for c, _ in parts)), [x for _, nodes in parts for x in nodes]
