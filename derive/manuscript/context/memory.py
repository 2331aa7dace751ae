"""What a manuscript has said so far: its definitions, constraints and ranges."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from derive.manuscript.claims import WrittenClaim, is_numeral
from derive.manuscript.context.definitions import Glossary
from derive.manuscript.context.ranges import read_range, relation
from derive.manuscript.reading.chains import WrittenChain
from derive.manuscript.reading.pieces import DEFINING_SIGNS
from derive.manuscript.results import HOLDS, Step
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.tokens import SIGNS, Tokens, Unreadable
from derive.notation.tree import Node

MAX_HINTS = 30
MAX_CONSTRAINT_SIZE = 12  # symbols and numbers


class Memory:
    """Definitions to put in, ranges to try, and the sets of quantities that are tied together."""

    def __init__(self, declarations: Sequence[Tokens]) -> None:
        self.glossary = Glossary()
        self.hints: deque[Node] = deque(maxlen=MAX_HINTS)
        self.tied: set[frozenset[str]] = set()
        for tokens in declarations:
            with suppress(Unreadable):
                stated = read_range(tokens, Context())
                self.hints += stated.relations
                numbers = {x for r in stated.relations for x in tree.walk(r) if is_numeral(x)}
                if len(numbers) == 2:  # on a set such as {0, 1}, far more things are identities
                    self.tied |= {frozenset({name}) for name in stated.integers}

    def learn(
        self, chain: WrittenChain, sides: Sequence[Node | None], steps: Sequence[Step]
    ) -> None:
        """Take in what a chain states, but not what is false in it or true anyway."""
        line = chain.passage.source.line(chain.signs[0].at)
        equal = [sign.text == "=" or sign.text in DEFINING_SIGNS for sign in chain.signs]
        for i, ((left, right), step) in enumerate(zip(pairwise(sides), steps)):
            is_identity = step.status in HOLDS and not step.conditions
            if not (left and right) or is_identity or step.status == "refuted":
                continue
            if equal[i]:
                last = sides[[*equal, False].index(False, i)]
                self._learn_equation(WrittenClaim(left, "=", right), last, chain, line)
                if step.status not in HOLDS:
                    self._learn_constraint(WrittenClaim(left, "=", right), chain, line)
            elif chain.passage.inline and chain.signs[i].text in SIGNS:
                self.hints.append(relation(left, SIGNS[chain.signs[i].text], right))

    def _learn_equation(
        self, claim: WrittenClaim, last: Node | None, chain: WrittenChain, line: int
    ) -> None:
        """A named quantity stands for the side next to it, and for the last of its chain."""
        local = chain.passage.inline and any(map(is_numeral, claim.sides))
        self.glossary.learn(claim.right, claim.left, line, local)
        for value in filter(None, dict.fromkeys((claim.right, last))):
            self.glossary.learn(claim.left, value, line, local)

    def _learn_constraint(self, claim: WrittenClaim, chain: WrittenChain, line: int) -> None:
        if claim.quantities and not claim.defines:
            self.tied.add(frozenset(claim.quantities))
            if len(chain.signs) == 1 and claim.is_explicit and claim.size < MAX_CONSTRAINT_SIZE:
                self.glossary.learn_constraint(claim, line)
