"""Socks: how many are black, if a random pair is black with a given probability?

A drawer holds `x` black socks and `y` white ones, and two are drawn without replacement.
"""

from fractions import Fraction
from itertools import islice, takewhile

from derive import Curve, InputError, Model, solve_integers

DRAWER = "x integer, x >= 2, y positive integer"


def build(probability: Fraction = Fraction(1, 2), most: int = 30) -> Model:
    """`most` is the largest number of socks that the drawer holds."""
    if not isinstance(probability, Fraction | float) or not 0 < probability < 1:
        raise InputError(f"probability must lie strictly between 0 and 1, not {probability}.")
    if not isinstance(most, int) or most < 1:
        raise InputError(f"most must be a positive whole number, not {most}.")
    model = Model("Socks", assume=DRAWER)

    model.say("Let `A` be 1 if the first sock is black, and `B` be 1 if the second is.")
    model.variable("A", weights={1: "x/(x+y)", 0: "y/(x+y)"}, show=False)
    model.variable("B", weights={1: "(x-A)/(x+y-1)", 0: "(y-1+A)/(x+y-1)"}, show=False)
    two_black = model.derive("two_black", "Pr(A = 1 & B = 1)").by_definition()

    model.section("From the probability to Pell's equation")
    drawers = solve_integers(f"{two_black.formula} = {probability}", DRAWER)
    drawers.explain(model, "pell_equation", letters="zw")

    near = takewhile(lambda drawer: max(drawer) <= most, drawers)
    fits = ", ".join(f"`({x}, {y})`" for x, y in near if x + y <= most)
    model.say(f"The drawers `(x, y)` with at most {most} socks: {fits or 'there are none'}.")
    if first := [drawer for drawer in islice(drawers, 6) if max(drawer) < 10**30]:
        rows = [(x, y, x + y, Fraction(x * (x - 1), (x + y) * (x + y - 1))) for x, y in first]
        model.table("The smallest drawers.", ["black", "white", "in all", "probability"], rows)
        model.plot(
            "The smallest drawers.",
            lambda: [
                Curve("", [float(x) for x, _ in first], [float(y) for _, y in first], "points")
            ],
            x="black socks `x`",
            y="white socks `y`",
            log_x=True,
            log_y=True,
        )

    if probability == Fraction(1, 2):
        model.erratum(
            "the blog",
            printed="(2y + 1 - sqrt(8y^2 + 1))/2 < 0",
            correct="(2y + 1 - sqrt(8y^2 + 1))/2 = -2y*(y - 1)/(2y + 1 + sqrt(8y^2 + 1))",
            remark="The smaller root for `x` is dropped as negative. It is 0 at `y = 1`, and "
            "negative only from `y = 2` on.",
        )
    return model
