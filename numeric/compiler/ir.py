"""A small writer of LLVM IR, in which values are Python objects with arithmetic operators."""

from __future__ import annotations

import struct
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from numeric.compiler.jit import Library, Target

LANES = 8


def bits_of(x: float) -> int:
    """The bit pattern of a double."""
    return struct.unpack("q", struct.pack("d", x))[0]


def _arithmetic(on_doubles: str, on_integers: str, flipped: bool = False) -> Callable[..., Value]:
    def operator(self: Value, other: Any) -> Value:
        a, b = (self.lift(other), self) if flipped else (self, self.lift(other))
        name = on_doubles if self.kind == "double" else on_integers
        kind = "i1" if "cmp" in name else self.kind
        return self.code.pure(kind, self.width, f"{name} {a}, {b.name}")

    return operator


def _logic(name: str) -> Callable[..., Value]:
    """A bitwise operation. On a constant mask it needs no instruction."""
    emitted = _arithmetic("", name)

    def operator(self: Value, other: Any) -> Value:
        a, b = self, self.lift(other)
        a, b = (b, a) if a.truth is not None else (a, b)
        if b.truth is None or (name == "xor" and b.truth and a.truth is None):
            return emitted(a, b)
        if name == "xor":
            return a.lift(not a.truth) if b.truth else a
        return a if b.truth == (name == "and") else b

    return operator


