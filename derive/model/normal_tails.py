"""Writing normal probabilities with Phi, where an integral has given them with erf."""

import sympy
from sympy import Expr

from derive.proof import Assumptions, Verdict, verify
from derive.proof.search.tidying import tidy
from numeric import held
from numeric.statistical import Phi


def in_phi(value: Expr, proof: Verdict, facts: Assumptions) -> tuple[Expr, Verdict]:
    """A closed form and its proof, with Phi(z) for 1/2 + erf(z/sqrt(2))/2 if that is proved too."""
    if proof.status != "proved" or value.is_Matrix or not value.has(sympy.erf, sympy.erfc):
        return value, proof
    written = held.hold(value)
    for call in sympy.ordered(written.atoms(held.erf, held.erfc)):
        z = sympy.sqrt(2) * call.args[0]
        up, down = (Phi(_shortest(tidy(x, facts), sympy.expand(x))) for x in (z, -z))
        offset = 1 if isinstance(call, held.erfc) else 0  # erfc = 1 - erf
        erfs = (2 * up - 1, 1 - 2 * down)
        written = _shortest(*(written.xreplace({call: offset + (-1) ** offset * e}) for e in erfs))
    check = verify(value, written, assume=facts)
    if check.status != "proved":
        return value, proof
    return held.release(written), Verdict.combine([proof, check])


def _shortest(*forms: Expr) -> Expr:
    return min(forms, key=sympy.count_ops)
