"""A greedy search for the form of a graph that loses the fewest digits."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from numeric.export.domain import Point
from numeric.export.forms import portable, whole_rewrites
from numeric.export.helpers import with_helpers
from numeric.export.measuring import Trial
from numeric.export.running import as_function, result_at
from numeric.export.tangents import tangent_forms
from numeric.graph import LOOPS, Node, is_integer, walk
from numeric.rewriting.moves import neighbours

MAX_ROUNDS = 4
MAX_SEARCHED = 4000  # nodes, in all the forms of one round


def improved(
    root: Node,
    trial: Trial,
    rounds: int = MAX_ROUNDS,
    has_helpers: bool = True,
    hard: Sequence[Point] = (),
) -> Node:
    """Take the rewrite that saves the most digits, while one saves any.

    They are counted at a trial's points, and at some `hard` ones.
    """
    points = [*hard, *trial.points]

    def lost_digits(form: Node, limit: float) -> float:
        function = as_function([form if has_helpers else portable(form)], trial.domain)
        total = _length(form) / 8  # so that a longer form has to earn its place
        for point in points:
            if (miss := trial.miss(point, result_at(function, point))) and miss > 1e-14:
                total += min(math.log10(miss), 0) + 14
                if total >= limit:
                    break
        return total

    least, seen = lost_digits(root, math.inf), {root}
    if trial.points and not _has_long_loop(root):
        points = [*points, *trial.crossings(root)[::2]]
        least = lost_digits(root, math.inf)

    def best_of(forms: Iterable[Node], best: Node) -> Node:
        nonlocal least
        for form in forms if least >= _length(best) / 8 + 1 else ():
            if form not in seen:
                seen.add(form)
                if (lost := lost_digits(form, least)) < 0.98 * least - 0.1:
                    best, least = form, lost
        return best

    best = root
    for _ in range(rounds):
        if best is (best := best_of(candidates(best, has_helpers), best)):
            break
    return best_of(tangent_forms(root), best) if has_helpers else best  # which read least well


def _length(root: Node) -> int:
    return sum(4 if x.op == "helper" else 1 for x in walk([root]))


def _has_long_loop(root: Node) -> bool:
    return any(x.op in LOOPS and not is_integer(x.args[2]) for x in with_helpers([root]))


def candidates(root: Node, has_helpers: bool = True) -> Iterator[Node]:
    """The forms that one round of the search tries, the plainest first."""
    yield from whole_rewrites(root, has_helpers)
    size = len(walk([root]))
    yield from islice(neighbours(root), MAX_SEARCHED // size if size < MAX_SEARCHED / 16 else 0)
