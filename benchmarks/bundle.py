"""Ships runs with their program: each recipe's as a normal band, and one run as its agent.

python benchmarks/bundle.py runs/bench/long-* runs/bench/breakout-* runs/best --agent runs/best
"""

import argparse
import json
import shutil

from common.lab.report.curves import band_of, bands_file
from common.lab.report.runs import grouped, read_runs
from common.lab.runs.folder import RunFolder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("runs", nargs="+")
parser.add_argument("--agent", type=RunFolder)
options = parser.parse_args()

runs = read_runs(options.runs)
bands = bands_file(runs[0].record.program)
bands.parent.mkdir(parents=True, exist_ok=True)
bands.write_text(json.dumps(list(map(band_of, grouped(runs).values()))) + "\n")
if agent := options.agent:
    for file in (agent.settings_file, agent.weights_file, agent.episodes_file):
        shutil.copy(file, bands.parent)
