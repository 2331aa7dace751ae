"""The code for 64-bit ARM, linked into a program with no libraries and run under qemu-user."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest

from numeric.compiler import factorials
from numeric.compiler.calling import interrupts
from numeric.compiler.calling.entry import TUPLE, _ArrayCall, _ScalarCall
from numeric.compiler.certified import Account, Certificate, certified_kernel
from numeric.compiler.driver import DOUBLES, INTEGERS, driver, refiner
from numeric.compiler.ir import LANES, Code
from numeric.compiler.jit import Target, parse
from numeric.compiler.kernel import Program
from numeric.compiler.symbolic.lower import lower
from numeric.graph import node
from tests.compiler.test_tiers import COLUMNS, MIXED, ORDINARY, SYMBOLS, by_mpmath

ARM = Target("aarch64-unknown-linux-gnu", "generic")
ROWS = 32
KINDS = bytes([DOUBLES, DOUBLES, INTEGERS])
ASSEMBLER, LINKER = "aarch64-linux-gnu-as", "aarch64-linux-gnu-ld"
RUNTIME = """
@heap = global [1048576 x i8] zeroinitializer, align 64
@words = global [4 x i64] zeroinitializer
@results = global [40 x i64] zeroinitializer
@columns = global [4 x ptr] [ptr @x, ptr @y, ptr @n, ptr @results]
define ptr @allocate(i64 %size) { ret ptr @heap }
define i1 @nothing() { ret i1 0 }
define void @_start() {
  %flags = getelementptr i64, ptr @results, i64 32
  call i1 KERNEL(ptr @columns, ptr @kinds, i64 0, i64 ROWS, ptr %flags)
  call void @system_call(i64 1, ptr @results, i64 264, i64 64)
  call void @system_call(i64 0, ptr null, i64 0, i64 93)
  unreachable
}
declare void @system_call(i64, ptr, i64, i64)"""
SYSTEM_CALL = ".text\nsystem_call: mov x8, x3\nsvc 0\nret\n"  # 64 is write, and 93 is exit
pieces = []  # it outlives a test, as the compiler's caches of subroutines do


class Piece:
    """Stands for a compiled function, whose address the linker will give."""

    def __init__(self, code):
        self.name = f"@piece{len(pieces)}"
        self.text = str(code).replace("@main", self.name)
        pieces.append(self)

    def address(self, name):
        return id(self)


@pytest.fixture
def on_arm(monkeypatch, tmp_path):
    if not (shutil.which(LINKER) and shutil.which("qemu-aarch64")):
        pytest.skip("qemu-user and binutils-aarch64-linux-gnu are not installed")
    tables = {"factorials": factorials._packed_factorials(), "logs": factorials._log_factorials()}
    names = {table.ctypes.data: f"@{name}" for name, table in tables.items()}
    for function, name in (("PyMem_RawMalloc", "@allocate"), ("PyMem_RawFree", "@nothing")):
        names[ctypes.cast(ctypes.pythonapi[function], ctypes.c_void_p).value] = name
    names[interrupts._tick().address("main")] = "@nothing"
    monkeypatch.setattr(Code, "compile", lambda code, effort=2: Piece(code))

    def run(code, rows, account=None):
        kernel, effort = Piece(code), 0 if rows == LANES else 2
        known = names | {id(p): p.name for p in pieces}
        known |= {ctypes.addressof(account): "@account"} if account else {}
        needed = [kernel]
        for piece in needed:
            needed += [p for p in pieces if str(id(p)) in piece.text and p not in needed]
        text = "\n".join(piece.text for piece in needed)
        text = re.sub(r"inttoptr \(i64 (\d+) to ptr\)", lambda m: known[int(m[1])], text)
        declared = set(re.findall(r"^declare.*$", text, re.MULTILINE))
        data = dict(zip("xyn", (np.resize(c, ROWS) for c in COLUMNS)))
        data |= tables | {"kinds": np.frombuffer(KINDS.ljust(8, b"\0"), np.int64)}
        lines = [
            *declared,
            *(_global(name, values) for name, values in data.items()),
            "@account = global {ptr, i64, ptr} {ptr @_start, i64 0, ptr @words}",
            re.sub(r"^declare.*$", "", text, flags=re.MULTILINE),
            RUNTIME.replace("KERNEL", kernel.name).replace("ROWS", str(rows)),
        ]
        machine = ARM.machine(effort)
        assembly = machine.emit_assembly(parse("\n".join(lines), machine)) + SYSTEM_CALL
        subprocess.run([ASSEMBLER, "-o", "a.o"], input=assembly.encode(), cwd=tmp_path, check=True)
        subprocess.run([LINKER, "a.o"], cwd=tmp_path, check=True)
        ran = subprocess.run(
            ["qemu-aarch64", "a.out"], cwd=tmp_path, check=True, capture_output=True, timeout=60
        )
        flags = np.unpackbits(np.frombuffer(ran.stdout[256:], np.uint8), bitorder="little")
        return np.frombuffer(ran.stdout[: 8 * rows]), flags[:rows] == 0

    return run


def _global(name, values):
    words = ", ".join(f"i64 {word}" for word in values.view(np.int64))
    return f"@{name} = global [{len(values)} x i64] [{words}]"


def program_of(expr):
    return Program([node("input", value=s.name) for s in SYMBOLS], lower([expr]))


@pytest.mark.parametrize("expr", [MIXED, *ORDINARY[:3]], ids=lambda expr: str(expr)[:30])
def test_the_first_tier_is_right_on_arm(expr, on_arm):
    values, is_vouched = on_arm(program_of(expr).first_tier(KINDS, ARM), 16)

    assert is_vouched.mean() >= 0.8
    np.testing.assert_allclose(values[is_vouched], np.array(by_mpmath(expr))[is_vouched], 1e-12)


def test_the_second_tier_is_right_on_arm(on_arm):
    values, is_vouched = on_arm(program_of(MIXED).second_tier(ARM), LANES)

    assert is_vouched.all()
    np.testing.assert_allclose(values, by_mpmath(MIXED)[:LANES], 3e-16)


def test_a_certified_kernel_is_right_on_arm(on_arm):
    x, y, n = SYMBOLS
    expr, account = n * x**y / (1 + y), Account()
    certificate = Certificate(program_of(expr))
    certificate.review(COLUMNS)
    code = certified_kernel(KINDS, certificate, account, ARM)

    np.testing.assert_allclose(on_arm(code, ROWS, account)[0][:16], by_mpmath(expr), 1e-12)


def test_the_entries_from_python_compile_for_arm():
    driver(), refiner()
    machine = ARM.machine()
    for code in (_ScalarCall().emit(3, 2, TUPLE, is_complex=True), _ArrayCall().emit()):
        assert "\tblr\t" in machine.emit_assembly(parse(str(code), machine))
