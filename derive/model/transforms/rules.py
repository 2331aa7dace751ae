"""Citing a named rule in a proof, and the small calls to the prover that each method makes."""

from collections.abc import Iterable
from dataclasses import replace

from sympy import Expr, Indexed
from sympy.logic.boolalg import Boolean

from derive.model.families import NamedLaw
from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.finding.recognise import is_a_law
from derive.notation import plain
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import tidy
from derive.proof.steps import Step
from numeric import held

MAX_SECONDS = 3  # for one integral, or one check


def by_rule(
    axiom: Axiom, *premises: Verdict, says: str = "", steps: Iterable[Step] = ()
) -> Verdict:
    """The verdict that a rule gives. The proof shows `steps`, then the rule and what it says."""
    shown = [*steps, Working(f"{axiom.value}: {says}")] if says else steps
    return Verdict.by(axiom, *premises, steps=shown)


def holds(condition: Boolean, facts: Assumptions) -> Verdict:
    """The verdict on a rule's condition."""
    if facts.implies(condition):
        return Verdict.combine([])
    return verify(condition, assume=facts, timeout=MAX_SECONDS)


def concluded(
    question: LawQuestion,
    law: NamedLaw,
    axiom: Axiom,
    *premises: Verdict,
    steps: Iterable[Step] = (),
) -> FoundLaw | None:
    """A named law as the answer by a rule, if its parameters are proved to be allowed."""
    sums = {x: evaluated(x, question.facts) for x in law.arguments if not x.has(Indexed)}
    premises += tuple(proof for _, proof in sums.values())
    law = law.replacing(lambda x: tidied(sums[x][0] if x in sums else x, question.facts))
    if (allowed := is_a_law(law, question.facts)).status != "proved":
        return None
    says = f"`{plain(question.quantity)} ~ {law}`"
    verdict = by_rule(axiom, *premises, allowed, says=says, steps=steps)
    found = FoundLaw.of(law, question.letter, verdict)
    return replace(found, lines=((axiom.value, found.density),))


def tidied(expr: Expr, facts: Assumptions) -> Expr:
    """A shorter form, if it is proved equal at each allowed point."""
    if expr.is_Atom or (short := tidy(expr, facts)) == expr:
        return expr
    verdict = verify(expr, short, facts, timeout=MAX_SECONDS)
    return short if verdict.status == "proved" and not verdict.conditions else expr


def evaluated(expr: Expr, facts: Assumptions) -> tuple[Expr, Verdict]:
    """The closed form if one is proved, or else the formula as it stands."""
    if expr.has(held.Integral, held.Sum):
        value, verdict = closed_form(expr, facts, timeout=MAX_SECONDS)
        if verdict.status == "proved" and not verdict.conditions:
            return held.hold(value), verdict
    return expr, Verdict.combine([])
