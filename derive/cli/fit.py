"""Fit a model to a table of data."""

from argparse import ArgumentParser, Namespace

from derive.cli.common import add_model, load_model, pairs, print_json

VALUES = ("test", "start", "fix")  # the options that take NAME=VALUE
NOT_FOR_THE_FIT = ("run", "model", "options", "assume", "data", "json", "plot")


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help="a CSV, TSV or .xlsx file")
    add("--assume", metavar="TEXT", help='for a model in one line, such as "K > 0"')
    add("--outcome", metavar="COLUMN", help="the column of outcomes, by name or position")
    add("--count", metavar="COLUMN", help="the column of counts, or none")
    add("--group", metavar="COLUMN", help="for shrinkage: the column of groups")
    add("--drop-missing", action="store_const", const=True, help="leave out incomplete rows")
    add("--level", type=float, help="the level of intervals (default 0.95)")
    add("--test", action="append", metavar="SYMBOL=VALUE", help="test a value, such as a=1/6")
    add("--fix", action="append", metavar="SYMBOL=VALUE", help='hold a value, as "a[placebo]=0"')
    add("--of", action="append", metavar="FORMULA", help='also estimate, say, "exp(b)"')
    add("--sandwich", action="store_const", const=True, help="add robust standard errors")
    add("--profile", action="store_const", const=True, help="add profile-likelihood intervals")
    add("--bootstrap", type=int, metavar="REFITS", help="also bootstrap, such as 10000")
    add("--seed", type=int, help="the seed of the bootstrap (default 0)")
    add("--solver", help="em, accelerated or newton, in place of the global search")
    add("--start", action="append", metavar="SYMBOL=VALUE", help="where EM or the solver starts")
    add("--sd", type=float, help="for shrinkage: the known spread of one observation")
    add("--plot", metavar="FILE", help="draw each plot to FILE-NAME.pdf, .svg or .png")
    add("--json", action="store_true", help="print the fit as JSON")


def run(options: Namespace) -> int:
    from derive.inference.fitting import fit

    given = {
        name: pairs(f"--{name}", value) if name in VALUES else value
        for name, value in vars(options).items()
        if name not in NOT_FOR_THE_FIT and value is not None
    }
    result = fit(load_model(options, also=("status", "truncated")), options.data, **given)
    if options.plot:
        _draw(result.plots, options.plot)
    if options.json:
        print_json(result.as_json())
    else:
        print(result)
    return 0


def _draw(plots: dict, file: str) -> None:
    from pathlib import Path

    from derive.errors import InputError
    from derive.report.plots import image
    from numeric.files import replace_file

    path = Path(file)
    if (kind := path.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise InputError(f"--plot takes a file that ends in .pdf, .svg or .png, not {file}.")
    if not plots:
        raise InputError("This fit has no plots. Leave out --plot.")
    for name, plot in plots.items():
        replace_file(path.with_stem(f"{path.stem}-{name}"), image(plot, kind))
