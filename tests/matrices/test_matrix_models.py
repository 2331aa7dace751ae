import shutil

import numpy as np
import pytest
from scipy.stats import norm

import derive
from derive import FalseStep, InputError, Model
from derive.cli import main
from derive.notation import plain

DATA = "X matrix(n, p), y vector(n), b, c vector(p), w vector(n), w[i] > 0, k > 0, v > 0"
RSS = "(y - X*b).T*(y - X*b)"
LOGISTIC = "y.T*X*b - Ones(n).T*log(Ones(n) + exp(X*b))"
rng = np.random.default_rng(0)


def start(formula, more=""):
    return Model("Test", DATA).derive("result", formula, more)


def proved(result):
    assert result.steps and result.verdict.status == "proved"
    return result.formula.replace("^(-1)", "^-1")


@pytest.mark.parametrize(
    ("formula", "line"),
    [
        (f"Derivative({RSS}, b)", "-2*X.T*(y - X*b)"),
        ("Derivative((y - X*b).T*diag(w)*(y - X*b)/2, b, b)", "X.T*diag(w)*X"),
        (f"Derivative({LOGISTIC}, b)", "X.T*(y - expit(X*b))"),
        ("Derivative(y.T*X*b - Ones(n).T*exp(X*b), b, b)", "-X.T*diag(exp(X*b))*X"),
    ],
)
def test_a_derivative_is_written_as_in_a_textbook(formula, line):
    assert proved(start(formula).closed_form()) == line


def test_expand_keeps_the_order_and_factor_undoes_it():
    result = start(RSS).expand()

    assert proved(result) == "y.T*y - 2*y.T*X*b + b.T*X.T*X*b"
    assert proved(result.factor()) == RSS


def test_completing_the_square_needs_an_inverse():
    result = start("b.T*A*b - 2*c.T*b", "A symmetric matrix(p, p)").complete_the_square("b")

    assert proved(result) == "(b - A^-1*c).T*A*(b - A^-1*c) - c.T*A^-1*c"
    assert result.verdict.conditions == ["A is invertible"]


@pytest.mark.parametrize(
    ("equation", "unknown", "line", "conditions"),
    [
        (f"Derivative({RSS}, b) = 0", "b", "b = (X.T*X)^-1*X.T*y", ["X.T*X is invertible"]),
        ("A*Z*B = C", "Z", "Z = A^-1*C*B^-1", ["A is invertible", "B is invertible"]),
        (f"Derivative(n*log(v) + {RSS}/v, v) = 0", "v", f"v = {RSS}/n", []),
    ],
)
def test_solving_lists_what_must_be_invertible(equation, unknown, line, conditions):
    shapes = "A matrix(n, n), B matrix(p, p), C, Z matrix(n, p)"
    result = start(equation, shapes).closed_form().solve_for(unknown)

    assert proved(result) == line
    assert sorted(result.verdict.conditions) == conditions
    assert result.sign == "<=>"


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda: start("X*b = y").solve_for("b"), "no inverse solves it"),
        (lambda: start("exp(b) = c").solve_for("b"), "not linear in b"),
        (lambda: start("A*Z + Z*A = A", "A, Z matrix(n, n)").solve_for("Z"), "not of the form"),
        (lambda: start("c.T*b").complete_the_square("b"), "not quadratic"),
        (lambda: start("k*X.T*X").collect("k"), "for scalars"),
        (lambda: start("X*y"), "X is n by p and y is n by 1"),
        (lambda: start("X*b").equals("b"), "one shape"),
    ],
)
def test_a_move_that_does_not_apply_says_why(move, message):
    with pytest.raises(InputError, match=message):
        move()


def test_an_equation_may_lose_information_but_not_solutions():
    assert start("X*b = y").rearrange("X.T*X*b = X.T*y").sign == "=>"
    assert start("X*b = y").multiply_by("X.T").sign == "=>"
    assert start("X.T*X*b = X.T*y").rearrange("X.T*(y - X*b) = 0").sign == "<=>"
    with pytest.raises(FalseStep):
        start("X*b = X*c").rearrange("b = c")


def test_a_named_result_passes_on_its_verdict_and_conditions():
    model = Model("Test", DATA)
    model.derive("bhat", "X.T*X*b = X.T*y").solve_for("b")
    model.derive("guess", "X.T*y").cite("c", "a hunch")

    assert model.verify("X.T*X*bhat = X.T*y").conditions == ["X.T*X is invertible"]
    assert model.verify("guess = c").status == "cited"
    assert model.verify("guess = X.T*y").status == "undecided"


def test_the_likelihood_equation_for_a_covariance_is_solved():
    loglik = "-n*log(det(S)) - Trace(S^-1*X.T*X)"
    result = start(f"Derivative({loglik}, S) = 0", "S positive definite matrix(p, p)")

    assert proved(result.closed_form().solve_for("S")) == "S = X.T*X/n"


def test_a_matrix_result_is_not_simulated_as_scalars():
    model = Model("Test", "a, c vector(n), S matrix(n, n)")
    model.assume("x ~ MultivariateNormal(mean=a, covariance=S)")
    model.derive("mean", "E[x + c]").closed_form()

    with pytest.raises(InputError, match="symbolic matrices"):
        derive.simulate(model, {"a": 1, "c": 1}, results="mean")


def test_a_normal_log_density_is_computed_where_the_density_underflows():
    model = Model("Test", "m, v vector(n), S positive definite matrix(n, n)")
    model.assume("x ~ MultivariateNormal(mean=m, covariance=S)")
    loglik = model.derive("loglik", "log(Density(x, v))").closed_form()
    found = loglik.function(S=1e4 * np.eye(200), m=np.zeros(200), v=np.full(200, 500))

    assert found == pytest.approx(200 * norm.logpdf(500, scale=100))


