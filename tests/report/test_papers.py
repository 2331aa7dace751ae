"""Results in someone's own paper: macros, bare fragments, two columns, Quarto and --check."""

import re
import subprocess
import sys

import pytest

import derive
from derive.cli import main
from derive.report import render
from tests.report.test_documents import awkward, compiled, needs_tex

SERIES = """from derive import Model
model = Model("Series", assume="n nonnegative integer")
model.derive("partial_sum", "Sum(r^k, (k, 0, n))").equals("(1 - r^(n+1))/(1 - r)", "telescope")
"""


def paper(folder, body, preamble="", options=""):
    path = folder / "paper.tex"
    path.write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{amsmath}}{preamble}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    return compiled(path)


@pytest.fixture
def series(tmp_path):
    (tmp_path / "series.py").write_text(SERIES)
    return tmp_path / "series.py"


@needs_tex
def test_a_macro_gives_the_last_line_and_refuses_what_is_unknown_or_ambiguous(tmp_path):
    for title, start in (("One", "(x + 1)^2"), ("Two", "(x + 2)^2")):
        model = derive.Model(title)
        model.derive("the_square", start).expand()
        derive.write(model, tmp_path / f"{title}.sty")
    shown = r"\section{\derived{the_square}}$y = \derived{the_square}$"

    assert "{x^{2} + 2 x + 1}" in (tmp_path / "One.sty").read_text()
    paper(tmp_path, shown, r"\usepackage{One}")
    paper(tmp_path, r"\derived{two:the_square}", r"\usepackage{One,Two}")
    for body, packages in ((r"\derived{square}", "One"), (shown, "One,Two")):
        with pytest.raises(subprocess.CalledProcessError):
            paper(tmp_path, body, rf"\usepackage{{{packages}}}")
        assert "Package derive Error" in (tmp_path / "paper.log").read_text()


@needs_tex
@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("options", ["", "twocolumn", "twocolumn,11pt"])
@pytest.mark.sampled
def test_fragments_fit_their_column(tmp_path, options, bare):
    results = [*derive.load("german-tank").results.values(), awkward()["long"]]
    for i, result in enumerate(results):
        derive.write(result, tmp_path / f"part{i}.tex", bare=bare)
    body = "\n\n".join(rf"Then \input{{part{i}}}" for i in range(len(results)))

    assert not re.findall("Overfull .hbox.*", paper(tmp_path, body, options=options))


@pytest.mark.parametrize("kind", ["text", "tex", "md", "qmd", "html"])
def test_bare_drops_reasons_and_verdicts_and_keeps_conditions(series, kind):
    full, bare = (render(derive.load(series), kind, bare=x).split("<body>")[-1] for x in (0, 1))

    assert all(word in full for word in ("telescope", "proved", "where"))
    assert not re.search("telescope|proved", bare)
    assert "where" in bare


def test_quarto_gets_a_label_and_no_number_of_ours(series):
    page = render(derive.load(series), "qmd")

    assert "\n$$ {#eq-partial_sum}\n" in page
    assert "(1)" not in page


def test_check_writes_nothing_and_fails_on_a_stale_file(series, capsys):
    target = series.with_name("results.sty")
    command = ["show", str(series), "-o", str(target)]

    assert main([*command, "--check"]) == 1
    assert not target.exists()
    assert main(command) == 0
    target.write_bytes(written := target.read_bytes().replace(b"\n", b"\r\n"))
    assert main([*command, "--check"]) == 0
    series.write_text(SERIES.replace("(1 - r^(n+1))/(1 - r)", "(r^(n+1) - 1)/(r - 1)"))
    assert main([*command, "--check"]) == 1
    assert target.read_bytes() == written
    assert "results.sty is stale" in capsys.readouterr().err
    assert main([*command[:2], "--check"]) == 2


def test_a_terminal_gets_colour_and_a_summary(series, capsys, monkeypatch):
    main(["show", str(series)])
    piped = capsys.readouterr().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    main(["show", str(series)])
    shown = capsys.readouterr().out

    assert not re.search("\x1b|In short", piped)
    assert "[\x1b[32mproved\x1b[0m]" in shown
    assert shown.endswith("partial_sum = (1 - r^(n + 1))/(1 - r), where r != 1\n")


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])

    assert capsys.readouterr().out == f"derive {derive.__version__}\n"
