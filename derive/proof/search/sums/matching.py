"""Which series in the table are neighbours of a summand: equal to it but for a rational factor."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from sympy import Symbol

from derive.proof.algebra.affine import Affine
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.sums import questions, rules
from derive.proof.kernel.sums.algebra.terms import INDEX, TermAlgebra
from derive.proof.kernel.sums.infinite.ratios import TermRatio, factored_ratio, pattern
from derive.proof.kernel.sums.questions import Neighbour
from derive.proof.search.sums.zeilberger import gosper_form


@questions.neighbours.answer
def neighbours(algebra: TermAlgebra, ratio: RationalFunction) -> Iterator[Neighbour]:
    """The instances of rules whose parameters differ from the summand's by integers."""
    polynomial = gosper_form(algebra, ratio, INDEX).polynomial
    actual = factored_ratio(
        algebra, ratio * polynomial / polynomial.substitute(INDEX, algebra.fraction(INDEX) + 1)
    )
    for rule in rules.HYPERGEOMETRIC:
        shape = pattern(rule)
        excess = len(shape.upper) - len(shape.lower) - len(actual.upper) + len(actual.lower)
        if excess or (shape.z.is_Number and shape.z != actual.z):
            continue
        for parameters in _parameters(shape, actual):
            yield Neighbour(rule, parameters, actual.z)


def _parameters(shape: TermRatio, actual: TermRatio) -> Iterator[dict[Symbol, Affine]]:
    choices: dict[Symbol, list[Affine]] = {}
    for patterns, values in (shape.lower, actual.lower), (shape.upper, actual.upper):
        for form in patterns:
            name, *others = form.variables or [None]
            if not others and form.slope(name) == 1 and name not in choices:
                # A rule's conditions may hold only a step away from the summand's own value.
                choices[name] = [x - form.constant + step for step in (0, 1, -1) for x in values]
    for chosen in product(*map(dict.fromkeys, choices.values())):
        parameters = dict(zip(choices, chosen))
        upper, lower = shape.at(parameters, actual.z)[:2]
        if _classes(upper) <= _classes(actual.upper) and (
            _classes(upper + actual.lower) == _classes(lower + actual.upper)
        ):
            yield parameters


def _classes(parameters: list[Affine]) -> Counter[Affine]:
    return Counter(Affine(form.slopes, form.constant % 1) for form in parameters)
