"""Fits against published data, with values that were worked out independently."""

import json
from math import log, sqrt
from pathlib import Path

import mpmath
import numpy as np
import pytest

import derive
from derive import InputError
from derive.cli import main
from derive.inference.incomplete.search import NotIdentified

DATA = Path(derive.__file__).parent / "catalog" / "data"
ROLLS = dict(zip(range(2, 13), [41, 62, 79, 103, 137, 172, 127, 99, 83, 58, 39]))
GEHAN = "6 6 6 6+ 7 9+ 10 10+ 11+ 13 16 17+ 19+ 20+ 22 23 25+ 32+ 32+ 34+ 35+".split()
CUTOFF = 3.841458820694124 / 2


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=1e-13)


def dice_cells(a):
    die = np.array([a, *[(1 - 2 * a) / 4] * 4, a])
    return np.convolve(die, die)


def dice_height(counts, a):
    return sum(n * log(dice_cells(a)[y - 2]) for y, n in counts.items())


def abo_height(counts, p, q):
    r = 1 - p - q
    return np.log([p * p + 2 * p * r, q * q + 2 * q * r, 2 * p * q, r * r]).T @ counts


# Model, data, estimate, observed standard errors, rates.
PUBLISHED = [
    (
        "shaved-dice",
        DATA / "shaved-dice.csv",
        [0.1995265592228507],
        [0.009454120325315948],
        [0.6646220103696975],
    ),
    (
        "linkage",
        DATA / "linkage.csv",
        [(15 + sqrt(53809)) / 394],
        [0.05146734920088868],
        [0.1327787337455988],
    ),
    (
        "abo",
        DATA / "abo.csv",
        [0.2135909390895037, 0.05014532886944853],
        np.sqrt([1.82718843893496e-4, 4.685387203450563e-5]),
        [0.1197223219506348, 0.02429349829079284],
    ),
    (
        "abo",
        [725, 258, 72, 1073],
        [0.2091306545116046, 0.08080100823359632],
        np.sqrt([4.393943167267575e-5, 1.820903377997786e-5]),
        [0.1194925376513314, 0.04104533534339176],
    ),
    (
        "moth",
        {"C": 85, "I": 196, "T": 341},
        [1 - sqrt(537 / 622), 0.1887365181088489],
        np.sqrt([5.492602433804448e-5, 1.489666789623844e-4]),
        [0.1758729000177465, 0.03671898365818622],
    ),
    (
        "cholera",
        {1: 32, 2: 16, 3: 6, 4: 1},
        [0.9721778549233904],
        [0.1640130532922700],
        [0.5914585087129732],
    ),
    (
        "kicks",
        {0: 109, 1: 65, 2: 22, "≥3": 4},
        [0.6083333007400870],
        [0.05531700356156222],
        [0.005981880229961067],
    ),
    ("remission", GEHAN, [359 / 9], [359 / 27], [4 / 7]),
    (
        "poisson-mixture",
        DATA / "poisson-mixture.csv",
        [0.3598853969849348, 1.256095101224338, 2.663404356632473],
        [0.1946842986877760, 0.3500297113969174, 0.2504782703086969],
        [0.9956662232260776, 0.7204181545729007, 0],
    ),
]


@pytest.mark.parametrize(("name", "data", "estimate", "errors", "rates"), PUBLISHED)
def test_published_fits_are_reproduced(load, name, data, estimate, errors, rates):
    model = load(name)
    fit = derive.fit(model, data)

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert list(fit.estimate.values()) == close(estimate)
    assert list(fit.standard_error.values()) == close(list(errors))
    assert fit.em_rate == close(rates)
    assert fit.measured_em_rate == pytest.approx(rates[0], rel=1e-3)


@pytest.mark.parametrize("solver", ["em", "accelerated", "newton"])
@pytest.mark.parametrize(("name", "data", "estimate"), [row[:3] for row in PUBLISHED])
def test_every_solver_reaches_the_estimate(load, name, data, estimate, solver):
    assert list(derive.fit(load(name), data, solver=solver).estimate.values()) == close(estimate)


