import ctypes
import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest
from numpy.linalg import det, inv
from scipy.stats import norm

import derive
from derive import InputError, Model
from numeric.errors import NumericError

FACTS = "X matrix(n, p), y vector(n), b vector(p), S positive definite matrix(n, n), "
FACTS += "A matrix(p, p), k > 0"
rng = np.random.default_rng(1)
X, y, b, A, k = (
    rng.normal(size=(5, 3)),
    rng.normal(size=5),
    rng.normal(size=3),
    rng.normal(size=(3, 3)),
    0.5,
)
S = np.eye(5) + X @ X.T
VALUES = {"X": X, "y": y, "b": b, "A": A, "k": k, "S": S}
H, mu = X @ inv(X.T @ X) @ X.T, 1 / (1 + np.exp(-X @ b))

CASES = {
    "(X.T*X)^-1*X.T*y": inv(X.T @ X) @ X.T @ y,
    "y.T*(Identity(n) - X*(X.T*X)^-1*X.T)*y/(n - p)": y @ (y - H @ y) / 2,
    "X*(X.T*X)^-1 - X*A^-2*A.T": X @ inv(X.T @ X) - X @ inv(A @ A) @ A.T,
    "(X.T*S^-1*X + k*Identity(p))^-1*X.T*S^-1*y": inv(X.T @ inv(S) @ X + k * np.eye(3))
    @ X.T
    @ inv(S)
    @ y,
    "-log(det(S))/2 - y.T*S^-1*y/2 - n*log(2*pi)": -np.log(det(S)) / 2
    - y @ inv(S) @ y / 2
    - 5 * np.log(2 * np.pi),
    "Trace(X*A*X.T - S) + det(A) - sqrt(k)": np.trace(X @ A @ X.T - S) + det(A) - k**0.5,
    "X.T*diag(expit(X*b))*diag(Ones(n) - expit(X*b))*X": X.T @ np.diag(mu * (1 - mu)) @ X,
    "Ones(n).T*log(Ones(n) + exp(X*b))": np.log1p(np.exp(X @ b)).sum(),
    "(diag(y)*diag(y))^-1*X*diag(b) + y*b.T": X * b / y[:, None] ** 2 + np.outer(y, b),
    "BlockMatrix([[A^-1, b], [b.T, k]])": np.block([[inv(A), b[:, None]], [b, k]]),
    "KroneckerProduct(A.T, HadamardProduct(X, X))": np.kron(A.T, X * X),
    "Phi(b) + phi(b)": norm.cdf(b) + norm.pdf(b),
    "Derivative(b.T*A*b, b)": (A + A.T) @ b,
}


def results():
    model = Model("Cases", FACTS)
    return [model.derive(f"f{i}", formula) for i, formula in enumerate(CASES)]


def arguments(result):
    return [VALUES[x.name] for x in result.symbols]


def function(formula, facts=FACTS):
    return Model("One", facts).derive("f", formula).function


def test_each_function_agrees_with_explicit_inverses():
    for result, expected in zip(results(), CASES.values()):
        found = result.function(*arguments(result))

        assert np.shape(found) == np.shape(expected), result
        assert found == pytest.approx(expected, rel=1e-10), result


