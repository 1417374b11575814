"""DQN tuned to come within a step or two of MountainCar's optimum in seconds."""

import numpy as np
from pydantic.dataclasses import dataclass

from common import car
from common.envs.task import Task
from common.graph import tf
from common.program.main import Weights, main
from common.program.player import Player
from common.program.settings import BatchSize, Count, Few, Fraction, MemorySize, Positive, Rate
from common.tuned.layers import dense, flatten
from common.tuned.learner import Network, trained
from common.tuned.loop import Agent, train
from common.tuned.settings import Envs, Frames, Share, TunedSettings
from mountain_car.games import Cars
from mountain_car.lab.task import mountain_car

__all__ = ["Settings", "build", "player", "task", "train"]


@dataclass(frozen=True)
class Settings(TunedSettings):
    steps: Positive = 1_200_000
    gamma: Fraction = 0.99
    batch_size: BatchSize = 256
    memory_size: MemorySize = 300_000
    learn_start: Count = 30_000
    parameter_changing_pointer: Positive = 8
    envs: Envs = 128
    n_step: Few = 5
    priority: Fraction = 0.0
    learning_rate: Rate = 8e-3
    final_rate_share: Share = 0.01
    exploration_steps: Positive = 100_000
    hold: Few = 40
    patience: Count = 0
    frames: Frames = 1


def layers(s: tf.Tensor) -> tf.Tensor:
    # Velocities are thirteen times smaller than positions. Bring both to [-2, 2].
    x = (s - (car.HIGH + car.LOW) / 2) * (4 / (car.HIGH - car.LOW))
    x = tf.nn.relu(dense(flatten(x), 64, "layer1"))
    return tf.nn.relu(dense(x, 64, "layer2"))


NETWORK = Network(layers, frame_shape=(2,), frame_dtype=np.float32, n_actions=len(car.ACTIONS))


def build(settings: Settings) -> Agent:
    return Agent(Cars(settings.envs, settings.seed), NETWORK, settings)


def task(settings: Settings) -> Task:
    return mountain_car(gamma=settings.gamma, memory_bytes=settings.memory_steps() * 23)


def player(settings: Settings, weights: Weights) -> Player:
    return trained(NETWORK, settings, weights, task(settings))


if __name__ == "__main__":
    main(__name__)
