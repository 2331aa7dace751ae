"""The manuscript as one web page, with each step marked and its evidence a click away.

The author's text is always escaped, and the page has no script.
"""

import re
from collections import defaultdict
from contextlib import suppress
from html import escape
from pathlib import Path

from derive.errors import InputError
from derive.manuscript.reading.sources import Source
from derive.manuscript.results import FAILS, Report, Step
from derive.notation import latex, read
from derive.notation.mathml import mathml

_SIGN = re.compile(r"\\[A-Za-z]+|.|")
_PLAIN = re.compile(r"[\w +*/^().,=<>\[\]|-]+")
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>derive check</title>
<style>
body { max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1a1a1a; background: white;
       font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1, h2 { font-weight: 500; }
pre, code, .line { font: 13px/1.7 ui-monospace, monospace; white-space: pre-wrap; }
.proved { --ink: #1a6b38; --tint: #d5f0dd; }
.tested { --ink: #14607a; --tint: #d6eef6; }
.refuted { --ink: #b3261e; --tint: #fbd5d2; }
.doubtful { --ink: #8a5a00; --tint: #ffe9b3; }
.undecided { --ink: #5b469c; --tint: #e6e0f7; }
.skipped { --ink: #666; --tint: #eee; }
button, mark, .key { font: inherit; color: var(--ink); background: var(--tint); padding: 0 0.35em;
                     border: 1px solid var(--ink); border-radius: 3px; }
button { cursor: pointer; line-height: 1.3; }
button.refuted::after { content: " ✗"; }
button.doubtful::after { content: " ?"; }
.line { padding-left: 4.5em; min-height: 1.7em; position: relative; scroll-margin-top: 30vh; }
.line::before { content: attr(data-line); position: absolute; left: 0; width: 3.5em;
                text-align: right; color: #888; }
.line:target { background: #fff8dc; }
article, [popover] { border: 1px solid #ddd; border-left: 4px solid var(--ink);
                     padding: 0.4em 1em; }
article { margin: 1em 0; }
[popover] { max-width: min(46em, 85vw); box-shadow: 0 4px 24px #0004; }
article p, [popover] p, pre { margin: 0.4em 0; }
math { font-size: 1.1em; margin-left: 0.5em; }
.legend { color: #555; font-size: 0.9em; }
article p, [popover] p { overflow: auto hidden; }
strong { color: var(--ink); }
</style>
<h1>derive check</h1>"""
_LEGEND = """<p class="legend">A <b>refuted</b> step is false as it stands. A <b>doubtful</b> one
fails, but the text around it may account for that. <b>Undecided</b> and <b>skipped</b> steps were
not checked. Click a sign in the text below for its evidence.</p>"""


def page(report: Report) -> str:
    """The summary, the failures, and then the text of each file."""
    files: dict[str, list[tuple[int, Step]]] = defaultdict(list)
    for number, step in enumerate(report.steps):
        files[step.file].append((number, step))
    places = {file: number for number, file in enumerate(files)}
    keys = (f'<span class="key {name}">{n} {name}</span>' for name, n in report.totals.items())
    parts = [_HEAD, f"<p>{' '.join(keys)}</p>", _LEGEND]
    parts += [f"<div>{escape(line)}</div>" for line in report.summary()[1:]]
    for step in (*report.refuted, *report.doubtful):
        link = f'<a href="#f{places[step.file]}-{step.line}">{escape(step.file)}:{step.line}</a>'
        parts.append(f'<article class="{step.status}">{link}{_evidence(step)}</article>')
    for file, steps in files.items():
        parts += [f"<h2>{escape(file)}</h2>", *_lines(Source(Path(file)), places[file], steps)]
    for number, step in enumerate(report.steps):
        parts.append(f'<div popover id="s{number}" class="{step.status}">{_evidence(step)}</div>')
    return "\n".join([*parts, "</html>\n"])


def _lines(source: Source, place: int, steps: list[tuple[int, Step]]) -> list[str]:
    """The lines of a file, with a button in place of each sign."""
    pieces, done = [], 0
    for number, step in sorted(steps, key=lambda pair: pair[1].offset):
        sign = _sign(source.text, step.offset) if step.offset >= done else ""
        pieces += [
            escape(source.text[done : step.offset]),
            f'<button class="{step.status}" popovertarget="s{number}" title="{step.status}">'
            f"{escape(sign) or '·'}</button>",
        ]
        done = max(done, step.offset + len(sign))
    marked = "".join([*pieces, escape(source.text[done:])]).split("\n")
    starts = [0, *(match.end() for match in re.finditer("\n", source.text))]
    return [
        f'<div class="line" id="f{place}-{line}" data-line="{line}">{text}</div>'
        for line, text in zip(map(source.line, starts), marked)
    ]


def _sign(text: str, offset: int) -> str:
    match = _SIGN.match(text, offset)
    return match[0] if match else ""


def _typeset(formula: str) -> str:
    """MathML, unless the formula quotes the author's TeX or has an unknown function."""
    with suppress(InputError):
        if _PLAIN.fullmatch(formula):
            return mathml(rf"\displaystyle {latex(read(formula))}", "inline")
    return ""


def _evidence(step: Step) -> str:
    parts = [f"<p><strong>{escape(step.heading)}</strong></p>"]
    if step.source and step.status in FAILS:
        at = step.offset - step.source_offset
        sign = _sign(step.source, at)
        before, after = escape(step.source[:at]), escape(step.source[at + len(sign) :])
        parts.append(f"<pre>{before}<mark>{escape(sign)}</mark>{after}</pre>")
    if step.read_as:
        typeset = _typeset(step.read_as) if step.status in FAILS else ""
        parts.append(f"<p>Read as {typeset or f'<code>{escape(step.read_as)}</code>'}</p>")
    return "".join([*parts, f"<p>{escape(step.reason)}</p>"])
