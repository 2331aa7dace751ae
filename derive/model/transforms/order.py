"""Maxima, minima and order statistics of independent variables."""

from dataclasses import dataclass, replace
from functools import cmp_to_key
from itertools import pairwise

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol

from derive.model.families import FAMILIES
from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.finding.recognise import named
from derive.model.probability.entries import aggregates, counter
from derive.model.probability.variables import variable_with
from derive.model.prover_calls import evaluated, holds, tidied
from derive.model.samples.members import span_of
from derive.model.transforms.parts import (
    Member,
    add_variable,
    independent_groups,
    origins,
    taken_in,
)
from derive.model.transforms.ranges import assembled, at_most, kinks, with_its_name
from derive.model.transforms.rules import by_rule, concluded
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.notation.operators import Maximum, Minimum, RangeStatistic
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.steps import Step
from numeric import held

_ZERO, _ONE = sympy.S.Zero, sympy.S.One


def with_survival(found: FoundLaw, question: LawQuestion) -> FoundLaw:
    """The law with Pr(X > letter) on its support, as an integral or a sum if nothing better."""
    if found.survival is not None:
        return found
    z, u = found.letter, Symbol(fresh_name(taken_in(question), "u", "vw"))
    inside = question.facts.within(z, found.low, found.high, integer=found.integer)
    binder, f = held.Sum if found.integer else held.Integral, substitute(found.density, {z: u})
    below, proof = evaluated(binder(f, (u, found.low, z)), inside)
    return replace(found, survival=1 - below, verdict=Verdict.combine([found.verdict, proof]))


def _survival(found: FoundLaw, x: Expr) -> Expr:
    assert found.survival is not None
    return substitute(found.survival, {found.letter: x})


def of_extreme(question: LawQuestion) -> FoundLaw | None:
    """Max(X, Y, ...) is below z just if each is, so its cdf is the product of theirs."""
    g, z = question.quantity, question.letter
    if not isinstance(g, held.Max | held.Min):
        return None
    if len(independent_groups(g.args, question.space)) < len(g.args):
        return None
    found = [law for x in g.args if (law := question.law_of(x))]
    if len(found) < len(g.args) or len({law.integer for law in found}) > 1:
        return None
    laws, is_max = [with_survival(law, question) for law in found], isinstance(g, held.Max)
    if laws[0].integer:
        return _of_integers(question, laws, _ONE, is_max)

    def side(law: FoundLaw, inside: Assumptions) -> Expr:
        above = _survival_anywhere(law, inside)
        return 1 - above if is_max else above

    def density(inside: Assumptions) -> Expr:
        sides = [side(law, inside) for law in laws]
        terms = (law.at(z, inside) * Mul(*sides[:i], *sides[i + 1 :]) for i, law in enumerate(laws))
        return Add(*terms)

    cuts = [x for law in laws for x in (law.low, law.high, *kinks(law.density, z))]
    return assembled(question, cuts, density, Axiom.EXTREME, *(law.verdict for law in laws))


def _survival_anywhere(law: FoundLaw, facts: Assumptions) -> Expr:
    z, pieces = law.letter, []
    for value, a, b in ((_ONE, z, law.low), (_ZERO, law.high, z)):
        if at_most(a, b, facts):
            return value
        if not at_most(b, a, facts):
            pieces.append((value, a <= b))
    return held.Piecewise(*pieces, (law.survival, True)) if pieces else _survival(law, z)


def _of_integers(
    question: LawQuestion, laws: list[FoundLaw], copies: Expr, is_max: bool
) -> FoundLaw | None:
    """The pmf is a difference of the cdf. The laws must have one support."""
    z, first = question.letter, laws[0]
    if any((law.low, law.high) != (first.low, first.high) for law in laws):
        return None
    above = [_survival(law, z) for law in laws]
    from_here = [tail + law.density for tail, law in zip(above, laws)]
    inside = question.facts.within(z, first.low, first.high)

    def every(tails: list[Expr]) -> Expr:
        return Mul(*(tidied(1 - x if is_max else x, inside) for x in tails)) ** copies

    pmf = every(above) - every(from_here) if is_max else every(from_here) - every(above)
    step = Step(f"{Axiom.EXTREME.value}, the pmf of {plain(question.quantity)} at {z} is", pmf)
    verdict = by_rule(Axiom.EXTREME, *(law.verdict for law in laws), steps=[step])
    lines = ((Axiom.EXTREME.value, pmf),)
    found = FoundLaw(z, tidied(pmf, inside), first.low, first.high, True, verdict, lines=lines)
    return with_its_name(found, question)


