"""Sums, products and series as statements."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sympy import S

from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.export.languages import POWER, SUM
from numeric.export.writer import TEMPORARIES, ExpressionWriter
from numeric.graph import CONDITIONS, LOOPS, ONE, ZERO, Node, node, walk

MAX_TERMS = 100_000  # of a series
QUIET_TERMS = 8  # a series ends after this many negligible terms in a row


class BodyWriter(ExpressionWriter):
    """Writes the body of one function. Sums over the same range share one loop."""

    def _total(self, loop: Node) -> str:
        if loops := self._fused(loop):
            self._loops(loops)
        return self._named[loop]

    def _fused(self, loop: Node) -> list[Node]:
        """The loops of this block that run over the same range, after what they all need."""

        def invariants(x: Node) -> list[Node]:
            needed = self.surely_needed([x.args[0]])
            return [y for y in needed if y.args and y.free and x.args[3] not in y.free]

        def is_ready(x: Node) -> bool:
            inner = (y for y in walk([x.args[0]]) if y.op in LOOPS and y not in self._named)
            return all(x.args[3] in y.free for y in inner)

        wanted, self._wanted = self._wanted, []
        alike = (x for x in wanted if x.op == loop.op and x.args[1:] == loop.args[1:])
        group = [
            *dict.fromkeys([loop, *(x for x in alike if x not in self._named and is_ready(x))])
        ]
        for x in group:
            for y in invariants(x):
                if y.op not in ("add", "mul", "powi", "element", *CONDITIONS):
                    self._name(y)
        self._wanted = wanted
        return [x for x in group if x not in self._named]

    def _columns(self, loops: Sequence[Node]) -> list[Node] | None:
        """The elements that some loops read, if they use their index only to run down the data."""
        _, first, last, index = loops[0].args
        parts = [x for x in walk(loop.args[0] for loop in loops) if index in x.args]
        for x in parts:
            if x.op != "element" or index in x.args[2:] or first is not ZERO:
                return None
            if lower([self.domain.data[x.args[0].value].shape[0]])[0] is not last + ONE:
                return None
        return parts if all(loop.args[0] is not index for loop in loops) and parts else None

    def _is_along_data(self, loops: Sequence[Node]) -> bool:
        """Whether an index runs over a whole length, and only picks entries, as k in X[i, k]."""
        _, first, last, index = loops[0].args
        users = (x for x in walk(loops) if index in x.args[: 1 if x.op in LOOPS else None])
        is_whole = first is ZERO and (last + ONE).value in self.domain.lengths
        return is_whole and all(x.op == "element" for x in users)

    def _loops(self, loops: list[Node]) -> None:
        """Name the totals of some loops over one range."""
        language, number = self.language, self.language.number
        _, first, last, index = loops[0].args
        is_series = last.op == "const" and last.value is S.Infinity
        has_product = any(x.op == "product" for x in loops)
        if (first.op == "const" and not first.value.is_finite) or (is_series and has_product):
            raise Unsupported("only a sum may be infinite, and only upwards")
        columns = self._columns(loops)
        if columns and self._suits_arrays(loops):
            return self._array_totals(loops, columns)
        totals = [self.let(TEMPORARIES[x.op], self._start(x)) for x in loops]
        quiet = self.let("quiet", number(0)) if is_series else ""
        is_place = bool(columns) or self._is_along_data(loops)
        counter = self._open_loop(first, first + MAX_TERMS if is_series else last, index, is_place)
        with self.block(language.end):
            self._enter(index, counter, is_place)
            values = self.results([x.args[0] for x in loops])
            if is_series:
                values = [self.let("term", value) for value in values]
            for x, total, value in zip(loops, totals, values):
                self.line(language.accumulate, total, "+" if x.op == "sum" else "*", value)
            if is_series:
                self._stop_when_quiet(loops, values, totals, quiet)
        for x, total in zip(loops, totals):
            if is_series:
                self._spoil_unless_quiet(total, quiet)
            self._named[x] = total
        return None

    @contextmanager
    def each(self, index: Node, length: str, is_row: bool = False) -> Iterator[None]:
        """A loop over the places along some data."""
        counter = self.names.new(index.value, numbered=True)
        self.line(self.language.rows, index=counter, count=self.inputs[length])
        with self.block(self.language.end):
            self._enter(index, counter, is_place=True)
            yield

    def add_to(self, result: str, places: Sequence[str], size: str, term: str, rows: str) -> None:
        """Add a term to an entry of a vector or a square matrix."""
        cell = f"{result}[{places[0]}]"
        if places[1:]:
            row, size = (
                f"({x})" if self.language.is_flat and " " in x else x for x in (places[0], size)
            )
            cell = self.language.cell.format(result, row, places[1], size)
        self.line(self.language.accumulate, cell, "+", term)

    def _start(self, loop: Node) -> str:
        return self._text(ONE if loop.op == "product" else ZERO)[0]

    def _open_loop(self, first: Node, last: Node, index: Node, is_place: bool) -> str:
        if is_place:
            count, counter = self.count(last + 1), self.names.new(index.value, numbered=True)
            self.line(self.language.rows, index=counter, count=count)
        else:
            low, high = (self._operand(end, SUM) for end in (first, last))
            counter = self.names.new(index.value, numbered=True)
            self.line(self.language.loop, index=counter, first=low, last=high)
        return counter

    def _enter(self, index: Node, counter: str, is_place: bool = False) -> None:
        self._named = {y: name for y, name in self._named.items() if index not in y.free}
        self._named[index] = counter
        (self._whole.add if is_place else self._whole.discard)(index)

    def _suits_arrays(self, loops: list[Node]) -> bool:
        index = loops[0].args[3]
        parts = [x for x in walk(loop.args[0] for loop in loops) if index in x.free]
        has_branch = any(x.op in ("select", "helper", *LOOPS) for x in parts)
        return bool(self.language.column) and not has_branch

    def _array_totals(self, loops: list[Node], columns: list[Node]) -> None:
        """Sums down whole columns, as operations on arrays."""
        index = loops[0].args[3]
        with self._scope():
            self._enter(index, "")
            for x in columns:
                data, places = self.inputs[x.args[0].value], [*map(self.place, x.args[2:])]
                self._named[x] = self.language.column.format(data, *places) if places else data
            totals = self._reduced(loops)
        self._named |= dict(zip(loops, totals))

    def _reduced(self, loops: list[Node]) -> list[str]:
        values = self.results([x.args[0] for x in loops])
        calls = (self._call(x.op, [value]) for x, value in zip(loops, values))
        return [self.let(TEMPORARIES[x.op], call) for x, call in zip(loops, calls)]

    def _is_quiet(self, loops: list[Node], terms: list[str], totals: list[str]) -> str:
        """The condition that the latest terms of some series no longer count."""
        tests = [*map(self._is_negligible, loops, terms, totals)]
        if (last_rise := self._last_rise(loops)) is not ZERO:
            tests.append(self._operand(node("le", last_rise, loops[0].args[3]), POWER))
        return self.language.logic["and"].join(tests)

    def _last_rise(self, loops: list[Node]) -> Node:
        """Terms may rise again, as those of a mixture do, up to about the largest parameter."""
        inputs = {y for x in loops if x.value == "late" for y in x.free}
        sizes = [node("abs", y) for y in inputs if y.value not in self.domain.data]
        return node("max", ZERO, *sorted(sizes, key=lambda y: y.order)) if sizes else ZERO

    def _is_negligible(self, loop: Node, term: str, total: str) -> str:
        order = "<=" if loop.value == "falls" else "<"
        is_small = f"{self._call('abs', [term])} {order} 1e-19*{self._call('abs', [total])}"
        logic = self.language.logic
        return f"({logic['not']}{self._call('isfinite', [total])}{logic['or']}{is_small})"

    def _stop_when_quiet(
        self, loops: list[Node], terms: list[str], totals: list[str], quiet: str
    ) -> None:
        language, test = self.language, self._is_quiet(loops, terms, totals)
        self.line(language.assign, quiet, language.choice.format(test, f"{quiet} + 1", "0"))
        self.line(language.when, f"{quiet} == {QUIET_TERMS}")
        with self.block(language.end):
            self.line(language.leave)

    def _spoil_unless_quiet(self, total: str, quiet: str) -> None:
        language = self.language
        self.line(language.when, f"{quiet} < {QUIET_TERMS}{language.logic['and']}{total} != 0")
        with self.block(language.end):
            self.line(language.assign, total, language.constants["nan"])
