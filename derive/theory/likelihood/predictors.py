"""The linear predictors of a law: its parts that are linear in the parameters, as a + b*x[i] is.

With each predictor and each column as a plain symbol, the log-likelihood of a row is a short
formula, however many covariates there are. The chain rule does the rest.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Symbol

from derive.errors import InputError
from derive.notation import plain
from derive.notation.editing import fresh_name
from numeric import held


@dataclass(frozen=True)
class Effect:
    """One term of a linear predictor: a parameter times a `covariate`, a formula in the columns.

    `parameter` is as written: `b`, `b[1]`, `a[arm[i]]` for one at each level of the column `group`,
    or `Sum(X[i, k]*b[k], (k, 1, p))` for one at each column of `matrix`.
    """

    parameter: Expr
    name: str
    covariate: Expr = sympy.S.One
    group: str = ""
    matrix: str = ""

    @property
    def is_scalar(self) -> bool:
        """Whether it stands for one parameter."""
        return not (self.group or self.matrix)


class Predictors:
    """Rewrites formulas in predictors and columns, and keeps what each new symbol stands for.

    A parameter outside any linear predictor is a predictor of its own, under its own name.
    """

    def __init__(
        self, index: Symbol, response: Symbol, is_known: Callable[[Symbol], bool], taken: set[str]
    ) -> None:
        self.index, self.response, self._is_known, self._taken = index, response, is_known, taken
        self.effects: dict[Symbol, tuple[Effect, ...]] = {}
        self.columns: dict[Symbol, Expr] = {response: IndexedBase(response.name)[index]}

    def rewritten(self, expr: Basic, is_argument: bool = False) -> Basic:
        """A formula in predictors. A lone b*x[i] is one only as the argument of a function."""
        if (effect := self._parameter(expr)) is not None:
            return self._named((effect,))
        if isinstance(expr, Indexed) or expr == self.index:
            return self._column(expr)
        if isinstance(expr, held.Sum | held.Product) and expr.has(self.index):
            raise InputError(
                f"{plain(expr)} is not understood. Write a sum over covariates as "
                f"Sum(X[{self.index}, k]*b[k], (k, 1, p)), or write out its terms."
            )
        if expr.is_Add or (expr.is_Mul and is_argument):
            split = {term: self._linear(term) for term in sympy.Add.make_args(expr)}
            effects = [effect for each in split.values() for effect in each or ()]
            has_covariate = any(effect.covariate.free_symbols for effect in effects)
            is_whole = has_covariate and (is_argument or len(effects) > 1)
            if is_whole or not all(effect.is_scalar for effect in effects):
                others = (self.rewritten(term) for term, each in split.items() if not each)
                return sympy.Add(self._combination(effects), *others)
        if not expr.args:
            return expr
        is_call = isinstance(expr, sympy.Function)
        return expr.func(*(self.rewritten(part, is_call) for part in expr.args))

    def in_data(self, expr: Basic) -> Basic:
        """A formula with each column as its entry in row i."""
        return expr.xreplace(self.columns)

    def formula(self, predictor: Symbol) -> Expr:
        """What a predictor stands for, in the parameters and the entries of row i."""
        effects = self.effects[predictor]
        return sympy.Add(*(each.parameter * self.in_data(each.covariate) for each in effects))

    def written_out(self, expr: Basic) -> Basic:
        """The inverse of `rewritten`."""
        return expr.xreplace(self.columns | {x: self.formula(x) for x in self.effects})

    @property
    def parameters(self) -> dict[str, Effect]:
        """The first effect of each parameter, by its name."""
        found: dict[str, Effect] = {}
        for effect in (effect for effects in self.effects.values() for effect in effects):
            if found.setdefault(effect.name, effect).parameter != effect.parameter:
                uses = " and ".join(plain(x.parameter) for x in (found[effect.name], effect))
                raise InputError(f"{effect.name} is used both as {uses}. Rename one of them.")
        return found

    def _parameter(self, expr: Basic) -> Effect | None:
        """The effect, if the formula is a parameter."""
        if isinstance(expr, Symbol):
            is_other = expr in (self.index, self.response) or self._is_known(expr)
            return None if is_other else Effect(expr, expr.name)
        if isinstance(expr, Indexed) and not expr.has(self.index):
            return Effect(expr, plain(expr))
        if isinstance(expr, Indexed) and len(expr.indices) == 1:
            (level,) = expr.indices
            if isinstance(level, Indexed) and level.indices == (self.index,):
                return Effect(expr, expr.base.name, group=level.base.name)
        if isinstance(expr, held.Sum) and len(expr.limits) == 1 and expr.limits[0][1] == 1:
            k, factors = expr.limits[0][0], sympy.Mul.make_args(expr.function)
            names = {x.indices: x.base.name for x in factors if isinstance(x, Indexed)}
            if len(factors) == 2 and names.keys() == {(k,), (self.index, k)}:
                return Effect(expr, names[k,], matrix=names[self.index, k])
        return None

    def _column(self, entry: Basic) -> Symbol:
        if isinstance(entry, Indexed) and entry.indices != (self.index,):
            raise InputError(
                f"{plain(entry)} is neither a column, as x[{self.index}] is, nor a parameter for "
                f"each level of one, as a[g[{self.index}]] is. Make it a column of the data."
            )
        symbol = Symbol(entry.base.name) if isinstance(entry, Indexed) else self.index
        self.columns[symbol] = entry
        return symbol

    def _is_covariate(self, expr: Basic) -> bool:
        if self._parameter(expr) is not None or expr == self.response:
            return False
        return isinstance(expr, Indexed) or all(map(self._is_covariate, expr.args))

    def _linear(self, expr: Expr) -> list[Effect] | None:
        """The effects that add up to a formula, if there are such."""
        if (effect := self._parameter(expr)) is not None:
            return [effect]
        if expr.is_Add:
            parts = list(map(self._linear, expr.args))
            return [effect for part in parts for effect in part or ()] if all(parts) else None
        varying = [x for x in expr.args if not self._is_covariate(x)] if expr.is_Mul else []
        if len(varying) != 1 or not (inner := self._linear(varying[0])):
            return None
        factor = self.rewritten(sympy.Mul(*(x for x in expr.args if x is not varying[0])))
        return [_scaled(effect, factor) for effect in inner]

    def _combination(self, effects: Collection[Effect]) -> Expr:
        """A multiple of one predictor, so that a + b*x and -a - b*x share theirs."""
        totals: dict[Expr, Effect] = {}
        for effect in sorted(effects, key=lambda x: (x.covariate != 1, x.name)):
            earlier = totals[effect.parameter].covariate if effect.parameter in totals else 0
            totals[effect.parameter] = replace(effect, covariate=effect.covariate + earlier)
        ordered = sorted(totals.values(), key=lambda x: (bool(x.covariate.free_symbols), x.name))
        scale = ordered[0].covariate.as_coeff_Mul()[0] or 1
        return scale * self._named(tuple(_scaled(effect, 1 / scale) for effect in ordered))

    def _named(self, effects: tuple[Effect, ...]) -> Symbol:
        for symbol, known in self.effects.items():
            if known == effects:
                return symbol
        symbol = effects[0].parameter
        if not (symbol.is_Symbol and effects == (Effect(symbol, symbol.name),)):
            used = self._taken | set(map(str, self.effects))
            letters = (x for x in ("eta", "zeta", "xi", "omega", "kappa") if x not in used)
            symbol = Symbol(fresh_name(used, next(letters, "eta"), ""))
        self.effects[symbol] = effects
        return symbol


def _scaled(effect: Effect, factor: Basic) -> Effect:
    return replace(effect, covariate=effect.covariate * factor)
