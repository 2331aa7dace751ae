"""Manuscripts and model files as tests, one for each chain.

`pytest_derive.py` holds the options, and loads this module for a run that uses them.
"""

from collections.abc import Generator, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from derive.errors import FalseStep, InputError

_MANUSCRIPTS = (".tex", ".md", ".qmd", ".rmd", ".rnw", ".ipynb")


class Plugin:
    """The hooks, which are registered only for a run that uses them."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            outcome.force_result(_collectors(file_path, parent, outcome.get_result()))


def _collectors(file_path: Path, parent: pytest.Collector, others: list[Any]) -> list[Any]:
    config, suffix = parent.config, file_path.suffix.lower()
    named = parent.session.isinitpath(file_path) and (
        config.getoption("derive") or suffix == ".tex"
    )
    if not (named or any(map(file_path.match, config.getini("derive_files")))):
        return others
    if suffix in _MANUSCRIPTS:
        return [*others, Manuscript.from_parent(parent, path=file_path)]
    if suffix == ".py" and not any(map(file_path.match, config.getini("python_files"))):
        return [ModelFile.from_parent(parent, path=file_path)]
    return others


class ChainItem(pytest.Item):
    """A chain that has been checked. It fails if refuted, and is skipped if nothing in it holds."""

    def __init__(self, *, statuses: set[str], details: str, line: int = 1, **node: Any) -> None:
        super().__init__(**node)
        self.statuses, self.details, self.line = statuses, details, line

    def runtest(self) -> None:
        if "refuted" in self.statuses:
            pytest.fail(self.details, pytrace=False)
        if self.statuses.isdisjoint({"proved", "tested", "cited"}):
            pytest.skip(self.details)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name


class Manuscript(pytest.File):
    """A LaTeX or Markdown file, or a notebook."""

    def collect(self) -> Iterator[ChainItem]:
        from derive.manuscript import check

        assume, model, strict = (
            self.config.getoption(f"derive_{name}") or self.config.getini(f"derive_{name}")
            for name in ("assume", "model", "strict")
        )
        try:
            report = check(self.path, assume, model or None, strict)
        except (InputError, FalseStep) as error:
            raise self.CollectError(str(error)) from None
        for number, group in groupby(report.steps, lambda step: step.chain):
            steps = list(group)
            yield ChainItem.from_parent(
                self,
                name=f"chain{number}-line{steps[0].line}",
                line=steps[0].line,
                statuses={step.status for step in steps},
                details="\n\n".join(map(str, [s for s in steps if s.status == "refuted"] or steps)),
            )


class ModelFile(pytest.File):
    """A Python file that builds a model."""

    def collect(self) -> Iterator[ChainItem]:
        from derive.catalog.loading import load

        try:
            model = load(self.path)
        except FalseStep as error:
            yield ChainItem.from_parent(
                self, name="model", statuses={"refuted"}, details=str(error)
            )
            return
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for name, chain in model.results.items():
            verdict = chain.verdict
            yield ChainItem.from_parent(
                self, name=name, statuses={verdict.status}, details=str(verdict)
            )
