"""Fits of models in one line, against SciPy's densities and closed forms."""

import json
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, stats
from scipy.special import expit

import derive
from derive.cli import main

RNG, SIZE = np.random.default_rng(1), 300
X, YEAR = RNG.normal(size=SIZE), RNG.integers(1995, 2005, SIZE).astype(float)
ARM, T = RNG.choice(["drug", "none", "placebo"], SIZE), RNG.uniform(0.5, 3, SIZE)
COUNTS = RNG.poisson(T * np.exp(0.3 + 0.5 * X))
DATA = {"y": COUNTS, "x": X, "t": T, "year": YEAR, "arm": ARM}
POISSON = "y[i] ~ Poisson(t[i]*exp(a + b*x[i]))"
LOGISTIC = "y[i] ~ Bernoulli(expit(a + b*x[i]))"
sweep = pytest.mark.sweep


def assert_is_maximum(fit, height):
    """By differences of an independent log-likelihood, along the axes of the fit's covariance."""
    point, axes = np.array([*fit.estimate.values()]), 0.01 * np.linalg.cholesky(fit.covariance).T
    slopes = [(height(*point + u) - height(*point - u)) / 0.02 for u in axes]
    bends = [
        [
            sum(s * t * height(*point + s * u + t * v) for s in (1, -1) for t in (1, -1))
            for u in axes
        ]
        for v in axes
    ]
    assert fit.log_likelihood == pytest.approx(height(*point), rel=1e-9)
    assert slopes == pytest.approx(0 * point, abs=1e-4)
    assert np.array(bends) / 4e-4 == pytest.approx(-np.eye(len(point)), abs=1e-3)


def case(line, law, truth, marks=()):
    return pytest.param(line, law, truth, marks=marks, id=line[7:])


@pytest.mark.parametrize(
    ("line", "law", "truth"),
    [
        case(LOGISTIC, lambda a, b: stats.bernoulli(expit(a + b * X)), (0.2, 1)),
        case(POISSON, lambda a, b: stats.poisson(T * np.exp(a + b * X)), (5, 1)),
        case(
            "y[i] ~ Cauchy(location=a + b*year[i], scale=s)",
            lambda a, b, s: stats.cauchy(a + b * YEAR, s),
            (-4000, 2, 0.5),
        ),
        case(
            "y[i] ~ Normal(mean=V*t[i]/(K + t[i]), sd=s)",
            lambda V, K, s: stats.norm(V * T / (K + T), s),
            (2e4, 0.7, 300),
        ),
        case(
            "y[i] ~ Bernoulli(Phi(a + b*x[i]))",
            lambda a, b: stats.bernoulli(stats.norm.cdf(a + b * X)),
            (0.2, 1),
            sweep,
        ),
        case(
            "y[i] ~ NegativeBinomial(size=k, mean=exp(a + b*x[i]))",
            lambda k, a, b: stats.nbinom(k, k / (k + np.exp(a + b * X))),
            (2, 1, 0.5),
            sweep,
        ),
        case(
            "y[i] ~ Gamma(shape=k, scale=exp(a + b*x[i])/k)",
            lambda k, a, b: stats.gamma(k, scale=np.exp(a + b * X) / k),
            (3, -9, 0.5),
            sweep,
        ),
        case(
            "y[i] ~ Beta(m*expit(a + b*x[i]), m*(1 - expit(a + b*x[i])))",
            lambda m, a, b: stats.beta(m * expit(a + b * X), m * expit(-a - b * X)),
            (20, 0.3, 0.5),
            sweep,
        ),
    ],
)
def test_the_estimate_is_the_maximum_and_the_errors_are_its_curvature(line, law, truth):
    y = law(*truth).rvs(SIZE, random_state=0)
    fit = derive.fit(line, DATA | {"y": y})

    def height(*point):
        return (
            getattr(law(*point), "logpmf", None) if y.dtype.kind == "i" else law(*point).logpdf
        )(y).sum()

    assert_is_maximum(fit, height)
    assert fit.log_likelihood > height(*truth)


