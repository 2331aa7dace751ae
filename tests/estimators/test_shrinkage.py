from functools import cache

import mpmath
import numpy as np
import pytest

import derive
from derive.catalog.james_stein import HITS, LATER, experiment


@cache
def stein():
    return derive.load("james-stein")


@pytest.mark.parametrize(
    ("d", "length", "risk"), [(3, 1, 2.275221540992924), (10, 10, 6.209130102681881), (7, 0, 2)]
)
def test_the_risk_has_its_known_values(d, length, risk):
    assert stein()["risk"].function(d, length) == pytest.approx(risk, rel=1e-12)


def test_the_refinements_have_their_known_risks_at_zero():
    positive = stein()["positive_part_at_zero"].function

    assert [positive(3), positive(4)] == pytest.approx([1.602503913802402, 4 / np.e], rel=1e-12)
    assert stein()["risk_grand_mean"].function(9, 0) == pytest.approx(3, rel=1e-12)


def test_what_rests_on_a_theorem_is_cited_and_not_proved():
    assert [step.verdict.status for step in stein()["risk"].steps][:2] == ["cited", "proved"]
    assert stein()["risk"].verdict.status == "cited"


def test_the_batting_averages_shrink_as_published():
    rows = {"player": [f"p{i}" for i in range(18)], "hits": HITS, "at bats": [45] * 18}
    fit = derive.fit(stein(), rows)
    later, estimates = np.array(LATER) / 1000, np.array([*fit.estimate.values()])

    assert fit.factor["p0"] == pytest.approx(6869 / 32454, rel=1e-12)
    assert estimates[0] == pytest.approx(0.2939138548996605, rel=1e-12)
    assert ((estimates - later) ** 2).sum() == pytest.approx(0.02130691489019740, rel=1e-12)
    assert (abs(estimates - later) < abs(HITS / 45 - later)).sum() == 16


def test_the_batting_averages_shrink_as_published_on_the_arcsine_scale():
    early, later = (45**0.5 * np.arcsin(2 * y - 1) for y in (HITS / 45, np.array(LATER) / 1000))
    fit = derive.fit(stein(), early, sd=1)

    assert fit.factor["1"] == pytest.approx(0.2089742320981224, rel=1e-12)
    assert ((derive.shrunk(early, 1) - later) ** 2).sum() == pytest.approx(4.998899138715307)


def test_the_fit_runs_the_derived_rule(monkeypatch):
    rule = stein().method.rule
    assert {result.verdict.status for result in rule.results.values()} == {"proved"}
    other = derive.Model("Another rule")
    for name, formula in {
        "precision": "1/(V + A)",
        "factor": "A/(V + A)/2",
        "constant": "d",
    }.items():
        other.derive(name, formula)
    monkeypatch.setattr(type(stein().method), "rule", other)

    fit = derive.fit(stein(), [-4, -2, 2, 4], sd=1)
    assert fit.factor["1"] == pytest.approx((1 - 4 / 40) / 2)


def test_the_corrected_simulation_beats_the_plain_means():
    shrunk, plain = experiment("normal")

    assert (shrunk.mean(), plain.mean()) == pytest.approx((23.3, 30), abs=0.7)
    shrunk, plain = experiment("Poisson")
    assert (shrunk - plain).mean() < -4 * (shrunk - plain).std() / len(plain) ** 0.5


GROUPS = {"a": [1, 3], "b": [4, 6, 5, 5, 4, 6], "c": [9, 8, 10], "d": [2, 3, 4], "e": [7, 6, 8, 7]}


def test_raw_groups_and_their_summaries_agree_in_every_layout():
    pairs = [(name, x) for name, xs in GROUPS.items() for x in xs]
    long = {"school": [name for name, _ in pairs], "score": [x for _, x in pairs]}
    summaries = {
        "name": [*GROUPS],
        "mean": [np.mean(xs) for xs in GROUPS.values()],
        "SD": [np.std(xs, ddof=1) for xs in GROUPS.values()],
        "n": [len(xs) for xs in GROUPS.values()],
    }
    wide = derive.fit(stein(), GROUPS)

    assert derive.fit(stein(), long).estimate == pytest.approx(wide.estimate)
    assert derive.fit(stein(), summaries).estimate == pytest.approx(wide.estimate)
    assert wide.factor["a"] < wide.factor["c"] < wide.factor["b"] < 1


def test_shrinking_groups_of_unequal_size_lowers_the_error():
    rng = np.random.default_rng(0)
    truth, variances = rng.normal(0, 0.5, 12), 1 / rng.integers(1, 40, 12)
    means = rng.normal(truth, variances**0.5, (2000, 12))

    assert ((derive.shrunk(means, variances) - truth) ** 2).sum(1).mean() < 0.9 * variances.sum()


def test_means_that_barely_differ_stop_at_their_centre():
    assert derive.shrunk([1, 1.1, 0.9, 1], 5) == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2, 4], {"sd": 1}, "at least 4 groups"),
        ([1, 2, 4, 7], {}, "how noisy"),
        ([1, 2, 4, 7], {"sd": 1e200}, "--sd must be"),
        ([1, 2, 4, 7e200], {"sd": 1}, "too large"),
    ],
)
def test_too_little_to_shrink_is_refused(data, options, message):
    with pytest.raises(derive.InputError, match=message):
        derive.fit(stein(), data, **options)


def test_the_method_gives_the_risk_of_another_estimator():
    model = derive.Model("Stein's own", assume="d integer, d >= 3, lambda >= 0")
    risk = derive.shrinkage_risk(model, "risk", "2/(1 + S)", at_zero=True)
    loss = mpmath.quad(
        lambda s: (1 - 2 / (1 + s)) ** 2 * s**2 * mpmath.exp(-s / 2) / 4, [0, 9, 300]
    )

    assert risk.function(*({"d": 4, "lambda": 1}[x.name] for x in risk.symbols)) == pytest.approx(
        loss
    )


def test_a_shrinkage_that_jumps_is_refused():
    model = derive.Model("Pretest", assume="d integer, d >= 3, lambda >= 0")

    with pytest.raises(derive.InputError, match="jumps"):
        derive.shrinkage_risk(model, "risk", "Piecewise((1, S < d), (0, True))")


def test_shrinkage_takes_other_names():
    model = derive.Model("Means", "p integer, p >= 3, delta >= 0, J > 0, S > 0")
    derive.normal_means(model, dimension="p", noncentrality="delta", length="Q")
    risk = derive.shrinkage_risk(model, "risk", "(p - 2)/Q", at_zero=True).closed_form()
    mean, error = derive.simulate(model, {"p": 8}, size=5000)["risk"]

    assert risk.expr == 2
    assert abs(mean - 2) < 4 * error < 0.5
