"""Runs the collector with its progress in view."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column

from opwatch.cli import output

if TYPE_CHECKING:
    from opwatch.importing import Imported
    from opwatch.store import Store


def collect(store: "Store", arguments: Sequence[str]) -> tuple["Imported", list[str], bool]:
    """What was stored, those of its warnings that have not been said yet, and whether it finished."""
    from opwatch import collecting

    said: list[str] = []

    def warn(message: str) -> None:
        if message not in said:  # both sides of ab may say it
            said.append(message)
            output.warn(message)

    with _ProgressBar() as bar:
        report, finished = collecting.collect(store, arguments, bar.advance_to, warn)
    return report, [warning for warning in report.warnings if warning not in said], finished


def list_cases(arguments: Sequence[str], as_json: bool) -> None:
    from opwatch import collecting

    names = collecting.list_cases(arguments, output.warn)
    output.rows_as_json({"name": name} for name in names) if as_json else print("\n".join(names))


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
        self._started = time.monotonic()
        self._share = 0.0

    def advance_to(self, share: float, name: str) -> None:
        tenths, self._share = int(10 * self._share), max(share, self._share)
        remaining = (time.monotonic() - self._started) * (1 - self._share) / max(self._share, 0.001)
        left = f"{timedelta(seconds=round(remaining))} left"
        self.update(self._task, completed=self._share, total=1, description=name, left=left)
        if self.disable and tenths < int(10 * self._share) < 10:
            output.err.print(f"{self._share:4.0%}  {left}", highlight=False)
