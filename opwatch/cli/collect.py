"""`opwatch collect`."""

from typing import Annotated

import typer

from opwatch.cli import options, output, progress
from opwatch.cli.options import Db, Json


def collect(
    suites: options.Suites = None,
    keywords: options.Keywords = None,
    list_only: options.List = False,
    device: options.Devices = None,
    dtype: options.Dtypes = None,
    threads: options.Threads = None,
    cache: options.Cache = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Time the torch of this interpreter. It needs no opwatch.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The run's name. Default: the time.")] = None,
    machine: options.Machine = None,
    branch: options.Branch = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Time operator suites in PyTorch, and store the run. Ctrl-C keeps what was measured."""
    from dataclasses import asdict, replace

    from opwatch import Store, collecting

    flags = {"k": keywords, "list": list_only, "device": device, "dtype": dtype, "threads": threads, "cache": cache}
    named = {"budget": budget, "timeout": timeout, "python": python, "label": label, "machine": machine}
    arguments = collecting.command_line(suites or [], {**flags, **named, "branch": branch})
    if list_only:
        progress.list_cases(arguments, as_json)
        return
    report, unsaid, finished = progress.collect(Store(db), arguments)
    output.rows_as_json([asdict(report)]) if as_json else output.imported(replace(report, warnings=unsaid), "collect")
    if not finished or not report.measurements:
        raise typer.Exit(2)
