"""From powers of the golden ratio back to Fibonacci numbers. The result is checked afterwards."""

from sympy import Add, Expr, S, rem

from derive.proof.algebra.rational import factor, numerator_denominator
from derive.proof.kernel.sums.algebra.terms import GOLDEN, HyperTerm, Power, Unsuitable
from derive.proof.kernel.sums.algebra.writing import TermWriter
from numeric.held import fibonacci

_RELATION = GOLDEN**2 - GOLDEN - 1


def without_golden_ratio(terms: list[HyperTerm], write: TermWriter) -> Expr:
    """The total of terms in which the golden ratio cancels, by phi^m = F(m)*phi + F(m - 1)."""
    parts = []
    for term in terms:
        golden = {(f, e) for f, e in term.kernel if isinstance(f, Power) and f.base.has(GOLDEN)}
        m = Add(*(_logarithm(f.base) * e * f.exponent for f, e in golden))
        power = fibonacci(m) * (GOLDEN - 1) + fibonacci(m + 1)
        if m.could_extract_minus_sign():
            power = S.NegativeOne**m * (fibonacci(1 - m) - fibonacci(-m) * GOLDEN)
        rest = write([HyperTerm(write.algebra.one, term.kernel - golden, term.span)])
        parts.append(rest * _rational_part(term.coefficient.expr() * power))
    return factor(write.named(Add(*parts)))


def _logarithm(base: Expr) -> int:
    """The m with phi^m = base."""
    for m in range(-4, 5):
        if rem(base - fibonacci(m) * GOLDEN - fibonacci(m - 1), _RELATION, GOLDEN) == 0:
            return m
    raise Unsuitable


def _rational_part(fraction: Expr) -> Expr:
    """The a in a + b*phi."""
    top, bottom = numerator_denominator(fraction)
    conjugate = bottom.xreplace({GOLDEN: 1 - GOLDEN})
    top, bottom = (rem(x * conjugate, _RELATION, GOLDEN) for x in (top, bottom))
    return top.xreplace({GOLDEN: S.Zero}) / bottom
