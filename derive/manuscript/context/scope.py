"""What a manuscript has declared at each point: definitions, ranges, laws, shapes, independence.

A declaration holds in its own division (a section, exercise, proof or case) and in those within
it. A labelled equation may also be cited from anywhere.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from itertools import pairwise

from derive.manuscript.claims import WrittenClaim, is_named_quantity, is_numeral, quantities
from derive.manuscript.context.conventions import conventions
from derive.manuscript.context.definitions import Definition, Glossary
from derive.manuscript.context.laws import LawsInForce
from derive.manuscript.context.matrices import matrices_by_division
from derive.manuscript.context.ranges import read_range, relation
from derive.manuscript.context.statements import Independence, Statement, Statements
from derive.manuscript.linear import has_unknown
from derive.manuscript.reading.chains import Declaration, Outline, WrittenChain
from derive.manuscript.reading.divisions import Address
from derive.manuscript.reading.passages import Passage
from derive.manuscript.reading.pieces import DEFINING_SIGNS
from derive.manuscript.results import HOLDS, Step
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.symbols import letters_in
from derive.notation.tex.tokens import SIGNS, Unreadable, split
from derive.notation.tree import Node

MAX_HINTS = 30
MAX_RECENT = 12  # formulas between a law and a step that may be doubted by it
MAX_CONSTRAINT_SIZE = 12  # symbols and numbers

_INDEPENDENT = re.compile(r"independen|uncorrelated|\bi\.?i\.?d\b", re.IGNORECASE)


@dataclass
class TextScope:
    """What is declared in one division and those around it.

    To add a kind of declaration, add a field that `copy` can duplicate, and fill it in `declare`
    (it then holds throughout the division) or in `learn` (from that line on).
    """

    glossary: Glossary = field(default_factory=Glossary)
    calculations: dict[Node | None, Definition] = field(default_factory=dict)  # by their first side
    hints: deque[Node] = field(default_factory=lambda: deque(maxlen=MAX_HINTS))  # ranges to try
    tied: set[frozenset[str]] = field(default_factory=set)  # quantities under one constraint
    laws: dict[str, list[Declaration]] = field(default_factory=dict)  # by the letter drawn
    statements: list[Statement] = field(default_factory=list)  # on laws, moments and densities
    independence: list[Independence] = field(default_factory=list)
    matrices: set[str] = field(default_factory=set)
    has_independence: bool = False  # the prose calls some variables independent

    def inner(self) -> "TextScope":
        """The scope of a division that begins here."""
        return TextScope(**{name: copy(value) for name, value in vars(self).items()})

    def declare(self, declaration: Declaration) -> None:
        r"""Take in `X \sim N(0, 1)`, `p \in (0, 1)` or `k = 0, \dots, n`."""
        for letter in drawn_letters(declaration):
            self.laws[letter] = [*self.laws.get(letter, ()), declaration]
        with suppress(Unreadable):
            stated = read_range(declaration.tokens, Context())
            self.hints += stated.relations
            numbers = {x for r in stated.relations for x in tree.walk(r) if is_numeral(x)}
            if len(numbers) == 2:  # on a set such as {0, 1}, far more things are identities
                self.tied |= {frozenset({name}) for name in stated.integers}

    def continued(self, head: Node | None) -> list[Definition]:
        """Where an earlier chain ended that began with the same side, such as `log p(y)`."""
        found = self.calculations.get(head)
        return [found] if found and not is_named_quantity(found.quantity) else []

    def says_more_of(self, names: set[str]) -> bool:
        """Does the text give a law or independence that may bear on these symbols?"""
        return self.has_independence or any(name.partition("_")[0] in self.laws for name in names)

    def learn(
        self, chain: WrittenChain, sides: Sequence[Node | None], steps: Sequence[Step]
    ) -> list[Definition]:
        """Take in what a chain states, but not what is false in it or true anyway."""
        line = chain.passage.source.line(chain.signs[0].at)
        equal = [sign.text == "=" or sign.text in DEFINING_SIGNS for sign in chain.signs]
        learned = []
        for i, ((left, right), step) in enumerate(zip(pairwise(sides), steps)):
            is_identity = step.status in HOLDS and not step.conditions
            if left and not right and equal[i]:
                self.glossary.supersede(left)
            if not (left and right) or is_identity or step.status == "refuted":
                continue
            if equal[i]:
                last = sides[[*equal, False].index(False, i)]
                learned += self._learn_equation(WrittenClaim(left, "=", right), last, chain, line)
                if step.status not in (*HOLDS, "doubtful"):
                    self._learn_constraint(WrittenClaim(left, "=", right), chain, line)
            elif chain.passage.inline and chain.signs[i].text in SIGNS:
                self.hints.append(relation(left, SIGNS[chain.signs[i].text], right))
        if all(equal) and not any(step.status == "refuted" for step in steps):
            learned += _either_way(sides[0], sides[-1], line)
            if (head := sides[0]) and (last := sides[-1]) and has_unknown(head):
                self.calculations[head] = Definition(head, last, line, local=True)
        return learned

    def _learn_equation(
        self, claim: WrittenClaim, last: Node | None, chain: WrittenChain, line: int
    ) -> list[Definition]:
        """A named quantity stands for the side next to it, and for the last of its chain."""
        local = not all(map(quantities, (*claim.sides, last or claim.right)))  # numbers change
        learned = self.glossary.learn(claim.right, claim.left, line, local)
        for value in filter(None, dict.fromkeys((claim.right, last))):
            learned += self.glossary.learn(claim.left, value, line, local)
        return learned

    def _learn_constraint(self, claim: WrittenClaim, chain: WrittenChain, line: int) -> None:
        if claim.quantities and not claim.defines:
            self.tied.add(frozenset(claim.quantities))
            if len(chain.signs) == 1 and claim.is_explicit and claim.size < MAX_CONSTRAINT_SIZE:
                self.glossary.learn_constraint(claim, line)


class Scopes:
    """The scope of each division, and the equations that each label stands for."""

    def __init__(self, outline: Outline) -> None:
        self.labelled: dict[str, list[Definition]] = defaultdict(list)
        self.anywhere = Glossary()  # can excuse a failure, but proves nothing
        self._matrices = matrices_by_division(outline)
        self.matrices_anywhere = set().union(*self._matrices.values())
        self._declarations: dict[Address, list[Declaration]] = defaultdict(list)
        for declaration in outline.declarations:
            self._declarations[declaration.passage.address].append(declaration)
        self._independent = {p.address for p in outline.passages if _INDEPENDENT.search(p.before)}
        self._statements = Statements(outline)
        self._stated: dict[Address, TextScope] = defaultdict(TextScope)
        for statement in self._statements.laws:
            self._stated[statement.passage.address].statements.append(statement)
        for independence in self._statements.independence:
            self._stated[independence.passage.address].independence.append(independence)
        self._entered: dict[Address, TextScope] = {}

    def at(self, address: Address) -> TextScope:
        """The scope of a division, as far as the manuscript has been read."""
        if address not in self._entered:
            scope = self.at(address[:-1]).inner() if address else TextScope()
            scope.matrices |= self._matrices.get(address, set())
            scope.statements += self._stated[address].statements
            scope.independence += self._stated[address].independence
            scope.has_independence |= address in self._independent
            for declaration in self._declarations[address]:
                scope.declare(declaration)
            self._entered[address] = scope
        return self._entered[address]

    def laws_at(self, passage: Passage) -> LawsInForce:
        """What has been said of random variables by the end of the sentence of a passage."""
        scope, numbers = self.at(passage.address), self._statements.numbers
        here = numbers[id(passage)]
        sentence = self._statements.sentences[here]
        latest: dict[str, Statement] = {}
        for statement in scope.statements:
            number, is_new = numbers[id(statement.passage)], statement.variable not in latest
            if number <= here or (is_new and number <= sentence.numbers[-1]):
                latest[statement.variable] = statement
        recent = {x for x in latest if self._is_recent(latest[x], here)}
        independent = [
            x.letters for x in scope.independence if numbers[id(x.passage)] <= sentence.numbers[-1]
        ]
        return LawsInForce(latest, independent, recent, sentence.text)

    def _is_recent(self, statement: Statement, here: int) -> bool:
        """Is it a few formulas back, with no other law named in the words since?"""
        start = self._statements.numbers[id(statement.passage)]
        if here - start > MAX_RECENT:
            return False
        since = self._statements.passages[start + 1 : here + 1]
        words = (word for x in since for word in re.findall(r"\b[A-Za-z]{5,}", x.before))
        named = {law.family for word in words for law in conventions(word)[:1]}
        return not statement.laws or named <= {law.family for law in statement.laws}

    def letters_near(self, chain: WrittenChain) -> set[str]:
        """The letters of a chain's ranges, and of the formulas in scope before and after it."""
        here, passages = self._statements.numbers[id(chain.passage)], self._statements.passages
        near = passages[max(0, here - MAX_RECENT) : here + MAX_RECENT // 2]
        near = [x for x in near if x.address == chain.passage.address[: len(x.address)]]
        formulas = [*chain.ranges, *(x.tokens for x in near if x is not chain.passage)]
        return {letter for tokens in formulas for letter in letters_in(tokens)}

    def learn(
        self, chain: WrittenChain, sides: Sequence[Node | None], steps: Sequence[Step]
    ) -> None:
        """Take a chain into its scope, and file it under its labels."""
        learned = self.at(chain.passage.address).learn(chain, sides, steps)
        for definition in learned:
            if is_named_quantity(definition.quantity):
                self.anywhere.add(definition)
        for label in chain.passage.labels:
            self.labelled[label] += learned


def drawn_letters(declaration: Declaration) -> list[str]:
    r"""The X and Y of `X_i, Y \mid \theta \sim ...`."""
    subject, *law = split(declaration.tokens, r"\sim")
    return letters_in(split(subject, "_", "|", r"\mid", "=")[0]) if law else []


def _either_way(left: Node | None, right: Node | None, line: int) -> Iterator[Definition]:
    """An equation that is cited may be used in either direction, whatever its form."""
    for old, new in ((left, right), (right, left)):
        if old and new and quantities(old) and old not in tree.walk(new):
            yield Definition(old, new, line)
