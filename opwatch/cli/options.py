"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from opwatch import wording

Db = Annotated[
    Path | None,
    typer.Option("--db", metavar="PATH", help="The store.", show_default="$OPWATCH_DB, else data/opwatch.duckdb"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the table as a JSON list of rows, with times in seconds.")]
All = Annotated[bool, typer.Option("--all", help="List every case.")]
Markdown = Annotated[bool, typer.Option("--markdown", help="Print a pull-request comment instead.")]
Floor = Annotated[
    float | None, typer.Option(parser=wording.read_size, metavar="SIZE", help="Flag no smaller change, as in 10%.")
]
Threshold = Annotated[
    float | None,
    typer.Option(parser=wording.read_size, metavar="SIZE", help="Flag every larger change, noise or not, as in 1.2x."),
]
Main = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BRANCH",
        help="A branch whose runs make the baseline. May repeat.",
        show_default="$OPWATCH_MAIN, else main and master",
    ),
]
Dirty = Annotated[bool, typer.Option("--dirty", help="Let runs with uncommitted changes into the baseline.")]
