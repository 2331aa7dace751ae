"""Messages that point at a line of the author's model file."""

import contextlib
import inspect
from pathlib import Path

from derive.notation import plain
from derive.notation.tree import Node
from derive.proof import Verdict

_PACKAGE = Path(__file__).parent.parent


def caller() -> str:
    """`file:line` of the nearest caller that is a model and not the engine."""
    frame = inspect.currentframe()
    while frame and frame.f_back:
        path = Path(frame.f_code.co_filename)
        is_engine = _PACKAGE in path.parents or path == Path(contextlib.__file__)
        if not is_engine or (path.parent.name == "catalog" and path.stem != "loading"):
            break
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else "model"


def two_lines(before: Node, sign: str, after: Node) -> str:
    """Both sides of a step, one above the other."""
    return f"    {' ' * len(sign)} {plain(before):.2000}\n    {sign} {plain(after):.2000}"


def evidence(verdict: Verdict, first: str = "the first line", second: str = "the second") -> str:
    """The counterexample of a refuted verdict, as a sentence."""
    sides = (verdict.left, verdict.right)
    if any(side is None or not side.is_finite for side in sides):
        return verdict.reason
    left, right = (f"{plain(side):.200}" for side in sides)
    sentence = f"{first} is {left} and {second} is {right}."
    point = counterexample(verdict)
    return f"At {point} {sentence}" if point else sentence[0].upper() + sentence[1:]


def counterexample(verdict: Verdict) -> str:
    """The counterexample as `p = 1/2, n = 3`."""
    return ", ".join(f"{x} = {value}" for x, value in (verdict.counterexample or {}).items())
