"""Citing a named rule in a proof."""

from collections.abc import Iterable
from dataclasses import replace

from sympy import Indexed

from derive.model.families import NamedLaw
from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.finding.recognise import is_a_law
from derive.model.prover_calls import evaluated, tidied
from derive.notation import plain
from derive.proof import Verdict
from derive.proof.kernel.axioms import Axiom
from derive.proof.steps import Step


def by_rule(
    axiom: Axiom, *premises: Verdict, says: str = "", steps: Iterable[Step] = ()
) -> Verdict:
    """The verdict that a rule gives. The proof shows `steps`, then the rule and what it says."""
    shown = [*steps, Working(f"{axiom.value}: {says}")] if says else steps
    return Verdict.by(axiom, *premises, steps=shown)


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
