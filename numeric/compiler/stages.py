"""Loop fission: a long loop body as several short loops over the same few rows.

A processor overlaps only about a hundred waiting instructions. A body with a long chain of
dependent steps, such as a division and then a logarithm, leaves it mostly idle. Cut into stages
with short chains, many rows are in flight at once, and each stage keeps its constants in registers.
Values pass from one stage to another through arrays on the stack.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import groupby

from numeric.compiler.ir import LANES, Code, Value, Variable, vector
from numeric.compiler.jit import Target
from numeric.graph import LOOPS, Node, walk

MAX_ROWS = 64
# The longest chain in a stage, in cycles, is between these where there is a choice.
MIN_LATENCY, MAX_LATENCY = 15, 30
MAX_INSTRUCTIONS = 70
# Registers for a stage's values. The others hold its commonest constants.
WORKING_REGISTERS = 7
_LATENCIES = {"bitcast": 0, "fneg": 0, "load": 0, "fmul": 4, "fma": 4, "fdiv": 13, "sqrt": 18}
_NAME = re.compile(r"%v\d+")
_OPERATION = re.compile(r"llvm\.(\w+)|= (\w+)")
# Constant vectors, but for those that LLVM can fold: 0, 1, 2, their negatives, and small integers.
_CONSTANT = re.compile(r"splat \((?:double 0x(?![08]00|[3B]FF0{13}|[4C]0{15})\w+|i64 -?\d{3,})\)")
# The result of one of these is not a vector of words, or is half made, and stays in its stage.
_LOCAL = re.compile(r"= (call \{|extractelement|insertelement|shufflevector|getelementptr|load)")


@dataclass(eq=False)
class _Instruction:
    """A line of IR that has a result and no other effect. A gate may skip it."""

    text: str
    gate: Variable | None

    def __post_init__(self) -> None:
        self.name, *self.operands = _NAME.findall(self.text)
        found = _OPERATION.search(self.text)
        self.latency = _LATENCIES.get(found[1] or found[2], 2) if found else 0


def register_width(target: Target) -> int:
    """How many rows are taken at a time."""
    return LANES if target.has_avx512 else LANES // 2


def can_stage(roots: Sequence[Node]) -> bool:
    """Whether the code of some formulas has no loops or gathers."""
    return not any(x.op in LOOPS or x.op in ("element", "legendre") for x in walk(roots))


class UnstagedCode(Code):
    """The methods of `StagedCode` for any body, as one loop."""

    width = LANES

    @contextmanager
    def rows(self, count: Value) -> Iterator[None]:
        """Run the block for so many rows, rounded up to a multiple of the width."""
        with self.count(0, count, self.width) as self._row:
            yield

    def read(self, array: Value, kind: str) -> Value:
        """The row's element of an array."""
        return array.offset(self._row).load(kind, self.width)

    def write(self, array: Value, x: Value) -> None:
        """Set the row's element of an array."""
        array.offset(self._row).store(x)

    def joined(self, word: Value) -> Variable:
        """The bitwise or of an integer over all the rows so far, lane by lane."""
        body, self._lines = self._lines, self._locals
        total = Variable(word.lift(0))
        self._lines = body
        total.set(total.get() | word)
        return total


