import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive import InputError

TRUE, FALSE = "(x+1)^2 = x^2 + 2x + 1", "(x+1)^2 = x^2 + 2x + 2"


@pytest.mark.parametrize(
    "layout",
    [
        r"\begin{eqnarray} (x+1)^2 &=& x^2 + 2x + 1 \\[2pt] &=& 1 + x(x+2) \end{eqnarray}",
        r"\begin{alignat}{2} 2x &= x + x &\quad& \text{by (1)} \\ &= 3x - x \end{alignat}",
        r"\begin{multline} (x+1)^2 = x^2 \\ + 2x + 1 = 1 + \\ + x(x+2) \end{multline}",
        r"\begin{align} 3 &= \left( 2 \right. \\ &\quad \left. + 1 \right) = \\ &= 3 \end{align}",
        r"\begin{align} 2 + 2 &= 4 & 3 \cdot 3 &= 9 \end{align}",
        r"\begin{align} 2 + 2 &= 4 \\ -2 - 2 &= -4 \end{align}",
        r"\[ 2 + 2 = 4, \quad\text{and}\quad 3 \cdot 3 \stackrel{(a=b)}{=} 9 \qquad (7) \]",
        r"\[ (x+1)^2 = x^2 + 2x + 1 \] \[ = 1 + x(x+2) \]",
        r"\[ |x| = x = \sqrt{x^2}, \quad x > 0 \]",
        r"\[ |x| = x = \sqrt{x^2} \ \ \ \, x > 0 \]",
        r"\[ |xy| = xy = yx \quad \text{for all } x, y \in (0, \infty) \]",
        r"\[ (-1)^{2k} = 1 = 1^k \quad (k = 0, 1, \dots, n) \]",
        r"\def\E{{\mathbb E}} $\E[2X] = 2 {\rm E}(X) = \mathop{\mathrm{E}}[X + X]$",
        r"\def\beq{\begin{equation}} \def\eeq{\end{equation}} \beq 1+1 = 2 = 4/2 \eeq",
        r"\newcommand{\sq}[2][2]{(#2)^#1} \def\two{2} $\sq{x} = x^\two$ $\sq[3]{x} = x^3$",
        r"\let\old\frac \renewcommand\frac[2]{\old{#2}{#1}} $\frac12 = 2$ $\old12 = 1/2$",
        r"\DeclarePairedDelimiter\abs{\lvert}{\rvert} $\abs{-2} = 2 = \abs*{2}$",
    ],
)
def test_layout_does_not_change_the_steps(statuses, layout):
    assert statuses(layout, strict=True) == ["proved", "proved"]


def test_comments_and_verbatim_text_hold_no_mathematics(statuses):
    text = rf"""% ${FALSE}$
    \verb|${FALSE}$| costs \$5. \begin{{verbatim}} ${FALSE}$ \end{{verbatim}}
    \iffalse ${FALSE}$ \fi ${TRUE}$ \end{{document}} ${FALSE}$"""

    assert statuses(text) == ["proved"]


@pytest.mark.parametrize("name", ["a.md", "a.qmd", "a.Rmd"])
def test_markdown_code_and_prices_hold_no_mathematics(checked, name):
    text = f"It is $5 or $10, `${FALSE}$`.\n\n```{{r}}\na$b = c$d\n```\n\n"
    text += f"> $$\n> {TRUE}\n> $$\n\n```math\n{TRUE}\n```\n$1/2 = 50%$ $x\\_1 + x\\_1 = 2x\\_1$"

    found = [(step.line, step.status) for step in checked(text, name)]
    assert found == [(line, "proved") for line in (8, 12, 14, 14)]


