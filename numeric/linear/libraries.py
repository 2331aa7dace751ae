"""How NumPy, JAX and R spell each operation, and the helpers that they need.

A solve scales its matrix to entries of size 1 and also solves for one fixed probe column. The size
of that solution estimates the condition number, and above MAX_CONDITION the result is nan.
"""

from collections.abc import Mapping
from typing import NamedTuple

from numeric.export.array_runtime import IN_DOUBLE_PRECISION
from numeric.linear.algorithms import MAX_CONDITION, TOLERANCE


class Library(NamedTuple):
    """Templates for operations and statements. Helpers are written only if they are called."""

    preamble: str
    operations: Mapping[str, str]
    helpers: Mapping[str, str]
    head: str
    let: str
    tail: str


_SHARED = {
    "number": "{0}",
    "add": "({0} + {1})",
    "subtract": "({0} - {1})",
    "negate": "(-{0})",
    "times": "({0} * {1})",
    "divide": "({0} / {1})",
    "reciprocal": "(1 / {0})",
    "<": "({0} < {1})",
    "<=": "({0} <= {1})",
    "!=": "({0} != {1})",
    "solve": "la_solve({0}, {1})",
    "solve_definite": "la_solve_definite({0}, {1})",
    "qr": "la_qr({0})",
    "least_squares": "la_least_squares({0}, {1})",
    "logdet": "la_logdet({0})",
    "equal": "la_equal({0}, {1})",
    "definite": "la_definite({0})",
    "semidefinite": "la_semidefinite({0})",
    "invertible": "la_invertible({0})",
    "check": "la_check({0}, {1}, {2}, {3}, {4})",
    "as_matrix": "la_matrix({0}, {1}, {2})",
    "as_scalar": "la_scalar({0}, {1})",
    "as_size": "la_size({0}, {1})",
}
ELEMENTARY = ("exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")

_PYTHON = {
    **_SHARED,
    **{name: f"np.{name}({{0}})" for name in ELEMENTARY},
    "atan": "np.arctan({0})",
    "Abs": "np.abs({0})",
    "power": "np.power({0}, {1})",
    "expit": "np.exp(-np.logaddexp(0.0, -{0}))",
    "Phi": "la_normal_cdf({0})",
    "phi": "(np.exp(-np.square({0}) / 2) / np.sqrt(2 * np.pi))",
    "softplus": "np.logaddexp(0.0, {0})",
    "matmul": "({0} @ {1})",
    "transpose": "{0}.T",
    "scale_rows": "({0} * {1})",
    "scale_columns": "({0} * {1}.T)",
    "diagonal": "np.diag({0}[:, 0])",
    "identity": "np.eye({0})",
    "ones": "np.ones(({0}, {1}))",
    "zeros": "np.zeros(({0}, {1}))",
    "kron": "np.kron({0}, {1})",
    "beside": "np.hstack([{0}, {1}])",
    "above": "np.vstack([{0}, {1}])",
    "cell": "np.full((1, 1), {0})",
    "only": "{0}[0, 0]",
    "trace": "np.trace({0})",
    "det": "np.linalg.det({0})",
    "q_of": "{0}[0]",
    "r_of": "{0}[1]",
    "rows": "{0}.shape[0]",
    "columns": "{0}.shape[1]",
    "flat": "{0}[:, 0]",
    "and": "({0} & {1})",
    "all": "np.all({0})",
    "where": "np.where({0}, {1}, np.nan)[()]",
    "true": "True",
    "false": "False",
    "**": "**",
}

