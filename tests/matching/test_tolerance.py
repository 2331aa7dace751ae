import math
import textwrap

import numpy as np
import pytest

from derive import assert_matches
from tests.matching.honest import BY_HAND, SCIPY
from tests.matching.slips import compiled, is_equivalent, slips

GAMMA = "b^a*x^(a-1)*exp(-b*x)/gamma(a)"
VARIANCE = "Sum((x[i] - Sum(x[j], (j, 1, n))/n)^2, (i, 1, n))/n"


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assert_matches(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize("name", SCIPY)
@pytest.mark.sampled
def test_scipy_passes(name):
    assert_matches(*SCIPY[name])


@pytest.mark.parametrize("name", BY_HAND)
def test_honest_code_passes(name):
    source, formula, assume = BY_HAND[name]
    assert_matches(compiled(source), formula, assume)


@pytest.mark.sweep
def test_slips_are_caught_and_never_blamed_on_rounding():
    caught, missed = [], []
    for source, formula, assume in BY_HAND.values():
        for slip in slips(source):
            try:
                assert_matches(compiled(slip), formula, assume)
            except AssertionError as error:
                caught.append(str(error))
            else:
                missed += [] if is_equivalent(source, slip, assume) else [slip]

    assert len(caught) >= 300
    assert len(missed) <= 3, missed
    assert not [text for text in caught if "lost digits" in text]


def test_the_formula_as_typed_passes_at_ordinary_points_and_overflows_beyond():
    def typed(a, b, x):
        return b**a * x ** (a - 1) * math.exp(-b * x) / math.gamma(a)

    assert_matches(typed, GAMMA, "0 < a < 20, 0 < b < 20, 0 < x < 20")
    assert "A step overflows" in failure(typed, GAMMA, "a, b, x positive")


@pytest.mark.parametrize(
    ("function", "formula", "assume"),
    [
        (lambda r: 3.141592653589 * r * r, "pi*r^2", ""),
        (lambda x: x / (x * x + 1e-12), "1/x", "x > 0"),
        (lambda x: math.sin(x) if abs(x) > 1e-3 else x, "sin(x)", ""),
        (lambda x: math.exp(-x) if x < 30 else math.exp(-30), "exp(-x)", "x > 0"),
        (lambda x: float(x > 1), "Piecewise((1, x >= 1), (0, True))", ""),
        (lambda x: np.var(x, ddof=1), VARIANCE, "n >= 2"),
        (lambda n: n * (n - 1) // 2, "Sum(k, (k, 1, n))", "n >= 0"),
    ],
)
def test_a_slip_is_a_wrong_formula_however_small(function, formula, assume):
    assert ": wrong formula." in failure(function, formula, assume)


@pytest.mark.parametrize(
    ("function", "formula", "assume"),
    [
        (lambda x: math.log(1 + x), "log(1 + x)", "x > -1"),
        (lambda x: 1 - math.cos(x), "2*sin(x/2)^2", ""),
        (lambda x: math.sqrt(x + 1) - math.sqrt(x), "1/(sqrt(x + 1) + sqrt(x))", "x > 0"),
        (lambda x: (1 - math.erf(x / math.sqrt(2))) / 2, "Phi(-x)", ""),
        (lambda x: np.mean(x * x) - np.mean(x) ** 2, VARIANCE, ""),
        (lambda x: float(np.exp(np.float32(x))), "exp(x)", "-5 < x < 5"),
    ],
)
def test_cancellation_is_lost_digits_however_the_formula_is_written(function, formula, assume):
    assert ": lost digits." in failure(function, formula, assume)


def test_the_stable_form_that_is_offered_passes():
    text = failure(lambda x: math.log(1 + x), "log(1 + x)", "x > -1")
    names = {"math": math}
    exec(textwrap.dedent(text.partition("points that passed:\n")[2]), names)

    assert names["stable"](1e-20) == 1e-20
    assert_matches(names["stable"], "log(1 + x)", "x > -1")


def test_nan_or_an_exception_at_an_edge_fails():
    formula = "Piecewise((0, p = 0), (-p*log(p), True))"

    assert "At p = 0:\n    the function gives  nan" in failure(
        lambda p: -p * np.log(p), formula, "0 <= p <= 1"
    )
    assert "raises ValueError" in failure(lambda p: -p * math.log(p), formula, "0 <= p <= 1")
    assert_matches(lambda p: -p * math.log(p), formula, "0 < p <= 1")


def test_rtol_and_atol_set_the_tolerance():
    def area(r):
        return 3.1416 * r * r

    assert_matches(area, "pi*r^2", rtol=1e-5)
    assert failure(area, "pi*r^2", rtol=1e-6)
    assert_matches(lambda x: 1 - math.exp(-x), "1 - exp(-x)", "x > 0", atol=1e-15)


def test_the_message_has_the_simplest_point_and_a_line_that_reproduces_it():
    def density(x, rate):
        return math.exp(-rate * x) / rate

    text = failure(density, "rate*exp(-rate*x)", "rate > 0, x >= 0")
    line, expected = text.partition("To reproduce:\n")[2].splitlines()[0].split("# should be")

    assert "At rate = 2, x = 1:" in text
    assert eval(line.strip(), {"density": density}) == math.exp(-2) / 2
    assert float(expected) == pytest.approx(2 * math.exp(-2), rel=1e-15)
    assert text == failure(density, "rate*exp(-rate*x)", "rate > 0, x >= 0")


def test_a_stable_form_may_take_two_rewrites():
    def gaps(x):
        return (math.sqrt(x + 1) - math.sqrt(x)) * (math.atan(x + 1) - math.atan(x))

    with pytest.raises(AssertionError, match="def stable") as caught:
        assert_matches(gaps, "(sqrt(x + 1) - sqrt(x))*(atan(x + 1) - atan(x))", "1 <= x <= 10^12")
    names = {"math": math}
    exec(textwrap.dedent(str(caught.value).partition("passed:\n")[2]), names)
    assert names["stable"](1e12) == pytest.approx(5e-31, rel=1e-9, abs=0)
