"""A probability space: random variables, functions of them, and their means."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.isolating import ORDERS
from derive.model.probability.entries import NotDerived, entries, refuse
from derive.model.probability.events import pieces
from derive.model.probability.supports import of_every_entry, range_of
from derive.model.probability.variables import (
    Continuous,
    Finite,
    Ranged,
    Variable,
    conjuncts,
    has_bare,
    not_linear,
)
from derive.notation import plain
from derive.notation.operators import All
from derive.proof import Assumptions, Verdict, budget
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import BINDERS, substitute
from numeric import held

MAX_STATES = 200_000

Distribution = dict[tuple[Expr, ...], Expr]


@dataclass(frozen=True)
class Partition:
    """Components that add up to `total`, with a multinomial or a Dirichlet law."""

    components: tuple[Symbol, ...]
    weights: tuple[Expr, ...]
    total: Expr
    is_multinomial: bool


class Space:
    """The law of each variable may mention earlier ones; apart from that they are independent."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.functions: dict[Symbol, Expr] = {}  # in terms of the variables alone
        self.random: set[Symbol] = set()
        self._distributions: dict[tuple[Expr, ...], Distribution] = {}
        self._means: dict[tuple[Expr, Boolean, Assumptions], Expr] = {}
        self._doubts: dict[Symbol, Verdict] = {}
        self.partitions: list[Partition] = []
        self.premises: dict[Symbol, list[Boolean]] = {}  # the facts used to write a law out

    def add(self, variable: Variable, is_law: Verdict) -> None:
        """Add a variable, with the verdict that its law is nonnegative and has the total 1."""
        self._means.clear()
        self.variables.append(variable)
        self.random.update(variable.symbols)
        self.doubt(variable, is_law)

    def doubt(self, variable: Variable, is_law: Verdict) -> None:
        """Unless the verdict is "proved", no mean that uses the variable is any stronger."""
        if is_law.status != "proved":
            name = variable.symbols[0]
            reason = f"The law of {name} is not proved to be one. {is_law.reason}"
            self._doubts[name] = replace(is_law, reason=reason)

    def copy(self) -> "Space":
        """A space to which variables can be added without changing this one."""
        other = Space()
        vars(other).update({name: part.copy() for name, part in vars(self).items()})
        return other

    def given_parents(self, variables: list[Variable]) -> "Space":
        """The space of some variables alone, in which all the others are constants."""
        other = Space()
        for variable in sorted(variables, key=self.variables.index):
            other.add(variable, Verdict.combine([]))
        return other

    def without(self, partition: Partition) -> "Space":
        """A copy that lacks the components of a joint law."""
        other, gone = self.copy(), partition.components
        other.variables = [v for v in self.variables if v.symbols[0] not in gone]
        other.partitions.remove(partition)
        other.random -= {*gone}
        other._distributions, other._means = {}, {}
        del other.functions[gone[-1]]
        return other

    def variable(self, x: Basic) -> Variable | None:
        """The variable that a symbol names. For X[k], the variable with the law of that entry."""
        name = x.base.label if isinstance(x, sympy.Indexed) else x
        found = next((v for v in self.variables if name in v.symbols), None)
        if isinstance(x, sympy.Indexed) and isinstance(found, Ranged) and found.index:
            return found.copy(found.name, values={found.index: x.indices[0]})
        return found

    def doubts_about(self, expr: Basic) -> list[Verdict]:
        """The verdicts short of "proved" on the laws that an expression depends on."""
        names = [variable.symbols[0] for variable in self.sources(expr)] if self._doubts else []
        return [self._doubts[name] for name in names if name in self._doubts]

    def define(self, symbol: Symbol, function: Expr) -> None:
        self._means.clear()
        self.functions[symbol] = self.expanded(function)
        self.random.add(symbol)

    def expanded(self, expr: Basic) -> Basic:
        """With each named function of the variables written out."""
        return _expanded(expr, tuple(self.functions.items())) if self.functions else expr

    def sources(self, expr: Basic) -> list[Variable]:
        """The variables that an expression depends on, the latest first."""
        needed, found = set(self.expanded(expr).free_symbols), []
        for variable in reversed(self.variables):
            if needed.intersection(variable.symbols):
                found.append(variable)
                needed |= self.expanded(Tuple(*variable.mentions)).free_symbols
        return found

    def parameters(self, expr: Basic) -> set[str]:
        """The symbols, other than variables, on which the law of an expression depends."""
        mentioned = [x for variable in self.sources(expr) for x in variable.mentions]
        return {str(x) for x in self.expanded(Tuple(expr, *mentioned)).free_symbols - self.random}

    def is_finite(self, expr: Basic) -> bool:
        return all(isinstance(variable, Finite) for variable in self.sources(expr))

    def supported(self, facts: Assumptions, expr: Basic) -> Assumptions:
        """The facts, with what is known of the values of the variables in an expression."""
        sources = self.sources(expr)
        whole = Tuple(self.expanded(expr), *(v.formulas for v in sources))
        families = {entry.base.label for entry in entries(whole, self.random)}
        for variable in sources:
            for x in variable.symbols:
                bounds, is_integer = range_of(x, variable)
                is_bare = x not in families or has_bare(whole, x)
                if is_bare and not entries(Tuple(*bounds), self.random):
                    facts = facts.assuming(*bounds, integers=[x] if is_integer else [])
                if x in families:
                    facts = of_every_entry(x, bounds, is_integer, variable, facts)
        return facts

    def cases(
        self, symbols: list[Symbol], facts: Assumptions
    ) -> Iterator[tuple[dict[Symbol, Expr], Assumptions]]:
        """The values of random quantities at each finite outcome, and the facts about the rest."""
        sources = self.sources(Tuple(*symbols))
        ranged = [variable for variable in sources if isinstance(variable, Ranged)]
        if not ranged:
            for values, weight in self.distribution(*symbols).items():
                if (known := where_possible(weight, facts)) is not None:
                    yield dict(zip(symbols, values)), known
            return
        ends = [c for variable in ranged for c in variable.support(*variable.symbols)]
        laws = sympy.Mul(*(substitute(v.law, {v.letter: v.symbols[0]}) for v in ranged))
        states = {self.expanded(Tuple(*symbols, sympy.And(*ends), laws)): sympy.S.One}
        for variable in sources:
            if isinstance(variable, Finite):
                states = self._summed_out(states, variable)
        integers = [variable.symbols[0] for variable in ranged if variable.integer]
        for (*values, support, law), weight in states.items():
            inside = facts.assuming(support, integers=integers)
            if (known := where_possible(weight * law, inside)) is not None:
                yield dict(zip(symbols, values)), known

    def with_value_of(self, y: Expr, t: Symbol, facts: Assumptions) -> Assumptions:
        """The facts, with `t` as a value that the quantity `y` may take."""
        known, y = self.supported(facts, y), self.expanded(y)
        integers = [t] if known.is_integer(y) else []
        for variable in self.variables:
            if (y,) == variable.symbols and not isinstance(variable, Finite):
                support = [c for c in variable.support(t) if not c.free_symbols & self.random]
                return facts.assuming(*support, integers=integers)
        low, high = known.bounds(y)
        return facts.assuming(t >= low, t <= high, integers=integers)

    @property
    def ends(self) -> set[Expr]:
        """The finite ends of the supports that do not depend on a random variable."""
        ends = {x for v in self.variables if isinstance(v, Ranged) for x in (v.low, v.high)}
        return {x for x in ends if not (x.is_infinite or x.free_symbols & self.random)}

    @property
    def names(self) -> set[str]:
        """Every name that the variables take or mention."""
        symbols = set(self.random)
        for variable in self.variables:
            symbols |= variable.mentions
            if not isinstance(variable, Finite):
                symbols.add(variable.letter)
        return {symbol.name for symbol in symbols}

    def distribution(self, *quantities: Expr) -> Distribution:
        """The joint distribution of quantities that take finitely many values."""
        if quantities not in self._distributions:
            refuse(self.expanded(Tuple(*quantities)), self.random)
            states = {self.expanded(Tuple(*quantities)): sympy.S.One}
            for variable in self.sources(Tuple(*quantities)):
                if not isinstance(variable, Finite):
                    raise InputError(f"{variable.name} has no finite list of outcomes.")
                states = self._summed_out(states, variable)
            self._distributions[quantities] = {
                tuple(state): states[state] for state in sorted(states, key=_outcome_order)
            }
        return self._distributions[quantities]

    def _summed_out(self, states: dict[Tuple, Expr], variable: Finite) -> dict[Tuple, Expr]:
        """Outcomes that leave the same state are merged, so n dice cost far less than 6^n."""
        merged: dict[Tuple, list[Expr]] = defaultdict(list)
        for values, weight in variable.weights.items():
            point, weight = dict(zip(variable.symbols, values)), self.expanded(weight)
            for state, later in states.items():
                budget.check()
                terms = Add.make_args(later.xreplace(point))
                merged[_substituted(state, point)] += [weight * term for term in terms]
            if len(merged) > MAX_STATES:
                raise InputError(
                    f"The experiment has more than {MAX_STATES:,} outcomes that matter here. "
                    "Ask about a summary of them, such as a sum or a count."
                )
        return {state: total for state, terms in merged.items() if (total := Add(*terms)) != 0}

    def mean(self, g: Expr, event: Boolean, facts: Assumptions) -> Expr:
        """E[g; event], with its sums and integrals left standing."""
        if (g, event, facts) in self._means:
            return self._means[g, event, facts]
        refuse(self.expanded(Tuple(g, event)), self.random)
        for variable in self.sources(Tuple(g, event)):
            if entries(variable.formulas, self.random):
                x = variable.symbols[0]
                raise NotDerived(f"{x} is a family. Say which member, as in {x}[1].")
        if self.is_finite(Tuple(g, event)):
            return self._means.setdefault((g, event, facts), self._finite_mean(g, event, facts))
        facts = self.supported(facts, Tuple(g, event))
        ranged = {v.symbols[0] for v in self.variables if isinstance(v, Ranged)}
        g, event = self.expanded(g), self.expanded(event)
        if isinstance(event, sympy.Ne) and g == 1:
            return 1 - self.mean(g, ~event, facts)
        return Add(*(self._iterated_mean(g, part, facts) for part in pieces(event, ranged, facts)))

    def _finite_mean(self, g: Expr, event: Boolean, facts: Assumptions) -> Expr:
        readings = tuple(sympy.ordered(set(self._readings(Tuple(g, event)))))
        in_event = [i for i, reading in enumerate(readings) if event.has(reading)]
        terms = []
        for values, weight in self.distribution(*readings).items():
            condition = _happens(event, *((readings[i], values[i]) for i in in_event))
            if condition is not sympy.false:
                value = _substituted(g, dict(zip(readings, values)))
                if not value.has(sympy.zoo, sympy.nan) or where_possible(weight, facts):
                    terms.append(only_if(condition, value * weight, facts))
        return Add(*terms)

    def _readings(self, expr: Basic) -> Iterator[Expr]:
        """The random parts whose joint distribution is enough to average the expression."""
        symbols = expr.free_symbols
        if expr in self.random or (expr.is_Add and symbols and symbols <= self.random):
            yield expr
        elif isinstance(expr, BINDERS):
            yield from symbols & self.random
        elif symbols & self.random:
            for part in expr.args:
                yield from self._readings(part)

    def _iterated_mean(self, g: Expr, event: Boolean, facts: Assumptions) -> Expr:
        states = {Tuple(g, event): sympy.S.One}
        remaining = self.sources(Tuple(g, event))
        while remaining:
            remaining.remove(variable := self._next(remaining, states))
            if isinstance(variable, Finite):
                states = self._summed_out(states, variable)
                continue
            totals: dict[Tuple, Expr] = defaultdict(int)
            for (term, condition), weight in states.items():
                if condition is not sympy.false:
                    total = Tuple(*variable.total(term * weight, condition, facts))
                    totals[self.expanded(total)] += sympy.S.One
            states = totals
        mean = Add(*(only_if(c, term * weight, facts) for (term, c), weight in states.items()))
        if mean.has(held.DiracDelta):
            raise not_linear()
        return mean

    def _next(self, remaining: list[Variable], states: dict[Tuple, Expr]) -> Variable:
        """The latest variable, unless another must go first to use up a given density."""
        deltas = Tuple(*(d.args[0] for d in Tuple(*states).atoms(held.DiracDelta)))
        if not deltas:
            return remaining[0]
        needed = self.expanded(Tuple(*(x for v in remaining for x in v.mentions))).free_symbols

        def delay(variable: Variable) -> int:
            if isinstance(variable, Finite):
                return 0
            lines = [linear(gap, *variable.symbols) for gap in deltas if gap.has(*variable.symbols)]
            return 1 if not lines or (isinstance(variable, Continuous) and any(lines)) else 2

        return min((v for v in remaining if needed.isdisjoint(v.symbols)), key=delay)

    def given(self, conditions: list[Boolean]) -> tuple[Expr, Boolean]:
        """What conditioning does to a mean: a factor for the densities, and an event."""
        parts = [part for condition in conditions for part in conjuncts(condition)]
        factor, event = sympy.S.One, sympy.true
        for part in parts:
            if isinstance(part, All):
                each, rest = self.given([part.function])
                factor *= Mul(
                    *(held.Product(x, *part.limits) for x in Mul.make_args(each) if x != 1)
                )
                event &= sympy.true if rest is sympy.true else All(rest, *part.limits)
            elif isinstance(part, sympy.Eq) and self.has_density(Tuple(*part.args)):
                factor *= held.DiracDelta(part.lhs - part.rhs)
            else:
                event &= part
        return factor, event

    def has_density(self, quantity: Basic) -> bool:
        """Does a variable with a density enter other than through steps and pieces?"""
        sides = self.expanded(quantity)
        steps = sides.atoms(held.floor, held.ceiling, held.sign, sympy.core.relational.Relational)
        flat = sides.xreplace({s: sympy.Dummy() for s in steps})
        smooth = {v.symbols[0] for v in self.variables if isinstance(v, Continuous)}
        return bool(flat.free_symbols & smooth)


