import pytest

import numeric

CHAIN = {
    "far": {"walk": [(1, "near", -1)], "wait": [(1, "far", -2)]},
    "near": {"walk": [(1, "home", 10)], "back": [(1, "far", 0)]},
    "home": {},
}
GAMBLE = {"on": {"bet": [(0.25, "on", 8), (0.75, "off", 0)], "stop": [(1, "off", 1)]}, "off": {}}


@pytest.mark.parametrize("retention", [None, 0, 0.9])
def test_q_learning_reaches_the_values_of_a_deterministic_process(retention):
    Q = numeric.q_learning(CHAIN, 0.5, 20_000, retention=retention)
    assert Q["far"] == pytest.approx({"walk": 4, "wait": 0}, abs=1e-6)
    assert Q["near"] == pytest.approx({"walk": 10, "back": 2}, abs=1e-6)


def test_one_step_keeps_the_retained_share_of_the_old_value():
    moves = {0: {"go": [(1, 1, 10)]}, 1: {}}
    assert numeric.q_learning(moves, 0.5, 1, retention=0.75) == {0: {"go": 2.5}}
    assert numeric.q_learning(moves, 0.5, 2, retention=0.75) == {0: {"go": 4.375}}


def test_the_default_step_size_averages_out_random_rewards():
    Q = numeric.q_learning(GAMBLE, 0.8, 200_000)
    assert Q["on"]["bet"] == pytest.approx(2 / (1 - 0.8 / 4), abs=0.15)


def test_a_seed_fixes_the_result():
    runs = [numeric.q_learning(GAMBLE, 0.8, 500, seed=seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("moves", "discount", "message"),
    [
        (CHAIN, 1, "discount"),
        ({0: {"go": [(0.9, 0, 1)]}}, 0.5, "sum to 1"),
        ({0: {"go": [(1, 7, 1)]}}, 0.5, "leads to 7"),
        ({0: {"go": [(1, 0, float("nan"))]}}, 0.5, "finite"),
        ({0: {}}, 0.5, "No state"),
    ],
)
def test_an_unusable_process_is_named(moves, discount, message):
    with pytest.raises(numeric.NumericError, match=message):
        numeric.q_learning(moves, discount, 10)
