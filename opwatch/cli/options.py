"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Db = Annotated[
    Path | None,
    typer.Option("--db", metavar="PATH", help="The store.", show_default="$OPWATCH_DB, else data/opwatch.duckdb"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the table as a JSON list of rows, with times in seconds.")]
All = Annotated[bool, typer.Option("--all", help="List every case.")]