@dataclass(frozen=True)
class RankedSample:
    """`size` independent values with one law, of which some ranks are asked about."""

    law: FoundLaw  # with its survival function
    size: Expr
    ranks: dict[Expr, Expr]  # of each statistic, the smallest first

    @staticmethod
    def of(statistics: list[Basic], question: LawQuestion) -> "RankedSample | None":
        """None unless all are of the same sample, and their ranks are known to be in order."""
        first, facts = statistics[0], question.facts
        if not all(isinstance(x, RangeStatistic) and _is_same_sample(x, first) for x in statistics):
            return None
        member = Member.of(first, question)
        law = member and member.question.solver(member.question)
        if not (member and law) or member.varies(law.density, law.low, law.high):
            return None
        n = member.count
        ranks = {x: _rank(x, n) for x in statistics}
        rising = cmp_to_key(lambda a, b: -1 if facts.is_positive(ranks[b] - ranks[a]) else 1)
        ranks = {x: ranks[x] for x in sorted(ranks, key=rising)}
        ends = [_ZERO, *ranks.values(), n + 1]
        in_order = [sympy.Ge(b - a, 1) for a, b in pairwise(ends)]
        if sympy.false in in_order:
            return None
        needs = [holds(condition, facts) for condition in in_order]
        verdict = Verdict.combine([law.verdict, *needs])
        if verdict.status != "proved" or not all(map(facts.is_integer, ends)):
            return None
        return RankedSample(with_survival(replace(law, verdict=verdict), question), n, ranks)

    def density(self, rank: Expr, after: tuple[Expr, Expr] | None = None) -> Expr:
        """The density of one rank, perhaps given the value of a lower one: `after` is both.

        Those above a given value are a sample of the law cut off there.
        """
        lower, tail = (after[0], _survival(self.law, after[1])) if after else (_ZERO, _ONE)
        n, k, above = self.size - lower, rank - lower, _survival(self.law, self.law.letter)
        ways = held.factorial(n) / (held.factorial(k - 1) * held.factorial(n - k))
        ways = n if k in (1, n) else ways
        between = sympy.together(tail - above) if above.is_rational_function() else tail - above
        return ways * self.law.density * between ** (k - 1) * above ** (n - k) / tail**n


def _is_same_sample(a: Basic, b: Basic) -> bool:
    i = sympy.Dummy()  # the index of one may be a parameter of the other
    first, second = (substitute(x.function, {x.limits[0][0]: i}) for x in (a, b))
    return span_of(a) == span_of(b) and first == second


def _rank(statistic: Basic, n: Expr) -> Expr:
    if isinstance(statistic, Maximum | Minimum):
        return n if isinstance(statistic, Maximum) else _ONE
    return statistic.args[2]


def of_order_statistic(question: LawQuestion) -> FoundLaw | None:
    """The law of the k-th smallest of a sample."""
    g = question.quantity
    if not isinstance(g, RangeStatistic):
        return None
    if (sample := RankedSample.of([g], question)) is None:
        return _first_arrival(question) if isinstance(g, Minimum) else None
    law, rank, n = sample.law, sample.ranks[g], sample.size
    if law.integer:
        return _of_integers(question, [law], n, rank == n) if rank in (1, n) else None
    rule = Axiom.EXTREME if rank in (1, n) else Axiom.ORDER_STATISTIC
    whole = replace(law, density=sample.density(rank))
    found = assembled(
        question, (law.low, law.high), lambda facts: whole.at(law.letter, facts), rule, law.verdict
    )
    if found and found.survival is None and rank in (1, n):
        above = _survival(law, law.letter)
        if (found.low, found.high) == (law.low, law.high):
            return replace(found, survival=above**n if rank == 1 else 1 - (1 - above) ** n)
    return found


def _rate(law: FoundLaw | None, facts: Assumptions) -> Expr | None:
    known = law and named(law, facts).named
    return known.parameters["rate"] if known and known.family.name == "Exponential" else None


def _first_arrival(question: LawQuestion) -> FoundLaw | None:
    """The least of exponentials whose rates differ: the survival functions multiply."""
    member = Member.of(question.quantity, question)
    if member is None or not question.facts.is_positive(member.count):
        return None
    law = member.question.solver(member.question)
    if law is None or (rate := _rate(law, member.question.facts)) is None:
        return None
    least = FAMILIES["Exponential"](rate=member.total(rate))
    return concluded(question, least, Axiom.EXTREME, law.verdict)


