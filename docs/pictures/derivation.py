"""Redraw the README's picture: `python docs/pictures/derivation.py`. It needs TeX and poppler."""

import io
import subprocess
from pathlib import Path

from PIL import Image, ImageOps

from derive import Model
from derive.report import render
from derive.report.pdf import typeset

PAGE = r"""\documentclass{article}\usepackage{amsmath,amssymb}\pagestyle{empty}
\begin{document}%s\end{document}"""


def main() -> None:
    model = Model("Waiting", assume="X ~ Gamma(shape=a, rate=b), t < b")
    result = model.derive("mgf", "E[exp(t*X)]").by_definition().closed_form()
    pdf = typeset(PAGE % render(result, "tex"), {})
    command = ["pdftoppm", "-png", "-gray", "-r", "170", "-singlefile", "-"]
    drawn = subprocess.run(command, input=pdf, stdout=subprocess.PIPE, check=True).stdout
    page = Image.open(io.BytesIO(drawn)).convert("L")
    cropped = ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), 20, "white")
    cropped.save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
