"""Which observations could refute a rule."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from derive.errors import InputError, suggest
from derive.model import Curve, Model
from derive.notation import as_node, to_sympy, tree
from derive.notation.editing import names_in, replace_names
from derive.notation.tree import Node

Face = str | int
Card = tuple[str, Face]  # the side that shows, and what is on it

MAX_CASES = 256
OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def cards_to_turn(
    model: Model,
    rule: str,
    sides: Mapping[str, Sequence[Face]],
    showing: Iterable[Card] | None = None,
) -> list[Card]:
    """The cards whose hidden sides decide whether they obey a rule.

    `sides` gives the faces that each side can have. The rule joins conditions on them with `&`,
    `|`, `~` and `if ... then ...`. One card shows each face, unless `showing` lists the cards.
    The result `refutes_SIDE_FACE` is the share of a card's completions that break the rule.
    """
    _check_sides(sides)
    breach = _breach(model, rule, sides)
    cases = [dict(zip(sides, faces)) for faces in product(*sides.values())]
    broken = [_holds(breach, case, rule) for case in cases]
    model.table(
        "Every card that could be on the table.",
        [*sides, "the rule"],
        [[*case.values(), "is broken" if bad else "holds"] for case, bad in zip(cases, broken)],
    )
    model.say(
        "Give each face the same chance. Any other positive weights would lead to the same cards, "
        "since all that matters is whether a probability is 0, 1 or neither."
    )
    for side, faces in sides.items():
        model.variable(side, weights=dict.fromkeys(faces, f"1/{len(faces)}"), show=False)

    cards = [(side, face) for side in sides for face in sides[side]] if showing is None else showing
    chances = {}
    for side, face in cards:
        if face not in sides.get(side, ()):
            raise InputError(f"No card can show {face} as its {side}.")
        name = re.sub(r"\W", "_", f"refutes_{side}_{face}")
        seen = tree.Relation((tree.Name(side), _literal(face)), ("=",))
        chance = model.derive(name, tree.Operator("Pr", (breach,), (seen,)))
        chances[side, face] = chance.equals(model.held_expr(chance.start), "count the cases").expr
        model.simulates(name, _sampler([b for c, b in zip(cases, broken) if c[side] == face]))
    _report(model, chances)
    return [card for card, chance in chances.items() if 0 < chance < 1]


def _report(model: Model, chances: dict[Card, sympy.Expr]) -> None:
    advice = {0: "leave: it obeys the rule", 1: "leave: it breaks the rule already"}
    rows = [[*card, chance, advice.get(chance, "turn")] for card, chance in chances.items()]
    model.table("The cards to turn.", ["side", "showing", "chance of refuting", "decision"], rows)
    labels: list[Any] = [f"{side} {face}".replace("$", r"\$") for side, face in chances]
    model.plot(
        "The chance that each card refutes the rule.",
        lambda: [Curve("", labels, list(map(float, chances.values())), "bars")],
        x="card",
        y="chance",
    )


def _check_sides(sides: Mapping[str, Sequence[Face]]) -> None:
    for side, faces in sides.items():
        if not faces or len(set(faces)) < len(faces):
            raise InputError(f"List each face of {side} once, and at least one.")
    if (cases := prod(map(len, sides.values()))) > MAX_CASES:
        raise InputError(
            f"These faces make {cases:,} different cards, and the limit is {MAX_CASES}. "
            "Merge the faces that the rule treats alike."
        )


def _breach(model: Model, rule: str, sides: Mapping[str, Sequence[Face]]) -> Node:
    """The condition under which the rule is broken. A word that names a face needs no quotes."""
    words = {face for faces in sides.values() for face in faces if isinstance(face, str)}
    parts = re.fullmatch(r"\s*if\b(.+?),?\s*\bthen\b(.+)", rule, re.IGNORECASE | re.DOTALL)
    nodes = [
        model.read(text, also={*sides, *words}) for text in (parts.groups() if parts else [rule])
    ]
    claim = tree.Logic("&", (nodes[0], _negated(nodes[1]))) if parts else _negated(nodes[0])
    quoted = {part.text for part in tree.walk(claim) if isinstance(part, tree.Text)}
    for unknown in sorted((names_in(claim) - set(sides) | quoted) - words):
        raise InputError(
            f"The rule mentions {unknown}, which is neither a side nor a face."
            + suggest(unknown, [*sides, *words])
        )
    return replace_names(claim, {word: tree.Text(word) for word in words - set(sides)})


def _negated(claim: Node) -> Node:
    if isinstance(claim, tree.Relation) and len(claim.signs) == 1:
        return tree.Relation(claim.sides, (OPPOSITE[claim.signs[0]],))
    return tree.Logic("~", (claim,))


def _holds(claim: Node, case: Mapping[str, Face], rule: str) -> bool:
    value = to_sympy(replace_names(claim, {side: _literal(face) for side, face in case.items()}))
    value = (
        value.replace(lambda e: e.is_Relational, _compare) if isinstance(value, Boolean) else None
    )
    if value is not sympy.true and value is not sympy.false:
        raise InputError(f"The rule {rule!r} is not true or false of the card {dict(case)}.")
    return bool(value)


def _compare(relation: sympy.Rel) -> Boolean:
    if all(side.is_Number for side in relation.args):
        return relation.func(*relation.args)
    if relation.rel_op in ("==", "!="):
        return sympy.S((relation.lhs == relation.rhs) == (relation.rel_op == "=="))
    return relation


def _literal(face: Face) -> Node:
    return tree.Text(face) if isinstance(face, str) else as_node(face)


def _sampler(outcomes: list[bool]) -> Callable[..., Any]:
    return lambda rng, size: rng.choice(outcomes, size)
