"""An unfair game: how many tosses give the best chance with a coin that is against you?

A coin falls heads with probability `p`. It is tossed `2n` times, and you win if the number `Y` of
heads exceeds `n` by a margin, so a draw is not a win. You choose `n`.
"""

from collections.abc import Iterator

import sympy

from derive import BestInteger, Curve, Derivation, InputError, Model
from numeric.exact import Evaluator, evaluate

COINS = ("1/3", "0.4", "0.45", "0.49", "0.4999")


def build(margin: int = 1) -> Model:
    """You win with at least `n + margin` heads."""
    if not isinstance(margin, int) or not 1 <= margin <= 100:
        raise InputError(f"margin must be a whole number from 1 to 100, not {margin}.")
    model = Model(
        "An unfair game", assume=f"n integer, n >= {margin}, 0 < p < 1, Y ~ Binomial(2n, p)"
    )
    win = model.derive("win_probability", f"Pr(Y >= n + {margin})").by_definition()

    model.section("Two more tosses")
    model.define("W(n)", win.line, show=False)
    model.say(
        "Call this `W(n)`. Two more tosses turn a narrow miss into a win if both are heads, and a "
        "narrow win into a miss if both are tails."
    )
    n, p = sympy.symbols("n p")
    heads, tails = n + margin, n - margin + 1
    miss, narrow = sympy.binomial(2 * n, heads - 1), sympy.binomial(2 * n, heads)
    search = BestInteger(model, "W(n)", over="n", first=margin)
    search.difference.equals(
        miss * p ** (heads + 1) * (1 - p) ** tails - narrow * p**heads * (1 - p) ** (tails + 1),
        "all other terms cancel",
    )
    search.difference.equals(
        miss * p**heads * (1 - p) ** tails * (p + margin - 1 - n * (1 - 2 * p)) / heads,
        "the ratio of neighbouring binomials",
    )

    model.section("A coin that is against you")
    best = search.solve("best_n", assume="p < 1/2")
    assert best is not None
    model.table("The best game.", ["`p`", "tosses", "chance of winning"], _best_games(win, best))
    model.plot(
        "The chance of winning, by the length of the game.",
        lambda: _chances(win, range(margin, margin + 50)),
        x="tosses `2n`",
        y="`W(n)`",
    )
    coins = [0.3 + i / 2000 for i in range(381)]
    model.plot(
        "The best length of game, by the coin.",
        lambda: [Curve("", coins, 2 * best.function(coins))],
        x="`p`",
        y="tosses `2n`",
    )

    model.section("A fair coin")
    search.solve("fair", assume="p = 1/2")
    if margin == 1:
        fair = model.derive("fair_coin", "W(n)", assume="p = 1/2")
        fair.equals("1/2 - binomial(2n, n)/2^(2n + 1)", "by symmetry")
        model.derive("fair_limit", f"Limit({fair.formula}, n, oo)").closed_form(steps=False)
        model.erratum(
            "the blog",
            printed="Pr(Y > n) = binomial(2n, y) * p^y * (1-p)^(2n-y)",
            correct="Pr(Y = y) = binomial(2n, y) * p^y * (1-p)^(2n-y)",
            remark="One binomial term is called the probability of winning. It is the probability "
            "of exactly `y` heads.",
            assume="y integer, 0 <= y <= 2n",
        )
    return model


def _best_games(win: Derivation, best: Derivation) -> Iterator[list]:
    for coin in COINS:
        p = sympy.Rational(coin)
        n = round(float(evaluate(best.expr, {"p": p})))
        is_tie = evaluate(win.model["difference"].expr, {"n": n, "p": p}).sign == 0
        tosses = f"{2 * n} or {2 * n + 2}" if is_tie else 2 * n
        yield [coin, tosses, Evaluator(win.expr, win.symbols).double(n, p)]


def _chances(win: Derivation, ns: range) -> Iterator[Curve]:
    for p in (0.5, 0.49, 0.45):
        yield Curve(f"`p = {p}`", [2 * n for n in ns], win.function(list(ns), p))
