"""Moving the limits of sums of terms, and summing by a certificate. Both are exact on a region."""

from collections import defaultdict
from contextlib import suppress

from derive.proof.algebra.affine import Affine, Polyhedron
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.poles import poles
from derive.proof.kernel.sums.algebra.terms import (
    INDEX,
    HyperTerm,
    Span,
    TermAlgebra,
    Unsuitable,
    negated,
)

MAX_WRITTEN_OUT = 64


def written_out(
    algebra: TermAlgebra, term: HyperTerm, first: Affine, count: int
) -> list[HyperTerm]:
    """The summand at `count` successive values of the index."""
    summand = [term.over(None)]
    return [new for i in range(count) for new in algebra.at(summand, INDEX, first + i)]


def narrowed(algebra: TermAlgebra, term: HyperTerm, span: Span) -> list[HyperTerm]:
    """The sum over a span that is shorter by constants, and the terms split off at its ends."""
    assert term.span
    before, after = (span[0] - term.span[0]).constant, (term.span[1] - span[1]).constant
    return [
        term.over(span),
        *written_out(algebra, term, term.span[0], int(before)),
        *written_out(algebra, term, span[1] + 1, int(after)),
    ]


def merged(algebra: TermAlgebra, terms: list[HyperTerm], region: Polyhedron) -> list[HyperTerm]:
    """Short sums written out, and like sums with nearly the same limits added together."""
    result: list[HyperTerm] = []
    alike: dict[tuple, list[HyperTerm]] = defaultdict(list)
    for term in terms:
        if not term.span:
            result.append(term)
        elif (
            length := term.span[1] - term.span[0] + 1
        ).slopes or length.constant > MAX_WRITTEN_OUT:
            alike[term.kernel, term.span[0].slopes, term.span[1].slopes].append(term)
        else:
            result += written_out(algebra, term, term.span[0], int(length.constant))
    for group in alike.values():
        spans = [term.span for term in group if term.span]
        low = max((span[0] for span in spans), key=lambda form: form.constant)
        high = min((span[1] for span in spans), key=lambda form: form.constant)
        spread = max((span[1] - span[0] - high + low).constant for span in spans)
        if spread <= MAX_WRITTEN_OUT and region.decides(high - low + 1):
            group = [new for term in group for new in narrowed(algebra, term, (low, high))]
        result += group
    return algebra.collect(result)


def telescoped(
    algebra: TermAlgebra, term: HyperTerm, region: Polyhedron
) -> tuple[list[HyperTerm], HyperTerm] | None:
    """The sum without its leading summand, and the certificate G that removed it.

    For any G that is finite from a to b + 1, the sum of t from a to b is G(b + 1) - G(a) plus
    the sum of t(k) - G(k + 1) + G(k).
    """
    with suppress(Unsuitable):
        certificate = _antidifference(algebra, term.over(None))
        if (
            certificate
            and term.span
            and (span := _finite_on(algebra, certificate, term.span, region))
        ):
            inside, *ends = narrowed(algebra, term, span)
            remainder = [inside, certificate, *negated(algebra.shifted([certificate], INDEX))]
            ends += algebra.at([certificate], INDEX, span[1] + 1)
            ends += negated(algebra.at([certificate], INDEX, span[0]))
            return algebra.collect([*(new.over(span) for new in remainder), *ends]), certificate
    return None


def _antidifference(algebra: TermAlgebra, term: HyperTerm) -> HyperTerm | None:
    """A multiple G of the summand t with G(k + 1) - G(k) = t, harmonic numbers held constant."""
    if not (found := questions.telescoper(algebra, term, [term.coefficient])):
        return None
    certificate = HyperTerm(found.certificate, term.kernel)
    rest = algebra.collect([term, certificate, *negated(algebra.shifted([certificate], INDEX))])
    return None if any(other.kernel == term.kernel for other in rest) else certificate


def _finite_on(
    algebra: TermAlgebra, certificate: HyperTerm, span: Span, region: Polyhedron
) -> Span | None:
    """A span, at most a little shorter, on which and just after which the certificate is finite."""
    low, high = span
    for _ in range(4):
        found = poles(algebra, certificate.over((low, high + 1)), region)
        if not found:
            return low, high
        first, last = found[0].at(INDEX, low), found[0].at(INDEX, high + 1)
        if Affine() not in (first, last):
            # The pole reaches an end at special points only, which are split off.
            for end in first, last:
                region.separates(end)
            return None
        if not region.decides(high - low):
            return None
        low, high = (low + 1, high) if first == Affine() else (low, high - 1)
    return None
