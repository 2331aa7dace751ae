"""Put a step's evidence in the author's terms: decimals as decimals, and no internal names."""

import re
from dataclasses import replace
from decimal import Context, Decimal

from derive.manuscript.linear import is_invented
from derive.manuscript.results import Step

_FRACTION = re.compile(r"(?<![\w.^)/])(\d+)/(\d+)(?![\w.^(/]\w|\w)")
_EVENT = re.compile(r"event\('((?:[^']|'(?![,)]))*)'[^()]*\)")
_SENTENCE = re.compile(r"(?<=\.) (?=[A-Z])")
_UNKNOWNS = "The sides differ for some choice of the unknown laws, functions or ranges."


def in_authors_terms(step: Step) -> Step:
    """The step as it is shown."""
    sentences = _SENTENCE.split(step.reason)
    reason = " ".join(x for x in sentences if not is_invented(x))
    point = step.counterexample
    if any(map(is_invented, [*sentences, *(point or ())])):
        point = None
        if step.status in ("refuted", "doubtful"):
            reason = f"{_UNKNOWNS} {reason}".strip()
        elif step.status == "undecided":
            reason = reason or "The prover could not settle it."
    if re.search(r"\d\.\d", step.read_as):
        values, found, repair = reason.partition("It would hold")
        reason = _FRACTION.sub(_as_decimal, values) + found + repair
    return replace(
        step,
        reason=_without_internals(reason),
        read_as=_without_internals(step.read_as),
        conditions=list(map(_without_internals, step.conditions)),
        counterexample=point,
    )


def _as_decimal(fraction: re.Match[str]) -> str:
    if not int(fraction[2]):
        return fraction[0]
    return f"{Context(prec=10).divide(Decimal(fraction[1]), Decimal(fraction[2])):g}"


def _without_internals(text: str) -> str:
    return _EVENT.sub(r"\1", re.sub(r"\b(zoo|nan)\b", "undefined", text))
