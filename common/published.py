"""Scores that others have published, to set ours beside."""

import csv
from pathlib import Path

from common.atari import find_game
from common.player import MOUNTAIN_CAR


def nature_scores() -> dict[str, dict[str, float]]:
    """Random, human and DQN scores by game: Mnih et al. (2015), Extended Data Table 2."""
    lines = Path(__file__).with_name("nature_scores.csv").read_text().splitlines()
    return {
        find_game(row["game"]): {who: float(row[who]) for who in ("random", "human", "dqn")}
        for row in csv.DictReader(lines)
    }


def yardsticks(game: str) -> dict[str, float]:
    if game == MOUNTAIN_CAR:
        return {"random": -200.0, "solved": -110.0, "optimum": -97.1}
    return nature_scores().get(game, {})
