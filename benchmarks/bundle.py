"""Ships runs with their program: the first as its agent, and each recipe's as a normal band.

python benchmarks/bundle.py runs/bench/long-*/seed2 runs/bench/long-* runs/bench/breakout-*
"""

import json
import shutil
import sys

from common.lab.report.curves import band_of, bands_file
from common.lab.report.runs import grouped, read_runs
from common.lab.runs.agents import bundled

agent, *others = read_runs(sys.argv[1:])
source, program = agent.folder, agent.record.program
home = bundled(program).path
home.mkdir(parents=True, exist_ok=True)
for file in (source.settings_file, source.weights_file, source.episodes_file):
    shutil.copy(file, home)
bands_file(program).write_text(json.dumps(list(map(band_of, grouped(others).values()))) + "\n")
