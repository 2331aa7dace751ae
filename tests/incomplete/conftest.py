from functools import cache
from pathlib import Path

import pytest

import derive

MODELS = Path(__file__).parent / "models"


@cache
def _load(name, **options):
    own = MODELS / f"{name}.py"
    return derive.load(own if own.exists() else name, **options)


@pytest.fixture(scope="session")
def load():
    """A catalog model or one of the users' files here, derived once."""
    return _load
