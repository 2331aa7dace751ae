"""Randomised response: how common is a trait that nobody will admit to?

A share `pi` of people have the trait (`T = 1`). Each uses a private chance device `C` to decide
how to answer, so that no single answer `A` gives them away.
"""

from fractions import Fraction

from derive import Curve, InputError, Model, survey

HALF = Fraction(1, 2)


def build(
    design: str = "coins", t: Fraction = Fraction(7, 10), s: Fraction = Fraction(1, 4)
) -> Model:
    """`t` is the chance of answering truly; `s` that of a forced or an unrelated yes."""
    if not (0 <= t <= 1 and 0 <= s <= 1):
        raise InputError(f"t and s are probabilities, so must lie in [0, 1], not {t} and {s}.")
    designs: dict[str, dict[str, Fraction]] = {
        "coins": {"truth": HALF, "yes": HALF * HALF, "no": HALF * HALF},
        "warner": {"truth": t, "opposite": 1 - t},
        "forced": {"truth": t, "yes": s, "no": 1 - t - s},
        "unrelated": {"truth": t, "yes": (1 - t) * s, "no": (1 - t) * (1 - s)},
    }
    if (device := designs.get(design.lower())) is None:
        raise InputError(f"There is no design {design}. The designs are: {', '.join(designs)}.")
    if min(device.values()) < 0:
        raise InputError(f"In forced response t + s must be at most 1, but it is {t + s}.")

    def answer(trait: int, told: str) -> int:
        return {"truth": trait, "opposite": 1 - trait, "yes": 1, "no": 0}[told]

    model = Model("Randomised response", assume="0 <= pi <= 1")
    model.variable("T", weights={1: "pi", 0: "1 - pi"}, show=False)
    model.variable("C", weights=device)
    model.define("A", answer, of="T, C")
    survey(model, yes="A = 1", prevalence="pi")
    if design == "coins":
        _errata(model)

    def price() -> list[Curve]:
        shares = [i / 100 for i in range(101)]
        scrambled = model["variance_estimator"].function(1, shares)
        direct = [p * (1 - p) for p in shares]
        return [Curve("this design", shares, scrambled), Curve("asking", shares, direct, "dashed")]

    model.plot("What privacy costs in variance.", price, x="`pi`", y="`n*Var[pihat]`")
    return model


def _errata(model: Model) -> None:
    model.erratum(
        "the blog",
        printed="Pr(A = 1 | T = 1) = Pr(A = 1 | T = 0)",
        correct="Pr(A = 1 | T = 1) = 3*Pr(A = 1 | T = 0)",
        remark="Complete anonymity would need an answer to say nothing about the trait.",
        assume="0 < pi < 1",
    )
    model.erratum(
        "the blog",
        printed="(4y/n - 1)/2 >= 0",
        correct="-1/2 <= (4y/n - 1)/2 <= 3/2",
        remark="The estimate is called a proportion, but it need not lie between 0 and 1.",
    )
