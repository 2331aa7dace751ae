"""Pr, E, Var and Cov as ratios of sums over the outcomes that are given."""

from collections.abc import Sequence

from derive.model.opinion.functions import is_equal
from derive.model.opinion.laws import Average, Laws
from derive.model.opinion.quadrature import Terms
from derive.model.opinion.state import Compiled, OutOfReach, State, Value

# A given quantity; whether it keeps the value that it has outside, or else is 0; and whether it
# has a density.
Fixed = tuple[Compiled, bool, bool]


def averaged(
    name: str,
    operands: Sequence[Compiled],
    events: Sequence[Compiled],
    fixed: Sequence[Fixed],
    kinks: Sequence[Compiled],
    laws: Laws,
) -> Compiled:
    """An operator applied to its operands, given some events and the values of some quantities."""

    def moments(state: State) -> Terms:
        if name == "Pr":
            return [1.0 if all(event(state) for event in operands) else 0.0]
        x = operands[0](state)
        if name == "E":
            return [x]
        y = operands[1](state) if name == "Cov" else x
        return [x, y, x * getattr(y, "T", y)]

    def computed(state: State, targets: Sequence[Value]) -> Value:
        pairs = [(f, t, is_smooth) for (f, _, is_smooth), t in zip(fixed, targets)]
        pins = [lambda s, f=f, t=t: f(s) - t for f, t, is_smooth in pairs if is_smooth]
        tests = [
            *events,
            *(lambda s, f=f, t=t: is_equal(f(s), t) for f, t, smooth in pairs if not smooth),
        ]
        elsewhere = [1.0] + [0.0] * (2 if name in ("Pr", "E") else 4)

        def terms(state: State) -> Terms:
            for test in tests:
                if not test(state):
                    return elsewhere
            return [1.0, 1.0, *moments(state)]

        total, given, *sums = Average(laws, terms, kinks).over(state.drawn({}), pins)
        if not pins and abs(total - 1) > 1e-4:  # the nodes missed some of the law
            raise OutOfReach
        x, *others = (s / given for s in sums)
        return others[1] - x * getattr(others[0], "T", others[0]) if others else x

    def value(state: State) -> Value:
        targets = tuple(f(state) if is_kept else 0 for f, is_kept, _ in fixed)
        if (key := (value, targets)) not in state.memo:
            state.memo[key] = computed(state, targets)
        return state.memo[key]

    return value
