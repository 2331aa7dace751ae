"""A document as one HTML file that needs no network: MathML, with its plots inline."""

import base64
from html import escape

from derive.model import exhibits
from derive.notation import plain
from derive.notation.latex_printer import LatexPrinter
from derive.notation.mathml import mathml
from derive.notation.tree import Node
from derive.report.alignment import Alignment, Line, aligned
from derive.report.document import Display
from derive.report.writer import DocumentWriter

PAGE = 38.0  # ems for the formulas

STYLE = """
body { max-width: 52em; margin: 3em auto; padding: 0 1em; color: #1a1a1a; background: white;
       font: 17px/1.5 "Latin Modern Roman", "STIX Two Text", Cambria, Georgia, serif; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; }
h1, h2 { font-weight: normal; line-height: 1.2; }
h1 { text-align: center; }
h2 { margin-top: 1.6em; }
.display { display: grid; grid-template-columns: auto 1fr auto; gap: 0.6em 0; margin: 1.1em 0;
           padding: 0.2em 0 0.2em 1em; align-items: baseline; overflow: auto hidden; }
.display math { display: inline math; }
.left { text-align: right; }
.right { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 2em; }
.reason { margin-left: auto; text-align: right; font-size: 0.85em; color: #555; }
.number { min-width: 3em; text-align: right; }
.status { font-variant: small-caps; margin-left: 0.4em; color: #8a5a00; }
.status.proved { color: #1a6b38; }
.status.refuted { color: #b3261e; }
figure { margin: 1.5em 0; text-align: center; overflow-x: auto; }
figure img { width: 38em; max-width: 100%; }
figcaption { font-size: 0.9em; margin: 0.4em 0; }
table { margin: auto; border-collapse: collapse; border-block: 1.5px solid; font-size: 0.95em; }
th { border-bottom: 1px solid; font-weight: normal; }
th, td { padding: 0.25em 0.7em; text-align: left; overflow-wrap: break-word; }
"""


class HtmlWriter(DocumentWriter):
    printer = LatexPrinter()

    def whole(self) -> str:
        title = self.document.title
        name = "".join(x if isinstance(x, str) else plain(x) for x in title) or self.document.slug
        return "\n".join(
            [
                '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f"<title>{escape(name)}</title>\n<style>{STYLE}</style>\n</head>\n<body>",
                *([f"<h1>{self.prose(title)}</h1>"] if title else []),
                *self.blocks(),
                "</body>\n</html>\n",
            ]
        )

    def words(self, text: str) -> str:
        return escape(text)

    def inline(self, node: Node) -> str:
        return mathml(self.printer.show(node), "inline")

    def Heading(self, heading: exhibits.Heading) -> str:
        return f"<h2>{self.prose(heading.title)}</h2>"

    def Paragraph(self, paragraph: exhibits.Paragraph) -> str:
        return f"<p>{self.prose(paragraph.text)}</p>"

    def Plot(self, plot: exhibits.Plot) -> str:
        data = base64.b64encode(self.files.pop(self.saved(plot, "svg"))).decode()
        picture = f'<img alt="A plot" src="data:image/svg+xml;base64,{data}">'
        return f"<figure>{picture}<figcaption>{self.prose(plot.caption)}</figcaption></figure>"

    def Table(self, table: exhibits.Table) -> str:
        header = "".join(f"<th>{self.prose(cell)}</th>" for cell in table.header)
        rows = ["".join(f"<td>{self.prose(cell)}</td>" for cell in row) for row in table.rows]
        body = "\n".join(f"<tr>{row}</tr>" for row in (header, *rows))
        caption = f"<figcaption>{self.prose(table.caption)}</figcaption>"
        return f"<figure>{caption}<table>\n{body}\n</table></figure>"

    def displays(self, displays: list[Display]) -> str:
        return "\n".join(map(self.alignment, aligned(displays, PAGE, self.printer)))

    def alignment(self, alignment: Alignment) -> str:
        return '<div class="display">\n' + "\n".join(map(self.row, alignment.lines)) + "\n</div>"

    def row(self, line: Line) -> str:
        status = f'<span class="status {line.status}">{line.status}</span>' * bool(line.status)
        reason = f'<span class="reason">{self.prose(line.reason)} {status}</span>'
        anchor = f' id="{escape(line.result.name)}"' if line.result else ""
        number = f"({line.result.number})" if line.result else ""
        right = mathml("{}" + line.right)  # the empty group gives a leading sign its spacing
        return (
            f'<div class="left">{mathml(line.left)}</div>'
            f'<div class="right">{right}{reason}</div>'
            f'<div class="number"{anchor}>{number}</div>'
        )
