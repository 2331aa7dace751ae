"""Shaved dice against enumeration, and against values that were worked out independently."""

from collections import defaultdict
from fractions import Fraction as F
from itertools import product

import mpmath
import pytest
import sympy

import derive
from derive import InputError
from derive.model.exhibits import Erratum
from derive.theory.incomplete.ancillarity import Ancillaries

a = sympy.Symbol("a")
ORDINARY = (1, 2, 3, 4, 5, 6)

# Options; the dimension; the loss at a = 1/6, 1/10 and 1/5; rolls for a standard error of 0.001.
SHAVINGS = [
    ({}, 5, "83/120 101/144 3459/5236", 90091),
    ({"shaved": (2, 5)}, 4, "107/120 7/9 8067/9044", 256411),
    ({"shaved": (3, 4)}, 4, "23/30 631/936 8401/10846", 119048),
    ({"shaved": (1, 2)}, 5, "1/4 157/480 31811/142120", 37038),
    ({"faces": "sicherman"}, 4, "253/480 1961/3960 1921/3680", 58738),
    ({"dice": 3}, 7, "9169/10800 334471/401280 29800208169/35021036960", 122625),
]


def at(result, value, **others):
    return result.expr.subs({a: sympy.Rational(value), **others})


def enumerated_loss(faces, shaved, value):
    """1 - I/I_c from the probability and the score of every complete outcome."""
    dice = []
    for labels, cut in zip(faces, shaved):
        rest = len(labels) - len(cut)
        other = (1 - len(cut) * value) / rest
        dice.append([(x, value, 1) if x in cut else (x, other, F(-len(cut), rest)) for x in labels])
    mass, slope, complete = defaultdict(F), defaultdict(F), 0
    for roll in product(*dice):
        p, score = sympy.prod(p for _, p, _ in roll), sum(dp / p for _, p, dp in roll)
        mass[y := sum(x for x, *_ in roll)] += p
        slope[y] += p * score
        complete += p * score**2
    return 1 - sum(slope[y] ** 2 / mass[y] for y in mass) / complete


@pytest.mark.parametrize(("options", "dimension", "losses", "rolls"), SHAVINGS)
def test_each_shaving_derives_its_own_loss(load, options, dimension, losses, rolls):
    model = load("shaved-dice", **options)
    loss = model["information_loss"]

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert loss.symbols == (a,)
    assert [str(at(loss, x)) for x in ("1/6", "1/10", "1/5")] == losses.split()
    assert model["sufficient_dimension"].expr == dimension
    assert at(model["sample_size"], "1/6", s=sympy.Rational(1, 1000)) == rolls


@pytest.mark.parametrize(
    ("faces", "shaved"),
    [
        ((ORDINARY, ORDINARY), ((1, 6), (3, 4))),
        ((ORDINARY, ORDINARY), ((6,), (1, 2, 3))),
        (((1, 2, 3, 4),) * 3, ((4,),) * 3),
    ],
)
def test_other_dice_agree_with_enumeration(faces, shaved):
    loss = derive.load("shaved-dice", faces=faces, shaved=shaved)["information_loss"]

    assert loss.verdict.status == "proved"
    assert at(loss, "2/11") == enumerated_loss(faces, shaved, F(2, 11))


@pytest.mark.sweep
def test_six_dice_agree_with_the_powers_of_one_die(load):
    z, b = sympy.Symbol("z"), (1 - 2 * a) / 4
    sums = sympy.Poly(a * (z + z**6) + b * (z**2 + z**3 + z**4 + z**5), z) ** 6
    fisher = sum((p.diff(a) ** 2 / p).subs(a, F(1, 5)) for p in sums.coeffs())
    loss = load("shaved-dice", dice=6)["information_loss"]

    assert loss.verdict.status == "proved"
    assert at(loss, "1/5") == 1 - fisher / (12 / (F(1, 5) * F(3, 5)))


def test_the_loss_is_laid_out_as_formula_5(load):
    loss = load("shaved-dice")["information_loss"]
    text = derive.notation.plain(loss.line).replace("*", "")

    assert text == "b/4(1/(2a + b) + 1/(a + b) + 3/(2a + 3b) + 4a/(a^2 + 2b^2))"
    labels = derive.notation.tree.walk(loss.line)
    remarks = [node.remark for node in labels if isinstance(node, derive.notation.tree.Label)]
    assert remarks == ["y = 4, 10", "y = 5, 9", "y = 6, 8", "y = 7"]


