"""One case, run by run."""

import pandas as pd
import plotly.graph_objects as go

from opwatch import wording
from opwatch.dashboard.figures import style
from opwatch.dashboard.markup import for_plotly

MOST_RUNS_WITH_SAMPLES = 60
MOST_SAMPLES_A_RUN = 100
MOST_TICKS = 20


def history(timings: pd.DataFrame, steps: list[tuple[str, str]]) -> go.Figure:
    """`timings` has run, series, seconds and samples, oldest first. A line never leaves its series.

    `steps` has the first run after each change, and its caption.
    """
    runs = {run: position for position, run in enumerate(timings["run"].unique())}
    figure = style.new_figure(440)
    drawn = list(timings["seconds"])
    for position, (series, group) in enumerate(timings.groupby("series", sort=False)):
        colour, name = style.PALETTE[position % len(style.PALETTE)], for_plotly(series, 90)
        xs = [runs[run] for run in group["run"]]
        if len(runs) <= MOST_RUNS_WITH_SAMPLES:
            thinned = [samples[:: len(samples) // MOST_SAMPLES_A_RUN + 1] for samples in group["samples"]]
            dots = [sample for samples in thinned for sample in samples]
            drawn += dots
            figure.add_scatter(
                # Left to right in the order taken, so that a busy spell shows as one.
                x=[
                    x + 0.3 * ((i + 0.5) / len(samples) - 0.5)
                    for x, samples in zip(xs, thinned, strict=True)
                    for i in range(len(samples))
                ],
                y=dots,
                mode="markers",
                marker={"color": style.faded(colour, 0.4), "size": 5},
                legendgroup=name,
                showlegend=False,
                hoverinfo="skip",
            )
        figure.add_scatter(
            x=xs,
            y=group["seconds"].tolist(),
            name=name,
            legendgroup=name,
            mode="lines+markers",
            marker={"color": colour, "size": 9, "symbol": style.SYMBOLS[position % len(style.SYMBOLS)]},
            hovertext=[
                f"{for_plotly(run)}<br><b>{wording.seconds(s)}</b>"
                for run, s in zip(group["run"], group["seconds"], strict=True)
            ],
            hoverinfo="text",
        )
    for position, (run, caption) in enumerate(steps):
        figure.add_vline(runs[run] - 0.5, line={"color": style.NEUTRAL, "dash": "dash", "width": 1.5})
        place = {"x": runs[run] - 0.5, "y": 1 - 0.05 * (position % 4), "yref": "paper", "xanchor": "left"}
        figure.add_annotation(text=caption, bgcolor=style.faded(style.NEUTRAL, 0.25), showarrow=False, **place)
    ticks = list(runs.items())[:: -(len(runs) // MOST_TICKS + 1)]
    figure.update_xaxes(
        tickvals=[x for _, x in ticks],
        ticktext=[for_plotly(run, 32) for run, _ in ticks],
        range=[-0.5, len(runs) - 0.5],
        title="run, oldest first",
        zeroline=False,
    )
    figure.update_yaxes(style.time_axis(drawn))
    return figure