_PYTHON_HELPERS = {
    "la_matrix": """def la_matrix(name, value, is_vector):
    if type(value) is not np.ndarray or value.dtype.char != "d":
        value = la_real(name, value)
    if value.ndim != 2 and not (is_vector and value.ndim == 1):
        wanted = "a vector" if is_vector else "a matrix"
        raise ValueError(f"{name} must be {wanted}, but its shape is {value.shape}.")
    return value[:, None] if value.ndim == 1 else value""",
    "la_scalar": """def la_scalar(name, value):
    value = la_real(name, value)
    if value.ndim:
        raise ValueError(f"{name} must be one number, but its shape is {value.shape}.")
    return value""",
    "la_real": """def la_real(name, value):
    is_masked = type(value).__name__ == "MaskedArray" and value.mask.any()
    if is_masked or np.iscomplexobj(np.asarray(value)):
        raise ValueError(f"{name} must hold real numbers, with none masked.")
    return np.asarray(value, dtype=float)""",
    "la_size": """def la_size(name, value):
    if value != int(value) or value < 1:
        raise ValueError(f"{name} must be a positive integer, not {value}.")
    return int(value)""",
    "la_check": """def la_check(name, value, declared, rows, columns):
    if value.shape != (rows, columns) or not value.size:
        found = " by ".join(map(str, value.shape))
        wanted = f"{declared}, here {rows} by {columns}" if value.size else "filled"
        raise ValueError(f"{name} is {found}, but must be {wanted}.")""",
    "la_probed": """def la_probed(B):
    return np.hstack([B, np.cos(np.arange(1.0, len(B) + 1) ** 2)[:, None]])""",
    "la_trusted": f"""def la_trusted(A, x):
    condition = np.abs(A).sum(axis=1).max() * np.abs(x[:, -1]).max()
    return np.where(condition < {MAX_CONDITION:g}, x[:, :-1], np.nan)""",
    "la_solve": """def la_solve(A, B):
    rows = 1 / np.abs(A).max(axis=1, keepdims=True)
    columns = 1 / np.abs(rows * A).max(axis=0, keepdims=True)
    A = rows * A * columns
    return columns.T * la_trusted(A, la_lu(A, la_probed(rows * B)))""",
    "la_solve_definite": """def la_solve_definite(A, B):
    scale = 1 / np.sqrt(np.diag(A))[:, None]
    A = scale * A * scale.T
    return scale * la_trusted(A, la_cholesky_solve(A, la_probed(scale * B)))""",
    "la_qr": """def la_qr(A):
    if A.shape[0] < A.shape[1]:
        return A * np.nan, np.eye(A.shape[1]) * np.nan
    Q, R = np.linalg.qr(A)
    R = la_regular(R)
    return np.where(np.isnan(R[0, 0]), np.nan, Q), R""",
    "la_regular": """def la_regular(R):
    unit = R / np.abs(R).max(axis=0)
    solved = la_trusted(unit, la_lu(unit, la_probed(unit[:, :1])))
    return np.where(np.isfinite(solved).all(), R, np.nan)""",
    "la_least_squares": """def la_least_squares(A, B):
    Q, R = la_qr(A)
    return la_solve(R, Q.T @ B)""",
    "la_logdet": """def la_logdet(A):
    sign, size = np.linalg.slogdet(A)
    return np.where((sign > 0) & la_invertible(A), size, np.nan)[()]""",
    "la_equal": f"""def la_equal(A, B):
    return np.abs(A - B).max() <= {TOLERANCE} * np.maximum(np.abs(A).max(), np.abs(B).max())""",
    "la_definite": """def la_definite(A):
    return np.isfinite(la_cholesky(A)).all()""",
    "la_semidefinite": f"""def la_semidefinite(A):
    return la_definite(A + ({TOLERANCE} * np.abs(A).max() + 1e-300) * np.eye(len(A)))""",
    "la_invertible": """def la_invertible(A):
    return np.isfinite(la_solve(A, A[:, :1])).all()""",
}

