import pytest

DEFINE, USE = r"\[ q = 1 - p \label{q} \]", r"\[ p - p^2 = pq \]"


def block(name, text):
    return rf"\begin{{{name}}} {text} \end{{{name}}}"


@pytest.mark.parametrize(
    ("text", "name", "is_used"),
    [
        (rf"\section{{A}} {DEFINE} \subsection{{B}} {USE}", "a.tex", True),
        (rf"\section{{A}} {DEFINE} \section{{B}} {USE}", "a.tex", False),
        (block("theorem", DEFINE) + block("proof", USE), "a.tex", True),
        (block("exercise", DEFINE) + block("exercise", USE), "a.tex", False),
        (block("definition", DEFINE) + USE, "a.tex", True),
        (f"Case 1. {DEFINE} Case 2. {USE}", "a.tex", False),
        (f"# A\n{DEFINE}\n# B\n{USE}", "a.md", False),
        (f"**Example 1.** {DEFINE}\n\n**Example 2.** {USE}", "a.md", False),
        (f"::: {{#exr-a}}\n{DEFINE}\n:::\n\n{USE}", "a.qmd", False),
        (f"```{{theorem}}\n{DEFINE}\n```\n```{{proof}}\n{USE}\n```", "a.Rmd", True),
        (rf"\section{{A}} {DEFINE} \section{{B}} By \eqref{{q}}, {USE}", "a.tex", True),
        (
            rf"\section{{A}} {DEFINE} \section{{B}} $p-p^2 \overset{{\ref{{q}}}}{{=}} pq$",
            "a.tex",
            True,
        ),
    ],
)
def test_a_definition_holds_in_its_division_or_where_it_is_cited(statuses, text, name, is_used):
    assert (statuses(text, name)[-1] == "proved") == is_used


@pytest.mark.parametrize(
    "text",
    [
        r"For square matrices $A$ and $B$, \[ (A+B)^2 = A^2 + 2AB + B^2 \]",
        r"For square matrices, \[ (A+B)^2 = A^2 + 2AB + B^2 \]",
        r"Let $A$ and $B$ be $n \times n$ matrices. \[ AB = BA \]",
        r"$U \overset{d}{=} V$ \[ Var(U + V) = 4 Var(U) \]",
        r"$g(0) = 0$",
        r"\[ \arg\min_{0<w<1} (w-2)^2 = 2 \]",
        r"\[ \arg\max_w (w-2)^2 = 2 \]",
        r"$E_v(1) = 1$",
        r"\[ h(x + y) = h(x) + h(y) \]",
        r"\[ \mathbb{E}(T - c)^2 = \mathbb{E}(T - c) \cdot \mathbb{E}(T - c) \]",
        r"\[ p(x|y) = p(x) \]",
        r"\[ \sum_{y \in A} p(x, y) = p(x) \]",
        r"$v = 1 - w$ \[ p(w|y) \propto w^2 v \propto w^2 \]",
    ],
)
def test_a_step_that_is_false_as_meant_is_not_passed(statuses, text):
    assert statuses(text)[-1] not in ("proved", "tested")


@pytest.mark.parametrize(
    "text",
    [
        r"\section{A} $AB = BA$ \section{B} The matrices $A$ and $B$",
        r"\[ \operatorname{argmin}_w (w-a)^2 + (w-b)^2 = \frac{a+b}{2} \]",
        r"The vector $y$ and $n$ its length: \[ n (n + 1) = n n + n \]",
        r"\[ P(X > x) = 1 - P(X \le x) \]",
        r"\[ \int p(y|\theta) p(\theta) d\theta = p(y) \]",
        r"\[ (\sum_{i=1}^n x_i)^2 = \sum_{i=1}^n x_i^2 + \sum_{i \ne j} x_i x_j \]",
        r"\[ \frac{n}{n} + \frac{n}{n-1} + \dots + \frac{n}{1} = n \sum_{j=1}^n \frac1j \]",
        r"\[ \E X(X-1) + \E X = \E X^2 \]",
        r"\[ \frac{d}{dt} \frac{1}{g(t)} = -\frac{\frac{d}{dt} g(t)}{g^2(t)} \]",
    ],
)
def test_customary_notation_is_checked(statuses, text):
    assert statuses(text)[-1] in ("proved", "tested")


@pytest.mark.parametrize(
    "text",
    [
        rf"\section{{A}} {DEFINE} \section{{B}} \[ \int_0^1 (p + 2qx) dx = p^2 + 2pq + q^2 \]",
        r"$200 (9.7) = 1941$",
        r"$1:1817 \approx 0.00055$",
        r"$1 - 10^{-3} = 0.\underbrace{999}_{3}$",
        r"$({2e}^{2})^2 = 4 e^4$",
        r"$F(w) = \sum_{i=1}^n w_i + w$ and $F(-1) = F(-2) = 0$",
    ],
)
def test_a_step_that_may_be_right_is_not_reported(checked, text):
    steps = checked(text)

    assert {"refuted", "doubtful"}.isdisjoint(step.status for step in steps)
    assert not any("failed" in step.reason for step in steps)


def test_a_fault_at_one_chain_costs_no_other(statuses, monkeypatch):
    from derive.manuscript.context import document

    readings = document.readings

    def faulty(tokens, context):
        return {}["x"] if tokens[0].text == "7" else readings(tokens, context)

    monkeypatch.setattr(document, "readings", faulty)
    assert statuses("$7 = 3 + 4$ and $1 + 1 = 2$") == ["undecided", "proved"]
