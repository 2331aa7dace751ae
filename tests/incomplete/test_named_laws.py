"""Models that name their laws: mixtures, censoring, and a continuous latent variable."""

from math import exp, log

import numpy as np
import pytest
from scipy import optimize, special, stats

import derive
from derive import InputError, Model, incomplete_data
from derive.theory.incomplete import latent, weighted
from derive.theory.incomplete.method import IncompleteData


def at(result, **values):
    return result.function(*(values[x.name.replace("lambda", "lam")] for x in result.symbols))


def derived(laws, observed="X", **options):
    model = Model("Test", laws)
    incomplete_data(model, observed, **options)
    return model


def assert_is_maximum(fit, log_density, x, start):
    """Against SciPy's density and a simplex search, to 1e-3 of a standard error."""

    def loss(point):
        return -np.nan_to_num(log_density(x, **dict(zip(start, point))).sum(), nan=-np.inf)

    options = {"xatol": 1e-7, "fatol": 1e-10, "maxfev": 5000}
    best = optimize.minimize(loss, [*start.values()], method="Nelder-Mead", options=options)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-6)
    for name, value in zip(start, best.x):
        assert abs(fit.estimate[name] - value) < 1e-3 * fit.standard_error[name]


@pytest.mark.parametrize("name", ["zero_inflated", "two_normals", "lifetimes", "student"])
@pytest.mark.sampled
def test_every_step_is_proved_and_can_be_written_out(load, name):
    results = load(name).results
    assert {result.verdict.status for result in results.values()} == {"proved"}
    assert next(r for key, r in results.items() if key.startswith("score")).formula


def test_the_zero_inflated_poisson_has_its_variances_and_its_fit(load):
    model, counts = load("zero_inflated"), [3062, 587, 284, 103, 33, 4, 2]  # Thisted's widows
    derive.assert_equal(
        model["variance_lambda"],
        "lambda*(exp(lambda) - 1)/((1 - w)*(exp(lambda) - lambda - 1))",
        assume="0 < w < 1, lambda > 0",
    )
    assert at(model["variance_w"], w=0.3, lam=2) == pytest.approx(0.3694875946494619)
    total = np.arange(7) @ counts
    lam = optimize.brentq(lambda m: m / (1 - exp(-m)) - total / sum(counts[1:]), 0.1, 5)
    expected = {"lambda": lam, "w": 1 - total / sum(counts) / lam}
    assert derive.fit(model, dict(enumerate(counts))).estimate == pytest.approx(expected)


def test_censored_lifetimes_have_their_e_step_information_and_fit(load):
    model = load("lifetimes")
    derive.assert_equal(model["conditional_mean_censored"], "t + 1/lambda")
    assert at(model["fisher_information"], lam=0.5, t=3) == pytest.approx(3.107479359406281)
    fit = derive.fit(model, ["6", "6+", "7", "9+", "10", "13"])
    assert (fit.estimate["lambda"], fit.standard_error["lambda"]) == pytest.approx((4 / 51, 2 / 51))


@pytest.mark.sweep
def test_a_normal_mixture_has_its_responsibility_and_its_fit(load):
    model, rng = load("two_normals"), np.random.default_rng(0)
    tau = at(model["posterior_tau"], w=0.3, mu_1=0, mu_2=2, sigma=1, x=0.5)
    assert tau == pytest.approx(0.5381015262244488)

    def log_density(x, w, mu_1, mu_2, sigma):
        return np.log(w * stats.norm.pdf(x, mu_1, sigma) + (1 - w) * stats.norm.pdf(x, mu_2, sigma))

    x = np.r_[rng.normal(0, 1, 60), rng.normal(3, 1, 140)]
    start = {"w": 0.3, "mu_1": 0.1, "mu_2": 3, "sigma": 1}
    assert_is_maximum(derive.fit(model, x), log_density, x, start)


def test_the_m_step_of_a_mixture_is_weighted_means(load):
    model, y, r = load("two_normals"), np.array([1.0, 2, 4, 8]), np.array([0.9, 0.7, 0.4, 0.1])
    first, second = np.average(y, weights=r), np.average(y, weights=1 - r)
    spread = np.mean(r * (y - first) ** 2 + (1 - r) * (y - second) ** 2) ** 0.5
    expected = {"w": r.mean(), "mu_1": first, "mu_2": second, "sigma": spread}

    found = {x: at(model[f"weighted_m_step_{x}"], y=y, r=r, n=4) for x in expected}
    assert found == pytest.approx(expected)


def test_the_t_law_has_its_e_step_and_m_step(load):
    model, point = load("student"), {"nu": 4, "mu": 1, "sigma": 2, "x": 3}
    derive.assert_equal(model["weight"], "(nu + 1)/(nu + (x - mu)^2/sigma^2)")
    assert at(model["log_weight"], **point) == pytest.approx(-0.2131340912289119)
    assert at(model["probability_x"], **point) == pytest.approx(stats.t.pdf(3, 4, 1, 2))
    y, r = np.array([1.0, 2, 9]), np.array([1.1, 1.2, 0.3])
    spread = np.mean(r * (y - np.average(y, weights=r)) ** 2) ** 0.5
    assert at(model["weighted_m_step_sigma"], y=y, r=r, n=3) == pytest.approx(spread)
    slope = (log(2) + 1 - special.digamma(2) - 1.5) / 2
    assert at(model["m_step_slope_nu"], nu=4, m_1=-1.5) == pytest.approx(slope)


