"""Scores on the Nature paper's 49 games, as shares of a human's, beside the paper's own."""

from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from tabulate import tabulate

from breakout.lab.task import HUMAN_LEVEL, human_share, nature_scores
from common.lab.comparison import read_scores
from common.lab.report.figures import COLOURS, image_bytes, new_figure
from common.lab.runs.storage import replacing


class Result(NamedTuple):
    game: str
    score: float
    ours: float  # as a share of the human's
    published: float


def results(file: Path) -> list[Result]:
    """The games of a sweep's scores.csv, in the order of the paper's figure 3."""
    rows = []
    for game, seeds in read_scores(file).items():
        score, published = fmean(seeds), nature_scores()[game]["Nature DQN"]
        rows.append(Result(game, score, human_share(game, score), human_share(game, published)))
    return sorted(rows, key=lambda row: -row.published)


def table(file: Path) -> str:
    rows = results(file)
    shares = [[row.ours for row in rows], [row.published for row in rows]]
    lines = [[r.game, f"{r.score:,.1f}", f"{r.ours:.0%}", f"{r.published:.0%}"] for r in rows]
    lines.append(["median", "", *(f"{median(column):.0%}" for column in shares)])
    counts = [sum(share >= HUMAN_LEVEL for share in column) for column in shares]
    lines.append([f"at {HUMAN_LEVEL:.0%} or more", "", *(f"{n} of {len(rows)}" for n in counts)])
    headers = ["game", "score", "share of human", "Nature DQN (published)"]
    return tabulate(lines, headers, "github", disable_numparse=True)


def chart(file: Path) -> Figure:
    games, _, ours, published = zip(*results(file), strict=True)
    figure, axes = new_figure(7, 1.3 + 0.22 * len(games))
    places = np.arange(len(games))
    axes.barh(places - 0.2, ours, 0.4, color=COLOURS[0], label="this recipe")
    axes.barh(places + 0.2, published, 0.4, color="0.7", label="Nature DQN (published)")
    axes.axvline(HUMAN_LEVEL, color=COLOURS[1], linestyle="--", label="human level")
    axes.set_xscale("symlog", linthresh=1, linscale=1.5)  # a few games go far past the human
    axes.set_xticks([0, 0.5, 1, 3, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_yticks(places, games)
    axes.set(xlabel="share of the human's score (0% is random play)", ylim=(len(games) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def conclude(out: Path, _runs: object) -> None:
    print(table(out / "scores.csv"))
    with replacing(out / "games.png") as file:
        file.write(image_bytes(chart(out / "scores.csv")))
    print(f"\nOpen {out / 'games.png'}")
