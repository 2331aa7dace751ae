"""The machine code of one function, compiled as its calls come to need it."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np

from numeric.compiler.calling.entry import (
    LIST,
    MATRIX,
    SINGLE,
    TUPLE,
    Layout,
    array_entry,
    scalar_entry,
)
from numeric.compiler.calling.interrupts import CANCELLED_THREADS, interruptible
from numeric.compiler.calling.python_api import Hook, hook, numpy_api
from numeric.compiler.certified import MAX_CREDIT, Account, Certificate, certified_kernel
from numeric.compiler.driver import DOUBLES, INTEGERS, SCALAR, Table, Variant, driver
from numeric.compiler.ir import Code
from numeric.compiler.jit import COMPILING, Library, host
from numeric.compiler.kernel import Program

THREADS_FROM = 2**18
MAX_PER_TASK = 2**21
# Strided and narrow inputs are converted this many elements at a time.
BUFFER = 2**15
# Past this many instructions, LLVM's optimising passes take more than linear time.
MAX_OPTIMISED = 6000
# After the second tier has taken this many elements, it pays to see whether they are edge values.
PATIENCE = 2**11
# Shorter arrays say too little of the ranges of the inputs, and gain too little from them.
CERTIFIED_FROM = 2**9
_PACKINGS = {tuple: TUPLE, list: LIST, (): SINGLE}
_CANCELLING = threading.Lock()
_FIRST_TIER, _BOTH_TIERS, _EDGES_IN_FIRST, _EDGES_IN_BOTH = range(4)


class Engine:
    """A program's kernels, and the table by which the C entries find them."""

    def __init__(self, program: Program, packing: type | tuple[int, ...] = tuple) -> None:
        self.program, self.target = program, host()
        shape = packing if isinstance(packing, tuple) else ()
        kind = _PACKINGS.get(packing, MATRIX)
        self.table = Table(len(program.inputs), len(program.roots), kind, *shape)
        self._variants: dict[bytes, Variant] = {}
        self._accounts: dict[bytes, tuple[Account, Certificate]] = {}
        self._libraries: list[Library] = []
        self._stage, self.table.patience = _FIRST_TIER, PATIENCE

    def take_calls_of(self, owner: object, layout: Layout | None = None) -> None:
        """Let the code compiled so far take an object's calls. The object must keep the engine.

        Without a layout the object has one argument for each input.
        """
        if not numpy_api():
            return
        table = self.table
        with COMPILING:
            link = self._link(owner)
            if table.kernels and not layout:
                link.vectorcall = table.array_entry = array_entry().address("main")
            if table.scalar_kernel:
                layout = layout or tuple(range(table.inputs))
                entry = scalar_entry(layout, table.inputs, table.outputs, table.packing)
                link.vectorcall = entry.address("main")

    def take_complex_calls_of(self, owner: object, layout: Layout, packing: Any) -> None:
        """The same for calls at one point, where the outputs are real and imaginary parts."""
        if self.table.scalar_kernel and packing in _PACKINGS:
            with COMPILING:
                sizes = self.table.inputs, self.table.outputs
                entry = scalar_entry(layout, *sizes, _PACKINGS[packing], is_complex=True)
                self._link(owner).vectorcall = entry.address("main")

    def _link(self, owner: object) -> Hook:
        """An object's hook, with this table, and with no entry that was made for another."""
        link, table = hook(owner), ctypes.addressof(self.table)
        if link.table != table:
            link.vectorcall, link.table = 0, table
        return link

    def run(
        self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray], is_rough: bool = False
    ) -> bool:
        """Fill flat outputs from inputs that broadcast. True if some are marked UNSETTLED.

        A rough run compiles no further tier for the elements that it leaves.
        """
        kinds = bytes(map(_kind, inputs))
        size = outputs[0].size
        self._kernel(kinds)
        self._review(kinds, inputs, size)
        scalars = {i: np.array(x, float) for i, x in enumerate(inputs) if kinds[i] == SCALAR}
        arrays = {i: x for i, x in enumerate(inputs) if kinds[i] != SCALAR}

        def task(start: int, stop: int) -> int:
            unsettled = 0
            for pieces in _pieces(list(arrays.values()), start, stop):
                n, columns = len(pieces[0]) if pieces else 1, scalars | dict(zip(arrays, pieces))
                ordered = [*(columns[i] for i in range(len(inputs))), *(y[start:] for y in outputs)]
                unsettled += self._drive(self._kernel(kinds), ordered, kinds, n)
                start += n
            return unsettled

        if is_rough:
            return any(in_parallel(task, size))
        return self._settled(lambda: sum(in_parallel(task, size)))

    def at(self, point: np.ndarray) -> np.ndarray:
        """The outputs, of which some may be marked UNSETTLED, for one double in each input."""
        kinds = bytes([SCALAR]) * len(point)
        values = np.concatenate([point, np.empty(self.table.outputs)])
        addresses = values.ctypes.data + 8 * np.arange(len(values))
        table, columns = ctypes.addressof(self.table), addresses.ctypes.data
        self._settled(lambda: _drive()(table, self._kernel(kinds), columns, kinds, 1))
        return values[len(point) :]

    def _settled(self, run: Callable[[], int]) -> bool:
        """Run, and again while more compiled code may help. True if some are left unsettled."""
        while True:
            stage = self._stage
            unsettled = run()
            if not unsettled or stage == _EDGES_IN_BOTH:
                return unsettled > 0
            with COMPILING:
                if self._stage == stage:
                    self._advance()

    def _advance(self) -> None:
        table, edges = self.table, self._stage != _FIRST_TIER and self.program.with_edges
        if self._stage == _FIRST_TIER:
            table.second_tier = self._compiled(self.program.second_tier(self.target), 0)
        elif self._stage == _BOTH_TIERS:
            for kinds, (account, certificate) in list(self._accounts.items()):
                self._install(kinds, self._with_edges(kinds, account.general))
                if edges and any(kinds) and (certificate.is_void or account.credit < 0):
                    # Edge values may be why the ranges did not pay.
                    self._accounts[kinds] = account, Certificate(self.program, has_edges=True)
                    account.credit, table.most_elements = -1, 0
            table.patience = 2**62
        elif edges:
            table.second_tier = self._compiled(edges.second_tier(self.target, table.second_tier), 0)
        self._stage += 1

    def _kernel(self, kinds: bytes) -> int:
        if kinds not in self._variants:
            with COMPILING:
                if kinds not in self._variants:
                    code = self.program.first_tier(kinds, self.target)
                    kernel = self._compiled(code, effort_for(code))
                    has_edges = self._stage >= _EDGES_IN_FIRST
                    self._install(kinds, self._with_edges(kinds, kernel) if has_edges else kernel)
        return self._variants[kinds].kernel

    def _with_edges(self, kinds: bytes, kernel: int) -> int:
        if not self.program.with_edges:
            return kernel
        code = self.program.with_edges.first_tier(kinds, self.target, after=kernel)
        return self._compiled(code, effort_for(code, 2))

    def _install(self, kinds: bytes, kernel: int) -> None:
        table = self.table
        if kinds in self._variants:
            account, variant = self._accounts[kinds][0], self._variants[kinds]
            if variant.kernel == account.general:
                variant.kernel = kernel
            account.general = kernel
        else:
            alarm = ctypes.addressof(table) + Table.most_elements.offset
            self._accounts[kinds] = Account(kernel, -any(kinds), alarm), Certificate(self.program)
            self._variants[kinds] = variant = Variant(table.kernels, kinds, kernel)
            if any(kinds):
                table.kernels = ctypes.addressof(variant)
        if not any(kinds):
            table.scalar_kernel = kernel

    def _review(self, kinds: bytes, inputs: Sequence[np.ndarray], size: int) -> None:
        """Compile for the ranges of these inputs, if that is not done yet or has stopped paying."""
        account, certificate = self._accounts[kinds]
        if account.credit < 0 and size < CERTIFIED_FROM:
            self.table.most_elements = CERTIFIED_FROM - 1  # so that a longer array comes here
            return
        self.table.most_elements = THREADS_FROM if threads() > 1 else MAX_PER_TASK
        if account.credit < 0:
            with COMPILING:
                certificate.review(inputs)
                kernel, account.credit = account.general, MAX_CREDIT // 8
                if not certificate.is_void:
                    code = certified_kernel(kinds, certificate, account, self.target)
                    kernel = self._compiled(code, effort_for(code))
                self._variants[kinds].kernel = kernel

    def scalar_kernel(self) -> int:
        """The address of the kernel for one double in each input."""
        return self._kernel(bytes([SCALAR]) * len(self.program.inputs))

    def _compiled(self, code: Code, effort: int) -> int:
        self._libraries.append(code.compile(effort))
        return self._libraries[-1].address("main")

    def _drive(self, kernel: int, columns: list[np.ndarray], kinds: bytes, n: int) -> int:
        addresses = (ctypes.c_void_p * len(columns))(*[x.ctypes.data for x in columns])
        return _drive()(ctypes.addressof(self.table), kernel, addresses, kinds, n)


