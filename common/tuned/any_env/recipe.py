"""The settings and the layers. Nothing in them depends on the environment's name."""

import math
from dataclasses import replace
from typing import Self

from pydantic.dataclasses import dataclass

from common.graph import tf
from common.program.settings import BatchSize, Count, Few, Fraction, MemorySize, Positive, Rate
from common.tuned.layers import dense, layer_norm
from common.tuned.settings import Envs, Frames, Gap, Share, TunedSettings


@dataclass(frozen=True)
class Settings(TunedSettings):
    steps: Positive = 240_000
    gamma: Fraction = 0.99
    batch_size: BatchSize = 256
    memory_size: MemorySize = 240_000
    learn_start: Count = 3_000
    parameter_changing_pointer: Positive = 16
    envs: Envs = 32
    n_step: Few = 5
    priority: Fraction = 0.0
    action_gap: Gap = 0.8
    learning_rate: Rate = 2e-3
    final_rate_share: Share = 0.01
    final_epsilon: Fraction = 0.01
    exploration_steps: Positive | None = None  # type: ignore[assignment]
    """Steps over which epsilon falls from 1. Unless given, 60% of --steps as the run starts."""
    hold: Few = 1
    patience: Count = 0
    frames: Frames = 1
    sparse_hold: Few = 40
    """In place of --hold, where random play finds almost nothing: no end, and no other reward."""
    time_limit: Positive = 1_000
    """Where the environment has no limit, cut a training episode off after this many steps."""

    def at_start(self) -> Self:
        exploring = self.exploration_steps or math.ceil(0.6 * self.steps)
        return replace(super().at_start(), exploration_steps=exploring)


def layers(settings: Settings, x: tf.Tensor) -> tf.Tensor:
    """From the standardised observation to the last hidden layer."""
    x = tf.nn.relu(layer_norm(dense(x, 128, "layer1")))
    return tf.nn.relu(dense(x, 64, "layer2"))
