"""Shaved dice: how much is lost when only the sum is recorded?

Dice may have been shaved, so that some faces have the probability `a` and the others `b`. Following
Sundberg (2016), the sum is treated as incomplete data from the individual dice. That gives the
likelihood equation, the EM algorithm, the information that is lost, and the ancillaries.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import derive
from derive import InputError, Model, incomplete_data
from derive.theory.incomplete.figures import relative_information
from derive.theory.incomplete.loss import Loss

MAX_DICE = 14  # the time to derive grows faster than the cube of their number
ORDINARY = (1, 2, 3, 4, 5, 6)
SICHERMAN = ((1, 2, 2, 3, 3, 4), (1, 3, 4, 5, 6, 8))


def build(shaved: Any = (1, 6), dice: int = 2, faces: Any = ORDINARY) -> Model:
    """`shaved` and `faces` list labels, for all dice or for each. `faces` may be "sicherman"."""
    if "sicherman" in str(faces).casefold():
        faces, shaved = SICHERMAN, ((1, 4), (1, 8)) if shaved == (1, 6) else shaved
    labels, cuts = _per_die(dice, faces=faces, shaved=shaved)
    model = _derived(labels, cuts)
    if labels == [ORDINARY] * 2 and cuts == [(1, 6)] * 2:
        _compare_shavings(model)
        _worked_fit(model)
        _errata(model)
    return model


def _derived(labels: list[tuple], cuts: list[tuple]) -> Model:
    sides, cut = next(
        ((len(f), len(c)) for f, c in zip(labels, cuts) if 0 < len(c) < len(f)), (0, 0)
    )
    if not cut:
        raise InputError("Shave some faces of a die, but not all of them.")
    top = Fraction(1, max(map(len, cuts)))
    model = Model("Shaved dice", assume=f"0 < a < {top}, {cut}a + {sides - cut}b = 1")
    alike = all((len(f), len(c)) == (sides, cut) for f, c in zip(labels, cuts))
    for i, (faces, shaved) in enumerate(zip(labels, cuts), 1):
        same = (len(faces), len(shaved)) == (sides, cut)
        other = "b" if same else f"(1 - {len(shaved)}a)/{len(faces) - len(shaved)}"
        is_new = (faces, shaved) not in list(zip(labels, cuts))[: i - 1]
        model.variable(f"D_{i}, S_{i}", weights=_die(faces, shaved, other), show=is_new)
    count = range(1, len(labels) + 1)
    model.say(
        "Die `i` shows `D_i`, and `S_i` is 1 if that face is shaved. The dice are independent. "
        "Only their sum `y` is seen, and not the share `x` that show a shaved face."
    )
    model.define("y", " + ".join(f"D_{i}" for i in count))
    model.define("x", f"({' + '.join(f'S_{i}' for i in count)})/{len(labels)}")
    fair = {"a": Fraction(1, sides)} if Fraction(1, sides) < top else None
    incomplete_data(model, observed="y", statistic="x" if alike else "", null=fair)
    return model


def _die(faces: tuple, shaved: tuple, other: str = "b") -> dict[tuple[int, int], str]:
    """Each label that is listed as shaved marks one face with that label."""
    if missing := Counter(shaved) - Counter(faces):
        raise InputError(f"A die with the faces {faces} has no face {min(missing)} left to shave.")
    weights = {(face, 1): f"{n}*a" for face, n in Counter(shaved).items()}
    weights |= {(face, 0): f"{n}*{other}" for face, n in (Counter(faces) - Counter(shaved)).items()}
    return dict(sorted(weights.items()))


def _per_die(dice: int, **options: Any) -> list[list[tuple]]:
    """Each option as one tuple of whole numbers for each die."""
    lists = []
    for name, value in options.items():
        rows = list(value) if isinstance(value, tuple | list) else [value]
        if not any(isinstance(row, tuple | list) for row in rows):
            rows = [rows]
        rows = [tuple(row) if isinstance(row, tuple | list) else (row,) for row in rows]
        if not all(type(label) is int for row in rows for label in row):
            raise InputError(f"{name} takes whole numbers, as 1,6 or 1,6;3,4, and not {value}.")
        lists.append(rows)
    if dice == 2:
        dice = max(2, *map(len, lists))
    if type(dice) is not int or not 1 <= dice <= MAX_DICE:
        raise InputError(f"dice takes a whole number from 1 to {MAX_DICE}, and not {dice}.")
    if any(len(rows) not in (1, dice) for rows in lists):
        raise InputError(
            f"Give faces and shaved once for all the dice, or once for each of the {dice}."
        )
    return [rows * (dice // len(rows)) for rows in lists]


def _compare_shavings(model: Model) -> None:
    def curves() -> list:
        pairs = [(1, 6), (2, 5), (3, 4), (1, 2)]
        models = {f"faces {i} and {j}": _derived([ORDINARY] * 2, [(i, j)] * 2) for i, j in pairs}
        models["Sicherman dice"] = build(faces="sicherman")
        return [relative_information(Loss(each.method), label) for label, each in models.items()]

    model.section("Other shavings")
    model.plot("What is kept depends on the faces that are shaved.", curves, x="`a`", y="`I_rel`")


def _worked_fit(model: Model) -> None:
    fitted = cache(lambda: derive.fit(model, Path(__file__).with_name("data") / "shaved-dice.csv"))

    def curves(name: str) -> list:
        return fitted().plots[name].curves()

    model.section("A fit to 1,000 invented rolls")
    model.plot("The likelihood.", lambda: curves("likelihood"), x="`a`", y="log-likelihood ratio")
    model.plot(
        "EM converges linearly.", lambda: curves("convergence"), x="step", y="error", log_y=True
    )


def _errata(model: Model) -> None:
    model.section("Errata")
    model.say(
        "The derivation confirms equations (1), (2), (4) and (5) of the paper. "
        "Five of its remarks need correcting."
    )
    model.define("gprime(z)", "exp(z)/(1 + exp(z))^2", show=False)
    model.erratum(
        "Sundberg, section 2",
        printed="I/4 = 4*Var[E[x | y]]/gprime(2a)^2",
        correct="I/4 = 4*Var[E[x | y]]/gprime(log(a/(2b)))^2",
        remark="The derivative of the change of parameter is taken at the canonical parameter, not "
        "at the new one. For the statistic `2x` the new one is `2a`, "
        "the logistic function of `log(a/(2b))`.",
    )
    model.erratum(
        "Sundberg, section 2",
        printed="k*Var[x/k | y = 7] = Var[x | y = 7]",
        correct="k*Var[x/k | y = 7] = Var[x | y = 7]/k",
        remark="Putting variances for means in (3) leaves out a division by the number of rolls, "
        "here `k` sevens.",
        assume="k positive integer",
    )
    model.erratum(
        "Sundberg, section 2",
        printed="Var[x | y = 4]/Var[x] = 1 - I_rel",
        correct="E[Var[x | y]]/Var[x] = 1 - I_rel",
        remark="The loss is the rate of EM only in a large sample. If every sum is 4, the estimate "
        "is `1/6`, and the rate is the left side of the printed claim.",
        assume="a = 1/6",
    )
    model.erratum(
        "Sundberg, section 4",
        printed="Var[x | Mod(y, 2) = 0] != Var[x | Mod(y, 2) = 1]",
        correct="Var[x | Mod(y, 2) = 0] = Var[x | Mod(y, 2) = 1]",
        remark="What depends on the parity is the mean of `Var[x | y]`.",
    )
    for i in (3, 4):
        model.variable(f"D_{i}, S_{i}", weights=_die(ORDINARY, (1, 2)), show=False)
    model.define("yprime", "D_3 + D_4", show=False)
    model.define("xprime", "(S_3 + S_4)/2", show=False)
    model.erratum(
        "Sundberg, section 4",
        printed="Var[xprime | ((yprime = 2) | (yprime = 5) | (yprime = 9))] = 0",
        correct="Var[xprime | yprime = 2] + Var[xprime | yprime = 5] "
        "+ Var[xprime | yprime = 9] = 0",
        remark="Primes mark dice shaved on faces 1 and 2. The variance is 0 given each of the "
        "three sums, but not given the set.",
    )
