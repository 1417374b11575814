"""Ships runs with their program: the first as its agent, and all of them as its normal band.

python benchmarks/bundle.py runs/bench/breakout-*
"""

import shutil
import sys

from common.lab.agents import bundled
from common.lab.report.curves import write_band
from common.lab.report.runs import grouped, read_runs

(runs,) = grouped(read_runs(sys.argv[1:])).values()  # they must differ only in their seeds
source, home = runs[0].folder, bundled(runs[0].record.program).path
home.mkdir(parents=True, exist_ok=True)
for file in (source.settings_file, source.weights_file, source.episodes_file):
    shutil.copy(file, home)
write_band(runs)
