"""Taking a rational function apart into terms."""

from collections.abc import Iterator

from flint import fmpq, fmpq_mpoly

from derive.proof.algebra.multivariate import constant_term, content
from derive.proof.algebra.rational import RationalFunction


def offset(value: RationalFunction) -> fmpq:
    """The constant term of the polynomial part. Adding a number to the value adds it to this."""
    return constant_term(value.numerator // value.denominator)


def primitive(value: RationalFunction) -> tuple[fmpq, RationalFunction]:
    """The content and the primitive part: (2, n + 3) for 2n + 6."""
    scale = content(value.numerator) / content(value.denominator)
    scale = scale if value.numerator.leading_coefficient() > 0 else -scale
    return scale, value / scale


def terms(
    value: RationalFunction, denominator: fmpq_mpoly | None = None
) -> Iterator[tuple[fmpq, RationalFunction]]:
    """The monomials of the polynomial part, then those of the remainder over `denominator`.

    For a fixed multiple of the value's denominator this is linear in the value.
    """
    field = value.field
    bottom = value.denominator if denominator is None else field.lift(denominator)
    whole, rest = divmod(value.numerator * (bottom / value.denominator), bottom)
    found = [(c, field.fraction(field.ring.term(1, m))) for m, c in whole.terms()]
    found += [(c, field.fraction(field.ring.term(1, m), bottom)) for m, c in rest.terms()]
    return iter(found)
