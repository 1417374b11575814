"""A run as it is read back: its record, its settings, its episodes and its agent."""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from common.lab.play import NotedGame, play_out
from common.lab.programs import NeedsCode
from common.lab.runs.agents import find_run, load_agent
from common.lab.runs.folder import Record, RunFolder
from common.lab.user_code import Code
from common.program.main import Program
from common.program.player import Player

if TYPE_CHECKING:
    from common.envs.task import Task

INCIDENTAL = ("seed", "device", "threads")  # runs that differ only in these are repeats


@dataclass
class RunData:
    folder: RunFolder
    record: Record
    program: Program | None  # None if it needs code that the user has not named
    settings: Any
    episodes: np.ndarray  # the rows of episodes.csv

    def __repr__(self) -> str:
        return f"<run of {self.record.program} in {self.folder}, {len(self.episodes):,} episodes>"

    @cached_property
    def agent(self) -> Player:
        return load_agent(self)

    @cached_property
    def games(self) -> list[NotedGame]:
        """A third of the protocol's games, played out: enough for a verdict and for pictures."""
        count = max(2, self.agent.task.protocol().games // 3)
        return list(play_out(NotedGame(self.agent, seed) for seed in range(count)))

    @cached_property
    def task(self) -> Task | None:
        return self.program.task(self.settings) if self.program else None

    @property
    def recipe(self) -> dict[str, Any]:
        settings = {k: v for k, v in vars(self.settings).items() if k not in INCIDENTAL}
        code = {"code": self.record.code} if self.record.code else {}
        return {"program": self.record.program, **settings, **code}

    @property
    def late_q(self) -> float:
        """The mean of max Q over the last tenth of the log, or NaN before any update."""
        q = self.episodes["mean_q"][np.isfinite(self.episodes["mean_q"])]
        return float(np.median(q[-max(1, len(q) // 10) :])) if len(q) else np.nan


def read_run(agent: Any, code: Code | None = None) -> RunData:
    folder = find_run(agent, code)
    record = folder.read_record()
    try:
        found, settings = folder.read_program(record, device="cpu")
    except NeedsCode:
        stored = SimpleNamespace(**record.settings)
        return RunData(folder, record, None, stored, folder.read_episodes())
    return RunData(folder, record, found.module, settings, folder.read_episodes())
