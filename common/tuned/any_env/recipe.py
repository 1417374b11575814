"""The settings and the layers. Nothing in them depends on the environment's name."""

import math
from dataclasses import replace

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
    final_rate_share: Share = 0.01
    final_epsilon: Fraction = 0.005
    patience: Count = 0
    frames: Frames = 1
    sparse_hold: Few = 40
    """In place of --hold, where random play finds almost nothing: no end, and no other reward."""
    time_limit: Positive = 1_000
    """Where the environment has no limit, cut a training episode off after this many steps."""

    # Unless these are given, `adapted` chooses them.
    exploration_steps: Positive | None = None  # type: ignore[assignment]
    action_gap: Gap | None = None  # type: ignore[assignment]
    learning_rate: Rate | None = None  # type: ignore[assignment]


def adapted(settings: Settings, categories: bool, sparse: bool = False) -> Settings:
    """What is learned of a quantity carries over to the values nearby. A category has none nearby,
    so each must be tried for itself, and there is more noise between them."""
    share, gap, rate = (0.6, 0.8, 2e-3) if categories else (1 / 6, 0.5, 3e-3)
    exploring = math.ceil(share * (settings.decay_steps or settings.steps))
    return replace(
        settings,
        exploration_steps=settings.exploration_steps or exploring,
        action_gap=gap if settings.action_gap is None else settings.action_gap,
        learning_rate=settings.learning_rate or rate,
        hold=settings.sparse_hold if sparse else settings.hold,
    )


def layers(settings: Settings, x: tf.Tensor) -> tf.Tensor:
    """From the standardised observation to the last hidden layer."""
    x = tf.nn.relu(layer_norm(dense(x, 128, "layer1")))
    return tf.nn.relu(dense(x, 64, "layer2"))
