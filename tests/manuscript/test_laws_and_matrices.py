import pytest

HOLDS = {"proved", "tested"}
RIDGE = r"\nabla_{\mathbf{w}} (\|\mathbf{A}\mathbf{w} - \mathbf{b}\|^2 + c\|\mathbf{w}\|^2)"
RESIDUAL = r"2\mathbf{A}^\top(\mathbf{A}\mathbf{w} - \mathbf{b})"
GAMMA = r"Let $X \sim \mathrm{Gamma}(a, b)$."
NORMAL = r"\mathcal{N}(x \mid m, s^2) = \frac{1}{\sqrt{2\pi %s}} e^{-(x-m)^2/(2s^2)}"
SHARE = "$S$ has density $g(s) = %s$ for $0 < s < 1$, and zero elsewhere."


@pytest.mark.parametrize(
    ("prose", "true", "false"),
    [
        ("", "(AB)^T = B^T A^T", "(AB)^T = A^T B^T"),
        (
            "",
            "(X'X)^{-1} X' (X b + u) = b + (X'X)^{-1} X' u",
            "(X'X)^{-1} X' (X b + u) = b - (X'X)^{-1} X' u",
        ),
        ("", rf"{RIDGE} = {RESIDUAL} + 2c\mathbf{{w}}", rf"{RIDGE} = {RESIDUAL} + c\mathbf{{w}}"),
        (
            "",
            "(y - Xb)^T (y - Xb) = y^T y - 2 b^T X^T y + b^T X^T X b",
            "(y - Xb)^T (y - Xb) = y^T y + 2 b^T X^T y + b^T X^T X b",
        ),
        (GAMMA, "E[X^2] = a(a+1)/b^2", "E[X^2] = a^2/b^2"),
        (GAMMA, "Var(X) = a b^2", "Var(X) = a^2 b"),
        ("Let $T$ be exponential with mean 5.", "P(T > 10) = e^{-2}", "P(T > 10) = e^{-50}"),
        (r"Let $X \sim N(3, 16)$.", "P(X < 7) = 0.8413", "P(X < 7) = 0.3"),
        ("", NORMAL % "s^2", NORMAL % "s"),
        (SHARE % "3s^2", "E[S] = 3/4", "E[S] = 2/3"),
        (
            "$X$ and $Y$ are independent.",
            "Var(X - Y) = Var(X) + Var(Y)",
            "Var(X - Y) = Var(X) - Var(Y)",
        ),
        ("", "Var(Y) = E[Var(Y|X)] + Var(E[Y|X])", "Var(Y) = E[Var(Y|X)] - Var(E[Y|X])"),
    ],
)
def test_a_true_step_holds_and_its_slip_is_flagged(statuses, prose, true, false):
    assert statuses(f"{prose} $${true}$$")[-1] in HOLDS
    assert statuses(f"{prose} $${false}$$")[-1] in ("doubtful", "refuted")


@pytest.mark.parametrize(
    "text",
    [
        r"For matrices $A$ and $B$, $AB = BA$.",
        r"$$A B \mathbf{x} = B A \mathbf{x}$$",
        r"$$X (X'X)^{-1} X' y = y$$",
        r"$$\mathrm{tr}(ABC) = \mathrm{tr}(ACB)$$",
        r"$$X^T X b = X^T y$$",
        r"$$\mathrm{tr}(AB) = \mathrm{tr}(A) \mathrm{tr}(B)$$",
        r"$$\mathbf{x}\mathbf{y}^T = \mathbf{y}\mathbf{x}^T$$",
        r"$$\sum_{i=1}^n \mathbf{x}_i \mathbf{x}_i^T = n \mathbf{x}_1 \mathbf{x}_1^T$$",
        r"$X$ and $Y$ are not independent. $$E[XY] = E[X] E[Y]$$",
        r"$X$ and $Y$ are independent. $$E[XZ] = E[X] E[Z]$$",
        r"$X_1, \dots, X_n$ are independent. $$E[X_i X_j] = E[X_i] E[X_j]$$",
        r"$$E[Z E[Y|X]] = E[ZY]$$",
        r"\section{A} $X \sim N(0, 1)$. \section{B} $$E[X^2] = 1$$",
        r"$X \sim N(0, 1)$. Now $X \sim \mathrm{Zipf}(s)$. $$E[X^2] = 1$$",
        r"$L \sim \mathrm{Gamma}(a, b)$ and $Y \sim \mathrm{Poisson}(L)$. $$Var(Y) = L$$",
        r"$X \sim \ln \mathcal{N}(m, s^2)$. $$E[X] = m$$",
        r"Let $X \sim N(0, 1)$ and $f(x) = x^2$.",
    ],
)
def test_what_the_text_does_not_settle_is_neither_proved_nor_refuted(statuses, text):
    assert statuses(text)[-1] not in {*HOLDS, "refuted"}


def test_a_proof_names_the_symmetry_that_it_presumes(checked):
    (step,) = checked(r"$$(x - m)^T S (x - m) = x^T S x - 2 m^T S x + m^T S m$$")

    assert step.status == "proved"
    assert "S symmetric" in step.conditions


def test_a_stated_density_must_integrate_to_one(statuses):
    assert statuses(SHARE % "3s^2")[0] == "proved"
    assert statuses(SHARE % "2s^2")[0] == "doubtful"


@pytest.mark.parametrize(
    ("name", "table"),
    [
        (
            "a.md",
            "| Law | PMF | Mean | Variance |\n|-|-|-|-|\n| Geometric | $%s$ | $%s$ | $%s$ |\n",
        ),
        (
            "a.tex",
            r"\begin{tabular}{lMMM} & f_X(x) & E[X] & Var(X) \\ Geometric & %s & %s & %s"
            r"\end{tabular}",
        ),
    ],
)
def test_a_row_of_a_table_must_fit_one_form_of_its_law(statuses, name, table):
    def row(*cells):
        return statuses(table % cells, name)

    assert row("p(1-p)^{k-1}", "1/p", "(1-p)/p^2") == ["proved"] * 3
    assert row("p(1-p)^k", "(1-p)/p", "(1-p)/p^2") == ["proved"] * 3
    assert row("p(1-p)^k", "(1-p)/p", "(1-p)/p") == ["proved", "proved", "doubtful"]
    assert "doubtful" in row("p(1-p)^k", "1/p", "(1-p)/p^2")
