"""Notation that a text does not define. Each true step comes with slips that must not pass."""

import pytest

ROW = r"\begin{bmatrix} a & b \end{bmatrix}"
SQUARE = r"\begin{bmatrix} a & b \\ c & d \end{bmatrix}"
SQUARES = r"\sum_{i=1}^n (x_i - \bar x)^2"

# A text whose last step holds, a part of it, and what a slip may put for that part.
STEPS = [
    (r"$$P(X > t) = 1 - F_X(t)$$", ">", [r"\ge", "<"]),
    (r"$$\frac{d}{dy} F_X(3y) = 3 f_X(3y)$$", "3 f_X", ["f_X", "3 f_Y"]),
    (r"$$P(X = 2k) = p_X(2k)$$", "p_X(2k)", ["p_X(k)", "p_Y(2k)"]),
    (r"$$F(F^{-1}(u)) + F(0) = u + F(0)$$", "F^{-1}", ["G^{-1}", "F"]),
    (r"$$\int f_{X,Y}(x,y) \, dy = f_X(x)$$", "f_X(x)", ["f_Y(x)", "f_Y(y)"]),
    (r"$$\int_{\mathcal{X}} p(x) \, dx = 1$$", r"\mathcal{X}", [r"\mathcal{A}", "A"]),
    (r"$$H(X) = -\sum_x p(x) \log p(x)$$", "-", ["", "-2"]),
    (r"$$\mathrm{KL}(p||q) = \sum_x p(x) \log \frac{p(x)}{q(x)}$$", "p||q", ["q||p"]),
    (r"$$M_X(t) = E[e^{tX}]$$", "tX", ["-tX", "tY"]),
    (r"$$E_q[2 X] = 2 E[X]$$", "2 E[", ["2 E_p[", "E["]),
    (rf"$${SQUARES} = (n-1) s_x^2$$", "(n-1) s_x", ["n s_x", "(n-1) s_y"]),
    (r"$$y^\top y / n = \frac{1}{n} \sum_{i=1}^n y_i^2$$", "y_i^2", ["y_i", "x_i^2"]),
    (
        r"If $y_i \sim \mathrm{Pois}(a x_i)$, $$p(y|a) = \prod_{i=1}^n \mathrm{Pois}(y_i; a x_i)$$",
        "; a x_i",
        ["; a", "; a x_1"],
    ),
    (r"Let $Y = cX$. Then $$Y = g(X) = X c$$", "X c", ["X/c"]),
    (r"$$\log p(y) = 2 \log a + b$$ so $$\log p(y) = b + \log (a^2)$$", "b + ", ["-b + "]),
    (
        rf"$${ROW} {SQUARE} = \begin{{bmatrix}} a^2 + bc & ab + bd \end{{bmatrix}}$$",
        "bc & ab",
        [r"bc \\ ab", "b^2 & ab"],
    ),
    (rf"$$\left| {SQUARE} \right| = ad - bc$$", "- bc", ["+ bc"]),
    (
        rf"$${ROW} \begin{{bmatrix}} c \\ d \end{{bmatrix}} = c a + d b$$",
        "c a + d b",
        ["c b + d a"],
    ),
    (r"$$\binom{n}{a, b, c} = \frac{n!}{a! \, b! \, c!}$$", r"\, c!", [""]),
    (r"$$\int_0^1 x \, \mathrm{d}(x^2) = 2/3$$", "2/3", ["1/2"]),
    (r"$$\int_{(-\infty - m)/s}^{\infty} e^{-x^2} dx = \sqrt\pi$$", "/s", ["/(-s)"]),
    (
        r"With $\sum_i x_i$, $$\frac{\partial}{\partial x_1} x_1^2 x_2 = 2 x_1 x_2$$",
        "2 x_1 x_2",
        ["x_1^2"],
    ),
    (
        rf"$$\frac{{2a}}{{{SQUARES}}} \cdot \frac{{1}}{{2}} = \frac{{a}}{{{SQUARES}}}$$",
        "2a",
        ["3a"],
    ),
    (r"If $y_i \sim N(a, 1)$ $$p(y|a) = \prod_{i=1}^n p(y_i|a)$$", "i=1", ["i=2"]),
    (
        r"\begin{equation} \label{a} S/v = 2 m + 1 \end{equation}"
        r"$$\frac{S}{2} \overset{\eqref{a}}{=} v m + \frac{v}{2}$$",
        "v m",
        ["2 v m", "m"],
    ),
    (
        r"\begin{equation} \label{a} X^T X b = X^T y \end{equation}"
        r"$$b^T X^T X b \overset{\eqref{a}}{=} y^T X b$$",
        "y^T X b",
        ["y^T y", "-y^T X b"],
    ),
    (
        r"$$\mathcal{N}(x \mid m, \Lambda^{-1}) = \frac{|\Lambda|^{1/2}}{(2\pi)^{D/2}}"
        r"\exp\left(-\frac12 (x - m)^T \Lambda (x - m)\right)$$",
        r"\Lambda (x",
        [r"\Lambda^{-1} (x", r"2 \Lambda (x"],
    ),
]