@lru_cache(maxsize=4096)
def _happens(event: Boolean, *values: tuple[Expr, Expr]) -> Boolean:
    return _substituted(event, dict(values))


@lru_cache(maxsize=1024)
def _expanded(expr: Basic, functions: tuple[tuple[Expr, Expr], ...]) -> Basic:
    values = dict(functions)
    refuse(expr, set(values))
    return _substituted(expr, values)


def _substituted(expr: Basic, values: dict[Expr, Expr]) -> Basic:
    """Like xreplace, but a name that a sum or an integral binds is left alone."""
    if not values:
        return expr
    try:
        return substitute(expr, values) if expr.has(*BINDERS) else expr.xreplace(values)
    except (TypeError, ValueError):  # SymPy refuses to order a number that is not real
        orders = expr.atoms(*ORDERS, held.Max, held.Min)
        if not orders:
            raise
        raise InputError(
            f"A part of {' or '.join(sorted(map(plain, orders))):.200} has no real value "
            "at one of the outcomes."
        ) from None


def where_possible(weight: Expr, facts: Assumptions) -> Assumptions | None:
    """The facts, and that an outcome's probability is not 0; None if it always is."""
    doubtful = [x for x in sympy.Mul.make_args(weight) if not facts.is_nonzero(x)]
    if not doubtful:
        return facts
    known = facts.assuming(*(sympy.Ne(x, 0) for x in doubtful))
    return None if any(facts.sign(x) == 0 for x in doubtful) or known.is_contradictory() else known


def only_if(condition: Boolean, value: Expr, facts: Assumptions) -> Expr:
    """The value where the condition holds, and 0 elsewhere."""
    if condition is sympy.true or facts.implies(condition):
        return value
    if condition is sympy.false or facts.implies(~condition):
        return sympy.S.Zero
    return held.Piecewise((value, condition), (0, True))


def _outcome_order(state: Tuple) -> list[tuple]:
    return [(0, x) if x.is_Rational else (1, str(x)) for x in state]