@cache
def _drive() -> Any:
    with COMPILING:
        return interruptible(driver(), 5)


def threads() -> int:
    """How many threads a large array may use: OMP_NUM_THREADS, or else the processors allowed."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdigit() and int(setting):
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _kind(x: np.ndarray) -> int:
    if x.dtype.kind == "f":
        return SCALAR if x.size == 1 else DOUBLES
    return SCALAR if x.size == 1 and abs(x.item()) <= 2**53 else INTEGERS


def _pieces(arrays: list[np.ndarray], start: int, stop: int) -> Iterator[list[np.ndarray]]:
    """A range of the arrays' broadcast elements, as contiguous pieces of float64 and int64."""
    if not arrays:
        yield []
        return
    flags: list[Any] = ["external_loop", "buffered", "ranged", "delay_bufalloc"]
    pieces: Any = np.nditer(
        arrays,
        [*flags, "grow_inner"] if _is_plain(arrays) else flags,
        op_dtypes=[float if x.dtype.kind == "f" else np.int64 for x in arrays],
        order="C",
        casting="unsafe",
        buffersize=BUFFER,
    )
    pieces.iterrange = start, stop
    for piece in pieces:
        yield [np.ascontiguousarray(x) for x in (piece if len(arrays) > 1 else [piece])]


