"""Data as arrays, likelihoods, and vectorised code."""

import runpy
import shutil
import subprocess

import mpmath
import numpy as np
import pytest

import derive
from numeric import NumericError

DOSE, DIED = [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4], [0, 0, 1, 0, 1, 0, 1, 1]
ETA = "(a + b*dose[i])"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def total(term):
    return f"Sum({term}, (i, 1, n))"


@pytest.fixture(scope="module")
def logistic():
    model = derive.Model("Logistic", assume="0 <= died[i] <= 1")
    residual, weight = f"(died[i] - expit{ETA})", f"expit{ETA}*expit(-{ETA})"
    w0, w1, w2 = (total(f"{weight}*dose[i]^{k}") for k in range(3))
    model.derive("loglik", total(f"died[i]*{ETA} - log(1 + exp{ETA})"))
    model.derive("score", f"Matrix([{total(residual)}, {total(residual + '*dose[i]')}])")
    model.derive("information", f"Matrix([[{w0}, {w1}], [{w1}, {w2}]])")
    return model


def by_hand(theta):
    X = np.column_stack([np.ones(8), DOSE])
    p = 1 / (1 + np.exp(-X @ theta))
    loglik = np.log(np.where(DIED, p, 1 - p)).sum()
    return loglik, X.T @ (DIED - p), (X.T * p * (1 - p)) @ X


def exported(what, tmp_path, arrays, assume=""):
    if arrays == "jax":
        pytest.importorskip("jax")
    derive.export(what, tmp_path / "f.py", assume, arrays=arrays)
    return runpy.run_path(str(tmp_path / "f.py"))


@pytest.mark.parametrize("arrays", [None, "numpy"])
def test_a_likelihood_takes_its_parameters_as_one_vector(logistic, tmp_path, arrays):
    code = exported(logistic, tmp_path, arrays)

    for name, expected in zip(("loglik", "score", "information"), by_hand([-1, 0.5])):
        assert np.allclose(code[name]([-1, 0.5], DIED, DOSE), expected, rtol=1e-12, atol=0)
    assert code["loglik"]([0, 0], [2], [1]) == -np.inf
    assert np.isnan(code["loglik"]([0, 0], [1], [np.nan]))
    with pytest.raises(ValueError, match="wrong length"):
        code["loglik"]([0, 0], [1, 0], [1])


@needs("Rscript")
def test_optim_maximises_an_exported_likelihood_as_glm_does(logistic, tmp_path):
    derive.export(logistic, tmp_path / "model.R")
    derive.export("1 - (1 - p)^n", tmp_path / "power.R", "0 <= p <= 1, n nonnegative integer")
    derive.export("sqrt(x)", tmp_path / "root.R", "x >= 0")
    script = f"""
        source("model.R"); source("power.R"); source("root.R")
        dose <- c{(*DOSE,)}; died <- c{(*DIED,)}
        fit <- optim(c(0, 0), loglik, score, dose = dose, died = died, method = "BFGS",
                     control = list(fnscale = -1, reltol = 1e-14))
        peer <- glm(died ~ dose, family = binomial, control = list(epsilon = 1e-14))
        covariance <- solve(information(fit$par, dose = dose, died = died))
        stopifnot(abs(fit$par - coef(peer)) < 1e-5, abs(covariance/vcov(peer) - 1) < 1e-4)
        p <- matrix(c(0.25, NA, 1, 0), 2)
        stopifnot(isTRUE(all.equal(power(2, p), 1 - (1 - p)^2)), identical(root(p), sqrt(p)))
        stopifnot(inherits(try(root(c(1, -1)), silent = TRUE), "try-error"))
    """
    (tmp_path / "caller.R").write_text(script)
    subprocess.run(["Rscript", "caller.R"], cwd=tmp_path, check=True)


@needs("g++")
def test_cpp_calls_the_c_through_its_header(logistic, tmp_path):
    derive.export(logistic, tmp_path / "model.c")
    (tmp_path / "caller.cpp").write_text(
        f"""#include "model.h"
        #include <stdio.h>
        int main() {{
            double theta[] = {{-1, 0.5}}, dose[] = {{{str(DOSE)[1:-1]}}}, result[4];
            double died[] = {{{str(DIED)[1:-1]}}};
            information(theta, died, dose, 8, result);
            printf("%.17g %.17g", loglik(theta, died, dose, 8), result[1]);
        }}"""
    )
    subprocess.run("gcc -std=c99 -Wall -Werror -c model.c".split(), cwd=tmp_path, check=True)
    subprocess.run("g++ caller.cpp model.o -o caller".split(), cwd=tmp_path, check=True)
    loglik, _, information = by_hand([-1, 0.5])

    printed = subprocess.check_output([tmp_path / "caller"]).split()
    assert [*map(float, printed)] == pytest.approx([loglik, information[0, 1]], rel=1e-12)


def test_a_header_of_the_users_own_is_kept(tmp_path):
    (tmp_path / "f.h").write_text("precious")

    with pytest.raises(NumericError, match="did not write"):
        derive.export("2x", tmp_path / "f.c")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("arrays", [None, "numpy"])
