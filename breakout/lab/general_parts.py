"""The general recipe with each of its parts left out in turn."""

from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from breakout.lab.task import human_share
from common.lab.comparison import read_scores
from common.lab.sweeps.sweep import Arms

GAMES = ("gopher",)
RECIPES: Arms = {
    "all": {},
    "without strips": {"strips": False},
    "without histogram": {"histogram": False},
    "without shift": {"shift": 0},
    "without muon": {"muon": False, "learning_rate": 1e-3},  # Adam's rate in breakout.tuned
}


def arm(game: str, recipe: str) -> str:
    return f"{game} {recipe}"


ARMS = {arm(game, name): RECIPES[name] | {"game": game} for game in GAMES for name in RECIPES}


def table(file: Path) -> str:
    """Shares of the human's score, since the games' own points cannot be compared."""
    scores, lines = read_scores(file), []
    for recipe in RECIPES:
        if all(arm(game, recipe) in scores for game in GAMES):  # a run may have failed
            shares = [human_share(game, fmean(scores[arm(game, recipe)])) for game in GAMES]
            lines.append([recipe, *(f"{share:.0%}" for share in [*shares, fmean(shares)])])
    return tabulate(lines, ["arm", *GAMES, "mean"], "github", disable_numparse=True)


def conclude(out: Path, _runs: object) -> None:
    print(table(out / "scores.csv"))
