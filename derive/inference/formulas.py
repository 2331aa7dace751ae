"""The formulas of an incomplete-data derivation, in the form that the solvers compile."""

from fractions import Fraction
from weakref import WeakKeyDictionary

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.errors import InputError
from derive.notation import plain
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.logarithms import Logarithms
from derive.theory.incomplete.m_step import maximiser
from derive.theory.incomplete.method import IncompleteData
from numeric.solvers.likelihood import Family, Formulas
from numeric.solvers.region import Region

_families: WeakKeyDictionary[IncompleteData, Family] = WeakKeyDictionary()


def family_of(method: IncompleteData) -> Family:
    """The numeric form of a problem. It is kept, so that each formula is compiled once."""
    if method not in _families:
        statistic = tuple(Symbol(f"statistic_{k}") for k in range(len(method.statistic)))
        canonical, solution = method.canonical, maximiser(method, statistic)
        complete = ImmutableMatrix(canonical.theta).dot(statistic) - canonical.cumulant
        _families[method] = Family(
            method.parameters,
            _region(method),
            tuple(_formulas(method, each) for each in method.observations),
            statistic,
            method.eliminate(complete),
            solution and tuple(solution) or None,
        )
    return _families[method]


def _formulas(method: IncompleteData, each: Moments) -> Formulas:
    """The derivation proves the variance formulas equal to these derivatives, which are shorter."""
    logarithms = Logarithms(method.parameters, each.cell.facts)
    top, bottom = (
        logarithms.expanded(method.eliminate(x.probability)) for x in (each, method.seen)
    )
    score = [_derivative(top - bottom, x) for x in method.parameters]
    pairs = [(min(i, j), max(i, j)) for i in range(len(score)) for j in range(len(score))]
    second = {(i, j): -_derivative(score[i], method.parameters[j]) for i, j in set(pairs)}
    return Formulas(
        each.cell.values,
        top - bottom,
        tuple(score),
        tuple(second[pair] for pair in pairs),
        tuple(method.eliminate(method.completed(each.mean))),
        tuple(method.eliminate(method.transformed(each.variance + method.unseen_variance))),
    )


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