class StagedCode(Code):
    """Code with loops over rows, `width` at a time, whose bodies branch only by `if_needed`."""

    is_staged = True

    def __init__(self, target: Target, *signature: str) -> None:
        super().__init__(target, *signature)
        self.width, registers = register_width(target), 32 if target.has_avx512 else 16
        self._most_kept = registers - WORKING_REGISTERS
        self._body: list[_Instruction] | None = None
        self._gate: Variable | None = None
        self._values: dict[str, Value] = {}
        self._arrays: dict[str, Value] = {}  # where each value that is in memory has its rows
        self._outputs: dict[str, Callable[[Value, Value], None]] = {}
        self._constants: dict[str, int] = {}

    def line(self, text: str) -> None:
        if self._body is None:
            super().line(text)
        else:
            self._body.append(_Instruction(text, self._gate))

    def emit(self, kind: str, width: int, text: str) -> Value:
        value = super().emit(kind, width, text)
        self._values[value.name] = value
        return value

    @contextmanager
    def rows(self, count: Value) -> Iterator[None]:
        """Run the block for so many rows: a multiple of the width, from one width to MAX_ROWS."""
        body: list[_Instruction] = []
        self._body = body
        with self._scope():
            yield
        self._body = None
        live = _with_early_masks(_live(body, set(self._outputs)))
        runs = (list(run) for _, run in groupby(live, lambda x: x.gate))
        last_use = {name: x for x in live for name in x.operands}
        self._write([stage for run in runs for stage in _stages(run, last_use)], count)

    def read(self, array: Value, kind: str) -> Value:
        """The row's element of an array."""
        value = Value(self, kind, self.width, f"%v{next(self._numbers)}")
        self._values[value.name], self._arrays[value.name] = value, array
        return value

    def write(self, array: Value, x: Value) -> None:
        """Set the row's element of an array."""
        self._output(x, lambda y, row: array.offset(row).store(y))

    def joined(self, word: Value) -> Variable:
        """The bitwise or of an integer over the rows, lane by lane, to be read after the loop."""
        body, self._body = self._body, None
        total = Variable(word.lift(0))
        self._body = body
        self._output(word, lambda y, _: total.set(total.get() | y))
        return total

    def _output(self, x: Value, use: Callable[[Value, Value], None]) -> None:
        self._outputs[self.emit(x.kind, x.width, f"bitcast {x} to {x.type}").name] = use

    def if_needed(self, mask: Value, compute: Callable[[], Sequence[Value]]) -> list[Value]:
        """Some values, which are arbitrary if the mask is set in none of the rows."""
        if self._body is None:
            return super().if_needed(mask, compute)
        outer, self._gate = self._gate, self.joined(mask.cast("sext", "i64"))
        with self._scope():
            values = list(compute())
        self._gate = outer
        return values

    def array(self) -> Value:
        """Room for a word in each row."""
        return self.local(f"[{MAX_ROWS} x i64], align 64")

    def close(self) -> Code:
        types = [vector(_kind_of(x), self.width) for x in self._constants]
        entries = ", ".join(map("{} {}".format, types, self._constants))
        self._declared["table"] = f"@table = global {{{', '.join(types)}}} {{{entries}}}, align 64"
        return super().close()

    def _write(self, stages: list[list[_Instruction]], count: Value) -> None:
        last_stage = {name: stage for stage in stages for x in stage for name in x.operands}
        spare: list[Value] = []
        borrowed: set[str] = set()
        for stage in stages:
            used = dict.fromkeys(name for x in stage for name in x.operands)
            loaded = [name for name in used if name in self._arrays]
            for x in stage:
                if last_stage.get(x.name, stage) is not stage:
                    self._arrays[x.name] = spare.pop() if spare else self.array()
                    borrowed.add(x.name)
            gate = stage[0].gate
            with self.when((gate.get() < 0).any()) if gate else nullcontext():
                self._write_loop(stage, loaded, count)
            spare += [self._arrays[x] for x in loaded if x in borrowed and last_stage[x] is stage]

    def _write_loop(self, stage: list[_Instruction], loaded: list[str], count: Value) -> None:
        uses = Counter(found for x in stage for found in _CONSTANT.findall(x.text))
        kept = {x: self._from_table(x) for x, _ in uses.most_common(self._most_kept)}
        with self.count(0, count, self.width) as row:
            names = {x: _load(self._arrays[x].offset(row), self._values[x]).name for x in loaded}
            for x in stage:
                text = _NAME.sub(lambda found: names.get(found[0], found[0]), x.text)
                self.line(_CONSTANT.sub(lambda c: kept.get(c[0]) or self._from_table(c[0]), text))
                y = self._values[x.name]
                if x.name in self._outputs:
                    self._outputs[x.name](y, row)
                elif array := self._arrays.get(x.name):
                    array.offset(row).store(y.cast("sext", "i64") if y.kind == "i1" else y)

    def _from_table(self, constant: str) -> str:
        """A whole vector in memory is an operand. A literal costs two instructions at each use."""
        place = self._constants.setdefault(constant, len(self._constants)) * self.width
        return (
            Value(self, "ptr", 1, "@table").offset(place).load(_kind_of(constant), self.width).name
        )


def _kind_of(constant: str) -> str:
    return "double" if "double" in constant else "i64"


def _load(place: Value, like: Value) -> Value:
    if like.kind == "i1":
        return place.load("i64", like.width) < 0
    return place.load(like.kind, like.width)


def _live(body: list[_Instruction], needed: set[str]) -> list[_Instruction]:
    """The instructions that one of the needed values depends on."""
    live = []
    for x in reversed(body):
        if x.name in needed:
            live.append(x)
            needed.update(x.operands)
    return live[::-1]


def _with_early_masks(body: list[_Instruction]) -> list[_Instruction]:
    """Masks are joined as soon as they are known, so that few pass between stages."""
    places: dict[str, tuple[int, Variable | None]] = {}
    order = {}
    for i, x in enumerate(body):
        if "= and " in x.text and " i1>" in x.text:
            known = (places[name] for name in x.operands if name in places)
            place, gate = max(known, key=lambda pair: pair[0], default=(i, None))
            i = place if gate is x.gate else i
        order[x], places[x.name] = i, (i, x.gate)
    return sorted(body, key=order.__getitem__)


def _stages(
    run: list[_Instruction], last_use: dict[str, _Instruction]
) -> Iterator[list[_Instruction]]:
    """Cut before a chain grows too long, at the place where the fewest values pass."""
    local = {x.name for x in run if _LOCAL.search(x.text)}
    while run:
        ready: dict[str, int] = {}
        pending: set[str] = set()
        cuts: list[tuple[int, int]] = []
        latency = 0
        for i, x in enumerate(run, 1):
            ready[x.name] = x.latency + max((ready.get(name, 0) for name in x.operands), default=0)
            latency = max(latency, ready[x.name])
            if cuts and (latency > MAX_LATENCY or i > MAX_INSTRUCTIONS):
                break
            pending = {name for name in pending if last_use[name] is not x}
            if x.name in last_use:
                pending.add(x.name)
            is_ripe = latency >= MIN_LATENCY or 2 * i > MAX_INSTRUCTIONS
            if is_ripe and pending.isdisjoint(local):
                cuts.append((len(pending), -i))
        else:
            cuts = [(0, -len(run))]
        end = -min(cuts)[1]
        yield run[:end]
        run = run[end:]