def test_tables_groups_and_a_variance_that_cancels(tmp_path, arrays):
    formulas = {
        "squares": total("Sum(X[i, k]*w[k], (k, 1, p))^2"),
        "grouped": total("a[g[i]]*x[i]"),
        "variance": f"{total('x[i]^2')}/n - ({total('x[i]')}/n)^2",
    }
    code = exported(formulas, tmp_path, arrays)

    assert code["squares"]([[1, 2], [3, 4], [5, 6]], [1, 10]) == 21**2 + 43**2 + 65**2
    assert code["grouped"]([10, 20], [1, 0, 1], [1, 2, 3]) == 100
    assert code["variance"]([1e9 + 1, 1e9 + 2, 1e9 + 3]) == pytest.approx(2 / 3, rel=1e-14)


def test_numpy_broadcasts_guards_and_mends(tmp_path):
    formulas = {"f": "a*d - 1", "m": "Matrix([[1, a], [d, 0]])", "s": "Sum(a^k, (k, 1, n))"}
    code = exported(formulas, tmp_path, "numpy", "a > 0, 0 <= n <= 20")
    a = np.linspace(1, 2, 30_000).reshape(-1, 1)

    assert np.array_equal(code["f"](a, d=[0, 2]), a * [0, 2] - 1)
    assert np.array_equal(code["f"]([1 + 2**-30, -1], 1 - 2**-30), [-(2**-60), np.nan], True)
    assert code["m"]([1, 2, 3], 5).shape == (2, 2, 3)
    assert code["s"](2, [0, 1, 3]).tolist() == [0, 2, 14]
    assert np.array_equal(code["s"]([[2], [-1]], [3, 1e18]), [[14, np.nan], [np.nan] * 2], True)
    assert code["m"]([], 5).shape == (2, 2, 0)
    assert np.isnan(code["f"](-1, 2))


@pytest.mark.parametrize("arrays", ["numpy", pytest.param("jax", marks=pytest.mark.sweep)])
def test_each_element_takes_its_own_case(tmp_path, arrays, request):
    if arrays == "jax":
        request.getfixturevalue("jax")
    f = exported("exp(-m)*m^k/k!", tmp_path, arrays, "m > 0, k nonnegative integer")["f"]

    def poisson(k, m):
        return float(mpmath.exp(-m) * mpmath.mpf(m) ** k / mpmath.factorial(k))

    for counts in [0, 3], [50, 51], [0, 50, 200]:
        expected = [[poisson(k, m) for k in counts] for m in (50, 2)]
        assert np.allclose(f(counts, [[50], [2]]), expected, rtol=1e-11, atol=1e-290)
    assert f(50, 50) == pytest.approx(poisson(50, 50), rel=1e-11)
    assert np.isnan(f(0.5, 1))


@pytest.mark.sweep
def test_jax_code_leaves_the_precision_to_the_user_and_refuses_single(tmp_path):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False):
        code = exported("2x", tmp_path, "jax")
        assert not jax.config.jax_enable_x64
        with pytest.raises(RuntimeError, match="jax_enable_x64"):
            jax.jit(code["f"])(1.0)


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    with module.enable_x64(True):
        yield module


@pytest.mark.sweep
def test_jax_code_has_right_derivatives_under_jit(logistic, tmp_path, jax):
    code = exported(logistic, tmp_path, "jax")

    for theta in np.zeros(2), np.array([-1, 0.5]):
        _, score, information = by_hand(theta)
        assert np.allclose(jax.jit(jax.grad(code["loglik"]))(theta, DIED, DOSE), score)
        assert np.allclose(jax.jit(jax.hessian(code["loglik"]))(theta, DIED, DOSE), -information)

    formulas = {"f": "(exp(x) - 1 - x)/x^2", "g": "a*x - 1", "s": "Sum(x^k/k!, (k, 0, oo))"}
    code = exported(formulas, tmp_path, "jax", "0 <= x <= 5")
    assert jax.jit(jax.grad(code["f"]))(0.0) == pytest.approx(1 / 6)
    assert jax.jit(jax.value_and_grad(code["g"]))(1 + 2**-30, 1 - 2**-30) == (-(2**-60), 1 - 2**-30)
    assert jax.jit(jax.grad(code["s"]))(1.0) == pytest.approx(np.e)


@pytest.mark.parametrize(
    ("formula", "assume", "codes", "expected"),
    [
        (total("a[g[i]]"), "g[i] positive integer", [1, 3, 2], 10 + 30 + 20),
        (total("i*a[g[i]]"), "g[i] nonnegative integer", [2, 0, 1], 30 + 2 * 10 + 3 * 20),
        (total("g[i]*a[g[i]]"), "g[i] positive integer", [3, 1, 1], 3 * 30 + 10 + 10),
    ],
)
@pytest.mark.sampled
def test_data_inside_an_index_are_read_from_the_right_row(
    formula, assume, codes, expected, tmp_path
):
    result = derive.Model("Groups", f"n positive integer, {assume}").derive("t", formula)
    code = exported(result, tmp_path, None)["t"]

    assert result.function([10, 20, 30], [*codes, 2], 3) == expected
    assert code([10, 20, 30], codes) == expected
    derive.assert_matches(lambda a, g, n: result.function(a, g, n), result)


