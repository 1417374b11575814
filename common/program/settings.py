"""The settings that every program has, and the kinds of value that a setting can hold."""

import math
from collections.abc import Iterable
from itertools import count
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.dataclasses import dataclass

from common.events import Tally

# A whole number may be typed 1000000, 1_000_000 or 1e6.
Whole = Annotated[int, BeforeValidator(lambda typed: float(typed) if type(typed) is str else typed)]
Lowercase = BeforeValidator(lambda typed: str(typed).strip().lower())

Count = Annotated[Whole, Field(ge=0, le=10**12)]
Positive = Annotated[Whole, Field(ge=1, le=10**12)]
Few = Annotated[Whole, Field(ge=1, le=64)]
BatchSize = Annotated[Whole, Field(ge=1, le=4096)]
MemorySize = Annotated[Whole, Field(ge=100, le=10**9)]
Seed = Annotated[Whole, Field(ge=0, lt=2**31)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0)]
Device = Annotated[str, Field(pattern=r"^(auto|cpu|gpu|gpu:\d+)$"), Lowercase]


@dataclass(frozen=True)
class Options:
    """Checked values. Each field becomes a flag, and its docstring the flag's help."""

    __pydantic_config__: ClassVar = ConfigDict(
        use_attribute_docstrings=True, allow_inf_nan=False, extra="forbid"
    )
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # named sets of values, for --preset


@dataclass(frozen=True)
class TrainingSettings(Options):
    seed: Seed = 0
    """The same seed gives the same run."""
    steps: Positive | None = None
    """The run's whole budget in agent steps. It replaces a listing's count of episodes."""
    device: Device = "auto"
    """auto, cpu, gpu or gpu:N. auto takes a GPU when there is one."""

    @property
    def budget(self) -> float:
        return self.steps or math.inf

    def share_done(self, tally: Tally) -> float:
        return tally.total_steps / self.budget

    def at_start(self) -> Self:
        """The settings as a run stores them, with all that was left open now decided."""
        return self

    def warning(self) -> str:
        """What the user should know before the run starts, if anything."""
        return ""


@dataclass(frozen=True)
class EpisodeSettings(TrainingSettings):
    episodes: Positive = 10
    """How many episodes to play."""

    def episodes_from(self, first: int) -> Iterable[int]:
        return count(first) if self.steps else range(first, self.episodes)

    def share_done(self, tally: Tally) -> float:
        return super().share_done(tally) if self.steps else tally.episodes / self.episodes
