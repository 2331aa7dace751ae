import json
import random
from fractions import Fraction

import pytest
import sympy

import derive
from derive.cli import main
from derive.report import render

EVERY_CLASS = [
    "3x + 5y = 7",
    "2x^2 - 8xy - 3x + 8y^2 + 6y = 2",
    "8x^2 - 24xy + 2x + 18y^2 + 2y = 966",
    "x^2 + xy + 3y^2 - 3y = 41",
    "5x^2 + 30x + y^2 + 2y + 46 = 0",
    "1/x + 1/y = 1/6",
    "2x^2 - 7xy - 9y^2 + 6y + 138 = 0",
    "2x^2 - 4xy + 5x - 16y^2 + 16y = 3",
    "6x^2 - 7xy - x - 2y^2 - 4y = 2",
    "X^2 + X*Y - Y^2 = 1",
    "t^2 = 3u + 1",
    "x^2 - 1000099y^2 = 1",
]


def statuses(model):
    return {step.verdict.status for result in model.results.values() for step in result.steps}


@pytest.mark.parametrize("equation", EVERY_CLASS)
def test_every_step_of_a_derivation_is_proved_and_every_line_is_equivalent(equation):
    model = derive.solve_integers(equation).derivation
    assert statuses(model) <= {"proved"}
    assert {step.sign for step in model["normal_form"].steps} <= {"<=>"}
    assert "`" not in render(model, "text")


def test_random_derivations_are_proved():
    rng = random.Random(1)
    for _ in range(20):
        a, b, c, d, e, f = (rng.choice([0, rng.randint(-9, 9)]) for _ in range(6))
        equation = f"{a}x^2 + {b}xy + {c}y^2 + {d}x + {e}y = {f or 1}"
        assert statuses(derive.solve_integers(equation).derivation) <= {"proved"}, equation


@pytest.mark.parametrize(
    ("equation", "assume", "reason"),
    [
        ("6x + 9y = 4", "", "multiple of 3"),
        ("x + 1 = x", "", "unknowns cancel"),
        ("x^2 + y^2 = -1", "", "cannot be negative"),
        ("x^2 - 3y^2 = 2", "", "modulo 3"),
        ("x^2 = 37y + 2", "", "modulo 37"),
        ("x^2 - 34y^2 = -1", "", "no ideal"),
        ("x^2 + y^2 = 2", "x > 1", "breaks an assumption"),
        ("(x^2 + y^2)/x = 0", "", "divisor 0"),
    ],
)
def test_an_empty_answer_says_why(equation, assume, reason):
    solutions = derive.solve_integers(equation, assume)
    assert not solutions and reason in str(solutions)
    assert reason in " ".join(str(solutions.derivation).split())


def test_an_answer_displays_in_jupyter():
    shown = derive.solve_integers("y = x^2", "x >= 200")._repr_markdown_()
    assert "t^{2}" in shown and r"t \geq 200" in shown


def test_the_command_prints_the_derivation_and_the_pairs(capsys):
    assert main(["solve", "x^2 - 61y^2 = 1", "--assume", "x > 0, y > 0", "--within", "10^10"]) == 0
    printed = capsys.readouterr().out
    assert "Chakravala" in printed and printed.endswith("(1766319049, 226153980)\n")


def test_the_command_prints_json(capsys):
    assert main(["solve", "-x^2 + 8y^2 = -1", "--within", "3", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["solutions"] == [[-1, 0], [1, 0], [-3, -1], [-3, 1], [3, -1], [3, 1]]
    assert answer["families"][0]["step"] == [3, 8, 0, 1, 3, 0] and not answer["finite"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_prints_a_long_answer_in_full(capsys, flags):
    assert main(["solve", "x^2 - 410286423278424y^2 = 1", *flags]) == 0
    assert max(map(len, capsys.readouterr().out.split())) >= 103273


@pytest.mark.parametrize(
    "arguments",
    [["x^3 = y"], ["x = y", "--within", "many"], [f"x^2 - {10**30 + 57}y^2 = 1"]],
)
def test_the_command_exits_2_on_bad_input(capsys, arguments):
    assert main(["solve", *arguments]) == 2
    assert capsys.readouterr().err.startswith("derive: ")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_bound_is_answered_when_the_whole_answer_is_too_large(capsys, flags):
    assert main(["solve", f"x^2 - {10**30 + 57}y^2 = 1", "--within", "100", *flags]) == 0
    assert "-1" in capsys.readouterr().out


def test_the_socks_reach_pells_equation_and_the_two_drawers():
    socks = derive.load("socks")
    y, z = sympy.symbols("y z")
    assert socks["pell_equation"].expr == sympy.Eq(z**2 - 8 * y**2, 1)
    assert "at most 30 socks: (3, 1), (15, 6)." in str(socks) and "refuted" in str(socks)
    assert statuses(socks) == {"proved"}
    assert socks["two_black"].function(85, 35) == pytest.approx(0.5, rel=1e-14)


@pytest.mark.parametrize(
    ("probability", "drawers", "is_finite"),
    [
        ("1/3", [(2, 1), (6, 4), (21, 15)], False),
        ("2/3", [(5, 1), (45, 10)], False),
        ("1/10", [(2, 3), (7, 14), (13, 27), (56, 120)], False),
        ("1/4", [], True),
        ("1/9", [], True),
        ("4/9", [], True),
        ("1/36", [(2, 7)], True),
        ("1/100", [(3, 22)], True),
    ],
)
def test_the_socks_take_any_probability(probability, drawers, is_finite):
    solutions = derive.solve_integers(f"x(x-1)/((x+y)(x+y-1)) = {probability}", "x >= 2, y >= 0")
    assert solutions.within(max(map(max, drawers), default=10**9)) == drawers
    assert solutions.is_finite == is_finite
    socks = derive.load("socks", probability=Fraction(probability), most=200)
    assert statuses(socks) == {"proved"}
    assert (", ".join(map(str, drawers)) or "there are none") in " ".join(str(socks).split())


def test_simulated_draws_agree_with_the_socks():
    mean, error = derive.simulate(derive.load("socks"), at={"x": 15, "y": 6})["two_black"]
    assert abs(mean - 0.5) < 4 * error < 0.05


def test_the_pell_model_proves_its_identities_and_prints_the_trace():
    model = derive.load("pell", D=67)
    text = " ".join(str(model).split())
    assert statuses(model) == {"proved"}
    assert "5 9 -7 1899 232" in text and "8 8 1 48842 5967" in text
    assert "258 steps in place of 14" in text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pell", {"D": 49}),
        ("pell", {"D": -2}),
        ("pell", {"D": "many"}),
        ("socks", {"probability": 1}),
        ("socks", {"probability": "half"}),
    ],
)
def test_a_bad_option_is_refused(name, options):
    with pytest.raises(derive.InputError, match=next(iter(options))):
        derive.load(name, **options)