def test_acceleration_takes_a_twentieth_of_the_steps(load):
    plain, fast = (
        derive.fit(load("poisson-mixture"), DATA / "poisson-mixture.csv", solver=solver)
        for solver in ("em", "accelerated")
    )
    assert 20 * len(fast.steps) < len(plain.steps)
    assert fast.log_likelihood == close(-1989.945859882964)
    assert "not unique" in fast.notes[0]


def test_covariances_and_the_other_standard_errors(load):
    dice = derive.fit(load("shaved-dice"), ROLLS)
    assert dice.expected_standard_error["a"] == close(0.009406497309893380)
    assert dice.conditional_standard_error["a"] == close(0.009363600715754768)
    assert dice.ancillary == ((2, 4, 6, 8, 10, 12), (3, 5, 7, 9, 11))
    assert dice.sample_size(0.001) == {"a": 88483}
    linkage = derive.fit(load("linkage"), [125, 18, 20, 34], start={"pi": "1/2"})
    assert linkage.expected_standard_error["pi"] == close(0.05261200538589600)
    assert linkage.em_trace[1:4, 0] == close([59 / 97, 15977 / 25591, 4280531 / 6832573])
    for name, data, covariance in [
        ("abo", [186, 38, 13, 284], -1.024406770414751e-5),
        ("abo", [725, 258, 72, 1073], -3.947324658963363e-6),
        ("moth", {"C": 85, "I": 196, "T": 341}, -1.115686436203502e-5),
    ]:
        fit = derive.fit(load(name), data)
        assert fit.covariance[0, 1] == pytest.approx(covariance, rel=1e-9, abs=0)
        assert fit.ancillary is None


def test_expected_information_of_infinite_laws(load):
    cholera = derive.fit(load("cholera"), {1: 32, 2: 16, 3: 6, 4: 1})  # a full family: I = J
    assert cholera.expected_standard_error["lambda"] == close(0.1640130532922700)
    fixed = derive.fit(load("remission"), ["1", "2", "4", "9+", "9+"])  # censored at 9
    information = 5 * (1 - np.exp(-9 / (25 / 3))) / (25 / 3) ** 2
    assert fixed.expected_standard_error["mu"] == close(information**-0.5)


def test_the_tests_match_their_textbook_formulas(load):
    fit = derive.fit(load("shaved-dice"), ROLLS)
    a, counts = fit.estimate["a"], np.array(list(ROLLS.values()))
    expected = 1000 * dice_cells(a)
    pearson, deviance = fit.goodness_of_fit.values()

    assert (pearson.statistic, pearson.df) == (
        close(((counts - expected) ** 2 / expected).sum()),
        9,
    )
    assert deviance.statistic == close(2 * counts @ np.log(counts / expected))
    ratio = 2 * (dice_height(ROLLS, a) - dice_height(ROLLS, 1 / 6))
    assert fit.test(a="1/6").statistic == close(ratio)
    assert fit.test(a="1/6").p_value == close(float(mpmath.erfc(sqrt(ratio / 2))))
    assert fit.test(a=0).p_value == 0


def test_a_wrong_model_fails_its_goodness_of_fit(load):
    assert (
        derive.fit(load("cholera"), {1: 300, 2: 20, 6: 50}).goodness_of_fit["pearson"].p_value
        < 1e-9
    )
    rng = np.random.default_rng(0)
    for times, wrong in ((rng.exponential(5, 400), False), (5 * rng.weibull(2, 400), True)):
        ends = rng.uniform(0, 15, 400)
        fit = derive.fit(load("remission"), {"t": np.minimum(times, ends), "status": times < ends})
        assert (fit.goodness_of_fit["pearson"].p_value < 0.01) == wrong


def test_profile_intervals_end_where_the_profile_has_dropped(load):
    dice = derive.fit(load("shaved-dice"), ROLLS)
    for end in dice.interval["a"]:
        assert dice.log_likelihood - dice_height(ROLLS, end) == close(CUTOFF)
    counts = [186, 38, 13, 284]
    abo, grid = derive.fit(load("abo"), counts), np.linspace(0.03, 0.07, 100_001)
    for end in abo.interval["p"]:
        assert abo.log_likelihood - abo_height(counts, end, grid).max() == close(CUTOFF, 1e-8)
        assert abo.test(p=end).p_value == close(0.05, 1e-8)


