import math
import re
import runpy
import shutil
import subprocess
from fractions import Fraction

import mpmath
import pytest
import sympy

import derive
from derive.cli import main
from numeric import NumericError
from numeric.export import Domain, Range, Routine, language_of, source

mp = mpmath.mp.clone()
mp.dps = 250


def run_python(path, calls):
    functions = runpy.run_path(str(path))
    return [functions[name](*point) for name, point in calls]


def run_c(path, calls):
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    lines = (f'printf("%.17g\\n", {name}({", ".join(map(repr, point))}));' for name, point in calls)
    caller, program = path.with_name("caller.c"), path.with_name("caller")
    caller.write_text(
        f'#include "{path.name}"\n#include <stdio.h>\nint main(void) {{{"".join(lines)}}}\n'
    )
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
    subprocess.run(["gcc", *strict, caller, "-lm", "-o", program], check=True)
    return list(map(float, subprocess.check_output([program]).split()))


def run_r(path, calls):
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not installed")
    # Each call is made with vectors, and its second result is printed.
    twice = ((name, ", ".join(f"rep({x!r}, 2)" for x in point)) for name, point in calls)
    lines = (f'cat(sprintf("%.17g\\n", {name}({arguments})[2]))' for name, arguments in twice)
    caller = path.with_name("caller.R")
    caller.write_text("\n".join([f'options(warn = 2); source("{path.name}")', *lines]))
    return list(map(float, subprocess.check_output(["Rscript", caller], cwd=path.parent).split()))


RUNNERS = {".py": run_python, ".c": run_c, ".R": run_r}
each_language = pytest.mark.parametrize("suffix", RUNNERS)


def win(n, p):
    return mp.fsum(
        mp.binomial(2 * n, y) * p**y * (1 - p) ** (2 * n - y)
        for y in range(int(n) + 1, int(2 * n) + 1)
    )


# A name, a formula, its assumptions, the same in mpmath, and points in the order of the names.
FORMULAS = [
    (
        "tank",
        "binomial(m-1, k-1)/binomial(N, k)",
        "k positive integer, m integer, N integer, k <= m <= N, N <= 20000",
        lambda N, k, m: mp.binomial(m - 1, k - 1) / mp.binomial(N, k),
        [(10000, 200, 9000), (5, 5, 5)],
    ),
    (
        "pmf",
        "binomial(n, k)*p^k*(1-p)^(n-k)",
        "n integer, k nonnegative integer, 0 <= n <= 5000, 0 <= p <= 1",
        lambda k, n, p: mp.binomial(n, k) * p**k * (1 - p) ** (n - k),
        [(1400, 5000, 0.3), (0, 3000, 0), (9, 4, 0.5)],
    ),
    (
        "c4",
        "sqrt(2/(n-1))*gamma(n/2)/gamma((n-1)/2)",
        "n integer, n >= 2",
        lambda n: mp.sqrt(2 / (n - 1)) * mp.gammaprod([n / 2], [(n - 1) / 2]),
        [(5,), (1e12,)],
    ),
    (
        "any_success",
        "1 - (1-p)^n",
        "0 <= p <= 1, n nonnegative integer",
        lambda n, p: 1 - (1 - p) ** n,
        [(10, 1e-20), (3, 1), (0, 1)],
    ),
    ("softplus", "log(1 + exp(x))", "", lambda x: mp.log(1 + mp.exp(x)), [(-200,), (1e5,)]),
    (
        "share",
        "exp(a)/(exp(a) + exp(b) + exp(c))",
        "",
        lambda a, b, c: 1 / (1 + mp.exp(b - a) + mp.exp(c - a)),
        [(800, 801, 790)],
    ),
    ("fisher_z", "log((1+r)/(1-r))/2", "-1 < r < 1", mp.atanh, [(1e-40,), (-0.999,)]),
    ("gap", "sqrt(x+1) - sqrt(x)", "x >= 0", lambda x: mp.sqrt(x + 1) - mp.sqrt(x), [(1e14,)]),
    ("cdf", "(1 + erf(z/sqrt(2)))/2", "", mp.ncdf, [(-20,), (0.3,)]),
    ("central", "erf(z)", "", mp.erf, [(-1e-170,), (2,)]),
    (
        "win",
        "Sum(binomial(2n,y)*p^y*(1-p)^(2n-y), (y,n+1,2n))",
        "n nonnegative integer, n <= 600, 0 < p < 1",
        win,
        [(600, 0.45), (0, 0.5)],
    ),
    ("series", "Sum(x^k/(k!*(k+1)), (k,0,oo))", "0 < x < 20", lambda x: mp.expm1(x) / x, [(7.5,)]),
    (
        "pieces",
        "Piecewise((log(u), u > 2), (Max(u, 0) + Mod(floor(u), 3), True))",
        "",
        lambda u: mp.log(u) if u > 2 else max(u, 0) + mp.floor(u) % 3,
        [(-4.5,), (0,), (9,)],
    ),
    (
        "tails",
        "uppergamma(s, u)/lowergamma(s, u)",
        "1/2 < s < 50, 1/2 < u < 200",
        lambda s, u: mp.gammainc(s, u) / mp.gammainc(s, 0, u),
        [(3, 1.5), (4.5, 150)],
    ),
    (
        "beta_cdf",
        "betainc(a, 3, 0, w)",
        "1 < a < 30, 0 <= w <= 1",
        lambda a, w: mp.betainc(a, 3, 0, w),
        [(4, 0.1), (2, 0.9)],
    ),
    (
        "mixed",
        "polygamma(1, x) + harmonic(x, 2) + besseli(0, x) + hyper([1], [5/2], -x)",
        "0 < x < 40",
        lambda x: (
            mp.psi(1, x) + mp.zeta(2) - mp.zeta(2, x + 1) + mp.besseli(0, x) + mp.hyp1f1(1, 2.5, -x)
        ),
        [(0.7,)],
    ),
]