@pytest.mark.parametrize("codes", [(0, 1), (1, 2)])
def test_censoring_and_late_entry_with_a_parameter_for_each_level(codes):
    level = np.unique(ARM, return_inverse=True)[1]
    weeks, is_exact = (1 + level) * np.random.default_rng(2).weibull(1.5, SIZE), X < 0.5
    entry = np.where(T > 2, weeks / 3, 0)
    data = {"weeks": weeks, "arm": ARM, "d": np.take(codes, is_exact), "entry": entry}
    line = "weeks[i] ~ Weibull(shape=k, scale=exp(a[arm[i]]))"
    fit = derive.fit(line, data, status="d", truncated="weeks[i] > entry[i]")

    def height(k, *a):
        law = stats.weibull_min(k, scale=np.exp(a)[level])
        return (np.where(is_exact, law.logpdf(weeks), law.logsf(weeks)) - law.logsf(entry)).sum()

    assert [*fit.estimate] == ["k", "a[drug]", "a[none]", "a[placebo]"]
    assert_is_maximum(fit, height)


def test_powers_of_years_are_fitted_as_accurately_as_centred_ones():
    line = "y[i] ~ Poisson(exp(a + b*year[i] + c*year[i]^2 + d*year[i]^3))"
    raw, centred = (derive.fit(line, DATA | {"year": x}) for x in (YEAR, YEAR - 2000))

    assert raw.estimate["d"] == pytest.approx(centred.estimate["d"], rel=1e-5)
    assert raw.standard_error["d"] == pytest.approx(centred.standard_error["d"], rel=1e-5)
    assert raw.test(d=0).statistic == pytest.approx(centred.test(d=0).statistic, rel=1e-5)


def test_hundreds_of_levels_have_their_own_means():
    rng = np.random.default_rng(3)
    g = np.arange(30_000) % 300
    y = rng.poisson(1 + g / 50)
    fit, totals = derive.fit("y[i] ~ Poisson(exp(a[g[i]]))", {"y": y, "g": g}), np.bincount(g, y)

    assert [*fit.estimate.values()] == pytest.approx(np.log(totals / 100), abs=1e-7)
    assert [*fit.standard_error.values()] == pytest.approx(totals**-0.5, rel=1e-4)


def test_many_rows_give_what_a_table_of_their_counts_gives():
    x, y, counts = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [30_000, 10_000, 7, 9_000]])
    table = derive.fit(LOGISTIC, {"x": x, "y": y, "k": counts}, count="k")
    rows = derive.fit(LOGISTIC, {"x": x.repeat(counts), "y": y.repeat(counts)})

    for fit in (table, rows):
        assert fit.estimate["b"] == pytest.approx(np.log(3 * 9000 / 7), rel=1e-8)
        assert fit.standard_error["b"] == pytest.approx((1 / counts).sum() ** 0.5, rel=1e-4)


def test_a_reference_level_and_a_matrix_of_covariates():
    dummies = np.column_stack([np.ones(SIZE), ARM == "none", ARM == "placebo"])
    matrix = derive.fit(
        "y[i] ~ Poisson(exp(Sum(X[i, k]*b[k], (k, 1, p))))", {"y": COUNTS, "X": dummies}
    )
    levels = derive.fit("y[i] ~ Poisson(exp(m + a[arm[i]]))", DATA, fix={"a[drug]": 0})
    ratio = COUNTS[ARM == "none"].mean() / COUNTS[ARM == "drug"].mean()

    assert matrix.estimate["b[2]"] == pytest.approx(np.log(ratio))
    assert levels.estimate["a[none]"] == pytest.approx(np.log(ratio))
    assert (levels.standard_error["a[drug]"], levels.aic) == (None, pytest.approx(matrix.aic))


