"""`opwatch compare`."""

from typing import Annotated, Any

import typer

from opwatch import wording
from opwatch.cli import output
from opwatch.cli.options import All, Db, Json

ROWS_SHOWN = {"slower": 30, "faster": 10, "unsure": 5, "gone": 5, "new": 5}


def compare(
    base: Annotated[str, typer.Argument(metavar="BASE", help="A run's id or label.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A run's id or label.")],
    everything: All = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say which cases are slower or faster in NEW than in BASE, beyond noise. Exits 1 if any is slower."""
    from opwatch import Store
    from opwatch.analysis import comparison

    result = comparison.compare(Store(db), base, new)
    cases = result.cases
    if as_json:
        output.rows_as_json(cases.to_dict("records"))
    else:
        listed = cases.assign(case=wording.distinct_titles(cases.to_dict("records")))
        if not everything:
            listed = listed[listed.groupby("verdict").cumcount() < listed["verdict"].map(ROWS_SHOWN)]
        output.cases(list(map(_row, listed.to_dict("records"))), len(cases))
        output.say(f"{base} → {new}: {comparison.headline(cases)}", "bold")
        for line in (*comparison.summary(cases), *result.notes):
            output.say(f"  {line}")
    for warning in result.warnings:
        output.warn(warning)
    raise typer.Exit(int((cases["verdict"] == "slower").any()))


def _row(case: dict[Any, Any]) -> dict[str, str]:
    return {
        "verdict": case["verdict"],
        "case": case["case"],
        "base": wording.seconds(case["base_seconds"]),
        "new": wording.seconds(case["new_seconds"]),
        "ratio": wording.times(case["ratio"]),
        "interval": wording.interval(case["low"], case["high"]),
    }
