"""Why an equation has no solution."""

from itertools import product

from derive.theory.quadratics.equation import Conic
from derive.theory.quadratics.forms import Factored, Indivisible, Parabolic, Squares
from derive.theory.quadratics.hyperbola import Hyperbola
from numeric.solvers.quadratics.integers import abridged

MODULI = (2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 23, 25, 27, 29, 31, 32)


def obstacle(conic: Conic, form: Indivisible | Parabolic | Factored | Squares) -> str:
    """The plainest reason, as a sentence, for a conic that is known to have no integer point."""
    match form:
        case Indivisible(divisor=0):
            return "The unknowns cancel, and what is left is false."
        case Indivisible(divisor):
            return f"Every term but the constant is a multiple of {abridged(divisor)}."
        case Squares(D=D, N=N) if D < 0 and N < 0:
            return "A sum of squares cannot be negative."
    for m in MODULI:
        if all(conic(x, y) % m for x, y in product(range(m), repeat=2)):
            return f"The cleared equation has no solution modulo {m}."
    match form:
        case Parabolic(m=0):
            return "The quadratic in one unknown to which it reduces has no integer root."
        case Parabolic(m=m):
            return f"The cleared equation has no solution modulo {abridged(abs(m))}."
        case Factored(N=0):
            return "It is a pair of lines, and neither passes through an integer point."
        case Factored(k=k, N=N) if N % k:
            return f"A multiple of {abridged(k)} would have to be {abridged(N)}."
        case Factored(k=k, N=N):
            return f"No way to factor {abridged(N // k)} maps back to integers."
        case Squares(D=D, N=N):
            reduced = f"X^2 {'-+'[D < 0]} {abridged(abs(D))}Y^2 = {abridged(N)}"
            if form.equation.classes if isinstance(form, Hyperbola) else form.values:
                return f"It reduces to `{reduced}`, and no solution of that maps back to integers."
            if not form.equation.ideals:
                return (
                    f"It reduces to `{reduced}`, which fails modulo a divisor of {abridged(4 * N)}."
                )
    return (
        f"It reduces to `{reduced}`, and no ideal of the right norm has a generator that solves it."
    )
