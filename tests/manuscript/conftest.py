import pytest

import derive


@pytest.fixture
def checked(tmp_path):
    """The steps of a manuscript with this text."""

    def steps(text, name="paper.tex", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return derive.check(path, **options).steps

    return steps


@pytest.fixture
def statuses(checked):
    return lambda *text, **options: [step.status for step in checked(*text, **options)]
