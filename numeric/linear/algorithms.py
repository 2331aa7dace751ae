"""Dense linear algebra in the small part of Python that `c_library` prints as C.

A call of an exported function takes its memory from one pool. Once an allocation fails, every new
matrix is empty and all its indices reach the spare entry, so only the last step has to check.
A variable is a float unless it is annotated or a call gives its type, and is local to its block.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import copysign, cos, hypot, isfinite, isnan, log, nan, sqrt
from sys import maxsize as LONG_MAX

MAX_CONDITION = 1e12
TOLERANCE = 1e-9  # by which an assumed equation between arguments may fail, relative to its sides


class Block:
    """One allocation, filled with zeros. In C it is null if memory has run out."""

    def __init__(self, count: int) -> None:
        self.previous: Block | None = None
        self.entries = [0.0] * count


@dataclass
class Pool:
    """The allocations of one call."""

    last: Block | None
    has_failed: int
    spare: list[float]


@dataclass
class Matrix:
    """A stride is 0 along an axis of length 1, so that scalars and vectors broadcast."""

    pool: Pool
    entries: list[float]
    rows: int
    columns: int
    down: int
    across: int

    def __getitem__(self, at: tuple[int, int]) -> float:
        return self.entries[at[0] * self.down + at[1] * self.across]

    def __setitem__(self, at: tuple[int, int], value: float) -> None:
        self.entries[at[0] * self.down + at[1] * self.across] = value


def cells(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    """Two nested loops."""
    return product(range(rows), range(columns))


def la_zeros(pool: Pool, rows: int, columns: int) -> Matrix:
    """After a failure, the matrix is empty and every index of it reaches one spare entry."""
    if not pool.has_failed and rows > 0 and columns > 0 and rows < LONG_MAX // 2 // columns:
        block: Block = Block(rows * columns)
        if block:
            block.previous = pool.last
            pool.last = block
            return Matrix(pool, block.entries, rows, columns, columns * (rows > 1), columns > 1)
    pool.has_failed = 1
    return Matrix(pool, pool.spare, 0, 0, 0, 0)


def la_finish(A: Matrix, result: list[float], rows: int, columns: int) -> float:
    """Writes the result, frees the memory of the call, and gives the first entry."""
    first = nan if A.pool.has_failed else A[0, 0]
    for i, j in cells(rows, columns):
        result[i * columns + j] = nan if A.pool.has_failed else A[i, j]
    while A.pool.last:
        block: Block = A.pool.last
        A.pool.last = block.previous
        del block
    return first


def la_given(pool: Pool, entries: tuple[float, ...], rows: int, columns: int) -> Matrix:
    """A copy of an argument."""
    A = la_zeros(pool, rows, columns)
    for i, j in cells(A.rows, A.columns):
        A[i, j] = entries[i * columns + j]
    return A


def la_filled(pool: Pool, rows: int, columns: int, value: float) -> Matrix:
    """A matrix of equal entries."""
    A = la_zeros(pool, rows, columns)
    for i, j in cells(A.rows, A.columns):
        A[i, j] = value
    return A


def la_number(pool: Pool, value: float) -> Matrix:
    """A scalar or a truth value, as a matrix of one entry."""
    return la_filled(pool, 1, 1, value)


def la_transpose(A: Matrix) -> Matrix:
    """It shares the entries of A."""
    return Matrix(A.pool, A.entries, A.columns, A.rows, A.across, A.down)


def la_part(A: Matrix, first: int, rows: int, columns: int) -> Matrix:
    """A copy of the rows from `first` on, with nan where A has no entry."""
    B = la_zeros(A.pool, rows, columns)
    for i, j in cells(B.rows, B.columns):
        B[i, j] = A[first + i, j] if first + i < A.rows and j < A.columns else nan
    return B


def la_above(A: Matrix, B: Matrix) -> Matrix:
    """The rows of A, then those of B."""
    C = la_part(A, 0, A.rows + B.rows, A.columns)
    for i, j in cells(B.rows, B.columns):
        C[A.rows + i, j] = B[i, j]
    return C


def la_diagonal(v: Matrix) -> Matrix:
    """The square matrix with a column on its diagonal."""
    A = la_zeros(v.pool, v.rows, v.rows)
    for i in range(A.rows):
        A[i, i] = v[i, 0]
    return A


def la_matmul(A: Matrix, B: Matrix) -> Matrix:
    """The matrix product."""
    C = la_zeros(A.pool, A.rows, B.columns)
    for i, k in cells(C.rows, A.columns):
        for j in range(C.columns):
            C[i, j] += A[i, k] * B[k, j]
    return C


def la_kron(A: Matrix, B: Matrix) -> Matrix:
    """The Kronecker product."""
    C = la_zeros(A.pool, A.rows * B.rows, A.columns * B.columns)
    for i, j in cells(C.rows, C.columns):
        C[i, j] = A[i // B.rows, j // B.columns] * B[i % B.rows, j % B.columns]
    return C


def la_trace(A: Matrix) -> Matrix:
    """The sum of the diagonal."""
    total = 0.0
    for i in range(A.rows):
        total += A[i, i]
    return la_number(A.pool, total)


def la_larger(a: float, b: float) -> float:
    """Unlike fmax, it keeps a nan."""
    return a if a > b or isnan(a) else b


def la_largest(A: Matrix) -> float:
    """The largest size of an entry."""
    size = 0.0
    for i, j in cells(A.rows, A.columns):
        size = la_larger(size, abs(A[i, j]))
    return size


def la_row_sizes(A: Matrix) -> Matrix:
    """The largest size in each row."""
    sizes = la_zeros(A.pool, A.rows, 1)
    for i, j in cells(A.rows, A.columns):
        sizes[i, 0] = la_larger(sizes[i, 0], abs(A[i, j]))
    return sizes


def la_divide(A: Matrix, B: Matrix) -> Matrix:
    """Entry by entry."""
    C = la_zeros(A.pool, max(A.rows, B.rows), max(A.columns, B.columns))
    for i, j in cells(C.rows, C.columns):
        C[i, j] = A[i, j] / B[i, j]
    return C


def la_eliminate(A: Matrix, may_pivot: int) -> float:
    """Gaussian elimination in place, to an upper triangle. Gives the sign of the permutation."""
    sign = 1.0
    for k in range(A.rows):
        pivot: int = k
        for i in range(k + 1, A.rows):
            pivot = i if may_pivot and abs(A[i, k]) > abs(A[pivot, k]) else pivot
        sign = sign if pivot == k else -sign
        for j in range(k, A.columns):
            kept = A[k, j]
            A[k, j] = A[pivot, j]
            A[pivot, j] = kept
        for i in range(k + 1, A.rows):
            ratio = 0.0 if A[i, k] == 0 else A[i, k] / A[k, k]
            for j in range(k + 1, A.columns):
                A[i, j] -= ratio * A[k, j]
    return sign


def la_probed_solve(A: Matrix, B: Matrix) -> Matrix:
    """A^-1*B, or nan. The solution for one more column estimates the condition number."""
    M = la_part(A, 0, A.rows, A.columns + B.columns + 1)
    n: int = M.rows
    norm = 0.0
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += abs(M[i, j])
        norm = la_larger(norm, total)
        for j in range(B.columns):
            M[i, n + j] = B[i, j]
        M[i, M.columns - 1] = cos((i + 1.0) * (i + 1.0))
    la_eliminate(M, 1)
    condition = 0.0
    for i in reversed(range(n)):
        for k in range(i + 1, n):
            for j in range(n, M.columns):
                M[i, j] -= M[i, k] * M[k, j]
        for j in range(n, M.columns):
            M[i, j] /= M[i, i]
        condition = la_larger(condition, norm * abs(M[i, M.columns - 1]))
    X = la_zeros(A.pool, n, B.columns)
    for i, j in cells(X.rows, X.columns):
        X[i, j] = M[i, n + j] if condition < MAX_CONDITION else nan
    return X


def la_solve(A: Matrix, B: Matrix) -> Matrix:
    """A^-1*B, with the rows and then the columns of A scaled to entries of size 1."""
    rows = la_row_sizes(A)
    U = la_transpose(la_divide(A, rows))
    columns = la_row_sizes(U)
    X = la_probed_solve(la_transpose(la_divide(U, columns)), la_divide(B, rows))
    return la_divide(X, columns)


def la_solve_definite(A: Matrix, B: Matrix) -> Matrix:
    """A^-1*B, with A scaled to a unit diagonal."""
    scale = la_zeros(A.pool, A.rows, 1)
    for i in range(scale.rows):
        scale[i, 0] = sqrt(A[i, i])
    U = la_divide(la_divide(A, scale), la_transpose(scale))
    return la_divide(la_probed_solve(U, la_divide(B, scale)), scale)


def la_is_regular(A: Matrix) -> int:
    """Whether a solve with A is trusted."""
    return isfinite(la_largest(la_solve(A, la_part(A, 0, A.rows, 1))))


def la_det(A: Matrix, as_log: int) -> Matrix:
    """The determinant, or its logarithm."""
    U = la_part(A, 0, A.rows, A.columns)
    sign = la_eliminate(U, 1)
    total = 0.0
    for i in range(U.rows):
        sign *= copysign(1.0, U[i, i]) if as_log else U[i, i]
        total += log(abs(U[i, i]))
    if as_log:
        return la_number(A.pool, total if sign > 0 and la_is_regular(A) else nan)
    return la_number(A.pool, sign)


def la_definite(A: Matrix, is_semi: int) -> Matrix:
    """A symmetric matrix is definite if elimination without exchanges has positive pivots."""
    U = la_part(A, 0, A.rows, A.columns)
    shift = TOLERANCE * la_largest(A) + 1e-300 if is_semi else 0.0
    for i in range(U.rows):
        U[i, i] += shift
    la_eliminate(U, 0)
    holds: int = 1
    for i in range(U.rows):
        holds = holds and U[i, i] > 0
    return la_number(A.pool, holds)


def la_equal(A: Matrix, B: Matrix) -> Matrix:
    """Whether an assumed equation holds, but for rounding."""
    gap = 0.0
    for i, j in cells(A.rows, A.columns):
        gap = la_larger(gap, abs(A[i, j] - B[i, j]))
    return la_number(A.pool, gap <= TOLERANCE * la_larger(la_largest(A), la_largest(B)))


def la_reflect(V: Matrix, k: int, B: Matrix, first: int) -> None:
    """Applies Householder reflection k to the columns of B from `first` on, in place."""
    w = la_zeros(V.pool, 1, B.columns)
    for i in range(k, B.rows):
        for j in range(first, w.columns):
            w[0, j] += V[i, k] * B[i, j]
    for i in range(k, B.rows):
        for j in range(first, w.columns):
            B[i, j] -= V[i, k] / abs(V[k, k]) * w[0, j]


def la_householder(V: Matrix) -> Matrix:
    """Replaces V by its reflections, and gives its factor R, or nan if its rank is not full."""
    R = la_zeros(V.pool, V.columns, V.columns)
    for k in range(R.rows if V.rows >= V.columns else 0):
        norm = 0.0
        for i in range(k, V.rows):
            norm = hypot(norm, V[i, k])
        R[k, k] = -copysign(norm, V[k, k])
        for i in range(k, V.rows):
            V[i, k] = (i == k) - V[i, k] / R[k, k]
        la_reflect(V, k, V, k + 1)
        for j in range(k + 1, R.columns):
            R[k, j] = V[k, j]
    unit = la_divide(R, la_transpose(la_row_sizes(la_transpose(R))))
    probed = la_probed_solve(unit, la_part(unit, 0, unit.rows, 1))
    return R if isfinite(la_largest(probed)) else la_filled(V.pool, R.rows, R.columns, nan)


def la_qr(A: Matrix) -> Matrix:
    """The factor Q above the factor R. Both are nan if the rank is not full."""
    V = la_part(A, 0, A.rows, A.columns)
    R = la_householder(V)
    Q = la_filled(A.pool, A.rows, A.columns, nan if isnan(R[0, 0]) else 0.0)
    for k in reversed(range(0 if isnan(R[0, 0]) else Q.columns)):
        Q[k, k] = 1.0
        la_reflect(V, k, Q, k)
    return la_above(Q, R)


def la_least_squares(A: Matrix, B: Matrix) -> Matrix:
    """(A.T*A)^-1*A.T*B, without squaring the condition number."""
    V = la_part(A, 0, A.rows, A.columns)
    R = la_householder(V)
    C = la_part(B, 0, B.rows, B.columns)
    for k in range(V.columns if V.rows >= V.columns else 0):
        la_reflect(V, k, C, 0)
    return la_solve(R, la_part(C, 0, R.rows, C.columns))