def _is_plain(arrays: list[np.ndarray]) -> bool:
    return all(x.flags.c_contiguous and x.shape == arrays[0].shape for x in arrays)


def effort_for(code: Code, allowance: int = 1) -> int:
    """LLVM's optimisation level for a kernel."""
    return 2 if len(code) <= MAX_OPTIMISED * allowance else 0


def in_parallel(task: Callable[[int, int], Any], size: int, least: int = THREADS_FROM) -> list[Any]:
    """The results of a task on ranges that cover the size, on threads if that is over the least."""
    workers = 1 if size <= least else min(threads(), 2 * size // least)
    step = min(-(-size // workers), 8 * least)
    starts = range(0, size, step)
    stops = [*starts[1:], size]
    if workers == 1:
        return list(map(task, starts, stops))
    busy: set[int] = set()
    is_over = False

    def watched(start: int, stop: int) -> Any:
        busy.add(ident := threading.get_ident())
        try:
            return None if is_over else task(start, stop)
        finally:
            with _CANCELLING:
                busy.discard(ident)
                CANCELLED_THREADS.discard(ident)

    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(watched, *ends) for ends in zip(starts, stops)]
            while wait(futures, timeout=0.1).not_done:
                pass  # a signal that lands on another thread does not end a wait
            return [future.result() for future in futures]
        finally:  # after Ctrl-C, some tasks are still running
            is_over = True
            with _CANCELLING:
                CANCELLED_THREADS.update(busy.copy())
