"""Pell's equation: the least solution of `x^2 - D*y^2 = 1`, by the Chakravala.

The cyclic method keeps a triple with `x^2 - D*y^2 = k`, and improves it until `k = 1`.
"""

import numeric
from derive import InputError, Model, chakravala_table
from numeric.solvers.quadratics.integers import abridged


def build(D: int = 61, steps: int = 100) -> Model:
    """`steps` is the most rows of the trace to print."""
    if not isinstance(steps, int) or not 0 < steps <= 10_000:
        raise InputError(f"steps must be a whole number from 1 to 10,000, not {steps}.")
    try:
        x, y = numeric.pell(D)
    except numeric.NumericError as error:
        raise InputError(str(error)) from None
    model = Model("Pell's equation", "D positive integer, x integer, y integer, p positive integer")

    model.section("Brahmagupta's identity")
    model.say("A product of two numbers of the form `x^2 - D*y^2` has that form too.")
    (
        model.derive("brahmagupta", "(x^2 - D*y^2)*(u^2 - D*v^2)")
        .expand()
        .equals("(x*u + D*y*v)^2 - D*(x*v + y*u)^2", "add and subtract `2D*x*y*u*v`")
    )

    model.section("The Chakravala")
    model.say("Compose a triple with `(p, 1, p^2 - D)`, and divide by `k`, where")
    model.assume("x^2 - D*y^2 != 0")  # D is not a square
    model.define("k", "x^2 - D*y^2")
    model.define("xprime", "(p*x + D*y)/Abs(k)")
    model.define("yprime", "(p*y + x)/Abs(k)")
    (
        model.derive("invariant", "xprime^2 - D*yprime^2")
        .equals("((p*x + D*y)^2 - D*(p*y + x)^2)/k^2", "by definition")
        .equals("(x^2 - D*y^2)*(p^2 - D)/k^2", "Brahmagupta's identity")
        .equals("(p^2 - D)/k", "the definition of `k`")
    )
    model.say(
        "This is the new value `kprime`. To stay in integers, the next multiplier `pprime` must "
        "make `pprime*yprime + xprime` a multiple of `kprime`. It does if `p + pprime` is one, "
        "since the last term below is `y*kprime` but for its sign."
    )
    (
        model.derive("divisibility", "pprime*yprime + xprime")
        .equals("(p + pprime)*yprime - (p*yprime - xprime)", "add and subtract `p*yprime`")
        .equals("(p + pprime)*yprime - y*(p^2 - D)/Abs(k)", "by definition")
    )
    model.say(
        "So start from `(x, y, k, p) = (1, 0, 1, 0)`. Among the `pprime > 0` for which `k` divides "
        "`p + pprime`, take the one that makes `Abs(pprime^2 - D)` least, and the smaller of two "
        "that tie. Stop when `k` returns to 1."
    )

    model.section(f"The solution for `D = {D}`")
    chakravala_table(model, D, steps)
    model.say(f"The least solution has `x` = {abridged(x)} and `y` = {abridged(y)}.")
    if x < 10**30:
        model.derive("least_solution", f"{x}^2 - {D}*{y}^2").equals(1, "arithmetic")

    model.erratum(
        "the blog",
        printed="Abs(61^2 - 61) <= Abs(p^2 - 61)",
        correct="Abs(8^2 - 61) <= Abs(p^2 - 61)",
        remark="The rule is printed as: make `(p - D)^2` least. That does not keep `k` small. For "
        f"`D = 61` it starts with `p = 61` in place of 8, and takes {_printed_rule_steps(61)} "
        f"steps in place of {len(list(numeric.chakravala(61)))}. No `p` or `k` is given to start.",
        assume="p <= 61",
    )
    return model


def _printed_rule_steps(D: int) -> int:
    p, k, steps = 0, 1, 0
    while k != 1 or not steps:
        below = D - (D + p) % abs(k)
        p = min((q for q in (below, below + abs(k)) if q > 0), key=lambda q: abs(q - D))
        k, steps = (p * p - D) // k, steps + 1
    return steps
