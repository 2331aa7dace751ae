"""One record for each function that the prover knows. A function with no record is opaque."""

from functools import lru_cache

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.proof.functions import elementary, gamma, piecewise, sequences, special, statistical
from derive.proof.functions.record import OPAQUE, Facts, Function
from numeric import held

RECORDS: list[Function] = [
    record
    for family in (elementary, piecewise, gamma, sequences, special, statistical)
    for record in family.RECORDS
]


def named(name: str, arity: int) -> Function:
    """The record of a function with this name and number of arguments."""
    fitting = (r for r in RECORDS if r.name == name and (arity in r.arities or not r.arities))
    return next(fitting, OPAQUE)


@lru_cache(maxsize=1024)
def _of_class(kind: type, arity: int) -> Function:
    # A user's own function may be called `gamma` too.
    is_known = str(kind.__module__).partition(".")[0] in ("sympy", "numeric")
    is_known &= not issubclass(kind, sympy.core.function.AppliedUndef)
    return named(kind.__name__, arity) if is_known else OPAQUE


def record_of(call: Basic) -> Function:
    """The record of the outermost function of an expression, or `OPAQUE`."""
    kind: type = type(call)
    return _of_class(kind, len(call.args))


def has_real_arguments(call: Basic, facts: Facts) -> bool:
    """Whether all arguments are real, counting those in a list, as in hyper([a, b], [c], x)."""
    lists = (arg.args if isinstance(arg, sympy.Tuple) else (arg,) for arg in call.args)
    return all(isinstance(x, Expr) and facts.is_real(x) for group in lists for x in group)


def formula(call: Basic) -> Expr | None:
    """A call in terms of simpler functions, equal to it wherever both are finite."""
    record = record_of(call)
    if record.gamma_ratio and not record.derivative:
        return gamma.quotient(*record.gamma_ratio(*call.args))
    return record.formula(*call.args)


def gamma_arguments(call: Basic) -> tuple[list[Expr], list[Expr]]:
    """The arguments of the gamma functions in the numerator and denominator of a ratio."""
    ratio = record_of(call).gamma_ratio
    return ratio(*call.args) if ratio else ([], [])


def gamma_ratios(expr: Basic) -> list[Expr]:
    """The factorials, binomial coefficients and other ratios of gammas in an expression."""
    return [call for call in expr.atoms(sympy.Function) if record_of(call).gamma_ratio]


def reciprocal_gamma_argument(expr: Expr) -> Expr | None:
    """The x of a power of 1/gamma(x), a function that has no poles and is 0 where gamma has one."""
    if expr.is_Pow and expr.exp.is_Integer and expr.exp.p < 0 and record_of(expr.base).is_gamma:
        return gamma_arguments(expr.base)[0][0]
    return None


def branches(call: Basic) -> list[tuple[Expr, Boolean]]:
    """A function of real arguments as (value, condition): the first condition that holds decides.

    Abs(x) gives [(x, x >= 0), (-x, True)]. A function that is not given by cases has none.
    """
    if isinstance(call, held.Piecewise):
        return [tuple(piece) for piece in call.args]
    if (cases := record_of(call).branches) is None:
        return []
    *first, (last, _) = cases(*call.args)
    return [
        *((value, sympy.And(*(_relation(*c) for c in when))) for value, when in first),
        (last, sympy.true),
    ]


def _relation(left: Expr, sign: str, right: Expr | int) -> Boolean:
    return sympy.Rel(left, right, sign, evaluate=False)


def breakpoints(call: Basic) -> list[Expr]:
    """Expressions at whose zeros a call may change branch: x - y for Max(x, y)."""
    gaps: list[Expr] = []
    for _, condition in branches(call):
        for relation in sympy.ordered(condition.atoms(sympy.Rel)):
            gap = relation.lhs - relation.rhs
            if gap not in gaps and -gap not in gaps:
                gaps.append(gap)
    return gaps


def may_oscillate(call: Basic, facts: Facts) -> bool:
    """False if a function is known to be monotone for large arguments: exp is, and sin is not."""
    return not (
        has_real_arguments(call, facts)
        and record_of(call).is_eventually_monotone(facts, *call.args)
    )
