import pytest

FAILS = {"refuted", "doubtful"}
NORMAL = r"A normal $Y \sim N(m, s^2)$. Let $X \sim N(3, 16)$. $P(X < 7) = P(Z < %s) = \Phi(%s)$"
SPREAD = r"$Var(\sum_{i=1}^n X_i) = \sum_{i=1}^n Var(X_i) + %s \sum_{i \ne j} Cov(X_i, %s_j)$"
CHEBYSHEV = r"Let $m = E[X]$ and $v = Var(X)$. $P(|X - m| > t) \le %s = v/t^2$"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$f(x) = \int_0^\infty f(x, y) d%s$", "y", "x"),
        (r"$E[Y | X = x] = \sum_%s y p(y | x)$", "y", "x"),
        (r"$m = \sum_{i=1}^n x_%s / n$", "i", "j"),
        (r"$E[X] = \int_{%s\infty}^\infty x f(x) dx$", "-", ""),
        (r"$h(u) = %s^2 e^{-%s} / 2$", ("u", "u"), ("t", "t")),
        (r"$V = p a_1^2 + q a_2^2 = p q a_3^2 + p a_4%s$", "^2", ""),
        (r"$\binom{n}{k} + \binom{n}{k+1} = \binom{%s+1}{k+1}$", "n", "k"),
        (r"$\int \arctan x \, dx = x \arctan x - %s \ln(1 + x^2) + C$", r"\frac12", ""),
        (NORMAL, ("1", "1"), ("1/4", "1/4")),
        (SPREAD, ("", "X"), ("2", "Y")),
        (CHEBYSHEV, "E[(X - m)^2]/t^2", "(E[X - m]/t)^2"),
    ],
)
def test_a_misprint_is_flagged_and_its_correction_is_not(statuses, text, right, wrong):
    assert FAILS.isdisjoint(statuses(text % right))
    assert not FAILS.isdisjoint(statuses(text % wrong))


@pytest.mark.parametrize(
    "text",
    [
        r"$F(x) = \int_0^x f(x, y) dx$",
        r"$E[g(x)] = \int g(x) p(x, y) dx$",
        r"$n x_j = \sum_{i=1}^n x_j$",
        r"The rate is $r$. $h(t) = r^2/(1 + r)$",
        r"$f(x) = 1/(b - a)^2$",
        r"$V = E[I_1^2] + E[I_2^2] = E[I_1^2] + E[I_2]$",
        r"$f(x) = x/2$. Next, $f(x) = \strange$. So $f(0.5) = 6/4 = 1.5$",
    ],
)
def test_a_like_form_that_the_text_explains_is_not_flagged(statuses, text):
    assert FAILS.isdisjoint(statuses(text))


@pytest.mark.parametrize("text", [r"$3/20 = 15$", r"$\pi/4 = 45$", r"$3 \cdot 20 = 1$"])
def test_a_change_of_units_is_only_doubtful(statuses, text):
    assert statuses(text) == ["doubtful"]


@pytest.mark.parametrize(
    "text",
    [
        r"$100 \% 30 = 10$",
        r"$0. 482 - 0.461 = 0.021$ and $0,5 + 0,25 = 0,75$",
        r"$P(S) = \frac{p^2 + 2pq}{(p + q)^2} = p^2 + 2pq$",
        r"$P(S) = P(C) P(S|C) = 3/8$. By the other rule, $P(S) = 1/4 + 3/4 \cdot 1/2 = 5/8$",
        r"$Y \sim N(10, 9)$. Next take a Bernoulli variable: $E(Y) = 0.1$",
        "a. $X \\sim U(0, 1)$\n\nb. Now $E(X) = 1$",
        "$f(x) = x/2$" + "\n" * 200 + "$f(0.5) = 6/4 = 1.5$",
        r"$m = \sum_{j=1}^n \sum_{k=1}^N y_k$",
        r"$(F^{(1,0)})^{(1,0)} = F^{(2,0)}$",
        r"$X_t = a X_{t-1} + W_t = a^2 X_{t-2} + a W_{t-1} + W_t$",
        r"$$\int_0^1 (ax^2 + b) dx = a/2 + b \\ a/3 + b = a/2 + b \\ a = 0$$",
        r"$g(x) = 1/e^x$ fails. Try $g(x) = 1/e^{x/2} = e^{-x/2}$",
        r"$P(P\mathbf{x}) = P\mathbf{x}$",
        r"$\sum_{k=1}^{K-2} t_k = -t_{K-1} - t_K$",
        r"Which of the following holds? $2^3 = 8$, or $2^3 = 9$",
    ],
)
def test_true_lines_of_the_kinds_that_books_have_raise_no_alarm(statuses, text):
    assert FAILS.isdisjoint(statuses(text))


def test_a_remark_that_gives_a_value_may_account_for_a_step(statuses):
    text = r"\begin{align} s &= \frac{(a/h)^2}{b/h} \\ &= a^2/b & \text{so $h=1$} \end{align}"

    assert "refuted" not in statuses(text)


def test_a_limit_of_an_unknown_function_says_that_it_presumes_smoothness(checked):
    (step,) = checked(r"$\lim_{x \to a} f(x) = f(a)$")

    assert "the functions under a limit are smooth" in step.conditions