NUMPY = Library(
    "import math\n\nimport numpy as np",
    _PYTHON,
    {
        **_PYTHON_HELPERS,
        "la_least_squares": """def la_least_squares(A, B):
    n, p = A.shape
    if n < p or B.shape[1] > p:
        Q, R = la_qr(A)
        return la_solve(R, Q.T @ B)
    both = np.empty((n, p + B.shape[1]), order="F")
    both[:, :p], both[:, p:] = A, B
    R = np.linalg.qr(both, mode="r")
    return la_solve(la_regular(R[:p, :p]), R[:p, p:])""",
        "la_normal_cdf": """def la_normal_cdf(z):
    return np.vectorize(math.erfc)(-z / math.sqrt(2)) / 2""",
        "la_lu": """def la_lu(A, B):
    try:
        return np.linalg.solve(A, B)
    except np.linalg.LinAlgError:
        return B * np.nan""",
        "la_cholesky": """def la_cholesky(A):
    try:
        return np.linalg.cholesky(A)
    except np.linalg.LinAlgError:
        return A * np.nan""",
        "la_cholesky_solve": """def la_cholesky_solve(A, B):
    return la_lu(A, B)  # NumPy has no triangular solve""",
    },
    head='@np.errstate(all="ignore")\ndef {0}({1}):',
    let="{0} = {1}",
    tail="    return {0}",
)


def _with_jnp(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: text.replace("np.", "jnp.") for name, text in texts.items()}


JAX = Library(
    "import functools\n\nimport jax\nimport jax.numpy as jnp\nimport jax.scipy\n\n\n"
    + IN_DOUBLE_PRECISION,
    _with_jnp(_PYTHON),
    {
        **_with_jnp(_PYTHON_HELPERS),
        "la_normal_cdf": "def la_normal_cdf(z):\n    return jax.scipy.special.ndtr(z)",
        "la_lu": "def la_lu(A, B):\n    return jnp.linalg.solve(A, B)",
        "la_cholesky": "def la_cholesky(A):\n    return jnp.linalg.cholesky(A)",
        "la_cholesky_solve": """def la_cholesky_solve(A, B):
    return jax.scipy.linalg.cho_solve((la_cholesky(A), True), B)""",
    },
    head="@in_double_precision\ndef {0}({1}):",
    let="{0} = {1}",
    tail="    return {0}",
)

