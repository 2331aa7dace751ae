"""What the top of an exported file claims."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numeric.export.domain import Domain
from numeric.export.helpers import with_helpers
from numeric.export.languages import Language
from numeric.export.verifying import Method

MARK = "Written by derive."
MARGIN = 10  # from the worst error seen to the one claimed


class Claim(NamedTuple):
    """The tolerances of one function."""

    name: str
    domain: Domain
    rtol: float
    atol: float
    marks: str


def claim(name: str, domain: Domain, methods: Sequence[Method], language: Language) -> Claim:
    """What can be said of a function from the measurements of its entries."""
    relative = max(1e-15, *(method.relative for method in methods))
    if any(x.op in language.rough for x in with_helpers([method.root for method in methods])):
        relative = max(10 * relative, 1e-12)
    if domain.data:  # long sums round more than the short ones that were measured
        relative = max(relative, 1e-11)
    absolute = max(1e-291, *(method.absolute for method in methods))
    marks = " (a)" if any(method.error for method in methods) else ""
    marks += " (b)" if any(method.is_total for method in methods) else ""
    return Claim(name, domain, min(_rounded_up(relative), 1e-9), _rounded_up(absolute), marks)


def _rounded_up(error: float) -> float:
    return 10.0 ** math.ceil(math.log10(MARGIN * error) - 1e-9)


def header(
    title: str, claims: Sequence[Claim], left_out: dict[str, str], language: Language
) -> Iterator[str]:
    """The paragraphs of the comment."""
    yield from (title, "")
    yield (
        f"{MARK} Each function was measured against exact arithmetic. In its range, wherever "
        "each step of its formula is real and the value is a finite double,"
    )
    yield from ("", "    abs(result - exact) <= rtol*abs(exact) + atol", "")
    yield f"Outside its range it {language.refusal}. A missing argument gives a missing result."
    tables: dict[str, list[str]] = {}
    width = max(len(x.name) for x in claims) + 2
    for x in claims:
        row = f"    {x.name:{width}}rtol {x.rtol:.0e}  atol {x.atol:.0e}{x.marks}".replace(
            "e-0", "e-"
        )
        tables.setdefault(", ".join(x.domain.clauses()), []).append(row)
    for clauses, rows in tables.items():
        yield from ("", f"Over the range {clauses}:" if clauses else "With no arguments:", *rows)
    if any("(a)" in x.marks for x in claims):
        yield ""
        yield (
            "(a) Estimates its own rounding error. Where that is too large, it computes again with "
            "the wide numbers at the end of this file, which is slow; if 4096 bits are too few, it "
            "gives nan."
            + (
                " Derivatives there are still those of double precision."
                if language.is_differentiated
                else ""
            )
        )
    if any("(b)" in x.marks for x in claims):
        yield ""
        yield (
            "(b) A sum over data, whose terms may cancel. In place of abs(exact), take the "
            "larger of the formula with each term replaced by its absolute value, and the sum of "
            "abs(x*df/dx) over the arguments and data."
        )
    if language.is_differentiated:
        yield from (
            "",
            "These functions raise an error unless jax_enable_x64 is set. "
            "JAX takes subnormal numbers as 0.",
        )
    for name, reason in left_out.items():
        yield from ("", f"Left out: {name}, because {reason}.")