def test_no_exposure_and_no_events_is_a_row_like_any_other():
    fit = derive.fit("y[i] ~ Poisson(r*E[i])", {"y": [0, 3, 2], "E": [0, 1, 3]})

    assert fit.estimate["r"] == pytest.approx(5 / 4)
    with pytest.raises(derive.InputError, match=r"row 1: 1 is impossible where E\[i\] = 0"):
        derive.fit("y[i] ~ Poisson(r*E[i])", {"y": [1, 3, 2], "E": [0, 1, 3]})


def test_a_power_of_a_dose_may_have_the_dose_zero():
    dose = np.where(X < -1, 0, T)
    y = 2 + 3 * dose**1.5 + np.random.default_rng(4).normal(size=SIZE)
    fit = derive.fit("y[i] ~ Normal(mean=a + b*x[i]^h, sd=s)", {"y": y, "x": dose})

    assert_is_maximum(fit, lambda a, b, h, s: stats.norm(a + b * dose**h, s).logpdf(y).sum())


def test_a_column_that_the_line_does_not_name_is_not_taken_in_its_place():
    data = {"site": ["a", "b"], "Body weight": [2.0, 6.0]}

    assert derive.fit("body_weight[i] ~ Exponential(scale=s)", data).estimate["s"] == pytest.approx(
        4
    )
    with pytest.raises(derive.InputError, match="no column 'height'"):
        derive.fit("height[i] ~ Exponential(scale=s)", data)


def test_an_end_of_the_support_is_the_nearest_value():
    fit = derive.fit("x[i] ~ Pareto(shape=a, scale=m)", {"x": T})

    assert fit.estimate == pytest.approx({"a": 1 / np.log(T / T.min()).mean(), "m": T.min()})
    assert fit.standard_error["m"] is None


def test_a_maximum_on_a_bound_has_no_standard_errors():
    fit = derive.fit(POISSON, DATA, assume="b <= 0")

    assert fit.estimate == pytest.approx({"a": np.log(COUNTS.sum() / T.sum()), "b": 0})
    assert fit.on_boundary and fit.standard_error == {"a": None, "b": None}
    assert fit.interval["b"][1] == 0 > fit.interval["b"][0]


@pytest.mark.parametrize(
    ("line", "data", "message"),
    [
        (LOGISTIC, {"y": X > 0.3}, "no finite estimate of a and b.*separation"),
        (LOGISTIC, {"y": (COUNTS > 2) | (X > 1), "x": X > 1}, "no finite estimate of b:"),
        (
            "y[i] ~ Poisson(exp(a[arm[i]]))",
            {"y": COUNTS * (ARM != "none")},
            r"of a\[none\]: .* falls",
        ),
        ("y[i] ~ Poisson(exp(m + a[arm[i]]))", {}, r'collinear.*--fix "a\[drug\]=0"'),
        ("y[i] ~ Poisson(exp(a + b*x[i] + c*t[i]))", {"t": X / 3}, "^b and c cannot be told apart"),
        ("y[i] ~ Poisson(exp(a + b*x))", {}, r"determine b and x.*write x\[i\]"),
        ("y[i] ~ NegativeBinomial(size=k, mean=m)", {"y": 1 + (X > 0)}, r"(of|determine) k\b"),
        ("y[i] ~ Poisson(exp(a + b*arm[i]))", {}, r"write a\[arm\[i\]\]"),
        ("y[i] ~ Poisson(exp(a + b*log(x[i])))", {}, r"row \d+: -.* no finite value"),
        ("y[i] ~ Poisson(exp(a + b*dose[i]))", {}, "no column 'dose'"),
        (LOGISTIC, {}, r"row \d+: \d+ is outside the support"),
        (POISSON, {"y": T}, "row 1: .* is not a whole number"),
        ("y[i] ~ Binomial(n, p)", {}, "n must be a whole number"),
        ("y[i] ~ x[i]", {}, "states one law"),
    ],
)
def test_what_prevents_an_estimate_is_named(line, data, message):
    with pytest.raises(derive.InputError, match=message):
        derive.fit(line, DATA | data)