@pytest.fixture(scope="module")
def formulas():
    model = derive.Model("Formulas")
    for name, formula, assume, *_ in FORMULAS:
        model.derive(name, formula, assume=assume)
    return model


@each_language
def test_exported_code_agrees_with_mpmath_where_plain_code_fails(formulas, tmp_path, suffix):
    path = tmp_path / f"formulas{suffix}"
    assert derive.export(formulas, path) == {}
    calls = [(name, point) for name, *_, points in FORMULAS for point in points]
    expected = [float(f(*map(mp.mpf, point))) for *_, f, points in FORMULAS for point in points]

    assert RUNNERS[suffix](path, calls) == pytest.approx(expected, rel=1e-9, abs=0)


@each_language
@pytest.mark.sampled
def test_the_command_exports_a_catalog_model(tmp_path, suffix):
    path = tmp_path / f"tank{suffix}"

    assert main(["export", "german-tank", "-o", str(path)]) == 0
    assert RUNNERS[suffix](path, [("mean_maximum", (300, 5))]) == pytest.approx([5 * 301 / 6])
    assert "k <= N" in path.read_text()
    assert "import derive" not in path.read_text()


@pytest.mark.sweep
def test_other_dice_export_with_their_own_formula(tmp_path):
    path = tmp_path / "dice.py"

    assert main(["export", "shaved-dice", "--with", "shaved=3,4", "-o", str(path)]) == 0
    assert run_python(path, [("information_loss", (1 / 6,))]) == pytest.approx([23 / 30])


def test_the_stated_error_holds_at_other_points(tmp_path):
    path = tmp_path / "poisson.py"
    derive.export("exp(-mu)*mu^k/k!", path, "k nonnegative integer, k <= 1000, 0 < mu <= 1000")
    stated = float(re.search(r"poisson +rtol (\de-\d+)", path.read_text())[1])
    points = [(k, k + 0.37) for k in range(0, 1000, 7)]
    results = run_python(path, [("poisson", point) for point in points])
    errors = [
        abs(r * mp.factorial(k) * mp.exp(mu) / mp.mpf(mu) ** k - 1)
        for r, (k, mu) in zip(results, points)
    ]

    assert stated / 1000 < max(errors) < stated


def test_an_inaccurate_formula_fails_at_a_named_point_and_leaves_the_file(tmp_path):
    path = tmp_path / "f.py"
    path.write_text("precious")
    with pytest.raises(NumericError, match=r"(?s)At p = \d.*--assume"):
        derive.export("Phi_inv(p)/(p - 1/2) - sqrt(2*pi)", path, "1/2 < p < 1")
    assert path.read_text() == "precious"


# Each defeats double precision at its point, in every form.
HARD = [
    ("rump", "9*x^4 - y^4 + 2*y^2", "", (10864, 18817), lambda x, y: 9 * x**4 - y**4 + 2 * y**2),
    ("degrees", "sin(pi*x/180)", "", (1e15 + 1,), lambda x: mp.sinpi(x / 180)),
    ("tenths", "floor(10x)", "", (0.3,), lambda x: 2),
    (
        "root",
        "(-b + sqrt(b^2 - 4*a*c))/(2*a)",
        "",
        (94906265.625, -189812534, 94906268.375),
        lambda a, b, c: (-b + mp.sqrt(b**2 - 4 * a * c)) / (2 * a),
    ),
    (
        "divergence",
        "log(t/s) + (s^2 + m^2)/(2*t^2) - 1/2",
        "s > 0, t > 0",
        (1e-30, 1 + 2**-50, 1),
        lambda m, s, t: mp.log(t / s) + (s**2 + m**2) / (2 * t**2) - 0.5,
    ),
    (
        "poisson",
        "exp(-mu/3)*(mu/3)^k/k!",
        "k nonnegative integer, k <= 10^13, 1 <= mu <= 10^13",
        (1e12, 3e12),
        lambda k, mu: mp.exp(k * mp.log(mu / 3) - mu / 3 - mp.loggamma(k + 1)),
    ),
    (
        "special",
        "erfc(x) + polygamma(0, x) + atan(x) + gamma(x) - y",
        "1/2 < x < 20, 0 < y < 2",
        (0.7, 1.0109566),
        lambda x, y: mp.erfc(x) + mp.psi(0, x) + mp.atan(x) + mp.gamma(x) - y,
    ),
]