R = Library(
    "",
    {
        **_SHARED,
        **{name: f"{name}({{0}})" for name in (*ELEMENTARY, "atan")},
        "Abs": "abs({0})",
        "power": "({0}^{1})",
        "expit": "stats::plogis({0})",
        "Phi": "stats::pnorm({0})",
        "phi": "stats::dnorm({0})",
        "softplus": "(-stats::plogis(-{0}, log.p = TRUE))",
        "matmul": "({0} %*% {1})",
        "transpose": "base::t({0})",
        "scale_rows": "(as.vector({0}) * {1})",
        "scale_columns": 'sweep({0}, 2, as.vector({1}), "*")',
        "diagonal": "diag(as.vector({0}), nrow({0}))",
        "identity": "diag({0})",
        "ones": "matrix(1, {0}, {1})",
        "zeros": "matrix(0, {0}, {1})",
        "kron": "kronecker({0}, {1})",
        "beside": "cbind({0}, {1})",
        "above": "rbind({0}, {1})",
        "cell": "matrix({0})",
        "only": "{0}[1, 1]",
        "trace": "sum(diag({0}))",
        "det": "det({0})",
        "q_of": "{0}$Q",
        "r_of": "{0}$R",
        "rows": "nrow({0})",
        "columns": "ncol({0})",
        "flat": "as.vector({0})",
        "and": "({0} && {1})",
        "all": "all({0})",
        "where": "{1} * (if (isTRUE({0})) 1 else NaN)",
        "true": "TRUE",
        "false": "FALSE",
        "**": "^",
    },
    {
        "la_matrix": """la_matrix <- function(name, value, is_vector) {
    if (is.null(dim(value)) && !is_vector) stop(name, " must be a matrix.")
    if (length(dim(value)) > 2) stop(name, " has too many dimensions.")
    value <- unname(as.matrix(value))
    if (!is.numeric(value) && !is.logical(value)) stop(name, " must hold real numbers.")
    storage.mode(value) <- "double"
    value
}""",
        "la_scalar": """la_scalar <- function(name, value) {
    if (!is.numeric(value) || length(value) != 1) stop(name, " must be one number.")
    as.double(value)
}""",
        "la_size": """la_size <- function(name, value) {
    if (value != round(value) || value < 1) stop(name, " must be a positive integer.")
    value
}""",
        "la_check": """la_check <- function(name, value, declared, rows, columns) {
    if (nrow(value) != rows || ncol(value) != columns || !length(value))
        stop(name, " is ", nrow(value), " by ", ncol(value), ", but must be ", declared,
             ", here ", rows, " by ", columns, ".")
}""",
        "la_probed": "la_probed <- function(B) cbind(B, cos(seq_len(nrow(B))^2))",
        "la_trusted": f"""la_trusted <- function(A, x) {{
    condition <- max(rowSums(abs(A))) * max(abs(x[, ncol(x)]))
    x[, -ncol(x), drop = FALSE] * (if (isTRUE(condition < {MAX_CONDITION:g})) 1 else NaN)
}}""",
        "la_solve": """la_solve <- function(A, B) {
    rows <- 1 / apply(abs(A), 1, max)
    columns <- 1 / apply(abs(rows * A), 2, max)
    A <- sweep(rows * A, 2, columns, "*")
    B <- la_probed(rows * B)
    columns * la_trusted(A, tryCatch(base::solve(A, B, tol = 0), error = function(e) B * NaN))
}""",
        "la_solve_definite": """la_solve_definite <- function(A, B) {
    scale <- 1 / sqrt(abs(diag(A)))
    A <- A * outer(scale, scale)
    U <- la_cholesky(A)
    scale * la_trusted(A, backsolve(U, backsolve(U, la_probed(scale * B), transpose = TRUE)))
}""",
        "la_cholesky": "la_cholesky <- function(A) tryCatch(chol(A), error = function(e) A * NaN)",
        "la_qr": """la_qr <- function(A) {
    if (nrow(A) < ncol(A) || !all(is.finite(A)))
        return(list(Q = A * NaN, R = diag(ncol(A)) * NaN))
    factors <- qr(A, tol = 0)
    R <- qr.R(factors)
    unit <- sweep(R, 2, apply(abs(R), 2, max), "/")
    is_regular <- isTRUE(all(diag(unit) != 0)) &&
        all(is.finite(la_trusted(unit, backsolve(unit, la_probed(unit[, 1, drop = FALSE])))))
    kept <- if (is_regular) 1 else NaN
    list(Q = qr.Q(factors) * kept, R = R * kept)
}""",
        "la_least_squares": """la_least_squares <- function(A, B) {
    factors <- la_qr(A)
    la_solve(factors$R, crossprod(factors$Q, B))
}""",
        "la_logdet": """la_logdet <- function(A) {
    found <- determinant(A)
    if (la_invertible(A) && found$sign > 0) as.vector(found$modulus) else NaN
}""",
        "la_equal": "la_equal <- function(A, B)\n"
        f"    isTRUE(max(abs(A - B)) <= {TOLERANCE} * max(abs(A), abs(B)))",
        "la_definite": "la_definite <- function(A) all(is.finite(la_cholesky(A)))",
        "la_semidefinite": "la_semidefinite <- function(A)\n"
        f"    la_definite(A + ({TOLERANCE} * max(abs(A)) + 1e-300) * diag(nrow(A)))",
        "la_invertible": "la_invertible <- function(A)\n"
        "    all(is.finite(la_solve(A, A[, 1, drop = FALSE])))",
    },
    head="{0} <- function({1}) {{",
    let="{0} <- {1}",
    tail="    {0}\n}}",
)

LIBRARIES = {"numpy": NUMPY, "jax": JAX, "r": R}
