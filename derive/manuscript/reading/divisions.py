"""The sections, exercises, proofs and cases of a manuscript, which limit what it declares."""

import re
from itertools import count
from typing import NamedTuple

# A division ends where one of the same or a lower rank begins. Headings have the ranks 0 to 6.
STATEMENT, PROOF, CASE = 10, 11, 12

HEADINGS = ("part", "chapter", "section", "subsection", "subsubsection")
_STATEMENTS = re.compile(
    r"theorem|thm|lemma|lem|prop(osition)?|prp|cor(ollary)?|claim|conjecture|cnj"
    r"|\w*example\w*|exm|\w*exer\w*|exr|ex|problem|prob|question|practice|activity|task"
)
_PROOFS = re.compile(r"proof|pf|solution|sol|soln|answer")

Address = tuple[int, ...]  # the divisions around a place, the outermost first


class Boundary(NamedTuple):
    """The start or the end of a division."""

    rank: int
    opens: bool = True


def block_boundary(name: str, opens: bool = True) -> Boundary | None:
    """The boundary that a block called `proof`, `prf:theorem` or `Exercise` makes, if any."""
    name = name.lower().removeprefix("prf:").removesuffix("*")
    if _PROOFS.fullmatch(name):
        return Boundary(PROOF, opens)
    return Boundary(STATEMENT, opens) if _STATEMENTS.fullmatch(name) else None


class Divisions:
    """The divisions that are open. A proof or solution lies within the statement before it."""

    def __init__(self) -> None:
        self._open: list[tuple[int, int]] = []  # the rank and number of each
        self._numbers = count(1)
        self._statement: tuple[int, int] | None = None  # the latest in this section
        self._reopened = False

    @property
    def address(self) -> Address:
        return tuple(number for _, number in self._open)

    def cross(self, boundary: Boundary) -> None:
        """Pass the start or the end of a division."""
        rank, opens = boundary
        if rank == PROOF and not opens and self._reopened:
            rank = STATEMENT
        self._open = [division for division in self._open if division[0] < rank]
        if not opens:
            return
        if rank == PROOF:
            self._reopened = self._statement is not None and self._statement not in self._open
            self._open += [self._statement] if self._statement and self._reopened else []
        self._open.append((rank, next(self._numbers)))
        if rank <= STATEMENT:
            self._statement = self._open[-1] if rank == STATEMENT else None
