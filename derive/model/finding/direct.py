"""The law of a variable that was given one."""

import sympy

from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.probability.variables import Ranged
from derive.proof import Verdict
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom


def as_stated(question: LawQuestion) -> FoundLaw | None:
    """The law of X or X[k], if it mentions no other variable."""
    space, letter = question.space, question.letter
    variable = space.variable(question.quantity)
    if not isinstance(variable, Ranged) or question.given is not sympy.true:
        return None
    if variable.mentions & space.random:
        return None
    verdict = Verdict.by(Axiom.DEFINITION, *space.doubts_about(question.quantity))
    if variable.named:
        return FoundLaw.of(variable.named, letter, verdict)
    density = substitute(variable.law, {variable.letter: letter})
    return FoundLaw(letter, density, variable.low, variable.high, variable.integer, verdict)