def test_a_matrix_behind_a_name_is_never_a_scalar():
    model = Model("Test")
    model.define("s", "A*B - B*A")
    model.assume("A, B matrix(n, n)")

    assert model.verify("s = 0").status == "refuted"
    with pytest.raises(FalseStep):
        model.derive("zero", "s").equals("0")


def ridge():
    model = Model("Ridge", "X matrix(n, p), b, beta vector(p), k > 0, sigma > 0")
    model.assume("y ~ MultivariateNormal(mean=X*beta, covariance=sigma^2*Identity(n))")
    model.define("loss", "(y - X*b).T*(y - X*b) + k*b.T*b")
    model.derive("bhat", "Derivative(loss, b) = 0").closed_form().solve_for("b")
    model.derive("variance", "Var[bhat]").closed_form()
    return model


def kalman():
    model = Model("The Kalman update", "H matrix(m, n), a vector(n)")
    model.assume("P positive definite matrix(n, n), R positive definite matrix(m, m)")
    model.assume("x ~ MultivariateNormal(mean=a, covariance=P)")
    model.assume("y ~ MultivariateNormal(mean=H*x, covariance=R)")
    model.define("K", "P*H.T*(H*P*H.T + R)^-1")
    model.derive("mean", "E[x | y]").closed_form()
    model.derive("covariance", "Var[x | y]").closed_form()
    return model


def test_ridge_agrees_with_augmented_least_squares_and_the_case_of_one_covariate():
    model, X, y = ridge(), rng.normal(size=(30, 4)), rng.normal(size=30)
    expected = np.linalg.lstsq(np.vstack([X, 2 * np.eye(4)]), [*y, 0, 0, 0, 0])[0]

    assert proved(model["bhat"]) == "b = (X.T*X + k*Identity(p))^-1*X.T*y"
    assert model["bhat"].function(X, 4, y) == pytest.approx(expected)
    assert model["variance"].function(X=[[1], [2], [3]], k=1, sigma=2) == pytest.approx(56 / 225)


def test_the_kalman_update_agrees_with_the_information_filter():
    model, inv = kalman(), np.linalg.inv

    def mean(H, P, R, a, y):
        return np.linalg.solve(inv(P) + H.T @ inv(R) @ H, inv(P) @ a + H.T @ inv(R) @ y)

    assert proved(model["mean"]) == "a + K*(y - H*a)"
    assert proved(model["covariance"]) == "P - K*H*P"
    derive.assert_matches(mean, model["mean"])
    derive.assert_matches(lambda H, P, R: inv(inv(P) + H.T @ inv(R) @ H), model["covariance"])
    arguments = rng.normal(size=(2, 3)), np.eye(3) + 1, np.eye(2), np.ones(3), np.ones(2)
    assert model["mean"].function(*arguments) == pytest.approx(mean(*arguments))


@pytest.mark.sweep
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("build", [ridge, kalman])
def test_a_matrix_model_typesets(build, tmp_path):
    derive.write(build(), tmp_path / "model.pdf")

    assert (tmp_path / "model.pdf").read_bytes().startswith(b"%PDF")


def test_logistic_regression_gives_its_score_information_and_irls_step():
    model = Model("Logistic regression", DATA)
    model.define("mu", "expit(X*b)")
    model.define("W", "diag(mu)*diag(Ones(n) - mu)")
    score = model.derive("score", f"Derivative({LOGISTIC}, b)").closed_form()
    information = model.derive("information", "-Derivative(score, b)").closed_form()
    step = model.derive("step", "information*(c - b) = score").solve_for("c")
    step.rearrange("X.T*W*X*c = X.T*W*(X*b + W^-1*(y - mu))").solve_for("c")
    X, y, b = np.array([[1, 0.5], [1, -1], [1, 2]]), [1, 0, 0], [0.2, -0.4]

    assert (proved(score), proved(information)) == ("X.T*(y - mu)", "X.T*W*X")
    assert proved(step)
    assert score.function(X, b, y)[1] == pytest.approx(0.1869689186773863)
    assert information.function(X, b)[1, 1] == pytest.approx(1.2064212022832865)
    for _ in range(8):
        b = step.function(X, b, y)
    assert X.T @ (y - 1 / (1 + np.exp(-X @ b))) == pytest.approx(0, abs=1e-12)


def test_find_takes_matrices(capsys):
    equation = f"Derivative({RSS}, b) = 0"

    assert main(["find", equation, "--assume", DATA, "--unknowns", "b", "--json"]) == 0
    assert '"b = (X.T*X)^(-1)*X.T*y"' in capsys.readouterr().out


def test_a_gradient_and_a_variance_come_with_their_steps():
    model = Model("Least squares", "X full column rank matrix(n, p), b, c vector(p), s > 0")
    model.assume("y ~ MultivariateNormal(mean=X*c, covariance=s^2*Identity(n))")
    root = model.derive("root", "Derivative((y - X*b).T*(y - X*b), b) = 0")
    root.closed_form().solve_for("b")
    variance = model.derive("variance", "Var[root]").closed_form()

    assert [step.reason[0] for step in root.steps[:2]] == ["expand", "differentiate each term"]
    assert plain(root.steps[-2].line) == "X.T*X*b = X.T*y"
    assert ("the variance of a linear map",) in [step.reason for step in variance.steps]
    assert variance.formula == "s^2*(X.T*X)^(-1)"
    assert {root.verdict.status, variance.verdict.status} == {"proved"}
