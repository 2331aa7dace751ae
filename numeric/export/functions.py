"""Whole functions as text."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from sympy import S

from numeric.compiler.symbolic.lower import lower
from numeric.export import helpers
from numeric.export.arrays import ArrayWriter
from numeric.export.domain import Domain
from numeric.export.guards import ENTRY, Guard, guards
from numeric.export.helpers import Helper
from numeric.export.languages import WIDTH, Language, Names
from numeric.export.loops import BodyWriter
from numeric.export.scatter import Scatter, ScatterWriter
from numeric.graph import Node, as_node, call, node

MAX_LOSS = 10**5  # the estimate of the error, in roundings, up to which double precision is kept


@dataclass(frozen=True)
class Plan:
    """A public function. Its name is already an identifier.

    `roots` are its entries by rows. Where an estimated error is too large, it calls `precisely`.
    Outside its domain it gives `outside`, or if that is None, does as the language usually does.
    """

    name: str
    domain: Domain
    roots: Sequence[Node]
    shape: tuple[int, ...] = ()
    notes: Sequence[str] = ()
    errors: dict[Node, Node] = field(default_factory=dict)
    precisely: str = ""
    theta: tuple[str, ...] = ()  # the arguments that come first, as one vector
    outside: Node | None = None
    scatter: Scatter | None = None

    @property
    def graphs(self) -> list[Node]:
        """All that the function computes."""
        return [*self.roots, *self.errors.values(), *(g.condition for g in guards(self.domain))]


def _writer(language: Language, domain: Domain, taken: Sequence[str] = ()) -> BodyWriter:
    names = Names(language.reserved | helpers.NAMES | {*taken})
    # A name that can be kept must not be taken by another that had to change.
    order = sorted(
        domain.names, key=lambda p: p in names.taken or not (p.isascii() and p.isidentifier())
    )
    inputs = {name: names.new(name) for name in order} | {ENTRY.value: "entry"}
    return (ArrayWriter if language.is_vectorised else BodyWriter)(language, names, inputs, domain)


def helper_text(language: Language, helper: Helper) -> list[str]:
    """The lines of a helper."""
    writer = _writer(language, Domain(dict.fromkeys(helper.parameters, helpers.ANY)))
    writer.line(language.give, writer.result(helper.graph))
    kind = "double " if language.dialect == "c" else ""
    listed = ", ".join(kind + writer.inputs[name] for name in helper.parameters)
    return _framed(
        writer, language.define_helper.format(name=helper.name, parameters=listed), [helper.comment]
    )


def plain_text(language: Language, name: str, roots: Sequence[Node], domain: Domain) -> list[str]:
    """A Python function of `domain.names` with no guards. For several roots it gives a tuple."""
    writer = _writer(language, domain)
    writer.line(language.give, ", ".join(writer.results(roots)))
    listed = ", ".join(writer.inputs[name] for name in domain.names)
    lengths = [f"    {writer.inputs[n]} = int({writer.inputs[n]})" for n in domain.lengths]
    return [language.define.format(name=name, parameters=listed), *lengths, *writer.lines]


def _framed(writer: BodyWriter, head: str, comment: Sequence[str], above: str = "") -> list[str]:
    language = writer.language
    lines = [*([above] if above else []), *wrapped(head)]
    remark = language.remark(comment) if comment else []
    if language.comment_is_inside:
        lines += [(language.indent + line).rstrip() for line in remark]
    else:
        lines = remark + lines
    return [*lines, *writer.lines, *filter(None, [language.end])]


def wrapped(head: str) -> list[str]:
    """The first line of a function, broken after commas."""
    glued = head.replace(" ", "\0").replace(",\0", ", ")
    lines = textwrap.wrap(
        glued, WIDTH, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]


class PublicFunction:
    """Writes a function of single numbers and data: conversions, guards, formula, last resort."""

    def __init__(self, language: Language, plan: Plan) -> None:
        self.language, self.plan, self.domain = language, plan, plan.domain
        self.writer = _writer(language, plan.domain, [plan.precisely])
        self.line, self.inputs = self.writer.line, self.writer.inputs
        self.theta = self.writer.names.new("theta") if plan.theta else ""
        self.others = [name for name in self.domain.arguments if name not in plan.theta]
        self.numbers = [self.inputs[x] for x in self.domain.arguments if x not in self.domain.data]
        self.scatter = (
            ScatterWriter(self.writer, plan.scatter, plan.theta) if plan.scatter else None
        )
        self.result = "result" if language.is_flat else self.writer.names.new("result")

    def lines(self) -> list[str]:
        """The whole function, with its comment."""
        self._receive()
        self._body()
        return _framed(self.writer, self.head(), self.plan.notes, self._decorator())

    def head(self) -> str:
        """The line that opens the definition."""
        listed = [*filter(None, [self.theta]), *(self.inputs[name] for name in self.others)]
        return self.language.define.format(name=self.plan.name, parameters=", ".join(listed))

    def _decorator(self) -> str:
        return ""

    def _receive(self) -> None:
        self._convert([name for name in self.others if self._is_table(name)])
        if any(name in self.domain.data for name in self.plan.theta):
            self._unpack_vectors()
        else:
            self._unpack([self.inputs[name] for name in self.plan.theta])
        self._convert([name for name in self.domain.arguments if not self._is_table(name)])
        self._measure_data()

    def _is_table(self, name: str) -> bool:
        return name in self.domain.data and len(self.domain.data[name].shape) == 2

    def _convert(self, names: list[str]) -> None:
        for name in names:
            rank = len(self.domain.data[name].shape) if name in self.domain.data else 0
            self.line(self.language.convert[rank], self.inputs[name])

    def _unpack(self, parameters: list[str]) -> None:
        if parameters:
            self.line(
                "{} = {}", ", ".join(parameters) + ("" if parameters[1:] else ","), self.theta
            )

    def _unpack_vectors(self) -> None:
        """Split a theta in which some parameters have an entry for each level or each column."""
        language, start, parts = self.language, "0", []
        for name in self.plan.theta:
            count = "1"
            if (data := self.domain.data.get(name)) and not data.codes:
                count = language.lengths[1].format(self.inputs[self.domain.matrix_of(name)])
            elif data:
                count = self._highest(self.inputs[data.codes])
                if offset := 1 - self.domain.data[data.codes].range.low:
                    count += f" + {offset}"
            end = self.writer.let(f"{name}_end", count if start == "0" else f"{start} + {count}")
            parts.append((self.inputs[name], self._part(start, end, bool(data))))
            start = end
        self.line(language.when, f"{language.lengths[0].format(self.theta)} != {start}")
        with self.writer.block(language.end):
            self.line(language.refuse, f"{self.theta} has the wrong length")
        for part in parts:
            self.line(language.assign, *part)

    def _highest(self, codes: str) -> str:
        if self.language.is_vectorised:
            return f"int(np.nanmax({codes}))"
        return f"int(max(filter(math.isfinite, {codes})))"

    def _part(self, start: str, end: str, is_array: bool) -> str:
        return f"{self.theta}[{start}:{end}]" if is_array else f"{self.theta}[{start}]"

    def _measure_data(self) -> None:
        language, lengths = self.language, self.domain.lengths
        for name, (owner, axis) in lengths.items():
            self.line(
                language.let, self.inputs[name], language.lengths[axis].format(self.inputs[owner])
            )
        for name, data in self.domain.data.items():
            for axis, length in enumerate(data.shape):
                if lengths.get(str(length)) != (name, axis):
                    found = language.lengths[axis].format(self.inputs[name])
                    wanted = self.writer.result(lower([length])[0])
                    self.line(
                        language.when, f"{found} {'!=' if length.is_Symbol else '<'} {wanted}"
                    )
                    with self.writer.block(language.end):
                        self.line(language.refuse, f"{self.inputs[name]} has the wrong length")

    def _body(self) -> None:
        if missing := self._missing():
            self.line(self.language.when, self.language.logic["or"].join(missing))
            with self.writer.block(self.language.end):
                self._give_all(self._not_available())
        for guard in guards(self.domain):
            self._guard(guard)
        self._compute()

    def _not_available(self) -> str:
        return self.language.constants["nan"]

    def _missing(self) -> list[str]:
        tests = [f"math.isnan({x})" for x in self.numbers]
        return tests + [f"any(math.isnan(entry) {self._each(name)})" for name in self.domain.data]

    def _each(self, name: str) -> str:
        x = self.inputs[name]
        return f"for row in {x} for entry in row" if self._is_table(name) else f"for entry in {x}"

    def _test(self, guard: Guard) -> str:
        text = self.writer.result(guard.condition)
        return f"all({text} {self._each(guard.data)})" if guard.data else f"({text})"

    def _guard(self, guard: Guard) -> None:
        self.line(self.language.when, self.language.logic["not"] + self._test(guard))
        with self.writer.block(self.language.end):
            if self.plan.outside or not self.language.refuse:
                self._give_all(self.writer.result(self.plan.outside or as_node(S.NaN)))
            else:
                self.line(self.language.refuse, f"{self.plan.name} needs {guard.text}")

    def _compute(self) -> None:
        plan, writer, language = self.plan, self.writer, self.language
        if self.scatter:
            self._fill(language.number(0))
            self.scatter.write(self.result, plan.roots)
            return self._give_result()
        if not plan.errors:
            return self._give(self._values())
        opening, closing = language.attempt
        self.line(opening)
        with writer.block(closing, is_indented=bool(opening)):
            values = self._values()
            tests = []
            for root, error in plan.errors.items():
                writer.named(error, "error")
                tests += [node("le", error, MAX_LOSS * call("abs", root)), call("isfinite", root)]
            self.line(language.when, writer.result(node("and", *tests)))
            with writer.block(language.end):
                self._give(values)
        return self._give([f"{plan.precisely}({self._passed(i)})" for i in range(len(plan.roots))])

    def _values(self) -> list[str]:
        plan = self.plan
        if not (plan.shape or plan.errors):
            return [self.writer.result(plan.roots[0])]
        self.writer.share(
            [*plan.roots, *plan.errors.values()], dict(zip(plan.roots, self._labels()))
        )
        return [self.writer.named(root, label) for root, label in zip(plan.roots, self._labels())]

    def _labels(self) -> list[str]:
        count, shape = range(len(self.plan.roots)), self.plan.shape
        if len(shape) == 2:
            return [f"value_{i // shape[1] + 1}_{i % shape[1] + 1}" for i in count]
        return [f"value_{i + 1}" for i in count] if shape else ["value"]

    def _passed(self, entry: int) -> str:
        first = [str(entry)] if self.plan.roots[1:] else []
        return ", ".join([*first, *(self.inputs[name] for name in self.domain.names)])

    def _give_all(self, value: str) -> None:
        if self.scatter:
            self._fill(value)
            return self._give_result()
        return self._give([value] * len(self.plan.roots))

    def _fill(self, value: str) -> None:
        assert self.scatter
        self.line(
            self.language.filled[self.scatter.rank - 1], self.result, self.scatter.size, value
        )

    def _give_result(self) -> None:
        self.line(self.language.give, self.result)

    def _give(self, values: list[str]) -> None:
        self.line(self.language.give, self._nested(values))

    def _nested(self, values: list[str]) -> str:
        if len(self.plan.shape) == 2:
            step = self.plan.shape[1]
            values = [f"[{', '.join(values[i : i + step])}]" for i in range(0, len(values), step)]
        return f"[{', '.join(values)}]" if self.plan.shape else values[0]
