"""`opwatch import`."""

from dataclasses import asdict
from typing import Annotated

import typer

from opwatch import wording
from opwatch.cli import output
from opwatch.cli.options import Db, Decimal, Format, Json, LogDevice, TimeColumns, Unit


def import_(
    files: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Logs, folders, globs or archives. - is standard input.")
    ],
    label: Annotated[str | None, typer.Option(help="The run's name. Default: the log's own, else the file's.")] = None,
    machine: Annotated[str | None, typer.Option(help="The machine that the log comes from.")] = None,
    time: Annotated[
        str | None, typer.Option(help="When it ran, where the log does not say: 2026-03-04T15:30Z.")
    ] = None,
    branch: Annotated[str | None, typer.Option(help="Keeps a pull request's log out of the baseline.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that was measured.")] = None,
    device: LogDevice = None,
    unit: Unit = None,
    time_column: TimeColumns = None,
    decimal: Decimal = None,
    format: Format = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be stored, and store nothing.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Read benchmark logs into the store. A file that cannot be read does not stop the others."""
    from rich.progress import Progress

    from opwatch import Store, gathering, importing
    from parsers.errors import OpwatchError
    from parsers.records import Options

    options = Options(unit, format, label, machine, device, branch, commit, time, tuple(time_column or ()), decimal)
    places, outcomes = gathering.places(files), []
    watched = output.err.is_terminal and gathering.STDIN not in files
    with Progress(
        console=output.err, transient=True, disable=not watched, redirect_stdout=output.out.is_terminal
    ) as bar:
        for outcome in importing.each(Store(db), bar.track(places, description="reading"), options, dry_run):
            outcomes.append(outcome)
            if isinstance(outcome, importing.Imported) and not as_json:
                output.imported(outcome, f"{outcome.source} ({outcome.format})", dry_run)
    reports = [outcome for outcome in outcomes if isinstance(outcome, importing.Imported)]
    if as_json:
        output.rows_as_json(map(asdict, reports))
    elif len(outcomes) > 1:
        new = [report for report in reports if report.is_new]
        totals = wording.count(sum(report.measurements for report in new), "measurement")
        runs = wording.count(sum(len(report.runs) for report in new), "run")
        known = f"; the store had {len(reports) - len(new):,} already" * (len(new) < len(reports))
        done = "Would store" if dry_run else "Stored"
        output.say(f"\n{done} {totals} in {runs}, from {wording.count(len(new), 'file')}{known}.", "bold")
        if passed := [
            outcome.shown for outcome in outcomes if isinstance(outcome, gathering.Unread) and outcome.harmless
        ]:
            output.say(f"Passed over, as not logs: {wording.some(passed, 5)}", "dim")
    if problem := importing.failure(outcomes, dry_run):
        raise OpwatchError(problem)
