"""Learning curves: a line for each group of runs, with a band over its seeds."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from common.lab import programs
from common.lab.report.figures import COLOURS, new_figure
from common.lab.report.runs import grouped
from common.lab.runs.agents import bundled
from common.lab.runs.data import RunData

MEASURES = {
    "score": "score (points a game)",
    "loss": "loss",
    "mean_q": "mean of max Q (discounted reward)",
    "random_share": "share of steps taken at random",
    "epsilon": "epsilon, as the program counts it",
}
CLOCKS = {"total_steps": "agent steps", "seconds": "training time (seconds)"}
POINTS = 60  # on a curve, however long the log
DASHES = ["-", "--", ":", "-."]


def smoothed(run: RunData, measure: str, clock: str) -> tuple[np.ndarray, np.ndarray]:
    """Means over equal stretches of the clock."""
    rows = run.episodes[np.isfinite(run.episodes[measure])]
    stretch = (rows[clock] * POINTS / (rows[clock].max(initial=0) + 1e-3)).astype(int)
    counts = np.bincount(stretch)
    x, y = (
        np.bincount(stretch, rows[k])[counts > 0] / counts[counts > 0] for k in (clock, measure)
    )
    return x, y


def together(runs: list[RunData], measure: str, clock: str) -> tuple[np.ndarray, np.ndarray]:
    """The runs' curves on common points, as (runs, points). Beyond its ends a curve is NaN."""
    curves = [(x, y) for x, y in (smoothed(run, measure, clock) for run in runs) if len(x)]
    points = max((x for x, _ in curves), key=lambda x: x[-1], default=np.empty(0))
    return points, np.array([np.interp(points, x, y, np.nan, np.nan) for x, y in curves])


def bands_file(program: str) -> Path:
    return bundled(program).path / "bands.json"


def band_of(repeats: list[RunData]) -> dict:
    """The spread of these repeats, to keep as what a normal run of their recipe looks like."""
    steps, scores = together(repeats, "score", "total_steps")
    lines = {"steps": steps, "low": np.nanmin(scores, 0), "high": np.nanmax(scores, 0)}
    band = {"recipe": repeats[0].recipe, "seeds": len(repeats)}
    return band | {name: values.round(1).tolist() for name, values in lines.items()}


def normal_band(run: RunData) -> dict | None:
    if run.record.program not in programs.names():
        return None
    file = bands_file(run.record.program)
    bands = json.loads(file.read_bytes()) if file.exists() else []
    return next((band for band in bands if band["recipe"] == run.recipe), None)


def add_published(axes: Axes, curves: Mapping[str, Mapping[float, float]]) -> None:
    """Others' curves, as far as ours go."""
    _, last_step = axes.set_xlim(axes.get_xlim())
    for label, points in curves.items():
        steps, scores = np.transpose(list(points.items()))
        shown = slice(steps.searchsorted(last_step) + 1)
        axes.plot(steps[shown], scores[shown], "o:", color="0.3", markersize=4, label=label)


def curve(runs: list[RunData], measure: str = "score", clock: str = "total_steps") -> Figure:
    groups = grouped(runs)
    figure, axes = new_figure(height=3.2 + 0.2 * len(groups))
    for i, (label, group) in enumerate(groups.items()):
        if (measure, clock) == ("score", "total_steps") and (band := normal_band(group[0])):
            count = band["seeds"]
            ours = f"normal: the range of our {count} runs" if count > 1 else "our one run"
            # Its edge is wide enough to show when there is only one run.
            axes.fill_between(
                band["steps"], band["low"], band["high"], color="0.85", lw=3, label=ours
            )
        x, ys = together(group, measure, clock)
        if len(ys):
            colour, dashes = COLOURS[i % len(COLOURS)], DASHES[i // len(COLOURS) % len(DASHES)]
            label += f" (mean and range of {len(ys)} runs)" if len(ys) > 1 else ""
            marker = "o" if len(x) < 15 else ""
            axes.plot(x, np.nanmean(ys, 0), color=colour, ls=dashes, marker=marker, label=label)
            axes.fill_between(x, np.nanmin(ys, 0), np.nanmax(ys, 0), color=colour, alpha=0.2, lw=0)
    if (measure, clock) == ("score", "total_steps") and axes.lines:
        tasks = [run.task for run in runs if run.task]
        add_published(axes, {k: v for task in tasks for k, v in task.published_curves.items()})
    axes.set(xlabel=CLOCKS[clock], ylabel=MEASURES[measure])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if measure == "loss" and axes.dataLim.ymax > 10 * axes.dataLim.minposy:
        axes.set_yscale("log")
    if measure in ("random_share", "epsilon"):
        axes.set_ylim(-0.02, 1.02)  # all of the range, or a tiny change would look large
    if axes.lines:
        for text in figure.legend(loc="outside upper left", frameon=False, fontsize=8).texts:
            text.set_parse_math(False)
    return figure
