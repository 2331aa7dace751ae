"""Name the models of the catalog."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(options: Namespace) -> int:
    from derive.catalog.loading import catalog

    summaries = catalog()
    width = max(map(len, summaries))
    for name, summary in summaries.items():
        print(f"{name:{width}}  {summary.replace('`', '')}")
    return 0