def test_a_notebook_step_has_its_line_in_the_file(checked):
    cells = [
        {"cell_type": "code", "source": [f"'${FALSE}$'"]},
        {
            "cell_type": "markdown",
            "source": ["Café\n", "$$\n", rf"\displaystyle {FALSE}" + "\n", "$$"],
        },
    ]
    text = json.dumps({"cells": cells}, indent=1)

    (step,) = checked(text, "a.ipynb")
    assert step.status == "refuted"
    assert "displaystyle" in text.splitlines()[step.line - 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ends_change_nothing(checked, encoding, newline):
    text = f"% Café\n$2 × 3 = 6$\n\\[ {FALSE} \\]\n".replace("\n", newline)

    found = [(step.line, step.status) for step in checked(text.encode(encoding))]
    assert found == [(2, "proved"), (3, "refuted")]


def test_inputs_are_followed_only_within_the_folder(checked, tmp_path):
    (tmp_path / "book" / "parts").mkdir(parents=True)
    (tmp_path / "outside.tex").write_text(f"${FALSE}$")
    (tmp_path / "book" / "parts" / "one.tex").write_text("\\def\\two{2}\n$1 + 1 = \\two$")

    steps = checked(r"\input{parts/one} \input{../outside} $\two = 1 + 1$", "book/main.tex")
    assert [step.status for step in steps] == ["proved", "skipped", "proved"]
    assert (steps[0].file.endswith("one.tex"), steps[0].line) == (True, 2)


def test_comments_state_assumptions_and_skip_a_display(statuses):
    text = f"$|x| = x$\n% derive: assume x > 0\n$|x| = x$\n% derive: skip\n\\[ {FALSE} \\]\n"
    text += f"${FALSE}$ % derive: skip\n${FALSE}$\n% derive: assume x < 0\n$|x| = -x$"

    expected = ["refuted", "proved", "skipped", "skipped", "refuted", "proved"]
    assert statuses(text, strict=True) == expected


@pytest.mark.parametrize("broken", [r"\[ \frac{1}{2 = 3 \]", "$x = {1$", "$x = 1\n\n", r"\[ x = 1"])
def test_a_broken_formula_costs_only_itself(statuses, broken):
    assert statuses(f"{broken} \\[ {FALSE} \\]") == ["skipped", "refuted"]


@pytest.mark.parametrize(
    ("text", "name", "complaint"),
    [
        (r"\def\a{\b} \def\b{\a} $\a = 1$", "a.tex", r"a.tex:1: \\[ab] never finishes"),
        (r"\newcommand\a[1]{\a{#1#1}} $\a{x} = 1$", "a.tex", "never finishes"),
        ("\n\\input{a}", "a.tex", "a.tex:2: a.tex is input in a loop"),
        ("% derive: asume x > 0", "a.tex", "Did you mean assume"),
        ("\n% derive: assume x >\n$x = 1$", "a.tex", "a.tex:2"),
        ("{}", "a.ipynb", "not a Jupyter notebook"),
        (bytes(range(256)), "a.md", "not a text file"),
        ("", "a.docx", r"\.tex"),
    ],
)
def test_bad_input_is_refused_with_its_place(checked, text, name, complaint):
    with pytest.raises(InputError, match=complaint):
        checked(text, name)


def test_nothing_in_a_manuscript_is_executed(statuses, tmp_path):
    mark = tmp_path / "mark"
    text = rf"\write18{{touch {mark}}} $__import__('os').system('touch {mark}') = 0$"
    text += " $9^{9^{9^9}} = 1$"

    assert "proved" not in statuses(text, strict=True)
    assert not mark.exists()


PIECES = r"$ \[ \] x n 2 0.5 ^ _ { } ( ) = < + - / , & \\ \quad \sum \frac \text \def \in \dots E"


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES.split()), max_size=14).map(" ".join))
def test_nonsense_never_crashes(checked, text):
    assert not any("failed" in step.reason for step in checked(rf"\[ {text} \]"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"```{{proof}}\n\\[ {FALSE} \\]\n```", "a.Rmd"),
        (f"````{{exercise}}\n```{{code-cell}}\n$1 = 2$\n```\n${FALSE}$\n````", "a.md"),
        (f"```{{math}}\n:label: square\n\n{FALSE}\n```", "a.md"),
        (f"- In a list:\n\n  ```{{note}}\n  {{math}}`{FALSE}`\n  ```", "a.md"),
        (f"::: {{.proof}}\n$$ {FALSE} $$ {{#eq-a}}\n:::", "a.qmd"),
        (f"\\begin{{equation}} {FALSE} (\\#eq:a) \\end{{equation}}", "a.Rmd"),
        (f"<<a>>=\nd$x = d$y\n@\n\\Sexpr{{d$x}} ${FALSE}$", "a.Rnw"),
    ],
)
def test_a_step_in_a_block_is_found_on_its_line(checked, text, name):
    (step,) = checked(text, name)

    assert step.status == "refuted"
    assert FALSE in text.splitlines()[step.line - 1]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r"\import{parts/}{one}", "a.tex"),
        (r"\subfile{parts/one.tex}", "a.tex"),
        (r"\newcommand{\chap}[1]{\newpage\input{parts/#1}} \chap{one}", "a.tex"),
        (r"\def\here{parts} \def\a#1{\b{#1}} \def\b#1{\include{\here/#1}} \a{one}", "a.tex"),
        ("{{< include parts/one.tex >}}", "a.qmd"),
        ("```{include} parts/one.tex\n```", "a.md"),
    ],
)
def test_an_included_file_is_read_or_is_an_error(statuses, tmp_path, text, name):
    with pytest.raises(InputError, match=r"1: parts/one.* no such file"):
        statuses(text, name)

    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "one.tex").write_text(f"${FALSE}$")
    assert statuses(text, name) == ["refuted"]


