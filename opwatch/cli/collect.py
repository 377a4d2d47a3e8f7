"""`opwatch collect`."""

import time
from datetime import timedelta
from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column

from opwatch.cli import output
from opwatch.cli.options import Db, Json


def collect(
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", help="embedding, embedding-backward, gemm, cat or slice. Default: all."),
    ] = None,
    keywords: Annotated[
        list[str] | None,
        typer.Option("-k", metavar="WORDS", help="Keep the cases whose name or network holds every word."),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Print the cases' names and stop.")] = False,
    device: Annotated[list[str] | None, typer.Option(help="May repeat. Default: the CPU and any accelerator.")] = None,
    dtype: Annotated[
        list[str] | None, typer.Option(help="Time this dtype in place of each suite's own. May repeat.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="Intra-op threads.")] = 1,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Time the torch of this interpreter. It needs no opwatch.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The run's name. Default: the time.")] = None,
    machine: Annotated[str | None, typer.Option(help="Default: the CPU model, cores and GPU.")] = None,
    branch: Annotated[str | None, typer.Option(help="Default: the CI's variables, else git.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Time the operator suites in PyTorch, and store the run. Ctrl-C keeps what was measured."""
    from dataclasses import asdict

    from opwatch import Store, collecting

    single = {"threads": str(threads), "python": python, "label": label, "machine": machine, "branch": branch}
    arguments = [
        *(f"--{name}={value}" for name, value in single.items() if value),
        *(f"--device={name}" for name in device or []),
        *(f"--dtype={name}" for name in dtype or []),
        *(f"-k={words}" for words in keywords or []),
        "--",
        *(suites or []),
    ]
    if list_only:
        names = collecting.list_cases(arguments)
        output.rows_as_json({"name": name} for name in names) if as_json else print("\n".join(names))
        return
    with _ProgressBar() as bar:
        report, finished = collecting.collect(Store(db), arguments, bar.advance_to, output.warn)
    output.rows_as_json([asdict(report)]) if as_json else output.imported(report, "collect")
    if not finished or not report.measurements:
        raise typer.Exit(2)


class _ProgressBar(Progress):
    """A bar on a terminal, and a line every tenth of the way in a log."""

    def __init__(self) -> None:
        name = TextColumn("{task.description}", style="dim", markup=False, table_column=Column(ratio=1, no_wrap=True))
        super().__init__(
            *(BarColumn(bar_width=24), TaskProgressColumn(), TextColumn("{task.fields[left]}"), name),
            console=output.err,
            transient=True,
            expand=True,
            refresh_per_second=2,  # drawing takes time from the case being timed
            disable=not output.err.is_terminal,
        )
        self._task = self.add_task("starting torch", total=None, left="")
        self._started: float | None = None
        self._tenths = 0

    def advance_to(self, done: int, total: int, name: str) -> None:
        self._started = self._started or time.monotonic()
        # The cases come shuffled, so the mean pace so far predicts the rest.
        remaining = timedelta(seconds=round((time.monotonic() - self._started) * (total - done) / done))
        left = f"{remaining} left" if done >= max(2, total / 20) else ""
        self.update(self._task, completed=done, total=total, description=name, left=left)
        if self.disable and self._tenths < 10 * done // total < 10:
            self._tenths = 10 * done // total
            output.err.print(f"{done / total:4.0%}  {left}", highlight=False)
