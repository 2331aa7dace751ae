import re
import shutil
import subprocess
from functools import cache
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import sympy

import derive
from derive.report import render

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
NASTY = r"50% of a_b <b>bold</b> \input{secret} $x$ & #1 ~ π"


@cache
def awkward():
    model = derive.Model(NASTY, assume="x > 0", about=NASTY)
    model.section(NASTY)
    model.derive("short", "(x + 1)^2").expand(NASTY)
    x = sympy.Symbol("x")
    long = sympy.expand((3 * x + 7) ** 14) / sympy.expand((2 * x + 5) ** 13)
    model.derive("long", long).factor("a long reason " * 12)
    model.derive("wide", sympy.Matrix([[long, 1], [10**150, sympy.sqrt(1 + long)]]))
    model.table(NASTY, [NASTY, "`x`"], [[NASTY * 4, long], [10**150, 0.25]])
    model.plot(NASTY, lambda: [derive.Curve(NASTY, [0, 1], [0, 1])] * 2, x="`x`", y=NASTY)
    model.erratum(NASTY, printed="x = 1", correct="x > 0", remark=NASTY)
    return model


def compiled(path):
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", path.name]
    subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
    return path.with_suffix(".log").read_text(errors="replace")


@needs_tex
def test_awkward_text_and_long_formulas_typeset_within_the_page(tmp_path):
    derive.write(awkward(), tmp_path / "model.tex")

    assert not re.findall("Overfull.*", compiled(tmp_path / "model.tex"))
    assert r"\input" not in (tmp_path / "model.tex").read_text()


@needs_tex
def test_one_derivation_goes_into_a_paper_under_a_stable_label(tmp_path):
    derive.write(derive.load("german-tank")["variance_maximum"], tmp_path / "variance.tex")
    paper = tmp_path / "paper.tex"
    paper.write_text(
        r"\documentclass{article}\usepackage{amsmath}\begin{document}"
        r"We have \input{variance}\end{document}"
    )

    assert not re.findall("Overfull.*", compiled(paper))
    assert r"\newlabel{german-tanks:variance_maximum}{{1}" in paper.with_suffix(".aux").read_text()


def test_html_keeps_text_as_text_and_needs_no_network():
    page, tags, words = render(awkward(), "html"), [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.handle_data = words.append
    parser.feed(page)

    assert {"math", "img", "table"} <= set(tags)
    assert not {"b", "script", "link"} & set(tags)
    assert NASTY in words
    assert not re.search(r'(src|href)="http', page)
    for formula in re.findall(r"<math.*?</math>", page):
        assert not re.search(r"\\[a-z]{2}", "".join(ElementTree.fromstring(formula).itertext()))


def test_no_mathml_token_holds_an_element_which_a_browser_would_flatten():
    model = derive.Model("Calls", assume="a > 0, b > 0")
    model.define("W(n)", "log(a/b)*n + xbar")
    model.derive("r", "W(a/b)").by_definition()
    formulas = re.findall(r"<math.*?</math>", render(model, "html"))
    elements = [e for formula in formulas for e in ElementTree.fromstring(formula).iter()]
    tokens = [e for e in elements if e.tag.endswith(("}mo", "}mi", "}mn", "}mtext"))]

    assert tokens
    assert not any(map(len, tokens))


def test_markdown_keeps_text_as_text():
    page = render(awkward(), "md")

    assert "<b>" not in page
    assert r"# 50% of a\_b &lt;b&gt;bold&lt;/b&gt; \\input\{secret\} \$x\$" in page
    assert r"\input{" not in page
    assert page.count("$$") % 2 == 0


@pytest.mark.parametrize("suffix", ["tex", "md", "html", pytest.param("pdf", marks=needs_tex)])
def test_output_is_the_same_on_every_run(tmp_path, suffix):
    runs = []
    for folder in (tmp_path / "one", tmp_path / "two"):
        folder.mkdir()
        derive.write(awkward(), folder / f"model.{suffix}")
        runs.append({path.name: path.read_bytes() for path in folder.iterdir()})

    assert runs[0] == runs[1]


def test_without_tex_a_pdf_is_refused_and_the_old_file_stays(tmp_path, monkeypatch):
    (tmp_path / "model.pdf").write_text("old")
    monkeypatch.setenv("PATH", "")

    with pytest.raises(derive.InputError, match="needs pdflatex"):
        derive.write(derive.Model("Empty"), tmp_path / "model.pdf")
    assert (tmp_path / "model.pdf").read_text() == "old"


def test_a_model_and_a_derivation_display_as_mathematics_in_jupyter():
    model = derive.Model("Square")
    result = model.derive("square", "(x + 1)^2").expand()

    assert "x^{2} + 2 x + 1" in result._repr_markdown_()
    assert model._repr_markdown_().startswith("# Square")


def test_a_matrix_that_is_too_wide_is_set_entry_by_entry():
    long = " + ".join(f"a_{k}*b_{k}" for k in range(6))
    model = derive.Model("Wide")
    model.define("J", f"Matrix([[{long}, c], [c, 2*({long})]])")
    text = render(model, "tex")

    assert "J_{1,2} = J_{2,1} &= c" in text
    assert "J_{2,2} &= 2" in text


def test_a_fraction_inside_a_fraction_is_not_a_tower():
    model = derive.Model("Tower")

    assert model.derive("z", "d*sqrt(n/2)/s").latex == r"\frac{d \sqrt{n/2}}{s}"
