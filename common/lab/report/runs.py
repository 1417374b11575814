"""Several runs, grouped by the settings in which they differ."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from common.lab.runs.data import RunData, read_run
from common.lab.user_code import Code


def read_runs(agents: Iterable[str | Path], code: Code | None = None) -> list[RunData]:
    """A sweep's folder stands for all the runs in it."""
    runs: list[RunData] = []
    for agent in agents:
        inside = sorted(file.parent for file in Path(agent).glob("*/settings.json"))
        runs += [read_run(path, code) for path in inside or [Path(agent)]]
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
        odd = [f"{k}={v}" for k, v in recipe.items() if any(p.get(k) != v for p in peers)]
        named = [run.record.program] if len(seen) > 1 or not odd else []
        groups[", ".join(named + odd)].append(run)
    return dict(groups)