def test_conditional_probabilities_keep_the_probability_of_the_sum_below(load):
    model = load("shaved-dice")
    lines = [model[f"conditional_probability_{y}"].steps[0].line for y in range(2, 8)]

    assert [derive.notation.plain(line).replace("*", "") for line in lines] == [
        "a^2/a^2",
        "2ab/(2ab)",
        "2ab/(2ab + b^2)",
        "2ab/(2ab + 2b^2)",
        "2ab/(2ab + 3b^2)",
        "2a^2/(2a^2 + 4b^2)",
    ]


def test_moments_and_information_of_fair_dice(load):
    model = load("shaved-dice")

    def values(names):
        return " ".join(str(at(model[name], "1/6")) for name in names)

    assert values(f"conditional_mean_{y}" for y in (4, 5, 6, 7)) == "1/3 1/4 1/5 1/3"
    assert values(f"conditional_variance_{y}" for y in (4, 5, 6, 7)) == "1/18 1/16 3/50 2/9"
    assert values(["fisher_information", "complete_information"]) == "111/10 36"
    assert values(["block_information_1", "block_information_2"]) == "96/5 3"
    assert float(at(model["iterations_per_digit"], "1/6")) == pytest.approx(6.246, abs=5e-4)


def test_the_first_em_step_is_exact(load):
    counts = dict(zip(range(2, 13), [41, 62, 79, 103, 137, 172, 127, 99, 83, 58, 39]))
    step = at(load("shaved-dice")["m_step"], "1/6", **{f"n_{y}": n for y, n in counts.items()})

    assert step == F(10639, 60000)


@pytest.mark.parametrize("x", [1e-9, 0.1, 1 / 6, 0.4999999])
def test_the_compiled_loss_matches_its_closed_form(load, x):
    with mpmath.workdps(40):
        x_ = mpmath.mpf(x)
        above = (1 - 2 * x_) * mpmath.polyval([816, 832, 160, 40, 9], x_)
        below = 4 * (2 * x_ + 1) * (2 * x_ + 3) * (6 * x_ + 1) * (12 * x_**2 - 4 * x_ + 1)
        expected = float(above / below)

    assert load("shaved-dice")["information_loss"].function(x) == pytest.approx(expected, rel=1e-12)


def blocks(search, partition):
    """Each block with its probability and its information at a = 1/6."""

    def information(block):
        masses = [search.mass[y] for y in block]
        return sum(p.diff(a) ** 2 / p for p in masses).subs(a, F(1, 6)) / search.probability(block)

    return {block: f"{search.probability(block)}; {information(block)}" for block in partition}


def test_only_parity_is_an_ancillary_within_the_sufficient_statistic(load):
    method = load("shaved-dice").method
    every = Ancillaries(method)

    assert (len(every.minimal_sets), len(every.partitions)) == (23, 16)
    assert set(blocks(every, every.minimal_sets).values()) == {
        *("1/4; 96/5", "1/4; 18", "1/2; 3", "1/2; 18/5", "1/2; 3/2", "1/2; 207/10")
    }
    parity = ((2, 4, 6, 8, 10, 12), (3, 5, 7, 9, 11))
    assert Ancillaries(method, sufficient=True).partitions == [parity]
    even = 64 * (2 * a + 1) / ((1 - 2 * a) * (2 * a + 3) * (6 * a + 1))
    assert sympy.cancel(method.model["block_information_1"].expr - even) == 0


def test_faces_1_and_2_have_the_set_that_loses_nothing(load):
    every = Ancillaries(load("shaved-dice", shaved=(1, 2)).method)
    found = [blocks(every, partition) for partition in every.partitions]

    assert (len(every.minimal_sets), len(found)) == (17, 8)
    assert {(2, 5, 9): "1/4; 36", (3, 6, 7, 10, 11): "1/2; 132/5", (4, 8, 12): "1/4; 96/5"} in found
    assert {(2, 4, 6, 8, 9): "1/2; 24", (3, 5, 7, 10, 11, 12): "1/2; 30"} in found


def test_the_five_errata_are_refuted_beside_their_corrections(load):
    errata = [item for item in load("shaved-dice").items if isinstance(item, Erratum)]

    assert [(e.refutation.status, e.proof.status) for e in errata] == [("refuted", "proved")] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shaved": "1,7"}, "no face 7"),
        ({"shaved": "1,1"}, "no face 1 left"),
        ({"shaved": "1,2,3,4,5,6"}, "not all"),
        ({"shaved": "one"}, "whole numbers"),
        ({"dice": 0}, "from 1 to"),
        ({"dice": 3, "shaved": "1,6;2,5"}, "each of the 3"),
    ],
)
def test_impossible_dice_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        derive.load("shaved-dice", **options)
