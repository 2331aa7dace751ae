"""Which series in the table are neighbours of a summand: equal to it but for a rational factor."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from sympy import Expr, Mul, S, Symbol, sqrt

from derive.proof.algebra.affine import Form, Region, variable
from derive.proof.algebra.rational import RationalFunction, factor_list
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import rules
from derive.proof.kernel.sums.algebra.reading import Reader
from derive.proof.kernel.sums.algebra.terms import INDEX, Algebra, Unsuitable
from derive.proof.kernel.sums.algebra.writing import Writer
from derive.proof.search.sums.zeilberger import gosper_form, monic_factors


class Shape(NamedTuple):
    """The ratio of consecutive terms: z * prod(k + upper)/prod(k + lower)."""

    upper: list[Form]
    lower: list[Form]
    z: Expr

    def ratio(self, algebra: Algebra) -> RationalFunction:
        """The ratio as an element of the field."""
        ratio = algebra.fraction(self.z)
        for parameters, power in (self.upper, 1), (self.lower, -1):
            for parameter in parameters:
                ratio *= algebra.fraction(parameter + variable(INDEX)) ** power
        return ratio


class Neighbour(NamedTuple):
    """A rule, values for its symbols, and the shape of its terms with those values."""

    rule: Rule
    binding: dict[Symbol, Expr]
    shape: Shape


def shape_of(algebra: Algebra, ratio: RationalFunction) -> Shape:
    """The shape of a ratio whose factors are all linear in the index."""
    sides = [monic_factors(algebra, p, INDEX) for p in (ratio.numerator, ratio.denominator)]
    if any(factor.degree(INDEX) > 1 for side in sides for factor in side):
        raise Unsuitable
    upper, lower = ([Form.of(f.coefficients(INDEX)[0].expr()) for f in side] for side in sides)
    return Shape(upper, lower, (ratio / Shape(upper, lower, S.One).ratio(algebra)).factored())


@cache
def pattern(rule: Rule) -> Shape:
    """The shape of a rule's own terms."""
    reader = Reader(Assumptions(), Region().where(variable(INDEX)), ())
    algebra, ([term],) = reader.terms(rule.left.function.xreplace({rules.k: INDEX}))
    return shape_of(algebra, algebra.ratio(term, INDEX))


def neighbours(ratio: RationalFunction, write: Writer) -> Iterator[Neighbour]:
    """The instances of rules whose parameters differ from the summand's by integers."""
    algebra = write.algebra
    polynomial = gosper_form(algebra, ratio, INDEX).polynomial
    actual = shape_of(
        algebra, ratio * polynomial / polynomial.substitute(INDEX, algebra.fraction(INDEX) + 1)
    )
    for rule in rules.HYPERGEOMETRIC:
        shape = pattern(rule)
        excess = len(shape.upper) - len(shape.lower) - len(actual.upper) + len(actual.lower)
        if excess or (shape.z.is_Number and shape.z != actual.z):
            continue
        for parameters, bound in _parameters(shape, actual):
            argument = _argument(shape.z, write.fraction(algebra.fraction(actual.z)), write.facts)
            if argument is not None:
                binding = {name: write.form(value) for name, value in parameters.items()}
                yield Neighbour(rule, binding | argument, bound)


def _parameters(shape: Shape, actual: Shape) -> Iterator[tuple[dict[Symbol, Form], Shape]]:
    choices: dict[Symbol, list[Form]] = {}
    for patterns, values in (shape.lower, actual.lower), (shape.upper, actual.upper):
        for form in patterns:
            name, *others = form.variables or [None]
            if not others and form.slope(name) == 1 and name not in choices:
                # A rule's conditions may hold only a step away from the summand's own value.
                choices[name] = [x - form.constant + step for step in (0, 1, -1) for x in values]
    for chosen in product(*map(dict.fromkeys, choices.values())):
        parameters = dict(zip(choices, chosen))
        upper, lower = ([_bound(form, parameters) for form in side] for side in shape[:2])
        if _classes(upper) <= _classes(actual.upper) and (
            _classes(upper + actual.lower) == _classes(lower + actual.upper)
        ):
            yield parameters, Shape(upper, lower, actual.z)


def _bound(form: Form, parameters: dict[Symbol, Form]) -> Form:
    return sum((parameters[name] * slope for name, slope in form.slopes), Form()) + form.constant


def _classes(parameters: list[Form]) -> Counter[Form]:
    return Counter(Form(form.slopes, form.constant % 1) for form in parameters)


def _argument(pattern: Expr, z: Expr, facts: Assumptions) -> dict[Symbol, Expr] | None:
    """The value that makes a multiple of z, or of x squared, equal to the actual argument."""
    scale, power = pattern.as_coeff_Mul()
    if power == rules.x**2:
        root = square_root(z / scale, facts)
        return None if root is None else {rules.x: root}
    if power == rules.z:
        return {rules.z: z / scale}
    return {} if pattern == z else None


def square_root(square: Expr, facts: Assumptions) -> Expr | None:
    """A real number with this square, free of radicals where it can be."""
    constant, factors = factor_list(square)
    rest = Mul(constant, *(base for base, power in factors if power % 2))
    if not facts.is_nonnegative(rest):
        return None
    root = Mul(*(base ** (power // 2) for base, power in factors)) * sqrt(rest)
    return -root if facts.is_positive(-root) else root