def test_an_equation_over_data_reads_every_row(tmp_path):
    result = derive.Model("Mean", "n positive integer").derive("gap", total("x[i]") + " = n*m")

    assert result.function(2, 3, [1, 2, 4]) == 1
    assert exported(result, tmp_path, None)["gap"](2, [1, 2, 4]) == 1
    derive.assert_matches(lambda m, n, x: sum(x) - n * m, result)


@pytest.mark.parametrize("arrays", [None, "numpy"])
def test_theta_has_an_entry_for_each_level(tmp_path, arrays):
    model = derive.load("y[i] ~ Poisson(exp(a[g[i]] + b*x[i]))")
    loglik = exported(model["loglik"], tmp_path, arrays)["loglik"]
    eta = np.array([0.2 + 0.5, -0.1 + 1, 0.2 + 1.5])

    got = loglik([-0.1, 0.2, 0.5], g=[2, 1, 2], x=[1, 2, 3], y=[1, 0, 2])
    assert got == pytest.approx(eta @ [1, 0, 2] - np.exp(eta).sum() - np.log(2), rel=1e-13)
    with pytest.raises(ValueError, match="theta has the wrong length"):
        loglik([0.2, 0.5], g=[2, 1, 2], x=[1, 2, 3], y=[1, 0, 2])


GROUPS, COLUMNS = [2, 1, 2, 1, 2], [[0.5, 1], [1, -1], [2, 0], [0, 0.5], [-1, 1]]
COUNTS, THETA = [1, 0, 2, 3, 1], [-0.1, 0.2, 0.5, -0.3]


@pytest.fixture(scope="module")
def two_way():
    """A model, and its score and information from its design matrix."""
    model = derive.load("y[i] ~ Poisson(exp(a[g[i]] + Sum(X[i, k]*b[k], (k, 1, p))))")
    design = np.column_stack([np.eye(2)[np.array(GROUPS) - 1], COLUMNS])
    mean = np.exp(design @ THETA)
    return model, design.T @ (COUNTS - mean), (design.T * mean) @ design


@pytest.mark.sweep
@pytest.mark.parametrize("arrays", [None, "numpy", "jax"])
def test_levels_and_columns_give_one_score_and_one_information(two_way, tmp_path, arrays, request):
    if arrays == "jax":
        request.getfixturevalue("jax")
    code = exported(two_way[0], tmp_path, arrays)

    for name, expected in zip(("score", "information"), two_way[1:]):
        assert np.allclose(code[name](THETA, COLUMNS, GROUPS, COUNTS), expected, rtol=1e-12)
        assert np.isnan(code[name](THETA, COLUMNS, GROUPS, [-1] * 5)).all()


@needs("Rscript")
def test_optim_takes_a_model_with_levels(tmp_path):
    model = derive.load("y[i] ~ Poisson(a[arm[i]]*t[i])")
    derive.export(model, tmp_path / "model.R")
    script = """
        source("model.R"); arm <- c(2, 1, 2, 1); t <- c(1, 2, 3, 4); y <- c(3, 1, 5, 2)
        fit <- optim(c(1, 1), loglik, score, arm = arm, t = t, y = y, method = "BFGS",
                     control = list(fnscale = -1, reltol = 1e-14))
        stopifnot(abs(fit$par - c(3/6, 8/4)) < 1e-6, loglik(c(-1, 1), arm, t, y) == -Inf)
        stopifnot(abs(information(c(1/2, 2), arm, t, y) - diag(c(12, 2))) < 1e-12)
    """
    (tmp_path / "caller.R").write_text(script)
    subprocess.run(["Rscript", "caller.R"], cwd=tmp_path, check=True)


@pytest.mark.sweep
@needs("gcc")
def test_c_fills_an_information_whose_size_depends_on_the_data(two_way, tmp_path):
    derive.export(two_way[0], tmp_path / "model.c")
    theta, *data = (
        f"(double[]){{{str(np.ravel(x).tolist())[1:-1]}}}" for x in (THETA, COLUMNS, GROUPS, COUNTS)
    )
    (tmp_path / "caller.c").write_text(
        f"""#include "model.c"
        #include <stdio.h>
        int main(void) {{
            double result[16];
            information({theta}, {", ".join(data)}, 2, 5, 2, result);
            for (int i = 0; i < 16; i++) printf("%.17g ", result[i]);
        }}"""
    )
    subprocess.run("gcc -std=c99 -Wall -Werror caller.c -lm".split(), cwd=tmp_path, check=True)

    printed = subprocess.check_output([tmp_path / "a.out"]).split()
    assert [*map(float, printed)] == pytest.approx(two_way[2].ravel(), rel=1e-12)
