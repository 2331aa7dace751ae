"""Check every step of a manuscript, in reading order."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from derive.catalog.loading import load
from derive.errors import InputError
from derive.manuscript.chains import Chain, Outline
from derive.manuscript.claims import APPROXIMATE, Claim, is_named_quantity, is_numeral, unbracketed
from derive.manuscript.definitions import Glossary
from derive.manuscript.document import Document, Side
from derive.manuscript.evidence import Setting
from derive.manuscript.judge import DEFINITION, Judge
from derive.manuscript.linear import averaged, constants
from derive.manuscript.modelled import Vocabulary
from derive.manuscript.passages import Passage, find_passages
from derive.manuscript.pieces import DEFINING_SIGNS
from derive.manuscript.ranges import Range, read_range, relation, with_range
from derive.manuscript.results import HOLDS, Report, Step
from derive.manuscript.trial import Trial
from derive.model import Model
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.tokens import SIGNS, Tokens, Unreadable
from derive.notation.tree import Node
from derive.proof import Assumptions

MOST_HINTS = 30

_SIGNS = {**SIGNS, r"\approx": APPROXIMATE}
_ABOUT_EQUAL = ("=", r"\approx")
_ASKED = Step("skipped", "A comment asks to skip it.")


def check(
    path: str | PathLike[str],
    assume: str = "",
    model: Model | str | PathLike[str] | None = None,
    strict: bool = False,
) -> Report:
    """Check the equations of a .tex, .md, .qmd, .Rmd or .ipynb file.

    `assume` states facts about its symbols. `model`, a Model, a catalog name or a model file, gives
    Pr, E, Var and named quantities their meaning. `strict` takes every step as a claimed identity
    under exactly the stated assumptions.
    """
    passages = find_passages(Path(path))
    outline = Outline(passages)
    model = load(model) if isinstance(model, str | PathLike) else model
    facts = model.assuming(assume) if model else Assumptions(assume)
    document = Document(outline, strict)
    checker = _Checker(document, dict(_facts(passages, facts)), model and Vocabulary(model))
    checker.note(outline.declarations)
    return Report(
        [step for number, c in enumerate(outline.chains, 1) for step in checker.steps(c, number)]
    )


class _Checker:
    def __init__(
        self, document: Document, facts: dict[int, Assumptions], model: Vocabulary | None
    ) -> None:
        self.document, self.strict = document, document.strict
        self.facts, self.model = facts, model
        self.glossary = Glossary()
        self.hints: list[Node] = []
        self.constrained: list[set[str]] = []
        document.usage.functions |= model.functions if model else set()

    def note(self, declarations: list[Tokens]) -> None:
        """Remember the sets in which symbols are said to lie."""
        for tokens in declarations:
            with suppress(Unreadable):
                stated = read_range(tokens, Context())
                self.hints += stated.relations
                self.constrained += [{name} for name in stated.integers if _is_pair(stated)]

    def steps(self, chain: Chain, number: int) -> Iterator[Step]:
        passage = chain.passage
        source = passage.source
        if passage.fault:
            line = source.line(passage.fault.at)
            yield replace(_skipped(passage.fault), file=str(source.path), line=line, chain=number)
            return
        facts = self.facts[id(passage)]
        context = self.document.context(
            chain, facts.names | (self.model.symbols if self.model else set())
        )
        sides = self.document.sides(chain, context)
        nodes = [
            None if isinstance(side, Unreadable) else unbracketed(side[0].node) for side in sides
        ]
        facts, understood = _ranged(facts, chain, context)
        read = [node for node in nodes if node]
        self.document.random.update(*map(averaged, read))
        fixed = constants(read, self.document.random)
        trial = Trial(facts, fixed, self.hints[-MOST_HINTS:])
        setting = Setting(trial, self.glossary, self.constrained, alone=len(chain.signs) == 1)
        setting.posed = not understood or (setting.alone and chain.posed)
        setting.special = chain.special
        judge, found = Judge(setting), []
        for i, sign in enumerate(chain.signs):
            step = _ASKED if passage.skip else self.step(judge, sides[i], sign.text, sides[i + 1])
            if step.status == "refuted" and not understood:
                step = Step("undecided", "A remark may restrict it.", step.read_as)
            found.append(step)
            left = nodes[i]
            named = left is not None and is_named_quantity(left)
            setting.calculating = named or step.status in (*HOLDS, "refuted")
            judge.earlier = [*judge.earlier, left] if left and sign.text in _ABOUT_EQUAL else []
            yield replace(step, file=str(source.path), line=source.line(sign.at), chain=number)
        if not (self.strict or chain.qualified or passage.skip):
            self.learn(chain, nodes, found)

    def step(self, judge: Judge, left: Side, sign: str, right: Side) -> Step:
        if sign in DEFINING_SIGNS:
            return DEFINITION
        try:
            if sign not in _SIGNS:
                raise Unreadable(0, f"{sign} does not claim an identity or an inequality")
            if isinstance(left, Unreadable):
                raise left
            if isinstance(right, Unreadable):
                raise right
            readings = self.document.claims(left, _SIGNS[sign], right)
        except Unreadable as error:
            return _skipped(error)
        try:
            step = self.model.decide(readings, judge, self.strict) if self.model else None
            return step or (judge.strictly if self.strict else judge.fairly)(readings)
        except Exception as error:  # a failure at one step must not cost the other steps
            return Step("undecided", f"Checking it failed: {error!r:.200}", str(readings[0]))

    def learn(self, chain: Chain, nodes: list[Node | None], steps: list[Step]) -> None:
        """Remember what a chain defines or constrains, for the steps after it."""
        line = chain.passage.source.line(chain.signs[0].at)
        equal = [sign.text == "=" or sign.text in DEFINING_SIGNS for sign in chain.signs]
        for i, (left, right) in enumerate(zip(nodes, nodes[1:])):
            if not (left and right) or steps[i].status == "refuted":
                continue
            if chain.signs[i].text in SIGNS and not equal[i] and chain.passage.inline:
                self.hints.append(relation(left, SIGNS[chain.signs[i].text], right))
            if not equal[i] or (steps[i].status in HOLDS and not steps[i].conditions):
                continue
            end = next((k for k in range(i, len(equal)) if not equal[k]), len(equal))
            local = chain.passage.inline and (is_numeral(left) or is_numeral(right))
            self.glossary.learn(right, left, line, local)
            for value in filter(None, dict.fromkeys((right, nodes[end]))):
                self.glossary.learn(left, value, line, local)
            claim = Claim(left, "=", right)
            if not claim.defines and steps[i].status not in HOLDS:
                names = set(claim.quantities)
                self.constrained += [names] if names else []
                if len(steps) == 1 and claim.is_explicit and claim.size < 12:
                    self.glossary.learn_constraint(claim, line)


def _is_pair(stated: Range) -> bool:
    """Is it a range such as {0, 1}, in which many more things are identities?"""
    return len(stated.relations) == 2 and all(
        isinstance(r, tree.Relation) and isinstance(r.sides[1], tree.Number)
        for r in stated.relations
    )


def _skipped(error: Unreadable) -> Step:
    return Step("skipped", f"Not read: {error.reason}.")


def _facts(passages: list[Passage], given: Assumptions) -> Iterator[tuple[int, Assumptions]]:
    """The facts at each passage. A comment that contradicts earlier ones replaces them."""
    facts = given
    for passage in passages:
        for place, text in passage.assumptions:
            try:
                facts = facts.assuming(text)
                if facts.is_contradictory():
                    facts = Assumptions(", ".join(filter(None, (given.text, text))))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        yield id(passage), facts


def _ranged(facts: Assumptions, chain: Chain, context: Context) -> tuple[Assumptions, bool]:
    """The facts with the ranges that trail a chain, and whether all that trails it is understood."""
    understood = not chain.qualified
    for tokens in chain.ranges:
        try:
            narrower = with_range(facts, read_range(tokens, replace(context, liberal=False)))
        except (Unreadable, InputError):
            understood = False
            continue
        if narrower.is_contradictory():
            understood = False
        else:
            facts = narrower
    return facts, understood
