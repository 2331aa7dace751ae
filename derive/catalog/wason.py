"""Wason's cards: which must be turned over to test a rule?

Each card has a letter on one side and a number on the other, and one card shows each face.
"""

from derive import Model, cards_to_turn


def build(
    rule: str = "if letter = D then number = 5",
    letters: tuple = ("D", "K"),
    numbers: tuple = (5, 8),
) -> Model:
    """The rule may use `&`, `|`, `~` and `if ... then ...`."""
    model = Model("Wason's cards")
    model.say(f"The rule: {rule}.")
    faces = {"letter": letters, "number": numbers}
    sides = {side: x if isinstance(x, tuple | list) else (x,) for side, x in faces.items()}
    turn = cards_to_turn(model, rule, sides)
    listed = " and ".join(f"the {face}" for _, face in turn)
    model.say(f"Turn {listed or 'no card'}. No other card can tell you anything new.")
    return model