def test_of_two_modes_the_higher_is_the_estimate(load):
    fit = derive.fit(load("shaved-dice"), {3: 1, 7: 4}, level=0.99)
    assert [peak.point[0] for peak in fit.maxima] == close(
        [0.4472354100067752, 0.07036819692403072]
    )
    assert fit.interval["a"][0] < 0.07 and fit.interval["a"][1] > 0.45

    misled = derive.fit(load("shaved-dice"), {3: 1, 7: 4}, solver="em", start={"a": 0.13})
    assert misled.estimate["a"] == close(0.07036819692403072)
    assert "did not reach the global maximum" in misled.notes[0]


def test_a_start_at_the_minimum_does_not_mislead_the_default(load):
    assert derive.fit(load("shaved-dice"), {7: 9}, start={"a": "1/6"}).estimate == {"a": 0.5}
    stuck = derive.fit(load("shaved-dice"), {7: 9}, solver="em", start={"a": "1/6"})
    assert stuck.peak.information[0, 0] == close(-36 * 9)
    assert stuck.standard_error == {"a": None} and "global maximum" in stuck.notes[0]


@pytest.mark.parametrize(
    ("name", "data", "estimate"),
    [
        ("shaved-dice", {7: 9}, [0.5]),
        ("shaved-dice", {6: 3, 8: 4}, [0]),
        ("shaved-dice", {2: 3, 12: 1}, [0.5]),
        ("abo", {"A": 36, "O": 64}, [0.2, 0]),
        ("abo", {"AB": 5}, [0.5, 0.5]),
        ("abo", {"O": 5}, [0, 0]),
        ("cholera", {1: 20}, [0]),
    ],
)
def test_a_maximum_on_the_boundary_has_an_interval_and_no_standard_error(
    load, name, data, estimate
):
    fit = derive.fit(load(name), data)

    assert list(fit.estimate.values()) == close(estimate)
    assert set(fit.standard_error.values()) == {None} and fit.on_boundary
    assert all(
        low <= x <= high and low < high for x, (low, high) in zip(estimate, fit.interval.values())
    )
    assert json.dumps(fit.as_json(), allow_nan=False) and "boundary" in str(fit)


def test_the_interval_at_a_boundary_is_exact(load):
    high = derive.fit(load("abo"), {"O": 5}).interval["p"][1]
    assert -10 * log(1 - high) == close(CUTOFF)
    assert derive.fit(load("abo"), {"A": 5, "B": 1}).test(q=0).statistic == np.inf


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("poisson-mixture", {1: 10, 2: 30, 3: 10}),
        ("remission", ["3+", "5+"]),
        ("kicks", {"3+": 7}),
    ],
)
def test_data_that_identify_nothing_are_reported(load, name, data):
    with pytest.raises(NotIdentified, match="cannot identify"):
        derive.fit(load(name), data)


def test_several_starts_find_what_a_grid_finds(load):
    rng = np.random.default_rng(1)
    p, q = (x.ravel() for x in np.meshgrid(*[np.linspace(0.0005, 0.999, 300)] * 2))
    p, q = p[p + q < 1], q[p + q < 1]
    for counts in rng.poisson(rng.exponential(3, (25, 4))) + [1, 0, 0, 0]:
        fit = derive.fit(load("abo"), dict(zip(["A", "B", "AB", "O"], counts)))
        assert 0 <= fit.log_likelihood - abo_height(counts, p, q).max() < 0.2


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("shaved-dice", ROLLS),
        ("shaved-dice", {3: 1, 7: 4}),
        ("abo", [186, 38, 13, 284]),
        ("abo", [5, 1, 1, 6]),
    ],
)
def test_bootstrap_refits_are_the_global_fits_of_their_samples(load, name, data):
    fit = derive.fit(load(name), data)
    shares = fit.likelihood.counts + 0.3
    samples = np.random.default_rng(2).multinomial(fit.size, shares / shares.sum(), 12)

    for counts, refit in zip(samples, fit.refit(samples)):
        alone = derive.fit(load(name), dict(zip(fit.observations.outcomes.labels, counts)))
        assert refit == pytest.approx(list(alone.estimate.values()), rel=1e-9, abs=1e-10)


