"""The settings that the Playing Games article leaves to devsisters/DQN-tensorflow."""

from typing import Annotated, ClassVar

import gymnasium as gym
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from common.envs.old_gym import V0_FRAME_SKIP
from common.graph import CORES
from common.program.errors import UsageError, unknown
from common.program.settings import (
    BatchSize,
    Count,
    Few,
    Fraction,
    MemorySize,
    Positive,
    Rate,
    TrainingSettings,
    Whole,
)

ScreenSide = Annotated[Whole, Field(ge=36, le=210)]  # 36 is the least that the layers can take


def find_env(typed: str) -> str:
    names = {
        name.lower(): name
        for name, spec in gym.registry.items()
        if name.endswith("-v0") and spec.kwargs.get("frameskip") == V0_FRAME_SKIP
    }
    if typed.lower() not in names:
        raise unknown("--env-name", typed, names.values(), "give one such as Pong-v0")
    return names[typed.lower()]


@dataclass(frozen=True)
class Settings(TrainingSettings):
    env_name: Annotated[str, AfterValidator(find_env)] = "Breakout-v0"
    """Any Atari game's -v0 environment."""
    screen_height: ScreenSide = 84
    """Rows of a frame."""
    screen_width: ScreenSide = 84
    """Columns of a frame."""
    pixel_scale: Rate = 1.0
    """What white is worth to the network. At 1 the ball is very faint (erratum 32)."""
    history_length: Annotated[Whole, Field(ge=1, le=16)] = 4
    """Frames in a state."""
    random_start: Annotated[Whole, Field(ge=0, le=1000)] = 30
    """A game starts with up to this many no-ops."""
    min_reward: float = -1.0
    """Rewards are clipped from below at this."""
    max_reward: float = 1.0
    """Rewards are clipped from above at this."""

    max_step: Positive = 50_000_000
    """Steps to train for, unless --steps is given."""
    memory_size: MemorySize = 1_000_000
    """Frames that the replay memory holds, at 7 kB each."""
    batch_size: BatchSize = 32
    """Experiences in one update."""
    learn_start: Count = 50_000
    """Steps to play before the first update."""
    train_frequency: Positive = 4
    """Steps between updates."""
    target_q_update_step: Positive = 10_000
    """Steps between target copies."""
    discount: Fraction = 0.99
    """The discount, gamma."""

    learning_rate: Rate = 0.00025
    """RMSProp's step size at the start."""
    learning_rate_minimum: Annotated[float, Field(ge=0)] = 0.00025
    """Decay stops here, or at once if the rate starts lower."""
    learning_rate_decay: Fraction = 0.96
    """What each decay multiplies the rate by."""
    learning_rate_decay_step: Positive = 50_000
    """Steps between decays."""

    ep_start: Fraction = 1.0
    """The chance of a random action until learning starts."""
    ep_end: Fraction = 0.1
    """The chance of a random action in the end."""
    ep_end_t: Positive = 1_000_000
    """Steps from the one to the other."""

    double_q: bool = False
    """Double DQN (van Hasselt et al. 2016): the learning network chooses the next action, and
    the target network values it."""
    dueling: bool = False
    """A dueling network (Wang et al. 2016): the last two layers give a value and an advantage."""
    huber: bool = False
    """The Huber loss, in place of the article's square."""
    threads: Few = CORES
    """TensorFlow's threads. A run repeats exactly only with the same number."""

    presets: ClassVar = {
        "quick": {
            "steps": 600_000,
            # The first weights are so small that the ball hardly changes Q (erratum 32).
            "pixel_scale": 255,
            # Large steps find the ball, and small ones sharpen the aim.
            "learning_rate": 0.0006,
            "learning_rate_decay_step": 7_500,
            "learning_rate_minimum": 0.0001,
            # Each target copy carries a reward one step further back, and a nearer horizon has
            # less far to go.
            "target_q_update_step": 1_000,
            "discount": 0.98,
            # Random play soon has nothing new to show.
            "learn_start": 5_000,
            "ep_end_t": 50_000,
            # 2.1 GB, which fits in a laptop.
            "memory_size": 300_000,
        }
    }

    def __post_init__(self) -> None:
        if self.min_reward > self.max_reward:
            raise UsageError(f"--min-reward {self.min_reward} is above --max-reward; lower it")

    @property
    def budget(self) -> float:
        return self.steps or self.max_step

    @property
    def screen(self) -> tuple[int, int]:
        return self.screen_height, self.screen_width
