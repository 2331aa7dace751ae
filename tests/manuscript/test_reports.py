import json
from html.parser import HTMLParser

import pytest

from derive.cli import main

HOSTILE = "<script>alert(1)</script>\n\\[ 2 + 2 = 5 % <img src=x>\n::error::x\n\\]"


@pytest.fixture
def run(tmp_path, capsys):
    """The exit status and the output of the command on a manuscript with this text."""

    def command(text, *options, name="paper.tex"):
        (tmp_path / name).write_text(text)
        return main(["check", str(tmp_path / name), *options]), capsys.readouterr().out

    return command


def test_a_doubtful_step_is_shown_first_in_decimals_and_exits_0(run):
    status, shown = run("$1 + 1 = 2$\nSo $0.28 + 0.27 = 0.56$")

    assert status == 0
    assert shown.splitlines()[0].endswith("paper.tex:2:17: doubtful")
    assert "  | 0.28 + 0.27 = 0.56\n  |             ^\n" in shown
    assert "left side is 0.55 and" in shown


def test_a_counterexample_names_nothing_that_the_author_did_not_write(run):
    _, shown = run(r"$Var(X) = E[X^2] + E[X]^2$", "--json")

    assert json.loads(shown)["totals"]["refuted"] == 1
    assert "drawn" not in shown
    assert "outcome" not in shown


def test_the_summary_says_what_was_not_read(run):
    text = "$\\foo = 1$ $\\foo x = 2$ $\\baz = 3$\n\n```{riddle}\n$$ 1 = 2 $$\n```\n"
    _, shown = run(text, name="a.md")

    assert "4 of the skipped could not be read" in shown
    assert "a.md:3: a riddle block" in shown
    assert r"Unknown macros: \foo (2), \baz (1)." in shown


def test_the_page_marks_each_step_and_keeps_the_text_as_text(run, tmp_path):
    run(HOSTILE + " $1 < 1 + 1$", "-o", str(tmp_path / "report.html"))
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))

    buttons = [found for tag, found in tags if tag == "button"]
    assert [button["class"] for button in buttons] == ["refuted", "proved"]
    assert {b["popovertarget"] for b in buttons} == {x["id"] for _, x in tags if "popover" in x}
    assert {"script", "img"}.isdisjoint(tag for tag, _ in tags)
    assert "<script>alert(1)</script>" in "".join(words)


def test_an_annotation_is_one_line_whatever_the_text(run):
    status, shown = run(
        "\\[ 2 + 2 % 50%\n% ::error::x\n = 5 \\]", "--format", "github", name="a,b.tex"
    )
    error, notice = shown.splitlines()

    assert status == 1
    assert error.startswith("::error file=")
    assert "a%2Cb.tex,line=3,col=2,title=refuted:: 2 + 2 %25 50%25%0A" in error
    assert notice.startswith("::notice::1 step")
