"""Adds finished runs of the general recipe to the nature-games results that ship.

python benchmarks/add_games.py runs/nature-games

Games that are not among the runs keep their score and their curve, unless the recipe has changed.
"""

import csv
import json
import re
import sys

from breakout import general
from breakout.lab.nature_games import table
from common.lab.ablate import our_scores
from common.lab.comparison import row_of, write_scores
from common.lab.report.curves import band_of, bands_file
from common.lab.report.runs import read_runs
from plot import IMAGES, study_figure

SCORES, BANDS = our_scores("nature-games"), bands_file("breakout.general")
MANUAL = IMAGES.with_name("experiments.md")


def is_current(recipe: dict) -> bool:
    defaults = vars(general.Settings(game=recipe["game"]).at_start())
    return recipe.items() <= (defaults | {"program": "breakout.general"}).items()


rows = {row["arm"]: row for row in csv.DictReader(SCORES.read_text().splitlines())}
bands = {band["recipe"]["game"]: band for band in json.loads(BANDS.read_bytes())}
for run in read_runs(sys.argv[1:]):
    if (score := run.folder.read_score()) and is_current(run.recipe):
        game = run.recipe["game"]
        rows[game], bands[game] = row_of(game, run, score["mean"]), band_of([run])

games = sorted(game for game, band in bands.items() if is_current(band["recipe"]))
write_scores(SCORES, [rows[game] for game in games])
BANDS.write_text(json.dumps([bands[game] for game in games]) + "\n")
study_figure("nature-games")
manual = re.sub(r"\| game +\| score .*(\n\|.*)+", table(SCORES), MANUAL.read_text("utf-8"))
MANUAL.write_text(manual, "utf-8")
print(table(SCORES))
