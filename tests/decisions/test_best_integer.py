from fractions import Fraction
from math import comb, factorial

import pytest
import sympy

import derive
from derive import BestInteger, InputError, Model
from derive.report import summary
from numeric.exact import evaluate


@pytest.fixture(scope="module")
def game():
    return derive.load("unfair-game")


def win(n, p, margin=1):
    return sum(comb(2 * n, y) * p**y * (1 - p) ** (2 * n - y) for y in range(n + margin, 2 * n + 1))


def exactly(result, **values):
    value = evaluate(result.expr, {name: sympy.Rational(x) for name, x in values.items()}).exact
    return Fraction(value.p, value.q)


def test_every_step_of_the_game_is_proved(game):
    assert {result.verdict.status for result in game.results.values()} == {"proved"}


def test_the_win_probability_and_its_difference_agree_with_enumeration(game):
    p = Fraction(3, 7)
    for n in range(1, 7):
        assert exactly(game["win_probability"], n=n, p=p) == win(n, p)
        assert exactly(game["difference"], n=n, p=p) == win(n + 1, p) - win(n, p)
        assert exactly(game["fair_coin"], n=n) == win(n, Fraction(1, 2))
    assert game["fair_limit"].expr == sympy.S.Half


@pytest.mark.parametrize(
    ("p", "tosses", "chance"),
    [
        ("1/3", 2, 1 / 9),
        ("2/5", 4, 112 / 625),
        ("0.45", 10, 0.2615627007544922),
        ("0.49", 50, 0.3884626623514706),
        ("0.4999", 5000, 0.4887175246106344),
    ],
)
def test_the_best_number_of_tosses(game, p, tosses, chance):
    assert 2 * exactly(game["best_n"], p=p) == tosses
    value = game["win_probability"].function(tosses // 2, float(Fraction(p)))
    assert value == pytest.approx(chance, rel=1e-12)


def test_ties_are_shown(game):
    assert "2 or 4" in str(game) and "4 or 6" in str(game) and "10 or" not in str(game)


@pytest.mark.parametrize(
    ("p", "chance"),
    [(0.4999, 0.3883776841996299), (0.5, 0.4997179052434880), (0.49, 2.440582502650786e-176)],
)
def test_the_win_probability_is_right_at_a_million(game, p, chance):
    assert game["win_probability"].function(10**6, p) == pytest.approx(chance, rel=1e-10, abs=0)


def test_a_win_probability_below_the_doubles_is_shown(game):
    shown = summary(game["win_probability"], {"n": "10^6", "p": "0.45"})
    value = shown["results"]["win_probability"]["value"]
    assert value.startswith("3.97384743708868") and value.endswith("e-4368")


def test_simulated_games_agree(game):
    mean, error = derive.simulate(game, at={"n": 5, "p": "0.45"})["win_probability"]
    assert abs(mean - 0.2615627007544922) < 4 * error < 0.05


def test_a_wider_margin_derives_its_own_best_game():
    best = derive.load("unfair-game", margin=2)["best_n"]
    assert best.verdict.status == "proved"
    for p in (Fraction(1, 10), Fraction(1, 3), Fraction(3, 7)):
        assert exactly(best, p=p) == max(range(2, 30), key=lambda n: win(n, p, margin=2))


def test_the_mode_of_a_poisson_distribution():
    mode = BestInteger(Model("Mode", "mu > 0"), "mu^k/k!", over="k", first=0).solve("mode")
    assert mode.verdict.status == "proved"
    for mu in (Fraction(1, 2), Fraction(7, 2), Fraction(4)):
        assert exactly(mode, mu=mu) == max(range(20), key=lambda k: mu**k / factorial(k))


def test_the_best_batch_comes_from_a_quadratic_factor():
    batch = BestInteger(Model("Batches", "c > 0"), "-(n + c/n)", over="n", first=1).solve("batch")
    assert batch.verdict.status == "proved"
    for c in (1, 2, 12, 13, 50):
        assert exactly(batch, c=c) == min(range(1, 20), key=lambda n: n + Fraction(c, n))


def test_a_monotone_quantity_is_best_at_once_or_never():
    assert BestInteger(Model("Falling"), "1/n", over="n", first=3).solve("best").expr == 3
    assert BestInteger(Model("Rising"), "-1/n", over="n", first=3).solve("best") is None


@pytest.mark.parametrize(
    ("assume", "objective", "message"),
    [
        ("", "m^2", "does not mention n"),
        ("n integer, n <= 10", "n", "search is over every"),
        ("", "(n - 5)^2", "falling"),
        ("", "-n*(n - 3)*(n - 9)", "falling"),
        ("", "1/(n - 3)", "may be 0"),
    ],
)
def test_a_search_that_does_not_apply_is_refused(assume, objective, message):
    with pytest.raises(InputError, match=message):
        BestInteger(Model("Bad", assume), objective, over="n", first=1).solve("best")


def test_a_false_difference_is_refuted():
    search = BestInteger(Model("Squares"), "-n^2", over="n", first=1)
    with pytest.raises(derive.FalseStep):
        search.difference.equals("-2n")
