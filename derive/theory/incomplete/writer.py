"""The tools with which the sections of an incomplete-data derivation are written."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import sympy
from sympy import Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.exhibits import Statement
from derive.model.names import Definition
from derive.notation import as_node, from_sympy, plain, read, tree
from derive.notation.editing import fresh_name, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from derive.proof.search.textbook import textbook
from derive.proof.search.tidying import length
from derive.theory.incomplete.cells import DEFINITION, Moments
from derive.theory.incomplete.checking import check_equal
from derive.theory.incomplete.method import IncompleteData
from numeric.held import Derivative

MAX_CLASSES = 9  # times parameters, beyond which a sum over cells is never short
SHORT = 160  # characters of plain text that still read as one formula

# What the invented symbols are. A key that ends in _ is for any subscript.
MEANINGS = {
    "theta": "the canonical parameter",
    "theta_": "component {} of the canonical parameter",
    "G": "the derivative of the canonical parameter in the parameters of the model",
    "Gprime": "the second derivative of the canonical parameter",
    "n": "the number of observations",
    "n_": "the count of the observation {}",
    "f": "the probability or density of the observation",
    "ell": "the log-likelihood",
    "m": "the conditional mean of the canonical statistic, averaged over the data",
    "m_": "the conditional mean of component {} of the statistic, averaged over the data",
    "U": "the mean score",
    "U_": "the mean score for `{}`",
    "Q": "the mean log-likelihood of the complete data",
    "Vbar": "the conditional variance of the canonical statistic, averaged over the data",
    "W": "the mean of the conditional variance of the canonical statistic",
    "I": "the Fisher information in one observation",
    "I_c": "the information in one complete observation",
    "I_rel": "the relative information",
    "Id": "the identity matrix",
    "K": "the inverse of the information in one complete observation",
    "L": "the share of the information that is lost",
    "DM": "the derivative of the EM map at its fixed point",
    "rho": "the rate of EM",
    "rho_": "an eigenvalue of the derivative of the EM map",
    "d": "the number of EM steps for each digit",
    "s": "the standard error that is wanted",
    "v_": "the asymptotic variance of the estimate of `{}`, for one observation",
}

CheckedLine = tuple[Any, str, Verdict]  # a line, its reason, and its verdict


class SectionWriter:
    """Adds results to a model, and names for the quantities that later lines refer to."""

    def __init__(self, method: IncompleteData) -> None:
        self.method, self.model = method, method.model
        self.is_scalar = len(method.statistic) == 1 == len(method.parameters)
        self.is_small = len(method.classes) * len(method.parameters) <= MAX_CLASSES
        # A table of counts has every result on its page. Other pages leave out what says nothing.
        self.shows_all = method.is_finite
        self.understood: frozenset[str] = frozenset()  # the conditions that the prose has stated
        valued = [each.cell.facts for each in method.observations if each.cell.values]
        self._ranges = max(
            valued, key=lambda facts: len(facts.relations), default=method.model.facts
        )
        self._defined: dict[tuple[str, Node], Symbol] = {}
        self._reserved = {x.name for each in method.observations for x in each.cell.values}

    def symbol(self, name: str, about: str = "") -> Symbol:
        """A symbol that the model does not use yet. `about` says what it is, for a lone result."""
        stem, _, suffix = name.partition("_")
        about = about or MEANINGS.get(name) or MEANINGS.get(f"{stem}_", "").format(suffix)
        name = fresh_name(self.model.names | self._reserved, name)
        self._reserved.add(name)
        self.model.invented[name] = about
        return Symbol(name)

    def define(self, name: str, value: Any, about: str = "") -> Symbol:
        """A name for a quantity, the same if asked for again. The prose says what it is."""
        if (key := (name, node(value))) not in self._defined:
            self._defined[key] = self.symbol(name, about)
            self.name(self._defined[key], key[1], show=False)
        return self._defined[key]

    def name(self, symbol: Symbol, value: Node, show: bool) -> None:
        """Give a meaning to a symbol, as `Model.define` does, without working out its value."""
        self.model.definitions[symbol.name] = Definition(value)
        if show:
            self.model.items.append(Statement(line("x = v", x=symbol, v=value)))

    def restrict(self, *relations: Boolean, integers: Iterable[Symbol] = ()) -> None:
        """Give the range of new symbols, for the results that follow."""
        self._ranges = self._ranges.assuming(*relations, integers=integers)

    def unused(self, name: str) -> str:
        """A name for a result that the model does not have yet."""
        return fresh_name(set(self.model.results), name, others="")

    def result(self, name: str, start: Any, *steps: CheckedLine, show: bool = True) -> Any:
        """A chain whose steps have been checked. A step that changes nothing is left out."""
        chain = self.model.derive(self.unused(name), node(start), show=show)
        chain.facts, chain.understood = self._ranges, self.understood
        for value, reason, verdict in steps:
            if node(value) != chain.line:
                chain.record(node(value), reason, verdict)
        return chain

    def check(self, left: Any, right: Any, facts: Assumptions | None = None) -> Verdict:
        """The verdict that two formulas, or two matrices, are equal in the free parameters."""
        sides = (list(x) if x.is_Matrix else [x] for x in (left, right))
        pairs = dict.fromkeys(zip(*sides))
        return combined(check_equal(a, b, facts or self.method.facts) for a, b in pairs)

    def differentiates(
        self, function: Any, slopes: Any, facts: Assumptions | None = None
    ) -> Verdict:
        """The verdict that `slopes` has a row for each function, with its derivatives."""
        functions = function if function.is_Matrix else [function]
        direct = [[Derivative(f, x) for x in self.method.parameters] for f in functions]
        return self.check(ImmutableMatrix(direct), slopes, facts)

    def simplified(
        self, value: ImmutableMatrix, facts: Assumptions | None = None
    ) -> list[CheckedLine]:
        """The step to one factored formula, if that is short."""
        if not self.is_small or not is_short(closed := self.method.neat(value)):
            return []
        closed = self.readable(closed, facts)
        return [(compact(closed), "simplify", self.check(value, closed, facts))]

    def readable(self, value: ImmutableMatrix, facts: Assumptions | None = None) -> ImmutableMatrix:
        """1 - exp(-u) for (exp(u) - 1) exp(-u), and t + 1/a for (a t + 1)/a. It is not checked."""
        if self.method.is_finite or len(value) > 1:
            return value
        written = textbook(value[0], facts or self.method.facts)
        return ImmutableMatrix([min(written, sympy.expand_mul(written), key=length)])

    def mean(self, given: Moments) -> Node:
        """E[t | cell], as a column if t has several components."""
        return column([_operator("E", given, t) for t in self.method.statistic])

    def variance(self, given: Moments) -> Node:
        """Var[t | cell], or a name for the matrix."""
        method = self.method
        if len(method.statistic) == 1:
            return _operator("Var", given, *method.statistic)
        name = "C" if given.cell.event is sympy.true else f"V_{given.cell.tag or 'cell'}"
        where = "" if name == "C" else f" given {quoted(given.cell.node)}"
        about = f"the variance matrix of the canonical statistic{where}"
        return node(self.define(name, given.brief[:, 1:], about))

    def cells(self, group: Sequence[Moments]) -> str:
        """Some cells in words: `y` is 4 or 10."""
        if len(group) > 1 and self.method.observed:
            labels = [str(each.cell.label).replace("`", "'") for each in group]
            return f"{quoted(self.method.observed)} is {listed(labels, 'or')}"
        return listed([quoted(each.cell.node) for each in group], "or")

    def vector(self, name: str, values: Sequence[Any] | None = None) -> list[Symbol]:
        """A name for each component of a quantity like the statistic, defined if it has values."""
        size = len(self.method.statistic)
        names = [f"{name}_{k + 1}" for k in range(size)] if size > 1 else [name]
        return list(map(self.symbol, names) if values is None else map(self.define, names, values))


def node(value: Any) -> Node:
    """The tree of a formula. A 1 by 1 matrix is its entry."""
    if isinstance(value, sympy.MatrixBase):
        return from_sympy(value[0] if len(value) == 1 else value)
    return as_node(value)


def line(template: str, **parts: Any) -> Node:
    """A formula laid out as the template is, with the parts in place of their names."""
    return replace_names(_read(template, tuple(parts)), {k: node(x) for k, x in parts.items()})


_read = cache(read)


def column(entries: Sequence[Any]) -> Node:
    """A column vector, or its only entry."""
    if len(entries) == 1:
        return node(entries[0])
    return tree.Call("Matrix", (tree.Items(tuple(tree.Items((node(x),)) for x in entries)),))


def total(terms: Sequence[Any]) -> Node:
    """A sum in the order given."""
    nodes = tuple(map(node, terms))
    return tree.Add(nodes) if len(nodes) > 1 else nodes[0] if nodes else tree.Number("0")


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    """The weakest of some verdicts; of none, that of a definition."""
    return Verdict.combine(list(verdicts) or [DEFINITION])


def is_short(value: Any) -> bool:
    """Whether a formula is worth printing in full."""
    return len(plain(node(value))) <= SHORT


def quoted(*values: Any) -> str:
    """Formulas for a sentence: `a`, `b` and `c`."""
    return listed([f"`{plain(node(x))}`" for x in values])


def as_vector(*values: Any) -> str:
    """The components of one quantity, for a sentence: `(a, b)`."""
    return quoted(tree.Items(tuple(map(node, values))) if values[1:] else values[0])


def values_in_words(point: dict[Symbol, Expr]) -> str:
    """A point for a sentence: `p = 1/2` and `q = 1/4`."""
    return quoted(*(line("x = v", x=x, v=value) for x, value in point.items()))


def listed(words: Sequence[Any], last: str = "and") -> str:
    """Words for a sentence: a, b and c."""
    *others, final = map(str, words)
    return f"{', '.join(others)} {last} {final}" if others else final


def _operator(name: str, given: Moments, operand: Symbol) -> Node:
    condition = () if given.cell.event is sympy.true else (given.cell.node,)
    return tree.Operator(name, (node(operand),), condition)


def common_factor(values: Sequence[Expr]) -> Expr:
    """What some factored formulas share, above the line and below it."""
    parts = [value.as_coeff_Mul() for value in values if value != 0]
    if len(parts) < 2:
        return sympy.S.One
    powers = [rest.as_powers_dict() for _, rest in parts]
    shared = sympy.gcd_list([constant for constant, _ in parts])
    for base in powers[0]:
        exponents = [each.get(base, sympy.S.Zero) for each in powers]
        if len(set(exponents)) == 1:
            shared *= base ** exponents[0]
        elif all(e.is_positive for e in exponents) or all(e.is_negative for e in exponents):
            shared *= base ** min(exponents, key=abs)
    return shared


def compact(matrix: ImmutableMatrix) -> Node:
    """A matrix with what its entries share taken outside."""
    shared = common_factor(list(matrix))
    if not shared.free_symbols:
        return node(matrix)
    return tree.Mul((node(shared), node(matrix.applyfunc(lambda entry: entry / shared))))
