"""The one structure from which every format is written."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from derive.model import Chain, Equations, Model
from derive.model.exhibits import Erratum, Heading, Paragraph, Plot, Prose, Statement, Table
from derive.model.values import point_of, value_of
from derive.notation import Formula, as_node, plain, tree
from derive.notation.editing import names_in
from derive.notation.tokens import clauses
from derive.notation.tree import Node
from derive.proof import Verdict
from derive.report.conditions import worded

_BOUNDS = {"<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least ", "≈": "about "}


@dataclass(frozen=True)
class Row:
    """One line of a display: `left sign right`, and beside it the reason and the verdict."""

    left: Node | None
    sign: str
    right: Node
    reason: Prose = ()
    status: str = ""
    is_false: bool = False


@dataclass(frozen=True)
class Display:
    """A derivation, law or claim. If it has a `name`, its last row carries `number`."""

    rows: tuple[Row, ...]
    name: str = ""
    number: int = 0
    last_line: Node | None = None

    @property
    def key(self) -> str:
        """The name, as a macro or a Quarto label can hold it."""
        return re.sub(r"\W", "-", self.name)


Block = Heading | Paragraph | Display | Table | Plot


@dataclass(frozen=True)
class Document:
    """A whole model or, with no title, one derivation."""

    title: Prose
    slug: str
    assumptions: str
    blocks: tuple[Block, ...]
    is_bare: bool = False


def document(subject: Model | Chain, at: Mapping[str, Formula], bare: bool = False) -> Document:
    """Lay out a model or one of its results, with a table of values if `at` gives a point.

    A bare document has no reasons or verdicts. It keeps conditions, which are mathematics.
    """
    model, results = parts(subject)
    numbers, referred = count(1), referred_to(model) if subject is model else set()
    blocks: list[Block] = []
    if subject is model:
        blocks += _opening(model)
    for item in model.items if subject is model else results:
        match item:
            case Chain():
                rows = list(_rows(item, bare, item.understood if subject is model else frozenset()))
                if item.name in referred:
                    rows[-1] = _named(rows[-1], item.name)
                if kernels := sum(row.sign == "∝" for row in rows[:-1]):
                    blocks.append(Display(tuple(rows[:kernels])))
                    rows = [replace(rows[kernels], left=item.start), *rows[kernels + 1 :]]
                blocks.append(Display(tuple(rows), item.name, next(numbers), item.line))
            case Statement(formula, where):
                blocks.append(Display((_claim(formula, _listed("for ", [(x,) for x in where])),)))
            case Erratum():
                blocks += erratum_blocks(item, bare)
            case _:
                blocks.append(item)
    if isinstance(subject, Chain) and (meanings := _invented_in(subject)):
        blocks.append(Paragraph((*_listed("Here ", meanings, "; "), ".")))
    if at:
        blocks.append(_values(model, results, at))
    if subject is model and not bare and (tally := _tally(results)):
        blocks.append(Paragraph((tally,)))
    slug = "-".join(re.findall("[a-z0-9]+", model.title.lower())) or "model"
    title = model.prose(model.title) if subject is model else ()
    return Document(title, slug, model.facts.text, tuple(blocks), bare)


def parts(subject: Model | Chain) -> tuple[Model, list[Chain]]:
    """The model, and the results to show."""
    if isinstance(subject, Chain):
        return subject.model, [subject]
    return subject, list(subject.results.values())


def _invented_in(chain: Chain) -> list[Prose]:
    """What a result on its own must say of the symbols that its author did not name.

    A symbol has its shown definition, or else its meaning in words, or else its hidden definition.
    """
    model, stated = chain.model, {}
    for item in model.items:
        match item:
            case Statement(tree.Relation((left, _), ("=",))):
                stated[left.function if isinstance(left, tree.Apply) else left] = item.formula
    found: dict[Node, Prose] = {}
    lines = [chain.start, *(step.line for step in chain.steps)]
    for name in (x for line in lines for x in tree.walk(line)):  # the list grows as it is read
        if not isinstance(name, tree.Name) or name in found or name.text not in model.invented:
            continue
        words, known = model.invented[name.text], model.definitions.get(name.text)
        if words and name not in stated:
            found[name] = (name, " is ", *model.prose(words))
        elif name != chain.start and (name in stated or known):
            found[name] = (stated.get(name) or _equals(name.text, known and known.body),)
        lines += [x for x in found.get(name, ()) if isinstance(x, Node) and x != name]
    return list(found.values())


def _opening(model: Model) -> Iterator[Block]:
    yield from model.paragraphs(model.about)
    assumed = worded(model, clauses(model.facts.text))
    if others := [x for x in assumed if not isinstance(x[0], tree.Distributed)]:
        yield Paragraph((*_listed("Assumptions: ", others), "."))
    for law, *_ in assumed:
        if isinstance(law, tree.Distributed):
            yield Display((Row(None, "", law),))


def _listed(lead: str, items: list[Prose], between: str = ", ") -> Prose:
    return tuple(part for i, item in enumerate(items) for part in (between if i else lead, *item))


def _rows(chain: Chain, bare: bool, understood: frozenset[str]) -> Iterator[Row]:
    given = [x for x in (*clauses(chain.assume), *map(plain, chain.ranges)) if x not in understood]
    if isinstance(chain, Equations) or not chain.steps:
        ranges = _listed("for ", worded(chain.model, given))
        yield from _one_by_one(Row(None, "", chain.start, ranges))
        given = []
    seen = set(understood)
    for i, step in enumerate(chain.steps):
        left = chain.start if i == 0 and not isinstance(chain, Equations) else None
        given += [c for c in step.verdict.conditions if c not in seen]
        seen.update(step.verdict.conditions)
        words, status = ((), "") if bare else (step.reason, step.verdict.status)
        reason = _reason(words, worded(chain.model, given))
        sign, line = step.sign, step.line
        if step.kernel and not chain.steps[-1].kernel:
            sign, line = "∝", step.kernel
        yield from _one_by_one(Row(left, sign, line, reason, status))
        given = []


def _one_by_one(row: Row) -> Iterator[Row]:
    """A system has a row for each equation. The first has the sign, and the last the reason."""
    cases = [_operands(case, "&") for case in _operands(row.right, "|")]
    if all(len(case) == 1 for case in cases):
        yield row
        return
    rows = [Row(None, "and" if k else "or", x) for case in cases for k, x in enumerate(case)]
    rows[0] = replace(rows[0], left=row.left, sign=row.sign)
    yield from (*rows[:-1], replace(rows[-1], reason=row.reason, status=row.status))


def _operands(node: Node, connective: str) -> tuple[Node, ...]:
    return (
        node.operands if isinstance(node, tree.Logic) and node.connective == connective else (node,)
    )


def referred_to(model: Model) -> set[str]:
    """The results whose names stand in the lines of others."""
    chains = [item for item in model.items if isinstance(item, Chain)]
    lines = [line for c in chains for line in (c.start, *(step.line for step in c.steps))]
    names = set().union(*map(names_in, lines)) & model.results.keys()
    return {name for name in names if (known := model.definition(name)) and known.result}


def _named(row: Row, name: str) -> Row:
    lead = ", named " if row.reason else "named "
    return replace(row, reason=(*row.reason, lead, tree.Name(name)))


def _reason(words: Prose, conditions: list[Prose]) -> Prose:
    return (*words, *_listed(", where " if words else "where ", conditions))


def _claim(formula: Node, reason: Prose = (), status: str = "") -> Row:
    if isinstance(formula, tree.Relation) and len(formula.signs) == 1:
        return Row(formula.sides[0], formula.signs[0], formula.sides[1], reason, status)
    return Row(None, "", formula, reason, status)


def erratum_blocks(erratum: Erratum, bare: bool = False) -> Iterator[Block]:
    """The remark, the printed claim, its correction, and the counterexample."""
    remark = (" ", *erratum.remark) if erratum.remark else ()
    yield Paragraph(("Erratum (", *erratum.source, ").", *remark))
    printed = _claim(erratum.printed, ("as printed",), "" if bare else "refuted")
    yield Display((replace(printed, is_false=True),))
    yield Display((_claim(erratum.correct, ("corrected",), "" if bare else erratum.proof.status),))
    if evidence := _evidence(erratum.refutation):
        yield Paragraph(evidence)


def _evidence(verdict: Verdict) -> Prose:
    point = (verdict.counterexample or {}).items()
    where = _listed("At ", [(_equals(x, value),) for x, value in point if value.is_number])
    sides = [side for side in (verdict.left, verdict.right) if side is not None and side.is_finite]
    if len(sides) < 2:
        return (*where, " the printed claim fails.") if where else ()
    left, right = (as_node(float(f"{side:.6g}") if side.is_Float else side) for side in sides)
    return (*where, " the" if where else "The", " printed sides are ", left, " and ", right, ".")


def _equals(name: str, value: Formula) -> Node:
    return tree.Relation((tree.Name(name), as_node(value)), ("=",))


def _values(model: Model, results: list[Chain], at: Mapping[str, Formula]) -> Table:
    point = point_of(model, at)
    outputs = dict.fromkeys(part for result in results for part in result.outputs)
    values = [(result, value_of(result, point)) for result in outputs]
    rows = tuple(
        ((result.name,), (_BOUNDS.get(result.sign, "") + str(value).replace("'", ""),))
        for result, value in values
        if value
    )
    where = _listed("Values at ", [(_equals(x.name, value),) for x, value in point.items()])
    return Table((*where, "."), (("result",), ("value",)), rows)


def _tally(results: list[Chain]) -> str:
    counts = Counter(step.verdict.status for result in results for step in result.steps)
    listed = ", ".join(f"{n} {status}" for status, n in counts.most_common())
    return f"Steps checked by derive: {listed}." if counts else ""
