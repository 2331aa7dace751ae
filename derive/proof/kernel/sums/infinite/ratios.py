"""The term ratio of a hypergeometric series, and of a series of the table at given parameters."""

from functools import cache
from typing import NamedTuple

from sympy import Expr, S, Symbol

from derive.proof.algebra.affine import Affine, Polyhedron, variable
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import rules
from derive.proof.kernel.sums.algebra.factors import monic_factors, square_root
from derive.proof.kernel.sums.algebra.reading import TermReader
from derive.proof.kernel.sums.algebra.terms import INDEX, TermAlgebra, Unsuitable
from derive.proof.kernel.sums.algebra.writing import TermWriter
from derive.proof.kernel.sums.questions import Neighbour


class TermRatio(NamedTuple):
    """The ratio of consecutive terms: z * prod(k + upper)/prod(k + lower)."""

    upper: list[Affine]
    lower: list[Affine]
    z: Expr

    def ratio(self, algebra: TermAlgebra) -> RationalFunction:
        """The ratio as an element of the field."""
        ratio = algebra.fraction(self.z)
        for parameters, power in (self.upper, 1), (self.lower, -1):
            for parameter in parameters:
                ratio *= algebra.fraction(parameter + variable(INDEX)) ** power
        return ratio

    def at(self, parameters: dict[Symbol, Affine], z: Expr) -> "TermRatio":
        """The shape of a rule with values for its parameters and its argument."""

        def bound(form: Affine) -> Affine:
            return (
                sum((parameters[x] * slope for x, slope in form.slopes), Affine()) + form.constant
            )

        return TermRatio(list(map(bound, self.upper)), list(map(bound, self.lower)), z)


class RuleInstance(NamedTuple):
    """A rule, values for its symbols, and the shape of its terms with those values."""

    rule: Rule
    binding: dict[Symbol, Expr]
    shape: TermRatio


def factored_ratio(algebra: TermAlgebra, ratio: RationalFunction) -> TermRatio:
    """The shape of a ratio whose factors are all linear in the index."""
    sides = [monic_factors(algebra, p, INDEX) for p in (ratio.numerator, ratio.denominator)]
    if any(factor.degree(INDEX) > 1 for side in sides for factor in side):
        raise Unsuitable
    upper, lower = ([Affine.of(f.coefficients(INDEX)[0].expr()) for f in side] for side in sides)
    return TermRatio(
        upper, lower, (ratio / TermRatio(upper, lower, S.One).ratio(algebra)).factored()
    )


@cache
def pattern(rule: Rule) -> TermRatio:
    """The shape of a rule's own terms."""
    reader = TermReader(Assumptions(), Polyhedron().where(variable(INDEX)), ())
    algebra, ([term],) = reader.terms(rule.left.function.xreplace({rules.k: INDEX}))
    return factored_ratio(algebra, algebra.ratio(term, INDEX))


def instance_of(neighbour: Neighbour, write: TermWriter) -> RuleInstance | None:
    """The instance of a rule that a suggestion names. Its shape is worked out from the rule."""
    rule, parameters, z = neighbour
    if rule not in rules.HYPERGEOMETRIC:
        return None
    general = pattern(rule)
    names = {name for form in general.upper + general.lower for name in form.variables}
    moves = z.has(INDEX) or any(value.expr().has(INDEX) for value in parameters.values())
    if moves or parameters.keys() != names:
        return None
    argument = _argument(general.z, write.fraction(write.algebra.fraction(z)), write.facts)
    if argument is None:
        return None
    binding = {name: write.form(value) for name, value in parameters.items()}
    return RuleInstance(rule, binding | argument, general.at(parameters, z))


def _argument(pattern: Expr, z: Expr, facts: Assumptions) -> dict[Symbol, Expr] | None:
    """The value that makes a multiple of z, or of x squared, equal to the actual argument."""
    scale, power = pattern.as_coeff_Mul()
    if power == rules.x**2:
        root = square_root(z / scale, facts)
        return None if root is None else {rules.x: root}
    if power == rules.z:
        return {rules.z: z / scale}
    return {} if pattern == z else None
