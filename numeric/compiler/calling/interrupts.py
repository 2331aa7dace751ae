"""How a long compiled loop hears Ctrl-C.

Now and then a loop takes the GIL and lets Python run its signal handlers. If one raises, the
kernel returns at once with the exception still set, and whoever called it passes that on.
"""

import ctypes
from collections.abc import Callable
from functools import cache

from numeric.compiler.calling.python_api import call_api
from numeric.compiler.ir import Code, Variable
from numeric.compiler.jit import COMPILING, Library, host

# Only the main thread gets signals. It lists here the threads that work for it, to stop them.
CANCELLED_THREADS: set[int] = set()
_TICKS_BETWEEN_POLLS = 2**12
_ticks_left = ctypes.c_int64(_TICKS_BETWEEN_POLLS)


class Listener:
    """Counts the steps of all the loops of one kernel. So many of them make a tick."""

    def __init__(self, code: Code, steps_per_tick: int) -> None:
        self._code, self._mask = code, steps_per_tick - 1
        self._steps = Variable(code.constant(0, "i64"))

    def step(self) -> None:
        """Count a step, and leave the kernel if it has been interrupted."""
        code = self._code
        self._steps.set(steps := self._steps.get() + 1)
        with (
            code.when((steps & self._mask).eq(0), is_rare=True),
            code.when(code.call(_tick().address("main"), "i1")),
        ):
            code.leave(code.constant(0, "i1"))


@cache
def _tick() -> Library:
    """i1 tick(): whether to stop. After one stop, the next tick polls again."""
    code = Code(host(), "i1")
    place = code.constant(ctypes.addressof(_ticks_left), "ptr")
    place.store(left := place.load() - 1)
    with code.when(left > 0):
        code.leave(code.constant(0, "i1"))
    state = call_api(code, "PyGILState_Ensure", "i32")
    stop = Variable(call_api(code, "PyErr_Occurred", "ptr").ne(0))
    with code.when(~stop.get()):
        stop.set(call_api(code, "PyErr_CheckSignals", "i32").ne(0))
    with code.when(~stop.get()):
        ident = call_api(code, "PyThread_get_thread_ident", "i64")
        with code.when((thread := call_api(code, "PyLong_FromUnsignedLong", "ptr", ident)).ne(0)):
            cancelled = code.constant(id(CANCELLED_THREADS), "ptr")
            stop.set(call_api(code, "PySet_Contains", "i32", cancelled, thread).ne(0))
            call_api(code, "Py_DecRef", "void", thread)
    call_api(code, "PyGILState_Release", "void", state)
    place.store(left.lift(0).where(stop.get(), _TICKS_BETWEEN_POLLS))
    code.leave(stop.get())
    return code.close().compile(effort=1)


def interruptible(library: Library, arity: int) -> Callable[..., int]:
    """A function of addresses and integers that runs without the GIL, and may raise."""
    with COMPILING:
        code = Code(host(), "i64", *["i64"] * arity)
        thread = call_api(code, "PyEval_SaveThread", "ptr")
        result = code.call(library.address("main"), "i64", *code.parameters)
        call_api(code, "PyEval_RestoreThread", "void", thread)
        code.leave(result)
        wrapper = code.close().compile(effort=0)
    function = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * arity)(
        wrapper.address("main")
    )
    function.libraries = wrapper, library  # type: ignore[attr-defined]
    return function
