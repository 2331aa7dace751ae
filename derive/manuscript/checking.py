"""Check every step of a manuscript, in reading order."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from os import PathLike
from pathlib import Path
from typing import cast

from derive.catalog.loading import load
from derive.errors import InputError
from derive.manuscript.claims import APPROXIMATE, PROPORTIONAL, WrittenClaim, unbracketed
from derive.manuscript.context.conventions import conventions
from derive.manuscript.context.definitions import Definition
from derive.manuscript.context.document import Document, Side
from derive.manuscript.context.matrices import is_matrix_algebra
from derive.manuscript.context.ranges import read_range, with_range
from derive.manuscript.context.scope import Scopes, TextScope
from derive.manuscript.judging import law_tables
from derive.manuscript.judging.evidence import Setting
from derive.manuscript.judging.judge import DEFINITION, Judge
from derive.manuscript.judging.matrix_calls import MatrixTrial
from derive.manuscript.judging.modelled import Vocabulary
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.reading.chains import Outline, WrittenChain, references
from derive.manuscript.reading.passages import Passage, find_passages
from derive.manuscript.reading.pieces import DEFINING_SIGNS
from derive.manuscript.results import FAILS, NOT_READ, Report, Step
from derive.manuscript.wording import in_authors_terms
from derive.model import Model
from derive.notation import tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import readings, survey
from derive.notation.tex.tokens import SIGNS, Token, Tokens, Unreadable, flattened, split
from derive.notation.tree import Node
from derive.proof import Assumptions
from derive.proof.claims.matrices import states_a_scalar_law

GLOSSES = 4  # definitions after a chain, as in "where q = 1 - p", that it may use
MAX_MARGIN = 200  # characters of its lines that are shown on each side of a step

_SIGNS = {**SIGNS, r"\approx": APPROXIMATE, r"\propto": PROPORTIONAL}
# What may be written over a sign, without its fonts, to change its meaning.
_IN_LAW = re.compile(r"d|D|L|law|dist|distr|distribution|p|P")
_BY_DEFINITION = re.compile(r"[Dd]ef|df|Delta|triangle")
_POSED = re.compile(r"[?!]|set")
_GIVES_A_REASON = re.compile(r"\b(by|from|using|since|because|assum\w+|independen\w+)\b|=", re.I)

Progress = Callable[[Sequence[WrittenChain]], Iterable[WrittenChain]]


def check(
    path: str | PathLike[str],
    assume: str = "",
    model: Model | str | PathLike[str] | None = None,
    strict: bool = False,
    *,
    macros: Sequence[str | PathLike[str]] | str | PathLike[str] = (),
    progress: Progress = iter,
) -> Report:
    """Check the equations of a .tex, .md, .qmd, .Rmd, .Rnw or .ipynb file.

    `assume` states facts about its symbols. `model`, a Model, a catalog name or a model file, gives
    Pr, E, Var and named quantities their meaning. `strict` takes every step as a claimed identity
    under exactly the stated assumptions. `macros` are files of TeX or MathJax macros.
    `progress`, such as `tqdm`, is wrapped around the chains.
    """
    files = [macros] if isinstance(macros, str | PathLike) else macros
    outline = Outline(find_passages(Path(path), list(map(Path, files))))
    model = load(model) if isinstance(model, str | PathLike) else model
    if states_a_scalar_law(assume):
        model, assume = cast(Model, (model or Model("Laws")).with_laws(assume)[0]), ""
    facts = model.assuming(assume) if model else Assumptions(assume)
    return Report(list(_Checker(outline, facts, model, strict).steps(progress)))


class _Checker:
    def __init__(
        self, outline: Outline, facts: Assumptions, model: Model | None, strict: bool
    ) -> None:
        self.chains, self.strict = outline.chains, strict
        self.facts = dict(_facts(outline.passages, facts))
        self.document, self.scopes = Document(outline, strict), Scopes(outline)
        self.model = Vocabulary(model) if model else None
        self.document.usage.functions |= self.model.functions if self.model else set()

    def steps(self, progress: Progress) -> Iterator[Step]:
        for number, chain in enumerate(progress(self.chains), 1):
            if fault := chain.passage.fault:
                start, end = chain.passage.start, chain.passage.end
                source = chain.passage.source.text[start : min(end, start + MAX_MARGIN)]
                step = replace(_skipped(fault), source=source, source_offset=start)
                yield _placed(step, chain, number, fault.at)
                continue
            if chain.passage.cells:
                yield from self.row(chain, number)
                continue
            try:
                following = self.chains[number : number + GLOSSES]
                for gloss in takewhile(lambda c: c.explains, following):
                    self.learn(gloss, self.sides(gloss, self.context(gloss)), [DEFINITION])
                steps = self.decide(chain)
            except Exception:  # a fault at one chain must not cost the others
                steps = [_fault()] * len(chain.signs)
            for place, (sign, step) in enumerate(zip(chain.signs, steps)):
                tokens = [*chain.sides[place], sign, *chain.sides[place + 1]]
                start, source = _excerpt(chain.passage, tokens)
                step = replace(in_authors_terms(step), source=source, source_offset=start)
                yield _placed(step, chain, number, sign.at)

    def row(self, chain: WrittenChain, number: int) -> Iterator[Step]:
        """A step for each cell in a row of a table, if the row names a known law."""
        passage = chain.passage
        if passage.skip or not conventions(passage.law):
            return
        context = Context(near=survey(passage.cells.values(), Context(opaque=True)), opaque=True)
        steps, cells = {}, {}
        for role, tokens in passage.cells.items():
            try:
                cells[role] = [unbracketed(x.node) for x in readings(tokens, context)]
            except Unreadable as error:
                steps[role] = _skipped(error)
        try:
            steps |= law_tables.verdicts(passage.law, cells, Trial(self.facts[id(passage)], (), ()))
        except Exception:  # a fault at one row must not cost the others
            steps |= dict.fromkeys(cells, _fault())
        for role, tokens in passage.cells.items():
            start, source = _excerpt(passage, tokens)
            step = replace(in_authors_terms(steps[role]), source=source, source_offset=start)
            yield _placed(step, chain, number, max(tokens[0].at, start))

    def sides(self, chain: WrittenChain, context: Context) -> list[Side]:
        return self.document.sides(chain, context, self.scopes.at(chain.passage.address).matrices)

    def context(self, chain: WrittenChain) -> Context:
        declared = self.facts[id(chain.passage)].names
        return self.document.context(
            chain, declared.union(self.model.symbols if self.model else ())
        )

    def decide(self, chain: WrittenChain) -> list[Step]:
        if chain.passage.skip:
            return [Step("skipped", "A comment asks to skip it.")] * len(chain.signs)
        context = self.context(chain)
        sides, scope = self.sides(chain, context), self.scopes.at(chain.passage.address)
        facts, understood = _ranged(self.facts[id(chain.passage)], chain, context)
        usual = _usual(sides)
        fixed = self.document.not_random(filter(None, usual))
        trial = MatrixTrial(facts, fixed, scope.hints, scope.matrices)
        alone = len(chain.signs) == 1
        judge = Judge(
            Setting(trial, scope, self.scopes.anywhere, alone, special=chain.special), head=usual[0]
        )
        judge.setting.laws = self.scopes.laws_at(chain.passage)
        judge.setting.line = chain.passage.source.line(chain.passage.start)
        judge.setting.nearby = partial(self.scopes.letters_near, chain)
        steps: list[Step] = []
        for place, (sign, (left, right)) in enumerate(zip(chain.signs, pairwise(sides))):
            is_asked = _POSED.fullmatch(_mark(sign)) is not None
            judge.setting.posed = not understood or (alone and chain.posed) or is_asked
            self.cite(judge.setting, chain, place)
            judge.continued = (
                _just_named(chain, usual, steps, scope) if place else scope.continued(usual[0])
            )
            judge.setting.may_hold_matrices = any(
                is_matrix_algebra(node, self.scopes.matrices_anywhere)
                for node in filter(None, usual[place : place + 2])
            )
            step = _no_claim(chain, place) or self.step(judge, left, sign, right)
            if step.status in FAILS and not understood:
                step = Step("undecided", "A remark may restrict it.", step.read_as)
            steps.append(step)
            judge.move_on(usual[place], sign.text in ("=", r"\approx"), step)
        self.learn(chain, sides, steps)
        return steps

    def cite(self, setting: Setting, chain: WrittenChain, place: int) -> None:
        """Take in the reason that the text gives for a step, and the equations that it cites."""
        remark = chain.justification(place)
        labels = references(f"{remark} {chain.lead_in}")
        setting.cited = [x for label in labels for x in self.scopes.labelled.get(label, ())]
        setting.justified = bool(
            labels or chain.signs[place].words or _GIVES_A_REASON.search(remark)
        )

    def learn(self, chain: WrittenChain, sides: list[Side], steps: list[Step]) -> None:
        in_law = any(_IN_LAW.fullmatch(_mark(sign)) for sign in chain.signs)
        if not (self.strict or chain.qualified or chain.passage.skip or in_law):
            self.scopes.learn(chain, _usual(sides), steps)

    def step(self, judge: Judge, left: Side, sign: Token, right: Side) -> Step:
        if sign.text in DEFINING_SIGNS or (
            _BY_DEFINITION.fullmatch(_mark(sign)) and not self.strict
        ):
            return DEFINITION
        if _IN_LAW.fullmatch(_mark(sign)):
            return Step("skipped", "Equality in law is not checked.")
        if sign.text not in _SIGNS:
            return Step("skipped", f"{sign.text} claims neither an identity nor an inequality.")
        try:
            claims = self.document.claims(left, _SIGNS[sign.text], right)
        except Unreadable as error:
            return _skipped(error)
        try:
            has_matrices = judge.setting.trial.has_matrices(claims[0])
            if has_matrices and claims[0].sign != "=":
                return Step("skipped", "Of matrix algebra, only equations are checked.")
            is_modelled = claims[0].sign != PROPORTIONAL and not has_matrices
            step = (
                self.model.decide(claims, judge, self.strict)
                if self.model and is_modelled
                else None
            )
            return step or (judge.strictly if self.strict else judge.fairly)(claims)
        except Exception:  # a fault at one step must not cost the others
            return _fault()


def _just_named(
    chain: WrittenChain, sides: list[Node | None], steps: list[Step], scope: TextScope
) -> list[Definition]:
    """In `Y = g(X) = cX`, the first step gives g(X) the meaning that the second uses."""
    place = len(steps)
    value, name, sign = sides[place - 1], sides[place], chain.signs[place - 1]
    if not (value and isinstance(name, tree.Name | tree.Apply) and sign.text == "="):
        return []
    known = scope.glossary.concerning(WrittenClaim(name, "=", name))
    if steps[-1].reason != DEFINITION.reason or any(x.value_at(name) for x in known):
        return []
    return [Definition(name, value, chain.passage.source.line(sign.at), local=True)]


def _no_claim(chain: WrittenChain, place: int) -> Step | None:
    r"""The verdict on `i = 1, \dots, n`, or on a sign that has words for one of its sides."""
    left, right = chain.sides[place : place + 2]
    if chain.passage.inline and not (left and right):
        return Step("skipped", "One side is missing.")
    is_list = chain.qualified and len(split(right, ",")) > 2
    return Step("skipped", "It lists values.") if is_list else None


def _fault() -> Step:
    """The verdict on a step whose check raised an exception. `python -X dev` raises it instead."""
    if sys.flags.dev_mode:
        raise
    return Step("undecided", "Checking it failed. That is a fault in derive, and not in the step.")


def _mark(sign: Token) -> str:
    r"""What is written over a sign, without fonts: `d` for `\overset{\mathrm{d}}{=}`."""
    return re.sub(r"\\(math[a-z]+|text[a-z]*|rm|tiny|small)|[{}\\. ]", "", sign.words)


def _placed(step: Step, chain: WrittenChain, number: int, at: int) -> Step:
    source = chain.passage.source
    line, column = source.line(at), source.column(at)
    return replace(step, file=str(source.path), line=line, column=column, offset=at, chain=number)


def _excerpt(passage: Passage, tokens: Tokens) -> tuple[int, str]:
    """Where the lines of a step begin in the source, and their text within the formula."""
    text = passage.source.text
    offsets = [token.at for token in flattened(tokens) if token.at]  # an unseen bracket has none
    first, last = min(offsets), max(offsets)
    start = max(text.rfind("\n", 0, first) + 1, min(first, passage.start), first - MAX_MARGIN)
    rest = text[last : last + MAX_MARGIN].partition("\n")[0]
    end = min(last + len(rest), passage.end) if last < passage.end else last + len(rest)
    return start, text[start:end].replace("\t", " ").rstrip()


def _usual(sides: list[Side]) -> list[Node | None]:
    return [None if isinstance(side, Unreadable) else unbracketed(side[0].node) for side in sides]


def _skipped(error: Unreadable) -> Step:
    return Step("skipped", f"{NOT_READ}{error.reason}.", unknown_macro=error.command)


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
