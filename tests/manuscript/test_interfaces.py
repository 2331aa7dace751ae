import json
import subprocess
import sys

import pytest

import derive
from derive.catalog.loading import catalog
from derive.cli import main
from derive.report import render

pytest_plugins = ["pytester"]

PAPER = "$y = x^2$\n\n\\[ (x+1)^2 = x^2 + 2x + 1 \\]\n\\[ (x-1)^2 = x^2 + 2x + 1 \\]\n"
MODEL = """from derive import Model
model = Model("Squares", assume="x real")
model.derive("square", "(x+1)^2").equals("x^2 + 2x + {}")
"""


def test_the_command_exits_1_only_on_a_refuted_step(tmp_path, capsys):
    path = tmp_path / "paper.tex"
    path.write_text(PAPER)
    assert main(["check", str(path)]) == 1
    shown = capsys.readouterr().out
    assert "paper.tex:4:12: refuted" in shown
    assert "1 proved, 0 tested, 1 refuted, 0 doubtful, 0 undecided, 1 skipped" in shown

    path.write_text(PAPER.replace("x-1", "x+1"))
    assert main(["check", str(path)]) == 0
    assert main(["check", str(path), str(tmp_path / "missing.tex")]) == 2


def test_many_files_are_reported_in_order(tmp_path, capsys):
    for i in range(5):
        (tmp_path / f"{i}.md").write_text(f"${i} + {i} = 4$")

    assert main(["check", str(tmp_path), "--json"]) == 1
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert [step["status"] == "proved" for step in steps] == [i + i == 4 for i in range(5)]
    assert {"file", "line", "status", "read_as"} <= steps[0].keys()


@pytest.mark.parametrize("name", catalog())
@pytest.mark.sampled
def test_a_catalog_model_writes_nothing_that_is_refuted(tmp_path, name):
    model = derive.load(name)
    path = tmp_path / "model.tex"
    path.write_text(render(model, "tex"))

    assert derive.check(path).refuted == []


def test_the_plugin_makes_one_test_of_each_chain_but_only_when_asked(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytest.importorskip("derive.manuscript")  # pytester forgets modules, and NumPy loads only once
    pytester.makefile(".md", paper=PAPER)
    pytester.makepyfile(right=MODEL.format(1), wrong=MODEL.format(2))

    def run(*arguments):
        return pytester.runpytest("-p", "pytest_derive", *arguments)

    run().assert_outcomes()
    pytester.makefile(".tex", note="\\[ (a + b)^2 = a^2 + ab + b^2 \\]")
    run("note.tex").assert_outcomes(failed=1)
    run("--derive", "paper.md").assert_outcomes(passed=1, failed=1, skipped=1)
    run("--derive", "right.py", "wrong.py").assert_outcomes(passed=1, failed=1)
    run("-o", "derive_files=*.md right.py").assert_outcomes(passed=2, failed=1, skipped=1)


def test_the_plugin_leaves_the_name_derive_to_a_project_that_does_not_use_it():
    probe = "import sys, pytest_derive; sys.exit('derive' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
