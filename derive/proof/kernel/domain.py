"""Where an expression has a finite value."""

from collections.abc import Iterator

import sympy
from sympy import Basic, Expr
from sympy.core.function import Application, AppliedUndef

from derive import notation
from derive.notation.operators import Maximum, Minimum
from derive.proof import budget
from derive.proof.algebra.sign_sets import INFINITIES, NOT_FINITE
from derive.proof.claims.binders import BINDERS, opened
from derive.proof.functions import reciprocal_gamma_argument, record_of
from derive.proof.functions.record import always, on_reals
from derive.proof.kernel.facts import constants
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.conditions import pieces
from derive.proof.kernel.normal import NormalForm, simplify
from numeric import held


def is_defined(expr: Basic, facts: Assumptions) -> bool:
    """Whether every part is finite at each allowed point. Convergence is not examined."""
    try:
        for part, where in _parts(expr, facts):
            if not _is_finite(part, where):
                budget.missing(_complaint(part, where))
                return False
    except (budget.TooLarge, ZeroDivisionError):
        return False
    return True


def is_defined_but_for_poles(f: Expr, facts: Assumptions) -> bool:
    """Whether each call has a value apart from isolated singularities, as an integrand must."""
    if all(record_of(call).requires is always for call in f.atoms(Application) if _is_call(call)):
        return True
    calls = ((part, where) for part, where in _parts(f, facts) if _is_call(part))
    return all(_is_in_region(*pair) or _is_finite(*pair) for pair in calls)


def is_undefined(expr: Basic, facts: Assumptions) -> bool:
    """Whether a part surely has no value, as log(x) in x*log(x) under the fact x = 0."""
    if isinstance(expr, (*BINDERS, held.Piecewise)):
        return False
    if expr in (sympy.zoo, sympy.nan):
        return True
    if isinstance(expr, Expr) and (x := reciprocal_gamma_argument(expr)) is not None:
        return is_undefined(x, facts)
    record = record_of(expr)
    is_divisor = expr.is_Pow and facts.is_positive(-expr.exp)
    nonzero = [expr.base] if is_divisor else record.nonzero(*expr.args)
    poles = (simplify(x, facts) for x in record.poles(*expr.args))
    return (
        any(is_undefined(part, facts) for part in expr.args)
        or any(simplify(x, facts) == 0 for x in nonzero)
        or any(x.is_Integer and x <= 0 for x in poles)
    )


def _complaint(part: Basic, facts: Assumptions) -> str:
    record, needs = record_of(part), []
    if zeros := [part.base] if part.is_Pow else record.nonzero(*part.args):
        needs = [f"{notation.plain(x)} != 0" for x in zeros]
    elif poles := record.poles(*part.args):
        needs = [f"{notation.plain(x)} > 0" for x in poles if not facts.avoids_poles(x)]
    elif isinstance(part, held.Sum | held.Product):
        ends = [end for end in opened(part)[2:] if not (end in NOT_FINITE or facts.is_integer(end))]
        needs = [f"{notation.plain(end)} is an integer" for end in ends]
    advice = f", unless {' and '.join(needs):.200}" if needs else ""
    return f"{notation.plain(part):.200} may have no value at an allowed point{advice}."


def _parts(expr: Basic, facts: Assumptions) -> Iterator[tuple[Basic, Assumptions]]:
    """Each part, innermost first, with the facts that hold where it is evaluated."""
    budget.check()
    if isinstance(expr, held.Sum | held.Product):
        body, _, low, high = opened(expr)
        yield from _parts(body, facts.inside(expr))
        inner = [end for end in (low, high) if end not in INFINITIES]
    elif isinstance(expr, Maximum | Minimum):
        yield from _parts(expr.function, facts.within(*expr.limits[0]))
        inner = expr.limits[0][1:]
    elif isinstance(expr, BINDERS):
        return  # the methods that evaluate these examine their bodies
    elif isinstance(expr, held.Piecewise):
        for value, condition in pieces(expr):
            if not (where := facts.assuming(condition)).is_contradictory():
                yield from _parts(value, where)
        inner = [condition for _, condition in expr.args]
    elif isinstance(expr, sympy.Rel):
        inner = [side for side in expr.args if side not in INFINITIES]
    elif isinstance(expr, Expr) and (x := reciprocal_gamma_argument(expr)) is not None:
        yield from _parts(x, facts)
        return
    else:
        inner = expr.args
    for part in dict.fromkeys(inner):
        yield from _parts(part, facts)
    yield expr, facts


def _is_finite(expr: Basic, facts: Assumptions) -> bool:
    """Whether the outermost operation is defined, given that its operands are."""
    if expr.is_Atom:
        return expr not in NOT_FINITE
    if expr.is_Pow:
        return (
            facts.is_nonnegative(expr.exp)
            or _is_nonzero(expr.base, facts)
            or _is_guarded(expr, facts)
        )
    if isinstance(expr, held.Piecewise):
        return facts.implies(sympy.Or(*(condition for _, condition in expr.args)))
    if isinstance(expr, held.Sum | held.Product):
        return all(end in NOT_FINITE or facts.is_integer(end) for end in opened(expr)[2:])
    if isinstance(expr, Maximum | Minimum):
        _, low, high = expr.limits[0]
        is_whole = facts.is_integer(low) and facts.is_integer(high)
        return is_whole and facts.is_nonnegative(high - low) and facts.is_real(expr)
    if isinstance(expr, sympy.Rel):
        return isinstance(expr, sympy.Eq | sympy.Ne) or all(
            s in NOT_FINITE or facts.is_real(s) for s in expr.args
        )
    if not _is_call(expr):
        return not isinstance(expr, sympy.AccumBounds)
    if _is_in_domain(expr, facts):
        return True
    return constants.is_constant(expr) and constants.enclose(expr) is not None


def _is_in_domain(call: Expr, facts: Assumptions) -> bool:
    record, args = record_of(call), call.args
    return (
        _is_in_region(call, facts)
        and all(_is_nonzero(x, facts) for x in record.nonzero(*args))
        and all(map(facts.avoids_poles, record.poles(*args)))
    )


def _is_in_region(call: Expr, facts: Assumptions) -> bool:
    """Whether the arguments are in the function's domain, but for its isolated singularities."""
    requires = record_of(call).requires
    if requires is on_reals:  # the normal form may show more than the facts alone
        return all(_is_real(x, facts) for x in call.args)
    return requires(facts, *call.args)


def _is_call(expr: Basic) -> bool:
    is_application = isinstance(expr, Application) and isinstance(expr, Expr)
    return is_application and not isinstance(expr, AppliedUndef | held.Piecewise)


def _is_guarded(power: Expr, facts: Assumptions) -> bool:
    """Whether the exponent is not negative at those points where the base is zero."""
    if power.exp.is_Rational:
        return False
    at_zero = facts.assuming(sympy.Eq(power.base, 0, evaluate=False))
    return at_zero.is_contradictory() or at_zero.is_nonnegative(power.exp)


def _is_nonzero(expr: Expr, facts: Assumptions) -> bool:
    if facts.is_nonzero(expr) or facts.is_nonzero(simplify(expr, facts)):
        return True
    form = NormalForm(facts)
    return 0 not in form.signs(form.of(facts.eliminate(expr)))


def _is_real(expr: Expr, facts: Assumptions) -> bool:
    return facts.is_real(expr) or facts.is_real(simplify(expr, facts))
