"""Sums and products over a sample whose terms are of no family that is closed under sums."""

from dataclasses import replace

import sympy
from sympy import Symbol

from derive.model.families import FAMILIES
from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.probability.entries import aggregates
from derive.model.probability.variables import Ranged
from derive.model.prover_calls import evaluated
from derive.model.transforms.parts import Member, answer, taken_in
from derive.model.transforms.rules import by_rule, concluded
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof.kernel.axioms import Axiom
from derive.proof.steps import Step
from numeric import held


def of_uniform_sum(question: LawQuestion) -> FoundLaw | None:
    """The Irwin-Hall density, of a sum of n uniform variables."""
    g, z = question.quantity, question.letter
    member = Member.of(g, question) if isinstance(g, held.Sum) else None
    if member is None or member.count.is_number or not question.facts.is_positive(member.count):
        return None
    law = answer(member.question)
    if not (law and law.named and law.named.family.name == "Uniform"):
        return None
    if member.varies(law.low, law.high):
        return None
    n, width, k = (
        member.count,
        law.high - law.low,
        Symbol(fresh_name(taken_in(question), "k", "jr")),
    )
    u = (z - n * law.low) / width
    power = held.Piecewise(((u - k) ** (n - 1), u > k), (0, True))
    total = held.Sum((-1) ** k * held.binomial(n, k) * power, (k, 0, n))
    scale = width * held.factorial(n - 1)
    density = held.Piecewise((u ** (n - 1) / scale, u <= 1), (total / scale, True))
    step = Step(f"{Axiom.IRWIN_HALL.value}, the density of {plain(g)} at {z} is", density)
    verdict = by_rule(Axiom.IRWIN_HALL, law.verdict, steps=[step])
    lines = ((Axiom.IRWIN_HALL.value, density),)
    return FoundLaw(z, density, n * law.low, n * law.high, False, verdict, lines=lines)


def of_indicator(question: LawQuestion) -> FoundLaw | None:
    """An indicator is a Bernoulli variable, so that a count over a sample is binomial."""
    g, space = question.quantity, question.space
    if not isinstance(g, held.Piecewise) or aggregates(g, space.random):
        return None
    if len(g.args) != 2 or g.args[0][0] != 1 or g.args[1] != (0, True):
        return None
    p, proof = evaluated(space.mean(sympy.S.One, g.args[0][1], question.facts), question.facts)
    law = FAMILIES["Bernoulli"](p=p)
    return concluded(question, law, Axiom.DEFINITION, proof, *space.doubts_about(g))


def by_logarithm(question: LawQuestion) -> FoundLaw | None:
    """A product over a sample, or one of log-normal variables, is exp of a sum."""
    g, space = question.quantity, question.space
    known = space.supported(question.facts, g)
    if isinstance(g, held.Product):
        if not known.inside(g).is_positive(g.function):
            return None
        logarithm = held.Sum(held.log(g.function), *g.limits)
    else:
        powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(g)]
        laws = [space.variable(base) for base, _ in powers]
        names = {v.named.family.name if isinstance(v, Ranged) and v.named else "" for v in laws}
        if len(powers) < 2 or names != {"LogNormal"}:
            return None
        if not all(known.is_real(p) and not p.free_symbols & space.random for _, p in powers):
            return None
        logarithm = sympy.Add(*(p * held.log(base) for base, p in powers))
    return answer(replace(question, quantity=sympy.exp(logarithm, evaluate=False)))