class Value:
    """A double, integer, mask (i1) or pointer, or a vector of them."""

    __slots__ = ("code", "kind", "name", "type", "width")
    precision = 53

    def __init__(self, code: Code, kind: str, width: int, name: str) -> None:
        self.code, self.kind, self.width, self.name = code, kind, width, name
        self.type = vector(kind, width)  # as LLVM writes it

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def head(self) -> Value:
        """The nearest double: for a double, itself."""
        return self

    @property
    def truth(self) -> bool | None:
        """The value of a constant mask."""
        return _TRUTHS.get(self.name) if self.kind == "i1" else None

    def lift(self, x: Any) -> Value:
        """A number or value as a value of this type."""
        return x if isinstance(x, Value) else self.code.constant(x, self.kind, self.width)

    __add__, __radd__ = _arithmetic("fadd", "add"), _arithmetic("fadd", "add")
    __mul__, __rmul__ = _arithmetic("fmul", "mul"), _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", flipped=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", ""), _arithmetic("fdiv", "", flipped=True)
    __and__, __or__, __xor__ = _logic("and"), _logic("or"), _logic("xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "lshr")
    __lt__, __le__ = _arithmetic("fcmp olt", "icmp slt"), _arithmetic("fcmp ole", "icmp sle")
    __gt__, __ge__ = _arithmetic("fcmp ogt", "icmp sgt"), _arithmetic("fcmp oge", "icmp sge")
    eq, ne = _arithmetic("fcmp oeq", "icmp eq"), _arithmetic("fcmp une", "icmp ne")
    at_most_unsigned = _arithmetic("", "icmp ule")

    def __neg__(self) -> Value:
        return self.code.pure(self.kind, self.width, f"fneg {self}")

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        return self.intrinsic("fabs")

    def intrinsic(self, name: str, *others: Any) -> Value:
        """An LLVM intrinsic whose operands and result all have this type."""
        suffix = f"v{self.width}" * (self.width > 1) + self.kind.replace("double", "f64")
        args = [self, *map(self.lift, others)]
        callee = self.code.declare(f"llvm.{name}.{suffix}", self.type, args)
        return self.code.pure(self.kind, self.width, f"call {self.type} {callee}({_listed(args)})")

    def fma(self, factor: Any, addend: Any) -> Value:
        """self * factor + addend, in one rounding where the processor can."""
        return (
            self.intrinsic("fma", factor, addend) if self.code.has_fma else self * factor + addend
        )

    def where(self, mask: Value, otherwise: Any) -> Value:
        """This value where the mask is set."""
        if mask.truth is not None:
            return self if mask.truth else self.lift(otherwise)
        text = f"select {mask}, {self}, {self.lift(otherwise)}"
        return self.code.pure(self.kind, self.width, text)

    def at_least(self, bound: Any) -> Value:
        """The larger of the two; the bound in place of nan."""
        return self.where(self > bound, bound)

    def at_most(self, bound: Any) -> Value:
        """The smaller of the two; the bound in place of nan."""
        return self.where(self < bound, bound)

    def cast(self, how: str, kind: str) -> Value:
        """A conversion, lane by lane."""
        return self.code.pure(kind, self.width, f"{how} {self} to {vector(kind, self.width)}")

    def bits(self) -> Value:
        """The bit pattern of a double."""
        return self.cast("bitcast", "i64")

    def as_double(self) -> Value:
        """The double with this bit pattern."""
        return self.cast("bitcast", "double")

    def packed(self) -> Value:
        """A mask as an integer, one bit a lane."""
        kind = f"i{self.width}"
        return self.code.pure(kind, 1, f"bitcast {self} to {kind}")

    def unpacked(self) -> Value:
        """An integer as a mask, one lane a bit."""
        width = int(self.kind[1:])
        return self.code.pure("i1", width, f"bitcast {self} to {vector('i1', width)}")

    def any(self) -> Value:
        """Whether any lane of a mask is set."""
        return self.packed().ne(0)

    def splat(self, width: int) -> Value:
        """A scalar in every lane."""
        if width == 1:
            return self
        empty = f"{vector(self.kind, width)} poison"
        first = self.code.pure(self.kind, width, f"insertelement {empty}, {self}, i32 0")
        text = f"shufflevector {first}, {empty}, <{width} x i32> zeroinitializer"
        return self.code.pure(self.kind, width, text)

    def shuffled(self, other: Value, lanes: range) -> Value:
        """Some lanes of this vector followed by another."""
        mask = f"<{len(lanes)} x i32> <{', '.join(f'i32 {i}' for i in lanes)}>"
        return self.code.pure(self.kind, len(lanes), f"shufflevector {self}, {other}, {mask}")

    def offset(self, index: Value | int, kind: str = "i64") -> Value:
        """The address of an element of the array that starts here."""
        width, text = (index.width, index) if isinstance(index, Value) else (1, f"i64 {index}")
        return self.code.pure("ptr", width, f"getelementptr {kind}, {self}, {text}")

    def load(self, kind: str = "i64", width: int = 1) -> Value:
        """What is stored at this address."""
        return self.code.emit(kind, width, f"load {vector(kind, width)}, {self}, align 1")

    def store(self, x: Value) -> None:
        """Store at this address."""
        self.code.line(f"store {x}, {self}, align 1")

    def gather(self) -> Value:
        """The 64-bit integer at each lane's address."""
        if self.width == 1:
            return self.load()
        # Single loads are quicker than most processors' gather instructions.
        result = Value(self.code, "i64", self.width, "poison")
        for lane in range(self.width):
            word = self.code.pure("ptr", 1, f"extractelement {self}, i32 {lane}").load()
            result = self.code.pure(
                "i64", self.width, f"insertelement {result}, {word}, i32 {lane}"
            )
        return result


class Variable:
    """A value that changes in a loop or branch."""

    def __init__(self, initial: Value) -> None:
        self._kind, self._width = initial.kind, initial.width
        self._address = initial.code.local(initial.type)
        self.set(initial)

    def get(self) -> Value:
        """The present value."""
        return self._address.load(self._kind, self._width)

    def set(self, x: Value) -> None:
        """Replace the value."""
        self._address.store(x)


class Code:
    """The body of one function, which is named `main`."""

    is_staged = False  # whether long chains of steps are cut: see `stages`

    def __init__(self, target: Target, result: str, *parameters: tuple[str, int] | str) -> None:
        self.target, self.result, self.has_fma = target, result, target.has_fma
        shapes = [(p, 1) if isinstance(p, str) else p for p in parameters]
        self.parameters = [Value(self, *shape, f"%p{i}") for i, shape in enumerate(shapes)]
        self._numbers = count()
        self._block = "start"
        self._lines: list[str] = []
        self._locals: list[str] = []
        self._declared: dict[str, str] = {}
        self._known: ChainMap[str, Value] = ChainMap()

    def __str__(self) -> str:
        head = f"define {self.result} @main({_listed(self.parameters)}) nounwind {_ATTRIBUTES} {{"
        parts = [*self._declared.values(), head, "start:", *self._locals, *self._lines, "}"]
        return "\n".join(parts)

    def __len__(self) -> int:
        return len(self._lines)

    def compile(self, effort: int = 2) -> Library:
        """The function as machine code."""
        return Library(str(self), self.target, effort)

    def line(self, text: str) -> None:
        """Append an instruction that has no result."""
        self._lines.append(text)

    def emit(self, kind: str, width: int, text: str) -> Value:
        """Append an instruction."""
        value = Value(self, kind, width, f"%v{next(self._numbers)}")
        self.line(f"{value.name} = {text}")
        return value

    def pure(self, kind: str, width: int, text: str) -> Value:
        """Append an instruction, unless its result is at hand."""
        for scope in self._known.maps:
            if text in scope:
                return scope[text]
        self._known.maps[0][text] = value = self.emit(kind, width, text)
        return value

    def constant(self, x: Any, kind: str = "double", width: int = 1) -> Value:
        """A number in every lane."""
        if kind == "double":
            text = f"0x{bits_of(float(x)) % 2**64:016X}"
        else:
            text = f"inttoptr (i64 {x} to ptr)" if kind == "ptr" else str(int(x))
        return Value(self, kind, width, text if width == 1 else f"splat ({kind} {text})")

    def lanes(self, width: int) -> Value:
        """The vector 0, 1, 2, and so on."""
        return Value(self, "i64", width, f"<{', '.join(f'i64 {i}' for i in range(width))}>")

    def local(self, type_: str) -> Value:
        """Room on the stack for one value."""
        value = Value(self, "ptr", 1, f"%v{next(self._numbers)}")
        self._locals.append(f"{value.name} = alloca {type_}")
        return value

    def table(self, numbers: Sequence[int]) -> Value:
        """The address of some integers that are compiled in."""
        name, entries = f"@t{next(self._numbers)}", ", ".join(f"i64 {n}" for n in numbers)
        self._declared[name] = f"{name} = constant [{len(numbers)} x i64] [{entries}]"
        return Value(self, "ptr", 1, name)

    def define(self, name: Value, x: int) -> None:
        """Give an integer that has been used by name its value, once that is known."""
        self._locals.append(f"{name.name} = add i64 0, {x}")

    def words(self, size: Value) -> Value:
        """Room on the stack for some 64-bit words."""
        return self.emit("ptr", 1, f"alloca i64, {size}")

    def declare(self, name: str, result: str, args: Sequence[Value]) -> str:
        """Declare an intrinsic."""
        if name not in self._declared:
            self._declared[name] = f"declare {result} @{name}({', '.join(a.type for a in args)})"
        return f"@{name}"

    def call(self, callee: Value | int, result: str, *args: Value | int | None) -> Value:
        """Call the function at an address. Python integers are i64, and None is NULL."""
        address = callee if isinstance(callee, Value) else self.constant(callee, "ptr")
        typed = (
            "ptr null" if a is None else a if isinstance(a, Value) else f"i64 {a}" for a in args
        )
        text = f"call {result} {address.name}({_listed(list(typed))})"
        if result == "void":
            self.line(text)
            return address
        return self.emit(result, 1, text)

    def leave(self, x: Value | None = None) -> None:
        """Return from the function."""
        self.line(f"ret {'void' if x is None else x}")
        self._start(self._label())

    def close(self) -> Code:
        """End the function, after its last `leave`."""
        self.line("unreachable")
        return self

    def new_block(self) -> None:
        """Go on in another basic block."""
        self.line(f"br label %{(label := self._label())}")
        self._start(label)

    def _label(self) -> str:
        return f"b{next(self._numbers)}"

    def _start(self, label: str) -> None:
        self._block = label
        self.line(f"{label}:")

    def _continue_if(self, condition: Value, otherwise: str, is_rare: bool = False) -> None:
        body = self._label()
        self.line(f"br {condition}, label %{body}, label %{otherwise}{_RARE if is_rare else ''}")
        self._start(body)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._known = self._known.new_child()
        yield
        self._known = self._known.parents

    @contextmanager
    def when(self, condition: Value, is_rare: bool = False) -> Iterator[None]:
        """Run the block if a scalar condition holds."""
        end = self._label()
        self._continue_if(condition, end, is_rare)
        with self._scope():
            yield
        self.line(f"br label %{end}")
        self._start(end)

    def if_needed(self, mask: Value, compute: Callable[[], Sequence[Value]]) -> list[Value]:
        """Some values, or zeros if no lane of the mask is set."""
        condition, before = mask.any(), self._block
        with self.when(condition):
            values, after = compute(), self._block
        return [
            self.emit(x.kind, x.width, f"phi {x.type} [{x.name}, %{after}], [{_ZERO}, %{before}]")
            for x in values
        ]

    @contextmanager
    def loop(self) -> Iterator[Callable[[Value], None]]:
        """Repeat the block. It yields a function that leaves the loop unless a condition holds."""
        top, end = self._label(), self._label()
        self.line(f"br label %{top}")
        self._start(top)
        with self._scope():
            yield lambda condition: self._continue_if(condition, end)
        self.line(f"br label %{top}")
        self._start(end)

    @contextmanager
    def count(self, start: Value | int, stop: Value | int, step: int = 1) -> Iterator[Value]:
        """Repeat the block for each integer of a range."""
        counter = Variable(start if isinstance(start, Value) else self.constant(start, "i64"))
        with self.loop() as go_on_if:
            i = counter.get()
            go_on_if(i < stop)
            yield i
            counter.set(i + step)


_RARE = ', !prof !{!"branch_weights", i32 1, i32 1000}'
_TRUTHS = {text: n != 0 for n in (0, 1, -1) for text in (str(n), f"splat (i1 {n})")}
_ZERO = "zeroinitializer"
# Spilled vectors then do not straddle cache lines, and AVX-512 is used at its full width.
_ATTRIBUTES = 'alignstack(64) "min-legal-vector-width"="512"'


def vector(kind: str, width: int) -> str:
    """The type of `width` lanes."""
    return kind if width == 1 else f"<{width} x {kind}>"


def _listed(values: Sequence[Any]) -> str:
    return ", ".join(map(str, values))