@cache
def poisson():
    return derive.fit(POISSON, DATA)


def profile(b):
    exposure = T * np.exp(b * X)
    return stats.poisson(exposure * COUNTS.sum() / exposure.sum()).logpmf(COUNTS).sum()


def test_profile_intervals_and_tests_follow_the_closed_profile():
    fit = poisson()
    b, error, cutoff = fit.estimate["b"], fit.standard_error["b"], stats.chi2(1).ppf(0.95) / 2
    ends = [optimize.brentq(lambda x: profile(x) - profile(b) + cutoff, b, far) for far in (-1, 2)]
    step = 1e-4
    slope, bend = np.array([[-0.5, 0, 0.5], [1, -2, 1]]) @ [
        profile(0.4 + k * step) for k in (-1, 0, 1)
    ]

    assert fit.interval["b"] == pytest.approx(ends)
    assert fit.test(b="2/5").statistic == pytest.approx(2 * (profile(b) - profile(0.4)))
    assert fit.wald_test(b=0.4).statistic == pytest.approx(((b - 0.4) / error) ** 2)
    assert fit.score_test(b=0.4).statistic == pytest.approx(-(slope**2) / bend, rel=1e-4)


def test_sandwich_bootstrap_and_delta_method():
    fit, design = poisson(), np.column_stack([np.ones(SIZE), X])
    mean = T * np.exp(design @ [*fit.estimate.values()])
    influence = (design * (COUNTS - mean)[:, None]) @ np.linalg.inv(design.T * mean @ design)
    robust, ratio = np.linalg.norm(influence, axis=0), fit.of("exp(2*b)")

    assert [*fit.sandwich_standard_error.values()] == pytest.approx(robust)
    assert [*fit.bootstrap(200).standard_error.values()] == pytest.approx(robust, rel=0.2)
    assert ratio.standard_error == pytest.approx(2 * ratio.estimate * fit.standard_error["b"])
    with pytest.raises(derive.InputError, match="q is not a parameter"):
        fit.of("q + b")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_goes_in_as_it_is(frame):
    assert derive.fit(POISSON, frame(DATA)).estimate == poisson().estimate


@sweep
def test_dask_collections_are_fitted_by_partition_on_a_local_cluster():
    import dask.array as da
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    line = "y[i] ~ Poisson(t[i]*exp(a[arm[i]] + b*x[i]))"
    frame = pd.DataFrame(DATA).sort_values("arm", ignore_index=True)  # a partition lacks levels
    arrays = {name: da.from_array(DATA[name], chunks=110) for name in "yxt"}
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, processes=True, **options) as cluster, Client(cluster):
        fit, plain = derive.fit(line, dd.from_pandas(frame, 3)), derive.fit(POISSON, arrays)
        whole = derive.fit(line, frame)

        assert fit.estimate == pytest.approx(whole.estimate)
        assert fit.sandwich_standard_error == pytest.approx(whole.sandwich_standard_error)
        assert plain.standard_error == pytest.approx(poisson().standard_error)
        frame.loc[250, "y"] = -1
        with pytest.raises(derive.InputError, match="row 251: -1 is outside"):
            derive.fit(line, dd.from_pandas(frame, 3))


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    pl.DataFrame(DATA).write_csv(file := tmp_path / "counts.csv")

    assert main(["fit", POISSON, str(file), "--json", "--of", "exp(b)", "--test", "b=0"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["standard_error"] == pytest.approx(poisson().standard_error)
    assert printed["test"]["df"] == 1
    assert main(["fit", POISSON, str(file)]) == 0
    assert "Pr(>|z|)" in capsys.readouterr().out
