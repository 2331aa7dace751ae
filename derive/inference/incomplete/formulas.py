"""The formulas of an incomplete-data derivation, in the form that the solvers compile."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations
from operator import add
from weakref import WeakKeyDictionary

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.errors import InputError
from derive.notation import plain
from derive.proof import Assumptions
from derive.proof.algebra.rational import factor
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.latent import typical_values
from derive.theory.incomplete.logarithms import Logarithms
from derive.theory.incomplete.m_step import maximiser
from derive.theory.incomplete.method import IncompleteData
from derive.theory.likelihood.logarithms import log_of
from numeric import held
from numeric.solvers.incomplete.likelihood import LOG_TOTAL, Family, Formulas
from numeric.solvers.region import Region

_families: WeakKeyDictionary[IncompleteData, Family] = WeakKeyDictionary()


def family_of(method: IncompleteData) -> Family:
    """The numeric form of a problem. It is kept, so that each formula is compiled once."""
    if method not in _families:
        statistic = tuple(Symbol(f"statistic_{k}") for k in range(len(method.statistic)))
        canonical, solution = method.canonical, maximiser(method, statistic)
        complete = ImmutableMatrix(canonical.theta).dot(statistic) - canonical.cumulant
        ends = {end for each in method.observations for end in each.cell.span or ()}
        _families[method] = Family(
            method.parameters,
            _region(method),
            tuple(_formulas(method, each) for each in method.observations),
            statistic,
            _in_loggamma(method.eliminate(complete), method.facts),
            tuple(solution.values()) if len(solution) == len(method.parameters) else None,
            method.ranged.letter if method.ranged else None,
            _cases(method),
            tuple(float(end) for end in ends if end.is_number and end.is_finite),
            cancels=method.latent is not None,
        )
    return _families[method]


def _in_loggamma(expr: Expr, facts: Assumptions) -> Expr:
    """log(gamma(a)) overflows from a = 172 on."""
    return expr.xreplace({x: log_of(x.args[0], facts) for x in expr.atoms(held.log)})


def _cases(method: IncompleteData) -> tuple[tuple[Expr, ...], ...]:
    """The statistic of each kind of complete outcome. A few values stand for a latent variable."""
    cases = [case for _, case in method.canonical.cases]
    if (latent := method.latent) is None:
        return tuple(cases)
    points = [{latent.letter: value} for value in typical_values(latent)]
    return tuple(tuple(t.xreplace(point) for t in case) for case in cases for point in points)


def _formulas(method: IncompleteData, each: Moments) -> Formulas:
    """The derivation proves the variance formulas equal to these derivatives, which are shorter."""
    facts = each.cell.facts
    logarithm_of = Logarithms(method.parameters, facts).expanded
    if each.posterior:  # which keeps (x - mu)^2 as it is
        logarithm_of = partial(log_of, facts=facts)

    def local(probability: Expr) -> tuple[Expr, ImmutableMatrix, ImmutableMatrix]:
        top, bottom = (
            logarithm_of(method.eliminate(x)) for x in (probability, method.seen.probability)
        )
        size, xs = len(method.parameters), method.parameters
        score = ImmutableMatrix([_derivative(top - bottom, x) for x in xs])
        information = ImmutableMatrix(
            size, size, lambda i, j: -_derivative(score[min(i, j)], xs[max(i, j)])
        )
        return top - bottom, score, information

    weights = tuple(part.name for part in each.components)
    if weights:  # in posterior probabilities, which neither overflow nor cancel
        components, scores, informations = zip(*(local(part.joint) for part in each.components))
        statistics = [part.statistic for part in each.components]
        logarithm, score, mean = LOG_TOTAL, _mean(weights, scores), _mean(weights, statistics)
        missing = _variance(weights, [method.jacobian.T * t for t in statistics])
        information = _mean(weights, informations) - missing
    else:
        components, (logarithm, score, information) = (), local(each.probability)
        mean, missing = each.mean, _missing(method, each)
    missing += method.transformed(method.unseen_variance)
    parts = score, information, method.completed(mean), missing
    score, information, mean, missing = (tuple(method.eliminate(part)) for part in parts)
    values = each.cell.values
    return Formulas(values, logarithm, score, information, mean, missing, components, weights)


def _missing(method: IncompleteData, each: Moments) -> ImmutableMatrix:
    """G' Var[t | y] G. With a latent variable it is factored, so that x - mu comes first."""
    if each.posterior is None:
        return method.transformed(each.variance)
    slopes = (method.jacobian.T * each.posterior.slopes).applyfunc(factor)
    return slopes * each.posterior.variance * slopes.T


def _mean(weights: Sequence[Symbol], values: Sequence[ImmutableMatrix]) -> ImmutableMatrix:
    return sum((w * x for w, x in zip(weights, values)), 0 * values[0])


def _variance(weights: Sequence[Symbol], values: Sequence[ImmutableMatrix]) -> ImmutableMatrix:
    pairs = combinations(zip(weights, values), 2)
    return reduce(add, (u * v * (x - y) * (x - y).T for (u, x), (v, y) in pairs))


def _derivative(total: Expr, x: Symbol) -> Expr:
    """Term by term, so that terms which cells share stay apart, and come from SymPy's cache."""
    parts = total.as_coefficients_dict().items()
    return sympy.Add(*(n * part for term, n in parts for part in sympy.Add.make_args(term.diff(x))))


def _region(method: IncompleteData) -> Region:
    walls, parameters = [], method.parameters
    for relation in method.facts.relations:
        bound = method.eliminate(relation)
        if not bound.has(*parameters) or isinstance(bound, sympy.Eq | sympy.Ne):
            continue
        form = (bound.gts - bound.lts).as_poly(*parameters) if bound.is_Relational else None
        if form is None or form.total_degree() > 1 or not all(c.is_number for c in form.coeffs()):
            raise InputError(
                f"A fit needs linear bounds on the parameters, and {plain(relation)} is not one. "
                "Choose parameters whose range is a box or a simplex."
            )
        row = [form.coeff_monomial(x) for x in (*parameters, 1)]
        walls.append(tuple(Fraction(str(c) if c.is_Rational else float(c)) for c in row))
    return Region(list(dict.fromkeys(walls)), len(parameters))
