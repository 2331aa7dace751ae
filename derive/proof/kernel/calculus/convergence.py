"""Whether an integral converges, by comparison with 1/(X log X) at each end."""

from sympy import Expr, S

from derive.notation import plain
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.asymptotics import Approach
from derive.proof.kernel.calculus.differentiate import Point
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.limits import examine, one_sided_limits
from derive.proof.kernel.calculus.neighbourhoods import are_extended_reals, renamed
from derive.proof.kernel.calculus.piecewise import smooth_pieces
from derive.proof.kernel.calculus.scales import LOG_X, NoExpansion, X, power, times
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held


def tail(f: Expr, form: IntegrationRange, end: Expr, side: int) -> int | None:
    """0 if the integral converges absolutely at this end; 1 or -1 if it tends to oo or -oo."""
    # Near a finite end x = end +- 1/X, so dx is dX / X^2.
    weight = times(X if end.is_infinite else power(X, -1), LOG_X)

    def read(approach: Approach) -> int:
        expansion = approach.simplified(approach.expand(f)).scaled(S.One, weight)
        if all(1 not in approach.growth(times(m, LOG_X)) for m in expansion.monomials):
            return 0
        if -1 in approach.growth(approach.leading(expansion)[1]):
            raise NoExpansion
        return approach.sign(f)

    return examine(read, form.x, end, side, form.facts)


def tails(f: Expr, form: IntegrationRange) -> set[int | None]:
    """The `tail` at each end of each piece on which f is continuous; None for what is unknown."""
    found: set[int | None] = set()
    for g, piece in smooth_pieces(f, form, at_singularities=True):
        found |= {tail(g, piece, piece.lo, 1), tail(g, piece, piece.hi, -1)}
        if piece.derivative(g) is None or not prover.is_defined(g, piece.inside):
            found.add(None)
    return found


def _range(binder: held.Integral, facts: Assumptions) -> tuple[Expr, IntegrationRange] | None:
    if len(binder.limits) > 1 or len(binder.limits[0]) < 3 or binder.function.has(*BINDERS):
        return None
    x, lo, hi = binder.limits[0]
    if not are_extended_reals(facts, lo, hi) or 1j in (signs := signs_of_gap(lo, hi, facts)):
        return None
    f, x = renamed(binder.function, x, facts, lo, hi)
    return f, IntegrationRange(x, *((hi, lo) if signs <= {-1, 0} else (lo, hi)), facts)


def exists(binder: held.Integral, facts: Assumptions) -> bool:
    """Whether the integral converges at every allowed point."""
    if (found := _range(binder, facts)) is None:
        return False
    f, form = found
    if not (form.lo.is_infinite or form.hi.is_infinite):
        everywhere = Point(form.x, facts)
        if everywhere.is_smooth(f) and prover.is_defined(f, facts):
            return True
    signs = signs_of_gap(form.lo, form.hi, facts)
    if signs == {0, 1}:
        form = form.assuming(form.lo < form.hi)
    return -1 not in signs and tails(f, form) == {0}


def has_no_value(binder: Expr, facts: Assumptions) -> str | None:
    """Why an integral or limit has a finite value at no allowed point, if that can be shown."""
    if isinstance(binder, held.Limit):
        values = [
            side.value for side in one_sided_limits(binder, facts) if side and not side.nonzero
        ]
        if any(value.is_infinite for value in values):
            return f"{plain(binder.args[0])} is unbounded."
        if len(values) == 2 and facts.is_nonzero(values[0] - values[1]):
            return (
                f"The limit is {plain(values[0])} from the right, {plain(values[1])} from the left."
            )
    elif isinstance(binder, held.Integral) and (found := _range(binder, facts)):
        f, form = found
        if signs_of_gap(form.lo, form.hi, facts) == {1} and tails(f, form) & {1, -1}:
            return f"{plain(binder)} diverges."
    return None
