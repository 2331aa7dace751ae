"""A prevalence, estimated from randomised answers."""

import math
from dataclasses import dataclass
from typing import Any

from sympy import Tuple

from derive.errors import InputError
from derive.inference.bisection import bisect
from derive.inference.data.counts import read_counts
from derive.inference.data.outcomes import Outcomes
from derive.inference.result import Block, Fit
from derive.model import Chain
from derive.theory.surveys import Survey
from numeric import lambdify
from numeric.exact import evaluate

_ANSWERS = Outcomes(
    "answer",
    ("yes", "no"),
    spellings={
        **dict.fromkeys(("1", "y", "true", "t"), "yes"),
        **dict.fromkeys(("0", "n", "false", "f"), "no"),
    },
)


@dataclass(frozen=True, kw_only=True, repr=False)
class SurveyFit(Fit):
    """The maximum-likelihood estimate, beside the unbiased one, which may leave [0, 1]."""

    yes: int
    size: int
    unbiased: float
    level: float
    interval: dict[str, tuple[float, float]]
    privacy: float | None

    def as_json(self) -> dict[str, Any]:
        fields = ("yes", "size", "unbiased", "level", "interval", "privacy")
        return super().as_json() | {name: getattr(self, name) for name in fields}

    def blocks(self) -> list[Block]:
        rows = [
            ("unbiased estimate", self.unbiased),
            (f"exact {100 * self.level:g}% interval", *self.interval.values()),
            ("privacy, epsilon", "infinite" if self.privacy is None else self.privacy),
        ]
        return [
            *super().blocks(),
            Block(f"From {self.yes} yeses in {self.size} answers", rows=rows),
        ]


def fit(
    method: Survey,
    data: Any,
    *,
    level: float = 0.95,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> SurveyFit:
    """Estimate the prevalence from a column of answers, or from the counts of yes and no."""
    model, pi = method.model, method.prevalence
    if unknown := Tuple(method.slope, method.intercept, *method.ends).free_symbols:
        raise InputError(f"The design leaves {min(map(str, unknown))} open. Give it a number.")
    answers = read_counts(data, _ANSWERS, outcome, count, drop_missing)
    counts = answers.of
    yes, size = counts.get("yes", 0), sum(counts.values())
    seen = {method.yeses: yes, method.size: size}
    unbiased, estimate = (
        float(evaluate(model[name].expr, seen)) for name in ("estimator", "maximum_likelihood")
    )
    error, notes = None, []
    if 0 < estimate < 1 and estimate == unbiased:
        error = float(evaluate(model["variance_estimator"].expr, {**seen, pi: estimate})) ** 0.5
    else:
        notes.append("The estimate is on the edge of its range: use the interval.")
    # A yes grows likelier with the prevalence, or in a mirrored design less likely.
    rising, falling = (model["upper_tail"], model["lower_tail"])[:: 1 if method.slope > 0 else -1]
    # By Hoeffding's inequality the interval lies this near, which keeps the search off far tails.
    least = (1 - level) / 2
    reach = math.sqrt((1 - math.log(least)) / (2 * size)) / abs(float(method.slope))
    first, last = map(float, method.ends)
    below, above = (min(last, max(first, x)) for x in (unbiased - reach, unbiased + reach))
    low = _edge(rising, seen, pi, least, inside=above, outside=below)
    high = _edge(falling, seen, pi, least, inside=below, outside=above)
    if low == high:
        notes.append("No prevalence makes these answers likely. Was the design followed?")
    privacy = model["privacy"].expr
    return SurveyFit(
        title=model.title,
        reading=answers.reading,
        estimate={pi: estimate},
        standard_error={pi: error},
        notes=tuple(notes),
        yes=yes,
        size=size,
        unbiased=unbiased,
        level=level,
        interval={pi: (low, high)},
        privacy=float(privacy) if privacy.is_finite else None,
    )


def _edge(
    tail: Chain, seen: dict[str, int], pi: str, least: float, inside: float, outside: float
) -> float:
    """Where a tail, which falls from `inside` towards `outside`, reaches `least`."""
    chance = lambdify(list(tail.symbols), tail.quantity)  # also at an end that is assumed away

    def is_likely(prevalence: float) -> bool:
        return chance(*({**seen, pi: prevalence}[x.name] for x in tail.symbols)) > least

    if is_likely(outside) or not is_likely(inside):
        return outside if is_likely(outside) else inside
    return float(bisect(is_likely, inside, outside))