@pytest.mark.sweep
@each_language
def test_the_last_resort_is_right_where_double_precision_is_not(tmp_path, suffix):
    model = derive.Model("Hard")
    for name, formula, assume, *_ in HARD:
        model.derive(name, formula, assume=assume)
    derive.export(model, path := tmp_path / f"hard{suffix}")
    expected = [float(f(*map(mp.mpf, point))) for *_, point, f in HARD]

    results = RUNNERS[suffix](path, [(name, point) for name, _, _, point, _ in HARD])
    assert results == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_simple_zero_gets_an_absolute_tolerance(tmp_path):
    derive.export("x^2 - 1/10", tmp_path / "f.py", "0 <= x <= 1")

    assert re.search(r"f +rtol \S+ +atol 1e-1\d\n", (tmp_path / "f.py").read_text())


def test_assumptions_and_the_measured_range_are_guarded(tmp_path):
    derive.export("log(1 - p - q)*x^3", path := tmp_path / "f.py", "p > 0, q > 0, p + q < 1")

    for point in [(-0.1, 0.5, 1), (0.5, 0.5, 1), (0.1, 0.1, 1e200)]:
        with pytest.raises(ValueError, match="f needs"):
            run_python(path, [("f", point)])
    assert math.isnan(*run_python(path, [("f", (math.nan, 0.5, 1))]))


@each_language
def test_a_removable_point_gets_its_own_case(tmp_path, suffix):
    model = derive.Model("Geometric", assume="0 <= r <= 2, n nonnegative integer, n <= 100")
    model.derive("total", "Sum(r^k, (k, 0, n))").equals("(1 - r^(n+1))/(1 - r)")
    derive.export(model, path := tmp_path / f"geometric{suffix}")

    results = RUNNERS[suffix](path, [("total", (4, 1)), ("total", (4, 2))])
    assert results == pytest.approx([5, 31])


def test_formulas_export_together(tmp_path):
    derive.export(["area = pi*r^2", "2r"], path := tmp_path / "disc.py", "r > 0")

    assert run_python(path, [("area", (2,)), ("disc_2", (2,))]) == pytest.approx([4 * math.pi, 4])


def test_python_takes_the_models_names_and_wide_integers(tmp_path):
    numpy = pytest.importorskip("numpy")
    derive.export("lambda*n^3", tmp_path / "f.py", "lambda > 0, n positive integer")

    assert runpy.run_path(str(tmp_path / "f.py"))["f"](n=numpy.int64(10**7), lambda_=2) == 2e21


@each_language
def test_awkward_names_and_text_stay_harmless(tmp_path, suffix):
    names = [
        "lambda",
        "lambda_",
        "int",
        "math",
        "exp",
        "function",
        "pi",
        "y1",
        "μ",
        "_x",
        "a'",
        "a''",
    ]
    symbols = sympy.symbols(names)
    expr = sum(10**i * sympy.exp(x) for i, x in enumerate(symbols)) * sympy.pi
    domain = Domain({name: Range(0, Fraction(1, 2)) for name in names})
    text = '*/ """ \\N ??/\nquit(3)\r#error\\'
    path = tmp_path / f"awkward{suffix}"
    code = source([Routine("if", expr, domain, (text,))], language_of(path), text).text
    path.write_text(code, encoding="utf-8")

    assert RUNNERS[suffix](path, [("if_", (0,) * 12)]) == pytest.approx([111_111_111_111 * math.pi])


def test_a_matrix_is_one_result(tmp_path):
    derive.export("Matrix([[a, a*b], [1, b]])", tmp_path / "m.py", name="I")

    assert run_python(tmp_path / "m.py", [("I", (2, 3))]) == [[[2, 6], [1, 3]]]


def test_what_has_no_standalone_form_is_named(tmp_path):
    model = derive.Model("Mixed")
    model.derive("plain", "2x")
    model.derive("rare", "LambertW(x)")

    assert list(derive.export(model, tmp_path / "f.py")) == ["rare"]
    assert "Left out: rare" in (tmp_path / "f.py").read_text()
    with pytest.raises(NumericError, match="nothing to export"):
        derive.export(model["rare"], tmp_path / "g.py")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "tank.txt"], ".py, .c or .R"),
        (["-o", "tank.py", "--assume", "N < 0"], "contradict"),
        (["-o", "tank.py", "--assume", "n <= 100"], "n is not"),
        (["-o", "nowhere/tank.py"], "no folder"),
    ],
)
def test_bad_requests_are_explained(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)

    assert main(["export", "german-tank", *options]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_result_does_not_mask_a_function_that_the_r_file_calls(tmp_path):
    results = {"c": "c + 1", "exp": "2*x", "pair": sympy.Matrix([sympy.exp(sympy.Symbol("x")), 3])}
    derive.export(results, path := tmp_path / "names.R")
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not installed")
    checks = "c_(c = 1) == 2, exp_(1) == 2, identical(pair(0), c(1, 3))"
    subprocess.run(["Rscript", "-e", f'source("{path}"); stopifnot({checks})'], check=True)