def _first_ranked(question: LawQuestion) -> RankedSample | None:
    """A sample on which a formula depends through order statistics alone."""
    parts = aggregates(question.quantity, question.space.random)
    first = next((x for x in parts if isinstance(x, RangeStatistic)), None)
    if first is None:
        return None
    own = origins(first, question.space)
    return RankedSample.of([x for x in parts if origins(x, question.space) & own], question)


def in_ranked_variables(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With a variable for each of several order statistics, whose law is given the one before."""
    if len(question.quantity.atoms(RangeStatistic)) < 2:
        return None
    sample = _first_ranked(question)
    if sample is None or sample.law.integer or len(sample.ranks) < 2:
        return None
    space, law, names, steps = question.space.copy(), sample.law, {}, []
    after: tuple[Expr, Expr] | None = None
    for statistic, rank in sample.ranks.items():
        density, low = sample.density(rank, after), after[1] if after else law.low
        found = FoundLaw(law.letter, density, low, law.high, False, law.verdict)
        names[statistic] = x = add_variable(found, space, taken_in(question), "U")
        given = f" given `{after[1]}`" if after else ""
        subject = f"the density of `{x} = {plain(statistic)}`{given}"
        reason = f"{Axiom.ORDER_STATISTIC.value}, {subject} is"
        steps.append(Working(reason, substitute(density, {law.letter: x})))
        after = rank, x
    verdict = by_rule(Axiom.ORDER_STATISTIC, law.verdict, steps=steps)
    return replace(question, quantity=question.quantity.xreplace(names), space=space), verdict


def in_spacings(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With the order statistics of exponentials as sums of independent spacings (Rényi).

    The k-th smallest of n is Sum(E[j]/j, (j, n - k + 1, n)), where each E[j] has the same law.
    """
    whole = sympy.Dummy()  # the sum of the sample, which is that of the E[j]
    question = replace(question, quantity=_with_total(question.quantity, whole, question))
    sample = _first_ranked(question)
    if sample is None or (rate := _rate(sample.law, question.facts)) is None:
        return None
    taken, space, n = taken_in(question), question.space.copy(), sample.size
    name = fresh_name(taken, "D", "GH")
    j = Symbol(fresh_name(taken, "j", "lr"))
    law = FAMILIES["Exponential"](rate=rate)
    space.add(variable_with(law, name, taken, j), sample.law.verdict)
    spacings, total, lower, sums = sympy.IndexedBase(name), _ZERO, _ZERO, {}

    def over(term: Expr, first: Expr, last: Expr) -> Expr:
        if first == last + 1:
            return _ZERO
        return term.xreplace({j: last}) if first == last else held.Sum(term, (j, first, last))

    ends = pairwise([_ZERO, *sample.ranks.values(), n])
    everything = Add(*(over(spacings[j], n - b + 1, n - a) for a, b in ends))
    for statistic, rank in sample.ranks.items():
        total += over(spacings[j] / j, n - rank + 1, n - lower)
        sums[statistic], lower = total, rank
    says = f"`{name}[{j}] ~ {law}`"
    steps = [
        Working("in independent spacings", statistic, value) for statistic, value in sums.items()
    ]
    verdict = by_rule(Axiom.RENYI, sample.law.verdict, says=says, steps=steps)
    quantity = question.quantity.xreplace({**sums, whole: everything})
    return replace(question, quantity=quantity, space=space), verdict


def _with_total(expr: Basic, total: Symbol, question: LawQuestion) -> Basic:
    """With a name for the sum of a ranked sample: Sum(X[i] - least) is total - n*least."""
    ranked = [x for x in aggregates(expr, question.space.random) if isinstance(x, RangeStatistic)]
    if not ranked or not all(_is_same_sample(x, ranked[0]) for x in ranked):
        return expr
    names, first, value = {x: sympy.Dummy() for x in ranked}, ranked[0], sympy.Dummy()
    expr, (low, high) = expr.xreplace(names), span_of(first)
    for part in aggregates(expr, question.space.random):
        if isinstance(part, held.Sum) and [x[1:] for x in part.limits] == [(low, high)]:
            i = sympy.Dummy()
            term, body = (substitute(x.function, {counter(x): i}) for x in (first, part))
            body = body.xreplace({term: value})
            if i not in body.free_symbols and (line := linear(body, value)):
                constant = body.xreplace({value: _ZERO})
                expr = expr.xreplace({part: line[0] * total + (high - low + 1) * constant})
    return expr.xreplace({name: x for x, name in names.items()})
