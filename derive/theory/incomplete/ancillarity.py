"""Distribution-constant sets of cells, the partitions that they form, and minimal sufficiency."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import sympy
from flint import fmpq
from sympy import Expr

from derive.errors import InputError
from derive.proof import Verdict
from derive.proof.algebra.rational import Field, factor
from derive.proof.kernel.axioms import Axiom
from derive.theory.incomplete.logarithms import Logarithms, are_independent, dependence
from derive.theory.incomplete.method import IncompleteData, shape_of

MAX_PARTS = 20  # cells, or groups of them, whose subsets are all searched
FEW_PARTS = 16
MAX_SETS = 5_000

Block = tuple[Hashable, ...]
Partition = tuple[Block, ...]


class Ancillaries:
    """The sets of cells whose probability is free of the parameter.

    With `sufficient`, only the unions of proportional cells: those that the minimal sufficient
    statistic can tell apart.
    """

    def __init__(self, method: IncompleteData, sufficient: bool = False) -> None:
        self.mass = {
            c.cell.label: method.eliminate(method.probability(c)) for c in method.observations
        }
        parts: dict[Hashable, list[Hashable]] = defaultdict(list)
        for label, mass in self.mass.items():
            parts[shape_of(mass) if sufficient else label].append(label)
        self.parts = list(parts.values())
        self.is_searchable = method.is_finite and len(self.parts) <= MAX_PARTS

    @property
    def is_small(self) -> bool:
        """Whether the search is quick enough to make without being asked."""
        is_few = self.is_searchable and len(self.parts) <= FEW_PARTS
        return is_few and len(self._first_covers) <= MAX_SETS

    def probability(self, block: Block) -> Expr:
        """The probability of a set of cells."""
        return factor(sympy.Add(*(self.mass[label] for label in block)))

    @cached_property
    def minimal_sets(self) -> list[Block]:
        """The distribution-constant sets with no smaller one inside them."""
        return [self._block(mask) for mask in self._minimal]

    @cached_property
    def partitions(self) -> list[Partition]:
        """The maximal ancillaries: each division of the cells into two or more minimal sets."""
        if len(self._first_covers) > MAX_SETS:
            raise InputError(f"The cells have more than {MAX_SETS:,} maximal ancillaries.")
        return [tuple(map(self._block, cover)) for cover in self._first_covers if len(cover) > 1]

    @cached_property
    def _minimal(self) -> list[int]:
        if not self.is_searchable:
            raise InputError(f"Ancillaries are sought among at most {MAX_PARTS} cells.")
        field = Field.of(*self.mass.values())
        masses = [field(sympy.Add(*(self.mass[label] for label in part))) for part in self.parts]
        found: list[int] = []
        for mask in sorted(_zero_sums(_changes(masses)), key=int.bit_count):
            if mask and not any(inner & mask == inner for inner in found):
                total = sum((masses[i] for i in self._positions(mask)), field.constant(0))
                if total.number() is not None:
                    found.append(mask)
        return sorted(found, key=self._positions)

    @cached_property
    def _first_covers(self) -> list[tuple[int, ...]]:
        return list(islice(self._covers((1 << len(self.parts)) - 1), MAX_SETS + 1))

    def _covers(self, rest: int) -> Iterator[tuple[int, ...]]:
        if not rest:
            yield ()
        for mask in self._minimal:
            if mask & rest == mask and mask & rest & -rest:
                yield from ((mask, *others) for others in self._covers(rest ^ mask))

    def _positions(self, mask: int) -> list[int]:
        return [i for i in range(len(self.parts)) if mask >> i & 1]

    def _block(self, mask: int) -> Block:
        inside = {label for i in self._positions(mask) for label in self.parts[i]}
        return tuple(label for label in self.mass if label in inside)


def _changes(masses: Sequence) -> list[fmpq]:
    """How each probability differs between two random points. Over a constant set, these cancel."""
    rng, size = random.Random(0), masses[0].field.ring.nvars()
    here, there = ([fmpq(rng.getrandbits(48)) for _ in range(size)] for _ in range(2))
    return [
        m.numerator(*here) / m.denominator(*here) - m.numerator(*there) / m.denominator(*there)
        for m in masses
    ]


def _zero_sums(values: list[fmpq]) -> Iterator[int]:
    """The subsets that add up to zero, as bit masks, by meeting in the middle."""

    def sums(part: list[fmpq]) -> list[fmpq]:
        totals = [fmpq(0)]
        for value in part:
            totals += [total + value for total in totals]
        return totals

    half = len(values) // 2
    lower = defaultdict(list)
    for mask, total in enumerate(sums(values[:half])):
        lower[total].append(mask)
    for mask, total in enumerate(sums(values[half:])):
        yield from (mask << half | other for other in lower.get(-total, ()))


def useful_partitions(sufficient: Ancillaries, every: Ancillaries) -> list[Partition]:
    """The maximal ancillaries within the minimal sufficient statistic or, if it has none, all."""
    found = sufficient.partitions if sufficient.is_searchable else []
    return found or (every.partitions if every.is_small else [])


def sufficient_dimension(method: IncompleteData) -> tuple[int, Verdict] | None:
    """The rank of the log-likelihood ratios between observations, or None if it has no bound."""
    columns: dict[Expr, dict[int, Expr]] = defaultdict(dict)
    for i, each in enumerate(method.observations):
        logarithms = Logarithms(method.parameters, each.cell.facts)
        for atom, multiple in logarithms(method.eliminate(each.probability)).items():
            if atom.free_symbols.intersection(each.cell.values):
                return None
            if atom != 1:
                columns[atom][i] = multiple
    constant = dict.fromkeys(range(len(method.observations)), sympy.S.One)
    rank = len(dependence([constant, *columns.values()])[0]) - 1
    if not are_independent(list(columns), method.facts):
        reason = "The terms of the log-likelihood were not shown to be linearly independent."
        return rank, Verdict("undecided", reason)
    return rank, Verdict.by(Axiom.RANK, *(each.verdict for each in method.observations))
