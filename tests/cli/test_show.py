import json

import pytest

from derive.cli import main

RETRIES = '''"""How many attempts does it take to succeed once?"""

from derive import Model

model = Model("Retries", assume="0 < p < 1")
model.variable("K", pmf="p*(1-p)^(k-1)", support="1 <= k")
model.derive("mean_attempts", "E[K]").by_definition().equals("{line}")
'''


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*words):
        status = main(words)
        return status, *capsys.readouterr()

    return command


def test_the_catalog_is_listed(run):
    status, out, _ = run("list")

    assert status == 0
    assert {"shaved-dice", "german-tank"} <= {line.split()[0] for line in out.splitlines()}


@pytest.mark.parametrize(
    ("words", "loss"),
    [(["--at", "a=1/6"], "83/120"), (["--at", "b=1/6", "--with", "shaved=3,4"], "23/30")],
)
def test_a_value_is_an_exact_fraction(run, words, loss):
    status, out, _ = run("show", "shaved-dice", "--json", *words)
    result = json.loads(out)["results"]["information_loss"]

    assert (status, result["value"], result["status"]) == (0, loss, "proved")


def test_a_model_file_works_in_place_of_a_name(run, tmp_path):
    (tmp_path / "retries.py").write_text(RETRIES.format(line="1/p"))
    status, out, _ = run("show", "retries.py", "--at", "p=1/sqrt(2)")

    assert status == 0
    assert "How many attempts" in out
    assert "1.41421356237309" in out


def test_a_false_step_exits_1_and_leaves_the_old_output_whole(run, tmp_path):
    (tmp_path / "retries.py").write_text(RETRIES.format(line="(1-p)/p"))
    (tmp_path / "out.tex").write_text("old")
    status, _, err = run("show", "retries.py", "-o", "out.tex")

    assert status == 1
    assert err.startswith("retries.py:7: step 2 of mean_attempts is false.")
    assert (tmp_path / "out.tex").read_text() == "old"


def test_a_step_that_is_not_proved_exits_3(run, tmp_path):
    (tmp_path / "open.py").write_text(
        "from derive import Model\nmodel = Model('Open')\n"
        "model.derive('r', 'Integral(x^x, (x, 0, 1))').closed_form()\n"
    )
    status, _, err = run("show", "open.py")

    assert status == 3
    assert "open.py:3: step 1 of r is undecided." in err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (RETRIES.format(line="1/(p"), "bad.py:7: column 3"),
        ("x = 1\nmodel = undefined\n", "bad.py:2: NameError"),
        ("def (", "bad.py, line 1"),
        ("x = 1", "must set `model = Model"),
    ],
    ids=["formula", "name", "syntax", "no model"],
)
def test_a_broken_model_file_is_reported_by_its_line(run, tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    status, _, err = run("show", "bad.py")

    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["shwo"], "Did you mean show?"),
        (["show", "shaved-dise"], "Did you mean shaved-dice?"),
        (["show", "shaved-dice", "--jsn"], "Did you mean --json?"),
        (["show", "shaved-dice", "--with", "shave=1,6"], "Did you mean shaved?"),
        (["show", "shaved-dice", "--with", "dice=two"], "whole number"),
        (["show", "shaved-dice", "--with", "dice"], "NAME=VALUE"),
        (["show", "german-tank", "--at", "n=3"], "Did you mean N?"),
        (["show", "german-tank", "--at", "N=3", "--at", "k=4"], "assumes k <= N"),
        (["show", "german-tank", "--at", "N=3.5"], "N is an integer"),
        (["show", "german-tank", "--at", "N=9^9^9"], "too large"),
        (["show", "german-tank", "-o", "out.docx"], "must end in"),
        (["show", "german-tank", "-o", "nowhere/out.txt"], "no folder"),
        (["show", "missing.py"], "no model file"),
        (["show"], "MODEL"),
    ],
)
def test_bad_input_exits_2_with_advice(run, words, message):
    status, out, err = run(*words)

    assert (status, out) == (2, "")
    assert message in err
