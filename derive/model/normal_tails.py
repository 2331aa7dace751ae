"""Writing normal probabilities with Phi and phi, where an integral has given erf and exp."""

import sympy
from sympy import Add, Expr, Mul, Symbol, exp, pi, sqrt

from derive.proof import Assumptions, Verdict, verify
from derive.proof.search.textbook import terms_of, textbook
from derive.proof.search.tidying import tidy
from numeric import held
from numeric.statistical import Phi, phi


def in_phi(value: Expr, proof: Verdict, facts: Assumptions) -> tuple[Expr, Verdict]:
    """A closed form and its proof, with Phi(z) for 1/2 + erf(z/sqrt(2))/2 if that is proved too."""
    if proof.status != "proved" or value.is_Matrix or not value.has(sympy.erf, sympy.erfc):
        return value, proof
    written = _with_phi(textbook(held.hold(value), facts), facts)
    check = verify(value, written, assume=facts)
    if check.status != "proved":
        return value, proof
    return held.release(written), Verdict.combine([proof, check])


def suits_phi(value: Expr) -> bool:
    """Does each erf have the sqrt(2) in its argument that Phi would take away?"""
    calls = value.atoms(sympy.erf, sympy.erfc)
    return bool(calls) and all(call.has(sqrt(2)) for call in calls)


def _with_phi(value: Expr, facts: Assumptions) -> Expr:
    """Phi for each erf, and phi for the normal density at the same point. This is not checked."""
    for call in sympy.ordered(value.atoms(held.erf, held.erfc)):
        z = sqrt(2) * call.args[0]
        up, down = (_shortest(_one_fraction(x, facts), sympy.expand(x)) for x in (z, -z))
        offset = 1 if isinstance(call, held.erfc) else 0  # erfc = 1 - erf
        erfs = (2 * Phi(up) - 1, 1 - 2 * Phi(down))
        forms = [value.xreplace({call: offset + (-1) ** offset * e}) for e in erfs]
        forms += map(_collected, forms[:], (up, down))
        value = min(forms, key=lambda form: (len(terms_of(form)), sympy.count_ops(form)))
    return value


def _one_fraction(e: Expr, facts: Assumptions) -> Expr:
    """(m - c)/s, whether it came as that or as -(c - m)/s."""
    top, bottom = sympy.fraction(tidy(e, facts))
    return sympy.expand_mul(top) / bottom


def _collected(value: Expr, z: Expr) -> Expr:
    """One term for each Phi, and phi(z) for the density there."""
    calls = {call: sympy.Dummy() for call in sympy.ordered(value.atoms(Phi, phi, held.erf))}
    hidden = value.xreplace(calls)
    terms = (_with_density(term, z, calls) for term in terms_of(hidden))
    collected = sympy.collect(Add(*terms), list(calls.values()), sympy.factor_terms)
    return collected.xreplace({dummy: call for call, dummy in calls.items()})


def _with_density(term: Expr, z: Expr, calls: dict[Expr, Symbol]) -> Expr:
    """The term with one exponential, or with a symbol for phi(z), which joins the `calls`."""
    powers, others = sympy.sift(Mul.make_args(term), lambda x: isinstance(x, exp), binary=True)
    exponent = sympy.expand(Add(*(power.exp for power in powers)))
    if exponent != 0 and sympy.expand(exponent + z**2 / 2) == 0 and term.has(pi):
        return Mul(*others, sqrt(2 * pi), calls.setdefault(phi(z), sympy.Dummy()))
    return Mul(*others, exp(_shortest(exponent, sympy.factor(exponent))))


def _shortest(*forms: Expr) -> Expr:
    return min(forms, key=sympy.count_ops)
