"""What a sweep comes to: a row for each run in scores.csv, and a table and a figure of the arms."""

import csv
import io
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from common.lab.report.figures import COLOURS, new_figure
from common.lab.report.runs import RunData
from common.lab.runs.storage import replacing

MEASURES = {
    "score": "evaluation score (points a game)",
    "episodes": "training episodes finished",
    "mean_q": "mean of max Q at the end (discounted reward)",
}


def row_of(arm: str, run: RunData) -> dict[str, Any]:
    return {
        "arm": arm,
        "seed": run.settings.seed,
        "score": round(json.loads(run.folder.score_file.read_bytes())["mean"], 2),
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
    for row in csv.DictReader(file.read_text("utf-8-sig").splitlines()):
        arms[row["arm"]].append(float(row[measure]))
    return dict(arms)


def bootstrap_interval(values: list[float]) -> np.ndarray:
    means = np.random.RandomState(0).choice(values, (10_000, len(values))).mean(axis=1)
    return np.percentile(means, [2.5, 97.5])


def table(file: Path) -> str:
    rows = [
        [
            arm,
            f"{np.mean(scores):.1f}",
            "{:.1f} to {:.1f}".format(*bootstrap_interval(scores)) if scores[1:] else "",
            ", ".join(f"{score:.1f}" for score in scores),
        ]
        for arm, scores in read_scores(file).items()
    ]
    headers = ["arm", "mean score", "95% bootstrap interval", "each seed"]
    return tabulate(rows, headers, "github", disable_numparse=True)


def arms_figure(file: Path, measure: str = "score") -> Figure:
    arms = read_scores(file, measure)
    figure, axes = new_figure(6.4, 1.2 + 0.35 * len(arms))
    for row, values in enumerate(arms.values()):
        heights = row + np.linspace(-0.2, 0.2, len(values))  # so that equal seeds all show
        axes.plot(values, heights, "o", color=COLOURS[0], alpha=0.7, markersize=4)
        axes.plot(np.mean(values), row, "|", color=COLOURS[1], markersize=16, markeredgewidth=2)
        axes.plot(bootstrap_interval(values), [row, row], color=COLOURS[1])
    axes.set_yticks(range(len(arms)), arms, parse_math=False)
    axes.set(xlabel=MEASURES[measure], ylim=(len(arms) - 0.5, -0.5))
    labels = ["one seed", "mean", "95% bootstrap interval"]
    figure.legend(axes.lines[:3], labels, loc="outside upper right", ncols=3, frameon=False)
    return figure
