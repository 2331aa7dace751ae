"""A long evaluation holds up neither other threads, nor a forked child, nor Ctrl-C."""

import os
import signal
import threading
import warnings
from contextlib import contextmanager, suppress

import pytest
import sympy
from flint import ctx

from numeric.exact import Evaluator, evaluate

k, x = sympy.symbols("k x")
data = sympy.IndexedBase("data")
LONG = Evaluator(sympy.Sum(sympy.sin(data[k]), (k, 1, 10**6)), [data])


@contextmanager
def a_long_evaluation():
    """Runs in another thread until the block ends. Gives the precisions that it has seen."""
    has_begun, must_end, seen = threading.Event(), threading.Event(), set()

    def entry(index):
        has_begun.set()
        seen.add(ctx.prec)
        if must_end.is_set():
            raise InterruptedError
        return index

    def work():
        with suppress(InterruptedError):
            LONG.enclose(entry, bits=1000, work=10**12)

    thread = threading.Thread(target=work)
    thread.start()
    has_begun.wait()
    try:
        yield seen
        assert thread.is_alive()
    finally:
        must_end.set()
        thread.join()


def test_a_short_evaluation_overtakes_a_long_one_and_each_keeps_its_precision():
    before = ctx.prec
    with a_long_evaluation() as seen:
        value = evaluate(sympy.Integral(sympy.exp(-(x**2)), (x, 0, sympy.oo)), digits=30)

    assert value.text(25) == "0.8862269254527580136490837"
    assert seen == {1000}
    assert ctx.prec == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_an_evaluation_can_evaluate():
    with a_long_evaluation(), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (child := os.fork()):
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            os._exit(int(float(evaluate(sympy.exp(1))) != 2.718281828459045))
        assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("method", [Evaluator.enclose, Evaluator.bound])
def test_an_interrupt_inside_arbs_quadrature_is_heard(method):
    calls = []

    def entry(index):
        calls.append(index)
        if len(calls) > 20:
            raise KeyboardInterrupt
        return 1

    body = sympy.exp(x) * data[0]
    evaluator = Evaluator(sympy.Sum(sympy.Integral(body * data[k], (x, 0, k)), (k, 1, 99)), [data])
    with pytest.raises(KeyboardInterrupt):
        method(evaluator, entry, bits=64)
