"""The settings and the layers. Nothing in them depends on the environment's name."""

import math
from dataclasses import replace
from typing import Any

from pydantic.dataclasses import dataclass

from common.graph import tf
from common.program.settings import BatchSize, Count, Few, Fraction, MemorySize, Positive, Rate
from common.tuned.layers import dense, layer_norm
from common.tuned.settings import Envs, Frames, Gap, Share, TunedSettings


@dataclass(frozen=True)
class Settings(TunedSettings):
    steps: Positive = 200_000
    gamma: Fraction = 0.993
    batch_size: BatchSize = 256
    memory_size: MemorySize = 200_000
    learn_start: Count = 3_000
    parameter_changing_pointer: Positive = 12
    envs: Envs = 32
    n_step: Few = 10
    priority: Fraction = 0.0
    final_rate_share: Share = 0.01
    patience: Count = 0
    frames: Frames = 1
    time_limit: Positive = 1_000
    """Where the environment has no limit, cut a training episode off after this many steps."""
    long_episode: Positive = 400
    """From this step of an episode on, repeat random actions for up to 40 steps. The agent may be
    going round in a loop, as a lander does that never cuts its engines."""

    # Unless these are given, `adapted` chooses them.
    exploration_steps: Positive | None = None  # type: ignore[assignment]
    final_epsilon: Fraction | None = None  # type: ignore[assignment]
    hold: Few | None = None  # type: ignore[assignment]
    action_gap: Gap | None = None  # type: ignore[assignment]
    learning_rate: Rate | None = None  # type: ignore[assignment]


def adapted(settings: Settings, categories: bool, sparse: bool = False) -> Settings:
    steps = settings.decay_length
    chosen: dict[str, Any] = {"exploration_steps": math.ceil(0.1 * steps), "final_epsilon": 0.01}
    chosen |= {"hold": 3, "action_gap": 0.7, "learning_rate": 3e-3}
    if categories:  # What is learned of one says nothing of the next, so each must be tried.
        chosen |= {"exploration_steps": math.ceil(0.6 * steps), "final_epsilon": 0.005}
        chosen |= {"hold": 1, "action_gap": 0.8, "learning_rate": 2e-3}
    if sparse:  # Random play found almost nothing, so it must go further.
        chosen |= {"final_epsilon": 0.003, "hold": 40}
    return replace(settings, **{k: v for k, v in chosen.items() if getattr(settings, k) is None})


def layers(settings: Settings, x: tf.Tensor) -> tf.Tensor:
    """From the standardised observation to the last hidden layer."""
    x = tf.nn.relu(layer_norm(dense(x, 128, "layer1")))
    return tf.nn.relu(dense(x, 128, "layer2"))
