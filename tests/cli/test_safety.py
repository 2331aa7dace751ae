import multiprocessing
import runpy
import signal
import sys
import time
from pathlib import Path

import pytest

import derive
from derive.cli import main
from derive.manuscript import batch

MODEL = """
from derive import Model
model = Model("Square")
model.derive("square", "(x + 1)^2").equals("x^2 + 2*x + 1")
"""
DATA = Path(derive.__file__).parent / "catalog" / "data"


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_export_does_not_overwrite_its_model(tmp_path, capsys, link):
    model = target = tmp_path / "m.py"
    model.write_text(MODEL)
    if link:
        getattr(target := tmp_path / "link.py", link)(model)

    assert main(["export", str(model), "-o", str(target)]) == 2
    assert "input of this run" in capsys.readouterr().err
    with pytest.raises(ValueError, match="input of this run"):
        derive.export(derive.load(model), target)
    assert model.read_text() == target.read_text() == MODEL


def test_export_does_not_overwrite_a_model_that_was_imported(tmp_path):
    (path := tmp_path / "m.py").write_text(MODEL)

    with pytest.raises(ValueError, match="input of this run"):
        derive.export(runpy.run_path(str(path))["model"], path)


def test_a_script_does_not_export_over_itself(tmp_path):
    text = "import derive\nderive.export('x + 1', __file__, '0 < x < 1')\n"
    (script := tmp_path / "script.py").write_text(text)

    with pytest.raises(ValueError, match="input of this run"):
        runpy.run_path(str(script))
    assert script.read_text() == text


def test_a_plot_does_not_overwrite_the_data_but_may_follow_another_command(tmp_path):
    (data := tmp_path / "fit-likelihood.svg").write_text("1,125\n2,18\n3,20\n4,34\n")
    (other := tmp_path / "other.csv").write_text(data.read_text())
    plot = ["--plot", str(tmp_path / "fit.svg")]

    assert main(["fit", "linkage", str(data), *plot]) == 2
    assert data.read_text() == other.read_text()
    assert main(["fit", "linkage", str(other), *plot]) == 0


def test_each_model_imports_the_file_beside_it(tmp_path):
    for title in ("first", "second"):
        (folder := tmp_path / title).mkdir()
        (folder / "shared_names.py").write_text(f"TITLE = {title!r}")
        (folder / "m.py").write_text(
            "from shared_names import TITLE\n" + MODEL.replace('"Square"', "TITLE")
        )

        assert derive.load(folder / "m.py").title == title
        assert main(["export", str(folder / "m.py"), "-o", str(folder / "shared_names.py")]) == 2
        assert str(folder) not in sys.path


@pytest.mark.parametrize("option", ["--level=1e-20", "--level=0.999999999999999", "--seed=-1"])
def test_a_number_out_of_range_is_bad_input(option, capsys):
    assert main(["fit", "linkage", str(DATA / "linkage.csv"), option]) == 2
    assert "must" in capsys.readouterr().err


def _stall(path, *_, **__):
    if path.name == "0.md":
        return path
    return time.sleep(600)


@pytest.mark.skipif(multiprocessing.get_start_method() != "fork", reason="the stub must be forked")
def test_an_interrupted_folder_check_stops_its_workers(monkeypatch):
    monkeypatch.setattr(batch, "check", _stall)
    outcomes = batch.check_each([Path(f"{k}.md") for k in range(6)], "", None, False)
    next(outcomes)
    workers = multiprocessing.active_children()

    with pytest.raises(KeyboardInterrupt):
        outcomes.throw(KeyboardInterrupt)
    assert -signal.SIGTERM in [worker.exitcode for worker in workers]
