"""Failures as GitHub's workflow commands, which mark the lines of a pull request."""

import os

from derive.manuscript.results import Report, Step

_LEVELS = {"refuted": "error", "doubtful": "warning"}
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


def annotations(report: Report) -> str:
    """One command a line. The author's text is escaped, so that it cannot begin another."""
    lines = list(map(_annotation, (*report.refuted, *report.doubtful)))
    return "\n".join([*lines, _command("notice", {}, "\n".join(report.summary()))])


def _annotation(step: Step) -> str:
    place = {"file": os.path.relpath(step.file), "line": step.line, "col": step.column}
    message = f"{step.source}\n\nRead as {step.read_as}\n{step.reason}"
    return _command(_LEVELS[step.status], {**place, "title": step.heading}, message)


def _command(level: str, properties: dict[str, object], message: str) -> str:
    escapes = str.maketrans(_IN_PROPERTY)
    listed = ",".join(f"{key}={str(value).translate(escapes)}" for key, value in properties.items())
    return f"::{level} {listed}".rstrip() + f"::{message.translate(str.maketrans(_IN_MESSAGE))}"