def test_a_sample_with_no_maximum_makes_the_bootstrap_error_infinite(load):
    resampled = derive.fit(load("remission"), ["1", "3+", "4+"]).bootstrap(50)
    assert resampled.standard_error == {"mu": np.inf} and resampled.interval["mu"][1] == np.inf


def test_the_bootstrap_is_seeded_and_near_the_expected_error(load):
    fit = derive.fit(load("shaved-dice"), ROLLS)
    one, again, other = (fit.bootstrap(4000, seed) for seed in (1, 1, 2))

    assert one.standard_error == again.standard_error != other.standard_error
    assert one.standard_error["a"] == pytest.approx(0.0094, rel=0.04)


@pytest.mark.parametrize(
    "text",
    [
        "weeks,outcome\n"
        + "".join(f"{x.strip('+')},{'Censored' if '+' in x else 'relapse'}\n" for x in GEHAN),
        "id;time;status\n"
        + "".join(f"{i};{x.strip('+')},0;{int('+' not in x)}\n" for i, x in enumerate(GEHAN, 1)),
        "Trial\n\ncensored\tweeks\n"
        + "".join(f"{'yes' if '+' in x else 'no'}\t{x.strip('+')}\n" for x in GEHAN),
        "weeks,n\n" + "".join(f"{x},{GEHAN.count(x)}\n" for x in dict.fromkeys(GEHAN)),
    ],
    ids=["words", "status", "censored", "plus signs"],
)
def test_censored_data_may_be_spelled_in_the_usual_ways(load, tmp_path, text):
    (tmp_path / "gehan.csv").write_text(text)
    assert derive.fit(load("remission"), tmp_path / "gehan.csv").estimate["mu"] == close(359 / 9)


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("cholera", {0: 3, 1: 5}, {}, "row 1: '0' is not a possible"),
        ("poisson-mixture", [1, 2.5], {}, "row 2: '2.5' is not a possible"),
        ("remission", ["3", "-2+"], {}, "row 2: -2 is not a possible"),
        ("remission", {"t": [3, 5], "flag": [1, 0]}, {}, "which kind each row is"),
        ("remission", {"t": [3, 5, 6], "s": ["relapse", "lost", "censored"]}, {}, "row 2: 'lost'"),
        ("shaved-dice", ROLLS, {"test": {"a": 0.7}}, "outside the model"),
        ("shaved-dice", ROLLS, {"test": {"z": 0.1}}, "not a free parameter"),
        ("shaved-dice", ROLLS, {"start": {"a": 0}}, "not on its boundary"),
        ("shaved-dice", ROLLS, {"solver": "newtn"}, "Did you mean newton"),
        ("shaved-dice", ROLLS, {"bootstrp": 5}, "Did you mean bootstrap"),
        ("shaved-dice", ROLLS, {"bootstrap": -5}, "from 2 to"),
        ("shaved-dice", ROLLS, {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_data_and_options_are_refused(load, name, data, options, message):
    with pytest.raises(InputError, match=message):
        derive.fit(load(name), data, **options)


def test_the_command_prints_json_and_draws_plots(tmp_path, capsys):
    arguments = ["fit", "linkage", str(DATA / "linkage.csv"), "--bootstrap", "50", "--json"]
    assert main([*arguments, "--plot", str(tmp_path / "fit.svg")]) == 0
    printed = json.loads(capsys.readouterr().out)

    assert printed["estimate"] == {"pi": close(0.6268214978709824)}
    assert printed["standard_error"] == {"pi": close(0.05146734920088868)}
    assert printed["em_rate"] == close([0.1327787337455988])
    assert printed["bootstrap"]["size"] == 50 and printed["test"]["values"] == {"pi": "1/4"}
    assert {path.name for path in tmp_path.iterdir()} == {
        "fit-likelihood.svg",
        "fit-convergence.svg",
    }
    assert main(["fit", "linkage", str(DATA / "abo.csv")]) == 2


def test_the_plotted_likelihood_is_the_likelihood(load):
    fit = derive.fit(load("shaved-dice"), ROLLS)
    curve = fit.plots["likelihood"].curves()[0]

    heights = [dice_height(ROLLS, a) - fit.log_likelihood for a in curve.xs]
    assert curve.ys == pytest.approx(heights, abs=1e-9)
    assert "0.199527" in fit._repr_html_()
