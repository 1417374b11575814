"""Runs as a report reads them, grouped by the settings in which they differ."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.envs.task import Task
from common.lab.runs.agents import find_run
from common.lab.runs.folder import Record, RunFolder
from common.program.main import Program
from common.program.settings import TrainingSettings

INCIDENTAL = ("seed", "device", "threads")  # runs that differ only in these are repeats


class RunData(NamedTuple):
    folder: RunFolder
    record: Record
    program: Program
    settings: TrainingSettings
    episodes: np.ndarray

    @property
    def recipe(self) -> dict[str, Any]:
        settings = {k: v for k, v in vars(self.settings).items() if k not in INCIDENTAL}
        return {"program": self.record.program, **settings}

    @property
    def task(self) -> Task:
        return self.program.task(self.settings)

    @property
    def late_q(self) -> float:
        """The mean of max Q over the last tenth of the log, or NaN before any update."""
        q = self.episodes["mean_q"][np.isfinite(self.episodes["mean_q"])]
        return float(np.median(q[-max(1, len(q) // 10) :])) if len(q) else np.nan


def read_run(agent: str | Path) -> RunData:
    folder = find_run(agent)
    record = folder.read_record()
    program, settings = folder.read_program(record, device="cpu")
    return RunData(folder, record, program, settings, folder.read_episodes())


def read_runs(agents: Iterable[str | Path]) -> list[RunData]:
    """A sweep's folder stands for all the runs in it."""
    runs: list[RunData] = []
    for agent in agents:
        inside = sorted(file.parent for file in Path(agent).glob("*/settings.json"))
        runs += map(read_run, inside or [Path(agent)])
    return runs


def grouped(runs: list[RunData]) -> dict[str, list[RunData]]:
    """Repeats go together, under a label that names what sets them apart from the others."""
    seen: dict[str, list[dict[str, Any]]] = defaultdict(list)  # each program's distinct recipes
    recipes = [run.recipe for run in runs]
    for recipe in recipes:
        if recipe not in seen[recipe["program"]]:
            seen[recipe["program"]].append(recipe)

    groups = defaultdict(list)
    for run, recipe in zip(runs, recipes, strict=True):
        peers = seen[run.record.program]
        odd = [f"{k}={v}" for k, v in recipe.items() if any(p[k] != v for p in peers)]
        named = [run.record.program] if len(seen) > 1 or not odd else []
        groups[", ".join(named + odd)].append(run)
    return dict(groups)
