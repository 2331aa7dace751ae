import random

import pytest
import sympy

import derive
from derive import InputError, Model, decision_process
from derive.theory.decisions.process import DecisionProcess
from numeric.exact import evaluate

gamma = sympy.Symbol("gamma")
DISCOUNTED = "0 <= gamma < 1"
MACHINE = {
    "good": {"run": [("1/2", "good", 4), ("1/2", "worn", 4)]},
    "worn": {"run": ("worn", 2), "mend": ("good", 1)},
}


@pytest.fixture(scope="module")
def robot():
    return derive.load("hopping-robot")


def value_iteration(process, point):
    moves, discount = process.at(point)
    V = dict.fromkeys(moves, 0.0)
    for _ in range(300):
        Q = {
            s: {
                a: sum(float(p) * (float(r) + float(discount) * V[t]) for p, t, r in outcomes)
                for a, outcomes in actions.items()
            }
            for s, actions in moves.items()
        }
        V = {s: max(Q[s].values(), default=0.0) for s in moves}
    return Q


def assert_optimal(process, point):
    expected = value_iteration(process, point)
    for state, values in process.Q.items():
        found = {action: float(evaluate(value, point)) for action, value in values.items()}
        assert found == pytest.approx(expected[state], abs=1e-9), (state, point)


def test_the_robots_values_are_the_reference_table(robot):
    g = gamma
    table = {
        "S2": (-11, 10 * g**2, 10 * g**2 - 1),
        "S3": (10 * g**3 - 1, 10 * g**2 - 1, 10 * g),
        "S4": (10 * g**2 - 1, 10 * g, 10 * g),
        "S5": (10 * g**2 - 2, 10 * g, 10),
        "S6": (10 * g - 1, 10, 0),
    }
    for state, row in table.items():
        assert tuple(robot[f"Q_{state}_{a}"].expr for a in ("left", "right", "hop")) == row
    assert {result.verdict.status for result in robot.results.values()} == {"proved"}


def test_the_robot_shows_its_tie_its_errata_and_that_its_rewards_are_reconstructed(robot):
    text = str(robot)
    assert text.count("right or hop") == 1 and text.count("[refuted]") == 3
    assert "reconstruction" in text


def test_simulated_robots_agree(robot):
    mean, error = derive.simulate(robot, at={"gamma": "0.9"})["V_S2"]
    assert abs(mean - 8.1) < 4 * error < 0.3


def test_a_symbolic_reward_changes_the_robots_policy():
    model = derive.load("hopping-robot", rewards="-10,0,0,g,0,0,10", discount="9/10")
    assert "The best policy changes at g = 0" in str(model)
    assert model["V_S2"].function(-1) == pytest.approx(8.1)
    assert model["V_S2"].function(0.5) == pytest.approx(8.6)


def test_a_machine_is_mended_when_the_future_counts_enough():
    model = Model("A machine", DISCOUNTED)
    machine = decision_process(model, MACHINE)
    assert machine.breakpoints == [sympy.Rational(2, 5)]  # 1 + γ·35/6 = 2/(1 − γ) there
    for value in (0, 0.3, 0.4, 0.9):
        assert_optimal(machine, {"gamma": value})
    mean, error = derive.simulate(model, at={"gamma": "0.8"})["V_worn"]
    assert abs(mean - model["V_worn"].function(0.8)) < 4 * error < 1
    learnt = machine.learn(100_000, {"gamma": 0.8})
    assert learnt["worn"] == pytest.approx(
        value_iteration(machine, {"gamma": 0.8})["worn"], abs=0.2
    )


def test_an_irrational_breakpoint_is_exact():
    moves = {0: {"take": (3, 1), "wait": (1, 0)}, 1: {"go": (2, 0)}, 2: {"go": (3, 2)}, 3: {}}
    assert decision_process(Model("Patience", DISCOUNTED), moves).breakpoints == [1 / sympy.sqrt(2)]


def test_random_processes_agree_with_value_iteration():
    rng = random.Random(0)
    for trial in range(8):
        rewards = [*range(-3, 4), *["r"] * (trial % 2)]

        def outcome(p, rewards=rewards):
            return p, rng.randrange(4), rng.choice(rewards)

        moves = {s: {a: [outcome("1/3"), outcome("2/3")] for a in "ab"} for s in range(3)} | {3: {}}
        process = DecisionProcess(Model("Random", DISCOUNTED), moves, "gamma")
        for _ in range(8):
            assert_optimal(process, {"gamma": rng.uniform(0, 0.9), "r": rng.uniform(-9, 9)})


def test_probabilities_may_be_symbols_under_a_constraint():
    moves = {0: {"bet": [("p", 0, 3), ("q", 1, 0)], "stop": (1, 1)}, 1: {}}
    process = decision_process(Model("Bets", "0 < p < 1, q = 1 - p"), moves, "1/2")
    assert process.breakpoints == [sympy.Rational(2, 7)]


@pytest.mark.parametrize(
    ("moves", "assume", "message"),
    [
        ({0: {"go": [("1/2", 0, 1), ("1/3", 0, 1)]}}, DISCOUNTED, "sum to 5/6, not 1"),
        ({0: {"go": [("p", 0, 1), ("1 - p", 0, 1)]}}, DISCOUNTED, "may be negative"),
        ({"home": {"go": ("hom", 1)}}, DISCOUNTED, "Did you mean home"),
        ({0: {"go": 1}}, DISCOUNTED, "next state, reward"),
        ({0: {"go": (0, "exp(r)")}}, DISCOUNTED, "ratio of polynomials"),
        ({0: {"go": (0, "1/r")}}, DISCOUNTED, "never 0"),
        ({0: {}}, DISCOUNTED, "No state"),
        (MACHINE, "0 <= gamma <= 1", "0 <= gamma < 1"),
    ],
)
def test_an_unusable_process_is_named(moves, assume, message):
    with pytest.raises(InputError, match=message):
        decision_process(Model("Bad", assume), moves)


@pytest.mark.parametrize("options", [{"discount": "1"}, {"retention": 1}, {"rewards": (1, 2)}])
def test_an_option_outside_its_range_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        derive.load("hopping-robot", **options)


def test_a_value_is_not_carried_to_a_discount_at_which_another_policy_is_best():
    model = Model("A machine", assume="1/2 < gamma < 1")
    worn = {"run": ("worn", 2), "mend": ("good", 1)}
    decision_process(
        model, {"good": {"run": [("1/2", "good", 4), ("1/2", "worn", 4)]}, "worn": worn}
    )

    assert model.verify("Subs(V_worn, gamma, 9/10) = 830/29").status == "proved"
    for value in (1, 2):  # mending earns 1, but with no future it is best to run and earn 2
        assert model.verify(f"Subs(V_worn, gamma, 0) = {value}").status == "undecided"