def test_a_missing_file_may_be_skipped_by_a_comment(statuses):
    assert statuses(f"\\input{{later}} % derive: skip\n${FALSE}$") == ["skipped", "refuted"]


@pytest.mark.parametrize(
    ("macros", "name"),
    [
        (r"\newcommandx{\half}[2][2=2]{\frac{#1}{#2}\xspace}", "macros.sty"),
        (r"\NewDocumentCommand{\half}{m O{2}}{\frac{#1}{#2}}", "macros.tex"),
        (r'MathJax = {tex: {macros: {RR: "{\\bf R}", half: ["\\frac{#1}{2}", 1]}}};', "config.js"),
        ("math:\n  '\\half': '\\frac{#1}{2}'\n", "site.yml"),
    ],
)
def test_macros_come_from_a_file(statuses, tmp_path, macros, name):
    (tmp_path / name).write_text(macros)
    text = r"$\half{6} = 3$ and $\half{6} = 2$"

    assert statuses(text, "a.md", macros=tmp_path / name) == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("name", "main", "text"),
    [
        (
            "main.tex",
            "parts/one.tex",
            "\\documentclass{book}\\def\\two{2}\\begin{document}\n\\include{parts/one}\n",
        ),
        ("_config.yml", "parts/one.md", "macros:\n  two: '{2}'\n"),
        ("parts/_output.yml", "parts/one.Rmd", "in_header: head.tex"),
        ("index.Rmd", "one.Rmd", r"\newcommand{\two}{2}"),
    ],
)
def test_a_chapter_checked_alone_has_the_macros_of_its_book(statuses, tmp_path, name, main, text):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/head.tex").write_text(r"\def\two{2}")
    (tmp_path / name).write_text(text)
    if name == "index.Rmd":
        (tmp_path / "_bookdown.yml").write_text("book_filename: notes\n")

    assert statuses(r"$\two + 2 = 4$ and $\two + 2 = 7$", main) == ["proved", "refuted"]


def test_a_file_above_the_document_is_read_within_its_repository(statuses, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "head.tex").write_text(r"\def\two{2}")
    text = r"\input{../head} $\two + \cancel{2} = 4$"

    assert statuses(text, "parts/one.tex") == ["skipped", "skipped"]
    (tmp_path / ".git").mkdir()
    assert statuses(text, "parts/one.tex") == ["proved"]


def test_a_word_of_the_prose_is_no_product_of_its_letters(checked):
    steps = checked(r"The MSE is at most $MSE = \frac{SD(X)}{at} + sin(x)$.")

    assert steps[0].read_as == "MSE = SD(X)/(a*t) + sin(x)"


def test_three_full_stops_are_dots_and_a_length_is_layout(statuses):
    assert statuses(r"$1 + 2 + ... + n \hskip 2pt = \rule[-1ex]{0pt}{5pt} n(n+1)/2$") == ["proved"]
    assert statuses(r"$8/9 = 88.88...\%$") == ["skipped"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (r"$\pi(0.2) = 0.6$", "skipped"),
        (r"$\pi(3)^2 = 9\pi$", "proved"),
        (r"$u = \sqrt x$ in $\int u \, du = 1$, so $du = \frac12 x^{-1/2} dx$", "skipped"),
        (r"$\Delta x \Delta x = \Delta x^2$", "proved"),
        (r"$E(X - a)(Y - b) = E(XY) - aE(Y) - bE(X) + ab$", "proved"),
    ],
)
def test_a_letter_before_a_bracket_or_a_letter_need_not_multiply_it(statuses, text, status):
    assert statuses(text)[-1] == status


def test_a_line_after_intertext_is_a_step_and_no_range(statuses):
    text = r"\begin{align} 2x &= x + x \intertext{When it is squared,} (2x)^2 &= 4x^2 \end{align}"

    assert statuses(text) == ["proved", "proved"]
