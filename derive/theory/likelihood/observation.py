"""The log-likelihood of one observation, with its scores and information in the predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement

import sympy
from sympy import Basic, Expr, Symbol, oo
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.families import NamedLaw
from derive.model.isolating import ORDERS
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, closed_form
from derive.theory.likelihood import logarithms
from derive.theory.likelihood.predictors import Effect, Predictors
from derive.theory.likelihood.regularity import refuse_irregular, support_edges
from numeric import held

MAX_SUMMED = 30  # probabilities that are added up to give a tail
_HAS_NO_DERIVATIVE = (sympy.Derivative, sympy.Subs, sympy.meijerg)


@dataclass(frozen=True)
class ObservedLaw:
    """The law of the value `response` in row `index`, as the model states it.

    `parameters` lists them all or, if it is empty, leaves every symbol to be one. `status` is a
    column that is 0 where the value is right-censored. Rows are seen only where `truncated` holds.
    """

    response: Symbol
    index: Symbol
    density: Expr
    ends: tuple[Expr, Expr]
    is_integer: bool
    named: NamedLaw | None = None
    assumed: tuple[Boolean, ...] = ()
    integers: frozenset[Expr] = frozenset()
    parameters: tuple[Symbol, ...] = ()
    status: str = ""
    truncated: tuple[Boolean, ...] = ()
    taken: frozenset[str] = field(default=frozenset(), compare=False)  # names in the model


class Observation:
    """One row's log-likelihood, `log_density`, in its linear predictors and its columns.

    `conditions` are what the law needs of them. `edges` maps a parameter that is an end of the
    support to -1 for the lower end and 1 for the upper; the likelihood is not differentiated by it.
    """

    def __init__(self, law: ObservedLaw) -> None:
        self.law, self.y = law, law.response
        stated = sympy.Tuple(law.density, *law.ends, *law.truncated)
        self.taken = {*law.taken, law.status, *map(str, stated.atoms(Symbol))}
        self.predictors = Predictors(law.index, self.y, self._is_known, self.taken)
        rewritten = self._rewritten
        self.named = law.named and law.named.replacing(rewritten)
        density = self.named.density(self.y) if self.named else rewritten(law.density)
        self.low, self.high = map(rewritten, law.ends)
        self.window = self._window(law.truncated)
        self.status = Symbol(law.status) if law.status else None
        if self.status:
            rewritten(sympy.IndexedBase(law.status)[law.index])
        self.conditions = self._conditions()
        self.facts = self._facts()
        self.density = logarithms.complemented(density)
        self.log_density = self._log_density()
        refuse_irregular(self)
        self.edges = support_edges(self)

    @property
    def etas(self) -> list[Symbol]:
        """The predictors."""
        return list(self.predictors.effects)

    @property
    def parameters(self) -> dict[str, Effect]:
        """The parameters by name."""
        return self.predictors.parameters

    @property
    def likelihood(self) -> Expr:
        """The row's factor of the likelihood, of which `log_density` is the logarithm."""
        factor, low, beyond = self.density, self.window[0], self._above_window
        if (d := self.status) is not None:
            factor = factor**d * (self.survival(self.y) - beyond) ** (1 - d)
        return factor / (_either(self.survival(low), self._is_inside(low, -1), 1) - beyond)

    def in_parameters(self, expr: Expr) -> Expr:
        """A formula with its predictors written out, in the parameters and the plain columns."""
        effects = self.predictors.effects.items()
        return expr.xreplace({x: sum(e.parameter * e.covariate for e in own) for x, own in effects})

    @cached_property
    def scores(self) -> dict[Symbol, Expr]:
        """The derivative of the log-density by each predictor."""
        return {x: self._derivative(self.log_density, x) for x in self.etas}

    @cached_property
    def information(self) -> dict[tuple[Symbol, Symbol], Expr]:
        """Minus the second derivative by each pair of predictors, in both orders."""
        found = {}
        for s, t in combinations_with_replacement(self.etas, 2):
            found[s, t] = found[t, s] = -self._derivative(self.scores[s], t)
        return found

    @cached_property
    def is_concave(self) -> bool:
        """Whether the log-likelihood is proved concave: it has one predictor, and bends down."""
        if len(self.etas) != 1 or any(map(self.varies, self.conditions)):
            return False
        (eta,) = self.etas
        return self.facts.is_nonnegative(self.information[eta, eta])

    @property
    def support(self) -> list[Boolean]:
        """The conditions on the response. An end is left out if the density is singular there."""
        found = []
        for end, sign in ((self.low, 1), (self.high, -1)):
            if end not in (oo, -oo) and end not in self.edges:
                relation = sympy.Gt if self._is_singular(end) else sympy.Ge
                found.append(relation(self.y, end) if sign > 0 else relation(end, self.y).reversed)
        for end, side in self.edges.items():  # with y < t, a bound t < 3 is one on the data too
            for bound in (x for x in self.conditions if isinstance(x, ORDERS)):
                is_outer = self.facts.is_positive(-side * (bound.gts - bound.lts).diff(end))
                if is_outer and not self.varies(on_data := bound.xreplace({end: self.y})):
                    found.append(on_data)
        return found + self.seen

    @property
    def seen(self) -> list[Boolean]:
        """That the response is not truncated away."""
        return [self._rewritten(x) for x in self.law.truncated]

    @property
    def counts(self) -> list[Expr]:
        """What must be a whole number."""
        return [
            *([self.y] if self.law.is_integer else []),
            *(self.named.counts if self.named else []),
        ]

    def varies(self, expr: Basic) -> bool:
        """Whether a formula depends on a parameter."""
        return bool(expr.free_symbols & self.predictors.effects.keys())

    def survival(self, x: Expr) -> Expr:
        """Pr(Y > x), for an x in the support or just below it."""
        if x in (oo, self.high):
            return sympy.S.Zero
        if x in (-oo, self.low - int(self.law.is_integer)):
            return sympy.S.One
        if self.named and (known := self.named.survival(x)) is not None:
            return logarithms.complemented(known)
        terms = x - self.low + 1
        if self.law.is_integer and terms.is_Integer and terms <= MAX_SUMMED:
            below = (self.density.xreplace({self.y: self.low + k}) for k in range(terms))
            return 1 - sympy.Add(*below)
        u = Symbol(fresh_name(self.taken | set(map(str, self.etas)), "u"))
        binder, first = (held.Sum, x + 1) if self.law.is_integer else (held.Integral, x)
        tail = binder(self.density.xreplace({self.y: u}), (u, first, self.high))
        value, verdict = closed_form(tail, self.facts, timeout=5)
        if verdict.status != "proved":
            raise InputError(
                f"Censoring and truncation need Pr({self.y} > {plain(x)}), and no closed form "
                "was found for this law."
            )
        return logarithms.complemented(held.hold(value))

    def _is_known(self, symbol: Symbol) -> bool:
        return bool(self.law.parameters) and symbol not in self.law.parameters

    def _rewritten(self, expr: Basic) -> Expr:
        entry = self.predictors.columns[self.y]
        return self.predictors.rewritten(logarithms.complemented(expr.xreplace({entry: self.y})))

    def _window(self, conditions: Sequence[Boolean]) -> tuple[Expr, Expr]:
        """The ends a and b such that a row is seen if a < y <= b."""
        low, high = -oo, oo
        for written in conditions:
            relation = self._rewritten(written)
            is_order = isinstance(relation, ORDERS)
            sides = (relation.lts, relation.gts) if is_order else ()
            bounds = [x for x in sides if not (x.has(self.y) or self.varies(x))]
            is_lower = is_order and relation.gts == self.y
            if self.y not in sides or not bounds or (low != -oo if is_lower else high != oo):
                entry = self.predictors.columns[self.y]
                raise InputError(
                    f"Truncation takes a lower bound, an upper bound or both, such as {entry} > 0, "
                    f"with no parameter in them. {plain(written)} is not such a bound."
                )
            is_shifted = self.law.is_integer and ("=" in relation.rel_op) == is_lower
            end = bounds[0]
            if self.law.is_integer and end not in self.law.integers:
                end = held.ceiling(end) if is_shifted else held.floor(end)
            end -= int(is_shifted)
            low, high = (end, high) if is_lower else (low, end)
        return low, high

    def _conditions(self) -> list[Boolean]:
        """What the law and the user require, less the factors that are plainly positive."""
        found = [self._rewritten(x) for x in self.law.assumed]
        for condition in sorted(self.named.conditions() if self.named else [], key=sympy.count_ops):
            known = Assumptions().assuming(*found)
            if not known.implies(condition):
                found += self._by_factors(condition, known)
        if sympy.false in found:
            raise InputError(f"{self.law.named} is not a law: it has a parameter out of range.")
        return list(dict.fromkeys(found))

    def _by_factors(self, condition: Boolean, known: Assumptions) -> list[Boolean]:
        """In r*t > 0, a parameter r and a column t are both taken to be positive."""
        gap = logarithms.complemented(condition.gts - condition.lts)
        rest = sympy.Mul(*(x for x in sympy.Mul.make_args(gap) if not known.is_positive(x)))
        relation = sympy.Ge if "=" in condition.rel_op else sympy.Gt
        parts = [x.base if x.is_Pow and x.exp == -1 else x for x in sympy.Mul.make_args(rest)]
        if all(x.is_Symbol for x in parts) and sum(map(self.varies, parts)) == 1:
            return [relation(x, 0) for x in parts]
        return [relation(rest, 0)]

    def _facts(self) -> Assumptions:
        """What holds of a row in the interior of the support and of the parameters' ranges."""
        before = sympy.Le if self.law.is_integer else sympy.Lt
        ends = [(self.low, self.y), (self.y, self.high)]
        inside = [before(a, b) for a, b in ends if a != -oo and b != oo]
        flags = [self.status >= 0, self.status <= 1] if self.status else []
        whole = [x for x in (*self.counts, *self.law.integers) if x.is_Symbol]
        ranges = [x if x.has(*whole) else _strict(x) for x in self.conditions]
        return Assumptions().assuming(*ranges, *inside, *flags, integers=whole)

    @cached_property
    def _above_window(self) -> Expr:
        """The probability that truncation from above cuts off."""
        high = self.window[1]
        return _either(self.survival(high), self._is_inside(high, 1), 0)

    def _log_density(self) -> Expr:
        low, beyond = self.window[0], self._above_window
        total = logarithms.merged(logarithms.log_of(self.density, self.facts))
        if (d := self.status) is not None:
            tail = logarithms.log_of(self.survival(self.y) - beyond, self.facts)
            shared = set(sympy.Add.make_args(total)) & set(sympy.Add.make_args(tail))
            total, tail = (x - sympy.Add(*shared) for x in (total, tail))
            total = sympy.Add(*shared, *(d * x for x in sympy.Add.make_args(total)), (1 - d) * tail)
        if self.law.truncated:
            kept = (logarithms.log_of(x - beyond, self.facts) for x in (self.survival(low), 1))
            total -= _either(next(kept), self._is_inside(low, -1), next(kept))
        total = logarithms.collected(total, set(self.etas))
        return logarithms.with_linear_exponents(total, self.facts)

    def _is_inside(self, bound: Expr, side: int) -> Boolean:
        """That a bound cuts anything off, which an entry time of 0 does not."""
        end = self.high if side > 0 else self.low - int(self.law.is_integer)
        if bound in (oo, -oo) or end in (oo, -oo):
            return sympy.true
        inside = sympy.Lt(bound, end) if side > 0 else sympy.Gt(bound, end)
        return sympy.true if self.facts.implies(inside) else inside

    def _derivative(self, expr: Expr, x: Symbol) -> Expr:
        if x in self.edges:
            return sympy.S.Zero
        slope = logarithms.derivative(expr, x)
        if slope.has(*_HAS_NO_DERIVATIVE):
            raise InputError(
                f"The log-likelihood has no derivative by {plain(self.predictors.formula(x))} in "
                "closed form, so it cannot be maximised."
            )
        return slope

    def _is_singular(self, end: Expr) -> bool:
        logs = self.log_density.atoms(held.log)
        return not self.law.is_integer and any(x.args[0].xreplace({self.y: end}) == 0 for x in logs)


def _either(value: Expr, condition: Boolean, otherwise: Expr | int) -> Expr:
    if condition in (sympy.true, sympy.false):
        return value if condition else sympy.S(otherwise)
    return held.Piecewise((value, condition), (otherwise, True))


def _strict(relation: Boolean) -> Boolean:
    return (
        sympy.Gt(relation.gts, relation.lts)
        if isinstance(relation, sympy.Le | sympy.Ge)
        else relation
    )
