"""Buchberger's completion for noncommutative polynomials with traces, lowest degree first.

Each relation becomes a rule that rewrites its leading monomial. Where two rules overlap, the
difference of their results is a new relation. It need not end, so it is bounded by work.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

from derive.proof.kernel.matrices.checker import (
    Certificate,
    Combination,
    Effort,
    Given,
    Multiple,
    Reducer,
    Traced,
    Transposed,
    reducer,
)
from derive.proof.kernel.matrices.ring import UNIT, Monomial, Polynomial, Ring, Word
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape

Atoms = tuple[int, ...]
MAX_RULE_TERMS = 200


@reducer.answer
def by_completion(ring: Ring, relations: list[Polynomial]) -> Reducer:
    return Completion(ring, relations).suggest


@dataclass(eq=False)
class Rewrite:
    """A zero whose leading monomial, `atoms` times `word`, has the coefficient 1."""

    atoms: Atoms
    word: Word
    certificate: Certificate
    shape: Shape
    is_active: bool = True

    def times(self, atoms: Atoms = (), left: Word = (), right: Word = ()) -> Multiple:
        return Multiple(UNIT, atoms, left, self.certificate, right)


def _without(atoms: Atoms, divisor: Atoms) -> Atoms:
    """The atoms that are left when those of the divisor are cancelled, as far as they can be."""
    rest = list(atoms)
    for atom in divisor:
        if atom in rest:
            rest.remove(atom)
    return tuple(rest)


def _divides(divisor: Atoms, atoms: Atoms) -> bool:
    return not divisor or not _without(divisor, atoms)


def _places(part: Word, word: Word) -> Iterator[int]:
    return (i for i in range(len(word) - len(part) + 1) if word[i : i + len(part)] == part)


class Completion:
    """The rules found so far from a growing list of relations."""

    def __init__(self, ring: Ring, relations: list[Polynomial]) -> None:
        self.ring, self.relations, self.taken = ring, relations, 0
        self.rules: list[Rewrite] = []
        self.by_word: dict[Word, list[Rewrite]] = defaultdict(list)
        self.zeros: dict[Certificate, Polynomial] = {}
        self.waiting: list[tuple[int, int, Certificate, tuple[Rewrite, ...]]] = []
        self.unpaired: list[Rewrite] = []
        self.scalars: dict[Word, None] = {}  # the 1 by 1 words in play, both ways round
        self.has_traces = False
        self.work, self.tickets = 0, count()
        self.order = cache(self._order)

    def suggest(self, goal: Polynomial, effort: Effort) -> Certificate | None:
        """A zero whose subtraction leaves the least remainder that was found."""
        while self.taken < len(self.relations):
            self.zeros[given := Given(self.taken)] = self.relations[self.taken]
            self.taken += 1
            self._add(given)
            self._add(Transposed(given))
        rest, used = self._reduced(goal)
        if rest and effort.work:
            rest, more = self._completed(rest, effort)
            used += more
        return Combination(goal.shape, tuple(used)) if used else None

    def _completed(self, goal: Polynomial, effort: Effort) -> tuple[Polynomial, list[Multiple]]:
        degrees = (self.order(m)[0] for p in (goal, *self.relations) for m in p.terms)
        highest, limit = max(degrees) + effort.slack, self.work + effort.work
        used: list[Multiple] = []
        self._notice(goal)
        while goal and self.work < limit:
            while self.unpaired:
                self._pair(self.unpaired.pop(0))
            if not self.waiting or self.waiting[0][0] > highest:
                break
            _, _, certificate, parents = heapq.heappop(self.waiting)
            is_current = all(rule.is_active for rule in parents)
            if is_current and sum(map(self._add, self._with_cyclic_overlaps(certificate))):
                goal, more = self._reduced(goal)
                used += more
                if more:
                    self._notice(goal)
        return goal, used

    def _with_cyclic_overlaps(self, certificate: Certificate) -> list[Certificate]:
        """A zero and, if it is a trace, its difference from each other way to rewrite that."""
        found = [certificate]
        if isinstance(certificate, Traced) and (terms := self._zero(certificate).terms):
            own = Multiple(UNIT, (), (), certificate, ())
            for other in self._matches(lead := max(terms, key=self.order)):
                found.append(Combination(SCALAR, (own, other._replace(coefficient=-terms[lead]))))
        return found

    def _order(self, monomial: Monomial) -> tuple[int, int, Word, int, list[tuple[int, Word, int]]]:
        """By the letters in all, traces included; then by the word; then by the atoms."""
        atoms, word = monomial
        words = map(self._traced_word, atoms)
        keys = sorted(((len(w), w, a) for w, a in zip(words, atoms)), reverse=True)
        return len(word) + sum(key[0] for key in keys), len(word), word, len(atoms), keys

    def _traced_word(self, atom: int) -> Word:
        found = self.ring.atoms[atom]
        return found.part if found.kind == "trace" else ()

    def _zero(self, certificate: Certificate) -> Polynomial:
        if certificate not in self.zeros:
            match certificate:
                case Transposed(premise):
                    found = self.ring.transpose(self._zero(premise))
                case Traced(premise):
                    found = self.ring.trace(self._zero(premise))
                case Combination(shape, multiples):
                    found = Polynomial(
                        shape, (t for x in multiples for t in self._terms(x).items())
                    )
            self.zeros[certificate] = found
        return self.zeros[certificate]

    def _terms(self, x: Multiple) -> dict:
        premise = self._zero(x.premise)
        self.work += len(premise.terms)
        terms = self.ring.multiple(x.coefficient, x.atoms, x.left, premise, x.right)
        return Polynomial(SCALAR, terms).terms

    # Rewriting

    def _reduced(self, p: Polynomial) -> tuple[Polynomial, list[Multiple]]:
        """The remainder, and the multiples of rules that were subtracted."""
        terms, done, used = dict(p.terms), {}, []
        while terms:
            self.work += 1
            lead = max(terms, key=self.order)
            for multiple in self._matches(lead):
                zero = self._terms(multiple)
                if zero and max(zero, key=self.order) == lead:
                    factor = terms[lead] / zero[lead]
                    used.append(multiple._replace(coefficient=factor))
                    for monomial, c in zero.items():
                        terms[monomial] = terms.get(monomial, 0) - factor * c
                        if not terms[monomial]:
                            del terms[monomial]
                    break
            else:
                done[lead] = terms.pop(lead)
        return Polynomial(p.shape, done.items()), used

    def _matches(self, monomial: Monomial) -> Iterator[Multiple]:
        atoms, word = monomial
        for start, end, rule in self._found_in(word, len(word), len(word)):
            if _divides(rule.atoms, atoms):
                yield rule.times(_without(atoms, rule.atoms), word[:start], word[end:])
        for rule in self.by_word.get((), ()):
            if _divides(rule.atoms, atoms):
                yield rule.times(_without(atoms, rule.atoms), word)
        for atom in dict.fromkeys(atoms):
            cycle, others = self._traced_word(atom), _without(atoms, (atom,))
            for turn in (cycle, self.ring.flipped(cycle)) if cycle else ():
                for start, end, rule in self._found_in(turn + turn, len(turn), len(turn)):
                    if _divides(rule.atoms, others):
                        traced = self._traced(rule, (turn + turn)[end : start + len(turn)])
                        yield Multiple(UNIT, _without(others, rule.atoms), word, traced, ())

    def _found_in(
        self, word: Word, starts: int, longest: int
    ) -> Iterator[tuple[int, int, Rewrite]]:
        for start in range(starts):
            for end in range(start + 1, min(len(word), start + longest) + 1):
                for rule in self.by_word.get(word[start:end], ()):
                    yield start, end, rule

    def _traced(self, rule: Rewrite, rest: Word) -> Certificate:
        shape = Shape(rule.shape.rows, rule.shape.rows)
        return Traced(Combination(shape, (rule.times(right=rest),)))

    # New rules

    def _add(self, certificate: Certificate) -> bool:
        """Make a rule of a zero, unless the rules so far already reduce it."""
        zero = self._zero(certificate)
        rest, used = self._reduced(zero)
        if not rest or len(rest.terms) > MAX_RULE_TERMS:
            return False
        # A leading multiple of the identity would match everywhere, so a word leads if it can.
        lead = max([m for m in rest.terms if m[1]] or rest.terms, key=self.order)
        scale = 1 / rest.terms[lead]
        if any(rule.atoms == lead[0] for rule in self.by_word.get(lead[1], ())):
            return False
        steps = [x._replace(coefficient=-scale * x.coefficient) for x in used]
        whole = Combination(rest.shape, (Multiple(scale, (), (), certificate, ()), *steps))
        self.zeros[whole] = rest.scaled(scale)
        new = Rewrite(*lead, whole, rest.shape)
        stale = [rule for rule in self.rules if self._rewrites(new, rule)]
        for rule in stale:
            rule.is_active = False
            self.rules.remove(rule)
            self.by_word[rule.word].remove(rule)
        self.rules.append(new)
        self.by_word[new.word].append(new)
        self.unpaired.append(new)
        for rule in stale:
            self._add(rule.certificate)
        return True

    def _rewrites(self, new: Rewrite, old: Rewrite) -> bool:
        if not _divides(new.atoms, old.atoms):
            return False
        if not new.word or any(True for _ in _places(new.word, old.word)):
            return True
        cycles = [w for w in map(self._traced_word, old.atoms) if len(w) >= len(new.word)]
        turns = (turn for cycle in cycles for turn in (cycle, self.ring.flipped(cycle)))
        return not new.atoms and any(True for turn in turns for _ in _places(new.word, turn * 2))

    # Overlaps

    def _wait(self, degree: int, certificate: Certificate, *parents: Rewrite) -> None:
        heapq.heappush(self.waiting, (degree, next(self.tickets), certificate, parents))

    def _degree(self, atoms: Atoms, word: Word) -> int:
        return len(word) + sum(len(self._traced_word(atom)) or 1 for atom in atoms)

    def _shape(self, word: Word) -> Shape:
        letters = self.ring.letters
        return Shape(letters[word[0]].shape.rows, letters[word[-1]].shape.cols) if word else SCALAR

    def _notice(self, p: Polynomial) -> None:
        """Take note of the traces in a polynomial, which the rules may overlap."""
        for word in [self._traced_word(atom) for atoms, _ in p.terms for atom in atoms]:
            if word and not self.ring.cuts(word, ONE):
                if not self.has_traces:
                    self.has_traces = True
                    for rule in self.rules:
                        self._trace(rule)
            elif word and word not in self.scalars:
                for turn in dict.fromkeys((word, self.ring.flipped(word))):
                    self.scalars[turn] = None
                    for rule in self.rules:
                        self._close(rule, turn)

    def _pair(self, new: Rewrite) -> None:
        if not new.is_active:
            return
        self._wait(self._degree(new.atoms, new.word), Transposed(new.certificate), new)
        for old in self.rules:
            if old not in self.unpaired:
                self._overlap(new, old)
                if old is not new:
                    self._overlap(old, new)
        for word in self.scalars:
            self._close(new, word)
        if self.has_traces:
            self._trace(new)
        if len(self.rules) <= 2 * len(self.relations):
            self._notice(self.zeros[new.certificate])

    def _overlap(self, a: Rewrite, b: Rewrite) -> None:
        """Queue the S-polynomials in which b's word starts inside a's."""
        self.work += 1
        if b.word:
            u, v = a.word, b.word
            starts = [i for i in range(a is b, len(u)) if u[i : i + len(v)] == v[: len(u) - i]]
        else:
            starts = [0] if a is not b and set(a.atoms) & set(b.atoms) else []
        for start in starts:
            word = a.word + b.word[len(a.word) - start :]
            first = a.times(extra := _without(b.atoms, a.atoms), (), word[len(a.word) :])
            second = b.times(_without(a.atoms, b.atoms), word[:start], word[start + len(b.word) :])
            pair = Combination(self._shape(word), (first, second._replace(coefficient=-UNIT)))
            self._wait(self._degree(a.atoms + extra, word), pair, a, b)

    def _close(self, rule: Rewrite, closed: Word) -> None:
        """Queue the multiples of a rule that complete a 1 by 1 word at either end of it."""
        word = rule.word
        for cut in self.ring.cuts(word, ONE):
            head, tail = word[:cut], word[cut:]
            sides: list[tuple[Word, Word]] = []
            sides += [((), closed[len(tail) :])] if tail and closed[: len(tail)] == tail else []
            sides += [(closed[: -len(head)], ())] if head and closed[-len(head) :] == head else []
            for left, right in sides:
                whole = left + word + right
                multiple = Combination(self._shape(whole), (rule.times((), left, right),))
                self._wait(self._degree(rule.atoms, whole), multiple, rule)

    def _trace(self, rule: Rewrite) -> None:
        """Queue the trace of a rule, alone and times one letter."""
        if not rule.word:
            return
        fitting = [(i,) for i, x in enumerate(self.ring.letters) if x.shape == rule.shape.T]
        for rest in [*([()] if rule.shape.is_square else []), *fitting]:
            if not rest or self.ring.letters[rest[0]].kind != "marker":
                degree = self._degree(rule.atoms, rule.word + rest) + 1
                self._wait(degree, self._traced(rule, rest), rule)