@pytest.mark.parametrize("arrays", ["numpy", pytest.param("jax", marks=pytest.mark.sweep)])
def test_exported_python_agrees_and_forms_no_inverse(arrays, tmp_path):
    if arrays == "jax":
        (jax := pytest.importorskip("jax")).config.update("jax_enable_x64", True)
    compiled = jax.jit if arrays == "jax" else lambda f: f
    path, found = tmp_path / "cases.py", results()
    found[0].model.derive("scalar", "k/(1 + k)")

    assert derive.export(found[0].model, path, arrays=arrays) == {}
    module = runpy.run_path(str(path))
    assert "linalg.inv" not in path.read_text()
    assert module["scalar"](1.0) == 0.5
    for result, expected in zip(found, CASES.values()):
        value = compiled(module[result.name])(*arguments(result))
        assert np.asarray(value) == pytest.approx(expected, rel=1e-10), result


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_exported_r_agrees(tmp_path):
    def literal(x):
        entries = f"c({', '.join(map(str, np.ravel(x, 'F').tolist()))})"
        return f"matrix({entries}, {len(x)})" if np.ndim(x) == 2 else entries

    derive.export((found := results())[0].model, path := tmp_path / "cases.R")
    calls = [f"{x.name}({', '.join(map(literal, arguments(x)))})" for x in found]
    collinear = "cbind(1, 1:5, 1:5 / 3 + 1 / 7), 1:5"
    calls += [f"c(f0({collinear}), f1({collinear}))", f"f4({literal(-S)}, 1:5)"]
    lines = "".join(f'cat(sprintf("%.17g", {call}), "\\n")\n' for call in calls)
    path.write_text(path.read_text() + lines + "f0(matrix(1, 5, 3), 1:4)\n")
    run = subprocess.run(["Rscript", path], capture_output=True, text=True, timeout=60)
    *values, singular, indefinite = ([*map(float, x.split())] for x in run.stdout.splitlines())

    for value, expected in zip(values, CASES.values(), strict=True):
        assert value == pytest.approx(np.ravel(expected, "F"), rel=1e-10)
    assert np.isnan([*singular, *indefinite]).all()
    assert "y is 4 by 1, but must be n by 1, here 5 by 1" in run.stderr


needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")


def compiled_c(path):
    """Calls an exported function with its arrays, numbers and sizes, for `count` entries."""
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, path, "-lm", "-o", path.with_suffix(".so")], check=True)
    library = ctypes.CDLL(str(path.with_suffix(".so")))

    def call(name, values, sizes, count=0):
        function, result = getattr(library, name), np.zeros(count)
        function.restype = ctypes.c_double
        passed = [
            np.array(x, float, order="C").ctypes if np.ndim(x) else ctypes.c_double(x)
            for x in values
        ]
        value = function(*passed, *map(ctypes.c_long, sizes), result.ctypes)
        return result if count else value

    return call


@needs_gcc
def test_exported_c_agrees(tmp_path):
    (found := results())[0].model.derive("scalar", "k/(1 + k)")

    assert derive.export(found[0].model, path := tmp_path / "cases.c") == {}
    call, header = compiled_c(path), path.with_suffix(".h").read_text()
    assert call("scalar", [1.0], []) == 0.5
    assert "f0(const double *X, const double *y, long n, long p, double *result);" in header
    for result, expected in zip(found, CASES.values()):
        head = re.search(rf" {result.name}\(.*?\)", header, re.DOTALL)[0]
        sizes = [{"n": 5, "p": 3}[x] for x in re.findall(r"long (\w)", head)]
        count = np.size(expected) if np.ndim(expected) else 0
        value = call(result.name, arguments(result), sizes, count)
        assert value == pytest.approx(np.ravel(expected), rel=1e-10), result


@needs_gcc
def test_exported_c_is_nan_where_it_has_no_answer(tmp_path):
    formulas = ["fit = (X.T*X)^-1*X.T*y", "solved = A^-1*b", "scaled = k*S*y", "size = det(A)"]
    formulas += ["fitted = X*(X.T*X)^-1*X.T*y", "vast = det(y*y.T)"]
    derive.export(formulas, path := tmp_path / "f.c", FACTS)
    call, collinear = compiled_c(path), np.c_[X[:, :2], X[:, 0] / 3 + X[:, 1] / 7]
    design, units = np.vander(np.arange(21.0), 10), 2.0 ** (30 * np.arange(10))

    assert call("fit", [design / units, design.sum(axis=1)], [21, 10], 10) == pytest.approx(
        units, rel=1e-3
    )
    assert call("solved", [[[0, 1], [2, 0]], [3, 4]], [2], 2).tolist() == [2, 3]
    assert call("size", [np.ones((3, 3))], [3]) == 0
    assert np.isnan(call("fit", [collinear, y], [5, 3], 3)).all()
    assert np.isnan(call("fitted", [collinear, y], [5, 3], 5)).all()
    assert np.isnan(call("fit", [X[:2], y[:2]], [2, 3], 3)).all()
    assert np.isnan(call("fit", [X, y], [0, 3], 3)).all()
    for singular in (np.ones((3, 3)), collinear[:3]):
        assert np.isnan(call("solved", [singular, b], [3], 3)).all()
    for values in ([-S, k, y], [np.tril(S), k, y], [S, -1, y]):
        assert np.isnan(call("scaled", values, [5], 5)).all()
    assert np.isnan(call("vast", [np.ones(8_000_000)], [8_000_000]))  # 512 TB


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((X, y[:4]), "y is 4 by 1, but must be n by 1, here 5 by 1"),
        ((y, y), "X must be a matrix"),
        ((X, 1j * y), "real"),
    ],
)
def test_shapes_are_checked(values, message):
    with pytest.raises(NumericError, match=message):
        function("X.T*y")(*values)


