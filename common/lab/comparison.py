"""What a sweep comes to: a row for each run in scores.csv, and a table and a figure of the arms."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit
from tabulate import tabulate

from common.lab.evaluation import mean_interval, rounded
from common.lab.report.figures import COLOURS, new_figure
from common.lab.runs.data import RunData
from common.lab.runs.storage import replacing
from common.lab.runs.tables import read_rows

MEASURES = {
    "score": "evaluation score (points a game)",
    "episodes": "training episodes finished",
    "mean_q": "mean of max Q at the end (discounted reward)",
}


def row_of(arm: str, run: RunData, score: float) -> dict[str, Any]:
    return {
        "arm": arm,
        "seed": run.settings.seed,
        "score": float(f"{score:.6g}"),
        "episodes": len(run.episodes),
        "mean_q": round(run.late_q, 3),
        "steps": run.record.finished_at,
    }


def write_scores(file: Path, rows: list[dict[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    with replacing(file) as out:
        out.write(text.getvalue().encode())


def read_scores(file: Path, measure: str = "score") -> dict[str, list[float]]:
    """For each arm, its seeds' values."""
    arms = defaultdict(list)
    for arm, value in read_rows(file, ["arm"], [measure]):
        arms[arm].append(value)
    return dict(arms)


def difference_interval(values: list[float], baseline: list[float]) -> list[float] | None:
    """Welch's 95% interval for how far the mean of `values` is above that of `baseline`."""
    if min(len(values), len(baseline)) < 2:
        return None
    n = np.array([len(values), len(baseline)])
    errors = np.array([np.var(values, ddof=1), np.var(baseline, ddof=1)]) / n
    margin = 0.0
    if errors.any():
        freedom = errors.sum() ** 2 / (errors**2 / (n - 1)).sum()
        margin = stdtrit(freedom, 0.975) * errors.sum() ** 0.5
    return [float(np.mean(values) - np.mean(baseline)) + side * margin for side in (-1, 1)]


def summary(arms: dict[str, list[float]]) -> list[list[str]]:
    """A header, then a row for each arm."""

    def span(interval: list[float] | None) -> str:
        return " to ".join(map(rounded, interval or ()))

    rows = [["arm", "mean score", "95% interval", "minus the first arm, 95%", "each seed"]]
    first = next(iter(arms.values()))
    for arm, scores in arms.items():
        gap = None if scores is first else difference_interval(scores, first)
        mean, seeds = rounded(float(np.mean(scores))), ", ".join(map(rounded, scores))
        rows.append([arm, mean, span(mean_interval(scores)), span(gap), seeds])
    return rows


def table(file: Path) -> str:
    return tabulate(summary(read_scores(file)), "firstrow", "github", disable_numparse=True)


def arms_figure(file: Path, measure: str = "score") -> Figure:
    arms = read_scores(file, measure)
    figure, axes = new_figure(6.4, 1.2 + 0.35 * len(arms))
    for row, values in enumerate(arms.values()):
        heights = row + np.linspace(-0.2, 0.2, len(values))  # so that equal seeds all show
        axes.plot(values, heights, "o", color=COLOURS[0], alpha=0.7, markersize=4)
        axes.plot(np.mean(values), row, "|", color=COLOURS[1], markersize=16, markeredgewidth=2)
        axes.plot(mean_interval(values) or [np.nan] * 2, [row, row], color=COLOURS[1])
    axes.set_yticks(range(len(arms)), arms, parse_math=False)
    axes.set(xlabel=MEASURES[measure], ylim=(len(arms) - 0.5, -0.5))
    labels = ["one seed", "mean", "95% interval (Student's t)"]
    figure.legend(axes.lines[:3], labels, loc="outside upper right", ncols=3, frameon=False)
    return figure