@pytest.mark.parametrize(("text", "part", "slips"), STEPS)
def test_a_step_is_proved_but_not_its_slips(statuses, text, part, slips):
    assert statuses(text)[-1] == "proved"
    before, _, after = text.rpartition(part)
    for slip in slips:
        assert statuses(before + slip + after)[-1] not in ("proved", "tested"), slip


@pytest.mark.parametrize(
    "text",
    [
        r"$$\begin{bmatrix} A & B \end{bmatrix} \begin{bmatrix} C \\ D \end{bmatrix} = CA + DB$$",
        r"$$L(q) = E_p[X^2]$$ and so $$L(q) = E_q[X^2]$$",
        r"$$p(y|a) = \prod_{i=1}^n p(y_i|a)$$",
        r"$$\int p(x) I_{x' > 0} \, dx' = I_{x' > 0} \int p(x) \, dx'$$",
        r"$$\sum_{i=1}^n \frac{\partial}{\partial x_j} x_i x_j = \sum_{i=1}^n x_i$$",
        rf"Let $s_x^2 = \frac{{1}}{{n}} {SQUARES}$. $${SQUARES} = (n-1) s_x^2$$",
    ],
)
def test_a_custom_is_not_stretched(statuses, text):
    assert statuses(text)[-1] not in ("proved", "tested")


def test_a_sum_of_matrices_is_tested_on_three_terms(checked):
    text = r"""$$\sum_{i=1}^n (\mathbf{x}_i - \bar{\mathbf{x}}) (\mathbf{y}_i - \mathbf{c})^T
        = \sum_{i=1}^n %s - n \bar{\mathbf{x}} \bar{\mathbf{y}}^T$$"""
    (step,) = checked(text % r"\mathbf{x}_i \mathbf{y}_i^T")
    assert (step.status, step.reason) == ("tested", "It holds for sums of three terms.")
    for slip in (r"\mathbf{y}_i \mathbf{x}_i^T", r"\mathbf{x}_i \mathbf{y}_1^T"):
        assert checked(text % slip)[0].status not in ("proved", "tested")


def test_a_wrong_determinant_is_doubted_but_not_stacked_binomials(statuses):
    assert statuses(rf"$$\left| {SQUARE} \right| = ad + bc$$") == ["doubtful"]
    a, b, c = (rf"\begin{{pmatrix}} {x} \end{{pmatrix}}" for x in (r"n\\k", r"n\\k+1", r"n+1\\k+1"))
    assert statuses(f"$$S = {a} + {b} = {c}$$") == ["skipped", "undecided"]


def test_a_ragged_matrix_is_not_read(checked):
    (step,) = checked(r"$$\begin{pmatrix} 1 & 2 \\ 3 \end{pmatrix}^T = 2$$")
    assert step.reason.startswith("Not read")
