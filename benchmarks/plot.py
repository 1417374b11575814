"""Draws the manual's figures from the stored results."""

import json
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from breakout.lab.nature_games import chart
from breakout.lab.pictures import the_articles_question
from breakout.lab.task import SOURCE_CURVE
from common.lab import load_agent, train
from common.lab.ablate import our_scores, studies
from common.lab.comparison import arms_figure
from common.lab.play import new_game
from common.lab.report.curves import add_published
from common.lab.report.figures import COLOURS, new_figure
from common.lab.runs.data import read_run
from common.lab.watching.drawing import pictures, side_by_side, stages
from common.lab.watching.gif import write_gif

HERE = Path(__file__).parent
IMAGES = HERE.parent / "docs" / "images"
RIVALS = {
    "breakout": "breakout.tuned, 5 seeds",
    "peer_ppo": "Stable-Baselines3 PPO",
    "peer_dqn": "Stable-Baselines3 DQN",
}


def rows(job: str) -> list[dict[str, Any]]:
    return list(map(json.loads, (HERE / "results" / f"{job}.jsonl").read_text().splitlines()))


def time_to_score() -> None:
    figure, axes = new_figure(7, 4)
    for (job, label), colour in zip(RIVALS.items(), COLOURS, strict=False):
        for i, row in enumerate(rows(job)):
            minute = row.get("reference_minute") or row["seconds"] / row["reference_minutes"]
            seconds, scores = np.transpose(row["curve"])
            axes.plot(seconds / minute, scores, color=colour, label=None if i else label)
    axes.axhline(31.8, color="grey", linestyle="--", label="human (published)")
    axes.set(xscale="log", xlim=(0.1, None), ylim=(0, None), title="Breakout on two cores")
    axes.set_xlabel("training time (reference minutes)")
    axes.set_ylabel("mean score of the last 30 training games")
    axes.legend(loc="upper left")
    figure.savefig(IMAGES / "time-to-score.png", dpi=110)


def long_runs() -> None:
    figure, axes = new_figure(7, 3.6)
    for row, colour in zip(rows("long"), COLOURS, strict=False):
        _, scores = np.transpose(row["curve"])
        millions = np.divide(row["curve_steps"], 1e6)
        axes.plot(millions, scores, color=colour, label=f"seed {row['seed']}")
    axes.axhline(401.2, color="grey", linestyle="--", label="Nature DQN (published)")
    axes.set(xlabel="agent steps (millions)", ylabel="mean score of the last 30 training games")
    axes.set(title="breakout.tuned --preset long", ylim=(0, None))
    axes.legend(loc="lower right")
    figure.savefig(IMAGES / "long.png", dpi=110)


def tunnel() -> None:
    """The richest stretch of the game that `dqn watch breakout.tuned` plays."""
    agent, steps = load_agent("breakout.tuned"), 220
    points = [moment.reward for moment in new_game(agent)]
    start = int(np.convolve(points, np.ones(steps), "valid").argmax())
    game = new_game(agent)
    with (IMAGES / "breakout.gif").open("wb") as file:
        write_gif(file, islice(pictures(game), start, start + steps), game.steps_a_second)


def early_middle_late() -> None:
    """The README's animation. The run is reused if it is there."""
    games = stages(train("breakout.tuned").folder)
    with (IMAGES / "stages.gif").open("wb") as file:
        write_gif(file, islice(side_by_side(games), 600), 15)


def read_out() -> None:
    (exhibit,) = the_articles_question(read_run("breakout.tuned"), load_agent("breakout.tuned"))
    exhibit.picture.savefig(IMAGES / "read-out.png", dpi=110)


def study_figure(name: str) -> None:
    unusual = {"terminal-case": partial(arms_figure, measure="episodes"), "nature-games": chart}
    unusual.get(name, arms_figure)(our_scores(name)).savefig(IMAGES / f"{name}.png", dpi=110)


def nature_dqn() -> None:
    figure, axes = new_figure(7, 3.4)
    for row, colour in zip(rows("nature_dqn"), COLOURS, strict=False):
        steps, scores = np.transpose(row["curve"])
        axes.plot(steps, scores, color=colour, label=row["label"])
    add_published(axes, SOURCE_CURVE)
    axes.set(xlabel="agent steps", ylabel="score of a training game")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_title("breakout.nature_dqn")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.12), fontsize=8)
    figure.savefig(IMAGES / "nature-dqn.png", dpi=110)


if __name__ == "__main__":
    time_to_score()
    long_runs()
    nature_dqn()
    for study in studies().keys() - {"general-parts"}:  # which has only a table
        study_figure(study)
    read_out()
    tunnel()
    early_middle_late()