def test_a_result_is_nan_where_it_does_not_hold():
    collinear = np.c_[X[:, :2], X[:, 0] / 3 + X[:, 1] / 7]
    cancelled = Model("One", FACTS).derive("f", "A^-1*A*A").equals("A")

    for formula in ("(X.T*X)^-1*X.T*y", "X*(X.T*X)^-1*X.T*y", "(X.T*diag(exp(y))*X)^-1*X.T*y"):
        assert np.isnan(function(formula)(collinear, y)).all()
        assert np.isnan(function(formula)(X[:2], y[:2])).all()
    assert np.isnan(function("S*y")(-S, y)).all()
    assert np.isnan(function("S*y")(np.tril(S), y)).all()
    assert np.isnan(function("k*y")(-1, y)).all()
    assert np.isnan(function("y.T*y", FACTS + ", y[i] > 0")([1, -1]))
    assert np.isnan(cancelled.function(np.ones((3, 3)))).all()


def test_least_squares_does_not_square_the_condition_number_or_mind_units():
    design = np.vander(np.arange(21.0), 10)  # exact in double precision, and so is the response
    design_in_units = design * 2.0 ** (-30 * np.arange(10))

    for matrix, expected in ((design, np.ones(10)), (design_in_units, 2.0 ** (30 * np.arange(10)))):
        found = function("(X.T*X)^-1*X.T*y")(matrix, design.sum(axis=1))
        assert found == pytest.approx(expected, rel=1e-3)


def test_no_square_matrix_as_tall_as_the_data_is_formed():
    tall = rng.normal(size=(200_000, 2))  # 320 GB if it were

    assert function("Trace(X*(X.T*X)^-1*X.T)")(tall) == pytest.approx(2)
    residual = function("(Identity(n) - X*(X.T*X)^-1*X.T)*y")(tall, tall @ [1, 2])
    assert np.abs(residual).max() < 1e-10


def test_assert_matches_takes_matrices():
    gradient = "Derivative(b.T*A*b, b)"

    derive.assert_matches(lambda A, b: (A + A.T) @ b, gradient, FACTS)
    derive.assert_matches(lambda A, b: 2 * A @ b, gradient, FACTS + ", A symmetric")
    derive.assert_matches(
        lambda M, y: np.linalg.lstsq(M, y)[0], "(X.T*X)^-1*X.T*y", FACTS, given={"X": "M"}
    )
    with pytest.raises(AssertionError, match="but the value is"):
        derive.assert_matches(lambda A, b: 2 * A @ b, gradient, FACTS)
    with pytest.raises(AssertionError, match="but the value is"):
        derive.assert_matches(lambda A: inv(A + 1e-6 * np.eye(len(A))), "A^-1", FACTS)
    with pytest.raises(AssertionError, match="its shape is"):
        derive.assert_matches(lambda X: X.sum(), "X.T", FACTS)
    with pytest.raises(InputError, match="A list cannot"):
        derive.assert_matches(lambda A: [A], ["A"], FACTS)
    with pytest.raises(InputError, match="No small matrices"):
        derive.assert_matches(lambda A: A, "(A - A)^-1", FACTS)
