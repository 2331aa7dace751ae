"""The density of a function of variables with densities, by a change of variables."""

from itertools import product

import sympy
from sympy import Add, And, Expr, Symbol, Tuple, oo
from sympy.logic.boolalg import Boolean

from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.probability.space import only_if
from derive.model.probability.variables import Continuous, Ranged
from derive.model.transforms.monotone import VALUE, Branch, branches
from derive.model.transforms.ranges import assembled, kinks
from derive.proof import Assumptions
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom

MAX_VARIABLES = 3


def by_jacobian(question: LawQuestion) -> FoundLaw | None:
    """Solve z = g(x, y) for x with y fixed, and average f(x)|dx/dz| over y.

    With no y this is the formula for one variable, and for x + y it is the convolution.
    """
    sources = question.space.sources(question.quantity)
    variables: list[Ranged] = [v for v in sources if isinstance(v, Ranged)]
    if not len(sources) == len(variables) <= MAX_VARIABLES:
        return None
    for x in variables:
        is_parent = any(x.symbols[0] in v.mentions for v in variables)
        if isinstance(x, Continuous) and not is_parent:
            others = [v for v in variables if v is not x]
            if cases := _cases(question, x, others):
                return _averaged(question, x, variables, cases)
    return None


def _cases(
    question: LawQuestion, x: Continuous, others: list[Ranged]
) -> list[tuple[Boolean, Branch]]:
    """Each branch, with the event of the other variables on which it is one."""
    known = question.space.supported(question.facts, Tuple(*(v.symbols[0] for v in others)))
    either = [v.symbols[0] for v in others if not (v.integer or known.sign(v.symbols[0]))]
    by_sign = [And(*signs) for signs in product(*((y < 0, y > 0) for y in either))]
    for events in dict.fromkeys([(sympy.true,), tuple(by_sign)]):
        found = [
            branches(question.quantity, x.symbols[0], x.low, x.high, known.assuming(event))
            for event in events
        ]
        if all(found):
            return [(event, branch) for event, some in zip(events, found) for branch in some or ()]
    return []


def _averaged(
    question: LawQuestion,
    x: Continuous,
    variables: list[Ranged],
    cases: list[tuple[Boolean, Branch]],
) -> FoundLaw | None:
    z, space = question.letter, question.space

    def term(event: Boolean, branch: Branch, inside: Assumptions) -> Expr:
        point = substitute(branch.inverse, {VALUE: z})
        value = substitute(x.law, {x.letter: point}) * (branch.direction * point.diff(z))
        ends = [a < b for a, b in ((branch.low, z), (z, branch.high)) if a != -oo and b != oo]
        if len(variables) == 1:
            return only_if(And(*ends), value, inside)
        known = space.supported(inside, Tuple(event, *ends)).assuming(event)
        if any(known.implies(~end) for end in ends):
            return sympy.S.Zero
        ends = [end for end in ends if not known.implies(end)]
        return space.mean(value, And(event, *ends), inside)

    ends = [end for _, branch in cases for end in (branch.low, branch.high)]
    if len(variables) > 1:
        ends += _at_corners(question.quantity, variables)
    inverses = dict.fromkeys(substitute(branch.inverse, {VALUE: z}) for _, branch in cases)
    return assembled(
        question,
        [end for end in ends if not end.free_symbols & space.random],
        lambda inside: Add(*(term(*case, inside) for case in cases)),
        _rule(question.quantity, [v.symbols[0] for v in variables]),
        *space.doubts_about(question.quantity),
        steps=[Working("the inverse map is", x.symbols[0], point) for point in inverses],
    )


def _rule(g: Expr, symbols: list[Symbol]) -> Axiom:
    if len(symbols) == 1:
        return Axiom.CHANGE_OF_VARIABLE
    is_sum = not any(g.diff(x).has(*symbols) for x in symbols)
    return Axiom.CONVOLUTION if is_sum else Axiom.JACOBIAN


def _at_corners(g: Expr, variables: list[Ranged]) -> list[Expr]:
    """The values at the corners of the support, where the density of g may change its formula."""
    values = [g]
    for v in variables:
        points = [v.low, v.high, *kinks(v.law, v.letter)]
        finite = [point for point in points if point not in (oo, -oo)]
        values = [substitute(value, {v.symbols[0]: x}) for value in values for x in finite]
        values = [value for value in values if not value.has(sympy.zoo, sympy.nan)]
    return values
