"""`opwatch import` and `opwatch runs`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from opwatch import wording
from opwatch.cli import output
from opwatch.cli.options import Db, Json


def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Benchmark logs, tidy CSV or run files.")],
    label: Annotated[str | None, typer.Option(help="The run's name. Default: the log's own, else the file's.")] = None,
    machine: Annotated[str | None, typer.Option(help="The machine that the log comes from.")] = None,
    device: Annotated[str | None, typer.Option(help="The device, where the log states none.")] = None,
    unit: Annotated[str | None, typer.Option(help="ns, us, ms or s, where the log states none.")] = None,
    format: Annotated[str | None, typer.Option(help="Default: found from the content.")] = None,
    branch: Annotated[str | None, typer.Option(help="Keeps a pull request's log out of the baseline.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that was measured.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Read benchmark logs into the store: all of them, or none if one cannot be read."""
    from opwatch import Store, import_logs

    reports = import_logs(Store(db), files, unit, format, label, machine, device, branch, commit)
    if as_json:
        output.rows_as_json(map(asdict, reports))
        return
    for report in reports:
        output.imported(report, f"{report.source} ({report.format})")


def runs(db: Db = None, as_json: Json = False) -> None:
    """List the stored runs, oldest first."""
    from opwatch import Store

    store = Store(db)
    rows = store.runs().to_dict("records")
    if as_json:
        output.rows_as_json(rows)
    elif not rows:
        output.say(f"{store.path} has no runs. Add one with `opwatch collect` or `opwatch import`.")
    else:
        output.table(
            [wording.run_row(row) for row in rows], wrapped=["label", "time (UTC)", "machine", "checkout", "note"]
        )
