import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent


def kinds(notebook):
    """What each cell shows: a stored notebook must not fall behind the code."""
    outputs = [cell.get("outputs", []) for cell in notebook.cells]
    return [
        {kind for output in shown for kind in output.get("data", ["text"])} for shown in outputs
    ]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.sampled
def test_a_notebook_runs_and_is_stored_with_its_output(path, tmp_path):
    stored, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    NotebookClient(fresh, timeout=120).execute(
        cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(ROOT)}
    )

    assert any(kinds(stored))
    assert kinds(fresh) == kinds(stored)
