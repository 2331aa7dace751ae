import ctypes

import numpy as np
import pytest

from numeric.compiler.driver import DOUBLES, INTEGERS
from numeric.compiler.formulas import Formulas
from numeric.compiler.ir import LANES
from numeric.compiler.jit import host
from numeric.compiler.kernel import Program
from numeric.compiler.symbolic.lower import lower
from numeric.graph import node


@pytest.fixture
def no_reference(monkeypatch):
    """Fails a test in which machine code leaves an element to the reference evaluator."""
    monkeypatch.setattr(Formulas, "_exactly", lambda _, i, *rest: pytest.fail(f"left: {i}"))


@pytest.fixture
def run_tier():
    """One tier alone: its values, and which of them it vouches for."""

    def run(tier, symbols, expr, columns, target=None):
        program = Program([node("input", value=x.name) for x in symbols], lower([expr]))
        size = len(columns[0])
        columns = [np.resize(x, size + -size % LANES) for x in map(np.asarray, columns)]
        kinds = bytes(INTEGERS if x.dtype.kind == "i" else DOUBLES for x in columns)
        target = target or host()
        code = program.first_tier(kinds, target) if tier == 1 else program.second_tier(target)
        pointer, count = ctypes.c_void_p, ctypes.c_int64
        signature = (ctypes.c_bool, pointer, pointer, count, count, pointer)
        kernel = code.compile(2 if tier == 1 else 0).function("main", *signature)
        values = np.empty(len(columns[0]))
        flags = np.empty(len(values) // LANES, np.uint8)
        for i in range(len(flags)):
            addresses = [x[i * LANES :].ctypes.data for x in (*columns, values)]
            kernel((pointer * len(addresses))(*addresses), kinds, 0, LANES, flags[i:].ctypes.data)
        return values[:size], np.unpackbits(flags, bitorder="little")[:size] == 0

    return run
