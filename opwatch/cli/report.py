"""`opwatch report`."""

from pathlib import Path
from typing import Annotated

import typer

from opwatch.cli import output
from opwatch.cli.options import Db, Floor, Threshold
from parsers.errors import OpwatchError


def report(
    base: Annotated[str, typer.Argument(help="A run's id or label.")],
    new: Annotated[str, typer.Argument(help="A run's id or label.")],
    file: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")] = Path("report.html"),
    floor: Floor = None,
    threshold: Threshold = None,
    db: Db = None,
) -> None:
    """Write what compare finds, with its charts, as one HTML file that opens offline."""
    from opwatch import Store, compare
    from opwatch.analysis import results, runs
    from opwatch.dashboard.report import page

    store = Store(db)
    if file.exists() and store.path.exists() and file.samefile(store.path):
        raise OpwatchError(f"{file} is the store. Give -o another file.")
    result = compare(store, base, new, floor=floor, threshold=threshold)
    known = store.runs()
    try:
        file.write_text(
            page(result, runs.find(known, result.base)[0], runs.find(known, result.new)[0]), "utf-8", "replace"
        )
    except OSError as error:
        raise OpwatchError(f"Cannot write {file}: {error.strerror}. Give -o another file.") from None
    output.say(f"{file}: {results.headline(result.cases, result.failed)}")
