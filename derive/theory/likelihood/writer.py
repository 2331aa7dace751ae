"""What the parts of a likelihood's derivation share: fresh names, and the writing of a result."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.algebra import equation
from derive.model.exhibits import Statement
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, verify
from derive.theory.likelihood.method import MaximumLikelihood
from numeric import held
from numeric.statistical import expit

MAX_SECONDS = 4  # for one proof: a step that needs more is reported as undecided


class LikelihoodWriter:
    """Results are proved in plain symbols, and written with each symbol as `meanings` has it.

    So `y` is written as `y[i]`, a predictor as `eta(i)`, and a statistic perhaps as its sum.
    `has_stand_ins` leaves the statistics of a sample as free symbols, which the prose defines.
    """

    def __init__(self, method: MaximumLikelihood) -> None:
        self.method, self.model, self.row = method, method.model, method.observation
        self.i, predictors = method.law.index, self.row.predictors
        self.taken = {
            *self.row.taken,
            *self.model.names,
            *self.model.in_use,
            *map(str, self.row.etas),
        }
        if self._is_sample_size("n"):
            self.taken.remove("n")
        self.n = self.fresh("n", "mNM", "the number of observations")
        self.ell = self.fresh("ell", about="the log-likelihood")
        self.effects = [self.row.parameters[name] for name in method.names]
        self.thetas = [effect.parameter for effect in self.effects]
        self.is_scalar = all(effect.is_scalar for effect in self.effects)
        self.compound = [x for x in self.row.etas if predictors.formula(x) != x]
        self.has_stand_ins = bool(method.variable) and len(predictors.columns) == 1
        self.meanings: dict[Basic, Expr] = dict(predictors.columns)
        self.mean: tuple[Expr, Symbol] | None = None  # of a row, and the name that it goes by
        # What a result with stand-ins assumes beyond the model, which stays as its author left it.
        self.about_data = self.about_parameters = ""
        self.understood: frozenset[str] = frozenset()  # the conditions that the prose has stated

    def _is_sample_size(self, name: str) -> bool:
        """Does an earlier line sum the variable from 1 to this symbol, which no law mentions?"""
        model, variable = self.model, self.method.variable
        if name not in self.taken or name in {*model.space.names, *model.definitions}:
            return False
        lines = [x.start for x in model.results.values()]
        lines += [x.body for x in model.definitions.values()]
        sample = re.compile(rf"\b{variable}\[(\w+)\].*\(\1, 1, {name}\)")
        return any(sample.search(plain(line)) for line in lines)

    @cached_property
    def facts(self) -> Assumptions:
        """What is assumed of the parameters."""
        return self.model.assuming(self.about_parameters)

    @cached_property
    def data_facts(self) -> Assumptions:
        """What is assumed of the parameters and the data."""
        return self.facts.assuming(self.about_data) if self.about_data else self.facts

    def fresh(self, wanted: str, others: str = "", about: str = "") -> Symbol:
        """A symbol that the user has not taken. `about` says what it is, for a lone result."""
        self.taken.add(name := fresh_name(self.taken, wanted, others))
        self.model.invented[name] = about
        return Symbol(name)

    def written(self, expr: Any) -> Basic:
        """A formula in the model's terms. A matrix of one entry is that entry."""
        if isinstance(expr, sympy.MatrixBase):
            expr = expr[0] if len(expr) == 1 else sympy.ImmutableMatrix(expr)
        expr = sympy.S(expr)
        if self.mean:
            mean, name = self.mean
            expr = expr.subs(mean, name)
            if isinstance(mean, expit):
                expr = expr.xreplace({expit(-mean.args[0]): 1 - name})
        return self._in_data(expr)

    def _in_data(self, expr: Basic) -> Basic:
        return expr.xreplace({x: x for x in expr.atoms(sympy.Indexed)} | self.meanings)

    def unfolded(self, expr: Expr) -> Expr:
        """A formula in the model's terms, with its predictors written out."""
        formulas = {self.meanings[x]: self.row.predictors.formula(x) for x in self.compound}
        return expr.xreplace(formulas)

    def total(self, term: Expr) -> Expr:
        """The sum of a term over the rows, with its constant factors outside."""
        entry = self.written(term)
        constant, rest = entry.as_independent(self.i, as_Add=False)
        if rest == 1 or entry == 0:
            return self.n * entry
        return constant * held.Sum(rest, (self.i, 1, self.n))

    def define(self, wanted: str, formula: Any, show: bool = False, about: str = "") -> Symbol:
        """Name a formula."""
        name = self.fresh(wanted, about=about)
        self.model.define(name.name, self.written(formula), show=show)
        return name

    def define_for_row(self, name: Symbol, formula: Expr, show: bool = True) -> Symbol:
        """Name a formula in row i. The symbol is from then on written as a function of i."""
        # What is computed has no 1 - mu, which would lose digits where mu is near 1.
        self.model.define(f"{name}({self.i})", self._in_data(formula), show=False)
        self.model.invented[name.name] = ""
        self.meanings[name] = sympy.Function(name.name)(self.i)
        if show:
            stated = self.model.read(f"{name}({self.i})")
            self.model.items.append(Statement(equation(stated, self._line(formula))))
        return name

    def suppose(self, sentence: str, conditions: Sequence[Boolean]) -> None:
        """State conditions once, at the {} of a sentence, and not beside each later result."""
        texts = (plain(self.written(x)) for x in conditions)
        if new := [x for x in texts if x not in self.understood]:
            self.model.say(sentence.format(" and ".join(f"`{x}`" for x in new)))
            self.understood |= {*new}

    def result(
        self,
        name: str,
        start: Any,
        *steps: tuple[Any, str, Verdict],
        assume: str = "",
        where: Sequence[Boolean] = (),
        sign: str = "=",
        show: bool = True,
    ) -> None:
        """Add a result with steps (line, reason, verdict), proved `where` the data allow."""
        provisos = [plain(self.written(x)) for x in where]
        if self.has_stand_ins:
            assume, provisos = (
                ", ".join(filter(None, (self.about_parameters, assume, *provisos))),
                [],
            )
        name = fresh_name(self.model.results, name, "")
        chain = self.model.derive(name, self._line(start), assume, show=show)
        chain.understood = self.understood
        for line, reason, verdict in steps:
            conditions = dict.fromkeys([*provisos, *map(self._in_words, verdict.conditions)])
            chain.record(self._line(line), reason, replace(verdict, conditions=[*conditions]), sign)

    def _line(self, expr: Any) -> Node:
        if isinstance(expr, sympy.Eq):
            return equation(*map(self._line, expr.args))
        expr = self.written(expr)
        has_surd = any(x.base.is_Integer for x in expr.atoms(sympy.Pow))
        return _under_one_root(from_sympy(expr)) if has_surd else from_sympy(expr)

    def _in_words(self, condition: str) -> str:
        texts = {str(x): plain(meaning) for x, meaning in self.meanings.items()}
        return re.sub(r"[^\W\d]\w*+(?![\[(])", lambda m: texts.get(m[0], m[0]), condition)

    def in_row(self, left: Expr, right: Expr) -> Verdict:
        """The verdict on an identity in the predictors and columns of one row."""
        return check(left, right, self.row.facts)

    def given(self, conditions: Iterable[Boolean]) -> Assumptions:
        """The model's assumptions, and some conditions on the statistics."""
        return self.facts.assuming(*conditions)


def check(left: Expr, right: Expr | None, facts: Assumptions) -> Verdict:
    """`verify`, within the time that one step may take."""
    return verify(left, right, facts, timeout=MAX_SECONDS)


def _under_one_root(node: Node) -> Node:
    """sqrt(T/(2n)), which SymPy holds as sqrt(2)*sqrt(T/n)/2."""
    if isinstance(node, tree.Mul | tree.Div):
        factors = sympy.Mul.make_args(value := to_sympy(node))
        roots = [x.base for x in factors if x.is_Pow and x.exp == sympy.S.Half]
        if len(roots) == 2 == len(factors) - factors[0].is_Rational and roots[0].is_Integer:
            scale = value.as_coeff_Mul()[0]
            root = tree.Call("sqrt", (from_sympy(scale**2 * roots[0] * roots[1]),))
            return root if scale > 0 else tree.Neg(root)
    return tree.map_children(node, _under_one_root)


def label(name: str) -> str:
    """A parameter's part in the name of a result: b_0 for b[0]."""
    return re.sub(r"\W+", "_", name).strip("_")
