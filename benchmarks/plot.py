"""Draws docs/images/time-to-score.png from benchmarks/results."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

HERE = Path(__file__).parent
CURVES = {
    "breakout": ("breakout.tuned, 5 seeds", "#0072b2"),
    "peer_ppo": ("Stable-Baselines3 PPO", "#d55e00"),
    "peer_dqn": ("Stable-Baselines3 DQN", "#009e73"),
}

figure = Figure(figsize=(7, 4), layout="constrained")
axes = figure.subplots()
for name, (label, colour) in CURVES.items():
    for i, line in enumerate((HERE / "results" / f"{name}.jsonl").read_text().splitlines()):
        axes.plot(*np.transpose(json.loads(line)["curve"]), c=colour, label=None if i else label)
axes.axhline(31.8, color="grey", linestyle="--", label="human (published)")
axes.set(xscale="log", xlim=(5, None), ylim=(0, None), title="Breakout on two cores")
axes.set(xlabel="training time (seconds)", ylabel="mean score of the last 30 training games")
axes.legend()
figure.savefig(HERE.parent / "docs" / "images" / "time-to-score.png", dpi=110)
