"""The mean of any quantity on any event. Samples are averaged first, then the other variables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import sympy
from sympy import And, Basic, Expr, Indexed, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from derive.model.finding import law_of
from derive.model.isolating import ORDERS
from derive.model.probability import joint
from derive.model.probability.entries import NotDerived, aggregates, counter, entries
from derive.model.probability.space import Space
from derive.model.probability.variables import Variable, conjuncts, has_bare, without_indicators
from derive.model.samples.members import (
    families_in,
    names_taken,
    related,
    separated,
    span_of,
    written_out,
)
from derive.model.samples.moments import Block, multiplied_out, require_count
from derive.model.transforms.averaging import in_other_variables
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.notation.operators import All, Maximum, Minimum
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import peel, substitute
from numeric import held


@dataclass
class Means:
    """Writes means out under some facts. `used` gains the verdict on each law that it found."""

    facts: Assumptions
    used: list[Verdict] = field(default_factory=list)

    def of(self, g: Expr, event: Boolean, space: Space) -> Expr:
        """E[g; event], with its sums and integrals left standing."""
        whole, space = joint.aggregated(Tuple(g, event), space, self.facts)
        if entries(full := space.expanded(whole), space.random):
            whole, space = separated(full, space, self.facts)
        g, event = whole
        if not (parts := aggregates(Tuple(g, event), space.random)):
            mean = self._in_other_variables(g, event, space, self.facts)
            return self._of_variables(g, event, space) if mean is None else mean
        known = space.supported(self.facts, Tuple(g, event))
        for part in parts:
            require_count(part, known)
        for method in (
            self._by_independence,
            self._in_other_variables,
            self._by_its_law,
            self._entry_by_entry,
            self._term_by_term,
        ):
            if (mean := method(g, event, space, known)) is not None:
                return mean
        raise NotDerived(
            f"No method finds the law of {plain(parts[0]):.200}, as it is used here. A mean may "
            "hold a polynomial in sums over a sample, a product, or one statistic of a known law."
        )

    def _of_variables(self, g: Expr, event: Boolean, space: Space) -> Expr:
        """A function that is given, and is not linear, becomes a variable with its law."""
        try:
            return space.mean(g, event, self.facts)
        except NotDerived:
            whole = space.expanded(Tuple(g, event))
            known = space.supported(self.facts, whole)
            name = Symbol(fresh_name(names_taken(whole, space, known), "T", others=""))
            for delta in sympy.ordered(whole.atoms(held.DiracDelta)):
                others, function = delta.args[0].as_independent(*space.random, as_Add=True)
                own = [v for v in space.variables if function.has(*v.symbols)]
                rest = whole.xreplace({delta: held.DiracDelta(others + name)})
                if (
                    own
                    and not function.is_Symbol
                    and not any(v in own for v in space.sources(rest))
                ):
                    mean = self._with_variable(name, function, own, rest, space, known)
                    if mean is not None:
                        return mean
            raise

    def _with_variable(
        self,
        name: Symbol,
        quantity: Expr,
        own: list[Variable],
        rest: Basic,
        space: Space,
        known: Assumptions,
    ) -> Expr | None:
        """The mean of `rest`, where `name` has the law of a quantity given the other variables."""
        found = law_of(quantity, sympy.true, space.given_parents(own), known)
        if found is None or found.verdict.status != "proved":
            return None
        self.used.append(found.verdict)
        space = space.copy()
        space.add(found.variable(name.name), found.verdict)
        return self.of(rest[0], rest[1], space)

    def _by_independence(
        self, g: Expr, event: Boolean, space: Space, known: Assumptions
    ) -> Expr | None:
        """The moments of one member give those of sums, and the means of products."""
        spans = set(map(span_of, aggregates(g, space.random)))
        g, every, others = multiplied_out(g, space.random), [], []
        if not spans.issuperset(map(span_of, aggregates(g, space.random))):
            try:  # the inner ranges of a multiple sum are still to be compared with the others
                return self.of(g, event, space)
            except NotDerived:
                return None
        conditions = conjuncts(event.to_nnf(simplify=False))
        for condition in conditions:
            if (each := _of_each(condition, space, known)) is not None:
                every += [All(c, *each.limits) for c in conjuncts(each.function)]
            elif (opposite := _of_each(~condition, space, known)) is not None:
                rest = And(*(c for c in conditions if c != condition))
                return self.of(g, rest, space) - self.of(g, rest & opposite, space)
            else:
                others.append(condition)
        g, rest = _observed(Tuple(g, And(*others)), every, space)
        whole = Tuple(g, rest, *every)
        if not (parts := _first_block(whole, space)):
            return self.of(g, And(rest, *every), space)
        if rest.has(*parts):
            return None
        block = Block.over(parts, whole, space, known)
        mean = block.averaged(g, [c for c in every if c in parts])
        if mean is None:
            return None
        mean, bounds = without_indicators(mean)
        return self.of(mean, And(rest, *bounds, *(c for c in every if c not in parts)), space)

    def _in_other_variables(
        self, g: Expr, event: Boolean, space: Space, known: Assumptions
    ) -> Expr | None:
        if (new := in_other_variables(Tuple(g, event), space, known)) is None:
            return None
        question, verdict = new
        self.used.append(verdict)
        g, event = question.quantity
        more = [r for r in question.facts.relations if r not in known.relations]
        return Means(self.facts.assuming(*more), self.used).of(g, event, question.space)

    def _by_its_law(self, g: Expr, event: Boolean, space: Space, known: Assumptions) -> Expr | None:
        """A statistic that holds all that matters of a block becomes a variable with its law."""
        whole = Tuple(g, event)
        name = Symbol(fresh_name(names_taken(whole, space, known), "T", others=""))
        parts = _first_block(whole, space)
        for statistic, rest in _statistics(whole, parts, name, space):
            own = families_in(statistic, space)
            if (mean := self._with_variable(name, statistic, own, rest, space, known)) is not None:
                return mean
        return None

    def _entry_by_entry(
        self, g: Expr, event: Boolean, space: Space, known: Assumptions
    ) -> Expr | None:
        whole = Tuple(g, event)
        opened = written_out(whole, span_of(_first_block(whole, space)[0]), space, known)
        return None if opened is None else self.of(opened[0], opened[1], space)

    def _term_by_term(
        self, g: Expr, event: Boolean, space: Space, known: Assumptions
    ) -> Expr | None:
        """The mean of a sum is the sum of the means, even if its terms share entries."""
        if g.is_Add:
            return sympy.Add(*(self.of(term, event, space) for term in g.args))
        parts = aggregates(g, space.random)
        for total in (x for x in sympy.Mul.make_args(g) if x in parts and isinstance(x, held.Sum)):
            body, (index, low, high) = peel(total)
            if not Tuple(low, high).free_symbols & space.random and not (g / total).has(*parts):
                i = Symbol(fresh_name(names_taken(Tuple(g, event), space, known), "j"))
                inside = Means(self.facts.within(i, low, high), self.used)
                term = g / total * substitute(body, {index: i})
                return held.Sum(inside.of(term, event, space), (i, low, high))
        return None


def _first_block(expr: Basic, space: Space) -> list[Basic]:
    """Aggregates over one range, with all others there that share a family with them."""
    parts = aggregates(expr, space.random)
    block = parts[:1]
    for _ in parts:
        block = [
            part
            for part in parts
            if span_of(part) == span_of(parts[0]) and related(part, Tuple(*block), space)
        ]
    return block


def _of_each(condition: Boolean, space: Space, facts: Assumptions) -> All | None:
    """A condition as one on each member: the maximum is below t just if every entry is."""
    if isinstance(condition, All):
        return condition if aggregates(condition, space.random) else None
    if not isinstance(condition, ORDERS):
        return None
    for kind, side, other in (
        (Maximum, condition.lts, condition.gts),
        (Minimum, condition.gts, condition.lts),
    ):
        if isinstance(side, kind) and entries(side, space.random):
            low, high = span_of(side)
            is_fixed = not (entries(other, space.random) or other.has(counter(side)))
            if is_fixed and facts.is_nonnegative(high - low):
                return All(condition.xreplace({side: side.function}), side.args[1])
    return None


def _observed(expr: Basic, every: list[All], space: Space) -> Basic:
    """Given that each Y[i] is y[i], the other aggregates of Y are those of y."""
    pins = [(c, c.function.lhs - c.function.rhs) for c in every if isinstance(c.function, sympy.Eq)]
    pins += [
        (part, part.function.args[0])
        for part in sympy.Mul.make_args(expr[0])
        if isinstance(part, held.Product) and isinstance(part.function, held.DiracDelta)
    ]
    for pin, gap in pins:
        found, x = entries(gap, space.random), sympy.Dummy()
        if len(found) != 1 or (entry := found.pop()).indices != (counter(pin),):
            continue
        line = linear(gap.xreplace({entry: x}), x)
        if line is None or not (line[0].is_Rational and line[0] != 0):
            continue
        for part in reversed(aggregates(expr, space.random)):
            if span_of(part) == span_of(pin) and part not in dict(pins):
                expr = expr.xreplace({part: _with_value(part, entry, line[1], counter(pin))})
        if any(
            span_of(part) == span_of(pin)
            and part not in dict(pins)
            and part.has(entry.base[counter(part)])
            for part in aggregates(expr, space.random)
        ):
            return _observed(expr, every, space)
    return expr


def _with_value(part: Basic, entry: Indexed, value: Expr, index: Symbol) -> Basic:
    """An aggregate with a value, in terms of `index`, in place of each entry."""
    i, bound = counter(part), {limit[0] for limit in part.limits}
    if captured := bound & (value.free_symbols - {index}):
        raise NotDerived(
            f"{min(map(str, captured))} is both a parameter and an index of {plain(part)}. "
            "Use another letter for the index."
        )
    body = part.args[0].xreplace({entry.base[i]: substitute(value, {index: i})})
    return part.func(body, *part.args[1:])


def _statistics(
    whole: Basic, block: list[Basic], name: Symbol, space: Space
) -> Iterator[tuple[Expr, Basic]]:
    """The parts through which alone a formula depends on a block, the smallest first.

    Each comes with the formula in which `name` stands for it.
    """
    found: dict[Expr, Basic] = {}
    for part in sympy.preorder_traversal(whole):
        if isinstance(part, Expr) and part.has(*block) and part.free_symbols <= whole.free_symbols:
            found.setdefault(part, whole.xreplace({part: name}))
            if part.is_Add or part.is_Mul:
                own = part.func(*(x for x in part.args if x.has(*block)))
                others = [x for x in part.args if not x.has(*block)]
                found.setdefault(own, whole.xreplace({part: part.func(name, *others), own: name}))
        elif part.is_Relational and all(side.has(*block) for side in part.args):
            found.setdefault(part.lhs - part.rhs, whole.xreplace({part: part.func(name, 0)}))
    for statistic in sympy.ordered(found):
        rest = found[statistic]
        pairs = product(aggregates(statistic, space.random), aggregates(rest, space.random))
        is_shared = any(span_of(a) == span_of(b) and related(a, b, space) for a, b in pairs)
        names = (x for variable in families_in(statistic, space) for x in variable.symbols)
        if not (is_shared or any(has_bare(statistic, x) for x in names)):
            yield statistic, rest
