import pytest
import sympy

import derive
from derive import InputError, Model, cards_to_turn

CARDS = {"letter": ["D", "K"], "number": [5, 8]}


def test_wason_turns_the_d_and_the_number_that_is_not_5():
    model = derive.load("wason")
    half = sympy.S.Half
    assert [result.expr for result in model.results.values()] == [half, 0, 0, half]
    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert "Turn the D and the 8." in str(model)


def test_simulated_cards_agree():
    simulated = derive.simulate(derive.load("wason"))
    mean, error = simulated["refutes_number_8"]
    assert abs(mean - 0.5) < 4 * error < 0.05 and simulated["refutes_number_5"][0] == 0


@pytest.mark.parametrize(
    ("rule", "faces"),
    [
        ("if number = 5 then letter = 'D'", ["K", 5]),
        ("If letter = D, then number != 5", ["D", 5]),
        ("letter = D | number = 5", ["K", 8]),
        ("letter = D & number = 5", ["D", 5]),
        ("~(letter = D & number > 6)", ["D", 8]),
        ("(letter = D & number = 5) | (letter != D & number != 5)", ["D", "K", 5, 8]),
        ("number > 0", []),
    ],
)
def test_any_rule_has_its_own_cards(rule, faces):
    assert [face for _, face in cards_to_turn(Model("Cards"), rule, CARDS)] == faces


def test_a_rule_about_three_attributes():
    sides = {"drink": ["beer", "cola"], "age": [16, 25], "parent": ["present", "absent"]}
    model, rule = Model("Bar"), "if drink = beer then age >= 18 | parent = present"
    showing = [("drink", "cola"), ("age", 16), ("parent", "absent")]
    assert cards_to_turn(model, rule, sides, showing) == showing[1:]
    assert model["refutes_age_16"].expr == sympy.Rational(1, 4)


def test_options_change_the_cards():
    model = derive.load(
        "wason", rule="if letter = E then number > 4", letters="E,K", numbers="3,4,7"
    )
    assert "Turn the E and the 3 and the 4." in str(model)


@pytest.mark.parametrize(
    ("rule", "sides", "message"),
    [
        ("if leter = D then number = 5", CARDS, "Did you mean letter"),
        ("letter = 'Q'", CARDS, "mentions Q"),
        ("number + 1", CARDS, "Expected a condition"),
        ("letter > 3", CARDS, "not true or false"),
        ("number = 5", {"number": [5, 5]}, "once"),
        ("number = 5", {"number": range(1000)}, "limit"),
    ],
)
def test_a_bad_rule_is_named(rule, sides, message):
    with pytest.raises(InputError, match=message):
        cards_to_turn(Model("Cards"), rule, sides)