def test_the_t_law_is_fitted_by_the_search_and_by_em(load):
    x = 3 + 2 * np.random.default_rng(0).standard_t(4, 300)
    fit = derive.fit(load("student"), x)

    def log_density(x, nu, mu, sigma):
        return stats.t.logpdf(x, nu, mu, sigma)

    assert_is_maximum(fit, log_density, x, {"nu": 4, "mu": 3, "sigma": 2})
    assert fit.em_trace[-1] == pytest.approx([*fit.estimate.values()])
    assert fit.measured_em_rate == pytest.approx(fit.em_rate[0], rel=1e-3)


@pytest.mark.sweep
def test_em_stops_where_rounding_is_all_that_moves_it(load):
    x = 10_000 + 2 * np.random.default_rng(0).standard_t(4, 300)
    fit = derive.fit(load("student"), x)

    assert len(fit.em_trace) < 500
    assert fit.em_rate == pytest.approx(derive.fit(load("student"), x - 10_000).em_rate)
    assert fit.em_trace[-1] == pytest.approx([*fit.estimate.values()], rel=1e-4)


@pytest.mark.sweep
def test_normal_tails_leave_nu_without_an_end_or_without_an_estimate(load):
    grid = (np.arange(100) + 0.5) / 100
    low, high = derive.fit(load("student"), stats.t.ppf(grid, 8)).profile_interval("nu")

    assert 2 < low < 8 and high == np.inf
    with pytest.raises(InputError, match="cannot identify nu"):
        derive.fit(load("student"), grid)


SAXONY = [3, 24, 104, 286, 670, 1033, 1343, 1112, 829, 478, 181, 45, 7]  # Geissler: boys of 12
ACCIDENTS = [447, 132, 42, 21, 3, 2]  # Greenwood and Yule


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("laws", "counts", "log_density", "start"),
    [
        (
            "L ~ Gamma(shape=a, rate=b), X ~ Poisson(L)",
            ACCIDENTS,
            lambda x, a, b: stats.nbinom.logpmf(x, a, b / (1 + b)),
            {"a": 1, "b": 2},
        ),
        (
            "P ~ Beta(a, b), X ~ Binomial(12, P)",
            SAXONY,
            lambda x, a, b: stats.betabinom.logpmf(x, 12, a, b),
            {"a": 30, "b": 30},
        ),
        (
            "0 < p < 1, 0 < q < 1, Z ~ Bernoulli(w), X ~ Binomial(12, Z*p + (1 - Z)*q)",
            SAXONY,
            lambda x, p, q, w: np.log(
                w * stats.binom.pmf(x, 12, p) + (1 - w) * stats.binom.pmf(x, 12, q)
            ),
            {"p": 0.48, "q": 0.6, "w": 0.7},
        ),
    ],
)
def test_other_mixtures_agree_with_scipy(laws, counts, log_density, start):
    fit = derive.fit(derived(laws), dict(enumerate(counts)))

    assert_is_maximum(fit, log_density, np.repeat(range(len(counts)), counts), start)


def test_a_multinomial_is_a_finite_experiment():
    laws = "0 < t < 1, (A, B, C, D, F) ~ Multinomial(1, [1/2, t/4, (1 - t)/4, (1 - t)/4, t/4])"
    cells = {"AB": "A + B = 1", "Ab": "C = 1", "aB": "D = 1", "ab": "F = 1"}
    fit = derive.fit(derived(laws, cells), {"AB": 125, "Ab": 18, "aB": 20, "ab": 34})

    assert fit.estimate["t"] == pytest.approx((15 + 53809**0.5) / 394)


def test_a_wrong_posterior_is_not_proved(monkeypatch):
    monkeypatch.setattr(latent, "completed_square", lambda expr, x: expr + 1)
    model = Model("Test", "L ~ Gamma(shape=a, rate=b), X ~ Exponential(rate=L)")
    (value,) = IncompleteData(model, "X", None, "").observations

    assert value.verdict.status != "proved"


def test_a_wrong_weighted_mean_is_not_proved(monkeypatch):
    term = weighted.WeightedSample._term
    monkeypatch.setattr(
        weighted.WeightedSample, "_term", lambda self, linear: term(self, linear) ** 2
    )
    with pytest.raises(derive.FalseStep):
        derived("U ~ Normal(mean=mu, variance=1), X ~ Normal(mean=U, variance=1)")


@pytest.mark.parametrize(
    ("laws", "options", "message"),
    [
        ("L ~ LogNormal(meanlog=m, sdlog=1), X ~ Poisson(L)", {}, "not a named one"),
        ("L ~ Exponential(rate=b), X ~ Poisson(L)", {"given": "X > 0"}, "must be seen exactly"),
        ("L ~ Exponential(rate=b), M ~ Exponential(rate=L), X ~ Poisson(M)", {}, "M is neither"),
        ("Z ~ Bernoulli(w), X ~ Normal(mean=mu[Z], sd=1)", {}, "cannot have an index"),
    ],
)
def test_a_latent_variable_beyond_the_method_is_refused(laws, options, message):
    with pytest.raises(InputError, match=message):
        derived(laws, **options)


def test_a_mixture_s_page_leaves_out_what_repeats_a_definition_or_a_weighted_mean():
    model = derived("a > 0, b > 0, Z ~ Bernoulli(w), X ~ Poisson(Z*a + (1 - Z)*b)")
    shown = {item.name for item in model.items if item in model.results.values()}

    assert "weighted_m_step_a" in shown
    assert {"m_step_a", "em_rate_matrix", "relative_information"} <= model.results.keys() - shown
