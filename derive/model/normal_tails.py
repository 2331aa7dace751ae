"""Writing normal probabilities with Phi and phi, where an integral has given erf and exp."""

import sympy
from sympy import Expr, pi, sqrt

from derive.proof import Assumptions, Verdict, verify
from derive.proof.search.tidying import tidy
from numeric import held
from numeric.statistical import Phi, phi


def in_phi(value: Expr, proof: Verdict, facts: Assumptions) -> tuple[Expr, Verdict]:
    """A closed form and its proof, with Phi(z) for 1/2 + erf(z/sqrt(2))/2 if that is proved too."""
    if proof.status != "proved" or value.is_Matrix or not value.has(sympy.erf, sympy.erfc):
        return value, proof
    written = with_phi(held.hold(value), facts)
    check = verify(value, written, assume=facts)
    if check.status != "proved":
        return value, proof
    return held.release(written), Verdict.combine([proof, check])


def suits_phi(value: Expr) -> bool:
    """Does each erf have the sqrt(2) in its argument that Phi would take away?"""
    calls = value.atoms(sympy.erf, sympy.erfc)
    return bool(calls) and all(call.has(sqrt(2)) for call in calls)


def with_phi(value: Expr, facts: Assumptions) -> Expr:
    """Phi for each erf, and phi for the normal density at the same point. This is not checked."""
    for call in sympy.ordered(value.atoms(held.erf, held.erfc)):
        z = sqrt(2) * call.args[0]
        up, down = (_shortest(tidy(x, facts), sympy.expand(x)) for x in (z, -z))
        offset = 1 if isinstance(call, held.erfc) else 0  # erfc = 1 - erf
        erfs = (2 * Phi(up) - 1, 1 - 2 * Phi(down))
        value = _with_density(value, _shortest(up, down))
        forms = [value.xreplace({call: offset + (-1) ** offset * e}) for e in erfs]
        value = _shortest(*forms, *map(_collected, forms))
    return value


def _with_density(value: Expr, z: Expr) -> Expr:
    bells = (e for e in value.atoms(sympy.exp) if sympy.expand(e.exp + z**2 / 2) == 0)
    written = _collected(value.xreplace(dict.fromkeys(bells, sqrt(2 * pi) * phi(z))))
    return value if written.has(pi) or not written.has(phi) else written


def _collected(value: Expr) -> Expr:
    """Multiplied out, with one term for each Phi and phi. A fraction keeps its one denominator."""
    calls = {call: sympy.Dummy() for call in sympy.ordered(value.atoms(Phi, phi, held.erf))}
    top, bottom = sympy.fraction(value.xreplace(calls))
    if not bottom.has(*calls.values()):
        top, bottom = top / bottom, sympy.S.One
    top, bottom = (
        sympy.collect(sympy.expand_mul(part), list(calls.values()), sympy.factor_terms)
        for part in (top, bottom)
    )
    return (top / bottom).xreplace({dummy: call for call, dummy in calls.items()})


def _shortest(*forms: Expr) -> Expr:
    return min(forms, key=sympy.count_ops)
