"""Check every step of a manuscript, in reading order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from os import PathLike
from pathlib import Path
from typing import cast

from derive.catalog.loading import load
from derive.errors import InputError
from derive.manuscript.claims import APPROXIMATE, unbracketed
from derive.manuscript.context.document import Document, Side
from derive.manuscript.context.memory import Memory
from derive.manuscript.context.ranges import read_range, with_range
from derive.manuscript.judging.evidence import Setting
from derive.manuscript.judging.judge import DEFINITION, Judge
from derive.manuscript.judging.modelled import Vocabulary
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.reading.chains import Outline, WrittenChain
from derive.manuscript.reading.passages import Passage, find_passages
from derive.manuscript.reading.pieces import DEFINING_SIGNS
from derive.manuscript.results import Report, Step
from derive.model import Model
from derive.notation.tex.cursor import Context
from derive.notation.tex.tokens import SIGNS, Unreadable
from derive.notation.tokens import states_a_law
from derive.notation.tree import Node
from derive.proof import Assumptions

GLOSSES = 4  # definitions after a chain, as in "where q = 1 - p", that it may use

_SIGNS = {**SIGNS, r"\approx": APPROXIMATE}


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
    outline = Outline(find_passages(Path(path)))
    model = load(model) if isinstance(model, str | PathLike) else model
    if states_a_law(assume):
        model, assume = cast(Model, (model or Model("Laws")).with_laws(assume)[0]), ""
    facts = model.assuming(assume) if model else Assumptions(assume)
    return Report(list(_Checker(outline, facts, model, strict).steps()))


class _Checker:
    def __init__(
        self, outline: Outline, facts: Assumptions, model: Model | None, strict: bool
    ) -> None:
        self.chains, self.strict = outline.chains, strict
        self.facts = dict(_facts(outline.passages, facts))
        self.document, self.memory = Document(outline, strict), Memory(outline.declarations)
        self.model = Vocabulary(model) if model else None
        self.document.usage.functions |= self.model.functions if self.model else set()

    def steps(self) -> Iterator[Step]:
        for number, chain in enumerate(self.chains, 1):
            source, fault = chain.passage.source, chain.passage.fault
            if fault:
                found = [(fault.at, _skipped(fault))]
            else:
                for gloss in takewhile(
                    lambda c: c.explains, self.chains[number : number + GLOSSES]
                ):
                    self.learn(gloss, self.document.sides(gloss, self.context(gloss)), [DEFINITION])
                found = list(zip((sign.at for sign in chain.signs), self.decide(chain)))
            for at, step in found:
                yield replace(step, file=str(source.path), line=source.line(at), chain=number)

    def context(self, chain: WrittenChain) -> Context:
        declared = self.facts[id(chain.passage)].names
        return self.document.context(
            chain, declared.union(self.model.symbols if self.model else ())
        )

    def decide(self, chain: WrittenChain) -> list[Step]:
        if chain.passage.skip:
            return [Step("skipped", "A comment asks to skip it.")] * len(chain.signs)
        context = self.context(chain)
        sides = self.document.sides(chain, context)
        facts, understood = _ranged(self.facts[id(chain.passage)], chain, context)
        trial = Trial(
            facts, self.document.not_random(filter(None, _usual(sides))), self.memory.hints
        )
        alone = len(chain.signs) == 1
        posed = not understood or (alone and chain.posed)
        judge = Judge(Setting(trial, self.memory, alone, posed=posed, special=chain.special))
        steps = []
        for sign, (left, right), node in zip(chain.signs, pairwise(sides), _usual(sides)):
            step = self.step(judge, left, sign.text, right)
            if step.status == "refuted" and not understood:
                step = Step("undecided", "A remark may restrict it.", step.read_as)
            steps.append(step)
            judge.move_on(node, sign.text in ("=", r"\approx"), step)
        self.learn(chain, sides, steps)
        return steps

    def learn(self, chain: WrittenChain, sides: list[Side], steps: list[Step]) -> None:
        if not (self.strict or chain.qualified or chain.passage.skip):
            self.memory.learn(chain, _usual(sides), steps)

    def step(self, judge: Judge, left: Side, sign: str, right: Side) -> Step:
        if sign in DEFINING_SIGNS:
            return DEFINITION
        if sign not in _SIGNS:
            return Step("skipped", f"{sign} claims neither an identity nor an inequality.")
        try:
            readings = self.document.claims(left, _SIGNS[sign], right)
        except Unreadable as error:
            return _skipped(error)
        try:
            step = self.model.decide(readings, judge, self.strict) if self.model else None
            return step or (judge.strictly if self.strict else judge.fairly)(readings)
        except Exception as error:  # a failure at one step must not cost the other steps
            return Step("undecided", f"Checking it failed: {error!r:.200}", str(readings[0]))


def _usual(sides: list[Side]) -> list[Node | None]:
    return [None if isinstance(side, Unreadable) else unbracketed(side[0].node) for side in sides]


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


def _ranged(facts: Assumptions, chain: WrittenChain, context: Context) -> tuple[Assumptions, bool]:
    """The facts with the ranges that trail a chain, and whether all of those are understood."""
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
