"""Checks a verdict by simulation: a refutation at its counterexample, a proof at allowed points."""

import random
import re

import numpy as np

from tests.laws.simulation import DRAWS, Draws, NotAllowed, Unsure, read, read_assumptions

INTEGERS = [-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 7]
REALS = [-1.3, -0.6, -0.25, 0, 0.15, 0.3, 0.45, 0.6, 0.8, 1, 1.2, 1.4, 1.75, 2.3, 3.4, 5.5]
COUNTS = r"\([ij], \d, (?:2\*)?(\w)|Binomial\((\w),|nomial\((\w),"


class Point:
    """Values of the parameters. One that was not given is chosen when it is first asked for."""

    def __init__(self, given, integers, conditions, rng):
        self.values, self.integers, self.conditions = dict(given), integers, conditions
        self.rng = rng

    def __call__(self, name, index):
        key = name if index is None else f"{name}[{index}]"
        if key in self.values:
            return self.values[key]
        own = [x for x in self.conditions if f"{name}[i]" in x]
        for _ in range(50):
            self.values[key] = self.rng.choice(INTEGERS if name in self.integers else REALS)
            if all(Draws({}, self, None, 1).value(read(x), {"i": index}) for x in own):
                return self.values[key]
        raise NotAllowed


def outcomes(claim, assume, given, provided, size):
    """Whether the claim holds (None if unsure), and where, at each allowed point that is found."""
    laws, conditions, integers = read_assumptions(assume)
    integers |= {"".join(x) for x in re.findall(COUNTS, f"{claim} {assume}")}
    conditions += provided
    scalars = [read(x) for x in conditions if "[i]" not in x or "Sum" in x]
    rng, generator = random.Random(0), np.random.default_rng(0)
    for _ in range(1500):
        point = Point(given, integers, conditions, rng)
        try:
            trial = Draws(laws, point, generator, 1)
            if not all(np.all(trial.value(x, {})) for x in scalars):
                continue
            for name in laws:
                trial.entry(name, 1 if f"{name}[i] ~" in assume else None)
            holds = Draws(laws, point, generator, size).holds(read(claim))
            yield holds, point.values
        except NotAllowed:
            continue
        except Unsure as reason:
            yield None, str(reason)


def judge(claim, assume, status, counterexample=None, provided=(), size=DRAWS):
    """One of "agreed", "objection" and "unlabelled", with the evidence."""
    given = {
        x: Draws({}, None, None, 1).value(read(str(v)), {})
        for x, v in (counterexample or {}).items()
    }
    with np.errstate(all="ignore"):
        found = outcomes(claim, assume, given, list(provided), size)
        found = [x for _, x in zip(range(4 if status == "proved" else 1), found)]
    if not found:
        return "objection" if status == "refuted" else "unlabelled", "no allowed point"
    settled = [x for x in found if x[0] is not None]
    wrong = [x for x in settled if x[0] != (status == "proved")]
    if wrong and size == DRAWS:  # A small difference needs more draws.
        return judge(claim, assume, status, counterexample, provided, 20 * DRAWS)
    if wrong:
        return "objection", wrong[0][1]
    return ("agreed", settled[0][1]) if settled else ("unlabelled", found[0][1])
