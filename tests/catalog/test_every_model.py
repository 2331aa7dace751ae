import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

import derive
from derive.catalog.loading import catalog
from derive.report.errata import errata_page

load = cache(derive.load)

POINTS = {
    "german-tank": {"N": 30, "k": 4},
    "james-stein": {"d": 5, "lambda": 3},
    "normal-mle": {"n": 6, "mu": 1, "v": 2},
    "randomised-response": {"pi": "0.3", "n": 20},
    "socks": {"x": 15, "y": 6},
    "unfair-game": {"n": 5, "p": "0.45"},
}
SIMULATED = {
    "german-tank": {"mean_maximum", "variance_maximum", "variance_estimator"},
    "james-stein": {"risk", "risk_positive_part", "mean_inverse"},
    "normal-mle": {"bias_v"},
    "randomised-response": {"chance_of_yes", "variance_estimator"},
    "socks": {"two_black"},
    "unfair-game": {"win_probability"},
}


@pytest.mark.parametrize("name", catalog())
def test_every_step_is_proved_or_cites_a_theorem(name):
    statuses = {s.verdict.status for result in load(name).results.values() for s in result.steps}

    assert "proved" in statuses
    assert statuses <= ({"proved", "cited"} if name == "james-stein" else {"proved"})


@pytest.mark.parametrize("name", catalog())
@pytest.mark.sampled
def test_the_document_checks_and_typesets_with_no_overfull_line(name, tmp_path):
    derive.write(load(name), tmp_path / "model.tex")
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "model.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    assert "Overfull" not in (tmp_path / "model.log").read_text(errors="replace")


@pytest.mark.parametrize("name", POINTS)
def test_simulation_agrees_with_the_formulas(name):
    model, point = load(name), POINTS[name]
    simulated = derive.simulate(model, point, size=20_000)
    for result, (mean, error) in simulated.items():
        exact = model[result].function(*(float(point[x.name]) for x in model[result].symbols))

        assert abs(mean - exact) < 4 * error < 0.2 * (abs(exact) or 1), result
    assert SIMULATED[name] <= simulated.keys()


def test_the_errata_page_is_what_the_checks_say():
    page = Path(__file__).parents[2] / "docs" / "errata.md"

    assert page.read_text(encoding="utf-8") == errata_page(map(load, catalog()))
